"""What every result can do: show a summary, become a table, and draw itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from holoviews.core import Dimensioned

MOST_ROWS = 20
SIMULATED = "The spectra are simulated."


def show(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)


@dataclass(frozen=True)
class Summary:
    """A card of facts, an optional table and notes. All its text is escaped in HTML."""

    title: str
    facts: Mapping[str, object] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    most_rows: int | None = MOST_ROWS

    def text(self) -> str:
        width = max(map(len, self.facts), default=0)
        lines = [self.title, *(f"  {name:{width}}  {show(value)}" for name, value in self.facts.items())]
        if self.table is not None:
            lines.append(self.table.to_string(float_format=show, max_rows=self.most_rows))
        return "\n".join([*lines, *self.notes])

    def html(self) -> str:
        cell = 'style="text-align:left;padding:2px 12px 2px 0"'
        facts = "".join(
            f"<tr><th {cell}>{escape(name)}</th><td {cell}>{escape(show(value))}</td></tr>"
            for name, value in self.facts.items()
        )
        table = (
            ""
            if self.table is None
            else self.table.to_html(float_format=show, max_rows=self.most_rows, border=0)
        )
        notes = "".join(f'<p style="margin:6px 0 0;opacity:.8">{escape(note)}</p>' for note in self.notes)
        return (
            '<div class="nirx-summary tex2jax_ignore mathjax_ignore" style="display:inline-block;'
            'max-width:52em;overflow-x:auto;border:1px solid #8886;border-radius:6px;padding:8px 14px">'
            f'<strong>{escape(self.title)}</strong><table style="margin:4px 0">{facts}</table>{table}{notes}</div>'
        )


class Result:
    """Subclasses define `summary` and `to_dataframe`, and register a drawing in `nirx.plots`."""

    _draw: ClassVar[
        Callable[..., Dimensioned]
    ]  # plots know of results, so the package hands their entry down

    def summary(self) -> Summary:
        raise NotImplementedError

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

    def __repr__(self) -> str:
        return self.summary().text()

    def _repr_html_(self) -> str:
        return self.summary().html()


def simulation_attrs(simulated: bool) -> dict[str, str]:
    """The attrs that make a labelled result say that it comes from simulated spectra."""
    return {"simulated": "yes"} if simulated else {}
