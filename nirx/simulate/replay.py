"""A spectrometer that plays back spectra measured before."""

from collections import Counter

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, listing
from nirx.core.rows import Rows


class ReplaySpectrometer:
    """Returns one stored spectrum a scan, with its metadata.

    `scan(name)` steps through the replicates of that specimen, and `scan()` through all rows.
    After the last, both start again.

    >>> import nirx
    >>> stored = nirx.spectra([[1, 2], [3, 4], [5, 6]], wavelength=[900, 902], sample=["a", "b", "a"])
    >>> replay = ReplaySpectrometer(stored)
    >>> [replay.scan("a").values.tolist() for _ in range(3)]
    [[[1, 2]], [[5, 6]], [[1, 2]]]
    """

    def __init__(self, spectra: xr.DataArray) -> None:
        rows = Rows(spectra)
        if rows.dims != ("sample",):
            raise NirxError(
                "Only a table of spectra, with the dimension 'sample', can be replayed. "
                "For a single spectrum use da.expand_dims('sample')."
            )
        columns = rows.columns()
        self.spectra = spectra
        self._samples = columns["sample"].astype(str)
        self._specimens = columns.get("specimen", self._samples).astype(str)
        self._counts: Counter[str | None] = Counter()

    @property
    def specimens(self) -> list[str]:
        """The names that can be scanned."""
        return list(dict.fromkeys(self._specimens.tolist()))

    def scan(self, specimen: object = None) -> xr.DataArray:
        name = None if specimen is None else str(specimen)
        rows = np.arange(len(self._samples)) if name is None else np.flatnonzero(self._specimens == name)
        if not rows.size:
            rows = np.flatnonzero(self._samples == name)
        if not rows.size:
            raise NirxError(f"No stored spectrum is of {name!r}. Scan one of {listing(self.specimens)}.")
        row = rows[self._counts[name] % len(rows)]
        self._counts[name] += 1
        return self.spectra.isel(sample=[row]).copy()
