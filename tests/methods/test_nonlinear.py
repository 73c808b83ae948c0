"""LS-SVM and networks against plain versions."""

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

import nirx
from nirx import NirxError
from nirx.numerics import network


def textbook_lssvm(X, y, new, gamma, sigma2, scale_by=None):
    scale_by = X if scale_by is None else scale_by
    X, new = ((part - scale_by.mean(axis=0)) / scale_by.std(axis=0, ddof=1) for part in (X, new))
    K, k = (
        part @ X.T if sigma2 is None else np.exp(-cdist(part, X, "sqeuclidean") / sigma2) for part in (X, new)
    )
    system = np.block(
        [[np.zeros((1, 1)), np.ones((1, len(X)))], [np.ones((len(X), 1)), K + np.eye(len(X)) / gamma]]
    )
    b, *alpha = np.linalg.solve(system, np.r_[0, y])
    return k @ alpha + b


@pytest.mark.parametrize(("gamma", "sigma2"), [(10, 50), (1e6, 1e4), (0.5, None)])
def test_lssvm_and_its_folds(mixtures, gamma, sigma2):
    da, new, cv = mixtures(), mixtures(9, seed=1), nirx.KFold(4)
    X, y, kernel = da.values, da.amount.values, "rbf" if sigma2 else "linear"
    model = da.nir.lssvm("amount", gamma, sigma2, cv, kernel=kernel)
    np.testing.assert_allclose(model.predict(new), textbook_lssvm(X, y, new.values, gamma, sigma2), rtol=1e-7)
    for train, test in cv.split(X):
        expected = textbook_lssvm(X[train], y[train], X[test], gamma, sigma2)
        np.testing.assert_allclose(model.cv.predictions.predicted[test], expected, rtol=1e-7)
    response = textbook_lssvm(X, np.where(da.kind == "rich", 1, -1), new.values, gamma, sigma2)
    np.testing.assert_allclose(
        da.nir.lssvm("kind", gamma, sigma2, kernel=kernel).predict(new).response, response, atol=1e-7
    )


@pytest.mark.parametrize("cv", [nirx.KFold(3), nirx.LeaveOneOut(), nirx.MonteCarlo(4)], ids=repr)
def test_the_error_surface_equals_refitting(mixtures, cv):
    da = mixtures(13, replicates=2)
    X, y = da.values, da.amount.values
    model = da.nir.lssvm("amount", [1, 1e4], [30, 3000], cv)
    for point in model.surface.stack(point=[...]):
        settings = float(point.gamma), float(point.sigma2)
        errors = [y[b] - textbook_lssvm(X[a], y[a], X[b], *settings, scale_by=X) for a, b in cv.split(da)]
        assert point == pytest.approx(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
    assert model.surface.sel(gamma=model.gamma, sigma2=model.sigma2) == model.surface.min()
    assert model.fine_surface is None


@pytest.mark.parametrize("verb", ["lssvm", "ann"])
def test_tecator_reaches_the_published_network(meat, verb):
    model = getattr(meat[meat.set != "T"].nir.snv().nir, verb)("fat")
    with pytest.warns(nirx.NirxWarning, match="7 of 43"):  # the published split shares seven spectra
        assert model.evaluate(meat[meat.set == "T"]).rmsep <= 0.65


@pytest.mark.parametrize("verb", ["lssvm", "ann"])
@pytest.mark.parametrize(("name", "target"), [("gasoline", "octane"), ("barley", "protein"), ("corn", "oil")])
def test_defaults_keep_up_with_pls_elsewhere(real, verb, name, target):
    da = real(name)[:80].nir.snv()
    assert float(getattr(da.nir, verb)(target, cv=5).nested) < 1.25 * float(da.nir.pls(target, cv=5).nested)


def flat(layers):
    return np.concatenate([layer.ravel() for layer in layers])


def plain_network(weights, sizes, X):
    for depth, (before, after) in enumerate(zip(sizes, sizes[1:], strict=False)):  # noqa: RUF007
        layer, weights = np.split(weights, [(before + 1) * after])
        layer = layer.reshape(-1, after)
        X = (np.tanh(X) if depth else X) @ layer[:-1] + layer[-1]
    return X[:, 0]


@pytest.mark.parametrize("n_rows", [12, 200], ids=["sample space", "weight space"])
def test_a_step_and_the_evidence_equal_those_of_a_numerical_jacobian(n_rows):
    random, sizes = np.random.default_rng(0), [3, 4, 3, 1]
    X, y, layers = random.normal(size=(n_rows, 3)), random.normal(size=n_rows), network.initial(sizes, random)
    w, (output, inputs) = flat(layers), network.forward(layers, X)
    J = np.column_stack([plain_network(w + 1e-20j * unit, sizes, X).imag * 1e20 for unit in np.eye(len(w))])
    error, decay, damping = y - output, 0.3, 0.7
    here = network.Linearised(layers, inputs, network.gram(inputs[0]) if n_rows < len(w) else None)
    expected = w + np.linalg.solve(J.T @ J + (decay + damping) * np.eye(len(w)), J.T @ error - decay * w)
    np.testing.assert_allclose(flat(here.step(error, decay, damping)), expected, atol=1e-10)
    curvature = np.linalg.eigvalsh(J.T @ J)
    determined = np.sum(curvature / (curvature + decay))
    noise = error @ error / (n_rows - network.CAUTION * determined)
    assert here.evidence_decay(error, decay) == pytest.approx(noise * determined / (w @ w))


def test_training_fits_as_well_as_minpack():
    random, sizes = np.random.default_rng(0), [1, 4, 1]
    X = np.linspace(-2, 2, 80)[:, None]
    y, start = np.sin(2 * X[:, 0]) + random.normal(0, 0.05, 80), network.initial(sizes, random)
    theirs = least_squares(lambda w: plain_network(w, sizes, X) - y, flat(start), method="lm").fun
    ours = network.forward(network.train(start, X, y, 200), X)[0] - y
    assert ours.std() < 1.1 * theirs.std()


def test_restarts_are_averaged(mixtures):
    da = mixtures()
    model = da.nir.ann("amount", restarts=10)
    each = model.predict_restarts(da)
    np.testing.assert_allclose(each.mean("restart"), model.predict(da))
    assert each.std("restart").min() > 0 and "out of bag" in repr(model)
    assert model.cv.rmsep > model.rmsec


@pytest.mark.parametrize(("verb", "options"), [("lssvm", {}), ("ann", {"hidden": (100,)})])
def test_too_many_spectra_are_refused(verb, options):
    random = np.random.default_rng(0)
    da = nirx.spectra(random.random((6000, 50)), y=random.random(6000))
    with pytest.raises(NirxError, match=r"at most [24],[05]00"):
        getattr(da.nir, verb)("y", **options)
