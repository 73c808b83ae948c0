"""The pieces that a page is made of. All text passes through `escape` here."""

from __future__ import annotations

from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd
import panel as pn
import xarray as xr
from holoviews.core import Dimensioned

from nirx.core.results import table_html
from nirx.core.words import plain_summary

if TYPE_CHECKING:
    from nirx.core.results import Result, Shown


PLOT_HEIGHT = 380
MOST_ROWS = 2000
MOST_LINES = 30  # drawing time follows the number of spectra
# A plot is replaced at each change, and WebGL takes longer to start than these few lines take to draw.
PLAIN = {"plot.output_backend": "canvas", "plot.toolbar.logo": None}
TONES = {"note": "#0072b2", "warning": "#e69f00", "error": "#d55e00", "good": "#009e73"}
WRAPPED = "white-space:pre-wrap;overflow-wrap:anywhere"
TABLES = """
table {border-collapse: collapse; border: none}
td, th {padding: 2px 10px 2px 0; text-align: left; vertical-align: top; border: none}
thead th {position: sticky; top: 0; background: white}
:host(.nirx-batch) td:not(:last-child) {white-space: nowrap}
:host(.nirx-batch) td:last-child {min-width: 14em}
:host(.nirx-batch) .dataframe tbody tr {border-top: 1px solid #8884}
.nirx-summary {box-sizing: border-box; max-width: 100% !important}
"""


def is_served() -> bool:
    """Whether the page is a server's, whose data goes with it. In a notebook the kernel keeps it."""
    return pn.state.curdoc is not None and pn.state.curdoc.session_context is not None


def html(markup: str = "", name: str = "text", **options: object) -> pn.pane.HTML:
    """A pane with the CSS class `nirx-<name>`."""
    options = {"sizing_mode": "stretch_width"} | options
    return pn.pane.HTML(
        markup, css_classes=[f"nirx-{name}"], stylesheets=[TABLES], disable_math=True, **options
    )


def small(words: str) -> pn.pane.HTML:
    return html(f'<span style="opacity:.75">{escape(words)}</span>', align="center")


def message(words: str, tone: str = "note") -> str:
    style = f"border-left:4px solid {TONES[tone]};background:{TONES[tone]}18;padding:5px 10px;margin:0 0 4px"
    role = "alert" if tone == "error" else "status"
    return f'<p role="{role}" style="{style};{WRAPPED}">{escape(words)}</p>'


def verdict(headline: str, has_passed: bool, *details: str) -> str:
    """The most prominent thing on a page. The mark tells it without the colour."""
    color, mark = (TONES["good"], "✓") if has_passed else (TONES["error"], "✗")
    style = f"border:2px solid {color};border-left-width:10px;border-radius:6px;background:{color}18"
    below = "".join(f'<div style="font-size:1.1em;margin-top:3px">{escape(one)}</div>' for one in details)
    above = f'<strong style="font-size:1.6em;line-height:1.25">{mark} {escape(headline)}</strong>'
    return f'<div role="status" style="{style};padding:10px 16px">{above}{below}</div>'


def table(
    frame: pd.DataFrame, title: str, name: str = "table", height: int = 330, index: bool = True
) -> pn.pane.HTML:
    """A table under its title. If it is long, it scrolls under its headings."""
    rows = table_html(frame.head(MOST_ROWS), index=index)
    rows = f'<div tabindex="0" style="max-height:{height}px;overflow:auto">{rows}</div>'
    cut = f" (the first {MOST_ROWS:,} of {len(frame):,} rows)" if len(frame) > MOST_ROWS else ""
    return html(f"<strong>{escape(title)}{cut}</strong>{rows}", name)


def listing(code: str) -> str:
    style = "background:#8881;padding:12px;margin:0;font-size:13px"
    return f'<pre style="{WRAPPED};{style}">{escape(code)}</pre>'


def card(result: Shown, name: str = "card", **changes: Any) -> pn.pane.HTML:
    """A result's own summary, which escapes its text, with other values for some of its fields."""
    return html(plain_summary(replace(result.summary(), **changes)).html(), name)


def figure(thing: Result, *args: str, height: int = PLOT_HEIGHT, **options: Any) -> Dimensioned:
    """A plot that fills the width that it is given."""
    plot = thing.plot(*args, responsive=True, height=height, **options)
    return plot.opts(backend="bokeh", backend_opts=PLAIN)


def lines(spectra: xr.DataArray, **options: Any) -> Dimensioned:
    return figure(spectra.nir, max_spectra=MOST_LINES, **options)


def row(*parts: Dimensioned | pn.viewable.Viewable) -> pn.Row:
    """Plots and panes side by side, in equal widths, or one below the other where the page is narrow."""
    panes = [
        part
        if isinstance(part, pn.viewable.Viewable)
        else pn.pane.HoloViews(part, backend="bokeh", linked_axes=False, sizing_mode="stretch_width")
        for part in parts
    ]
    share = {"flex": "1 1 390px", "min-width": "0"}
    cells = [pn.Column(pane, sizing_mode="stretch_width", styles=share) for pane in panes]
    return pn.Row(*cells, sizing_mode="stretch_width", styles={"flex-wrap": "wrap"})
