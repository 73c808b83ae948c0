"""Corrections for offset, tilt and scale. A spectrum that cannot be corrected becomes NaN."""

import numpy as np

from nirx.numerics.arrays import Array

ROUNDING = 1e-13


def divide(X: Array, by: Array, noise: Array | float = 0.0) -> Array:
    """Each row over its divisor, in place; NaN where the divisor is no more than rounding noise."""
    X *= np.where(np.abs(by) > ROUNDING * noise, 1 / by, np.nan)[:, None]
    return X


def snv(X: Array) -> Array:
    """Standard normal variate: (x - mean) / sd, with n - 1 (Barnes, Dhanoa and Lister, 1989).

    >>> snv(np.array([[1.0, 2.0, 3.0]]))
    array([[-1.,  0.,  1.]])
    """
    mean = X @ np.full(X.shape[1], 1 / X.shape[1])
    centred = X - mean[:, None]
    sd = np.sqrt(np.vecdot(centred, centred) / (X.shape[1] - 1))
    return divide(centred, sd, np.abs(mean))


def polynomials(x: Array, order: int) -> Array:
    """Orthonormal columns that span the polynomials in x up to `order`."""
    scaled = (x - x.mean()) / (np.ptp(x) or 1)
    return np.linalg.qr(np.polynomial.legendre.legvander(2 * scaled, order))[0]


def detrend(X: Array, basis: Array) -> Array:
    """What is left of each spectrum after its least-squares fit by the orthonormal `basis`."""
    return X - (X @ basis) @ basis.T


def scatter_weights(reference: Array, basis: Array) -> Array:
    """Rows that turn a spectrum x into b and a of the least-squares fit x = b reference + basis a."""
    shape = detrend(reference, basis)
    slope = shape / (shape @ shape)
    return np.vstack([slope, basis.T - np.outer(reference @ basis, slope)])


def msc(X: Array, weights: Array, basis: Array) -> Array:
    """Multiplicative scatter correction: (x - baseline) / b (Geladi, MacDougall and Martens, 1985).

    The baseline is a constant for MSC, and a polynomial for extended MSC.
    """
    b, *a = weights @ X.T
    baseline = (a[0] * basis[0, 0])[:, None] if len(a) == 1 else np.transpose(a) @ basis.T
    return divide(X - baseline, b, np.abs(X[:, 0]) * np.abs(weights[0]).sum())


def trapezoid_weights(x: Array) -> Array:
    half_steps = np.diff(x, prepend=x[0], append=x[-1]) / 2
    return half_steps[:-1] + half_steps[1:]


def normalize(X: Array, kind: str, widths: Array) -> Array:
    """Divide each spectrum by its length, mean, area or range; "minmax" first subtracts its minimum."""
    match kind:
        case "vector":
            return divide(X.copy(), np.sqrt(np.vecdot(X, X)))
        case "mean":
            return divide(X.copy(), X.mean(axis=1), np.abs(X).max(axis=1))
        case "area":
            return divide(X.copy(), np.abs(X) @ widths)
    low = X.min(axis=1)
    return divide(X.copy() if kind == "range" else X - low[:, None], X.max(axis=1) - low, np.abs(low))
