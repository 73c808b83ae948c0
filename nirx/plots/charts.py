"""A chart is layers with a title and labelled axes. Here charts get their size and become one plot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import holoviews as hv
from holoviews.plotting import Plot

from nirx.plots.text import literal, title_template

# Both fit beside the file browser in a JupyterLab window of 1280 x 800.
SINGLE = {"width": 760, "height": 400}
PANEL = {"width": 405, "height": 290}
MARGINS = {"width": 160, "height": 80}  # what labels, title and colour bar take
MOST_TOOLTIPS = 2


def limit_tooltips(drawn: Plot, _: hv.Element) -> None:
    """Where many lines cross, a tooltip for each would cover the chart."""
    for tool in drawn.state.tools:
        if hasattr(tool, "limit"):  # older versions of Bokeh lack it
            tool.limit = MOST_TOOLTIPS


LOOK: dict[str, object] = {
    "show_grid": True,
    "show_frame": True,
    "gridstyle": {"grid_line_alpha": 0.5},
    "fontsize": {"title": "10pt", "labels": "10pt", "legend": "8pt"},
    "active_tools": ["pan"],  # the wheel keeps scrolling the notebook
    "shared_axes": False,
    "padding": 0.05,
    "hooks": [limit_tooltips],
}
# The padding keeps the toolbar away. Bokeh drops it from a legend with no border, so the border is transparent.
LEGEND = {"location": "top_left", "border_line_alpha": 0, "padding": 8, "margin": 2, "spacing": 0}


@dataclass
class Chart:
    title: str
    xlabel: str
    ylabel: str
    layers: list[hv.Element]
    options: dict[str, object] = field(default_factory=dict)
    aspect: float | None = None  # width over height of the area inside the axes, where it matters


def compose(charts: list[Chart], simulated: bool, options: Mapping[str, object]) -> hv.Overlay | hv.Layout:
    """An Overlay for one chart, a Layout for more. `options` are for each chart."""
    size: dict[str, object] = dict(SINGLE if len(charts) == 1 else PANEL)
    if options.get("responsive"):
        del size["width"]
    overlays = [overlay(chart, simulated, {**size, **options}) for chart in charts]
    if len(overlays) == 1:
        return overlays[0]
    stretch = {"sizing_mode": "stretch_width"} if options.get("responsive") else {}
    return hv.Layout(overlays).cols(2).opts(backend="bokeh", shared_axes=False, toolbar="right", **stretch)


def overlay(chart: Chart, simulated: bool, options: dict[str, object]) -> hv.Overlay:
    texts = {"title": chart.title, "xlabel": chart.xlabel, "ylabel": chart.ylabel}
    frame: dict[str, Any] = LOOK | texts | chart.options | options
    is_unsaid = simulated and "simulated" not in frame["title"]
    frame["title"] = title_template(frame["title"] + " (simulated)" * is_unsaid)
    frame["xlabel"], frame["ylabel"] = literal(frame["xlabel"]), literal(frame["ylabel"])
    if chart.aspect is not None and frame.get("width") and frame["height"]:
        width, height = (frame.pop(side) - margin for side, margin in MARGINS.items())
        height = max(min(height, width / chart.aspect), 20)
        frame |= {"frame_width": round(height * chart.aspect), "frame_height": round(height)}
    # An Overlay takes its frame from its layers. Its own options would be lost in `plot * more`.
    first, *others = chart.layers
    return hv.Overlay([first.opts(backend="bokeh", **frame), *others]).opts(
        backend="bokeh", shared_axes=False, legend_position="right", legend_opts=dict(LEGEND)
    )
