"""The workbench: from a user's own files to a validated model or product, and on to its daily use."""

from functools import partial

import xarray as xr

import nirx
from nirx.apps.bands import SelectBands
from nirx.apps.calibrating import Calibrate, ValidateAll
from nirx.apps.choosing import Choose, Inspect
from nirx.apps.downloading import Download
from nirx.apps.frame import App
from nirx.apps.loading import Load
from nirx.apps.predicting import Predict
from nirx.apps.steps import Preprocess, Split
from nirx.apps.suspects import Suspects
from nirx.apps.targets import ForEachTarget, Switch


def workbench(spectra: xr.DataArray | None = None) -> App:
    """An app that loads, inspects, calibrates and validates, hands over the results, and predicts new scans.

    Parameters
    ----------
    spectra : xarray.DataArray, optional
        A table with reference values or classes to start from. Without it, the app asks for files.

    Returns
    -------
    App
        It shows itself as the last line of a cell. It offers the model or product, a report and the script to
        download.

    Examples
    --------
    >>> import nirx
    >>> app = nirx.apps.workbench(nirx.datasets.load("tecator")[:20])
    >>> app
    <app: nirx workbench>
    >>> app.results["spectra"].shape
    (20, 100)
    """
    if spectra is not None and not isinstance(spectra, xr.DataArray):
        raise nirx.NirxError(
            f"The workbench takes spectra, not {type(spectra).__name__}. Use nirx.read first."
        )
    load, switch = Load(spectra), Switch()
    steps = [
        load,
        Choose(switch),
        Inspect(),
        ForEachTarget(Preprocess, switch, "preprocess_all"),
        Suspects(switch),
        Split(),
        # Bands from a search would have seen the reference values, and flatter the report's cross-validation.
        ForEachTarget(partial(SelectBands, searches=False), switch, "bands_for_all"),
        ForEachTarget(Calibrate, switch, "model_for_all"),
        ValidateAll(switch, load),
        Download(),
        Predict(load),
    ]
    return App("nirx workbench", "From your own scans to a validated calibration, and its daily use.", steps)
