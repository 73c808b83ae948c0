"""What the protocol hides. Each function returns a table."""

import numpy as np
import pandas as pd
import xarray as xr

from nirx import Recipe
from nirx.simulate import check_amount, random_stream
from nirx.studies import inputs
from nirx.studies.lotus_seeds import paper
from nirx.studies.lotus_seeds.protocol import FULL, WINDOWS, duplex, in_range, pick_bands, plsda
from nirx.studies.tables import headed, progress, source_of, table_of

SNV = paper.PRETREATMENTS["SNV"]


def confidence() -> pd.DataFrame:
    """Wilson's 95% interval for each published accuracy, and the RMSE that such a model would have."""
    from scipy.stats import binomtest

    accuracy, n = paper.TABLE_1[["accuracy"]], sum(paper.TEST_SIZE.values())
    rows = [
        (*binomtest(round(share * n), n).proportion_ci(method="wilson"), rmse_for(share))
        for share in accuracy["accuracy"]
    ]
    implied = pd.DataFrame(rows, accuracy.index, ["95% from", "95% to", "RMSE"])
    return pd.concat({"published": accuracy, "implied": implied}, axis=1)


def rmse_for(accuracy: float) -> float:
    """The RMSE of the ±1 response at this accuracy, for two normal classes of one size and spread.

    Their centres are then 2z SDs apart, where z is the normal quantile of the accuracy.

    >>> round(rmse_for(0.5), 2), round(rmse_for(0.88), 2)
    (1.0, 0.65)
    """
    from scipy.stats import norm

    check_amount("accuracy", accuracy, 0.5, 1)
    return float(1 / np.sqrt(1 + norm.ppf(accuracy) ** 2))


def shuffled(
    spectra: xr.DataArray,
    target: str = paper.TARGET,
    n_shuffles: int = 20,
    share: float = 0.02,
    seed: int = 0,
) -> pd.DataFrame:
    """Cross-validated accuracy on shuffled labels, with the best `share` of the windows picked in two ways.

    Each specimen keeps its first spectrum. Nothing is left to find, so a fair figure is no better than
    naming the largest class every time.
    """
    check_amount("n_shuffles", n_shuffles, least=2)
    spectra = in_range(inputs.as_table(spectra))
    labels, random = inputs.column(spectra, target, "target"), random_stream(seed, "shuffled labels")
    if "specimen" in spectra.coords:
        first = ~inputs.column(spectra, "specimen", "group").duplicated().to_numpy()
        spectra, labels = spectra.isel(sample=first), labels[first]
    spectra = spectra.nir.snv()
    inside = Recipe().moving_window(None, paper.WIDTH, paper.WINDOW_COMPONENTS, share=share)
    rows = []
    for _ in progress(range(int(n_shuffles)), "Shuffles"):
        mixed = spectra.assign_coords({target: ("sample", random.permutation(labels.to_numpy()))})
        windows = mixed.nir.moving_window(target, paper.WIDTH, paper.WINDOW_COMPONENTS, task="classification")
        recipes = {
            "windows picked before the folds": Recipe().select_bands(windows.bands(share=share).fixed()),
            "windows picked in each fold": inside,
        }
        fit = {"max_components": paper.MAX_COMPONENTS, "cv": 5, "seed": seed, "decision": "largest"}
        models = {name: mixed.nir.plsda(target, recipe=one, **fit) for name, one in recipes.items()}
        rows.append({name: model.cv.accuracy for name, model in models.items()})
    table = pd.DataFrame(rows)
    table["always the largest class"] = labels.value_counts(normalize=True).max()
    table = table.agg(["mean", "std", "max"]).T.set_axis(["mean accuracy", "SD", "highest"], axis=1).round(12)
    return headed(table, source_of(spectra))


def false_alarms(spectra: xr.DataArray, target: str = paper.TARGET, seed: int = 0) -> pd.DataFrame:
    """The share that outlyingness flags: of each class, and of clean normal data with the same covariance."""
    spectra, random = in_range(inputs.as_table(spectra)).nir.as_raw(), random_stream(seed, "clean spectra")
    rows = {}
    for label, (_, own) in inputs.each_left_out(spectra, target).items():
        n = own.sizes["sample"]
        mixing = random.normal(size=(n, n)) / np.sqrt(n - 1)
        clean = own.copy(data=mixing @ (own - own.mean("sample")).values)
        for name, data in {"as scanned": own, "clean normal data": clean}.items():
            found = data.nir.outlyingness(paper.N_PROJECTIONS, seed)
            rows[label, name] = {
                f"above {paper.OUTLIER_LIMIT:g}": float((found > paper.OUTLIER_LIMIT).mean()),
                "99% limit": float(found["limit"][0]),
                "above that": float(found["outlier"].mean()),
            }
    return headed(table_of(rows, target, "data"), source_of(spectra))


def unseen(
    spectra: xr.DataArray, target: str = paper.TARGET, group: str = "origin", seed: int = 0
) -> pd.DataFrame:
    """Accuracy after SNV with each value of `group` left out of everything, and with the paper's split."""
    spectra = in_range(inputs.as_table(spectra))
    rows = {}
    sets = {"the DUPLEX test set": duplex(spectra, target)} | inputs.each_left_out(spectra, group)
    for name, (cal, test) in sets.items():
        windows = cal.nir.moving_window(target, paper.WIDTH, task="classification", recipe=SNV)
        bands, _ = pick_bands(windows, paper.THRESHOLD if len(set(cal[target].values)) == 2 else None)
        recipes = {FULL: SNV, WINDOWS: SNV.select_bands(bands)}
        rows[name] = {"n": test.sizes["sample"]} | {
            kind: plsda(cal, target, recipe, seed).evaluate(test).accuracy for kind, recipe in recipes.items()
        }
    return headed(table_of(rows, "left out"), source_of(spectra))
