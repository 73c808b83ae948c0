"""The preprocessing steps. `nirx.verbs.steps` documents the call that makes each."""

from nirx.preprocessing.conversion import Resample, SelectBands, ToAbsorbance, ToWavelength, ToWavenumber
from nirx.preprocessing.filters import Baseline, SavGol
from nirx.preprocessing.scatter import EMSC, MSC, SNV, Center, Detrend, Normalize, RemoveOffset

__all__ = [
    "EMSC",
    "MSC",
    "SNV",
    "Baseline",
    "Center",
    "Detrend",
    "Normalize",
    "RemoveOffset",
    "Resample",
    "SavGol",
    "SelectBands",
    "ToAbsorbance",
    "ToWavelength",
    "ToWavenumber",
]
