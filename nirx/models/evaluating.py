"""A model's predictions beside reference values: of new spectra, of held-out ones, and of its own."""

import numpy as np
import xarray as xr

from nirx.core.apply import unmasked
from nirx.core.errors import NirxError, Remedy, counted, listing, warn
from nirx.core.rows import Rows
from nirx.core.samples import Samples
from nirx.core.targets import Columns, TargetLike, comparable, has_reference, with_references
from nirx.core.units import common_units
from nirx.models.evaluation import Evaluation, check_grouping
from nirx.models.fitted import Fitted
from nirx.models.held_out import CrossValidation, HeldOut
from nirx.models.limits import Variables
from nirx.models.overlap import overlapping
from nirx.models.prediction import NONE, as_variables, decided, outcome
from nirx.models.serial import SHUFFLED
from nirx.models.transferred import limits_for
from nirx.numerics.fingerprints import fingerprint
from nirx.numerics.groups import means

MEMBER = "member"  # the class, and the target, of a model of one unnamed class


def left_out(count: int) -> str:
    return f"Left out for want of a reference value: {counted(count, 'spectrum')}."


def references(model: Fitted, rows: Rows, target: TargetLike | None) -> Columns:
    """The metadata of new spectra, with their reference values."""
    common_units([rows.spectra] * (target is None), model.target.units)
    if target is None and model.target.names == (MEMBER,) and MEMBER not in (columns := rows.columns()):
        target = None if model.method.discriminates else np.full(len(columns["sample"]), MEMBER)
    return with_references(rows, target, model.target.names)


def check_target(model: Fitted) -> None:
    if not model.target.names:
        raise NirxError(
            f"{model.method.title} has no target to evaluate, and so no prediction error. Use predict for scores "
            "and outlier flags, and model.influence for its held-out distances."
        )


def evaluate(
    model: Fitted, spectra: xr.DataArray, by: str | None = None, target: TargetLike | None = None
) -> Evaluation:
    check_target(model)
    rows = Rows(spectra)
    columns = references(model, rows, target)
    check_grouping(columns, by)
    found = np.asarray(model.run(rows, lambda X: np.hstack([fingerprint(X), model.as_matrix(X)])))
    found = found.reshape(-1, found.shape[-1])
    numbers = np.arange(len(found))[unmasked(rows)]
    used = numbers[has_reference(columns, model.target.names)[numbers]]
    fingerprints, matrix = np.hsplit(found[used], [2])
    samples = Samples.of({name: column[used] for name, column in columns.items()}, fingerprints)
    notes = list(model.notes_on(spectra))
    if (classes := model.target.classes) is not None and model.method.discriminates:
        unknown = np.setdiff1d(*comparable(model.target.reference(samples.columns), classes))
        notes += [f"The model has no class {listing(unknown)}, so those spectra count as wrong."][
            : len(unknown)
        ]
    if len(used) < len(numbers):
        notes.append(left_out(len(numbers) - len(used)))
    if n_known := int((known := overlapping(model, rows, used, samples, fingerprints)).sum()):
        notes.append(
            f"{n_known} of {len(used)} spectra ({listing(samples['sample'][known], most=3)}) are of "
            "specimens that the model or its steps learned from, so these figures may be too good."
        )
        warn(notes[-1], Remedy("Split before preprocessing and choosing bands, and test on other specimens"))
    table = beside_reference(
        model, outcome(model, model.of_matrix(matrix), limits_for(model, spectra)), samples
    )
    return Evaluation(
        table, model.target, samples.specimens, by, "Evaluation", tuple(notes), n_known, model.threshold
    )


def calibration_fit(model: Fitted) -> Evaluation:
    check_target(model)
    samples = model.training.samples
    table = beside_reference(model, decided(model, model.fit.in_units(model.assess()).response), samples)
    return Evaluation(
        table, model.target, samples.specimens, None, "Calibration fit", threshold=model.threshold
    )


def cross_validation(model: Fitted, held_out: HeldOut, title: str, *notes: str) -> CrossValidation:
    check_target(model)
    samples = model.training.samples.take(held_out.rows)
    values = decided(model, model.fit.in_units(held_out).response) | {"t2": held_out.t2, "q": held_out.q}
    if model.target.classes is not None and held_out.scores is not None:
        values["predicted"] = model.target.classes[held_out.scores.argmax(axis=1)]
    shuffled = [note for note in model.training.origin.notes if note == SHUFFLED]
    notes = (f"Folds: {held_out.scheme}.", *shuffled, *notes, *model.notes_on())
    table = beside_reference(model, values, samples)
    return CrossValidation(
        table, model.target, samples.specimens, None, title, notes, threshold=model.threshold
    )


def influence(model: Fitted) -> xr.Dataset:
    held_out = model.behind_flags
    rows, codes = np.unique(held_out.rows, return_inverse=True)
    flags = model.limits.flags(model.of_matrix(means(held_out.as_matrix(), codes)))
    coords = {
        name: column for name, column in model.training.samples.coords(rows).items() if name not in flags
    }
    return xr.Dataset(as_variables(flags, ("sample",), ()), coords, model.training.simulation_attrs)


def beside_reference(model: Fitted, values: Variables, samples: Samples) -> xr.Dataset:
    reference, classes = model.target.reference(samples.columns), model.target.classes
    values = {"reference": reference} | values
    if (
        classes is not None and not model.method.discriminates
    ):  # it should reject the classes that it does not have
        labels = reference.astype(str)
        values["correct"] = values["predicted"] == np.where(
            np.isin(labels, classes.astype(str)), labels, NONE
        )
    variables = as_variables(values, ("sample",), model.target.names)
    coords = {name: column for name, column in samples.coords().items() if name not in variables}
    return xr.Dataset(variables, coords, model.training.simulation_attrs)
