"""A Gaussian process that learns which bands matter (Rasmussen and Williams, 2006).

With g(x, z) = the sum over bands of weight × x·z, and d² = g(x - z, x - z), the covariance of standardised y is

    1 + linear × g + curved × (1 + r + r²/3) exp(-r),  r = √5 d / length,

plus `noise` for a spectrum with itself. The parameters maximise the marginal likelihood.
"""

from typing import NamedTuple

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.groups import Fold
from nirx.numerics.threads import threads_for

WEIGHT_SD = 2.0  # of the normal prior on each log weight
STARTS = np.log([[3, 1, 1, 0.002], [10, 1, 3, 0.05]])
MOSTLY_NOISE = 0.3  # of the variance of y. Taking all for noise is a common false optimum
BOUNDS = np.log([(1e-3, 1e5), (1e-4, 1e4), (0.3, 1e3), (1e-5, 2)])
MOST_EVALUATIONS = 40
ROUNDING = 1e-13


class Kernel(NamedTuple):
    linear: float
    curved: float
    length: float
    noise: float

    def radius(self, G: Array, left: Array, right: Array) -> Array:
        """r, from the inner products G of two sets and the squared lengths of each."""
        return np.sqrt(np.maximum(left[:, None] + right - 2 * G, 0) * (5 / self.length**2))

    def between(self, A: Array, B: Array) -> Array:
        """Without the noise. The channels are weighted already."""
        G = A @ B.T
        r = self.radius(G, np.vecdot(A, A), np.vecdot(B, B))
        return 1 + self.linear * G + self.curved * (1 + r + r * r / 3) * np.exp(-r)

    def root(self, A: Array, scans: Array) -> Array:
        """The Cholesky factor of the covariance of these rows, each with its noise times `scans`."""
        from scipy.linalg import cholesky

        K = self.between(A, A)
        K.flat[:: len(K) + 1] += self.noise * scans + ROUNDING * K.diagonal()
        return cholesky(K.T, lower=True, overwrite_a=True, check_finite=False)

    def variance(self, A: Array) -> Array:
        return 1 + self.linear * np.vecdot(A, A) + self.curved + self.noise


def scaling(X: Array) -> tuple[Array, Array]:
    """The mean, and what divides each channel by the root of its SD and gives the rows a mean square length of 1."""
    mean, sd = X.mean(axis=0), X.std(axis=0)
    varies = sd > 1e-12 * np.maximum(np.abs(mean), sd.max())
    return mean, np.divide(1, np.sqrt(sd * sd.sum()), out=np.zeros_like(sd), where=varies)


def inverse(root: Array) -> Array:
    """Of the matrix with this Cholesky factor."""
    from scipy.linalg import lapack

    half = lapack.dpotri(root, lower=True)[0]
    whole = half + half.T
    whole.flat[:: len(root) + 1] /= 2
    return whole


def loss(logs: Array, grams: Array, Y: Array) -> tuple[float, Array]:
    """Minus the log posterior and its gradient, at the logs of the kernel's parameters and of the weights."""
    from scipy.linalg import lapack

    kernel, weights, (n_rows, n_targets) = Kernel(*np.exp(logs[:4])), np.exp(logs[4:]), Y.shape
    G = (weights @ grams).reshape(n_rows, n_rows)
    r = kernel.radius(G, G.diagonal(), G.diagonal())
    decay = kernel.curved * np.exp(-r)
    slope = (1 + r) * decay  # -6 times the derivative of the curved part by r²
    r *= r
    curved = slope + r * decay / 3
    K = 1 + kernel.linear * G + curved
    K.flat[:: n_rows + 1] += kernel.noise
    root, failed = lapack.dpotrf(K.T, lower=True, overwrite_a=True)
    if failed:  # rounding exceeds the noise, so step back
        return 1e9, np.zeros(len(logs))
    W, log_determinant = inverse(root), 2 * np.log(root.diagonal()).sum()
    alpha = W @ Y
    W -= alpha @ alpha.T / n_targets
    W *= n_targets / 2  # the derivative of the loss by K
    slope *= W
    own = [kernel.linear * np.vdot(W, G), np.vdot(W, curved), np.vdot(slope, r) / 3, kernel.noise * W.trace()]
    slope *= 5 / (3 * kernel.length**2)
    by_G = kernel.linear * W + slope
    by_G.flat[:: n_rows + 1] -= slope.sum(axis=1)
    value = (np.vdot(Y, alpha) + n_targets * log_determinant + logs[4:] @ logs[4:] / WEIGHT_SD**2) / 2
    return value, np.concatenate([own, weights * (grams @ by_G.ravel()) + logs[4:] / WEIGHT_SD**2])


def learn(Z: Array, Y: Array, bands: Array) -> tuple[Kernel, Array]:
    """The kernel, and the weight of each channel. `bands` numbers the band of each, in order."""
    from scipy.optimize import minimize

    parts = np.split(Z, np.flatnonzero(np.diff(bands)) + 1, axis=1)
    grams = np.stack([part @ part.T for part in parts]).reshape(len(parts), -1)
    bounds, found = [*BOUNDS, *[(-8, 8)] * len(parts)], []
    options = {"maxfun": MOST_EVALUATIONS, "ftol": 1e-4, "maxcor": 20}
    with threads_for(len(Z)):
        for start in np.pad(STARTS, ((0, 0), (0, len(parts)))):
            found.append(
                minimize(loss, start, (grams, Y), "L-BFGS-B", jac=True, bounds=bounds, options=options)
            )
            if np.exp(found[-1].x[3]) < MOSTLY_NOISE:
                break
    logs = min(found, key=lambda result: result.fun).x
    return Kernel(*np.exp(logs[:4]).tolist()), np.exp(logs[4:])[bands]


def held_out_residuals(root: Array, alpha: Array, folds: list[Fold]) -> Array:
    """Without refitting, so with parameters that have seen these rows: too good to report."""
    precision = inverse(root)
    parts = (np.linalg.solve(precision[np.ix_(fold.out, fold.out)], alpha[fold.out]) for fold in folds)
    return np.concatenate([part[np.isin(fold.out, fold.test)] for part, fold in zip(parts, folds)])
