"""One table of spectra from the parts of one or many files."""

import json
import os
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.history import EXCLUDED, REPLICATES, TRANSFERRED, relabelled, with_history
from nirx.core.samples import is_missing
from nirx.core.spectra import labelled
from nirx.core.steps import describe, same
from nirx.io.parts import Part
from nirx.io.past import KEPT_ATTRS
from nirx.io.tables.cells import as_text, typed_columns
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy, map_rows
from nirx.numerics.fingerprints import fingerprint

SHARED_ID = "id_in_file"  # the coordinate that keeps an id which several files use
RESAMPLE_EACH = Remedy("First bring them to one grid", verb="da.nir.resample(to)")


def join(parts: list[Part], same_ids: bool, other_axes: Remedy = RESAMPLE_EACH) -> xr.DataArray:
    chain = common_chain(parts)  # first, as it explains other axes and signals
    if len(parts) == 1:
        values, axis, columns = parts[0].values, parts[0].axis, parts[0].columns
    else:
        check_joinable(parts)
        axis = common_axis(parts, other_axes)
        values = np.concatenate([part.values[:, channels(part.axis, axis)] for part in parts])
        names = dict.fromkeys(name for part in parts for name in part.columns)
        columns = {key: column for name in names for key, column in joined_column(name, parts).items()}
        if "specimen" in columns:  # files that name no specimen have one for each id
            columns["specimen"] = np.concatenate([as_ids(part) for part in parts])
        if not same_ids:
            columns = kept_apart(columns, parts)
    if chain is not None and axis.name == "channel":  # the headings may have lost their unit
        axis = replace(axis, name=chain.end.name)
    spectra = labelled(values, axis.name, axis.values, None, columns)
    signal, spectra.name = common_signal(parts), None  # xarray would take the name of a dask array
    spectra.attrs = common_attrs(parts) | ({"signal": signal} if signal else {})
    if chain is None:
        return spectra
    fingerprints = None
    if not is_lazy(values):  # each part has been checked against its own record
        edited = np.repeat([part.past.edited for part in parts], [len(part.values) for part in parts])
        fingerprints = map_rows(lambda block: (fingerprint(block),), values)[0][~edited]
    return with_history(spectra, relabelled(chain, Axis.of(spectra)), fingerprints, None)


def check_joinable(parts: list[Part]) -> None:
    for part in parts:
        if part.values.ndim != 2:
            raise NirxError(
                f"{part.path} is an image, which cannot be joined with other files. Read it alone."
            )


def common_chain(parts: list[Part]) -> Chain | None:
    """The preprocessing of all the parts. They may have been cut, resampled or converted differently first."""
    if not any(part.past.chain for part in parts):
        return None
    whole = [part.past.chain or Chain(part.axis) for part in parts]
    for chains in (whole, [past_conversions(chain) for chain in whole]):
        if all(same_chain(chain, chains[0]) for chain in chains[1:]):
            return chains[0] or None
    groups: dict[str, list[Part]] = defaultdict(list)
    for part, chain in zip(parts, whole):
        groups[describe(chain.steps)].append(part)
    how = ", with the same steps but another axis or another learned reference" if len(groups) == 1 else ""
    raise NirxError(
        f"The spectra were preprocessed differently{how}:{groups_listed(groups)}\n",
        Remedy("Read each group by itself, or read the raw spectra together and preprocess them afterwards"),
    )


def past_conversions(chain: Chain) -> Chain:
    """The chain from its first step after which spectra are no longer raw."""
    return next(
        tail for tail in chain.tails if not tail or tail.steps[0].learns or not tail.steps[0].converts
    )


def same_chain(first: Chain, second: Chain) -> bool:
    if not first or len(first) != len(second):
        return len(first) == len(second)
    return same(first.axis, second.axis) and all(a.same_effect(b) for a, b in zip(first.steps, second.steps))


def groups_listed(groups: dict[str, list[Part]]) -> str:
    lines = [
        f"\n  {key}: {listing(dict.fromkeys(part.path.name for part in members), most=4)}"
        for key, members in list(groups.items())[:12]
    ]
    return "".join(lines) + (f"\n  and {len(groups) - 12} more" if len(groups) > 12 else "")


def common_axis(parts: list[Part], remedy: Remedy) -> Axis:
    """The first axis with a unit, if all the others are the same grid."""
    axes: list[Axis] = []
    groups: dict[str, list[Part]] = defaultdict(list)
    for part in sorted(parts, key=lambda part: part.axis.name == "channel"):
        group = next((number for number, axis in enumerate(axes) if part.axis.same_grid(axis)), len(axes))
        if group == len(axes):
            axes.append(part.axis)
        groups[f"{group + 1}. {axes[group]}"].append(part)
        if len(axes) > 50:  # enough to show, and each new one is compared with all
            break
    if len(axes) > 1:
        one_file = len({part.path for part in parts}) == 1
        raise NirxError(
            f"The spectra have different axes:{groups_listed(groups)}\n",
            *[Remedy("Choose a spectrum by its number", argument="block")] * one_file,
            remedy,
        )
    return axes[0]


def channels(axis: Axis, wanted: Axis) -> slice:
    """The same grid in the other unit runs the other way."""
    return slice(None, None, -1 if {axis.name, wanted.name} == {"wavelength", "wavenumber"} else 1)


def common_signal(parts: list[Part]) -> str | None:
    groups: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        if part.axis.signal:
            groups[part.axis.signal].append(part)
    if len(groups) > 1:
        raise NirxError(
            f"The spectra hold different kinds of signal:{groups_listed(groups)}\n",
            Remedy("Read each group by itself, and convert it to absorbance", verb="da.nir.to_absorbance()"),
            Remedy("If they differ only in percent or fraction and should not, say which", argument="signal"),
        )
    return next(iter(groups), None)


def common_attrs(parts: list[Part]) -> dict[Hashable, object]:
    """What all the files agree on, and the kept attrs that any of them has."""
    first, *others = every = [part.past.attrs for part in parts]
    attrs = {
        key: value
        for key, value in first.items()
        if all(key in other and np.array_equal(other[key], value) for other in others)
    }
    kept_attrs = {
        key: list(dict.fromkeys(str(own[key]) for own in every if key in own)) for key in KEPT_ATTRS
    }
    if kept_attrs["simulated"]:
        attrs["simulated"] = kept_attrs["simulated"][0]
    if kept_attrs[REPLICATES]:
        attrs[REPLICATES] = " ".join(kept_attrs[REPLICATES])
    if kept_attrs[EXCLUDED]:  # parts of one set list the same exclusions
        entries = dict.fromkeys(tuple(entry) for text in kept_attrs[EXCLUDED] for entry in json.loads(text))
        attrs[EXCLUDED] = json.dumps(list(entries))
    if kept_attrs[TRANSFERRED]:
        attrs[TRANSFERRED] = common_transfer(parts)
    return attrs


def common_transfer(parts: list[Part]) -> str:
    """One transfer for all, or a model with a transfer would apply it to some of them twice or not at all."""
    transfers = [json.loads(part.past.attrs.get(TRANSFERRED, "{}")) for part in parts]
    groups: dict[str, list[Part]] = defaultdict(list)
    for part, transfer in zip(parts, transfers):
        groups[f"by transfer {transfer['by']}" if transfer else "not transferred"].append(part)
    if len(groups) > 1:
        raise NirxError(
            f"The spectra have not all been through the same transfer:{groups_listed(groups)}\n",
            Remedy("Read each group by itself"),
        )
    return json.dumps(
        transfers[0] | {"standards": [label for one in transfers for label in one["standards"]]}
    )


def joined_column(name: str, parts: list[Part]) -> dict[str, Array]:
    """The column, and perhaps its notes. Where a file lacks it, the rows have a missing value."""
    pieces = [part.columns.get(name) for part in parts]
    present = [piece for piece in pieces if piece is not None]
    kinds = {piece.dtype.kind for piece in present}
    if len(present) == len(parts) and (len(kinds) == 1 or kinds <= set("fiu")):
        return {name: np.concatenate(present)}
    for alike, missing in (("fiu", np.array(np.nan)), ("M", np.array("NaT", "datetime64[us]"))):
        if kinds <= set(alike):
            blanks = (np.full(len(part.values), missing) for part in parts)
            filled = [blank if piece is None else piece for piece, blank in zip(pieces, blanks)]
            return {name: np.concatenate(filled)}
    # Numbers in one file and text in another: judge them together, as in one table.
    cells = [
        cell
        for piece, part in zip(pieces, parts)
        for cell in ([""] * len(part.values) if piece is None else map(as_text, piece))
    ]
    return typed_columns({name: cells})


def as_ids(part: Part) -> Array:
    specimens = part.columns.get("specimen", part.columns["sample"])
    return np.where(is_missing(specimens), part.columns["sample"], specimens.astype(str))


def kept_apart(columns: dict[str, Array], parts: list[Part]) -> dict[str, Array]:
    """Put the file before an id that several files use, as they may have counted from 1 alike."""
    paths = [part.origin.absolute() for part in parts]
    root = Path(os.path.commonpath([path.parent for path in paths]))
    places = [path.relative_to(root).as_posix() for path in paths]
    lengths = [len(part.values) for part in parts]
    origins = np.repeat(places, lengths)
    named = np.repeat([part.origin != part.path for part in parts], lengths)
    result = dict(columns)
    for key in ("sample", "specimen"):
        if key in columns and key not in parts[0].declared:
            ids = columns[key].astype(str)
            shared = pd.Series(origins).groupby(ids).transform("nunique").to_numpy() > 1
            if shared.any():
                result[key] = np.where(shared, np.where(named, origins, origins + ":" + ids), ids)
                if "specimen" not in parts[0].declared:
                    result[SHARED_ID] = ids
    return result
