"""A few directions in the space of spectra: the predictor of PLS and PCR, and every model's outlier check."""

from __future__ import annotations

from itertools import starmap
from typing import Self

import numpy as np

from nirx.core.errors import NirxError
from nirx.core.records import record, stored
from nirx.models.assessment import Assessment
from nirx.models.folds import Folds
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.components import Projection
from nirx.numerics.groups import Fold
from nirx.numerics.latent import Engine, project_wide

MONITOR_COMPONENTS = 10
MOST_GRAM_ROWS = 2000


@record("components")
class Space:
    x_mean: Array = stored("channel")
    y_mean: Array = stored("target")
    weights: Array = stored("component", "channel")
    rotations: Array = stored("component", "channel")
    loadings: Array = stored("component", "channel")
    y_loadings: Array = stored("component", "target")
    tt: Array = stored("component", name="score_squares")
    total: float = stored(name="total_squares")
    n_rows: int = stored()

    @classmethod
    def of(cls, engine: Engine, count: int) -> Self:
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
    def monitor(cls, X: MaybeLazy, Y: Array, n_specimens: int) -> Space:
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

    def scores(self, X: Array) -> Array:
        return (X - self.x_mean) @ self.rotations.T

    def assess(self, X: Array) -> Assessment:
        residual = X - self.x_mean
        T = residual @ self.rotations.T
        residual -= T @ self.loadings
        t2 = np.vecdot(T, T / self.tt) * (self.n_rows - 1)
        return Assessment(T @ self.y_loadings + self.y_mean, t2, np.vecdot(residual, residual))


def project(folds: Folds, engine: Engine, count: int) -> Projection:
    """Each held-out row on the components of its fold, with the steps that learn fitted in that fold."""
    training, splits, count = folds.training, folds.splits, folds.most_components(count)
    n_rows, n_channels = training.X.shape
    fits_gram = n_rows <= max(n_channels, min(len(splits) * n_channels / 2, MOST_GRAM_ROWS))
    if fits_gram and not engine.principal and (rescaling := folds.rescaling()):
        return project_wide(rescaling.rows @ rescaling.rows.T, training.Y, splits, count, rescaling)

    def project_some(X: MaybeLazy, some: list[Fold]) -> Projection:
        return (engine if X is training.X else Engine(X, training.Y, engine.principal)).project(some, count)

    # starmap lets go of one fold's spectra before it asks for the next.
    return Projection.join(list(starmap(project_some, folds.by_preprocessing())))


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
