"""Properties of every registered step and model. A new one is covered by being registered."""

import pickle

import numpy as np
import pytest
import xarray as xr

import nirx
from nirx.core.apply import apply_step
from nirx.core.records import RECORDS
from nirx.core.steps import Step
from nirx.models.calibrating import calibrate
from nirx.models.method import Method

STEPS = {name: cls for name, cls in RECORDS.items() if issubclass(cls, Step) and hasattr(nirx.Recipe, name)}
METHODS = {
    name: cls
    for name, cls in RECORDS.items()
    if issubclass(cls, Method) and hasattr(xr.DataArray().nir, name)
}

# Only where the defaults do not suit the test spectra, or are slow.
SETTINGS = {
    "select_bands": {"bands": ((1120, 1200), (1260, 1320))},
    "resample": {"to": 3.0},
    "savgol": {"deriv": 1},
    "moving_window": {"target": "amount", "width": 9, "n_components": 3, "share": 0.2},
    "ipls": {"target": "amount", "n_intervals": 5},
    "gp": {"n_bands": 4},
    "ann": {"restarts": 4, "epochs": 15},
    "optimize": {"regions": 2, "pretreatments": [nirx.Recipe(), nirx.Recipe().detrend()]},
    "calibrate": {"pretreatments": [nirx.Recipe(), nirx.Recipe().detrend()], "n_best": 3},
}
TARGETS = {"regression": ("amount", ["amount", "other"]), "classification": ("kind", "grade")}
MODELS = [
    (verb, target)
    for verb, method in METHODS.items()
    for target in [target for task in method.tasks for target in TARGETS[task]] or [None]
]
LAYOUTS = {
    "row order": lambda da: da.isel(sample=np.random.default_rng(1).permutation(da.sizes["sample"])),
    "axis direction": lambda da: da.isel(wavelength=slice(None, None, -1)),
    "dimension order": lambda da: da.transpose(),
}


def as_image(da):
    return nirx.spectra(
        da.values.reshape(2, -1, da.shape[1]).copy(), da.wavelength, signal=da.attrs["signal"]
    )


@pytest.fixture(params=STEPS)
def step(request):
    return STEPS[request.param](**SETTINGS.get(request.param, {}))


@pytest.fixture
def cal(mixtures, step):
    spectra = mixtures()
    return (10**-spectra).assign_attrs(signal="reflectance") if step.verb == "to_absorbance" else spectra


@pytest.fixture
def new(mixtures, cal):
    spectra = mixtures(8, seed=1)
    return (10**-spectra).assign_attrs(cal.attrs) if cal.attrs["signal"] == "reflectance" else spectra


class TestSteps:
    def test_is_a_verb_of_recipes(self, step):
        assert repr(step).startswith(f"{step.verb}(")
        assert eval(f"nirx.Recipe().{step!r}").steps[0].same_settings(step)

    @pytest.mark.parametrize("layout", LAYOUTS)
    def test_layout_does_not_matter(self, step, cal, layout):
        if step.supervised and layout == "row order":
            fitted = apply_step(cal, step).nir.recipe  # its folds follow the order of the rows
            expected, found = fitted.apply(cal), fitted.apply(LAYOUTS[layout](cal))
        else:
            expected, found = apply_step(cal, step), apply_step(LAYOUTS[layout](cal), step)
        xr.testing.assert_allclose(
            found.reindex_like(expected).transpose(*expected.dims), expected, atol=1e-10
        )

    def test_it_keeps_the_promises(self, step, cal):
        assert len(nirx.extend.check(step, cal, "amount")) == 6

    def test_input_is_unchanged(self, step, cal):
        before = cal.copy(deep=True)
        apply_step(cal, step).values[:] = 0
        xr.testing.assert_identical(cal, before)

    def test_a_saved_model_repeats_it_once(self, step, cal, new, tmp_path):
        treated = apply_step(cal, step)
        treated.nir.pls("amount", 3, cv=3).save(tmp_path / "model.nc")
        model, by_hand = nirx.load_model(tmp_path / "model.nc"), treated.nir.recipe.apply(new)
        expected = treated.nir.as_raw().nir.pls("amount", 3, cv=None).predict(by_hand.nir.as_raw())
        np.testing.assert_allclose(model.predict(new), expected, rtol=1e-8)
        np.testing.assert_allclose(model.predict(by_hand), expected, rtol=1e-8)

    def test_folds_refit_it(self, step, cal):
        """Against the plain procedure: for each fold, start again from the raw training rows."""
        scheme, expected = nirx.VenetianBlinds(4), np.empty(len(cal))
        for train, test in scheme.split(cal):
            expected[test] = apply_step(cal[train], step).nir.pls("amount", 3, cv=None).predict(cal[test])
        by_chain = apply_step(cal, step).nir.pls("amount", 3, cv=scheme)
        by_recipe = cal.nir.pls("amount", 3, cv=scheme, recipe=nirx.Recipe((step,)))
        for model in (by_chain, by_recipe):
            np.testing.assert_allclose(model.cv.predictions["predicted"], expected, rtol=1e-7)


def fit(verb, spectra, target, **options):
    return calibrate(METHODS[verb](**SETTINGS.get(verb, {})), spectra, target, **{"cv": 4} | options)


def assert_same(found, expected):
    assert set(expected.coords) >= {"outlier", "t2", "q"}
    if "sample" in expected.dims:
        found = found.sel(sample=expected["sample"])
    xr.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-10)


@pytest.fixture(scope="module", params=MODELS, ids=str)
def case(request, mixtures):
    verb, target = request.param
    cal = mixtures(60)
    return verb, target, cal, fit(verb, cal.nir.savgol(5).nir.msc(), target), mixtures(30, seed=1)


class TestModels:
    def test_it_learns(self, case):
        _, target, _, model, new = case
        if target is None:
            assert model.explained_variance.sum() > 0.5
        elif model.classes is None:
            assert np.all(model.evaluate(new).r2 > 0.85)
        else:
            assert model.evaluate(new).accuracy >= (0.8 if target == "kind" else 0.6)

    @pytest.mark.parametrize("layout", LAYOUTS)
    def test_layout_does_not_matter(self, case, layout):
        *_, model, new = case
        assert_same(model.predict(LAYOUTS[layout](new)), model.predict(new))

    def test_it_keeps_the_promises(self, case):
        verb, target, cal, *_ = case
        assert len(nirx.extend.check(METHODS[verb](**SETTINGS.get(verb, {})), cal, target)) == 6

    def test_any_first_part_of_the_steps_may_be_done(self, case):
        *_, model, new = case
        for spectra in (new.nir.savgol(5), model.recipe.apply(new), new.nir.to_wavenumber()):
            assert_same(model.predict(spectra), model.predict(new))

    def test_a_lazy_image_keeps_its_mask(self, case):
        *_, model, new = case
        image = as_image(new)
        image[0, 1] = np.nan
        found = model.predict(image.chunk(y=1, x=4))
        assert found["q"].chunks and not found["outlier"][0, 1]
        xr.testing.assert_allclose(found["q"], model.predict(image)["q"])
        assert found[0, 1].isnull().all() and found[1].notnull().all()

    def test_a_foreign_spectrum_is_flagged(self, case):
        *_, model, new = case
        assert model.predict(new + 0.8 * np.sin(new.wavelength / 9))["outlier"].all()
        assert model.predict(new)["outlier"].mean() <= 0.2

    def test_a_loaded_model_is_identical(self, case, tmp_path):
        *_, model, new = case
        model.save(tmp_path / "model.nc", spectra=False)
        loaded = nirx.load_model(tmp_path / "model.nc")
        xr.testing.assert_identical(loaded.predict(new), model.predict(new))
        assert repr(loaded) == repr(model)
        loaded.save(tmp_path / "again.nc")
        xr.testing.assert_identical(nirx.load_model(tmp_path / "again.nc").predict(new), model.predict(new))

    def test_it_crosses_processes(self, case):
        *_, model, new = case
        xr.testing.assert_identical(pickle.loads(pickle.dumps(model)).predict(new), model.predict(new))

    def test_same_seed_same_model_and_input_unchanged(self, case):
        verb, target, cal, model, new = case
        spectra = cal.isel(wavelength=slice(None, None, -1)).transpose().copy(deep=True)
        before = spectra.copy(deep=True)
        again = fit(verb, spectra, target, recipe=nirx.Recipe().savgol(5).msc())
        xr.testing.assert_identical(spectra, before)
        spectra.values[:] = 0  # nor does a later change reach the model
        xr.testing.assert_allclose(again.predict(new), model.predict(new), rtol=1e-4, atol=1e-6)

    def test_refit_is_a_fit_on_both(self, case):
        verb, target, cal, model, new = case
        both = fit(verb, xr.concat([cal, new], "sample").nir.savgol(5).nir.msc(), target)
        xr.testing.assert_allclose(model.refit(new).predict(new), both.predict(new), rtol=1e-4, atol=1e-6)

    def test_summary_and_table(self, case):
        *_, model, _ = case
        assert "60, of 60 specimens" in repr(model) and "savgol(5).msc()" in model._repr_html_()
        assert len(model.to_dataframe()) in (60, 120)


def awkward(mixtures):
    plain = mixtures(30)
    copies = plain.isel(sample=np.tile(np.arange(15), 2)).assign_coords(sample=plain["sample"].values)
    return {
        "nearly singular": mixtures(30, noise=1e-13),
        "duplicates": copies,
        "three specimens": plain.isel(sample=plain["amount"].argsort().values[[0, 1, -1]]),
        "one channel": plain.isel(wavelength=[24]),
        "constant channel": plain.where(plain.wavelength != 1104, 1.0),
        "all the same": plain * 0 + 1,
    }


@pytest.mark.parametrize(("verb", "target"), MODELS, ids=str)
class TestAwkwardData:
    def test_the_answer_is_finite_or_the_error_clear(self, mixtures, verb, target):
        refused = {}
        for name, spectra in awkward(mixtures).items():
            try:
                found = (model := fit(verb, spectra, target)).predict(spectra)
            except nirx.NirxError as error:
                refused[name] = str(error)
                continue
            assert found.notnull().all() and np.isfinite(found["q"]).all() and np.isfinite(found["t2"]).all()
            if name in ("nearly singular", "constant channel") and "lower" in found.coords:
                assert np.all(model.calibration.r2 > 0.9), name
        assert "all the same" in refused
        assert not {"nearly singular", "constant channel"} & set(refused), refused

    def test_offset_and_integers_change_nothing(self, mixtures, verb, target):
        counts = (mixtures(40) * 1e4).round()
        expected = fit(verb, counts, target).predict(counts)
        for spectra in (counts.astype("uint16"), counts.astype("float32"), counts + 1e9):
            found = fit(verb, spectra, target).predict(spectra)
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(found, expected, atol=2e-3 * float(expected.std()))
            else:
                np.testing.assert_array_equal(found, expected)
