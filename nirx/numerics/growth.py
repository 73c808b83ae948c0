"""How the size of errors changes with the predicted level, as a broken line."""

import numpy as np

from nirx.numerics.arrays import Array

SPECIMENS_A_KNOT, MOST_KNOTS = 20, 5
GROSS = 6  # times the median error of a part; a normal one gets there once in 20,000


def n_knots(n_specimens: int) -> int:
    return (
        0 if n_specimens < SPECIMENS_A_KNOT else int(np.clip(n_specimens // SPECIMENS_A_KNOT, 2, MOST_KNOTS))
    )


def knots(predicted: Array, errors: Array, n_specimens: int, count: int) -> tuple[Array, Array]:
    """The middle of each of `count` equal parts of the predictions, and the relative size of its errors.

    The sizes are drawn towards 1, all the way if they differ no more than chance allows (James and Stein, 1961).
    """
    if len(predicted) < 3 * count:
        return np.arange(count, dtype=float), np.ones(count)
    parts = np.array_split(np.argsort(predicted, kind="stable"), count)
    sizes = [np.minimum(own := np.abs(errors[part]), GROSS * np.median(own)) + 1e-300 for part in parts]
    logs = np.log([size.mean() for size in sizes])
    logs -= logs.mean()
    variance = np.concatenate([size / size.mean() for size in sizes]).var(ddof=count) * count / n_specimens
    kept = max(1 - count * variance / (logs @ logs), 0) if logs.any() else 0
    return np.array([np.median(predicted[part]) for part in parts]), np.exp(kept * logs)


def growth(predicted: Array, levels: Array, factors: Array) -> Array:
    """Level below the first knot, and above the last unless it rises there. Columns are targets."""
    widths = np.diff(levels, axis=0)
    slopes = np.divide(np.diff(factors, axis=0), widths, out=np.zeros_like(widths), where=widths > 0)
    widths[-1, slopes[-1] > 0] = np.inf
    pieces = (np.minimum(np.maximum(predicted - level, 0), width) for level, width in zip(levels, widths))
    return factors[0] + sum(slope * piece for slope, piece in zip(slopes, pieces))
