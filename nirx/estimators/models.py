"""The models as scikit-learn estimators."""

from dataclasses import KW_ONLY, field
from typing import Any

from nirx import methods
from nirx.estimators.base import Classifier, Modeller, Projector, Regressor, estimator
from nirx.selection import optimize


@estimator
class PLS(Regressor):
    """Partial least squares regression."""

    definition = methods.PLS

    n_components: int | None = None
    max_components: int = 20
    rule: str = "parsimonious"


@estimator
class PLSDA(Classifier):
    """PLS discriminant analysis."""

    definition = methods.PLSDA

    n_components: int | None = None
    max_components: int = 20
    rule: str = "parsimonious"
    decision: str = field(default="lda", kw_only=True)


@estimator
class PCR(Regressor):
    """Regression on principal components."""

    definition = methods.PCR

    n_components: int | None = None
    max_components: int = 20
    rule: str = "parsimonious"


@estimator
class LSSVMSettings(Modeller):
    definition = methods.LSSVM

    gamma: Any = None
    sigma2: Any = None
    kernel: str = "rbf"
    autoscale: bool = True
    n_jobs: int | None = None


class LSSVMRegressor(Regressor, LSSVMSettings):
    """Least-squares support vector machine on autoscaled channels."""


class LSSVMClassifier(Classifier, LSSVMSettings):
    """Least-squares support vector machine on autoscaled channels."""


@estimator
class ANNSettings(Modeller):
    definition = methods.ANN

    hidden: tuple[int, ...] = (10,)
    restarts: int = 20
    _: KW_ONLY
    regularisation: str = "bayesian"
    keep: str = "all"
    epochs: int = 60
    n_jobs: int | None = None


class ANNRegressor(Regressor, ANNSettings):
    """Feed-forward networks on principal components, trained by Levenberg-Marquardt."""


class ANNClassifier(Classifier, ANNSettings):
    """Feed-forward networks on principal components, trained by Levenberg-Marquardt."""


@estimator
class PCA(Projector):
    """Principal component analysis of the centred spectra."""

    definition = methods.PCA

    n_components: int = 2


@estimator
class SIMCA(Classifier):
    """Soft independent modelling of class analogy (Wold, 1976), with limits from held-out spectra."""

    definition = methods.SIMCA

    n_components: int | None = None
    level: float = 0.95


@estimator
class OptimizeSettings(Modeller):
    definition = optimize.Optimize

    regions: Any = None
    pretreatments: Any = None
    max_components: int = 10
    rule: str = "parsimonious"
    n_jobs: int | None = None


class OptimizeRegressor(Regressor, OptimizeSettings):
    """PLS with the best of several pretreatments and sets of regions."""


class OptimizeClassifier(Classifier, OptimizeSettings):
    """PLS with the best of several pretreatments and sets of regions."""


@estimator
class CalibrateSettings(Modeller):
    definition = methods.Calibrate

    pretreatments: Any = None
    n_best: int = 8
    n_jobs: int | None = None


class CalibrateRegressor(Regressor, CalibrateSettings):
    """The average of the best combinations of a pretreatment with PLS or an LS-SVM."""


class CalibrateClassifier(Classifier, CalibrateSettings):
    """The average of the best combinations of a pretreatment with PLS or an LS-SVM."""
