"""A few directions in the space of spectra: the predictor of PLS and PCR, and every model's outlier check."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from nirx.core.errors import NirxError
from nirx.core.records import record
from nirx.numerics.arrays import Array
from nirx.numerics.latent import Engine

MONITOR_COMPONENTS = 10


@record
class Space:
    x_mean: Array
    y_mean: Array
    weights: Array
    rotations: Array
    loadings: Array
    y_loadings: Array
    tt: Array
    total: float
    n_rows: int

    @classmethod
    def of(cls, engine: Engine, count: int) -> Space:
        """With `count` components, or as many as the data support."""
        components, x_mean, y_mean, total = engine.fit(count)
        rank = int(np.isfinite(components.tt).sum())
        W, R, P, Q, tt = (part[:rank] for part in components)
        return cls(x_mean, y_mean, W, R, P, Q, tt, total, len(engine.Y))

    @classmethod
    def principal(cls, X: Array, count: int) -> Space:
        """Up to `count` principal components."""
        return cls.of(Engine(X, np.empty((len(X), 0)), principal=True), min(count, *X.shape))

    @classmethod
    def monitor(cls, X: Any, Y: Array, n_specimens: int) -> Space:
        """The PLS space in which a non-linear model looks for outliers."""
        return cls.of(Engine(X, Y), cls.monitor_size(n_specimens))

    @staticmethod
    def monitor_size(n_specimens: int) -> int:
        return int(np.clip(n_specimens // 5, 1, MONITOR_COMPONENTS))

    def __len__(self) -> int:
        return len(self.tt)

    @property
    def q_floor(self) -> float:
        """A smaller Q is rounding error."""
        return (1e-12 * self.total / self.n_rows) + 1e-24 * float(self.x_mean @ self.x_mean)

    @cached_property
    def coefficients(self) -> Array:
        return self.rotations.T @ self.y_loadings

    def scores(self, X: Array) -> Array:
        return (X - self.x_mean) @ self.rotations.T

    def assess(self, X: Array) -> Array:
        residual = X - self.x_mean
        T = residual @ self.rotations.T
        residual -= T @ self.loadings
        t2 = np.vecdot(T, T / self.tt) * (self.n_rows - 1)
        return np.column_stack([T @ self.y_loadings + self.y_mean, t2, np.vecdot(residual, residual)])

    def with_response(self, X: Array, response: Array) -> Array:
        """`assess`, with another predictor's response."""
        return np.hstack([response, self.assess(X)[:, -2:]])


def check_rank(wanted: int | None, supported: int) -> None:
    if not supported:
        raise NirxError(
            "The spectra do not vary, or not at all with the target. Check the data and the bands."
        )
    if wanted is not None and wanted > supported:
        raise NirxError(
            f"{wanted} components are more than these spectra and folds support. "
            f"Ask for at most {supported}, or add specimens."
        )
