"""Values over time: the axis, the line, and predictions with their interval and the laboratory's values."""

from collections.abc import Mapping

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.samples import lookup
from nirx.core.times import TIME, as_times, times_of
from nirx.core.units import with_unit
from nirx.numerics.arrays import Array
from nirx.plots import marks
from nirx.plots.charts import Chart
from nirx.plots.colors import BLUE, ORANGE, RED, Color, Coloring, Columns
from nirx.plots.spectra import identity, value_label, worded

type Reference = str | Mapping | pd.Series | pd.DataFrame | xr.DataArray | xr.Dataset | None

MOST_POINTS = 4000
DURATIONS = {"days": "D", "h": "h", "min": "m", "s": "s"}
FLAGS = {"out_of_range": ("out of range", ORANGE), "outlier": ("outlier", RED)}  # the graver last


class TimeAxis:
    """Numbers and dates are drawn as they are, and durations in a unit that suits their span."""

    def __init__(self, data: xr.DataArray | xr.Dataset, columns: Columns, order: str | None) -> None:
        self.name, self.times = order or "sample", times_of(columns, order)
        unit = "" if order is None else data[order].attrs.get("units", "")
        if self.times.dtype.kind == "m":
            fitting = (
                name for name, code in DURATIONS.items() if np.ptp(self.times) >= np.timedelta64(3, code)
            )
            unit = next(fitting, "s")
        elif order is not None and getattr(columns[order][0], "tzinfo", None):
            unit = "UTC"
        self.unit = unit
        self.label = with_unit("Point" if order is None else worded(order), unit)
        self.x = self.place(self.times) if order is not None else self.times + 1.0

    def place(self, times: Array) -> Array:
        if times.dtype.kind == "m":
            return times / np.timedelta64(1, DURATIONS[self.unit])
        return times.astype("datetime64[ns]" if times.dtype.kind == "M" else float)

    def shown(self, x: Array) -> Columns:
        """For hover."""
        return {self.label: np.datetime_as_string(x, "s") if x.dtype.kind == "M" else x}


def extremes(y: Array) -> Array:
    """The points to draw: of very many, the ends and the lowest and highest of each short stretch."""
    if len(y) <= MOST_POINTS:
        return np.arange(len(y))
    parts = np.array_split(np.arange(len(y)), MOST_POINTS // 2)
    return np.unique(
        [0, len(y) - 1, *(part[end(y[part])] for part in parts for end in (np.argmin, np.argmax))]
    )


def dots(
    axis: TimeAxis,
    x: Array,
    y: Array,
    name: str,
    notes: Columns,
    coloring: Coloring | None,
    kinds: list[tuple[Array, str, str]],
) -> list[hv.Element]:
    """Points coloured by `coloring`, or else by the last of the `kinds` (mask, label, colour) that they are of."""
    notes, size = axis.shown(x) | notes, 6 if len(x) <= 100 else 3
    if coloring is not None:
        return marks.points(x, y, ("", name), notes, coloring, size=size)
    layers: list[hv.Element] = []
    left = np.ones(len(x), bool)
    for mask, label, color in reversed([(left.copy(), "", BLUE), *kinds]):
        rows, left = mask & left, left & ~mask
        if rows.any():
            own = {key: column[rows] for key, column in notes.items()}
            layers = marks.points(x[rows], y[rows], ("", name), own, None, color, label, size) + layers
    return layers


def over_time(array: xr.DataArray, columns: Columns, order: str, color: Color, reference: Reference) -> Chart:
    """One target's values as a line, with the interval and flags of a prediction."""
    axis, name, coloring = TimeAxis(array, columns, order), value_label(array), Coloring.of(color, columns)
    rows = np.argsort(axis.times, kind="stable")
    rows = rows[extremes(array.values[rows])]
    x, y, own = axis.x[rows], array.values[rows], {key: column[rows] for key, column in columns.items()}
    layers = [marks.curve(x, y, "predicted" * (array.name == "predicted"), line_width=1)]
    if "lower" in own and "upper" in own:
        layers.insert(0, marks.band(x, own["lower"], own["upper"], "95% interval"))
    notes = identity(own) | {key: own[key] for key in ("lower", "upper", *FLAGS) if key in own}
    kinds = [(own[key], *look) for key, look in FLAGS.items() if key in own and own[key].dtype == bool]
    layers += dots(axis, x, y, name, notes, coloring and coloring.take(rows), kinds)
    times, values = laboratory(reference, str(array.attrs.get("target", "")), columns, axis)
    if (known := np.isfinite(values)).any():
        at = axis.place(times[known])
        layers += marks.standing_out(
            at, values[known], ("", "laboratory"), axis.shown(at), "laboratory", "square"
        )
    return Chart(name, axis.label, name, layers)


def laboratory(reference: Reference, target: str, columns: Columns, axis: TimeAxis) -> tuple[Array, Array]:
    """The times and values of the laboratory: the target's coordinate, unless others are given."""
    if reference is None and target not in columns:
        return axis.times[:0], np.empty(0)
    if reference is None or isinstance(reference, str):
        values, times = pd.Series(lookup(columns, reference or target)), axis.times
    else:
        values = by_time(reference, target, axis.name)
        found = as_times(values.index.to_numpy())
        kinds = (None if one is None else one.dtype.kind.strip("fiu") for one in (found, axis.times))
        if found is None or len(set(kinds)) > 1:
            wanted = {"M": "dates", "m": "durations"}.get(axis.times.dtype.kind, "numbers")
            raise NirxError(
                f"The times of reference= must be {wanted} with no gaps, as those of the scans are."
            )
        times = found
    numbers = pd.to_numeric(values, errors="coerce")
    if reference is not None and len(text := values[numbers.isna() & values.notna()]):
        raise NirxError(
            f"reference= has values that are not numbers: {listing(text, 3)}. Correct or drop them."
        )
    return times, numbers.to_numpy(float)


def by_time(reference: Reference, target: str, order: str) -> pd.Series:
    """Off-line values, with their times as the index."""
    if isinstance(reference, xr.DataArray | xr.Dataset) and len(reference.dims) == 1:
        is_one = isinstance(reference, xr.DataArray)
        table = (
            reference.reset_coords(target, drop=True) if is_one and target in reference.coords else reference
        )
        reference = table.to_dataframe(target) if is_one else table.to_dataframe()  # type: ignore[arg-type]
    if isinstance(reference, Mapping):
        reference = pd.Series(reference)
    if isinstance(reference, pd.DataFrame) and target in reference:
        when = next((name for name in (order, TIME) if name in reference), None)
        reference = (reference if when is None else reference.set_index(when))[target]
    if not isinstance(reference, pd.Series) or (
        isinstance(reference.index, pd.RangeIndex) and not reference.index.name
    ):
        raise NirxError(
            "reference= needs the laboratory's values and their times.",
            Remedy(f"Give a Series indexed by time, or a table with the columns {order!r} and {target!r}"),
        )
    return reference
