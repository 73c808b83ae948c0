"""PLS, PLS-DA and PCR."""

from dataclasses import replace
from functools import cached_property
from itertools import starmap
from typing import Any, ClassVar

import numpy as np
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, check_choice
from nirx.core.records import record
from nirx.core.results import simulation_attrs
from nirx.core.rows import Rows
from nirx.models.decision import Rule, scores_by_rank, total_loss, winners
from nirx.models.held_out import CrossValidation, HeldOut
from nirx.models.method import Fit, Method
from nirx.models.model import Model
from nirx.models.space import Space, check_rank
from nirx.models.training import Training
from nirx.numerics import statistics
from nirx.numerics.arrays import Array
from nirx.numerics.components import Projection, Ranks
from nirx.numerics.discriminant import of_components
from nirx.numerics.groups import Fold
from nirx.numerics.latent import Engine, project_wide

RULES = ("parsimonious", "min")
MOST_GRAM_ROWS = 2000


@record
class ComponentModel(Model):
    """A model whose predictor is a space of components."""

    @property
    def space(self) -> Space:
        return self.fit.predictor

    @property
    def n_components(self) -> int:
        return len(self.space)

    @property
    def component(self) -> tuple[str, Array]:
        return "component", np.arange(1, self.n_components + 1)

    def over_axis(self, name: str, values: Array, *other: tuple[str, Array]) -> xr.DataArray:
        axis = self.chain.end
        coords = dict(other) | {axis.name: axis.coordinate}
        return xr.DataArray(values.copy(), coords, list(coords), name, self.training.simulation_attrs)

    @property
    def loadings(self) -> xr.DataArray:
        return self.over_axis("loading", self.space.loadings, self.component)

    @property
    def scores(self) -> xr.DataArray:
        """Of the calibration spectra, with their coordinates."""
        coords = self.training.samples.coords() | dict([self.component])
        scores = self.on_calibration(self.space.scores)
        return xr.DataArray(scores, coords, ("sample", "component"), "score", self.training.simulation_attrs)

    def transform(self, spectra: xr.DataArray) -> xr.DataArray:
        """The scores of any spectra."""
        rows = Rows(spectra)
        scores = xr.DataArray(
            self.run(rows, self.space.scores)[0], rows.coords, (*rows.dims, "component"), "score"
        )
        return scores.assign_coords(dict([self.component])).assign_attrs(
            simulation_attrs(bool(self.notes_on(spectra)))
        )

    @property
    def explained_variance(self) -> xr.DataArray:
        """The share of the spectra's variance in each component."""
        space = self.space
        shares = space.tt * np.vecdot(space.loadings, space.loadings) / space.total
        return xr.DataArray(
            shares, [self.component], name="explained_variance", attrs=self.training.simulation_attrs
        )

    def settings(self) -> dict[str, Any]:
        return {"components": self.n_components}


@record
class LatentModel(ComponentModel):
    """Predictions are `intercept` plus the preprocessed spectrum times `coefficients`."""

    @property
    def responses(self) -> tuple[str, Array]:
        return "target" if self.classes is None else "class", self.target.responses

    @property
    def line(self) -> tuple[Array, Array]:
        space = self.space
        offset, slope = (0, 1) if self.correction is None else self.correction
        return offset + slope * (space.y_mean - space.x_mean @ space.coefficients), slope * space.coefficients

    @property
    def coefficients(self) -> xr.DataArray:
        result = self.over_axis("coefficient", self.line[1].T, self.responses)
        return result if len(result) > 1 else result.isel({self.responses[0]: 0}, drop=True)

    @property
    def intercept(self) -> Any:
        values = self.line[0]
        return (
            xr.DataArray(values, [self.responses], name="intercept") if len(values) > 1 else float(values[0])
        )

    @property
    def weights(self) -> xr.DataArray:
        return self.over_axis("weight", self.space.weights, self.component)

    @property
    def vip(self) -> xr.DataArray:
        """Variable importance in projection; its mean square is 1 (Wold, Johansson and Cocchi, 1993)."""
        space = self.space
        explained = space.tt * np.vecdot(space.y_loadings, space.y_loadings)
        return self.over_axis(
            "vip", np.sqrt(len(space.x_mean) * explained @ space.weights**2 / explained.sum())
        )

    @property
    def rmsee(self) -> Any:
        """The calibration error with n - components - 1 degrees of freedom."""
        n_rows = len(self.training)
        free = n_rows - self.n_components - 1
        return self.rmsec * (n_rows / free if free else np.nan) ** 0.5

    @cached_property
    def cv(self) -> CrossValidation:
        """The held-out predictions at the chosen rank, and the error at every rank."""
        return replace(super().cv, curves=self.fit.curves, n_components=self.n_components)


@record
class PLS(Method):
    """Partial least squares regression."""

    verb = "pls"
    title = "PLS"
    model = LatentModel
    tasks = ("regression",)
    factorises = False
    principal: ClassVar[bool] = False

    n_components: int | None = None
    max_components: int = 20
    rule: str = "parsimonious"

    def __post_init__(self) -> None:
        check_count("max_components", self.max_components, "components")
        check_choice("rule", self.rule, RULES)
        if self.n_components is not None:
            check_count("n_components", self.n_components, "components")

    def tunes(self, training: Training) -> bool:
        return self.n_components is None

    def fit(self, training: Training, scheme: Any) -> Fit:
        engine = Engine(training.X, training.Y, self.principal)
        if scheme is None:
            if self.n_components is None:
                raise NirxError("With cv=None nothing can choose the rank. Give n_components=, or keep cv.")
            space = Space.of(engine, min(self.n_components, *training.X.shape))
            check_rank(self.n_components, len(space))
            return Fit(space, rule=rule_of(space, training))
        count = max(self.n_components or 0, self.max_components)
        projection = project(training, engine, training.folds(scheme), count)
        check_rank(self.n_components, projection.rank)
        ranks = projection.ranks(projection.rank)
        error = total_loss(ranks, training, training.weights(ranks.rows))
        space = Space.of(engine, self.n_components or int(choose_ranks(error, training, self.rule)))
        check_rank(self.n_components, len(space))
        rule, last = rule_of(space, training), len(space) - 1
        assessed = np.column_stack([ranks.response[:, last], *projection.distances(len(space))])
        held_out = HeldOut(ranks.rows, assessed, repr(scheme), rule and scores_by_rank(ranks)[:, last])
        return Fit(space, held_out.in_order(), curves(training, ranks), rule=rule)


def rule_of(space: Space, training: Training) -> Rule | None:
    """The discriminant of the calibration's scores, if the class is to come from one."""
    if training.target.decision != "lda":
        return None
    weights, offsets = of_components(space.tt, space.y_loadings, space.y_mean, np.array(space.n_rows))
    return Rule(weights[-1], offsets[-1])


@record
class PLSDA(PLS):
    """PLS discriminant analysis."""

    verb = "plsda"
    title = "PLS-DA"
    tasks = ("classification",)


@record
class PCR(PLS):
    """Regression on principal components."""

    verb = "pcr"
    title = "PCR"
    factorises = principal = True


def project(training: Training, engine: Engine, folds: list[Fold], count: int) -> Projection:
    """Each held-out row on the components of its fold, with the steps that learn fitted in that fold."""
    n_rows, n_channels = training.X.shape
    count = most_components(training, folds, count)
    fits_gram = n_rows <= max(n_channels, min(len(folds) * n_channels / 2, MOST_GRAM_ROWS))
    if fits_gram and not engine.principal and (rescaling := training.rescaling()):
        return project_wide(rescaling.rows @ rescaling.rows.T, training.Y, folds, count, rescaling)

    def project_some(X: Any, some: list[Fold]) -> Projection:
        return (engine if X is training.X else Engine(X, training.Y, engine.principal)).project(some, count)

    # starmap lets go of one fold's spectra before it asks for the next.
    return Projection.join(list(starmap(project_some, training.by_fold(folds))))


def most_components(training: Training, folds: list[Fold], wanted: int) -> int:
    """What the smallest fold can support."""
    n_rows, n_channels = training.X.shape
    return int(max(min(wanted, n_rows - max(len(fold.out) for fold in folds) - 1, n_channels), 1))


def choose_ranks(error: Array, training: Training, rule: str) -> Array:
    """For each curve of the error with 1, 2, 3... components."""
    if rule == "min":
        return error.argmin(axis=-1) + 1
    if training.target.classes is None:
        return statistics.haaland_thomas(error, training.samples.n_specimens) + 1
    balanced = training.target.decision == "lda"
    return (
        statistics.within_one_error(
            error, round(training.n_effective) if balanced else training.samples.n_specimens
        )
        + 1
    )


def curves(training: Training, ranks: Ranks) -> xr.Dataset:
    rows = ranks.rows
    residual = ranks.response - training.Y[rows, None]
    squares = np.einsum("rat,rat->at", residual, residual) / len(rows)
    coords: dict[str, Any] = {"component": np.arange(1, len(squares) + 1)}
    found: dict[str, Any] = {
        "rmsecv": ("component", np.sqrt(squares.mean(axis=1)), training.simulation_attrs)
    }
    if training.target.classes is not None:
        wrong = winners(ranks, training) != training.classes[rows, None]
        for name, balanced in (("error_rate", False), ("balanced_error_rate", True)):
            found[name] = (
                "component",
                training.weights(rows, balanced)[rows] @ wrong,
                training.simulation_attrs,
            )
    elif squares.shape[1] > 1:
        coords["target"] = np.array(training.target.names)
        found["rmsecv"] = (("component", "target"), np.sqrt(squares), training.simulation_attrs)
    return xr.Dataset(found, coords)
