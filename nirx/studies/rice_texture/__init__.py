"""The texture of cooked germinated brown rice: Foods 12 (2023) 4516."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nirx.studies.rice_texture import paper, second_look
from nirx.studies.rice_texture.design import assumptions, simulate, specimens, spectrometer, unknown
from nirx.studies.rice_texture.protocol import run, spread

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

    It starts with the paper's network and its split of spectra, not specimens.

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
    Foods 12 (2023) 4516.

    Examples
    --------
    >>> from nirx.studies import rice_texture
    >>> rice_texture.app()  # doctest: +SKIP
    <app: The texture of germinated brown rice>
    """
    from nirx.studies.rice_texture import screen  # Panel is slow to load

    return screen.STUDY.app(spectrometer, seed)
