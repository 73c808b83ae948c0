"""Preprocessing as a value: written once, and fitted wherever it is used."""

from __future__ import annotations

from nirx.core.apply import StepList
from nirx.core.docs import Documented
from nirx.core.samples import Task
from nirx.core.steps import Step
from nirx.selection.ica import SelectIndependent
from nirx.selection.intervals import SelectIntervals
from nirx.selection.windows import SelectWindows
from nirx.verbs.searches import Direction, SearchVerbs
from nirx.verbs.steps import StepVerbs

SELECTOR = """
Parameters
----------
target : str, optional
    The coordinate to choose the bands for. By default the target of the model that gets the recipe.

Returns
-------
Recipe
    The recipe with this step added. Each fold of a model chooses its own bands.

Examples
--------
>>> import nirx
>>> meat = nirx.datasets.load("tecator")[:40]
"""


class Recipe(StepVerbs["Recipe"], StepList):
    """Preprocessing without data: write it once, and give it to any model as `recipe=`, or `apply` it.

    Start from `nirx.Recipe()`. It has the preprocessing verbs of `da.nir`, and each returns a new recipe.

    Parameters
    ----------
    steps : tuple of Step
        The steps in order. The verbs add them.
    fitted : Chain, optional
        What the first steps have learned. nirx sets it in `model.recipe` and `da.nir.recipe`.

    Examples
    --------
    >>> import nirx
    >>> recipe = nirx.Recipe().savgol(7).msc()
    >>> nirx.datasets.load("tecator").nir.pls("fat", cv=3, recipe=recipe).recipe
    Recipe().savgol(7).msc()
    """

    def _then(self, step: Step) -> Recipe:
        return Recipe((*self.steps, step), self.fitted)

    @Documented(SELECTOR, SearchVerbs.moving_window)
    def moving_window(
        self,
        target: str | None = None,
        width: int = 19,
        n_components: int = 5,
        *,
        threshold: float | None = None,
        share: float | None = None,
        task: Task | None = None,
    ) -> Recipe:
        """Keep the bands that `da.nir.moving_window(...).bands(...)` gives: those of the windows that fit best.

        Parameters
        ----------
        n_components : int
            The rank of the PLS model in a window, at most `width`.
        threshold : float, optional
            Keep the windows whose calibration RMSE is below this.
        share : float, optional
            Or keep this share of the windows, the best. With neither, cross-validation chooses the share.

        Examples
        --------
        >>> recipe = nirx.Recipe().snv().moving_window(width=9, n_components=3, share=0.1)
        >>> meat.nir.pls("fat", cv=3, recipe=recipe).coefficients.shape
        (38,)
        """
        return self._then(SelectWindows(target, width, n_components, threshold, share, task))

    @Documented(SELECTOR, SearchVerbs.ipls)
    def ipls(
        self,
        target: str | None = None,
        n_intervals: int = 20,
        direction: Direction = "forward",
        max_components: int = 10,
        *,
        task: Task | None = None,
    ) -> Recipe:
        """Keep the bands that `da.nir.ipls(...)` chooses: the set of equal intervals that predicts best.

        Examples
        --------
        >>> recipe = nirx.Recipe().snv().ipls(n_intervals=4, max_components=3)
        >>> meat.nir.pls("fat", cv=3, recipe=recipe).coefficients.shape
        (50,)
        """
        return self._then(SelectIntervals(target, n_intervals, direction, max_components, task))

    @Documented(SELECTOR, SearchVerbs.ica)
    def ica(self, n: int = 4, seed: int = 0, *, n_peaks: int = 2, height: float = 0.5) -> Recipe:
        """Keep the bands that `da.nir.ica(n).bands(...)` gives: the peaks of the independent components.

        Parameters
        ----------
        n_peaks : int
            How many peaks or valleys to take from each component, the strongest first.
        height : float
            A band is as wide as its peak is at this share of its height: above 0, and at most 1.

        Examples
        --------
        >>> nirx.Recipe().ica(2, n_peaks=1).apply(meat).shape
        (40, 48)
        """
        return self._then(SelectIndependent(n, n_peaks, height, seed))
