"""Labelled spectra from plain arrays."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.axes import UNITS, Axis
from nirx.core.errors import NirxError, check_choice
from nirx.core.samples import aligned
from nirx.numerics.arrays import Array

SIGNALS = (
    "absorbance",
    "reflectance",
    "reflectance_percent",
    "transmittance",
    "transmittance_percent",
    "kubelka_munk",
    "single_beam",
    "counts",
)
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
    """Label one spectrum, a table (a spectrum a row) or an image (y, x, axis). The values are not copied.

    Give `wavelength` in nm, `wavenumber` in cm-1, or `channel` when the unit is unknown. Every other
    keyword becomes a coordinate along `sample`. Repeated ids in `sample=` go to `specimen`.

    >>> da = spectra([[0.1, 0.2], [0.3, 0.5]], wavelength=[1100, 1102], sample=["a", "a"], fat=[3, 3])
    >>> da.sample.values.tolist(), da.specimen.values.tolist()
    (['a#1', 'a#2'], ['a', 'a'])
    """
    axes = {"wavelength": wavelength, "wavenumber": wavenumber, "channel": channel}
    given = {name: labels for name, labels in axes.items() if labels is not None}
    if len(given) > 1:
        raise NirxError(f"Give one axis, not {' and '.join(given)}.")
    name, labels = given.popitem() if given else ("channel", None)
    return labelled(values, name, labels, signal, metadata)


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
    ids = metadata.get("sample") if values.ndim == 2 else None
    if values.ndim == 2:
        metadata = with_unique_labels(metadata, len(values))
    for key, given in metadata.items():
        is_labelled = isinstance(given, pd.Series | xr.DataArray) and key != "sample" and ids is not None
        column = by_label(given, ids) if is_labelled else np.asarray(given)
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
    Axis.of(result)  # refuses a faulty axis now, not at the first verb
    return result


def by_label(values: pd.Series | xr.DataArray, ids: Any) -> Array:
    """Values that are labelled with these ids go to their own rows. Other labels say nothing of the order."""
    index = values.index if isinstance(values, pd.Series) else values.indexes.get("sample")
    same_table = isinstance(ids, pd.Series) and index is not None and index.equals(ids.index)
    if index is None or same_table or not index.astype(str).isin(np.asarray(ids).astype(str)).any():
        return np.asarray(values)
    return aligned(values, np.asarray(ids))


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
    if pd.Index(ids).is_unique:
        return {"sample": ids, **rest}
    return {"sample": unique_labels(ids), "specimen": ids, **rest}


def unique_labels(ids: Array) -> Array:
    """Number the repeats of each id: a, a, b become a#1, a#2, b."""
    names = [str(name) for name in ids]
    totals, taken = Counter(names), set(names)
    counts: Counter[str] = Counter()
    labels = []
    for name in names:
        label = name
        while totals[name] > 1 and label in taken:
            counts[name] += 1
            label = f"{name}#{counts[name]}"
        taken.add(label)
        labels.append(label)
    return np.array(labels)
