"""Alarm rules for a squared distance, such as T² or Q, that is followed over many points.

Of 1,000 normal points about ten pass a 99% limit, so one such point is no alarm. Two rules are: a point far
beyond the limit, and a long run of points beyond it.
"""

from typing import NamedTuple, Self

import numpy as np

from nirx.numerics.alarms import estimates
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import distance_limit

LEVEL = 0.99
LEAST_INDEPENDENT = 10  # Student's t for fewer would put the limits out of any reach


class Rules(NamedTuple):
    warning: float  # the 99% limit
    action: float
    run: int  # so many points in a row beyond the warning limit are an alarm

    @classmethod
    def of(cls, held_out: Array, n: int, stride: float, least: float, n_points: int, alpha: float) -> Self:
        """Rules that `n_points` normal points break with a chance of at most `alpha`.

        `held_out` are the distances of n normal specimens, of which `stride` in a row say as much as one, and
        `least` is the model's own limit. Each rule gets half of alpha, shared among the points (Bonferroni).
        """
        # Squares forget sooner than the values do: this is exact for a first-order autoregression.
        stride = max(min((stride + 1 / stride) / 2, n / LEAST_INDEPENDENT), 1)
        chance = min(alpha / 2 / n_points, 1 - LEVEL)
        warning = max(distance_limit(held_out, round(n / stride), LEVEL), least)
        near, far = (distance_limit(held_out, n, level) for level in (LEVEL, 1 - chance))
        return cls(warning, warning * (far / near if near else 1), round(stride * run_length(n, chance)))

    def broken(self, distances: Array) -> tuple[Array, Array]:
        """The points beyond the action limit, and those that complete a run."""
        places = np.arange(len(distances))
        last_within = np.maximum.accumulate(np.where(distances > self.warning, -1, places))
        return distances > self.action, places - last_within >= self.run


def run_length(n: int, chance: float) -> int:
    """The shortest run of independent points beyond a 99% limit that is rarer than `chance`.

    The limit is Student's from n values. One that fell low by chance is passed again and again, so the chance of
    a run is averaged over the limits that n normal values could give.

    >>> run_length(10**6, 1e-5), run_length(10, 1e-5)
    (3, 5)
    """
    from scipy.special import ndtr, stdtrit

    n = max(n, 2)
    centre, sd, weights = estimates(n, n - 1)
    beyond = ndtr(-(centre + stdtrit(n - 1, LEVEL) * np.sqrt(1 + 1 / n) * sd))
    return next((length for length in range(2, 100) if (weights * beyond**length).sum() <= chance), 100)
