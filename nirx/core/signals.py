"""Whether values are still what `attrs["signal"]` says. xarray keeps attrs through any arithmetic.

Spectra keep a copy of a few channels from when their signal was stated. Choosing rows or channels leaves
rows that match it, and arithmetic leaves none.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import axis_name
from nirx.core.digests import Digests
from nirx.core.records import Rider
from nirx.numerics import grids
from nirx.numerics.arrays import Array, MaybeLazy

STATEMENT = "nirx_signal"
N_PROBES = 16


@dataclass(frozen=True, eq=False)
class Probes:
    """The values of each row at a few positions of the axis."""

    positions: Array
    digests: Digests

    @classmethod
    def of(cls, values: MaybeLazy, axis: Array, data: object, like: Probes | None = None) -> Probes:
        if like is None:
            channels = np.linspace(0, len(axis) - 1, min(N_PROBES, len(axis))).round().astype(int)
        else:
            channels = grids.nearest(axis, like.positions)
            channels = channels[axis[channels] == like.positions]
        return cls(axis[channels], Digests(values, partial(some_channels, channels), data))

    def recognise(self, later: Probes) -> bool:
        """Whether any of the later rows is one of these."""
        if self.digests.only_rearranged_in(later.digests):
            return True
        if not len(later.positions):
            return False
        met = later.digests.all(self.digests.scheduler_for(later.digests))
        if self.digests.lazy is None and np.array_equal(met, self.digests.all()):
            return True
        met = telling(met)
        shared = np.isin(self.positions, later.positions)
        return not len(met) or any(
            np.isin(met, telling(part[:, shared])).any() for part in self.digests.parts()
        )


def some_channels(channels: Array, values: Array) -> Array:
    with np.errstate(over="ignore"):
        return values[..., channels].astype(np.float32)  # so that saving memory is no edit


def telling(rows: Array) -> Array:
    """A hash of each row, but for the masked and the flat, which arithmetic may leave as they are."""
    varies = np.fmax.reduce(rows, axis=1) > np.fmin.reduce(rows, axis=1)
    rows = rows[varies if rows.shape[1] > 1 else np.isfinite(rows[:, 0])]
    return pd.util.hash_pandas_object(pd.DataFrame(np.nan_to_num(rows)), index=False).to_numpy()


@dataclass(frozen=True, eq=False)
class Statement(Rider):
    """`earlier` has, for the input of each verb so far, the probes as stated and as met: unchecked, as yet."""

    signal: str
    probes: Probes
    earlier: tuple[tuple[Probes, Probes], ...] = ()


def statement_of(spectra: xr.DataArray) -> Statement | None:
    """None if the user has set the signal since, even to the same word: that is then another object."""
    axis = spectra.coords.variables.get(axis_name(spectra))
    statement = None if axis is None else axis.encoding.get(STATEMENT)
    return statement if statement is not None and statement.signal is spectra.attrs.get("signal") else None


def state(spectra: xr.DataArray, probes: Probes, earlier: tuple[tuple[Probes, Probes], ...] = ()) -> None:
    """Note that the signal of these new spectra describes the values that they have now."""
    spectra.attrs["signal"] = own_copy = "".join(list(spectra.attrs["signal"]))
    axis = spectra.coords.variables[axis_name(spectra)]
    axis.encoding = axis.encoding | {STATEMENT: Statement(own_copy, probes, earlier)}
