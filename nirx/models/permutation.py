"""Whether a model beats the same procedure on shuffled reference values."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, Remedy
from nirx.core.progress import each
from nirx.core.records import frozen
from nirx.core.results import Result, Summary
from nirx.models.each_target import fit_targets
from nirx.models.evaluating import cross_validation
from nirx.models.fitted import Fitted
from nirx.models.folds import Folds
from nirx.models.training import Training
from nirx.numerics.groups import first_rows


@frozen
class PermutationTest(Result):
    """`error` is the model's cross-validated error, and `shuffled` the same after each shuffle."""

    error: float
    shuffled: xr.DataArray
    notes: tuple[str, ...] = ()

    @property
    def p_value(self) -> float:
        """The real order counts as one of the shuffles (Phipson and Smyth, 2010)."""
        return (1 + int((self.shuffled <= self.error * (1 + 1e-9)).sum())) / (1 + self.shuffled.size)

    def to_dataframe(self) -> pd.DataFrame:
        """The error after each shuffle."""
        return self.shuffled.to_dataframe()

    def summary(self) -> Summary:
        low, middle = np.quantile(self.shuffled, [0, 0.5])
        facts = {
            str(self.shuffled.name): self.error,
            f"with {self.shuffled.size} shuffles": f"median {middle:.4g}, least {low:.4g}",
            "p": self.p_value,
            "verdict": "better than chance" if self.p_value <= 0.05 else "not shown to be better than chance",
        }
        few = ("Fewer than 19 shuffles cannot reach p = 0.05.",) * (self.shuffled.size < 19)
        return Summary("Permutation test", facts, None, (*few, *self.notes))


def shuffled(training: Training, random: np.random.Generator) -> Training:
    """Each specimen takes the reference values of another; whole groups do, if each has only one."""
    samples, Y = training.samples, training.Y
    uniform = np.array_equal(Y, Y[first_rows(samples.groups)][samples.groups], equal_nan=True)
    units = samples.groups if uniform else samples.specimens
    donors = random.permutation(first_rows(units))[units]
    columns = samples.columns | {name: samples[name][donors] for name in training.target.names}
    return replace(training, samples=replace(samples, columns=columns)).part(np.arange(len(training)))


def error_of(model: Fitted) -> float:
    return float(cross_validation(model, model.fit.held_out or model.nested, ""))


def permutation_test(model: Fitted, n_permutations: int, seed: int, n_jobs: int | None) -> PermutationTest:
    check_count("n_permutations", n_permutations, "permutations")
    if model.scheme is None:
        raise NirxError(
            "A permutation test compares cross-validated errors, and this model has none.",
            Remedy("Fit it with cross-validation", argument="cv", values=(10,)),
        )
    error = error_of(model)
    model.training.in_memory("A permutation test")

    def trial(number: int) -> float:
        training = shuffled(model.training, np.random.default_rng([seed, number]))
        return error_of(fit_targets(model.method, Folds(training, model.scheme)))

    errors = each(trial, range(n_permutations), "Shuffles", n_jobs)
    name = "rmsecv" if model.target.classes is None else "error_rate"
    return PermutationTest(error, xr.DataArray(errors, dims="shuffle", name=name), model.notes_on())
