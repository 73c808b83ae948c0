"""How a method becomes a scikit-learn estimator."""

from __future__ import annotations

from dataclasses import field
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from nirx.core.rows import Rows
from nirx.core.samples import Task
from nirx.core.steps import Kernel
from nirx.core.targets import Decision
from nirx.estimators.base import Adapter, estimator, row_name
from nirx.estimators.docs import a_method
from nirx.estimators.inputs import Table, with_groups
from nirx.models.calibrating import calibrate
from nirx.models.components import LinearModel
from nirx.models.model import inside
from nirx.numerics.arrays import Array
from nirx.numerics.transforms import Transform
from nirx.recipe import Recipe
from nirx.sampling.folds import CV


@estimator
class Modeller(Adapter):
    """`model_` is the fitted nirx model. `groups` names the specimens, for the folds inside."""

    cv: CV = field(default=10, kw_only=True)
    recipe: Recipe | None = field(default=None, kw_only=True)
    seed: int = field(default=0, kw_only=True)

    def calibrate(
        self, found: xr.DataArray, y: ArrayLike | None, groups: ArrayLike | None, task: Task | None
    ) -> Self:
        found, group = with_groups(found, groups)
        decision: Decision = getattr(self, "decision", "lda")
        method = self.settings()
        transform = None if hasattr(method, "target_transform") else getattr(self, "target_transform", None)
        self.model_ = calibrate(
            method, found, y, self.cv, self.recipe, group, self.seed, task, None, decision, transform
        )
        return self

    def through(self, X: Table, finish: Kernel) -> Array:
        found, fitted = self.later(X), inside(self.model_)
        if isinstance(found, xr.DataArray):
            return np.asarray(fitted.run(Rows(found), finish))
        return fitted.chain.tails[self.past_].run(found, row_name, finish=finish)[0]

    def response(self, X: Table) -> Array:
        check_is_fitted(self)
        fit = inside(self.model_).fit
        return self.through(X, lambda block: fit.in_units(fit.predictor.assess(block)).response)

    def as_columns(self, ascending: Array) -> Array:
        """With the channels in the order that they had at `fit`, unless a step has changed their number."""
        if ascending.shape[1] != self.axis_.size:
            return ascending
        return ascending[:, np.argsort(np.argsort(self.axis_.values))]

    def line(self) -> tuple[Array, Array]:
        check_is_fitted(self, "model_")
        if not isinstance(self.model_, LinearModel):
            raise AttributeError("Only a linear model has coefficients and an intercept.")
        return self.as_columns(np.atleast_2d(self.model_.coefficients)), np.atleast_1d(self.model_.intercept)

    @property
    def coef_(self) -> Array:
        """(responses, channels) of a linear model, for the spectra after its own steps."""
        return self.line()[0]

    @property
    def intercept_(self) -> Array:
        """(responses,) of a linear model."""
        return self.line()[1]


class Projector(TransformerMixin, Modeller):
    @a_method
    def fit(self, X: Table, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Find the components. `y` is ignored.

        Returns
        -------
        self
            Fitted.

        Examples
        --------
        >>> nirx.estimators.PCA(3).fit(meat).components_.shape
        (3, 100)
        """
        self.calibrate(self.first(X, ensure_min_samples=3)[0], None, groups, None)
        self.components_ = self.as_columns(self.model_.loadings.values)
        self.explained_variance_ratio_ = self.model_.explained_variance.values
        return self

    @a_method
    def transform(self, X: Table) -> Array:
        """Project spectra onto the components.

        Returns
        -------
        numpy.ndarray
            The scores, (spectra, components).

        Examples
        --------
        >>> nirx.estimators.PCA(3).fit(meat[:30]).transform(meat[30:]).shape
        (10, 3)
        """
        check_is_fitted(self)
        return self.through(X, self.model_.predictor.scores)

    @a_method
    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the scores, as scikit-learn's PCA does.

        Parameters
        ----------
        input_features : array-like of str, optional
            Ignored.

        Returns
        -------
        numpy.ndarray
            A name for each component.

        Examples
        --------
        >>> nirx.estimators.PCA(2).fit(meat).get_feature_names_out().tolist()
        ['pca0', 'pca1']
        """
        check_is_fitted(self)
        return np.array([f"pca{number}" for number in range(self.model_.n_components)], dtype=object)


@estimator
class Regressor(RegressorMixin, Modeller):
    """What the estimators of values share."""

    target_transform: Transform = field(default=None, kw_only=True)

    @a_method
    def fit(self, X: Table, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Calibrate on spectra and their reference values, which may have a column for each of several targets.

        Returns
        -------
        self
            Fitted, with the nirx model as `model_`.

        Examples
        --------
        >>> nirx.estimators.PLS(cv=3).fit(meat, meat.fat).model_.n_components
        11
        """
        found, y = self.first(X, y, needs_y=True, multi_output=True, y_numeric=True, ensure_min_samples=3)
        self.target_shape_ = y.shape[1:]
        return self.calibrate(found, y, groups, "regression")

    @a_method
    def predict(self, X: Table) -> Array:
        """Predict plain values. `model_.predict` adds intervals and outlier flags.

        Returns
        -------
        numpy.ndarray
            (spectra,), or (spectra, targets) if `y` had columns.

        Examples
        --------
        >>> nirx.estimators.PLS(5, cv=None).fit(meat, meat.fat).predict(meat[:2]).round().tolist()
        [21.0, 40.0]
        """
        return self.response(X).reshape(-1, *self.target_shape_)

    @a_method
    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Score the predictions for X against `y`.

        Returns
        -------
        float
            R² = 1 - SSE / SST.

        Examples
        --------
        >>> pls = nirx.estimators.PLS(5, cv=None).fit(meat[::2], meat.fat[::2])
        >>> round(float(pls.score(meat[1::2], meat.fat[1::2])), 1)
        0.9
        """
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

    @a_method
    def fit(self, X: Table, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Calibrate on spectra and their classes.

        Returns
        -------
        self
            Fitted, with `classes_`, and the nirx model as `model_`.

        Examples
        --------
        >>> nirx.estimators.PLSDA(cv=3).fit(meat, meat.fat > 20).classes_.tolist()
        [False, True]
        """
        found, y = self.first(X, y, needs_y=True, ensure_min_samples=3)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        return self.calibrate(found, y, groups, "classification")

    @a_method
    def decision_function(self, X: Table) -> Array:
        """How strongly each spectrum points to each class.

        Returns
        -------
        numpy.ndarray
            (spectra, classes), where the largest wins. For two classes (spectra,), above 0 for the second.

        Examples
        --------
        >>> nirx.estimators.PLSDA(5, cv=None).fit(meat, meat.fat > 20).decision_function(meat).shape
        (40,)
        """
        return self.scores(self.response(X))

    def line(self) -> tuple[Array, Array]:
        """That of `decision_function`, as in scikit-learn's linear classifiers."""
        coefficients, intercept = super().line()
        slopes = self.scores(coefficients.T) - self.scores(0 * intercept[None])
        return np.atleast_2d(slopes.T), self.scores(intercept[None]).ravel()

    def scores(self, response: Array) -> Array:
        rule = inside(self.model_).fit.rule
        scores = response if rule is None else rule.scores(response)
        if len(self.classes_) != 2:
            return scores
        return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]

    @a_method
    def predict(self, X: Table) -> Array:
        """Name the class of each spectrum. It always names one: for SIMCA's "none of these", use `model_.predict`.

        Returns
        -------
        numpy.ndarray
            One of `classes_` for each spectrum.

        Examples
        --------
        >>> nirx.estimators.PLSDA(5, cv=None).fit(meat, meat.fat > 20).predict(meat[1:3]).tolist()
        [True, False]
        """
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    @a_method
    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Score the predictions for X against `y`.

        Returns
        -------
        float
            The share of spectra given the right class.

        Examples
        --------
        >>> plsda = nirx.estimators.PLSDA(5, cv=None).fit(meat[::2], meat.fat[::2] > 20)
        >>> round(float(plsda.score(meat[1::2], meat.fat[1::2] > 20)), 2)
        0.9
        """
        return super().score(X, self.in_order(y, X), sample_weight)

    @available_if(has_probabilities)
    @a_method
    def predict_proba(self, X: Table) -> Array:
        """The probability of each class, calibrated on held-out specimens, as if all were equally common.

        SIMCA has none, and nor has an estimator with `cv=None` or `decision="largest"`.

        Returns
        -------
        numpy.ndarray
            (spectra, classes), in the order of `classes_`.

        Examples
        --------
        >>> nirx.estimators.PLSDA(5, cv=3).fit(meat, meat.fat > 20).predict_proba(meat).shape
        (40, 2)
        """
        response = self.response(X)
        return inside(self.model_).probabilities(response)
