"""Planted errors are found and named. The rate of false suspects is in tests/test_rates.py."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

import nirx
from nirx.plots import models


@pytest.fixture(scope="module")
def measured(mixtures):
    """Sixty specimens in duplicate, with a laboratory error of 0.1."""
    da = mixtures(60, 30, replicates=2)
    error = np.repeat(np.random.default_rng(1).normal(0, 0.1, 60), 2)
    return da.assign_coords(amount=da.amount + error)


def with_errors(da, **changes):
    added = np.array([changes.get(name.replace("s0-", "s"), 0) for name in da.specimen.values])
    return da.assign_coords(amount=da.amount + added)


def advice(model):
    return dict(model.suspects[["specimen", "advice"]].values)


def test_clean_data_has_none_and_says_so(measured):
    model = measured.nir.snv().nir.pls("amount")
    assert model.suspects.empty and "advice" in model.suspects
    assert model.summary().facts["suspects"] == "none"


def test_ten_wrong_values_and_a_tenfold_one_do_not_hide_each_other(measured):
    changes = {f"s{number}": 2.5 for number in range(0, 50, 5)} | {"s57": 60}
    model = with_errors(measured, **changes).nir.pls("amount")
    assert advice(model) == {name.replace("s", "s0-"): "check the laboratory value" for name in changes}
    assert model.suspects["specimen"].iloc[0] == "s0-57"
    assert (model.suspects["residual"].abs() > model.suspects["limit"]).all()
    assert model.calibration.n == 120  # nothing is removed


def test_a_suspect_is_predicted_by_a_model_that_never_saw_it(measured):
    da = with_errors(measured, s7=50)
    found = da.nir.pls("amount", 5).suspects
    rest = da[da.specimen != "s0-7"]
    textbook = PLSRegression(5, scale=False).fit(rest.values, rest.amount.values)
    np.testing.assert_allclose(
        found["predicted"], textbook.predict(da.sel(sample=found.index).values).ravel()
    )


@pytest.mark.parametrize(
    "options", [{}, {"target_transform": "sqrt"}, {"cv": nirx.MonteCarlo(20)}, {"cv": "loo"}]
)
def test_a_swap_is_named(measured, options):
    values = measured.amount.values[::2]
    low, high = np.argsort(values)[[5, -6]]
    gap = values[high] - values[low]
    model = with_errors(measured, **{f"s{low}": gap, f"s{high}": -gap}).nir.pls("amount", **options)
    pairs = set(map(tuple, model.suspects[["specimen", "swapped_with"]].values))
    assert pairs == {(f"s0-{low}", f"s0-{high}"), (f"s0-{high}", f"s0-{low}")}
    assert "look swapped" in repr(model)


def test_two_unrelated_errors_are_no_swap(measured):
    low, high = np.argsort(measured.amount.values[::2])[[20, 22]]
    model = with_errors(measured, **{f"s{low}": 4, f"s{high}": -4}).nir.pls("amount")
    assert set(advice(model).values()) == {"check the laboratory value"}


def test_a_scan_of_the_wrong_cup_is_to_be_scanned_again(measured):
    values, order = measured.values.copy(), np.argsort(measured.amount.values)
    values[order[0]] = values[order[-1]] + np.random.default_rng(0).normal(0, 1e-3, 30)
    found = measured.copy(data=values).nir.pls("amount").suspects
    assert found["advice"].to_dict() == {measured.sample.values[order[0]]: "scan again"}


def test_a_spoilt_spectrum_is_to_be_scanned_again(measured):
    da = measured[::2]
    direction = da.nir.pls("amount", 5).coefficients.values
    values = da.values.copy()
    values[9] += 3 * direction / (direction @ direction) + 0.04 * (-1) ** np.arange(30)
    assert advice(da.copy(data=values).nir.pls("amount", 5)) == {"s0-9": "scan again"}


@pytest.mark.parametrize("has_gaps", [False, True])
def test_each_target_has_its_own_and_the_plot_marks_them(measured, has_gaps):
    da = with_errors(measured, s3=5)
    other = da.other + np.repeat(np.random.default_rng(2).normal(0, 0.02, 60), 2)
    model = da.assign_coords(other=other.where(np.arange(120) >= 10 * has_gaps)).nir.pls(["other", "amount"])
    assert set(map(tuple, model.suspects[["specimen", "target"]].values)) == {("s0-3", "amount")}
    for target, count in (("amount", 2), ("other", 0)):
        (chart,) = models.views_of(model)["predicted"](model, target=target)
        assert sum(len(layer) for layer in chart.layers if layer.label == "suspect") == count


def test_a_slow_model_shows_a_first_look_until_it_is_asked(measured):
    model = with_errors(measured[:60], s3=8).nir.lssvm("amount", 1e4, 1e4, cv=3)
    assert "'s0-3'" in model.summary().facts["suspects, at a first look"]
    assert "s0-3" in advice(model) and "suspects" in model.summary().facts


def test_a_saved_model_has_them_too(measured, tmp_path):
    model = with_errors(measured, s3=5).nir.msc().nir.pls("amount")
    for spectra in (True, False):
        model.save(tmp_path / "m.nc", spectra=spectra)
        assert nirx.load_model(tmp_path / "m.nc").suspects.to_dict() == model.suspects.to_dict()
        assert (
            advice(nirx.load_model(tmp_path / "m.nc"))
            == advice(model)
            == {"s0-3": "check the laboratory value"}
        )


def test_an_exact_fit_has_none(mixtures):
    da = mixtures(30, 30)
    assert (
        da.assign_coords(exact=("sample", da.values[:, 3] - da.values[:, 9]))
        .isel(wavelength=[3, 9])
        .nir.pls("exact", 2)
        .suspects.empty
    )


def test_what_has_no_held_out_values_is_refused(measured):
    with pytest.raises(nirx.NirxError, match="model of values"):
        measured.nir.plsda("kind").suspects  # noqa: B018
    with pytest.raises(nirx.NirxError, match="cv=10"):
        measured.nir.pls("amount", 3, cv=None).suspects  # noqa: B018


def test_rows_shifted_by_one_are_no_swaps(measured):
    values = measured.amount.values.copy()
    values[100:] = np.roll(values[100:], 2)
    found = measured.assign_coords(amount=("sample", values)).nir.pls("amount").suspects
    assert len(found) >= 12 and set(found["advice"]) == {"check the laboratory value: rows shifted by one?"}
