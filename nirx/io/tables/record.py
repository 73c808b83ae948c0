"""The columns in which a table carries the past of its spectra.

`nirx_history` says it in words. `nirx_record` has it whole, compressed, and goes on in further columns if a
cell is too small. `nirx_check` names the row's record and holds its fingerprint, which shows an edit.
Each row stands alone, so rows may be sorted, deleted, or pasted under those of another table.
"""

import json
import math
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from nirx.core.axes import Axis
from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.packing import pooled, unpooled
from nirx.core.records import UnknownRecord
from nirx.io.past import KEPT_ATTRS, Past
from nirx.io.scans import SIZE_LIMIT
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import map_rows
from nirx.numerics.fingerprints import fingerprint

type Cells = dict[str, list[str]]  # by heading

HISTORY, CHECK, RECORD = "nirx_history", "nirx_check", "nirx_record"
CELL = 32_000  # characters; Excel holds 32,767
MOST_WORDS = 1000  # characters of the history in words
ROOM, ROOM_A_ROW = 10**7, 1000  # characters for the copies of a record, whichever is more
ROUNDING = 1e-7  # of a spectrum's norm: nine digits and float32 pass, and neither moves a prediction
START_AGAIN = (
    Remedy("Write the table again, or use the raw spectra"),
    Remedy("To take the values as raw ones, delete the columns whose names start with nirx_"),
)


def is_about_past(heading: str) -> bool:
    return heading.startswith((HISTORY, CHECK, RECORD))


def past_columns(past: Past, values: Array) -> Cells:
    """The columns to write beside these spectra: none if they are raw and unmarked."""
    if not (words := str(past)):
        return {}
    text, n_rows = encoded(past), len(values)
    name = name_of(text)
    checks = [name] * n_rows
    if past.chain is not None:
        checks = [f"{name}:{first:.12g}:{second:.12g}" for first, second, _ in measures(values)]
    columns = {HISTORY: [words[:MOST_WORDS]] * n_rows, CHECK: checks}
    # A copy in every row could double the size of a large table.
    every = math.ceil(len(text) / max(ROOM / n_rows, ROOM_A_ROW))
    for number, start in enumerate(range(0, len(text), CELL), start=1):
        piece = f"{name}:{text[start : start + CELL]}"  # after the name, it is no number and no formula
        heading = RECORD if number == 1 else f"{RECORD} ({number})"
        columns[heading] = ["" if row % every else piece for row in range(n_rows)]
    return columns


def pasts_in(columns: Cells, ids: Array, values: Array, axis: Axis) -> Iterator[tuple[slice, Past]]:
    """Each run of rows with one record, and what it says."""
    words, checks = (columns.get(heading, [""] * len(ids)) for heading in (HISTORY, CHECK))
    pasts, start = whole_records(columns), 0
    for name, run in groupby(check.partition(":")[0] for check in checks):
        rows = slice(start, start := start + len(list(run)))
        if name not in pasts and (name or any(words[rows]) or CHECK not in columns):
            said = f" ({done})" if (done := max(words[rows])) else ""
            raise NirxError(
                f"The record of what was done to {listing(ids[rows], 3)}{said} is cut or missing. It is in the "
                f"columns {CHECK} and {RECORD}, and in a large table only some rows have a copy.",
                *START_AGAIN,
            )
        past = pasts.get(name, Past())
        if past.chain is not None and not past.edited:
            check_unchanged(past, values[rows], axis, checks[rows], ids[rows])
        yield rows, past


def whole_records(columns: Cells) -> dict[str, Past]:
    """By name, each record of which some row has an intact copy."""
    headings = sorted((key for key in columns if key.startswith(RECORD)), key=lambda key: (len(key), key))
    pasts = {}
    for pieces in set(zip(*(columns[heading] for heading in headings))):
        name, text = pieces[0].partition(":")[0], "".join(piece.partition(":")[2] for piece in pieces)
        if name == name_of(text):
            pasts[name] = decoded(text)
    return pasts


def check_unchanged(past: Past, values: Array, axis: Axis, checks: list[str], ids: Array) -> None:
    assert past.chain is not None
    if not past.chain.end.same_grid(axis):
        raise NirxError(
            f"Its channels were changed from {past.chain.end} to {axis} after the preprocessing ({past}).",
            *START_AGAIN,
        )
    written = np.array([check.split(":")[1:] if check.count(":") == 2 else [np.nan] * 2 for check in checks])
    found = measures(values)
    unchanged = np.abs(found[:, :2] - written.astype(float)).max(axis=1) <= ROUNDING * found[:, 2]
    if not unchanged.all():
        raise NirxError(
            f"The values of {listing(ids[~unchanged], 3)} were edited, rounded to under nine digits or parted "
            f"from their {CHECK} after the preprocessing ({past}), so a model could not repeat it.",
            *START_AGAIN,
        )


def measures(values: Array) -> Array:
    """The fingerprint and the norm of each row. Missing values count as 0."""

    def measure(block: Array) -> tuple[Array]:
        block = np.where(np.isfinite(block), block, 0)
        return (np.column_stack([fingerprint(block), np.linalg.norm(block, axis=1)]),)

    return map_rows(measure, values)[0]


def name_of(text: str) -> str:
    """A checksum, which tells records apart and shows one that was cut."""
    return f"r{zlib.crc32(text.encode()):08x}"


def encoded(past: Past) -> str:
    """A line of JSON and then its arrays as float64, compressed and in base 64."""
    stored, numbers = pooled(past.chain)
    kept_attrs = {key: str(past.attrs[key]) for key in KEPT_ATTRS if key in past.attrs}
    line = json.dumps(stored | {"edited": past.edited, "marks": kept_attrs}, separators=(",", ":"))
    return urlsafe_b64encode(zlib.compress(line.encode() + b"\n" + numbers.astype("<f8").tobytes())).decode()


def decoded(text: str) -> Past:
    line, _, numbers = zlib.decompressobj().decompress(urlsafe_b64decode(text), SIZE_LIMIT).partition(b"\n")
    stored = json.loads(line)
    try:
        return Past(unpooled(stored, np.frombuffer(numbers, "<f8")), stored["edited"], stored["marks"])
    except UnknownRecord as error:
        raise error.about("The record of its preprocessing") from None
