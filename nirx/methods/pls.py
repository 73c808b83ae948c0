"""PLS, PLS-DA and PCR."""

from typing import ClassVar, Literal

import numpy as np
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, check_choice
from nirx.core.records import record
from nirx.core.samples import Task
from nirx.models.assessment import Assessment
from nirx.models.components import Linear, LinearModel
from nirx.models.decision import Rule, scores_by_rank, total_loss, winners
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.loss import n_effective, row_weights
from nirx.models.method import Method
from nirx.models.space import Space, check_rank, project
from nirx.models.training import Training
from nirx.numerics import statistics
from nirx.numerics.arrays import Array
from nirx.numerics.components import Ranks
from nirx.numerics.discriminant import of_components
from nirx.numerics.latent import Engine
from nirx.numerics.transforms import bias, forward, inverse, unbiased

RULES = ("parsimonious", "min")

type RankRule = Literal["parsimonious", "min"]


@record("pls")
class PLS(Method):
    """Partial least squares regression."""

    tasks: ClassVar[tuple[Task, ...]] = ("regression",)
    takes_lazy, factorises = True, False
    principal: ClassVar[bool] = False

    n_components: int | None = None
    max_components: int = 20
    rule: RankRule = "parsimonious"

    def __post_init__(self) -> None:
        check_count("max_components", self.max_components, "components")
        check_choice("rule", self.rule, RULES)
        if self.n_components is not None:
            check_count("n_components", self.n_components, "components")

    @property
    def tunes(self) -> bool:
        return self.n_components is None

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        training, engine = folds.training, Engine(X, y, self.principal)
        if not folds:
            if self.n_components is None:
                raise NirxError("With cv=None nothing can choose the rank. Give n_components=, or keep cv.")
            linear = Linear.of(engine, min(self.n_components, *X.shape))
            check_rank(self.n_components, len(linear))
            return Fit(linear, rule=rule_of(linear, training))
        projection = project(folds, engine, max(self.n_components or 0, self.max_components))
        check_rank(self.n_components, projection.rank)
        plain = projection.ranks(projection.rank)
        ranks = without_bias(plain, training)
        error = total_loss(ranks, training, row_weights(training, ranks.rows))
        linear = Linear.of(engine, self.n_components or int(choose_ranks(error, training, self.rule)))
        check_rank(self.n_components, len(linear))
        rule, last = rule_of(linear, training), len(linear) - 1
        found = Assessment(plain.response[:, last], *projection.distances(len(linear)))
        scores = None if rule is None else scores_by_rank(ranks)[:, last]
        held_out = HeldOut.of(found, ranks.rows, repr(folds.scheme), scores)
        return Fit(linear, held_out=held_out, curves=curves(training, ranks), rule=rule)


class LatentModel(LinearModel, of=PLS):
    """A model from `pls`, `plsda`, `pcr` or `lda`."""


def without_bias(ranks: Ranks, training: Training) -> Ranks:
    """On a transformed scale, the responses whose inverse is what each rank would predict."""
    if not (transform := training.target.transform):
        return ranks
    correction = bias(transform, training.Y[ranks.rows, None] - ranks.response)
    return ranks._replace(response=forward(transform, unbiased(transform, ranks.response, correction)))


def rule_of(space: Space, training: Training) -> Rule | None:
    """The discriminant of the calibration's scores, if the class is to come from one."""
    if training.target.decision != "lda":
        return None
    weights, offsets = of_components(space.tt, space.y_loadings, space.y_mean, np.array(space.n_rows))
    return Rule(weights[-1], offsets[-1])


@record("plsda")
class PLSDA(PLS):
    """PLS discriminant analysis."""

    title = "PLS-DA"
    tasks = ("classification",)


@record("pcr")
class PCR(PLS):
    """Regression on principal components."""

    factorises = principal = True


def choose_ranks(error: Array, training: Training, rule: str) -> Array:
    """For each curve of the error with 1, 2, 3... components."""
    if rule == "min":
        return error.argmin(axis=-1) + 1
    if training.target.classes is None:
        return statistics.haaland_thomas(error, training.samples.n_specimens) + 1
    balanced = training.target.decision == "lda"
    return (
        statistics.within_one_error(
            error, round(n_effective(training)) if balanced else training.samples.n_specimens
        )
        + 1
    )


def curves(training: Training, ranks: Ranks) -> xr.Dataset:
    rows = ranks.rows
    residual = inverse(training.target.transform, ranks.response) - training.values[rows, None]
    squares = np.einsum("rat,rat->at", residual, residual) / len(rows)
    coords = {"component": np.arange(1, len(squares) + 1)}
    found: dict[str, tuple[object, ...]] = {
        "rmsecv": ("component", np.sqrt(squares.mean(axis=1)), training.simulation_attrs)
    }
    if training.target.classes is not None:
        wrong = winners(ranks, training) != training.classes[rows, None]
        for name, balanced in (("error_rate", False), ("balanced_error_rate", True)):
            found[name] = (
                "component",
                row_weights(training, rows, balanced)[rows] @ wrong,
                training.simulation_attrs,
            )
    elif squares.shape[1] > 1:
        coords["target"] = np.array(training.target.names)
        found["rmsecv"] = (("component", "target"), np.sqrt(squares), training.simulation_attrs)
    return xr.Dataset(found, coords)
