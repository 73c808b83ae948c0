"""From a predictor's numbers to labelled predictions that say how far to trust them."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError
from nirx.core.records import record
from nirx.core.rows import Rows
from nirx.models.held_out import HeldOut
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy
from nirx.numerics.statistics import distance_limit, interval_factor

if TYPE_CHECKING:
    from nirx.models.model import Model

type Variables = dict[str, Any]

FEW_SPECIMENS = 40


@record
class Limits:
    t2: float
    q: float
    n_rows: int
    half_width: Array | None = None  # of the interval for each target, before leverage
    range: Array | None = None  # the lowest and highest reference value of each target
    n_checks: Array | None = None  # the specimens that set each target's bias, after `adjust` or a transfer

    @classmethod
    def of(cls, model: Model) -> Limits:
        training, held_out = model.training, behind_flags(model)
        t2, q = held_out.assessed[:, -2:].T
        n = len(np.unique(training.samples.specimens[held_out.rows]))
        distances = (
            distance_limit(t2, n),
            max(distance_limit(q, n), model.fit.predictor.q_floor),
            len(training),
        )
        if training.target.classes is not None or not training.target.names:
            return cls(*distances)
        half_width = None if model.scheme is None else half_widths(model)
        return cls(*distances, half_width, np.array([np.nanmin(training.Y, 0), np.nanmax(training.Y, 0)]))

    def flags(self, assessed: Any) -> Variables:
        t2, q = assessed[..., -2], assessed[..., -1]
        return {"outlier": (t2 > self.t2) | (q > self.q), "t2": t2, "q": q}

    def around(self, values: Any, t2: Any) -> Variables:
        assert self.range is not None
        found = {"out_of_range": (values < self.range[0]) | (values > self.range[1])}
        if self.half_width is None:
            return found
        half_width = spread(t2, self.n_rows)[..., None] * self.half_width
        return {"lower": values - half_width, "upper": values + half_width} | found


def behind_flags(model: Model) -> HeldOut:
    """Distances in the model's own space: nested folds may choose pretreatments with other units."""
    own = model.fit.held_out
    return own if own is not None and np.isfinite(own.assessed[:, -2:]).all() else model.held_out


def behind_intervals(model: Model) -> HeldOut:
    """With few specimens, even choosing a rank by the held-out errors makes them too small, so nest that."""
    if model.training.samples.n_specimens < FEW_SPECIMENS and model.method.tunes(model.training):
        with suppress(NirxError):  # a handful cannot be split twice, and Student's t is then wide anyway
            return model.nested_held_out
    return model.held_out


def half_widths(model: Model) -> Array:
    """For each target, from the rows that have a value of it."""
    training, held_out = model.training, behind_intervals(model)
    errors = training.Y[held_out.rows] - held_out.response
    errors /= spread(held_out.assessed[:, -2:-1], len(training))
    widths = []
    for column, known in enumerate(np.isfinite(errors).T):
        rows = np.unique(held_out.rows[known])
        n = len(np.unique(training.samples.specimens[rows]))
        # Each component uses up one row, and held-out errors share the components.
        free = max(n - 1 - rank(model, column) * n / len(rows), min(n - 1, 2), 1)
        widths.append(interval_factor(errors[known, column], n, free))
    return np.array(widths)


def rank(model: Model, column: int) -> int:
    """The components behind one target's predictions; 0 for a model that has none."""
    return int(np.broadcast_to(getattr(model, "n_components", 0), len(model.target.names))[column])


def spread(t2: Any, n_rows: int) -> Any:
    """sqrt(1 + leverage): the error grows with the distance from the calibration mean."""
    return np.sqrt(1 + 1 / n_rows + t2 / (n_rows - 1))


def class_labels(classes: Array, positions: Any, masked: Any = None) -> Any:
    """The label at each position, and NaN where an image is masked."""
    if masked is not None:
        classes = np.append(classes.astype(float if classes.dtype.kind in "fiub" else object), np.nan)
        positions = np.where(masked, len(classes) - 1, positions)
    return (
        positions.map_blocks(classes.take, dtype=classes.dtype) if is_lazy(positions) else classes[positions]
    )


def as_variables(values: Variables, dims: tuple[Any, ...], names: tuple[str, ...]) -> dict[str, xr.Variable]:
    """Arrays over `dims`. One more dimension counts the targets, and is dropped if there is one."""
    variables = {}
    for name, array in values.items():
        array = array[..., 0] if array.ndim > len(dims) and len(names) == 1 else array
        variables[name] = xr.Variable((*dims, "target")[: array.ndim], array)
    return variables | ({"target": xr.Variable("target", np.array(names))} if len(names) > 1 else {})


def labelled(values: Variables, rows: Rows, names: tuple[str, ...], attrs: dict[str, str]) -> xr.DataArray:
    """`predicted`, with the rest as coordinates beside those of the spectra."""
    variables = as_variables(values, rows.dims, names)
    predicted = variables.pop("predicted")
    own = {name: variable for name, variable in rows.coords.variables.items() if name != "predicted"}
    indexes = {name: index for name, index in rows.coords.xindexes.items() if name not in variables}
    result = xr.DataArray(predicted, xr.Coordinates(own | variables, indexes), name="predicted", attrs=attrs)
    return result.set_xindex("target") if len(names) > 1 else result
