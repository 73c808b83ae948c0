"""A table as lines of cells, before anything is known about its layout.

The lines stay whole, so that pandas can convert the numbers in bulk and no cell needs an object.
"""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import chain

import numpy as np
import pandas as pd

from nirx.core.errors import NirxError, Remedy, counted, listing, warn
from nirx.io.content import NAME_THE_ENCODING, garbled
from nirx.io.scans import check_size
from nirx.io.tables.cells import LIKE_THOUSANDS, MISSING, NUMBER, number
from nirx.numerics.arrays import Array

DELIMITERS = ("\t", ";", "|", " ", ",")  # in a tie, a comma is more likely a decimal mark
INNER_DELIMITER, INNER_NEWLINE = "\x01", "\x02"  # stand in for those inside a quoted cell
BLOCK = 200_000  # numbers that are converted at once; they fit the cache
SAMPLED_LINES, SAMPLED_CHARACTERS = 12, 600
# Before 3.1, pandas loses a number's last digit unless told not to. Since then, telling it is deprecated.
ALL_DIGITS = (
    {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
)


@dataclass
class Grid:
    lines: list[str]  # without the blank ones
    line_numbers: list[int]
    delimiter: str
    decimal: str = "."
    thousands: str = ""  # the other mark, if `decimal=` was given and no cell contradicts it
    is_decimal_guessed: bool = False
    is_encoding_guessed: bool = False

    @classmethod
    def of(cls, lines: Iterable[str], delimiter: str) -> Grid:
        blank = f"{delimiter} \t\0\x1a`"  # Ctrl-Z ends old files, and ``` surrounds pasted ones
        kept = {count: line for count, line in enumerate(lines, start=1) if line.strip(blank)}
        if not kept:
            raise NirxError("The table is empty. Copy or export it again.")
        return cls(list(kept.values()), list(kept), delimiter)

    def __len__(self) -> int:
        return len(self.lines)

    def clean(self, cell: str) -> str:
        return cell.replace(INNER_DELIMITER, self.delimiter).replace(INNER_NEWLINE, "\n").strip().strip("\0")

    def cleaned(self, cells: list[str]) -> list[str]:
        return list(map(str.strip if "".join(cells).isprintable() else self.clean, cells))

    def cells(self, row: int) -> list[str]:
        """The cells of a row, up to the last that is not blank."""
        return self.cleaned(self.lines[row].rstrip(f"{self.delimiter} \t").split(self.delimiter))

    def cell(self, row: int, column: int) -> str:
        line = self.lines[row] if column > 1 else self.lines[row][:SAMPLED_CHARACTERS]
        cells = line.split(self.delimiter, column + 1)
        return self.clean(cells[column]) if column < len(cells) else ""

    def typical_width(self) -> int:
        return max(len(self.cells(len(self) * part // 4)) for part in (2, 3))

    @property
    def sure_decimal(self) -> str | None:
        return None if self.is_decimal_guessed else self.decimal

    def number(self, cell: str) -> float | None:
        if self.thousands and LIKE_THOUSANDS.fullmatch(cell):
            cell = cell.replace(self.thousands, "")
        return number(cell, self.decimal)

    def check_names(self, ids: list[str], others: list[str]) -> None:
        """Garbled ids would match no other file's, while other garbled text is only ugly."""
        if not self.is_encoding_guessed:
            return
        if names := garbled(ids):
            raise NirxError(
                f"The ids {listing(names, 3)} look garbled by a wrong code page.", NAME_THE_ENCODING
            )
        if names := garbled(others):
            warn(f"Cells such as {listing(names, 3)} look garbled by a wrong code page.", NAME_THE_ENCODING)

    def place(self, row: int) -> str:
        return f"Line {self.line_numbers[row]}"

    def split(
        self, rows: Sequence[int], first: int, stop: int
    ) -> tuple[list[list[str]], Array, list[list[str]]]:
        """The cells before columns `first` to `stop`, the numbers in them, and the cells after, uncleaned."""
        check_size(8 * len(rows) * (stop - first))
        before, after, values = [], [], np.empty((len(rows), stop - first))
        step = max(1, BLOCK // (stop - first))
        for start in range(0, len(rows), step):
            middles = []
            for row in rows[start : start + step]:
                width = self.lines[row].count(self.delimiter) + 1
                if width < stop:
                    raise NirxError(
                        f"{self.place(row)} has {counted(width, 'cell')} where {stop} are needed, so the "
                        "file is truncated or that line is broken. Complete or remove it, "
                        "or export the file again."
                    )
                *left, rest = self.lines[row].split(self.delimiter, first)
                middle, *right = rest.rsplit(self.delimiter, width - stop)
                before.append(left)
                after.append(right)
                middles.append(middle)
            values[start : start + step] = self.numbers(middles, rows[start : start + step], first)
        return before, values, after

    def numbers(self, texts: list[str], rows: Sequence[int], first: int) -> Array:
        try:
            # As one long column, which pandas converts twice as fast as many short ones.
            column = pd.read_csv(
                BytesIO(self.delimiter.join([*texts, ""]).encode()),
                header=None,
                dtype=float,
                sep="\x03",
                lineterminator=self.delimiter,
                decimal=self.decimal,
                quoting=csv.QUOTE_NONE,
                skip_blank_lines=False,
                **ALL_DIGITS,
            )
            return column.to_numpy().reshape(len(texts), texts[0].count(self.delimiter) + 1)
        except ValueError:  # cell by cell, which knows more spellings and can name the one at fault
            return np.array([self.careful_numbers(text, row, first) for text, row in zip(texts, rows)])

    def careful_numbers(self, text: str, row: int, first: int) -> list[float]:
        values = []
        for column, cell in enumerate(map(self.clean, text.split(self.delimiter)), start=first + 1):
            value = np.nan if cell.lower() in MISSING else self.number(cell)
            if value is None:
                raise NirxError(
                    f"{self.place(row)} has {cell[:30]!r} in column {column}, where a number with the "
                    f"decimal mark {self.decimal!r} belongs. Correct or empty the cell.",
                    Remedy("If the file has the other decimal mark, state it", argument="decimal"),
                )
            values.append(value)
        return values


def unquoted(text: str, delimiter: str) -> str:
    """The text with its quotes removed, so that each delimiter and newline left is a real one."""
    if '"' not in text:
        return text
    lines, rows, at = text.split("\n"), [], 0
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    hidden = str.maketrans(delimiter + "\n\x03", INNER_DELIMITER + INNER_NEWLINE + delimiter)
    while at < len(lines):
        row, at = lines[at], at + 1
        if (first := row.find('"')) >= 0:
            # The numbers around the quoted cells stay in one piece, which is far faster.
            start, is_closed = row.rfind(delimiter, 0, first) + 1, row.count('"') % 2 == 0
            stop = row.rfind('"') + 1 if is_closed else len(row)
            following = (lines[later] + "\n" for later in range(at, at if is_closed else len(lines)))
            reader = read(chain([row[start:stop] + "\n"], following), strict=not is_closed)
            with suppress(csv.Error):  # a stray quote is text, and must not swallow the rows after it
                cells = [cell or " " for cell in next(reader)] if delimiter == " " else next(reader)
                row = row[:start] + "\x03".join(cells).translate(hidden) + row[stop:]
                at += reader.line_num - 1
        rows.append(row)
    return "\n".join(rows)


def split_text(text: str, delimiter: str) -> Grid:
    text = unquoted(text, delimiter)
    if delimiter == " ":  # a unit belongs to the heading before it
        text = re.sub(r" (?<=\w )(?=[(\[]|nm\b|cm-1)", INNER_DELIMITER, text)
    lines = text.split("\n")
    return Grid.of((" ".join(line.split()) for line in lines) if delimiter == " " else lines, delimiter)


def ends_of(line: str) -> str:
    """A long line without its middle. The start alone could be one long cell of text."""
    half = SAMPLED_CHARACTERS // 2
    return line if len(line) <= SAMPLED_CHARACTERS else f"{line[:half]}~{line[-half:]}"


def sample_of(text: str) -> str:
    """The ends of some lines from all over the text."""
    starts = sorted(
        {text.rfind("\n", 0, len(text) * part // SAMPLED_LINES) + 1 for part in range(SAMPLED_LINES)}
    )
    stops = (text.find("\n", start) for start in starts)
    return "\n".join(ends_of(text[start : stop if stop >= 0 else None]) for start, stop in zip(starts, stops))


def text_grid(text: str, decimal: str | None, of_spectra: bool) -> Grid:
    """Spectra are split where that gives most numbers, and other tables where it gives even rows."""
    sample = sample_of(text) if of_spectra else text[:20_000]

    def merit(delimiter: str) -> tuple[int, int]:
        lines = unquoted(sample, delimiter).split("\n")
        rows = [line.split(delimiter if delimiter != " " else None) for line in lines]
        if not of_spectra:
            return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0), 0
        cells = [[cell.strip().replace(INNER_DELIMITER, delimiter) for cell in row] for row in rows]
        first, *rest = (
            sum(len(cell) + 1 for cell in row if NUMBER.fullmatch(cell)) * (len(row) > 1) for row in cells
        )
        return sum(rest), first  # headings such as "flour 125 micron" have numbers between spaces

    present = [delimiter for delimiter in DELIMITERS if delimiter in sample]
    padded = r"(?m)^.*?(?:\t| [;|,])"
    if " " in present and (not of_spectra or len(re.findall(padded, sample)) > sample.count("\n") / 2):
        present.remove(" ")
    delimiter = present[0] if len(present) == 1 else max(present, key=merit, default=",")
    grid = split_text(text, delimiter)
    grid.decimal = decimal or decimal_mark(grid)
    grid.thousands = thousands_mark(sampled_cells(grid), decimal) if decimal else ""
    return grid


def sampled_cells(grid: Grid) -> list[str]:
    rows = range(len(grid) - 1, -1, -max(1, len(grid) // 50))
    return grid.delimiter.join(ends_of(grid.lines[row]) for row in rows).split(grid.delimiter)


def marks_shown(cells: Iterable[str]) -> Counter[str]:
    """How often each mark stands in a number where it can only mark decimals."""
    plain = [cell for cell in cells if NUMBER.fullmatch(cell) and not LIKE_THOUSANDS.fullmatch(cell)]
    return Counter(mark for cell in plain for mark in ",." if mark in cell)


def thousands_mark(cells: list[str], decimal: str) -> str:
    other = "," if decimal == "." else "."
    return "" if marks_shown(cell.strip().replace(INNER_DELIMITER, ",") for cell in cells)[other] else other


def decimal_mark(grid: Grid) -> str:
    comma = INNER_DELIMITER if grid.delimiter == "," else ","
    if not any(comma in line for line in grid.lines[:: -max(1, len(grid) // 50)]):
        return "."
    cells = [cell for cell in map(grid.clean, sampled_cells(grid)) if NUMBER.fullmatch(cell)]
    shown, unclear = marks_shown(cells), next((cell for cell in cells if "," in cell), None)
    if shown or unclear is None or grid.delimiter == ",":
        return "," if shown[","] > shown["."] else "."
    if grid.delimiter == ";" and not any("." in cell for cell in cells):
        return ","  # which is why the file has semicolons
    raise NirxError(
        f"The comma in {unclear!r} could mark decimals or thousands.",
        Remedy("If it marks decimals, say so", argument="decimal", values=(",",)),
        Remedy("If not, state the point as the decimal mark"),
    )
