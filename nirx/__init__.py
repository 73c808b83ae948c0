"""Near- and mid-infrared chemometrics on labelled spectra."""

from nirx.core.errors import NirxError, NirxWarning
from nirx.core.spectra import spectra

__all__ = ["NirxError", "NirxWarning", "spectra"]
