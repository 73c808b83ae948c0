"""Starch and protein in irradiated rice: Shao, Cen, He and Liu, Food Chemistry 126 (2011) 1856."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nirx.studies.irradiated_rice import paper, second_look
from nirx.studies.irradiated_rice.design import assumptions, simulate, specimens, spectrometers, unknown
from nirx.studies.irradiated_rice.protocol import run, spread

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
    "spectrometers",
    "spread",
    "unknown",
]


def app(spectrometer: Spectrometer | None = None, seed: int = 0) -> App:
    """The study as an app, from a simulated scan to a prediction.

    It starts with the paper's settings: smoothing, MSC, and LS-SVM on the bands of ICA.

    Parameters
    ----------
    spectrometer : Spectrometer, optional
        Scans in place of the simulated one, as the instrument of the chosen region.
        The specimens' names and reference values stay simulated.
    seed : int
        Of the first batch.

    Returns
    -------
    App
        It shows itself as the last line of a cell.

    References
    ----------
    Shao, Cen, He and Liu, Food Chemistry 126 (2011) 1856.

    Examples
    --------
    >>> from nirx.studies import irradiated_rice
    >>> irradiated_rice.app()  # doctest: +SKIP
    <app: Starch and protein in irradiated rice>
    """
    from nirx.studies.irradiated_rice import screen  # Panel is slow to load

    return screen.STUDY.app(spectrometer, seed)
