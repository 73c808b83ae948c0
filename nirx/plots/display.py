"""Showing plots in a notebook: live with Bokeh, or as small pictures when NIRX_PLOTS=static."""

import os
import sys
from base64 import b64encode
from importlib import import_module
from typing import Any

import holoviews as hv

from nirx.core.errors import check_choice
from nirx.plots.export import small_png
from nirx.plots.translation import for_matplotlib

MODES = ("live", "static")

scripts_loaded_in: dict[str, Any] = {}  # the cell whose output holds Bokeh's JavaScript, and which run of it


def load_bokeh() -> None:
    """Make Bokeh's options known, and leave a backend that the user has chosen in place."""
    has_chosen = hv.Store.current_backend in hv.Store.loaded_backends()
    import_module("holoviews.plotting.bokeh")
    if not has_chosen:
        hv.Store.set_current_backend("bokeh")


def prepare() -> None:
    """Make the notebook, if there is one, ready to show a plot."""
    mode = os.environ.get("NIRX_PLOTS") or "live"
    check_choice("NIRX_PLOTS", mode, MODES)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        return
    assert shell is not None
    formatter = shell.display_formatter.mimebundle_formatter
    if mode == "static":
        formatter.for_type(hv.core.Dimensioned, as_picture)
        return
    formatter.pop(hv.core.Dimensioned, None)
    cell = shell.get_parent().get("metadata", {}).get("cellId")
    # Running that cell again clears its output, and the notebook would reopen with blank plots.
    was_cleared = (
        cell and cell == scripts_loaded_in.get("cell") and shell.execution_count != scripts_loaded_in["run"]
    )
    if hv.Store.current_backend == "bokeh" and (not scripts_loaded_in or was_cleared):
        # HoloViews would override PANEL_INLINE, which plots need behind a URL prefix such as Binder's.
        hv.extension("bokeh", logo=False, inline=import_module("panel").config.inline)
        scripts_loaded_in.update(cell=cell, run=shell.execution_count)


def as_picture(plot: Any) -> dict[str, str]:
    return {"image/png": b64encode(small_png(plot)).decode(), "text/plain": "<plot>"}


def for_current_backend(plot: Any) -> Any:
    return for_matplotlib(plot) if hv.Store.current_backend == "matplotlib" else plot


load_bokeh()
