"""More rows for a sheet of a workbook.

A workbook is a zip archive of XML parts. Libraries that load and save one drop what they do not know, such
as threaded comments, shapes and sparklines. So the rows go into the sheet's own XML, and the
parts that they do not concern are copied as they are.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from nirx.core.errors import NirxError, Remedy, listing
from nirx.io.appending.headings import ANOTHER_FILE, header_among, places_in
from nirx.io.tables.plain import MOST_TITLE_ROWS
from nirx.io.tables.workbooks import MOST_ROWS, check_archive, write_workbook

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

BOOK = "xl/workbook.xml"
OWN_SHEET, OWN_PART = "Sheet1", "xl/worksheets/sheet1.xml"  # as `write_workbook` names them
type Parts = dict[str, bytes]


class SheetTable:
    def __init__(self, path: Path, columns: list[str]) -> None:
        check_archive(path)
        self.columns, self.parts = columns, parts_of(path)
        headers = headers_of(path, columns)
        names = [name for name, header in headers.items() if set(columns) <= set(header)]
        if len(names) > 1 and OWN_SHEET not in names:
            raise NirxError(
                f"It has results on the sheets {listing(names)}.",
                ANOTHER_FILE,
                Remedy(f"Or call the one to add to {OWN_SHEET!r}"),
            )
        if not names:
            places_in(header_among(headers.values(), columns), columns)  # says what the likeliest one lacks
        self.name = OWN_SHEET if OWN_SHEET in names else names[0]
        self.places = places_in(headers[self.name], columns)

    def has_additions(self) -> bool:
        """Whether another program has saved it. No spreadsheet does so without changing its parts."""
        plain = written(pd.DataFrame(columns=self.columns))
        varying = dict.fromkeys((OWN_PART, BOOK, "docProps/core.xml"), b"")
        return self.parts | varying != plain | varying

    def write_with(self, rows: pd.DataFrame, path: Path) -> None:
        book, links = parsed(self.parts[BOOK]), self.linked(BOOK)
        sheet_parts = {entry.get("name"): links[link_of(entry)] for entry in book.iter("{*}sheet")}
        sheets = {name: parsed(self.parts[name]) for name in sheet_parts.values()}
        part = sheet_parts[self.name]
        sheet = sheets[part]
        table_parts = [self.linked(part)[link_of(link)] for link in sheet.iter("{*}tablePart")]
        tables = {name: parsed(self.parts[name]) for name in table_parts}

        last = last_row(sheet, self.places)
        if last + len(rows) > MOST_ROWS:
            raise NirxError(f"Excel holds no more than {MOST_ROWS:,} rows.", ANOTHER_FILE)
        _, *new_rows = parsed(written(rows)[OWN_PART]).iter("{*}row")
        add_rows(sheet, new_rows, last, self.places)
        for root in (sheet, *tables.values()):
            for area in root.iter("{*}table", "{*}autoFilter"):
                lengthen(area, last, len(rows), self.places)
        have_recalculated(book, sheets.values())

        changed = {name: serialised(root) for name, root in ({BOOK: book} | sheets | tables).items()}
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for name, content in (self.parts | changed).items():
                archive.writestr(name, content)

    def linked(self, part: str) -> dict[str, str]:
        """The parts that a part refers to, by the ids of its links."""
        folder, name = posixpath.split(part)
        links = parsed(self.parts[f"{folder}/_rels/{name}.rels"])
        return {
            link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")
            for link in links
        }


def parsed(part: bytes) -> Element:
    from lxml import etree  # Python's own parser renames the prefixes of namespaces, on which Excel relies

    return etree.fromstring(part)


def serialised(root: Element) -> bytes:
    from lxml import etree

    return bytes(etree.tostring(root, encoding="UTF-8", standalone=True))


def parts_of(workbook: Path) -> Parts:
    with ZipFile(workbook) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def written(table: pd.DataFrame) -> Parts:
    """The table as a new workbook. Its cells carry their own text, so they can move to another."""
    with TemporaryDirectory() as folder:
        write_workbook(table, path := Path(folder, "new.xlsx"))
        return parts_of(path)


def headers_of(path: Path, columns: list[str]) -> dict[str, Sequence[object]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        return {
            name: header_among(sheet.to_python(skip_empty_area=False, nrows=MOST_TITLE_ROWS), columns)
            for name, sheet in sheets.items()
        }


def link_of(element: Element) -> str:
    return str(next(value for name, value in element.items() if name.endswith("}id")))


def position(cell: str) -> tuple[int, int]:
    """The column from 0, and the row as a spreadsheet numbers it.

    >>> position("AB12"), address(27, 12)
    ((27, 12), 'AB12')
    """
    from xlsxwriter.utility import xl_cell_to_rowcol

    row, column = xl_cell_to_rowcol(cell)
    return column, row + 1


def address(column: int, row: int) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell

    return str(xl_rowcol_to_cell(row - 1, column))


def corners(area: Element) -> tuple[range, int]:
    """The columns of an area such as A1:O20, and its last row."""
    cells = area.get("ref").split(":")
    (left, _), (right, bottom) = position(cells[0]), position(cells[-1])
    return range(left, right + 1), bottom


def last_row(sheet: Element, places: list[int]) -> int:
    """The last with anything in the table's columns. Formulas beside those may be filled further down."""
    cells = (position(cell.get("r")) for cell in reversed(sheet.findall("{*}sheetData/*/*")) if len(cell))
    filled = next(row for column, row in cells if column in places)
    merged = map(corners, sheet.iter("{*}mergeCell"))
    return max([filled, *(bottom for columns, bottom in merged if set(columns) & set(places))])


def add_rows(sheet: Element, new_rows: list[Element], last: int, places: list[int]) -> None:
    """Move the cells below row `last`. Each takes the format that was waiting for it there."""
    data = sheet.find("{*}sheetData")
    rows = {int(row.get("r")): row for row in data}
    column_styles = {
        place: one.get("style")
        for one in sheet.iter("{*}col")
        for place in places
        if int(one.get("min")) <= place + 1 <= int(one.get("max"))
    }
    for number, new_row in enumerate(new_rows, start=last + 1):
        row = rows.setdefault(number, data.makeelement(new_row.tag, r=str(number)))
        row.attrib.pop("spans", None)  # a hint at its first and last cell
        cells = {position(cell.get("r"))[0]: cell for cell in row}
        for cell in list(new_row):
            place = places[position(cell.get("r"))[0]]
            cell.set("r", address(place, number))
            if style := cells[place].get("s") if place in cells else row.get("s", column_styles.get(place)):
                cell.set("s", style)
            cells[place] = cell
        row[:] = [cells[place] for place in sorted(cells)]
    data.extend(rows[number] for number in sorted(rows) if number > last)
    for size in sheet.findall("{*}dimension"):
        columns, bottom = corners(size)
        size.set("ref", f"A1:{address(max(*columns, *places), max(bottom, last + len(new_rows)))}")


def have_recalculated(book: Element, sheets: Iterable[Element]) -> None:
    """Formulas may reach the new rows. LibreOffice would show their stored results, whatever the book asks."""
    for calculation in book.iter("{*}calcPr"):
        calculation.set("fullCalcOnLoad", "1")
    for sheet in sheets:
        for formula in sheet.findall("{*}sheetData/*/*/{*}f"):
            for result in formula.getparent().findall("{*}v"):
                formula.getparent().remove(result)


def lengthen(area: Element, last: int, count: int, places: list[int]) -> None:
    """Let a filter or a table that ended with the results take in the new rows too."""
    columns, bottom = corners(area)
    if (
        last <= bottom < last + count
        and set(columns) & set(places)
        and area.get("totalsRowCount", "0") == "0"
    ):
        area.set("ref", re.sub(r"\d+$", str(last + count), area.get("ref")))
