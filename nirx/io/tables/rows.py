"""A table with a spectrum in each row."""

import re

import numpy as np
from nirx.core.errors import NirxError, listing
from nirx.core.spectra import SIGNALS
from nirx.io.labels import signal_in, unit_implied, unit_in
from nirx.io.scans import Options, Scans, choose
from nirx.io.tables.grid import Grid
from nirx.io.tables.layout import (
    AXIS_HEADING,
    Header,
    is_same_axis,
    is_spectral,
)
from nirx.io.tables.metadata import details_above, metadata
from nirx.numerics.arrays import Array

SUMMARIES = {
    "total|totals|sum": np.sum,
    "mean|average|avg": np.mean,
    "median": np.median,
    "min|minimum": np.min,
    "max|maximum": np.max,
    "sd|std|stdev": lambda values, axis: np.std(values, axis, ddof=min(1, len(values) - 1)),
}
SCIO_NAMES = {"sampling_time": "time", "device_id": "instrument", "id": "scan"}


def in_rows(grid: Grid, header: Header, options: Options) -> Scans:
    details = details_above(grid, header.row)
    is_scio = "spectrum" in header.blocks and ("wr_raw" in header.blocks or "wavelengthsstart" in details)
    preferred = next((name for name in ("spectrum", "band") if name in header.blocks), None)
    wanted = (options.block or preferred) if len(header.blocks) > 1 else None
    block = choose("block", wanted, {name: name for name in header.blocks})
    channels, headings = header.blocks[block], header.cells
    check_channels(grid, header, channels)
    x, rows = header.x[channels], body_rows(grid, header, channels)
    if all(len(grid.cells(row)) == len(headings) + 1 for row in (rows[0], rows[-1])) and channels[
        -1
    ] + 1 == len(headings):
        if grid.number(grid.cell(rows[0], 0)) is None or grid.cell(rows[0], 0) == "1":
            headings, channels = (
                ["", *headings],
                [column + 1 for column in channels],
            )  # R gives row names no heading
    first, stop = channels[0], channels[-1] + 1
    before, values, after = grid.split(rows, first, stop)
    skipped = {column for columns in header.blocks.values() for column in columns}
    cells = [(heading, [row[column] for row in before]) for column, heading in enumerate(headings[:first])]
    cells = [pair for column, pair in enumerate(cells) if len(header.blocks) == 1 or column not in skipped]
    for column in range(stop, stop + max(map(len, after))):
        if column not in skipped:
            texts = [row[column - stop] if column - stop < len(row) else "" for row in after]
            if column >= len(headings) and any(texts):
                raise NirxError(
                    f"{grid.place(rows[next(i for i, text in enumerate(texts) if text)])} has more cells than the "
                    "header. Give each column a heading, and put quotes around cells that hold the separator."
                )
            cells.append((headings[column] if column < len(headings) else "", texts))
    start = 0
    if not is_spectral(x) and len(x) > 5 and is_spectral(values[0]) and (np.diff(values[0]) > 0).all():
        x, start = values[0], 1  # the channels are numbered above their positions
    start += len(values) > start + 1 and is_same_axis(x, values[start])
    kept = slice(start, spectra_end(values, cells[0][1] if cells else [], start))
    cells = [(heading, texts[kept]) for heading, texts in cells]
    signal = stated_signal(cells)
    corner = " ".join(
        [block, *(heading for heading in headings[: min(first, 1)] if AXIS_HEADING.search(heading))]
    )
    unit = unit_in(corner) or unit_in(details.get("xunits", "")) or options.unit or unit_implied(corner, x)
    signal = signal or signal_in(corner) or signal_in(details.get("yunits", ""))
    if is_scio:
        unit, signal = "nm", "reflectance" if block == "spectrum" else None
        cells = [(SCIO_NAMES.get(heading, heading), texts) for heading, texts in cells]
    return Scans(values[kept], x, unit, signal, metadata(cells, grid.decimal, options))


def check_channels(grid: Grid, header: Header, channels: list[int]) -> None:
    if strays := sorted(set(range(channels[0], channels[-1])) - set(channels)):
        raise NirxError(
            f"{grid.place(header.row)} has the heading {header.cells[strays[0]]!r} in column {strays[0] + 1}, among "
            "the channels. Correct it, or move it away from them; metadata must not have a number as its name."
        )
    other_mark = "," if grid.decimal == "." else "."
    if re.fullmatch(rf"\D*[1-9]\d?[{other_mark}]\d{{3}}\D*", last := header.cells[channels[-1]]):
        raise NirxError(
            f"The heading {last!r} could have decimals or thousands, as the values have the decimal mark "
            f"{grid.decimal!r}. Write the headings with that mark, and with none for thousands."
        )


def body_rows(grid: Grid, header: Header, channels: list[int]) -> list[int]:
    """The rows of spectra: not a row of units or types, a repeated header, or a footer."""

    def is_remark(row: int) -> bool:
        cells = grid.cells(row)
        if len(cells) <= channels[-1] and (cells[0].endswith(":") or cells[0].startswith("#")):
            return True
        return all(
            grid.number(cell) is None for cell in reversed(cells[len(cells) > 1 or bool(channels[0]) :])
        )

    rows = [row for row in range(header.row + 1, len(grid)) if grid.lines[row] != grid.lines[header.row]]
    while rows and is_remark(rows[-1]):
        rows.pop()
    while (
        rows
        and is_remark(rows[0])
        and (grid.cells(rows[0])[channels[0] :] or grid.cell(rows[0], 0)[:1] == "#")
    ):
        if {cell.lower() for cell in grid.cells(rows[0])[channels[0] :]} & {"na", "nan"}:
            break
        del rows[0]
    if not rows:
        raise NirxError("It has a header but no spectra under it. Export it again.")
    return rows


def spectra_end(values: Array, labels: list[str], start: int) -> int:
    """Where the spreadsheet's own rows begin: those named Mean or Total that are just that."""
    functions = []
    for label in reversed(labels[start + 1 :]):
        found = [f for names, f in SUMMARIES.items() if re.fullmatch(rf"(?i)({names}):?", label)]
        if not found:
            break
        functions.insert(0, found[0])
    for end in range(len(values) - len(functions), len(values)):
        expected = np.array([f(values[start:end], 0) for f in functions[end - len(values) :]])
        if (np.isclose(values[end:], expected, rtol=0.01, atol=5e-4) | np.isnan(values[end:])).all():
            return end
    return len(values)


def stated_signal(cells: list[tuple[str, list[str]]]) -> str | None:
    """Take out the column in which nirx writes the kind of signal."""
    for position, (heading, texts) in enumerate(cells):
        if heading == "signal" and all(text.removeprefix("processed ") in SIGNALS for text in texts):
            if len(kinds := set(texts)) > 1:
                raise NirxError(
                    f"It mixes the signals {listing(sorted(kinds))}. Save each kind in its own file."
                )
            return cells.pop(position)[1][0]
    return None
