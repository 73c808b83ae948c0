"""What the protocol hides. Each function returns a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from nirx import Recipe
from nirx.simulate import check_amount, random_stream
from nirx.studies import inputs
from nirx.studies.irradiated_rice import paper
from nirx.studies.irradiated_rice.protocol import LSSVM, PLS, PUBLISHED, grid_search, pls, split
from nirx.studies.tables import headed, source_of, table_of

if TYPE_CHECKING:
    from nirx.models.model import Model


def floors(n: int = 60) -> pd.DataFrame:
    """The published figures against each other, for a prediction set of `n`.

    No line fits better than that of least squares, so RMSEP is at least SD √((1 - r²)(n - 1) / n).
    The 95% interval of r is Fisher's.
    """
    check_amount("n", n, least=4)
    r, targets = PUBLISHED["r"], PUBLISHED.index.get_level_values("target")
    sd = paper.TABLE_1["SD"].xs("prediction", level="set")[targets].to_numpy()
    floor, half = sd * np.sqrt((1 - r**2) * (n - 1) / n), 1.96 / np.sqrt(n - 3)
    implied = {
        "floor": floor,
        "RMSEP / floor": PUBLISHED["RMSEP"] / floor,
        "r from": np.tanh(np.arctanh(r) - half),
        "r to": np.tanh(np.arctanh(r) + half),
    }
    return pd.concat({"published": PUBLISHED, "implied": pd.DataFrame(implied)}, axis=1)


def other_bands(
    spectra: xr.DataArray, target: str = "starch", n_random: int = 10, seed: int = 0
) -> pd.DataFrame:
    """ICA never sees the target. Are its bands better than the same bands moved along the axis at random?"""
    check_amount("n_random", n_random, least=1)
    spectra = inputs.as_table(spectra)
    cal, test = split(spectra, seed)
    axis = spectra[spectra.dims[1]].values
    chosen = ica_recipe(cal, seed)
    kept = np.isin(axis, chosen.apply(cal)[spectra.dims[1]])

    def figures(model: Model) -> dict[str, float]:
        evaluation = model.evaluate(test)
        return {"channels": model.recipe.apply(test).shape[1], "r": evaluation.r, "RMSEP": evaluation.rmsep}

    def on_grid(recipe: Recipe) -> dict[str, float]:
        return figures(grid_search(cal, target, recipe, seed=seed)[1])

    shifts = random_stream(seed, "random bands").integers(1, len(axis), int(n_random))
    moved = pd.DataFrame([on_grid(paper.RECIPE.select_bands(runs(axis, np.roll(kept, by)))) for by in shifts])
    ranked = moved.sort_values("RMSEP").to_dict("records")
    wider = cal.nir.lssvm(target, cv=paper.FOLDS, task="regression", recipe=chosen, seed=seed)
    rows = {
        ("LS-SVM", "ICA"): on_grid(chosen),
        ("LS-SVM", "random, the best"): ranked[0],
        ("LS-SVM", "random, the median"): moved.median().to_dict(),
        ("LS-SVM", "random, the worst"): ranked[-1],
        ("LS-SVM", "all"): on_grid(paper.RECIPE),
        ("LS-SVM, wider grid", "ICA"): figures(wider),
        ("PLS", "ICA"): figures(pls(cal, target, chosen)),
        ("PLS", "all"): figures(pls(cal, target)),
    }
    return headed(table_of(rows, "model", "bands").astype({"channels": int}), source_of(spectra))


def unseen(
    spectra: xr.DataArray, target: str = "starch", group: str = "rice_type", seed: int = 0
) -> pd.DataFrame:
    """Both models with each value of `group` left out of everything, and with the paper's random split."""
    spectra = inputs.as_table(spectra)
    rows = {}
    sets = {"a random part": split(spectra, seed)} | inputs.each_left_out(spectra, group)
    for name, (cal, test) in sets.items():
        models = {PLS: pls(cal, target), LSSVM: grid_search(cal, target, ica_recipe(cal, seed), seed=seed)[1]}
        found = {kind: model.evaluate(test) for kind, model in models.items()}
        rows[name] = {f"RMSEP, {kind}": one.rmsep for kind, one in found.items()}
        rows[name] |= {f"bias, {kind}": one.bias for kind, one in found.items()}
    return headed(table_of(rows, "left out"), source_of(spectra))


def ica_recipe(cal: xr.DataArray, seed: int) -> Recipe:
    ica = cal.nir.ica(paper.N_ICA, seed, recipe=paper.RECIPE)
    return paper.RECIPE.select_bands(ica.bands(height=paper.PEAK_HEIGHT))


def runs(axis: np.ndarray, kept: np.ndarray) -> list[tuple[float, float]]:
    """The bands that a mask of channels makes."""
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False))
    return list(zip(axis[edges[::2]], axis[edges[1::2] - 1]))
