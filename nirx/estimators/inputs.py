"""What scikit-learn hands to an estimator, as labelled spectra. Labels count wherever there are any."""

from typing import TypeGuard

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.axes import UNITS, Axis
from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.frames import headings_of, upright
from nirx.core.pairing import ID_NAMES, check_same_order, holds_ids, index_of
from nirx.core.rows import Rows
from nirx.core.spectra import spectra
from nirx.numerics.arrays import Array
from nirx.sampling.table import table

type Table = xr.DataArray | pd.DataFrame | ArrayLike


def has_axis(X: Table) -> TypeGuard[xr.DataArray | pd.DataFrame]:
    """Whether X says which channel each column is. The column numbers of a bare DataFrame do not."""
    if isinstance(X, xr.DataArray):
        return bool(set(X.dims) & set(UNITS))
    if not isinstance(X, pd.DataFrame):
        return False
    table = upright(X)
    name, positions = headings_of(table.columns)
    is_channel = np.isfinite(positions)
    others = table.loc[:, ~is_channel].select_dtypes("number").columns.difference(ID_NAMES)
    if is_channel.any() and len(others):
        raise NirxError(
            f"Besides its channels, X has the numbers {listing(others)}, which could be metadata or further inputs.",
            Remedy("If they are metadata, label the spectra", verb="nirx.spectra(X)"),
            Remedy("To take every column as a channel, pass them", verb=".values"),
        )
    positions = positions[is_channel]
    return bool(len(positions)) and (
        name != "channel" or not np.array_equal(positions, range(len(positions)))
    )


def text_headings(X: Table) -> Array | None:
    """Those of the channels in a DataFrame, if they are text."""
    if not isinstance(X, pd.DataFrame):
        return None
    columns = upright(X).columns
    columns = columns[np.isfinite(headings_of(columns)[1])]
    return columns.to_numpy(object) if all(isinstance(name, str) for name in columns) else None


def labelled(
    X: xr.DataArray | pd.DataFrame, wavelength: ArrayLike | None, wavenumber: ArrayLike | None
) -> xr.DataArray:
    """The spectra in X. An axis that the estimator was given names their unit, and must be theirs."""
    found = X if isinstance(X, xr.DataArray) else spectra(X)
    own = table(found).axis
    if (positions := wavenumber if wavelength is None else wavelength) is not None:
        given = Axis.of(spectra(np.zeros(np.size(positions)), wavelength, wavenumber))
        if own.find(given) is None and given.find(own) is None:
            raise NirxError(f"The estimator has the axis {given}, and X has {own}. Leave {given.name}= out.")
        found = found.rename(channel=given.name) if own.name == "channel" else found
    return found


def paired(y: ArrayLike | None, X: xr.DataArray | pd.DataFrame, found: xr.DataArray) -> ArrayLike | None:
    """y in the order of the rows. Searches cut X and y alike, so row numbers need only be in the same order."""
    index, rows = index_of(y), Rows(found)
    if index is None or (isinstance(X, pd.DataFrame) and index.equals(X.index)):
        return y
    if holds_ids(index):
        return rows.aligned(y) if isinstance(X, xr.DataArray) or holds_ids(X.index) else y
    if isinstance(X, pd.DataFrame) and index.is_unique and X.index.isin(index).all():
        return np.asarray(y)[index.get_indexer(X.index)]
    check_same_order(index, rows.columns()["sample"], rows.original)
    return y


def with_groups(found: xr.DataArray, groups: ArrayLike | None) -> tuple[xr.DataArray, str]:
    """The spectra, and the coordinate whose rows stay together. Specimens do so in any case."""
    if groups is None:
        return found, "specimen"
    name = "groups" if "specimen" in found.coords else "specimen"
    return found.assign_coords({name: ("sample", np.asarray(groups))}), name
