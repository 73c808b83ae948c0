"""ENVI images and spectral libraries: a header of text, read by Spectral Python, beside raw numbers."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nirx.core.axes import UNITS
from nirx.core.errors import NirxError
from nirx.io.labels import unit_implied, unit_in
from nirx.io.scans import Options, Scans, check_size, damaged
from nirx.numerics.arrays import Array

DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".sli", ".hyspex", ".bsq", ".bil", ".bip")
STORAGE_ORDER = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}  # of y, x and the axis


@dataclass(frozen=True)
class Cube:
    """An image on disk that loads only the part asked for. Unlike a memory map, dask need not copy it."""

    path: Path
    offset: int
    stored_type: np.dtype
    order: tuple[int, int, int]
    shape: tuple[int, int, int]
    scale: float
    masked_value: float | None
    ndim = 3

    @property
    def dtype(self) -> np.dtype:
        return np.result_type(self.stored_type, np.float32)

    def __getitem__(self, index: Any) -> Array:
        shape = tuple(self.shape[dim] for dim in self.order)
        stored = np.memmap(self.path, self.stored_type, "r", self.offset, shape)
        values = np.array(stored.transpose(np.argsort(self.order).tolist())[index], self.dtype, order="C")
        if self.masked_value is not None:
            values[values == self.masked_value] = np.nan
        values /= self.scale
        return values


def header_of(path: Path) -> Path | None:
    """The header that belongs to this file of raw numbers."""
    if path.suffix.lower() not in DATA_SUFFIXES:
        return None
    names = (name + suffix for name in (path.name, path.stem) for suffix in (".hdr", ".HDR"))
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def data_of(header: Path) -> Path:
    names = (header.stem + case for suffix in DATA_SUFFIXES for case in (suffix, suffix.upper()))
    found = next(filter(Path.is_file, map(header.with_name, names)), None)
    if found is None:
        raise NirxError(f"Its data file is missing. Put {header.stem}.img (or .dat, .raw) beside it.")
    return found


def read(path: Path, options: Options) -> list[Scans]:
    from spectral.io import envi

    header_path = header_of(path)
    data_path = path if header_path else data_of(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Parameters with non-lowercase")
        header = envi.read_envi_header(str(header_path or path))
    envi.check_compatibility(header)
    layout = envi.gen_params(header)
    masked = header.get("data ignore value")
    cube = Cube(
        data_path.resolve(),
        layout.offset,
        np.dtype(layout.dtype),
        STORAGE_ORDER[header["interleave"].lower()],
        (layout.nrows, layout.ncols, layout.nbands),
        float(header.get("reflectance scale factor", 1)) or 1.0,
        float(masked) if masked else None,
    )
    end, size = cube.offset + math.prod(cube.shape) * cube.stored_type.itemsize, data_path.stat().st_size
    if min(cube.shape) < 1 or end > size:
        raise damaged(f"the header claims {end} bytes, but {data_path.name} has {size}")
    x = np.array([float(band) for band in header["wavelength"] if band]) if "wavelength" in header else None
    stated = header.get("wavelength units", "")
    unit = unit_in(stated) or (None if x is None else unit_implied(stated, x))
    signal = "reflectance" if "reflectance scale factor" in header else None
    values = loaded(cube, options)
    if "spectral library" not in header.get("file type", "").lower():
        return [Scans(values, x, unit, signal)]
    return [Scans(values[..., 0], x, unit, signal, {"sample": header.get("spectra names")})]


def loaded(cube: Cube, options: Options) -> Any:
    if options.chunks is None:
        check_size(math.prod(cube.shape) * cube.dtype.itemsize)
        return cube[...]
    # The axis has no name yet, so any of its names may size it.
    named = [name for name in UNITS if isinstance(options.chunks, dict) and name in options.chunks]
    axis = named[0] if named else "channel"
    return options.lazy(cube, ("y", "x", axis), axis)
