"""Correcting bias and slope on check specimens."""

import warnings

import numpy as np
import pytest
from scipy import stats

import nirx
from nirx import NirxWarning
from nirx.models.model import inside


def correction(model):
    line = inside(model).adjustment
    return [line.offset[0], line.slope[0]]


@pytest.fixture(scope="module")
def model(mixtures):
    return mixtures(60).nir.savgol(5).nir.pls("amount", 6)


def test_adjust(model, mixtures, tmp_path):
    check, later = (
        da.assign_coords(amount=1 + 1.2 * da.amount) for da in (mixtures(20, seed=s) for s in (1, 2))
    )
    before, line = model.predict(later), stats.linregress(model.predict(check), check.amount)
    model.adjust(check).save(tmp_path / "adjusted.nc")
    adjusted = nirx.load_model(tmp_path / "adjusted.nc")
    np.testing.assert_allclose(adjusted.predict(later), line.intercept + line.slope * before)
    np.testing.assert_allclose(
        later.nir.savgol(5).dot(adjusted.coefficients) + adjusted.intercept, adjusted.predict(later)
    )
    np.testing.assert_allclose(
        model.adjust(check, slope=False).predict(later), before + model.evaluate(check).bias
    )
    assert "adjusted on 20 specimens" in repr(adjusted) and "adjusted" not in repr(model)
    assert adjusted.evaluate(later).coverage >= 0.85
    with pytest.warns(NirxWarning):
        adjusted.evaluate(check)


@pytest.fixture(scope="module")
def noisy(mixtures):
    def make(n, seed):
        da = mixtures(n, seed=seed)
        return da.assign_coords(amount=da.amount + np.random.default_rng([seed, 1]).normal(0, 0.5, n))

    return make


def test_narrow_checks_give_no_slope_unless_asked(noisy):
    model, pool = noisy(80, 0).nir.pls("amount"), noisy(300, 1)
    check = pool[np.argsort(abs(pool.amount.values - 6))[:20]]
    line = stats.linregress(model.predict(check), check.amount)
    assert line.slope < 0.4
    assert correction(model.adjust(check, slope=True)) == pytest.approx([line.intercept, line.slope])
    offset, slope = correction(model.adjust(check.assign_coords(amount=check.amount + 1)))
    assert slope == 1 and offset == pytest.approx(1, abs=0.3)


def test_a_bias_that_the_calibration_has_in_one_corner_is_not_spread_over_all(meat):
    model, pool = meat[:130].nir.pls("fat"), meat[130:]
    check = pool[np.argsort(pool.fat.values)[:12]]
    with warnings.catch_warnings(action="ignore", category=NirxWarning):  # Tecator repeats some spectra
        before, plain, careful = (
            one.evaluate(pool).rmsep for one in (model, model.adjust(check, slope=False), model.adjust(check))
        )
    assert careful < 1.1 * before < plain


def test_few_checks_shrink_a_doubtful_correction_but_not_a_clear_one(noisy):
    model, check = noisy(80, 0).nir.pls("amount"), noisy(4, 2)
    exact = check.assign_coords(amount=("sample", model.predict(check).values + 0.01 * (-1) ** np.arange(4)))
    small, middling, large = (
        correction(model.adjust(exact.assign_coords(amount=exact.amount + bias)))[0] for bias in (0.2, 0.5, 5)
    )
    assert small == 0 and middling == pytest.approx(0.5 - model.cv.sep**2 / 4 / 0.5) and 4.95 < large < 5


def test_intervals_follow_a_change_of_unit(noisy):
    model = noisy(80, 0).nir.pls("amount")
    check, later = (da.assign_coords(amount=da.amount / 100) for da in (noisy(30, 1), noisy(300, 2)))
    assert 0.92 < model.adjust(check).evaluate(later).coverage < 0.995
