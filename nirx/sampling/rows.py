"""Averaging replicates and excluding samples. Neither is a step: a model does not repeat them."""

import json
from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.history import EXCLUDED, exclusions, read_history, with_history
from nirx.core.pairing import holds_ids
from nirx.core.provenance import provenance_of, with_provenance
from nirx.core.samples import codes, is_missing, lookup, unique_labels
from nirx.core.units import stated_units, with_units
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.fingerprints import fingerprint
from nirx.sampling.table import table

ABOUT_ONE_SCAN = ("sample", "replicate", "scan", "file", "time")  # these differ between replicates by nature


def average_replicates(
    spectra: xr.DataArray, by: str | Sequence[str], ignore: str | Sequence[str], mean: str | Sequence[str]
) -> xr.DataArray:
    rows = table(spectra)
    history, columns = read_history(rows), rows.columns()
    keys, ignored, averaged = (
        [names] if isinstance(names, str) else list(names) for names in (by, ignore, mean)
    )
    if keys == ["specimen"] and "specimen" not in columns:
        raise NirxError(
            "The spectra have no coordinate 'specimen' to say which are replicates. "
            f"Name the one that does with by=; they have {listing(columns, most=30)}."
        )
    units = groups.combine([codes(lookup(columns, key)) for key in keys])
    for name in averaged:
        if lookup(columns, name).dtype.kind not in "fiu":
            raise NirxError(f"{name!r} is not numbers, so it has no mean. Keep its rows apart, or ignore it.")
        columns[name] = pd.Series(columns[name]).groupby(units).transform("mean").to_numpy()
    coords = {}
    for name, column in columns.items():
        value, clash = common_value(column, units)
        if not clash.any():
            coords[name] = value
        elif name.lower() not in ABOUT_ONE_SCAN and name not in ignored:
            raise NirxError(
                f"The rows of {keys[0]} {str(columns[keys[0]][clash][0])!r} differ in {name!r}, so they are not "
                f"plain replicates. Keep them apart with by={[*keys, name]!r}, or drop it with ignore={name!r}.",
                *[Remedy("If it was measured for each scan, average it too", "mean", (name,))]
                * (column.dtype.kind == "f"),
            )
    first = groups.first_rows(units)
    labels = coords[keys[0]]
    if len(keys) > 1 or is_missing(labels).any():
        joined = np.array([" ".join(str(coords[key][unit]) for key in keys) for unit in range(len(first))])
        labels = unique_labels(np.where(is_missing(labels), columns["sample"][first].astype(str), joined))
    values = groups.means(rows.matrix, units)
    template = spectra.isel(sample=first).drop_vars(list(rows.coords))
    template = template.assign_coords(
        {name: ("sample", v) for name, v in (coords | {"sample": labels}).items()}
    )
    result = table(template).rebuild(values, history.chain.end, spectra.attrs)
    done = f"{len(units)} spectra were averaged to {len(first)}, one for each {' and '.join(keys)}."
    with_provenance(with_units(result, stated_units(spectra)), provenance_of(spectra).then("Averaged", done))
    if not history.chain.steps:
        return result
    fingerprints, source = fingerprint(values), history.source
    if source is not None:
        X = groups.means(source.X[source.rows], units)
        source = replace(source, X=X, rows=np.arange(len(first)), fingerprints=fingerprints, averaged=True)
    return with_history(result, history.chain, fingerprints, source)


def common_value(column: Array, units: Array) -> tuple[Array, Array]:
    """The first value that each group has, and a mask of the rows that have another."""
    missing = is_missing(column)
    order = np.argsort(missing, kind="stable")
    holder = order[groups.first_rows(units[order])]
    numbers = pd.factorize(column)[0]
    return column[holder], ~missing & (numbers != numbers[holder][units])


def exclude(spectra: xr.DataArray, ids: ArrayLike, reason: str) -> xr.DataArray:
    rows = table(spectra)
    columns = rows.columns()
    labels, wanted = columns["sample"].astype(str), np.atleast_1d(list(ids) if isinstance(ids, Set) else ids)
    if isinstance(ids, pd.Index) and not holds_ids(ids) and columns["sample"].dtype.kind not in "iu":
        raise NirxError(
            f"The index {listing(ids, 3)} holds row numbers, and the samples are {listing(labels, 3)}.",
            Remedy("Give the ids, such as df['sample'], or a mask"),
        )
    if wanted.dtype == bool:
        dropped = rows.aligned(ids)
    else:
        wanted, specimens = wanted.astype(str), columns.get("specimen", labels).astype(str)
        names = wanted[~np.isin(wanted, labels)]  # a sample's label comes before a specimen's name
        if len(unknown := names[~np.isin(names, specimens)]):
            raise NirxError(
                f"There is no sample or specimen {listing(unknown)}. The samples are {listing(labels)}."
            )
        dropped = np.isin(labels, wanted) | np.isin(specimens, names)
    if dropped.all():
        raise NirxError("That would exclude every spectrum. Check the ids.")
    entries = [*exclusions(spectra), *((label, str(reason)) for label in labels[dropped].tolist())]
    return spectra.isel(sample=~dropped).assign_attrs({EXCLUDED: json.dumps(entries)})
