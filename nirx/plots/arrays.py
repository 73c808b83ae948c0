"""The plot that suits a DataArray, told by its dimensions."""

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.axes import UNITS
from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.samples import lookup
from nirx.core.times import TIME, scan_times
from nirx.numerics.arrays import Array
from nirx.plots import marks
from nirx.plots.charts import Chart
from nirx.plots.colors import DARK, PALETTE, Color, Coloring, Columns
from nirx.plots.dispatch import Drawing, call, draws
from nirx.plots.maps import maps
from nirx.plots.spectra import identity, spectra, value_label
from nirx.plots.text import short
from nirx.plots.timelines import Reference, over_time

FLAGS = {"outlier": ("outlier", "circle"), "out_of_range": ("out of range", "square")}


@draws(xr.DataArray)
def any_array(array: xr.DataArray, color: Color = None, **options: object) -> list[Chart]:
    if not array.size:
        raise NirxError("There is nothing here to draw. Check the selection that was meant to pick it.")
    if array.name == "predicted" and set(array.dims) - {"target"} == {TIME}:
        array = array.swap_dims({TIME: "sample"})
    return call(drawing_for(array), array, color=color, **options)


def drawing_for(array: xr.DataArray) -> Drawing:
    dims = set(array.dims)
    if {"y", "x"} <= dims:
        return maps
    if dims & set(UNITS):
        return spectra
    if dims == {"sample", "component"}:
        return scores
    if dims == {"reference", "predicted"}:
        return confusion
    if dims - {"target"} == {"sample"} or (array.name == "predicted" and dims <= {"target"}):
        return along_samples
    if len(dims) in (1, 2) and array.dtype.kind in "fiub":
        return curves
    raise NirxError(
        f"nirx has no plot for {array.dtype} values over {listing(array.dims) or 'no dimension'}. "
        f"Spectra need a dimension named {listing(UNITS)}: use da.rename(...), or xarray's da.plot()."
    )


def columns_of(data: xr.DataArray | xr.Dataset) -> Columns:
    """What is known of each sample."""
    named = data.variables if isinstance(data, xr.Dataset) else data.coords.variables
    found = {str(name): np.asarray(v.values) for name, v in named.items() if v.dims == ("sample",)}
    return {"sample": np.arange(data.sizes["sample"])} | found


def flagged(x: Array, y: Array, columns: Columns) -> list[hv.Element]:
    layers = []
    for name, (label, marker) in FLAGS.items():
        if name in columns and columns[name].dtype == bool:
            style = {} if name == "outlier" else {"color": DARK}
            layers += marks.rings(x[columns[name]], y[columns[name]], label, marker, **style)
    return layers


def along_samples(
    array: xr.DataArray, color: Color = None, order: str | None = None, reference: Reference = None
) -> list[Chart]:
    """A value or class for each sample, with its interval and flags if it is a prediction.

    Predicted values go over `time` if they have one, unless `order` names another coordinate or "sample".
    """
    array = (array if "sample" in array.dims else array.expand_dims("sample")).compute()
    if "target" in array.dims:
        if reference is not None and not isinstance(reference, pd.DataFrame | xr.Dataset):
            raise NirxError(
                "There are several targets, so reference= must be a table with a column for each.",
                Remedy("Or choose one", verb=".sel(target=...)"),
            )
        parts = (array.sel(target=name).assign_attrs(target=name) for name in array["target"].values)
        return [chart for part in parts for chart in along_samples(part, color, order, reference)]
    count = array.sizes["sample"]
    columns = {str(name): np.broadcast_to(v.values, count) for name, v in array.coords.items() if not v.ndim}
    columns |= columns_of(array)
    if "target" in columns and array.name == "predicted" and not array["target"].ndim:  # one of several
        array = array.assign_attrs(target=array["target"].item())
    name, is_number = value_label(array), array.dtype.kind == "f"
    if (
        order is None
        and is_number
        and array.name == "predicted"
        and (times := scan_times(columns)) is not None
    ):
        order = TIME if reference is not None or len(np.unique(times)) > 1 else None
    if order not in (None, "sample"):
        lookup(columns, str(order))
        if not is_number:
            raise NirxError("Only values can be drawn over time, and these are classes. Leave out order=.")
        return [over_time(array, columns, str(order), color, reference)]
    if reference is not None:
        raise NirxError(
            "reference= is drawn over time, and these values have no `time` of numbers or dates.",
            Remedy("Name the coordinate to draw them over", argument="order"),
        )
    x, options = np.arange(count, dtype=float), marks.ticks(columns["sample"])
    values = Coloring(name, array.values)
    if (y := values.numbers()) is None:
        codes, labels = values.classes()
        y = np.where(codes < 0, np.nan, codes)
        options |= marks.ticks(labels or ["missing"], "y")
    notes = identity(columns) | {name: array.values}
    notes |= {key: columns[key] for key in ("lower", "upper", "response", *FLAGS) if key in columns}
    layers = marks.points(x, y, ("", ""), notes, Coloring.of(color, columns)) + flagged(x, y, columns)
    if "lower" in columns and "upper" in columns:
        layers.insert(0, marks.segments(x, columns["lower"], x, columns["upper"], "95% interval"))
    if array.name == "outlyingness" and "limit" in columns:
        layers.append(marks.segments(x - 0.5, columns["limit"], x + 0.5, columns["limit"], "limit"))
    return [Chart(name, "Sample", name, layers, options)]


def scores(array: xr.DataArray, color: Color = None, components: ArrayLike | None = None) -> list[Chart]:
    return [score_chart(array, Coloring.of(color, columns_of(array)), components)]


def score_chart(
    array: xr.DataArray, coloring: Coloring | None, components: ArrayLike | None, shares: Array | None = None
) -> Chart:
    """Two components against each other; a single one against the number of the sample."""
    known, columns = array["component"].values.tolist(), columns_of(array)
    chosen = known[:2] if components is None else np.ravel(components).tolist()
    if len(chosen) not in (1, 2) or any(component not in known for component in chosen):
        raise NirxError(f"components={components!r} must be one or two of {listing(known, most=20)}.")
    values = [array.isel(component=known.index(component)).values for component in chosen]
    names = [
        f"Component {component}" + ("" if shares is None else f" ({shares[known.index(component)]:.1%})")
        for component in chosen
    ]
    if len(chosen) == 1:
        values, names = [np.arange(1, len(values[0]) + 1), *values], ["Sample number", *names]
    layers = marks.points(values[0], values[1], (names[0], names[1]), identity(columns), coloring)
    return Chart("Scores", names[0], names[1], layers + flagged(values[0], values[1], columns))


def confusion(counts: xr.DataArray) -> list[Chart]:
    counts = counts.transpose("reference", "predicted")
    table = counts.values
    y, x = (np.arange(size, dtype=float) for size in table.shape)
    style = {"cmap": "Blues", "colorbar": False, "clim": (0, max(table.max(), 1))}
    tips = [("spectra", "@image" if min(table.shape) > 1 else "@color")]
    layers = [marks.cells(x, y, table.astype(float), ("", "", "spectra"), hover_tooltips=tips, **style)]
    is_dark = table > table.max() / 2
    for color, used in (("white", is_dark), ("black", ~is_dark)):
        rows, columns = np.nonzero(used & ((table > 0) | (table.size <= 100)))
        if len(rows):
            layers.append(marks.words(columns, rows, [f"{count:g}" for count in table[rows, columns]], color))
    options = marks.ticks(counts["predicted"].values) | marks.ticks(counts["reference"].values, "y")
    options |= {"invert_yaxis": True, "show_grid": False}
    return [Chart("Confusion", "Predicted class", "Reference class", layers, options)]


def curves(array: xr.DataArray, color: Color = None) -> list[Chart]:
    """Points over one dimension, joined if it is numbers in order; a colour for each step along a second."""
    along = "component" if "component" in array.dims else array.dims[0]
    table = array.transpose(..., along)
    labels, name = table[along].values, value_label(array, "value")
    is_number = labels.dtype.kind in "fiu"
    x = labels.astype(float) if is_number else np.arange(len(labels), dtype=float)
    is_ordered = is_number and bool((np.diff(x) > 0).all() or (np.diff(x) < 0).all())
    Y = np.atleast_2d(table.values).astype(float)
    series = table[table.dims[0]].values if table.ndim == 2 else [""]
    if color is not None and len(Y) > 1:
        raise NirxError(f"The colours tell each {table.dims[0]} apart. For color=, choose one with da.sel.")
    columns = {str(key): coord.values for key, coord in table.coords.items() if coord.dims == (along,)}
    coloring, layers = Coloring.of(color, {"sample": labels} | columns), []
    for number, (label, y) in enumerate(zip(series, Y)):
        shade, notes = PALETTE[number % len(PALETTE)], {str(along): labels}
        notes |= {str(table.dims[0]): np.full(len(x), label)} if table.ndim == 2 else {}
        layers += [marks.curve(x, y, color=shade)] if is_ordered else []
        layers += marks.points(x, y, ("", name), notes, coloring, shade, short(label))
    options = {} if is_number else marks.ticks(labels)
    options |= marks.whole_ticks(labels) if along == "component" and is_number else {}
    return [Chart(name, "Component" if along == "component" else str(along), name, layers, options)]
