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
    """The study as a Panel app, on the given spectrometer or on a simulated one."""
    from nirx.studies.rice_texture import screen  # Panel is slow to load

    return screen.STUDY.app(spectrometer, seed)
