"""A laboratory's sheet, and which of its columns names the spectra."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import UNITS
from nirx.core.errors import NirxError, Remedy, listing, warn
from nirx.io.formats import is_known
from nirx.io.joining import SHARED_ID
from nirx.io.references import names_of
from nirx.io.replicates import Stems
from nirx.io.scans import Options, naming
from nirx.io.tables.cells import NUMBER, as_text, coordinate_name, id_heading, text_column, typed_columns
from nirx.io.tables.plain import text_columns, with_index
from nirx.numerics.arrays import Array

SUFFIX = re.compile(r"\.[A-Za-z]\w*$")
UNITS_ROW = re.compile(r"(?i)(units?:?|-)?")
NAME_THE_COLUMN = Remedy("Name the column of ids", argument="id_column")


@dataclass(frozen=True)
class Sheet:
    """The cells under each heading. They get their types once it is known which column has the ids."""

    cells: dict[str, list[str]]
    decimal: str = "."
    typed: dict[str, Array] = field(default_factory=dict)  # the columns of a DataFrame that are not text

    def __post_init__(self) -> None:
        if len(self.cells) < 2:
            raise NirxError(
                f"The references need a column of ids and one of values; they have {listing(self.cells)}."
            )

    @classmethod
    def of(cls, source: Path | pd.DataFrame, options: Options) -> Sheet:
        if not isinstance(source, pd.DataFrame):
            with naming(source):
                if source.suffix.lower() == ".nc":
                    raise NirxError(
                        "It holds a model or spectra. A reference sheet is a text table or a workbook."
                    )
                return cls(*text_columns(source, options))
        table = with_index(source).rename(columns=str)
        cells = {name: list(map(as_text, table[name])) for name in table}
        return cls(cells, typed={n: table[n].to_numpy() for n in table if table[n].dtype.kind != "O"})

    def text(self, heading: str) -> Array:
        return text_column([cell.strip() for cell in self.cells[heading]])

    def without_units(self, key: str) -> tuple[Sheet, dict[str, str]]:
        """A first row with no id and no number gives the units of the columns of numbers."""
        first = {name: cells[0].strip() for name, cells in self.cells.items() if cells}
        label, texts = first.pop(key, "none"), {name: text for name, text in first.items() if text}
        if (
            self.typed
            or not UNITS_ROW.fullmatch(label)
            or not texts
            or any(map(NUMBER.fullmatch, texts.values()))
        ):
            return self, {}
        rest = replace(self, cells={name: cells[1:] for name, cells in self.cells.items()})
        units = {
            name: text.strip("()[] ") for name, text in texts.items() if mostly_numbers(rest.cells[name])
        }
        return rest, {
            coordinate_name(name, ("sample", *UNITS)): unit for name, unit in units.items() if unit != "-"
        }

    def table(self, key: str, ids: Array) -> pd.DataFrame:
        """The columns other than `key`, indexed by `ids`."""
        texts = {name: cells for name, cells in self.cells.items() if name != key and name not in self.typed}
        columns = dict.fromkeys(self.cells) if self.typed else {}  # in their own order
        columns |= self.typed | typed_columns(texts, self.decimal)
        named = {coordinate_name(n, ("sample", *UNITS)): column for n, column in columns.items() if n != key}
        return pd.DataFrame(named, index=pd.Index(ids, dtype=object))


def key_of(sheet: Sheet, spectra: xr.DataArray) -> str:
    """The column that is named like ids, or else the first, unless another names more of the spectra."""
    usual, names = id_heading(list(sheet.cells)) or next(iter(sheet.cells)), names_of(spectra)

    def n_named(ids: Array, by: list[Array]) -> int:
        return int(np.any([pd.Index(own).isin(ids) for own in by], axis=0).sum())

    ids = {usual: as_named(sheet.text(usual), spectra)}
    loosely = [stems.names] if (stems := Stems.of(spectra)) else []
    loosely += [spectra[SHARED_ID].values] if SHARED_ID in spectra.coords else []
    least = n_named(ids[usual], names + loosely)
    numeric = [name for name, cells in sheet.cells.items() if mostly_numbers(cells)]
    for name in sheet.cells:
        # Numbers match by chance, so they count only as a last resort, and only as the names of files.
        if name not in numeric or (not least and "file" in spectra.coords and is_unique(sheet.cells[name])):
            ids[name] = as_named(sheet.text(name), spectra)
    # Of two columns that name as many, one that plainly lists files is the surer.
    of_files = {name: name == "file" or any(map(has_suffix, sheet.cells[name])) for name in ids}
    scores = {name: (n_named(ids[name], names), of_files[name]) for name in ids}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    count = scores[best[0]][0]
    if usual in best or count < max(least, min(len(ids[usual]), spectra.sizes["sample"]) / 2, 1):
        return usual
    if any(not np.array_equal(ids[name], ids[best[0]]) for name in best):
        raise NirxError(f"The references' columns {listing(best)} each name the spectra.", NAME_THE_COLUMN)
    if best[0] in numeric:
        warn(
            f"The references were joined by {best[0]!r}, whose numbers are the files' names.", NAME_THE_COLUMN
        )
    return best[0]


def mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= sum(map(bool, cells))


def is_unique(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return len(set(filled)) == len(filled)


def has_suffix(cell: str) -> bool:
    return bool(SUFFIX.search(cell)) and is_known(Path(cell))


def as_named(cells: Array, spectra: xr.DataArray) -> Array:
    """The cells as the spectra are called, where they give a file with its folder or with another suffix."""
    files = [file for column in names_of(spectra, ("file",)) for file in column.tolist()]
    counts = Counter(SUFFIX.sub("", file) for file in files)
    known = {stem: file for file in files if counts[stem := SUFFIX.sub("", file)] == 1}
    every = names_of(spectra) + names_of(spectra, (SHARED_ID,))
    known |= {name: name for column in every for name in column.tolist()}

    def name_of(cell: str) -> str:
        steps = re.split(r"[\\/]", cell) if has_suffix(cell) or "\\" in cell else [cell]
        tails = ["/".join(steps[start:]) for start in range(len(steps))]
        forms = (
            form for tail in tails for form in (tail, SUFFIX.sub("", tail) if has_suffix(tail) else tail)
        )
        return next((known[form] for form in forms if form in known), cell)

    named = {cell: known.get(cell) or name_of(cell) for cell in set(cells.tolist())}
    rivals = Counter(named.values())  # mon/a.csv and tue/a.csv cannot both be the one a.csv
    return np.array([named[cell] if rivals[named[cell]] == 1 else cell for cell in cells.tolist()], str)
