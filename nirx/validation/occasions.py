"""Which scans are one specimen on one occasion."""

import numpy as np
import pandas as pd

from nirx.core.times import times_of
from nirx.numerics import groups
from nirx.numerics.arrays import Array

BRIEF = 1 / 20  # of the usual pause between occasions
SHIFT = np.timedelta64(8, "h")


def occasions_of(columns: dict[str, Array], specimens: Array, order: str | None) -> Array:
    return occasions(specimens, None if order is None else times_of(columns, order), columns.get("replicate"))


def occasions(specimens: Array, times: Array | None, replicates: Array | None) -> Array:
    """A code for each scan, for scans in the order in which they were made.

    >>> occasions(np.zeros(6, int), np.array([1.0, 1.01, 2.0, 2.01, 3.0, 3.01]), None).tolist()
    [0, 0, 1, 1, 2, 2]
    >>> occasions(np.zeros(6, int), None, np.array([1, 2, 3, 1, 2, 3])).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    # A routine passes many specimens, each scanned a few times. A check sample comes back again and again.
    counts = np.bincount(specimens)
    is_routine = len(counts) > np.median(counts)
    by_specimen = np.argsort(specimens, kind="stable")
    first, then = by_specimen[:-1], by_specimen[1:]
    again = np.full(len(first), len(counts) > 1)
    if replicates is not None and (rounds := rounds_of(specimens, replicates)).any():
        again = rounds[first] == rounds[then]
    elif times is not None:
        gaps = times[then] - times[first]
        again = gaps <= BRIEF * usual_pause(times)
        if is_routine:
            again |= gaps < SHIFT if times.dtype.kind in "Mm" else then == first + 1
    starts = np.append(True, ~again | (specimens[first] != specimens[then]))
    return groups.renumber(np.cumsum(starts)[np.argsort(by_specimen)])


def rounds_of(specimens: Array, replicates: Array) -> Array:
    """How often each specimen's count of replicates has started anew."""
    rounds = np.zeros(len(specimens), dtype=int)
    seen: dict[int, tuple[int, frozenset[int]]] = {}
    for row, (specimen, replicate) in enumerate(zip(specimens, pd.factorize(replicates)[0])):
        number, labels = seen.get(specimen, (0, frozenset()))
        number, labels = (number + 1, frozenset()) if replicate in labels else (number, labels)
        rounds[row], seen[specimen] = number, (number, labels | {replicate})
    return rounds


def usual_pause(times: Array) -> Array:
    """The longest gap between scans, but for a few holidays."""
    gaps = np.diff(np.unique(times))
    return np.sort(gaps)[int(0.95 * (len(gaps) - 1))] if len(gaps) else times[0] - times[0]
