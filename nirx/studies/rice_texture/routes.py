"""The paper's models, each on one calibration set and one test set."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
import xarray as xr

from nirx import NirxWarning, Recipe, williams
from nirx.studies.rice_texture import paper

if TYPE_CHECKING:
    from nirx.methods import LatentModel, NetworkModel
    from nirx.models.evaluation import Evaluation
    from nirx.models.model import Model

type Regions = int | Sequence[tuple[float, float]] | None

ON_CALIBRATION, ON_TEST = "r², chosen on calibration", "r², chosen on the test set"


def evaluate(model: Model, test: xr.DataArray, group: str | None) -> Evaluation:
    """With `group=None` the leak is meant, and whoever calls this reports it once in words."""
    with warnings.catch_warnings():
        if group is None:
            warnings.simplefilter("ignore", NirxWarning)
        return model.evaluate(test)


def figures_of(model: Model, test: xr.DataArray, group: str | None) -> dict[str, float]:
    found = evaluate(model, test, group)
    fit = {"R² cal": model.calibration.r2, "RMSEC": model.rmsec}
    return fit | {"r²": found.r2, "RMSEP": found.rmsep, "bias": found.bias, "RPD": found.rpd}


def opus(
    cal: xr.DataArray, test: xr.DataArray, target: str, regions: Regions, group: str | None, seed: int
) -> tuple[LatentModel, dict[str, str | float]]:
    """The best of 11 pretreatments and every set of regions, and its row of Table 3, whose RPD is by SEP."""
    options = {"task": "regression", "group": group, "seed": seed}
    search = cal.nir.optimize(target, regions, None, paper.OPUS_COMPONENTS, paper.OPUS_FOLDS, **options)
    model, choice = search.best, search.table.iloc[0]
    found = evaluate(model, test, group)
    return model, {
        "pretreatment": choice["pretreatment"],
        "bands": choice["bands"],
        "rank": model.n_components,
        "R² cal": model.calibration.r2,
        "RMSEE": model.rmsee,
        "RPD cal": model.calibration.rpd_sep,
        "r²": found.r2,
        "RMSEP": found.rmsep,
        "RPD": found.rpd_sep,
        "bias": found.bias,
        "verdict": williams(found.r2),
    }


def pls(cal: xr.DataArray, target: str, recipe: Recipe, group: str | None, seed: int) -> LatentModel:
    return cal.nir.pls(target, None, paper.MAX_COMPONENTS, recipe=recipe, group=group, seed=seed)


def train(
    cal: xr.DataArray,
    target: str,
    recipe: Recipe,
    hidden: Sequence[int],
    restarts: int,
    group: str | None,
    seed: int,
    keep: Literal["all", "best"] = "all",
) -> NetworkModel:
    """Networks that each see the whole calibration set. `keep="best"` keeps the one that fits it best."""
    options = {"regularisation": paper.REGULARISATION, "cv": None, "task": "regression", "keep": keep}
    return cal.nir.ann(target, hidden, restarts, seed, recipe=recipe, group=group, **options)


def restart_scores(
    networks: NetworkModel, cal: xr.DataArray, test: xr.DataArray, target: str
) -> pd.DataFrame:
    """How well each network alone fits the calibration set, and predicts the test set."""

    def r2(spectra: xr.DataArray) -> np.ndarray:
        errors = networks.predict_restarts(spectra) - spectra[target]
        return (1 - (errors**2).mean("sample") / spectra[target].var()).values

    return pd.DataFrame({"R² cal": r2(cal), "r²": r2(test)})


def best_of(scores: pd.DataFrame) -> dict[str, float]:
    """The paper does not say on which set its best network was chosen, so here are both."""
    return {
        "R² cal": scores["R² cal"].max(),
        "r², median": scores["r²"].median(),
        ON_CALIBRATION: scores["r²"].iloc[scores["R² cal"].argmax()],
        ON_TEST: scores["r²"].max(),
    }
