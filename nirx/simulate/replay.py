"""A spectrometer that plays back spectra measured before."""

from collections import Counter

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, listing
from nirx.core.rows import Rows


class ReplaySpectrometer:
    """A spectrometer that plays back stored spectra, one a scan, to try a routine without the instrument.

    Parameters
    ----------
    spectra : xarray.DataArray
        A table along `sample`.

    Examples
    --------
    >>> import nirx
    >>> meat = nirx.datasets.load("tecator")
    >>> replay = nirx.simulate.ReplaySpectrometer(meat)
    >>> replay.scan().fat.item(), replay.scan().fat.item()
    (22.5, 40.1)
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
        """The next stored spectrum. After the last, it starts again.

        Parameters
        ----------
        specimen : optional
            The specimen whose replicates to step through, or a sample's label. By default, all the rows.

        Returns
        -------
        xarray.DataArray
            A table of one row, with its metadata.

        Examples
        --------
        >>> import nirx
        >>> stored = nirx.spectra([[1, 2], [3, 4], [5, 6]], wavelength=[900, 902], sample=["a", "b", "a"])
        >>> replay = nirx.simulate.ReplaySpectrometer(stored)
        >>> [replay.scan("a").values.tolist() for _ in range(3)]
        [[[1, 2]], [[5, 6]], [[1, 2]]]
        """
        name = None if specimen is None else str(specimen)
        rows = np.arange(len(self._samples)) if name is None else np.flatnonzero(self._specimens == name)
        if not rows.size:
            rows = np.flatnonzero(self._samples == name)
        if not rows.size:
            raise NirxError(f"No stored spectrum is of {name!r}. Scan one of {listing(self.specimens)}.")
        row = rows[self._counts[name] % len(rows)]
        self._counts[name] += 1
        return self.spectra.isel(sample=[row]).copy()
