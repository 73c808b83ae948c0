"""From a predictor's numbers to labelled predictions that say how far to trust them."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import xarray as xr

from nirx.core.results import simulation_attrs
from nirx.core.rows import Rows
from nirx.models.assessment import Assessment
from nirx.models.fitted import Fitted
from nirx.models.limits import Limits, Variables
from nirx.models.transferred import limits_for
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import is_lazy

NONE = "none of these"


def predict(model: Fitted, spectra: xr.DataArray) -> xr.DataArray:
    rows, names = Rows(spectra), model.target.names
    assessment, limits = model.assess(rows), limits_for(model, spectra)
    found = outcome(model, assessment, limits, rows.is_image)
    variables = as_variables(found, rows.dims, names)
    predicted = variables.pop("predicted")
    own = {name: variable for name, variable in rows.coords.variables.items() if name != "predicted"}
    indexes = {name: index for name, index in rows.coords.xindexes.items() if name not in variables}
    attrs = {"target": repr(model.target)} | limits.attrs | simulation_attrs(bool(model.notes_on(spectra)))
    if len(units := {model.target.unit(name) for name in names}) > 1:
        variables["units"] = xr.Variable("target", [model.target.unit(name) for name in names])
    elif any(units):
        attrs["units"] = units.pop()
    result = xr.DataArray(predicted, xr.Coordinates(own | variables, indexes), name="predicted", attrs=attrs)
    return result.set_xindex("target") if len(names) > 1 else result


def probabilities(model: Fitted, spectra: xr.DataArray) -> xr.DataArray:
    of_response, rows = model.probabilities, Rows(spectra)

    def finish(X: Array) -> Array:
        found = model.fit.assess(X)
        return replace(found, response=of_response(found.response), sd=None).as_matrix()

    found = Assessment.of_matrix(model.run(rows, finish), model.training.n_classes)
    attrs = {"priors": "equal"} | simulation_attrs(bool(model.notes_on(spectra)))
    coords = rows.coords.to_dataset().drop_vars("class", errors="ignore").coords
    result = xr.DataArray(found.response, coords, (*rows.dims, "class"), "probability", attrs)
    outlier = limits_for(model, spectra).flags(found)["outlier"]
    return result.assign_coords({"class": model.target.classes, "outlier": (rows.dims, outlier)})


def outcome(model: Fitted, found: Assessment, limits: Limits, is_image: bool = False) -> Variables:
    """The prediction with its interval and flags."""
    found = model.corrected(found)
    values = decided(model, found.response, np.isnan(found.t2) if is_image else None)
    if model.target.classes is None:
        values |= limits.around(found) | ({} if found.sd is None else {"sd": found.sd})
    return values | limits.flags(found)


def decided(model: Fitted, response: Array, masked: Array | None = None) -> Variables:
    classes, rule = model.target.classes, model.fit.rule
    if classes is None:
        return {"predicted": response}
    largest = response.max(axis=-1)
    if model.method.discriminates:
        positions = model.target.decide(response) if rule is None else rule.scores(response).argmax(axis=-1)
    else:  # each class has a response of its own, and accepts from 0 on
        positions = np.where(largest >= 0, response.argmax(axis=-1), len(classes))
        classes = np.append(classes.astype(str), NONE)
    return {"predicted": class_labels(classes, positions, masked), "response": largest}


def class_labels(classes: Array, positions: MaybeLazy, masked: Array | None) -> MaybeLazy:
    """The label at each position, and NaN where an image is masked."""
    if masked is not None:
        classes = np.append(classes.astype(float if classes.dtype.kind in "fiub" else object), np.nan)
        positions = np.where(masked, len(classes) - 1, positions)
    return (
        positions.map_blocks(classes.take, dtype=classes.dtype) if is_lazy(positions) else classes[positions]
    )


def as_variables(
    values: Variables, dims: tuple[Hashable, ...], names: tuple[str, ...]
) -> dict[str, xr.Variable]:
    """Arrays over `dims`. One more dimension counts the targets, and is dropped if there is one."""
    variables = {}
    for name, array in values.items():
        array = array[..., 0] if array.ndim > len(dims) and len(names) == 1 else array
        variables[name] = xr.Variable((*dims, "target")[: array.ndim], array)
    return variables | ({"target": xr.Variable("target", np.array(names))} if len(names) > 1 else {})
