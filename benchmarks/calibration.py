"""What one call achieves on real spectra: python benchmarks/calibration.py FOLDER [part ...]

FOLDER holds the public sets as wide CSV files. The parts are the functions in `PARTS`.
"""

import sys
import time
import warnings
from functools import cache

import numpy as np
import pandas as pd

import nirx

PROBLEMS = [
    *(("tecator", target) for target in ("fat", "protein")),
    ("gasoline", "octane"),
    *(
        ("corn m5", "protein"),
        ("corn m5", "oil"),
        ("corn mp5", "oil"),
        ("corn mp6", "starch"),
        ("corn mp5", "moisture"),
    ),
    *(("barley", target) for target in ("protein", "moisture")),
    *(("soil", target) for target in ("nitrogen", "carbon", "cec")),
]
CLASSES = {"wines": "grape", "olive_oils": "country", "fresh_meats": "meat", "purees": "fruit"}
DERIVATIVE = nirx.Recipe().savgol(15, deriv=1)


@cache
def read(name, target):
    file, _, instrument = name.partition(" ")
    spectra = nirx.read(f"{sys.argv[1]}/{file}.csv")
    spectra = spectra[spectra.instrument == instrument] if instrument else spectra
    return spectra[spectra[target].notnull()]


def distinct(spectra):
    return spectra[np.sort(np.unique(spectra.values, axis=0, return_index=True)[1])]


def fixed_splits(spectra):
    """The published test set; or else four quarters, of which each is tested once."""
    if "set" in spectra.coords:
        return [tuple(spectra[spectra.set.isin(["T", "test"]) == side] for side in (False, True))]
    order = np.random.default_rng(1).permutation(len(spectra := distinct(spectra)))
    return [(spectra[np.setdiff1d(order, order[k::4])], spectra[order[k::4]]) for k in range(4)]


def pooled(evaluations):
    return pd.concat([one.predictions.to_dataframe() for one in evaluations], ignore_index=True)


def rmsep(table):
    return np.sqrt(np.mean((table.reference - table.predicted) ** 2))


def inside(table):
    return (table.lower <= table.reference) & (table.reference <= table.upper)


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def problems():
    row("problem", "PLS, raw", "`calibrate`", "its reported error")
    for name, target in PROBLEMS:
        splits = fixed_splits(read(name, target))
        models = [(cal.nir.pls(target), cal.nir.calibrate(target)) for cal, _ in splits]
        reported = np.sqrt(np.mean([float(model.nested) ** 2 for _, model in models]))
        tests = {f"{name} {target}": [test for _, test in splits]}
        if name == "tecator":
            ((cal, test),) = splits
            is_new = ~(test.values[:, None] == cal.values).all(axis=2).any(axis=1)
            tests[f"the same, without the {(~is_new).sum()} repeated spectra"] = [test[is_new]]
        for label, own in tests.items():
            tables = [pooled(pair[side].evaluate(test) for pair, test in zip(models, own)) for side in (0, 1)]
            row(label, *map(rmsep, tables), reported)


def repeated(size=None, n_splits=6):
    """Random splits, with three quarters of the specimens to calibrate but at most 150; or with `size`."""
    row("problem", "error over that of raw PLS", "reported over test error", "inside the interval")
    found = []
    for name, target in PROBLEMS:
        spectra = distinct(read(name, target))
        count = size or min(3 * len(spectra) // 4, 150)
        splits = [spectra.nir.split("random", count, seed=seed)[::-1] for seed in range(n_splits)]
        models = [cal.nir.calibrate(target) for cal, _ in splits]
        own = pooled(model.evaluate(test) for model, (_, test) in zip(models, splits))
        plain = pooled(cal.nir.pls(target).evaluate(test) for cal, test in splits)
        reported = np.sqrt(np.mean([float(model.nested) ** 2 for model in models]))
        found.append((rmsep(own) / rmsep(plain), reported / rmsep(own), inside(own).mean()))
        row(f"{name} {target}", *found[-1])
    row("mean", *np.mean(found, axis=0))


def forty():
    repeated(40, 10)


def classes():
    row("set", "PLS-DA", "LDA", "LS-SVM", "`calibrate`", "standard error")
    for name, target in CLASSES.items():
        spectra, n_splits = read(name, target), 2 if name == "purees" else 20
        splits = [spectra.nir.split("random", stratify=target, seed=seed) for seed in range(n_splits)]
        wrong = [
            np.mean([1 - getattr(cal.nir, verb)(target).evaluate(test).accuracy for cal, test in splits])
            for verb in ("plsda", "lda", "lssvm", "calibrate")
        ]
        n_specimens = len(set(spectra.coords.get("specimen", spectra["sample"]).values))
        row(name, *wrong, np.sqrt(min(wrong[:3]) * (1 - min(wrong[:3])) / n_specimens))


def fifths(n_splits=30):
    """The coverage in each fifth of the predicted values."""
    row("problem", "model", "lowest fifth", 2, 3, 4, "highest", "lower bounds below 0")
    models = {"pls": {}, "pls, sqrt": {"target_transform": "sqrt"}, "local": {}, "gp": {}}
    for name, target in (("soil", "carbon"), ("soil", "nitrogen"), ("soil", "cec"), ("tecator", "fat")):
        spectra = DERIVATIVE.apply(distinct(read(name, target)))
        for label, options in models.items():
            verb = label.partition(",")[0]
            splits = (
                spectra.nir.split("random", 0.5, seed=seed)
                for seed in range(n_splits // (1 + 2 * (verb == "gp")))
            )
            table = pooled(getattr(cal.nir, verb)(target, **options).evaluate(test) for cal, test in splits)
            shares = (
                inside(table).groupby(pd.qcut(table.predicted.rank(method="first"), 5, labels=False)).mean()
            )
            row(f"{name} {target}", label, *(f"{share:.0%}" for share in (*shares, (table.lower < 0).mean())))


def local():
    ((cal, test),) = fixed_splits(read("soil", "carbon"))
    models = [cal.nir.savgol(window, deriv=1).nir.local("carbon") for window in (7, 11, 15)]
    for model in sorted(models, key=lambda model: float(model.cv)):
        row(f"soil carbon, {model.recipe}", "RMSECV", float(model.cv), "RMSEP", model.evaluate(test).rmsep)


def curved(n, n_channels):
    """Simulated: eight constituents with scatter, and a target that is far from linear in them."""
    random, x = np.random.default_rng(0), np.linspace(0, 1, n_channels)
    amounts = random.uniform(0.1, 1, (n, 8))
    values = amounts @ np.exp(-(((x - np.linspace(0.08, 0.92, 8)[:, None]) / 0.07) ** 2)) + x
    values = values * random.normal(1, 0.03, (n, 1)) + random.normal(0, 2e-3, values.shape)
    y = 5 * np.sin(5 * amounts[:, 1]) + 8 * amounts[:, 2] * amounts[:, 5] + random.normal(0, 0.15, n)
    return nirx.spectra(values, 1100 + 2.0 * np.arange(n_channels), y=y)


def times():
    row("call", "spectra", "seconds", "error over that of PLS")
    soil = read("soil", "carbon").rename(carbon="y")
    soil = soil[np.random.default_rng(0).permutation(len(soil))]
    cases = [("calibrate", soil, 200), ("calibrate", soil, 550), ("calibrate", curved(13_000, 280), 12_000)]
    for verb, spectra, n in (*cases, ("local", curved(51_000, 280), 50_000)):
        start, cal, test = time.perf_counter(), spectra[:n], spectra[n:]
        model = getattr(cal.nir, verb)("y")
        seconds = time.perf_counter() - start
        row(
            verb,
            f"{n:,} x {cal.shape[1]}",
            seconds,
            model.evaluate(test).rmsep / cal.nir.pls("y").evaluate(test).rmsep,
        )


PARTS = {part.__name__: part for part in (problems, repeated, forty, classes, fifths, local, times)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", nirx.NirxWarning)  # Tecator's published split shares seven spectra
    for part in sys.argv[2:] or PARTS:
        PARTS[part]()
        print()
