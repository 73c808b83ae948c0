"""One call for a good model: try pretreatments and families of models, and average the best."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter, call
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.counts import check_count
from nirx.core.errors import NirxError, Remedy, check_choice
from nirx.core.progress import each
from nirx.core.records import record, stored
from nirx.core.results import Summary
from nirx.methods.candidates import Candidate, Plan, Screening
from nirx.methods.local import LEAST_CHANNELS
from nirx.methods.pretreatments import Recipes, named
from nirx.models.assessment import Assessment, Predictor
from nirx.models.decision import Rule, rule_from
from nirx.models.fit import BackTransform, Fit
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.loss import row_weights, squared_error
from nirx.models.method import Method, hold_out, inner_scheme
from nirx.models.model import Model
from nirx.models.space import Space
from nirx.models.summary import leading_bands
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import gain_interval, skewness
from nirx.numerics.transforms import TRANSFORMS, Transform, tamed
from nirx.sampling.folds import KFold

BEST_PLS, MOST_OF_A_FAMILY = 2, 6
LEAST_WEIGHT = 0.02  # a member with less is not worth its time
LEAST_FOR_LOCAL, LEAST_FOR_TRANSFORM = 100, 40  # specimens
MOST_FOR_TEN_FOLDS = 120  # spectra; with more, leaving out a fifth costs little precision


@record("member")
class Member:
    chain: Chain = stored(name="recipe")
    predictor: Predictor = stored()
    weight: float = 1.0

    def assess(self, X: Array) -> Assessment:
        return self.predictor.assess(self.chain.apply(X))


@record("average")
class Average:
    members: tuple[Member, ...]
    back: BackTransform | None = None  # the members work on its scale
    highest: Array | None = stored("target", default=None)  # reference value
    relevance: Array | None = stored("channel", default=None)
    simple: str = ""  # the settings of the best single PLS
    # A file of format 1 has its T² and Q in this space, after the first member's preprocessing.
    space: Space | None = stored(name="outliers", default=None)

    def scores(self, X: Array) -> Array:
        assert self.space is not None
        return self.space.scores(self.members[0].chain.apply(X))

    def assess(self, X: Array) -> Assessment:
        responses = [member.assess(X).response for member in self.members]
        response = np.average(responses, axis=0, weights=[member.weight for member in self.members])
        if self.back is not None and self.highest is not None:
            response = tamed(self.back.transform, self.back(response), self.highest)
        if self.space is None:
            return Assessment(response)
        return replace(self.space.assess(self.members[0].chain.apply(X)), response=response)


@record("calibrate")
class Calibrate(Method):
    """The best combinations of a pretreatment and a family, weighted by the inverse square of their squared error."""

    title = "Averaged calibration"
    searches = needs_folds = nests_at_once = True

    pretreatments: Recipes = None
    n_best: int = 8
    n_jobs: int | None = None
    target_transform: Transform | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        check_count("n_best", self.n_best, "candidates")
        if self.target_transform is not None:
            check_choice("target_transform", self.target_transform, ("auto", *TRANSFORMS))
        object.__setattr__(self, "pretreatments", named(self.pretreatments))
        if any(step.learns for steps in (named(self.pretreatments) or {}).values() for step in steps):
            raise NirxError(
                "calibrate's pretreatments cannot learn from other spectra. Give such steps as recipe=."
            )

    def nest(self, folds: Folds) -> HeldOut:
        scheme = folds.scheme
        if isinstance(scheme, KFold) and scheme.n_splits > 5 and len(folds.training) > MOST_FOR_TEN_FOLDS:
            outer = Folds(folds.training, replace(scheme, n_splits=5))
            return hold_out(self, outer, inner_scheme(scheme), f"nested, {outer.scheme!r}")
        return super().nest(folds)

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        given, training = named(self.pretreatments), folds.training.with_fixed_bands()
        plan = Plan.of(given) if given else Plan.usual(training.chain.end)
        screening, tried = self.on_best_scale(Folds(training, folds.scheme), plan)
        linear = self.linear(screening, plan)
        others = tried + self.others(screening, plan, linear, len(tried))
        found = sorted([*linear, *others], key=attrgetter("error"))
        winners = sorted([*linear[:BEST_PLS], *others], key=attrgetter("error"))[: self.n_best]
        weights = weights_of(winners)
        weights = weights[: max(np.count_nonzero(weights >= LEAST_WEIGHT * weights.sum()), 1)]
        shares = dict(zip(map(id, winners), weights / weights.sum()))
        simple = [(linear[0], screening)]
        if screening.whole.target.transform:  # the scale may suit the processes and not PLS
            plain = Screening.of(Folds(training, folds.scheme), plan.pls)
            simple.append((self.linear(plain, plan)[0], plain))
        rival, scale = min(simple, key=lambda one: one[0].error)
        settings = (rival.pretreatment, rival.family.removeprefix("PLS, "), scale.whole.target.transform)
        return Fit(
            replace(
                average(winners, weights, screening),
                relevance=relevance_of(others, training.chain.end),
                simple="preprocessing " + ", ".join(filter(None, settings)),
            ),
            Space.monitor(X, y, folds.n_specimens),
            search=board(found, [shares.get(id(one), 0.0) for one in found], screening),
            rule=rule_of(winners, weights, screening.some.training, screening.some.rows),
            rival=average([rival], np.ones(1), scale),
        )

    def on_best_scale(self, folds: Folds, plan: Plan) -> tuple[Screening, list[Candidate]]:
        """A skewed target gets the scale on which the first Gaussian process is clearly best; and that process."""
        training, y, given = folds.training, folds.training.Y, self.target_transform

        def tried(transform: Transform) -> tuple[Array, Screening, Candidate]:
            screening = Screening.of(folds.of(training.transformed(transform)), plan.pls)
            process, some = screening.gp(*plan.gp[0]), screening.some
            return squared_error(some.training, process.response, some.rows), screening, process

        is_open = given == "auto" and not training.n_classes and folds.n_specimens >= LEAST_FOR_TRANSFORM
        if is_open and y.min() >= 0 and skewness(y).min() >= 1:
            with suppress(NirxError):  # these spectra may not allow its pretreatment
                plain, others = tried(None), [tried("sqrt"), *([tried("log")] if y.min() > 0 else [])]
                best, some = min(others, key=lambda one: one[0].sum()), plain[1].some
                # A wrong scale costs more than the right one gains, as it magnifies errors beyond the range.
                _, least_gain, _ = gain_interval(best[0], plain[0], some.groups[some.rows], relative=True)
                _, screening, process = best if least_gain > 0 else plain
                return screening, [process]
        return Screening.of(folds.of(training.transformed(None if given == "auto" else given)), plan.pls), []

    def linear(self, screening: Screening, plan: Plan) -> list[Candidate]:
        """Those of PLS, best first."""

        def tried(name: str) -> Candidate | None:
            try:
                return screening.pls(name)
            except NirxError:
                if self.pretreatments or not plan.pls[name]:
                    raise
                return None  # a usual pretreatment that these spectra do not allow

        return sorted(filter(None, each(tried, list(plan.pls), "PLS", self.n_jobs)), key=attrgetter("error"))

    def others(
        self, screening: Screening, plan: Plan, linear: list[Candidate], n_done: int
    ) -> list[Candidate]:
        # Of a user's many pretreatments, the slower families get those that suit PLS best.
        names = [one.pretreatment for one in linear][: MOST_OF_A_FAMILY if self.pretreatments else None]
        tasks = [partial(screening.gp, name, n_bands) for name, n_bands in plan.gp[n_done:] if name in names]
        whole = screening.whole
        if (
            not whole.n_classes
            and whole.samples.n_specimens >= LEAST_FOR_LOCAL
            and whole.X.shape[1] >= LEAST_CHANNELS
        ):
            tasks += [partial(screening.local, name) for name in names if name in plan.local][:2]
        return each(call, tasks, "Non-linear models", self.n_jobs)


def weights_of(candidates: list[Candidate]) -> Array:
    """The inverse square of each one's squared error, with 1 for the best."""
    errors = np.maximum([one.error for one in candidates], 1e-300)
    return (errors.min(initial=np.inf) / errors) ** 2


def average(candidates: list[Candidate], weights: Array, screening: Screening) -> Average:
    """Of the first candidates, as many as there are weights, fitted to all the spectra."""
    whole, some, members = screening.whole, screening.some, []
    for candidate, weight in zip(candidates, weights / weights.sum()):
        treated = whole.then(screening.pretreatments[candidate.pretreatment])
        chain = Chain(whole.chain.end, treated.chain.steps[len(whole.chain) :])
        members.append(Member(chain, candidate.fit(treated), float(weight)))
    response = held_out_response(candidates, weights)
    back = BackTransform.of(whole.target.transform, some.training.Y[some.rows] - response)
    return Average(tuple(members), back, whole.values.max(axis=0) if back else None)


def held_out_response(candidates: list[Candidate], weights: Array) -> Array:
    return np.average([one.response for one in candidates[: len(weights)]], axis=0, weights=weights)


def rule_of(candidates: list[Candidate], weights: Array, training: Training, rows: Array) -> Rule | None:
    """From held-out responses: a process fits its own rows so closely that a rare class would look easy."""
    if training.target.decision != "lda":
        return None
    return Rule.of(held_out_response(candidates, weights), training.classes[rows], training.n_classes)


def relevance_of(candidates: list[Candidate], axis: Axis) -> Array | None:
    """That of the Gaussian processes, each weighted as in the average."""
    total, processes = np.zeros(len(axis)), [one for one in candidates if one.relevance is not None]
    for one, weight in zip(processes, weights_of(processes)):
        if one.relevance is not None and (channels := axis.find(one.relevance[0])) is not None:
            total[channels] += one.relevance[1] * weight
    return total / total.mean() if total.any() else None


def wrong_classes(response: Array, rows: Array, training: Training) -> Array:
    """For held-out responses, each by a discriminant that did not see it."""
    scores = rule_from(HeldOut(response, *np.empty((2, 0)), rows=rows), training)[1].scores
    return np.argmax(np.asarray(scores), axis=1) != training.classes[rows]


def board(found: list[Candidate], weights: list[float], screening: Screening) -> xr.Dataset:
    training, rows = screening.some.training, screening.some.rows
    columns: dict[str, object] = {
        "pretreatment": [candidate.pretreatment for candidate in found],
        "model": [candidate.family for candidate in found],
        "rmsecv": np.sqrt([candidate.error for candidate in found]),
        "used": np.array(weights) > 0,
        "weight": weights,
    }
    if training.n_classes:
        wrong = [wrong_classes(one.response, rows, training) for one in found]
        columns["error_rate"] = wrong @ row_weights(training, rows, balanced=True)[rows]
    return xr.Dataset(
        {name: ("place", column) for name, column in columns.items()}, {"place": np.arange(len(found)) + 1}
    )


class AveragedModel(Model, of=Calibrate):
    """A model from `calibrate`."""

    predictor: Average

    @property
    def leaderboard(self) -> pd.DataFrame:
        """Every candidate by the search's own score, which is too good; `weight` is its share in the average."""
        assert self._fitted.fit.search is not None
        return self._fitted.fit.search.to_dataframe()

    @property
    def target_transform(self) -> Transform:
        """The scale that it was given or has chosen."""
        return None if self.predictor.back is None else self.predictor.back.transform

    @property
    def relevance(self) -> xr.DataArray:
        """The weight that its Gaussian processes give each channel, over the axis. Its mean is 1."""
        if self.predictor.relevance is None:
            raise NirxError(
                "This model tried no Gaussian process on its own axis.", Remedy("Fit one", verb="da.nir.gp")
            )
        return self._over_axis("relevance", self.predictor.relevance)

    @cached_property
    def gain(self) -> tuple[float, float, float]:
        """Over the best single PLS in the same nested folds, with the ends of its 95% interval.

        For values it is the share by which the error is smaller; for classes, the rise in the balanced accuracy.
        """
        held_out, training = self._fitted.nested, self._fitted.training
        if held_out.rival is None:
            raise NirxError("This model was saved without that comparison. Calibrate it again.")
        rows, both = held_out.rows, (held_out.response, held_out.rival)
        if self.classes is None:
            own, rival = (squared_error(training, response, rows) for response in both)
        else:
            assert held_out.scores is not None
            wrong = (
                held_out.scores.argmax(axis=1) != training.classes[rows],
                wrong_classes(held_out.rival, rows, training),
            )
            own, rival = (one * row_weights(training, rows, balanced=True)[rows] for one in wrong)
        return gain_interval(own, rival, training.samples.groups[rows], relative=self.classes is None)

    def summary(self) -> Summary:
        card, board = super().summary(), self.leaderboard
        own = (
            "each member has its own"
            if not len(self.recipe)
            else f"{card.facts['preprocessing']}, then each member's own"
        )
        table = board[board["used"]].drop(columns=["used", "rmsecv", "error_rate"], errors="ignore")
        return replace(
            card,
            facts={**card.facts, "preprocessing": own},
            table=table,
            notes=(*self._advice(), *card.notes),
        )

    def _settings(self) -> dict[str, object]:
        board = self.leaderboard
        used = board[board["used"]]
        shares = used["weight"].groupby(used["model"].str.split(",").str[0]).sum()
        mix = ", ".join(
            f"{family} {share:.0%}" for family, share in shares.sort_values(ascending=False).items()
        )
        facts: dict[str, object] = {"average of": f"{len(used)} of {len(board)} candidates: {mix}"}
        if self.predictor.relevance is not None:
            facts["bands that matter most"] = leading_bands(self.predictor.relevance, self._fitted.chain.end)
        return facts

    def _advice(self) -> tuple[str, ...]:
        if not self._fitted.has_nested or self._fitted.nested.rival is None:
            return ()
        gain, low, high = self.gain
        if self.classes is None:
            found = f"the gain is {gain:.0%} of its error (95% interval {low:.0%} to {high:.0%})"
        else:
            found = f"the gain in balanced accuracy is {gain:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
        verdict = (
            "The average is clearly better."
            if low > 0
            else "That is no clear gain, so the single PLS may do."
        )
        return (f"Over the best single PLS ({self.predictor.simple}), {found}. {verdict}",)
