"""netCDF, the format that keeps everything. The attribute `nirx_layout` has what netCDF has no place for."""

import json
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import EllipsisType
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import UNITS
from nirx.core.errors import NirxError, Remedy
from nirx.core.packing import Json, Packer, unpacked
from nirx.io.labels import signal_in, unit_implied, unit_in
from nirx.io.scans import Options, Scans, check_size, choose, damaged
from nirx.io.tables.layout import AXIS_HEADING
from nirx.numerics.arrays import Array, MaybeLazy

LAYOUT, SPECTRA, VERSION = "nirx_layout", "spectra", 2
CLASSIC = b"CDF"


def write(spectra: xr.DataArray, path: Path) -> None:
    stacked = {dim: index.names for dim, index in spectra.indexes.items() if isinstance(index, pd.MultiIndex)}
    stacked = {dim: list(levels) for dim, levels in stacked.items() if dim in spectra.dims}
    spectra, packer = spectra.reset_index(list(stacked)), Packer([SPECTRA])
    dims = [packer.name(dim) for dim in spectra.dims]
    coords = {name: packer.variable(name, variable) for name, variable in spectra.coords.variables.items()}
    coordinates = list(packer.arrays)
    layout = {
        "version": VERSION,
        "name": packer.value(spectra.name),
        "dims": spectra.dims,
        "coords": coords,
        "stacked": stacked,
        "attrs": packer.value(spectra.attrs),
    }
    # The signal is repeated where other programs look for it.
    signal = {"signal": str(spectra.attrs["signal"])} if spectra.attrs.get("signal") else {}
    variables = {
        name: xr.Variable(*array, {"units": UNITS[name]} if UNITS.get(name) else {})
        for name, array in packer.arrays.items()
    } | {SPECTRA: xr.Variable(dims, spectra.data, signal)}
    file = xr.Dataset(variables, attrs={LAYOUT: json.dumps(layout)}).set_coords(coordinates)
    file.to_netcdf(path, engine="h5netcdf")


def check_root(file: Path | BinaryIO) -> None:
    """Fail on a damaged root group here. If h5netcdf meets it, its clean-up prints a traceback later."""
    import h5py

    try:
        with h5py.File(file, "r") as root:
            list(root.attrs)
    except (OSError, KeyError, RuntimeError) as error:
        raise damaged(f"HDF5 cannot open it ({str(error)[:200]})") from error


@contextmanager
def opened(path: Path) -> Iterator[xr.Dataset]:
    # Given a path, xarray would go on sharing the handle of a file that has since been replaced.
    with path.open("rb") as stream:
        classic = stream.read(3) == CLASSIC
        if not classic:
            check_root(stream)
        stream.seek(0)
        engine: dict[str, Any] = {"engine": "h5netcdf", "phony_dims": "access"}
        if classic:
            engine = {"engine": "scipy"}
        # Indexes would be loaded before their size is known.
        with xr.open_dataset(stream, create_default_indexes=False, cache=False, **engine) as file:
            yield file


@dataclass(frozen=True)
class OnDisk:
    """A variable that loads only the part asked for, and leaves its file closed in between."""

    path: Path
    changed_at: int
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    ndim: int

    def __getitem__(self, index: EllipsisType | tuple[int | slice, ...]) -> Array:
        if self.path.stat().st_mtime_ns != self.changed_at:
            raise NirxError(f"{self.path} has changed since it was opened with chunks=. Read it again.")
        with opened(self.path) as file:
            return file.variables[self.name][index].values


def read(path: Path, options: Options) -> xr.DataArray | list[Scans]:
    """Spectra that nirx wrote come back whole. Another program's are taken like any other format."""
    with opened(path) as file:
        if "nirx_model_format" in file.attrs:
            raise NirxError(
                "It holds a saved model, and no spectra.", Remedy("Open it", verb="nirx.load_model")
            )
        if LAYOUT in file.attrs:
            return own(path, file, options)
        return foreign(path, file, options)


def values_of(
    path: Path, file: xr.Dataset, name: str, options: Options, dims: Sequence[Hashable], axis: Hashable
) -> MaybeLazy:
    variable = file.variables[name]
    rest = sum(other.nbytes for key, other in file.variables.items() if other.ndim < 2 and key != name)
    check_size(rest + (variable.nbytes if options.chunks is None else 0))
    if options.chunks is None:
        return variable.values
    stored = OnDisk(
        path.resolve(), path.stat().st_mtime_ns, name, variable.shape, variable.dtype, variable.ndim
    )
    return options.lazy(stored, dims, str(axis))


def own(path: Path, file: xr.Dataset, options: Options) -> xr.DataArray:
    layout = json.loads(file.attrs[LAYOUT])
    if layout["version"] > VERSION:
        raise NirxError("It was written by a newer nirx. Upgrade nirx to read it.")
    dims = layout["dims"]
    values = values_of(path, file, SPECTRA, options, dims, next(dim for dim in dims if dim in UNITS))

    def value(entry: Json) -> Any:
        return unpacked(entry, lambda name: file.variables[name].values)

    coords = {name: value(entry) for name, entry in layout["coords"].items()}
    spectra = xr.DataArray(values, coords, dims, attrs=value(layout["attrs"]))
    spectra.name = value(layout["name"])  # not the name of a dask array
    return spectra.set_index(layout["stacked"]) if layout["stacked"] else spectra


def foreign(path: Path, file: xr.Dataset, options: Options) -> xr.DataArray | list[Scans]:
    def label(dim: Hashable) -> str:
        return f"{dim} {file[dim].attrs.get('units', '')}"

    axes = [dim for dim in file.dims if AXIS_HEADING.search(label(dim))]
    arrays = {str(name): array for name, array in file.data_vars.items() if set(array.dims) & set(axes)}
    arrays = {name: array for name, array in arrays.items() if array.ndim > 1} or arrays
    if not arrays:
        raise NirxError(
            "It has no variable along a dimension named wavelength, wavenumber or channel.",
            Remedy("Rename the dimension in the program that wrote it"),
            Remedy("If the file is a saved model, open it as one", verb="nirx.load_model(path)"),
        )
    array = choose("variable", options.variable, arrays)
    axis = next(dim for dim in reversed(array.dims) if dim in axes)
    stored = xr.Variable(array.dims, values_of(path, file, str(array.name), options, array.dims, axis))
    if any(str(key).startswith("nirx_") for key in array.attrs):  # xarray's own to_netcdf keeps the history
        coords = {name: coordinate.variable.load() for name, coordinate in array.coords.items()}
        return xr.DataArray(stored.data, coords, array.dims, attrs=array.attrs)
    ordered = stored.transpose(*(("y", "x") if {"y", "x"} <= set(array.dims) else ()), ..., axis)
    rows, values = ordered.dims[:-1], ordered.data
    columns = {
        str(name): variable.values.astype(str) if variable.dtype.kind == "S" else variable.values
        for name, variable in file.variables.items()
        if variable.dims in (rows, (name,)) and set(variable.dims) <= set(rows) and variable.dims
    }
    if len(rows) == 1 and rows[0] in columns and columns[str(rows[0])].dtype.kind != "M":
        columns["sample"] = columns.pop(str(rows[0])).astype(str)
    if len(rows) == 2:
        columns = {dict(zip(rows, "yx")).get(name, name): column for name, column in columns.items()}
    x = file[axis].values if axis in file.variables else None
    unit = None if x is None else unit_in(label(axis)) or options.unit or unit_implied(label(axis), x)
    described = f"{array.attrs.get('signal', array.name)} {array.attrs.get('units', '')}"
    return [Scans(values, x, unit, signal_in(described), columns)]
