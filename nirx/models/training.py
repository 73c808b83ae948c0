"""A calibration set as models see it, and how folds fit its preprocessing again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from nirx.core.apply import StepList, entering, still_to_do, unmasked
from nirx.core.axes import Axis
from nirx.core.chain import Chain, fit_chain, run_checked, run_matrix, unnamed
from nirx.core.errors import NirxError, Remedy, counted
from nirx.core.history import REPLICATES, History, Source, history_to_build_on, transfer_checksum
from nirx.core.records import record
from nirx.core.results import simulation_attrs
from nirx.core.rows import Rows
from nirx.core.samples import Samples, is_missing
from nirx.core.steps import Step, describe
from nirx.models.mixed import unlike_rows
from nirx.models.standards import Standards
from nirx.models.targets import Target, has_reference, with_target
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy
from nirx.numerics.fingerprints import find
from nirx.numerics.groups import Fold, first_rows
from nirx.numerics.latent import Rescaling
from nirx.preprocessing import MSC, Center
from nirx.sampling.folds import make_folds
from nirx.sampling.rows import exclusions


@record
class Origin:
    """What a summary says about where the calibration spectra came from."""

    group: str | None = "specimen"
    n_missing: int = 0  # rows left out for want of a reference value
    excluded: tuple[tuple[str, str], ...] = ()
    simulated: bool = False
    notes: tuple[str, ...] = ()
    transfer: int | None = None  # the mark of a transfer that they had been through
    standards: Standards | None = None  # of that transfer


@record
class Training:
    """`source` holds the spectra after the first `start` steps of `chain`; folds fit the rest again."""

    chain: Chain
    start: int
    source: Any
    samples: Samples
    target: Target
    origin: Origin
    seen: Array  # fingerprints, at the end of the chain, of these spectra and all that the steps learned from

    @classmethod
    def of(
        cls,
        spectra: xr.DataArray,
        target: Any,
        describe_target: Callable[[dict[str, Array], tuple[str, ...]], Target] | None,
        recipe: Any = None,
        group: str | None = "specimen",
    ) -> Training:
        rows = Rows(spectra)
        history = history_to_build_on(rows)
        columns, names = with_target(rows, target) if describe_target else (rows.columns(), ())
        numbers = np.arange(len(columns["sample"]))[unmasked(rows)]
        used = numbers[has_reference(columns, names)[numbers]]
        columns = {name: column[used] for name, column in columns.items()}
        X = rows.matrix if len(used) == rows.matrix.shape[0] else rows.matrix[used]

        def name(row: int) -> str:
            return rows.name(used[row])

        steps = entering(still_to_do(steps_of(recipe), history.chain), rows)
        fixed = fit_chain(steps[: n_settled(history.chain, steps)], X, history.chain, name=name)
        done = history.chain.then(*fixed.steps)
        X, fingerprints = run_checked(fixed, X, name)
        samples = Samples.of(columns, fingerprints, group)
        check_enough(samples)
        goal = describe_target(columns, names) if describe_target else Target()
        samples = replace(samples, targets=names, task=goal.task)
        source, start, notes = source_of(done, history.source, X, fingerprints, used, samples)
        if not rows.is_image:  # its background is another population by nature
            notes += unlike_rows(source, samples)
        if REPLICATES in spectra.attrs:
            notes += (str(spectra.attrs[REPLICATES]),)
        origin = Origin(
            group,
            len(numbers) - len(used),
            exclusions(spectra),
            "simulated" in spectra.attrs,
            notes,
            transfer_checksum(spectra),
            Standards.carried_by(spectra),
        )
        source = (
            source.copy() if source is rows.matrix and not rows.is_lazy else source
        )  # the user's own array
        training = cls(done, start, source, samples, goal, origin, fingerprints).with_X(X)
        return training.then(steps[len(fixed) :], name).also_seen(history, len(used))

    @classmethod
    def plain(cls, X: Array, axis: Axis, samples: Samples, target: str | None, task: str | None) -> Training:
        """For a step that learns from reference values: those of `target`, or else the model's."""
        names, task = ((target,), task) if target else (samples.targets, task or samples.task)
        if not names:
            raise NirxError(
                "Choosing bands needs reference values. Give the step a target=, or the recipe to a model."
            )
        used = np.flatnonzero(has_reference(samples.columns, names))
        samples = samples.take(used)
        goal = Target.of(samples.columns, names, task)
        return cls(
            Chain(axis), 0, np.asarray(X[used], dtype=float), samples, goal, Origin(), np.empty((0, 2))
        ).complete()

    def with_X(self, X: Any) -> Training:
        """Spare `X` its work."""
        self.__dict__["X"] = self.source if self.start == len(self.chain) else X
        return self

    def also_seen(self, history: History, n_used: int) -> Training:
        """Add the spectra that steps learned from and the model does not."""
        others, done, seen = history.source, history.chain, [self.seen]
        if others is not None and len(others.X) > n_used:
            seen.append(self.chain.tails[done.n_fixed].run(others.X, masks=True)[1])
        if (
            history.known is not None
            and done.n_fixed < len(done) == len(self.chain)
            and len(history.known) > n_used
        ):
            seen.append(history.known)  # after averaging, the steps on the source only nearly give these
        return replace(self, seen=np.concatenate(seen)).with_X(self.X)

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def X(self) -> Any:
        """The spectra after all the steps."""
        if self.source is None:
            raise NirxError("This model was saved without its calibration spectra. Fit it again from them.")
        return run_matrix(self.tail, self.source)

    @cached_property
    def Y(self) -> Array:
        return self.target.encode(self.samples.columns)

    @property
    def simulation_attrs(self) -> dict[str, str]:
        return simulation_attrs(self.origin.simulated)

    @property
    def tail(self) -> Chain:
        return self.chain.tails[self.start]

    @property
    def is_supervised(self) -> bool:
        return any(step.supervised or (step.learns and not step.reads_spectra) for step in self.tail.steps)

    def with_fixed_bands(self) -> Training:
        """For folds that need not choose bands again, such as a search's own: nested ones give its error."""
        return replace(self, start=len(self.chain), source=self.X) if self.is_supervised else self

    def in_memory(self, verb: str) -> Array:
        if is_lazy(self.X):
            raise NirxError(
                f"{verb} needs the spectra in memory.", Remedy("Load them, or some,", verb="da.compute()")
            )
        return np.asarray(self.X, dtype=float)

    @cached_property
    def classes(self) -> Array:
        """The position of each row's class."""
        return self.target.decide(self.Y)

    @property
    def n_classes(self) -> int:
        return 0 if self.target.classes is None else len(self.target.classes)

    @cached_property
    def n_effective(self) -> float:
        """The number of specimens; for the mean over classes, as many as would give it the same precision."""
        if not self.n_classes:
            return self.samples.n_specimens
        counts = np.bincount(self.classes[first_rows(self.samples.specimens)])
        return np.count_nonzero(counts) ** 2 / float(np.sum(1 / counts[counts > 0]))

    def weights(self, held_out: Array, balanced: bool | None = None) -> Array:
        """What each row counts, each time that it is held out, in a mean error. Classes count alike."""
        if not (self.target.decision == "lda" if balanced is None else balanced):
            return np.full(len(self), 1 / len(held_out))
        counts = np.bincount(self.classes[held_out], minlength=self.n_classes)
        return 1 / (np.maximum(counts, 1) * np.count_nonzero(counts))[self.classes]

    def squared_error(self, response: Array, rows: Array) -> Array:
        """Of the coded response. For classes it is smoother than the error rate, and so breaks ties."""
        Y = self.Y[rows].reshape(len(rows), *[1] * (response.ndim - 2), -1)
        error = (response - Y) / self.scale
        return np.vecdot(error, error) / Y.shape[-1]

    @cached_property
    def scale(self) -> Array | float:
        """What puts the errors of several targets on one scale."""
        return np.nanstd(self.Y, axis=0).clip(1e-300) if len(self.target.names) > 1 else 1.0

    def folds(self, scheme: Any) -> list[Fold]:
        is_classes = self.target.classes is not None
        y = self.target.reference(self.samples.columns) if self.target.names else None
        y = y[:, 0] if y is not None and y.shape[1:] == (1,) else y
        if is_classes and scheme is not None and y is not None and 1 < len(set(y)) >= self.samples.n_groups:
            raise NirxError(
                "Each class is one specimen or one group, so no fold could learn the class that it holds out.",
                Remedy("Measure more specimens, or hold out another group", argument="group"),
            )
        return make_folds(scheme, self.samples, self.X, y, is_classes)

    def then(self, steps: tuple[Step, ...], name: Callable[[int], str] = unnamed) -> Training:
        """The same spectra after more steps."""
        training = self
        n_fixed = n_settled(self.chain, steps)
        for some, fixed in ((steps[:n_fixed], True), (steps[n_fixed:], False)):
            if some:
                more = fit_chain(some, training.X, training.chain, training.samples, name)
                X, fingerprints = run_checked(more, training.X, name)
                chain = training.chain.then(*more.steps)
                if training.start == len(training.chain) and fixed:
                    training = replace(training, start=len(chain), source=X)
                training = replace(training, chain=chain, seen=fingerprints).with_X(X)
        return training

    def refitted(self, rows: Array) -> Chain:
        """The steps after `start`, as learned from these rows alone."""
        if not self.tail.steps:
            return self.tail
        done = Chain(self.chain.axis, self.chain.steps[: self.start])
        return fit_chain(self.tail.steps, self.source[rows], done, self.samples.take(rows), in_fold=True)

    def only(self, name: str) -> Training:
        """For one of several targets, from the rows that have it."""
        return self.subset(np.flatnonzero(~is_missing(self.samples[name])), (name,))

    def complete(self) -> Training:
        """The rows that have every target. One set of bands for all of them is chosen from those."""
        rows = np.flatnonzero(np.isfinite(self.Y).all(axis=1))
        if len(rows) == len(self):
            return self
        origin = replace(self.origin, n_missing=self.origin.n_missing + len(self) - len(rows))
        return replace(self.subset(rows, self.target.names), origin=origin)

    def subset(self, rows: Array, names: tuple[str, ...]) -> Training:
        samples = replace(self.samples.take(rows), targets=names)
        check_enough(samples)
        source = None if self.source is None else self.source[rows]
        return replace(self, source=source, samples=samples, target=Target(names))

    def part(self, rows: Array) -> Training:
        """A calibration set that knows only these rows."""
        if self.target.is_binary and not np.ptp(self.Y[rows]):
            assert self.target.classes is not None
            raise NirxError(
                f"A fold holds out all of the class {str(self.target.classes[int(self.Y[rows[0], 0] < 0)])!r}, and "
                "leaves nothing to learn it from. Measure more specimens of it."
            )
        chain = Chain(self.chain.axis, self.chain.steps[: self.start] + self.refitted(rows).steps)
        return replace(self, chain=chain, source=self.source[rows], samples=self.samples.take(rows))

    def by_fold(self, folds: list[Fold]) -> Iterator[tuple[Any, list[Fold]]]:
        """All the spectra as preprocessed for some folds, and those folds. For models that centre X."""
        if all(isinstance(step, Center) for step in self.tail.steps):
            yield self.X, folds
        else:
            for fold in folds:
                yield run_matrix(self.refitted(fold.train(len(self))), self.source), [fold]

    def rescaling(self) -> Rescaling | None:
        """The shortcut for MSC in folds, where only linear steps follow it."""
        if not self.tail.steps or is_lazy(self.source):
            return None
        first, after = self.tail.steps[0], self.tail.tails[1]
        if type(first) is not MSC or first.learned is None or not all(step.linear for step in after.steps):
            return None
        reference = first.learned
        middle, flat = after.apply(np.stack([reference, np.full_like(reference, reference.mean())]))
        shapes = self.source - self.source.mean(axis=1, keepdims=True, dtype=float)
        slopes = shapes @ reference / np.sum((reference - reference.mean()) ** 2)

        def scales(train: Array) -> Array:
            own = train @ shapes / train.sum(axis=1, keepdims=True)
            return slopes * np.vecdot(own, own)[:, None] / (own @ shapes.T)

        return Rescaling(np.vstack([self.X - middle, middle - flat]), scales)


def check_enough(samples: Samples) -> None:
    if (count := samples.n_specimens if len(samples) else 0) < 3:
        raise NirxError(
            f"A model cannot learn from {counted(count, 'specimen')}: too few. "
            "Measure at least 3, and for a useful one dozens. Replicates and identical spectra count as one."
        )


def n_settled(done: Chain, steps: tuple[Step, ...]) -> int:
    """How many of these steps are done once, for all folds."""
    every = (*done.steps, *steps)
    needed = [step.needs_source_after(every[:at]) for at, step in enumerate(steps, len(done)) if step.learns]
    return max(min(needed, default=len(every)) - len(done), 0)


def steps_of(recipe: Any) -> tuple[Step, ...]:
    if not isinstance(recipe, StepList | None):
        raise NirxError(f"recipe= takes a Recipe, such as nirx.Recipe().snv(), not {recipe!r}.")
    return () if recipe is None else recipe.steps


def source_of(
    done: Chain, kept: Source | None, X: Any, fingerprints: Array, used: Array, samples: Samples
) -> tuple[Any, int, tuple[str, ...]]:
    """What folds start from, after how many steps, and a note if they cannot refit a step."""
    learners = tuple(step for step in done.steps if step.learns)
    if not learners:
        return X, len(done), ()
    if kept is not None:
        source = kept.X[kept.rows[used]]
        # The source is the user's own array, and may have been changed in place since.
        with suppress(NirxError):
            if kept.averaged or (find(done.tails[done.n_fixed].run(source)[1], fingerprints) >= 0).all():
                return source, done.n_fixed, ()
    if any(step.supervised or step.has_seen(samples).any() for step in learners):
        raise NirxError(
            f"{describe(learners)} has seen the reference values, and the spectra from before it are gone, so "
            "cross-validation would be too good.",
            Remedy(
                "Start from the raw spectra, and pass the steps, such as Recipe().ipls(),", argument="recipe"
            ),
        )
    if not (learners := tuple(step for step in learners if step.reads_spectra)):
        return X, len(done), ()
    note = f"Folds kept the fitted reference of {describe(learners)}, as the spectra from before it are gone."
    return X, len(done), (note,)
