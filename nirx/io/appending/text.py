"""More lines for a text table, in the separator, decimal mark and encoding that it was last saved with."""

import csv
from collections.abc import Iterable
from io import StringIO
from pathlib import Path

import pandas as pd

from nirx.core.errors import NirxError, Remedy
from nirx.io.appending.headings import header_among, places_in
from nirx.io.content import ENCODINGS, read_text
from nirx.io.tables.cells import ALWAYS_TEXT, as_text, escaped
from nirx.io.tables.grid import text_grid
from nirx.io.tables.plain import MOST_TITLE_ROWS, quoting_of

BYTE_ORDER_MARK = "\ufeff"


class TextTable:
    def __init__(self, path: Path, columns: list[str]) -> None:
        self.path, self.columns = path, columns
        self.grid = text_grid(read_text(path), None, of_spectra=False)
        header = header_among(map(self.grid.cells, range(min(len(self.grid), MOST_TITLE_ROWS))), columns)
        self.width, self.places = len(header), places_in(header, columns)

    def has_additions(self) -> bool:
        """Whether it has more than these columns, in their order, below one line of headings."""
        header, *rows = csv.reader(StringIO(read_text(self.path)), delimiter=self.grid.delimiter)
        return header != self.columns or any(len(row) > len(header) for row in rows)

    def write_with(self, rows: pd.DataFrame, path: Path) -> None:
        from charset_normalizer import from_bytes

        content = self.path.read_bytes()
        encoding = from_bytes(content, cp_isolation=ENCODINGS, threshold=float("inf"))[0].encoding
        text = content.decode(encoding)
        end = next(end for end in ("\r\n", "\n", "\r", "") if end in text) or "\n"
        added = "".join(self.line(row, end) for row in rows.to_numpy(object))
        if content.isascii() and encoding == "utf_8" and not added.isascii():
            text = BYTE_ORDER_MARK + text  # by this Excel knows UTF-8
        try:
            path.write_bytes((text + end * (not text.endswith(("\n", "\r"))) + added).encode(encoding))
        except UnicodeEncodeError as error:
            raise NirxError(
                f"It was saved in an encoding that has no {error.object[error.start]!r}.",
                Remedy("Save it as “CSV UTF-8”"),
            ) from error

    def line(self, values: Iterable[object], end: str) -> str:
        cells, line = [""] * self.width, StringIO()
        for name, place, value in zip(self.columns, self.places, values):
            if isinstance(value, str):
                cells[place] = escaped(value, keep_as_text=name not in ALWAYS_TEXT)
            else:
                cells[place] = as_text(value).replace(".", self.grid.decimal)
        csv.writer(
            line, delimiter=self.grid.delimiter, lineterminator=end, quoting=quoting_of(cells)
        ).writerow(cells)
        return line.getvalue()
