"""Labelled spectra from plain arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.axes import SIGNALS, UNITS
from nirx.core.errors import NirxError, check_choice
from nirx.core.frames import frame_of, numbered_specimens, upright
from nirx.core.pairing import BY_POSITION, aligned, holds_ids, index_of
from nirx.core.rows import as_new, in_order_of
from nirx.core.samples import unique_labels
from nirx.numerics.arrays import Array

ROW_DIMENSIONS = {1: (), 2: ("sample",), 3: ("y", "x")}


def spectra(
    values: ArrayLike,
    wavelength: ArrayLike | None = None,
    wavenumber: ArrayLike | None = None,
    signal: str | None = None,
    *,
    channel: ArrayLike | None = None,
    **metadata: Any,
) -> xr.DataArray:
    """Label an array or a DataFrame as spectra, so that it has the verbs of `.nir`. The values are not copied.

    Parameters
    ----------
    values : array-like or pandas.DataFrame
        One spectrum, a table (a spectrum a row) or an image (y, x, axis). Of a DataFrame, the index gives the
        ids, headings such as 1100 or "1100 nm" the axis, and any other columns the metadata.
    wavelength : array-like, optional
        The axis in nm.
    wavenumber : array-like, optional
        Or the axis in cm-1.
    signal : str, optional
        What the values are: one of `nirx.SIGNALS`, such as "absorbance" or "reflectance". It is never guessed.
    channel : array-like, optional
        Or the axis, if its unit is unknown. With no axis at all, the channels are 0, 1, 2...
    **metadata
        Each becomes a coordinate along `sample`: a value for each spectrum, or one for all. `sample=` gives
        the ids; repeated ones go to `specimen`.

    Returns
    -------
    xarray.DataArray
        The spectra.

    Examples
    --------
    >>> import nirx
    >>> da = nirx.spectra([[0.1, 0.2], [0.3, 0.5]], wavelength=[1100, 1102], sample=["a", "a"], fat=[3, 3])
    >>> da.sample.values.tolist(), da.specimen.values.tolist()
    (['a#1', 'a#2'], ['a', 'a'])
    """
    axes = {"wavelength": wavelength, "wavenumber": wavenumber, "channel": channel}
    given = {name: labels for name, labels in axes.items() if labels is not None}
    if len(given) > 1:
        raise NirxError(f"Give one axis, not {' and '.join(given)}.")
    name, labels = given.popitem() if given else ("channel", None)
    if isinstance(values, xr.DataArray) and values.ndim < 3 and set(values.dims) & set(UNITS):
        described = {str(key): v.values for key, v in values.coords.items() if v.dims == ("sample",)}
        result = spectra(
            values.to_pandas(), wavelength, wavenumber, signal, channel=channel, **described | metadata
        )
        return result.assign_attrs(values.attrs | result.attrs)
    if isinstance(values, pd.Series):
        _, name, labels, *_ = frame_of(values.to_frame().T, name, as_positions(labels))
    if not isinstance(values, pd.DataFrame):
        return labelled(values, name, labels, signal, in_one_order(metadata, None))
    frame = frame_of(upright(values), name, as_positions(labels))
    metadata = frame.metadata | in_one_order(metadata, frame.values.index)
    if "specimen" not in metadata and "sample" in metadata:
        metadata |= numbered_specimens(np.asarray(metadata["sample"]))
    result = labelled(frame.values, frame.name, frame.positions, signal, metadata)
    result.attrs = frame.carried.attrs | result.attrs
    result.coords.variables[frame.name].encoding |= frame.carried.encoding
    if (index := frame.values.index).dtype.kind in "iu" and not holds_ids(index):
        return in_order_of(result, result["sample"].values[index.argsort()])
    return result


def as_positions(labels: ArrayLike | None) -> Array | None:
    return None if labels is None else np.atleast_1d(labels)


def in_one_order(metadata: Mapping[str, Any], rows: pd.Index | None) -> dict[str, Any]:
    """Labelled metadata in the order of the table's `rows`, or else of the ids or the first labelled column."""
    indexes = {key: index for key, given in metadata.items() if (index := index_of(given)) is not None}
    indexes = {
        key: index for key, index in indexes.items() if np.ndim(metadata[key]) == 1 and key not in ("y", "x")
    }
    ids = metadata.get("sample", rows)
    if rows is None:
        rows = indexes.get("sample", next(iter(indexes.values()), None))
    result = dict(metadata)
    for key, index in sorted(indexes.items(), key=lambda item: item[0] != "sample"):
        assert rows is not None
        given, names = metadata[key], np.asarray(result.get("sample", ids), str)
        of_the_ids = key != "sample" and holds_ids(index) and np.isin(np.asarray(index, str), names).any()
        if of_the_ids and not (index is not rows and index.equals(rows)):
            result[key] = aligned(given, {"sample": names})
        elif index.equals(rows):
            result[key] = np.asarray(given)
        elif index.is_unique and rows.isin(index).all():
            result[key] = np.asarray(given)[index.get_indexer(rows)]
        elif len(index) == len(rows) and not any(
            one.equals(pd.RangeIndex(len(one))) for one in (index, rows)
        ):
            raise NirxError(f"The values of {key!r} have another index than the rest.", BY_POSITION)
    return result


def labelled(
    values: Any, name: str, labels: ArrayLike | None, signal: str | None, metadata: Mapping[str, Any]
) -> xr.DataArray:
    """`spectra`, for metadata whose names need not be Python keywords."""
    values = numeric(values)
    labels = np.arange(values.shape[-1]) if labels is None else np.asarray(labels)
    if labels.shape != values.shape[-1:]:
        raise NirxError(
            f"The {name} axis has {labels.size} values but each spectrum has {values.shape[-1]}. "
            "Spectra go in rows: if yours are in columns, pass values.T."
        )
    if signal is not None:
        check_choice("signal", signal, SIGNALS)
    dims, shape = ROW_DIMENSIONS[values.ndim], values.shape[:-1]
    coords: dict[str, Any] = {}
    if values.ndim == 2:
        metadata = with_unique_labels(metadata, len(values))
    for key, given in metadata.items():
        column = np.asarray(given)
        if key in UNITS:
            raise NirxError(f"{key!r} is the name of a spectral axis. Give that column another name.")
        if column.ndim == 1 and key in dims and len(column) == shape[dims.index(key)]:
            coords[key] = column
        elif column.shape in (shape, ()):
            coords[key] = (dims, column if column.shape == shape else np.full(shape, column))
        else:
            raise NirxError(
                f"{key!r} has {column.size} values for {np.prod(shape)} spectra. Give one for each."
            )
    coords[name] = (name, labels, {"units": UNITS[name]} if UNITS[name] else {})
    result = xr.DataArray(values, coords, (*dims, name), attrs={"signal": signal} if signal else {})
    return as_new(result)


def numeric(values: Any) -> Any:
    """`values` as an array of real numbers; a dask array stays lazy."""
    try:
        if np.ma.isMaskedArray(values):
            values = values.astype(float).filled(np.nan)
        array = values if hasattr(values, "dask") else np.asarray(values)
        array = array if array.dtype.kind in "fiuc" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise NirxError(f"Spectra must be numbers, in rows of equal length: {error}") from error
    if array.ndim not in ROW_DIMENSIONS or array.dtype.kind == "c":
        raise NirxError(
            f"Spectra must be real numbers in 1, 2 or 3 dimensions, not {array.dtype} in {array.ndim}. "
            "Give one spectrum, a table (sample, axis) or an image (y, x, axis)."
        )
    return array


def with_unique_labels(metadata: Mapping[str, Any], n_rows: int) -> dict[str, Any]:
    ids = np.asarray(metadata.get("sample", np.arange(n_rows)))
    if ids.shape != (n_rows,):
        raise NirxError(f"'sample' has {ids.size} ids for {n_rows} spectra. Give one for each.")
    rest = {key: column for key, column in metadata.items() if key != "sample"}
    if len(pd.unique(ids)) == n_rows:
        return {"sample": ids, **rest}
    return {"sample": unique_labels(ids), "specimen": ids, **rest}
