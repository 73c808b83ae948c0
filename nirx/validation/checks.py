"""Whether a calibration holds on new specimens."""

from collections.abc import Collection, Iterator
from numbers import Real

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, Remedy, check_choice
from nirx.core.records import frozen
from nirx.core.results import BAD, GOOD, Result, Summary, Verdict
from nirx.core.rows import Rows
from nirx.core.targets import TargetLike, comparable
from nirx.models.each_target import other_ways
from nirx.models.evaluating import evaluate, influence
from nirx.models.evaluation import Evaluation
from nirx.models.fitted import Fitted
from nirx.models.residuals import Pairs
from nirx.models.transferred import limits_for
from nirx.validation import classes, values
from nirx.validation.row import SHARE, Check, in_unit, verdict

LEAST_SPECIMENS = 20
USUAL_FLAGGED = 0.1
LAB_ERROR = "_lab_error"  # ends the name of the coordinate with the laboratory's error for a value
KEEP_FOLDS = Remedy("Fit the model with cross-validation", argument="cv", values=(10,))

type LabError = float | dict[str, float | None] | None


@frozen
class Validation(Result):
    """`table` has a row for each check: its value and its limit in one `unit`, whether it passed, and what that means.

    `iso_limit` is the limit by the formula of ISO 12099, where there is one. It decides nothing.
    """

    evaluation: Evaluation
    table: pd.DataFrame
    alpha: float
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether every check passed."""
        return bool(self.table["passed"].all())

    def to_dataframe(self) -> pd.DataFrame:
        """A copy of `table`."""
        return self.table.copy()

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        return verdict_on(self.table).words

    def summary(self) -> Summary:
        """With the checks' bias, SEP and slope, and not the evaluation's as well."""
        evaluation = self.evaluation
        facts: dict[str, object] = {"test set": evaluation.counted}
        facts |= dict(zip(evaluation.target.names, evaluation.headlines("RMSEP")))
        notes = (false_alarms(self.alpha), *self.notes, *evaluation.notes)
        title = f"Validation for {evaluation.target}"
        return Summary(title, facts, readable(self.table), notes, None, verdict_on(self.table))


def false_alarms(alpha: float) -> str:
    return f"Together, the tests raise a false alarm for about {100 * alpha:g}% of sound calibrations."


def verdict_on(table: pd.DataFrame) -> Verdict:
    failed = table.index[~table["passed"]]
    if not len(failed):
        return Verdict(f"Passed: all {len(table)} checks.", GOOD)
    names = [name if isinstance(name, str) else f"{name[1]} for {name[0]}" for name in failed]
    return Verdict(f"FAILED {len(failed)} of {len(table)} checks: {', '.join(names)}.", BAD)


def readable(table: pd.DataFrame, iso: bool = False) -> pd.DataFrame:
    """For people: each value beside the values that pass."""
    columns = {
        "result": np.where(table["passed"], "passed", "FAILED"),
        "found": [in_unit(value, unit) for value, unit in zip(table["value"], table["unit"])],
        "allowed": table["allowed"],
    }
    if iso and table["iso_limit"].notna().any():
        limits = zip(table["iso_limit"], table["unit"])
        columns["ISO 12099"] = ["" if np.isnan(limit) else in_unit(limit, unit) for limit, unit in limits]
    return pd.DataFrame(columns | {"meaning": table["verdict"]}, table.index)


def validate(
    model: Fitted, test: xr.DataArray, lab_error: LabError, alpha: float, target: TargetLike | None
) -> Validation:
    if model.scheme is None:
        raise NirxError(
            "Validation compares with the cross-validated error, and this model has none.", KEEP_FOLDS
        )
    check_alpha(alpha)
    names = model.target.names
    given = by_name(lab_error, names)
    kept = {name: error for name, error in kept_errors(model, test, target).items() if name not in given}
    errors = kept | given
    for error in errors.values():
        if error is not None and not (isinstance(error, Real) and float(error) > 0):
            raise NirxError(f"The laboratory's standard error must be a number above 0, not {error!r}.")
    evaluation, limits = evaluate(model, test, target=target), limits_for(model, test)
    # The tests share alpha (Bonferroni). That for spectral outliers is the same for every target.
    each = alpha / (1 + (values.N_TESTS * len(names) if model.target.classes is None else classes.N_TESTS))
    common = [independence(evaluation), spectral_outliers(model, evaluation, each)]
    tables = {}
    for column, name in enumerate(names):
        if model.target.classes is None:
            pairs = Pairs.of(model, evaluation, column)
            n = pairs.n
            own: Iterator[Check] = values.checks(
                model, limits, evaluation, column, errors.get(name), each, alpha
            )
        else:
            n, own = int(evaluation.specimens.max()) + 1, classes.checks(model, evaluation, each, alpha)
        if n < 3:
            raise NirxError(
                f"There are too few specimens with a value of {name!r} to validate: {n}.",
                Remedy(f"Use at least {LEAST_SPECIMENS}"),
                *other_ways(model),
            )
        tables[name] = pd.DataFrame([*own, enough(n), *common]).set_index("check")
    table = pd.concat(tables, names=["target"]) if len(tables) > 1 else tables[name]
    notes = (
        f"The laboratory's error for {n!r}, {kept[n]:.3g}, came with the reference values." for n in kept
    )
    return Validation(evaluation, table, alpha, tuple(notes))


def by_name(lab_error: LabError, names: Collection[str]) -> dict[str, float | None]:
    """One number holds for all the targets."""
    if not isinstance(lab_error, dict):
        return {} if lab_error is None else dict.fromkeys(names, lab_error)
    for name in lab_error:
        check_choice("The key of lab_error", name, names)
    return lab_error


def check_alpha(alpha: float) -> None:
    if not (isinstance(alpha, Real) and 0 < alpha < 0.5):
        raise NirxError(f"alpha is a false-alarm rate, such as 0.05, not {alpha!r}.")


def kept_errors(model: Fitted, test: xr.DataArray, target: TargetLike | None) -> dict[str, float]:
    """The errors that `read` found from duplicate determinations: the test set's, or else the calibration's."""
    if model.target.classes is not None or not isinstance(target, str | None):  # nothing is known of an array
        return {}
    errors = {}
    for columns in (model.training.samples.columns, Rows(test).columns()):
        for name in model.target.names:
            column = columns.get((target or name) + LAB_ERROR, np.empty(0))
            if column.dtype.kind in "fiu" and len(known := column[(column > 0) & np.isfinite(column)]):
                errors[name] = float(np.sqrt(np.mean(known**2)))
    return errors


def enough(n: int) -> Check:
    few = f"Fewer than {LEAST_SPECIMENS} specimens: the other checks can miss a fault."
    return verdict(
        "specimens", n, "at least ", LEAST_SPECIMENS, n >= LEAST_SPECIMENS, "Enough specimens.", few
    )


def independence(evaluation: Evaluation) -> Check:
    known = evaluation.n_overlapping
    seen = "The model learned from some of these specimens. Validate on others."
    return verdict(
        "independence", known, "at most ", 0, not known, "The specimens are new to the model.", seen
    )


def spectral_outliers(model: Fitted, evaluation: Evaluation, alpha: float) -> Check:
    """Limits from m specimens flag a share of their like that is itself uncertain, as for the largest of m."""
    from scipy.stats import betabinom

    flags, units = evaluation.predictions["outlier"].values, evaluation.specimens
    if model.target.classes is not None:  # spectra of other classes should be outliers
        known = np.isin(*comparable(evaluation.labels()[0], model.target.classes))
        flags, units = flags[known], units[known]
    n, m = max(len(np.unique(units)), 1), model.training.samples.n_specimens
    own = m * influence(model)["outlier"].values.mean()
    limit = max(betabinom.isf(alpha, n, own + 1, max(m - own, 1)) / n, USUAL_FLAGGED)
    flagged = flags.mean() if len(flags) else 0
    unlike = "Many spectra are unlike the calibration's: another product or instrument?"
    return verdict(
        "spectral outliers",
        flagged,
        "at most ",
        limit,
        flagged <= limit,
        "The spectra resemble the calibration's.",
        unlike,
        unit=SHARE,
    )
