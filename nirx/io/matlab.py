"""MATLAB files, through SciPy: plain matrices, and the DataSet objects of Eigenvector's PLS_Toolbox."""

import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from nirx.core.errors import NirxError, listing
from nirx.io.labels import unit_implied, unit_in
from nirx.io.scans import Options, Scans, check_size, choose, damaged
from nirx.io.tables.cells import ID_HEADING
from nirx.io.tables.layout import AXIS_HEADING, is_spectral
from nirx.numerics.arrays import Array

HEADER, COMPRESSED = 128, 15


def read(path: Path, options: Options) -> list[Scans]:
    from scipy.io import loadmat

    check_variables(path.read_bytes())
    variables = flattened(loadmat(path, simplify_cells=True))
    matrices = {
        name: value for name, value in variables.items() if is_data_set(value) or is_numbers(value, 2, 3)
    }
    vectors = {name: value for name, value in variables.items() if is_numbers(value, 1)}
    candidates = matrices or {name: value for name, value in vectors.items() if not is_axis(name, value)}
    if not candidates:
        raise NirxError(f"None of its variables ({listing(variables)}) is a matrix. Save the spectra as one.")
    chosen = choose("variable", options.variable, candidates)
    others = {name: value for name, value in variables.items() if value is not chosen}
    return [data_set(chosen, others, options) if is_data_set(chosen) else matrix(chosen, others, options)]


def check_variables(data: bytes) -> None:
    """Each variable states its size, a compressed one in its first bytes."""
    if data.startswith(b"MATLAB 7.3"):
        raise NirxError("It is in MATLAB's 7.3 format. Save it with save(name, '-v7').")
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


def flattened(variables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The fields of a struct count as variables named struct.field."""
    found: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, dict) and not is_data_set(value):
            found |= flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            found[prefix + name] = value
    return found


def is_data_set(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"data", "axisscale", "label"}


def is_numbers(value: Any, *ndims: int) -> bool:
    return (
        isinstance(value, np.ndarray) and value.dtype.kind in "fiu" and value.ndim in ndims and value.size > 0
    )


def is_axis(name: str, value: Any) -> bool:
    if not is_numbers(value, 1) or ID_HEADING.search(name):
        return False
    steps = np.diff(value.astype(float))
    return bool((steps > 0).all() or (steps < 0).all()) and bool(
        is_spectral(value) or AXIS_HEADING.search(name)
    )


def column(value: Any, length: int) -> Array | None:
    """A vector of numbers or of texts with this length."""
    if not isinstance(value, np.ndarray | list) or len(value) != length:
        return None
    if all(isinstance(item, str) for item in value):
        return np.char.strip(np.array(value, str))
    return np.asarray(value, float) if is_numbers(value, 1) else None


def companions(others: dict[str, Any], n_rows: int) -> dict[str, Any]:
    """The other variables that have one value for each spectrum."""
    columns: dict[str, Any] = {}
    for name, value in others.items():
        if is_data_set(value) and is_numbers(value["data"], 2) and len(value["data"]) == n_rows:
            labels = column(of_mode(value, "label", 1)[0], value["data"].shape[1])
            if labels is not None and not np.size(of_mode(value, "axisscale", 1)[0]):
                columns |= dict(zip(labels.tolist(), value["data"].T.astype(float)))
        elif (found := column(value["data"] if is_data_set(value) else value, n_rows)) is not None:
            is_id = found.dtype.kind == "U" and ID_HEADING.search(name) and "sample" not in columns
            columns["sample" if is_id else name.rpartition(".")[2]] = found
    return columns


def matrix(values: Array, others: dict[str, Any], options: Options) -> Scans:
    values = np.atleast_2d(values)
    lengths = (
        {"rows": values.shape[-1], "columns": len(values)} if values.ndim == 2 else {"": values.shape[-1]}
    )
    wanted = [lengths[options.layout]] if options.layout in lengths else lengths.values()
    axes = {name: value for name, value in others.items() if is_axis(name, value) and len(value) in wanted}
    axes = {name: value for name, value in axes.items() if AXIS_HEADING.search(name)} or axes
    if len(axes) > 1:
        raise NirxError(f"Each of {listing(axes)} could be the axis. Save the spectra with only one of them.")
    name, x = axes.popitem() if axes else ("", None)
    if options.layout == "columns" or (x is not None and len(x) != values.shape[-1]):
        values = values.T
    unit = None if x is None else unit_in(name) or options.unit or unit_implied(name, x)
    rest = {key: value for key, value in others.items() if key != name}
    return Scans(values, x, unit, None, companions(rest, len(values)) if values.ndim == 2 else {})


def of_mode(data: dict[str, Any], field: str, mode: int) -> tuple[Any, str]:
    """A DataSet keeps a cell array for each field: by mode, then content and name, then set."""
    cells = np.asarray(data.get(field, []), object)
    if cells.ndim < 2:
        return np.empty(0), ""
    content, name = cells[mode].reshape(cells.shape[1], -1)[:2, 0]
    return content, name if isinstance(name, str) else ""


def data_set(data: dict[str, Any], others: dict[str, Any], options: Options) -> Scans:
    values = np.atleast_2d(data["data"])
    scale, name = of_mode(data, "axisscale", values.ndim - 1)
    x = column(scale, values.shape[-1])
    unit = None if x is None else unit_in(name) or options.unit or unit_implied(name, x)
    if np.size(data.get("imagesize", ())) == 2 and values.ndim == 2:
        values = values.reshape(*data["imagesize"].astype(int), -1, order="F")
    if values.ndim == 3:
        return Scans(values, x, unit)
    columns = companions(others, len(values))
    for field, key in (("label", "sample"), ("class", "class")):
        if (found := column(of_mode(data, field, 0)[0], len(values))) is not None:
            columns[key] = found
    if 0 < np.size(included := of_mode(data, "include", 0)[0]) < len(values):
        columns["included"] = np.isin(np.arange(1, len(values) + 1), included)
    return Scans(values, x, unit, None, columns)
