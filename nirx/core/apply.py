"""Running steps on labelled spectra."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import xarray as xr

from nirx.core.chain import Chain, fit_chain
from nirx.core.history import (
    History,
    Source,
    check_conversions,
    entry,
    history_to_build_on,
    read_history,
    with_history,
)
from nirx.core.records import frozen
from nirx.core.rows import Rows
from nirx.core.samples import Samples
from nirx.core.steps import Step, describe
from nirx.numerics.arrays import Array


def unmasked(rows: Rows) -> Array | slice:
    """The rows that take part in learning: all but the masked pixels of an image."""
    if not rows.is_image:
        return slice(None)
    return np.flatnonzero(~np.asarray(np.isnan(rows.matrix).all(axis=1)))


def entering(steps: tuple[Step, ...], rows: Rows) -> tuple[Step, ...]:
    """Steps that are about to be fitted to these spectra. One that states the signal itself is believed."""
    check_conversions(rows, (step for step in steps if not getattr(step, "signal", None)))
    return tuple(step.in_axis_order(rows.order) for step in steps)


def fit_step(rows: Rows, done: Chain, step: Step, y: Array | None = None, group: str = "specimen") -> Chain:
    """Fit one step to spectra that have been through `done`. `y` stands in for a target that has no name."""
    (step,) = entering((step,), rows)
    if not (step.learns and step.reads_spectra):
        return fit_chain((step,), rows.matrix, done)
    used, samples = unmasked(rows), None
    X, numbers = rows.matrix[used], np.arange(rows.matrix.shape[0])[used]

    def name(row: int) -> str:
        return rows.name(numbers[row])

    if step.supervised:
        X, fingerprints = Chain(done.end).run(np.asarray(X), name)
        targets = (
            {} if y is None else {f"y{number}": column for number, column in enumerate(np.atleast_2d(y.T))}
        )
        columns = {key: column[used] for key, column in (rows.columns() | targets).items()}
        samples = Samples.of(columns, fingerprints, group, tuple(targets))
    return fit_chain((step,), X, done, samples, name)


def apply_step(spectra: xr.DataArray, step: Step) -> xr.DataArray:
    """Fit one step to these spectra, run it, and record it in their history."""
    rows = Rows(spectra)
    history = history_to_build_on(rows)
    return extended(rows, history, fit_step(rows, history.chain, step))


def extended(rows: Rows, history: History, more: Chain, channels: Array | None = None) -> xr.DataArray:
    values, fingerprints = more.run_rows(rows, channels)
    source = None
    if fingerprints is not None and history.source is not None:
        source = replace(history.source, fingerprints=fingerprints)
    elif (
        fingerprints is not None
        and history.chain.n_fixed == len(history.chain)
        and more.n_fixed == 0 < len(more)
    ):
        X = rows.matrix if channels is None else rows.matrix[:, channels]
        source = Source(X, np.arange(len(fingerprints)), fingerprints)
    result = rows.rebuild(values, more.end, rows.spectra.attrs)
    return with_history(result, history.chain.then(*more.steps), fingerprints, source)


def replay(spectra: xr.DataArray, chain: Chain) -> xr.DataArray:
    """Bring spectra to the end of a fitted chain. Nothing is learned from them."""
    rows = Rows(spectra)
    position, channels = entry(chain, rows)
    own, fixed = read_history(rows), chain.n_fixed
    if fixed < position and own.chain.n_fixed == len(own.chain):
        # A selector is run, not skipped, if all its channels are there: folds choose again from those.
        whole = rows.axis.find(chain.axes[fixed])
        position, channels = (position, channels) if whole is None else (fixed, whole)
    history = History(Chain(chain.axis, chain.steps[:position]), source=own.source)
    if position < fixed < len(chain):
        # Stop before the first step that learns: its input is what folds refit from.
        return replay(replay(spectra, Chain(chain.axis, chain.steps[:fixed])), chain)
    return extended(rows, history, chain.tails[position], channels)


def still_to_do(steps: tuple[Step, ...], done: Chain) -> tuple[Step, ...]:
    """The steps of a recipe, less those at its start that the spectra have just been through."""
    for count in range(min(len(steps), len(done)), 0, -1):
        if all(a.same_settings(b) for a, b in zip(steps, done.steps[-count:])):
            return steps[count:]
    return steps


@frozen
class StepList:
    """Steps in order. `fitted` is there when the first of them have already learned from spectra."""

    steps: tuple[Step, ...] = ()
    fitted: Chain | None = None

    def apply(self, spectra: xr.DataArray) -> xr.DataArray:
        """Preprocess spectra, as to see what a model sees.

        Fitted steps, such as those of `model.recipe`, use what they learned; others learn from these spectra.

        Parameters
        ----------
        spectra : xarray.DataArray
            Raw, or after the first of these steps, which are then not repeated.

        Returns
        -------
        xarray.DataArray
            The spectra after all the steps.

        Examples
        --------
        >>> import nirx
        >>> cal, test = nirx.datasets.load("tecator").nir.split("duplex")
        >>> cal.nir.msc().nir.recipe.apply(test).shape  # with the calibration's MSC reference
        (53, 100)
        """
        if self.fitted is None:
            rest = still_to_do(self.steps, read_history(Rows(spectra)).chain)
        else:
            spectra, rest = replay(spectra, self.fitted), self.steps[len(self.fitted) :]
        for step in rest:
            spectra = apply_step(spectra, step)
        return spectra

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, StepList)
            and len(self) == len(other)
            and all(a.same_settings(b) for a, b in zip(self, other))
        )

    def __hash__(self) -> int:
        return hash(tuple(step.verb for step in self))

    def __repr__(self) -> str:
        return "Recipe()" + (f".{describe(self.steps)}" if self.steps else "")
