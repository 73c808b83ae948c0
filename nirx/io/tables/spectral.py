"""Spectra from a text file or a sheet."""

from pathlib import Path

from nirx.io.scans import Options, Scans
from nirx.io.tables.columns import in_columns
from nirx.io.tables.layout import Header, find_axis
from nirx.io.tables.rows import in_rows
from nirx.io.tables.workbooks import read_grid


def read(path: Path, options: Options) -> list[Scans]:
    grid = read_grid(path, options, of_spectra=True)
    axis = find_axis(grid, options.layout, options.id_column)
    return [in_rows(grid, axis, options) if isinstance(axis, Header) else in_columns(grid, axis, options)]
