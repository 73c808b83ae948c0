"""The texture of cooked germinated brown rice: Foods 12 (2023) 4516."""

from typing import Any

from nirx.studies.rice_texture import paper, second_look
from nirx.studies.rice_texture.design import assumptions, simulate, specimens, spectrometer, unknown
from nirx.studies.rice_texture.protocol import run, spread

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


def app(spectrometer: Any = None, seed: int = 0) -> Any:
    """The study as a Panel app, on the given spectrometer or on a simulated one."""
    from nirx.studies.rice_texture import screen  # Panel is slow to load

    return screen.app(spectrometer, seed)
