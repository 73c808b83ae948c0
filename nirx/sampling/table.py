"""Spectra as a table of samples, for the verbs that choose rows."""

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, listing
from nirx.core.rows import Rows
from nirx.core.samples import Samples
from nirx.numerics.blocks import map_rows
from nirx.numerics.fingerprints import fingerprint


def table(spectra: xr.DataArray) -> Rows:
    rows = Rows(spectra)
    if rows.dims != ("sample",):
        raise NirxError(
            f"This needs a table of spectra along 'sample', and these lie along {listing(rows.dims) or 'nothing'}. "
            "Read several spectra together, or turn an image into a table with "
            "nirx.spectra(image.values.reshape(-1, n_channels), ...)."
        )
    return rows


def samples_of(rows: Rows, group: str | None) -> Samples:
    """Missing values are no obstacle here: they may lie in channels that are never used."""
    (fingerprints,) = map_rows(
        lambda block: (fingerprint(np.where(np.isfinite(block), block, 0)),), rows.matrix
    )
    return Samples.of(rows.columns(), fingerprints, group)
