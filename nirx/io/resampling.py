"""`read(resample=)`: files with different axes on one grid. The spectra stay raw, so it is not a step."""

import math
from collections import Counter
from dataclasses import replace
from typing import Protocol

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.axes import Axis
from nirx.core.errors import NirxError, Remedy, warn
from nirx.core.history import read_chain
from nirx.core.rows import Rows
from nirx.io.parts import Part
from nirx.io.scans import check_size, naming
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import is_lazy
from nirx.preprocessing import Resample

LEAST_KEPT = 0.95  # the share of the channels that may be left without a word
NOT_RAW = "It was preprocessed on another grid, and only raw spectra are resampled on reading."
AFTERWARDS = Remedy("Read it by itself, and then change its grid", verb="da.nir.resample(to)")


class HasAxis(Protocol):
    """Such as a model."""

    @property
    def axis(self) -> Axis: ...


type NewGrid = HasAxis | xr.DataArray | ArrayLike  # the last covers True, a step size and positions


def on_one_grid(parts: list[Part], to: NewGrid) -> list[Part]:
    """`to` is True for the grid that most spectra have, or what `da.nir.resample` takes."""
    step = None if to is True else Resample(to)
    own = step is None or not isinstance(step.to, Axis)
    grid = shared_grid(parts) if own else usual_grid(parts)
    grid = grid if step is None else step.axis_after(grid)
    check_size(sum(8 * len(grid) * math.prod(p.values.shape[:-1]) for p in parts if not is_lazy(p.values)))
    result = []
    for part in parts:
        if not is_on(part.axis, grid):
            with naming(part.path):
                if part.past.chain:
                    raise NirxError(NOT_RAW, AFTERWARDS)
                part = replace(part, values=interpolated(part.values, part.axis, grid))
        result.append(replace(part, axis=replace(grid, signal=part.axis.signal)))
    return result


def saved_on_grid(spectra: xr.DataArray, to: NewGrid) -> xr.DataArray:
    """The same for one netCDF file that nirx wrote."""
    rows = Rows(spectra)
    if to is True or is_on(rows.axis, grid := Resample(to).axis_after(rows.axis)):
        return spectra
    if read_chain(spectra):
        raise NirxError(NOT_RAW, AFTERWARDS)
    return rows.rebuild(interpolated(rows.values, rows.axis, grid), grid, spectra.attrs)


def is_on(axis: Axis, grid: Axis) -> bool:
    return axis.name in (grid.name, "channel") and axis.same_grid(grid)


def usual_grid(parts: list[Part]) -> Axis:
    """The axis of the most spectra, so that the fewest are interpolated. One with a unit comes first."""
    counts: Counter[bytes] = Counter()
    for part in parts:
        counts[part.axis.values.tobytes()] += len(part.values)
    return max((p.axis for p in parts), key=lambda a: (a.name != "channel", counts[a.values.tobytes()]))


def shared_grid(parts: list[Part]) -> Axis:
    """The channels of the usual grid that all the files cover, so that nothing is extrapolated."""
    grid = usual_grid(parts)
    covered = np.ones(len(grid), dtype=bool)
    for part in (part for part in parts if not is_on(part.axis, grid)):
        axis = part.axis if part.axis.name == "channel" else part.axis.converted(grid.name)
        ends = [axis.values[segment][[0, -1]] * (1 - 1e-12, 1 + 1e-12) for segment in axis.segments]
        covered &= np.any([(low <= grid.values) & (grid.values <= high) for low, high in ends], axis=0)
        if covered.sum() < 2:
            raise NirxError(
                f"{part.path} has the axis {part.axis}, which shares no range with all of the others, "
                f"such as {grid}.",
                Remedy("Read it by itself"),
                Remedy("If it holds laboratory values, give it as such", argument="references"),
            )
    shared = grid.take(np.flatnonzero(covered))
    if covered.mean() < LEAST_KEPT:
        warn(f"Of {grid}, only {shared} is kept, as some files cover no more.")
    return shared


def interpolated(values: MaybeLazy, axis: Axis, grid: Axis) -> MaybeLazy:
    """A missing value spoils only the channels that are computed from it."""
    if axis.name in (grid.name, "channel") and (channels := axis.find(grid)) is not None:
        return values[..., channels]
    kernel = Resample(grid).kernel(axis)

    def block(X: Array) -> Array:
        rows = X.reshape(-1, len(axis)).astype(float)
        missing = ~np.isfinite(rows)
        result = kernel(np.where(missing, 0, rows))
        if missing.any():
            result[np.abs(kernel(missing.astype(float))) > 1e-12] = np.nan
        return result.reshape(*X.shape[:-1], len(grid))

    if isinstance(values, np.ndarray):
        return block(values)
    chunks, meta = (*values.chunks[:-1], (len(grid),)), np.empty((0,) * values.ndim)
    return values.rechunk({-1: -1}).map_blocks(block, chunks=chunks, meta=meta)
