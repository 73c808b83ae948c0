"""What a model says of itself: what it is, how good it is, and its summary."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.records import contents, name_of
from nirx.core.results import Shown, Summary
from nirx.models import evaluating, summary, suspects
from nirx.models.assessment import Predictor
from nirx.models.evaluation import Evaluation, Figure
from nirx.models.fitted import Fitted
from nirx.models.held_out import CrossValidation
from nirx.models.limits import Limits
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    from nirx.recipe import Recipe

NESTED_IN_SUMMARY = 600  # with more spectra than this, showing a model does not start a nested search


class Facts(Shown):
    """The properties of a `Model`."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted

    # What it is

    @property
    def title(self) -> str:
        """The name of its method."""
        return self._fitted.method.title

    @property
    def targets(self) -> tuple[str, ...]:
        """The names of what it predicts."""
        return self._fitted.target.names

    @property
    def classes(self) -> Array | None:
        """Its classes, of two the positive one last; None for values."""
        return self._fitted.target.classes

    @property
    def threshold(self) -> float:
        """Of two classes, the response above which the positive one is named."""
        return self._fitted.threshold

    @property
    def axis(self) -> Axis:
        """The axis of the raw spectra that it takes."""
        return self._fitted.chain.axis

    @property
    def recipe(self) -> Recipe:
        """The fitted preprocessing."""
        from nirx.recipe import Recipe

        return Recipe(self._fitted.chain.steps, self._fitted.chain)

    @property
    def predictor(self) -> Predictor:
        """What the method fitted: named arrays, for the preprocessed spectra."""
        return self._fitted.fit.predictor

    @property
    def log(self) -> tuple[str, ...]:
        """What has been changed since the calibration, with dates."""
        return self._fitted.log

    # How good it is

    @cached_property
    def cv(self) -> CrossValidation:
        """The held-out predictions with the chosen settings."""
        fitted = self._fitted
        if fitted.fit.held_out is None:
            return self.nested
        if not fitted.method.searches:
            return evaluating.cross_validation(fitted, fitted.fit.held_out, "Cross-validation")
        note = "The best of many is too good for new samples: see model.nested."
        return evaluating.cross_validation(fitted, fitted.fit.held_out, "The search's own best score", note)

    @cached_property
    def nested(self) -> CrossValidation:
        """The error of the whole procedure, its choices included. Computed on first use."""
        return evaluating.cross_validation(self._fitted, self._fitted.nested, "Nested cross-validation")

    @cached_property
    def calibration(self) -> Evaluation:
        """The model on its own calibration spectra. This flatters it: see `cv`."""
        return evaluating.calibration_fit(self._fitted)

    @property
    def rmsec(self) -> Figure:
        """The root mean square error of the calibration fit."""
        return self.calibration.rmsep

    @property
    def limits(self) -> Limits:
        """The 99% limits `t2` and `q`, and the half-width of the 95% interval."""
        return replace(self._fitted.limits, model=self._fitted)

    @property
    def influence(self) -> xr.Dataset:
        """`t2`, `q` and `outlier` of each calibration spectrum, from when it was held out."""
        return evaluating.influence(self._fitted)

    @cached_property
    def suspects(self) -> pd.DataFrame:
        """The scans of specimens whose held-out residual is too large for their leverage, the worst first.

        `advice` says whether to check the laboratory value or to scan again, or names a likely swap. Nothing is
        removed. Computed on first use, with about three more fits a target.
        """
        return suspects.suspects(self._fitted)

    # Showing it

    def summary(self) -> Summary:
        facts = self._settings() | self._errors()
        if found := suspects_at_hand(self):
            table, is_final = found
            facts["suspects" if is_final else "suspects, at a first look"] = suspects.in_words(table)
        return summary.summary(self._fitted, facts)

    def to_dataframe(self) -> pd.DataFrame:
        """Reference and held-out prediction for each calibration spectrum; without folds, the fit."""
        return (self.calibration if self._fitted.scheme is None else self.cv).predictions.to_dataframe()

    def _over_axis(self, name: str, values: Array, *other: tuple[str, Array]) -> xr.DataArray:
        axis = self._fitted.chain.end
        coords = dict(other) | {axis.name: axis.coordinate}
        return xr.DataArray(values.copy(), coords, list(coords), name, self._fitted.training.simulation_attrs)

    def _settings(self) -> dict[str, object]:
        """What was given or chosen: the single numbers and words of the method and its predictor."""
        parts = [contents(part) for part in (self._fitted.method, self.predictor) if name_of(part)]
        return {name: value for part in parts for name, value in part.items() if np.isscalar(value)}

    def _errors(self) -> dict[str, object]:
        fitted = self._fitted
        if fitted.scheme is None:
            return {"cross-validation": "none, so predictions have no intervals"}
        if not fitted.method.searches:
            return {"cross-validation": self.cv.headline(), "folds": fitted.held_out.scheme}
        ready = fitted.has_nested or len(fitted.training) <= NESTED_IN_SUMMARY
        nested = self.nested.headline() if ready else "model.nested computes it"
        own = {"the search's own best score": self.cv.headline()} if fitted.fit.held_out else {}
        return {"for new samples (nested)": nested, **own}


def suspects_at_hand(model: Facts) -> tuple[pd.DataFrame, bool] | None:
    """Those that take no long wait, and whether they come from the closer look."""
    fitted = model._fitted
    if not suspects.has_suspects(fitted) or (fitted.method.needs_nesting and not fitted.has_nested):
        return None
    is_known = fitted.known_suspects is not None or ("suspects" in vars(model) and suspects.can_refit(fitted))
    if is_known or suspects.is_quick(fitted):
        return model.suspects, True
    return suspects.suspects(fitted, refits=False), False
