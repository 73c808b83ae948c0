"""Least-squares support vector machines (Suykens and Vandewalle, 1999).

The prediction is K alpha + b, where (K + I / gamma) alpha + b = y and the alphas sum to zero.
"""

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.groups import Fold
from nirx.numerics.spread import squared_distances


def autoscaling(X: Array, each: bool = True) -> tuple[Array, Array]:
    """The mean of each channel and 1 / SD, or 0 for a constant one. Unless `each`, all share one SD."""
    mean, sd = X.mean(axis=0), X.std(axis=0, ddof=1)
    varies = sd > 1e-12 * np.maximum(np.abs(mean), sd.max())
    sd = sd if each else np.full_like(sd, np.sqrt(np.mean(sd**2)))
    return mean, np.divide(1, sd, out=np.zeros_like(sd), where=varies)


def pairs(A: Array, B: Array, linear: bool) -> Array:
    """What the kernel is a function of."""
    return A @ B.T if linear else squared_distances(A, B)


def kernel(D: Array, sigma2: float | None) -> Array:
    """exp(-d² / sigma2) less 1, which the bias takes up and which keeps a wide kernel precise."""
    return D.copy() if sigma2 is None else np.expm1(D / -sigma2)


def double_centre(K: Array) -> Array:
    K -= K.mean(axis=0)
    K -= K.mean(axis=1, keepdims=True)
    return K


def solve(K: Array, Y: Array, gamma: float) -> tuple[Array, Array]:
    """alpha and b. K is overwritten."""
    mean_row, system = K.mean(axis=0), double_centre(K)
    system += np.trace(system) / len(K) ** 2  # gives the constant, which centring removed, a usual eigenvalue
    system.flat[:: len(K) + 1] += 1 / gamma
    alpha = np.linalg.solve(system, Y - Y.mean(axis=0))
    alpha -= alpha.mean(axis=0)
    return alpha, Y.mean(axis=0) - mean_row @ alpha


class Blocks:
    """Folds, stacked by the number of rows that they leave out."""

    def __init__(self, folds: list[Fold]) -> None:
        ends = np.cumsum([len(fold.test) for fold in folds])
        self.n_tested, self.stacks = int(ends[-1]), []
        for size in {len(fold.out) for fold in folds}:
            own = [(fold, end) for fold, end in zip(folds, ends) if len(fold.out) == size]
            out = np.array([fold.out for fold, _ in own])
            tested = np.array([np.isin(fold.out, fold.test, assume_unique=True) for fold, _ in own])
            places = np.concatenate([np.arange(end - len(fold.test), end) for fold, end in own])
            self.stacks.append((out, tested, places))


def held_out_residuals(K: Array, Y: Array, gammas: Array, blocks: Blocks) -> Array:
    """(gammas, held-out rows, targets), without refitting (An, Liu and Venkatesh, 2007). K is overwritten.

    With alpha = C y, the residuals of the rows that a fold leaves out are their block of C, inverted,
    times their alphas. One eigendecomposition gives C for every gamma.
    """
    values, U = np.linalg.eigh(double_centre(K))
    U -= U.mean(axis=0)
    weights = 1 / (np.maximum(values, 0) + 1 / gammas[:, None])
    alphas = U @ (weights[:, :, None] * (U.T @ Y))
    residuals = np.empty((len(gammas), blocks.n_tested, Y.shape[1]))
    for out, tested, places in blocks.stacks:
        own = U[out]
        for residual, root, alpha in zip(residuals, np.sqrt(weights), alphas):
            half = own * root
            residual[places] = np.linalg.solve(half @ half.mT, alpha[out])[tested]
    return residuals
