"""A reference spectrum that the user gave. It must have been through the same steps as the spectra."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.axes import Axis, check_signal
from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy
from nirx.core.history import read_chain
from nirx.core.records import record
from nirx.core.rows import Rows
from nirx.core.spectra import spectra
from nirx.core.steps import Step, describe
from nirx.numerics.arrays import Array, MaybeLazy

LEAST_LIKENESS = 0.5  # a correlation; scatter alone leaves one above 0.9
ROWS_COMPARED = 200
LABEL_IT = Remedy("Give the reference raw, as a labelled spectrum such as cal.mean('sample')")


@record("reference")
class Reference:
    """`values` are as given. Without an axis they are in the order of the spectra, which `order` sorts."""

    values: Array
    axis: Axis | None
    steps: tuple[Step, ...] = ()
    order: Array | None = None

    @classmethod
    def of(cls, given: ArrayLike) -> Reference:
        if isinstance(given, str):
            raise NirxError(f"The reference is a spectrum, not {given!r}. Leave it out to use the mean.")
        if isinstance(given, pd.Series | pd.DataFrame):
            labelled = spectra(given)
            is_counted = np.array_equal(labelled[labelled.dims[-1]], np.arange(labelled.shape[-1]))
            given = labelled.values if is_counted else labelled
        rows = Rows(given) if isinstance(given, xr.DataArray) else None
        values = np.array(rows.matrix if rows else given, dtype=float, ndmin=2)
        if not np.isfinite(values).all():
            raise NirxError("The reference spectrum has missing values. Give a complete one.")
        history = read_chain(rows.spectra) if rows else None
        return cls(values.mean(axis=0), rows.axis if rows else None, history.steps if history else ())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and np.array_equal(self.values, other.values)

    def in_axis_order(self, order: Array) -> Reference:
        if self.axis is not None:
            return self
        if len(order) != len(self.values):  # bands come first
            order = np.arange(len(self.values))[:: -1 if order[0] > order[-1] else 1]
        return replace(self, order=order)

    def after(self, done: Chain, X: MaybeLazy) -> Array:
        """The reference at the end of the steps `done`, where the spectra X are."""
        own, wanted = ([step for step in steps if not step.converts] for steps in (self.steps, done.steps))
        if len(own) > len(wanted) or not all(a.same_settings(b) for a, b in zip(own, wanted)):
            raise NirxError(
                f"The reference has the preprocessing {describe(self.steps)}, and the spectra {describe(done.steps)}.",
                LABEL_IT,
            )
        if len(own) == len(wanted):
            return self.on(done.end)
        # Steps may be missing, or may have been done without a record. The shape tells which.
        start = next(place for place, step in enumerate(done.steps) if step is wanted[len(own)])
        rest, usual = done.tails[start], np.nansum(np.asarray(X[:ROWS_COMPARED], dtype=float), axis=0)
        readings = []
        if self.axis is not None and self.suits(rest.axis):
            readings.append(rest.run(self.on(rest.axis)[None], lambda _: "The reference")[0][0])
        if self.axis is None or (not own and self.suits(done.end)):
            readings.append(self.on(done.end))
        with np.errstate(all="ignore"):
            found = [(np.corrcoef(reading, usual)[0, 1], reading) for reading in readings]
        if not found:
            return self.on(rest.axis)  # which names the difference
        likeness, best = max(found, key=lambda pair: pair[0])
        if likeness < LEAST_LIKENESS:
            raise NirxError(
                f"The reference does not resemble the spectra after {describe(done.steps)}: their correlation "
                f"is {likeness:.2f}.",
                LABEL_IT,
            )
        return best

    def suits(self, axis: Axis) -> bool:
        assert self.axis is not None
        return len({self.axis.signal, axis.signal} - {None}) < 2 and self.axis.find(axis) is not None

    def on(self, axis: Axis) -> Array:
        if self.axis is not None:
            check_signal(self.axis.signal, axis.signal)
            return self.values[self.axis.match(axis)]
        if len(self.values) != len(axis):
            raise NirxError(
                f"The reference has {len(self.values)} values and the spectra {len(axis)} channels.", LABEL_IT
            )
        return self.values if self.order is None else self.values[self.order]
