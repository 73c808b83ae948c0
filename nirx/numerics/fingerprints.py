"""Two numbers that identify a spectrum: its products with two fixed pseudo-random vectors."""

from functools import cache

import numpy as np

from nirx.numerics.arrays import Array


@cache
def probes(n_channels: int) -> Array:
    # The legacy generator's stream is frozen, so saved fingerprints hold in every NumPy release.
    return np.random.RandomState(n_channels).standard_normal((2, n_channels))


def fingerprint(X: Array) -> Array:
    """Shape (rows, 2). Not finite exactly where the row is not."""
    return X @ probes(X.shape[-1]).T


def tolerance(fingerprints: Array, known: Array) -> Array:
    """Above rounding error, and far below the distance between different spectra."""
    size = np.maximum(np.abs(fingerprints).sum(axis=1), np.abs(known).sum(axis=1).min())
    return np.clip(1e-5 * known.std(axis=0).sum(), 1e-13 * size, 1e-9 * size)


def find(fingerprints: Array, known: Array) -> Array:
    """The row of `known` that matches each fingerprint, or -1."""
    order = np.flatnonzero(np.isfinite(known).all(axis=1))
    if not len(order):
        return np.full(len(fingerprints), -1)
    order = order[np.argsort(known[order, 0])]
    place = np.searchsorted(known[order, 0], fingerprints[:, 0])
    candidates = order[np.clip(place[:, None] + np.arange(-2, 2), 0, len(order) - 1)]
    distance = np.abs(known[candidates] - fingerprints[:, None]).sum(axis=2)
    best = candidates[np.arange(len(fingerprints)), distance.argmin(axis=1)]
    return np.where(distance.min(axis=1) <= tolerance(fingerprints, known[order]), best, -1)


def identical(fingerprints: Array) -> Array:
    """A code for each row; identical spectra share one."""
    order = np.argsort(fingerprints[:, 0])
    ranked = fingerprints[order]
    same = np.abs(np.diff(ranked, axis=0)).sum(axis=1) <= tolerance(ranked[1:], fingerprints)
    codes = np.zeros(len(fingerprints), dtype=int)
    codes[order[1:]] = np.cumsum(~same)
    return codes
