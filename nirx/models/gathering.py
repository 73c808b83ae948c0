"""From labelled spectra to a calibration set."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import xarray as xr

from nirx.core.apply import StepList, entering, still_to_do, unmasked
from nirx.core.chain import Chain, fit_chain, run_checked
from nirx.core.errors import NirxError, Remedy
from nirx.core.history import REPLICATES, History, Source, exclusions, history_to_build_on, transfer_checksum
from nirx.core.provenance import provenance_of
from nirx.core.rows import Rows
from nirx.core.samples import Samples
from nirx.core.steps import Step, describe
from nirx.core.targets import Columns, Target, TargetLike, has_reference, with_target
from nirx.core.units import units_of
from nirx.models.mixed import unlike_rows
from nirx.models.standards import Standards
from nirx.models.training import Origin, Training, check_enough, n_settled
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.fingerprints import find


def gather(
    spectra: xr.DataArray,
    target: TargetLike | None,
    describe_target: Callable[[Columns, tuple[str, ...]], Target] | None,
    recipe: StepList | None = None,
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
    goal = replace(goal, units=units_of(spectra, names) if goal.classes is None else ())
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
        provenance_of(spectra, names),
    )
    if source is rows.matrix and not rows.is_lazy:  # the user's own array
        source = source.copy()
    training = Training(done, start, source, samples, goal, origin, fingerprints).with_X(X)
    return with_all_seen(training.then(steps[len(fixed) :], name), history, len(used))


def with_all_seen(training: Training, history: History, n_used: int) -> Training:
    """Add the spectra that steps learned from and the model does not."""
    others, done, seen = history.source, history.chain, [training.seen]
    if others is not None and len(others.X) > n_used:
        seen.append(training.chain.tails[done.n_fixed].run(others.X, masks=True)[1])
    known = history.known
    if known is not None and done.n_fixed < len(done) == len(training.chain) and len(known) > n_used:
        seen.append(known)  # after averaging, the steps on the source only nearly give these
    return replace(training, seen=np.concatenate(seen)).with_X(training.X)


def steps_of(recipe: object) -> tuple[Step, ...]:
    if not isinstance(recipe, StepList | None):
        raise NirxError(f"recipe= takes a Recipe, such as nirx.Recipe().snv(), not {recipe!r}.")
    return () if recipe is None else recipe.steps


def source_of(
    done: Chain, kept: Source | None, X: MaybeLazy, fingerprints: Array, used: Array, samples: Samples
) -> tuple[MaybeLazy, int, tuple[str, ...]]:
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
