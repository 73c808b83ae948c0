"""The verbs that search for pretreatments and bands."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import xarray as xr

from nirx.core.docs import documented
from nirx.core.samples import Task
from nirx.core.targets import Label, TargetLike
from nirx.methods import (
    AveragedModel,
    Calibrate,
)
from nirx.methods.pls import RankRule
from nirx.methods.pretreatments import Recipes
from nirx.models.calibrating import calibrate, prepare
from nirx.models.gathering import gather
from nirx.models.method import Method
from nirx.numerics.transforms import Transform
from nirx.sampling.folds import CV, splitter
from nirx.selection.ica import ICA
from nirx.selection.intervals import IntervalSearch, SelectIntervals
from nirx.selection.optimize import Optimization, Optimize, Regions
from nirx.selection.windows import MovingWindow, SelectWindows

if TYPE_CHECKING:
    from nirx.recipe import Recipe

type Direction = Literal["forward", "backward"]


class SearchVerbs:
    _spectra: xr.DataArray

    @documented
    def calibrate(
        self,
        target: TargetLike,
        *,
        pretreatments: Recipes = None,
        n_best: int = 8,
        cv: CV = 10,
        task: Task | None = None,
        positive: Label | None = None,
        target_transform: Transform | Literal["auto"] = "auto",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> AveragedModel:
        """One call for a good model: a weighted average of PLS, Gaussian processes and local PLS.

        Use it when the error matters more than a model that you can read. Each outer fold repeats the whole
        search, so the error and the intervals hold for new samples.

        Parameters
        ----------
        pretreatments : list or dict of Recipe, optional
            The candidates, with no step that learns. By default 14: nothing, or a first or second derivative
            of three widths, each with and without SNV.
        n_best : int
            How many of the best candidates to average, at most.
        target_transform : {"auto", "log", "sqrt"} or None
            By default a skewed target gets the scale that is clearly best, if there is one.

        Returns
        -------
        AveragedModel
            Its summary says what it chose. `cv` is the nested error, `gain` compares that with the best single PLS,
            `relevance` shows the bands that matter, and `leaderboard` ranks the candidates.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> model = meat.nir.calibrate("fat", pretreatments=[nirx.Recipe().snv()], n_best=2, cv=3)
        >>> model.leaderboard["model"].str[:3].tolist()
        ['Gau', 'PLS']
        """
        method = Calibrate(pretreatments, n_best, n_jobs, target_transform)
        return calibrate(method, self._spectra, target, cv, recipe, group, seed, task, positive)

    @documented
    def optimize(
        self,
        target: TargetLike,
        regions: Regions = None,
        pretreatments: Recipes = None,
        max_components: int = 10,
        cv: CV = 10,
        *,
        rule: RankRule = "parsimonious",
        task: Task | None = None,
        positive: Label | None = None,
        target_transform: Transform = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> Optimization:
        """Search for the PLS model with the best pretreatment, regions and rank.

        It pretreats the whole spectrum, and then tries every non-empty set of the regions.

        Parameters
        ----------
        regions : int or list of (float, float), optional
            Up to 10 bands, or a number of equal parts. By default five equal parts, or for FT-NIR the five
            between 4250, 4600, 5450, 6100, 7500 and 9400 cm-1.
        pretreatments : list or dict of Recipe, optional
            The candidates; a dict names them. By default 11: nothing, offset, straight line, SNV, min-max,
            MSC, two derivatives, and the first derivative followed by straight line, SNV or MSC.

        Returns
        -------
        Optimization
            `best` is the model, `table` ranks the search's own scores, and `nested` is the error for new samples.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> candidates = {"raw": nirx.Recipe(), "SNV": nirx.Recipe().snv()}
        >>> search = meat.nir.optimize("fat", regions=2, pretreatments=candidates, cv=3)
        >>> len(search.table)  # two pretreatments, three sets of regions
        6
        """
        method = Optimize(regions, pretreatments, max_components, rule, n_jobs)
        return Optimization(
            calibrate(
                method,
                self._spectra,
                target,
                cv,
                recipe,
                group,
                seed,
                task,
                positive,
                transform=target_transform,
            )
        )

    @documented
    def moving_window(
        self,
        target: TargetLike,
        width: int = 19,
        max_components: int = 5,
        *,
        cv: CV = 10,
        task: Task | None = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> MovingWindow:
        """Moving-window PLS: see which stretches of the axis carry the target.

        It fits PLS, or PLS-DA for classes, in every window of neighbouring channels.

        Parameters
        ----------
        width : int
            The number of channels in a window.
        max_components : int
            The highest rank in a window, at most `width`.

        Returns
        -------
        MovingWindow
            `rmse` is each window's calibration error, and `bands()` what the good ones cover. `model` and
            `nested` use the folds of `cv`.

        References
        ----------
        Jiang, Berry, Siesler and Ozaki (2002), Analytical Chemistry.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> meat.nir.snv().nir.moving_window("fat", width=9, max_components=3).bands(share=0.1)
        [(904.0, 938.0)]
        """
        training = prepare(Method(), self._spectra, target, recipe, group, task)
        return MovingWindow.of(
            training.complete(), splitter(cv, seed), SelectWindows(None, width, max_components)
        )

    @documented
    def ipls(
        self,
        target: TargetLike,
        n_intervals: int = 20,
        direction: Direction = "forward",
        max_components: int = 10,
        *,
        cv: CV = 10,
        task: Task | None = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> IntervalSearch:
        """Interval PLS: cut the axis into equal intervals, and find the set that predicts best.

        Parameters
        ----------
        n_intervals : int
            The number of intervals, at least 2.
        direction : {"forward", "backward"}
            Start from the best interval and add others, or start from all and remove some, while that helps.

        Returns
        -------
        IntervalSearch
            With the chosen `bands()`, a `model` on them, and `nested`, the error for new samples.

        References
        ----------
        Nørgaard and others (2000), Applied Spectroscopy.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> meat.nir.snv().nir.ipls("fat", n_intervals=5, max_components=4, cv=3).bands()
        [(850.0, 928.0)]
        """
        training = prepare(Method(), self._spectra, target, recipe, group, task)
        step = SelectIntervals(None, n_intervals, direction, max_components)
        return IntervalSearch.of(training.complete(), splitter(cv, seed), step)

    @documented
    def ica(self, n: int = 4, seed: int = 0, *, recipe: Recipe | None = None) -> ICA:
        """Independent component analysis: split the spectra into source spectra, and find bands at their peaks.

        X = mean + scores × components + an offset for each spectrum, by FastICA. It never sees a target.

        Parameters
        ----------
        n : int
            The number of components.
        seed : int
            Seeds the start of FastICA.

        Returns
        -------
        ICA
            With `components`, `scores`, `explained_variance` and `bands()`.

        References
        ----------
        Hyvärinen and Oja (2000), Neural Networks.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> meat.nir.ica(2).components.shape
        (2, 100)
        """
        return ICA.of(gather(self._spectra, None, None, recipe), n, seed)
