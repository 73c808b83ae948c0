"""Splitting spectra into a calibration set and a test set, a whole specimen at a time."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import xarray as xr

from nirx.core.chain import Chain
from nirx.core.counts import check_seed
from nirx.core.errors import NirxError, Remedy, check_choice, listing
from nirx.core.provenance import provenance_of, with_provenance
from nirx.core.rows import Rows
from nirx.core.samples import lookup, strata
from nirx.numerics import groups, spread
from nirx.numerics.arrays import Array
from nirx.sampling.table import samples_of, table

BY_SPECTRA = ("kennard_stone", "kennard_stone_test", "duplex", "duplex_pairs", "spxy")
BY_TARGET = ("spxy", "interval", "sorted")
METHODS = {
    "kennard_stone": "Kennard-Stone",
    "kennard_stone_test": "Kennard-Stone, test set first",
    "duplex": "DUPLEX",
    "duplex_pairs": "DUPLEX in pairs",
    "spxy": "SPXY",
    "interval": "at even intervals",
    "sorted": "sorted",
    "random": "at random",
}

type TestSize = float | int | Mapping[Any, int]


def split(
    spectra: xr.DataArray,
    method: str,
    test_size: TestSize,
    target: Any,
    stratify: Any,
    group: str | None,
    seed: int,
) -> tuple[xr.DataArray, xr.DataArray]:
    check_choice("method", method, METHODS)
    check_seed(seed)
    rows = table(spectra)
    samples = samples_of(rows, group)
    X = Chain(rows.axis).run(np.asarray(rows.matrix), rows.name)[0] if method in BY_SPECTRA else None
    y = None if target is None else column(rows, target)
    classes = None if stratify is None else column(rows, stratify)
    test = test_rows(method, X, y, samples.groups, classes, test_size, seed)
    how = [METHODS[method] + f" with the seed {seed}" * (method == "random")]
    how += [
        f"{word} {name}"
        for word, name in (("by", target), ("within each", stratify))
        if isinstance(name, str)
    ]
    how.append(f"keeping each {group} together" if group else "parting replicates")
    done = f"{len(test)} spectra into sets of {(~test).sum()} and {test.sum()}: {', '.join(how)}."
    provenance = provenance_of(spectra).then("Split", done)
    first, second = (with_provenance(spectra.isel(sample=side), provenance) for side in (~test, test))
    return first, second


def column(rows: Rows, given: Any) -> Array:
    return lookup(rows.columns(), given) if isinstance(given, str) else rows.aligned(given)


def test_rows(
    method: str,
    X: Array | None,
    y: Array | None,
    units: Array,
    classes: Array | None,
    size: TestSize,
    seed: int,
) -> Array:
    """A mask of the test rows. Rows that share a code in `units` go together, as their mean."""
    n_units = int(units.max()) + 1
    points = X if X is not None and method in BY_SPECTRA else np.empty((len(units), 0))
    points = groups.means(points, units) if n_units < len(units) else np.asarray(points, dtype=float)
    values = unit_values(method, y, units) if method in BY_TARGET else np.zeros(n_units)
    usable = np.isfinite(values)  # a specimen without a reference value can test nothing
    first = groups.first_rows(units)
    layers = np.zeros(n_units, int) if classes is None else strata(classes[first])
    members: list[Any] = [part for part in groups.members(layers) if usable[part].any()]
    members = [part[usable[part]] for part in members]
    leaders: Any = first[[int(part[0]) for part in members]]
    names: list[Any] = [None] if classes is None else classes[leaders].tolist()
    counts = allocate(size, np.array([len(part) for part in members]), names)
    random, chosen = np.random.default_rng(seed), np.zeros(n_units, bool)
    for part, count in zip(members, counts):
        share = size if isinstance(size, float) and len(members) == 1 else count / len(part)
        own = points if len(part) == n_units else points[part]
        if count:
            chosen[part[pick(method, own, values[part], count, share, random)]] = True
    if not chosen.any():
        raise NirxError(f"There are too few specimens for the {method} split to pick any. Use 'random'.")
    return chosen[units]


def unit_values(method: str, y: Array | None, units: Array) -> Array:
    if y is None or y.dtype.kind not in "fiu" or y.ndim != 1:
        raise NirxError(f"The {method} split needs reference values. Name a numeric coordinate with target=.")
    with np.errstate(invalid="ignore"):
        return np.bincount(units, np.where(np.isfinite(y), y, 0)) / np.bincount(units, np.isfinite(y))


def allocate(size: TestSize, totals: Array, names: list[Any]) -> Array:
    """How many test specimens each class gives: in proportion, by largest remainder."""
    if isinstance(size, Mapping):
        counts = np.array([size.get(name, -1) for name in names])
        if (counts < 0).any() or (counts >= totals).any():
            raise NirxError(
                f"test_size must give, for each of the classes of stratify= ({listing(names)}), "
                f"a count below its number of specimens ({listing(totals)})."
            )
        return counts
    total = int(totals.sum())
    if not isinstance(size, Real) or not (isinstance(size, Integral) or 0 < size < 1):
        raise NirxError(
            f"test_size must be a fraction between 0 and 1 or a number of specimens, not {size!r}."
        )
    wanted = int(size) if isinstance(size, Integral) else max(int(size * total + 0.5), 1)
    if not 1 <= wanted <= total - max(2, len(totals)):
        raise NirxError(
            f"With {total}, the specimens are too few to test on {wanted} and calibrate on the "
            "rest. Replicates and identical spectra count as one.",
            Remedy("Take a smaller test set", argument="test_size"),
            Remedy("Or measure more specimens"),
        )
    exact = totals * wanted / total
    counts = np.minimum(np.floor(exact).astype(int), totals - 1)
    while counts.sum() < wanted:
        counts[np.where(counts < totals - 1, exact - counts, -np.inf).argmax()] += 1
    return counts


def pick(method: str, X: Array, y: Array, count: int, share: float, random: np.random.Generator) -> Any:
    """Positions of the test specimens."""
    everyone = np.arange(len(y))
    match method:
        case "kennard_stone":
            return np.delete(everyone, spread.kennard_stone(X, len(y) - count))
        case "spxy":
            return np.delete(everyone, spread.spxy(X, y, len(y) - count))
        case "kennard_stone_test":
            return spread.kennard_stone_from_centre(X, count)
        case "duplex" | "duplex_pairs":
            return spread.duplex(X, count, pairs=method == "duplex_pairs")
        case "interval":  # the middle of each run of 1 / share sorted values
            places = ((everyone + 0.5) / share + 1e-9).astype(int)
            return np.argsort(y, kind="stable")[places[places < len(y)]]
        case "sorted":  # of every ten sorted values, the 7th and as many after it as the share asks
            ten, place = np.divmod(everyone, 10)
            taken = np.floor((ten + 1) * 10 * share + 0.5) - np.floor(ten * 10 * share + 0.5)
            start = np.minimum(6, 10 - taken)
            return np.argsort(y, kind="stable")[(place >= start) & (place < start + taken)]
    return random.permutation(len(y))[:count]
