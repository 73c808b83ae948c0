"""Reference values beside predictions, for one target: what checks, charts and corrections work on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nirx.models.assessment import Assessment
from nirx.models.evaluation import Evaluation
from nirx.models.fitted import Fitted
from nirx.models.held_out import HeldOut
from nirx.models.limits import Limits
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import Estimate


@dataclass(frozen=True)
class Pairs:
    """The scans that have a reference value for the target."""

    rows: Array  # their positions among all the scans
    reference: Array
    predicted: Array
    spread: Array  # what the error is in proportion to
    specimens: Array

    @classmethod
    def of(cls, model: Fitted, evaluation: Evaluation, column: int) -> Pairs:
        found, units = evaluation.predictions, evaluation.specimens

        def values(name: str) -> Array:
            return found[name].values.reshape(len(units), -1)

        predicted = Assessment(
            values("predicted"), found["t2"].values, sd=values("sd") if "sd" in found.data_vars else None
        )
        return cls.known(values("reference"), predicted, model.limits, column, units)

    @classmethod
    def held_out(cls, model: Fitted, column: int, held_out: HeldOut | None = None) -> Pairs:
        """Of the calibration; by default the rows behind the intervals."""
        held_out, training = held_out or model.behind_intervals, model.training
        reference, specimens = training.values[held_out.rows], training.samples.specimens[held_out.rows]
        return cls.known(reference, model.fit.in_units(held_out), model.limits, column, specimens)

    @classmethod
    def promised(cls, model: Fitted, limits: Limits, column: int) -> Pairs:
        """The held-out rows, with errors that have grown as `adjust` or a transfer has widened the intervals."""
        own = cls.held_out(model, column)
        if limits.half_width is None or limits.n_checks is None:
            return own
        now = limits.around(model.corrected(model.behind_intervals))
        at_first = Limits.of(model).around(model.fit.in_units(model.behind_intervals))
        growth = np.nanmedian(
            ((now["upper"] - now["lower"]) / (at_first["upper"] - at_first["lower"]))[:, column]
        )
        return replace(own, predicted=own.reference - growth * own.residual)

    @classmethod
    def known(
        cls, reference: Array, found: Assessment, limits: Limits, column: int, specimens: Array
    ) -> Pairs:
        rows = np.flatnonzero(np.isfinite(reference[:, column]))
        y, x, spread = (
            values[rows, column] for values in (reference, found.response, limits.spread_in_units(found))
        )
        return cls(rows, y, x, spread, groups.renumber(specimens[rows]))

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


def freedom(model: Fitted, held_out: Pairs, column: int) -> int:
    """The degrees of freedom of a model's held-out error: its specimens less what it fitted to them."""
    return max(held_out.n - model.fit.n_components(column) - 1, 2)


def level_setters(limits: Limits, held_out: Pairs, column: int) -> int:
    """The number of specimens that set the level of the predictions. The fewer, the larger its own bias."""
    return held_out.n if limits.n_checks is None else int(limits.n_checks[column])
