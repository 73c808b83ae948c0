"""PLS for all folds at once, from the Gram matrix K = X X'. For fewer spectra than channels.

A fold is a row of 0 and 1 that marks its calibration spectra. One product with K gives every fold its
next scores, for calibration and held-out spectra alike (after Rännar and others, 1994).
"""

from typing import NamedTuple

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.components import NOISE, Projection, Ranks
from nirx.numerics.groups import Fold
from nirx.numerics.pls import blend, dominant, dots


class Gram(NamedTuple):
    """K, or a stack of them. With `scales`, each fold has its own MSC reference.

    Another reference turns the spectrum m + e into d (m + e) plus a constant, which is d e + (d - 1) m
    after centring. K is then the Gram matrix of the rows e followed by m, and `scales` holds each d.
    """

    K: Array
    scales: Array | None = None

    def times(self, V: Array) -> Array:
        if (d := self.scales) is None:
            return V @ self.K
        product = np.concatenate([d * V, np.vecdot(V, d - 1)[..., None]], axis=-1) @ self.K
        return d * product[..., :-1] + (d - 1) * product[..., -1:]

    def diagonal(self) -> Array:
        own = np.diagonal(self.K, axis1=-2, axis2=-1)[..., None, :]
        if (d := self.scales) is None:
            return own
        return d**2 * own[..., :-1] + 2 * d * (d - 1) * self.K[..., -1:, :-1] + (d - 1) ** 2 * own[..., -1:]


class Scores(NamedTuple):
    T: Array  # (..., folds, components, spectra)
    KT: Array
    tt: Array
    y_loadings: Array
    y_mean: Array


def masks(folds: list[Fold], n_rows: int) -> Array:
    train = np.ones((len(folds), n_rows))
    for mask, fold in zip(train, folds):
        mask[fold.out] = 0
    return train


def held_out(folds: list[Fold]) -> tuple[Array, Array]:
    """The fold and the row of each held-out prediction."""
    tests = [fold.test for fold in folds]
    return np.repeat(np.arange(len(folds)), [len(test) for test in tests]), np.concatenate(tests)


def scores(gram: Gram, Y: Array, train: Array, count: int) -> Scores:
    """Each matrix of a stack may have its own Y, and its own `train`, which may hold weights."""
    stack, (n_folds, n_rows), n_targets = gram.K.shape[:-2], train.shape[-2:], Y.shape[-1]
    y_mean = train @ Y / train.sum(axis=-1, keepdims=True)
    # E is what is left of Y, zero outside the fold: (targets, ..., folds, spectra).
    E = np.empty((n_targets, *stack, n_folds, n_rows))
    for target in range(n_targets):
        E[target] = (Y[..., None, :, target] - y_mean[..., target, None]) * train
    KE = gram.times(E)
    floor = NOISE * gram.diagonal().sum(axis=-1)
    y_length = np.sqrt(np.vecdot(E, E).sum(axis=0))
    # Component 0 is the constant: to be orthogonal to it is to be centred.
    T, KT = np.empty((2, *stack, n_folds, count + 1, n_rows))
    tt, Q = np.empty((*stack, n_folds, count + 1)), np.empty((n_targets, *stack, n_folds, count + 1))
    T[..., 0, :], tt[..., 0], inside, alive = 1, train.sum(axis=-1), train, np.True_
    for a in range(1, count + 1):
        u, Ku = E[0], KE[0]
        if n_targets > 1:
            mix = dominant(np.moveaxis(E, 0, -2) @ np.moveaxis(KE, 0, -1))
            u, Ku = (blend(mix, np.moveaxis(part, 0, -2)) for part in (E, KE))
        ww = np.vecdot(u, Ku)  # the weights are w = X'u, so the raw scores are X w = K u
        alive = alive & (ww > floor * y_length * np.sqrt(np.vecdot(u, u)))
        t = Ku / np.sqrt(np.where(alive, ww, np.inf))[..., None]
        # Twice, against rounding. With one target only the last scores overlap much with the new.
        if n_targets == 1:
            t -= (np.vecdot(inside, t) / tt[..., a - 1])[..., None] * T[..., a - 1, :]
        for _ in range(min(n_targets, 2)):
            t -= blend(dots(T[..., :a, :], t * train) / tt[..., :a], T[..., :a, :])
        inside = t * train
        size = np.vecdot(inside, t)
        alive = alive & (size > floor)
        tt[..., a] = np.where(alive, size, np.inf)
        q = (np.vecdot(E, t) / tt[..., a])[..., None]
        Kt = gram.times(inside)
        E -= q * inside
        KE -= q * Kt
        T[..., a, :], KT[..., a, :], Q[..., a] = t, Kt, q[..., 0]
    return Scores(T[..., 1:, :], KT[..., 1:, :], tt[..., 1:], np.moveaxis(Q[..., 1:], 0, -1), y_mean)


def project(gram: Gram, Y: Array, folds: list[Fold], count: int) -> Projection:
    train = masks(folds, len(Y))
    T, KT, tt, y_loadings, y_mean = scores(gram, Y, train, count)
    fold, rows = held_out(folds)
    n_train = train.sum(axis=1)
    share = train / n_train[:, None]
    with_mean = gram.times(share)
    norms = gram.diagonal() - 2 * with_mean + np.vecdot(with_mean, share)[:, None]
    along = (KT[fold, :, rows] - dots(KT, share)[fold]) / tt[fold]
    tested = T[fold, :, rows]
    T *= train[:, None, :]
    overlap = T @ KT.mT / tt[:, :, None] / tt[:, None, :]
    return Projection(
        rows, tested, along, norms[fold, rows], np.bincount(fold), n_train, tt, overlap, y_loadings, y_mean
    )


def predictions(gram: Gram, Y: Array, folds: list[Fold], count: int) -> Ranks:
    """Only the held-out predictions, for a stack of Gram matrices."""
    train = masks(folds, len(Y))
    T, _, tt, y_loadings, y_mean = scores(gram, Y, train, count)
    fold, rows = held_out(folds)
    response = np.cumsum(T.mT[:, fold, rows, :, None] * y_loadings[:, fold], axis=2) + y_mean[fold, None]
    return Ranks(response, rows, fold, tt, y_loadings, y_mean, train.sum(axis=1))
