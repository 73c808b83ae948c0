"""The models as scikit-learn estimators."""

from dataclasses import KW_ONLY, field
from typing import Literal

from numpy.typing import ArrayLike

from nirx import methods
from nirx.core.targets import Decision
from nirx.estimators.base import estimator
from nirx.estimators.docs import a_linear_model, a_model
from nirx.estimators.modellers import Classifier, Modeller, Projector, Regressor
from nirx.methods.pls import RankRule
from nirx.methods.pretreatments import Recipes
from nirx.numerics.transforms import Transform
from nirx.selection import optimize
from nirx.verbs.linear import LinearVerbs
from nirx.verbs.nonlinear import NonlinearVerbs
from nirx.verbs.searches import SearchVerbs


@a_linear_model(LinearVerbs.pls)
@estimator
class PLS(Regressor):
    """Partial least squares regression.

    It is `da.nir.pls` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.PLS(5, cv=3)
    >>> estimator.fit(meat, meat.fat).predict(meat[1:3]).round().tolist()
    [40.0, 9.0]
    """

    definition = methods.PLS

    n_components: int | None = None
    max_components: int = 20
    rule: RankRule = "parsimonious"


@a_linear_model(LinearVerbs.plsda)
@estimator
class PLSDA(Classifier):
    """PLS discriminant analysis.

    It is `da.nir.plsda` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.PLSDA(5, cv=3)
    >>> estimator.fit(meat, meat.fat > 20).predict(meat[1:3]).tolist()
    [True, False]
    """

    definition = methods.PLSDA

    n_components: int | None = None
    max_components: int = 20
    rule: RankRule = "parsimonious"
    decision: Decision = field(default="lda", kw_only=True)


@a_linear_model(LinearVerbs.pcr)
@estimator
class PCR(Regressor):
    """Regression on principal components.

    It is `da.nir.pcr` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.PCR(5, cv=3)
    >>> estimator.fit(meat, meat.fat).predict(meat[1:3]).round().tolist()
    [40.0, 11.0]
    """

    definition = methods.PCR

    n_components: int | None = None
    max_components: int = 20
    rule: RankRule = "parsimonious"


@a_linear_model(LinearVerbs.lda)
@estimator
class LDA(Classifier):
    """Linear discriminant analysis on principal components, with equal priors.

    It is `da.nir.lda` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.LDA(5, cv=3)
    >>> estimator.fit(meat, meat.fat > 20).predict(meat[1:3]).tolist()
    [True, False]
    """

    definition = methods.LDA

    n_components: int | None = None
    max_components: int = 20


@estimator
class LSSVMSettings(Modeller):
    definition = methods.LSSVM

    gamma: ArrayLike | None = None
    sigma2: ArrayLike | None = None
    kernel: Literal["rbf", "linear"] = "rbf"
    autoscale: bool = True
    n_jobs: int | None = None


@a_model(NonlinearVerbs.lssvm)
@estimator
class LSSVMRegressor(Regressor, LSSVMSettings):
    """Least-squares support vector machine on autoscaled channels.

    It is `da.nir.lssvm` for scikit-learn, for values; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.LSSVMRegressor(gamma=1e4, sigma2=1e3, cv=3)
    >>> estimator.fit(meat, meat.fat).predict(meat[1:3]).round().tolist()
    [39.0, 10.0]
    """


@a_model(NonlinearVerbs.lssvm)
class LSSVMClassifier(Classifier, LSSVMSettings):
    """Least-squares support vector machine on autoscaled channels.

    It is `da.nir.lssvm` for scikit-learn, for classes; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.LSSVMClassifier(gamma=1e4, sigma2=1e3, cv=3)
    >>> estimator.fit(meat, meat.fat > 20).predict(meat[1:3]).tolist()
    [True, False]
    """


@estimator
class GPSettings(Modeller):
    definition = methods.GP

    n_bands: int = 16
    n_jobs: int | None = None


@a_model(NonlinearVerbs.gp)
@estimator
class GPRegressor(Regressor, GPSettings):
    """A Gaussian process that learns which bands matter, for values.

    It is `da.nir.gp` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.GPRegressor(cv=None)
    >>> estimator.fit(meat, meat.fat).predict(meat[1:3]).shape
    (2,)
    """


@a_model(NonlinearVerbs.gp)
class GPClassifier(Classifier, GPSettings):
    """A Gaussian process that learns which bands matter, for classes.

    It is `da.nir.gp` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.GPClassifier(cv=None)
    >>> estimator.fit(meat, meat.fat > 20).predict(meat[1:3]).tolist()
    [True, False]
    """


@a_model(NonlinearVerbs.local)
@estimator
class LocalPLS(Regressor):
    """PLS on each spectrum's neighbours.

    It is `da.nir.local` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.LocalPLS(20, 5, cv=None)
    >>> estimator.fit(meat, meat.fat).predict(meat[1:3]).shape
    (2,)
    """

    definition = methods.Local

    neighbours: int | None = None
    max_components: int = 20


@estimator
class ANNSettings(Modeller):
    definition = methods.ANN

    hidden: tuple[int, ...] = (10,)
    restarts: int = 20
    _: KW_ONLY
    regularisation: Literal["bayesian", "early_stopping"] = "bayesian"
    keep: Literal["all", "best"] = "all"
    epochs: int = 60
    n_jobs: int | None = None


@a_model(NonlinearVerbs.ann)
@estimator
class ANNRegressor(Regressor, ANNSettings):
    """Feed-forward networks on principal components, trained by Levenberg-Marquardt.

    It is `da.nir.ann` for scikit-learn, for values; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.ANNRegressor(hidden=(2,), restarts=3, epochs=10, cv=3)
    >>> estimator.fit(meat, meat.fat).predict(meat[1:3]).shape
    (2,)
    """


@a_model(NonlinearVerbs.ann)
class ANNClassifier(Classifier, ANNSettings):
    """Feed-forward networks on principal components, trained by Levenberg-Marquardt.

    It is `da.nir.ann` for scikit-learn, for classes; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.ANNClassifier(hidden=(2,), restarts=3, epochs=10, cv=3)
    >>> estimator.fit(meat, meat.fat > 20).predict(meat[1:3]).tolist()
    [True, False]
    """


@a_model(LinearVerbs.pca)
@estimator
class PCA(Projector):
    """Principal component analysis of the centred spectra.

    It is `da.nir.pca` for scikit-learn; that verb's help has more.

    Parameters
    ----------
    n_components : int
        The number of components.

    Attributes
    ----------
    components_ : numpy.ndarray
        The loadings, (components, channels).
    explained_variance_ratio_ : numpy.ndarray
        The share of the spectra's variance in each component.

    Examples
    --------
    >>> nirx.estimators.PCA(2).fit(meat).explained_variance_ratio_.round(3).tolist()
    [0.971, 0.023]
    """

    definition = methods.PCA

    n_components: int = 2


@a_model(LinearVerbs.simca)
@estimator
class SIMCA(Classifier):
    """Soft independent modelling of class analogy (Wold, 1976), with limits from held-out spectra.

    It is `da.nir.simca` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.SIMCA(3, cv=3).fit(meat, meat.fat > 20)
    >>> estimator.decision_function(meat).shape, estimator.model_.n_components
    ((40,), {'False': 3, 'True': 3})
    """

    definition = methods.SIMCA

    n_components: int | None = None
    level: float = 0.95


@estimator
class OptimizeSettings(Modeller):
    definition = optimize.Optimize

    regions: optimize.Regions = None
    pretreatments: Recipes = None
    max_components: int = 10
    rule: RankRule = "parsimonious"
    n_jobs: int | None = None


@a_linear_model(SearchVerbs.optimize)
@estimator
class OptimizeRegressor(Regressor, OptimizeSettings):
    """PLS with the best of several pretreatments and sets of regions.

    It is `da.nir.optimize` for scikit-learn, for values; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.OptimizeRegressor(2, [nirx.Recipe().snv()], cv=3)
    >>> estimator.fit(meat, meat.fat).predict(meat[1:3]).round().tolist()
    [43.0, 9.0]
    """


@a_linear_model(SearchVerbs.optimize)
class OptimizeClassifier(Classifier, OptimizeSettings):
    """PLS with the best of several pretreatments and sets of regions.

    It is `da.nir.optimize` for scikit-learn, for classes; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.OptimizeClassifier(2, [nirx.Recipe().snv()], cv=3)
    >>> estimator.fit(meat, meat.fat > 20).predict(meat[1:3]).tolist()
    [True, False]
    """


@estimator
class CalibrateSettings(Modeller):
    definition = methods.Calibrate

    pretreatments: Recipes = None
    n_best: int = 8
    n_jobs: int | None = None


@a_model(SearchVerbs.calibrate)
@estimator
class CalibrateRegressor(Regressor, CalibrateSettings):
    """A weighted average of PLS, Gaussian processes and local PLS, after several pretreatments.

    It is `da.nir.calibrate` for scikit-learn, for values; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.CalibrateRegressor([nirx.Recipe().snv()], n_best=2, cv=2)
    >>> estimator.fit(meat, meat.fat).predict(meat[1:3]).shape
    (2,)
    """

    target_transform: Transform | Literal["auto"] = field(default="auto", kw_only=True)  # type: ignore[assignment]


@a_model(SearchVerbs.calibrate)
class CalibrateClassifier(Classifier, CalibrateSettings):
    """A weighted average of PLS, Gaussian processes and local PLS, after several pretreatments.

    It is `da.nir.calibrate` for scikit-learn, for classes; that verb's help has more.

    Examples
    --------
    >>> estimator = nirx.estimators.CalibrateClassifier([nirx.Recipe().snv()], n_best=2, cv=2)
    >>> estimator.fit(meat, meat.fat > 20).predict(meat[1:3]).tolist()
    [True, False]
    """
