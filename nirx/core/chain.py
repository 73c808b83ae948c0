"""Fitted steps, and how they are run on a matrix of spectra."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.errors import NirxError, Remedy
from nirx.core.records import is_foreign, record
from nirx.core.rows import Rows
from nirx.core.samples import Samples
from nirx.core.steps import Kernel, Step
from nirx.numerics.arrays import Array, MaybeLazy, read_only
from nirx.numerics.blocks import is_lazy, map_rows
from nirx.numerics.fingerprints import fingerprint

MASK = Remedy("Mask it", verb="da.where(...)")
LEAVE_OUT = Remedy("Scan it again, or leave it out", verb="da.nir.exclude(ids, reason=...)")
NO_RESULT = "is flat, or too extreme for this model to give a finite result"
JOINED_BADLY = (
    Remedy("If spectra on different grids were joined, join them", verb="nirx.concat([a, b])"),
    Remedy("Where the grids differ by more than rounding, first use one", verb="b.nir.resample(a)"),
)


def unnamed(row: int) -> str:
    return "A spectrum"


@record("recipe")
class Chain:
    """Fitted steps and the axis of the spectra that enter the first."""

    axis: Axis
    steps: tuple[Step, ...] = ()

    def __len__(self) -> int:
        return len(self.steps)

    def __getstate__(self) -> dict[str, object]:
        return {"axis": self.axis, "steps": self.steps}  # the cached kernels are closures

    @cached_property
    def axes(self) -> list[Axis]:
        """The axis before each step, and after the last."""
        axes = [self.axis]
        for step in self.steps:
            axes.append(step.axis_after(axes[-1]))
        return axes

    @cached_property
    def kernels(self) -> list[Kernel]:
        for step in self.steps:
            step.check_unchanged()
        return [step.kernel(axis) for step, axis in zip(self.steps, self.axes)]

    @cached_property
    def tails(self) -> list[Chain]:
        """What is left to do after 0, 1, 2... steps."""
        return [Chain(axis, self.steps[done:]) for done, axis in enumerate(self.axes)]

    @property
    def end(self) -> Axis:
        return self.axes[-1]

    @property
    def n_fixed(self) -> int:
        """How many steps come before the first that learns."""
        return next((done for done, step in enumerate(self.steps) if step.learns), len(self))

    def then(self, *steps: Step) -> Chain:
        return Chain(self.axis, (*self.steps, *steps))

    def apply(self, X: Array) -> Array:
        """The steps on one block of float64 rows, unchecked."""
        for step, kernel, axis in zip(self.steps, self.kernels, self.axes[1:]):
            wanted, X = (len(X), len(axis)), kernel(X)
            if np.shape(X) != wanted:
                raise NirxError(
                    f"{step!r} gave the shape {np.shape(X)}, where {wanted} was due.",
                    Remedy("Return a row for each spectrum, and state other channels", verb="axis_after"),
                )
        return X

    def run(
        self,
        X: Array,
        name: Callable[[int], str] = unnamed,
        masks: bool = False,
        channels: Array | None = None,
        finish: Kernel | None = None,
    ) -> tuple[Array, Array]:
        """The processed rows, or `finish` of them, and their fingerprints.

        A row that does not come out finite is an error; with `masks`, unless it was wholly missing.
        `channels` picks the columns of X that make up this chain's axis.
        """
        self.kernels  # noqa: B018  (built once, before threads ask for them)

        def work(block: Array) -> tuple[Array, ...]:
            block = self.apply(read_only(block) if channels is None else block.take(channels, axis=1))
            return finish(block) if finish else block, fingerprint(block)

        if self.steps or finish or channels is not None:
            result, fingerprints = map_rows(work, X)
        else:
            result, (fingerprints,) = X, map_rows(lambda block: (fingerprint(block),), X)
        is_whole = np.isfinite(fingerprints[:, 0])
        for row in np.flatnonzero(~(is_whole & np.isfinite(result).all(axis=1) if finish else is_whole)):
            if not (masks and np.isnan(X[row]).all()):
                spectrum = X[row] if channels is None else X[row, channels]
                fault = NO_RESULT if is_whole[row] else self.fault(spectrum.astype(float)[None])
                raise NirxError(
                    f"{name(int(row))} {fault}.",
                    *(JOINED_BADLY if np.isnan(spectrum).mean() > 0.05 else ()),
                    MASK if masks else LEAVE_OUT,
                )
        return result, fingerprints

    def run_rows(
        self, rows: Rows, channels: Array | None = None, finish: Kernel | None = None
    ) -> tuple[MaybeLazy, Array | None]:
        """`run` for labelled spectra. Lazy spectra give a lazy result and no fingerprints."""
        if not is_lazy(values := rows.values):
            return self.run(rows.matrix, rows.name, rows.is_image, channels, finish)
        masks, shape, dims = rows.is_image, rows.shape, rows.dims
        with np.errstate(all="ignore"):
            blank = np.zeros((1, len(self.end)))
            width = (finish(blank) if finish else blank).shape[1]

        def work(chunk: Array, block_info: Any = None) -> Array:
            def name(row: int) -> str:
                corner = [start for start, _ in block_info[0]["array-location"]]
                place = np.unravel_index(row, chunk.shape[:-1])
                return "The spectrum at position " + ", ".join(
                    f"{d}={a + b}" for d, a, b in zip(dims, corner, place)
                )

            result, _ = self.run(chunk.reshape(-1, chunk.shape[-1]), name, masks, channels, finish)
            return np.asarray(result, dtype=float).reshape(*chunk.shape[:-1], width)

        chunks = (*values.chunks[: len(shape)], (width,))
        return values.map_blocks(work, chunks=chunks, meta=np.empty((0,) * len(chunks))), None

    def fault(self, spectrum: Array) -> str:
        """Why this one spectrum does not come out finite."""
        axis = self.end
        for step, kernel, before in zip(self.steps, self.kernels, self.axes):
            finite = np.isfinite(spectrum).all()
            if not finite and step.channels(before) is None:
                axis = before
                break
            with np.errstate(all="ignore"):
                spectrum = kernel(spectrum)
            if finite and not np.isfinite(spectrum).all():
                return f"{step.trouble}, so {step!r} cannot treat it"
        return missing_values(spectrum[0], axis)


def missing_values(spectrum: Array, axis: Axis) -> str:
    bad = axis.values[~np.isfinite(spectrum)]
    if not len(bad):
        return "has values too large to compute with"
    place = f"{bad[0]:g} {axis.unit}".strip() + (f" and {len(bad) - 1} more channels" if len(bad) > 1 else "")
    return f"has a missing or infinite value at {place}, which could be cut out by selecting bands first"


def fit_chain(
    steps: tuple[Step, ...],
    X: MaybeLazy,
    done: Chain,
    samples: Samples | None = None,
    name: Callable[[int], str] = unnamed,
    in_fold: bool = False,
) -> Chain:
    """Fit each step to the rows of X, which have been through `done`, as the steps before it leave them."""
    chain, behind = Chain(done.end), 0
    steps = tuple(step.for_fold(X, done, samples) for step in steps) if in_fold else steps
    for step in steps:
        if (step.reads_spectra or is_foreign(step)) and len(chain) > behind:
            X, behind = run_matrix(chain.tails[behind], X, name), len(chain)
        fitted = step.fit(X, done.then(*chain.steps) if chain.steps else done, samples)
        if fitted.learned is not None and not np.isfinite(fitted.learned).all():
            run_checked(Chain(chain.end), X, name)  # names the row at fault
            raise NirxError(f"{step!r} learned values that are not finite. Check the spectra, and the step.")
        chain = chain.then(fitted.probed(X, chain.end) if is_foreign(step) else fitted)
    return chain


def run_matrix(chain: Chain, X: MaybeLazy, name: Callable[[int], str] = unnamed) -> MaybeLazy:
    """The processed rows of a NumPy or dask matrix."""
    if not chain.steps:
        return X
    return chain.run_rows(rows_of(X, chain.axis))[0] if is_lazy(X) else chain.run(X, name)[0]


def run_checked(chain: Chain, X: MaybeLazy, name: Callable[[int], str] = unnamed) -> tuple[MaybeLazy, Array]:
    """The same and its fingerprints. For those, a lazy matrix is read once."""
    if not is_lazy(X):
        return chain.run(X, name)
    fingerprints, _ = chain.run_rows(rows_of(X, chain.axis), finish=fingerprint)
    return run_matrix(chain, X), np.asarray(fingerprints)


def rows_of(X: MaybeLazy, axis: Axis) -> Rows:
    return Rows(xr.DataArray(X, {axis.name: axis.values}, ("sample", axis.name)))
