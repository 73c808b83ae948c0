"""The equations of the simulator, on plain arrays. Positions and widths are in cm-1."""

import numpy as np

from nirx.numerics.arrays import Array


def gaussian(x: Array, centre: Array | float, width: Array | float) -> Array:
    """A band of height 1 whose full width at half height is `width`."""
    exponent = 4 * np.log(2) * ((x - centre) / width) ** 2
    return np.exp(-np.minimum(exponent, 100))  # numbers that underflow make arithmetic slow


def seen_bands(channels: Array, line_widths: Array, centres: Array, widths: Array) -> Array:
    """Bands (rows) as seen through a Gaussian line shape: widths add in squares, and areas are kept."""
    seen = np.hypot(widths[:, None], line_widths)
    return widths[:, None] / seen * gaussian(channels, centres[:, None], seen)


def reflection(absorption: Array, scattering: Array, surface: float) -> Array:
    """log(1/R) of a thick layer, by Kubelka and Munk: R = 1 + K/S - sqrt((K/S)² + 2 K/S).

    The fraction `surface` is reflected without entering, which flattens the strongest bands.
    """
    ratio = absorption / scattering
    diffuse = 1 / (1 + ratio + np.sqrt(ratio**2 + 2 * ratio))  # the same R, without cancellation
    return -np.log10(surface + (1 - surface) * diffuse)


def transmission(absorption: Array, path: float, haze: Array) -> Array:
    """log(1/T), by Beer and Lambert, plus the light that particles scatter out of the beam."""
    return path * absorption + haze


def detector_noise(absorbance: Array, noise: Array, scans: int) -> Array:
    """The standard deviation in absorbance. The detector sees light, so dark channels are noisier."""
    light = np.exp(-np.log(10) * np.minimum(absorbance, 4))  # below that, stray light is all there is
    return noise / np.sqrt(scans) / (light * np.log(10))


def carbon_dioxide(channels: Array) -> Array:
    """The two branches of its asymmetric stretch, and its bend."""
    return gaussian(channels, 2361, 20) + 0.75 * gaussian(channels, 2338, 26) + gaussian(channels, 668, 6) / 3
