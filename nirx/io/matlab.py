"""MATLAB files, through SciPy or, in version 7.3, h5py. The DataSets of Eigenvector's PLS_Toolbox are known."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nirx.core.errors import NirxError, listing, warn
from nirx.io.netcdf import check_root
from nirx.io.scans import Options, Scans, check_size, damaged
from nirx.io.variables.named import Name, Variable, dotted, text_array
from nirx.io.variables.spectra import spectra_in
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    import h5py

HEADER, COMPRESSED = 128, 15
HDF5_VERSION = (b"\0\2IM", b"\2\0MI")
OBJECT = object()  # stands for a table, a string array or another object that only MATLAB can decode


def read(path: Path, options: Options) -> list[Scans]:
    with path.open("rb") as file:
        is_hdf5 = file.read(HEADER)[-4:] in HDF5_VERSION
    found = dict(variables_in(from_hdf5(path) if is_hdf5 else from_classic(path), ()))
    variables = {name: variable for name, variable in found.items() if variable is not None}
    if objects := [dotted(name) for name in found if name not in variables]:
        cause = f"Only MATLAB can decode {listing(objects)}, which hold tables, strings or other objects."
        remedy = "Save them as matrices (table2array) or cells of text (cellstr)."
        if not any(variable.is_numeric for variable in variables.values()):
            raise NirxError(f"{cause} {remedy}")
        warn(f"{path.name}: {cause} They are left out. {remedy}")
    return spectra_in(variables, options)


def from_classic(path: Path) -> dict[str, object]:
    from scipy.io import loadmat

    check_variables(path.read_bytes())
    return {name: value for name, value in loadmat(path, simplify_cells=True).items() if name[:2] != "__"}


def check_variables(data: bytes) -> None:
    """Each variable states its size, a compressed one in its first bytes."""
    if not data.startswith(b"MATLAB"):  # version 4 has no header and no compression
        return
    tag = struct.Struct("<II" if data[126:HEADER] == b"IM" else ">II")
    position, total = HEADER, 0
    while position + tag.size <= len(data):
        kind, length = tag.unpack_from(data, position)
        start, position = position + tag.size, position + tag.size + length
        if position > len(data):
            raise damaged(f"a variable ends at byte {position}, but the file at {len(data)}")
        if kind == COMPRESSED:
            _, length = tag.unpack(zlib.decompressobj().decompress(data[start : start + 1000], tag.size))
        total += length
    check_size(total)


def from_hdf5(path: Path) -> dict[str, object]:
    """The variables as SciPy gives those of older versions. HDF5 has the dimensions in reverse."""
    import h5py

    n_bytes = 0

    def members(group: h5py.Group) -> dict[str, object]:
        own = (name for name in group if isinstance(group.get(name, getlink=True), h5py.HardLink))
        return {name: value_of(group[name]) for name in own if not name.startswith("#")}

    def value_of(node: h5py.Group | h5py.Dataset) -> object:
        nonlocal n_bytes
        if isinstance(node, h5py.Group):
            return None if "MATLAB_sparse" in node.attrs else members(node)
        if "MATLAB_object_decode" in node.attrs or node.external or node.is_virtual:  # or data in other files
            return OBJECT
        if node.attrs.get("MATLAB_empty"):
            return np.empty(0)
        check_size(n_bytes := n_bytes + node.nbytes + 1000)  # a cell costs more than its content
        values = np.asarray(node[()]).T
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            lines = [
                line.astype("<u2").tobytes().decode("utf-16-le", "replace") for line in np.atleast_2d(values)
            ]
            return lines[0] if len(lines) == 1 else np.array(lines)
        if h5py.check_ref_dtype(values.dtype):
            values = np.frompyfunc(lambda reference: value_of(node.file[reference]), 1, 1)(values)
        return values.squeeze()[()]

    check_root(path)
    with h5py.File(path, "r") as file:
        return members(file)


def variables_in(value: object, name: Name) -> Iterator[tuple[Name, Variable | None]]:
    """The fields of a struct count as variables. None stands for an object."""
    if isinstance(value, dict) and value.keys() >= {"data", "axisscale", "label"}:
        yield from data_set(value, name)
    elif isinstance(value, dict):
        for field, member in value.items():
            yield from variables_in(member, (*name, field))
    elif value is OBJECT or type(value).__name__ == "MatlabOpaque":
        yield name, None
    elif (array := as_array(value)) is not None:
        yield name, Variable(array)


def as_array(value: object) -> Array | None:
    """An array of numbers or a vector of text, either of which may come in cells."""
    if not isinstance(value, np.ndarray | list) or not len(value):
        return None
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
        return value if value.ndim > 1 else value.astype(float)  # whole numbers may come in 8 bits
    cells = [None if isinstance(cell, np.ndarray) and not cell.size else cell for cell in value]
    if all(isinstance(cell, float | int | np.integer | np.floating | None) for cell in cells):
        return np.array(cells, float) if any(cell is not None for cell in cells) else None
    if all(isinstance(cell, str | None) for cell in cells):
        return text_array(cell or "" for cell in cells)
    return None


def of_mode(data: dict[str, Any], field: str, mode: int, length: int | None) -> tuple[Array | None, str]:
    """A DataSet keeps a cell array for each field: by mode, then content and name, then set."""
    cells = np.asarray(data.get(field, []), object)
    if cells.ndim < 2:
        return None, ""
    content, name = cells[mode].reshape(cells.shape[1], -1)[:2, 0]
    array = as_array(content)
    fits = array is not None and array.ndim == 1 and length in (None, len(array))
    return array if fits else None, name if isinstance(name, str) else ""


def data_set(data: dict[str, Any], name: Name) -> Iterator[tuple[Name, Variable]]:
    values = np.asarray(data["data"])
    n_rows = len(np.atleast_1d(values))
    (rows, _), (classes, _) = of_mode(data, "label", 0, n_rows), of_mode(data, "class", 0, n_rows)
    if values.ndim == 1 and of_mode(data, "axisscale", 1, n_rows)[0] is None:  # one value for each sample
        yield name, Variable(values.astype(float), rows)
        return
    values = np.atleast_2d(values)
    x, label = of_mode(data, "axisscale", values.ndim - 1, values.shape[-1])
    columns, _ = of_mode(data, "label", values.ndim - 1, values.shape[-1])
    if np.size(data.get("imagesize", ())) == 2 and values.ndim == 2:
        values = values.reshape(*data["imagesize"].astype(int), -1, order="F")
    axis = None if x is None else (label, x.astype(float))
    yield name, Variable(values, rows, columns, by_row=True, axis=axis)
    if classes is not None:
        yield (*name, "class"), Variable(classes)
    included, _ = of_mode(data, "include", 0, None)
    if included is not None and len(included) < len(values):
        yield (*name, "included"), Variable(np.isin(np.arange(1, len(values) + 1), included))
