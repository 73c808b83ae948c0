"""Every other verb, small and ten times larger, beside a peer if there is one: python benchmarks/verbs.py [words]"""

import contextlib
import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pybaselines
import timing
from chemotools.scatter import ExtendedMultiplicativeScatterCorrection, StandardNormalVariate
from ikpls.numpy import PLS
from scipy import interpolate, signal
from sklearn import decomposition, preprocessing
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from timing import Workload, report, same_numbers, simulated

import nirx
from nirx import cli, estimators
from nirx.models.model import inside

SIZES = ((200, 700), (2000, 700))
NO_LIMIT = np.inf


def alike(ours, theirs):
    """For peers with another convention: the same shape, up to sign and scale."""
    assert abs(np.corrcoef(np.ravel(ours), np.ravel(theirs))[0, 1]) > 0.99


def steps(da):
    X, x, nir, single = da.values, da.wavelength.values, da.nir, da.astype("float32")
    reflectance, few, grid = (
        (10**-da).assign_attrs(signal="reflectance"),
        da[: len(da) // 20],
        x[1:-1:2] + 0.5,
    )
    fitter, recipe = pybaselines.Baseline(x), nirx.Recipe().savgol(15, deriv=1).snv()
    snv, emsc = StandardNormalVariate(), ExtendedMultiplicativeScatterCorrection(order=2)

    def filtered():
        return snv.fit_transform(signal.savgol_filter(X, 15, 2, 1))

    yield "snv", nir.snv, "chemotools", lambda: snv.fit_transform(X), alike
    yield "snv, float32", single.nir.snv, "chemotools", lambda: snv.fit_transform(single.values), alike
    yield (
        "snv, estimator",
        lambda: estimators.SNV().fit_transform(X),
        "chemotools",
        lambda: snv.fit_transform(X),
        alike,
    )
    yield "savgol and snv, recipe", lambda: recipe.apply(da), "SciPy, chemotools", filtered, alike
    yield "emsc", nir.emsc, "chemotools", lambda: emsc.fit_transform(X), alike
    yield "detrend", lambda: nir.detrend(1), "SciPy", lambda: signal.detrend(X), same_numbers
    yield "normalize", nir.normalize, "scikit-learn", lambda: preprocessing.normalize(X), same_numbers
    yield "center", nir.center, "scikit-learn", lambda: preprocessing.scale(X, with_std=False), same_numbers
    yield (
        "resample",
        lambda: nir.resample(grid),
        "SciPy",
        lambda: interpolate.CubicSpline(x, X, 1)(grid),
        alike,
    )
    yield (
        "baseline, a 20th of the rows",
        few.nir.baseline,
        "pybaselines",
        lambda: [y - fitter.asls(y)[0] for y in few.values],
        same_numbers,
    )
    yield "remove_offset", nir.remove_offset
    yield "select_bands", lambda: nir.select_bands((1200, 1800))
    yield "to_wavenumber", nir.to_wavenumber
    yield "to_absorbance", reflectance.nir.to_absorbance


def ikpls_folds(da, Y, cv, msc=False):
    found = np.empty(Y.shape)
    for train, test in cv.split(da, da.kind.values if Y.dtype == int else None):
        X = estimators.MSC().fit(da.values[train]).transform(da.values) if msc else da.values
        model = PLS(1, scale_X=False, scale_Y=False)
        model.fit(X[train], Y[train], 10)
        found[test] = model.predict(X[test], 10)
    return found.squeeze()


def models(da):
    cv, X, y = nirx.KFold(10), da.values, da.a.values[:, None]
    pairs, several = (
        da.assign_coords(specimen=("sample", np.arange(len(da)) // 2)),
        np.column_stack([da.a, da.b, da.c]),
    )
    coded = np.where(da.kind == "low", 1, -1)[:, None]
    pcr = make_pipeline(decomposition.PCA(10), LinearRegression())

    def held_out(verb, target, **options):
        return lambda: inside(verb(target, 10, 10, cv, **options)).fit.held_out.response.squeeze()

    cases = {
        "pls, three targets": (held_out(da.nir.pls, ["a", "b", "c"]), (da, several, cv)),
        "plsda": (held_out(da.nir.plsda, "kind"), (da, coded, cv)),
        "pls, specimens": (held_out(pairs.nir.pls, "a"), (pairs, y, cv)),
        "pls, MSC in folds": (held_out(da.nir.pls, "a", recipe=nirx.Recipe().msc()), (da, y, cv, True)),
        "pls, float32": (held_out(da.astype("float32").nir.pls, "a"), (da, y, cv)),
    }
    for name, (ours, arguments) in cases.items():
        yield name, ours, "ikpls", lambda arguments=arguments: ikpls_folds(*arguments), alike
    yield "pcr", held_out(da.nir.pcr, "a"), "scikit-learn", lambda: cross_val_predict(pcr, X, y, cv=cv), alike
    yield (
        "pca",
        lambda: da.nir.pca(5).scores,
        "scikit-learn",
        lambda: decomposition.PCA(5).fit_transform(X),
        alike,
    )
    yield (
        "ica",
        lambda: da.nir.ica(4),
        "scikit-learn",
        lambda: decomposition.FastICA(4, random_state=0).fit(X.T),
        lambda *_: None,
    )
    yield "lssvm", lambda: da.nir.lssvm("a")
    yield "ann", lambda: da.nir.ann("a")
    yield "simca", lambda: da.nir.simca("kind")
    yield "ipls", lambda: da.nir.ipls("a", 10)
    yield "outlyingness", da.nir.outlyingness
    yield "repeatability", pairs.nir.repeatability
    yield "average_replicates", pairs.drop_vars(["a", "b", "c", "kind"]).nir.average_replicates
    for method in ("duplex", "spxy", "sorted", "random"):
        yield f"split, {method}", lambda method=method: da.nir.split(method, target="a")


def routine(da, folder):
    cal, new = da.nir.split("random")
    model, other = cal.nir.savgol(15, deriv=2).nir.snv().nir.pls("a"), 1.1 * da + 0.1
    saved, scans = str(folder / "model.nc"), str(folder / "scans.csv")
    model.save(saved)
    new.nir.write(scans)

    def command():
        with contextlib.redirect_stdout(io.StringIO()):
            return cli.main(["predict", saved, scans, "-o", str(folder / "results.csv")])

    for verb in ("predict", "evaluate", "validate", "adjust", "refit"):
        yield verb, lambda verb=verb: getattr(model, verb)(new)
    yield "choose", lambda: model.choose(new, 10)
    yield "compare", lambda: nirx.compare([model, model], new)
    yield "control_chart", lambda: nirx.control_chart(model, new)
    yield "permutation_test, 19", lambda: model.permutation_test(19)
    yield "transfer", lambda: other[:30].nir.transfer(to=da).apply(other)
    yield "save and load", lambda: (model.save(saved), nirx.load_model(saved))
    yield "nirx predict, once started", command


def workloads(folder):
    for shape in SIZES:
        da = simulated(*shape, seed=1)
        for name, ours, *peer in (*steps(da), *models(da), *routine(da, folder)):
            name = f"{name}, {shape[0]:,} x {shape[1]}"
            yield (
                Workload(name, ours, *peer[:2], 1, peer[2]) if peer else Workload(name, ours, target=NO_LIMIT)
            )
    loaded, one = nirx.load_model(folder / "model.nc"), da[0]
    yield Workload("predict one spectrum with a loaded model", lambda: loaded.predict(one), target=0.002)
    yield Workload(
        "calibrate with its nested error, 200 x 700", lambda: da[:200].nir.calibrate("a"), target=5
    )


if __name__ == "__main__":
    timing.BUDGET = 0.15
    with TemporaryDirectory() as folder:
        report(workloads(Path(folder)), sys.argv[1:])
