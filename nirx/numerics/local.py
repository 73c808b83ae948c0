"""Weighted PLS on each spectrum's neighbours (Shenk, Westerhaus and Berzaghi, 1997), for many spectra at once."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from nirx.numerics import wide
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import batches

MOST_GRAM_ROWS = 2000
LEAST_DISTANCE = 1e-11
SEARCH_VALUES, STACK_VALUES = 2**23, 2**19


def weights(distances: Array) -> Array:
    """The nearer a neighbour, the more it counts: up to 21 times as much as the farthest."""
    return 1 / (1 + 20 * distances / distances[:, -1:])


class Library:
    """The spectra to take neighbours from."""

    def __init__(self, X: Array, Y: Array) -> None:
        self.X, self.Y, self.mean = X, Y, X.mean(axis=0)
        self.sizes = np.concatenate([X[some].std(axis=1) for some in batches(len(X), 1000)]) * X.shape[1]

    @cached_property
    def gram(self) -> Array:
        return (centred := self.X - self.mean) @ centred.T

    def is_flat(self, X: Array) -> Array:
        """Such a spectrum correlates with nothing, so rounding would pick its neighbours."""
        return X.std(axis=1) * X.shape[1] <= 1e-9 * self.sizes.max()

    def neighbours(self, X: Array, count: int, barred: Sequence[Array] | None = None) -> tuple[Array, Array]:
        """The best-correlated rows for each of X, nearest first, and 1 - r of each. Each has its `barred` rows."""
        shapes = X - X.mean(axis=1, keepdims=True)
        shapes /= shapes.std(axis=1, keepdims=True).clip(1e-300)
        found, distances = np.empty((len(X), count), int), np.empty((len(X), count))
        for some in batches(len(X), SEARCH_VALUES / len(self.X)):
            apart = 1 - shapes[some] @ self.X.T / self.sizes.clip(1e-300)
            for row, rows in zip(apart, barred[some] if barred else ()):
                row[rows] = np.inf
            # Rounded, so that equal distances are told apart by the row, whatever the batch.
            keys = apart.round(11) + np.arange(len(self.X)) * (1e-12 / len(self.X))
            nearest = np.argpartition(keys, count - 1, axis=1)[:, :count]
            found[some] = np.take_along_axis(nearest, np.take_along_axis(keys, nearest, 1).argsort(axis=1), 1)
            distances[some] = np.take_along_axis(apart, found[some], 1).clip(LEAST_DISTANCE)
        return found, distances

    def grams(self, X: Array, near: Array) -> Iterator[tuple[slice, Array]]:
        """For each of X, the inner products among it, in the first place, and its neighbours."""
        size, X = near.shape[1] + 1, X - self.mean
        is_small = len(self.X) <= MOST_GRAM_ROWS
        with_all = X @ self.X.T - (X @ self.mean)[:, None] if is_small else None
        for some in batches(len(X), STACK_VALUES / size**2):
            own = near[some]
            if with_all is None:
                rows = np.concatenate([X[some, None], self.X[own] - self.mean], axis=1)
                yield some, rows @ rows.mT
                continue
            K = np.empty((len(own), size, size))
            K[:, 1:, 1:] = self.gram.take(own[:, :, None] * len(self.X) + own[:, None, :])
            K[:, 0, 1:] = K[:, 1:, 0] = np.take_along_axis(with_all[some], own, 1)
            K[:, 0, 0] = np.vecdot(X[some], X[some])
            yield some, K

    def responses(self, X: Array, near: Array, distances: Array, counts: Sequence[int], rank: int) -> Array:
        """(spectra, counts, components, targets): from the first few of `near`, with 1 to `rank` components."""
        found = np.empty((len(X), len(counts), rank, self.Y.shape[1]))
        for some, K in self.grams(X, near):
            Y = np.pad(self.Y[near[some]], ((0, 0), (1, 0), (0, 0)))
            for place, count in enumerate(counts):
                train = np.pad(weights(distances[some, :count]), ((0, 0), (1, 0)))[:, None]
                fit = wide.scores(wide.Gram(K[:, : count + 1, : count + 1]), Y[:, : count + 1], train, rank)
                found[some, place] = np.cumsum(fit.T[:, 0, :, :1] * fit.y_loadings[:, 0], axis=1) + fit.y_mean
        return found
