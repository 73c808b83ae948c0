"""Interval coverage, flags, transfers and validation on real spectra: python benchmarks/accuracy.py FOLDER

FOLDER holds the public sets as wide CSV files.
"""

import sys
import warnings

import numpy as np

import nirx

CORN = ("moisture", "oil", "protein", "starch")
VALUES = {
    "tecator": ("fat", "protein", "moisture"),
    "gasoline": ("octane",),
    "barley": ("protein", "moisture"),
}


def read(name):
    return nirx.read(f"{sys.argv[1]}/{name}.csv")


def cases():
    for name, targets in VALUES.items():
        yield from ((read(name), target) for target in targets)
    corn = read("corn")
    yield from ((corn[corn.instrument == "m5"], target) for target in CORN)


def intervals():
    print("\n| model | inside the 95% interval | flagged |\n|---|---|---|")
    for verb, n_splits in (("pls", 30), ("pcr", 30), ("lssvm", 10), ("ann", 10)):
        shares = []
        for da, target in cases():
            pairs = (da.nir.snv().nir.split("random", seed=seed) for seed in range(n_splits))
            found = [getattr(cal.nir, verb)(target).evaluate(test) for cal, test in pairs]
            shares.append(np.mean([(one.coverage, one.predictions.outlier.mean()) for one in found], axis=0))
        (low, fewest), (high, most) = np.min(shares, axis=0), np.max(shares, axis=0)
        print(f"| snv, `{verb}` | {low:.1%} to {high:.1%} | {fewest:.1%} to {most:.1%} |", flush=True)


def transfers():
    print(f"\n| primary | other | method | {' | '.join(CORN)} |\n|---|---|---|---|---|---|---|")
    corn = read("corn")
    for first, second in (("mp5", "mp6"), ("mp5", "m5"), ("m5", "mp5")):
        primary, other = (corn[corn.instrument == name] for name in (first, second))
        for method in ("pds", "ds"):
            errors = []
            for cal, test in (primary.nir.split("random", seed=seed) for seed in range(10)):
                transfer = other.nir.transfer(to=cal.nir.split("kennard_stone", 30)[0], method=method)
                moved = transfer.apply(other[other.specimen.isin(test.specimen)])
                models = [cal.nir.pls(target) for target in CORN]
                errors.append([[model.evaluate(part).rmsep for model in models] for part in (moved, test)])
            ratios = np.divide(*np.mean(errors, axis=0))
            print(f"| {first} | {second} | {method} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")


def oregano():
    herbs = read("oregano")
    cal, test = (herbs[herbs.set == name] for name in ("train", "test"))
    print("\n| components | errors |\n|---|---|")
    for count in (None, *range(1, 11)):
        model = cal.nir.simca("herb", n_components=count)
        wrong = int(((model.predict(test) == "oregano") != (test.herb == "oregano")).sum())
        print(f"| {count or f'chosen: {model.n_components}'} | {wrong} of {len(test)} |")


def validations(n_splits=100):
    sizes = ((30, 30), (30, 100), (100, 30))
    print("\n| set |", *(f"{m} + {n} |" for m, n in sizes), "bias of one SEP caught |\n|---|---|---|---|---|")
    for name, target in (("tecator", "fat"), ("soil", "nitrogen")):
        da, failed, caught = read(name), np.zeros(len(sizes)), 0
        da = da[da[target].notnull()]
        for seed in range(n_splits):
            for column, (m, n) in enumerate(sizes):
                rest, cal = da.nir.split("random", m, seed=seed)
                model, test = cal.nir.snv().nir.pls(target), rest.nir.split("random", n, seed=seed)[1]
                failed[column] += not (found := model.validate(test)).passed
            biased = model.validate(test, target=test[target] + found.evaluation.sep)
            caught += not biased.table.loc["bias", "passed"]
        print(f"| {name}, {target} |", *(f"{count / n_splits:.0%} |" for count in (*failed, caught)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", nirx.NirxWarning)  # Tecator's published split shares seven spectra
    intervals()
    transfers()
    oregano()
    validations()
