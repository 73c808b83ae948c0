"""The layers that charts are made of.

Their columns are always called x, y, color and note0, note1...; users' names appear only as labels.
"""

from collections.abc import Sequence

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from nirx.core.results import show
from nirx.numerics.arrays import Array
from nirx.plots.colors import BLUE, DARK, ORANGE, RAMP, RED, Coloring, Columns, color_bar, groups_of
from nirx.plots.text import short

MANY_POINTS = 2000

type Tips = list[tuple[str, str]]


def styled(element: hv.Element, **style: object) -> hv.Element:
    # Without `axiswise`, charts side by side would share the range of every column called x.
    return element.opts(backend="bokeh", axiswise=True, **style)


def positions(x: ArrayLike) -> Array:
    """Dates stay dates, and so get an axis of dates."""
    x = np.asarray(x)
    return x if x.dtype.kind == "M" else x.astype(float)


def notes_of(notes: Columns, coloring: Coloring | None = None) -> tuple[Columns, Tips]:
    """Columns of text for hover, and the tooltips that show them."""
    notes = notes if coloring is None else notes | {coloring.name: coloring.drawn}
    columns = {
        f"note{number}": np.array([show(value) for value in column], dtype=object)
        for number, column in enumerate(notes.values())
    }
    return columns, [(name, f"@{key}") for name, key in zip(notes, columns)]


def points(
    x: Array,
    y: Array,
    names: tuple[str, str],
    notes: Columns,
    coloring: Coloring | None = None,
    color: str = BLUE,
    label: str = "",
    size: int | None = None,
) -> list[hv.Element]:
    """Points with hover. Without a `coloring` they all have one `color` and `label`."""
    columns, tips = notes_of(notes, coloring)
    columns = {"x": positions(x), "y": np.asarray(y, float)} | columns
    tips += [(name, f"@{key}") for name, key in zip(names, "xy") if name]
    look = {"size": size or (6 if len(x) < MANY_POINTS else 3), "alpha": 0.8, "hover_tooltips": tips}
    layers = []
    for group in groups_of(coloring, len(x), color, label):
        data = {key: column[group.rows] for key, column in columns.items()}
        data |= {} if group.values is None else {"color": group.values}
        element = hv.Points(data, ["x", "y"], list(data)[2:], label=group.label, datatype=["dictionary"])
        layers.append(styled(element, **look, **group.style))
    return layers


def standing_out(
    x: Array, y: Array, names: tuple[str, str], notes: Columns, label: str, marker: str
) -> list[hv.Element]:
    """Points of another kind than the rest, told apart by shape as well as by colour."""
    return [styled(layer, marker=marker) for layer in points(x, y, names, notes, None, "black", label, 7)]


def rings(
    x: ArrayLike, y: ArrayLike, label: str, marker: str = "circle", color: str = RED
) -> list[hv.Element]:
    """Draw attention to some points, if there are any."""
    if not np.size(x):
        return []
    element = hv.Points((np.atleast_1d(x).astype(float), np.atleast_1d(y).astype(float)), label=label)
    return [styled(element, marker=marker, size=12, fill_color=None, line_color=color, line_width=1.5)]


def lines(
    x: Array, Y: Array, names: tuple[str, str], notes: Columns, coloring: Coloring | None = None
) -> list[hv.Element]:
    """A line for each row of `Y`, over the same row of `x`."""
    columns, tips = notes_of(notes, coloring)
    tips += [(names[0], "$snap_x{0.[00]}"), (names[1], "$snap_y")]
    is_few = len(Y) <= 12
    look = {"line_width": 1.5 if is_few else 1, "alpha": 1 if is_few else 0.6, "hover_tooltips": tips}
    layers = []
    for group in groups_of(coloring, len(Y)):
        own = {key: column[group.rows] for key, column in columns.items()}
        own |= {} if group.values is None else {"color": group.values}
        paths = [
            {"x": x[row], "y": Y[row]} | {key: column[number] for key, column in own.items()}
            for number, row in enumerate(group.rows)
        ]
        # Contours, unlike Path, have one colour a line, which is a hundred times faster.
        # A stated range, which nothing uses, spares HoloViews a slow search through the lines for it.
        extras = [hv.Dimension(key, range=(0, 1)) for key in own]
        element = hv.Contours(paths, ["x", "y"], extras, label=group.label)
        layers.append(styled(element, show_legend=bool(group.label), **look, **group.style))
    return layers


def curve(x: ArrayLike, y: ArrayLike, label: str = "", color: str = BLUE, **style: object) -> hv.Element:
    element = hv.Curve((positions(x), np.asarray(y, float)), label=label)
    return styled(element, color=color, **{"line_width": 1.5} | style)


def band(x: Array, low: Array, high: Array, label: str) -> hv.Element:
    element = hv.Area((positions(x), low, high), "x", ["y", "y1"], label=label)
    return styled(element, color=BLUE, alpha=0.2, line_width=0, show_legend=True)


def rule(value: float, vertical: bool = False, color: str = DARK, dash: str = "dashed") -> hv.Element:
    """A line across the chart, which widens the range to be seen."""
    element = (hv.VLines if vertical else hv.HLines)([float(value)])
    return styled(element, color=color, line_dash=dash, line_width=1)


def segments(x: Array, y: Array, to_x: Array, to_y: Array, label: str = "") -> hv.Element:
    element = hv.Segments((x, y, to_x, to_y), ["x", "y", "x1", "y1"], label=label)
    return styled(element, color="#8fa9bd", line_width=1, show_legend=bool(label))


def bars(left: Array, right: Array, heights: Array, notes: Columns, color: str = BLUE) -> hv.Element:
    columns, tips = notes_of(notes)
    data = {"x": left, "y": np.zeros(len(left)), "x1": right, "y1": heights} | columns
    element = hv.Rectangles(data, list(data)[:4], list(columns))
    return styled(element, color=color, line_color="white", alpha=0.85, hover_tooltips=tips)


def histogram(values: Array) -> hv.Element:
    counts, ends = np.histogram(values[np.isfinite(values)], bins=int(np.clip(len(values) ** 0.5, 5, 40)))
    return bars(ends[:-1], ends[1:], counts, {"from": ends[:-1], "to": ends[1:], "count": counts})


def shades(bands: Array, notes: Columns, color: str = ORANGE, alpha: float = 0.2) -> hv.Element:
    """Upright stripes, from a row (low, high) for each."""
    columns, tips = notes_of(notes)
    element = hv.VSpans({"x0": bands[:, 0], "x1": bands[:, 1]} | columns, vdims=list(columns))
    hover = {"hover_tooltips": tips} if tips else {}
    return styled(element, color=color, alpha=alpha, line_width=0, apply_ranges=False, **hover)


def words(
    x: ArrayLike, y: ArrayLike, texts: Sequence[str], color: str = DARK, size: int = 9, **style: object
) -> hv.Element:
    element = hv.Labels((np.asarray(x, float), np.asarray(y, float), list(texts)), ["x", "y"], "text")
    return styled(element, text_color=color, text_font_size=f"{size}pt", **style)


def cells(x: Array, y: Array, values: Array, names: tuple[str, str, str], **style: object) -> hv.Element:
    """A coloured cell for each of `values`, which has a row for each `y`. Missing values are grey."""
    is_even = all(len(at) > 1 and np.allclose(np.diff(at), at[1] - at[0], rtol=1e-4) for at in (x, y))
    if is_even:
        element, tip = hv.Image((x, y, values), vdims="color", rtol=1e-2), "@image"
    else:
        element, tip = hv.QuadMesh((edges(x), edges(y), values), vdims="color"), "@color"
    tips = [(names[0], "$x"), (names[1], "$y"), (names[2], tip)]
    look = {"cmap": RAMP, "clipping_colors": {"NaN": "#dddddd"}, "hover_tooltips": tips}
    return styled(element, **look | color_bar(names[2], values) | style)


def edges(centres: Array) -> Array:
    if len(centres) == 1:
        return centres[0] + np.array([-0.5, 0.5])
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def ticks(
    labels: Sequence[object] | Array, axis: str = "x", longest: int = 16, most: int = 30
) -> dict[str, object]:
    """Options that name the positions 0, 1, 2... of an axis."""
    named = [(place, short(label, longest)) for place, label in enumerate(labels)]
    named = named[:: -(-len(named) // most)]
    is_crowded = axis == "x" and len(named) * max(len(text) for _, text in named) > 40
    rotation = {"xrotation": 45} if is_crowded else {}
    return {f"{axis}ticks": named, f"{axis}lim": (-0.5, len(labels) - 0.5), **rotation}


def whole_ticks(values: Array) -> dict[str, object]:
    """Options for an x axis that counts, and so has no tick at 1.5."""
    return {"xticks": [int(value) for value in values[:: -(-len(values) // 10)]]}
