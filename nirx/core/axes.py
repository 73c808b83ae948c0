"""The spectral axis, and how the channels of two axes are matched."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.records import record, stored
from nirx.numerics import grids
from nirx.numerics.arrays import Array

UNITS = {"wavelength": "nm", "wavenumber": "cm-1", "channel": ""}
SIGNALS = (
    "absorbance",
    "reflectance",
    "reflectance_percent",
    "transmittance",
    "transmittance_percent",
    "kubelka_munk",
    "single_beam",
    "counts",
)
NM_TIMES_WAVENUMBER = 1e7
RESTATE = Remedy("If the signal is wrong, state what the values are now", verb="da.assign_attrs(signal=...)")
DIVIDE = Remedy("Divide counts by their own white", verb="da.nir.to_reflectance(white, dark)")


def axis_name(spectra: xr.DataArray) -> str:
    """The spectral dimension: "wavelength", "wavenumber" or "channel"."""
    if not isinstance(spectra, xr.DataArray):
        raise NirxError(
            f"Spectra must be a labelled xarray.DataArray, not {type(spectra).__name__}. "
            "Make one with nirx.spectra(values, wavelength=...) or nirx.read(path)."
        )
    names = [name for name in UNITS if name in spectra.dims]
    if len(names) != 1:
        raise NirxError(
            f"Spectra need exactly one dimension named {listing(UNITS)}; these have "
            f"{listing(spectra.dims) or 'none'}. Use da.rename(...) or nirx.spectra(values, wavelength=...)."
        )
    return names[0]


def labels_of(spectra: xr.DataArray, name: str) -> Array:
    """`spectra[name].values`, without the cost of building a DataArray."""
    variable = spectra.coords.variables.get(name)
    return np.arange(spectra.sizes[name]) if variable is None else variable.values


@record("axis")
class Axis:
    """What the columns of a matrix of spectra mean: ascending positions, their unit, and the signal."""

    name: str
    values: Array = stored("channel")
    signal: str | None = None
    gaps: tuple[float, ...] = ()  # a position inside each stretch that was cut out

    @classmethod
    def of(cls, spectra: xr.DataArray) -> Axis:
        name = axis_name(spectra)
        labels = labels_of(spectra, name)
        if labels.dtype.kind not in "fiu" or not np.isfinite(labels).all() or not len(labels):
            raise NirxError(
                f"The {name} axis must hold one number for each channel, and at least one. If a slice "
                "emptied it, use da.nir.select_bands((low, high)), which works in either direction."
            )
        values = np.sort(labels).astype(float)
        if (repeated := values[1:][np.diff(values) == 0]).size:
            raise NirxError(
                f"The {name} axis has {repeated[0]:g} more than once.",
                Remedy("Keep one of each", verb=f"da.drop_duplicates({name!r})"),
            )
        return cls(name, values, spectra.attrs.get("signal"))

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        span = f"{self.values[0]:g} to {self.values[-1]:g} {self.unit}".strip()
        return f"{span} ({len(self)} channels)"

    @property
    def unit(self) -> str:
        return UNITS[self.name]

    @property
    def coordinate(self) -> xr.Variable:
        return xr.Variable(self.name, self.values, {"units": self.unit} if self.unit else {})

    @cached_property
    def segments(self) -> list[slice]:
        """The unbroken stretches of the axis. A filter stays inside one."""
        starts = {0, len(self), *np.searchsorted(self.values, self.gaps), *grids.jumps(self.values)}
        return [slice(int(start), int(stop)) for start, stop in pairwise(sorted(starts))]

    def take(self, channels: Array) -> Axis:
        """The axis of the channels with these ascending numbers. It remembers where channels were left out."""
        channels = np.asarray(channels)
        if channels.dtype.kind not in "iu" or (np.diff(channels) <= 0).any():
            raise NirxError(
                "Channels are taken by their numbers 0, 1, 2..., each once and ascending. Sort them."
            )
        cut = self.values[channels[:-1][np.diff(channels) > 1] + 1]
        return replace(self, values=self.values[channels], gaps=(*self.gaps, *cut.tolist()))

    def converted(self, name: str) -> Axis:
        """The same channels in the other unit, and so in reverse order."""
        if name == self.name:
            return self
        if self.name == "channel":
            raise NirxError(
                f"The unit of the axis, {self}, is unknown.",
                Remedy("State it when reading", argument="unit", values=("nm", "cm-1")),
                Remedy("Or name the axis", verb="da.rename(channel='wavelength')"),
            )
        if self.values[0] <= 0:
            raise NirxError(f"An axis of {self} has no {name}. Use select_bands to keep what is above 0.")
        gaps = tuple(NM_TIMES_WAVENUMBER / gap for gap in self.gaps)
        return Axis(name, NM_TIMES_WAVENUMBER / self.values[::-1], self.signal, gaps)

    def find(self, wanted: Axis) -> Array | None:
        """The position here of each wanted channel, or None if the grids differ."""
        if self.name != wanted.name and "channel" not in (self.name, wanted.name):
            # Rounding shows only in the unit that was rounded, so try both.
            if (found := self.converted(wanted.name).find(wanted)) is not None:
                return len(self) - 1 - found
            found = self.find(wanted.converted(self.name))
            return None if found is None else found[::-1]
        if np.array_equal(self.values, wanted.values):
            return np.arange(len(self))
        found = grids.nearest(self.values, wanted.values)
        step = np.minimum(grids.spacing(self.values)[found], grids.spacing(wanted.values))
        step = np.minimum(step, 0.02 * np.abs(wanted.values) + 1)
        error = self.values[found] - wanted.values
        close = (np.abs(error) <= 0.05 * step).all()
        whole = not (self.values % 1).any() or not (wanted.values % 1).any()
        unbiased = abs(error.mean()) <= 0.05 * step.min()  # rounding errs both ways, a shift one way
        rounded = whole and unbiased and (np.abs(error) <= np.minimum(0.5, step / 2)).all()
        strides = np.delete(np.diff(found), [part.start - 1 for part in wanted.segments[1:]])
        finer = strides.size and np.median(strides) > 1
        return found if (close or rounded) and not finer and (np.diff(found) > 0).all() else None

    def match(self, wanted: Axis) -> Array:
        """Like `find`, but another grid is an error."""
        found = self.find(wanted)
        if found is None:
            raise NirxError(
                f"The spectra have the axis {self}, but {wanted} is needed.",
                Remedy(
                    "If they cover that range, put them on that grid",
                    verb="da.nir.resample(model_or_spectra)",
                ),
            )
        return found

    def same_grid(self, other: Axis) -> bool:
        return len(self) == len(other) and self.find(other) is not None


def check_signal(given: str | None, wanted: str | None) -> None:
    """An absent kind of signal is compatible with any."""
    if given and wanted and given != wanted:
        remedy = (
            Remedy("Convert them", verb="da.nir.to_absorbance()")
            if wanted == "absorbance"
            else Remedy(f"Export {wanted}")
        )
        if "processed" in given + wanted:
            remedy = Remedy("Give both the same preprocessing")
        elif given in ("counts", "single_beam") and wanted in ("reflectance", "absorbance"):
            remedy = DIVIDE
        raise NirxError(f"The spectra hold the signal {given}, but {wanted} is needed.", remedy, RESTATE)
