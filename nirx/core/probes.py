"""What a step that is not nirx's own made of a few made-up spectra. It shows when its code has changed."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import numpy as np

from nirx.core.axes import Axis
from nirx.core.records import record, stored
from nirx.numerics.arrays import Array, MaybeLazy, read_only
from nirx.numerics.blocks import is_lazy

TOLERANCE = 1e-6


def outline(X: MaybeLazy) -> Array:
    """The lowest, the mean and the highest value of each channel."""
    X = np.asarray(X[:100] if is_lazy(X) else X)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a channel may have no values
        return np.array([np.nanmin(X, axis=0), np.nanmean(X, axis=0, dtype=float), np.nanmax(X, axis=0)])


def agree(found: Array, expected: Array) -> bool:
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return found.shape == expected.shape and np.allclose(found, expected, TOLERANCE, TOLERANCE * size, True)


def result_of(function: Callable[[Array], Array], inputs: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(function(read_only(inputs)), dtype=float)


@record("step_probe")
class StepProbe:
    axis: Axis
    inputs: Array = stored("probe", "channel")
    results: Array = stored("probe", "result")

    def is_repeated_by(self, kernel: Callable[[Axis], Callable[[Array], Array]]) -> bool:
        return agree(result_of(kernel(self.axis), self.inputs), self.results)
