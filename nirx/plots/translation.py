"""HoloViews keeps options for each backend. This gives a plot's Bokeh options to matplotlib."""

from importlib import import_module

import holoviews as hv
import numpy as np
from holoviews.core import Dimensioned

POINTS_PER_PIXEL = 0.75
MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "cross": "+", "star": "*", "x": "x"}
DASHES = {"solid": "-", "dashed": "--", "dotted": ":", "dotdash": "-.", "dashdot": "-."}
# The names that matplotlib may have for an option, best first. Others keep their name.
NAMES = {
    "color": ("facecolor", "color"),
    "fill_color": ("facecolors", "facecolor", "color"),
    "line_color": ("edgecolors", "edgecolor", "color"),
    "fill_alpha": ("alpha",),
    "line_alpha": ("alpha",),
    "line_width": ("linewidth",),
    "line_dash": ("linestyle",),
    "size": ("s",),
    "text_color": ("color",),
    "text_font_size": ("size", "fontsize"),
    "text_align": ("horizontalalignment",),
}
BOKEH_ONLY = ("hooks", "fontsize", "colorbar_opts", "legend_opts", "gridstyle", "backend_opts", "aspect")


def own_options(item: Dimensioned, backend: str) -> dict[str, object]:
    """The options that were set on this very object."""
    return dict(item.opts.get(backend=backend, defaults=False).kwargs)


def for_matplotlib(plot: Dimensioned) -> Dimensioned:
    """A copy that looks in matplotlib as it does in Bokeh. Options already set for matplotlib win."""
    import_module("holoviews.plotting.mpl")
    return plot.map(translated, [hv.Element, hv.core.overlay.CompositeOverlay])


def translated(item: Dimensioned) -> Dimensioned:
    groups = hv.Store.options("matplotlib")[type(item).__name__].groups.values()
    allowed = {name for group in groups for name in group.allowed_keywords.values}
    is_filled = isinstance(item, hv.Rectangles | hv.Polygons | hv.Area | hv.Histogram | hv.VSpans | hv.Spread)
    found: dict[str, object] = {"show_legend": True} if item.label and "show_legend" in allowed else {}
    for name, value in own_options(item, "bokeh").items():
        names = (name,) if name == "color" and not is_filled else NAMES.get(name, (name,))
        new = next((new for new in names if new in allowed), None)
        value = converted(name, value)
        if new is not None and name not in BOKEH_ONLY and value is not None:
            found[new] = value
    found |= own_options(item, "matplotlib")
    return item.opts(backend="matplotlib", clone=True, **found) if found else item


def converted(name: str, value: object) -> object:
    """The value as matplotlib wants it, or None if it has no such thing."""
    if type(value).__module__.startswith("bokeh"):
        return None
    match name, value:
        case "fill_color" | "line_color", None:
            return "none"
        case "size", int() | float() | np.number() | hv.dim():
            return (value * POINTS_PER_PIXEL) ** 2
        case "line_width", int() | float():
            return value * POINTS_PER_PIXEL
        case "line_dash", _:
            return DASHES.get(str(value), "--")
        case "marker", str():
            return MARKERS.get(value, "o")
        case "text_font_size", str():
            return float(value[:-2]) if value.endswith(("pt", "px")) else None
        case "legend_position", _:
            return "best"
    return value
