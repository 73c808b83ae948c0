"""What PLS and PCA both produce: components, and the projection of held-out rows on them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nirx.numerics.arrays import Array

NOISE = 1e-14  # of the total sum of squares: less than this in a product of X with itself is rounding


class Components(NamedTuple):
    """X = T P + residual and Y = T Q + residual, with scores T = X R'. A component is a row.

    Leading dimensions, if any, count folds or windows. A component that the data cannot support has
    tt = infinity and explains nothing.
    """

    weights: Array  # W, (..., components, channels)
    rotations: Array  # R
    loadings: Array  # P
    y_loadings: Array  # Q, (..., components, targets)
    tt: Array  # the sum of squared scores, (..., components)


class Ranks(NamedTuple):
    """Held-out responses with 1, 2, 3... components, and the fit of each fold. Sets of channels may lead."""

    response: Array  # (..., rows, components, targets)
    rows: Array
    fold: Array
    tt: Array
    y_loadings: Array
    y_mean: Array
    n_train: Array


class Projection(NamedTuple):
    """The held-out rows of some folds, each seen by the components of its own fold."""

    # For each held-out row, fold after fold; x is centred as in the fold.
    rows: Array
    scores: Array
    along: Array  # x P'
    norms: Array  # x x'
    # For each fold.
    n_test: Array
    n_train: Array
    tt: Array
    overlap: Array  # P P'
    y_loadings: Array
    y_mean: Array

    @classmethod
    def join(cls, parts: list[Projection]) -> Projection:
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts)))

    @property
    def fold(self) -> Array:
        return np.repeat(np.arange(len(self.n_test)), self.n_test)

    @property
    def rank(self) -> int:
        return int(np.isfinite(self.tt).sum(axis=1).max())

    def predictions(self) -> Array:
        """With 1, 2, 3... components: (rows, components, targets)."""
        fold = self.fold
        terms = self.y_loadings[fold]
        terms *= self.scores[:, :, None]
        terms[:, 0] += self.y_mean[fold]
        return np.cumsum(terms, axis=1, out=terms)

    def ranks(self, count: int | None = None) -> Ranks:
        fits = self.tt[:, :count], self.y_loadings[:, :count], self.y_mean, self.n_train
        return Ranks(self.predictions()[:, :count], self.rows, self.fold, *fits)

    def distances(self, rank: int) -> tuple[Array, Array]:
        """Hotelling's T², and Q = |x - t P|² multiplied out, which needs no channels."""
        T = self.scores[:, :rank]
        precision = np.repeat((self.n_train[:, None] - 1) / self.tt[:, :rank], self.n_test, axis=0)
        by_fold = zip(np.split(T, np.cumsum(self.n_test)[:-1]), self.overlap[:, :rank, :rank])
        rebuilt = np.concatenate([own @ overlap for own, overlap in by_fold])
        q = self.norms + np.vecdot(T, rebuilt - 2 * self.along[:, :rank])
        return np.vecdot(T, T * precision), np.maximum(q, 0)
