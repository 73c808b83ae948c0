"""The texture of cooked germinated brown rice: Foods 12 (2023) 4516."""

from typing import Any

from nirx.studies.rice_texture.design import assumptions, simulate, specimens, spectrometer, unknown

__all__ = ["app", "assumptions", "simulate", "specimens", "spectrometer", "unknown"]


def app(spectrometer: Any = None, seed: int = 0) -> Any:
    """The study as a Panel app, on the given spectrometer or on a simulated one."""
    from nirx.studies.rice_texture import screen  # Panel is slow to load

    return screen.app(spectrometer, seed)
