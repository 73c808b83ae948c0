"""Records as the groups of a netCDF file, which xarray, ncdump and R read without nirx.

A record is a group, an array a variable on its dimensions, and a number or a word an attribute. The attribute
`nirx_layout` has the rest, in JSON. It uses h5py, as xarray takes ten times as long over so many small variables.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import xarray as xr

from nirx.core.axes import UNITS, Axis
from nirx.core.chain import Chain
from nirx.core.packing import Packer, unpacked
from nirx.core.records import as_saved, build, contents, fields_of, name_of
from nirx.core.targets import Target
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    import h5py

TYPE, LAYOUT = "nirx_type", "nirx_layout"
NO_COORDINATE = "This is a netCDF dimension but not a netCDF variable."  # netCDF's own mark

type Attribute = str | int | float


class Group(NamedTuple):
    """Arrays have their dimensions when they are to be written."""

    attrs: dict[str, Attribute]
    arrays: dict[str, Array]
    dims: dict[str, list[str]]
    children: dict[str, Group]

    @property
    def checksum(self) -> int:
        total = zlib.crc32(json.dumps(self.attrs, sort_keys=True).encode())
        for name, array in sorted(self.arrays.items()):
            data = (
                "\0".join(array.flat).encode() if array.dtype == object else np.ascontiguousarray(array).data
            )
            total = zlib.crc32(data, zlib.crc32(f"{name}{array.shape}".encode(), total))
        for name, child in sorted(self.children.items()):
            total = zlib.crc32(f"{name}{child.checksum}".encode(), total)
        return total


@dataclass(frozen=True)
class Labels:
    """What "channel" and "target" stand for at some place in the tree, and the dimensions of the groups above."""

    axis: Axis | None = None
    targets: Array | None = None
    taken: dict[str, object] = field(default_factory=dict)

    def after(self, value: object) -> Labels:
        """An axis, a recipe or a target holds for the fields that follow it."""
        if isinstance(value, Axis | Chain):
            return replace(self, axis=value if isinstance(value, Axis) else value.end)
        return replace(self, targets=value.responses.astype(str)) if isinstance(value, Target) else self

    def dimension(self, name: str, size: int) -> tuple[str, Array | None]:
        """Its name, which no other dimension here or above has, and its coordinate."""
        labels = {"target": self.targets, "component": np.arange(1, size + 1)}.get(name)
        if name == "channel" and self.axis is not None and len(self.axis) == size:
            name, labels = self.axis.name, self.axis.values
        labels = labels if labels is not None and len(labels) == size else None
        key = size if labels is None else labels.tobytes()
        while self.taken.setdefault(name, key) != key:
            name += "_"
        return name, labels


def as_group(value: Any, labels: Labels, dims: tuple[str, ...] = ()) -> Group:
    """Of a record, a tuple of them, a Dataset, or a dict of columns along `dims`."""
    declared: dict[str, tuple[str, ...]] = {}
    if isinstance(value, tuple):
        kind, parts = (
            "tuple",
            {f"{n}_{name_of(item)}".replace("/", "_"): item for n, item in enumerate(value, 1)},
        )
    elif isinstance(value, xr.Dataset):
        kind, parts = "dataset", {str(name): variable for name, variable in value.variables.items()}
    elif isinstance(value, dict):
        kind, parts, declared = "columns", value, dict.fromkeys(value, dims)
    else:
        kind, parts = str(name_of(value)), {name: as_saved(item) for name, item in contents(value).items()}
        declared = {name: part.metadata.get("dims", ()) for name, part in fields_of(type(value)).items()}
    group, packer, layout, below = Group({TYPE: kind}, {}, {}, {}), Packer(), {}, {}
    labels = replace(labels, taken=dict(labels.taken)).after(value if isinstance(value, Axis) else None)
    for name, item in parts.items():
        own = declared.get(name, ())
        if is_group(item) or (isinstance(item, dict) and own):
            below[name], labels = labels, labels.after(item)
        elif isinstance(item, xr.Variable):
            layout[name] = packer.variable(name, item)
        elif isinstance(item, np.ndarray):
            unnamed = [f"{name}_{dim}" for dim in range(item.ndim - len(own))]
            entry = packer.array(name, [*unnamed, *own][-item.ndim :] if item.ndim else [], item)
            if kind == "columns" or entry.get("variable") != name or item.dtype.kind not in "fiu":
                layout[name] = {"array": entry}
        elif is_attribute(item):
            group.attrs[name] = item
        else:
            layout[name] = packer.value(item, name)
    group.attrs.update({LAYOUT: json.dumps(layout)} if layout else {})
    add_arrays(group, packer.arrays, labels, {*below, *packer.arrays})
    for name, own_labels in below.items():
        if isinstance(value, Chain) and name == "steps":  # each step has the axis that it is given
            group.children[name] = steps = as_group((), own_labels)
            for number, (step, axis) in enumerate(zip(value.steps, value.axes), 1):
                steps.children[f"{number}_{step.verb}".replace("/", "_")] = as_group(
                    step, own_labels.after(axis)
                )
        else:
            group.children[name] = as_group(parts[name], own_labels, declared.get(name, ()))
    return group


def is_group(value: object) -> bool:
    if isinstance(value, tuple):
        return bool(value) and all(map(name_of, value))
    return isinstance(value, xr.Dataset) or name_of(value) is not None


def is_attribute(value: object) -> bool:
    if type(value) is str:
        return bool(value) and value.isprintable()
    return type(value) is float or (type(value) is int and abs(value) < 2**63)


def add_arrays(
    group: Group, arrays: Mapping[str, tuple[list[str], Array]], labels: Labels, names: set[str]
) -> None:
    """With the coordinates of their dimensions. `names` are those of the group's variables and children."""
    own_coordinates = {name for name, (dims, _) in arrays.items() if dims == [name]}
    labels.taken.update(dict.fromkeys(names - own_coordinates))
    for name, (dims, array) in arrays.items():
        group.arrays[name], group.dims[name] = plain(array), []
        for dim, size in zip(dims, array.shape):
            dim, coordinate = (dim, None) if dim in own_coordinates else labels.dimension(dim, size)
            group.dims[name].append(dim)
            if coordinate is not None:
                group.arrays[dim], group.dims[dim] = plain(coordinate), [dim]
    for name in names - own_coordinates:
        del labels.taken[name]


def plain(array: Array) -> Array:
    """In a type that netCDF has. Times are counted in their own unit, from 1970."""
    return array.astype(
        {"U": object, "b": np.int8, "M": np.int64, "m": np.int64}.get(array.dtype.kind, array.dtype),
        copy=False,
    )


def from_group(group: Group) -> Any:
    """The way back from `as_group`."""
    attrs, arrays = dict(group.attrs), dict(group.arrays)
    kind, layout = str(attrs.pop(TYPE)), json.loads(str(attrs.pop(LAYOUT, "{}")))
    parts = {name: unpacked(entry, arrays.pop) for name, entry in layout.items()}
    parts |= attrs | {name: array for name, array in arrays.items() if name not in group.dims}
    parts |= {name: from_group(child) for name, child in group.children.items()}
    if kind == "tuple":
        return tuple(parts[name] for name in sorted(parts, key=lambda name: int(name.partition("_")[0])))
    return xr.Dataset(parts) if kind == "dataset" else parts if kind == "columns" else build(kind, parts)


def write_group(group: Group, file: h5py.Group) -> None:
    import h5py

    write_attrs(group.attrs, file)
    variables = {
        name: file.create_dataset(
            name, data=array, dtype=h5py.string_dtype() if array.dtype == object else None
        )
        for name, array in group.arrays.items()
    }
    sizes = {
        dim: size for name, dims in group.dims.items() for dim, size in zip(dims, group.arrays[name].shape)
    }
    for dim, size in sizes.items():
        if dim in variables:
            variables[dim].make_scale(dim)
            write_attrs({"units": UNITS[dim]} if UNITS.get(dim) else {}, variables[dim])
        else:
            variables[dim] = file.create_dataset(dim, (size,), ">f4")
            variables[dim].make_scale(f"{NO_COORDINATE}{size:10}")
    for name, dims in group.dims.items():
        for number, dim in enumerate(dims if dims != [name] else ()):
            h5py.h5ds.attach_scale(variables[name].id, variables[dim].id, number)
    for name, child in group.children.items():
        write_group(child, file.create_group(name, track_order=True))


def write_attrs(attrs: Mapping[str, Attribute], owner: h5py.HLObject) -> None:
    import h5py

    for name, value in attrs.items():
        text = value.encode() if isinstance(value, str) else None
        owner.attrs[name] = value if text is None else np.array(text, h5py.string_dtype(length=len(text)))


def read_group(file: h5py.Group) -> Group:
    """Only coordinates get an entry in `dims`."""
    import h5py

    found = {name: np.ravel(value)[0] for name, value in file.attrs.items() if not name.startswith("_")}
    attrs = {
        name: value.decode() if isinstance(value, bytes) else value.item() for name, value in found.items()
    }
    group = Group(attrs, {}, {}, {})
    for name, item in file.items():
        if isinstance(item, h5py.Group):
            group.children[name] = read_group(item)
        elif not (is_scale := item.is_scale) or not item.attrs["NAME"].startswith(NO_COORDINATE.encode()):
            group.arrays[name] = np.asarray(item.asstr()[()], object) if item.dtype == object else item[...]
            group.dims.update({name: [name]} if is_scale else {})
    return group
