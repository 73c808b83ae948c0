"""Preprocessing as a value: written once, and fitted wherever it is used."""

from nirx.core.apply import StepList
from nirx.core.steps import Step
from nirx.verbs import Verbs


class Recipe(Verbs["Recipe"], StepList):
    """Steps in order, with the verbs of the accessor. Give it to a model as `recipe=`, or `apply` it.

    >>> Recipe().savgol(7).msc()
    Recipe().savgol(window=7).msc()
    """

    def _then(self, step: Step) -> "Recipe":
        return Recipe((*self.steps, step), self.fitted)
