"""What a product's models make of each scan, and which scans are of one specimen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import PurePath

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, Remedy
from nirx.core.records import frozen
from nirx.core.rows import Rows
from nirx.core.samples import ids_of
from nirx.io.patterns import name_pattern, specimen_field
from nirx.laboratory.definition import Definition
from nirx.models.fitted import Fitted
from nirx.models.limits import Variables
from nirx.models.model import Model, inside
from nirx.models.prediction import NONE, outcome
from nirx.models.transferred import limits_for
from nirx.numerics.arrays import Array

type Prepare = Callable[[xr.DataArray, Model], xr.DataArray]

OF_AN_ANALYTE = ("predicted", "lower", "upper", "outlier")


@frozen
class Scans:
    """A row for each scan, and where there are two dimensions, a column for each analyte."""

    labels: Array
    specimens: Array  # their names
    scope: Array  # where such a name holds: in one file, or "" for everywhere
    files: Array
    predicted: Array
    lower: Array
    upper: Array
    outlier: Array
    identity: Array  # the class, or ""
    errors: Array  # why it has no result, or ""
    causes: Array  # the same without the remedies, which depend on the interface

    @classmethod
    def of(
        cls, product: Definition, spectra: xr.DataArray, file: str = "", prepare: Prepare | None = None
    ) -> Scans:
        rows = Rows(spectra := as_table(spectra))
        outcomes = {
            id(inside(model)): assessed(inside(model), Rows(prepare(spectra, model)) if prepare else rows)
            for model in product.all_models
        }
        numbers = np.full((len(OF_AN_ANALYTE), rows.shape[0], len(product.analytes)), np.nan)
        for place, analyte in enumerate(product.analytes):
            found = outcomes[id(analyte.model)]
            for own, name in zip(numbers, OF_AN_ANALYTE):
                if name in found:  # a transfer that has lost its standards gives no intervals
                    own[:, place] = found[name] if name == "outlier" else found[name][:, analyte.column]
        classes = blank = np.full(rows.shape[0], "")
        if product.identity is not None:
            found = outcomes[id(identity := inside(product.identity))]
            # A discriminant names a class for anything, even for a spectrum like none that it knows.
            classes = np.where(
                found["outlier"] & identity.method.discriminates, NONE, found["predicted"].astype(str)
            )
        predicted, lower, upper, outlier = numbers
        labels, specimens, scope, files = named(rows.columns(), product.pattern, file)
        return cls(labels, specimens, scope, files, predicted, lower, upper, outlier, classes, blank, blank)

    @classmethod
    def failed(
        cls, product: Definition, columns: dict[str, Array], file: str, error: str, cause: str
    ) -> Scans:
        n = len(columns["sample"])
        errors, causes = np.full(n, error, object), np.full(n, cause, object)
        none = np.full((n, len(product.analytes)), np.nan)
        labels, specimens, scope, files = named(columns, product.pattern, file)
        return cls(labels, specimens, scope, files, none, none, none, none, np.full(n, ""), errors, causes)

    @classmethod
    def join(cls, parts: Sequence[Scans]) -> Scans:
        return cls(*(np.concatenate([getattr(part, own.name) for part in parts]) for own in fields(cls)))


def as_table(spectra: xr.DataArray) -> xr.DataArray:
    if not isinstance(spectra, xr.DataArray):
        raise NirxError(
            f"Spectra are needed here, not a {type(spectra).__name__}. For files, use product.batch or nirx.read."
        )
    if (dims := Rows(spectra).dims) not in ((), ("sample",)):
        raise NirxError("This is not a table of samples.", Remedy("Predict an image", verb="model.predict"))
    return spectra if dims else spectra.expand_dims("sample")


def assessed(model: Fitted, rows: Rows) -> Variables:
    found = outcome(model, model.assess(rows), limits_for(model, rows.spectra))
    if rows.is_lazy:
        from dask import compute

        (found,) = compute(found)
    return found


def named(columns: dict[str, Array], pattern: str | None, file: str) -> tuple[Array, Array, Array, Array]:
    """The label, specimen, scope and file of each scan. An id alone says nothing of the ids in another file."""
    labels, specimens = columns["sample"].astype(str), ids_of(columns)
    files = columns["file"].astype(str) if "file" in columns and not file else np.full(len(labels), file)
    # OPUS counts the scans of a name in the suffix, as in A.0 and A.1.
    is_counted = "replicate" in columns and set(specimens.tolist()) == {PurePath(file).stem}
    scope = np.full(len(labels), str(PurePath(file).parent) if is_counted else file)
    if pattern is None or (field := specimen_field(pattern)) is None:
        return labels, specimens, scope, files
    compiled = name_pattern(pattern)
    is_alone = ~pd.Index(files).duplicated(keep=False) & (files != "")  # a table's name is no scan's
    found = []
    for label, specimen, name, alone in zip(
        *(part.tolist() for part in (labels, specimens, files, is_alone))
    ):
        names = (PurePath(name).stem, PurePath(name).name, specimen) if alone else (specimen,)
        is_stated = specimen != label and not label.startswith(f"{specimen}#")  # that is only a repeated id
        match = None if is_stated else next(filter(None, map(compiled.search, names)), None)
        found.append(match and match[field])
    is_told = np.array([bool(one) for one in found])
    return labels, np.where(is_told, np.array(found, str), specimens), np.where(is_told, "", scope), files
