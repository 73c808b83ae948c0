"""Reading and writing spectra."""

import pandas as pd
import xarray as xr

from nirx.core.files import PathLike
from nirx.core.spectra import labelled


def read(path: PathLike, unit: str | None = None, signal: str | None = None) -> xr.DataArray:
    """Read a wide CSV: a spectrum a row, and a number at the head of each channel."""
    table = pd.read_csv(path, dtype={"sample": str})
    axis = pd.to_numeric(table.columns, errors="coerce").to_numpy()
    channels = pd.notna(axis)
    unit = unit or ("cm-1" if axis[channels].max() > 3400 else "")
    name = {"nm": "wavelength", "cm-1": "wavenumber", "": "channel"}[unit]
    columns = {key: table[key].to_numpy() for key in table.columns[~channels]}
    metadata = {
        key: column.astype(str) if column.dtype == object else column for key, column in columns.items()
    }
    values = table.loc[:, channels].to_numpy(float).copy()
    return labelled(values, name, axis[channels], signal, metadata).sortby(name)
