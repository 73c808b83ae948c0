"""Whether all of a product's models hold on new specimens."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr

from nirx.core.errors import check_choice
from nirx.core.records import frozen
from nirx.core.results import DOUBTFUL, Result, Summary, Verdict
from nirx.laboratory.definition import Definition
from nirx.models.evaluating import MEMBER
from nirx.models.model import Model, inside
from nirx.validation.checks import (
    LabError,
    Validation,
    by_name,
    check_alpha,
    false_alarms,
    readable,
    verdict_on,
)

IDENTITY = "identity"
UNTESTED = "Testing the identity model takes cross-validation, and test spectra with their classes."


@frozen
class ProductValidation(Result):
    """`table` has each analyte's checks, and `validation["fat"]` is the validation of the model of one."""

    title: str
    parts: Mapping[str, Validation]  # analytes of one model share theirs
    alpha: float
    is_complete: bool

    def __getitem__(self, name: str) -> Validation:
        check_choice("The analyte", name, self.parts)
        return self.parts[name]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each analyte and check."""
        tables = {
            name: own.table.loc[name] if own.table.index.nlevels > 1 else own.table
            for name, own in self.parts.items()
        }
        return pd.concat(tables, names=["analyte"])

    @property
    def passed(self) -> bool:
        """Whether every check of every model passed."""
        return all(part.passed for part in self.parts.values())

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        return self._verdict.words

    @property
    def _verdict(self) -> Verdict:
        words, color = verdict_on(self.table)
        if self.is_complete:
            return Verdict(words, color)
        return Verdict(f"{words} The identity model was not tested.", DOUBTFUL if self.passed else color)

    def to_dataframe(self) -> pd.DataFrame:
        """The `table`."""
        return self.table

    def summary(self) -> Summary:
        facts, notes = {}, [false_alarms(self.alpha), *[UNTESTED] * (not self.is_complete)]
        for name, part in self.parts.items():
            evaluation, names = part.evaluation, part.evaluation.target.names
            facts[name] = evaluation.headlines("RMSEP")[names.index(name) if len(names) > 1 else 0]
            notes += [*part.notes, *evaluation.notes]
        table = self.table
        return Summary(
            f"Validation of {self.title}",
            facts,
            readable(table),
            tuple(dict.fromkeys(notes)),
            None,
            self._verdict,
        )


def can_be_tested(identity: Model, test: xr.DataArray) -> bool:
    return inside(identity).scheme is not None and identity.targets[0] in (MEMBER, *test.coords)


def validate(product: Definition, test: xr.DataArray, lab_error: LabError, alpha: float) -> ProductValidation:
    check_alpha(alpha)
    names = [analyte.name for analyte in product.analytes]
    errors = by_name(lab_error, names)
    identity, parts = product.identity, dict[str, Validation]()
    tests_identity = identity is not None and (can_be_tested(identity, test) or not names)
    each = alpha / (len(names) + tests_identity)  # so that a sound product fails no more often than one model
    for model in product.models:
        own = {name: errors[name] for name in model.targets if name in errors}
        parts |= dict.fromkeys(model.targets, model.validate(test, own, each * len(model.targets)))
    if identity is not None and tests_identity:
        parts[IDENTITY] = identity.validate(test, alpha=each)
    return ProductValidation(product.title, parts, alpha, identity is None or tests_identity)
