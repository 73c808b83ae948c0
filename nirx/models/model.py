"""The model that users hold. It carries its preprocessing, and says of each prediction how far to trust it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.errors import NirxError, Remedy
from nirx.core.files import PathLike
from nirx.core.records import contents, name_of
from nirx.core.results import Result, Summary
from nirx.core.targets import TargetLike
from nirx.models import adjustment, evaluating, prediction, summary, upkeep
from nirx.models.assessment import Predictor
from nirx.models.evaluation import Evaluation, Figure
from nirx.models.fitted import Fitted
from nirx.models.held_out import CrossValidation
from nirx.models.limits import Limits
from nirx.models.method import Method
from nirx.models.permutation import PermutationTest, permutation_test
from nirx.numerics.arrays import Array
from nirx.sampling.folds import CV

if TYPE_CHECKING:
    from nirx.recipe import Recipe
    from nirx.transfer import Transfer
    from nirx.validation.checks import LabError, Validation

NESTED_IN_SUMMARY = 600  # with more spectra than this, showing a model does not start a nested search
MODELS: dict[type, type[Model]] = {}


class Model(Result):
    """What all models share. A model never changes: `refit` and `adjust` return a new one."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted

    def __init_subclass__(cls, of: type[Method] | None = None) -> None:
        """A method whose models have more to show has a subclass `of` it."""
        if of is not None:
            MODELS[of] = cls

    def __getitem__(self, name: str) -> Model:
        raise NirxError(
            "This is one model of all its targets; only targets with gaps get one each.",
            Remedy("Choose the target in its results", verb=f".sel(target={name!r})"),
        )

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
        return self._fitted.limits

    @property
    def influence(self) -> xr.Dataset:
        """`t2`, `q` and `outlier` of each calibration spectrum, from when it was held out."""
        return evaluating.influence(self._fitted)

    # Using it

    def predict(self, spectra: xr.DataArray) -> xr.DataArray:
        """A value or class for each spectrum, raw or after all or the first of this model's steps.

        Its coordinates are `outlier`, `t2` and `q`; for values `lower`, `upper` and `out_of_range`; for
        classes `response`.
        """
        return prediction.predict(self._fitted, spectra)

    def probabilities(self, spectra: xr.DataArray) -> xr.DataArray:
        """The probability of each `class`, if all are equally common, calibrated on held-out specimens.

        It is among the model's classes only: see the coordinate `outlier` for spectra that are of none.
        """
        return prediction.probabilities(self._fitted, spectra)

    def evaluate(
        self, spectra: xr.DataArray, by: str | None = None, target: TargetLike | None = None
    ) -> Evaluation:
        """Compare predictions with reference values: those of the model's own target, or of `target`."""
        return evaluating.evaluate(self._fitted, spectra, by, target)

    # Testing it and keeping it right

    def permutation_test(
        self, n_permutations: int = 99, seed: int = 0, n_jobs: int | None = None
    ) -> PermutationTest:
        """Repeat the whole procedure on shuffled reference values, to see whether the model beats chance."""
        return permutation_test(self._fitted, n_permutations, seed, n_jobs)

    def validate(
        self,
        test: xr.DataArray,
        lab_error: LabError = None,
        alpha: float = 0.05,
        target: TargetLike | None = None,
    ) -> Validation:
        """Test bias, SEP and slope on new specimens. `lab_error` is the laboratory's standard error."""
        from nirx.validation.checks import validate

        return validate(self._fitted, test, lab_error, alpha, target)

    def adjust(
        self, check: xr.DataArray, slope: bool | None = None, target: TargetLike | None = None
    ) -> Self:
        """Correct the bias on check specimens, and the slope if `slope` is True or the data demand it."""
        return model_of(adjustment.adjust(self._fitted, check, slope, target))

    def refit(self, more: xr.DataArray, target: TargetLike | None = None, cv: CV = None) -> Self:
        """The same procedure on the calibration spectra and these together; with other folds if `cv` is given."""
        return model_of(upkeep.refit(self._fitted, more, target, cv))

    def choose(self, spectra: xr.DataArray, n: int) -> xr.DataArray:
        """The `n` specimens worth sending to the laboratory: the farthest from those known, in order."""
        return upkeep.choose(self._fitted, spectra, n)

    def with_transfer(self, transfer: Transfer, keep_adjustment: bool | None = None) -> Self:
        """The model for the other instrument of a transfer: it takes that instrument's raw spectra."""
        return model_of(upkeep.with_transfer(self._fitted, transfer, keep_adjustment))

    # Files

    def report(self, path: PathLike, test: xr.DataArray | None = None, lab_error: LabError = None) -> None:
        """Write one HTML file with the data, the recipe, the figures and `validate(test, lab_error)`."""
        from nirx import plots

        plots.report(self, path, test, lab_error)

    def export(self, path: PathLike) -> None:
        """Write a linear model's steps, intercept and coefficients as CSV or Excel."""
        from nirx.io.coefficients import export

        export(self, path)

    def save(self, path: PathLike, spectra: bool = True) -> None:
        """Write a netCDF file. `spectra=False` leaves out the calibration spectra, which `refit` needs."""
        from nirx.io.saved import save_model

        save_model(self._fitted, path, spectra)

    # Showing it

    def summary(self) -> Summary:
        return summary.summary(self._fitted, self._settings() | self._errors())

    def to_dataframe(self) -> pd.DataFrame:
        """Reference and held-out prediction for each calibration spectrum; without folds, the fit."""
        return (self.calibration if self._fitted.scheme is None else self.cv).predictions.to_dataframe()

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
        return {"for new samples (nested)": nested, "the search's own best score": self.cv.headline()}


def class_for(method: Method) -> type[Model]:
    return next((MODELS[kind] for kind in type(method).__mro__ if kind in MODELS), Model)


def model_of(fitted: Fitted) -> Any:
    return class_for(fitted.method)(fitted)


def inside(model: Model) -> Fitted:
    """For the parts of nirx that take a model from users."""
    if not isinstance(model, Model):
        raise NirxError(
            f"A fitted model is needed, not a {type(model).__name__}. Of a search, give its .best or .model."
        )
    return model._fitted
