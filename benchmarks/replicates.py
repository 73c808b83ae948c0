"""How often undeclared replicates are found, and how often they are seen where there are none.

    python benchmarks/replicates.py FOLDER

FOLDER holds the real sets of spectra that the tests use. Where a set has no replicates, they are simulated:
a spectrum with its own gain, offset and noise. Where it has no values, each specimen gets a random one.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import nirx
from nirx.core.rows import Rows
from nirx.io.replicates import with_replicates
from nirx.models.model import inside
from nirx.models.overlap import twins_of_calibration, twins_within
from nirx.sampling.table import samples_of

VALUES = {"tecator": "fat", "gasoline": "octane", "corn": "protein", "barley": "protein", "soil": "nitrogen"}
REPLICATED = {"wines": "grape", "olive_oils": "country", "fresh_meats": "meat"}
CLASSES = REPLICATED | {"purees": "fruit", "oregano": "herb", "coffee_origin": "origin"}
RECIPES = (nirx.Recipe(), nirx.Recipe().snv(), nirx.Recipe().savgol(15, deriv=2).snv())
ROUNDS = 20
random = np.random.default_rng(1)


def load(name: str) -> xr.DataArray:
    """With its target, or a random number for each specimen, as `value`."""
    path = Path(sys.argv[1], f"{name}.csv")
    spectra = nirx.read(path) if path.exists() else nirx.datasets.load(name)
    if name == "corn":
        spectra = spectra[:80].drop_vars("specimen")
    if name in VALUES:
        return spectra.assign_coords(value=spectra[VALUES[name]]).sel(
            sample=spectra[VALUES[name]].notnull().values
        )
    codes = pd.factorize(spectra.coords.get("specimen", spectra["sample"]).values)[0]
    return spectra.assign_coords(value=("sample", random.uniform(0, 30, len(codes)).round(1)[codes]))


def scans(spectra: xr.DataArray, n_specimens: int) -> xr.DataArray:
    """Replicates of some specimens, named by stem and counter: the real ones, or else two simulated."""
    if "replicate" in spectra.coords:
        codes = pd.factorize(spectra["specimen"].values)[0]
        rows = np.flatnonzero(np.isin(codes, random.permutation(codes.max() + 1)[:n_specimens]))
        return named(spectra.values[rows], codes[rows], spectra["value"].values[rows])
    rows = np.repeat(random.permutation(len(spectra))[:n_specimens], 2)
    gain, offset = random.normal(0, 0.01, (2, len(rows), 1))
    values = spectra.values[rows] * (1 + gain) + offset
    return named(values + random.normal(0, 3e-4, values.shape), rows, spectra["value"].values[rows])


def look_alikes(spectra: xr.DataArray, n_stems: int, order: np.ndarray) -> xr.DataArray:
    """The hardest case: three different specimens to a stem, which the sheet gives one value, their mean."""
    triples = order[: len(order) // 3 * 3].reshape(-1, 3)
    triples = random.permutation(triples)[:n_stems]
    values = np.repeat(spectra["value"].values[triples].mean(axis=1), 3)
    return named(spectra.values[triples.ravel()], np.repeat(np.arange(len(triples)), 3), values)


def named(values: np.ndarray, stems: np.ndarray, value: np.ndarray) -> xr.DataArray:
    counters = pd.Series(stems).groupby(stems).cumcount() + 1
    return nirx.spectra(values, sample=[f"M{s}_{c}" for s, c in zip(stems, counters)], value=value)


def share_merged(sets: Iterator[xr.DataArray]) -> str:
    return f"{np.mean(['specimen' in with_replicates(spectra, None).coords for spectra in sets]):.0%}"


def reading(sets: dict[str, xr.DataArray]) -> pd.DataFrame:
    table: dict[str, dict[str, str]] = {}
    for name, spectra in sets.items():
        for n in (6, 30):
            row = table.setdefault(name, {})
            row[f"found, {n} stems"] = share_merged(scans(spectra, n) for _ in range(ROUNDS))
            if name in VALUES:
                orders = {
                    "like values": np.argsort(spectra["value"].values),
                    "neighbours": np.arange(len(spectra)),
                }
                for kind, order in orders.items():
                    row[f"{kind}, {n}"] = share_merged(look_alikes(spectra, n, order) for _ in range(ROUNDS))
    return pd.DataFrame(table).T.fillna("")


def alarms(spectra: xr.DataArray, target: str) -> tuple[str, str]:
    """How often twins are reported in a test set, and within a calibration set."""
    in_test, within = [], []
    for method, seed in [("kennard_stone", 0), ("duplex", 0), *(("random", seed) for seed in range(8))]:
        cal, test = spectra.nir.split(method, seed=seed)
        for recipe in RECIPES:
            fit = cal.nir.plsda if cal[target].dtype.kind == "U" else cal.nir.pls
            model, rows = fit(target, 2, cv=None, recipe=recipe), Rows(test)
            in_test.append(
                twins_of_calibration(
                    inside(model), rows, np.arange(len(test)), samples_of(rows, "specimen")
                ).any()
            )
            within.append(twins_within(inside(model).training).any())
    return f"{sum(in_test)} of {len(in_test)}", f"{sum(within)} of {len(within)}"


def nameless(sets: dict[str, xr.DataArray]) -> pd.DataFrame:
    table = {}
    for name, spectra in sets.items():
        table[name] = (*alarms(spectra, "value"), *alarms(scans(spectra, 60), "value"))
        if name in CLASSES:
            hidden = alarms(spectra.drop_vars("specimen"), CLASSES[name]) if name in REPLICATED else ("", "")
            table[f"{name}, classes"] = (*alarms(spectra, CLASSES[name]), *hidden)
    return pd.DataFrame(table, ["false, test", "false, within", "found, test", "found, within"]).T


if __name__ == "__main__":
    warnings.simplefilter("ignore", nirx.NirxWarning)
    real = {name: load(name) for name in VALUES | CLASSES}
    print(
        "Sets merged on reading",
        reading({name: real[name] for name in VALUES | REPLICATED}).to_string(),
        sep="\n",
    )
    print("Twins reported where the ids give no hint", nameless(real).to_string(), sep="\n")
