import pkgutil
from importlib import import_module

import numpy as np
import pytest

import nirx
from nirx.core.results import Result
from nirx.models.model import inside
from nirx.plots import models, plot
from nirx.plots.export import figure_of

pytestmark = pytest.mark.filterwarnings("ignore::nirx.NirxWarning")  # Tecator repeats some spectra

FEW = [nirx.Recipe(), nirx.Recipe().snv()]


def descendants(kind):
    return {found for child in kind.__subclasses__() for found in (child, *descendants(child))}


def test_every_result_has_a_plot():
    for module in pkgutil.walk_packages(nirx.__path__, "nirx."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    results = [kind for kind in descendants(Result) if kind.__module__.startswith("nirx.")]
    drawn = {kind for kind in results if plot.dispatch(kind) is not plot.dispatch(object)}
    drawn |= {kind for kind in results if kind.plot is not Result.plot}  # these draw themselves
    bases = {kind for kind in results if kind.summary is Result.summary}  # never made themselves
    assert len(results) > 10
    assert set(results) - drawn - bases == set()


def test_every_model_has_four_labelled_panels_also_without_its_spectra(any_model, drawn, tmp_path):
    model = any_model
    panels = [drawn(panel) for panel in model.plot()]
    assert len({panel.title for panel in panels}) == 4
    assert all(len(label) > 1 for panel in panels for label in panel.labels)
    model.save(tmp_path / "m.nc", spectra=False)
    bare = nirx.load_model(tmp_path / "m.nc")
    assert len(bare.plot()) == (4 if model.targets else 3)  # PCA loses its scores
    for kind, view in models.views_of(bare).items():
        assert [chart.title for chart in view(bare)] == [
            chart.title for chart in models.views_of(model)[kind](model)
        ]


def test_the_surface_of_an_lssvm(cal, fitted, drawn):
    model = fitted("lssvm")
    shown = drawn(model.plot("surface"))
    coarse, fine = shown.column("Image", "image")
    np.testing.assert_allclose(coarse, model.surface.transpose("sigma2", "gamma"))
    np.testing.assert_allclose(fine, model.fine_surface.transpose("sigma2", "gamma"))
    np.testing.assert_allclose(10 ** shown.points(rings=True).ravel(), [model.gamma, model.sigma2])
    line = cal.nir.lssvm("fat", gamma=[1, 10, 1000], sigma2=50, cv=3)
    np.testing.assert_allclose(drawn(line.plot("surface")).points(), [[0, 1, 3], line.surface.values.ravel()])


def test_simca_distances(fitted, drawn):
    model = fitted("simca")
    shown = drawn(model.plot("distances", classes=["rich", "lean"], color="fat"))
    np.testing.assert_allclose(shown.points(), 1 - inside(model).held_out.response[:, [2, 0]].T)
    assert shown.labels == ("Distance to rich", "Distance to lean")


def test_rankings(cal, fitted, drawn):
    search = cal.nir.optimize("fat", regions=2, pretreatments=FEW, cv=3)
    shown = drawn(search.plot())
    x, y = shown.points()
    np.testing.assert_allclose(x, search.table["rmsecv"])
    assert [shown.figure.yaxis[0].major_label_overrides[int(at)] for at in y] == list(
        search.table["pretreatment"]
    )
    model = fitted("calibrate")
    x, y = drawn(model.plot("leaderboard")).points()
    np.testing.assert_allclose(y[np.argsort(x)], model.leaderboard["rmsecv"])


def test_selectors_show_their_errors_and_bands(cal, drawn):
    windows, intervals, ica = cal.nir.moving_window("fat", 7, 3), cal.nir.ipls("fat", 5), cal.nir.ica(2)
    np.testing.assert_allclose(drawn(windows.plot()).lines(), windows.rmse.T)
    np.testing.assert_allclose(drawn(intervals.plot()).column("Quad", "top"), intervals.intervals)
    np.testing.assert_allclose(drawn(ica.plot()).lines(), ica.components)
    np.testing.assert_allclose(drawn(ica.plot("scores")).points(), ica.scores.T)
    for result in (windows, intervals, ica):
        shown = drawn(result.plot())
        assert list(zip(shown.column("VStrip", "x0"), shown.column("VStrip", "x1"))) == result.bands()


def test_diagnostics(cal, drawn):
    distances = cal.nir.outlyingness(50)
    shown = drawn(distances.nir.plot())
    np.testing.assert_allclose(shown.points()[1], distances)
    np.testing.assert_allclose(shown.column("Segment", "y"), distances.limit)
    noise = cal.assign_coords(specimen=("sample", np.arange(80) // 2)).nir.repeatability()
    np.testing.assert_allclose(drawn(noise.nir.plot()).lines()[0], noise)


def test_validation_and_comparison(pls, meat, drawn):
    test = meat[175:]
    validation = pls.validate(test)
    shown = drawn(validation.plot("predicted"))
    np.testing.assert_allclose(shown.points(), [test.fat, pls.predict(test)])
    assert f"{validation.table['passed'].sum()} of {len(validation.table)}" in shown.title
    comparison = nirx.compare({"rough": meat[:150].nir.pls("fat", 1), "good": pls}, test)
    shown = drawn(comparison.plot())
    np.testing.assert_allclose(shown.points(), [comparison.table["rmsep"], [0, 1]])
    assert shown.figure.yaxis[0].major_label_overrides == {0: "good", 1: "rough"}


def test_permutation_test(cal, drawn):
    result = cal.nir.pls("fat", 3, max_components=3, cv=3).permutation_test(9)
    shown = drawn(result.plot())
    assert sum(shown.column("Quad", "top")) == 9
    assert min(shown.column("Quad", "left")) == result.shuffled.min()
    assert shown.column("Line", "x") == [result.error] * 2


def test_control_chart(pls, meat, drawn):
    days = np.arange("2024-03-01", "2024-03-11", dtype="datetime64[D]")
    scans = meat[175:185].assign_coords(time=("sample", days))
    chart = nirx.control_chart(pls, scans.assign_coords(fat=scans.fat + 30 * (np.arange(10) == 6)))
    shown = drawn(chart.plot())
    np.testing.assert_allclose(shown.points()[1], chart.values)
    assert 6 in shown.points(rings=True)[0]
    assert shown.figure.xaxis[0].major_label_overrides[0] == "2024-03-01"
    limits = [line.get_ydata()[-1] for line in figure_of(chart.plot()).axes[0].lines[1:]]
    np.testing.assert_allclose(limits, [0, chart.values["warning"][0], chart.values["action"][0]])


def test_transfer(cal, drawn):
    transfer = (cal * 1.1 + 0.2).nir.transfer(to=cal)
    shown = drawn(transfer.plot())
    for label, line in zip(shown.legend, shown.lines(), strict=True):
        np.testing.assert_allclose(line, transfer.differences[label])


def test_searches_on_simulated_spectra_say_so(cal, drawn):
    made = cal.assign_attrs(simulated="yes")
    model = made[:60].nir.pls("fat", 3, cv=3)
    results = [
        made.nir.ica(2),
        made.nir.ipls("fat", 3),
        made.nir.optimize("fat", regions=2, pretreatments=FEW, cv=3),
    ]
    results += [
        nirx.compare([model, model], cal[60:]),
        model.permutation_test(3),
        nirx.control_chart(model, made[60:]),
        made.nir.transfer(cal * 1.1),
    ]
    assert all("simulated" in drawn(result.plot()).title for result in results)
