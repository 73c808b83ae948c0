"""What was done to spectra is not lost: edits, conversions, joins and references."""

import pickle

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nirx
from nirx import NirxError, NirxWarning
from nirx.models.model import inside


def never(*arguments, **options):
    raise AssertionError("computed")


@pytest.fixture(scope="module")
def model(meat):
    return meat.nir.snv().nir.pls("fat")


@pytest.fixture
def lazy(meat):
    return meat.copy(data=meat.chunk(sample=30).data).nir.snv()


@pytest.fixture
def reflectance(meat):
    return nirx.spectra(10**-meat.values, meat.wavelength, signal="reflectance", fat=meat.fat.values)


class TestLazy:
    @pytest.mark.parametrize(
        "edit",
        [
            lambda da: da * 2,
            lambda da: (da * 2).compute(),
            lambda da: da.compute() * 2,
            lambda da: (da + 0.01)[200:].persist(),
            lambda da: da.where(da < 1, 0),
            lambda da: pickle.loads(pickle.dumps(da.compute())) * 2,
            lambda da: (da.compute().nir.detrend() * 2).chunk(),
        ],
    )
    def test_edits_are_seen(self, model, lazy, edit):
        for use in (model.predict, lambda da: da.nir.pls("fat"), lambda da: da.nir.savgol(5)):
            with pytest.raises(NirxError, match=r"edited.*as_raw"):
                use(edit(lazy))

    @pytest.mark.parametrize(
        "choose",
        [
            lambda da: da.sortby("fat")[5:90].T,
            lambda da: da.where(da.fat > 10, drop=True).chunk(sample=7),
            lambda da: xr.concat([da[100:], da[:20]], "sample")[:, ::-1],
        ],
    )
    def test_choosing_rows_is_no_edit_and_computes_nothing(self, meat, model, lazy, choose):
        with dask.config.set(scheduler=never):
            found = model.predict(choose(lazy))
        for one in (found, model.predict(choose(lazy).compute())):
            np.testing.assert_allclose(one, model.predict(choose(meat)))


class TestSignal:
    @pytest.mark.parametrize(
        "edit",
        [
            lambda R: np.log10(1 / R),
            lambda R: 100 * R[3],
            lambda R: np.log10(1 / R).sel(wavelength=slice(900, 1000)),
            lambda R: np.log10(1 / R.chunk()).nir.select_bands((900, 1000)).nir.savgol(5),
            lambda R: np.log10(1 / R).nir.average_replicates("sample"),
            lambda R: np.log10(1 / R.chunk()),
            lambda R: nirx.concat([R[:5], np.log10(1 / R[5:])]),
        ],
    )
    def test_edited_values_are_not_converted(self, reflectance, edit):
        with pytest.raises(NirxError, match=r"edited since.*assign_attrs"):
            edit(reflectance).nir.to_absorbance()

    def test_nor_by_a_recipe_or_a_model_or_after_a_file(self, reflectance, tmp_path):
        recipe, edited = nirx.Recipe().to_absorbance().snv(), np.log10(1 / reflectance)
        for use in (
            reflectance.nir.pls("fat", recipe=recipe).predict,
            lambda da: da.nir.pls("fat", recipe=recipe),
        ):
            with pytest.raises(NirxError, match="edited since"):
                use(edited)
        for name in ("a.nc", "a.csv"):
            edited.nir.write(tmp_path / name)
            with pytest.raises(NirxError, match="not known whether"):
                nirx.read(tmp_path / name).nir.to_absorbance()

    @pytest.mark.parametrize("chunks", [None, 50])
    def test_a_file_states_its_signal(self, reflectance, tmp_path, chunks):
        reflectance.nir.write(tmp_path / "a.nc")
        R = nirx.read(tmp_path / "a.nc", chunks=chunks)
        with dask.config.set(scheduler=never):
            converted = R[150:].nir.to_absorbance()
        np.testing.assert_allclose(converted, R[150:].compute().nir.to_absorbance())
        for edited in (np.log10(1 / R), np.log10(1 / R.compute())):
            with pytest.raises(NirxError, match="edited since"):
                edited.nir.to_absorbance()

    @pytest.mark.parametrize(
        "harmless",
        [
            lambda R: R.sortby("fat")[:7, ::-1].T,
            lambda R: R.sel(wavelength=slice(900, 950)).astype("float32"),
            lambda R: R[::2, ::3].chunk(),
            lambda R: R.nir.average_replicates("sample").nir.resample(4),
            lambda R: (R * 1.01).assign_attrs(signal="reflectance"),
            lambda R: R.nir.as_raw(),
            lambda R: pickle.loads(pickle.dumps(R.copy(deep=True))),
        ],
    )
    def test_anything_else_is(self, reflectance, harmless):
        given = harmless(reflectance)
        np.testing.assert_allclose(given.nir.to_absorbance(), -np.log10(given), rtol=1e-6)

    def test_arithmetic_is_not_refused_in_itself(self, reflectance, meat):
        edited = np.log10(1 / reflectance)
        np.testing.assert_allclose(
            edited.nir.snv().nir.pls("fat", 3).predict(edited), meat.nir.snv().nir.pls("fat", 3).predict(meat)
        )


class TestJoining:
    def test_axes_are_aligned_and_the_history_is_kept(self, meat, model):
        first, second = meat[:100], meat[100:, ::-1].assign_coords(wavelength=lambda da: da.wavelength + 1e-4)
        xr.testing.assert_equal(nirx.concat([first, second.T]), meat)
        treated = nirx.concat([first.nir.snv(), second.nir.snv().chunk()])
        assert treated.nir.recipe == nirx.Recipe().snv()
        np.testing.assert_allclose(model.predict(treated), model.predict(meat))
        assert nirx.concat([meat[0], meat[5:7]])["sample"].values.tolist() == ["1", "6", "7"]

    def test_folds_still_refit_a_step_that_learned(self, meat):
        treated = meat.nir.msc()
        joined = nirx.concat([treated[:100], treated[100:]])
        xr.testing.assert_allclose(
            joined.nir.pls("fat").cv.rmsecv, treated.nir.pls("fat").cv.rmsecv, rtol=1e-9
        )

    def test_unlike_parts_are_refused(self, meat, reflectance):
        shifted = meat.assign_coords(wavelength=meat.wavelength + 1)[:, :-1]
        for other, cause in (
            (meat.nir.snv(), "preprocessed differently"),
            (meat.nir.snv() * 2, "edited"),
            (reflectance, "kinds of signal"),
            (shifted, "resample"),
        ):
            with pytest.raises(NirxError, match=cause):
                nirx.concat([meat, other])
        with pytest.raises(NirxError, match="another learned reference"):
            nirx.concat([meat[:50].nir.msc(), meat[50:].nir.msc()])
        assert len(nirx.concat([shifted, meat.nir.resample(shifted)])) == 430

    def test_ids_that_recur(self, mixtures):
        def specimens(*parts, **options):
            return nirx.concat(parts, **options).nir.pls("amount").cv.n_specimens

        scans, counted = (
            mixtures(20, replicates=2),
            [mixtures(20, seed=s).assign_coords(sample=range(20)) for s in (0, 1)],
        )
        assert specimens(scans[::2], scans[1::2]) == 20
        assert specimens(counted[0], counted[0] + 0.01) == 20  # scanned again: the values agree
        assert specimens(*counted) == 40 and specimens(*counted, same_ids=True) == 20

    @pytest.mark.parametrize(
        "verb", [lambda da: da.nir.pls("fat"), lambda da: da.nir.savgol(7), lambda da: da.nir.msc()]
    )
    def test_an_outer_join_of_two_grids_is_named(self, meat, verb):
        other = meat[100:].assign_coords(wavelength=meat.wavelength + 1e-4)
        with pytest.raises(NirxError, match=r"nirx\.concat.*resample"):
            verb(xr.concat([meat[:100], other], "sample", join="outer"))

    @pytest.mark.parametrize("name", ["tecator", "soil", "gasoline", "barley", "wines"])
    @pytest.mark.parametrize(
        "other", [lambda da: da.nir.snv(), lambda da: 10**-da, lambda da: da.nir.savgol(9, deriv=1)]
    )
    @pytest.mark.parametrize("share", [0.5, 0.1])
    def test_a_fit_notices_two_populations(self, real, name, other, share):
        spectra, cut = real(name), int(len(real(name)) * share)
        with pytest.warns(NirxWarning, match=r"plainly different.*nirx\.concat"):
            fitted = xr.concat([spectra[cut:], other(spectra[:cut])], "sample").nir.pca()
        assert "plainly different" in repr(fitted)

    def test_a_few_extreme_derivatives_are_no_population(self, meat):
        assert "plainly different" not in repr(meat.nir.savgol(15, deriv=2).nir.pca())

    @pytest.mark.parametrize(
        "name", ["tecator", "soil", "corn", "barley", "fresh_meats", "purees", "oregano"]
    )
    def test_and_none_in_real_sets(self, real, name):
        plain = nirx.Recipe()
        for recipe in (
            plain,
            plain.snv(),
            plain.savgol(9, deriv=2),
            plain.center(),
            plain.detrend().normalize(),
        ):
            for rows in (slice(None), slice(12), slice(None, None, 7)):
                assert "plainly" not in repr(recipe.apply(real(name)[rows]).nir.as_raw().nir.pca())


class TestReference:
    @pytest.mark.parametrize("signal", [True, False])
    def test_it_goes_through_the_steps_of_the_spectra(self, meat, signal):
        raw = meat if signal else meat.drop_attrs()
        derivative, recipe = raw.nir.savgol(11, deriv=2), nirx.Recipe().savgol(11, deriv=2)
        expected, mean = derivative.nir.emsc(), derivative.mean("sample")
        for reference in (raw.mean("sample"), mean, mean.values, mean.drop_attrs(), mean.to_pandas()[::-1]):
            np.testing.assert_allclose(derivative.nir.emsc(reference), expected, atol=1e-12)
            np.testing.assert_allclose(
                inside(raw.nir.pca(recipe=recipe.emsc(reference))).X, expected, atol=1e-12
            )
        with pytest.raises(NirxError, match="does not resemble"):
            derivative.nir.emsc(raw.values.mean(axis=0))
        with pytest.raises(NirxError, match=r"reference has the preprocessing snv"):
            derivative.nir.msc(raw.nir.snv().mean("sample"))

    def test_a_plain_one_is_in_the_order_of_the_spectra(self, meat):
        descending = meat[:, ::-1]
        recipe = nirx.Recipe().msc(descending.values.mean(axis=0))
        np.testing.assert_allclose(recipe.apply(descending), descending.nir.msc())
        np.testing.assert_allclose(inside(descending.nir.pca(recipe=recipe)).X, meat.nir.msc())


def test_other_libraries_files_keep_the_history_or_are_refused(mixtures, tmp_path):
    model, new = mixtures().nir.msc().nir.savgol(7, deriv=2).nir.pls("amount"), mixtures(12, seed=1)
    treated = model.recipe.apply(new)
    treated.to_netcdf(tmp_path / "by xarray.nc")
    np.testing.assert_allclose(model.predict(nirx.read(tmp_path / "by xarray.nc")), model.predict(new))
    treated.nir.write(tmp_path / "table.csv")
    with pytest.raises(NirxError, match=r"nirx\.read"):
        nirx.spectra(pd.read_csv(tmp_path / "table.csv"))
    for nameless in (xr.concat([new[:6], treated[6:]], "sample"), nirx.spectra(treated.to_pandas())):
        with pytest.raises(NirxError, match="looks as if"):
            model.predict(nameless)


def test_nothing_vouches_for_the_signal_of_converted_values(reflectance):
    by_hand = np.log10(1 / reflectance)
    for later in (by_hand.nir.as_raw(), by_hand.nir.savgol(5)):
        with pytest.raises(NirxError, match="signal="):
            later.nir.to_absorbance()
    for model in (by_hand.nir.pls("fat"), by_hand.nir.snv().nir.pls("fat")):
        np.testing.assert_allclose(model.predict(reflectance.nir.to_absorbance()), model.predict(by_hand))


def test_raw_spectra_are_not_taken_for_a_derivative_in_another_unit(meat):
    model, same = (
        da.nir.pls("fat", 5)
        for da in (meat.nir.savgol(9, deriv=1).nir.to_wavenumber(), meat.nir.savgol(9, deriv=1))
    )
    np.testing.assert_allclose(model.predict(meat), same.predict(meat))
