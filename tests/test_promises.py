"""The eight promises, each with the ways in which it could be broken."""

import subprocess
import sys
import weakref

import numpy as np
import pytest
import xarray as xr
from sklearn import model_selection

import nirx
from nirx import NirxError, NirxWarning
from nirx.sampling.splits import METHODS


@pytest.fixture
def cal(mixtures):
    return mixtures()


@pytest.fixture
def new(mixtures):
    return mixtures(12, seed=1)


class TestAModelCarriesItsPreprocessing:
    @pytest.fixture
    def model(self, cal):
        return cal.nir.savgol(7, deriv=1).nir.snv().nir.pls("amount")

    @pytest.mark.parametrize(
        "change",
        [
            lambda da: da.sortby("amount"),
            lambda da: da.where(da.amount > 5, drop=True),
            lambda da: da.isel(sample=[3, 3, 1]).assign_coords(sample=list("abc")),
            lambda da: da.copy(deep=True).transpose(),
            lambda da: da.to_dataset(name="x")["x"],
            lambda da: xr.concat([da[:2], da[5:]], "sample"),
            lambda da: dict(da.groupby("kind"))["rich"],
        ],
    )
    def test_choosing_rows_is_fine(self, model, new, change):
        treated = new.nir.savgol(7, deriv=1).nir.snv()
        np.testing.assert_allclose(model.predict(change(treated)), model.predict(change(new)))

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            (lambda da: da.nir.snv(), r"preprocessing snv\(\), but"),
            (lambda da: da.nir.savgol(9, deriv=1), r"savgol\(9, deriv=1\), but"),
            (lambda da: da.nir.savgol(7, deriv=1).nir.snv().nir.snv(), "the one needed"),
            (lambda da: da.nir.savgol(7, deriv=1) * 2, "edited.*as_raw"),
            (lambda da: da.nir.savgol(7, deriv=1).isel(wavelength=slice(5, None)), "axis was changed"),
            (lambda da: da.assign_attrs(signal="reflectance"), "reflectance, but absorbance"),
        ],
    )
    def test_anything_else_is_named(self, model, new, change, message):
        with pytest.raises(NirxError, match=message):
            model.predict(change(new))

    def test_another_msc_reference(self, cal, new):
        with pytest.raises(NirxError, match="another reference"):
            cal.nir.msc().nir.pls("amount").predict(new.nir.msc())

    def test_edited_spectra_need_as_raw_but_can_be_looked_at(self, cal):
        edited = cal.nir.snv() * 2
        with pytest.raises(NirxError, match="as_raw"):
            edited.nir.pls("amount")
        assert len(edited.nir.as_raw().nir.pls("amount").recipe) == 0
        assert edited.nir.plot() is not None

    def test_a_recipe_is_not_applied_twice(self, cal):
        recipe = nirx.Recipe().savgol(7, deriv=1)
        assert recipe.apply(cal).nir.pls("amount", recipe=recipe).recipe == recipe

    def test_history_survives_netcdf(self, cal, new, tmp_path):
        cal.nir.msc().nir.write(tmp_path / "cal.nc")
        model = nirx.read(tmp_path / "cal.nc").nir.pls("amount", 4)
        np.testing.assert_allclose(model.predict(new), cal.nir.msc().nir.pls("amount", 4).predict(new))
        assert "kept the fitted reference" in repr(model)

    def test_the_instrument_may_have_converted_to_absorbance(self, cal, new):
        model = (10**-cal).assign_attrs(signal="reflectance").nir.to_absorbance().nir.snv().nir.pls("amount")
        np.testing.assert_allclose(
            model.predict(new), model.predict((10**-new).assign_attrs(signal="reflectance"))
        )

    def test_no_verb_leaves_the_signal_stale(self, cal):
        reflectance = (100 * 10**-cal).assign_attrs(signal="reflectance_percent")
        assert reflectance.nir.to_absorbance().attrs["signal"] == "absorbance"
        with pytest.raises(NirxError, match="before any other"):
            reflectance.nir.snv().nir.to_absorbance()


def twins(mixtures):
    """Pure noise, in pairs that are nearly the same: only a leak can predict it."""
    random = np.random.default_rng(0)
    values = np.repeat(random.normal(size=(30, 80)), 2, axis=0)
    return values, np.repeat(random.normal(size=30), 2), random.normal(0, 0.01, values.shape)


class TestReplicatesStayTogether:
    SCHEMES = (
        *(5, "loo", "venetian", nirx.MonteCarlo(10)),
        *(model_selection.KFold(5, shuffle=True, random_state=0), model_selection.LeaveOneOut()),
    )

    @pytest.mark.parametrize("cv", SCHEMES, ids=repr)
    def test_in_folds(self, mixtures, cv):
        values, y, noise = twins(mixtures)
        named = nirx.spectra(values + noise, y=y, specimen=np.arange(60) // 2)
        for spectra in (named, nirx.spectra(values, y=y)):
            assert spectra.nir.pls("y", 8, cv=cv).cv.r2 < 0.3
        assert named.nir.pls("y", 8, cv="loo", group=None).cv.r2 > 0.9

    @pytest.mark.parametrize(
        "fit",
        [
            lambda da: da.nir.lssvm("y", cv=5).cv,
            lambda da: da.nir.ann("y", restarts=5, cv=5, regularisation="early_stopping").cv,
            lambda da: da.nir.optimize("y", regions=2, cv=5).nested,
            lambda da: da.nir.calibrate("y", cv=3).nested,
        ],
    )
    def test_in_inner_folds(self, mixtures, fit):
        values, y, noise = twins(mixtures)
        assert fit(nirx.spectra(values + noise, y=y, specimen=np.arange(60) // 2)).r2 < 0.3

    @pytest.mark.parametrize("method", METHODS)
    def test_in_splits(self, mixtures, method):
        replicated = mixtures(20, replicates=3)
        copied = mixtures(20).isel(sample=np.arange(40) % 20).assign_coords(sample=np.arange(40))
        for spectra in (replicated, copied):
            cal, test = spectra.nir.split(method, target="amount")
            assert len(cal) + len(test) == len(spectra) and len(test)
            assert not set(cal.amount.values) & set(test.amount.values)

    def test_replicates_along_a_second_dimension(self, cal):
        days = xr.concat([cal, cal + 1e-4], "day")
        for spectra in (days, days.drop_vars("sample")):
            assert spectra.nir.pls("amount").cv.n_specimens == 40

    def test_another_group(self, cal):
        first, second = cal.nir.split("random", group="batch")
        assert not set(first.batch.values) & set(second.batch.values)
        assert "batch (4 groups)" in repr(cal.nir.pls("amount", group="batch", cv="loo"))

    def test_barley_duplicates(self, real):
        barley = real("barley")
        honest, leaky = (
            barley.nir.pls("protein", cv="loo", group=g).cv.rmsecv.min() for g in ("specimen", None)
        )
        assert leaky < 0.7 * honest

    def test_confidence_intervals_count_specimens(self, cal, mixtures):
        model, once = cal.nir.plsda("kind"), mixtures(20, seed=1)
        tenfold = once.isel(sample=np.arange(200) % 20).assign_coords(sample=np.arange(200))
        assert model.evaluate(tenfold).interval() == pytest.approx(model.evaluate(once).interval())

    def test_averaging_refuses_rows_that_disagree(self, real):
        with pytest.raises(NirxError, match=r"by=\['specimen', 'instrument'\]"):
            real("corn").nir.average_replicates()


class TestTestDataTeachesNothing:
    def test_calibration_spectra_under_other_names(self, cal):
        with pytest.warns(NirxWarning, match="5 of 5 spectra"):
            cal.nir.snv().nir.pls("amount").evaluate(cal[:5].assign_coords(sample=list("vwxyz")))

    @pytest.mark.parametrize(("verb", "target"), [("pls", "amount"), ("plsda", "kind")])
    def test_other_scans_of_calibration_specimens(self, mixtures, verb, target):
        scans = mixtures(replicates=2)
        with pytest.warns(NirxWarning, match="learned from"):
            getattr(scans[::2].nir, verb)(target).evaluate(scans[1::2])

    def test_ids_that_collide_by_chance_do_not_warn(self, mixtures):
        first, second = (
            mixtures(seed=seed).sortby("kind").assign_coords(sample=range(40)) for seed in (0, 1)
        )
        assert not first.nir.pls("amount").evaluate(second).n_overlapping
        assert not first.nir.plsda("kind").evaluate(second).n_overlapping

    @pytest.mark.parametrize(
        "fit", [lambda da: da.nir.pls("amount"), lambda da: da.nir.optimize("amount", 2).best]
    )
    def test_a_step_that_learned_before_the_split(self, cal, fit):
        first, second = cal.nir.msc().nir.split("random")
        model = fit(first)
        for test in (second, cal.sel(sample=second["sample"])):
            with pytest.warns(NirxWarning, match="its steps learned from"):
                model.evaluate(test)

    def test_also_if_replicates_were_averaged_after_it(self, mixtures):
        first, second = mixtures(replicates=2).nir.msc().nir.average_replicates().nir.split()
        with pytest.warns(NirxWarning, match="10 of 10"):
            first.nir.pls("amount").evaluate(second)

    def test_a_step_that_learns_nothing_may_come_first(self, cal):
        first, second = cal.nir.snv().nir.split("random")
        assert not first.nir.pls("amount").evaluate(second).n_overlapping

    def test_a_search_labels_its_own_score(self, cal):
        for result in (cal.nir.lssvm("amount"), cal.nir.optimize("amount", 2), cal.nir.ipls("amount", 4)):
            assert "own best score" in repr(result) and "nested" in repr(result)

    def test_a_selector_whose_input_is_gone_is_refused(self, cal, tmp_path):
        nirx.Recipe().ipls("amount", 4).apply(cal).nir.write(tmp_path / "chosen.nc")
        with pytest.raises(NirxError, match="recipe="):
            nirx.read(tmp_path / "chosen.nc").nir.pls("amount")


class TestAxesAreChecked:
    @pytest.mark.parametrize(
        "change",
        [
            lambda da: da.assign_coords(wavelength=da.wavelength + 1e-9),
            lambda da: da.assign_coords(wavelength=da.wavelength.astype("float32")),
            lambda da: da.assign_coords(wavelength=da.wavelength.round(1)),
            lambda da: da.assign_coords(wavelength=(1e7 / da.wavelength).round(2)).rename(
                wavelength="wavenumber"
            ),
            lambda da: da.rename(wavelength="channel"),
        ],
    )
    def test_the_same_channels_are_found(self, cal, new, change):
        cal, new = (da.assign_coords(wavelength=da.wavelength * 1.001234) for da in (cal, new))
        model = cal.nir.savgol(7, deriv=1).nir.pls("amount")
        np.testing.assert_allclose(model.predict(change(new)), model.predict(new))

    def test_a_wider_axis_is_cut_before_the_steps(self, cal, new):
        model = cal[:, 10:50].nir.snv().nir.pls("amount")
        np.testing.assert_allclose(model.predict(new), model.predict(new[:, 10:50]))

    @pytest.mark.parametrize("shift", [0.5, 2, 8])
    def test_another_grid_names_resample(self, cal, new, shift):
        with pytest.raises(NirxError, match="resample"):
            cal.nir.pls("amount").predict(new.assign_coords(wavelength=new.wavelength + shift))

    def test_resample_then_works(self, cal, new):
        model = cal.nir.snv().nir.pls("amount", 4)
        finer = new.nir.resample(2).nir.as_raw()
        np.testing.assert_allclose(model.predict(finer.nir.resample(model)), model.predict(new))

    @pytest.mark.parametrize("bands", [((1100, 1180), (1240, 1336)), ((1100, 1180), (1188, 1336))])
    @pytest.mark.parametrize("recipe", [nirx.Recipe().savgol(9, deriv=1), nirx.Recipe().baseline()], ids=repr)
    def test_filters_do_not_cross_a_gap(self, cal, bands, recipe):
        apart = [recipe.apply(cal.nir.select_bands(band)).values for band in bands]
        np.testing.assert_allclose(recipe.apply(cal.nir.select_bands(*bands)), np.hstack(apart), atol=1e-12)


def held_out(spectra, fit, seeds):
    """Predictions for specimens that each model has not seen."""
    pairs = (spectra.nir.split("random", seed=seed) for seed in seeds)
    return xr.concat([fit(cal).predict(test) for cal, test in pairs], "sample")


class TestAPredictionSaysHowFarToTrustIt:
    CASES = (
        ("corn", "protein"),
        ("corn", "starch"),
        ("barley", "protein"),
        ("tecator", "fat"),
        ("gasoline", "octane"),
    )

    @pytest.mark.parametrize("verb", ["pls", "pcr", "lssvm", "ann"])
    @pytest.mark.parametrize(("name", "target"), CASES)
    def test_coverage_and_false_flags_on_real_spectra(self, real, name, target, verb):
        spectra = real(name)
        spectra = spectra[spectra.instrument == "m5"] if name == "corn" else spectra
        options = {"restarts": 10} if verb == "ann" else {}
        seeds = range(30 if verb in ("pls", "pcr") else 8)
        found = held_out(spectra.nir.snv(), lambda cal: getattr(cal.nir, verb)(target, **options), seeds)
        covered = float(((found.lower <= found[target]) & (found[target] <= found.upper)).mean())
        assert 0.9 <= covered <= 1
        assert found.outlier.mean() <= 0.1

    def test_intervals_are_not_needlessly_wide(self, mixtures):
        def noisy(n, seed):
            da = mixtures(n, seed=seed)
            return da.assign_coords(amount=da.amount + np.random.default_rng(seed).normal(0, 0.5, n))

        shares = [noisy(100, seed).nir.pls("amount").evaluate(noisy(500, 99)).coverage for seed in range(10)]
        assert 0.94 <= np.mean(shares) <= 0.975

    def test_another_instrument_is_flagged(self, real):
        corn = real("corn")
        model = corn[corn.instrument == "m5"].nir.snv().nir.pls("protein")
        assert model.predict(corn[corn.instrument != "m5"]).outlier.all()

    def test_out_of_range(self, cal):
        found = cal[cal.amount < 6].nir.pls("amount").predict(cal[cal.amount > 7])
        assert found.out_of_range.all()

    def test_without_folds_there_is_no_interval(self, cal, new):
        assert "lower" not in cal.nir.pls("amount", 4, cv=None).predict(new).coords


class TestNoSilentNaN:
    def test_missing_references_are_left_out_and_counted(self, cal, new):
        holes = cal.assign_coords(amount=cal.amount.where(np.arange(40) >= 3))
        model = holes.nir.pls("amount", 4)
        np.testing.assert_allclose(model.predict(new), cal[3:].nir.pls("amount", 4).predict(new))
        assert "reference value: 3 spectra" in repr(model)
        assert model.evaluate(new.assign_coords(amount=new.amount.where(np.arange(12) > 0))).n == 11

    @pytest.mark.parametrize("value", [np.nan, np.inf])
    @pytest.mark.parametrize(
        "verb", ["snv", "msc", "center", "baseline", "pca", "outlyingness", "split", "ica"]
    )
    def test_a_bad_value_names_the_sample(self, cal, verb, value):
        cal[7, 5] = value
        with pytest.raises(NirxError, match=r"'s0-7'.*1120 nm.*exclude"):
            getattr(cal.nir, verb)()

    def test_a_bad_value_in_an_unused_channel_is_harmless(self, cal, new):
        expected = cal.nir.select_bands((1150, 1300)).nir.pls("amount").predict(new)
        cal[7, 5] = new[2, 5] = np.nan
        found = cal.nir.pls("amount", recipe=nirx.Recipe().select_bands((1150, 1300))).predict(new)
        np.testing.assert_allclose(found, expected)

    def test_flat_and_negative_spectra(self, cal, new):
        new[2] = 0.3
        with pytest.raises(NirxError, match=r"'s1-2' is flat"):
            cal.nir.snv().nir.pls("amount").predict(new)
        new[4, 0] = -0.01
        with pytest.raises(NirxError, match=r"'s1-4' has a zero or negative"):
            new.assign_attrs(signal="reflectance").nir.to_absorbance()


class TestNoState:
    def test_intermediate_arrays_are_freed_at_once(self, cal):
        first = cal.nir.snv()
        gone = weakref.ref(first)
        first.nir.detrend()
        del first
        assert gone() is None

    def test_a_change_to_the_source_cannot_corrupt_the_folds(self, cal):
        treated = cal.nir.msc()
        expected = treated.nir.pls("amount", 4).cv.rmsep
        cal.values[:] = np.random.default_rng(0).random(cal.shape)
        assert treated.nir.pls("amount", 4).cv.rmsep == pytest.approx(expected, rel=0.05)

    def test_the_seed_decides(self, cal):
        first, again, other = (cal.nir.pls("amount", seed=seed).cv.rmsecv.values for seed in (1, 1, 2))
        assert (first == again).all() and (first != other).any()

    def test_heavy_libraries_load_on_first_use(self):
        # An older xarray loads SciPy itself.
        code = "import sys, xarray; before = set(sys.modules); import nirx\n"
        code += "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
        loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
        assert not {"holoviews", "panel", "sklearn", "scipy", "dask", "matplotlib"} & set(loaded)
