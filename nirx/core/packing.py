"""Any value as JSON beside plain arrays, and back.

Files have no place for some of what Python and xarray hold: a `/` in a name, a Categorical, None among text, a
dict. The JSON says how to put those back.
"""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core import format1
from nirx.core.errors import NirxError
from nirx.core.records import as_saved, build, check_registered, contents, name_of
from nirx.numerics.arrays import Array

type Json = Any
type Fetch = Callable[[str], Array]  # an array by its name


class Packer:
    """Describes values in JSON, and collects their `arrays` with their dimensions, under names that netCDF takes."""

    def __init__(self, reserved: Sequence[str] = (), only_numbers: bool = False) -> None:
        self.arrays: dict[str, tuple[list[str], Array]] = {}
        self.names: dict[Hashable, str] = {}
        self.reserved, self.only_numbers = reserved, only_numbers

    def name(self, wanted: Hashable) -> str:
        """The same one each time."""
        if wanted not in self.names:
            name = re.sub(r"\W|^(?=[\d_]|$)", "_", str(wanted), flags=re.ASCII).lstrip("_") or "unnamed"
            while name in (*self.reserved, *self.names.values()):
                name += "_"
            self.names[wanted] = name
        return self.names[wanted]

    def value(self, value: object, hint: str = "array") -> Json:
        match value := as_saved(value):
            case np.ndarray() | np.generic():
                key = f"{hint}_{len(self.arrays) + 1}"
                entry = self.array(key, [f"{key}_{dim}" for dim in range(value.ndim)], np.asarray(value))
                return {"array" if isinstance(value, np.ndarray) else "scalar": entry}
            case None | str() | int() | float():
                return value
            case tuple():
                return [self.value(item, hint) for item in value]
            case list():
                return {"list": [self.value(item, hint) for item in value]}
            case dict():
                return {"dict": [[self.value(key), self.value(item, hint)] for key, item in value.items()]}
            case _ if value is pd.NA or value is pd.NaT:
                return {"missing": "NA" if value is pd.NA else "NaT"}
            case date():
                return {"date" if type(value) is date else "time": value.isoformat()}
            case pd.Interval():
                return {"interval": [float(value.left), float(value.right), value.closed]}
        if (name := name_of(value)) is None:
            if hasattr(value, "get_params"):
                raise NirxError(
                    "A field cannot hold a scikit-learn estimator. Give that to da.nir.fit or da.nir.then."
                )
            if hasattr(value, "assess"):
                check_registered(value)
            raise NirxError(
                f"A file cannot hold the {type(value).__name__} {value!r:.80} in a coordinate, in attrs or in a "
                "field. Turn it into text, numbers or arrays, or remove it."
            )
        return {"record": name, "fields": {key: self.value(item) for key, item in contents(value).items()}}

    def array(self, name: Hashable, dims: Sequence[Hashable], data: Array) -> Json:
        is_text = data.dtype.kind in "OUT" and all(isinstance(s, str) for s in data.flat)
        is_text = is_text and not re.search("[\0\ud800-\udfff]", "".join(data.flat))
        fits = data.dtype.kind in "fiub" if self.only_numbers else is_text or data.dtype.kind not in "OUT"
        if not fits or not data.size:
            items = [self.value(item.item() if isinstance(item, np.generic) else item) for item in data.flat]
            return {"dtype": str(data.dtype), "shape": data.shape, "items": items}
        plain = data.astype(object) if data.dtype.kind == "T" else data
        self.arrays[self.name(name)] = [self.name(dim) for dim in dims], plain
        return {"dtype": str(data.dtype), "variable": self.name(name)}

    def variable(self, name: Hashable, variable: xr.Variable) -> Json:
        if not variable.ndim and not isinstance(variable.dtype, np.dtype):  # pandas has no scalar arrays
            variable = xr.Variable((), np.asarray(variable.values, object).reshape(()), variable.attrs)
        entry = {"dims": variable.dims, "attrs": self.value(variable.attrs), "dtype": str(variable.dtype)}
        if isinstance(variable.dtype, pd.CategoricalDtype):
            labels = pd.Categorical(variable.data)
            entry["categories"] = self.variable((name, "categories"), as_variable(name, labels.categories))
            entry["ordered"], data = labels.ordered, labels.codes
        elif not isinstance(variable.dtype, np.dtype):  # nullable, with a time zone, or intervals
            entry["extension"], data = True, np.asarray(pd.array(variable.data), object)
        else:
            data = np.asarray(variable.values, variable.dtype)
        return self.array(name, variable.dims, data) | entry


def as_variable(name: Hashable, index: pd.Index) -> xr.Variable:
    values = index.array if isinstance(index, pd.IntervalIndex) else index.values
    return xr.Variable(f"{name} categories", values)


def unpacked(entry: Json, fetch: Fetch) -> Any:
    match entry:
        case {"record": name, "fields": content}:
            return build(name, {key: unpacked(item, fetch) for key, item in content.items()})
        case list(items) | {"tuple": items}:
            return tuple(unpacked(item, fetch) for item in items)
        case {"list": items}:
            return [unpacked(item, fetch) for item in items]
        case {"dict": pairs}:
            return {unpacked(key, fetch): unpacked(item, fetch) for key, item in pairs}
        case {"array": content}:
            return typed(data_of(content, fetch), content["dtype"])
        case {"scalar": content}:
            return typed(data_of(content, fetch), content["dtype"])[()]
        case {"dims": _}:
            return unpacked_variable(entry, fetch)
        case {"missing": kind}:
            return pd.NA if kind == "NA" else pd.NaT
        case {"date": text}:
            return date.fromisoformat(text)
        case {"time": text}:
            return pd.Timestamp(text)
        case {"interval": ends}:
            return pd.Interval(*ends)
        case dict():
            raise ValueError(f"{list(entry)} is no kind of value")
    return entry


def data_of(entry: Json, fetch: Fetch) -> Array:
    if "variable" in entry:
        return fetch(entry["variable"])
    return np.fromiter((unpacked(item, fetch) for item in entry["items"]), object).reshape(entry["shape"])


def typed(data: Array, dtype: str) -> Array:
    return data.astype("T" if dtype.startswith("StringDType") else dtype, copy=False)


def unpacked_variable(entry: Json, fetch: Fetch) -> xr.Variable:
    data = data_of(entry, fetch)
    if "categories" in entry:
        categories = unpacked_variable(entry["categories"], fetch).data
        data = pd.Categorical.from_codes(data, categories, entry["ordered"])
    elif "extension" in entry:
        data = pd.Index(data, dtype=entry["dtype"])
    else:
        data = typed(data, entry["dtype"])
    # Without fastpath, xarray would turn None among text into NaN.
    return xr.Variable(entry["dims"], data, unpacked(entry["attrs"], fetch), fastpath=data.dtype == object)


def pooled(chain: object) -> tuple[dict[str, Json], Array]:
    """For where there is room for only one array: all of them end to end."""
    packer = Packer(only_numbers=True)
    packed, arrays = packer.value(chain), {name: array for name, (_, array) in packer.arrays.items()}
    numbers = np.concatenate([[], *(array.ravel() for array in arrays.values())], dtype=float)
    return {"chain": packed, "shapes": {name: array.shape for name, array in arrays.items()}}, numbers


def unpooled(stored: dict[str, Json], numbers: Array) -> Any:
    if "shapes" not in stored:
        return format1.chain(stored, numbers)
    arrays = {}
    for name, shape in stored["shapes"].items():
        arrays[name], numbers = numbers[: (size := math.prod(shape))].reshape(shape), numbers[size:]
    return unpacked(stored["chain"], arrays.__getitem__)
