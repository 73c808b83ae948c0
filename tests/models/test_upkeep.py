"""Refitting, choosing, exporting, and files that every release must open."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.model_selection import KFold

import nirx
from nirx import NirxError, NirxWarning
from nirx.models.model import inside


@pytest.fixture(scope="module")
def model(mixtures):
    return mixtures(60).nir.savgol(5).nir.pls("amount", 6)


def test_refit_counts_a_spectrum_once_and_takes_its_new_value(model, mixtures, tmp_path):
    corrected = mixtures(60)[:5].assign_coords(amount=("sample", np.arange(5.0)))
    model.save(tmp_path / "model.nc")
    refitted = nirx.load_model(tmp_path / "model.nc").refit(corrected)
    assert refitted.cv.n == 60 and refitted.cv.predictions.reference[-5:].values.tolist() == [0, 1, 2, 3, 4]
    refitted.save(tmp_path / "model.nc", spectra=False)
    bare = nirx.load_model(tmp_path / "model.nc")
    assert "refitted on 60" in repr(bare)
    with pytest.raises(NirxError, match="without its calibration spectra"):
        bare.refit(corrected)


def test_refit_tells_new_scans_from_ids_that_collide(model, mixtures, tmp_path):
    assert model.refit(mixtures(60)[:10] + 0.001).cv.n_specimens == 60
    strangers = (
        mixtures(10, seed=3)
        .assign_coords(sample=[f"s0-{n}" for n in range(10)], note="new")
        .drop_vars("kind")
    )
    (refitted := model.refit(strangers)).save(tmp_path / "model.nc")
    assert refitted.cv.n_specimens == 70
    pd.testing.assert_frame_equal(
        nirx.load_model(tmp_path / "model.nc").to_dataframe(), refitted.to_dataframe()
    )


def test_refit_keeps_the_positive_class(mixtures):
    assert mixtures().nir.plsda("kind", positive="poor").refit(mixtures(seed=1)).classes.tolist() == [
        "rich",
        "poor",
    ]


def test_choose_picks_what_is_new_and_no_twins(model, mixtures):
    pool = mixtures(30, seed=1, replicates=2)
    pool[8:12] += 0.3 * np.sin(pool.wavelength / 7)
    pool[20:22] += 0.3 * np.cos(pool.wavelength / 13)
    pool[10:12] = pool[8:10].values + 1e-4
    assert set(model.choose(pool, 2).specimen.values) in ({"s1-4", "s1-10"}, {"s1-5", "s1-10"})


def test_an_exported_table_reproduces_the_predictions(mixtures, tmp_path):
    model, new = mixtures().nir.msc().nir.pls("amount"), mixtures(5, seed=1)
    model.export(tmp_path / "model.csv")
    value = pd.read_csv(tmp_path / "model.csv").groupby("term")["value"].apply(np.array)
    lines = [np.polyfit(value["step 1 reference"], x, 1) for x in new.values]
    treated = np.array([(x - a) / b for x, (b, a) in zip(new.values, lines)])
    np.testing.assert_allclose(treated @ value["coefficient"] + value["intercept"], model.predict(new))
    with pytest.raises(NirxError, match="Only PLS"):
        mixtures().nir.lssvm("amount").export(tmp_path / "model.csv")


def test_remeasured_specimens_share_a_fold(model, mixtures):
    again = (mixtures(60) + 1e-4).assign_coords(amount=mixtures(60).amount + 0.01)
    assert inside(model.refit(again)).training.samples.n_groups == 60
    with pytest.raises(NirxError, match="'batch'"):
        mixtures().nir.pls("amount", group="batch").refit(mixtures(seed=1).drop_vars("batch"))


def test_foreign_folds_are_saved_as_they_were(mixtures, tmp_path):
    model = mixtures().sortby("amount").nir.lssvm("amount", cv=KFold(3))
    model.save(tmp_path / "model.nc")
    loaded = nirx.load_model(tmp_path / "model.nc")
    assert float(loaded.nested) == pytest.approx(float(model.nested))
    with pytest.raises(NirxError, match="cv="):
        loaded.refit(mixtures(seed=1))
    assert loaded.refit(mixtures(seed=1), cv=KFold(3)).cv.n == 80


def test_without_its_spectra_a_model_still_knows_its_specimens(mixtures, tmp_path):
    scans = mixtures(replicates=2)
    scans[::2].nir.plsda("kind").save(tmp_path / "model.nc", spectra=False)
    with pytest.warns(NirxWarning, match="40 of 40"):
        nirx.load_model(tmp_path / "model.nc").evaluate(scans[1::2])


def test_choose_skips_the_calibration(model, mixtures):
    pool = xr.concat([mixtures(60), mixtures(5, seed=1)], "sample")
    assert all(label.startswith("s1") for label in model.choose(pool, 5)["sample"].values)


def test_missing_specimen_names_are_not_one_specimen(mixtures):
    cal = mixtures().assign_coords(specimen=("sample", [""] * 40))
    assert cal.nir.pls("amount").refit(mixtures(seed=1)).cv.n_specimens == 80
