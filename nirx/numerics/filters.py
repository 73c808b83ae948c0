"""Local polynomial fits: smoothing, derivatives and interpolation, as banded matrix products."""

from math import factorial
from typing import NamedTuple

import numpy as np

from nirx.numerics import grids
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import batches

TILE = 48


class Tile(NamedTuple):
    """A dense piece of a banded matrix: X[:, source] @ weights gives the next few output channels."""

    source: slice
    weights: Array


def polynomial_weights(offsets: Array, order: int, deriv: int = 0) -> Array:
    """For each row of positions, the weights that give a derivative at 0 of the fitted polynomial."""
    scale = np.abs(offsets).max(axis=1, keepdims=True, initial=1e-300)
    Q, R = np.linalg.qr((offsets / scale)[..., None] ** np.arange(order + 1))
    coefficients = np.linalg.solve(R, Q.swapaxes(1, 2))
    return coefficients[:, deriv] * factorial(deriv) / scale**deriv


def savgol(x: Array, window: int, order: int, deriv: int) -> tuple[Array, Array]:
    """First channel and weights of each window (Savitzky and Golay, 1964), which stops at the edges."""
    channels = np.arange(len(x))
    first = np.clip(channels - window // 2, 0, len(x) - window)
    if grids.is_even(x):
        steps = np.arange(window) * np.ptp(x) / (len(x) - 1)
        return first, polynomial_weights(steps - steps[:, None], order, deriv)[channels - first]
    return first, polynomial_weights(x[first[:, None] + np.arange(window)] - x[:, None], order, deriv)


def interpolation(x: Array, at: Array, points: int) -> tuple[Array, Array]:
    """First channel and weights of the polynomial through the `points` channels around each position."""
    points = min(points, len(x))
    first = np.clip(np.searchsorted(x, at) - points // 2, 0, len(x) - points)
    return first, polynomial_weights(x[first[:, None] + np.arange(points)] - at[:, None], points - 1)


def tiles(first: Array, weights: Array) -> list[Tile]:
    window = np.arange(weights.shape[1])
    pieces = []
    for part in batches(len(first), TILE):
        starts = first[part] - first[part.start]
        dense = np.zeros((starts[-1] + len(window), len(starts)))
        dense[starts[:, None] + window, np.arange(len(starts))[:, None]] = weights[part]
        pieces.append(Tile(slice(first[part.start], first[part.start] + len(dense)), dense))
    return pieces


def apply(X: Array, pieces: list[Tile]) -> Array:
    result = np.empty((len(X), sum(tile.weights.shape[1] for tile in pieces)))
    column = 0
    for source, weights in pieces:
        np.matmul(X[:, source], weights, out=result[:, column : column + weights.shape[1]])
        column += weights.shape[1]
    return result
