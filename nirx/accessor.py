"""`da.nir`: every verb on labelled spectra.

All model verbs share four arguments. `cv` is a number of folds, "loo", "venetian", a splitter or None.
`recipe` is preprocessing to fit with the model. `group` names the coordinate whose rows stay together.
`seed` shuffles the folds.
"""

from collections.abc import Sequence
from typing import Any

import xarray as xr

from nirx import io
from nirx.core import history
from nirx.core.apply import apply_step
from nirx.core.files import PathLike
from nirx.core.results import Result
from nirx.core.steps import Step
from nirx.methods import (
    ANN,
    LSSVM,
    PCA,
    PCR,
    PLS,
    PLSDA,
    SIMCA,
    AveragedModel,
    Calibrate,
    LatentModel,
    LSSVMModel,
    NetworkModel,
    PCAModel,
    SimcaModel,
)
from nirx.methods.scikit import as_method
from nirx.models.calibrating import calibrate, prepare
from nirx.models.gathering import gather
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.preprocessing import measuring
from nirx.recipe import Recipe
from nirx.sampling import rows, splits
from nirx.sampling.folds import splitter
from nirx.selection.ica import ICA
from nirx.selection.intervals import IntervalSearch, SelectIntervals
from nirx.selection.optimize import Optimization, Optimize
from nirx.selection.windows import MovingWindow, SelectWindows
from nirx.transfer import Transfer
from nirx.transfer import learn as learn_transfer
from nirx.validation import diagnostics
from nirx.verbs import Verbs


def draw(thing: object, *args: object, **options: object) -> Any:
    from nirx import plots

    return plots.plot(thing, *args, **options)


class Accessor(Verbs[xr.DataArray]):
    def __init__(self, spectra: xr.DataArray) -> None:
        self._spectra = spectra

    def _then(self, step: Step) -> xr.DataArray:
        return apply_step(self._spectra, step)

    @property
    def recipe(self) -> Recipe:
        """What has been done to these spectra."""
        chain = history.read_chain(self._spectra)
        return Recipe() if chain is None else Recipe(chain.steps, chain)

    def as_raw(self) -> xr.DataArray:
        """Forget the preprocessing, and take the values as they are."""
        return history.as_raw(self._spectra)

    def to_reflectance(self, white: Any, dark: Any = None) -> xr.DataArray:
        """(counts - dark) / (white - dark), as raw reflectance. It is not a step, so no model repeats it.

        A reference is one spectrum, several scans, or a camera's line or frame. Its scans and lines are
        averaged, unless they are those of the counts, one for one. Where white is not above dark, the result is NaN.
        """
        return measuring.to_reflectance(self._spectra, white, dark)

    def plot(self, color: Any = None, **options: Any) -> Any:
        """Draw the spectra, coloured by a coordinate; an image is drawn as a map."""
        return draw(self._spectra, color=color, **options)

    def write(self, path: PathLike) -> None:
        """Save as netCDF (lossless, with the recipe), CSV or Excel, by the file's ending."""
        io.write(self._spectra, path)

    def average_replicates(
        self,
        by: str | Sequence[str] = "specimen",
        ignore: str | Sequence[str] = (),
        mean: str | Sequence[str] = (),
    ) -> xr.DataArray:
        """The mean spectrum of each specimen. Other coordinates must agree, or be named in `ignore` or `mean`."""
        return rows.average_replicates(self._spectra, by, ignore, mean)

    def exclude(self, ids: Any, reason: str = "no reason given") -> xr.DataArray:
        """Leave out samples or specimens, by name or by a mask. Summaries and reports list them."""
        return rows.exclude(self._spectra, ids, reason)

    def split(
        self,
        method: str = "kennard_stone",
        test_size: splits.TestSize = 0.25,
        target: Any = None,
        stratify: Any = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> tuple[xr.DataArray, xr.DataArray]:
        """The calibration set and the test set, a whole specimen at a time.

        `method` is "kennard_stone", "duplex", "random" or, with a `target`, "spxy", "interval" or "sorted".
        "kennard_stone_test" starts nearest the mean and picks the test set; "duplex_pairs" always deals
        pairs. `test_size` is a share, a number of specimens, or a number for each class of `stratify`.
        """
        return splits.split(self._spectra, method, test_size, target, stratify, group, seed)

    def pca(
        self,
        n: int = 2,
        *,
        cv: Any = 10,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> PCAModel:
        """The first `n` principal components. The folds give the outlier limits."""
        return calibrate(PCA(n), self._spectra, None, cv, recipe, group, seed)

    def pls(
        self,
        target: Any,
        n_components: int | None = None,
        max_components: int = 20,
        cv: Any = 10,
        *,
        rule: str = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """Partial least squares for a coordinate, a list of them, or an array.

        The rank is the smallest whose error is not significantly above the least; `rule="min"` takes the least.
        """
        return calibrate(
            PLS(n_components, max_components, rule), self._spectra, target, cv, recipe, group, seed
        )

    def pcr(
        self,
        target: Any,
        n_components: int | None = None,
        max_components: int = 20,
        cv: Any = 10,
        *,
        rule: str = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """Principal component regression, with the arguments of `pls`."""
        return calibrate(
            PCR(n_components, max_components, rule), self._spectra, target, cv, recipe, group, seed
        )

    def plsda(
        self,
        target: Any,
        n_components: int | None = None,
        max_components: int = 20,
        cv: Any = 10,
        *,
        positive: Any = None,
        decision: str = "lda",
        rule: str = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """PLS for classes. Of two, `positive` is coded +1; by default it is the later in sorted order.

        A linear discriminant with equal priors names the class; `decision="largest"` takes the largest response.
        """
        method = PLSDA(n_components, max_components, rule)
        return calibrate(
            method, self._spectra, target, cv, recipe, group, seed, positive=positive, decision=decision
        )

    def lssvm(
        self,
        target: Any,
        gamma: Any = None,
        sigma2: Any = None,
        cv: Any = 10,
        *,
        kernel: str = "rbf",
        autoscale: bool = True,
        task: str | None = None,
        positive: Any = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> LSSVMModel:
        """A least-squares support vector machine with the kernel exp(-d² / sigma2), or a "linear" one.

        `gamma`, the regularisation, and `sigma2` are searched unless given. An array is a grid to search.
        """
        method = LSSVM(gamma, sigma2, kernel, autoscale, n_jobs)
        return calibrate(method, self._spectra, target, cv, recipe, group, seed, task, positive)

    def ann(
        self,
        target: Any,
        hidden: Any = (10,),
        restarts: int = 20,
        seed: int = 0,
        *,
        regularisation: str = "bayesian",
        keep: str = "all",
        epochs: int = 60,
        cv: Any = 10,
        task: str | None = None,
        positive: Any = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        n_jobs: int | None = None,
    ) -> NetworkModel:
        """The average of `restarts` networks, or with `keep="best"` one. Each leaves out one fold.

        `regularisation` is "bayesian" or "early_stopping".
        """
        method = ANN(hidden, restarts, seed, regularisation, keep, epochs, n_jobs)
        return calibrate(method, self._spectra, target, cv, recipe, group, seed, task, positive)

    def simca(
        self,
        target: Any = None,
        n_components: int | None = None,
        *,
        classes: Any = None,
        level: float = 0.95,
        cv: Any = 10,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> SimcaModel:
        """A model of each class, or of those in `classes`, meant to accept `level` of its members."""
        return calibrate(SIMCA(n_components, level, classes), self._spectra, target, cv, recipe, group, seed)

    def calibrate(
        self,
        target: Any,
        *,
        pretreatments: Any = None,
        n_best: int = 8,
        cv: Any = 10,
        task: str | None = None,
        positive: Any = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> AveragedModel:
        """Try pretreatments with PLS and LS-SVM, and average the best. See `.leaderboard` and `.nested`."""
        method = Calibrate(pretreatments, n_best, n_jobs)
        return calibrate(method, self._spectra, target, cv, recipe, group, seed, task, positive)

    def fit(
        self,
        method: Any,
        target: Any,
        *,
        cv: Any = 10,
        task: str | None = None,
        positive: Any = None,
        decision: str = "lda",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> Model:
        """Fit a method of your own, or a scikit-learn regressor or classifier, like any other model."""
        return calibrate(
            as_method(method, seed), self._spectra, target, cv, recipe, group, seed, task, positive, decision
        )

    def optimize(
        self,
        target: Any,
        regions: Any = None,
        pretreatments: Any = None,
        max_components: int = 10,
        cv: Any = 10,
        *,
        rule: str = "parsimonious",
        task: str | None = None,
        positive: Any = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> Optimization:
        """PLS for each pretreatment and then each set of `regions`, which are bands or a number of equal parts.

        `pretreatments` are recipes, in a list or in a dict with their names.
        """
        method = Optimize(regions, pretreatments, max_components, rule, n_jobs)
        return Optimization(calibrate(method, self._spectra, target, cv, recipe, group, seed, task, positive))

    def moving_window(
        self,
        target: Any,
        width: int = 19,
        max_components: int = 5,
        *,
        cv: Any = 10,
        task: str | None = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> MovingWindow:
        """PLS or PLS-DA in every window of `width` channels. See `.rmse` and `.bands()`."""
        training = prepare(Method(), self._spectra, target, recipe, group, task)
        return MovingWindow.of(
            training.complete(), splitter(cv, seed), SelectWindows(None, width, max_components)
        )

    def ipls(
        self,
        target: Any,
        n_intervals: int = 20,
        direction: str = "forward",
        max_components: int = 10,
        *,
        cv: Any = 10,
        task: str | None = None,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> IntervalSearch:
        """Interval PLS: add ("forward") or remove ("backward") intervals while the error falls."""
        training = prepare(Method(), self._spectra, target, recipe, group, task)
        step = SelectIntervals(None, n_intervals, direction, max_components)
        return IntervalSearch.of(training.complete(), splitter(cv, seed), step)

    def ica(self, n: int = 4, seed: int = 0, *, recipe: Recipe | None = None) -> ICA:
        """`n` independent components, as spectra. See `.components` and `.bands()`."""
        return ICA.of(gather(self._spectra, None, None, recipe), n, seed)

    def outlyingness(
        self, n_projections: int = 1000, seed: int = 0, *, by: str | None = None, limit: float | None = None
    ) -> xr.DataArray:
        """Stahel-Donoho outlyingness, within each class of `by`, with the coordinates `limit` and `outlier`.

        The default limit is what 99% of clean data of the same size and shape stay below.
        """
        return diagnostics.outlyingness(self._spectra, n_projections, seed, by, limit)

    def repeatability(self, by: str | list[str] = "specimen") -> xr.DataArray:
        """The pooled standard deviation of replicate scans in each channel."""
        return diagnostics.repeatability(self._spectra, by)

    def transfer(
        self, to: xr.DataArray, method: str = "pds", window: int = 11, *, ignore: str | Sequence[str] = ()
    ) -> Transfer:
        """Learn to make this instrument's spectra look like those of `to`, from the specimens in both.

        `method` is "pds", "ds", "slope_bias" or "offset". `ignore` names coordinates that may differ.
        """
        return learn_transfer(self._spectra, to, method, window, ignore)


Result._draw = draw
# xarray's own registration caches the accessor in a cycle, which keeps every intermediate array alive.
xr.DataArray.nir = property(Accessor)  # type: ignore[attr-defined]
