"""Figures of merit, limits and intervals."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from nirx.numerics import groups
from nirx.numerics.arrays import Array

MAD_TO_SD = 1.4826
POWERS = np.linspace(0, 1 / 3, 11)


def rms(values: Array, axis: int | None = None) -> Any:
    return np.sqrt(np.mean(np.square(values), axis=axis))


def regression_figures(reference: Array, predicted: Array) -> dict[str, float]:
    """Residual and bias are reference - predicted. What the data cannot define is NaN.

    >>> figures = regression_figures(np.array([1.0, 2.0, 3.0]), np.array([2.0, 3.0, 4.0]))
    >>> figures["rmsep"], figures["bias"], figures["sep"], figures["slope"], figures["r2"]
    (1.0, -1.0, 0.0, 1.0, -0.5)
    """
    n, residual = len(reference), reference - predicted
    x, y, e = (values - values.mean() for values in (reference, predicted, residual))
    xx = x @ x if np.ptp(reference) else np.float64(np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        rmsep, sep, sd, slope = rms(residual), np.sqrt(e @ e / (n - 1)), np.sqrt(xx / (n - 1)), x @ y / xx
        figures = {
            "rmsep": rmsep,
            "bias": residual.mean(),
            "sep": sep,
            "r": x @ y / np.sqrt(xx * (y @ y)),
            "r2": 1 - residual @ residual / xx,
            "slope": slope,
            "offset": predicted.mean() - slope * reference.mean(),
            "rpd": sd / rmsep,
            "rpd_sep": sd / sep,
        }
    return {name: float(value) for name, value in figures.items()}


def wilson(share: float, n: int, level: float = 0.95) -> tuple[float, float]:
    """The score interval for a proportion (Wilson, 1927).

    >>> [round(end, 4) for end in wilson(81 / 263, 263)]
    [0.2553, 0.3662]
    """
    from scipy.special import ndtri

    if not n:
        return np.nan, np.nan
    z2 = ndtri(0.5 + level / 2) ** 2
    middle, half = share + z2 / (2 * n), np.sqrt(z2 * (share * (1 - share) + z2 / (4 * n)) / n)
    return max(float((middle - half) / (1 + z2 / n)), 0.0), min(float((middle + half) / (1 + z2 / n)), 1.0)


def haaland_thomas(press: Array, n: int) -> Array:
    """The first position whose PRESS is not significantly above the least (Haaland and Thomas, 1988)."""
    from scipy.special import fdtri

    return np.argmax(press <= press.min(axis=-1, keepdims=True) * fdtri(n, n, 0.75), axis=-1)


def within_one_error(rate: Array, n: int) -> Array:
    """The first position whose error rate is within one standard error of the least."""
    least = rate.min(axis=-1, keepdims=True)
    return np.argmax(rate <= least + np.sqrt(least * (1 - least) / n) + 1e-12, axis=-1)


def interval_factor(errors: Array, n: int, free: float, level: float = 0.95) -> float:
    """The half-width that covers `level` of new errors, from held-out errors of n specimens.

    The larger of Student's limit, with `free` degrees of freedom, and the conformal quantile, which holds for
    any distribution. A gross error, as from a typing slip, counts only as a very large one.
    """
    from scipy.special import stdtrit

    quantile = np.quantile(np.abs(errors), min(level * (n + 1) / n, 1))
    sizes = np.minimum(np.abs(errors), 6 * np.quantile(np.abs(errors), 0.9))
    return float(max(stdtrit(free, 0.5 + level / 2) * rms(sizes), quantile))


def tail_weight(*squares: Array) -> float:
    """1 for sets of normal errors, and more for heavier tails: half the variance of their relative squares."""
    return max(np.concatenate([part / (part.mean() or 1) for part in squares]).var(ddof=len(squares)) / 2, 1)


def usual(distances: Array) -> Array:
    """Without the gross outliers, which would widen a limit until it hid their like."""
    return distances[distances <= 10 * np.quantile(distances, 0.9, method="lower")]


def distance_limit(distances: Array, n: int, level: float = 0.99) -> float:
    """The squared distance that `level` of new spectra stay below, from the held-out ones of n specimens.

    It is Student's prediction limit on a scale where the distances are normal (Box and Cox, 1964), or their
    own quantile if that is larger. The cube root suits a chi-squared, and the logarithm a heavier tail. Few
    specimens cannot tell which, so the power is the lowest within one standard error of the likeliest.
    """
    from scipy.special import boxcox, inv_boxcox, stdtrit

    kept = usual(distances)
    kept = kept[kept > 0]
    if len(kept) < 2 or not np.ptp(kept):
        return float(distances.max())
    typical = np.exp(np.log(kept).mean())
    scaled = boxcox(kept / typical, POWERS[:, None])
    sd, n = scaled.std(axis=1, ddof=1), max(n, 2)
    best = np.argmax(sd <= sd.min() * np.exp(0.5 / (n - 1)))  # the log likelihood is -(n - 1) log(sd)
    limit = scaled[best].mean() + stdtrit(n - 1, level) * sd[best] * np.sqrt(1 + 1 / n)
    return float(max(typical * inv_boxcox(limit, POWERS[best]), np.quantile(kept, level)))


class Estimate(NamedTuple):
    """A mean or a slope, with its standard error and that error's degrees of freedom."""

    value: float
    error: float
    free: float

    @classmethod
    def mean(cls, values: Array) -> Estimate:
        return cls(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))), len(values) - 1)

    @classmethod
    def mean_of_groups(cls, values: Array, codes: Array) -> Estimate:
        """The mean of all the values, with the error that it has if only their groups are independent."""
        sizes, totals = np.bincount(codes), np.bincount(codes, values - values.mean())
        n = len(values) ** 2 / float(sizes @ sizes)  # groups of uneven size count as fewer
        return cls(float(values.mean()), float(np.sqrt(totals @ totals * n / (n - 1)) / len(values)), n - 1)

    @classmethod
    def slope(cls, x: Array, y: Array, uneven: bool = False) -> Estimate:
        """Of y on x, by least squares. `uneven` allows for errors that grow towards the ends of the range."""
        x, y, free = x - x.mean(), y - y.mean(), len(x) - 2
        if free < 1 or not np.ptp(x):
            return cls(np.nan, np.nan, free)
        slope = x @ y / (x @ x)
        residual = y - slope * x
        error = np.sqrt(residual @ residual / free / (x @ x))
        if uneven:  # the jackknife's error (MacKinnon and White, 1985)
            left_out = residual / (1 - 1 / len(x) - x**2 / (x @ x)).clip(1e-12)
            error = max(error, np.linalg.norm(x * left_out) / (x @ x))
        return cls(float(slope), float(error), free)

    def blurred(self, other: Estimate) -> Estimate:
        """With the error of an independent estimate added to its own (Welch, 1947)."""
        own, added = self.error**2, other.error**2
        if not added > 0:
            return self
        free = (own + added) ** 2 / (own**2 / self.free + added**2 / other.free)
        return self._replace(error=np.sqrt(own + added), free=free)

    def limit(self, alpha: float) -> float:
        """How far chance takes it from the truth, either way, but for a share `alpha` of the time."""
        from scipy.special import stdtrit

        return float(stdtrit(self.free, 1 - alpha / 2) * max(self.error, 1e-12))


def skewness(Y: Array) -> Array:
    """Of each column."""
    return np.mean((Y - Y.mean(axis=0)) ** 3, axis=0) / np.maximum(Y.std(axis=0) ** 3, 1e-300)


def gain_interval(own: Array, rival: Array, units: Array, relative: bool) -> tuple[float, float, float]:
    """By how much one set of losses is smaller, and the ends of its 95% interval from resampling whole units.

    It is the difference of their sums, or if `relative` 1 less the root of their ratio.
    """
    sums, random = (
        np.array([np.bincount(groups.renumber(units), losses) for losses in (own, rival)]),
        np.random.default_rng(0),
    )
    n = sums.shape[1]
    ours, theirs = np.transpose(
        [sums.sum(axis=1), *(sums[:, random.integers(n, size=n)].sum(axis=1) for _ in range(999))]
    )
    gains = 1 - np.sqrt((ours + 1e-300) / (theirs + 1e-300)) if relative else theirs - ours
    low, high = np.quantile(gains, [0.025, 0.975])
    return float(gains[0]), float(low), float(high)
