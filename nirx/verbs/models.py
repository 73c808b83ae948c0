"""The verbs that fit a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.docs import documented
from nirx.core.samples import Task
from nirx.core.targets import Decision, Label, TargetLike
from nirx.methods import (
    ANN,
    LDA,
    LSSVM,
    PCA,
    PCR,
    PLS,
    PLSDA,
    SIMCA,
    LatentModel,
    LSSVMModel,
    NetworkModel,
    PCAModel,
    SimcaModel,
)
from nirx.methods.pls import RankRule
from nirx.methods.scikit import as_method
from nirx.models.calibrating import calibrate
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.sampling.folds import CV

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from nirx.recipe import Recipe


class ModelVerbs:
    _spectra: xr.DataArray

    @documented
    def pca(
        self,
        n: int = 2,
        *,
        cv: CV = 10,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> PCAModel:
        """Principal component analysis: a first look at groups, trends and odd spectra.

        X = mean + scores × loadings + residual. The channels are centred, not scaled. The folds give the
        outlier limits.

        Parameters
        ----------
        n : int
            The number of components.

        Returns
        -------
        PCAModel
            With `scores`, `loadings`, `explained_variance`, `transform` and `plot`.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> meat.nir.pca(2).explained_variance.values.round(3).tolist()
        [0.987, 0.009]
        """
        return calibrate(PCA(n), self._spectra, None, cv, recipe, group, seed)

    @documented
    def pls(
        self,
        target: TargetLike,
        n_components: int | None = None,
        max_components: int = 20,
        cv: CV = 10,
        *,
        rule: RankRule = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """Partial least squares regression: the standard calibration for a concentration or another value.

        y = intercept + x · coefficients, from components that covary most with y. The channels are centred,
        not scaled.

        Returns
        -------
        LatentModel
            It carries its preprocessing, so `predict` and `evaluate` take raw spectra. See also `cv`,
            `n_components`, `coefficients` and `vip`. Several targets with gaps get a model each: `model["fat"]`.

        References
        ----------
        Dayal and MacGregor (1997), Journal of Chemometrics.

        Haaland and Thomas (1988), Analytical Chemistry, for the choice of rank.

        Examples
        --------
        >>> import nirx
        >>> cal, test = nirx.datasets.load("tecator").nir.split("duplex")
        >>> model = cal.nir.snv().nir.pls("fat")
        >>> model.n_components, round(model.evaluate(test).rmsep, 1)
        (10, 2.5)
        """
        return calibrate(
            PLS(n_components, max_components, rule), self._spectra, target, cv, recipe, group, seed
        )

    @documented
    def pcr(
        self,
        target: TargetLike,
        n_components: int | None = None,
        max_components: int = 20,
        cv: CV = 10,
        *,
        rule: RankRule = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """Principal component regression: least squares on the first principal components.

        The components ignore the target, so it tends to need more of them than `pls`.

        Returns
        -------
        LatentModel
            With all that a model from `pls` has.

        Examples
        --------
        >>> import nirx
        >>> cal, test = nirx.datasets.load("tecator").nir.split("duplex")
        >>> round(cal.nir.snv().nir.pcr("fat", 8, cv=3).evaluate(test).rmsep, 1)
        2.2
        """
        return calibrate(
            PCR(n_components, max_components, rule), self._spectra, target, cv, recipe, group, seed
        )

    @documented
    def plsda(
        self,
        target: TargetLike,
        n_components: int | None = None,
        max_components: int = 20,
        cv: CV = 10,
        *,
        positive: Label | None = None,
        decision: Decision = "lda",
        rule: RankRule = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """PLS discriminant analysis: tell known classes apart.

        It is PLS on +1 and -1 for two classes, and on a column of 1 and 0 for each of more. It always names
        one of its classes; to ask whether a spectrum belongs to any, use `simca`.

        Returns
        -------
        LatentModel
            `predict` gives classes, and `probabilities` how sure they are.

        References
        ----------
        Barker and Rayens (2003), Journal of Chemometrics.

        Examples
        --------
        >>> import nirx
        >>> coffee = nirx.datasets.load("coffee_origin")[:, ::20]
        >>> model = coffee.nir.plsda("origin", cv=3)
        >>> model.classes.tolist(), round(model.cv.accuracy, 1)
        (['Brasil', 'Ethiopia', 'Vietnam'], 1.0)
        """
        method = PLSDA(n_components, max_components, rule)
        return calibrate(
            method, self._spectra, target, cv, recipe, group, seed, positive=positive, decision=decision
        )

    @documented
    def lda(
        self,
        target: TargetLike,
        n_components: int | None = None,
        max_components: int = 20,
        cv: CV = 10,
        *,
        positive: Label | None = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """Linear discriminant analysis on principal components: tell known classes apart.

        A spectrum gets the class whose mean scores are nearest, by the Mahalanobis distance of the pooled
        covariance within classes. The priors are equal. The components ignore the classes, so it tends to
        need more of them than `plsda`.

        Parameters
        ----------
        n_components : int, optional
            The number of principal components. By default the smallest whose held-out balanced error rate
            is within one standard error of the least.

        Returns
        -------
        LatentModel
            `predict` gives classes, and `probabilities` how sure they are. `scores` and `loadings` are those
            of the principal components.

        References
        ----------
        Fisher (1936), Annals of Eugenics.

        Examples
        --------
        >>> import nirx
        >>> coffee = nirx.datasets.load("coffee_origin")[:, ::20]
        >>> model = coffee.nir.lda("origin", cv=3)
        >>> model.classes.tolist(), round(model.cv.accuracy, 1)
        (['Brasil', 'Ethiopia', 'Vietnam'], 1.0)
        """
        method = LDA(n_components, max_components)
        return calibrate(method, self._spectra, target, cv, recipe, group, seed, positive=positive)

    @documented
    def lssvm(
        self,
        target: TargetLike,
        gamma: ArrayLike | None = None,
        sigma2: ArrayLike | None = None,
        cv: CV = 10,
        *,
        kernel: Literal["rbf", "linear"] = "rbf",
        autoscale: bool = True,
        task: Task | None = None,
        positive: Label | None = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> LSSVMModel:
        """Least-squares support vector machine: for values or classes that a linear model fits badly.

        y = bias + Σ alpha_i K(x, x_i), over at most 4,000 calibration spectra x_i.

        Parameters
        ----------
        gamma : float or array-like, optional
            The regularisation: the larger, the closer the fit. It is not scikit-learn's kernel width. By
            default it is searched, coarsely and then finely; an array is a grid to search once.
        sigma2 : float or array-like, optional
            The width of the RBF kernel, searched like `gamma`.
        kernel : {"rbf", "linear"}
            exp(-d² / sigma2) for two spectra at a distance d, or their dot product.
        autoscale : bool
            Whether to scale each channel to unit variance first.

        Returns
        -------
        LSSVMModel
            With `gamma`, `sigma2` and `surface`. After a search, `nested` is the error for new samples.

        References
        ----------
        Suykens and Vandewalle (1999), Neural Processing Letters.

        Examples
        --------
        >>> import nirx
        >>> cal, test = nirx.datasets.load("tecator").nir.split("duplex")
        >>> model = cal.nir.snv().nir.lssvm("fat", gamma=[100, 1000], sigma2=1000, cv=3)
        >>> model.gamma, round(model.evaluate(test).rmsep, 1)
        (1000.0, 0.9)
        """
        method = LSSVM(gamma, sigma2, kernel, autoscale, n_jobs)
        return calibrate(method, self._spectra, target, cv, recipe, group, seed, task, positive)

    @documented
    def ann(
        self,
        target: TargetLike,
        hidden: tuple[int, ...] = (10,),
        restarts: int = 20,
        seed: int = 0,
        *,
        regularisation: Literal["bayesian", "early_stopping"] = "bayesian",
        keep: Literal["all", "best"] = "all",
        epochs: int = 60,
        cv: CV = 10,
        task: Task | None = None,
        positive: Label | None = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        n_jobs: int | None = None,
    ) -> NetworkModel:
        """An average of small neural networks: for a curved relation and many specimens.

        Each has tanh units on up to 40 principal components, and is trained by Levenberg-Marquardt. With at
        least as many restarts as folds, each leaves out one fold, and those predictions give `cv`.

        Parameters
        ----------
        hidden : tuple of int
            The number of units in each hidden layer.
        restarts : int
            The number of networks, each from other random weights.
        seed : int
            Seeds the first weights and the folds.
        regularisation : {"bayesian", "early_stopping"}
            Let the evidence set the weight decay, or stop by the error of 15% of the specimens.
        keep : {"all", "best"}
            Average the networks, or keep the one with the least error.
        epochs : int
            The most training steps for a network.

        Returns
        -------
        NetworkModel
            `predict_restarts` shows how far its networks agree.

        References
        ----------
        MacKay (1992), Neural Computation.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> model = meat.nir.snv().nir.ann("fat", hidden=(2,), restarts=3, epochs=15, cv=3)
        >>> model.cv.r2 > 0.8
        True
        """
        method = ANN(hidden, restarts, seed, regularisation, keep, epochs, n_jobs)
        return calibrate(method, self._spectra, target, cv, recipe, group, seed, task, positive)

    @documented
    def simca(
        self,
        target: TargetLike | None = None,
        n_components: int | None = None,
        *,
        classes: Label | Sequence[Label] | None = None,
        level: float = 0.95,
        cv: CV = 10,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> SimcaModel:
        """SIMCA: a PCA model of each class, to check that a material is what it is said to be.

        A class accepts a spectrum whose T² and Q together lie below a limit from its held-out members. So a
        spectrum can be of no class, and no examples of fakes are needed.

        Parameters
        ----------
        target : str or array-like, optional
            The classes: a coordinate's name, or a label for each spectrum. Without it, all are one class.
        n_components : int, optional
            The rank of every class. By default each gets its own, at most 10, by cross-validation.
        classes : label or list of labels, optional
            Model only these classes.
        level : float
            The share of its own members that a class is meant to accept, from 0.5 to below 1.

        Returns
        -------
        SimcaModel
            `predict` names the nearest class that accepts, or "none of these". See also `distances`.

        References
        ----------
        Wold (1976), Pattern Recognition.

        Examples
        --------
        >>> import nirx
        >>> coffee = nirx.datasets.load("coffee_origin")[:, ::20]
        >>> model = coffee.nir.simca("origin", 2, classes="Brasil", cv=3)
        >>> model.predict(coffee[coffee.origin == "Vietnam"]).values[:2].tolist()
        ['none of these', 'none of these']
        """
        return calibrate(SIMCA(n_components, level, classes), self._spectra, target, cv, recipe, group, seed)

    @documented
    def fit(
        self,
        method: Method | BaseEstimator,
        target: TargetLike,
        *,
        cv: CV = 10,
        task: Task | None = None,
        positive: Label | None = None,
        decision: Decision = "lda",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> Model:
        """Fit a method of your own, or a scikit-learn regressor or classifier, like any other model.

        Parameters
        ----------
        method : Method or scikit-learn estimator
            `nirx.extend` has what is needed to write a `Method`. An estimator is copied, not changed.

        Returns
        -------
        Model
            With folds, intervals, outlier flags, plots and reports.

        Examples
        --------
        >>> from sklearn.linear_model import Ridge
        >>> import nirx
        >>> cal, test = nirx.datasets.load("tecator").nir.split("duplex")
        >>> round(cal.nir.snv().nir.fit(Ridge(0.01), "fat", cv=3).evaluate(test).rmsep, 1)
        2.3
        """
        return calibrate(
            as_method(method, seed), self._spectra, target, cv, recipe, group, seed, task, positive, decision
        )
