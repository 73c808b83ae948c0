"""Images and prediction maps."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.axes import UNITS, Axis
from nirx.core.errors import NirxError, listing
from nirx.plots import marks
from nirx.plots.charts import Chart
from nirx.plots.colors import PALETTE, Coloring
from nirx.plots.spectra import value_label, worded
from nirx.plots.text import short

MOST_PIXELS = 1000  # along a side
MOST_MAPS = 6


def maps(
    image: xr.DataArray,
    color: ArrayLike | None = None,
    at: float | None = None,
    clim: Sequence[float] | None = None,
) -> list[Chart]:
    """The mean signal, or that of the channel nearest `at`, or the coordinate or array `color`.

    `clim` is the low and the high end of the colour bar.
    """
    title = name = value_label(image)
    spectral = next((dim for dim in UNITS if dim in image.dims), None)
    if color is not None:
        image = layer_of(image, color)
        title = name = worded(image.name or "colour")
    elif at is not None:
        axis = Axis.of(image)
        if not isinstance(at, int | float | np.number) or not axis.values[0] <= at <= axis.values[-1]:
            raise NirxError(f"at={at!r} is not on the axis, {axis}. Give a position inside it.")
        image = image.isel({axis.name: int(np.abs(image[axis.name].values - at).argmin())})
        title = f"{name} at {float(image[axis.name]):g} {axis.unit}".strip()
    if image.dtype == bool and image.name in ("outlier", "out_of_range") and "t2" in image.coords:
        image = image.astype(object).where(image["t2"].notnull())  # a masked pixel's flag is False
    stride = -(-max(image.sizes["y"], image.sizes["x"]) // MOST_PIXELS)
    if stride > 1:
        image = numbered(image).isel(y=slice(None, None, stride), x=slice(None, None, stride))
    if spectral in image.dims:
        image, title = image.mean(spectral, skipna=False), f"Mean {name.lower()}"
    note = f" (1 pixel in {stride**2} drawn)" if stride > 1 else ""
    others = [dim for dim in image.dims if dim not in ("y", "x")]
    if not others:
        return [one_map(image, title + note, name, clim)]
    if len(others) > 1 or image.sizes[others[0]] > MOST_MAPS:
        raise NirxError(
            f"That is more than {MOST_MAPS} maps. Choose some along {listing(others)} with da.isel."
        )
    dim, name = others[0], worded(image.name or name)
    titles = [f"{worded(dim)} {label}{note}" for label in image[dim].values]
    return [one_map(image.isel({dim: place}), title, name, clim) for place, title in enumerate(titles)]


def layer_of(image: xr.DataArray, color: ArrayLike) -> xr.DataArray:
    plane = image.isel({dim: 0 for dim in image.dims if dim not in ("y", "x")}, drop=True)
    known = [name for name, values in image.coords.items() if {"y", "x"} <= set(values.dims)]
    if isinstance(color, str) and color in known:
        return image[color]
    if isinstance(color, xr.DataArray) and color.sizes == plane.sizes:
        return color
    if not isinstance(color, str) and np.shape(color) == plane.shape:
        return plane.copy(data=np.asarray(color)).rename("colour")
    raise NirxError(
        f"For an image, color= takes an array of shape {plane.shape}, or a coordinate over y and x. "
        f"This one has {listing(known) or 'none'}."
    )


def numbered(image: xr.DataArray) -> xr.DataArray:
    """Pixels in order, and counted where their labels are not positions."""
    for dim in ("y", "x"):
        labels = image[dim].values
        is_place = labels.dtype.kind in "fiu" and len(np.unique(labels)) == len(labels)
        image = image.assign_coords({dim: labels if is_place else np.arange(len(labels))})
        if not image.indexes[dim].is_monotonic_increasing:
            image = image.sortby(dim)
    return image


def color_limits(clim: Sequence[float], is_numbers: bool) -> tuple[float, float]:
    if not is_numbers:
        raise NirxError("clim= sets a scale for numbers, and this is a map of classes. Leave it out.")
    with suppress(TypeError, ValueError):
        low, high = map(float, clim)
        if -np.inf < low < high < np.inf:
            return low, high
    raise NirxError(f"clim={clim!r} is not a scale. Give its low and its high end, such as (5, 20).")


def one_map(image: xr.DataArray, title: str, name: str, clim: Sequence[float] | None) -> Chart:
    image = numbered(image.reset_coords(drop=True)).transpose("y", "x")
    x, y = image["x"].values.astype(float), image["y"].values.astype(float)
    coloring = Coloring(name, image.values.ravel())
    style: dict[str, object] = {}
    values = coloring.numbers()
    if clim is not None:
        style = {"clim": color_limits(clim, is_numbers=values is not None)}
    if values is None:
        codes, labels = coloring.classes()
        values, count = np.where(codes < 0, np.nan, codes), max(len(labels), 1)
        style = {
            "cmap": [PALETTE[code % len(PALETTE)] for code in range(count)],
            "clim": (-0.5, count - 0.5),
            "cticks": [(code, short(label)) for code, label in enumerate(labels)],
        }
    values = np.where(np.isfinite(values), values, np.nan).reshape(image.shape)
    shape = np.clip(np.ptp(marks.edges(x)) / np.ptp(marks.edges(y)), 0.25, 4)
    options: dict[str, object] = {"invert_yaxis": True, "show_grid": False, "padding": 0}
    cells = marks.cells(x, y, values, ("x", "y", name), **style)
    return Chart(title, "x", "y", [cells], options, float(shape))
