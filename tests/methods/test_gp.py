import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern, WhiteKernel

import nirx
from nirx import NirxError
from nirx.core.axes import Axis
from nirx.models.model import inside
from nirx.models.summary import leading_bands
from nirx.numerics import gp


def peer(linear, curved, length, noise):
    kernel = ConstantKernel() + linear * DotProduct(0) + curved * Matern(length, nu=2.5) + WhiteKernel(noise)
    return GaussianProcessRegressor(kernel, alpha=0, optimizer=None)


def curved(spectra):
    return spectra.assign_coords(
        y=np.sin(spectra.amount / 2) + 0.05 * np.random.default_rng(0).normal(size=len(spectra))
    )


def test_with_its_parameters_fixed_it_is_scikit_learns(mixtures):
    cal, new = curved(mixtures(60)), mixtures(20, seed=1)
    model = cal.nir.gp(["y", "other"], cv=2)
    own, Y = model.predictor, np.column_stack([cal.y, cal.other])
    scale = np.sqrt(model.relevance.values / cal.values.std(axis=0))
    np.testing.assert_allclose(scale / own.scale, (scale / own.scale)[0])  # the root of weight over SD
    Z, new_Z = ((one.values - cal.values.mean(axis=0)) * own.scale for one in (cal, new))
    mean, sd = peer(*own.kernel).set_params(normalize_y=True).fit(Z, Y).predict(new_Z, return_std=True)
    np.testing.assert_allclose(model.predict(new), mean, rtol=1e-6)
    np.testing.assert_allclose(model.predict(new)["sd"], sd, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:divide by zero")  # scikit-learn takes the log of DotProduct's 0
def test_the_loss_is_the_marginal_likelihood_with_its_prior_and_has_that_gradient():
    random = np.random.default_rng(0)
    Z, Y, logs = random.normal(0, 0.3, (30, 8)), random.normal(size=(30, 2)), random.normal(0, 0.5, 8)
    grams = np.stack([(part @ part.T).ravel() for part in np.split(Z, 4, axis=1)])
    value, gradient = gp.loss(logs, grams, Y)
    fitted = peer(*np.exp(logs[:4])).fit(Z * np.repeat(np.exp(logs[4:] / 2), 2), Y)
    prior = logs[4:] @ logs[4:] / 8
    assert value == pytest.approx(prior - fitted.log_marginal_likelihood() - Y.size * np.log(2 * np.pi) / 2)
    np.testing.assert_allclose(gradient, approx_fprime(logs, lambda x: gp.loss(x, grams, Y)[0]), atol=1e-4)


def test_relevance_finds_the_band():
    random, x = np.random.default_rng(0), np.arange(1100, 1420, 4.0)
    amounts = random.random((80, 8))
    values = amounts @ np.exp(-(((x - np.linspace(1120, 1400, 8)[:, None]) / 10) ** 2))
    y = np.sin(5 * amounts[:, 2]) + random.normal(0, 0.05, 80)
    model = nirx.spectra(values + random.normal(0, 0.01, values.shape), x).nir.gp(y, cv=3)
    assert abs(model.relevance.idxmax() - 1200) <= 20 and model.relevance.mean() == pytest.approx(1)
    assert "-1216 nm" in repr(model) and model.cv.r2 > 0.95


def test_its_error_is_from_folds_that_learn_the_parameters_again(mixtures):
    cal, scheme = curved(mixtures(40)), nirx.KFold(4)
    expected = np.empty(40)
    for train, test in scheme.split(cal):
        expected[test] = cal[train].nir.gp("y", cv=None).predict(cal[test])
    model = cal.nir.gp("y", cv=scheme)
    np.testing.assert_allclose(model.cv.predictions["predicted"], expected, atol=1e-6)
    assert inside(model).nested is inside(model).held_out


def test_the_closed_form_is_a_refit_with_the_same_parameters(mixtures):
    cal = curved(mixtures(30))
    process, y = cal.nir.gp("y", cv=None).predictor, cal.y.values[:, None]
    folds = nirx.KFold(3).folds(np.arange(30), None, {})
    refits = [process.given(cal.values[rows := f.train(30)], y[rows], np.arange(20)) for f in folds]
    expected = [one.assess(cal.values[fold.test]).response for one, fold in zip(refits, folds)]
    np.testing.assert_allclose(process.held_out(y, folds), np.vstack(expected), atol=1e-7)


def test_replicates_do_not_pass_for_an_absence_of_noise(mixtures):
    scans, new = mixtures(30, replicates=3), mixtures(300, seed=1)
    scans = scans.assign_coords(
        amount=scans.amount + np.repeat(np.random.default_rng(0).normal(0, 0.5, 30), 3)
    )
    model = scans.nir.gp("amount", cv=None)
    assert 0.35 < model.predict(new)["sd"].mean() < 0.8 and model.evaluate(new).rmsep < 0.35


def test_too_many_spectra_are_refused_at_once(mixtures):
    with pytest.raises(NirxError, match=r"at most 4,000.*local or da.nir.calibrate"):
        mixtures(4001, 10).nir.gp("amount")


def test_a_dead_scan_is_flagged_by_its_sd(meat):
    model = meat[:172].nir.savgol(9, deriv=1).nir.gp("fat", cv=3)
    assert model.predict(0 * meat[0])["outlier"] and model.predict(meat[172:])["outlier"].mean() < 0.1


def test_one_typing_error_does_not_set_the_width(meat):
    cal = meat[:100].assign_coords(fat=meat.fat[:100] * np.where(np.arange(100) == 10, 10, 1))
    found = cal.nir.gp("fat", cv=5).predict(meat[172:])
    linear = cal.nir.pls("fat", cv=5).predict(meat[172:])
    plain = (linear["upper"] - linear["lower"]).median()
    assert (found["upper"] - found["lower"]).median() < 2 * plain


def test_leading_bands_stop_at_a_gap():
    axis = Axis("wavelength", np.arange(1000.0, 1020)).take(np.r_[0:4, 16:20])
    assert leading_bands(np.array([0, 0, 0, 3, 4, 0, 0, 0]), axis) == "1016-1016, 1003-1003 nm"
