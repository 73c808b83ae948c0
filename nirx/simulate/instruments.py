"""What a model of instrument is like, with presets for the four in the studies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nirx.core.axes import NM_TIMES_WAVENUMBER, Axis
from nirx.core.counts import check_count
from nirx.core.errors import NirxError, check_choice
from nirx.numerics.arrays import Array
from nirx.simulate.settings import check_amount, check_positive


@dataclass(frozen=True)
class Instrument:
    """A model of instrument, for a `SimulatedSpectrometer`. `INSTRUMENTS` has four presets.

    Parameters
    ----------
    name : str
        What it is called.
    low, high : float
        The ends of its even grid, in `unit`.
    points : int
        The number of channels.
    resolution : float
        The width at half height of the Gaussian line shape, in `unit`.
    unit : {"nm", "cm-1"}
        Of the axis.
    path : float, optional
        None for diffuse reflection. For transmission, the amount of material in the beam.
    scans : int
        How many scans are averaged for a spectrum.
    noise : float
        The detector noise of one scan, as a fraction of the full beam.
    wander : float
        The standard deviation of the baseline between spectra, in absorbance.
    edges : (float, float)
        How many times worse noise and wander are at the low and the high end, where light runs out.
    repacking : float
        The relative standard deviation of the light path between two fillings of the cup.
    air : float
        The standard deviation of the absorbance of carbon dioxide left after the background.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from nirx import simulate
    >>> handheld = simulate.Instrument("handheld", 950, 1650, points=125, resolution=12)
    >>> simulate.samples(3, spectrometer=simulate.SimulatedSpectrometer(handheld)).shape
    (3, 125)
    >>> noisy = replace(simulate.INSTRUMENTS["foss_6500"], noise=2e-3)
    """

    name: str
    low: float
    high: float
    points: int
    resolution: float
    unit: Literal["nm", "cm-1"] = "nm"
    path: float | None = None
    scans: int = 32
    noise: float = 2e-4
    wander: float = 3e-4
    edges: tuple[float, float] = (2.0, 2.0)
    repacking: float = 0.02
    air: float = 0.0

    def __post_init__(self) -> None:
        check_choice("unit", self.unit, ("nm", "cm-1"))
        check_count("points", self.points, "channels", least=2)
        check_count("scans", self.scans, "repeats")
        for name in ("low", "high", "resolution", *(() if self.path is None else ("path",))):
            check_positive(name, getattr(self, name))
        for name in ("noise", "wander", "repacking", "air"):
            check_amount(name, getattr(self, name))
        if self.low >= self.high:
            raise NirxError(f"low={self.low:g} must be below high={self.high:g}. Swap them.")

    @cached_property
    def axis(self) -> Axis:
        """The grid, with its unit and the signal, which is absorbance."""
        name = "wavelength" if self.unit == "nm" else "wavenumber"
        return Axis(name, np.linspace(self.low, self.high, self.points), "absorbance")

    @cached_property
    def position(self) -> Array:
        """Where each channel lies, from -1 to 1."""
        return np.linspace(-1, 1, self.points)

    @cached_property
    def dimness(self) -> Array:
        """1 in the middle of the range, rising to `edges` at its ends."""
        return 1 + (np.where(self.position < 0, *self.edges) - 1) * self.position**4

    def optics(self, offset: float = 0.0, blur: float = 1.0) -> tuple[Array, Array]:
        """What each channel truly sees, on a unit that is out of adjustment.

        Parameters
        ----------
        offset : float
            The error of the scale, in multiples of `resolution`.
        blur : float
            The factor on the width of the line shape.

        Returns
        -------
        centres, widths : numpy.ndarray
            Of each channel, in cm-1.

        Examples
        --------
        >>> from nirx import simulate
        >>> centres, widths = simulate.INSTRUMENTS["jasco_4100"].optics(offset=0.5, blur=2)
        >>> float(centres[0]), float(widths[0])
        (402.0, 8.0)
        """
        centres = self.axis.values + offset * self.resolution
        widths = np.full(self.points, blur * self.resolution)
        if self.unit == "cm-1":
            return centres, widths
        return NM_TIMES_WAVENUMBER / centres, widths * NM_TIMES_WAVENUMBER / centres**2


# Ranges, and the grids, resolutions and scans that the papers give, are theirs. The rest is assumed.
INSTRUMENTS = {
    "foss_6500": Instrument("Foss NIRSystems 6500", 1100, 2500, 701, resolution=10),
    "jasco_4100": Instrument(
        "JASCO FT/IR-4100, KBr pellet",
        400,
        4000,
        1867,
        resolution=4,
        unit="cm-1",
        path=0.01,
        noise=2e-3,
        wander=2e-3,
        edges=(4.0, 1.5),
        repacking=0.06,
        air=0.015,
    ),
    "bruker_tensor_37": Instrument(
        "Bruker TENSOR 37, fibre probe",
        4000,
        12000,
        4148,
        resolution=4,
        unit="cm-1",
        scans=64,
        noise=2e-3,
        wander=6e-3,
        edges=(2.0, 15.0),
        repacking=0.03,
    ),
    "bruker_ft_nir": Instrument(
        "Bruker FT-NIR, rotating cup",
        4000,
        12500,
        1103,
        resolution=16,
        unit="cm-1",
        scans=64,
        noise=4.8e-4,
        wander=6.2e-4,
        edges=(2.0, 5.0),
        repacking=0.03,
    ),
}
