"""Showing plots in a notebook: live where Bokeh can run, and otherwise as a picture.

Jupyter runs no script of a notebook that it does not trust, and any cell may be cleared. So an output relies on
no other: it holds a picture, the live plot that takes its place, and the loader of Bokeh's JavaScript.
"""

import os
import sys
import warnings
from base64 import b64encode
from functools import cache
from importlib import import_module
from pathlib import Path
from uuid import uuid4

import bokeh
import holoviews as hv
import panel as pn
from panel.io.notebook import EXEC_MIME, LOAD_MIME, load_notebook

from nirx.core.errors import check_choice
from nirx.plots.export import small_png
from nirx.plots.translation import for_matplotlib

MODES = ("live", "static")
GO_LIVE = Path(__file__).with_name("go_live.js").read_text(encoding="utf-8")
RUN_AGAIN = '<p style="opacity:.7">Run this cell in a live notebook to get the interactive version.</p>'

type Bundle = tuple[dict[str, str], dict[str, object]]  # an output in each format, and its metadata


def load_bokeh() -> None:
    """Make Bokeh's options known, and leave a backend that the user has chosen in place."""
    has_chosen = hv.Store.current_backend in hv.Store.loaded_backends()
    import_module("holoviews.plotting.bokeh")
    if not has_chosen:
        hv.Store.set_current_backend("bokeh")


def is_static() -> bool:
    mode = os.environ.get("NIRX_PLOTS") or "live"
    check_choice("NIRX_PLOTS", mode, MODES)
    return mode == "static"


def prepare() -> None:
    """Make the notebook, if there is one, ready to show a plot. A slider calls this at each move."""
    is_live = not is_static()
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None or not hasattr(shell, "kernel"):
        return
    for kind in (hv.core.Dimensioned, pn.viewable.Viewable):
        shell.display_formatter.mimebundle_formatter.for_type(kind, notebook_output)
    if is_live and hv.Store.current_backend == "bokeh":
        load_extension()


@cache
def load_extension() -> None:
    """Connect HoloViews and Panel to the kernel."""
    from IPython.display import HTML, display
    from IPython.utils.capture import capture_output

    with capture_output(stdout=False, stderr=False) as extension:
        hv.extension("bokeh", logo=False, inline=False)
    if pn.config.comms == "default":
        display(HTML(going_live("", "")))  # for outputs of other kinds, such as that of pn.bind
    else:  # VS Code and Colab show Panel's objects as widgets, which need Panel's own set-up
        extension.show()


def notebook_output(thing: hv.core.Dimensioned | pn.viewable.Viewable) -> Bundle:
    """What a notebook stores for a plot or a Panel layout: the live version, and a picture in its stead.

    nirx's own plots and apps show this way by themselves. Call it to give a class of your own the same display.
    With the environment variable `NIRX_PLOTS=static` there is only the picture.

    Parameters
    ----------
    thing : HoloViews plot or Panel layout
        What to show.

    Returns
    -------
    data, metadata : dict
        Both by MIME type, as `_repr_mimebundle_` returns them.

    Examples
    --------
    >>> import nirx
    >>> class Batch:
    ...     def _repr_mimebundle_(self, include=None, exclude=None):
    ...         return nirx.plots.notebook_output(nirx.datasets.load("tecator").nir.plot())
    >>> batch = Batch()  # as the last line of a cell, `batch` shows the plot
    """
    prepare()
    if is_static():
        return still(thing), {}
    live: Bundle = thing._repr_mimebundle_() or ({}, {})
    data, metadata = live
    if EXEC_MIME not in data:  # matplotlib has drawn it, or it is a widget
        return live
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of a letter that only the browser has
            picture = still(thing)
    except Exception:  # a user's element that only Bokeh can draw must still show live
        picture = {"text/html": RUN_AGAIN}
    return data | picture | {"text/html": going_live(as_html(picture), data["text/html"])}, metadata


def still(thing: hv.core.Dimensioned | pn.viewable.Viewable) -> dict[str, str]:
    """The formats that need no script: a plot's picture, or that of a layout's plots with a note."""
    if isinstance(thing, hv.core.Dimensioned):
        return {"image/png": b64encode(small_png(thing)).decode(), "text/plain": "<plot>"}
    plots = [pane.object for pane in thing.select(pn.pane.HoloViews) if pane.object is not None]
    if not plots:
        return {"text/html": RUN_AGAIN}
    picture = still(plots[0] if len(plots) == 1 else hv.Layout(plots).cols(2))
    return picture | {"text/html": as_html(picture) + RUN_AGAIN}


def as_html(picture: dict[str, str]) -> str:
    """Jupyter prefers HTML to PNG, even where it strips the scripts, so the HTML must hold the picture too."""
    if "text/html" in picture:
        return picture["text/html"]
    return f'<img alt="A plot" src="data:image/png;base64,{picture["image/png"]}">'


def going_live(picture: str, live: str) -> str:
    """HTML that shows `picture`, and where scripts may run, loads Bokeh and shows `live` in its place."""
    name = f"nirx-{uuid4().hex}"
    return (
        f'<div id="{name}"><div>{picture}</div><template>{loader()}</template><template>{live}</template></div>'
        f'<script>{{{GO_LIVE} goLive("{name}", "{bokeh.__version__}")}}</script>'
    )


def loader() -> str:
    """Panel's loader as HTML. It fetches the scripts from Jupyter's server if that has them, or else the web."""
    from IPython.utils.capture import capture_output

    with capture_output(stdout=False, stderr=False) as published:
        load_notebook(inline=False)
    parts = [output.data for output in published.outputs]
    html = "".join(part.get("text/html") or f"<script>{part[LOAD_MIME]}</script>" for part in parts)
    # Panel takes Jupyter to be at the root of its host, which on Binder or a JupyterHub it is not.
    return html.replace('"/panel-preview/', 'window.nirxJupyterRoot + "panel-preview/')


def for_current_backend(plot: hv.core.Dimensioned) -> hv.core.Dimensioned:
    return for_matplotlib(plot) if hv.Store.current_backend == "matplotlib" else plot


load_bokeh()
