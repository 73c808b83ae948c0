"""The way from labelled spectra and a method to a model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from nirx.core.apply import StepList
from nirx.core.errors import NirxError, listing
from nirx.core.samples import Task, is_missing
from nirx.core.targets import Decision, Label, Target, TargetLike, as_labels, with_target
from nirx.models.each_target import fit_targets
from nirx.models.evaluating import MEMBER
from nirx.models.folds import Folds
from nirx.models.gathering import gather
from nirx.models.method import Method
from nirx.models.model import model_of
from nirx.models.training import Training
from nirx.numerics.transforms import Transform
from nirx.sampling.folds import CV, splitter
from nirx.sampling.table import table


def calibrate(
    method: Method,
    spectra: xr.DataArray,
    target: TargetLike | None = None,
    cv: CV = 10,
    recipe: StepList | None = None,
    group: str | None = "specimen",
    seed: int = 0,
    task: Task | None = None,
    positive: Label | None = None,
    decision: Decision = "lda",
    transform: Transform = None,
) -> Any:
    scheme = splitter(cv, seed)
    training = prepare(method, spectra, target, recipe, group, task, positive, decision).transformed(
        transform
    )
    fitted = fit_targets(method, Folds(training, scheme))
    return model_of(replace(fitted, known_nested=fitted.nested) if method.nests_at_once else fitted)


def prepare(
    method: Method,
    spectra: xr.DataArray,
    target: TargetLike | None,
    recipe: StepList | None,
    group: str | None,
    task: Task | None,
    positive: Label | None = None,
    decision: Decision = "lda",
) -> Training:
    if len(method.tasks) == 1:
        if task not in (None, *method.tasks):
            raise NirxError(
                f"{method.title} is for {method.tasks[0]}, not for task={task!r}. Choose another method."
            )
        task = method.tasks[0]
    task = task or (None if positive is None else "classification")
    if not method.discriminates:
        (spectra, target), decision = members_of(spectra, target, method.only_classes), "largest"
    describe = partial(
        Target.of, task=task, positive=positive, least=1 + method.discriminates, decision=decision
    )
    return gather(spectra, target, describe if method.tasks else None, recipe, group)


def members_of(
    spectra: xr.DataArray, target: TargetLike | None, classes: tuple[Label, ...] | None
) -> tuple[xr.DataArray, TargetLike]:
    """The spectra of the classes to model, and the target. Without one, all the spectra are one class."""
    if target is None:
        return spectra.assign_coords({MEMBER: ("sample", np.full(table(spectra).shape, MEMBER))}), MEMBER
    if classes is None:
        return spectra, target
    columns, (name, *_) = with_target(table(spectra), target)
    known = np.flatnonzero(~is_missing(columns[name]))
    labels, wanted = (
        as_labels(columns[name][known]).astype(str),
        as_labels(np.atleast_1d(classes)).astype(str),
    )
    if not np.isin(wanted, labels).all():
        raise NirxError(f"classes={classes!r} must be among {listing(np.unique(labels), most=20)}.")
    return spectra.assign_coords({name: ("sample", columns[name])}).isel(
        sample=known[np.isin(labels, wanted)]
    ), name
