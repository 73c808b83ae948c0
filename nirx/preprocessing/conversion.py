"""Steps that change the grid or the unit. Spectra are still raw after them."""

from dataclasses import field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.counts import check_count
from nirx.core.errors import NirxError, Remedy, check_choice
from nirx.core.records import frozen, record
from nirx.core.samples import Samples
from nirx.core.steps import Kernel, Step
from nirx.numerics import filters, grids
from nirx.numerics.arrays import Array, MaybeLazy

FULL_SCALE = {"reflectance": 1, "transmittance": 1, "reflectance_percent": 100, "transmittance_percent": 100}

type Bands = tuple[tuple[float, float], ...]


def as_bands(bands: object) -> Bands:
    """Pairs of numbers, however nested, as sorted (low, high) pairs."""
    try:
        pairs = np.array(bands, dtype=float)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if not pairs.size or pairs.shape[-1:] != (2,) or np.isnan(pairs).any():
        raise NirxError(f"Give each band as a pair of numbers, such as (1100, 1350), not {bands!r}.")
    return tuple(sorted((low, high) for low, high in np.sort(pairs.reshape(-1, 2)).tolist()))


def channels_in(bands: Bands, axis: Axis) -> Array:
    slack = 1e-7 * np.abs(axis.values)  # an end that was stored as float32 still counts
    chosen = np.zeros(len(axis), dtype=bool)
    for low, high in bands:
        inside = (axis.values >= low - slack) & (axis.values <= high + slack)
        if not inside.any():
            raise NirxError(
                f"The band {low:g} to {high:g} holds no channel: the axis runs from {axis}. "
                "Choose a band in that range and unit."
            )
        chosen |= inside
    return np.flatnonzero(chosen)


@frozen
class Selection(Step):
    """A step that keeps the channels that its `channels` names."""

    def channels(self, axis: Axis) -> Array:
        raise NotImplementedError

    def axis_after(self, axis: Axis) -> Axis:
        return axis.take(self.channels(axis))

    def kernel(self, axis: Axis) -> Kernel:
        channels = self.channels(axis)
        return lambda X: X.take(channels, axis=1)


@record("select_bands")
class SelectBands(Selection):
    """Keep the channels inside the given bands, both ends included. `chosen` says if a selector chose them."""

    converts = True

    bands: Bands = ((-np.inf, np.inf),)
    chosen: Any = field(default=None, kw_only=True)  # a Chosen, from the selectors above this layer

    @property
    def learns(self) -> bool:
        return self.chosen is not None

    @property
    def reads_spectra(self) -> bool:
        return False

    @property
    def linear(self) -> bool:  # type: ignore[override]
        return not self.learns

    def has_seen(self, samples: Samples, source: MaybeLazy | None = None, done: Chain | None = None) -> Array:
        if self.learns and samples.targets:
            return self.chosen.saw(samples, source, done)
        return super().has_seen(samples)

    def needs_source_after(self, before: tuple[Step, ...]) -> int:
        return self.chosen.n_shared(before) if self.learns else len(before)

    def for_fold(self, source: Array, done: Chain, samples: Samples | None) -> Self:
        if samples is None or not self.has_seen(samples, source, done).any():
            return self
        return replace(self, bands=self.chosen.again(source, done, samples))

    def __post_init__(self) -> None:
        object.__setattr__(self, "bands", as_bands(self.bands))

    def channels(self, axis: Axis) -> Array:
        return channels_in(self.bands, axis)

    def __repr__(self) -> str:
        return f"select_bands({', '.join(f'({low:.10g}, {high:.10g})' for low, high in self.bands)})"


@record("resample")
class Resample(Step):
    """Interpolate onto another grid: that of a model or of other spectra, given positions, or a step size."""

    linear = True
    converts = True

    to: Any = 1.0
    method: Literal["cubic", "linear"] = "cubic"

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("cubic", "linear"))
        to = getattr(self.to, "axis", self.to)
        if isinstance(to, xr.DataArray):
            to = Axis.of(to)
        elif np.ndim(to) == 1 and not isinstance(to, Axis):
            to = Axis.of(xr.DataArray(np.asarray(to), {"channel": np.asarray(to)}, "channel"))
        elif not isinstance(to, Axis) and not (isinstance(to, int | float | np.number) and 0 < to < np.inf):
            raise NirxError(
                f"Resample to a model, other spectra, an array of positions or a step size, not {to!r}."
            )
        object.__setattr__(self, "to", to)

    def axis_after(self, axis: Axis) -> Axis:
        if isinstance(self.to, Axis):
            name = axis.name if self.to.name == "channel" else self.to.name
            return replace(self.to, name=name, signal=axis.signal)
        n_channels = int(min(np.ptp(axis.values) / self.to, 1e18)) + 1
        check_count(f"The number of channels with a step of {self.to:g}", n_channels, "channels")
        ends = [axis.values[part][[0, -1]] for part in axis.segments]
        grid = [low + self.to * np.arange((high - low) // (self.to * (1 - 1e-12)) + 1) for low, high in ends]
        return replace(axis, values=np.concatenate(grid), gaps=tuple(float(part[0]) for part in grid[1:]))

    def kernel(self, axis: Axis) -> Kernel:
        wanted = self.axis_after(axis)
        flip = axis.name not in (wanted.name, "channel")
        wanted = wanted.converted(axis.name) if flip else wanted
        slack = np.minimum(0.05 * grids.spacing(axis.values), 1e-3 * np.abs(axis.values))
        pieces, covered = [], np.zeros(len(wanted), dtype=bool)
        for part in axis.segments:
            x = axis.values[part]
            inside = (wanted.values >= x[0] - slack[part][0]) & (wanted.values <= x[-1] + slack[part][-1])
            covered |= inside
            for stretch in wanted.segments:
                if len(at := wanted.values[stretch][inside[stretch]]):
                    first, weights = filters.interpolation(x, at, points=4 if self.method == "cubic" else 2)
                    pieces += filters.tiles(first + part.start, weights)
        if not covered.all():
            raise NirxError(
                f"The spectra, {axis}, have no data around {wanted.values[~covered][0]:g}, and resampling does not "
                "invent any. Choose a grid inside their range, or calibrate on the bands that both cover."
            )
        return lambda X: filters.apply(X, pieces)[:, :: -1 if flip else 1]


@record("to_wavenumber")
class ToWavenumber(Step):
    """Label the same channels in cm-1."""

    linear = True
    converts = True
    unit: ClassVar[str] = "wavenumber"

    def axis_after(self, axis: Axis) -> Axis:
        return axis.converted(self.unit)

    def apply(self, X: Array, axis: Axis) -> Array:
        return X if axis.name == self.unit else X[:, ::-1]


@record("to_wavelength")
class ToWavelength(ToWavenumber):
    """Label the same channels in nm."""

    unit = "wavelength"


@record("to_absorbance")
class ToAbsorbance(Step):
    """log10(1/R) or log10(1/T). `signal` says what the values are when the spectra do not."""

    reads_signal = True
    converts = True
    trouble = (
        "has a zero or negative value, which has no logarithm (selecting bands first can cut out a noisy end)"
    )

    signal: str | None = None

    def given(self, axis: Axis) -> str:
        signal = axis.signal or self.signal
        if signal is None:
            raise NirxError(
                "It is not known whether these spectra are reflectance or transmittance, as fractions or in percent.",
                Remedy("Say so", argument="signal", values=("reflectance", "transmittance_percent")),
            )
        if self.signal not in (None, signal):
            raise NirxError(
                f"signal={self.signal!r} contradicts the spectra's {signal!r}. Correct one of them."
            )
        if signal not in (*FULL_SCALE, "absorbance", "kubelka_munk"):
            raise NirxError(
                f"The signal {signal!r} cannot be turned into absorbance. Convert reflectance or "
                "transmittance, before any other preprocessing."
            )
        return signal

    def axis_after(self, axis: Axis) -> Axis:
        return replace(axis, signal="absorbance")

    def kernel(self, axis: Axis) -> Kernel:
        signal = self.given(axis)
        if signal == "absorbance":
            return lambda X: X
        if signal == "kubelka_munk":  # f = (1 - R)² / 2R, solved for 1/R
            return lambda X: np.log10(1 + X + np.sqrt(np.where(X < 0, np.nan, X * X + 2 * X)))
        return lambda X: np.log10(FULL_SCALE[signal] / X)
