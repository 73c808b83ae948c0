"""Several targets with gaps in their reference values. Each gets a model of its own, from all its rows."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy, check_choice
from nirx.core.records import record
from nirx.core.results import show
from nirx.models.held_out import CrossValidation, HeldOut
from nirx.models.latent import project
from nirx.models.method import Fit, Method
from nirx.models.model import Model
from nirx.models.space import Space
from nirx.models.training import Training
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.latent import Engine
from nirx.sampling.folds import KFold, SavedFolds

STACKED = ("n_components", "coefficients", "intercept", "vip", "rmsee", "gamma", "sigma2")


@record
class Apart:
    """A fit for each target, after the steps that it chose. Outliers are sought in one `space` for all."""

    chains: tuple[Chain, ...]
    fits: tuple[Fit, ...]
    space: Space

    @property
    def q_floor(self) -> float:
        return self.space.q_floor

    def assess(self, X: Array) -> Array:
        responses = [fit.predictor.assess(chain.apply(X))[:, 0] for chain, fit in zip(self.chains, self.fits)]
        return self.space.with_response(X, np.column_stack(responses))


@record
class EachTarget(Method):
    """`method`, once for each target."""

    method: Method

    @property
    def title(self) -> str:  # type: ignore[override]
        return self.method.title

    def searches(self, training: Training) -> bool:
        return self.method.searches(training)

    def tunes(self, training: Training) -> bool:
        return self.method.tunes(training)

    def needs_nesting(self, training: Training) -> bool:
        return self.method.needs_nesting(training)

    def fit(self, training: Training, scheme: Any) -> Fit:
        if isinstance(scheme, SavedFolds):
            raise NirxError("Each target needs folds of its own.", Remedy("Fit the model again", "cv", (10,)))
        fits = []
        for name in training.target.names:
            try:
                fits.append(self.method.fitted(training.only(name), scheme))
            except NirxError as error:
                raise error.about(name) from error
        space = Space.monitor(training.X, filled(training).Y, training.samples.n_specimens)
        apart = Apart(tuple(Chain(training.chain.end, fit.steps) for fit in fits), tuple(fits), space)
        held_out = [fit.held_out for fit in fits if fit.held_out is not None]
        return Fit(apart, side_by_side(held_out, training) if len(held_out) == len(fits) else None)

    def nest(self, training: Training, scheme: Any, n_jobs: int | None = None) -> HeldOut:
        n_jobs = getattr(self.method, "n_jobs", None)
        parts = [self.method.nest(training.only(name), scheme, n_jobs) for name in training.target.names]
        return side_by_side(parts, training)


def filled(training: Training) -> Training:
    """With standardised targets, and their mean in the gaps. It only steers the space for outliers."""
    Y = np.nan_to_num((training.Y - np.nanmean(training.Y, axis=0)) / training.scale)
    columns = training.samples.columns | dict(zip(training.target.names, Y.T))
    return replace(training, samples=replace(training.samples, columns=columns)).with_X(training.X)


def side_by_side(parts: list[HeldOut], training: Training) -> HeldOut:
    """The targets' held-out responses in one table, with gaps, and the distances in their common space."""
    columns = []
    for part, known in zip(parts, np.isfinite(training.Y).T):
        rows = pd.Series(np.flatnonzero(known)[part.rows])
        columns.append(pd.Series(part.response[:, 0], [rows, rows.groupby(rows).cumcount()]))
    table = pd.concat(columns, axis=1).sort_index()
    rows = table.index.get_level_values(0).to_numpy()
    # Bands stay as chosen here: the distances do not depend on them enough to pay for another search.
    whole = filled(training).with_fixed_bands()
    count = Space.monitor_size(training.samples.n_specimens)
    projection = project(whole, Engine(whole.X, whole.Y), whole.folds(KFold()), count)
    distances = groups.means(np.column_stack(projection.distances(projection.rank)), projection.rows)
    return HeldOut(rows, np.hstack([table.to_numpy(), distances[rows]]), parts[0].scheme)


@record
class ApartModel(Model):
    """`model["fat"]` is the model of one target. What those have in common is stacked over `target`."""

    method: EachTarget

    def __getitem__(self, name: str) -> Model:
        check_choice("The target", name, self.target.names)
        return self.members[self.target.names.index(name)]

    @property
    def other_ways(self) -> tuple[Remedy, ...]:
        return (Remedy("Or take one target at a time", verb=f"model[{self.target.names[0]!r}]"),)

    @cached_property
    def members(self) -> list[Model]:
        method, found = self.method.method, []
        for column, (name, fit) in enumerate(zip(self.target.names, self.fit.predictor.fits)):
            correction = None if self.correction is None else self.correction[:, [column]]
            training = self.training.only(name)
            found.append(
                method.model(method, training, self.scheme, fit, correction=correction, before=self.before)
            )
        return found

    def __getattr__(self, name: str) -> xr.DataArray:
        if name.startswith("_") or not hasattr(self.method.method.model, name):
            raise AttributeError(name)
        if name not in STACKED:
            raise AttributeError(
                f"Each target has its own {name}: see model[{self.target.names[0]!r}].{name}"
            )
        return self.stacked([xr.DataArray(getattr(member, name)) for member in self.members])

    def stacked[T: (xr.DataArray, xr.Dataset)](self, parts: list[T]) -> T:
        return xr.concat(parts, pd.Index(self.target.names, name="target"), join="outer")

    @cached_property
    def cv(self) -> CrossValidation:
        curves = [fit.curves for fit in self.fit.predictor.fits]
        if curves[0] is None:
            return super().cv
        return replace(super().cv, curves=self.stacked(curves).transpose(), n_components=self.n_components)

    def settings(self) -> dict[str, Any]:
        return {
            f"for {member.target}": ", ".join(
                [
                    f"{len(member.training)} spectra",
                    *(f"{key} {show(value)}" for key, value in member.settings().items()),
                ]
            )
            for member in self.members
        }


def train(method: Method, training: Training, scheme: Any) -> Model:
    """One model of all the targets, or if their reference values have gaps, one of each."""
    method = method.method if isinstance(method, EachTarget) else method
    if np.isnan(training.Y).any():
        return ApartModel.train(EachTarget(method), training, scheme)
    return method.model.train(method, training, scheme)
