"""Every rate that nirx states, beside the rate measured on simulated specimens.

    python benchmarks/rates.py [part of a trial's name ...]

`TABLE` also drives tests/test_rates.py, which makes fewer runs. To add a rate, write a trial and give it a row.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

import nirx
from nirx.models.limits import half_widths
from nirx.models.model import inside
from nirx.numerics import alarms as rules

CASES = [(n, scans) for scans in (1, 3) for n in (10, 30, 100)]  # specimens, and scans of each

POSITIONS = np.linspace(0, 1, 50)
BANDS = np.exp(-(((POSITIONS - np.linspace(0.1, 0.9, 6)[:, None]) / 0.1) ** 2))
SPREADS = np.array([0.1, 0.2, 0.15, 0.05, 0.02, 0.01])  # of the constituents; the second is the analyte
LABORATORY_ERROR = 0.3


def mixtures(random, n, scans=1, amounts=None):
    """Six constituents. Each scan has its own gain, offset and noise, and each specimen one laboratory value."""
    amounts = random.standard_normal((n, len(SPREADS))) if amounts is None else amounts
    rows = np.repeat(np.arange(n), scans)
    gain, offset = random.normal(0, 0.02, (2, len(rows), 1))
    values = ((0.6 + amounts[rows] * SPREADS) @ BANDS + POSITIONS) * (1 + gain) + offset
    amount = 6 + 2 * amounts[:, 1] + random.normal(0, LABORATORY_ERROR, n)
    name = random.integers(2**62)
    return nirx.spectra(
        values + random.normal(0, 0.003, values.shape),
        wavelength=1100 + 4.0 * np.arange(len(POSITIONS)),
        sample=[f"{name}-{row}" for row in range(len(rows))],
        specimen=[f"{name}-{row}" for row in rows],
        amount=amount[rows],
    )


def classes(random, n, scans=1, share=0.5):
    """Two overlapping classes, with `share` of the specimens in the second."""
    second = np.arange(n) < round(share * n)
    amounts = random.standard_normal((n, len(SPREADS)))
    amounts[:, 1] += 3 * second
    kind = np.repeat(np.where(second, "rich", "poor"), scans)
    return mixtures(random, n, scans, amounts).assign_coords(kind=("sample", kind))


# A trial calibrates once, on n specimens, and returns what it finds for each of its rates.


def flags(model, found):
    return {
        "beyond the T² limit": (found["t2"] > model.limits.t2).values.mean(),
        "beyond the Q limit": (found["q"] > model.limits.q).values.mean(),
    }


def predictions(verb, random, n, scans, **options):
    model = getattr(mixtures(random, n, scans).nir, verb)("amount", **options)
    model = model.best if verb == "optimize" else model
    found = model.evaluate(mixtures(random, 300))
    return {"inside the interval": found.coverage} | flags(model, found.predictions)


def growing(random, n, scans, **options):
    """The laboratory's error is a tenth of the value."""

    def specimens(n, scans):
        amounts = random.standard_normal((n, len(SPREADS)))
        amounts[:, 1] = random.uniform(-2, 2, n)
        amount = (6 + 2 * amounts[:, 1]) * random.lognormal(0, 0.1, n)
        return mixtures(random, n, scans, amounts).assign_coords(amount=("sample", np.repeat(amount, scans)))

    found = specimens(n, scans).nir.pls("amount", **options).evaluate(specimens(500, 1)).predictions
    inside = ((found.lower <= found.reference) & (found.reference <= found.upper)).values
    fifths = inside[np.argsort(found.predicted.values)].reshape(5, -1).mean(axis=1)
    return {
        "inside the interval": inside.mean(),
        "in the lowest fifth": fifths[0],
        "in the highest fifth": fifths[-1],
    }


def even(random, n, scans):
    """Against intervals that take no account of the level."""
    model, later = mixtures(random, n, scans).nir.pls("amount"), mixtures(random, 200)
    level_free = replace(model.limits, levels=None, factors=None)
    half_width, found = half_widths(level_free, inside(model)), model.predict(later)
    plain = 2 * half_width * np.sqrt(1 + 1 / (n * scans) + found["t2"].values / (n * scans - 1))
    return {"added width": (found["upper"] - found["lower"]).values.mean() / plain.mean() - 1}


def pca(random, n, scans):
    model = mixtures(random, n, scans).nir.pca(3)
    return flags(model, model.predict(mixtures(random, 300)))


def plsda(random, n, scans):
    model = classes(random, n, scans).nir.plsda("kind")
    found = model.evaluate(classes(random, 1000))
    low, high = model.evaluate(classes(random, n, scans)).interval()
    return flags(model, found.predictions) | {
        "accuracy inside Wilson's interval": low <= found.accuracy <= high
    }


def simca(level, random, n, scans):
    model = mixtures(random, n, scans).nir.simca(level=level, cv=3)
    return {"members accepted": (model.predict(mixtures(random, 300)) == "member").values.mean()}


def outlyingness(random, n, scans):
    return {"beyond the limit": mixtures(random, n, scans).nir.outlyingness(100)["outlier"].values.mean()}


def validate_values(random, n, scans):
    model = mixtures(random, n, scans).nir.pls("amount")
    few, many = (mixtures(random, size, scans) for size in (30, 100))
    return {
        "false alarm, 30 test specimens": not model.validate(few).passed,
        "false alarm, 100 test specimens": not model.validate(many).passed,
    }


def suspects(random, n, scans):
    return {"a false suspect": len(mixtures(random, n, scans).nir.pls("amount").suspects) > 0}


def product(random, n, scans):
    """New specimens come in duplicate. A status is wrong if the laboratory's value contradicts it."""
    model, new = mixtures(random, n, scans).nir.pls("amount"), mixtures(random, 200, 2)
    found, value = (
        nirx.Product([model], specification={"amount": (5, None)}).predict(new),
        new.amount.values[::2],
    )
    status = found["status"].values
    return {
        "inside the interval": np.mean((found["amount_lower"] <= value) & (value <= found["amount_upper"])),
        "replicates disagree": found["replicates_disagree"].values.mean(),
        "a wrong status": np.mean(
            np.where(value < 5, status == "in specification", status == "out of specification")
        ),
    }


def validate_classes(random, n, scans):
    model, test = classes(random, n, scans, 0.3).nir.plsda("kind"), classes(random, 40, scans, 0.3)
    shuffled = test.assign_coords(
        kind=("sample", np.repeat(random.permutation(test.kind.values[::scans]), scans))
    )
    return {
        "false alarm": not model.validate(test).table["passed"].drop("better than guessing").all(),
        "guessing passes": model.validate(shuffled).table.loc["better than guessing", "passed"],
    }


@cache
def equals():
    """Two models that differ only in which of two like instruments they read."""
    cal = mixtures(np.random.default_rng(0), 40)
    return [
        side_by_side(cal, cal).nir.select_bands(half).nir.pls("amount", 4) for half in ((0, 49), (50, 99))
    ]


def side_by_side(first, second):
    values = np.hstack([first, second])
    return nirx.spectra(values, specimen=first.specimen.values, amount=first.amount.values)


def compare(random, n, scans):
    amounts = random.standard_normal((2, n, len(SPREADS)))
    amounts[1, :, 1] = amounts[0, :, 1]
    test = side_by_side(*(mixtures(random, n, scans, own) for own in amounts))
    return {"equal models differ": nirx.compare(equals(), test).table["p_value"].iloc[1] < 0.05}


def permutation_test(random, n, scans):
    model = mixtures(random, n, scans).nir.pls(
        np.repeat(random.normal(size=n), scans), max_components=3, cv=3
    )
    return {"noise beats chance": model.permutation_test(19).p_value <= 0.05}


def adjust(random, n, scans):
    """On n checks, for a calibration of 60."""
    model, later = sound_model(random.integers(20)), mixtures(random, 300)
    check, level = mixtures(random, n, scans), random.uniform(4, 8)
    pool = mixtures(random, 5 * n, scans)
    narrow = pool[np.argsort(abs(pool.amount.values - level), kind="stable")[: n * scans]]
    before, after = model.evaluate(later).rmsep, model.adjust(check).evaluate(later)
    shifted = [da.assign_coords(amount=da.amount + 1) for da in (check, later)]
    return {
        "inside the interval": after.coverage,
        "inside the interval, after a shift": model.adjust(shifted[0]).evaluate(shifted[1]).coverage,
        "added error": after.rmsep / before - 1,
        "added error, narrow checks": model.adjust(narrow).evaluate(later).rmsep / before - 1,
    }


def other_instrument(random, spectra):
    """Its axis is a third of a channel off, its gain differs, and it is noisier."""
    values = 1.05 * (2 * spectra.values + np.roll(spectra.values, 1, axis=1)) / 3 + 0.02
    return nirx.spectra(spectra.copy(data=values + random.normal(0, 0.02, values.shape)))


def transfer(random, n, scans):
    """With n standards, for a calibration of 60."""
    model, standards = sound_model(random.integers(20)), mixtures(random, n, scans)
    moved = model.with_transfer(other_instrument(random, standards).nir.transfer(to=standards))
    later = other_instrument(random, mixtures(random, 300))
    found = moved.evaluate(later)
    alarm = not moved.validate(later[:30]).passed
    return {"inside the interval": found.coverage, "false alarm": alarm} | flags(moved, found.predictions)


def probabilities(random, n, scans):
    """How much oftener the likelier class is wrong than its probability admits."""
    cal, test = classes(random, n, scans), classes(random, 400)
    shuffled = np.repeat(random.permutation(cal.kind.values[::scans]), scans)
    found, blind = (cal.nir.plsda(kind).probabilities(test) for kind in ("kind", shuffled))
    right = (found.idxmax("class") == test.kind).values.mean()
    return {
        "claimed less right": found.max("class").values.mean() - right,
        "0.99 claimed on shuffled labels": (blind.max("class") > 0.99).values.mean(),
    }


@cache
def sound_model(seed):
    return mixtures(np.random.default_rng([seed, 60]), 60).nir.pls("amount")


def run_length(alarms):
    """The points up to the first alarm. Stopping at the chart's end makes the mean too short, if anything."""
    return np.append(alarms[:-1] != "", True).argmax() + 1


def in_control(alarms):
    return {"run length": run_length(alarms), "alarm within 30 points": (alarms[:30] != "").any()}


def drifting(random, n, scans=1, memory=0.0):
    """A steady process, whose constituents keep the share `memory` of their deviation from one specimen to the next."""
    amounts = random.standard_normal((n, len(SPREADS)))
    for row in range(1, n):
        amounts[row] = memory * amounts[row - 1] + np.sqrt(1 - memory**2) * amounts[row]
    return mixtures(random, n, scans, amounts).assign_coords(time=("sample", np.arange(n * scans) / scans))


def process_chart(random, n, scans, memory=0.0):
    """A drifting process gets a longer baseline, of about n independent specimens."""
    length = round(n * (1 + memory**2) / (1 - memory**2))
    model, found = drifting(random, length, scans, memory).nir.pca(3), {}
    for points in (100, 1000):
        chart = nirx.control_chart(model, drifting(random, points, 1, memory))
        found[f"false alarm in {points} points"] = not chart.in_control
    beyond = [(chart.values[name] > rules.warning).values.mean() for name, rules in chart.rules.items()]
    return found | dict(zip(FLAGS, beyond))


def residual_chart(random, n, scans):
    chart = nirx.control_chart(mixtures(random, n, scans).nir.pls("amount"), mixtures(random, 1000, scans))
    return in_control(chart.values["alarm"].values)


def check_chart(random, n, scans):
    """With a baseline of n days, and replicates a minute apart."""
    day, minute = np.divmod(np.arange((n + 1000) * scans), scans)
    times = np.datetime64("2024-01-01T08:00") + (24 * 60 * day + minute).astype("timedelta64[m]")
    check = mixtures(random, 1, len(times)).assign_coords(time=("sample", times))
    chart = nirx.control_chart(sound_model(0), check, baseline=n)
    return in_control(chart.values["alarm"].values[n:])


class Rate(NamedTuple):
    """What nirx states, and the range of true rates that makes the statement true."""

    stated: str
    low: float
    high: float
    scale: int = 100  # shares are printed as percentages


class Row(NamedTuple):
    trial: Callable
    runs: int  # for each number of specimens and of scans
    quick_runs: int
    rates: dict[str, Rate]


COVERS = Rate("95%", 0.93, 0.985)
BEYOND = Rate("1%", 0, 0.02)
ALPHA = Rate("at most 5%", 0, 0.06)
FLAGS = {"beyond the T² limit": BEYOND, "beyond the Q limit": BEYOND}
PREDICTIONS = {"inside the interval": COVERS} | FLAGS

BY_LEVEL = {"inside the interval": COVERS} | dict.fromkeys(
    ("in the lowest fifth", "in the highest fifth"), Rate("at least 90%", 0.9, 1)
)
ADJUSTED = dict.fromkeys(
    ("inside the interval", "inside the interval, after a shift"), COVERS
) | dict.fromkeys(("added error", "added error, narrow checks"), Rate("at most 10%", -1, 0.1))
IN_CONTROL = {
    "run length": Rate("at least 150", 150, np.inf, 1),
    "alarm within 30 points": Rate("at most 18%", 0, 0.182),
}
PROCESS = {f"false alarm in {points} points": ALPHA for points in (100, 1000)} | FLAGS
CALIBRATED = {
    "claimed less right": Rate("at most 0", -0.15, 0.02),
    "0.99 claimed on shuffled labels": Rate("0%", 0, 0.01),
}
PRODUCT = {
    "inside the interval": Rate("at least 95%", 0.93, 1),
    "replicates disagree": Rate("at most 1%", 0, 0.02),
    "a wrong status": Rate("at most 2.5%", 0, 0.025),
}
SMALL_SEARCH = {"pretreatments": [nirx.Recipe(), nirx.Recipe().snv(), nirx.Recipe().savgol(7, deriv=1)]}

TABLE = {
    "pls": Row(partial(predictions, "pls"), 300, 25, PREDICTIONS),
    "pcr": Row(partial(predictions, "pcr"), 150, 8, PREDICTIONS),
    "lssvm": Row(partial(predictions, "lssvm"), 50, 2, PREDICTIONS),
    "gp": Row(partial(predictions, "gp"), 60, 2, PREDICTIONS),
    "local": Row(partial(predictions, "local"), 100, 4, PREDICTIONS),
    "pls, log": Row(partial(growing, target_transform="log"), 150, 8, BY_LEVEL),
    "pls, growing errors": Row(growing, 150, 8, BY_LEVEL),
    "pls, even errors": Row(even, 150, 8, {"added width": Rate("at most 5%", -1, 0.05)}),
    "ann": Row(partial(predictions, "ann"), 40, 2, PREDICTIONS),
    "optimize": Row(partial(predictions, "optimize", **SMALL_SEARCH, regions=3), 40, 2, PREDICTIONS),
    "calibrate": Row(partial(predictions, "calibrate", **SMALL_SEARCH, n_best=3), 20, 1, PREDICTIONS),
    "pca": Row(pca, 400, 30, FLAGS),
    "plsda": Row(plsda, 200, 12, FLAGS | {"accuracy inside Wilson's interval": Rate("95%", 0.93, 1)}),
    "simca": Row(partial(simca, 0.95), 200, 12, {"members accepted": COVERS}),
    "simca, level=0.8": Row(partial(simca, 0.8), 100, 8, {"members accepted": Rate("80%", 0.77, 0.87)}),
    "outlyingness": Row(outlyingness, 200, 10, {"beyond the limit": BEYOND}),
    "validate, values": Row(
        validate_values, 300, 12, {f"false alarm, {n} test specimens": ALPHA for n in (30, 100)}
    ),
    "validate, classes": Row(validate_classes, 300, 10, {"false alarm": ALPHA, "guessing passes": ALPHA}),
    "suspects": Row(suspects, 300, 10, {"a false suspect": Rate("at most 10%", 0, 0.1)}),
    "product": Row(product, 150, 8, PRODUCT),
    "adjust": Row(adjust, 100, 8, ADJUSTED),
    "transfer": Row(transfer, 150, 8, PREDICTIONS | {"false alarm": ALPHA}),
    "probabilities": Row(probabilities, 100, 4, CALIBRATED),
    "control_chart, residuals": Row(residual_chart, 250, 8, IN_CONTROL),
    "control_chart, check": Row(check_chart, 400, 12, IN_CONTROL),
    "control_chart, pca": Row(process_chart, 300, 8, PROCESS),
    "control_chart, drifting": Row(partial(process_chart, memory=0.9), 300, 8, PROCESS),
    "compare": Row(compare, 400, 15, {"equal models differ": ALPHA}),
    "permutation_test": Row(permutation_test, 200, 8, {"noise beats chance": ALPHA}),
}


def measure(name, n, scans, runs):
    """What each run finds, for each rate of a row."""
    row = TABLE[name]
    found = [row.trial(np.random.default_rng([run, n, scans]), n, scans) for run in range(runs)]
    return {rate: np.array([one[rate] for one in found], dtype=float) for rate in row.rates}


def main(parts):
    print("| trial | rate | stated |", *(f"{n} × {scans} |" for n, scans in CASES), "runs | ± |")
    print("|---" * (5 + len(CASES)) + "|")
    for name, row in TABLE.items():
        if not parts or any(part in name for part in parts):
            found = [measure(name, n, scans, row.runs) for n, scans in CASES]
            for label, rate in row.rates.items():
                cells = " | ".join(f"{rate.scale * one[label].mean():.1f}" for one in found)
                error = rate.scale * max(one[label].std(ddof=1) for one in found) / np.sqrt(row.runs)
                print(
                    f"| {name} | {label} | {rate.stated} | {cells} | {row.runs} | {error:.1f} |", flush=True
                )


def run_lengths(runs=2000, longest=3000):
    """Of a chart of normal points whose limits come from a baseline, after a shift of so many SD."""
    shifts, random = (0, 1, 2, 3), np.random.default_rng(0)
    print("\n| baseline |", *(f"{shift} SD |" for shift in shifts), "median in control |")
    print("|---" * (2 + len(shifts)) + "|")
    for n in (10, 20, 30, 100, 1000):
        baselines, found = random.standard_normal((runs, n)), []
        for shift in shifts:
            points = random.normal(shift, 1, (runs, longest if shift < 2 else longest // 10))
            z = (points - baselines.mean(axis=1)[:, None]) / baselines.std(axis=1, ddof=1)[:, None]
            found.append([run_length(rules.alarms(one, rules.widened(n, n - 1))) for one in z])
        print(
            f"| {n} |", *(f"{mean:.1f} |" for mean in np.mean(found, axis=1)), f"{np.median(found[0]):.0f} |"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
    if not sys.argv[1:] or "lengths" in sys.argv:
        run_lengths()
