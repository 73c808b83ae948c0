"""The rules of a control chart, for limits that are themselves estimates."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nirx.numerics.arrays import Array


class Rule(NamedTuple):
    """`least` of the last `window` points lie more than `distance` SD to one side."""

    least: int
    window: int
    distance: float
    name: str

    def chance(self, distance: Array | float) -> Array:
        """That a normal point completes the rule on one side, if the limit lies at `distance`."""
        from scipy.special import bdtrc, ndtr

        beyond = ndtr(-distance)
        return beyond * bdtrc(self.least - 2, self.window - 1, beyond)


RULES = (
    Rule(9, 9, 0, "nine in a row on one side"),
    Rule(2, 3, 2, "two of three beyond a warning limit"),
    Rule(1, 1, 3, "beyond an action limit"),
)


def estimates(n: float, free: float) -> tuple[Array, Array, Array]:
    """A grid of the means and SDs that standard normal points could give, and the chance of each pair."""
    from scipy.special import chdtri, ndtr, roots_hermitenorm

    z, weights = roots_hermitenorm(60)
    centre, sd = z[:, None] / np.sqrt(n), np.sqrt(chdtri(free, ndtr(z).clip(1e-300)) / free)
    return centre, sd, np.outer(weights, weights) / weights.sum() ** 2


@cache
def widened(n: float, free: float) -> tuple[Rule, ...]:
    """The rules for a centre that is the mean of n points, and an SD with `free` degrees of freedom.

    Each limit moves out until, averaged over such estimates, its rule fires as rarely as with exact ones. For
    a single point that is Student's prediction limit.
    """
    from scipy.optimize import brentq

    centre, sd, weights = estimates(n, free)

    def excess(distance: float, rule: Rule) -> float:
        return (weights * rule.chance(centre + distance * sd)).sum() - rule.chance(rule.distance)

    return tuple(rule._replace(distance=brentq(excess, -1, 1e4, (rule,))) for rule in RULES)


def alarms(z: Array, rules: tuple[Rule, ...] = RULES) -> Array:
    """For each standardised point, the gravest rule that it completes, or an empty text."""
    found = np.full(len(z), "", dtype=object)
    for least, window, distance, name in rules:
        for beyond in (z > distance, z < -distance):
            recent = sliding_window_view(np.pad(beyond, (window - 1, 0)), window).sum(axis=1)
            found[beyond & (recent >= least)] = name
    return found.astype(str)
