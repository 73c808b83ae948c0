"""ENVI images and spectral libraries: a header of text beside raw numbers."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nirx.core.axes import UNITS
from nirx.core.errors import NirxError
from nirx.io.content import read_text
from nirx.io.instruments.jcamp_numbers import DECIMAL_COMMA
from nirx.io.labels import unit_implied, unit_in
from nirx.io.scans import Index, Options, Scans, check_size, damaged
from nirx.io.variables.readings import in_labels
from nirx.numerics.arrays import Array, MaybeLazy

DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".sli", ".hyspex", ".float", ".bsq", ".bil", ".bip")
STORAGE_ORDER = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}  # of y, x and the axis
TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}

type Header = dict[str, str]


@dataclass(frozen=True, eq=False)
class Cube:
    """An image on disk that loads only the part asked for. Unlike a memory map, dask need not copy it."""

    path: Path
    offset: int
    stored_type: np.dtype
    order: tuple[int, int, int]
    shape: tuple[int, int, int]
    gain: Array
    shift: Array
    masked_value: float | None
    ndim = 3

    @property
    def dtype(self) -> np.dtype:
        return np.result_type(self.stored_type, np.float32)

    def __getitem__(self, index: Index) -> Array:
        shape = tuple(self.shape[dim] for dim in self.order)
        stored = np.memmap(self.path, self.stored_type, "r", self.offset, shape)
        values = np.array(stored.transpose(np.argsort(self.order).tolist())[index], self.dtype, order="C")
        if self.masked_value is not None:
            values[values == self.masked_value] = np.nan
        values *= np.broadcast_to(self.gain.astype(self.dtype), self.shape)[index]
        values += np.broadcast_to(self.shift.astype(self.dtype), self.shape)[index]
        return values


def header_of(path: Path) -> Path | None:
    """The header that belongs to this file of raw numbers."""
    stems = (path.name, path.stem) if path.suffix.lower() in DATA_SUFFIXES else (path.name,)
    names = (stem + suffix for stem in stems for suffix in (".hdr", ".HDR"))
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def data_of(header: Path) -> Path:
    names = (header.stem + case for suffix in DATA_SUFFIXES for case in (suffix, suffix.upper()))
    found = next(filter(Path.is_file, map(header.with_name, names)), None)
    if found is None:
        raise NirxError(f"Its data file is missing. Put {header.stem}.img (or .dat, .raw) beside it.")
    return found


def read(path: Path, options: Options) -> list[Scans]:
    header_path = header_of(path)
    data_path = path if header_path else data_of(path)
    header = fields_in(read_text(header_path or path, options.encoding))
    is_library = "spectral library" in header.get("file type", "").lower()
    shape = (integer(header, "lines"), integer(header, "samples"), integer(header, "bands"))
    n_channels = shape[1] if is_library else shape[2]
    offset, stored_type, order = integer(header, "header offset", 0), type_of(header), order_of(header)
    end, size = offset + math.prod(shape) * stored_type.itemsize, data_path.stat().st_size
    if min(shape) < 1 or end > size:
        raise damaged(f"the header claims {end} bytes, but {data_path.name} has {size}")
    gain, shift, signal = scaling(header, shape[2])
    masked = numbers(header, "data ignore value", 1)
    cube = Cube(
        data_path.resolve(),
        offset,
        stored_type,
        order,
        shape,
        gain,
        shift,
        None if masked is None else masked.item(),
    )
    values, (x, unit) = loaded(cube, options), axis(header, n_channels, options)
    if not is_library:
        is_one_spectrum = shape[:2] == (1, 1)
        return [Scans(values[0] if is_one_spectrum else values, x, unit, signal)]
    names = listed(header, "spectra names")
    return [Scans(values[..., 0], x, unit, signal, {"sample": names or None})]


def fields_in(text: str) -> Header:
    """Each field is "name = value" on one line, or "name = {...}" on any number. A semicolon starts a comment."""
    text = re.sub(r"(?m)^;.*", "", text.lstrip("\ufeff \n").removeprefix("ENVI"))
    fields = re.findall(r"(?m)^([^=\n]++)=(?:\s*+\{([^}]*+)(\}?)|(.*))", text)
    if fields and fields[-1][1] and not fields[-1][2]:
        raise damaged(f"its field {fields[-1][0].strip()!r} has no closing brace")
    return {" ".join(name.lower().split()): (braced or plain).strip() for name, braced, _, plain in fields}


def listed(header: Header, name: str) -> list[str]:
    return [item.strip() for item in header[name].rstrip(",").split(",")] if header.get(name) else []


def integer(header: Header, name: str, default: int | None = None) -> int:
    if header.get(name, "").isdecimal():
        return int(header[name])
    if default is None or header.get(name):
        raise NirxError(f"Its header gives no whole number for {name!r}. Add the line '{name} = ...' to it.")
    return default


def numbers(header: Header, name: str, count: int) -> Array | None:
    """If there are twice as many as there should be, every other comma is a decimal mark."""
    items = [item for item in re.split(r"[\s,]+", header.get(name, "")) if item]
    if len(items) > count:
        items = [item for item in re.split(r"[\s,]+", DECIMAL_COMMA.sub(r"\1.\2", header[name])) if item]
    if len(items) not in (0, count):
        raise damaged(f"its header has {len(items)} numbers for {name!r}, where {count} are needed")
    return np.array(items, float) if items else None


def type_of(header: Header) -> np.dtype:
    """A header that has no byte order was written on a little-endian machine, as nearly all are."""
    code, is_big_endian = integer(header, "data type"), integer(header, "byte order", 0)
    if code not in TYPES:
        raise NirxError(f"Its data type {code} is not one of real numbers. Export it as floating point.")
    return np.dtype((">" if is_big_endian else "<") + TYPES[code])


def order_of(header: Header) -> tuple[int, int, int]:
    for name in ("file compression", "major frame offsets", "minor frame offsets"):
        if re.search("[1-9]", header.get(name, "")):
            raise NirxError(f"It has {name}, which nirx does not read. Export it as a plain ENVI file.")
    interleave = header.get("interleave", "bsq" if integer(header, "bands") == 1 else "").lower()
    if interleave not in STORAGE_ORDER:
        raise NirxError(
            "Its header does not say how the bands are stored. Add 'interleave = bsq', bil or bip to it."
        )
    return STORAGE_ORDER[interleave]


def scaling(header: Header, n_bands: int) -> tuple[Array, Array, str | None]:
    """The gain and offset of each band, and the signal that they give."""
    (scale,) = numbers(header, "reflectance scale factor", 1) or [1.0]
    # Resonon's cameras state their full scale so, also for raw counts.
    is_full_scale = "bit depth" in header and scale + 1 in 2 ** np.arange(8, 17)
    signal = "reflectance" if "reflectance scale factor" in header and not is_full_scale else None
    for kind in ("data", "data reflectance"):
        gains, shifts = (numbers(header, f"{kind} {part} values", n_bands) for part in ("gain", "offset"))
        gain, shift = np.ones(1) if gains is None else gains, np.zeros(1) if shifts is None else shifts
        if (gain != 1).any() or shift.any():
            if kind == "data reflectance":
                return gain, shift, "reflectance"
            if np.allclose(gain * scale, 1):  # the same scale, stated twice
                return gain, shift, signal
            break
    return gain / scale, shift / scale, signal


def axis(header: Header, n_channels: int, options: Options) -> tuple[Array | None, str | None]:
    x = numbers(header, "wavelength", n_channels)
    if x is None:  # GDAL writes "950 Nanometers" as the name of a band
        named = in_labels(np.array(listed(header, "band names")))
        is_axis = named is not None and len(named.x) == n_channels and unit_in(named.label)
        return (named.x, unit_in(named.label)) if named and is_axis else (None, None)
    # Infrared microscopes list cm-1 under "wavelength" too, and state no unit.
    label = header.get("wavelength units", "" if is_from_interferometer(x) else "wavelength")
    if "wavenumber" in label.lower():  # here it is the name of a unit
        return x, "cm-1"
    return x, unit_in(label) or options.unit or unit_implied(label, x)


def is_from_interferometer(x: Array) -> bool:
    """A Fourier transform gives whole multiples of one step, which the laser sets and so is no round number."""
    if len(x) < 3 or x[0] == x[-1]:
        return False
    step = (x[-1] - x[0]) / (len(x) - 1)
    return bool(np.allclose(x / step, np.round(x / step), 0, 0.02) and abs(step - round(step, 2)) > 1e-5)


def loaded(cube: Cube, options: Options) -> MaybeLazy:
    if options.chunks is None:
        check_size(math.prod(cube.shape) * cube.dtype.itemsize)
        return cube[...]
    # The axis has no name yet, so any of its names may size it.
    named = [name for name in UNITS if isinstance(options.chunks, Mapping) and name in options.chunks]
    axis = named[0] if named else "channel"
    return options.lazy(cube, ("y", "x", axis), axis)
