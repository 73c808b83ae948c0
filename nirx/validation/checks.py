"""The checks of a calibration on new specimens that laboratories know from ISO 12099."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, check_choice, listing
from nirx.core.results import Result, Summary
from nirx.models.evaluation import Evaluation, share
from nirx.models.model import Model
from nirx.models.targets import comparable
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import MAD_TO_SD, Line

LEAST_SPECIMENS = 20
LEAST_COVERED = 0.6  # of the calibration's central 90%
USUAL_FLAGGED = 0.1


class Check(NamedTuple):
    check: str
    value: float
    limit: float
    passed: bool
    verdict: str


def verdict(name: str, value: float, limit: float, passed: Any, good: str, bad: str) -> Check:
    return Check(name, float(value), float(limit), bool(passed), good if passed else bad)


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """`table` has a row for each check: its value, its limit, whether it passed, and what that means."""

    evaluation: Evaluation
    table: pd.DataFrame
    alpha: float

    @property
    def passed(self) -> bool:
        return bool(self.table["passed"].all())

    def to_dataframe(self) -> pd.DataFrame:
        return self.table.copy()

    def summary(self) -> Summary:
        failed = int((~self.table["passed"]).sum())
        facts = {
            "result": f"{failed} of {len(self.table)} checks need attention"
            if failed
            else "every check passed"
        }
        note = f"Each statistical test raises a false alarm for about {self.alpha:.0%} of sound calibrations."
        return Summary(
            f"Validation for {self.evaluation.target}", facts, self.table, (note, *self.evaluation.notes)
        )


def validate(model: Model, test: xr.DataArray, lab_error: Any, alpha: float, target: Any) -> Validation:
    if model.scheme is None:
        raise NirxError("Validation compares with the cross-validated error. Fit the model with cv=10.")
    if not 0 < alpha < 0.5:
        raise NirxError(f"alpha is a false-alarm rate, such as 0.05, not {alpha!r}.")
    errors = lab_error if isinstance(lab_error, dict) else dict.fromkeys(model.target.names, lab_error)
    for name, error in errors.items():
        check_choice("The key of lab_error", name, model.target.names)
        if error is not None and not (isinstance(error, Real) and float(error) > 0):
            raise NirxError(f"lab_error is the laboratory's standard error, a number above 0, not {error!r}.")
    evaluation = model.evaluate(test, target=target)
    if (n := evaluation.specimens.max() + 1) < 3:
        raise NirxError(f"There are too few specimens to validate: {n}. Use at least {LEAST_SPECIMENS}.")
    tables = {}
    for column, name in enumerate(model.target.names):
        error = errors.get(name)
        own = (
            of_values(model, evaluation, column, error, alpha)
            if model.classes is None
            else of_classes(model, evaluation, alpha)
        )
        tables[name] = pd.DataFrame([*own, *of_test_set(evaluation, alpha)]).set_index("check")
    table = pd.concat(tables, names=["target"]) if len(tables) > 1 else tables[name]
    return Validation(evaluation, table, alpha)


def of_test_set(evaluation: Evaluation, alpha: float) -> Iterator[Check]:
    from scipy.special import bdtrc

    n = evaluation.specimens.max() + 1
    few = f"Fewer than {LEAST_SPECIMENS} specimens: the other checks can miss a fault."
    yield verdict("specimens", n, LEAST_SPECIMENS, n >= LEAST_SPECIMENS, "Enough specimens.", few)
    known = evaluation.n_familiar
    seen = "The model learned from some of these specimens. Validate on others."
    yield verdict("independence", known, 0, not known, "The specimens are new to the model.", seen)
    flags = evaluation.predictions["outlier"].values
    if evaluation.target.classes is not None:  # spectra of other classes should be outliers
        flags = flags[np.isin(*comparable(evaluation.labels()[0], evaluation.target.classes))]
    flagged = float(flags.mean()) if len(flags) else 0.0
    passed = flagged <= USUAL_FLAGGED or bdtrc(round(flagged * n) - 1, n, USUAL_FLAGGED / 2) > alpha
    unlike = "Many spectra are unlike the calibration's: another product or instrument?"
    yield verdict(
        "spectral outliers", flagged, USUAL_FLAGGED, passed, "The spectra resemble the calibration's.", unlike
    )


def of_values(
    model: Model, evaluation: Evaluation, column: int, lab_error: float | None, alpha: float
) -> Iterator[Check]:
    from scipy.special import fdtri, stdtrit

    found, units = evaluation.predictions, evaluation.specimens
    reference, predicted = (
        found[name].values.reshape(len(units), -1)[:, column] for name in ("reference", "predicted")
    )
    y, x = groups.means(reference, units), groups.means(predicted, units)
    n, residual = len(y), reference - predicted
    bias, sep = (y - x).mean(), residual.std(ddof=1)

    limit = stdtrit(n - 1, 1 - alpha / 2) * (y - x).std(ddof=1) / np.sqrt(n)
    biased = (
        f"Predictions are too {'low' if bias > 0 else 'high'} by {abs(bias):.3g}. model.adjust corrects that."
    )
    yield verdict("bias", bias, limit, abs(bias) <= limit, "No significant bias.", biased)

    free = max(model.training.samples.n_specimens - getattr(model, "n_components", 0) - 1, 1)
    limit = model.residual_rms()[column] * np.sqrt(fdtri(n - 1, free, 1 - alpha))
    scattered = "The scatter is larger than cross-validation promised. Add such specimens with model.refit."
    yield verdict("SEP", sep, limit, sep <= limit, "The scatter is as cross-validation promised.", scattered)

    line = Line.through(x, y)
    limit = stdtrit(line.free, 1 - alpha / 2) * line.error
    tilted = "Reference on predicted has a slope other than 1, so the error depends on the level."
    yield verdict(
        "slope", line.slope, limit, line.p_value(1) >= alpha, "The slope is 1 within the limit.", tilted
    )

    # The limit of 3 SEP is raised for large sets, and a robust SEP stops a gross error from hiding itself.
    deviation = np.abs(residual - np.median(residual))
    kept = residual[deviation <= max(6 * MAD_TO_SD * np.median(deviation), np.quantile(deviation, 0.8))]
    limit = max(3, stdtrit(n - 1, 1 - alpha / (2 * n))) * kept.std(ddof=1)
    far = np.abs(residual - kept.mean()) > limit
    odd = f"Check the reference values and scans of {listing(found['sample'].values[far], most=4)}."
    yield verdict("residual outliers", far.sum(), limit, not far.any(), "No residual stands out.", odd)

    yield range_check(reference, model.training.Y[:, column])

    if lab_error is not None:
        own = np.sqrt(max(sep**2 - lab_error**2, 0))
        share = (
            f"SEP is {sep / lab_error:.1f} times the laboratory's error; the model's own share is {own:.3g}."
        )
        yield verdict(
            "laboratory error", sep, 2 * lab_error, sep <= 2 * lab_error, share, f"{share} It can improve."
        )


def range_check(reference: Array, calibrated: Array) -> Check:
    low, high = np.quantile(calibrated, [0.05, 0.95])
    covered = max(min(reference.max(), high) - max(reference.min(), low), 0) / (high - low or 1)
    beyond = int(((reference < calibrated.min()) | (reference > calibrated.max())).sum())
    spans = f"The test spans {reference.min():.4g} to {reference.max():.4g}"
    spans += f", with {beyond} of its spectra beyond the calibration" if beyond else ""
    narrow = f"{spans}: too little of {calibrated.min():.4g} to {calibrated.max():.4g}."
    return verdict("range", covered, LEAST_COVERED, covered >= LEAST_COVERED, f"{spans}.", narrow)


def of_classes(model: Model, evaluation: Evaluation, alpha: float) -> Iterator[Check]:
    from scipy.special import bdtrc
    from scipy.stats import fisher_exact

    assert model.classes is not None
    n, accuracy = int(evaluation.specimens.max()) + 1, evaluation.accuracy
    reference = evaluation.labels()[0]
    known = np.isin(*comparable(reference, model.classes))
    labels, counts = np.unique(
        np.where(known, reference.astype(str), ""), return_counts=True
    )  # the rest are one
    if len(labels) > 1:
        chance = counts.max() / counts.sum()
        passed = bdtrc(round(accuracy * n) - 1, n, chance) < alpha
        good, bad = (
            "Better than always naming the largest class.",
            "Not shown to beat naming the largest class.",
        )
        yield verdict("better than guessing", accuracy, chance, passed, good, bad)
    promised = model.cross_validation(model.held_out, "").accuracy
    accuracy, n = (
        share(evaluation.outcomes("accuracy", None)[1][known]),
        len(set(evaluation.specimens[known])),
    )
    sets = ((np.nan_to_num(accuracy), n), (promised, model.training.samples.n_specimens))
    table = [(right := round(part * size), size - right) for part, size in sets]
    passed = fisher_exact(table, alternative="less").pvalue >= alpha
    good, bad = "As accurate as cross-validation promised.", "Less accurate than cross-validation promised."
    yield verdict("accuracy", accuracy, promised, passed, good, bad)
    absent = np.setdiff1d(*comparable(model.classes, reference))
    tested, lacking = len(model.classes) - len(absent), f"The test has no specimen of {listing(absent)}."
    yield verdict("classes", tested, len(model.classes), not len(absent), "Every class is tested.", lacking)
