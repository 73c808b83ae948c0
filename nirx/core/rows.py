"""Any spectra as a matrix with a spectrum a row and the axis ascending, and the way back."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from nirx.core.axes import SIGNALS, Axis, labels_of
from nirx.core.errors import NirxError
from nirx.core.pairing import aligned
from nirx.core.records import Rider
from nirx.core.signals import Probes, state, statement_of
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import is_lazy

ORDER = "nirx_order"


@dataclass(frozen=True, eq=False)
class Order(Rider):
    labels: Array


def in_order_of(spectra: xr.DataArray, original: Array) -> xr.DataArray:
    """For new spectra whose rows had another order before."""
    labels = spectra.coords.variables["sample"]
    labels.encoding = labels.encoding | {ORDER: Order(original)}
    return spectra


def as_new(spectra: xr.DataArray, earlier: tuple[tuple[Probes, Probes], ...] = ()) -> xr.DataArray:
    """Note, on spectra that have just been made or read, the order of their rows and what their signal describes."""
    rows = Rows(spectra)  # refuses a faulty axis now, not at the first verb
    if rows.axis.signal in SIGNALS:
        state(spectra, Probes.of(rows.values, rows.axis.values, spectra.data), earlier)
    if (labels := spectra.coords.variables.get("sample")) is not None and labels.ndim:
        in_order_of(spectra, labels.values)
    return spectra


class Rows:
    def __init__(self, spectra: xr.DataArray) -> None:
        self.spectra = spectra
        self.axis = Axis.of(spectra)
        if spectra.dtype.kind not in "fiub":
            raise NirxError(
                f"Spectra must be real numbers, not {spectra.dtype}. Convert them with da.astype(float)."
            )
        self.dims = tuple(dim for dim in spectra.dims if dim != self.axis.name)
        self.shape = tuple(spectra.sizes[dim] for dim in self.dims)
        if 0 in self.shape:
            raise NirxError("There are no spectra here. Check the selection that was meant to pick them.")
        self.labels = labels_of(spectra, self.axis.name)
        self.descending = len(self.labels) > 1 and bool((self.labels[1:] < self.labels[:-1]).all())
        self.is_image = "sample" not in self.dims and (
            len(self.dims) > 1 or bool({"x", "y"} & set(self.dims))
        )
        self.is_lazy = is_lazy(spectra.data)

    @cached_property
    def values(self) -> MaybeLazy:
        """The spectra with their axis last and ascending; a view where possible."""
        values = self.spectra.variable.transpose(*self.dims, self.axis.name).data
        values = values.rechunk({-1: -1}) if self.is_lazy else values
        if self.descending:
            return values[..., ::-1]
        return values if np.array_equal(self.labels, self.axis.values) else values[..., self.order]

    @cached_property
    def order(self) -> Array:
        """Where each channel of the ascending axis is stored."""
        return np.argsort(self.labels)

    @cached_property
    def matrix(self) -> MaybeLazy:
        return self.values.reshape(-1, len(self.axis))

    @cached_property
    def coords(self) -> xr.Coordinates:
        """The coordinates that describe the rows."""
        spectral = [name for name, v in self.spectra.coords.variables.items() if self.axis.name in v.dims]
        return self.spectra.coords.to_dataset().drop_vars(spectral).coords

    def columns(self) -> dict[str, Array]:
        """Each of those coordinates with one value a row. `sample` is always among them."""
        sizes = dict(zip(self.dims, self.shape))
        columns = {
            str(name): np.asarray(variable.to_base_variable().set_dims(sizes).values).reshape(-1)
            for name, variable in self.coords.variables.items()
        }
        if "sample" in self.dims and "sample" not in columns:
            columns["sample"] = np.indices(self.shape)[self.dims.index("sample")].ravel()
        elif "sample" not in columns or self.is_image:
            columns["sample"] = np.arange(int(np.prod(self.shape)))
        return columns

    @property
    def original(self) -> Array | None:
        """The sample labels in the order that they had when the spectra were made or read."""
        labels = self.spectra.coords.variables.get("sample")
        order = None if labels is None else labels.encoding.get(ORDER)
        return None if order is None else order.labels

    def aligned(self, values: object) -> Array:
        """The user's values as one for each row: matched by label, or laid out like the rows, as a map is."""
        if isinstance(values, xr.DataArray) and set(values.dims) <= set(self.dims) and len(self.dims) > 1:
            matched = values.reindex_like(self.spectra).variable.to_base_variable()
            values = matched.set_dims(dict(zip(self.dims, self.shape))).values.ravel()
        elif isinstance(values, np.ndarray) and values.shape == self.shape:
            values = values.ravel()
        return aligned(values, self.columns(), self.original)

    def signal_checks(self) -> tuple[tuple[Probes, Probes], ...]:
        """The probes that must recognise each other if the signal is still to describe the values."""
        if (statement := statement_of(self.spectra)) is None:
            return ()
        met = Probes.of(self.values, self.axis.values, self.spectra.data, like=statement.probes)
        return (*statement.earlier, (statement.probes, met))

    @property
    def has_stale_signal(self) -> bool:
        return not all(stated.recognise(met) for stated, met in self.signal_checks())

    def name(self, row: int) -> str:
        """How a message refers to a row."""
        place = dict(zip(self.dims, np.unravel_index(row, self.shape)))
        labels = {dim: self.spectra[dim].values[position] for dim, position in place.items()}
        if self.is_image:
            return "The pixel at " + ", ".join(f"{dim}={label}" for dim, label in labels.items())
        label = labels.get("sample", next(iter(labels.values()), self.spectra.coords.get("sample")))
        return "The spectrum" if label is None else f"Sample {str(np.asarray(label))!r}"

    def rebuild(self, values: MaybeLazy, axis: Axis, attrs: dict[Hashable, object]) -> xr.DataArray:
        """New spectra, laid out like the old ones."""
        values = ascending = values.reshape(*self.shape, len(axis))
        coordinate = axis.coordinate
        if self.descending and axis.name == self.axis.name:
            values, coordinate = values[..., ::-1], coordinate[::-1]
        attrs = {key: value for key, value in attrs.items() if key != "signal"}
        attrs |= {"signal": axis.signal} if axis.signal else {}
        order = [axis.name if dim == self.axis.name else dim for dim in self.spectra.dims]
        variable = xr.Variable((*self.dims, axis.name), values).transpose(*order)
        if axis.name in self.spectra.coords and np.array_equal(coordinate.values, self.labels):
            result = self.spectra.copy(deep=False, data=variable.data)  # with all its coordinates, and fast
            result.encoding = {}
        else:
            result = xr.DataArray(variable, self.coords).assign_coords({axis.name: coordinate})
        result.name, result.attrs = self.spectra.name, attrs
        result.coords.variables[axis.name].encoding = {}
        if axis.signal in SIGNALS:
            earlier = self.signal_checks() if axis.signal == self.axis.signal else ()
            state(result, Probes.of(ascending, axis.values, result.data), earlier)
        return result
