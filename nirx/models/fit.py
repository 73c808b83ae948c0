"""A predictor with what was found while fitting it."""

from dataclasses import replace
from typing import Self

import numpy as np
import xarray as xr

from nirx.core.records import record, stored
from nirx.core.steps import Step
from nirx.models.assessment import Assessment, Predictor
from nirx.models.decision import Rule
from nirx.models.held_out import HeldOut
from nirx.models.space import Space
from nirx.numerics import transforms
from nirx.numerics.arrays import Array
from nirx.numerics.transforms import Transform


@record("back_transform")
class BackTransform:
    """From responses on a scale to the original units, without the bias that this would bring."""

    transform: Transform
    correction: Array = stored("target")

    @classmethod
    def of(cls, transform: Transform, residuals: Array) -> Self | None:
        return None if transform is None else cls(transform, transforms.bias(transform, residuals))

    def __call__(self, response: Array) -> Array:
        return transforms.unbiased(self.transform, response, self.correction)


@record("fit")
class Fit:
    """What a method returns in place of a bare predictor if it has cross-validated by itself, or has a faster way."""

    predictor: Predictor
    monitor: Space | None = stored(
        name="outliers", default=None
    )  # for a predictor with no T² and Q of its own
    held_out: HeldOut | None = None  # with the settings that were chosen
    curves: xr.Dataset | None = None  # the error for each number of components
    search: xr.Dataset | None = None  # the error of each setting that was tried
    steps: tuple[Step, ...] = ()  # fitted preprocessing that the method chose
    seen: Array | None = stored(name="fingerprints", default=None)  # of the calibration spectra after those
    rule: Rule | None = stored(name="decision", default=None)  # without one, the largest response wins
    back: BackTransform | None = None
    rival: Predictor | None = None  # a simpler one, which nested folds assess beside it

    def assess(self, X: Array) -> Assessment:
        if self.monitor is None:
            return self.predictor.assess(X)
        distances = self.monitor.assess(X)
        # Libraries refuse a masked pixel or a faulty row, so the mean stands in for it.
        whole = np.isfinite(distances.t2)[:, None]
        found = self.predictor.assess(X if whole.all() else np.where(whole, X, self.monitor.x_mean))
        distance = None if found.distance is None else np.where(whole[:, 0], found.distance, np.nan)
        return Assessment(
            np.where(whole, found.response, np.nan), distances.t2, distances.q, found.sd, distance
        )

    def in_units(self, found: Assessment) -> Assessment:
        return found if self.back is None else replace(found, response=self.back(found.response))

    @property
    def transform(self) -> Transform:
        """The scale that it works on, whether it was given that or chose it."""
        back = self.back or getattr(self.predictor, "back", None)
        return back.transform if isinstance(back, BackTransform) else None

    @property
    def space(self) -> Space | None:
        """That in which T² and Q are measured, if there is just one."""
        own = getattr(self.predictor, "space", self.predictor)
        return own if isinstance(own, Space) else self.monitor

    def n_components(self, column: int) -> int:
        """Those behind one target's predictions; 0 for a method that has none."""
        if fits := getattr(self.predictor, "fits", None):
            return fits[column].n_components(0)
        return len(self.predictor) if isinstance(self.predictor, Space) else 0
