import numpy as np
import pytest
import xarray as xr

import nirx
from nirx import NirxError

SNV = [nirx.Recipe().snv()]


@pytest.fixture(scope="module")
def tecator(meat):
    return meat[meat.set != "T"].nir.calibrate("fat")


def test_on_tecator(tecator, meat):
    with pytest.warns(nirx.NirxWarning):  # the published split shares seven spectra
        assert tecator.evaluate(meat[meat.set == "T"]).rmsep <= 0.45
    assert float(tecator.cv) == float(tecator.nested) > tecator.leaderboard["rmsecv"].min()
    assert "n_splits=5" in repr(tecator.cv)


def test_it_explains_itself(tecator, tmp_path):
    gain, low, high = tecator.gain
    assert 0.1 < low < gain < high < 0.7
    for words in ("each member has its own", "Gaussian process", "bands that matter most", "clearly better"):
        assert words in repr(tecator)
    assert tecator.relevance.sel(wavelength=slice(900, 950)).mean() > 1.3  # the band of fat is at 930 nm
    tecator.save(tmp_path / "model.nc", spectra=False)
    assert repr(nirx.load_model(tmp_path / "model.nc")) == repr(tecator)


def test_its_members_count_by_the_inverse_square_of_their_squared_error(mixtures):
    cal, new = mixtures(noise=0.1), mixtures(9, seed=1)
    model = cal.nir.calibrate("amount", pretreatments=SNV)
    errors = model.leaderboard.set_index(model.leaderboard["model"].str[:3])["rmsecv"]
    members = {
        "PLS": cal.nir.snv().nir.pls("amount", rule="min"),
        "Gau": cal.nir.snv().nir.gp("amount", cv=None),
    }
    assert errors["PLS"] == pytest.approx(float(members["PLS"].cv))
    weights = [errors[name] ** -4 for name in members]
    np.testing.assert_allclose(
        model.predict(new), np.average([one.predict(new) for one in members.values()], 0, weights)
    )


def test_the_gain_is_over_pls_in_the_same_nested_folds(mixtures):
    cal = mixtures(noise=0.02)
    model, simple = (
        cal.nir.calibrate("amount", pretreatments=SNV, cv=4),
        cal.nir.snv().nir.pls("amount", cv=4, rule="min"),
    )
    assert model.gain[0] == pytest.approx(1 - float(model.nested) / float(simple.nested))


def test_a_poor_scale_does_not_handicap_the_single_pls(mixtures):
    cal, options = mixtures(60, noise=0.01), {"pretreatments": [nirx.Recipe()], "cv": 4}
    model = cal.nir.calibrate("amount", target_transform="log", **options)
    simple = cal.nir.pls("amount", cv=4, rule="min")
    assert model.gain[0] == pytest.approx(1 - float(model.nested) / float(simple.nested))


def test_a_flat_scan_is_named(mixtures):
    new = mixtures(3, seed=1)
    new[2] = 0
    for model in (
        mixtures().nir.calibrate("amount", pretreatments=SNV, cv=2),
        mixtures().nir.local("amount"),
    ):
        with pytest.raises(NirxError, match="'s1-2' is flat"):
            model.predict(new)


def test_with_nothing_to_gain_it_says_so(mixtures):
    cal = mixtures(60)
    noisy = cal.amount + np.random.default_rng(0).normal(0, 1, 60)
    model = cal.nir.calibrate(noisy, pretreatments=[nirx.Recipe()], cv=5)
    assert model.gain[1] < 0 and "the single PLS may do" in repr(model)


def test_on_noise_it_reports_no_skill(mixtures):
    scans = mixtures(40, replicates=2, noise=0.01)
    model = scans.nir.calibrate(np.repeat(np.random.default_rng(0).normal(size=40), 2), cv=4)
    assert model.cv.r2 < 0.1


def test_it_chooses_a_scale_only_for_a_target_that_needs_one(mixtures):
    cal, new = mixtures(80), mixtures(200, seed=1)
    options = {"pretreatments": [nirx.Recipe()], "cv": 3}
    counts = cal.nir.calibrate(np.exp(cal.amount), **options)
    assert counts.target_transform is not None and "fitted to" in repr(counts)
    assert (counts.predict(new)["lower"] >= 0).all()
    counts = cal.nir.calibrate(np.exp(cal.amount), target_transform="log", **options)
    assert counts.predict(new.copy(data=3 * new.values)).max() < 100 * np.exp(
        10
    )  # the exponential would be e^30
    assert cal.nir.calibrate(np.exp(cal.amount), target_transform=None, **options).target_transform is None
    assert cal.nir.calibrate("amount", **options).target_transform is None
    with pytest.raises(NirxError, match="no logarithm"):
        cal.nir.calibrate(cal.amount - 5, target_transform="log", **options)


def test_a_large_set_is_screened_in_part_and_still_gets_curved_members(mixtures, monkeypatch):
    monkeypatch.setattr("nirx.methods.candidates.MOST_SCREENED", 100)
    monkeypatch.setattr("nirx.methods.candidates.MOST_IN_PROCESS", 200)
    cal, new = (
        one.assign_coords(y=np.sin(one.amount)) for one in (mixtures(400, 20), mixtures(99, 20, seed=1))
    )
    model = cal.nir.calibrate("y", pretreatments=[nirx.Recipe()], cv=2)
    (process,) = (one.predictor for one in model.predictor.members if hasattr(one.predictor, "noise"))
    assert model.cv.n == 400 and len(process.support) == 200
    assert model.leaderboard["model"].str.startswith("Local").any()
    assert model.evaluate(new).rmsep < 0.2 * cal.nir.pls("y").evaluate(new).rmsep


def test_other_processes_give_the_same(mixtures):
    one, two = (
        mixtures().nir.calibrate("kind", pretreatments=SNV, cv=2, n_jobs=n_jobs) for n_jobs in (None, 2)
    )
    xr.testing.assert_allclose(one.predict(mixtures(5, seed=1)), two.predict(mixtures(5, seed=1)))
    assert "gain in balanced accuracy" in repr(one)
