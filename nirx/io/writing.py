"""Saving spectra: netCDF keeps everything, a table what a spreadsheet can show."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError
from nirx.core.files import PathLike, atomic
from nirx.core.rows import Rows
from nirx.io import netcdf
from nirx.io.tables.plain import TABLE_SUFFIXES, write_table


def write(spectra: xr.DataArray, path: PathLike) -> None:
    """Save spectra as `.nc`, `.csv`, `.tsv` or `.xlsx`. An older file is replaced only by a complete one.

    Only netCDF keeps the record of preprocessing, and images.
    """
    rows, suffix = Rows(spectra), Path(path).suffix.lower()
    if suffix in TABLE_SUFFIXES:
        write_table(as_dataframe(rows, Path(path).stem), path)
    elif suffix == ".nc":
        with atomic(path) as scratch:
            netcdf.write(spectra, scratch)
    else:
        raise NirxError(f"Cannot write {path}: end the name in .nc (lossless), {', '.join(TABLE_SUFFIXES)}.")


def as_dataframe(rows: Rows, name: str) -> pd.DataFrame:
    """A spectrum a row: id, metadata, the kind of signal, and the channels under their position and unit."""
    if rows.is_image:
        raise NirxError("A table cannot hold an image. Save it as netCDF, with a name that ends in .nc.")
    columns = rows.columns()
    ids = columns.pop("sample") if rows.dims or "sample" in rows.coords else np.array([name])
    columns.pop("sample", None)
    if rows.axis.signal:
        if "signal" in columns:
            raise NirxError("A table keeps the kind of signal in a column 'signal'. Rename that coordinate.")
        columns["signal"] = np.full(len(ids), rows.axis.signal)
    positions = [np.format_float_positional(x, trim="-") for x in rows.axis.values]
    headings = [f"{position} {rows.axis.unit}".strip() for position in positions]
    channels = pd.DataFrame(np.asarray(rows.matrix, float), columns=headings, copy=False)
    return pd.concat([pd.DataFrame({"sample": ids} | columns), channels], axis=1)
