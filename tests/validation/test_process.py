"""T² and Q charts, on simulated spectra. tests/test_rates.py checks their false alarms."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from sklearn.decomposition import PCA

import nirx
from nirx.numerics.excursions import run_length
from nirx.numerics.series import memory


@pytest.fixture(scope="module")
def normal(mixtures):
    return mixtures(100)


@pytest.fixture(scope="module")
def pca(normal):
    return normal.nir.pca(6)


@pytest.fixture(scope="module")
def scans(mixtures):
    return mixtures(1000, seed=1).assign_coords(time=("sample", np.arange(1000.0)))


def with_band(scans, first, last, height):
    return scans + height * np.exp(-(((scans.wavelength - 1160) / 6) ** 2)) * scans.time.isin(
        range(first, last + 1)
    )


def test_distances_and_contributions_are_the_textbook_ones(normal, pca, scans):
    book = PCA(6).fit(normal.values)
    T, centred = book.transform(scans.values), scans.values - book.mean_
    residual = scans.values - book.inverse_transform(T)
    table = nirx.control_chart(pca, scans[::-1]).to_dataframe()
    np.testing.assert_allclose(table.t2, (T**2 / book.explained_variance_).sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(table.q, (residual**2).sum(axis=1), rtol=1e-5)
    assert (table.q_warning == pca.limits.q).all() and (table.t2_warning == pca.limits.t2).all()
    inverse = book.components_.T @ np.diag(1 / book.explained_variance_) @ book.components_
    np.testing.assert_allclose(pca.contributions(scans, "q"), residual**2, atol=1e-10)
    np.testing.assert_allclose(pca.contributions(scans, "t2"), centred @ inverse * centred, atol=1e-4)


def test_a_few_points_beyond_the_99_percent_limits_are_in_control(pca, scans):
    chart = nirx.control_chart(pca, scans)
    assert pca.predict(scans).outlier.sum() > 3
    assert chart.in_control and chart.episodes.empty and "in control" in repr(chart)


def test_a_spike_and_a_lasting_fault_are_found(pca, scans):
    chart = nirx.control_chart(pca, with_band(with_band(scans, 200, 200, 0.1), 600, 649, 0.008))
    spike, *lasting = chart.episodes.to_dict("records")
    assert (spike["from"], spike["points"]) == (200, 1) and "Q beyond its action limit" in spike["alarm"]
    assert lasting[0]["from"] <= 605 and lasting[-1]["to"] == 649
    assert "Q stays beyond its 99% limit" in chart.alarms.alarm
    assert chart.alarms.sizes["sample"] == chart.episodes.points.sum()


def test_replicates_are_one_point(pca, mixtures):
    scans = mixtures(20, seed=2, replicates=3)
    chart = nirx.control_chart(pca, scans)
    assert chart.values.scans.values.tolist() == [3] * 20
    np.testing.assert_allclose(chart.values.q, pca.predict(scans).q.values.reshape(20, 3).mean(axis=1))


def test_every_door_gives_the_same_chart(pca, scans, tmp_path):
    faulty = with_band(scans, 50, 60, 0.05)[:100]
    expected = nirx.control_chart(pca, faulty).to_dataframe()
    for spectra in (True, False):
        pca.save(tmp_path / "pca.nc", spectra=spectra)
        found = nirx.control_chart(nirx.load_model(tmp_path / "pca.nc"), faulty.chunk(sample=30).T)
        pd.testing.assert_frame_equal(found.to_dataframe(), expected)


def test_a_simca_of_one_class(normal, scans):
    chart = nirx.control_chart(normal.nir.simca(n_components=6, cv=3), with_band(scans, 50, 60, 0.1))
    assert chart.alarms.time.values.tolist() == list(range(50, 61))


def test_limits_for_a_run_come_from_blocks_whatever_the_folds():
    run = nirx.datasets.load("fermentation_run").sel(wavenumber=slice(950, 1550))[::2, ::4]
    shuffled, blocks = (run[run.time < 5].nir.pca(3, cv=cv) for cv in (10, "blocks"))
    chart = nirx.control_chart(shuffled, run)
    assert shuffled.limits.q < blocks.limits.q <= chart.rules["q"].warning
    assert chart.rules["q"] == pytest.approx(nirx.control_chart(blocks, run).rules["q"])
    assert "blocks of time" in repr(chart) and "independent" in repr(chart)


def test_memory_is_that_of_an_autoregression():
    noise = np.random.default_rng(0).normal(size=50_000)
    assert memory(noise) == 1 and memory(np.ones(20)) == 1
    assert memory(signal.lfilter([1], [1, -0.8], noise)) == pytest.approx((1 + 0.8) / (1 - 0.8), rel=0.15)


def test_the_run_length_is_the_shortest_that_is_rare_enough():
    baselines = np.random.default_rng(0).normal(size=(200_000, 10))
    limits = baselines.mean(axis=1) + stats.t.ppf(0.99, 9) * np.sqrt(1.1) * baselines.std(axis=1, ddof=1)
    beyond, length = stats.norm.sf(limits), run_length(10, 3e-5)
    assert np.mean(beyond**length) < 3e-5 < np.mean(beyond ** (length - 1))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"alpha": 5}, "chance"), ({"kind": "check"}, "Leave out"), ({"order": "kind"}, "number or a date")],
)
def test_refusals(pca, scans, options, cause):
    with pytest.raises(nirx.NirxError, match=cause):
        nirx.control_chart(pca, scans, **options)


def test_batches_with_their_own_clocks_are_not_sorted_together(mixtures):
    normal, scans = mixtures().nir.pca(3), mixtures(40, seed=1)
    with pytest.raises(nirx.NirxError, match="2 series that overlap"):
        nirx.control_chart(normal, scans.assign_coords(time=("sample", np.arange(40) % 20)))
    later_first = scans.assign_coords(time=("sample", np.roll(np.arange(40), 20)))
    assert nirx.control_chart(normal, later_first).values["time"].values.tolist() == list(range(40))


def test_episodes_keep_times_with_a_zone(mixtures):
    times = pd.date_range("2026-01-01", periods=10, freq="h", tz="Europe/Rome")
    chart = nirx.control_chart(
        mixtures().nir.pca(3), (mixtures(10, seed=1) * 9).assign_coords(time=("sample", times))
    )
    assert chart.episodes.loc[1, "from"] == times[0]
