"""Preprocessing as a value: written once, and fitted wherever it is used."""

from __future__ import annotations

from nirx.core.apply import StepList
from nirx.core.steps import Step
from nirx.selection.ica import SelectIndependent
from nirx.selection.intervals import SelectIntervals
from nirx.selection.windows import SelectWindows
from nirx.verbs import Verbs


class Recipe(Verbs["Recipe"], StepList):
    """Steps in order, with the verbs of the accessor. Give it to a model as `recipe=`, or `apply` it.

    >>> Recipe().savgol(7).msc()
    Recipe().savgol(7).msc()
    """

    def _then(self, step: Step) -> Recipe:
        return Recipe((*self.steps, step), self.fitted)

    def moving_window(
        self,
        target: str | None = None,
        width: int = 19,
        n_components: int = 5,
        *,
        threshold: float | None = None,
        share: float | None = None,
        task: str | None = None,
    ) -> Recipe:
        """Keep the bands that `da.nir.moving_window(...).bands(...)` gives, by default for the model's target."""
        return self._then(SelectWindows(target, width, n_components, threshold, share, task))

    def ipls(
        self,
        target: str | None = None,
        n_intervals: int = 20,
        direction: str = "forward",
        max_components: int = 10,
        *,
        task: str | None = None,
    ) -> Recipe:
        """Keep the bands that `da.nir.ipls(...)` chooses, by default for the model's target."""
        return self._then(SelectIntervals(target, n_intervals, direction, max_components, task))

    def ica(self, n: int = 4, seed: int = 0, *, n_peaks: int = 2, height: float = 0.5) -> Recipe:
        """Keep the bands that `da.nir.ica(n).bands(...)` gives."""
        return self._then(SelectIndependent(n, n_peaks, height, seed))
