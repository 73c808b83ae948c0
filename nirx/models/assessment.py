"""What a fitted method makes of spectra."""

from __future__ import annotations

from dataclasses import field
from typing import Protocol

import numpy as np

from nirx.core.errors import NirxError
from nirx.core.records import frozen
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy


def unknown() -> Array:
    return np.empty(0)


@frozen
class Assessment:
    """The numbers behind the predictions for some spectra.

    Parameters
    ----------
    response : array (spectra, targets)
        The estimate of y.
    t2, q : array (spectra,), optional
        The distance within the model and to it. Without them, nirx measures both in a small PLS model.
    sd : array (spectra, targets), optional
        The method's own standard deviation. Intervals are then in proportion to it, scaled on held-out specimens.
    distance : array (spectra,), optional
        A further measure of how unusual a spectrum is. It gets a 99% limit like T² and Q.

    Examples
    --------
    >>> import nirx
    >>> nirx.extend.Assessment([2.0, 3.5]).response.shape
    (2, 1)
    """

    response: Array
    t2: Array = field(default_factory=unknown)
    q: Array = field(default_factory=unknown)
    sd: Array | None = None
    distance: Array | None = None

    def __post_init__(self) -> None:
        for name in ("t2", "q", "response", "sd", "distance"):
            if (values := getattr(self, name)) is not None and not is_lazy(values):
                object.__setattr__(self, name, np.asarray(values, dtype=float))
        for name in ("response", "sd"):
            values = getattr(self, name)
            if values is not None and values.ndim == 1 and self.t2.ndim:  # one spectrum alone has no rows
                object.__setattr__(self, name, values[:, None])
        if self.sd is not None and not is_lazy(self.sd):
            if (self.sd <= 0).any():
                raise NirxError("A standard deviation must be above 0. Add the noise to it, or leave sd out.")
            object.__setattr__(self, "sd", np.broadcast_to(self.sd, self.response.shape))
        for name in ("t2", "q"):
            if not getattr(self, name).size:
                object.__setattr__(self, name, np.full(self.response.shape[:-1], np.nan))

    @property
    def has_distances(self) -> bool:
        return bool(np.isfinite(self.t2).all() and np.isfinite(self.q).all())

    def spread(self, n_rows: int) -> Array:
        """What the error of each response is in proportion to: its SD, or else sqrt(1 + leverage)."""
        return np.sqrt(1 + 1 / n_rows + self.t2 / (n_rows - 1))[..., None] if self.sd is None else self.sd

    def as_matrix(self) -> Array:
        """To pass through the blocks and chunks in which steps run."""
        distance = np.zeros(len(self.t2)) if self.distance is None else self.distance
        return np.column_stack(
            [self.t2, self.q, distance, self.response, *([] if self.sd is None else [self.sd])]
        )

    @staticmethod
    def of_matrix(matrix: Array, n_responses: int) -> Assessment:
        response, sd = matrix[..., 3 : 3 + n_responses], matrix[..., 3 + n_responses :]
        return Assessment(
            response, matrix[..., 0], matrix[..., 1], sd if sd.shape[-1] else None, matrix[..., 2]
        )


class Predictor(Protocol):
    """Named arrays, and what they say of spectra. It knows nothing of preprocessing."""

    def assess(self, X: Array) -> Assessment:
        """Of each row of X, whatever the other rows are."""
        ...
