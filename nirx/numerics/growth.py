"""How the size of errors changes with the predicted level, as a broken line."""

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.statistics import rms

LEAST_SPECIMENS, SPECIMENS_A_KNOT, MOST_KNOTS = 20, 15, 5
GROSS = 6  # times the median error of a part; a normal one gets there once in 20,000


def n_knots(n_specimens: int) -> int:
    return (
        0 if n_specimens < LEAST_SPECIMENS else int(np.clip(n_specimens // SPECIMENS_A_KNOT, 2, MOST_KNOTS))
    )


def knots(predicted: Array, errors: Array, n_specimens: int, count: int) -> tuple[Array, Array, Array]:
    """The middle of each of `count` equal parts of the predictions, and two estimates of its errors' size.

    The first is drawn towards 1, all the way if the parts differ no more than chance allows (James and Stein, 1961).
    The second is cautious: it believes large errors at either end, where they are likeliest to be real.
    """
    if len(predicted) < 3 * count:
        return np.arange(count, dtype=float), np.ones(count), np.ones(count)
    parts = np.array_split(np.argsort(predicted, kind="stable"), count)
    sizes = [np.minimum(own := np.abs(errors[part]), GROSS * np.median(own)) + 1e-300 for part in parts]
    logs = np.log([size.max() * rms(size / size.max()) for size in sizes])
    logs -= logs.mean()
    variance = np.concatenate([size / size.mean() for size in sizes]).var(ddof=count) * count / n_specimens
    kept = max(1 - count * variance / (logs @ logs), 0) if logs.any() else 0
    cautious = kept * logs
    cautious[[0, -1]] = np.maximum(cautious, logs)[[0, -1]]
    return np.array([np.median(predicted[part]) for part in parts]), np.exp(kept * logs), np.exp(cautious)


def growth(predicted: Array, levels: Array, factors: Array) -> Array:
    """Level below the first knot, and above the last unless it rises there. Columns are targets."""
    widths = np.diff(levels, axis=0)
    slopes = np.divide(np.diff(factors, axis=0), widths, out=np.zeros_like(widths), where=widths > 0)
    widths[-1, slopes[-1] > 0] = np.inf
    pieces = (np.minimum(np.maximum(predicted - level, 0), width) for level, width in zip(levels, widths))
    return factors[0] + sum(slope * piece for slope, piece in zip(slopes, pieces))
