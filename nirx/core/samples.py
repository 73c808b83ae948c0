"""The metadata of a set of rows, and which of the rows are the same specimen."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, listing
from nirx.core.records import record
from nirx.numerics import fingerprints, groups
from nirx.numerics.arrays import Array

MOST_CLASSES = 12  # more distinct numbers than this are values, not class codes


def is_missing(column: Array) -> Array:
    return pd.isna(column) | (column == "") if column.dtype.kind in "OUT" else pd.isna(column)


def codes(column: Array) -> Array:
    """Equal labels share a code. A missing label is equal to nothing."""
    numbers, labels = pd.factorize(column)
    return groups.renumber(np.where(is_missing(column), len(labels) + np.arange(len(column)), numbers))


def strata(column: Array) -> Array:
    """Codes to stratify by: the classes, or five bins of equal count for measured values."""
    numbers = pd.factorize(column, sort=column.dtype.kind != "O", use_na_sentinel=False)[0]
    if column.dtype.kind in "fiu" and numbers.max() >= MOST_CLASSES:
        return np.argsort(np.argsort(numbers, kind="stable")) * 5 // len(column)
    return numbers


def ids_of(columns: dict[str, Array]) -> Array:
    """The name of the specimen in each row; where there is none, that of the sample."""
    names = columns.get("specimen", columns["sample"])
    return np.where(is_missing(names), columns["sample"].astype(str), names.astype(str))


def lookup(columns: dict[str, Array], name: str) -> Array:
    if not isinstance(name, str) or name not in columns:
        raise NirxError(
            f"The spectra have no coordinate {name!r}. They have {listing(columns, most=30)}. "
            "Add one with da.assign_coords(name=('sample', values))."
        )
    return columns[name]


def aligned(values: Any, labels: Array) -> Array:
    """One value for each sample. Values labelled by sample are matched by label, others by position."""
    if isinstance(values, xr.DataArray) and "sample" in values.dims:
        values = values.transpose("sample", ...)
        index = values.indexes.get("sample")
    else:
        labelled = isinstance(values, pd.Series | pd.DataFrame) and not isinstance(
            values.index, pd.RangeIndex
        )
        index = values.index if labelled else None
    array = np.asarray(values)
    if index is not None and not np.array_equal(index, labels):
        found = (
            index.astype(str).get_indexer(labels.astype(str)) if index.is_unique else np.full(len(labels), -1)
        )
        if (found < 0).any():
            raise NirxError(
                f"The values are labelled, but not once each for the samples {listing(labels[found < 0])}. "
                "Correct the labels, or pass a plain array in the order of the spectra."
            )
        array = array[found]
    if array.ndim not in (1, 2) or len(array) != len(labels):
        raise NirxError(
            f"There are {len(labels)} spectra but values of shape {array.shape}. Give one for each."
        )
    return array


@record
class Samples:
    """`specimens` is what statistics count; `groups`, which may be coarser, is what folds keep together."""

    columns: dict[str, Array]
    specimens: Array
    groups: Array
    targets: tuple[str, ...] = ()  # the columns that a model is learning
    task: str | None = None

    @classmethod
    def of(
        cls,
        columns: dict[str, Array],
        prints: Array,
        group: str | None = "specimen",
        targets: tuple[str, ...] = (),
    ) -> "Samples":
        """Rows are one specimen if they share a name or a spectrum, unless `group` is None."""
        if group is None:
            return cls(columns, np.arange(len(prints)), np.arange(len(prints)), targets)
        names = [codes(columns[name]) for name in ("specimen", "sample") if name in columns]
        specimens = groups.merge(fingerprints.identical(prints), *names)
        if group == "specimen":
            return cls(columns, specimens, specimens, targets)
        return cls(columns, specimens, groups.merge(specimens, codes(lookup(columns, group))), targets)

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, name: str) -> Array:
        return lookup(self.columns, name)

    @property
    def n_specimens(self) -> int:
        return int(self.specimens.max()) + 1

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def ids(self) -> Array:
        return ids_of(self.columns)

    def take(self, rows: Array) -> "Samples":
        return replace(
            self,
            columns={name: column[rows] for name, column in self.columns.items()},
            specimens=groups.renumber(self.specimens[rows]),
            groups=groups.renumber(self.groups[rows]),
        )

    def coords(self, rows: Array | slice = slice(None)) -> dict[str, Any]:
        return {name: ("sample", column[rows]) for name, column in self.columns.items()}
