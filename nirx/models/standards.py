"""The held-out standards of a transfer. They go with the spectra that it has moved."""

from __future__ import annotations

import json

import numpy as np
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.history import STANDARDS, TRANSFERRED
from nirx.core.records import record, stored
from nirx.numerics.arrays import Array


@record("standards")
class Standards:
    """Scans of the standards on the other instrument, each `moved` by a transfer that had not seen its specimen."""

    axis: Axis
    primary: Array = stored("standard", "channel")  # a row for each specimen
    moved: Array = stored("scan", "channel")
    specimens: Array = stored("scan")  # the row of `primary` for each scan

    def as_attr(self) -> Array:
        sizes = [len(self.axis), len(self.primary), len(self.moved)]
        return np.concatenate(
            [sizes, self.axis.values, self.specimens, self.primary.ravel(), self.moved.ravel()]
        )

    @classmethod
    def carried_by(cls, spectra: xr.DataArray) -> Standards | None:
        if STANDARDS not in spectra.attrs:
            return None
        described, numbers = json.loads(spectra.attrs[TRANSFERRED]), spectra.attrs[STANDARDS]
        n_channels, n_primary, n_moved = numbers[:3].astype(int)
        positions, specimens, rows = np.split(numbers[3:], [n_channels, n_channels + n_moved])
        primary, moved = np.split(rows.reshape(-1, n_channels), [n_primary])
        return cls(
            Axis(described["axis"], positions, described["signal"]), primary, moved, specimens.astype(int)
        )
