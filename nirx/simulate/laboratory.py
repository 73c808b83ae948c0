"""The reference laboratory, which is never exactly right either."""

from collections.abc import Iterable, Mapping

from nirx.core.errors import check_choice
from nirx.simulate.materials import Specimen
from nirx.simulate.settings import check_amount, random_stream


class Laboratory:
    """Measures true values with a normal error. `errors` has the standard deviation for each analyte.

    >>> from nirx.simulate import RICE_FLOUR
    >>> [flour] = Laboratory({"protein": 0.1}).analyse([RICE_FLOUR.specimen(protein=9)])
    >>> flour.truth["protein"], round(flour.labels["protein"])
    (9.0, 9)
    """

    def __init__(self, errors: Mapping[str, float], seed: int = 0) -> None:
        for name, error in errors.items():
            check_amount(f"The error of {name}", error)
        self.errors = dict(errors)
        self._rng = random_stream(seed, "laboratory")

    def analyse(self, specimens: Iterable[Specimen]) -> list[Specimen]:
        """Copies of the specimens, labelled with reference values. Each call measures afresh."""
        return [specimen.labelled(**self._measure(specimen.truth)) for specimen in specimens]

    def _measure(self, truth: Mapping[str, float]) -> dict[str, float]:
        for name in self.errors:
            check_choice("analyte", name, truth)
        return {name: self._rng.normal(truth[name], error) for name, error in self.errors.items()}
