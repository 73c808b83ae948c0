"""Folds from X'X less each fold's own part. For more spectra than channels, in memory or on dask."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import batches, collect_rows, is_lazy, sum_over_rows
from nirx.numerics.components import Components, Projection
from nirx.numerics.groups import Fold
from nirx.numerics.pls import blend, dots

BLOCK_ROWS = 1024


class Moments(NamedTuple):
    """The centred sums of a stack of calibration sets. X'X of each is `xx` - `less`' `less`."""

    size: Array
    x_mean: Array
    y_mean: Array
    yx: Array
    xx: Array  # one matrix for all the sets, or one each
    less: Array

    def times(self, r: Array) -> Array:
        whole = r @ self.xx if self.xx.ndim == 2 else dots(self.xx, r)
        return whole - blend(dots(self.less, r), self.less)

    def matrices(self) -> Array:
        return self.xx - self.less.mT @ self.less

    def total(self) -> Array:
        return np.trace(self.xx, axis1=-2, axis2=-1) - np.vecdot(self.less, self.less).sum(axis=-1)


class Table:
    """The sums of Z = [X, Y, 1]. X and Y are first shifted to near zero, or an offset would cost precision."""

    def __init__(self, X: MaybeLazy, Y: Array) -> None:
        self.X, self.Y, self.n_channels = X, Y, X.shape[1]
        some = X[:BLOCK_ROWS] if is_lazy(X) else X[:: len(X) // BLOCK_ROWS + 1]
        self.shift = np.concatenate([np.asarray(some).mean(axis=0, dtype=float), Y.mean(axis=0), [0]])

    def sums(self, sets: list[Array]) -> Array:
        """Z'Z for each set of ascending rows."""
        shift = self.shift

        def add_up(X: Array, Y: Array, own: list[Array]) -> Array:
            result = np.zeros((len(own), len(shift), len(shift)))
            for total, rows in zip(result, own):
                for part in batches(len(rows), 4 * BLOCK_ROWS):
                    Z = shifted(X[rows[part]], Y[rows[part]], shift)
                    total += Z.T @ Z
            return result

        return sum_over_rows(add_up, self.X, self.Y, sets, (len(sets), len(shift), len(shift)))

    @cached_property
    def whole(self) -> Array:
        return self.sums([np.arange(len(self.Y))])[0]

    def is_small(self, folds: list[Fold]) -> bool:
        """Whether the rows that a fold leaves out take less room than their X'X."""
        return not is_lazy(self.X) and 4 * max(len(fold.out) for fold in folds) < self.n_channels

    def moments(self, folds: list[Fold] | None = None) -> Moments:
        """Of the calibration set of each fold, or of all the rows."""
        p, outs = self.n_channels, [fold.out for fold in folds or []]
        out = np.zeros((len(outs) or 1, 0, len(self.shift)))
        if not folds:
            sums = self.whole
        elif self.is_small(folds):
            sums, out = self.whole, np.zeros((len(outs), max(map(len, outs)), len(self.shift)))
            for padded, rows in zip(out, outs):
                padded[: len(rows)] = shifted(self.X[rows], self.Y[rows], self.shift)
        else:
            sums = self.sums(outs)
            if (np.bincount(np.concatenate(outs), minlength=len(self.Y)) == 1).all():
                self.whole = sums.sum(axis=0)  # the folds share out the rows, which saves a pass
            np.subtract(self.whole, sums, out=sums)
        edge = sums[..., p:, :] - out[..., p:].mT @ out  # the rows of Z'Z that belong to Y and 1
        size = edge[:, -1, -1]
        mean = edge[:, -1] / size[:, None]
        yx = edge[:, :-1, :p] - edge[:, :-1, -1:] * mean[:, None, :p]
        less = np.concatenate([out[..., :p], (np.sqrt(size)[:, None] * mean[:, :p])[:, None]], axis=1)
        mean += self.shift
        return Moments(size, mean[:, :p], mean[:, p:-1], yx, sums[..., :p, :p], less)

    def project(self, folds: list[Fold], moments: Moments, fit: Components) -> Projection:
        count, x_mean = fit.tt.shape[1], moments.x_mean
        directions = np.concatenate([fit.rotations, fit.loadings], axis=1)

        def measure(X: Array, own: list[Array]) -> list[Array]:
            results = [np.empty((len(rows), 2 * count + 1)) for rows in own]
            for result, rows, mean, onto in zip(results, own, x_mean, directions):
                for part in batches(len(rows), BLOCK_ROWS / 4):
                    centred = X[rows[part]].astype(float, copy=False)
                    centred -= mean
                    result[part, :-1], result[part, -1] = centred @ onto.T, np.vecdot(centred, centred)
            return results

        tests = [fold.test for fold in folds]
        found = collect_rows(measure, self.X, tests)
        rows = (np.concatenate(tests), found[:, :count], found[:, count:-1], found[:, -1])
        n_test, overlap = np.array([len(test) for test in tests]), fit.loadings @ fit.loadings.mT
        return Projection(*rows, n_test, moments.size, fit.tt, overlap, fit.y_loadings, moments.y_mean)


def shifted(X: Array, Y: Array, shift: Array) -> Array:
    Z, p = np.empty((len(X), len(shift))), X.shape[1]
    np.subtract(X, shift[:p], out=Z[:, :p])
    Z[:, p:-1], Z[:, -1] = Y - shift[p:-1], 1
    return Z
