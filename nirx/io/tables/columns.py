"""A table with a spectrum in each column, as instruments export them."""

import re
from typing import Any

import numpy as np
from nirx.core.errors import NirxError
from nirx.io.labels import signal_in, unit_implied, unit_in, year_first_time
from nirx.io.scans import Options, Scans, choose, damaged
from nirx.io.tables.grid import Grid
from nirx.io.tables.layout import (
    AXIS_HEADING,
    Column,
    is_same_axis,
    runs_one_way,
)
from nirx.io.tables.metadata import details_above, metadata
from nirx.numerics.arrays import Array

RAW_TRACE = re.compile(
    r"(?i)(reference|sample|dark|white)[ _](signal|raw|counts)|^(intensity|reference|dark)\b\D*$"
)


def in_columns(grid: Grid, axis: Column, options: Options) -> Scans:
    start = axis.rows.start
    width = max(len(grid.cells(row)) for row in (start, axis.rows[len(axis.rows) // 2], axis.rows[-1]))
    if axis.rows.stop < len(grid) and grid.number(grid.cell(axis.rows.stop, axis.index)) is not None:
        raise damaged(f"{grid.place(axis.rows.stop).lower()} has a position but no value")
    _, numbers, after = grid.split(axis.rows, axis.index, width)
    if longer := [row for row, cells in zip(axis.rows, after) if any(cells)]:
        raise NirxError(f"{grid.place(longer[0])} has more cells than the others. Correct or remove them.")
    if width < axis.index + 2 or np.isnan(numbers[:, 0]).any():
        raise NirxError("A row has a position but no values, or the reverse. Complete or remove it.")
    x, values = numbers[:, 0], numbers[:, 1:].T
    above = heading_rows(grid, axis, width)
    details = details_above(grid, start)
    claimed = details.get("npoints") or details.get("nrofdatapoints") or ""
    if claimed.isdecimal() and int(claimed) != len(x):
        raise damaged(f"it claims {claimed} points, but has {len(x)}")
    kept, above = without_other_axes(x, values, above)
    titles = [" ".join(texts[column] for _, texts in above).strip() for column in range(len(kept))]
    if len(kept) > 1 and (traces := one_scan_traces(titles)):
        results = [title for title in traces if signal_in(title) and not RAW_TRACE.search(title)]
        chosen = choose("block", options.block or next(iter(results), None), traces)
        kept, titles = [kept[chosen]], [titles[chosen]]
    last_line = " ".join(grid.cells(start - 1)) if start and (len(kept) == 1 or not above) else ""
    label = " ".join([*(heading for heading, _ in above), last_line])
    unit = unit_in(axis.heading) or unit_in(details.get("xunits", "")) or unit_in(label)
    signals = {signal_in(title) or signal_in(last_line if len(values) == 1 else "") for title in titles}
    signals = {signals.pop()} if len(signals) == 1 else {None}
    signal = signal_in(details.get("yunits", "")) or signals.pop()
    columns = scan_details(details) | (
        metadata(above, grid.decimal, options, by_row=False) if len(kept) > 1 else {}
    )
    return Scans(values[kept], x, unit or options.unit or unit_implied(label, x), signal, columns)


def heading_rows(grid: Grid, axis: Column, width: int) -> list[tuple[str, list[str]]]:
    """The rows just above the numbers that have a cell for the spectra, each with its own heading."""
    rows: list[tuple[str, list[str]]] = []
    for row in reversed(range(axis.rows.start)):
        cells = grid.cells(row)
        if (
            len(cells) == width - 1
            and not rows
            and width > 2
            and cells[0]
            and not AXIS_HEADING.search(cells[0])
        ):
            cells = ["", *cells]  # R gives row names no heading
        texts = (cells + [""] * width)[axis.index + 1 : width]
        if len(cells) > width or 2 * sum(map(bool, texts)) < len(texts) - 1 or not any(texts):
            break
        rows.insert(0, (cells[axis.index], texts))
        if width - axis.index == 2:  # above one spectrum, more rows are details of the export
            break
    return rows


def without_other_axes(
    x: Array, values: Array, above: list[tuple[str, list[str]]]
) -> tuple[list[int], list[tuple[str, list[str]]]]:
    """Some exports give each spectrum its own axis column, or give the axis in both units."""
    suspects = np.flatnonzero(
        np.isclose(values[:, 0], x[0], rtol=0.05) | np.isclose(values[:, 0] * x[0], 1e7, rtol=0.05)
    )
    axes = {
        int(column) for column in suspects if is_same_axis(x, values[column]) and runs_one_way(values[column])
    }
    step = np.abs(np.diff(x)).min()
    for column in axes:
        if np.allclose(values[column], x, rtol=0.01) and not np.allclose(
            values[column], x, rtol=0, atol=0.05 * step
        ):
            raise NirxError("Its spectra have axis columns that differ. Save each spectrum in its own file.")
    kept = [column for column in range(len(values)) if column not in axes] or [0]
    rows = []
    for heading, texts in above:
        left = [heading, *texts]  # a name may stand over the spectrum's own axis
        rows.append(
            (heading, [texts[c] or (left[c] if axes and (c == 0 or c - 1 in axes) else "") for c in kept])
        )
    return kept, rows


def one_scan_traces(titles: list[str]) -> dict[str, int]:
    """The columns, if they are different signals of one scan, as in a NIRscan export."""
    kinds = ["raw" if RAW_TRACE.search(title) else signal_in(title) for title in titles]
    differ = all(kinds) and len(set(kinds)) > 1 and len(set(titles)) == len(titles)
    return {title: column for column, title in enumerate(titles)} if differ else {}


def scan_details(details: dict[str, str]) -> dict[str, Any]:
    instrument = details.get("modelname") or details.get("spectrometerdatasystem")
    date = details.get("datadatetime") or details.get("hostdatetime") or ""
    if "xunits" in details:  # JASCO follows JCAMP-DX, where the year comes first
        date = f"{details.get('date', '')} {details.get('time', '')}"
    elif not re.match(r"\d{4}", date):
        date = ""
    return {"instrument": instrument, "time": year_first_time(date)}
