"""What a model learns: measured values or classes, and their coding as a matrix Y."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.errors import NirxError, Remedy, check_choice, listing
from nirx.core.pairing import ID_NAMES
from nirx.core.records import record, stored
from nirx.core.rows import Rows
from nirx.core.samples import MOST_CLASSES, Samples, Task, is_missing, lookup
from nirx.core.units import Units, with_unit
from nirx.numerics.arrays import Array
from nirx.numerics.transforms import TRANSFORMS, Transform, forward

TASKS: tuple[Task, Task] = ("regression", "classification")
MOST_LABELS = 200
UNNAMED = "unnamed target"

type Columns = dict[str, Array]
type TargetLike = str | Sequence[str] | ArrayLike | pd.DataFrame  # names of coordinates, or the values
type Label = str | float
type Decision = Literal["lda", "largest"]


def with_target(
    rows: Rows, given: TargetLike | None, names: tuple[str, ...] = ()
) -> tuple[Columns, tuple[str, ...]]:
    """The columns and the names of the target among them. An array is added, under `names` if given."""
    columns = rows.columns()
    if isinstance(given, xr.Dataset):
        raise NirxError("Give several targets as a list of coordinate names, or as a DataFrame.")
    listed = [given] if isinstance(given, str) else given
    if isinstance(listed, list | tuple) and listed and all(isinstance(name, str) for name in listed):
        is_labels = len(listed) == len(columns["sample"]) > 1 and listed[0] not in columns
        if not is_labels:
            found = {new: lookup(columns, name) for new, name in zip(in_order(names, listed), listed)}
            return columns | found, names or tuple(found)
    if given is None:
        raise NirxError(f"Name the target. The spectra have {listing(columns, most=30)}.")
    if isinstance(given, pd.DataFrame) and (ids := [name for name in ID_NAMES if name in given.columns]):
        given = given.set_index(ids)
    values = rows.aligned(given)
    values = values.reshape(len(values), -1)
    if isinstance(given, pd.DataFrame) or (isinstance(given, xr.DataArray) and "target" in given.indexes):
        own = [
            str(name)
            for name in (given.columns if isinstance(given, pd.DataFrame) else given.indexes["target"])
        ]
        return columns | dict(zip(in_order(names, own), values.T.copy())), names or tuple(own)
    if not names and values.shape[1] == 1:
        name = given.name if isinstance(given, xr.DataArray | pd.Series) else None
        taken = name in columns and not pd.Series(columns[name]).equals(pd.Series(values[:, 0]))
        names = (name if isinstance(name, str) and not taken else UNNAMED,)  # log(da.fat) is not fat
    names = names or tuple(f"{UNNAMED} {number + 1}" for number in range(values.shape[1]))
    if len(names) != values.shape[1]:
        raise NirxError(f"Give a column of reference values for each of {listing(names)}.")
    return columns | dict(zip(names, values.T.copy())), names


def in_order(names: tuple[str, ...], given: Sequence[str]) -> Sequence[str]:
    """Which of a model's targets each given column stands for: that of its name, or else that in its place."""
    if not names or sorted(given) == sorted(names):
        return given
    if len(given) != len(names) or any(own in names and own != name for own, name in zip(given, names)):
        raise NirxError(
            f"The model has the targets {listing(names)}, and reference values are given for {listing(given)}.",
            Remedy("Give a column for each. Spectra that have them as coordinates need no target="),
        )
    return names


def with_references(rows: Rows, given: TargetLike | None, names: tuple[str, ...]) -> Columns:
    """The columns of new spectra, with the reference values for a model's `names`."""
    if given is None and names and names[0].startswith(UNNAMED):
        raise NirxError(
            "The model learned from an array, so give these spectra's reference values as target=."
        )
    return with_target(rows, list(names) if given is None else given, names)[0] if names else rows.columns()


def has_reference(columns: Columns, names: tuple[str, ...]) -> Array:
    """A mask of the rows that have any of the targets."""
    present = np.full(len(columns["sample"]), not names)
    for name in names:
        present |= ~is_missing(lookup(columns, name))
    if not present.any():
        raise no_reference(names)
    return present


def no_reference(names: tuple[str, ...]) -> NirxError:
    return NirxError(
        f"No spectrum has a reference value for {listing(names)}.",
        Remedy("Join the laboratory's values when reading", argument="references"),
    )


def as_labels(column: Array) -> Array:
    """Class labels in one plain type, so that 1, 1.0 and a Python 1 are one class."""
    if column.dtype.kind == "O":
        column = pd.Series(column).infer_objects().to_numpy()
    if column.dtype.kind == "f" and np.isfinite(column).all() and not (column % 1).any():
        return column.astype(int)
    return column if column.dtype.kind in "fiubU" else column.astype(str)


def comparable(first: Array, second: Array) -> tuple[Array, Array]:
    """Two sets of labels in one type: a file gives True as 1, or 1 as "1"."""
    common = str if "U" in (first.dtype.kind, second.dtype.kind) else np.result_type(first, second)
    return first.astype(common), second.astype(common)


def as_values(column: Array, name: str) -> Array:
    try:
        if column.dtype.kind in "Mmc":
            raise TypeError(f"it holds {column.dtype}")
        values = (
            np.where(is_missing(column), np.nan, column.astype(object))
            if column.dtype.kind in "OUT"
            else column
        ).astype(float)
    except (TypeError, ValueError) as error:
        raise NirxError(
            f"{name!r} is not numbers ({error}).",
            Remedy(
                "If it holds classes, model them",
                verb="da.nir.plsda, or task='classification' if the verb has it",
            ),
            Remedy("Otherwise correct the entry"),
        ) from error
    if np.isinf(values).any():
        raise NirxError(f"{name!r} has an infinite value. Correct it, or make it NaN to leave the row out.")
    return values


def task_of(column: Array, name: str) -> Task:
    labels = as_labels(column)
    if labels.dtype.kind in "iu" and 1 < len(distinct := np.unique(labels)) <= MOST_CLASSES:
        raise NirxError(
            f"{name!r} has only the whole numbers {listing(distinct)}, which could be amounts or class codes.",
            Remedy("Say which", argument="task", values=TASKS),
        )
    return "regression" if labels.dtype.kind in "fiu" else "classification"


@record("target")
class Target:
    """No names for a model without a target. Of two classes, the second is the positive one."""

    names: tuple[str, ...] = ()
    classes: Array | None = stored("class", default=None)
    decision: Decision = "largest"
    transform: Transform = None  # of values: methods learn them on that scale
    units: Units = ()

    @classmethod
    def of(
        cls,
        columns: Columns,
        names: tuple[str, ...],
        task: Task | None,
        positive: Label | None = None,
        least: int = 2,
        decision: Decision = "lda",
    ) -> Target:
        name = names[0]
        task = task or task_of(columns[name], name)
        check_choice("task", task, TASKS)
        if task == "regression":
            for name in names:
                values = as_values(columns[name], name)
                if not len(values := values[~np.isnan(values)]):
                    raise no_reference((name,))
                if not np.ptp(values):
                    raise NirxError(
                        f"{name!r} is {values[0]:g} for every spectrum, so there is nothing to calibrate. "
                        "Add specimens that differ in it."
                    )
            return cls(names)
        if len(names) > 1:
            raise NirxError(f"Classes come from one coordinate, not from {listing(names)}. Choose one.")
        classes = np.unique(labels := as_labels(columns[name]))
        if len(classes) < least:
            raise NirxError(
                f"Every spectrum is of the one class {listing(classes)}.",
                Remedy("Add specimens of another class, or model the one", verb="da.nir.simca()"),
            )
        if len(classes) > MOST_LABELS or len(classes) > max(len(labels) / 2, MOST_CLASSES):
            raise NirxError(
                f"{name!r} has {len(classes)} different values in {len(labels)} spectra, too many for classes.",
                Remedy(
                    "If they are measured values, take a model of values, or say so", "task", ("regression",)
                ),
            )
        if positive is not None:
            chosen = np.equal(*comparable(classes, as_labels(np.array([positive]))))
            if len(classes) != 2 or not chosen.any():
                raise NirxError(
                    f"positive={positive!r} needs just two classes, and must be one of them: {listing(classes)}."
                )
            classes = classes[np.argsort(chosen)]
        check_choice("decision", decision, ("lda", "largest"))
        return cls(names, classes, decision)

    def transformed(self, transform: Transform, columns: Columns) -> Target:
        if transform is None:
            return replace(self, transform=None)
        check_choice("target_transform", transform, TRANSFORMS)
        if self.classes is not None:
            raise NirxError("Classes have no scale to transform. Leave target_transform out.")
        for name, values in zip(self.names, self.reference(columns).T):
            if (outside := values <= 0 if transform == "log" else values < 0).any():
                raise NirxError(
                    f"{name!r} is {values[outside].min():g} for {listing(columns['sample'][outside], 3)}, which has no "
                    f"{'logarithm' if transform == 'log' else 'square root'}.",
                    Remedy("Correct those values, or model them as they are", "target_transform", (None,)),
                    *[Remedy("Zero has a square root, so take that", "target_transform", ("sqrt",))]
                    * (not (values < 0).any()),
                )
        return replace(self, transform=transform)

    def __repr__(self) -> str:
        return ", ".join(self.names)

    def unit(self, name: str) -> str:
        return dict(self.units).get(name, "")

    def label(self, name: str) -> str:
        """With its unit, for a heading or an axis."""
        return with_unit(name, self.unit(name))

    @property
    def task(self) -> Task:
        return TASKS[self.classes is not None]

    @property
    def is_binary(self) -> bool:
        return self.classes is not None and len(self.classes) == 2

    @property
    def responses(self) -> Array:
        """A label for each column of Y."""
        if self.classes is None:
            return np.array(self.names)
        return self.classes[1:] if self.is_binary else self.classes

    def reference(self, columns: Columns) -> Array:
        """Labels for classes, otherwise values with a column for each name."""
        if self.classes is not None:
            return as_labels(columns[self.names[0]])
        values = [as_values(columns[name], name) for name in self.names]
        return np.column_stack(values) if values else np.empty((len(columns["sample"]), 0))

    def encode(self, columns: Columns) -> Array:
        """Y: the values on their scale; +1 and -1 for two classes; for more, a column of 1 and 0 for each."""
        reference = self.reference(columns)
        if self.classes is None:
            return forward(self.transform, reference)
        member = (reference[:, None] == self.responses).astype(float)
        return 2 * member - 1 if self.is_binary else member

    def decide(self, response: Array) -> Array:
        """The position of the class with the largest response."""
        return (response[..., 0] > 0).astype(int) if self.is_binary else response.argmax(axis=-1)


def with_known_references(
    samples: Samples | None, step: str, name: str | None = None, task: Task | None = None
) -> tuple[Array, Samples, Target]:
    """For a step that learns from the coordinate `name`, or else the model's targets: the rows that have them all."""
    if samples is None or not (name or samples.targets):
        raise NirxError(
            f"{step} needs reference values.", Remedy("Give it to a model, in a recipe,", argument="recipe")
        )
    names, task = ((name,), task) if name else (samples.targets, task or samples.task)
    rows = np.flatnonzero(np.all([has_reference(samples.columns, (one,)) for one in names], axis=0))
    known = samples.take(rows)
    return rows, known, Target.of(known.columns, names, task)
