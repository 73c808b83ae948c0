"""The intervals and outlier limits that held-out rows call for."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from nirx.core.records import record, stored
from nirx.models.assessment import Assessment
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import distance_limit, interval_factor

if TYPE_CHECKING:
    from nirx.models.fitted import Fitted

type Variables = dict[str, Array]

LEAST_Q = 1e-9  # where no space says what rounding error is


@record("limits")
class Limits:
    t2: float
    q: float
    n_rows: int
    half_width: Array | None = stored("target", default=None)  # of the interval, in units of the spread
    range: Array | None = stored("end", "target", default=None)  # the lowest and highest reference value
    n_checks: Array | None = stored("target", default=None)  # the specimens of `adjust` or a transfer

    @classmethod
    def of(cls, model: Fitted) -> Limits:
        training, held_out, space = model.training, model.behind_flags, model.fit.space
        n = len(np.unique(training.samples.specimens[held_out.rows]))
        q = max(distance_limit(held_out.q, n), LEAST_Q if space is None else space.q_floor)
        distances = distance_limit(held_out.t2, n), q, len(training)
        if training.target.classes is not None or not training.target.names:
            return cls(*distances)
        half_width = None if model.scheme is None else half_widths(model)
        return cls(*distances, half_width, np.array([np.nanmin(training.Y, 0), np.nanmax(training.Y, 0)]))

    def flags(self, t2: Array, q: Array) -> Variables:
        return {"outlier": (t2 > self.t2) | (q > self.q), "t2": t2, "q": q}

    def around(self, found: Assessment) -> Variables:
        assert self.range is not None
        values = found.response
        beyond = {"out_of_range": (values < self.range[0]) | (values > self.range[1])}
        if self.half_width is None:
            return beyond
        half_width = found.spread(self.n_rows) * self.half_width
        return {"lower": values - half_width, "upper": values + half_width} | beyond


def half_widths(model: Fitted) -> Array:
    """For each target, from the rows that have a value of it."""
    training, held_out = model.training, model.behind_intervals
    errors = (training.Y[held_out.rows] - held_out.response) / held_out.spread(len(training))
    widths = []
    for column, known in enumerate(np.isfinite(errors).T):
        rows = np.unique(held_out.rows[known])
        n = len(np.unique(training.samples.specimens[rows]))
        # Each component uses up one row, and held-out errors share the components.
        free = max(n - 1 - model.fit.n_components(column) * n / len(rows), min(n - 1, 2), 1)
        widths.append(interval_factor(errors[known, column], n, free))
    return np.array(widths)
