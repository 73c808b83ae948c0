"""Plots as PNG, SVG or PDF files, drawn by matplotlib with no browser."""

from __future__ import annotations

import os
from io import BytesIO
from numbers import Real
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
from holoviews.core import Dimensioned

from nirx.core.counts import MOST, check_count
from nirx.core.errors import NirxError, listing
from nirx.core.files import PathLike, atomic
from nirx.plots.charts import MARGINS
from nirx.plots.text import INVISIBLE
from nirx.plots.translation import for_matplotlib, own_options

if TYPE_CHECKING:
    from holoviews.plotting.mpl import ElementPlot
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
PIXELS_PER_INCH = 96
USUAL_SIZE = {"width": 405, "height": 290}
AXIS_LABELS = ("xlabel", "ylabel")
PAPER = {
    "text.parse_math": False,  # a $ in a name is a dollar
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.labelsize": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "axes.formatter.limits": (-4, 5),
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "nirx",
}


def save_figure(
    plot: Dimensioned, path: PathLike, dpi: int = 300, size: tuple[float, float] | None = None
) -> None:
    """Write a plot to a file for a paper or a slide. It needs no browser.

    Parameters
    ----------
    plot : HoloViews plot
        What any `.plot()` returns, or an overlay or a layout of such plots.
    path : str or path
        Its ending chooses the format: `.png`, `.svg` or `.pdf`. A file that is there is replaced.
    dpi : int
        Dots per inch, of a PNG and of any image inside an SVG or a PDF.
    size : (float, float), optional
        The width and height in inches. By default, the size on the screen.

    Examples
    --------
    >>> import nirx, pathlib, tempfile
    >>> plot = nirx.datasets.load("tecator")[:5].nir.plot(color="fat")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "meat.pdf")
    ...     nirx.save_figure(plot, path, size=(3.3, 2.5))
    ...     path.read_bytes()[:4]
    b'%PDF'
    """
    if not isinstance(path, str | os.PathLike):
        raise NirxError("Give the plot first and then the file's name: nirx.save_figure(plot, 'figure.pdf').")
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in FORMATS:
        raise NirxError(f"Cannot tell the format of {path}. End its name with one of {listing(FORMATS)}.")
    check_count("dpi", dpi, "dpi", least=10)
    if size is not None and not (np.shape(size) == (2,) and all(map(is_inches, size))):
        raise NirxError(
            f"size={size!r} must be a width and a height of at most {MOST['inches']} inches, such as (7, 4)."
        )
    with atomic(path) as scratch:
        write(plot, scratch, ending, dpi, size)


def is_inches(length: object) -> bool:
    return isinstance(length, Real) and 0 < float(length) <= MOST["inches"]


def small_png(plot: Dimensioned, dpi: int = 84) -> bytes:
    """A picture for the screen. With a palette of 128 colours it takes a third of the room."""
    from PIL import Image

    full, small = BytesIO(), BytesIO()
    write(plot, full, "png", dpi)
    picture = Image.open(full).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    picture.save(small, "png", optimize=True)
    return small.getvalue()


def write(
    plot: Dimensioned, file: Path | IO[bytes], ending: str, dpi: int, size: tuple[float, float] | None = None
) -> None:
    import matplotlib

    with matplotlib.rc_context(PAPER):
        figure_of(plot, size, dpi).savefig(file, format=ending, dpi=dpi, facecolor="white")


def figure_of(
    plot: Dimensioned, size: tuple[float, float] | None = None, dpi: int = PIXELS_PER_INCH
) -> Figure:
    """A matplotlib figure with a panel for each part of the plot."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    panels, n_columns = panels_of(plot)
    n_rows = -(-len(panels) // n_columns)
    width, height = (max(pixels(panel, side) for panel in panels) / PIXELS_PER_INCH for side in USUAL_SIZE)
    width, height = (width * n_columns, height * n_rows) if size is None else size
    name = f"The number of pixels ({width:.3g} by {height:.3g} inches at {dpi} dpi)"
    check_count(name, round(width * dpi) * round(height * dpi), "figure pixels")
    figure = Figure((width, height), dpi, layout="constrained")
    FigureCanvasAgg(figure)  # some elements draw themselves as they are added
    labels = {}
    for place, panel in enumerate(panels, start=1):
        if not isinstance(panel, hv.Empty):
            draw(panel, axes := figure.add_subplot(n_rows, n_columns, place))
            labels[axes] = {
                name: option(panel, name) or getattr(axes, f"get_{name}")() for name in AXIS_LABELS
            }
    for axes, own in labels.items():  # HoloViews' rules and stripes relabel the first axes of any figure
        axes.set(**own)
    if isinstance(plot, hv.Layout) and (title := own_options(plot, "bokeh").get("title") or plot.label):
        figure.suptitle(title)
    use_plain_text(figure)
    return figure


def use_plain_text(figure: Figure) -> None:
    """Nothing is typeset here, so names need no guard against TeX, and log axes must do without it."""
    from matplotlib import axis, text, ticker

    for scale in figure.findobj(axis.Axis):
        if isinstance(scale.get_major_formatter(), ticker.LogFormatterMathtext):
            scale.set_major_formatter("{x:g}")
            scale.set_minor_formatter(ticker.LogFormatter())
    for label in figure.findobj(text.Text):
        label.set_text(label.get_text().replace(INVISIBLE, ""))


def panels_of(plot: Dimensioned) -> tuple[list[Dimensioned], int]:
    """The parts that get axes of their own, and how many stand side by side."""
    if isinstance(plot, hv.Layout | hv.NdLayout | hv.GridSpace | hv.AdjointLayout) and len(plot):
        parts = [panel for part in plot.data.values() for panel in panels_of(part)[0]]
        return parts, plot.shape[1] if isinstance(plot, hv.Layout | hv.NdLayout) else min(len(parts), 3)
    if isinstance(plot, hv.DynamicMap) and not plot.kdims:
        return panels_of(plot[()])
    if isinstance(plot, hv.HoloMap) and len(plot):
        return panels_of(plot.last)
    if not isinstance(plot, hv.Element | hv.Overlay | hv.NdOverlay | hv.Empty):
        raise NirxError(
            f"A {type(plot).__name__} is not a plot with something in it. Give what .plot() returns, as in "
            "nirx.save_figure(model.plot(), 'model.pdf')."
        )
    return [plot], 1


def option(panel: Dimensioned, name: str) -> Any:
    """The first value that a panel or one of its layers has for a Bokeh option."""
    values = panel.traverse(lambda item: own_options(item, "bokeh").get(name))
    return next((value for value in values if value is not None), None)


def pixels(panel: Dimensioned, side: str) -> int:
    inside = option(panel, f"frame_{side}")
    return option(panel, side) or (inside + MARGINS[side] if inside else USUAL_SIZE[side])


def draw(panel: Dimensioned, axes: Axes) -> None:
    """HoloViews draws the data. Colour bars and legends are added here, so that they get room."""
    from matplotlib import dates

    panel = for_matplotlib(panel).map(without_color_bar, hv.Element)
    renderer, backend = hv.Store.renderers["matplotlib"], hv.Store.current_backend
    try:
        # Default styles come from the current backend. `set_current_backend` would add a third to the time.
        hv.Store.current_backend = "matplotlib"
        place = {"fig": axes.figure, "axis": axes, "fig_rcparams": PAPER}
        drawn = renderer.plotting_class(panel)(panel, renderer=renderer, **place)
        drawn.initialize_plot()
    finally:
        hv.Store.current_backend = backend
    width, height = option(panel, "frame_width"), option(panel, "frame_height")
    axes.set_aspect("auto")
    axes.set_box_aspect(height / width if width and height else None)
    axes.grid(False)  # HoloViews would draw it over the data
    if isinstance(locator := axes.xaxis.get_major_locator(), dates.DateLocator):  # whole dates would overlap
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    if option(panel, "xrotation"):
        for label in axes.get_xticklabels():
            label.set(horizontalalignment="right", rotation_mode="anchor")
    layers = drawn.traverse(lambda layer: layer, [lambda layer: not layer.subplots])
    barred = [one for one in layers if (frame := one.current_frame) is not None and option(frame, "colorbar")]
    for layer in barred[:1]:
        add_color_bar(axes, layer)
    if (legend := axes.get_legend()) is not None:
        labels = [text.get_text() for text in legend.get_texts()]
        beside = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0, "frameon": False}
        title = legend.get_title().get_text() or None
        legend.set_visible(False)  # HoloViews may have pinned it to the axes
        axes.legend(legend.legend_handles, labels, title=title, fontsize=8, **({} if barred else beside))


def without_color_bar(element: hv.Element) -> hv.Element:
    has_bar = option(element, "colorbar")
    return element.opts(backend="matplotlib", clone=True, colorbar=False) if has_bar else element


def add_color_bar(axes: Axes, layer: ElementPlot) -> None:
    element, artist = layer.current_frame, layer.handles.get("artist")
    if artist is None or artist.get_array() is None:
        return
    label = option(element, "clabel") or getattr(layer.handles.get("color_dim"), "label", "")
    bar = axes.figure.colorbar(artist, ax=axes, label=label, pad=0.02, aspect=25)
    bar.solids.set_alpha(1)
    if (ticks := option(element, "cticks")) and isinstance(ticks, list) and isinstance(ticks[0], tuple):
        places, labels = zip(*ticks)
        bar.set_ticks(places, labels=labels)
