"""Skewed targets on another scale, and intervals that follow the error."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

import nirx
from nirx import NirxError

SCALES = {"log": (np.log, np.exp), "sqrt": (np.sqrt, np.square)}


@pytest.fixture(scope="module")
def skewed(mixtures):
    def make(n, seed, transform="log"):
        spectra = mixtures(n, seed=seed)
        level = spectra.amount / 3 + np.random.default_rng(seed).normal(0, 0.3, n) + (transform == "sqrt")
        return spectra.assign_coords(y=SCALES[transform][1](level))

    return make


@pytest.mark.parametrize("transform", SCALES)
def test_it_is_pls_on_that_scale_with_duans_correction_from_held_out_rows(skewed, transform):
    cal, new, scheme = skewed(60, 0, transform), skewed(9, 1, transform), nirx.KFold(5)
    (forward, inverse), model = (
        SCALES[transform],
        cal.nir.pls("y", cv=scheme, rule="min", target_transform=transform),
    )

    def corrected(response, residuals):
        return (
            inverse(response[:, None] + residuals).mean(axis=1)
            if transform == "log"
            else response**2 + np.mean(residuals**2)
        )

    errors, y = {}, forward(cal.y.values)
    for rank in range(1, 21):
        held_out = cross_val_predict(PLSRegression(rank, scale=False), cal.values, y, cv=scheme)
        errors[rank] = np.sqrt(np.mean((corrected(held_out, y - held_out) - cal.y.values) ** 2)), y - held_out
    np.testing.assert_allclose(model.cv.rmsecv, [error for error, _ in errors.values()], rtol=1e-7)
    assert float(model.cv) == pytest.approx(float(model.cv.rmsecv.min()))
    response = PLSRegression(model.n_components, scale=False).fit(cal.values, y).predict(new.values)
    np.testing.assert_allclose(model.predict(new), corrected(response, errors[model.n_components][1]))


VERBS = {
    "pcr": lambda cal, **options: cal.nir.pcr("y", **options),
    "lssvm": lambda cal, **options: cal.nir.lssvm("y", cv=4, **options),
    "ann": lambda cal, **options: cal.nir.ann("y", 2, 2, cv=4, epochs=10, **options),
    "gp": lambda cal, **options: cal.nir.gp("y", 2, cv=4, **options),
    "local": lambda cal, **options: cal.nir.local("y", **options),
    "optimize": lambda cal, **options: cal.nir.optimize("y", 2, [nirx.Recipe()], cv=4, **options).best,
    "calibrate": lambda cal, **options: cal.nir.calibrate(
        "y", pretreatments=[nirx.Recipe()], cv=4, **options
    ),
    "fit": lambda cal, **options: cal.nir.fit(Ridge(0.1), "y", **options),
}


@pytest.mark.parametrize("verb", VERBS)
def test_every_model_of_values_answers_in_the_original_units(skewed, verb, tmp_path):
    model, new = VERBS[verb](skewed(120, 0), target_transform="log"), skewed(1500, 1)
    found = model.evaluate(new)
    assert 0.91 < found.coverage < 0.99 and (found.predictions["lower"] > 0).all()
    assert abs(found.bias) < 0.08 * new.y.mean() and 0.6 < float(model.cv) / found.rmsep < 1.4
    assert model.calibration.r2 > 0.7 and model.limits.range[1] > 20
    model.save(tmp_path / "model.nc", spectra=False)
    xr.testing.assert_identical(
        nirx.load_model(tmp_path / "model.nc").predict(new[:5]), model.predict(new[:5])
    )


def test_the_correction_removes_the_bias_of_transforming_back(skewed):
    cal, new = skewed(1000, 0), skewed(20000, 1)
    plain = np.exp(cal.nir.pls(np.log(cal.y)).predict(new))
    assert (plain / new.y.mean()).mean() < 0.975
    assert (cal.nir.pls("y", target_transform="log").predict(new) / new.y.mean()).mean() == pytest.approx(
        1, abs=0.02
    )


def test_upkeep_keeps_the_scale(skewed):
    cal, new = skewed(80, 0), skewed(1000, 1)
    model = cal.nir.pls("y", target_transform="log")
    assert "logarithm" in repr(model.refit(skewed(10, 2))) and model.validate(new[:60]).passed
    check, later = (one.assign_coords(y=1.3 * one.y) for one in (skewed(40, 3), new))
    assert model.adjust(check, slope=True).evaluate(later).coverage > 0.92
    moved = model.with_transfer((1.1 * cal + 0.1).nir.transfer(to=cal))
    assert 0.92 < moved.evaluate(1.1 * new + 0.1).coverage < 0.99
    assert np.isfinite(model.evaluate(new.assign_coords(y=new.y.where(new.batch > 0, 0))).rmsep)
    with pytest.raises(NirxError, match="no logarithm"):
        model.refit(new[:4].assign_coords(y=0 * new.y[:4]))


def test_targets_with_gaps(skewed):
    cal, new = skewed(80, 0), skewed(9, 1)
    cal = cal.assign_coords(other=cal.other.where(cal.batch > 0))
    both = cal.nir.pls(["y", "other"], target_transform="sqrt")
    for name in both.targets:
        alone = cal.nir.pls(name, target_transform="sqrt").predict(new)
        np.testing.assert_allclose(both.predict(new).sel(target=name), alone)
        np.testing.assert_allclose(both[name].predict(new), alone)


@pytest.mark.parametrize("transform", SCALES)
def test_an_export_states_the_scale(skewed, transform, tmp_path):
    new = skewed(30, 1)
    model = skewed(60, 0).nir.pls("y", target_transform=transform).adjust(new, slope=True)
    model.export(tmp_path / "model.csv")
    table = pd.read_csv(tmp_path / "model.csv").set_index("term")
    s = table.loc["intercept", "value"] + new.values @ table.loc["coefficient", "value"].values
    formula = table.loc["scale", "detail"].partition(" = ")[2].replace("×", "*").replace("²", "**2")
    np.testing.assert_allclose(eval(formula, {"s": s, "exp": np.exp, "max": np.maximum}), model.predict(new))


def test_the_estimators_take_it(skewed):
    cal, new = skewed(60, 0), skewed(9, 1)
    found = nirx.estimators.PLS(target_transform="log").fit(cal.values, cal.y.values).predict(new.values)
    np.testing.assert_allclose(found, cal.nir.pls("y", target_transform="log").predict(new))


def test_refusals(mixtures):
    cal = mixtures()
    zero = cal.assign_coords(amount=cal.amount.where(cal["sample"] != "s0-3", 0))
    with pytest.raises(NirxError, match=r"is 0 for 's0-3', which has no logarithm.*'sqrt'"):
        zero.nir.pls("amount", target_transform="log")
    assert zero.nir.pls("amount", target_transform="sqrt").limits.range[0] == 0
    with pytest.raises(NirxError, match="no square root"):
        cal.nir.pls(cal.amount - 5, target_transform="sqrt")
    with pytest.raises(NirxError, match="'log', 'sqrt'"):
        cal.nir.pls("amount", target_transform="ln")
    with pytest.raises(NirxError, match="Classes have no scale"):
        cal.nir.lssvm("kind", target_transform="log")


def test_by_default_each_fifth_of_soil_carbon_is_covered(real):
    soil = real("soil").nir.savgol(15, deriv=1)
    soil, parts = soil[soil.carbon.notnull()], []
    for seed in range(10):
        cal, test = soil.nir.split("random", 0.5, seed=seed)
        parts.append(cal.nir.pls("carbon").predict(test).to_dataframe())
    found = pd.concat(parts, ignore_index=True)
    inside = found["carbon"].between(found["lower"], found["upper"])
    assert inside.groupby(pd.qcut(found["predicted"], 5, labels=False)).mean().min() >= 0.9


def test_an_adjustment_keeps_the_floor(skewed):
    check = skewed(30, 1)
    model = skewed(60, 0).nir.pls("y", target_transform="log").adjust(check, False, check.y - 3)
    found = model.predict(skewed(200, 2))
    assert found.min() == found["lower"].min() == 0
