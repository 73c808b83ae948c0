"""What has been done to spectra, kept with them, and the proof that nothing else has.

Each verb writes its fitted chain and a fingerprint of each row into `attrs`. Rows may then be chosen,
sorted and relabelled, but a row whose fingerprint is not in the set has been edited.
"""

import json
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from nirx.core.axes import DIVIDE, RESTATE, Axis, axis_name, check_signal
from nirx.core.chain import Chain
from nirx.core.digests import Digests
from nirx.core.errors import NirxError, Remedy
from nirx.core.packing import pooled, unpooled
from nirx.core.records import Rider, UnknownRecord
from nirx.core.rows import Rows
from nirx.core.steps import Step, describe
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import map_rows
from nirx.numerics.fingerprints import find, fingerprint

RECIPE, ARRAYS, FINGERPRINTS, SOURCE = "nirx_recipe", "nirx_arrays", "nirx_fingerprints", "nirx_source"
TRANSFERRED = "nirx_transferred"  # marks spectra that a transfer has made
STANDARDS = "nirx_standards"  # that transfer's held-out standards, for the intervals
EXCLUDED = "nirx_excluded"
REPLICATES = "nirx_replicates"  # the sentence that says how `read` found the specimens
LAZY = "lazy"  # in place of the fingerprints, which then wait in the encoding of the spectral coordinate
MOST_REFLECTANCE = 10  # glare passes 1, but not by this much in most channels
AS_RAW = Remedy("If that was meant, forget the steps and take the values as they are", verb="da.nir.as_raw()")
JOIN = Remedy("Join spectra", verb="nirx.concat([a, b])")
PASS_RAW = Remedy("Pass the raw spectra; the right preprocessing is applied to them")


@dataclass(frozen=True)
class Source(Rider):
    """The input of the first step that learned, so that folds can fit that step again."""

    X: Array
    rows: Array  # the row of X behind each fingerprint
    fingerprints: Array
    averaged: bool = False  # then the steps on X give nearly, not exactly, the rows in hand


@dataclass(frozen=True)
class History:
    chain: Chain
    known: Array | None = None  # fingerprints of all the rows that the last verb returned
    source: Source | None = None  # in step with the rows in hand


def read_chain(spectra: xr.DataArray) -> Chain | None:
    """The chain that the attrs claim, unchecked."""
    if RECIPE not in spectra.attrs:
        return None
    try:
        chain: Chain = unpooled(json.loads(spectra.attrs[RECIPE]), np.atleast_1d(spectra.attrs[ARRAYS]))
    except UnknownRecord as error:
        raise error.about("The record of these spectra's preprocessing") from None
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise NirxError(
            "The record of these spectra's preprocessing is incomplete, as after arithmetic between "
            "differently treated spectra.",
            AS_RAW,
        ) from error
    return chain


def read_history(rows: Rows) -> History:
    """The history of these spectra, checked against their axis and values."""
    chain = read_chain(rows.spectra)
    if chain is None:
        return History(Chain(rows.axis))
    chain = relabelled(chain, rows.axis)
    for step in chain.steps:
        step.check_unchanged()
    if chain.end.name != rows.axis.name or not chain.end.same_grid(rows.axis):
        raise NirxError(
            f"The axis was changed after {describe(chain.steps)}, from {chain.end} to {rows.axis}.",
            Remedy(
                "Change it in a way that a model can repeat", verb="da.nir.select_bands or da.nir.resample"
            ),
            JOIN,
            AS_RAW,
        )
    if (compared := fingerprints_to_compare(rows)) is None:
        return History(chain)
    fingerprints, known = compared
    untouched = np.array_equal(fingerprints, known, equal_nan=True)
    if not untouched:
        # Rows with missing values are left to the check that names the channel.
        edited = np.flatnonzero((find(fingerprints, known) < 0) & np.isfinite(fingerprints[:, 0]))
        if len(edited):
            name = "A spectrum" if rows.is_lazy else rows.name(int(edited[0]))
            raise NirxError(
                f"{name} has values that were edited after {describe(chain.steps)}, by "
                "arithmetic, a change of type or joining other spectra, which a model could not repeat.",
                Remedy("Do arithmetic before preprocessing"),
                JOIN,
                AS_RAW,
            )
    if rows.is_lazy:
        return History(chain)
    source = rows.spectra[rows.axis.name].encoding.get(SOURCE)
    if source is not None and not (untouched and np.array_equal(source.fingerprints, known, equal_nan=True)):
        found = find(fingerprints, source.fingerprints)
        lost = ((found < 0) & np.isfinite(fingerprints[:, 0])).any()
        source = None if lost else replace(source, rows=source.rows[found], fingerprints=fingerprints)
    return History(chain, known, source)


def history_to_build_on(rows: Rows) -> History:
    """`read_history` for a step or a model that is to be fitted: it must not vouch for an outdated signal."""
    history = read_history(rows)
    if history.chain.steps or rows.is_lazy or not is_mislabelled(rows):
        return history
    return History(Chain(replace(rows.axis, signal=None)))


def is_mislabelled(rows: Rows) -> bool:
    """Arithmetic on absorbance, such as a mean or a difference, still gives absorbance."""
    return rows.axis.signal != "absorbance" and rows.has_stale_signal


def fingerprints_to_compare(rows: Rows) -> tuple[Array, Array] | None:
    """Those of the rows in hand, and of the rows that the last verb returned; None if needless."""
    stored = rows.spectra.attrs.get(FINGERPRINTS, np.empty(0))
    if not isinstance(stored, str):
        known = Digests(np.reshape(stored, (-1, 2)), np.asarray, None)
    elif (known := rows.spectra.coords.variables[rows.axis.name].encoding.get(FINGERPRINTS)) is None:
        return None
    if rows.is_lazy:
        met = Digests(rows.values, fingerprint, rows.spectra.data)
        if known.only_rearranged_in(met):
            return None
        fingerprints = met.all(known.scheduler_for(met))
    else:
        (fingerprints,) = map_rows(lambda block: (fingerprint(block),), rows.matrix)
    if known.lazy is None:
        return fingerprints, known.all()
    parts = []
    for part in known.parts():
        parts.append(part)
        if ((find(fingerprints, np.concatenate(parts)) >= 0) | ~np.isfinite(fingerprints[:, 0])).all():
            break
    return fingerprints, np.concatenate(parts)


def for_a_file(spectra: xr.DataArray) -> xr.DataArray:
    """A file holds no encoding, so what waits there is settled first."""
    rows, attrs = Rows(spectra), dict(spectra.attrs)
    if isinstance(attrs.get(FINGERPRINTS), str) and (
        known := spectra[rows.axis.name].encoding.get(FINGERPRINTS)
    ):
        attrs[FINGERPRINTS] = known.all().ravel()
    if is_mislabelled(rows):  # else the file would vouch for it
        del attrs["signal"]
    result = spectra.copy(deep=False)
    result.attrs = attrs
    return result


def check_conversions(rows: Rows, steps: Iterable[Step]) -> None:
    if any(step.reads_signal for step in steps) and rows.has_stale_signal:
        raise NirxError(
            f"The spectra are labelled {rows.axis.signal}, but their values were edited since, so they may "
            "have been converted already.",
            RESTATE,
        )


def relabelled(chain: Chain, axis: Axis) -> Chain:
    """Let users state, after a step, the unit or the kind of signal that the file did not."""
    start = chain.axis
    if start.name == chain.end.name == "channel":
        start = replace(start, name=axis.name)
    if axis.signal and chain.end.signal == start.signal:
        start = replace(start, signal=axis.signal)
    return Chain(start, chain.steps)


def transfer_checksum(spectra: xr.DataArray) -> int | None:
    return json.loads(spectra.attrs[TRANSFERRED])["by"] if TRANSFERRED in spectra.attrs else None


def exclusions(spectra: xr.DataArray) -> tuple[tuple[str, str], ...]:
    """Each excluded sample with the reason."""
    return tuple((label, reason) for label, reason in json.loads(spectra.attrs.get(EXCLUDED, "[]")))


def without_history(attrs: dict[Hashable, Any]) -> dict[Hashable, Any]:
    return {key: value for key, value in attrs.items() if key not in (RECIPE, ARRAYS, FINGERPRINTS)}


def with_history(
    spectra: xr.DataArray, chain: Chain, fingerprints: Array | None, source: Source | None
) -> xr.DataArray:
    """Write the history onto spectra that a verb has just made."""
    stored, numbers = pooled(chain)
    spectra.attrs = without_history(spectra.attrs) | {
        RECIPE: json.dumps(stored, separators=(",", ":")),
        ARRAYS: numbers,
        FINGERPRINTS: LAZY if fingerprints is None else fingerprints.ravel(),
    }
    encoding = spectra.coords.variables[chain.end.name].encoding
    if source is not None:
        encoding[SOURCE] = source
    if fingerprints is None:
        encoding[FINGERPRINTS] = Digests(Rows(spectra).values, fingerprint, spectra.data)
    return spectra


def as_raw(spectra: xr.DataArray) -> xr.DataArray:
    result = spectra.copy(deep=False)
    result.attrs = without_history(spectra.attrs)
    with suppress(NirxError):  # the file of lazy spectra may be gone
        if is_mislabelled(Rows(spectra)):
            del result.attrs["signal"]
    result[axis_name(spectra)].encoding = {}
    return result


def entry(chain: Chain, rows: Rows) -> tuple[int, Array | None]:
    """How many of the chain's steps these spectra have behind them, and which of their channels go on."""
    done = read_history(rows).chain
    conversions = next((count for count, step in enumerate(done.steps) if not step.converts), len(done))
    # Cutting, resampling and converting leave spectra raw, so they need not be part of the chain.
    for skipped in range(conversions + 1):
        own = done.tails[skipped]
        if len(own) <= len(chain) and all(a.same_effect(b) for a, b in zip(own.steps, chain.steps)):
            break
    else:
        raise NirxError(difference(done, chain), PASS_RAW)
    position = len(own)
    cut = past_selections(chain, 0)
    if (
        not position
        and cut < len(chain)
        and chain.steps[cut].converts
        and own.axis.signal == chain.axes[cut + 1].signal != chain.axis.signal
    ):
        position = cut + 1  # the instrument's software has made the conversion
    else:
        treats = not position and not all(step.converts for step in chain.steps)
        is_processed = (own.axis.signal or "").startswith("processed")
        check_signal(own.axis.signal, chain.axis.signal or ("a raw one" if treats and is_processed else None))
    if not position and chain.axis.signal == "reflectance" and own.axis.signal is None:
        check_not_counts(rows)
    if conversions < len(done):
        given, wanted = done.axes[conversions], chain.axes[conversions - skipped]
        if not given.same_grid(wanted) or {given.name, wanted.name} == {"wavelength", "wavenumber"}:
            raise NirxError(
                f"The spectra were preprocessed on the axis {given}, but {wanted} is needed.",
                PASS_RAW,
                Remedy("If their grid differs, change it first", verb="da.nir.resample(to)"),
            )
    position = past_selections(chain, position)
    check_conversions(rows, chain.steps[position:])
    channels = rows.axis.match(chain.axes[position])
    return position, None if np.array_equal(channels, np.arange(len(rows.axis))) else channels


def check_not_counts(rows: Rows) -> None:
    """A camera's raw files state no signal. Lazy spectra are judged by their type alone."""
    some = np.empty(0) if rows.is_lazy else rows.matrix[:: len(rows.matrix) // 100 + 1]
    if rows.spectra.dtype.kind in "iu" or (some > MOST_REFLECTANCE).sum() > np.isfinite(some).sum() / 2:
        raise NirxError(
            "The spectra state no signal, and look like counts or percent, but reflectance is needed.",
            DIVIDE,
            RESTATE,
        )


def past_selections(chain: Chain, position: int) -> int:
    """Matching channels by coordinate does the work of the selections that come next."""
    while position < len(chain) and chain.steps[position].channels(chain.axes[position]) is not None:
        position += 1
    return position


def difference(done: Chain, chain: Chain) -> str:
    for given, wanted in zip(done.steps, chain.steps):
        if not given.same_settings(wanted, ignore="reference"):
            break
        if not given.same_effect(wanted):
            return (
                f"These spectra went through {given.verb if given.probe is None else repr(given)} with another "
                "reference: it learned from other spectra than the calibration set"
                + ", or its code has changed" * (given.probe is not None)
                + "."
            )
    return (
        f"The spectra have the preprocessing {describe(done.steps)}, but the one needed is "
        f"{describe(chain.steps)}."
    )
