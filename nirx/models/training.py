"""A calibration set as methods see it: spectra, their steps, and reference values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.chain import Chain, fit_chain, run_checked, run_matrix, unnamed
from nirx.core.errors import NirxError, Remedy, counted
from nirx.core.history import exclusions
from nirx.core.provenance import Provenance, provenance_of
from nirx.core.records import frozen, record
from nirx.core.results import simulation_attrs
from nirx.core.samples import Samples, is_missing
from nirx.core.steps import Step
from nirx.core.targets import Target
from nirx.models.standards import Standards
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import is_lazy
from nirx.numerics.transforms import Transform


@record("origin")
class Origin:
    """What a summary says about where the calibration spectra came from."""

    group: str | None = "specimen"
    n_missing: int = 0  # rows left out for want of a reference value
    excluded: tuple[tuple[str, str], ...] = ()
    simulated: bool = False
    notes: tuple[str, ...] = ()
    transfer: int | None = None  # the mark of a transfer that they had been through
    standards: Standards | None = None  # of that transfer
    provenance: Provenance | None = None

    def with_more(self, spectra: xr.DataArray, purpose: str) -> Origin:
        """After the model has learned from these too."""
        return replace(
            self,
            excluded=tuple(dict.fromkeys((*self.excluded, *exclusions(spectra)))),
            provenance=(self.provenance or Provenance()).joined(provenance_of(spectra).used_for(purpose)),
        )


@frozen
class Training:
    """`source` holds the spectra after the first `start` steps of `chain`; folds fit the rest again."""

    chain: Chain
    start: int
    source: MaybeLazy | None  # None if it was not saved
    samples: Samples
    target: Target
    origin: Origin
    seen: Array  # fingerprints, at the end of the chain, of these spectra and all that the steps learned from

    @classmethod
    def plain(cls, X: Array, axis: Axis, samples: Samples, target: Target) -> Training:
        """Of rows that have no steps behind them."""
        return cls(Chain(axis), 0, np.asarray(X, dtype=float), samples, target, Origin(), np.empty((0, 2)))

    def with_X(self, X: MaybeLazy) -> Training:
        """Spare `X` its work."""
        self.__dict__["X"] = self.source if self.start == len(self.chain) else X
        return self

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def spectra(self) -> MaybeLazy:
        if self.source is None:
            raise NirxError("This model was saved without its calibration spectra. Fit it again from them.")
        return self.source

    @cached_property
    def X(self) -> MaybeLazy:
        """The spectra after all the steps."""
        return run_matrix(self.tail, self.spectra)

    @cached_property
    def Y(self) -> Array:
        return self.target.encode(self.samples.columns)

    @cached_property
    def values(self) -> Array:
        """Y without any transform."""
        return self.Y if self.target.transform is None else self.target.reference(self.samples.columns)

    def transformed(self, transform: Transform) -> Training:
        if transform == self.target.transform:
            return self
        return replace(self, target=self.target.transformed(transform, self.samples.columns)).with_X(self.X)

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
    def scale(self) -> Array | float:
        """What puts the errors of several targets on one scale."""
        return np.nanstd(self.values, axis=0).clip(1e-300) if len(self.target.names) > 1 else 1.0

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
        return fit_chain(self.tail.steps, self.spectra[rows], done, self.samples.take(rows), in_fold=True)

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
        return replace(self, source=source, samples=samples, target=replace(self.target, names=names))

    def part(self, rows: Array) -> Training:
        """A calibration set that knows only these rows."""
        if self.target.is_binary and not np.ptp(self.Y[rows]):
            assert self.target.classes is not None
            raise NirxError(
                f"A fold holds out all of the class {str(self.target.classes[int(self.Y[rows[0], 0] < 0)])!r}, and "
                "leaves nothing to learn it from. Measure more specimens of it."
            )
        chain = Chain(self.chain.axis, self.chain.steps[: self.start] + self.refitted(rows).steps)
        return replace(self, chain=chain, source=self.spectra[rows], samples=self.samples.take(rows))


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
