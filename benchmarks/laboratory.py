"""The time of a product's predictions, and how well `suspects` does on real calibrations.

python benchmarks/laboratory.py [folder with the real data sets]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from timing import fastest, simulated

import nirx

RECIPES = [
    nirx.Recipe().snv(),
    nirx.Recipe().savgol(15, deriv=1).snv(),
    nirx.Recipe().savgol(11, deriv=2),
    nirx.Recipe().msc(),
    nirx.Recipe().snv().detrend(),
]
PROBLEMS = {
    "corn": ("starch", "protein", "oil", "moisture"),
    "tecator": ("fat", "protein", "moisture"),
    "gasoline": ("octane",),
    "barley": ("protein", "moisture"),
    "soil": ("nitrogen", "cec"),
}
RUNS, SIZE = 40, 7  # the planted errors are so many times the RMSECV


def product_times():
    print("| scans × channels | product, ms | its five models one by one, ms |\n|---|---|---|")
    for n_scans, n_channels in ((1000, 100), (1000, 700), (1000, 2000), (10_000, 700)):
        da = simulated(300 + n_scans, n_channels)
        da = da.assign_coords(
            d=da.a + da.b, e=da.b - da.c, sample=[f"s{n // 2}_{n % 2}" for n in range(len(da))]
        )
        models = [da[:300].nir.pls(name, recipe=recipe) for name, recipe in zip("abcde", RECIPES)]
        product, new = (
            nirx.Product(models, None, {"a": (0.2, 0.8)}, pattern="{specimen}_{replicate}"),
            da[300:],
        )
        calls = (lambda p=product, x=new: p.predict(x), lambda m=models, x=new: [one.predict(x) for one in m])
        print(f"| {n_scans:,} × {n_channels:,} |", *(f"{1000 * fastest(call)[1]:.0f} |" for call in calls))


def trial(da, target, random):
    """70% of the spectra, as they are; with 4% of the values wrong; and with two swapped."""
    da = da[np.sort(random.permutation(len(da))[: min(int(0.7 * len(da)), 150)])]
    model, values = da.nir.pls(target), da[target].values
    error, labels = model.cv.rmsep, da["sample"].values

    def suspects(changed):
        return da.assign_coords({target: ("sample", changed)}).nir.pls(target).suspects

    wrong = random.choice(len(da), max(len(da) // 25, 1), replace=False)
    planted = values + np.isin(np.arange(len(da)), wrong) * random.choice([-SIZE, SIZE], len(da)) * error
    pairs = np.argwhere(values[:, None] - values >= SIZE * error)
    swap = np.nan
    if len(pairs):
        pair, swapped = random.choice(pairs), values.copy()
        swapped[pair] = values[pair[::-1]]
        found = suspects(swapped)
        swap = np.isin(labels[pair], found.index[found["swapped_with"] != ""]).all()
    return len(model.suspects) > 0, np.isin(labels[wrong], suspects(planted).index).mean(), swap


def suspect_rates(folder):
    print("\n| data | any suspect, as published | wrong values found | swaps named |\n|---|---|---|---|")
    for name, targets in PROBLEMS.items():
        da = nirx.read(folder / f"{name}.csv", unit="nm")
        da = da[da.instrument == "m5"] if name == "corn" else da
        da = da[np.unique(da.values, axis=0, return_index=True)[1]]  # a copy would keep the right value
        da = da.nir.savgol(15, deriv=2).nir.snv() if name == "tecator" else da
        for target in targets:
            known = da[np.isfinite(da[target])]
            rates = np.nanmean(
                [trial(known, target, np.random.default_rng([run, 1])) for run in range(RUNS)], axis=0
            )
            print(f"| {name}, {target} |", *(f"{rate:.0%} |" for rate in rates), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    product_times()
    if sys.argv[1:]:
        suspect_rates(Path(sys.argv[1]))
