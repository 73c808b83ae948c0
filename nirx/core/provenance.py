"""Where spectra came from and how their rows were chosen, in words for a report.

It rides on the `sample` coordinate with the rows' metadata as last seen. So what was done with xarray in between,
such as taking a subset or changing a value, is found by comparing.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import counted, listing
from nirx.core.history import exclusions
from nirx.core.records import Rider, record
from nirx.core.samples import MOST_CLASSES
from nirx.numerics.arrays import Array

PROVENANCE = "nirx_provenance"
MOST_IDS = 200  # in one entry

type Entries = tuple[tuple[str, str], ...]


@record("provenance")
class Provenance:
    files: Entries = ()  # the name and the SHA-256 of each
    events: Entries = ()  # a heading and a sentence
    pattern: str | None = None  # that tells the replicates from their names

    def then(self, heading: str, sentence: str) -> Provenance:
        return replace(self, events=(*self.events, (heading, sentence)))

    def used_for(self, purpose: str) -> Provenance:
        """Of spectra that come to a model later."""
        return replace(
            self, events=tuple((f"{purpose}: {heading.lower()}", words) for heading, words in self.events)
        )

    def joined(self, other: Provenance) -> Provenance:
        """What both have is listed once."""
        files, events = (
            tuple(dict.fromkeys(both)) for both in (self.files + other.files, self.events + other.events)
        )
        return Provenance(files, events, self.pattern or other.pattern)


@dataclass(frozen=True, eq=False)
class Seen(Rider):
    provenance: Provenance
    columns: dict[str, Array]


def is_table(spectra: xr.DataArray) -> bool:
    return spectra.ndim == 2 and "sample" in spectra.dims and "sample" in spectra.coords


def columns_of(spectra: xr.DataArray) -> dict[str, Array]:
    return {str(name): v.values for name, v in spectra.coords.variables.items() if v.dims == ("sample",)}


def with_provenance(spectra: xr.DataArray, provenance: Provenance) -> xr.DataArray:
    """For spectra that have just been made."""
    if is_table(spectra):
        labels = spectra.coords.variables["sample"]
        columns = {name: column.copy() for name, column in columns_of(spectra).items()}
        labels.encoding = labels.encoding | {PROVENANCE: Seen(provenance, columns)}
    return spectra


def last_seen(spectra: xr.DataArray) -> Seen | None:
    return spectra.coords.variables["sample"].encoding.get(PROVENANCE) if is_table(spectra) else None


def provenance_of(spectra: xr.DataArray, targets: tuple[str, ...] = ()) -> Provenance:
    """Up to the present. `targets` are the names of the values that a model learns."""
    if (seen := last_seen(spectra)) is None:
        return Provenance()
    provenance, then, now = seen.provenance, seen.columns, columns_of(spectra)
    places = np.arange(len(then["sample"]))
    if not np.array_equal(now["sample"], then["sample"]):
        if not (before := pd.Index(then["sample"], dtype=object)).is_unique:
            return provenance
        places = before.get_indexer(now["sample"].astype(object))
        is_gone = np.bincount(places[places >= 0], minlength=len(before)) == 0
        if excluded := [label for label, _ in exclusions(spectra)]:
            is_gone &= ~before.astype(str).isin(excluded)
        if len(gone := np.flatnonzero(is_gone)):
            provenance = provenance.then("Subset", subset(then, places[places >= 0], gone))
    if (unknown := places < 0).any():
        others = f"{counted(unknown.sum(), 'spectrum')} came from elsewhere or got other ids"
        provenance = provenance.then(
            "Other spectra", f"{others}: {listing(now['sample'][unknown], MOST_IDS)}."
        )
    for name in (name for name in targets if name not in now and provenance.files):
        provenance = provenance.then("Added values", f"{name!r} was given apart from the spectra.")
    for name, column in now.items():
        if name in then and len(changed := differing(then[name][places], column, ~unknown)):
            words = f"{name!r} was changed after reading, for {listing(now['sample'][changed], MOST_IDS)}."
            provenance = provenance.then("Changed values", words)
        elif name not in then and provenance.files:
            same = (
                old for old, values in then.items() if pd.Series(values[places]).equals(pd.Series(column))
            )
            source = (
                f"is {old!r} under another name" if (old := next(same, None)) else "is not from the files"
            )
            provenance = provenance.then("Added values", f"{name!r} {source}.")
    return provenance


def subset(columns: dict[str, Array], kept: Array, gone: Array) -> str:
    """By a column whose values part the two, such as the instrument; or else by the ids."""
    words = f"{len(kept)} of {len(kept) + len(gone)} spectra were taken"
    for name, column in columns.items():
        levels = () if name in ("sample", "specimen", "file") else pd.unique(column[kept])
        if (
            0 < len(levels) <= min(MOST_CLASSES, len(kept) / 2)
            and not pd.Index(column[gone]).isin(levels).any()
        ):
            return f"{words}: those whose {name} is {listing(levels, MOST_CLASSES)}."
    return f"{words}, without {listing(columns['sample'][gone], MOST_IDS)}."


def differing(then: Array, now: Array, among: Array) -> Array:
    """The rows whose value is another, is gone, or has been filled in."""
    if then.dtype == now.dtype and then.tobytes() == now.tobytes():
        return np.empty(0, int)
    if {then.dtype.kind, now.dtype.kind} <= set("fiub"):
        return np.flatnonzero(among & ~np.isclose(then, now, rtol=1e-6, atol=0, equal_nan=True))
    if then.dtype.kind != now.dtype.kind:
        return np.empty(0, int)  # another type, as for text made into dates, is no other value
    return np.flatnonzero(among & (then.astype(str) != now.astype(str)))
