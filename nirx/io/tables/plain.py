"""Tables of results and of laboratory values: a header, and a row for each sample."""

import csv
import re
from pathlib import Path
from typing import Literal

import pandas as pd

from nirx.core.errors import NirxError, counted
from nirx.core.files import PathLike, atomic
from nirx.io.content import codec_name
from nirx.io.scans import Options, naming
from nirx.io.tables.cells import (
    ALWAYS_TEXT,
    NUMBER,
    as_text,
    coordinate_name,
    escaped,
    id_heading,
    typed,
    typed_columns,
    unescaped,
)
from nirx.io.tables.workbooks import read_grid, write_workbook

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
MOST_TITLE_ROWS = 50


def read_table(
    path: PathLike, *, sheet: str | int | None = None, decimal: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Read a text or Excel table that is not spectra, such as one that `write_table` wrote."""
    options = Options(sheet=sheet, decimal=decimal, encoding=codec_name(encoding))
    with naming(Path(path)):
        columns = typed_columns(*text_columns(Path(path).expanduser(), options, keep_text=decimal is None))
    return pd.DataFrame(columns)


def text_columns(path: Path, options: Options, keep_text: bool = False) -> tuple[dict[str, list[str]], str]:
    """The cells under each heading, and the decimal mark."""
    grid = read_grid(path, options, of_spectra=False, keep_text=keep_text)
    rows = [grid.cells(row) for row in range(len(grid))]
    header = header_row(rows[:MOST_TITLE_ROWS], options.id_column)
    width = grid.lines[header].count(grid.delimiter) + 1
    for row in range(header + 1, len(rows)):
        if len(rows[row]) > width:
            raise NirxError(
                f"{grid.place(row)} has {counted(len(rows[row]), 'cell')}, but the header {width}. "
                "Put quotes around cells that hold the separator, or give each column a heading."
            )
    headings, *body = (cells + [""] * (width - len(cells)) for cells in rows[header:])
    columns: dict[str, list[str]] = {}
    for position, heading in enumerate(headings):
        cells = [row[position] for row in body]
        if heading or any(cells):
            columns[coordinate_name(unescaped(heading) or f"column_{position + 1}", taken=columns)] = cells
    if grid.is_encoding_guessed:
        ids = options.id_column if options.id_column in columns else id_heading(list(columns))
        grid.check_names(columns.get(ids or "", []), [cell for cells in rows[header:] for cell in cells])
    return columns, grid.decimal


def header_row(rows: list[list[str]], id_column: str | None) -> int:
    """The first row that names the ids or spans the table. Titles above it are shorter, or have gaps."""
    widest = max(map(len, rows))
    for row, cells in enumerate(rows):
        names_ids = len(cells) > 1 and (id_column in cells or id_heading(cells) is not None)
        is_detail = cells[0].endswith(":") or any(map(NUMBER.fullmatch, cells))
        is_above_ids = not all(cells) and row + 1 < len(rows) and id_heading(rows[row + 1]) is not None
        if (len(cells) == widest and not cells[0].endswith(":") and not is_above_ids) or (
            names_ids and not is_detail
        ):
            return row
    return 0


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """An index with a name or with text is data. One that only counts the rows is not."""
    counts = table.index.names == [None] and table.index.dtype.kind in "iu"
    repeats_columns = set(table.index.names) <= set(table.columns)
    return table.reset_index(drop=counts or repeats_columns)


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Save a DataFrame as `.csv`, `.tsv` or `.xlsx`, whole or not at all. Text never becomes a formula."""
    suffix = Path(path).suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        raise NirxError(f"Cannot write a table as {path}: end the name in {', '.join(TABLE_SUFFIXES)}.")
    with atomic(path) as scratch:
        if suffix == ".xlsx":
            write_workbook(with_index(table), scratch)
        else:
            write_text(with_index(table), scratch, "," if suffix == ".csv" else "\t")


def write_text(table: pd.DataFrame, path: Path, delimiter: str) -> None:
    texts = list(map(str, table.columns))
    for position, (name, dtype) in enumerate(table.dtypes.items()):
        if dtype.kind == "O":
            values = table.iloc[:, position].tolist()
            cells = list(map(as_text, values))
            mistaken = name not in ALWAYS_TEXT and typed(cells)[0].dtype.kind != "U"
            safe = [
                cell if isinstance(value, int | float) else escaped(cell, mistaken and isinstance(value, str))
                for value, cell in zip(values, cells)
            ]
            table.isetitem(position, pd.array(safe, dtype=object))
            texts += safe
    quoting = quoting_of(texts)
    headings = [escaped(str(name)) for name in table.columns]
    # By the byte-order mark Excel knows UTF-8.
    table.to_csv(path, sep=delimiter, header=headings, index=False, encoding="utf-8-sig", quoting=quoting)


def quoting_of(texts: list[str]) -> Literal[0, 2]:
    """Excel splits at semicolons in much of the world, where an unquoted one could start a formula."""
    return csv.QUOTE_NONNUMERIC if re.search(r"[;|\t\r\n]", "".join(texts)) else csv.QUOTE_MINIMAL
