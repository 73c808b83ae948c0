"""Diagnostics, validation checks, comparisons and control charts."""

import numpy as np
import pytest
from scipy import stats

import nirx
from nirx import NirxError


@pytest.fixture(scope="module")
def measured(mixtures):
    """Mixtures whose reference values have a laboratory error of 0.3."""

    def make(n, seed, replicates=1):
        da, error = mixtures(n, 20, seed, replicates), np.random.default_rng([seed, 1]).normal(0, 0.3, n)
        return da.assign_coords(amount=da.amount + np.repeat(error, replicates))

    return make


@pytest.fixture(scope="module")
def model(measured):
    return measured(100, 0).nir.pls("amount", 6)


def test_outlyingness_against_a_loop(mixtures):
    da = mixtures(21)
    scores = [da.values @ direction for direction in np.random.default_rng(3).standard_normal((50, 60))]
    expected = np.max(
        [np.abs(p - np.median(p)) / stats.median_abs_deviation(p, scale="normal") for p in scores], 0
    )
    np.testing.assert_allclose(da.nir.outlyingness(50, seed=3), expected, rtol=1e-5)
    by_class = da.nir.outlyingness(50, 3, by="kind")
    np.testing.assert_allclose(by_class[da.kind == "rich"], da[da.kind == "rich"].nir.outlyingness(50, 3))


@pytest.mark.parametrize("rank", [2, 10, 200])
def test_the_simulated_limit_spares_clean_data_and_catches_an_outlier(rank):
    random = np.random.default_rng(0)
    sets = [nirx.spectra(random.normal(size=(120, rank)) @ random.normal(size=(rank, 200))) for _ in range(4)]
    assert np.mean([da.nir.outlyingness().outlier.mean() for da in sets]) < 0.03
    sets[0][5] *= 6 / sets[0][5].std() * sets[0].std()
    assert sets[0].nir.outlyingness().outlier[5]


def test_repeatability(mixtures):
    da = mixtures(10, replicates=3)
    np.testing.assert_allclose(
        da.nir.repeatability(), np.sqrt(da.groupby("specimen").var(ddof=1).mean("specimen"))
    )


def test_permutation_test(mixtures):
    assert mixtures().nir.pls("amount").permutation_test(19).p_value == 0.05
    da, found = mixtures(15, replicates=3), []
    for seed in range(30):
        noise = np.repeat(np.random.default_rng(seed).normal(size=15), 3)
        found.append(da.nir.pls(noise, max_components=3, cv=3).permutation_test(9).p_value)
    assert 0.4 < np.mean(found) < 0.7


def test_limits_equal_the_formulas(model, measured):
    test = measured(30, 1)
    table, predicted, y = model.validate(test).table, model.predict(test).values, test.amount.values
    sep, line = stats.tstd(y - predicted), stats.linregress(predicted, y)
    assert table.loc["bias", "limit"] == pytest.approx(stats.t.ppf(0.975, 29) * sep / np.sqrt(30))
    assert table.loc["SEP", "limit"] == pytest.approx(model.cv.rmsep * np.sqrt(stats.f.ppf(0.95, 29, 93)))
    assert tuple(table.loc["slope", ["value", "limit"]]) == pytest.approx(
        (line.slope, stats.t.ppf(0.975, 28) * line.stderr)
    )


@pytest.mark.parametrize("replicates", [1, 3])
def test_false_alarm_rates(measured, replicates):
    """For a sound model: one with so many specimens that its own bias is nil."""
    models = [measured(2000, seed).nir.pls("amount", 6) for seed in range(3)]
    runs = [
        models[seed % 3].validate(measured(25, 10 + seed, replicates)).table["passed"] for seed in range(400)
    ]
    alarms = 1 - sum(runs) / len(runs)
    assert alarms[["bias", "SEP", "slope"]].between(0.02, 0.085).all() and alarms.max() < 0.085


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


def test_compare_against_scipy(measured):
    cal, test = measured(100, 0), measured(14, 1)
    models = {rank: cal.nir.pls("amount", rank) for rank in (3, 6)}
    squares = [(model.predict(test).values - test.amount.values) ** 2 for model in models.values()]
    exact = stats.permutation_test(
        [squares[0] - squares[1]], np.mean, permutation_type="samples", n_resamples=np.inf
    )
    assert nirx.compare(models, test).table["p_value"].iloc[1] == pytest.approx(exact.pvalue, abs=0.015)
    table = nirx.compare([cal.nir.pls("amount", 1), models[6], models[6]], measured(60, 1)).table
    assert table["verdict"].tolist() == ["best here", "no clear difference", "worse than the best"]
    with pytest.raises(NirxError, match="one target"):
        nirx.compare([models[3], cal.nir.pls("other")], test)


def test_control_chart_of_residuals(model, measured):
    routine = measured(40, 4).assign_coords(time=("sample", np.arange(40)[::-1]))
    chart = nirx.control_chart(model, routine)
    np.testing.assert_allclose(chart.values, (routine.amount - model.predict(routine))[::-1])
    drifted = nirx.control_chart(
        model, routine.assign_coords(amount=routine.amount + 1.5 * (routine.time >= 30))
    )
    assert chart.alarms.size <= 1 and (drifted.values.alarm[30:] != "").sum() >= 9


def test_control_rules():
    from nirx.validation.control import alarms

    found = alarms(np.array([2.5, 0.1, 2.1, -2.5, -3.1, *[0.5] * 9]))
    assert np.flatnonzero(found).tolist() == [2, 4, 13]
    assert [text.split()[0] for text in found[[2, 4, 13]]] == ["two", "beyond", "nine"]


def test_control_chart_of_a_check_sample(model, mixtures):
    scans = mixtures(1, 20, seed=5, replicates=30)
    scans[25:] += 0.3 * np.exp(-(((np.linspace(0, 1, 20) - 0.4) / 0.08) ** 2))
    chart = nirx.control_chart(model, scans)
    assert chart.centre == pytest.approx(float(model.predict(scans[:20]).mean()))
    assert (chart.values.alarm[25:] == "beyond an action limit").all()


def test_a_control_chart_does_not_guess(model, measured):
    scans = measured(25, 4)
    with pytest.raises(NirxError, match="to_datetime"):
        nirx.control_chart(
            model, scans.assign_coords(time=("sample", [f"{day}/1/2020" for day in range(1, 26)]))
        )
    with pytest.raises(NirxError, match="kind='check'"):
        nirx.control_chart(model, scans.drop_vars("amount"))
