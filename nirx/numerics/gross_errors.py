"""Errors that are too large to belong with the rest, judged so that several cannot hide each other."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.statistics import MAD_TO_SD

WIDEST = 3.5  # SDs; an error beyond it has no say in the SD
EFFICIENCY = 0.7  # the degrees of freedom of such an SD, as a share of those of the plain one
USED_UP = 5  # by the model behind the errors, and by setting the largest aside
MOST_FREE = 12  # real errors have heavier tails than normal ones, however many there are


class Bulk(NamedTuple):
    """The centre and SD of the ordinary errors, and how many SDs from the centre an error is gross."""

    centre: float
    sd: float
    limit: float

    @classmethod
    def of(cls, errors: Array, n_specimens: int, alpha: float) -> Bulk:
        """Without gross errors, at most the share `alpha` of sets has any beyond the limit (Bonferroni).

        >>> errors = np.array([-1.0, 0.5, 0.0, 1.0, -0.5] * 4 + [30, 31, 32])
        >>> Bulk.of(errors, 23, 0.05).is_gross(errors).sum().item()
        3
        """
        from scipy.special import stdtrit

        centre = np.median(errors)
        sizes = np.abs(errors - centre)
        sd = MAD_TO_SD * np.median(sizes)
        for _ in range(3):
            kept = sizes[sizes <= WIDEST * sd]
            sd = np.sqrt(kept @ kept / max(len(kept) - 1, 1))
        limit = stdtrit(
            np.clip(EFFICIENCY * (n_specimens - USED_UP), 1, MOST_FREE), 1 - alpha / (2 * len(errors))
        )
        return cls(float(centre), max(float(sd), 1e-300), float(limit))

    def score(self, errors: Array) -> Array:
        return (errors - self.centre) / self.sd

    def is_gross(self, errors: Array) -> Array:
        return np.abs(errors - self.centre) > self.limit * self.sd
