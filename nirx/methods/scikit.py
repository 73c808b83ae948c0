"""A scikit-learn regressor or classifier as a method."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from nirx.core.errors import NirxError
from nirx.core.records import check_registered, record, stored
from nirx.core.samples import Task
from nirx.core.scikit import Estimator, StoredEstimator, described, failure_of, own_copy
from nirx.models.assessment import Assessment
from nirx.models.folds import Folds
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.numerics.arrays import Array
from nirx.sampling.folds import splitter

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@record("scikit_learn_fit")
class FittedEstimator:
    held: Estimator | StoredEstimator = stored(name="estimator")
    classes: Array | None = stored("class", default=None)  # the model's; a fold's estimator may lack one

    @property
    def estimator(self) -> BaseEstimator:
        return self.held.estimator

    def assess(self, X: Array) -> Assessment:
        estimator = self.estimator
        with failure_of(type(estimator).__name__, "predict"):
            if self.classes is None:
                return Assessment(np.asarray(estimator.predict(X), dtype=float))
            own = class_scores(estimator, X)
            scores = np.repeat(own.min(axis=1, keepdims=True).clip(max=0), len(self.classes), axis=1)
            scores[:, np.argmax(estimator.classes_[:, None] == self.classes, axis=1)] = own
        return Assessment(scores[:, 1] - scores[:, 0] if len(self.classes) == 2 else scores)


def class_scores(estimator: BaseEstimator, X: Array) -> Array:
    """A column for each of its classes, from the finest measure that it has."""
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X).astype(float)
    if not hasattr(estimator, "decision_function"):
        return (estimator.predict(X)[:, None] == estimator.classes_).astype(float)
    scores = estimator.decision_function(X).astype(float)
    return np.outer(scores, [-0.5, 0.5]) if scores.ndim == 1 else scores


@record("scikit_learn_method")
class Learner(Method):
    factorises = False  # it has its own say on threads

    description: str
    task: Task
    held: Estimator | StoredEstimator = stored(name="estimator")

    @property
    def title(self) -> str:
        return self.description.partition("(")[0]

    @property
    def tasks(self) -> tuple[Task, ...]:  # type: ignore[override]
        return (self.task,)

    def fit(self, X: Array, y: Array, folds: Folds) -> FittedEstimator:
        from sklearn.multioutput import MultiOutputRegressor
        from sklearn.utils import get_tags

        estimator, classes = own_copy(self.held.estimator, 0), folds.training.target.classes
        keep_replicates_together(estimator, folds)
        parts = [part for part in (estimator, *estimator.get_params().values()) if hasattr(part, "predict")]
        if classes is not None and not all(type(part).__module__.startswith("sklearn.") for part in parts):
            classes = np.arange(len(classes))  # some libraries take only these
        y = classes[folds.training.classes] if classes is not None else y[:, 0] if y.shape[1] == 1 else y
        if y.ndim > 1 and not get_tags(estimator).target_tags.multi_output:
            estimator = MultiOutputRegressor(estimator)
        with failure_of(self.title, "be fitted"):
            return FittedEstimator(Estimator(estimator.fit(X.copy(), y.copy())), classes)


def keep_replicates_together(estimator: BaseEstimator, folds: Folds) -> None:
    """In the folds that it makes itself, or that the last step of its pipeline does."""
    last = estimator
    while hasattr(last, "steps"):
        last = last.steps[-1][1]
    cv, n_rows = last.get_params(deep=False).get("cv", False), len(folds.groups)
    is_open = cv is None or (cv and isinstance(cv, Integral)) or hasattr(cv, "get_n_splits")
    if is_open and len(np.unique(folds.groups)) < n_rows:
        splits = Folds(folds.training, splitter(cv or 5, 0)).splits
        last.set_params(cv=[(fold.train(n_rows), fold.test) for fold in splits])


class EstimatorModel(Model, of=Learner):
    """A model from `fit` with a scikit-learn estimator. The fitted one is `predictor.estimator`."""

    predictor: FittedEstimator

    def _settings(self) -> dict[str, object]:
        assert isinstance(self._fitted.method, Learner)
        return {"estimator": self._fitted.method.description}


def as_method(given: Method | BaseEstimator, seed: int) -> Method:
    if isinstance(given, Method):
        check_registered(given)
        return given
    tasks: dict[object, Task] = {"regressor": "regression", "classifier": "classification"}
    is_estimator = not isinstance(given, type) and hasattr(given, "__sklearn_tags__")
    if not is_estimator or (kind := given.__sklearn_tags__().estimator_type) not in tasks:
        raise NirxError(
            "fit takes a method or a scikit-learn regressor or classifier, such as RandomForestRegressor(), "
            f"and then the target; not {given!r:.80}."
        )
    estimator = own_copy(given, seed)
    return Learner(described(estimator), tasks[kind], Estimator(estimator, is_fitted=False))
