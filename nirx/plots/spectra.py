"""Anything over a spectral axis: spectra, loadings, coefficients, errors."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import holoviews as hv
import numpy as np
import xarray as xr

from nirx.core.assignments import band_assignments
from nirx.core.axes import Axis
from nirx.core.counts import check_count
from nirx.core.errors import NirxError
from nirx.core.rows import Rows
from nirx.core.units import with_unit
from nirx.numerics.arrays import Array
from nirx.plots import marks, thinning
from nirx.plots.charts import Chart
from nirx.plots.colors import MOST_IN_LEGEND, Color, Coloring, Columns, span

type Ranges = Iterable[Sequence[float]] | tuple[float, float]

AXIS_LABELS = {"wavelength": "Wavelength (nm)", "wavenumber": "Wavenumber (cm⁻¹)", "channel": "Channel"}
NAMES = {
    "vip": "VIP",
    "rmse": "RMSE",
    "rmsecv": "RMSECV",
    "rmsep": "RMSEP",
    "t2": "T²",
    "q": "Q",
    "kubelka_munk": "Kubelka-Munk",
}


def worded(name: object) -> str:
    """A name of nirx's own as a label."""
    text = str(name).replace("_", " ")
    return NAMES.get(str(name), text.capitalize() if text.islower() else text)  # "pH" stays as it is


def value_label(array: xr.DataArray, unnamed: str = "signal") -> str:
    if array.name == "predicted":
        unit = array["units"].item() if "units" in array.coords and not array["units"].ndim else ""
        label = with_unit(str(array.attrs.get("target", "")), array.attrs.get("units", unit))
        return f"Predicted {label}".strip()
    if array.name == "contribution" and "long_name" in array.attrs:
        return str(array.attrs["long_name"])
    return worded(array.attrs.get("signal") or array.name or unnamed)


def identity(columns: Columns, rows: Array | slice = slice(None)) -> Columns:
    """The columns that tell which spectrum is under the pointer."""
    return {name: columns[name][rows] for name in ("sample", "specimen") if name in columns}


def spectra(
    array: xr.DataArray,
    color: Color = None,
    bands: Ranges | None = None,
    assignments: bool = False,
    max_spectra: int = thinning.MOST_SPECTRA,
) -> list[Chart]:
    check_count("max_spectra", max_spectra, "spectra")
    rows = Rows(array)
    columns, n_rows = rows.columns(), rows.matrix.shape[0]
    check_count("max_spectra", min(max_spectra, n_rows), "drawn spectra", least=0)
    coloring = Coloring.of(color, columns, rows.original)
    others = {str(dim): columns.get(str(dim), np.arange(n_rows)) for dim in rows.dims if dim != "sample"}
    if coloring is None and len(rows.dims) == len(others) == 1:
        coloring = Coloring(*next(iter(others.items())), as_classes=n_rows <= MOST_IN_LEGEND)
    shown = thinning.choose_rows(rows.matrix, max_spectra, representatives(coloring))
    Y = np.asarray(rows.matrix[shown], dtype=float)
    Y[~np.isfinite(Y)] = np.nan
    x, Y = thinning.thin_channels(rows.axis.values, Y, rows.axis.segments)
    notes = {name: column[shown] for name, column in others.items()}
    if "sample" in array.coords or "sample" in array.dims:
        notes |= identity(columns, shown)
    names = AXIS_LABELS[rows.axis.name], value_label(array)
    layers = marks.lines(x, Y, names, notes, coloring and coloring.take(shown))
    by = f", by {coloring.name}" if coloring and color is not None else ""
    chart = Chart(heading(array, n_rows, len(shown)) + by, *names, layers)
    return [along_axis(chart, rows.axis, span(Y), bands, assignments)]


def heading(array: xr.DataArray, n_rows: int, n_shown: int) -> str:
    if n_shown < n_rows:
        return f"{n_shown:,} of {n_rows:,} spectra (the oddest included)"
    if "sample" in array.dims:
        return f"{n_rows:,} spectra" if n_rows > 1 else "1 spectrum"
    if "sample" in array.coords and not array["sample"].ndim:
        return f"Sample {array['sample'].values}"
    return worded(array.name or ("spectra" if n_rows > 1 else "spectrum"))


def representatives(coloring: Coloring | None) -> Array:
    """A row of each class, or the rows at both ends of the colour bar."""
    if coloring is None:
        return np.arange(0)
    if (numbers := coloring.numbers()) is None:
        return np.unique(coloring.classes()[0], return_index=True)[1][: MOST_IN_LEGEND + 1]
    kinds = [~np.isfinite(numbers), *(numbers == end for end in span(numbers))]
    return np.concatenate([np.flatnonzero(kind)[:1] for kind in kinds])


def along_axis(
    chart: Chart, axis: Axis, heights: tuple[float, float], bands: Ranges | None, assignments: bool
) -> Chart:
    """The chart with its axis the right way round, and with bands and assignments behind its lines."""
    layers, options = list(chart.layers), {"invert_xaxis": axis.name == "wavenumber", "padding": (0, 0.05)}
    if bands is not None and len(ends := band_ends(bands)):
        layers.append(marks.shades(ends, {}))
    if assignments:
        low, high = heights
        layers += assigned(axis, high + 0.06 * (high - low), 0.06 * (high - low))
        options["ylim"] = (low - 0.05 * (high - low), high + 0.24 * (high - low))
    options["xlim"] = span(axis.values)
    return replace(chart, layers=layers, options=options | chart.options)


def band_ends(bands: Ranges) -> Array:
    problem = f"bands={bands!r} are not ranges. Give pairs of numbers, such as [(1400, 1500), (1900, 1980)]."
    try:
        ends = np.array(list(bands), dtype=float)
    except (TypeError, ValueError) as error:
        raise NirxError(problem) from error
    if ends.size and (ends.ndim > 2 or ends.shape[-1] != 2 or not np.isfinite(ends).all()):
        raise NirxError(problem)
    return np.sort(ends.reshape(-1, 2), axis=1)


def assigned(axis: Axis, height: float, step: float) -> list[hv.Element]:
    """A stripe for each absorption band on the axis, with its bond above the spectra."""
    if not axis.unit:
        raise NirxError(
            "Band assignments need the unit of the axis. Read the file with unit='nm' or unit='cm-1', "
            "or use da.rename(channel='wavelength') or da.rename(channel='wavenumber')."
        )
    low, high = span(axis.values)
    table = band_assignments((low, high), axis.unit)
    if table.empty:
        return []
    ends = table[["low", "high"]].to_numpy().clip(low, high)
    margin = 0.02 * (high - low)
    order = np.argsort(ends.mean(axis=1))
    centres = ends.mean(axis=1)[order].clip(low + margin, high - margin)
    notes = {name: table[name].to_numpy() for name in ("bond", "vibration", "constituents")}
    # Each label takes the lowest of three lines that has room. Hover names the bands that find none.
    taken, labels = np.full(3, -np.inf), []
    for centre, bond in zip(centres, notes["bond"][order]):
        if (free := np.flatnonzero(centre - taken > 2 * margin)).size:
            taken[free[0]] = centre
            labels.append((centre, height + step * free[0], bond))
    x, y, bonds = zip(*labels)
    return [marks.shades(ends, notes, "#777777", 0.1), marks.words(x, y, bonds, size=7)]
