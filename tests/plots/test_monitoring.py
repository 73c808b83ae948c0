"""Plots over time, and new spectra in a model's plots."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nirx

HOURS = np.arange(20.0)[::-1]
START = np.datetime64("2026-03-01", "ns")
DURATIONS = pd.to_timedelta(HOURS, "h").to_numpy()


@pytest.fixture(scope="module")
def predicted(pls, meat):
    scans = meat[150:170].assign_coords(time=("sample", HOURS, {"units": "h"}))
    return pls.predict(scans.assign_coords(fat=scans.fat.where(scans.time % 5 == 0)))


def marked(plot, marker):
    (layer,) = [each for each in plot.glyphs("Scatter") if each.glyph.marker == marker]
    return np.array([layer.data_source.data[name] for name in "xy"])


def test_predictions_are_a_line_with_a_band_and_the_laboratorys_values(predicted, drawn):
    plot, ordered = drawn(predicted.nir.plot()), predicted.sortby("time")
    assert plot.labels == ("Time (h)", "Predicted fat (%)")
    np.testing.assert_allclose([plot.column("Line", name) for name in "xy"], [ordered.time, ordered])
    np.testing.assert_allclose(np.sort(plot.column("Patch", "y")), np.sort([*ordered.lower, *ordered.upper]))
    np.testing.assert_allclose(marked(plot, "square"), [HOURS[4::5], predicted.fat[4::5]])
    assert drawn(predicted.nir.plot(order="sample")).labels[0] == "Sample"


@pytest.mark.parametrize(
    "reference",
    [
        {2.5: 10, 7: 20},
        pd.DataFrame({"time": [2.5, 7], "fat": [10, 20]}),
        xr.DataArray([10, 20], {"time": [2.5, 7]}),
        xr.DataArray([10, 20], {"time": ("sample", [2.5, 7])}, "sample"),
    ],
)
def test_values_taken_at_other_times(predicted, drawn, reference):
    assert marked(drawn(predicted.nir.plot(reference=reference)), "square").tolist() == [[2.5, 7], [10, 20]]


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ([1, 2], "their times"),
        (pd.Series([1, 2]), "their times"),
        ({START: 1}, "numbers"),
        ({1: "<2"}, "'<2'"),
    ],
)
def test_values_that_cannot_be_placed_are_refused(predicted, reference, cause):
    with pytest.raises(nirx.NirxError, match=cause):
        predicted.nir.plot(reference=reference)


def test_dates_and_durations(predicted, drawn, tmp_path):
    plot = drawn(predicted.assign_coords(time=("sample", DURATIONS)).nir.plot())
    assert plot.labels[0] == "Time (h)" and plot.column("Line", "x") == sorted(HOURS)
    dated = predicted.assign_coords(time=("sample", START + DURATIONS)).nir.plot()
    assert type(drawn(dated).figure.xaxis[0]).__name__ == "DatetimeAxis"
    nirx.save_figure(dated, tmp_path / "run.svg")
    assert ">12:00<" in (tmp_path / "run.svg").read_text("utf-8")


def test_a_long_run_is_thinned_and_keeps_its_spike(drawn):
    values = np.where(np.arange(20_000) == 12_345, 9.0, 0)
    long = xr.DataArray(values, {"time": ("sample", np.arange(20_000))}, "sample", "predicted")
    x, y = drawn(long.nir.plot()).points()
    assert len(x) < 5000 and x[y.argmax()] == 12_345


def test_the_chart_shows_its_limits_and_the_band_behind_its_alarms(mixtures, drawn):
    pca, scans = (
        mixtures(60).nir.pca(6),
        mixtures(40, seed=1).assign_coords(time=("sample", np.arange(40) / 2)),
    )
    with pytest.raises(nirx.NirxError, match="No point"):
        nirx.control_chart(pca, scans).plot("contributions")
    values = scans.values.copy()
    values[10, 15] += 0.05
    values[30:33, 45] += 0.05
    chart = nirx.control_chart(pca, scans.copy(data=values))
    plot = drawn(chart.plot("q"))
    assert len(chart.plot()) == 2 and plot.title == "Q: alarms at 4 of 40 points"
    np.testing.assert_allclose(plot.column("Line", "x")[:40], scans.time)
    np.testing.assert_allclose(plot.column("Line", "y")[:40], chart.values.q)
    assert plot.column("Line", "y")[40::2] == [chart.rules["q"].warning, chart.rules["q"].action]
    for episode, channel in ((1, 15), (2, 45)):
        assert drawn(chart.plot("contributions", episode=episode)).lines()[0].argmax() == channel
    assert drawn(pca.contributions(scans, "t2").nir.plot()).labels[1] == "Contribution to T²"


def test_new_spectra_in_the_plots_of_a_model(fitted, graded, drawn):
    simca, pls, new = fitted("simca"), fitted("pls"), graded[100:110]
    expected = simca.distances(new).sel({"class": ["rich", "lean"]}).T
    plot = drawn(simca.plot("distances", classes=["rich", "lean"], test=new))
    np.testing.assert_allclose(marked(plot, "triangle"), expected)
    assert f"{(simca.predict(new) != 'none of these').values.sum()} of 10" in plot.title
    assert sum("new" in drawn(panel).legend for panel in simca.plot(test=new)) == 2
    found = pls.predict(new[0])
    np.testing.assert_allclose(
        marked(drawn(pls.plot("influence", test=new[0])), "triangle")[:, 0], [found.t2, found.q]
    )
