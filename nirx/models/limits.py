"""The intervals and outlier limits that held-out rows call for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from nirx.core.records import record, stored
from nirx.core.results import Shown, Summary
from nirx.core.units import amount
from nirx.models.assessment import Assessment
from nirx.numerics import growth
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import distance_limit, interval_factor
from nirx.numerics.transforms import POWERS, Transform, forward, inverse

if TYPE_CHECKING:
    from nirx.models.fitted import Fitted

type Variables = dict[str, Array]

LEAST_Q = 1e-9  # where no space says what rounding error is


@record("limits")
class Limits(Shown):
    t2: float
    q: float
    n_rows: int
    half_width: Array | None = stored("target", default=None)  # of the interval, in units of the spread
    range: Array | None = stored("end", "target", default=None)  # the lowest and highest reference value
    n_checks: Array | None = stored("target", default=None)  # the specimens of `adjust` or a transfer
    distance: float | None = None  # for a method that has one of its own
    transform: Transform = None  # the scale on which intervals are symmetric
    levels: Array | None = stored("knot", "target", default=None)  # predictions
    factors: Array | None = stored(
        "knot", "target", default=None
    )  # and the relative size of the errors there
    model: Fitted | None = None  # only for the summary, and never saved

    @classmethod
    def of(cls, model: Fitted) -> Limits:
        training, held_out, space = model.training, model.behind_flags, model.fit.space
        n = len(np.unique(training.samples.specimens[held_out.rows]))
        q = max(distance_limit(held_out.q, n), LEAST_Q if space is None else space.q_floor)
        own = None if held_out.distance is None else max(distance_limit(held_out.distance, n), LEAST_Q)
        limits = cls(distance_limit(held_out.t2, n), q, len(training), distance=own)
        if training.target.classes is not None or not training.target.names:
            return limits
        ends = np.array([np.nanmin(training.values, 0), np.nanmax(training.values, 0)])
        limits = replace(limits, range=ends, transform=model.fit.transform)
        return limits if model.scheme is None else with_intervals(limits, model)

    def moved(self, offsets: Array, slopes: Array) -> Limits:
        """For predictions that are changed to offset + slope × prediction."""
        if self.half_width is None:
            return self
        limits = replace(self, half_width=self.half_width * np.abs(slopes) ** POWERS[self.transform])
        if self.levels is None or self.factors is None:
            return limits
        order = np.argsort(levels := offsets + slopes * self.levels, axis=0)
        return replace(
            limits, levels=np.sort(levels, axis=0), factors=np.take_along_axis(self.factors, order, 0)
        )

    @property
    def attrs(self) -> dict[str, object]:
        """For predictions, so that their distances can be read."""
        limits = {"t2_limit": self.t2, "q_limit": self.q, "distance_limit": self.distance}
        return {name: float(limit) for name, limit in limits.items() if limit is not None}

    def summary(self) -> Summary:
        distances = {"T², the distance within the model": self.t2, "Q, the distance to it": self.q}
        distances |= {} if self.distance is None else {"the distance to its neighbours": self.distance}
        facts = {name: f"an outlier above {limit:.4g}" for name, limit in distances.items()}
        if (model := self.model) is not None and self.range is not None:
            ends = {} if self.half_width is None else self.around(model.corrected(model.behind_intervals))
            for column, name in enumerate(model.target.names):
                unit, (low, high) = model.target.unit(name), self.range[:, column]
                facts[f"{name}, calibrated range"] = f"{low:.4g} to {amount(high, unit)}"
                if ends:
                    usual = np.nanmedian((ends["upper"] - ends["lower"])[:, column]) / 2
                    facts[f"{name}, 95% interval"] = f"typically ±{amount(usual, unit, 3)}"
        return Summary(
            "Limits", facts, notes=("99% of spectra like the calibration's stay below each limit.",)
        )

    def flags(self, found: Assessment) -> Variables:
        outlier, distances = (found.t2 > self.t2) | (found.q > self.q), {"t2": found.t2, "q": found.q}
        if self.distance is None or found.distance is None:
            return {"outlier": outlier} | distances
        return {"outlier": outlier | (found.distance > self.distance), "distance": found.distance} | distances

    # These take responses in the original units.

    def on_scale(self, values: Array) -> Array:
        """A prediction may have left the scale, as by an adjustment."""
        assert self.range is not None
        return forward(self.transform, np.maximum(values, self.range[0] / 100) if self.transform else values)

    def spread(self, found: Assessment) -> Array:
        """What the error on the scale is in proportion to."""
        if self.levels is None or self.factors is None:
            return found.spread(self.n_rows)
        return found.spread(self.n_rows) * growth.growth(found.response, self.levels, self.factors)

    def errors(self, reference: Array, found: Assessment) -> Array:
        """In units of the half-width."""
        return (self.on_scale(reference) - self.on_scale(found.response)) / self.spread(found)

    def spread_in_units(self, found: Assessment) -> Array:
        if self.transform is None or self.half_width is None:
            return np.broadcast_to(self.spread(found), found.response.shape)
        ends = self.around(found)
        return (ends["upper"] - ends["lower"]) / (2 * self.half_width) + 1e-300

    def around(self, found: Assessment) -> Variables:
        assert self.range is not None
        values = found.response
        beyond = {"out_of_range": (values < self.range[0]) | (values > self.range[1])}
        if self.half_width is None:
            return beyond
        centre, half_width = self.on_scale(values), self.spread(found) * self.half_width
        lower, upper = (inverse(self.transform, end) for end in (centre - half_width, centre + half_width))
        return {"lower": np.minimum(lower, values), "upper": upper} | beyond


def held_out_errors(limits: Limits, model: Fitted) -> Iterator[tuple[Array, Array, Array]]:
    """For each target: the held-out rows that have a value of it, their predictions and their errors."""
    held_out = model.behind_intervals
    found = model.fit.in_units(held_out)
    for predicted, errors in zip(
        found.response.T, limits.errors(model.training.values[held_out.rows], found).T
    ):
        known = np.isfinite(errors)
        yield held_out.rows[known], predicted[known], errors[known]


def with_intervals(limits: Limits, model: Fitted) -> Limits:
    """With enough specimens, they follow the size of the errors over the predicted level."""
    specimens = model.training.samples.specimens
    if not (count := growth.n_knots(len(np.unique(specimens[model.behind_intervals.rows])))):
        return replace(limits, half_width=half_widths(limits, model))
    errors = held_out_errors(limits, model)
    knots = [growth.knots(x, e, len(np.unique(specimens[rows])), count) for rows, x, e in errors]
    levels, likely, cautious = np.stack(knots, axis=-1)
    limits = replace(limits, levels=levels, factors=likely)
    return replace(limits, half_width=half_widths(limits, model), factors=cautious)


def half_widths(limits: Limits, model: Fitted) -> Array:
    widths = []
    for column, (rows, _, errors) in enumerate(held_out_errors(limits, model)):
        rows = np.unique(rows)
        n = len(np.unique(model.training.samples.specimens[rows]))
        # Each component uses up one row, and held-out errors share the components.
        free = max(n - 1 - model.fit.n_components(column) * n / len(rows), min(n - 1, 2), 1)
        widths.append(interval_factor(errors, n, free))
    return np.array(widths)
