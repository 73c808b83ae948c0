"""Dampened lotus seeds: Journal of Analytical Methods in Chemistry (2015), article 345352."""

from nirx.studies.lotus_seeds.design import assumptions, simulate, specimens, spectrometer, unknown

__all__ = ["assumptions", "simulate", "specimens", "spectrometer", "unknown"]
