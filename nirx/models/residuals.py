"""Reference values beside predictions, for one target: what checks, charts and corrections work on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nirx.models.evaluation import Evaluation
from nirx.models.held_out import HeldOut
from nirx.models.prediction import Limits, behind_intervals, half_widths, rank, spread
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import Estimate

if TYPE_CHECKING:
    from nirx.models.model import Model


@dataclass(frozen=True)
class Pairs:
    """The scans that have a reference value for the target."""

    rows: Array  # their positions among all the scans
    reference: Array
    predicted: Array
    spread: Array  # sqrt(1 + leverage)
    specimens: Array

    @classmethod
    def of(cls, model: Model, evaluation: Evaluation, column: int) -> Pairs:
        found, units = evaluation.predictions, evaluation.specimens
        y, x = (found[name].values.reshape(len(units), -1)[:, column] for name in ("reference", "predicted"))
        return cls.known(y, x, spread(found["t2"].values, model.limits.n_rows), units)

    @classmethod
    def held_out(cls, model: Model, column: int, held_out: HeldOut | None = None) -> Pairs:
        """Of the calibration; by default the rows behind the intervals."""
        held_out, training = held_out or behind_intervals(model), model.training
        return cls.known(
            training.Y[held_out.rows, column],
            held_out.response[:, column],
            spread(held_out.assessed[:, -2], model.limits.n_rows),
            training.samples.specimens[held_out.rows],
        )

    @classmethod
    def promised(cls, model: Model, limits: Limits, column: int) -> Pairs:
        """The held-out rows, with errors that have grown as `adjust` or a transfer has widened the intervals."""
        own = cls.held_out(model, column)
        if limits.half_width is None or limits.n_checks is None:
            return own
        growth = limits.half_width[column] / half_widths(model)[column]
        return replace(own, predicted=own.reference - growth * own.residual)

    @classmethod
    def known(cls, reference: Array, predicted: Array, spread: Array, specimens: Array) -> Pairs:
        rows = np.flatnonzero(np.isfinite(reference))
        return cls(rows, reference[rows], predicted[rows], spread[rows], groups.renumber(specimens[rows]))

    @property
    def n(self) -> int:
        """The number of specimens."""
        return int(self.specimens.max(initial=-1)) + 1

    @property
    def residual(self) -> Array:
        return self.reference - self.predicted

    def means(self, values: Array) -> Array:
        """For each specimen."""
        return groups.means(values, self.specimens)

    @property
    def bias(self) -> Estimate:
        return Estimate.mean(self.means(self.residual))


def freedom(model: Model, held_out: Pairs, column: int) -> int:
    """The degrees of freedom of a model's held-out error: its specimens less what it fitted to them."""
    return max(held_out.n - rank(model, column) - 1, 2)


def level_setters(limits: Limits, held_out: Pairs, column: int) -> int:
    """The number of specimens that set the level of the predictions. The fewer, the larger its own bias."""
    return held_out.n if limits.n_checks is None else int(limits.n_checks[column])
