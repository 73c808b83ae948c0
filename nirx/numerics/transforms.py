"""Skewed targets on a scale where their errors are even, and the way back."""

from typing import Literal

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.statistics import MAD_TO_SD

TRANSFORMS = ("log", "sqrt")
POWERS = {None: 1, "sqrt": 0.5, "log": 0}  # of a factor, by which a distance on that scale grows
LARGEST_LOG = 300  # its square is still finite

type Transform = Literal["log", "sqrt"] | None


def forward(transform: Transform, values: Array) -> Array:
    if transform is None:
        return values
    return (
        np.sqrt(np.maximum(values, 0))
        if transform == "sqrt"
        else np.log(np.maximum(values, np.exp(-LARGEST_LOG)))
    )


def inverse(transform: Transform, response: Array) -> Array:
    if transform is None:
        return response
    return np.maximum(response, 0) ** 2 if transform == "sqrt" else np.exp(np.minimum(response, LARGEST_LOG))


def bias(transform: Transform, residuals: Array) -> Array:
    """What the inverse of a mean lacks to be the mean: a factor for log, a term for sqrt (Duan, 1983).

    Gross residuals are cut back, or one of them would move every prediction.
    """
    most = 5 * MAD_TO_SD * np.nanmedian(np.abs(residuals), axis=0)
    residuals = np.clip(residuals, -most, most)
    return np.nanmean(residuals**2 if transform == "sqrt" else np.exp(residuals), axis=0)


def unbiased(transform: Transform, response: Array, correction: Array) -> Array:
    """In the original units."""
    values = inverse(transform, response)
    return values + correction if transform == "sqrt" else values * correction


def tamed(transform: Transform, values: Array, highest: Array) -> Array:
    """Beyond the highest reference value, along the tangent of the inverse, so that a stray spectrum cannot soar."""
    slope = 2 * np.sqrt(highest) if transform == "sqrt" else highest
    return np.where(
        values > highest, highest + slope * (forward(transform, values) - forward(transform, highest)), values
    )
