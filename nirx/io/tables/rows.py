"""A table with a spectrum in each row."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nirx.core.errors import NirxError, listing
from nirx.core.spectra import SIGNALS
from nirx.io.labels import signal_in, unit_implied, unit_in
from nirx.io.scans import Options, Scans, choose
from nirx.io.tables.cells import id_heading, is_lost
from nirx.io.tables.grid import Grid
from nirx.io.tables.layout import Header, axis_label, could_have_unit, is_same_axis, is_spectral
from nirx.io.tables.metadata import Fields, details_above, metadata
from nirx.io.tables.record import is_about_past
from nirx.io.tables.traces import chosen_traces
from nirx.numerics.arrays import Array

type Summary = Callable[[Array, int], Array]  # of values, along an axis

SUMMARIES: dict[str, Summary] = {
    "total|totals|sum": np.sum,
    "mean|average|avg": np.mean,
    "median": np.median,
    "min|minimum": np.min,
    "max|maximum": np.max,
    "sd|std|stdev": lambda values, axis: np.std(values, axis, ddof=min(1, len(values) - 1)),
}
ORANGE_ROLE = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\S+=\S+)(?: |$))*")  # under its row of types
SCIO_SPECTRA = ("spectrum", "band")  # beside the blocks of raw counts
SCIO_NAMES = {"sampling_time": "time", "device_id": "instrument", "id": "scan"}


def in_rows(grid: Grid, header: Header, options: Options) -> Scans:
    block = chosen_block(header, options)
    check_channels(grid, header, header.blocks[block])
    rows = body_rows(grid, header, header.blocks[block])
    header = with_row_names(grid, header, rows)
    values, fields = split_body(grid, header, header.blocks[block], rows)
    return described(grid, header, block, values, fields, options)


def chosen_block(header: Header, options: Options) -> str:
    names = list(header.blocks)
    if options.block is None and (len(names) == 1 or set(names) & set(SCIO_SPECTRA)):
        return next((name for name in SCIO_SPECTRA if name in names), names[0])
    chosen = chosen_traces(names, options.block)
    return choose("block", None, {names[position]: names[position] for position in chosen})


def described(
    grid: Grid, header: Header, block: str, values: Array, fields: Fields, options: Options
) -> Scans:
    """The rows that are spectra, with their axis, unit, signal and metadata."""
    details = details_above(grid, header.row)
    x, start = true_axis(header.x[header.blocks[block]], values)
    kept = slice(start, spectra_end(x, values, fields[0][1] if fields else [], start))
    fields = [(heading, cells[kept]) for heading, cells in fields]

    # The corner cell may describe the axis, as in "wavelength (nm) / absorbance".
    corner = axis_label(header.cells[0]) if header.blocks[block][0] else ""
    stated = (block, corner if could_have_unit(x, corner) else "", details.get("xunits", ""))
    label = f"{block} {corner}"
    unit = next(filter(None, map(unit_in, filter(None, stated))), options.unit) or unit_implied(label, x)
    signal = pop_signal(fields) or signal_in(label) or signal_in(details.get("yunits", ""))
    if "wr_raw" in header.blocks or (
        block in SCIO_SPECTRA and "wavelengthsstart" in details
    ):  # a SCiO export
        unit, signal = "nm", "reflectance" if block in SCIO_SPECTRA else None
        fields = [(SCIO_NAMES.get(heading, heading), cells) for heading, cells in fields]
    past = {heading: cells for heading, cells in fields if is_about_past(heading)}
    return Scans(values[kept], x, unit, signal, metadata(fields, grid, options), past)


def check_channels(grid: Grid, header: Header, channels: list[int]) -> None:
    if strays := sorted(set(range(channels[0], channels[-1])) - set(channels)):
        raise NirxError(
            f"{grid.place(header.row)} has the heading {header.cells[strays[0]]!r} in column "
            f"{strays[0] + 1}, among the channels. Correct it, or move it away from them; "
            "metadata must not have a number as its name."
        )
    x = header.x[channels]
    for column, next_position in ((channels[0] - 1, 2 * x[0] - x[1]), (channels[-1] + 1, 2 * x[-1] - x[-2])):
        if 0 < column < len(header.cells) and is_spectral(x):
            below = grid.cells(header.row + 1)[column : column + 1]
            is_broken = is_lost(header.cells[column]) or header.cells[column].lower() in ("inf", "infinity")
            is_nameless = is_broken and below and "." in below[0].replace(",", ".")
            if is_nameless or abs(header.x[column] - next_position) < abs(x[1] - x[0]) / 2:
                raise NirxError(
                    f"Column {column + 1} seems to be a channel, but is headed {header.cells[column]!r}. "
                    "Write its position as the others are written, or give it a name if it is metadata."
                )


def body_rows(grid: Grid, header: Header, channels: list[int]) -> list[int]:
    """The rows of spectra: not a row of units or types, a repeated header, or a footer."""

    def is_remark(row: int) -> bool:
        first, *rest = cells = grid.cells(row)
        if len(cells) <= channels[-1] and (first.endswith(":") or first.startswith("#")):
            return True
        cells = rest if channels[0] else cells
        return all(grid.number(cell) is None and cell not in ("NA", "NaN", "nan") for cell in reversed(cells))

    def is_like_an_id(row: int, other: int) -> bool:
        """Whether two first cells differ only in their digits, as a footer and an id would not."""
        first, second = (re.sub(r"\d+", "0", grid.cell(position, 0)) for position in (row, other))
        return "0" in first and first == second

    rows = [
        row
        for row, line in enumerate(grid.lines[header.row + 1 :], start=header.row + 1)
        if line != grid.lines[header.row] and not (line.startswith("# ") and is_remark(row))
    ]
    while rows and is_remark(rows[-1]) and not (len(rows) > 1 and is_like_an_id(rows[-1], rows[0])):
        rows.pop()
    if len(rows) > 2 and is_remark(rows[0]) and all(map(ORANGE_ROLE.fullmatch, grid.cells(rows[1]))):
        del rows[1]
    # At the top, a row with only an id is a sample whose spectrum is missing.
    while (
        rows and is_remark(rows[0]) and (grid.cells(rows[0])[channels[0] :] or "#" in grid.cell(rows[0], 0))
    ):
        del rows[0]
    if not rows:
        raise NirxError("It has a header but no spectra under it. Export it again.")
    return rows


def with_row_names(grid: Grid, header: Header, rows: list[int]) -> Header:
    """R gives row names no heading, which leaves the header one cell short."""
    one_short = all(len(grid.cells(row)) == len(header.cells) + 1 for row in (rows[0], rows[-1]))
    first = grid.cell(rows[0], 0)
    names_rows = first == "1" or grid.number(first) is None
    if not (one_short and names_rows) or id_heading(header.cells[:1]):
        return header
    blocks = {name: [column + 1 for column in columns] for name, columns in header.blocks.items()}
    return replace(header, cells=["", *header.cells], blocks=blocks, x=np.append(np.nan, header.x))


def split_body(grid: Grid, header: Header, channels: list[int], rows: list[int]) -> tuple[Array, Fields]:
    """The spectra, and each column that is neither among them nor in another block."""
    first, stop, width = channels[0], channels[-1] + 1, len(header.cells)
    before, values, after = grid.split(rows, first, stop)
    for row, cells in zip(rows, after):
        if cells and any(grid.cleaned(cells[width - stop :])):
            raise NirxError(
                f"{grid.place(row)} has more cells than the header. Give each column a heading, "
                "and put quotes around cells that hold the separator."
            )
    in_blocks = {column for columns in header.blocks.values() for column in columns}
    fields = []
    for column in sorted(set(range(width)) - in_blocks):
        side, position = (before, column) if column < first else (after, column - stop)
        cells = [row[position] if position < len(row) else "" for row in side]
        fields.append((header.cells[column], grid.cleaned(cells)))
    return values, fields


def true_axis(x: Array, values: Array) -> tuple[Array, int]:
    """The axis, and how many rows under the header belong to it and are no spectra."""
    if len(values) < 2:
        return x, 0
    if not is_spectral(x) and len(x) > 5 and is_spectral(values[0]) and (np.diff(values[0]) > 0).all():
        return values[0], 1  # the channels are numbered above their positions
    return x, int(is_same_axis(x, values[0]))


def spectra_end(x: Array, values: Array, labels: list[str], start: int) -> int:
    """Where the spreadsheet's own rows begin: those named Mean or Total that are just that."""
    functions: list[Summary] = []
    for label in reversed(labels[start + 1 :][-len(SUMMARIES) :]):
        found = [f for names, f in SUMMARIES.items() if re.fullmatch(rf"(?i)({names}):?", label)]
        if not found:
            break
        functions.insert(0, found[0])
    for end in range(len(values) - len(functions), len(values)):
        expected = np.array([f(values[start:end], 0) for f in functions[end - len(values) :]])
        agrees = np.isclose(values[end:], expected, rtol=0.002, atol=5e-4) | np.isnan(values[end:])
        sums_header = np.allclose(values[end:], expected + x, rtol=1e-5)  # =SUM over a whole column
        if agrees.all() or sums_header:
            return end
    return len(values)


def pop_signal(fields: Fields) -> str | None:
    """Take out the column in which nirx writes the kind of signal."""
    for position, (heading, cells) in enumerate(fields):
        if heading == "signal" and all(cell.removeprefix("processed ") in SIGNALS for cell in cells):
            if len(kinds := set(cells)) > 1:
                raise NirxError(f"It mixes the signals {listing(sorted(kinds))}. Save each in its own file.")
            return fields.pop(position)[1][0]
    return None
