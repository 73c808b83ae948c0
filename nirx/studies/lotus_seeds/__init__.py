"""Dampened lotus seeds: Journal of Analytical Methods in Chemistry (2015), article 345352."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nirx.studies.lotus_seeds import paper, second_look
from nirx.studies.lotus_seeds.design import assumptions, simulate, specimens, spectrometer, unknown
from nirx.studies.lotus_seeds.protocol import run, spread

if TYPE_CHECKING:
    from nirx.apps import App
    from nirx.simulate import Spectrometer

__all__ = [
    "app",
    "assumptions",
    "paper",
    "run",
    "second_look",
    "simulate",
    "specimens",
    "spectrometer",
    "spread",
    "unknown",
]


def app(spectrometer: Spectrometer | None = None, seed: int = 0) -> App:
    """The study as an app, from a simulated scan to a prediction.

    It starts with the paper's best model: SNV and moving-window PLS-DA.

    Parameters
    ----------
    spectrometer : Spectrometer, optional
        Scans in place of the simulated one.
        The specimens' names and reference values stay simulated.
    seed : int
        Of the first batch.

    Returns
    -------
    App
        It shows itself as the last line of a cell.

    References
    ----------
    Journal of Analytical Methods in Chemistry (2015), article 345352.

    Examples
    --------
    >>> from nirx.studies import lotus_seeds
    >>> lotus_seeds.app()  # doctest: +SKIP
    <app: Dampened lotus seeds>
    """
    from nirx.studies.lotus_seeds import screen  # Panel is slow to load

    return screen.STUDY.app(spectrometer, seed)
