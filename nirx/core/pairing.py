"""Which of the user's values belongs to which spectrum. A position is trusted only where labels cannot mislead."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.samples import ids_of, unique_labels
from nirx.numerics.arrays import Array

ID_NAMES = ("sample", "specimen")
BY_POSITION = Remedy("If they are in the order of the spectra, pass them", verb=".values")
SAME_ROWS = Remedy("Take the same rows in the same order, and pass them", verb=".values")
BY_ID = Remedy("Otherwise label them", verb="df.set_index('sample')")


def index_of(values: object) -> pd.Index | None:
    """The labels of the first dimension; of several levels, the one that holds ids."""
    if isinstance(values, xr.DataArray):
        index = values.indexes.get(values.dims[0]) if values.ndim else None
    else:
        index = values.index if isinstance(values, pd.Series | pd.DataFrame) else None
    level = next((name for name in ID_NAMES if index is not None and name in index.names), None)
    return index if index is None or level is None else index.get_level_values(level)


def holds_ids(index: pd.Index) -> bool:
    """Unnamed numbers are row numbers of some table, even where ids happen to be numbers too."""
    return index.name in ID_NAMES or index.astype(object).inferred_type == "string"


def ascends(labels: Array) -> bool:
    numbers = pd.to_numeric(labels, errors="coerce")
    return pd.Index(labels if pd.isna(numbers).any() else numbers).is_monotonic_increasing


def aligned(values: object, columns: dict[str, Array], original: Array | None = None) -> Array:
    """One value for each row of `columns`. `original` holds the sample labels in their first order."""
    if isinstance(values, xr.DataArray):
        values = values.transpose(*(name for name in ID_NAMES if name in values.dims), ...)
    index, array, labels = index_of(values), np.asarray(values), columns["sample"]
    if index is not None and not np.array_equal(np.asarray(index, str), labels.astype(str)):
        if holds_ids(index):
            array = array[rows_by_id(index, array, columns, labels if original is None else original)]
        elif len(index) == len(labels):
            check_positions(index, labels, original)
    if array.ndim not in (1, 2) or len(array) != len(labels):
        raise NirxError(
            f"There are {len(labels)} spectra but values of shape {array.shape}. Give one for each.",
            *((SAME_ROWS, BY_ID) if index is not None else ()),
        )
    return array


def as_ids(labels: Any) -> Array:
    """As text. pandas turns the id 1 into 1.0 in a column that has gaps."""
    labels = np.asarray(labels)
    is_whole = labels.dtype.kind == "f" and np.isfinite(labels).all() and not (labels % 1).any()
    return (labels.astype(int) if is_whole else labels).astype(str)


def are_row_numbers(ids: Array, others: Array) -> bool:
    """Whether these count from 0, as numbers that pandas or nirx made up do, and the others do not."""
    return "0" not in others and set(ids) == set(np.arange(len(ids)).astype(str))


def rows_by_id(index: pd.Index, values: Array, columns: dict[str, Array], original: Array) -> Array:
    """A sample's own label comes before its specimen, unless the index is named `specimen`."""
    given, labels, original = as_ids(index), as_ids(columns["sample"]), as_ids(original)
    if index.name != "specimen" and (are_row_numbers(given, original) or are_row_numbers(original, given)):
        raise NirxError(
            f"The values are labelled {listing(given, 3)} and the spectra {listing(original, 3)}. One of these "
            "only counts rows from 0, so they cannot be matched.",
            BY_POSITION,
            Remedy("Otherwise give both the same ids"),
        )
    if np.array_equal(given, ids_of(columns)):
        return np.arange(len(given))
    table = pd.DataFrame(values.reshape(len(given), -1)).assign(id=given).drop_duplicates()
    agreed = table.drop_duplicates("id", keep=False)
    places = np.append(agreed.index, -1)
    rows = places[pd.Index(agreed["id"]).get_indexer(as_ids(ids_of(columns)))]
    if index.name != "specimen":
        own = pd.Index(numbered := unique_labels(given)).get_indexer(labels)
        # The second row of an id is its second scan only in the table that the spectra came from.
        is_sure = (numbered == given)[own] | np.array_equal(numbered, original)
        rows = np.where((own >= 0) & is_sure, own, rows)
    if (rows < 0).any():
        raise NirxError(
            f"The values are labelled {listing(given, 3)}, but not once each for the samples "
            f"{listing(labels[rows < 0])}.",
            BY_POSITION,
            Remedy("Otherwise correct the labels, or give the missing ones NaN", verb="reindex"),
        )
    return rows


def first_places(labels: Array, original: Array | None) -> Array:
    """Numbers that rise as the rows first did. Without a record of that, sorted labels are taken to."""
    first = pd.Index(labels[:0] if original is None else original)
    if first.is_unique and (places := first.get_indexer(labels)).min() >= 0:
        return places
    return np.arange(len(labels)) * ascends(labels)


def check_same_order(index: pd.Index, labels: Array, original: Array | None) -> None:
    """For a part of a table: its row numbers must rise and fall as the first places of the spectra do."""
    places = first_places(labels, original)
    if len(index) == len(labels) and not (np.diff(places[index.argsort()]) > 0).all():
        check_positions(index, labels, original)


def is_shuffled_count(labels: Array) -> bool:
    """The ids 1 to n in another order were sorted once, even if that was before their file was written."""
    numbers = pd.to_numeric(labels, errors="coerce")
    return bool((np.diff(np.sort(numbers)) == 1).all()) and not ascends(labels)


def check_positions(index: pd.Index, labels: Array, original: Array | None) -> None:
    if not index.equals(pd.RangeIndex(len(index))):
        cause = f"the index is {listing(index, 3)}, so the table was sorted or cut"
    elif not (np.diff(first_places(labels, original)) > 0).all() or is_shuffled_count(labels):
        cause = "the spectra may have been reordered since they were made"
    else:
        return
    raise NirxError(
        f"It is not clear which value belongs to which spectrum: the index holds no ids, and {cause}.",
        BY_POSITION,
        BY_ID,
    )
