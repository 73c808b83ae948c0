"""Specimens whose reference value and spectrum do not go together, and which of the two to doubt."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd

from nirx.core.chain import run_matrix
from nirx.core.errors import NirxError, Remedy, counted, listing
from nirx.core.records import frozen
from nirx.models.assessment import Assessment
from nirx.models.each_target import Apart, fit_targets
from nirx.models.fitted import Fitted
from nirx.models.folds import Folds
from nirx.models.limits import Limits
from nirx.models.space import Space
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy
from nirx.numerics.gross_errors import Bulk
from nirx.numerics.transforms import Transform, forward, inverse
from nirx.sampling.folds import KFold, SavedFolds

CHECK, RESCAN = "check the laboratory value", "scan again"
SHIFTED = f"{CHECK}: rows shifted by one?"
LEAST_SHIFTED = 4  # specimens; fewer fit their neighbours by chance
COLUMNS = ("specimen", "target", "reference", "predicted", "residual", "limit", "advice", "swapped_with")
MOST_QUICK = 2_000_000  # values of the spectra
ALPHA = 0.03  # for the specimens, and again for single scans
ORDINARY = 3  # SDs; a residual within it fits
WORST = 0.25  # the share of the specimens that a round sets aside, if fewer are beyond the ordinary
MOST_ROUNDS, SETTLED = 6, 0.95  # they end when the SD falls no further than to this share
LEAST_TO_TRIM = 20  # specimens; a model of three quarters of fewer would accuse the rest
ROUNDING = 1e-7  # of the reference values' SD; a smaller residual is none


@frozen
class Look:
    """The held-out predictions of one target, on the model's scale, for the calibration rows that have one."""

    rows: Array
    specimens: Array
    reference: Array
    predicted: Array
    spread: Array  # what the leverage and the level lead one to expect of each error
    unlike: Array  # a mask of the spectral outliers
    transform: Transform

    @classmethod
    def of(cls, model: Fitted, column: int) -> Look:
        rows, found = held_out_once(model, column)
        training, limits = model.training, model.limits
        specimens, unlike = groups.renumber(training.samples.specimens[rows]), spectral_outliers(model)[rows]
        reference = forward(limits.transform, training.values[rows, column])
        return cls(rows, specimens, reference, *on_scale(found, limits, column), unlike, limits.transform)

    def without(self, model: Fitted, column: int, aside: Array) -> Look:
        """By a model that has not learned from the rows `aside`."""
        training, scheme = model.training, KFold() if isinstance(model.scheme, SavedFolds) else model.scheme
        part = training.part(self.rows[~aside]).only(training.target.names[column])
        clean = fit_targets(model.method, Folds(part, scheme))
        X = run_matrix(part.tail.then(*clean.fit.steps), training.spectra[self.rows])
        found, limits = clean.fit.in_units(clean.fit.assess(np.asarray(X, dtype=float))), clean.limits
        (predicted, spread), unlike = on_scale(found, limits, 0), limits.flags(found)["outlier"]
        own = Look.of(clean, 0)  # the rows that it has learned from must be held out
        rows = np.flatnonzero(~aside)[own.rows]
        predicted[rows], spread[rows], unlike[rows] = own.predicted, own.spread, own.unlike
        reference = forward(limits.transform, training.values[self.rows, column])
        return Look(self.rows, self.specimens, reference, predicted, spread, unlike, limits.transform)

    def means(self, values: Array) -> Array:
        return groups.means(values, self.specimens)

    @cached_property
    def errors(self) -> Array:
        return (self.reference - self.predicted) / self.spread

    def bulk_of(self, errors: Array) -> Bulk:
        bulk = Bulk.of(errors, int(self.specimens.max()) + 1, ALPHA)
        return bulk._replace(sd=max(bulk.sd, ROUNDING * self.reference.std() / np.median(self.spread)))

    @cached_property
    def bulk(self) -> Bulk:
        """Of the specimens' mean errors."""
        return self.bulk_of(self.means(self.errors))

    @cached_property
    def scores(self) -> Array:
        """Each specimen's mean error, in SDs."""
        return self.bulk.score(self.means(self.errors))


def on_scale(found: Assessment, limits: Limits, column: int) -> tuple[Array, Array]:
    """The predictions, and what their errors are in proportion to."""
    spread = np.broadcast_to(limits.spread(found), found.response.shape)
    return limits.on_scale(found.response)[:, column].copy(), spread[:, column].copy()


def held_out_once(model: Fitted, column: int) -> tuple[Array, Assessment]:
    """A row that was held out many times gets the mean."""
    held_out = model.held_out
    known = np.isfinite(model.training.values[held_out.rows, column] + held_out.response[:, column])
    rows, repeats = np.unique(held_out.rows[known], return_inverse=True)
    return rows, model.of_matrix(groups.means(model.fit.in_units(held_out).as_matrix()[known], repeats))


def can_refit(model: Fitted) -> bool:
    return model.training.source is not None and not is_lazy(model.training.source)


def is_quick(model: Fitted) -> bool:
    """Whether the closer look takes no time to speak of."""
    fits = predictor.fits if isinstance(predictor := model.fit.predictor, Apart) else [model.fit]
    is_linear = not model.method.searches and all(isinstance(fit.predictor, Space) for fit in fits)
    return is_linear and can_refit(model) and len(model.training) * len(model.chain.end) <= MOST_QUICK


def has_suspects(model: Fitted) -> bool:
    return model.scheme is not None and model.target.classes is None and bool(model.target.names)


def to_keep(model: Fitted) -> tuple[tuple[str | float, ...], ...] | None:
    """For a file without the spectra, which the closer look needs."""
    if not (has_suspects(model) and is_quick(model)):
        return model.known_suspects
    return tuple(suspects(model).reset_index().itertuples(index=False, name=None))


def closer_look(model: Fitted, column: int) -> Look:
    """Wrong values bend the model, which hides them and accuses others. So it is fitted again without them.

    The rounds are the concentration steps of least trimmed squares (Rousseeuw and Van Driessen, 2006).
    """

    def again(look: Look, share: float) -> Look:
        sizes = np.abs(look.scores)
        aside = sizes > min(np.quantile(sizes, 1 - share), ORDINARY)
        with suppress(NirxError):  # too few may be left for the method
            return look.without(model, column, aside[look.specimens]) if aside.any() else first
        return look

    first = look = Look.of(model, column)
    share = WORST if len(first.scores) >= LEAST_TO_TRIM else 0
    for done in range(1, MOST_ROUNDS + 1):
        before, look = look, again(look, share)
        if done > 1 and look.bulk.sd > SETTLED * before.bulk.sd:
            break
    return again(look, 0)


def suspects(model: Fitted, refits: bool = True) -> pd.DataFrame:
    if model.target.classes is not None or not model.target.names:
        raise NirxError(
            "Only a model of values has suspects. For classes, look at the specimens that cross-validation gets wrong."
        )
    if model.scheme is None:
        raise NirxError("Suspects come from held-out specimens.", Remedy("Fit the model", "cv", (10,)))
    if model.known_suspects is not None:
        return pd.DataFrame(list(model.known_suspects), columns=["sample", *COLUMNS]).set_index("sample")
    look_at = closer_look if refits and can_refit(model) else Look.of
    tables = [listed(model, look_at(model, column), column) for column in range(len(model.target.names))]
    return pd.concat([table for table in tables if len(table)] or tables[:1])


def listed(model: Fitted, look: Look, column: int) -> pd.DataFrame:
    """The scans of the suspects, the worst first."""
    samples, specimens = model.training.samples.take(look.rows), look.specimens
    wrong, stray = np.abs(look.scores) > look.bulk.limit, stray_scans(look)
    wrong[specimens[stray]] = False  # another scan bears the value out
    values = look.means(look.reference)
    # An odd spectrum does not explain a value that no ordinary specimen comes near.
    is_likely = (values >= values[~wrong].min()) & (values <= values[~wrong].max())
    is_shifted = rows_are_shifted(look, wrong)
    unlike = (look.means(look.unlike) == 1) & is_likely
    partner = swaps(look, wrong & (not is_shifted))
    ids = samples.ids[groups.first_rows(specimens)]
    swapped_with = np.where(partner >= 0, ids[partner], "")[specimens]
    advice = np.where(stray | unlike[specimens], RESCAN, CHECK)
    advice = np.where(is_shifted & wrong[specimens], SHIFTED, advice)
    advice = np.where(swapped_with != "", "swapped with " + swapped_with + "?", advice)
    reference, predicted = model.training.values[look.rows, column], inverse(look.transform, look.predicted)
    farthest = look.bulk.centre + np.sign(look.errors) * look.bulk.limit * look.bulk.sd
    limit = np.abs(inverse(look.transform, look.predicted + farthest * look.spread) - predicted)
    name, residual = model.target.names[column], reference - predicted
    table = dict(
        zip(COLUMNS, (ids[specimens], name, reference, predicted, residual, limit, advice, swapped_with))
    )
    rows = np.flatnonzero(stray | (wrong | (partner >= 0))[specimens])
    rows = rows[np.argsort(-np.abs(look.scores)[specimens[rows]], kind="stable")]
    return pd.DataFrame(table, pd.Index(samples["sample"], name="sample")).iloc[rows]


def stray_scans(look: Look) -> Array:
    """A mask of the scans that miss the reference value by far, where another scan of the specimen meets it."""
    bulk = look.bulk_of(look.errors)
    sizes = np.abs(bulk.score(look.errors))
    best = pd.Series(sizes).groupby(look.specimens).transform("min").to_numpy()
    is_far = bulk.is_gross(look.errors) | (np.abs(look.scores) > look.bulk.limit)[look.specimens]
    return is_far & (best <= ORDINARY) & (sizes > best + ORDINARY)


def spectral_outliers(model: Fitted) -> Array:
    """A mask of the calibration rows that were flagged when held out, most of the time."""
    held_out, n_rows = model.behind_flags, len(model.training)
    flagged = np.bincount(held_out.rows, model.limits.flags(held_out)["outlier"], n_rows)
    return flagged > np.bincount(held_out.rows, minlength=n_rows) / 2


def rows_are_shifted(look: Look, wrong: Array) -> bool:
    """Whether nearly all the wrong values are right for the specimen before, or for the one after."""
    reference, predicted, spread = map(look.means, (look.reference, look.predicted, look.spread))
    errors = (look.bulk.score((np.roll(reference, step) - predicted) / spread) for step in (-1, 1))
    return wrong.sum() >= LEAST_SHIFTED and any(
        np.mean(np.abs(own[wrong]) <= ORDINARY) >= 0.8 for own in errors
    )


def swaps(look: Look, wrong: Array) -> Array:
    """For each specimen the other, or -1. Both are far off as they are, and both fit with each other's value."""
    reference, predicted, spread = map(look.means, (look.reference, look.predicted, look.spread))
    partner, residuals = np.full(len(wrong), -1), np.abs(reference - predicted)
    # An extreme specimen's leverage excuses almost any residual, so the other need only be off for a usual one.
    is_off = residuals > ORDINARY * look.bulk.sd * np.minimum(spread, np.median(spread))
    for one in sorted(np.flatnonzero(wrong), key=lambda one: -abs(look.scores[one])):
        ours = look.bulk.score((reference - predicted[one]) / spread[one])
        theirs = look.bulk.score((reference[one] - predicted) / spread)
        fits = is_off & (partner < 0) & (np.maximum(np.abs(ours), np.abs(theirs)) <= ORDINARY)
        fits &= np.abs(reference[one] - predicted) < residuals / 2
        if partner[one] < 0 and fits.any():
            other = np.where(fits, look.scores**2 - ours**2 - theirs**2, -np.inf).argmax()
            partner[[one, other]] = other, one
    return partner


def in_words(table: pd.DataFrame) -> str:
    """For a summary."""
    parts = []
    for (target, advice), own in table[table["swapped_with"] == ""].groupby(["target", "advice"], sort=False):
        names = own.index if advice == RESCAN else own["specimen"].unique()
        parts.append(f"{advice}: {listing(names)}" + f" ({target})" * (advice != RESCAN))
    swapped = table[table["swapped_with"] != ""]
    pairs = (
        (target, *sorted(ids)) for target, *ids in swapped[["target", "specimen", "swapped_with"]].to_numpy()
    )
    parts += [f"{one!r} and {other!r} look swapped ({target})" for target, one, other in dict.fromkeys(pairs)]
    count = counted(table["specimen"].nunique(), "specimen")
    return f"{count}; {'; '.join(dict.fromkeys(parts))}" if parts else "none"
