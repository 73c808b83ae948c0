"""`nirx.concat`: the rows of several sets of spectra, by the rules that join files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import axis_name
from nirx.core.errors import NirxError
from nirx.core.history import SOURCE, Source, read_history
from nirx.core.provenance import Provenance, provenance_of, with_provenance
from nirx.core.rows import Rows, as_new, in_order_of
from nirx.core.samples import ids_of, is_missing
from nirx.core.units import common_units, with_units
from nirx.io.joining import join
from nirx.io.parts import part_of
from nirx.numerics.arrays import Array
from nirx.sampling.rows import ABOUT_ONE_SCAN
from nirx.sampling.table import table


def concat(parts: Sequence[xr.DataArray], same_ids: bool | None = None) -> xr.DataArray:
    """Join the rows of several sets of spectra, with the axis ascending.

    Axes are matched as for a prediction, and a shared preprocessing is kept. Parts with another grid, signal
    or preprocessing are refused.

    Parameters
    ----------
    parts : sequence of xarray.DataArray
        Tables of spectra, or single spectra.
    same_ids : bool, optional
        Whether an id in several parts is one specimen. By default it is, unless their metadata disagree, or the
        ids are bare numbers that no measured value confirms.

    Returns
    -------
    xarray.DataArray
        All the rows in the order given, under unique labels. A coordinate that a part lacks is missing in its rows.

    Examples
    --------
    >>> import nirx
    >>> a = nirx.spectra([[1, 2]], wavelength=[900, 902], sample=["a"])
    >>> b = nirx.spectra([[4, 3]], wavelength=[902.0001, 900.0001], sample=["b"])
    >>> both = nirx.concat([a, b])
    >>> both.sample.values.tolist(), both.values.tolist()
    (['a', 'b'], [[1, 2], [3, 4]])
    """
    if isinstance(parts, xr.DataArray) or not (parts := list(parts)):
        raise NirxError("Give a list of spectra, such as nirx.concat([a, b]).")
    tables = [table(part if Rows(part).dims else as_row(part)) for part in parts]
    sources = [read_history(rows).source for rows in tables]  # which refuses edited spectra
    columns = [rows.columns() for rows in tables]
    if same_ids is None:
        same_ids = all(share_specimens(*pair) for pair in combinations(columns, 2))
    named = [part_of(rows.spectra, Path(f"part {number}")) for number, rows in enumerate(tables, start=1)]
    result = join(named, same_ids)
    if pd.Index(labels := np.concatenate([own["sample"] for own in columns])).is_unique:
        result = result.assign_coords(sample=labels)  # numbers stay numbers
    if (source := joined_source(sources)) is not None:
        result.coords.variables[axis_name(result)].encoding[SOURCE] = source
    result = as_new(result, tuple(check for rows in tables for check in rows.signal_checks()))
    provenance = reduce(Provenance.joined, (provenance_of(rows.spectra) for rows in tables))
    sizes = " and ".join(str(len(own["sample"])) for own in columns)
    with_provenance(
        with_units(result, common_units(parts)), provenance.then("Joined", f"Sets of {sizes} spectra.")
    )
    firsts = [labels[:0] if rows.original is None else rows.original for rows in tables]
    return in_order_of(result, pd.unique(np.concatenate(firsts)))


def as_row(spectrum: xr.DataArray) -> xr.DataArray:
    return spectrum.expand_dims("sample") if "sample" in spectrum.coords else spectrum.expand_dims(sample=[0])


def joined_source(sources: list[Source | None]) -> Source | None:
    """So that folds can still fit again the steps that learned."""
    kept = [source for source in sources if source is not None]
    if len(kept) < len(sources) or len({source.X.shape[1] for source in kept}) > 1:
        return None
    fingerprints, averaged = (
        np.concatenate([source.fingerprints for source in kept]),
        any(one.averaged for one in kept),
    )
    if all(source.X is kept[0].X for source in kept):
        return replace(
            kept[0], rows=np.concatenate([source.rows for source in kept]), fingerprints=fingerprints
        )
    X = np.concatenate([source.X[source.rows] for source in kept])
    return Source(X, np.arange(len(X)), fingerprints, averaged)


def share_specimens(first: dict[str, Array], second: dict[str, Array]) -> bool:
    """Whether the ids that two sets have in common, if any, name the same specimens."""
    ids, here, there = np.intersect1d(ids_of(first), ids_of(second), return_indices=True)
    contradicted = False
    for name in set(first) & set(second) - {"specimen", *ABOUT_ONE_SCAN}:
        ours, theirs = first[name][here], second[name][there]
        known = ~is_missing(ours) & ~is_missing(theirs)
        if known.any() and max(pd.Series(own[name]).nunique() for own in (first, second)) > 1:
            is_measured = {ours.dtype.kind, theirs.dtype.kind} == {"f"}
            agree = (
                np.isclose(ours, theirs, 1e-6, 0) if is_measured else ours.astype(str) == theirs.astype(str)
            )
            if is_measured and agree[known].mean() > 0.5:
                return True
            contradicted = contradicted or agree[known].mean() <= 0.5
    labels_recur = np.isin(first["sample"].astype(str), second["sample"].astype(str)).any()
    return not len(ids) or not (contradicted or (labels_recur and np.strings.isdigit(ids).all()))
