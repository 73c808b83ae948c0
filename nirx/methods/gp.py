"""A Gaussian process that learns which bands matter."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.records import record, stored
from nirx.methods.lssvm import check_size
from nirx.models.assessment import Assessment
from nirx.models.folds import Folds
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.models.space import check_rank
from nirx.models.summary import leading_bands
from nirx.numerics import gp
from nirx.numerics.arrays import Array
from nirx.numerics.groups import Fold, first_rows

MOST_LEARNED = 400  # specimens that set the parameters; all the spectra then serve the predictions


@record("gaussian_process")
class Process:
    mean: Array = stored("channel")
    scale: Array = stored("channel")  # with the weights
    relevance: Array = stored("channel")
    y_mean: Array = stored("target")
    y_sd: Array = stored("target")
    linear: float = stored()
    curved: float = stored()
    length: float = stored()
    noise: float = stored()
    support: Array = stored("sample", "channel")  # the scaled calibration spectra
    alpha: Array = stored("sample", "target")
    scans: Array | None = stored("sample", default=None)  # of each row's specimen; None if no SD is wanted

    @property
    def kernel(self) -> gp.Kernel:
        return gp.Kernel(self.linear, self.curved, self.length, self.noise)

    @cached_property
    def root(self) -> Array:
        assert self.scans is not None
        return self.kernel.root(self.support, self.scans)

    def given(self, X: Array, y: Array, specimens: Array) -> Process:
        """With the same parameters, on these rows. The scans of a specimen together count as one."""
        from scipy.linalg import cho_solve

        support, scans = (X - self.mean) * self.scale, np.bincount(specimens)[specimens]
        root = self.kernel.root(support, scans)
        alpha = cho_solve((root, True), (y - self.y_mean) / self.y_sd, check_finite=False)
        process = replace(self, support=support, alpha=alpha, scans=scans)
        vars(process)["root"] = root
        return process

    def held_out(self, y: Array, folds: list[Fold]) -> Array:
        """Its parameters have seen these rows, so this can rank processes, but is too good to report."""
        return y[np.concatenate([fold.test for fold in folds])] - self.y_sd * gp.held_out_residuals(
            self.root, self.alpha, folds
        )

    def assess(self, X: Array) -> Assessment:
        from scipy.linalg import solve_triangular

        Z = (X - self.mean) * self.scale
        K = self.kernel.between(Z, self.support)
        response = self.y_mean + self.y_sd * (K @ self.alpha)
        if self.scans is None:
            return Assessment(response)
        explained = np.square(solve_triangular(self.root, K.T, lower=True, check_finite=False)).sum(axis=0)
        variance = np.maximum(self.kernel.variance(Z) - explained, self.noise)
        return Assessment(response, sd=np.sqrt(variance)[:, None] * self.y_sd, distance=variance)


@record("gp")
class GP(Method):
    """A linear plus a Matérn kernel, over an inner product with a weight for each band."""

    title = "Gaussian process"

    n_bands: int = 16
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_count("n_bands", self.n_bands, "weighted bands")

    def fit(self, X: Array, y: Array, folds: Folds) -> Process:
        check_size(len(X), self.title)
        return self.process(X, y, folds.training.samples.specimens)

    def process(self, X: Array, y: Array, specimens: Array) -> Process:
        mean, scale = gp.scaling(X)
        check_rank(None, int(scale.any()))
        y_mean, y_sd = y.mean(axis=0), np.where(np.ptp(y, axis=0) > 0, y.std(axis=0), 1)
        # One scan of each: replicates share their reference value, which would look like an absence of noise.
        rows = np.sort(np.random.default_rng(0).permutation(first_rows(specimens))[:MOST_LEARNED])
        bands = np.arange(X.shape[1]) * min(self.n_bands, X.shape[1]) // X.shape[1]
        kernel, weights = gp.learn((X[rows] - mean) * scale, (y[rows] - y_mean) / y_sd, bands)
        prior = Process(
            mean, scale * np.sqrt(weights), weights / weights.mean(), y_mean, y_sd, *kernel, X[:0], y[:0]
        )
        return prior.given(X, y, specimens)


class GPModel(Model, of=GP):
    """A model from `gp`. Its predictions also have its own `sd`, and as `distance` the square of that over y's."""

    predictor: Process

    @property
    def relevance(self) -> xr.DataArray:
        """The weight of each channel's band in the kernel, over the axis. Its mean is 1."""
        return self._over_axis("relevance", self.predictor.relevance)

    def _settings(self) -> dict[str, object]:
        return {"bands that matter most": leading_bands(self.predictor.relevance, self._fitted.chain.end)}
