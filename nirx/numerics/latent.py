"""The one entry point for PLS and PCA: fit on all rows, or project the held-out rows of many folds."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nirx.numerics import pca, wide
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import batches, is_lazy
from nirx.numerics.components import NOISE, Components, Projection
from nirx.numerics.groups import Fold
from nirx.numerics.pls import pls
from nirx.numerics.tall import Moments, Table

CACHED_VALUES = 2**19
BATCH_VALUES = 2**24
SMALL_VALUES = 2**20


class Rescaling(NamedTuple):
    """Spectra m + e after MSC, and the factor that each fold's own reference puts on each. See `wide.Gram`."""

    rows: Array  # each e, then m
    scales: Callable[[Array], Array]  # from the 0/1 masks of some folds


class Fitted(NamedTuple):
    components: Components
    x_mean: Array
    y_mean: Array
    total: float  # the sum of squares of centred X


class Engine:
    """`principal` asks for principal components in place of PLS components."""

    def __init__(self, X: MaybeLazy, Y: Array, principal: bool = False) -> None:
        self.X, self.Y, self.principal = X, Y, principal
        self.is_wide = not is_lazy(X) and X.shape[0] <= X.shape[1]

    @cached_property
    def table(self) -> Table:
        return Table(self.X, self.Y)

    @cached_property
    def mean(self) -> Array:
        return self.X.mean(axis=0, dtype=float)

    @cached_property
    def centred(self) -> Array:
        return self.X - self.mean

    def fit(self, count: int) -> Fitted:
        # X itself is the more precise, but each component takes two passes over it.
        if not self.is_wide and (self.principal or is_lazy(self.X) or self.X.size > SMALL_VALUES):
            moments = self.table.moments()
            fit = Components(*(part[0] for part in self.components(moments, count)))
            return Fitted(fit, moments.x_mean[0], moments.y_mean[0], float(moments.total()[0]))
        X, y_mean = self.centred, self.Y.mean(axis=0)
        yx, total = (self.Y - y_mean).T @ X, float(np.vecdot(X, X).sum())
        if self.principal:
            return Fitted(pca.pca_wide(X, yx, count), self.mean, y_mean, total)
        floor = NOISE**2 * 1e4 * (total + len(X) * self.mean @ self.mean)
        return Fitted(pls(lambda r: (X @ r) @ X, yx, count, floor), self.mean, y_mean, total)

    def components(self, moments: Moments, count: int) -> Components:
        if self.principal:
            return pca.pca_tall(moments.matrices(), moments.yx, count)
        return pls(moments.times, moments.yx, count, NOISE * moments.total())

    def project(self, folds: list[Fold], count: int) -> Projection:
        if self.is_wide and not self.principal:
            return project_wide(self.centred @ self.centred.T, self.Y, folds, count)
        table = Table(pca.rotated(self.centred), self.Y) if self.is_wide else self.table
        p = table.n_channels
        if table.is_small(folds) and not self.principal:
            size = max(CACHED_VALUES / (p * (count + len(folds[0].out))), 16)
        else:
            size = BATCH_VALUES / p**2
        parts = []
        for batch in batches(len(folds), size):
            moments = table.moments(folds[batch])
            parts.append(table.project(folds[batch], moments, self.components(moments, count)))
        return Projection.join(parts)


def fold_batches(folds: list[Fold], n_rows: int, count: int) -> list[list[Fold]]:
    """As many folds as the cache holds, but enough for a fast matrix product."""
    return [folds[batch] for batch in batches(len(folds), max(CACHED_VALUES / (count * n_rows), 32))]


def gram_for(K: Array, folds: list[Fold], rescaling: Rescaling | None) -> wide.Gram:
    return wide.Gram(K, rescaling.scales(wide.masks(folds, K.shape[-1] - 1)) if rescaling else None)


def project_wide(
    K: Array, Y: Array, folds: list[Fold], count: int, rescaling: Rescaling | None = None
) -> Projection:
    some = fold_batches(folds, len(Y), count)
    return Projection.join([wide.project(gram_for(K, batch, rescaling), Y, batch, count) for batch in some])
