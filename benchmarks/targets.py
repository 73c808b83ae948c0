"""The headline workloads beside their fastest Python peers: python benchmarks/targets.py [words]

nirx is timed through the accessor, with its final fit, intervals and limits. The peers only cross-validate.
"""

import compileall
import contextlib
import io
import logging
import subprocess
import sys
import warnings

import kennard_stone
import numpy as np
from chemotools.scatter import StandardNormalVariate
from ikpls.fast_cross_validation.numpy import PLS as FastPLS
from ikpls.numpy import PLS
from n4m.transform import scatter, smoothing
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale
from timing import Workload, report, same_numbers, simulated

import nirx
from nirx.selection.optimize import region_sets, usual_pretreatments

UNSCALED = {"scale_X": False, "scale_Y": False}


def with_limits(model):
    assert model.limits.q > 0
    return model


def ikpls_curve(parts, y, count):
    """RMSECV from (preprocessed spectra, training rows, test rows) for each fold."""
    squares = []
    for X, train, test in parts:
        model = PLS(1, **UNSCALED)
        model.fit(X[train], y[train], count)
        squares.append((model.predict(X[test])[..., 0] - y[test]) ** 2)
    return np.sqrt(np.hstack(squares).mean(axis=1))


def pls_workload(name, shape, cv, count, target):
    da = simulated(*shape)
    parts = [(da.values, *fold) for fold in cv.split(da)]
    return Workload(
        name,
        lambda: with_limits(da.nir.pls("a", max_components=count, cv=cv)).cv.rmsecv,
        "ikpls",
        lambda: ikpls_curve(parts, da.a.values, count),
        target,
    )


def tall_pls():
    da, folds = simulated(11_691, 281), np.arange(11_691) % 10

    def squares(y, predicted):
        return ((predicted - y) ** 2).sum(axis=(1, 2))

    def theirs():
        with contextlib.redirect_stdout(io.StringIO()):
            found = FastPLS(2, **UNSCALED).cross_validate(
                da.values, da.a.values, 20, folds, squares, None, 1, 0
            )
        return np.sqrt(sum(found.values()) / len(da))

    def ours():
        return with_limits(da.nir.pls("a", cv="venetian")).cv.rmsecv

    return Workload("PLS, 10-fold, 11,691 x 281", ours, "ikpls, fast", theirs, 1.5)


def moving_window():
    da = simulated(190, 2593)
    X, y, rows = da.values, da.a.values, slice(None)

    def theirs():
        return [ikpls_curve([(X[:, start : start + 19], rows, rows)], y, 5) for start in range(2593 - 18)]

    return Workload("moving window, 190 x 2,593", lambda: da.nir.moving_window("a").rmse, "ikpls", theirs, 15)


def search():
    da, cv = simulated(150, 1102), nirx.KFold(10)
    axis, folds = da.nir.snv().nir.recipe.fitted.axis, list(cv.split(da))
    # The peer has no preprocessing, so it gets that ready made and untimed.
    recipes = map(nirx.Recipe, usual_pretreatments(axis).values())
    treated = [
        [recipe.apply(da[train]).nir.recipe.apply(da).values for train, _ in folds] for recipe in recipes
    ]

    def theirs():
        errors = []
        for by_fold in treated:
            for channels in region_sets(None, axis):
                parts = [(X.compress(channels, axis=1), *fold) for X, fold in zip(by_fold, folds)]
                errors.append(ikpls_curve(parts, da.a.values, 10).min())
        return sorted(errors)

    def ours():
        return da.nir.optimize("a", cv=cv, rule="min").table["rmsecv"]

    return Workload("11 pretreatments x 31 region sets, 150 x 1,102", ours, "ikpls", theirs, 10)


def lssvm():
    da, cv = simulated(260, 60), nirx.KFold(5)
    gamma, sigma2 = np.logspace(-1, 10, 10, base=2), np.logspace(1, 15, 10, base=2)
    y = da.a.values - da.a.values.mean()  # kernel ridge has no bias term

    def theirs():
        grid = {"alpha": 1 / gamma, "gamma": 1 / sigma2}
        found = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=cv, scoring="neg_mean_squared_error")
        return np.sqrt(-found.fit(scale(da.values), y).best_score_)

    def check(ours, theirs):
        assert abs(ours / theirs - 1) < 0.03

    def ours():
        return float(with_limits(da.nir.lssvm("a", gamma, sigma2, cv)).surface.min())

    return Workload("LS-SVM, 10 x 10 grid, 5-fold, 260 x 60", ours, "scikit-learn", theirs, 10, check)


def network():
    both = simulated(450, 1102).nir.snv()
    cal, test = both[:150], both[150:]
    Z, y = (
        both.values - cal.values.mean(axis=0),
        cal.a.values,
    )  # autoscaled channels would leave the peer at chance

    def theirs():
        mlp = MLPRegressor(hidden_layer_sizes=(25, 10), activation="tanh", solver="lbfgs", random_state=0)
        return mlp.fit(Z[:150], scale(y)).predict(Z[150:]) * y.std() + y.mean()

    def check(ours, theirs):
        assert np.linalg.norm(ours.predict(test) - test.a) <= np.linalg.norm(theirs - test.a)

    def ours():
        return cal.nir.ann("a", (25, 10), restarts=1, cv=None)

    return Workload("one network (25, 10), 150 x 1,102", ours, "scikit-learn", theirs, 20, check)


def process():
    both = simulated(1500, 700).nir.snv()
    cal, test = both[:500], both[500:]
    Z = both.values - cal.values.mean(axis=0)

    def theirs():
        kernel = ConstantKernel() * DotProduct() + ConstantKernel() * Matern(nu=2.5) + WhiteKernel()
        with warnings.catch_warnings(action="ignore"):  # of parameters at their bounds
            return GaussianProcessRegressor(kernel, normalize_y=True).fit(Z[:500], cal.a.values)

    def check(ours, theirs):  # within the test set's own uncertainty
        assert ours.evaluate(test).rmsep <= 1.02 * np.sqrt(
            np.mean((theirs.predict(Z[500:]) - test.a.values) ** 2)
        )

    return Workload(
        "Gaussian process, 500 x 700", lambda: cal.nir.gp("a", cv=None), "scikit-learn", theirs, 4, check
    )


def local_pls():
    both = simulated(750, 700).nir.savgol(15, deriv=1)
    cal, test = both[:550], both[550:]
    model, X, y = cal.nir.local("a", 100, cv=None), cal.values, cal.a.values

    def theirs():
        found = []
        for x, apart in zip(test.values, 1 - np.corrcoef(test.values, X)[:200, 200:]):
            near, pls = np.argsort(apart)[:100], PLS(1, **UNSCALED)
            pls.fit(X[near], y[near], 20, 1 / (1 + 20 * apart[near] / apart[near[-1]]))
            found.append(np.median(pls.predict(x[None])[4:]))
        return np.array(found)

    return Workload(
        "local PLS, 200 predictions from 550 x 700", lambda: model.predict(test), "ikpls", theirs, 5
    )


def kennard():
    da = simulated(5000, 700)

    def theirs():
        return np.sort(kennard_stone.train_test_split(da.values, np.arange(5000), test_size=0.25)[2])

    def check(ours, theirs):  # the peer autoscales and starts from another point, so the sets only overlap
        assert len(ours) == len(theirs) and np.isin(ours, theirs).mean() > 0.85

    return Workload(
        "Kennard-Stone, 5,000 x 700", lambda: da.nir.split()[0]["sample"], "kennard-stone", theirs, 10, check
    )


def preprocessing():
    da = simulated(10_000, 1000)
    X, savgol = da.values, smoothing.SavitzkyGolay(15, 2, 1, 2.0, "interp")

    def population_sd(ours, theirs):
        same_numbers(ours, theirs * np.sqrt(999 / 1000))

    def same_shape(ours, theirs):
        assert abs(np.corrcoef(ours[0], theirs[0])[0, 1]) > 0.99

    snv, n4m = StandardNormalVariate(), "nirs4all-methods"
    yield Workload(
        "SNV, 10,000 x 1,000", da.nir.snv, "chemotools", lambda: snv.fit_transform(X), 3, population_sd
    )
    yield Workload(
        "Savitzky-Golay, 10,000 x 1,000",
        lambda: da.nir.savgol(15, deriv=1),
        n4m,
        lambda: savgol.fit_transform(X),
        1.5,
    )
    yield Workload(
        "MSC, 10,000 x 1,000", da.nir.msc, n4m, lambda: scatter.MSC().fit_transform(X), 1.2, same_shape
    )


def importing():
    compileall.compile_dir(nirx.__path__[0], quiet=1)  # as an installation does

    def run(name):
        return lambda: subprocess.run([sys.executable, "-c", f"import {name}"], check=True).returncode

    return Workload("import", run("nirx"), "xarray", run("xarray"), 0.77)


def workloads():
    yield pls_workload("PLS, leave-one-out, 260 x 700", (260, 700), nirx.LeaveOneOut(), 20, 15)
    yield pls_workload("PLS, 100 Monte Carlo splits, 190 x 2,593", (190, 2593), nirx.MonteCarlo(), 10, 15)
    yield from (
        make() for make in (tall_pls, moving_window, search, lssvm, network, process, local_pls, kennard)
    )
    yield from preprocessing()
    yield importing()


if __name__ == "__main__":
    logging.disable()
    report(workloads(), sys.argv[1:])
