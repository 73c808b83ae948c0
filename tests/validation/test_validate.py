"""The checks of `validate`. Their false-alarm rates are in tests/test_rates.py."""

import numpy as np
import pytest
from scipy import stats


def test_iso_limits_equal_the_formulas(model, measured):
    test = measured(30, 1)
    table, predicted, y = model.validate(test).table, model.predict(test).values, test.amount.values
    sep, line = stats.tstd(y - predicted), stats.linregress(predicted, y)
    expected = {
        "bias": stats.t.ppf(0.975, 29) * sep / np.sqrt(30),
        "SEP": model.cv.rmsep * np.sqrt(stats.f.ppf(0.95, 29, 93)),
        "slope": 1 + np.sign(line.slope - 1) * stats.t.ppf(0.975, 28) * line.stderr,
        "residual outliers": 3 * sep,
    }
    assert table["iso_limit"].dropna().to_dict() == pytest.approx(expected)
    assert table.loc["slope", "value"] == pytest.approx(line.slope)


def test_the_bias_limit_is_welchs_at_a_fifth_of_alpha(model, measured):
    test, held_out = measured(30, 1), model.cv.predictions
    welch = stats.ttest_ind(
        test.amount - model.predict(test), held_out.reference - held_out.predicted, equal_var=False
    )
    low, high = welch.confidence_interval(1 - 0.1 / 5)
    assert model.validate(test, alpha=0.1).table.loc["bias", "limit"] == pytest.approx((high - low) / 2)


def test_a_bias_of_one_sep_is_caught_four_times_in_five(measured):
    caught = []
    for seed in range(30):
        model, test = measured(100, seed).nir.pls("amount"), measured(30, 100 + seed)
        table = model.validate(test.assign_coords(amount=test.amount + model.cv.sep)).table
        caught.append(not table.loc["bias", "passed"])
    assert np.mean(caught) >= 0.8


def test_an_adjusted_model_is_as_sure_of_its_level_as_its_checks_allow(model, measured):
    test = measured(100, 1)
    own, adjusted = (
        m.validate(test).table.loc["bias", "limit"] for m in (model, model.adjust(measured(10, 2)))
    )
    assert adjusted / own == pytest.approx(np.sqrt((1 / 10 + 1 / 100) / (2 / 100)), rel=0.2)


def test_losing_a_rare_class_is_no_better_than_guessing(measured):
    classifier, pool = measured(100, 0).nir.plsda("kind"), measured(200, 1)
    test = pool[pool.amount < 4.5]
    test = test.assign_coords(kind=("sample", np.where(np.arange(len(test)) < 5, "rich", "poor")))
    result = classifier.validate(test)
    assert result.evaluation.accuracy > 0.9
    assert result.table.loc[["better than guessing", "accuracy"], "value"].tolist() == [0.5, 0.5]
    assert not result.table.loc[["better than guessing", "accuracy"], "passed"].any()


def test_the_accuracy_of_one_class_has_a_beta_binomial_limit(measured):
    classifier, pool = measured(100, 0).nir.plsda("kind"), measured(200, 1)
    test, own = pool[pool.kind == "rich"][:30], classifier.cv.confusion.sel(reference="rich")
    right, wrong = (int(own.sel(predicted=label)) for label in ("rich", "poor"))
    least = stats.betabinom.ppf(0.05 / 2, 30, right + 0.5, wrong + 0.5)
    assert classifier.validate(test).table.loc["accuracy", "limit"] == pytest.approx(least / 30)


@pytest.mark.parametrize(
    ("check", "spoil"),
    [
        ("bias", lambda da: da.assign_coords(amount=da.amount + 0.5)),
        ("slope", lambda da: da.assign_coords(amount=6 + 1.2 * (da.amount - 6))),
        ("SEP", lambda da: da.assign_coords(amount=da.amount + 0.6 * (-1) ** np.arange(40))),
        ("residual outliers", lambda da: da.assign_coords(amount=da.amount + 3 * (np.arange(40) == 7))),
        ("specimens", lambda da: da[:10]),
        ("range", lambda da: da[da.amount < 5]),
        ("spectral outliers", lambda da: da + 0.1 * np.sin(da.wavelength)),
    ],
)
def test_each_check_catches_its_fault(model, measured, check, spoil):
    test = measured(40, 2)
    assert model.validate(test).table.loc[check, "passed"]
    result = model.validate(spoil(test))
    assert not result.table.loc[check, "passed"] and not result.passed


def test_laboratory_error_and_classes(model, measured):
    test = measured(40, 1)
    assert [model.validate(test, error).table.loc["laboratory error", "passed"] for error in (0.3, 0.1)] == [
        True,
        False,
    ]
    classifier = measured(100, 0).nir.plsda("kind")
    assert classifier.validate(test).passed
    failed = classifier.validate(test.assign_coords(kind=("sample", test.kind.values[::-1]))).table
    assert not failed.loc[["accuracy", "better than guessing"], "passed"].any()


def test_a_value_and_its_limit_are_alike_and_a_failure_stands_out(model, measured):
    test = measured(40, 2, replicates=2).drop_isel(sample=range(0, 30, 2))
    test = test.assign_coords(amount=test.amount + 3 * (test.specimen == "s2-7"))
    result = model.validate(test)
    table = result.table
    assert table.loc["bias", "value"] == pytest.approx(result.evaluation.bias)  # also with uneven replicates
    largest = table.loc["residual outliers"]
    assert largest["value"] == pytest.approx(3, abs=1) and largest["limit"] < largest["value"]
    low, high = map(float, table.loc["slope", "allowed"].split(" to "))
    assert (
        low < table.loc["slope", "value"] < high
        and np.isclose(table.loc["slope", "limit"], [low, high], 1e-3).any()
    )
    assert result.verdict.startswith("FAILED") and "residual outliers" in result.verdict
    assert repr(result).splitlines()[1] == result.verdict
    assert result._repr_html_().count(">FAILED</span>") == (~table["passed"]).sum()
    assert [repr(result).count(f"\n{name} ") for name in ("bias", "slope")] == [1, 1] and not {
        "bias",
        "slope",
    } & set(result.summary().facts)


def test_a_model_of_noise_passes_only_by_chance(measured):
    passed = []
    for seed in range(40):
        da = measured(90, seed)
        noise = da.assign_coords(amount=("sample", np.random.default_rng(seed).permutation(da.amount.values)))
        passed.append(noise[:60].nir.pls("amount").validate(noise[60:]).passed)
    assert sum(passed) <= stats.binom.isf(0.01, 40, 0.05)


def test_beating_the_mean_takes_a_significant_correlation(model, measured):
    test = measured(11, 3)
    guessed = np.sqrt(np.mean((test.amount.values - model.cv.predictions.reference.mean().item()) ** 2))
    least_r = 0.497  # from a table of critical values: one-sided 5%, 10 degrees of freedom
    limit = model.validate(test).table.loc["better than guessing", "limit"]
    assert limit == pytest.approx(guessed * np.sqrt(1 - least_r**2), rel=1e-3)
