"""The verbs that fit a model of components."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import xarray as xr

from nirx.core.docs import documented
from nirx.core.targets import Decision, Label, TargetLike
from nirx.methods import (
    LDA,
    PCA,
    PCR,
    PLS,
    PLSDA,
    SIMCA,
    LatentModel,
    PCAModel,
    SimcaModel,
)
from nirx.methods.pls import RankRule
from nirx.models.calibrating import calibrate
from nirx.numerics.transforms import Transform
from nirx.sampling.folds import CV

if TYPE_CHECKING:
    from nirx.recipe import Recipe


class LinearVerbs:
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
        target_transform: Transform = None,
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
            PLS(n_components, max_components, rule),
            self._spectra,
            target,
            cv,
            recipe,
            group,
            seed,
            transform=target_transform,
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
        target_transform: Transform = None,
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
            PCR(n_components, max_components, rule),
            self._spectra,
            target,
            cv,
            recipe,
            group,
            seed,
            transform=target_transform,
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
