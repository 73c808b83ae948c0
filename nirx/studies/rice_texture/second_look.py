"""What the protocol hides. Each function returns a table."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

from nirx import max_r2
from nirx.simulate import check_amount
from nirx.studies import inputs
from nirx.studies.rice_texture import design, paper, routes
from nirx.studies.rice_texture.protocol import BEST_PRETREATMENT
from nirx.studies.tables import headed, over_seeds, source_of, table_of


def ceilings(n_pairs: int = 4) -> pd.DataFrame:
    """The published highest R², its 95% interval from `n_pairs` duplicates, and that by reproducibility."""
    from scipy.stats import chi2

    check_amount("n_pairs", n_pairs, least=1)
    most, least = np.sqrt(n_pairs / chi2.ppf([0.025, 0.975], n_pairs))
    rows = {
        target: {
            "95% from": max_r2(row["SD"], most * row["repeatability"]),
            "95% to": max_r2(row["SD"], least * row["repeatability"]),
            "by reproducibility": max_r2(row["SD"], row["reproducibility"]),
        }
        for target, row in paper.PRECISION.iterrows()
    }
    implied = table_of(rows, "target")
    return pd.concat({"published": paper.PRECISION[["highest R²"]], "implied": implied}, axis=1)


def leaks(
    spectra: xr.DataArray,
    target: str = "hardness",
    groups: Sequence[str | None] = (None, "specimen", "brand"),
    hidden: Sequence[int] = (10, 10),
    seed: int = 0,
) -> pd.DataFrame:
    """Each split with nothing held together, and then each of `groups`; smoothing and SNV throughout.

    `twins` is the share of test spectra whose specimen is also in the calibration set. The rest is r² on the
    test set: of PLS, of the median of 20 networks, and of the best of them as chosen on either set.
    """
    spectra = inputs.as_table(spectra)
    recipe = paper.pretreatments(inputs.filter_width(spectra, paper.WINDOW))[BEST_PRETREATMENT]
    unit, rows = "specimen" if "specimen" in spectra.coords else "sample", {}
    for group, (split, method) in product(groups, paper.SPLITS.items()):
        cal, test = spectra.nir.split(method, paper.TEST_SIZE, target, group=group, seed=seed)
        networks = routes.train(cal, target, recipe, hidden, paper.RESTARTS, group, seed)
        best = routes.best_of(routes.restart_scores(networks, cal, test, target))
        rows[group or "nothing", split] = {
            "twins": float(test[unit].isin(cal[unit].values).mean()),
            "PLS": routes.evaluate(routes.pls(cal, target, recipe, group, seed), test, group).r2,
            "median network": best["r², median"],
            "chosen on calibration": best[routes.ON_CALIBRATION],
            "chosen on test": best[routes.ON_TEST],
        }
    return headed(table_of(rows, "held together", "split"), source_of(spectra))


def mean_leaks(seeds: Iterable[int] = range(5), effect: float = 1.0) -> pd.DataFrame:
    """The mean of `leaks` over simulations, as one test set of 38 spectra is too small to show them."""
    tables = over_seeds(lambda seed: leaks(design.simulate(seed, effect), seed=seed), seeds)
    return tables.groupby(level=["held together", "split"], sort=False).mean()
