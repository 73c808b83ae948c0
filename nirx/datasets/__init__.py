"""Real spectra to learn with. Each has a card in the `datasets` folder: origin, credit and terms."""

from typing import Literal

import xarray as xr

from nirx.core.errors import check_choice
from nirx.core.files import shipped
from nirx.core.units import with_units
from nirx.datasets.downloads import DOWNLOADS, download
from nirx.io import read

# The unit and the signal, where the source states them.
SHIPPED: dict[str, tuple[Literal["nm", "cm-1"] | None, Literal["absorbance"] | None]] = {
    "tecator": ("nm", "absorbance"),
    "coffee_origin": (None, None),
    "fermentation": ("cm-1", None),
    "fermentation_run": ("cm-1", None),
}
UNITS = {"fat": "%", "protein": "%", "moisture": "%", "glucose": "g/L", "time": "h"}
NAMES = (*SHIPPED, *DOWNLOADS)

__all__ = ["NAMES", "load"]


def load(name: str) -> xr.DataArray:
    """Load a set of real spectra with their reference values or classes.

    Each has a card in the `datasets` folder, with its origin, credit and terms.

    Parameters
    ----------
    name : str
        "tecator", "coffee_origin", "fermentation" and "fermentation_run" come with nirx. "wines", "olive_oils"
        and "fresh_meats" download on first use, to your cache or to the folder in the environment variable
        `NIRX_DATA`.

    Returns
    -------
    xarray.DataArray
        Spectra along `sample`, with what is known of each as coordinates.

    Examples
    --------
    >>> import nirx
    >>> meat = nirx.datasets.load("tecator")
    >>> dict(meat.sizes), float(meat.fat[0])
    ({'sample': 215, 'wavelength': 100}, 22.5)
    """
    check_choice("name", name, NAMES)
    if name in DOWNLOADS:
        return download(name)
    unit, signal = SHIPPED[name]
    file = f"{name}.nc" if name == "fermentation_run" else f"{name}.csv"
    return with_units(read(shipped("datasets") / file, unit, signal), UNITS)
