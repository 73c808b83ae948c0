"""How steps and methods become scikit-learn estimators."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
import xarray as xr
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from nirx.core.apply import fit_step, replay
from nirx.core.axes import axis_name
from nirx.core.errors import NirxError
from nirx.core.frames import as_frame, upright
from nirx.core.history import read_history
from nirx.core.rows import Rows
from nirx.core.spectra import spectra
from nirx.core.steps import Kernel
from nirx.estimators.inputs import has_axis, labelled, paired, with_groups
from nirx.models.calibrating import calibrate
from nirx.models.components import LinearModel
from nirx.models.model import inside
from nirx.numerics.arrays import Array
from nirx.preprocessing.conversion import Selection
from nirx.recipe import Recipe

FLOATS = (np.float64, np.float32)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def estimator[T](cls: type[T]) -> type[T]:
    """The fields become the parameters. scikit-learn supplies the rest, such as the repr."""
    return dataclass(repr=False, eq=False)(cls)


@estimator
class Adapter(BaseEstimator):
    """`axis_` labels the columns as they were at `fit`, and so those of any later plain matrix."""

    definition: ClassVar[Any]

    wavelength: Any = field(default=None, kw_only=True)
    wavenumber: Any = field(default=None, kw_only=True)

    def settings(self) -> Any:
        own = {part.name for part in fields(self)}
        return self.definition(
            **{p.name: getattr(self, p.name) for p in fields(self.definition) if p.name in own}
        )

    def labelled(self, X: Array) -> xr.DataArray:
        return spectra(X, self.wavelength, self.wavenumber)

    def first(
        self, X: Any, y: Any = None, *, needs_y: bool = False, **checks: Any
    ) -> tuple[xr.DataArray, Any]:
        """The spectra to fit to, and y in their order."""
        found = labelled(X, self.wavelength, self.wavenumber) if has_axis(X) else None
        if found is not None:
            X, y = found.transpose("sample", ...).values, paired(y, X, found) if needs_y else None
            checks["ensure_all_finite"] = False  # nirx names the sample, and only if the channel is used
        checked = validate_data(self, X, y if needs_y else "no_validation", dtype=FLOATS, **checks)
        X, y = checked if needs_y else (checked, None)
        found = self.labelled(X) if found is None else found
        self.axis_, self.past_ = found[axis_name(found)].variable.to_base_variable(), len(found.nir.recipe)
        return found, y

    def in_order(self, y: Any, X: Any) -> Any:
        return paired(y, X, labelled(X, self.wavelength, self.wavenumber)) if has_axis(X) else y

    def later(self, X: Any) -> xr.DataArray | Array:
        """Labelled spectra, or a plain matrix with its columns ascending."""
        check_is_fitted(self)
        if has_axis(X):
            found = labelled(X, self.wavelength, self.wavenumber)
            if not np.array_equal(self.axis_.values, np.arange(self.axis_.size)):
                return found
            X = found.transpose("sample", ...).values  # it was fitted without labels, so none can be matched
        X = validate_data(self, X, reset=False, dtype=FLOATS, ensure_all_finite=False)
        return X if (np.diff(self.axis_.values) > 0).all() else X[:, np.argsort(self.axis_.values)]


def row_name(row: int) -> str:
    return f"Row {row} (NaN, inf or flat?)"


class Transformer(TransformerMixin, Adapter):
    """Labelled spectra come out labelled, with the channels in the order that they had at `fit`."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        step = self.settings()
        checks = {"multi_output": True, "ensure_min_samples": 3} if step.supervised else {}
        found, y = self.first(X, y, needs_y=step.supervised, **checks)
        found, group = with_groups(found, groups)
        rows = Rows(found)
        try:
            done = read_history(rows).chain
            self.chain_ = done.then(*fit_step(rows, done, step, y, group).steps)
            self.own_ = self.chain_.tails[len(done)]
            self.own_.kernels  # noqa: B018  (refuses now what does not suit the axis)
        except NirxError as error:
            size = f"(n_samples = {rows.shape[0]}, n_features = {len(rows.axis)})"
            raise NirxError(f"{error.cause} {size}", *error.remedies) from error
        end = self.chain_.end
        self.order_ = slice(None, None, -1 if rows.descending and end.name == rows.axis.name else 1)
        return self

    def transform(self, X: Any) -> Any:
        found = self.later(X)
        if isinstance(found, xr.DataArray):
            result = replay(found, self.chain_).transpose("sample", ...)
            result = result.sortby(self.chain_.end.name, ascending=self.order_.step == 1)
            if isinstance(X, pd.DataFrame):
                return as_frame(result, upright(X).index)
            wanted = getattr(self, "_sklearn_output_config", {}).get(
                "transform", get_config()["transform_output"]
            )
            return as_frame(result) if wanted == "pandas" else result
        if issubclass(self.definition, Selection):
            assert_all_finite(found)  # scikit-learn wants the channels that are cut to be finite too
        return self.own_.run(found, row_name)[0][:, self.order_]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The positions of the channels, as headings that the next estimator can read."""
        check_is_fitted(self)
        return np.array([f"{value:.10g}" for value in self.chain_.end.values[self.order_]], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.definition.supervised
        return tags


@estimator
class Modeller(Adapter):
    """`model_` is the fitted nirx model. `groups` names the specimens, for the folds inside."""

    cv: Any = field(default=10, kw_only=True)
    recipe: Recipe | None = field(default=None, kw_only=True)
    seed: int = field(default=0, kw_only=True)

    def calibrate(self, found: xr.DataArray, y: Any, groups: Any, task: str | None) -> Self:
        found, group = with_groups(found, groups)
        decision = getattr(self, "decision", "lda")
        self.model_ = calibrate(
            self.settings(), found, y, self.cv, self.recipe, group, self.seed, task, None, decision
        )
        return self

    def through(self, X: Any, finish: Kernel) -> Array:
        found, fitted = self.later(X), inside(self.model_)
        if isinstance(found, xr.DataArray):
            return np.asarray(fitted.run(Rows(found), finish))
        return fitted.chain.tails[self.past_].run(found, row_name, finish=finish)[0]

    def response(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.through(X, lambda block: self.model_.predictor.assess(block).response)

    @property
    def coef_(self) -> Array:
        """(responses, channels) of a linear model, for the spectra after any `recipe`."""
        if not isinstance(self.model_, LinearModel):
            raise AttributeError("Only a linear model has coefficients.")
        ascending = np.atleast_2d(self.model_.coefficients)
        if ascending.shape[1] == self.axis_.size:
            return ascending[:, np.argsort(np.argsort(self.axis_.values))]
        return ascending

    @property
    def intercept_(self) -> Array:
        if not isinstance(self.model_, LinearModel):
            raise AttributeError("Only a linear model has an intercept.")
        return np.atleast_1d(self.model_.intercept)


class Projector(TransformerMixin, Modeller):
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        return self.calibrate(self.first(X, ensure_min_samples=3)[0], None, groups, None)

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.through(X, self.model_.predictor.scores)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([f"pca{number}" for number in range(self.model_.n_components)], dtype=object)


class Regressor(RegressorMixin, Modeller):
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        found, y = self.first(X, y, needs_y=True, multi_output=True, y_numeric=True, ensure_min_samples=3)
        self.target_shape_ = y.shape[1:]
        return self.calibrate(found, y, groups, "regression")

    def predict(self, X: Any) -> Array:
        return self.response(X).reshape(-1, *self.target_shape_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return super().score(X, self.in_order(y, X), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def has_probabilities(classifier: Classifier) -> bool:
    is_lda = getattr(classifier, "decision", "lda") == "lda"
    return is_lda and classifier.definition.discriminates and classifier.cv is not None


class Classifier(ClassifierMixin, Modeller):
    """`predict` always names a class; for SIMCA, a negative `response` means that none accepts."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        found, y = self.first(X, y, needs_y=True, ensure_min_samples=3)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        return self.calibrate(found, y, groups, "classification")

    def decision_function(self, X: Any) -> Array:
        scores, rule = self.response(X), inside(self.model_).fit.rule
        scores = scores if rule is None else rule.scores(scores)
        if len(self.classes_) != 2:
            return scores
        return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]

    def predict(self, X: Any) -> Array:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return super().score(X, self.in_order(y, X), sample_weight)

    @available_if(has_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """Calibrated on held-out specimens, as if all classes were equally common."""
        response = self.response(X)
        return inside(self.model_).probabilities(response)
