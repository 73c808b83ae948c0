import holoviews as hv
import numpy as np
import pytest

import nirx
from nirx.plots import plot


def test_views_of_pls_show_its_numbers(pls, drawn):
    held_out, influence = pls.cv.predictions, pls.influence
    curve = drawn(pls.plot("rmsecv"))
    np.testing.assert_allclose(curve.points(), [pls.cv.rmsecv.component, pls.cv.rmsecv])
    np.testing.assert_allclose(curve.points(rings=True).ravel(), [pls.n_components, float(pls.cv)])
    np.testing.assert_allclose(
        drawn(pls.plot("predicted")).points(), [held_out.reference, held_out.predicted]
    )
    np.testing.assert_allclose(
        drawn(pls.plot("residuals")).points()[1], held_out.reference - held_out.predicted
    )
    np.testing.assert_allclose(drawn(pls.plot("coefficients")).lines()[0], pls.coefficients)
    np.testing.assert_allclose(drawn(pls.plot("vip")).lines()[0], pls.vip)
    np.testing.assert_allclose(drawn(pls.plot("loadings", components=[2, 3])).lines(), pls.loadings[1:3])
    np.testing.assert_allclose(
        drawn(pls.plot("variance")).column("Quad", "top"), 100 * pls.explained_variance
    )
    assert sum(drawn(pls.plot("reference")).column("Quad", "top")) == 150
    distances = drawn(pls.plot("influence"))
    np.testing.assert_allclose(distances.points(), [influence.t2, influence.q])
    np.testing.assert_allclose(distances.points(rings=True)[0], influence.t2[influence.outlier])
    assert distances.column("VSpan", "x") + distances.column("HSpan", "y") == [pls.limits.t2, pls.limits.q]


def test_scores_take_any_components_and_colour(pls, meat, drawn):
    shown = drawn(pls.plot("scores", components=(3, 1), color="protein"))
    np.testing.assert_allclose(shown.points(), pls.scores.sel(component=[3, 1]).T)
    np.testing.assert_array_equal(shown.column("Scatter", "color"), meat.protein[:150])
    assert shown.labels[1] == f"Component 1 ({float(pls.explained_variance[0]):.1%})"
    single = meat.nir.pca(1)
    np.testing.assert_allclose(drawn(single.plot("scores")).points()[1], single.scores[:, 0])


def test_panels_keep_their_own_ranges_and_fit_the_window(pls):
    figures = [figure for figure, _, _ in hv.render(pls.plot(), backend="bokeh").children]
    assert figures[0].x_range.end < 10 and figures[2].x_range.start == 850
    assert figures[0].width + figures[1].width <= 820 and figures[0].height + figures[2].height <= 600


def test_a_model_without_folds_says_that_it_shows_the_fit(meat, drawn):
    model = meat.nir.pls("fat", 4, cv=None)
    assert drawn(model.plot("predicted")).title == f"Calibration fit: RMSEC {model.rmsec:.3g} %"


def test_unknown_kinds_and_options_list_what_applies(pls, meat, tmp_path):
    with pytest.raises(nirx.NirxError, match=r"'confusion' is not known.*'vip'"):
        pls.plot("confusion")
    with pytest.raises(nirx.NirxError, match="no option 'colour'"):
        pls.plot(colour="fat")
    with pytest.raises(nirx.NirxError, match="one or two of"):
        pls.plot("scores", components=(1, 99))
    pls.save(tmp_path / "m.nc", spectra=False)
    with pytest.raises(nirx.NirxError, match="without its calibration spectra"):
        nirx.load_model(tmp_path / "m.nc").plot("scores")


@pytest.mark.filterwarnings("ignore::nirx.NirxWarning")  # Tecator repeats some spectra
def test_several_targets(meat, drawn):
    model = meat[:150].nir.pls(["fat", "protein"], max_components=6)
    evaluation = model.evaluate(meat[175:])
    for panel, name in zip(evaluation.plot(), ["fat", "protein"], strict=True):
        own = evaluation.predictions.sel(target=name)
        np.testing.assert_allclose(drawn(panel).points(), [own.reference, own.predicted])
    assert len(model.plot()) == 4
    curve, fit, line, _ = map(drawn, model.plot(target="protein"))
    np.testing.assert_allclose(curve.points()[1], model.cv.rmsecv.sel(target="protein"))
    assert fit.labels[0] == "Reference protein (%)"
    np.testing.assert_allclose(line.lines()[0], model.coefficients.sel(target="protein"))
    assert [drawn(panel).title for panel in plot(model.predict(meat[:3]))] == [
        "Predicted fat (%)",
        "Predicted protein (%)",
    ]


@pytest.mark.filterwarnings("ignore::nirx.NirxWarning")
def test_groups_of_an_evaluation(pls, graded, drawn):
    assert drawn(pls.evaluate(graded[150:], by="set").plot()).legend[:2] == ["M", "T"]
    evaluation = graded[:120].nir.plsda("grade", 4).evaluate(graded[150:], by="set")
    for panel, counts in zip(evaluation.plot(), evaluation.confusion, strict=True):
        np.testing.assert_array_equal(drawn(panel).column("Image", "image")[0], counts)


def test_confusion_puts_each_count_in_its_cell(graded, drawn):
    model = graded.nir.plsda("grade", 3)
    shown, counts = drawn(model.plot("confusion")), model.cv.confusion
    assert (counts != counts.values.T).any()
    for x, y, text in zip(*(shown.column("Text", name) for name in ("x", "y", "text"))):
        assert int(text) == counts[int(y), int(x)]
    assert list(shown.figure.yaxis[0].major_label_overrides.values()) == ["lean", "medium", "rich"]
    assert drawn(model.plot("response")).points(rings=True).shape[1] == counts.sum() - np.trace(counts)
    np.testing.assert_allclose(drawn(model.plot("rmsecv")).points()[1], model.cv.balanced_error_rate)


def test_predictions_show_intervals_and_flags(pls, meat, drawn):
    spectra = meat[150:160].copy()
    spectra[4, 20] += 0.5
    prediction = pls.predict(spectra)
    shown = drawn(prediction.nir.plot())
    np.testing.assert_allclose(shown.points()[1], prediction)
    np.testing.assert_allclose(shown.column("Segment", "y"), prediction.lower)
    np.testing.assert_allclose(shown.column("Segment", "y1"), prediction.upper)
    assert 4 in shown.points(rings=True)[0] and "outlier" in shown.legend
    np.testing.assert_allclose(drawn(plot(pls.predict(spectra[0]))).points()[1], prediction[0])


def test_predicted_classes_are_named(graded, drawn):
    prediction = graded.nir.plsda("grade", 5).predict(graded[:6])
    shown = drawn(plot(prediction))
    names = shown.figure.yaxis[0].major_label_overrides
    assert [names[int(y)] for y in shown.points()[1]] == prediction.values.tolist()


def test_results_of_simulated_spectra_say_so(meat, drawn):
    model = meat[:40].assign_attrs(simulated="yes").nir.pls("fat", 3)
    panels = [*model.plot(), *model.cv.plot(), plot(model.vip), plot(model.predict(meat[:2]))]
    assert all("simulated" in drawn(panel).title for panel in panels)


def test_plots_side_by_side_keep_their_own_axes(meat):
    import panel
    from bokeh.models import Plot

    pca = meat.nir.pca(2)
    drawn = panel.pane.HoloViews(pca.plot("scores") + pca.plot("loadings")).get_root()
    assert len({id(plot.x_range) for plot in drawn.select({"type": Plot})}) == 2
