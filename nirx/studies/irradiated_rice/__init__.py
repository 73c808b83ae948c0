"""Starch and protein in irradiated rice: Shao, Cen, He and Liu, Food Chemistry 126 (2011) 1856."""

from typing import Any

from nirx.studies.irradiated_rice import paper, second_look
from nirx.studies.irradiated_rice.design import assumptions, simulate, specimens, spectrometers, unknown
from nirx.studies.irradiated_rice.protocol import run, spread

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


def app(spectrometer: Any = None, seed: int = 0) -> Any:
    """The study as a Panel app, on the given spectrometer or on a simulated one."""
    from nirx.studies.irradiated_rice import screen  # Panel is slow to load

    return screen.app(spectrometer, seed)
