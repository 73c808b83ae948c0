"""The texture of cooked germinated brown rice: Foods 12 (2023) 4516."""

from nirx.studies.rice_texture.design import assumptions, simulate, specimens, spectrometer, unknown

__all__ = ["assumptions", "simulate", "specimens", "spectrometer", "unknown"]
