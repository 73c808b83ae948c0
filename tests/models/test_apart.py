"""Several targets with gaps: each uses all its rows."""

import numpy as np
import pytest
import xarray as xr

import nirx
from nirx import NirxError
from nirx.models.model import inside
from nirx.plots.evaluations import any_evaluation

BOTH = ["amount", "other"]
FITS = {
    "pls": lambda da, target: da.nir.msc().nir.pls(target),
    "monte carlo": lambda da, target: da.nir.pcr(target, cv=nirx.MonteCarlo(5)),
    "no folds": lambda da, target: da.nir.pls(target, 4, cv=None),
    "lssvm": lambda da, target: da.nir.lssvm(target, cv=3),
    "ann": lambda da, target: da.nir.ann(target, 2, restarts=3, cv=3, epochs=15),
    "optimize": lambda da, target: (
        da.nir.optimize(target, 2, [nirx.Recipe(), nirx.Recipe().detrend()], cv=3).best
    ),
    "calibrate": lambda da, target: da.nir.calibrate(target, pretreatments=[nirx.Recipe()], cv=3),
}


@pytest.fixture(scope="module")
def gappy(mixtures):
    def make(n=70, seed=0):
        da, place = mixtures(n, seed=seed, noise=0.01), np.arange(n) % 7
        return da.assign_coords(amount=da.amount.where(place < 4), other=da.other.where(place > 1))

    return make


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_each_target_is_as_good_as_alone(gappy, fit, tmp_path):
    cal, test = gappy(), gappy(35, 1)
    model = fit(cal, BOTH)
    model.save(tmp_path / "model.nc", spectra=False)
    loaded, found = nirx.load_model(tmp_path / "model.nc"), model.evaluate(test)
    xr.testing.assert_identical(loaded.predict(test), model.predict(test))
    assert found.n.values.tolist() == [20, 25] and "40 spectra" in repr(loaded)
    for name in BOTH:
        alone = fit(cal, name)
        assert found.rmsep.sel(target=name) == pytest.approx(alone.evaluate(test).rmsep, rel=0.02)
        if inside(model).scheme is not None:
            assert model.cv.rmsep.sel(target=name) == pytest.approx(alone.cv.rmsep, rel=0.02)


def test_it_does_all_that_a_model_does(gappy, tmp_path):
    model, test = gappy().nir.pls(BOTH), gappy(70, 1)
    found = model.intercept + (model.coefficients * test).sum("wavelength")
    np.testing.assert_allclose(found.transpose("sample", "target"), model.predict(test))
    assert model.cv.rmsecv.dims == ("component", "target")
    assert model.n_components.sel(target="other") == model["other"].n_components
    assert (model.evaluate(test).coverage > 0.85).all()
    assert np.isfinite(model.validate(test).table["value"]).all()
    assert model.adjust(test).predict(test).notnull().all()
    assert model.refit(test).cv.n.values.tolist() == [80, 100]
    assert model.permutation_test(3).shuffled.min() > 3 * float(model.cv)
    assert np.isfinite(nirx.compare([model, gappy().nir.pls(BOTH, 1)], test).table["rmsep, other"]).all()
    assert nirx.control_chart(model, test, target="amount").values.size == 40
    model.report(tmp_path / "report.html", test=test)
    model.export(tmp_path / "model.csv")
    for plot in (
        model.plot(),
        model.plot("vip", target="other"),
        model.cv.plot(),
        model.evaluate(test).plot(),
    ):
        nirx.save_figure(plot, tmp_path / "plot.png", dpi=20)
    with pytest.raises(AttributeError, match=r"model\['amount'\]\.scores"):
        model.scores  # noqa: B018


def test_without_gaps_it_is_one_model_until_gaps_are_added(mixtures, gappy):
    model = mixtures().nir.pls(BOTH)
    assert isinstance(model.n_components, int) and model.scores.dims == ("sample", "component")
    assert model.evaluate(gappy(35, 1)).n.values.tolist() == [20, 25]
    assert model.refit(gappy(35, 1)).cv.n.values.tolist() == [60, 65]


def test_a_target_with_too_few_values_is_named(gappy):
    da = gappy()
    with pytest.raises(NirxError, match=r"other.*too few"):
        da.assign_coords(other=da.other.where(np.arange(70) < 4)).nir.pls(BOTH)


def test_soil(real):
    soil, names = real("soil"), ["nitrogen", "carbon", "cec"]
    cal = soil[soil.set == soil.set[0]]
    model = cal.nir.pls(names)
    for name in names:
        assert model.cv.n.sel(target=name) == cal[name].count()
        assert model.cv.rmsep.sel(target=name) == pytest.approx(cal.nir.pls(name).cv.rmsep)


def test_figures_leave_the_gaps_out(mixtures):
    da = mixtures(60)
    model = da.assign_coords(other=da.other.where(da.batch > 0)).nir.pls(BOTH)
    titles = [chart.title for chart in any_evaluation(model.cv)]
    ranks = ", ".join(map(str, model.n_components.values))
    assert titles[0].endswith(f"{ranks} chosen")
    assert titles[2].endswith(f"{model['other'].cv.rmsep:.3g}")
