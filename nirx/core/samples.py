"""The metadata of a set of rows, and which of the rows are the same specimen."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.records import frozen
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.fingerprints import identical

MOST_CLASSES = 12  # more distinct numbers than this are values, not class codes
REPEAT = re.compile(r"#\d+$")
USUAL_REPEATS = 6

type Task = Literal["regression", "classification"]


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
    if not isinstance(name, str) and np.ndim(name):
        raise NirxError(
            f"The name of a coordinate is needed here, not a {type(name).__name__}.",
            Remedy("Add the values to the spectra first", verb="da.assign_coords(name=('sample', values))"),
        )
    if name not in columns:
        raise NirxError(
            f"The spectra have no coordinate {name!r}. They have {listing(columns, most=30)}. "
            "Add one with da.assign_coords(name=('sample', values))."
        )
    return columns[name]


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


def specimens_in(labels: Array) -> Array | None:
    """The way back from `unique_labels`, or None. A few stems with long counts are no replicates: wheat#40."""
    if labels.dtype.kind not in "OUT" or "#" not in "".join(texts := labels.astype(str).tolist()):
        return None
    stems = [REPEAT.sub("", text) for text in texts]
    counts = Counter(stems)
    return (
        np.array(stems)
        if stems != texts and max(counts.values()) <= max(len(counts), USUAL_REPEATS)
        else None
    )


@frozen
class Samples:
    """`specimens` is what statistics count; `groups`, which may be coarser, is what folds keep together."""

    columns: dict[str, Array]
    specimens: Array
    groups: Array
    targets: tuple[str, ...] = ()  # the columns that a model is learning
    task: Task | None = None

    @classmethod
    def of(
        cls,
        columns: dict[str, Array],
        fingerprints: Array,
        group: str | None = "specimen",
        targets: tuple[str, ...] = (),
    ) -> Samples:
        """Rows are one specimen if they share a name or a spectrum, unless `group` is None."""
        if group is None:
            return cls(columns, np.arange(len(fingerprints)), np.arange(len(fingerprints)), targets)
        named = columns["specimen"] if "specimen" in columns else specimens_in(columns["sample"])
        names = [codes(column) for column in (named, columns["sample"]) if column is not None]
        specimens = groups.merge(identical(fingerprints), *names)
        if isinstance(group, str) and group == "specimen":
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

    def take(self, rows: Array) -> Samples:
        return replace(
            self,
            columns={name: column[rows] for name, column in self.columns.items()},
            specimens=groups.renumber(self.specimens[rows]),
            groups=groups.renumber(self.groups[rows]),
        )

    def coords(self, rows: Array | slice = slice(None)) -> dict[str, tuple[str, Array]]:
        return {name: ("sample", column[rows]) for name, column in self.columns.items()}
