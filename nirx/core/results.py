"""What every result can do: show a summary, become a table, and draw itself."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from holoviews.core import Dimensioned

MOST_ROWS = 20
SIMULATED = "The spectra are simulated."
BESIDE = " · "  # between a value and its status, in one cell
GOOD, DOUBTFUL, BAD = "#00693e", "#8a5a00", "#b3261e"
# The words of a verdict or a status, and their colours. The words alone say it too, as on a grey print.
TONES = {
    "passed": GOOD,
    "in specification": GOOD,
    "too close to call": DOUBTFUL,
    "not to be trusted": DOUBTFUL,
}
TONES |= {"FAILED": BAD, "out of specification": BAD, "error": BAD}


def show(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)


def table_html(frame: pd.DataFrame, most_rows: int | None = None, index: bool = True) -> str:
    """All text is escaped, and verdicts and statuses stand out."""

    def marked(cell: re.Match[str]) -> str:
        value, word, color = cell[1], cell[2], TONES[cell[2]]
        look = (
            f"color:{color}"
            if color == GOOD
            else f"color:white;background:{color};font-weight:bold;padding:1px 5px"
        )
        above = f"{value}<br>" if value else ""
        return (
            f'<td style="white-space:nowrap">{above}<span style="{look};border-radius:3px">{word}</span></td>'
        )

    plain = frame.to_html(
        float_format=show, max_rows=most_rows, index=index, border=0, na_rep="", justify="left"
    )
    return re.sub(f"<td>(?:([^<]*){BESIDE})?({'|'.join(TONES)})</td>", marked, plain)


class Verdict(NamedTuple):
    words: str
    color: str

    def html(self) -> str:
        look = f"color:white;background:{self.color};font-size:1.25em;font-weight:bold;padding:8px 12px"
        return (
            f'<p class="nirx-verdict" style="{look};border-radius:4px;margin:6px 0">{escape(self.words)}</p>'
        )


@dataclass(frozen=True)
class Summary:
    """A card of facts, an optional table and notes. All its text is escaped in HTML."""

    title: str
    facts: Mapping[str, object] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    most_rows: int | None = MOST_ROWS
    verdict: Verdict | None = None

    def text(self) -> str:
        width = max(map(len, self.facts), default=0)
        lines = [self.title, *([self.verdict.words] if self.verdict else [])]
        lines += [f"  {name:{width}}  {show(value)}" for name, value in self.facts.items()]
        if self.table is not None:
            lines.append(self.table.to_string(float_format=show, max_rows=self.most_rows))
        return "\n".join([*lines, *self.notes])

    def html(self) -> str:
        cell = 'style="text-align:left;padding:2px 12px 2px 0"'
        facts = "".join(
            f"<tr><th {cell}>{escape(name)}</th><td {cell}>{escape(show(value))}</td></tr>"
            for name, value in self.facts.items()
        )
        table = "" if self.table is None else table_html(self.table, self.most_rows)
        verdict = self.verdict.html() if self.verdict else ""
        notes = "".join(f'<p style="margin:6px 0 0;opacity:.8">{escape(note)}</p>' for note in self.notes)
        return (
            '<div class="nirx-summary tex2jax_ignore mathjax_ignore" style="display:inline-block;'
            'max-width:52em;overflow-x:auto;border:1px solid #8886;border-radius:6px;padding:8px 14px">'
            f"<strong>{escape(self.title)}</strong>{verdict}"
            f'<table style="margin:4px 0">{facts}</table>{table}{notes}</div>'
        )


class Shown:
    """It shows itself as its `summary`."""

    def summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary().text()

    def _repr_html_(self) -> str:
        return self.summary().html()


class Result(Shown):
    """Subclasses define `summary` and `to_dataframe`, and register a drawing in `nirx.plots`."""

    _draw: ClassVar[
        Callable[..., Dimensioned]
    ]  # plots know of results, so the package hands their entry down

    def to_dataframe(self) -> pd.DataFrame:
        """The result as a table."""
        raise NotImplementedError

    def plot(self, *args: object, **options: object) -> Dimensioned:
        """Draw this result: for a model, an overview of up to four panels, or the view that you name.

        Parameters
        ----------
        *args : str
            The kind of view, where there are several. Models have "predicted", "residuals", "confusion",
            "influence", "rmsecv", "coefficients", "vip", "scores", "loadings" and more; the error for an
            unknown kind lists those that apply.
        **options
            Those of the view, such as `color`, `target`, `components` or `bands`. All take `title`, `xlabel`,
            `ylabel`, `xlim`, `ylim`, `width`, `height` and `responsive`.

        Returns
        -------
        holoviews.Dimensioned
            A notebook shows it, and `nirx.save_figure` writes it to a file.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> plot = meat.nir.pls("fat", cv=3).plot("predicted", color="protein")
        """
        return self._draw(*args, **options)


def simulation_attrs(simulated: bool) -> dict[str, str]:
    """The attrs that make a labelled result say that it comes from simulated spectra."""
    return {"simulated": "yes"} if simulated else {}
