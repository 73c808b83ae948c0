"""A spectrometer that computes its spectra from physics."""

from collections import Counter
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from nirx.core.counts import check_count, check_seed
from nirx.core.errors import NirxError, check_choice
from nirx.core.spectra import labelled
from nirx.numerics.arrays import Array
from nirx.simulate import physics
from nirx.simulate.constituents import Constituent
from nirx.simulate.instruments import INSTRUMENTS, Instrument
from nirx.simulate.materials import RICE_FLOUR, Material, Specimen
from nirx.simulate.settings import check_amount, random_stream

ROOM_TEMPERATURE = 25.0
SURFACE = 0.025  # the fraction of light that a surface reflects
HAZE = 0.08  # the absorbance that a pellet loses to scatter, at 2000 cm-1
YEAR = 365


@dataclass(frozen=True, eq=False)
class SimulatedSpectrometer:
    """Scans simulated specimens. The same settings and the same order of scans give the same spectra.

    The constituents' bands add up in proportion to mass, to the absorption K (Beer and Lambert). In
    transmission the spectrum is K times the path, plus haze. In reflection it is log10(1/R), with
    R = 1 + K/S - sqrt((K/S)² + 2 K/S) for the scattering S (Kubelka and Munk), plus what the surface reflects.

    Parameters
    ----------
    instrument : str or Instrument
        "foss_6500", "jasco_4100", "bruker_tensor_37", "bruker_ft_nir", or one of your own.
    seed : int
        Of the noise, the drift and the repacking.
    scans : int, optional
        How many are averaged; by default the instrument's own number. Noise falls as its square root.
    noise, scatter, repacking, drift : float
        Detector noise; differences in particle size and surface between specimens; differences between two
        fillings of the cup; and baseline wander and ageing. 1 is the usual amount, and 0 is none.
    temperature : float
        Of the specimen, in °C. It moves the water bands.
    day : float
        Days since calibration. With time, `drift` bends the baseline and moves the axis.
    serial : int
        0 is the ideal unit. Each other number is a unit with its own axis error, line width and gain.

    References
    ----------
    Kubelka and Munk, Zeitschrift für technische Physik 12 (1931) 593.

    Examples
    --------
    >>> import nirx
    >>> second = nirx.SimulatedSpectrometer("foss_6500", serial=2, noise=3)
    >>> nirx.simulate.samples(5, spectrometer=second).shape
    (5, 701)
    """

    instrument: str | Instrument = "foss_6500"
    _: KW_ONLY
    seed: int = 0
    scans: int | None = None
    noise: float = 1.0
    scatter: float = 1.0
    repacking: float = 1.0
    drift: float = 1.0
    temperature: float = ROOM_TEMPERATURE
    day: float = 0.0
    serial: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.instrument, Instrument):
            check_choice("instrument", self.instrument, INSTRUMENTS)
        check_seed(self.seed)
        check_count("serial", self.serial, "seed", least=0)
        check_count("scans", 1 if self.scans is None else self.scans, "repeats")
        check_amount("temperature", self.temperature, 0, 100)
        check_amount("day", self.day, most=10 * YEAR)
        check_amount("noise", self.noise)
        for name in ("scatter", "repacking", "drift"):
            check_amount(name, getattr(self, name), most=20)

    @property
    def model(self) -> Instrument:
        """The `Instrument` that this is a unit of."""
        return self.instrument if isinstance(self.instrument, Instrument) else INSTRUMENTS[self.instrument]

    def scan(self, specimen: Specimen) -> xr.DataArray:
        """Simulate one new spectrum.

        Parameters
        ----------
        specimen : Specimen
            What to scan.

        Returns
        -------
        xarray.DataArray
            Absorbance, as a table of one row with the specimen's name and labels.

        Examples
        --------
        >>> from nirx import simulate
        >>> scan = simulate.SimulatedSpectrometer().scan(simulate.RICE_FLOUR.specimen(protein=9))
        >>> dict(scan.sizes), scan.attrs["simulated"]
        ({'sample': 1, 'wavelength': 701}, 'yes')
        """
        values = self.measure(specimen)
        self._counts[specimen.name] += 1
        names = {"sample": [f"{specimen}#{self._counts[specimen.name]}"], "specimen": specimen.name}
        return self.label(values[None], specimen.labels | names)

    def measure(self, specimen: Specimen) -> Array:
        """Simulate one new spectrum without labels, which is faster than `scan`.

        Parameters
        ----------
        specimen : Specimen
            What to scan.

        Returns
        -------
        numpy.ndarray
            The absorbance in each channel.

        Examples
        --------
        >>> from nirx import simulate
        >>> simulate.SimulatedSpectrometer().measure(simulate.RICE_FLOUR.specimen()).shape
        (701,)
        """
        if not isinstance(specimen, Specimen):
            raise NirxError(
                f"A simulated spectrometer scans a simulated Specimen, not {type(specimen).__name__}. "
                "Make one with nirx.simulate.RICE_FLOUR.specimen(), or take one from material.draw(n)."
            )
        model = self.model
        gain, baseline = self._response
        absorbance = gain * self._absorbance(specimen) + baseline
        # Every random number is drawn even when its effect is off, so that the other effects stay the same.
        offset, tilt, air = self.drift * self._rng.normal(size=3)
        wander = model.wander * model.dimness * (offset + tilt * model.position / 2)
        absorbance += wander + model.air * air * self._carbon_dioxide
        noise = self.noise * model.noise * model.dimness
        spread = physics.detector_noise(absorbance, noise, self.scans or model.scans)
        return absorbance + spread * self._rng.normal(size=model.points)

    def pure_spectra(self, material: Material = RICE_FLOUR) -> xr.DataArray:
        """The simulated absorption of each pure constituent on this grid. These, not log(1/R), mix linearly.

        Parameters
        ----------
        material : Material
            Whose constituents; by default those of rice flour.

        Returns
        -------
        xarray.DataArray
            A row for each, without noise: Kubelka-Munk values in reflection, and absorbance in transmission.

        Examples
        --------
        >>> from nirx import simulate
        >>> pure = simulate.SimulatedSpectrometer().pure_spectra()
        >>> round(float(pure.sel(sample="water").idxmax("wavelength")), -1)
        1930.0
        """
        names = [*material.composition, material.balance]
        spectra = self.label(
            np.array([self._bands(material.library[name]).sum(axis=0) for name in names]),
            {"sample": names, "constituent": names},
        )
        if self.model.path is None:
            return spectra.assign_attrs(signal="kubelka_munk")
        return spectra.copy(data=self.model.path * spectra.values)

    def label(self, values: Array, metadata: dict[str, object]) -> xr.DataArray:
        """Put results of `measure` on this instrument's axis.

        Parameters
        ----------
        values : numpy.ndarray
            A spectrum, a table or an image, with the channels last.
        metadata : dict
            Coordinates, as `nirx.spectra` takes them.

        Returns
        -------
        xarray.DataArray
            Absorbance, marked as simulated.

        Examples
        --------
        >>> from nirx import simulate
        >>> spectrometer = simulate.SimulatedSpectrometer()
        >>> values = spectrometer.measure(simulate.RICE_FLOUR.specimen())
        >>> spectrometer.label(values[None], {"sample": ["a"]}).dims
        ('sample', 'wavelength')
        """
        axis = self.model.axis
        spectra = labelled(values, axis.name, axis.values.copy(), axis.signal, metadata)
        return spectra.assign_attrs(simulated="yes")

    def _absorbance(self, specimen: Specimen) -> Array:
        """What a perfect detector would record."""
        material, path = specimen.material, self.model.path
        own = np.random.default_rng(specimen.structure or 0)
        individual = specimen.structure is not None

        gloss, colour = self.scatter * individual * material.size_spread * own.normal(size=2)
        absorption = np.zeros(self.model.points)
        for name, percent in specimen.composition.items():
            bands = self._bands(material.library[name])
            heights = np.exp(individual * material.irregularity * own.normal(size=len(bands)))
            absorption += percent / 100 * heights @ bands

        packing = self._rng.normal(size=2)
        if specimen.packing is not None:
            packing = random_stream(specimen.packing, f"packing {specimen}").normal(size=2)
        density, facet = self.repacking * self.model.repacking * packing
        size = specimen.size**self.scatter
        channels = self._optics[0]
        if path is not None:
            haze = HAZE * size * np.exp(facet) * (0.6 + 0.4 * (channels / 2000) ** (1.5 * np.exp(colour)))
            return physics.transmission(absorption, path * np.exp(density + gloss / 2), haze)
        # Small particles scatter more, and short waves are scattered more than long ones.
        scattering = (channels / 6000) ** (0.2 + colour / 2) / (material.particle_size * size)
        surface = min(SURFACE * np.exp(gloss), 0.5)
        # Some light misses the detector, and more so from a coarse surface.
        lost = 0.1 * (gloss + facet) + 0.1 * np.log10(1 + material.particle_size**2)
        return physics.reflection(absorption, scattering * np.exp(-density), surface) + lost

    def _bands(self, constituent: Constituent) -> Array:
        """The constituent's bands, one a row, as this unit sees them at this temperature."""
        if constituent not in self._seen:
            centres, widths, shifts = np.array([band.in_wavenumbers() for band in constituent.bands]).T
            centres = centres + shifts * (self.temperature - ROOM_TEMPERATURE)
            heights = np.array([[band.height] for band in constituent.bands])
            self._seen[constituent] = heights * physics.seen_bands(*self._optics, centres, widths)
        return self._seen[constituent]

    @cached_property
    def _faults(self) -> Array:
        """This unit's axis error, line width, gain, offset and tilt: each about 1 in size, or 0."""
        rng = random_stream(self.serial, "unit")
        return (self.serial > 0) * rng.choice([-1, 1], 5) * rng.uniform(0.5, 1.5, 5)

    @property
    def _age(self) -> float:
        return self.drift * self.day / YEAR

    @cached_property
    def _optics(self) -> tuple[Array, Array]:
        offset, blur = self._faults[:2]
        return self.model.optics(0.08 * offset + 0.05 * self._age, 1 + 0.1 * blur)

    @cached_property
    def _response(self) -> tuple[float, Array]:
        """The gain and the baseline of this unit on this day."""
        gain, offset, tilt = self._faults[2:]
        x = self.model.position
        return 1 + 0.03 * gain, 0.02 * offset + 0.008 * tilt * x + 0.01 * self._age * (1 + x + x**2)

    @cached_property
    def _carbon_dioxide(self) -> Array:
        return physics.carbon_dioxide(self._optics[0])

    @cached_property
    def _rng(self) -> np.random.Generator:
        session = f"{self.model.name} {self.serial} {self.day:g} {self.temperature:g}"
        return random_stream(self.seed, session)

    @cached_property
    def _seen(self) -> dict[Constituent, Array]:
        return {}

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter()
