"""Laboratory values, joined to spectra by id."""

import re
import unicodedata

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, Remedy, listing, warn
from nirx.core.provenance import MOST_IDS, Provenance, with_provenance
from nirx.core.samples import is_missing
from nirx.io.content import NAME_THE_ENCODING
from nirx.io.determinations import one_row_each
from nirx.io.joining import SHARED_ID
from nirx.io.tables.cells import as_text
from nirx.numerics.arrays import Array

PER_SCAN = re.compile(
    r"(?i)(?<![a-z])(rep|replicate|scan|run|time|temp|temperature|humidity|id|lab_error)(?![a-z])"
)


def names_of(spectra: xr.DataArray, keys: tuple[str, ...] = ("sample", "specimen", "file")) -> list[Array]:
    """What a sheet may call each spectrum. macOS parts the accents in a file's name from their letters."""
    columns = (
        np.broadcast_to(spectra[key], spectra.sizes["sample"]) for key in keys if key in spectra.coords
    )
    return [np.array([unicodedata.normalize("NFC", name) for name in own.astype(str)]) for own in columns]


def with_references(
    spectra: xr.DataArray, table: pd.DataFrame, keys: list[Array] | None = None
) -> xr.DataArray:
    """`keys` are the ids by which the rows may be listed, the surest first."""
    if (blank := table.index == "").any():
        warn(f"The references have no id in {blank.sum()} of their rows. Such rows are left out.")
    table = one_row_each(table[~blank])
    rows, unmatched = matching_rows(spectra, table.index, keys or names_of(spectra))
    coords = {}
    for name, column in table.items():
        joined = column.reset_index(drop=True).reindex(rows)
        values = joined.to_numpy() if joined.dtype.kind != "O" else np.array(list(map(as_text, joined)))
        coords[name] = ("sample", merged(spectra, str(name), values))
    events = (
        ("Unmatched ids", unmatched or "None: the spectra and the laboratory's sheet have the same ids."),
    )
    return with_provenance(spectra.assign_coords(coords), Provenance(events=events))


def matching_rows(spectra: xr.DataArray, ids: pd.Index, keys: list[Array]) -> tuple[Array, str]:
    """The row of each spectrum or -1, and what is left unmatched, in words."""
    rows = np.full(spectra.sizes["sample"], -1)
    for key in keys:
        rows = np.where(rows < 0, ids.get_indexer(key), rows)
    labels, unused = spectra["sample"].values, ids.delete(np.unique(rows[rows >= 0]))
    if SHARED_ID in spectra.coords and len(shared := unused.intersection(spectra[SHARED_ID].values)):
        raise NirxError(
            f"The ids {listing(shared)} occur in several files.",
            Remedy("If each is one specimen, say so", argument="same_ids", values=(True,)),
            Remedy(
                f"If not, write them in the references as the spectra have them: {listing(labels[rows < 0], 2)}"
            ),
        )
    is_ascii = "".join(map(str, [*labels[rows < 0], *unused])).isascii()
    encoding = () if is_ascii else (NAME_THE_ENCODING,)
    if (rows < 0).all():
        raise NirxError(
            f"No id of the references ({listing(ids, 4)}) is an id of the spectra ({listing(labels, 4)}).",
            Remedy("Name their column", argument="id_column"),
            Remedy("Or take the ids from the names", argument="pattern", values=("{specimen}_*",)),
            *encoding,
        )
    left = {
        ("spectrum has no references", "spectra have no references"): labels[rows < 0],
        ("reference has no spectrum", "references have no spectrum"): unused,
    }

    def unmatched(most: int) -> str:
        some = ((words, names) for words, names in left.items() if len(names))
        return " ".join(
            f"{len(names)} {words[len(names) > 1]}: {listing(names, most)}." for words, names in some
        )

    if few := unmatched(10):
        warn(f"Ids are unmatched. {few} They must agree exactly, also in case and leading zeros.", *encoding)
    return rows, unmatched(MOST_IDS)


def merged(spectra: xr.DataArray, name: str, values: Array) -> Array:
    """A column that the spectra have already is completed, and never overwritten."""
    if name not in spectra.coords:
        return values
    old = np.broadcast_to(spectra[name].values, values.shape)
    if {old.dtype.kind, values.dtype.kind} <= set("fiu"):
        differ = ~np.isclose(old, values, rtol=1e-6, atol=0)
    else:
        if old.dtype.kind != values.dtype.kind:
            old, values = (np.array(list(map(as_text, column))) for column in (old, values))
        differ = old != values
    if (clash := differ & ~is_missing(old) & ~is_missing(values)).any():
        raise NirxError(
            f"The spectra and the references give conflicting values of {name!r} for "
            f"{listing(spectra['sample'].values[clash])}. Correct them, or rename one of the columns."
        )
    return np.where(is_missing(old), values, old)


def report_conflicts(spectra: xr.DataArray) -> None:
    """Scans of one specimen should agree on its reference values."""
    if "specimen" not in spectra.coords or spectra["specimen"].dims != ("sample",):
        return
    specimens = spectra["specimen"].values
    repeated = pd.Index(specimens).duplicated(keep=False) & ~is_missing(specimens)
    for name, column in spectra.coords.variables.items():
        if column.dims == ("sample",) and column.dtype.kind in "fiu" and not PER_SCAN.search(str(name)):
            differs = pd.Series(column.values[repeated]).groupby(specimens[repeated]).nunique() > 1
            of_each_scan = len(differs) > 2 and differs.all()
            if differs.any() and not of_each_scan:
                warn(
                    f"The ids {listing(differs.index[differs])} are repeated with conflicting values "
                    f"of {name!r}. Rows with one id count as one specimen: correct the values or the ids."
                )
