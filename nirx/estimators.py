"""Every step, model and splitter for scikit-learn, made from the same definitions as the verbs.

They take plain matrices. `wavelength=` or `wavenumber=` labels the columns, which derivatives, bands and
conversions need; without either, the columns count as the channels 0, 1, 2...
"""

from dataclasses import field, fields, make_dataclass
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from nirx.core.axes import Axis
from nirx.core.chain import Chain, fit_chain
from nirx.core.errors import NirxError
from nirx.core.samples import Samples
from nirx.core.spectra import spectra
from nirx.core.steps import STEPS
from nirx.models.method import METHODS
from nirx.models.targets import with_target
from nirx.numerics.arrays import Array
from nirx.numerics.fingerprints import fingerprints
from nirx.preprocessing.conversion import Selection
from nirx.sampling.folds import KFold, LeaveOneOut, MonteCarlo, Split, VenetianBlinds

__all__ = ["KFold", "LeaveOneOut", "MonteCarlo", "Split", "VenetianBlinds"]

# nirx checks for missing values itself, while it works, and names the sample.
AS_THEY_ARE: dict[str, Any] = {"dtype": (np.float64, np.float32), "ensure_all_finite": False}


class Adapter(BaseEstimator):
    definition: ClassVar[Any]
    wavelength: Any
    wavenumber: Any

    def settings(self) -> Any:
        return self.definition(**{name: getattr(self, name) for name in setting_names(self.definition)})

    def labelled(self, X: Array, **metadata: Any) -> xr.DataArray:
        return spectra(X, self.wavelength, self.wavenumber, **metadata)

    def new(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **AS_THEY_ARE)


def row_name(row: int) -> str:
    return f"Row {row} (NaN, inf or flat?)"


class Transformer(TransformerMixin, Adapter):
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        step, samples = self.settings(), None
        if step.supervised:
            X, y = validate_data(self, X, y, multi_output=True, ensure_min_samples=3)
            columns, names = with_target({"sample": np.arange(len(X))} | specimens(groups), y)
            samples = Samples.of(columns, fingerprints(X), targets=names)
        else:
            X = validate_data(self, X, dtype=AS_THEY_ARE["dtype"])
        try:
            self.chain_ = fit_chain((step,), X, Axis.of(self.labelled(X[0])), samples, row_name)
            self.chain_.kernels  # noqa: B018  (refuses now what does not suit the axis)
        except NirxError as error:
            raise NirxError(f"{error} (n_samples = {len(X)}, n_features = {X.shape[1]})") from error
        return self

    def transform(self, X: Any) -> Array:
        X = self.new(X)
        if issubclass(self.definition, Selection):
            assert_all_finite(X)  # scikit-learn wants the channels that are cut to be finite too
        return self.chain_.run(X, row_name)[0]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([f"{value:g}" for value in self.chain_.end.values], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.definition.supervised
        return tags


class Modeller(Adapter):
    """`model_` is the fitted nirx model. `groups` names the specimens, for the folds inside."""

    cv: Any
    recipe: Any
    seed: int

    def calibrate(self, X: Array, y: Any, groups: Any, task: str | None) -> Self:
        labelled = self.labelled(X, **specimens(groups))
        self.model_ = self.settings().calibrate(labelled, y, self.cv, self.recipe, seed=self.seed, task=task)
        return self

    def through(self, X: Any, name: str) -> Array:
        X = self.new(X)
        chain: Chain = self.model_.chain
        return chain.run(X, row_name, finish=getattr(self.model_.fit.predictor, name))[0]


class Projector(TransformerMixin, Modeller):
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        return self.calibrate(validate_data(self, X, ensure_min_samples=3), None, groups, None)

    def transform(self, X: Any) -> Array:
        return self.through(X, "scores")


class Regressor(RegressorMixin, Modeller):
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True, ensure_min_samples=3)
        self.target_shape_ = y.shape[1:]
        return self.calibrate(X, y, groups, "regression")

    def predict(self, X: Any) -> Array:
        return self.through(X, "assess")[:, :-2].reshape(-1, *self.target_shape_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class Classifier(ClassifierMixin, Modeller):
    """`predict` always names a class; for SIMCA, a negative `response` means that none accepts."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, ensure_min_samples=3)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        return self.calibrate(X, y, groups, "classification")

    def response(self, X: Any) -> Array:
        return self.through(X, "assess")[:, :-2]

    def decision_function(self, X: Any) -> Array:
        response = self.response(X)
        if len(self.classes_) != 2:
            return response
        return response[:, 0] if response.shape[1] == 1 else response[:, 1] - response[:, 0]

    def predict(self, X: Any) -> Array:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]


def specimens(groups: Any) -> dict[str, Array]:
    return {} if groups is None else {"specimen": np.asarray(groups)}


def setting_names(definition: Any) -> list[str]:
    return [part.name for part in fields(definition) if part.name not in ("learned", "target", "classes")]


def adapt(name: str, base: type, definition: Any, **more: Any) -> None:
    """Define an estimator whose parameters are the definition's settings and `more`."""
    own = {part.name: part.default for part in fields(definition) if part.name in setting_names(definition)}
    parameters = own | more | {"wavelength": None, "wavenumber": None}
    namespace = {"definition": definition, "__doc__": definition.__doc__}
    specification = [(key, Any, field(default=default)) for key, default in parameters.items()]
    globals()[name] = make_dataclass(
        name, specification, bases=(base,), namespace=namespace, repr=False, eq=False
    )
    __all__.append(name)


for step in STEPS.values():
    adapt(step.__name__, Transformer, step)

for method in METHODS.values():
    bases = [{"regression": Regressor, "classification": Classifier}[task] for task in method.tasks]
    for base in bases or [Projector]:
        adapt(
            method.__name__ + (base.__name__ if len(bases) > 1 else ""),
            base,
            method,
            cv=10,
            recipe=None,
            seed=0,
        )
