"""Near- and mid-infrared chemometrics on labelled spectra."""

from importlib import import_module
from typing import TYPE_CHECKING

from nirx import accessor, datasets
from nirx.core.assignments import band_assignments
from nirx.core.axes import SIGNALS
from nirx.core.errors import NirxError, NirxWarning, Remedy
from nirx.core.files import tutorials_folder
from nirx.core.spectra import spectra
from nirx.io import read
from nirx.io.concat import concat
from nirx.io.saved import load_model
from nirx.laboratory.product import Product
from nirx.models.verdicts import max_r2, williams
from nirx.recipe import Recipe
from nirx.sampling.folds import ContiguousBlocks, KFold, LeaveOneOut, MonteCarlo, VenetianBlinds
from nirx.validation.comparison import compare
from nirx.validation.control import control_chart

if TYPE_CHECKING:
    from nirx import apps as apps
    from nirx import estimators as estimators
    from nirx import extend as extend
    from nirx import plots as plots
    from nirx import simulate as simulate
    from nirx import studies as studies
    from nirx.plots import save_figure as save_figure
    from nirx.simulate import SimulatedSpectrometer as SimulatedSpectrometer
    from nirx.simulate import Spectrometer as Spectrometer

__all__ = [
    "SIGNALS",
    "ContiguousBlocks",
    "KFold",
    "LeaveOneOut",
    "MonteCarlo",
    "NirxError",
    "NirxWarning",
    "Product",
    "Recipe",
    "Remedy",
    "VenetianBlinds",
    "accessor",
    "band_assignments",
    "compare",
    "concat",
    "control_chart",
    "datasets",
    "load_model",
    "max_r2",
    "read",
    "spectra",
    "tutorials_folder",
    "williams",
]

# These bring in HoloViews, Panel or scikit-learn, so they load on first use.
_LAZY_MODULES = ("apps", "estimators", "extend", "plots", "simulate", "studies")
_LAZY_NAMES = {"save_figure": "plots", "Spectrometer": "simulate", "SimulatedSpectrometer": "simulate"}


def __getattr__(name: str) -> object:
    if name in _LAZY_MODULES:
        return import_module(f"nirx.{name}")
    if name in _LAZY_NAMES:
        return getattr(import_module(f"nirx.{_LAZY_NAMES[name]}"), name)
    raise AttributeError(f"module 'nirx' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_LAZY_MODULES, *_LAZY_NAMES])
