"""Each channel's share of a spectrum's Q or T², to show what raised an alarm."""

from typing import Literal

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, check_choice
from nirx.core.results import simulation_attrs
from nirx.core.rows import Rows
from nirx.models.fitted import Fitted
from nirx.numerics.arrays import Array

type Distance = Literal["q", "t2"]

NAMES = {"q": "Contribution to Q", "t2": "Contribution to T²"}


def contributions(model: Fitted, spectra: xr.DataArray, kind: Distance) -> xr.DataArray:
    check_choice("kind", kind, NAMES)
    if (space := model.fit.space) is None:
        raise NirxError(
            f"{model.method.title} measures T² and Q in no single space of components, so they cannot be shared "
            "out among the channels. Fit a PCA to the usual spectra, and take its contributions."
        )

    def shares(X: Array) -> Array:
        centred = X - space.x_mean
        T = centred @ space.rotations.T
        if kind == "q":
            return np.square(centred - T @ space.loadings)
        return centred * ((T * (space.n_rows - 1) / space.tt) @ space.rotations)

    rows, axis = Rows(spectra), model.chain.end
    attrs = {"long_name": NAMES[kind]} | simulation_attrs(bool(model.notes_on(spectra)))
    result = xr.DataArray(
        model.run(rows, shares), rows.coords, (*rows.dims, axis.name), "contribution", attrs
    )
    return result.assign_coords({axis.name: axis.coordinate})
