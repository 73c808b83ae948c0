"""The verbs that fit a model which can follow a curve."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.docs import documented
from nirx.core.samples import Task
from nirx.core.targets import Decision, Label, TargetLike
from nirx.methods import (
    ANN,
    GP,
    LSSVM,
    GPModel,
    Local,
    LocalModel,
    LSSVMModel,
    NetworkModel,
)
from nirx.methods.scikit import as_method
from nirx.models.calibrating import calibrate
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.numerics.transforms import Transform
from nirx.sampling.folds import CV

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from nirx.recipe import Recipe


class NonlinearVerbs:
    _spectra: xr.DataArray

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
        target_transform: Transform = None,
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
        return calibrate(
            method, self._spectra, target, cv, recipe, group, seed, task, positive, transform=target_transform
        )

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
        target_transform: Transform = None,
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
        return calibrate(
            method, self._spectra, target, cv, recipe, group, seed, task, positive, transform=target_transform
        )

    @documented
    def gp(
        self,
        target: TargetLike,
        n_bands: int = 16,
        cv: CV = 10,
        *,
        task: Task | None = None,
        positive: Label | None = None,
        target_transform: Transform = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> GPModel:
        """A Gaussian process that learns which bands matter: for curved relations, with nothing to tune.

        The kernel is linear + Matérn 5/2 + noise, over an inner product with a weight for each band. All its
        parameters maximise the marginal likelihood, and each fold learns them again. It takes up to 4,000 spectra.

        Parameters
        ----------
        n_bands : int
            The number of equal parts of the axis that each get a weight. With 1, all channels count alike.

        Returns
        -------
        GPModel
            `relevance` has the weights. Intervals follow its own SD, scaled on held-out specimens.

        References
        ----------
        Rasmussen and Williams (2006), Gaussian Processes for Machine Learning.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:60]
        >>> model = meat.nir.snv().nir.gp("fat", cv=3)
        >>> model.relevance.dims, model.cv.r2 > 0.95
        (('wavelength',), True)
        """
        method = GP(n_bands, n_jobs)
        return calibrate(
            method, self._spectra, target, cv, recipe, group, seed, task, positive, transform=target_transform
        )

    @documented
    def local(
        self,
        target: TargetLike,
        neighbours: int | None = None,
        max_components: int = 20,
        cv: CV = 10,
        *,
        target_transform: Transform = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LocalModel:
        """PLS on each spectrum's neighbours: for large and varied sets, such as soils or forages.

        The neighbours are the best-correlated calibration spectra, so take a derivative first. The nearer ones
        count more. The prediction is the median over a range of ranks, which cross-validation chooses.

        Parameters
        ----------
        neighbours : int, optional
            How many to use. By default the median is also over the first few of 30, 60, 100 and 150.

        Returns
        -------
        LocalModel
            Its predictions also have `distance`, the mean of 1 - r to the neighbours. A far one is an `outlier`.

        References
        ----------
        Shenk, Westerhaus and Berzaghi (1997), Journal of Near Infrared Spectroscopy.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> model = meat[:100].nir.snv().nir.local("fat", neighbours=30, cv=3)
        >>> "distance" in model.predict(meat[100:105]).coords
        True
        """
        method = Local(neighbours, max_components)
        return calibrate(method, self._spectra, target, cv, recipe, group, seed, transform=target_transform)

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
        target_transform: Transform = None,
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
            as_method(method, seed),
            self._spectra,
            target,
            cv,
            recipe,
            group,
            seed,
            task,
            positive,
            decision,
            transform=target_transform,
        )
