"""What the text in a cell means, and how text is written so that it stays text."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from datetime import date, datetime

import numpy as np
import pandas as pd

from nirx.core.errors import Remedy, listing, warn
from nirx.numerics.arrays import Array

NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
PLAIN_NUMBERS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?: (?!$)|$))++")
LIKE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:(?:[,'\s]\d{3})+\.\d*|(?:'\d{3})+)"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:(?:[.'\s]\d{3})+,\d*|(?:'\d{3})+)"),
}
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
MISSING = {
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "nat",
    "<na>",
    "#n/a",
    "none",
    "null",
    "-",
    "--",
    "–",
    "—",
    ".",
    "?",
}
LABORATORY_REMARK = re.compile(
    r"(?i)[<>≤≥~].*|#[a-z/0]+[!?]|n\.? ?[dq]\.?|b?[ld]\.?o?\.?[dql]\.?|traces?|"
    r"not? (detect|determ|measur|anal).*"
)
FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "\n", " ")
ID_HEADING = re.compile(
    r"(?i:(?<![a-z])(samples?|specimens?|ids?|names?|sample.?(id|name|no)s?)(?![a-z]))|[a-z]ID$"
)
ID_NAMES = (
    "sample",
    "sampleid",
    "samplename",
    "samplenumber",
    "sampleno",
    "probennummer",
    "samplecode",
    "id",
    "name",
    "specimen",
    "probe",
    "muestra",
    "échantillon",
)
ALWAYS_TEXT = ("sample", "specimen", "file", "instrument", "id_in_file")


def number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell. The other decimal mark counts too, unless it could be marking thousands.

    >>> number("1.234,5", ","), number("0,5"), number("1,234"), number("7 up")
    (1234.5, 0.5, None, None)
    """
    if not cell.isascii():  # full-width digits, a real minus sign, or no-break spaces between thousands
        cell = unicodedata.normalize("NFKC", re.sub("[\u00a0\u202f]", "'", cell)).replace("−", "-")
    if NUMBER.fullmatch(cell):
        unclear = decimal not in cell and LIKE_THOUSANDS.fullmatch(cell)
        return None if unclear else float(cell.replace(",", "."))
    if GROUPED[decimal].fullmatch(cell):
        return float(re.sub(rf"[^\d{decimal}-]", "", cell).replace(",", "."))
    return float(cell) if cell.lower() in ("inf", "-inf", "+inf", "infinity", "-infinity") else None


def is_lost(cell: str) -> bool:
    """Whether the cell is blank, a mark for a missing value, or a spreadsheet's error."""
    return cell.lower() in MISSING or bool(re.fullmatch(r"#[A-Z/0]+[!?]", cell))


def looks_typed(text: str) -> bool:
    return bool(NUMBER.fullmatch(text) or ISO_TIME.fullmatch(text)) or text.lower() in ("true", "false")


def is_escaped(cell: str) -> bool:
    """Whether a leading apostrophe is the spreadsheets' mark for text, and not part of a name."""
    rest = cell.lstrip("'")
    return rest != cell and (rest.startswith(FORMULA_START) or looks_typed(rest))


def escaped(text: str, keep_as_text: bool = False) -> str:
    """Text that no spreadsheet will run. With `keep_as_text`, nor take for a number or a date."""
    risky = text.startswith(FORMULA_START) or is_escaped(text) or (keep_as_text and looks_typed(text))
    return f"'{text}" if risky else text


def unescaped(cell: str) -> str:
    return unicodedata.normalize("NFC", cell[1:] if is_escaped(cell) else cell)


def as_text(value: object) -> str:
    """A value as a person would type it: a whole number has no point, and a missing value is blank."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if np.asarray(value, object).ndim == 0 and pd.isna(value):
        return ""
    if isinstance(value, datetime | np.datetime64):
        return pd.Timestamp(value).isoformat(" ")
    return value.isoformat() if isinstance(value, date) else str(value)


def typed(cells: Sequence[str], decimal: str = ".") -> tuple[Array, list[int]]:
    """A column as numbers, times, booleans or text, and the rows that hold a remark in place of a number."""
    if (
        decimal == "."
        and PLAIN_NUMBERS.fullmatch(joined := " ".join(cells))
        and joined.count(" ") < len(cells)
    ):
        return np.array(cells, float if "." in joined else int), []  # the usual case, at once
    known = {cell for cell in set(cells) if cell.lower() not in MISSING}
    if known and all(cell.lower() in ("true", "false") for cell in cells):
        return np.array([cell.lower() == "true" for cell in cells]), []
    if known and all(map(ISO_TIME.fullmatch, known)):
        times = pd.to_datetime([c if c in known else None for c in cells], format="ISO8601", errors="coerce")
        if times.notna().sum() == sum(cell in known for cell in cells):
            return times.as_unit(
                "ns" if (times.nanosecond > 0).any() else "us"
            ).to_numpy(), []  # as pandas 3 does
    numbers = {
        cell: value
        for cell in known
        if (value := number(cell.removesuffix("%").strip(), decimal)) is not None
    }
    remarks = [row for row, cell in enumerate(cells) if cell in known and cell not in numbers]
    is_code = any(re.fullmatch(r"0\d+|\d{16,}", cell) for cell in numbers)  # 007, or too long for a float
    is_measured = not all(value.is_integer() for value in numbers.values())
    few_remarks = is_measured and len(remarks) <= sum(cell in numbers for cell in cells)
    if is_code or (any(cells) and not numbers):
        return text_column(cells), []
    if not few_remarks and not all(LABORATORY_REMARK.fullmatch(cells[row]) for row in remarks):
        return text_column(cells), []
    values = np.array([numbers.get(cell, np.nan) for cell in cells])
    whole = all(cell.lstrip("+-").isdecimal() for cell in cells)
    return values.astype(int) if whole and np.isfinite(values).all() else values, remarks


def text_column(cells: Sequence[str]) -> Array:
    joined = "".join(cells)
    return np.array(cells if joined.isascii() and "'" not in joined else list(map(unescaped, cells)), str)


def typed_columns(columns: dict[str, list[str]], decimal: str = ".") -> dict[str, Array]:
    """Give each column its type. A remark among numbers, such as <0.1, moves to a column of its own."""
    result = {}
    for name, cells in columns.items():
        result[name], remarks = (text_column(cells), []) if name in ALWAYS_TEXT else typed(cells, decimal)
        if result[name].dtype.kind == "U" and name not in ALWAYS_TEXT and is_ambiguous(cells):
            warn(
                f"The column {name!r} is taken as text: the mark in {next(filter(LIKE_THOUSANDS.fullmatch, cells))!r} "
                "could be for decimals or for thousands.",
                Remedy("State the decimal mark", argument="decimal", values=(",", ".")),
            )
        if remarks:
            texts = listing(dict.fromkeys(cells[row] for row in remarks))
            note = coordinate_name(f"{name}_note", taken=columns)
            result[note] = np.where(np.isin(np.arange(len(cells)), remarks), text_column(cells), "")
            warn(
                f"The column {name!r} has {texts} among its numbers. "
                f"Such cells ({len(remarks)} here) count as missing, and their text is kept in {note!r}."
            )
    return result


def is_ambiguous(cells: list[str]) -> bool:
    """Whether most of the first cells are like 8,746."""
    return 2 * sum(bool(LIKE_THOUSANDS.fullmatch(cell)) for cell in cells[:50]) > sum(map(bool, cells[:50]))


def coordinate_name(heading: str, taken: Collection[str]) -> str:
    """The heading, with a number after it if it is in use."""
    names = (heading, *(f"{heading}_{count}" for count in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def id_heading(headings: Sequence[str]) -> str | None:
    """The heading that is most plainly that of the ids."""
    plain = {re.sub(r"[\W_]", "", heading).lower(): heading for heading in reversed(headings)}
    return next((plain[name] for name in ID_NAMES if name in plain), None)
