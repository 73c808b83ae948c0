"""Stahel-Donoho outlyingness: the largest robust z-score of a point over many directions."""

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.blocks import batches
from nirx.numerics.pca import leading
from nirx.numerics.statistics import MAD_TO_SD

MOST_SIMULATED = 500  # rows, and as many or fewer dimensions as below; more change the limit little
MOST_DIMENSIONS = 100
SIMULATED_POINTS = 2000


def median(rows: Array) -> Array:
    ordered, n = np.sort(rows, axis=1), rows.shape[1]  # a vectorised sort beats np.median's selection
    return (ordered[:, (n - 1) // 2, None] + ordered[:, n // 2, None]) / 2


def outlyingness(X: Array, directions: Array) -> Array:
    """max |p - median(p)| / (1.4826 MAD(p)) over the projections p (Stahel, 1981; Donoho, 1982)."""
    largest = np.zeros(len(X))
    for some in batches(len(directions), max(2**18 / len(X), 100)):
        projected = directions[some] @ X.T
        deviation = np.abs(projected - median(projected))
        spread = MAD_TO_SD * median(deviation)
        largest = np.maximum(largest, (deviation / np.where(spread > 0, spread, np.inf)).max(axis=0))
    return largest


def simulated_limit(X: Array, n_directions: int, level: float, random: np.random.Generator) -> float:
    """The value that `level` of clean Gaussian points stay below, in data of this size and shape."""
    X = X[random.permutation(len(X))[:MOST_SIMULATED]]
    X = X - np.median(X, axis=0)
    tt, U = leading(X @ X.T, min(MOST_DIMENSIONS, len(X)))
    scores = (U * np.sqrt(np.where(np.isfinite(tt), tt, 0))[:, None])[np.isfinite(tt)]
    sd = median(np.abs(scores - median(scores))).T  # robust, so that outliers do not set the shape
    clean = [
        outlyingness(
            random.standard_normal((len(X), sd.size)) * sd, random.standard_normal((n_directions, sd.size))
        )
        for _ in range(-(-SIMULATED_POINTS // len(X)))
    ]
    return float(np.quantile(clean, level))
