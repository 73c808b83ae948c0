"""What running a study gives: its tables, figures, models and notes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from nirx import NirxError
from nirx.studies.tables import PUBLISHED, SIMULATED, headed

if TYPE_CHECKING:
    from holoviews.core import Dimensioned

    from nirx.models.model import Model

PANEL = {"width": 405, "height": 290}
MOST_DRAWN = 60  # spectra in a panel
DIGITS = {"float_format": "{:.4g}".format, "na_rep": ""}


@dataclass(eq=False, repr=False)
class Report:
    """`tables` and `figures` go by the paper's numbers where it has them, and `report[name]` is a table.

    A table's columns stand under `source`, which is "simulated" or "computed", or under "published".
    `models` holds the fitted models, which take raw spectra.
    """

    title: str
    citation: str
    source: str
    is_comparable: bool  # whether the published figures apply
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Sequence[Callable[..., Dimensioned]]] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    models: dict[tuple[str, ...], Model] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_table(
        self, name: str, caption: str, table: pd.DataFrame, published: pd.DataFrame | None = None
    ) -> None:
        self.tables[name] = headed(table, self.source, published if self.is_comparable else None)
        self.captions[name] = caption

    def add_figure(self, name: str, caption: str, panels: Sequence[Callable[..., Dimensioned]]) -> None:
        """Each panel is a call of some `.plot()`, made when the figure is asked for."""
        self.figures[name], self.captions[name] = panels, caption

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.to_dataframe(name)

    def to_dataframe(self, name: str = "Summary") -> pd.DataFrame:
        """One of `tables`."""
        return self._named(self.tables, name).copy()

    def plot(self, name: str | None = None, **options: object) -> Dimensioned:
        """One of `figures`, or all of them. The options go to each panel."""
        import holoviews as hv

        names = self._in_order(self.figures) if name is None else [name]
        panels = [panel for key in names for panel in self._named(self.figures, key)]
        if len(panels) == 1:
            return panels[0](**options)
        size = {"height": PANEL["height"]} if options.get("responsive") else PANEL
        layout = hv.Layout([panel(**size | options) for panel in panels]).cols(2)
        return layout.opts(backend="bokeh", shared_axes=False, toolbar="right")

    def _named[T](self, parts: Mapping[str, T], name: str) -> T:
        if not isinstance(name, str) or name not in parts:
            raise NirxError(
                f"There is no {name!r} here. Choose one of {list(parts)}; .notes has what is left out."
            )
        return parts[name]

    @staticmethod
    def _in_order(parts: Mapping[str, object]) -> list[str]:
        """The summary, then what the paper numbers, then the rest."""
        numbered = sorted(name for name in parts if name[-1].isdigit())
        return sorted(dict.fromkeys([*numbered, *parts]), key=lambda name: name != "Summary")

    def _heading(self) -> str:
        return self.title + (", on simulated data" if self.source == SIMULATED else "")

    def _remarks(self) -> list[str]:
        remarks = [
            f"The protocol{f' and the {PUBLISHED} figures are' if self.is_comparable else ' is'} from "
            f"{self.citation}."
        ]
        if self.source == SIMULATED:
            remarks.append(
                "A simulation shows how a method behaves. It is no evidence for or against the paper."
            )
        if not self.is_comparable:
            remarks.append("Its results are not shown, as these spectra or settings are not its own.")
        return [*remarks, *self.notes]

    def __repr__(self) -> str:
        contents = [
            f"{name}: {self.captions[name]}"
            for name in (*self._in_order(self.tables), *self._in_order(self.figures))
        ]
        summary = self.tables["Summary"].to_string(**DIGITS)
        return "\n".join([self._heading(), summary, "", *contents, "", *self._remarks()])

    def _repr_html_(self) -> str:
        tables = "".join(
            f"<details{' open' * (name == 'Summary')}><summary>{escape(f'{name}: {self.captions[name]}')}"
            f"</summary>{self.tables[name].to_html(border=0, **DIGITS)}</details>"
            for name in self._in_order(self.tables)
        )
        figures = "; ".join(f"{name!r}, {self.captions[name]}" for name in self._in_order(self.figures))
        remarks = "".join(
            f'<p style="margin:6px 0 0;opacity:.8">{escape(remark)}</p>'
            for remark in (f"Figures, for .plot(name): {figures}.", *self._remarks())
        )
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em;overflow-x:auto">'
            f"<strong>{escape(self._heading())}</strong>{tables}{remarks}</div>"
        )
