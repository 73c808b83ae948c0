"""A fitted model. It carries its preprocessing, and says of each prediction how far to trust it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.apply import StepList, unmasked
from nirx.core.axes import Axis
from nirx.core.chain import Chain, rows_of, run_matrix
from nirx.core.errors import NirxError, Remedy, counted, listing, warn
from nirx.core.files import PathLike
from nirx.core.history import entry, past_selections
from nirx.core.records import record
from nirx.core.results import SIMULATED, Result, Summary, simulation_attrs
from nirx.core.rows import Rows
from nirx.core.samples import Samples
from nirx.core.steps import Kernel, describe
from nirx.models import adjustment, overlap, upkeep
from nirx.models.decision import Odds, rule_from
from nirx.models.evaluation import Evaluation, check_grouping
from nirx.models.held_out import CrossValidation, HeldOut
from nirx.models.method import Fit, Method
from nirx.models.mixed import check_untreated, treated_shape
from nirx.models.permutation import PermutationTest, permutation_test
from nirx.models.prediction import Limits, Variables, as_variables, behind_flags, class_labels, labelled
from nirx.models.targets import Columns, Target, comparable, has_reference, with_references
from nirx.models.training import Training
from nirx.models.transferred import limits_for, through_own_transfer
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy
from nirx.numerics.fingerprints import fingerprint
from nirx.numerics.groups import means
from nirx.sampling.folds import SavedFolds, Splitter

NESTED_IN_SUMMARY = 600  # with more spectra than this, showing a model does not start a nested search


def left_out(count: int) -> str:
    return f"Left out for want of a reference value: {counted(count, 'spectrum')}."


@record
class Model(Result):
    """What all models share. A model never changes: `refit` and `adjust` return a new one."""

    method: Method
    training: Training
    scheme: Any
    fit: Fit
    known_nested: HeldOut | None = None
    known_limits: Limits | None = None
    correction: Array | None = None  # offset and slope for each target, from `adjust`
    before: Chain | None = None  # a transfer from another instrument
    log: tuple[str, ...] = ()

    @classmethod
    def train(cls, method: Method, training: Training, scheme: Any) -> Self:
        return cls(method, training, scheme, method.fitted(training, scheme))

    # What the model is

    @property
    def target(self) -> Target:
        return self.training.target

    def __getitem__(self, name: str) -> Model:
        raise NirxError(
            "This is one model of all its targets; only targets with gaps get one each.",
            Remedy("Choose the target in its results", verb=f".sel(target={name!r})"),
        )

    @property
    def classes(self) -> Array | None:
        return self.target.classes

    @property
    def threshold(self) -> float:
        """Of two classes, the response above which the positive one is named."""
        return self.fit.rule.threshold if self.fit.rule is not None and self.target.is_binary else 0.0

    @cached_property
    def chain(self) -> Chain:
        own = self.training.chain.then(*self.fit.steps)
        return own if self.before is None else self.before.then(*own.steps)

    @property
    def axis(self) -> Axis:
        """The axis of the raw spectra that the model takes."""
        return self.chain.axis

    @property
    def recipe(self) -> StepList:
        """The fitted preprocessing."""
        return StepList(self.chain.steps, self.chain)

    @cached_property
    def X(self) -> Any:
        """The calibration spectra as the predictor sees them."""
        return run_matrix(Chain(self.training.chain.end, self.fit.steps), self.training.X)

    @property
    def seen(self) -> Array:
        """The fingerprints, after all the steps, of the spectra that the model has learned from."""
        return self.training.seen if self.fit.seen is None else self.fit.seen

    def on_calibration(self, function: Kernel) -> Array:
        end = self.chain.end
        return np.asarray(Chain(end).run_rows(rows_of(self.X, end), finish=function)[0])

    # How good it is

    @cached_property
    def cv(self) -> CrossValidation:
        """The held-out predictions with the chosen settings."""
        if self.fit.held_out is None:
            return self.nested
        searched = self.method.searches(self.training)
        title = "The search's own best score" if searched else "Cross-validation"
        notes = ("The best of many is too good for new samples: see model.nested.",) if searched else ()
        return self.cross_validation(self.fit.held_out, title, notes)

    @cached_property
    def nested(self) -> CrossValidation:
        """The error of the whole procedure, its choices included. Computed on first use."""
        return self.cross_validation(self.nested_held_out, "Nested cross-validation")

    @cached_property
    def nested_held_out(self) -> HeldOut:
        if self.scheme is None:
            raise NirxError(
                "This model was fitted without folds.", Remedy("For a held-out error, fit it", "cv", (10,))
            )
        if self.known_nested is not None:
            return self.known_nested
        return self.method.nest(self.training, self.scheme, getattr(self.method, "n_jobs", None))

    @property
    def has_nested(self) -> bool:
        return self.known_nested is not None or "nested_held_out" in self.__dict__

    @cached_property
    def held_out(self) -> HeldOut:
        """The rows behind the intervals and the outlier limits."""
        if self.scheme is None:
            # Without folds, leverage gives the distances that leaving each row out would roughly give.
            assessed = self.on_calibration(self.fit.predictor.assess)
            n_rows = len(assessed)
            assessed[:, -2:] /= np.maximum(1 - 1 / n_rows - assessed[:, -2:-1] / (n_rows - 1), 0.1) ** 2
            return HeldOut(np.arange(n_rows), assessed)
        if self.fit.held_out is None or self.method.needs_nesting(self.training):
            return self.nested_held_out
        return self.fit.held_out

    @cached_property
    def limits(self) -> Limits:
        """The 99% limits `t2` and `q`, and the half-width of the 95% interval."""
        return through_own_transfer(self.known_limits or Limits.of(self), self)

    @property
    def influence(self) -> xr.Dataset:
        """`t2`, `q` and `outlier` of each calibration spectrum, from when it was held out."""
        held_out = behind_flags(self)
        rows, codes = np.unique(held_out.rows, return_inverse=True)
        flags = self.limits.flags(means(held_out.assessed, codes))
        coords = {
            name: column for name, column in self.training.samples.coords(rows).items() if name not in flags
        }
        return xr.Dataset(as_variables(flags, ("sample",), ()), coords, self.training.simulation_attrs)

    @cached_property
    def calibration(self) -> Evaluation:
        """The model on its own calibration spectra. This flatters it: see `cv`."""
        assessed = self.on_calibration(self.fit.predictor.assess)
        predictions = self.beside_reference(self.decided(assessed[:, :-2]), self.training.samples)
        return Evaluation(
            predictions,
            self.target,
            self.training.samples.specimens,
            None,
            "Calibration fit",
            threshold=self.threshold,
        )

    @property
    def rmsec(self) -> Any:
        """The root mean square error of the calibration fit."""
        return self.calibration.rmsep

    def cross_validation(self, held_out: HeldOut, title: str, notes: tuple[str, ...] = ()) -> CrossValidation:
        samples = self.training.samples.take(held_out.rows)
        distances = {"t2": held_out.assessed[:, -2], "q": held_out.assessed[:, -1]}
        values = self.decided(held_out.response) | distances
        if self.classes is not None and held_out.scores is not None:
            values["predicted"] = self.classes[held_out.scores.argmax(axis=1)]
        predictions = self.beside_reference(values, samples)
        notes = (f"Folds: {held_out.scheme}.", *notes, *self.simulated_note)
        return CrossValidation(
            predictions, self.target, samples.specimens, None, title, notes, threshold=self.threshold
        )

    # Using it

    def run(self, rows: Rows, finish: Kernel | None, chain: Chain | None = None) -> tuple[Any, Array | None]:
        """Bring spectra to the end of the preprocessing, and then through `finish`."""
        chain = self.chain if chain is None else chain
        if self.before is not None and overlap.is_transferred(rows, self.before):
            chain = chain.tails[len(self.before)]
        position, channels = entry(chain, rows)
        if (
            position == past_selections(self.chain, 0)
            and chain is self.chain
            and self.treated_shape is not None
        ):
            check_untreated(rows, channels, self.treated_shape, chain)
        result, fingerprints = chain.tails[position].run_rows(rows, channels, finish)
        return result.reshape(*rows.shape, result.shape[-1]), fingerprints

    @cached_property
    def treated_shape(self) -> Array | None:
        predictor = self.fit.predictor
        mean = getattr(getattr(predictor, "space", predictor), "x_mean", None)
        return None if mean is None else treated_shape(mean, self.chain.tails[past_selections(self.chain, 0)])

    def assess(self, spectra: xr.DataArray) -> Any:
        return self.run(Rows(spectra), self.fit.predictor.assess)[0]

    def decided(self, response: Any, masked: Any = None) -> Variables:
        if self.classes is None:
            return {"predicted": response}
        rule = self.fit.rule
        positions = self.target.decide(response) if rule is None else rule.scores(response).argmax(axis=-1)
        winner = class_labels(self.classes, positions, masked)
        return {"predicted": winner, "response": response.max(axis=-1)}

    def outcome(self, assessed: Any, is_image: bool, limits: Limits) -> Variables:
        response, t2 = assessed[..., :-2], assessed[..., -2]
        if self.correction is not None:
            response = self.correction[0] + self.correction[1] * response
        values = self.decided(response, np.isnan(t2) if is_image else None)
        return values | (limits.around(response, t2) if self.classes is None else {}) | limits.flags(assessed)

    def predict(self, spectra: xr.DataArray) -> xr.DataArray:
        """A value or class for each spectrum, raw or after all or the first of this model's steps.

        Its coordinates are `outlier`, `t2` and `q`; for values `lower`, `upper` and `out_of_range`; for
        classes `response`.
        """
        rows = Rows(spectra)
        assessed, _ = self.run(rows, self.fit.predictor.assess)
        attrs = {"target": repr(self.target)} | simulation_attrs(bool(self.notes_on(spectra)))
        return labelled(
            self.outcome(assessed, rows.is_image, limits_for(self, spectra)), rows, self.target.names, attrs
        )

    @property
    def has_probabilities(self) -> bool:
        return self.classes is not None and self.method.discriminates and self.scheme is not None

    def probabilities(self, spectra: xr.DataArray) -> xr.DataArray:
        """The probability of each `class`, if all are equally common, calibrated on held-out specimens.

        It is among the model's classes only: see the coordinate `outlier` for spectra that are of none.
        """
        if self.classes is None or not self.method.discriminates:
            raise NirxError("Only a model that chooses among classes has probabilities. Use predict.")
        if self.scheme is None:
            raise NirxError(
                "Probabilities come from held-out specimens.", Remedy("Fit the model", "cv", (10,))
            )
        rows, odds = Rows(spectra), self.odds

        def finish(X: Array) -> Array:
            assessed = self.fit.predictor.assess(X)
            return np.hstack([odds(assessed[:, :-2]), assessed[:, -2:]])

        found = self.run(rows, finish)[0]
        attrs = {"priors": "equal"} | simulation_attrs(bool(self.notes_on(spectra)))
        coords = rows.coords.to_dataset().drop_vars("class", errors="ignore").coords
        result = xr.DataArray(found[..., :-2], coords, (*rows.dims, "class"), "probability", attrs)
        outlier = limits_for(self, spectra).flags(found)["outlier"]
        return result.assign_coords({"class": self.classes, "outlier": (rows.dims, outlier)})

    @cached_property
    def odds(self) -> Odds:
        rule, held_out = self.fit.rule, self.least_flattered
        if rule is None:
            rule, held_out = rule_from(held_out, self.training)
        return Odds.of(rule, held_out, self.training)

    @property
    def least_flattered(self) -> HeldOut:
        """The nested rows, since even the choice of a rank lends skill to noise; if they cannot be had, the plain."""
        if self.has_nested or self.training.source is not None:
            with suppress(NirxError):  # a class may be too small to split twice
                return self.nested_held_out
        return self.held_out

    def evaluate(self, spectra: xr.DataArray, by: str | None = None, target: Any = None) -> Evaluation:
        """Compare predictions with reference values: those of the model's own target, or of `target`."""
        rows = Rows(spectra)
        names = self.target.names
        columns = self.references(rows, target)
        check_grouping(columns, by)
        assess = self.fit.predictor.assess
        found = np.asarray(self.run(rows, lambda X: np.hstack([assess(X), fingerprint(X)]))[0])
        found = found.reshape(-1, found.shape[-1])
        numbers = np.arange(len(found))[unmasked(rows)]
        used = numbers[has_reference(columns, names)[numbers]]
        assessed, fingerprints = found[used, :-2], found[used, -2:]
        samples = Samples.of({name: column[used] for name, column in columns.items()}, fingerprints)
        notes = [*self.notes_on(spectra), *self.unknown_classes(samples)]
        if len(used) < len(numbers):
            notes.append(left_out(len(numbers) - len(used)))
        if (known := overlap.overlapping(self, rows, used, samples, fingerprints)).any():
            notes.append(
                f"{known.sum()} of {len(used)} spectra ({listing(samples['sample'][known], most=3)}) are of "
                "specimens that the model or its steps learned from, so these figures may be too good."
            )
            warn(
                notes[-1],
                Remedy("Split before preprocessing and choosing bands, and test on other specimens"),
            )
        predictions = self.beside_reference(self.outcome(assessed, False, limits_for(self, spectra)), samples)
        return Evaluation(
            predictions,
            self.target,
            samples.specimens,
            by,
            "Evaluation",
            tuple(notes),
            int(known.sum()),
            self.threshold,
        )

    @property
    def other_ways(self) -> tuple[Remedy, ...]:
        """What to do if one of several targets has too few reference values."""
        return ()

    def references(self, rows: Rows, target: Any) -> Columns:
        """The metadata of new spectra, with their reference values."""
        return with_references(rows, target, self.target.names)

    def can_learn(self, columns: Columns) -> Array:
        """A mask of the rows that `refit` adds."""
        return has_reference(columns, self.target.names)

    def unknown_classes(self, samples: Samples) -> list[str]:
        if self.classes is None:
            return []
        unknown = np.setdiff1d(*comparable(self.target.reference(samples.columns), self.classes))
        return [f"The model has no class {listing(unknown)}, so those spectra count as wrong."] * bool(
            len(unknown)
        )

    def beside_reference(self, values: Variables, samples: Samples) -> xr.Dataset:
        values = {"reference": self.target.reference(samples.columns)} | values
        variables = as_variables(values, ("sample",), self.target.names)
        coords = {name: column for name, column in samples.coords().items() if name not in variables}
        return xr.Dataset(variables, coords, self.training.simulation_attrs)

    # Testing it and keeping it right

    def permutation_test(
        self, n_permutations: int = 99, seed: int = 0, n_jobs: int | None = None
    ) -> PermutationTest:
        """Repeat the whole procedure on shuffled reference values, to see whether the model beats chance."""
        return permutation_test(self, n_permutations, seed, n_jobs)

    def validate(
        self, test: xr.DataArray, lab_error: Any = None, alpha: float = 0.05, target: Any = None
    ) -> Any:
        """Test bias, SEP and slope on new specimens. `lab_error` is the laboratory's standard error."""
        from nirx.validation.checks import validate

        return validate(self, test, lab_error, alpha, target)

    def adjust(self, check: xr.DataArray, slope: bool | None = None, target: Any = None) -> Self:
        """Correct the bias on check specimens, and the slope if `slope` is True or the data demand it."""
        return adjustment.adjust(self, check, slope, target)

    def refit(self, more: xr.DataArray, target: Any = None, cv: Any = None) -> Self:
        """The same procedure on the calibration spectra and these together; with other folds if `cv` is given."""
        return upkeep.refit(self, more, target, cv)

    def choose(self, spectra: xr.DataArray, n: int) -> xr.DataArray:
        """The `n` specimens worth sending to the laboratory: the farthest from those known, in order."""
        return upkeep.choose(self, spectra, n)

    def with_transfer(self, transfer: Any, keep_adjustment: bool | None = None) -> Self:
        """The model for the other instrument of a transfer: it takes that instrument's raw spectra."""
        return upkeep.with_transfer(self, transfer, keep_adjustment)

    # Files

    def report(self, path: PathLike, test: xr.DataArray | None = None, lab_error: Any = None) -> None:
        """Write one HTML file with the data, the recipe, the figures and `validate(test, lab_error)`."""
        from nirx import plots

        plots.report(self, path, test, lab_error)

    def export(self, path: PathLike) -> None:
        """Write a linear model's steps, intercept and coefficients as CSV or Excel."""
        from nirx.io.coefficients import export

        export(self, path)

    def save(self, path: PathLike, spectra: bool = True) -> None:
        """Write a netCDF file. `spectra=False` leaves out the calibration spectra, which `refit` needs."""
        from nirx.io import saved

        saved.save(self.for_saving(spectra), path)

    def for_saving(self, spectra: bool) -> Self:
        training, limits = self.training, self.limits
        searched = self.scheme is not None and self.method.searches(training)
        nested = self.nested_held_out if self.has_nested or (searched and not spectra) else None
        if self.has_probabilities and (not spectra or is_lazy(training.source)):
            nested = self.least_flattered
        scheme = self.scheme
        # Another library's splitter is code, but its folds are data.
        if not isinstance(scheme, Splitter | SavedFolds | None):
            scheme = SavedFolds.of(training.folds(scheme), len(training), repr(scheme))
        if not spectra or is_lazy(training.source):
            training = replace(training, source=None)
        return replace(self, training=training, scheme=scheme, known_nested=nested, known_limits=limits)

    # Showing it

    @property
    def simulated_note(self) -> tuple[str, ...]:
        return (SIMULATED,) if self.training.origin.simulated else ()

    def notes_on(self, spectra: xr.DataArray) -> tuple[str, ...]:
        if "simulated" in spectra.attrs:
            return (SIMULATED,)
        return ("The model was calibrated on simulated spectra.",) if self.simulated_note else ()

    def settings(self) -> dict[str, Any]:
        """What was chosen or given, for the summary."""
        return {}

    def errors(self) -> dict[str, str]:
        if self.scheme is None:
            return {"cross-validation": "none, so predictions have no intervals"}
        if not self.method.searches(self.training):
            return {"cross-validation": self.cv.headline(), "folds": self.held_out.scheme}
        ready = self.has_nested or len(self.training) <= NESTED_IN_SUMMARY
        nested = self.nested.headline() if ready else "model.nested computes it"
        return {"for new samples (nested)": nested, "the search's own best score": self.cv.headline()}

    def summary(self) -> Summary:
        training, origin = self.training, self.training.origin
        facts: dict[str, Any] = {
            "spectra": f"{len(training)}, of {training.samples.n_specimens} specimens",
            "axis": repr(self.chain.end),
            "preprocessing": describe(self.chain.steps),
        }
        if self.classes is not None:
            facts["classes"] = listing(self.classes, most=12) + (
                " (positive)" if self.target.is_binary else ""
            )
        notes = [*self.simulated_note, *origin.notes, *self.log]
        if origin.n_missing:
            notes.append(left_out(origin.n_missing))
        if origin.excluded:
            notes.append(f"Excluded: {listing(label for label, _ in origin.excluded)}.")
        if origin.group is not None and (twins := overlap.twins_within(training)).any():
            notes.append(
                f"{twins.sum()} spectra ({listing(training.samples['sample'][twins], 3)}) seem to be replicates "
                "under different ids, so the error may be too good. Give each its specimen's name."
            )
        if origin.group is None:
            notes.append(
                "With group=None, replicates fall on both sides of a fold: the error may be too good."
            )
        elif origin.group != "specimen":
            facts["held out together"] = f"{origin.group} ({training.samples.n_groups} groups)"
        title = self.method.title + (f" for {self.target}" if self.target.names else "")
        return Summary(title, facts | self.settings() | self.errors(), None, tuple(notes))

    def to_dataframe(self) -> pd.DataFrame:
        """Reference and held-out prediction for each calibration spectrum; without folds, the fit."""
        return (self.calibration if self.scheme is None else self.cv).predictions.to_dataframe()
