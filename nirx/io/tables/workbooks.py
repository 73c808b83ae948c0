"""Excel and OpenDocument workbooks: a sheet as a grid, and a DataFrame as a sheet."""

from __future__ import annotations

import math
import re
import zipfile
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nirx.core.errors import NirxError, Remedy
from nirx.io.content import decoded
from nirx.io.scans import Options, check_size, choose
from nirx.io.tables.cells import LIKE_THOUSANDS, as_text, is_escaped, looks_typed
from nirx.io.tables.grid import INNER_DELIMITER, INNER_NEWLINE, Grid, marks_shown, text_grid, thousands_mark

if TYPE_CHECKING:
    from xlsxwriter.worksheet import Worksheet

type Cell = str | float | date | time | timedelta

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767
CELL_BYTES = 32  # calamine holds every cell between the first and the last, empty or not


def read_grid(path: Path, options: Options, of_spectra: bool, keep_text: bool = False) -> Grid:
    """A text file or a sheet."""
    if is_workbook(path):
        return sheet_grid(path, options, of_spectra, keep_text)
    text, is_guess = decoded(path, options.encoding)
    return replace(text_grid(text, options.decimal, of_spectra), is_encoding_guessed=is_guess)


def is_workbook(path: Path) -> bool:
    """Instruments also write text under the name .xls."""
    check_size(path.stat().st_size, "The file")
    with path.open("rb") as file:
        return file.read(4) in WORKBOOK_STARTS


def sheet_grid(path: Path, options: Options, of_spectra: bool, keep_text: bool = False) -> Grid:
    """Numbers in a sheet have no decimal mark, so only its text cells can show or need one."""
    rows = sheet_rows(path, options, of_spectra)
    texts = list({cell.strip() for row in rows for cell in row if isinstance(cell, str)})
    is_unclear = any(map(LIKE_THOUSANDS.fullmatch, texts))
    shown = marks_shown(texts) if is_unclear else {}
    decimal = options.decimal or ("," if set(shown) == {","} else ".")
    lines = ("\t".join([cell_text(cell, keep_text, decimal) for cell in row]) for row in rows)
    return replace(
        Grid.of(lines, "\t"),
        decimal=decimal,
        thousands=thousands_mark(texts, decimal) if options.decimal else "",
        is_decimal_guessed=is_unclear and not options.decimal and len(shown) != 1,
    )


def sheet_rows(path: Path, options: Options, of_spectra: bool) -> list[list[Cell]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    check_archive(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        wanted = options.sheet
        if isinstance(wanted, int) and -len(names) <= wanted < len(names):
            wanted = names[wanted]
        if options.has_references and wanted not in names:
            wanted = None
        if options.sheet_of_spectra and not of_spectra:
            names, wanted = [name for name in names if name != wanted], None
        names = [name for name in names if name == wanted] or names
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        filled = {name: sheet for name, sheet in sheets.items() if sheet.height}
        if not filled:
            raise NirxError(
                "The sheet is empty.",
                Remedy("Export the file again, or choose another sheet", argument="sheet"),
            )
        sheet = choose("sheet", wanted, filled)
        check_size(CELL_BYTES * sheet.height * sheet.width)
        first_row, _ = sheet.start or (0, 0)
        above: list[list[Cell]] = [[]] * first_row  # so that a line's number is that of its row
        return above + sheet.to_python()


def check_archive(path: Path) -> None:
    """A small archive can unpack to any size, and one stray cell makes a sheet vast."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), "Unpacked, the workbook")
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(2000))
            if corner:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                reach = f"A sheet that reaches the cell {corner[1].decode()}{int(corner[2])}"
                check_size(CELL_BYTES * width * int(corner[2]), reach)


def cell_text(cell: Cell, keep_text: bool, decimal: str) -> str:
    """The cell as a text file would have it. Without `keep_text`, numbers stored as text are numbers."""
    if not isinstance(cell, str):
        text = as_text(cell)
        return f"{text}0" if decimal == "," and LIKE_THOUSANDS.fullmatch(text) else text  # 1.2340 is no 1234
    if is_escaped(cell) or (keep_text and (looks_typed(cell) or cell[:1].isspace())):
        cell = f"'{cell}"
    return cell.replace("\t", INNER_DELIMITER).replace("\n", INNER_NEWLINE)


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    if len(table) >= MOST_ROWS or table.shape[1] > MOST_COLUMNS:
        raise NirxError(
            f"Excel holds {MOST_ROWS} rows of {MOST_COLUMNS} columns, and this table has {len(table)} of "
            f"{table.shape[1]}. Save it as .csv or .nc."
        )
    settings = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss", "use_zip64": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, settings) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 1)
        for row, cells in enumerate([list(map(str, table.columns)), *table.to_numpy(object)]):
            for column, cell in enumerate(cells):
                write_cell(sheet, row, column, cell)


def is_storable_number(cell: object) -> bool:
    """Excel has no NaN or infinity, and keeps 15 digits of a whole number."""
    if isinstance(cell, float | np.floating):
        return math.isfinite(cell)
    return isinstance(cell, int | np.integer) and abs(int(cell)) < 10**15


def write_cell(sheet: Worksheet, row: int, column: int, cell: object) -> None:
    """By type, as `sheet.write` would take text for a formula or a link."""
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, cell)
    elif is_storable_number(cell):
        sheet.write_number(row, column, cell)
    elif isinstance(cell, datetime) and cell is not pd.NaT and cell.tzinfo is None and cell.year > 1900:
        sheet.write_datetime(row, column, cell)
    elif text := as_text(cell):
        if len(text) > MOST_CHARACTERS:
            raise NirxError(
                f"Excel holds {MOST_CHARACTERS} characters a cell, not {len(text)}. Save as .csv."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text)
