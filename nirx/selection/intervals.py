"""Interval PLS: add or remove equal stretches of the axis while the error falls (Nørgaard and others, 2000)."""

from __future__ import annotations

from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, check_choice
from nirx.core.records import frozen, record
from nirx.core.results import Summary
from nirx.core.samples import Task
from nirx.models.folds import Folds
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.sampling.folds import Scheme
from nirx.selection.bands import Bands, bands_of, remembering
from nirx.selection.regions import as_error, set_errors
from nirx.selection.selector import BandSearch, TargetSelector, band_table, show_bands


def equal_intervals(n_channels: int, count: int) -> Array:
    """A mask of the channels of each interval."""
    return np.arange(n_channels) * count // n_channels == np.arange(count)[:, None]


@record("ipls")
class SelectIntervals(TargetSelector):
    """Keep the intervals that forward or backward interval PLS chooses."""

    target: str | None = None
    n_intervals: int = 20
    direction: Literal["forward", "backward"] = "forward"
    max_components: int = 10
    task: Task | None = None

    def __post_init__(self) -> None:
        check_count("n_intervals", self.n_intervals, "intervals", least=2)
        check_count("max_components", self.max_components, "components")
        check_choice("direction", self.direction, ("forward", "backward"))

    def path(self, folds: Folds) -> tuple[Array, list[Array], list[float]]:
        """The loss of each interval alone and of all together; then the channels and loss after each move."""
        n_channels = folds.training.in_memory(self.verb).shape[1]
        if self.n_intervals > n_channels or not folds:
            raise NirxError(
                f"iPLS needs cv, and no more intervals than the {n_channels} channels. Adjust them."
            )
        intervals = equal_intervals(n_channels, self.n_intervals)

        def losses(sets: Array) -> Array:
            return set_errors(folds, sets, self.max_components).min(axis=1)

        alone = losses(np.vstack([intervals, intervals.any(axis=0)]))
        forward = self.direction == "forward"
        first = int(alone[:-1].argmin()) if forward else -1
        sets, found = [intervals[first] if forward else intervals.any(axis=0)], [float(alone[first])]
        while True:
            inside = (intervals & sets[-1]).any(axis=1)
            moves = sets[-1] ^ intervals[inside != forward]
            moves = moves[moves.any(axis=1)]
            if not len(moves):
                break
            trial = losses(moves)
            # Backward, an interval that changes nothing goes; forward, it stays out.
            if trial.min() > found[-1] or (forward and trial.min() == found[-1]):
                break
            sets.append(moves[trial.argmin()])
            found.append(float(trial.min()))
        return alone, sets, found

    def mask(self, folds: Folds) -> Array:
        return self.path(folds)[1][-1]


@frozen
class IntervalSearch(BandSearch):
    """`intervals` is the error of each interval alone, with its `low` and `high`; `table` lists the moves."""

    intervals: xr.DataArray
    full_spectrum: float
    table: pd.DataFrame

    @classmethod
    def of(cls, training: Training, scheme: Scheme, step: SelectIntervals) -> IntervalSearch:
        axis, folds = training.chain.end, Folds(training, scheme)
        alone, sets, found = step.path(folds)
        name, errors = as_error(alone, training)
        low, high = np.array(
            [axis.values[mask][[0, -1]] for mask in equal_intervals(len(axis), step.n_intervals)]
        ).T
        coords = {
            "interval": np.arange(1, len(low) + 1),
            "low": ("interval", low),
            "high": ("interval", high),
        }
        bands = [remembering(bands_of(mask, axis), step, folds) for mask in sets]
        table = pd.DataFrame({"bands": bands, name: as_error(np.array(found), training)[1]})
        intervals = xr.DataArray(errors[:-1], coords, "interval", name)
        return cls(training, scheme, step, intervals, float(errors[-1]), table.rename_axis("move"))

    def bands(self) -> Bands:
        """The chosen intervals, with neighbours joined, for `select_bands`.

        Returns
        -------
        Bands
            A list of `(low, high)` that remembers this choice, so that folds can make it again.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> meat.nir.snv().nir.ipls("fat", n_intervals=5, max_components=4, cv=3).bands()
        [(850.0, 928.0)]
        """
        return self.table["bands"].iloc[-1][:]

    def to_dataframe(self) -> pd.DataFrame:
        """The bands and the error after each move."""
        return self.table.assign(bands=self.table["bands"].map(show_bands))

    def summary(self) -> Summary:
        name = str(self.intervals.name)
        facts = {
            f"full spectrum, {name}": self.full_spectrum,
            f"the search's own best score, {name}": self.table[name].iloc[-1],
            "for new samples (nested)": self.nested.headline(),
        }
        return Summary(
            f"Interval PLS for {self.training.target}", facts, band_table(self.bands(), self.axis), self.notes
        )
