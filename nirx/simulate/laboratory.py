"""The reference laboratory, which is never exactly right either."""

from collections.abc import Iterable, Mapping

from nirx.core.errors import check_choice
from nirx.simulate.materials import Specimen
from nirx.simulate.settings import check_amount, random_stream


class Laboratory:
    """A simulated reference laboratory: it reports the true value plus a normal error.

    Parameters
    ----------
    errors : dict
        The standard deviation of the error, for each analyte that it measures.
    seed : int
        The same seed gives the same errors.

    Examples
    --------
    >>> from nirx import simulate
    >>> laboratory = simulate.Laboratory({"protein": 0.1})
    >>> [flour] = laboratory.analyse([simulate.RICE_FLOUR.specimen(protein=9)])
    >>> flour.truth["protein"], round(flour.labels["protein"])
    (9.0, 9)
    """

    def __init__(self, errors: Mapping[str, float], seed: int = 0) -> None:
        for name, error in errors.items():
            check_amount(f"The error of {name}", error)
        self.errors = dict(errors)
        self._rng = random_stream(seed, "laboratory")

    def analyse(self, specimens: Iterable[Specimen]) -> list[Specimen]:
        """Give specimens their reference values. Each call measures afresh.

        Parameters
        ----------
        specimens : iterable of Specimen
            Each must have every analyte in its `truth`.

        Returns
        -------
        list of Specimen
            Copies, with the reference values in their `labels`.

        Examples
        --------
        >>> from nirx import simulate
        >>> flours = simulate.Laboratory({"water": 0.2}).analyse(simulate.RICE_FLOUR.draw(3))
        >>> list(flours[0].labels)
        ['water']
        """
        return [specimen.labelled(**self._measure(specimen.truth)) for specimen in specimens]

    def _measure(self, truth: Mapping[str, float]) -> dict[str, float]:
        for name in self.errors:
            check_choice("analyte", name, truth)
        return {name: self._rng.normal(truth[name], error) for name, error in self.errors.items()}
