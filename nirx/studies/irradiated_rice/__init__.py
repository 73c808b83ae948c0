"""Starch and protein in irradiated rice: Shao, Cen, He and Liu, Food Chemistry 126 (2011) 1856."""

from nirx.studies.irradiated_rice.design import assumptions, simulate, specimens, spectrometers, unknown

__all__ = ["assumptions", "simulate", "specimens", "spectrometers", "unknown"]
