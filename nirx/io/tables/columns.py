"""A table with a spectrum in each column, as instruments export them."""

import re

import numpy as np

from nirx.core.axes import NM_TIMES_WAVENUMBER
from nirx.core.errors import NirxError
from nirx.io.labels import signal_in, unit_implied, unit_in, year_first_time
from nirx.io.scans import Metadata, Options, Scans, damaged
from nirx.io.tables.cells import is_lost
from nirx.io.tables.grid import Grid
from nirx.io.tables.layout import AXIS_HEADING, COUNTER, UNIT, Column, is_same_axis
from nirx.io.tables.metadata import Fields, details_above, metadata
from nirx.io.tables.record import Cells, is_about_past
from nirx.io.tables.traces import chosen_traces, signal_of
from nirx.numerics.arrays import Array

COUNTS_ROWS = re.compile(rf"(?i)\W*({COUNTER}|index)\W*")
OTHER_AXIS = re.compile(rf"(?i)\W*(wave.?(length|number)|raman.?shift)s?\W*({UNIT})?\W*")


def in_columns(grid: Grid, axis: Column, options: Options) -> Scans:
    details, x = details_above(grid, axis.rows.start), axis.positions
    places, values = split_body(grid, axis, details)
    kept, fields = without_other_axes(x, values, heading_rows(grid, axis, places))
    titles = [" ".join(cells[column] for _, cells in fields).strip() for column in range(len(kept))]
    if not fields and axis.label:  # a heading that spaces or comment signs have cut up
        titles = [" ".join(grid.cells(axis.rows.start - 1)).replace(axis.label, "")] * len(kept)
    chosen = chosen_traces(titles, options.block)
    kept, titles = [kept[column] for column in chosen], [titles[column] for column in chosen]

    unit = unit_in(axis.label) or unit_in(details.get("xunits", "")) or options.unit
    signal = signal_in(details.get("yunits", "")) or signal_of(titles, options.signal)
    columns = scan_details(details)
    if len(kept) > 1:
        fields = [(heading, [cells[column] for column in chosen]) for heading, cells in fields]
        # A row of units says the same of every spectrum.
        fields = [(heading, cells) for heading, cells in fields if not is_units(heading, cells, len(fields))]
        columns |= metadata(fields, grid, options, by_row=False)
    past = past_rows(grid, axis, [places[column] for column in kept])
    return Scans(values[kept], x, unit or unit_implied(axis.label, x), signal, columns, past)


def past_rows(grid: Grid, axis: Column, places: list[int]) -> Cells:
    """What nirx says was done, if one of its tables has been turned on its side."""
    past = {}
    for row in range(axis.rows.start):
        if is_about_past(heading := grid.cell(row, axis.index)):
            cells = grid.cells(row)
            past[heading] = [cells[place] if place < len(cells) else "" for place in places]
    return past


def is_units(heading: str, cells: list[str], n_rows: int) -> bool:
    under_names = n_rows > 1 and unit_in(heading)
    return len(set(cells)) == 1 and bool(under_names or is_lost(cells[0]) or signal_in(cells[0]))


def split_body(grid: Grid, axis: Column, details: dict[str, str]) -> tuple[list[int], Array]:
    """The columns that hold spectra, and their values with a spectrum a row."""
    rows = axis.rows
    width = max(len(grid.cells(row)) for row in (rows[0], rows[len(rows) // 2], rows[-1]))
    if rows.start:  # the last spectrum may lack the very values that were looked at
        width = max(
            width, min(len(grid.cells(rows.start - 1)), grid.lines[rows[0]].count(grid.delimiter) + 1)
        )
    if rows.stop < len(grid) and grid.number(grid.cell(rows.stop, 0)) is not None:
        raise damaged(f"{grid.place(rows.stop).lower()} is not complete")
    check_neighbours(grid, axis, width)
    if (unplaced := np.flatnonzero(np.isnan(axis.positions))).size:
        raise misplaced(grid, rows[unplaced[0]], axis)
    first = next(
        place for place in range(axis.index + 1) if place == axis.index or is_spectrum(grid, rows, place)
    )
    sides = [side for side in (range(first, axis.index), range(axis.index + 1, width)) if side]
    if not sides:
        raise NirxError("It has an axis, but no spectra beside it. Export it again.")
    pieces = [grid.split(rows, side.start, side.stop) for side in sides]
    extra = (cells[width - sides[-1].stop :] for cells in pieces[-1][2])
    if longer := [row for row, cells in zip(rows, extra) if any(grid.cleaned(cells))]:
        raise NirxError(f"{grid.place(longer[0])} has more cells than the others. Correct or remove them.")
    claimed = details.get("npoints") or details.get("nrofdatapoints") or ""
    if claimed.isdecimal() and int(claimed) != len(rows):
        raise damaged(f"it claims {claimed} points, but has {len(rows)}")
    return [place for side in sides for place in side], np.hstack([numbers for _, numbers, _ in pieces]).T


def is_spectrum(grid: Grid, rows: range, place: int) -> bool:
    """Before the axis there may be a name, or a count of the rows."""
    numbers = [number for row in rows if (number := grid.number(grid.cell(row, place))) is not None]
    counts = all(map(float.is_integer, numbers)) and set(np.diff(numbers)) in ({0}, {1}, {-1})
    return 2 * len(numbers) > len(rows) and not counts


def check_neighbours(grid: Grid, axis: Column, width: int) -> None:
    """A first or last channel with a broken position must not pass for a heading or a footer."""
    for row in (axis.rows.start - 1, axis.rows.stop):
        cells = grid.cells(row) if 0 < row < len(grid) else []
        position, values = grid.cell(row, axis.index) if cells else "", cells[axis.index + 1 :]
        if axis.index == width - 1:
            values = cells[: axis.index]
        is_whole = len(cells) == width or len(values) == width - 1
        if is_whole and None not in map(grid.number, values):
            names_spectra = row < axis.rows.start and not position and all(map(str.isdecimal, values))
            if (is_lost(position) or re.search(r"(?i)\d\d|^-?inf(inity)?$", position)) and not names_spectra:
                raise misplaced(grid, row, axis)


def misplaced(grid: Grid, row: int, axis: Column) -> NirxError:
    position = grid.cell(row, axis.index)
    return NirxError(f"{grid.place(row)} has {position!r} as its position. Correct or remove it.")


def heading_rows(grid: Grid, axis: Column, places: list[int]) -> Fields:
    """The rows just above the numbers that have a cell for the spectra, each with its own heading."""
    fields: Fields = []
    n_spectra, width = len(places), max(axis.index, places[-1]) + 1
    for row in reversed(range(axis.rows.start)):
        cells = grid.cells(row)
        if grid.delimiter == " " and len(cells) == width + 1 and not cells[0].strip("#%"):
            del cells[0]  # the sign of a comment
        one_short = grid.lines[row].count(grid.delimiter) == width - 2 and n_spectra > 1 and not fields
        if one_short and not AXIS_HEADING.search(cells[0]):
            cells = ["", *cells]  # R gives row names no heading
        padded = cells + [""] * width
        names = [padded[place] for place in places]
        if len(cells) > width or (fields and cells[0].endswith(":") and not all(names)):
            break
        if n_spectra > 1 and not fields and not any(names) and row and len(grid.cells(row - 1)) == width:
            continue  # the axis' label has a row to itself, below the names
        if 2 * sum(map(bool, names)) < n_spectra - 1 or not any(names):
            break
        if fields and len(cells) <= 2 and (n_spectra > 1 or not unit_in(fields[0][0])):  # "key, value"
            break
        fields.insert(0, (padded[axis.index], names))
    return fields


def without_other_axes(x: Array, values: Array, above: Fields) -> tuple[list[int], Fields]:
    """Some exports repeat the axis for each spectrum, give it in both units, or count the channels."""
    starts = values[:, :1] / [x[0], NM_TIMES_WAVENUMBER / x[0]]
    suspects = np.flatnonzero(np.isclose(starts, 1, rtol=0.05).any(axis=1))
    axes = {int(column) for column in suspects if is_same_axis(x, values[column])}
    headed = [(column, cell, heading) for heading, cells in above for column, cell in enumerate(cells)]
    repeats = {column for column, cell, heading in headed if cell == heading and OTHER_AXIS.fullmatch(cell)}
    for column in axes | repeats:
        shift = np.abs(values[column] - x).max()
        if 0.05 * np.abs(np.diff(x)).min() < shift and (shift <= 0.01 * x.max() or column in repeats):
            raise NirxError("Its spectra have axis columns that differ. Save each spectrum in its own file.")
    skipped = axes | {
        column for column, cell, _ in headed if COUNTS_ROWS.fullmatch(cell) or OTHER_AXIS.fullmatch(cell)
    }
    kept = [column for column in range(len(values)) if column not in skipped] or [0]
    fields = []
    for heading, cells in above:
        left = [heading, *cells]  # a name may stand over the spectrum's own axis
        names = [cells[column] or (left[column] if axes else "") for column in kept]
        fields.append(("" if axes and not cells[0] else heading, names))
    return kept, fields


def scan_details(details: dict[str, str]) -> dict[str, Metadata]:
    instrument = details.get("modelname") or details.get("spectrometerdatasystem")
    date = details.get("datadatetime") or details.get("hostdatetime") or ""
    if "xunits" in details:  # JASCO follows JCAMP-DX, where the year comes first
        date = f"{details.get('date', '')} {details.get('time', '')}"
    elif not re.match(r"\d{4}", date):
        date = ""
    return {"instrument": instrument, "time": year_first_time(date)}
