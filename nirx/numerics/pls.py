"""Partial least squares from X'Y and a way to multiply by X'X (Dayal and MacGregor, 1997)."""

from collections.abc import Callable

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.components import NOISE, Components


def dots(rows: Array, vector: Array) -> Array:
    """The product of each row with the vector, for a stack of matrices and vectors."""
    return (rows @ vector[..., None])[..., 0]


def blend(shares: Array, rows: Array) -> Array:
    """The weighted sum of the rows, for a stack of matrices."""
    return (shares[..., None, :] @ rows)[..., 0, :]


def dominant(M: Array) -> Array:
    """The leading eigenvector of each symmetric matrix, with its largest entry positive."""
    vector = np.linalg.eigh(M)[1][..., -1]
    return vector * np.sign(np.take_along_axis(vector, np.abs(vector).argmax(axis=-1)[..., None], -1))


def pls(times: Callable[[Array], Array], yx: Array, count: int, floor: Array | float) -> Components:
    """`times(r)` is X'X r and `yx` is Y'X, both centred. Scores with t't below `floor` are rounding.

    >>> X, y = np.array([[-1.0, 0.0], [0.0, -2.0], [1.0, 2.0]]), np.array([[-1.0], [-6.0], [7.0]])
    >>> fit = pls(lambda r: X.T @ (X @ r), y.T @ X, 2, floor=0.0)
    >>> (fit.rotations.T @ fit.y_loadings).round(9).tolist()
    [[1.0], [3.0]]
    """
    *stack, n_targets, n_channels = yx.shape
    W, R, P = np.zeros((3, *stack, count, n_channels))
    Q, tt = np.zeros((*stack, count, n_targets)), np.full((*stack, count), np.inf)
    S, alive = yx.copy(), np.True_
    exhausted = NOISE * np.sqrt(np.vecdot(S, S).sum(axis=-1))
    for a in range(min(count, n_channels)):
        # The direction of largest covariance with what is left of Y.
        w = S[..., 0, :] if n_targets == 1 else blend(dominant(S @ S.mT), S)
        length = np.sqrt(np.vecdot(w, w))
        alive = alive & (length > exhausted)
        W[..., a, :] = w = w / np.where(alive, length, np.inf)[..., None]
        # The same direction for undeflated X, so that t = X r.
        r = w - blend(dots(P[..., :a, :], w), R[..., :a, :]) if a else w
        Xt = times(r)
        size = np.vecdot(r, Xt)
        alive = alive & (size > floor)
        tt[..., a] = np.where(alive, size, np.inf)
        R[..., a, :] = r
        P[..., a, :] = Xt / tt[..., a, None]
        Q[..., a, :] = np.vecdot(S, r[..., None, :]) / tt[..., a, None]
        S -= Q[..., a, :, None] * Xt[..., None, :]
    return Components(W, R, P, Q, tt)
