"""Several targets with gaps in their reference values. Each gets a fit of its own, from all its rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy
from nirx.core.records import record
from nirx.models.assessment import Assessment
from nirx.models.fit import Fit
from nirx.models.fitted import Fitted
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.method import Method, fit_method
from nirx.models.serial import with_serial_note
from nirx.models.space import Space, project
from nirx.models.training import Training
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.latent import Engine
from nirx.sampling.folds import SavedFolds, Scheme, folds_like


@record("each_target_fit")
class Apart:
    """A fit for each target, after the steps that it chose."""

    axis: Axis
    fits: tuple[Fit, ...]

    @cached_property
    def chains(self) -> list[Chain]:
        return [Chain(self.axis, fit.steps) for fit in self.fits]

    def assess(self, X: Array) -> Assessment:
        found = [fit.predictor.assess(chain.apply(X)) for chain, fit in zip(self.chains, self.fits)]
        sds = [one.sd for one in found if one.sd is not None]
        distances = [one.distance for one in found if one.distance is not None]
        farthest = np.max(distances, axis=0) if distances else None
        return Assessment(
            np.hstack([one.response for one in found]), sd=np.hstack(sds) if sds else None, distance=farthest
        )


@record("each_target")
class EachTarget(Method):
    """`method`, once for each target. Outliers are sought in one space for all."""

    takes_lazy = True
    factorises = False  # each fit sets its own threads

    method: Method

    @property
    def title(self) -> str:
        return self.method.title

    @property
    def searches(self) -> bool:
        return self.method.searches

    @property
    def tunes(self) -> bool:
        return self.method.tunes

    @property
    def needs_nesting(self) -> bool:
        return self.method.needs_nesting

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        training, fits = folds.training, []
        if isinstance(folds.scheme, SavedFolds):
            raise NirxError("Each target needs folds of its own.", Remedy("Fit the model again", "cv", (10,)))
        for name in training.target.names:
            try:
                fits.append(fit_method(self.method, Folds(training.only(name), folds.scheme)))
            except NirxError as error:
                raise error.about(name) from error
        parts = [fit.held_out for fit in fits if fit.held_out is not None]
        return Fit(
            Apart(training.chain.end, tuple(fits)),
            Space.monitor(X, filled(training).Y, folds.n_specimens),
            side_by_side(parts, training, folds.scheme) if len(parts) == len(fits) else None,
        )

    def nest(self, folds: Folds) -> HeldOut:
        training = folds.training
        parts = [self.method.nest(Folds(training.only(name), folds.scheme)) for name in training.target.names]
        return side_by_side(parts, training, folds.scheme)


def fit_targets(method: Method, folds: Folds) -> Fitted:
    """One fit of all the targets, or if their reference values have gaps, one of each."""
    method = method.method if isinstance(method, EachTarget) else method
    method = EachTarget(method) if np.isnan(folds.training.Y).any() else method
    fit = fit_method(method, folds)
    return Fitted(method, with_serial_note(folds), folds.scheme, fit)


def other_ways(model: Fitted) -> tuple[Remedy, ...]:
    """What to do if one of several targets has too few reference values."""
    one = Remedy("Or take one target at a time", verb=f"model[{model.target.names[0]!r}]")
    return (one,) if isinstance(model.method, EachTarget) else ()


def filled(training: Training) -> Training:
    """With standardised targets, and their mean in the gaps. It only steers the space for outliers."""
    Y = np.nan_to_num((training.values - np.nanmean(training.values, axis=0)) / training.scale)
    columns = training.samples.columns | dict(zip(training.target.names, Y.T))
    return replace(training.transformed(None), samples=replace(training.samples, columns=columns)).with_X(
        training.X
    )


def side_by_side(parts: list[HeldOut], training: Training, scheme: Scheme) -> HeldOut:
    """The targets' held-out responses in one table, with gaps, and the distances in their common space."""
    tables = []
    for part, known in zip(parts, np.isfinite(training.Y).T):
        rows = pd.Series(np.flatnonzero(known)[part.rows])
        index = pd.MultiIndex.from_arrays([rows, rows.groupby(rows).cumcount()])
        own = {"response": part.response, "sd": part.sd, "distance": part.distance, "rival": part.rival}
        tables.append(
            pd.DataFrame(
                {name: np.ravel(column) for name, column in own.items() if column is not None}, index
            )
        )
    table = pd.concat(tables, axis=1).sort_index()
    rows = table.index.get_level_values(0).to_numpy()
    # Bands stay as chosen here: the distances do not depend on them enough to pay for another search.
    whole = filled(training).with_fixed_bands()
    count = Space.monitor_size(training.samples.n_specimens)
    projection = project(Folds(whole, folds_like(scheme)), Engine(whole.X, whole.Y), count)
    t2, q = (groups.means(values, projection.rows)[rows] for values in projection.distances(projection.rank))
    response, sd, distance, rival = (
        table[[name]].to_numpy() if name in table else None
        for name in ("response", "sd", "distance", "rival")
    )
    farthest = None if distance is None else np.nanmax(distance, axis=1)
    found = HeldOut.of(
        Assessment(np.asarray(response), t2, q, sd, farthest), rows, parts[0].scheme, rival=rival
    )
    return replace(found, is_nested=parts[0].is_nested)
