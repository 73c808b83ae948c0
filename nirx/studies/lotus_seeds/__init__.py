"""Dampened lotus seeds: Journal of Analytical Methods in Chemistry (2015), article 345352."""

from typing import Any

from nirx.studies.lotus_seeds import paper, second_look
from nirx.studies.lotus_seeds.design import assumptions, simulate, specimens, spectrometer, unknown
from nirx.studies.lotus_seeds.protocol import run, spread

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
    from nirx.studies.lotus_seeds import screen  # Panel is slow to load

    return screen.app(spectrometer, seed)
