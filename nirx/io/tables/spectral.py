"""Spectra from a text file or a sheet."""

import warnings
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from nirx.io.content import decoded
from nirx.io.scans import Options, Scans, check_size
from nirx.io.tables.columns import in_columns
from nirx.io.tables.exports import export_in, read_export
from nirx.io.tables.grid import ALL_DIGITS, Grid, text_grid
from nirx.io.tables.layout import Header, is_in_range
from nirx.io.tables.matrix import in_matrix
from nirx.io.tables.readings import find_axis
from nirx.io.tables.rows import check_channels, described, in_rows
from nirx.io.tables.workbooks import is_workbook, sheet_grid

LARGE = 5 * 2**20  # bytes from which pandas reads a file on several cores
PREVIEW_LINES = 12


def read(path: Path, options: Options) -> list[Scans]:
    if path.stat().st_size >= LARGE and options.encoding is None and options.block is None:
        with suppress(ValueError):  # whatever is not clean gets the full treatment, and its messages
            return [clean_table(path, options)]
    if is_workbook(path):
        return [in_grid(sheet_grid(path, options, of_spectra=True), options)]
    text, is_guess = decoded(path, options.encoding)
    if export := export_in(text):
        return [read_export(export, options, in_grid)]
    grid = text_grid(text, options.decimal, of_spectra=True)
    grid.is_encoding_guessed = is_guess
    return [in_grid(grid, options)]


def in_grid(grid: Grid, options: Options) -> Scans:
    axis = find_axis(grid, options)
    if axis is None:
        return in_matrix(grid, options)
    return in_rows(grid, axis, options) if isinstance(axis, Header) else in_columns(grid, axis, options)


def clean_table(path: Path, options: Options) -> Scans:
    """The quick way with one header line and then only complete spectra. Raises ValueError for any other."""
    with path.open(encoding="utf-8-sig") as file:
        preview = text_grid("".join(islice(file, PREVIEW_LINES)), options.decimal, of_spectra=True)
    header = find_axis(preview, options)
    if not isinstance(header, Header) or preview.line_numbers[header.row] != 1 or len(header.blocks) > 1:
        raise ValueError("not one header line")
    ((block, channels),), width = header.blocks.items(), len(header.cells)
    if {line.count(preview.delimiter) + 1 for line in preview.lines} != {width}:
        raise ValueError("rows of different lengths")
    is_doubtful = len(channels) == width or (preview.number(preview.cell(1, 0)) or 0) >= 150
    if is_doubtful and not options.layout and not is_in_range(header.positions, block):
        raise ValueError("only the whole table shows whether the spectra are columns")
    check_channels(preview, header, channels)
    check_size(8 * width * len(preview) * path.stat().st_size / sum(map(len, preview.lines)))
    others = [*range(channels[0]), *range(channels[-1] + 1, width)]
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table = pd.read_csv(
            path.resolve(),
            sep=preview.delimiter,
            decimal=preview.decimal,
            header=0,
            names=range(width),
            converters=dict.fromkeys(others, str),  # with dtype=, pandas makes a Series of every column
            na_filter=False,
            **ALL_DIGITS,
        )
    values = table.iloc[:, channels[0] : channels[-1] + 1].to_numpy()
    fields = [(header.cells[column], preview.cleaned(table[column].tolist())) for column in others]
    if values.dtype.kind not in "fi" or np.isnan(values[:, -1]).any():
        raise ValueError("a channel is missing or holds text")
    text = "".join("".join(cells) for _, cells in fields)
    if (values[:, 0] == header.x[channels[0]]).any() or "\n" in text or '"' in text:
        raise ValueError("perhaps a repeated header, or quotes that pandas takes differently")
    values.flags.writeable = True  # pandas guards a table that nobody else has, and a copy costs a third more
    return described(preview, header, block, values, fields, options)
