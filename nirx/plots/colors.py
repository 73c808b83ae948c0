"""Colouring by a coordinate: a legend for classes, a colour bar for numbers, grey for what is missing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from bokeh.palettes import Category20, Viridis256
from numpy.typing import ArrayLike

from nirx.core.errors import NirxError
from nirx.core.pairing import aligned
from nirx.core.samples import is_missing, lookup
from nirx.numerics.arrays import Array
from nirx.plots.text import literal, short

# Okabe and Ito's colours, which the colour-blind can tell apart, then lighter ones. Grey means missing.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
STRONG = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED, "#7a4fa3", "#8c564b", "#bcbd22", "#222222")
PALETTE = (*STRONG, *(color for color in Category20[20][1::2] if color != "#c7c7c7"))
GREY, DARK = "#b0b0b0", "#444444"
RAMP = list(Viridis256[:240])  # without the palest yellow, which is lost on white
MOST_IN_LEGEND = 12

type Columns = dict[str, Array]
type Color = str | ArrayLike | Coloring | None  # what color= takes


@dataclass(frozen=True)
class Group:
    """Rows drawn as one layer. `values` holds their colour, as a number, if they differ in it."""

    rows: Array
    style: Mapping[str, object]
    label: str = ""
    values: Array | None = None


@dataclass(frozen=True)
class Coloring:
    name: str
    values: Array
    as_classes: bool = False
    shown: Array | None = None  # the rows that are drawn; the colours are those of all the rows

    @classmethod
    def of(cls, color: Color, columns: Columns, original: Array | None = None) -> Coloring | None:
        """`color` is the name of a column, or a value for each row."""
        if color is None or isinstance(color, Coloring):
            return color
        if isinstance(color, str):
            return cls(color, lookup(columns, color))
        values = aligned(color, columns, original)
        if values.ndim != 1:
            raise NirxError(
                "color= takes a coordinate's name, or one value for each spectrum. Give one column."
            )
        return cls(str(getattr(color, "name", None) or "colour"), values)

    def take(self, rows: Array) -> Coloring:
        return replace(self, shown=rows)

    @property
    def drawn(self) -> Array:
        return self.values if self.shown is None else self.values[self.shown]

    def numbers(self) -> Array | None:
        """The values as floats, or None for classes. Many different times become days."""
        column = pd.Series(self.values).infer_objects()
        if column.dtype.kind in "Mm" and column.nunique() > MOST_IN_LEGEND:
            column = (column - column.min()) / pd.Timedelta(days=1)
        is_number = column.dtype.kind in "fiu" and not self.as_classes
        return column.to_numpy(float) if is_number else None

    def classes(self) -> tuple[Array, list[str]]:
        """A code for each row, which is -1 if missing, and the names of the classes in order."""
        column = pd.Series(self.values).mask(is_missing(self.values))
        if pd.api.types.infer_dtype(column).startswith("mixed"):
            column = column.map(str, na_action="ignore")
        codes, labels = pd.factorize(column, sort=True)
        is_count = self.values.dtype.kind in "iu"
        return codes, [str(int(label) if is_count else label) for label in labels]

    def groups(self) -> list[Group]:
        shown = slice(None) if self.shown is None else self.shown
        numbers = self.numbers()
        if numbers is not None:
            values, missing = numbers[shown], ~np.isfinite(numbers[shown])
            unit = " (days from the first)" * (self.values.dtype.kind in "Mm")
            style = {"color": "color", "cmap": RAMP} | color_bar(self.name + unit, numbers)
            found = [Group(np.flatnonzero(~missing), style, "", values[~missing])]
        else:
            codes, labels = self.classes()
            codes, missing = codes[shown], codes[shown] < 0
            found = [
                Group(np.flatnonzero(codes == code), {"color": PALETTE[code]}, self.label(label))
                for code, label in enumerate(labels[:MOST_IN_LEGEND])
            ]
            if len(labels) > MOST_IN_LEGEND:  # colours repeat, and hover tells the classes apart
                style = {"color": "color", "cmap": list(PALETTE), "clim": (0, len(PALETTE) - 1)}
                found = [Group(np.flatnonzero(~missing), style, "", codes[~missing] % len(PALETTE))]
        found = [Group(np.flatnonzero(missing), {"color": GREY}, "missing"), *found]
        return [group for group in found if len(group.rows)]

    def label(self, label: str) -> str:
        """A bare number or True means nothing in a legend."""
        return f"{short(self.name)} {short(label)}" if self.values.dtype.kind in "fiub" else short(label)


def groups_of(coloring: Coloring | None, n_rows: int, color: str = BLUE, label: str = "") -> list[Group]:
    return [Group(np.arange(n_rows), {"color": color}, label)] if coloring is None else coloring.groups()


def span(values: Array) -> tuple[float, float]:
    """The lowest and highest finite value, moved apart if they are the same."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    return (low, high) if low < high else (low - 0.5, high + 0.5)


def color_bar(name: str, values: Array) -> dict[str, object]:
    look = {"width": 12, "padding": 6}  # a new one each time: HoloViews writes its ticks into it
    return {"colorbar": True, "clabel": literal(name), "clim": span(values), "colorbar_opts": look}
