"""The geometry of an ascending axis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nirx.numerics.arrays import Array

GAP_RATIO = 2.5  # uneven detector grids vary by up to 2x from one step to the next


def is_even(x: Array) -> bool:
    """Whether every point lies within half a step of an even grid."""
    if len(x) < 3:
        return True
    grid, step = np.linspace(x[0], x[-1], len(x), retstep=True)
    return bool(np.abs(x - grid).max() < 0.5 * step)


def jumps(x: Array) -> Array:
    """Positions where a new stretch starts, after a step much longer than those around it."""
    if is_even(x):
        return np.array([], dtype=int)
    steps = np.diff(x)
    usual = np.median(sliding_window_view(np.pad(steps, 3, mode="reflect"), 7), axis=1)
    return np.flatnonzero(steps > GAP_RATIO * usual) + 1


def spacing(x: Array) -> Array:
    """The distance from each point to its closest neighbour."""
    steps = np.diff(x, prepend=-np.inf, append=np.inf)
    return np.minimum(steps[:-1], steps[1:])


def nearest(x: Array, wanted: Array) -> Array:
    """The position in ascending `x` that is closest to each wanted value."""
    return np.searchsorted((x[1:] + x[:-1]) / 2, wanted)


def runs(chosen: Array) -> list[tuple[int, int]]:
    """First and last position of each run of True.

    >>> runs(np.array([True, True, False, True]))
    [(0, 1), (3, 3)]
    """
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    return [(int(first), int(after) - 1) for first, after in edges.reshape(-1, 2)]
