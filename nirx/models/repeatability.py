"""How closely a model's predictions for scans of one specimen should agree."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nirx.models.fitted import Fitted
from nirx.models.suspects import held_out_once
from nirx.numerics import groups
from nirx.numerics.arrays import Array

Z = 1.96  # SDs in the half-width of an interval
LEVEL = 0.99
LEAST_FREE = 5
NEGLIGIBLE = 0.25  # of the error's SD: so much noise between scans adds 3% to the error


class Repeatability(NamedTuple):
    """The SD between scans, as a share of the half-width of their intervals, and its degrees of freedom."""

    share: float
    free: float

    @classmethod
    def of(cls, model: Fitted, column: int) -> Repeatability:
        """From the calibration's replicates. Without any, scans may differ by as much as the whole error."""
        whole = cls(1 / Z, max(model.training.samples.n_specimens - 1, 2))
        if (
            model.transfer is not None or model.limits.half_width is None
        ):  # another instrument has other noise
            return whole
        if model.training.samples.n_specimens == len(model.training):
            return whole
        rows, found = held_out_once(model, column)
        specimens, predicted = (
            groups.renumber(model.training.samples.specimens[rows]),
            found.response[:, column],
        )
        ends = model.limits.around(found)
        deviations = (predicted - groups.means(predicted, specimens)[specimens]) / half_widths(ends)[
            :, column
        ]
        squares = np.bincount(specimens, deviations**2)
        scanned_again = squares > 1e-12  # a copy of a spectrum shows nothing
        if (free := int((np.bincount(specimens) - 1)[scanned_again].sum())) < LEAST_FREE:
            return whole
        return cls(float(np.clip(np.sqrt(squares.sum() / free), NEGLIGIBLE / Z, 1 / Z)), free)

    def disagree(self, sd: Array, n_scans: Array, half_width: Array) -> Array:
        """An F test of the SD of each specimen's predictions."""
        from scipy.special import fdtri

        counts, which = np.unique(n_scans, return_inverse=True)
        return (
            sd > self.share * half_width * np.sqrt(fdtri(np.maximum(counts - 1, 1), self.free, LEVEL))[which]
        )


def half_widths(ends: dict[str, Array]) -> Array:
    return (ends["upper"] - ends["lower"]) / 2 + 1e-300
