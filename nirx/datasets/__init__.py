"""Real spectra to learn with. Each has a card in the `datasets` folder: origin, credit and terms."""

import xarray as xr

from nirx.core.errors import check_choice
from nirx.core.files import shipped
from nirx.io import read

# The unit and the signal, where the source states them.
SHIPPED = {"tecator": ("nm", "absorbance"), "coffee_origin": (None, None), "fermentation": ("cm-1", None)}


def load(name: str) -> xr.DataArray:
    """Load a data set by name."""
    check_choice("name", name, SHIPPED)
    unit, signal = SHIPPED[name]
    return read(shipped("datasets") / f"{name}.csv", unit, signal)
