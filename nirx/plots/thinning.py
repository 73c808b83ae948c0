"""Fewer spectra and fewer channels than there are, without losing the ones that a person looks for."""

from functools import partial

import numpy as np

from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import is_lazy, map_rows

MOST_SPECTRA = 300
MOST_POINTS = 240_000
LEAST_BINS = 400  # about one for every two pixels
N_MEASURES = 6


def spread_over(rows: Array, count: int) -> Array:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)]


def choose_rows(X: MaybeLazy, most: int, wanted: Array) -> Array:
    """At most `most` rows: the oddest by each measure, then `wanted`, then others evenly spread."""
    everyone = np.arange(X.shape[0])
    if len(everyone) <= most:
        return everyone
    even = spread_over(everyone, most)
    measure = partial(oddness, *usual_shapes(np.asarray(X[spread_over(even, 100)], dtype=float)))
    if is_lazy(X):  # a chunk at a time
        scores = X.map_blocks(
            lambda part: measure(part)[0], chunks=(X.chunks[0], N_MEASURES), dtype=float
        ).compute()
    else:
        (scores,) = map_rows(measure, X)
    oddest = np.argsort(-scores, axis=0, kind="stable")[: max(most // (3 * N_MEASURES), 1)]
    first = np.array(list(dict.fromkeys([*oddest.ravel(), *wanted]))[:most])
    return np.union1d(first, spread_over(np.setdiff1d(everyone, first), most - len(first)))


def usual_shapes(sample: Array) -> tuple[Array, Array]:
    """The median spectrum, and the main directions in which the nearer four fifths differ from it."""
    sample = np.where(np.isfinite(sample), sample, 0)
    middle = np.median(sample, axis=0)
    centred = sample - middle
    nearer = np.argsort(np.abs(centred).max(axis=1))[: len(sample) * 4 // 5 + 1]
    return middle, np.linalg.svd(centred[nearer], full_matrices=False)[2][:5]


def oddness(middle: Array, directions: Array, X: Array) -> tuple[Array]:
    """For each row: how high, how low, how far, how spiky, how oddly shaped and how incomplete it is."""
    finite = np.isfinite(X)
    X = X if finite.all() else np.where(finite, X, middle)
    centred = X - middle
    residual = centred - centred @ directions.T @ directions
    far, shape = np.vecdot(centred, centred), np.vecdot(residual, residual)
    measures = X.max(axis=1), -X.min(axis=1), far, np.abs(residual).max(axis=1), shape, (~finite).sum(axis=1)
    return (np.column_stack(measures),)


def thin_channels(x: Array, Y: Array, segments: list[slice]) -> tuple[Array, Array]:
    """Positions and values for each line: the lowest and highest point of each bin, and NaN at each gap."""
    n_bins = max(MOST_POINTS // (2 * len(Y)), LEAST_BINS)
    width = -(-len(x) // n_bins)
    xs, ys = [], []
    for segment in segments:
        part = Y[:, segment]
        kept = extremes(part, width) if width > 2 else np.broadcast_to(np.arange(part.shape[1]), part.shape)
        places, gap = x[segment][kept], np.full((len(Y), 1), np.nan)
        if part.shape[1] == 1:  # a lone channel becomes a dash
            kept, places = kept.repeat(2, axis=1), places + np.array([-1, 1]) * (np.ptp(x) / 300 or 0.25)
        xs += [places, gap]
        ys += [np.take_along_axis(part, kept, axis=1), gap]
    return np.hstack(xs[:-1]), np.hstack(ys[:-1])


def extremes(Y: Array, width: int) -> Array:
    """For each row, in order: its ends, and where it is lowest and highest in each bin of `width`."""
    n_rows, n_channels = Y.shape
    bins = np.pad(Y, ((0, 0), (0, -n_channels % width)), constant_values=np.nan).reshape(n_rows, -1, width)
    starts, missing = np.arange(0, n_channels, width), np.isnan(bins)
    lowest = np.where(missing, np.inf, bins).argmin(axis=2) + starts
    highest = np.where(missing, -np.inf, bins).argmax(axis=2) + starts
    return np.sort(np.hstack([lowest, highest, np.tile([0, n_channels - 1], (n_rows, 1))]), axis=1)
