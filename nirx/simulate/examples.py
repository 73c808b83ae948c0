"""Simulated data for a lesson, in one call."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, check_choice
from nirx.numerics.arrays import Array
from nirx.simulate.hook import Spectrometer, check_batch, scan_all
from nirx.simulate.laboratory import Laboratory
from nirx.simulate.materials import RICE_FLOUR, Material
from nirx.simulate.physics import gaussian
from nirx.simulate.settings import random_stream
from nirx.simulate.spectrometer import SimulatedSpectrometer

LABORATORY_ERROR = 0.1  # of each constituent's standard deviation


def samples(
    n: int = 100,
    material: Material = RICE_FLOUR,
    spectrometer: Spectrometer | None = None,
    *,
    repeats: int = 1,
    errors: Mapping[str, float] | None = None,
    seed: int = 0,
) -> xr.DataArray:
    """Simulated scans of random specimens, with reference values and the truth.

    Parameters
    ----------
    n : int
        The number of specimens.
    material : Material
        What they are drawn from; by default rice flour.
    spectrometer : Spectrometer, optional
        By default `SimulatedSpectrometer(seed=seed)`.
    repeats : int
        The scans of each specimen.
    errors : dict, optional
        The laboratory's standard deviation for some constituents. For the others it is a tenth of the
        standard deviation between specimens.
    seed : int
        The same seed gives the same specimens and reference values on any spectrometer.

    Returns
    -------
    xarray.DataArray
        `n * repeats` spectra, with the laboratory's values (`protein`) and the truth (`true_protein`).

    Examples
    --------
    >>> from nirx import simulate
    >>> flours = simulate.samples(30, repeats=2)
    >>> flours.shape, bool(abs(flours.protein - flours.true_protein).max() < 0.5)
    ((60, 701), True)
    """
    spectrometer = SimulatedSpectrometer(seed=seed) if spectrometer is None else spectrometer
    check_count("n", n, "simulated specimens")
    check_batch(spectrometer, n, repeats)
    usual = {name: LABORATORY_ERROR * spread for name, (_, spread) in material.composition.items()}
    specimens = Laboratory(usual | dict(errors or {}), seed).analyse(material.draw(n, seed))
    specimens = [one.labelled(**_true(one.truth)) for one in specimens]
    return scan_all(spectrometer, specimens, repeats)


def image(
    shape: tuple[int, int] = (40, 50),
    material: Material = RICE_FLOUR,
    spectrometer: SimulatedSpectrometer | None = None,
    *,
    constituent: str = "protein",
    seed: int = 0,
) -> xr.DataArray:
    """A simulated hyperspectral image. A model made from `samples` of the same material applies to it.

    Parameters
    ----------
    shape : (int, int)
        The rows and columns of pixels.
    material : Material
        Each pixel is a random specimen of it; by default of rice flour.
    spectrometer : SimulatedSpectrometer, optional
        By default `SimulatedSpectrometer(seed=seed)`.
    constituent : str
        The one that forms smooth patches, within two standard deviations of its mean.
    seed : int
        The same seed gives the same image.

    Returns
    -------
    xarray.DataArray
        Over `y`, `x` and the spectral axis, with the true maps as coordinates such as `true_protein`.

    Examples
    --------
    >>> from nirx import simulate
    >>> cube = simulate.image((4, 5))
    >>> cube.shape, cube.true_protein.shape
    ((4, 5, 701), (4, 5))
    """
    if np.shape(shape) != (2,):
        raise NirxError(f"shape must be (rows, columns), such as (40, 50), not {shape!r}.")
    for length in shape:
        check_count("Each side of the image", length, "pixels", least=2)
    n_pixels = int(shape[0]) * int(shape[1])
    check_count("The number of pixels (rows times columns)", n_pixels, "simulated specimens")
    check_choice("constituent", constituent, material.composition)
    spectrometer = SimulatedSpectrometer(seed=seed) if spectrometer is None else spectrometer
    if not isinstance(spectrometer, SimulatedSpectrometer):
        raise NirxError("Only a SimulatedSpectrometer can simulate an image. Use nirx.read for a real one.")
    check_batch(spectrometer, n_pixels)

    mean, spread = material.composition[constituent]
    amounts = (mean + 2 * spread * _patches(shape, seed)).ravel()
    pixels = [
        pixel.shifted(**{constituent: amount - pixel.composition[constituent]})
        for pixel, amount in zip(material.draw(amounts.size, seed, prefix="pixel "), amounts)
    ]
    cube = np.reshape([spectrometer.measure(pixel) for pixel in pixels], (*shape, -1))
    maps = {name: np.reshape([one.truth[name] for one in pixels], shape) for name in pixels[0].truth}
    return spectrometer.label(cube, {"y": np.arange(shape[0]), "x": np.arange(shape[1]), **_true(maps)})


def _true(values: Mapping[str, object]) -> dict[str, object]:
    return {f"true_{name}": value for name, value in values.items()}


def _patches(shape: tuple[int, int], seed: int) -> Array:
    """A few round hills on a plain, from -1 to 1."""
    rng = random_stream(seed, "patches")
    y, x = np.linspace(0, 1, shape[0])[:, None], np.linspace(0, 1, shape[1])
    hills = np.zeros(shape)
    for row, column, width in rng.uniform([0.1, 0.1, 0.12], [0.9, 0.9, 0.3], size=(6, 3)):
        hills += gaussian(y, row, width) * gaussian(x, column, width)
    return 2 * (hills - hills.min()) / np.ptp(hills) - 1
