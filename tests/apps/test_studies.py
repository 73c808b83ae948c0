"""The studies' apps, driven without a browser."""

import subprocess
import sys

import nbformat
import numpy as np
import pytest
import xarray as xr
from nbclient import NotebookClient

import nirx
from nirx.apps import steps
from nirx.studies import irradiated_rice, lotus_seeds, rice_texture

STUDIES = [irradiated_rice, lotus_seeds, rice_texture]
OTHER_SETTINGS = [
    (
        irradiated_rice,
        {"region": "mir", "target": "protein", "model": "pls", "cv": "loo", "selection": "all"},
    ),
    (
        irradiated_rice,
        {"selection": "ipls", "model": "pls", "split": "spxy", "group": "rice_type", "cv": "loo"},
    ),
    (
        lotus_seeds,
        {"filter": "Second derivative", "bands": "4300-5000", "effect": 0.5, "model": "lssvm", "cv": 5},
    ),
    (lotus_seeds, {"limit": "0,95", "n_components": 3, "seed": "2"}),
    (rice_texture, {"model": "optimize", "split": "interval", "group": "brand", "target": "toughness"}),
]


class Counting:
    """Nothing but `scan`, on a grid of its own."""

    def __init__(self):
        self.instrument, self.count, self.is_on = nirx.SimulatedSpectrometer("foss_6500"), 0, True

    def scan(self, specimen):
        if not self.is_on:
            raise OSError("the <lamp> is off")
        self.count += 1
        return self.instrument.scan(specimen)


@pytest.mark.filterwarnings("ignore:.*learned from")  # the texture paper splits spectra, not specimens
@pytest.mark.parametrize(("study", "settings"), [*((study, {}) for study in STUDIES), *OTHER_SETTINGS])
def test_the_code_gives_the_same_numbers_and_every_step_draws(study, settings, shown):
    app = study.app()
    app.set(**settings)
    app.press("scan_unknown")
    names = {}
    exec(app.code, names)
    xr.testing.assert_allclose(names["evaluation"].predictions, app.results["evaluation"].predictions)
    xr.testing.assert_allclose(names["prediction"].t2, app.results["prediction"].t2)
    assert {name: app.controls[name].value for name in settings} == settings
    for step in app.steps:
        app.open(step.title)
        assert not app.error
        assert all("simulated" in title for title in shown.titles(app)) and shown.titles(app)


def test_the_code_runs_in_a_new_process(tmp_path):
    app = irradiated_rice.app(seed=3)
    app.press("scan_unknown")
    run = subprocess.run(
        [sys.executable, "-c", app.code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert repr(app.results["evaluation"]) in run.stdout


def test_the_papers_settings():
    rice, seeds, texture = (study.app().results for study in STUDIES)
    assert rice["test"].groupby("dose").count().max("wavelength").values.tolist() == [12] * 5
    assert list(map(repr, rice["recipe"]))[:2] == list(map(repr, irradiated_rice.paper.RECIPE))
    assert seeds["evaluation"].confusion.sum("predicted").to_series().to_dict() == lotus_seeds.paper.TEST_SIZE
    assert texture["recipe"] == rice_texture.paper.PRETREATMENTS["smoothing + SNV"]


def test_the_irradiated_rice_app_starts_with_the_model_that_run_reports():
    table = irradiated_rice.run(target="starch")["Table 3"]
    rmsep = irradiated_rice.app().results["evaluation"].rmsep
    assert np.isclose(table.select_dtypes("number"), rmsep, rtol=1e-9).any()


def test_the_papers_settings_undo_every_change():
    app = lotus_seeds.app()
    at_first = app.code
    app.set(seed=1, scatter="MSC", split="random", bands="5000-6000", cv=5, range="")
    assert app.code != at_first
    app.screen.reset.clicks += 1
    assert app.code == at_first


def test_a_control_computes_only_what_depends_on_it():
    app = irradiated_rice.app()
    before = app.results
    app.controls["color"].value = "dose"
    assert app.results["model"] is before["model"]
    app.controls["model"].value = "pls"
    assert app.results["search"] is before["search"] and app.results["model"] is not before["model"]


def test_a_slow_model_falls_back_on_ten_folds_and_says_so(shown):
    app = lotus_seeds.app()
    app.open("Fit")
    app.set(model="lssvm")
    assert "cv=10" in app.code and "10 folds instead" in shown.text(app)


def test_progress_shows_while_a_step_computes(monkeypatch):
    app, seen = lotus_seeds.app(), []
    compute = steps.Fit.compute
    monkeypatch.setattr(
        steps.Fit, "compute", lambda *args: seen.append(app.screen.progress.object) or compute(*args)
    )
    app.set(cv=5)
    assert "Working" in seen[0] and not app.screen.progress.object


def test_a_limit_that_selects_no_window_is_told_and_cross_validation_chooses(shown):
    app = lotus_seeds.app()
    app.open("Select bands")
    search = app.results["search"]
    least = float(search.rmse.min())
    app.set(limit=round(least - 0.02, 2))
    assert "No window has an RMSE below" in shown.text(app)
    assert app.results["bands"] == search.bands()
    app.set(limit=least + 0.02)
    assert "No window" not in shown.text(app)
    assert app.results["bands"] == search.bands(threshold=least + 0.02)


def test_dragged_bands_replace_those_of_a_search_and_then_add_up():
    app = lotus_seeds.app()
    app.open("Select bands")
    for ends in [(5000.2, 4500.1), (7000, 7200), (4900, 5300)]:
        app.current.drag(*ends)
    assert app.results["bands"] == [(4500, 5300), (7000, 7200)]
    used = app.results["model"].coefficients.wavenumber
    assert used.min() >= 4500 and used.max() <= 7200
    app.press("clear")
    assert app.results["model"].coefficients.size == app.results["spectra"].sizes["wavenumber"]


@pytest.mark.parametrize(("bands", "words"), [("<b>", "is not a range"), ("100-200", "100")])
def test_an_error_is_told_in_words_and_leaves_no_old_result(bands, words, shown):
    app = lotus_seeds.app()
    app.open("Evaluate")
    app.set(bands=bands)
    assert "Select bands" in app.error and words in shown.text(app) and "<b>" not in shown.text(app)
    assert "evaluation" not in app.results and "accuracy" not in shown.text(app)
    app.set(bands="4500-6000")
    assert not app.error and "accuracy" in shown.text(app)


def test_numbers_on_one_axis_do_not_move_to_another(shown):
    app = irradiated_rice.app()
    app.set(model="pls", range="1100-2400", bands="1400-1500")
    app.controls["region"].value = "mir"  # which has channels at those numbers too
    assert "“Ranges” was reset" in shown.text(app) and "select_bands" not in app.code
    app.set(bands="1000-1100", region="mir")
    app.set(bands="1400-1500", region="nir")
    assert app.results["bands"] == [(1400, 1500)]


def test_a_limit_in_the_unit_of_one_target_does_not_move_to_another():
    app = irradiated_rice.app()
    app.set(model="pls", selection="all", limit=2)
    app.controls["target"].value = "protein"
    assert app.controls["limit"].value == ""


def test_bands_and_an_unknown_last_until_ones_own_instrument_scans_another_region(shown):
    instrument = Counting()
    app = irradiated_rice.app(instrument)
    app.set(model="pls", bands="1400-1500")
    app.press("scan")
    app.open("Unknown")
    app.press("scan_unknown")
    app.set(region="mir", water=9)
    assert app.results["bands"] == [(1400, 1500)] and "with 0% added water" in shown.text(app)
    app.set(seed="x")
    app.press("scan")
    assert "whole number" in app.error and "prediction" in app.results
    app.set(seed=1)
    app.press("scan")
    assert app.results["bands"] == [] and "prediction" not in app.results


@pytest.mark.parametrize("button", ["scan", "scan_unknown"])
def test_a_double_click_scans_once(button):
    instrument = Counting()
    app = lotus_seeds.app(instrument)
    app.set(selection="all", cv=5)
    app.controls[button].param.trigger("value")
    once = instrument.count
    app.controls[button].param.trigger("value")
    assert instrument.count == once > 0


def test_typed_numbers_are_read_rightly_or_refused():
    app = lotus_seeds.app()
    wrong = {
        "seed": ["-1", "0,5", "1.5", "", "one"],
        "limit": ["-1", "1,250", "nan"],
        "bands": ["4500,5-5000", "4,500-5,000", "4.500-5000", "-4500"],
        "range": ["4000-9.000", "4000"],
    }
    for name, texts in wrong.items():
        for text in texts:
            app.set(**{name: text})
            assert app.error and "model" not in app.results, (name, text)
        app.set(**{name: "0" if name == "seed" else ""})
    app.set(selection="moving_window", limit="0,95", cv=5)
    assert "threshold=0.95" in app.code


def test_an_unknown_has_an_interval_and_a_wet_one_is_flagged(shown):
    app = rice_texture.app()
    app.set(model="pls")
    app.open("Unknown")
    app.press("scan_unknown")
    one = app.results["prediction"].isel(sample=0)
    assert f"{float(one.lower):.4g} to {float(one.upper):.4g}" in shown.text(app)
    assert f"simulated truth is {app.results['specimen'].truth['hardness']:.4g}" in shown.text(app)
    app.set(water=15)
    assert "Flagged" in shown.text(app)


@pytest.mark.parametrize("study", STUDIES)
def test_any_object_with_scan_works_and_scans_only_when_asked(study, shown):
    instrument = Counting()
    app = study.app(instrument)
    assert instrument.count == 0 and "Scan the batch" in shown.text(app)
    app.press("scan")
    app.press("scan_unknown")
    count = instrument.count
    app.set(scatter="None", seed=5, model="pls")
    app.screen.reset.clicks += 1
    assert not app.error and instrument.count == count
    assert app.results["prediction"].size == 1 and "wavelength" in app.results["spectra"].dims

    app.open("Unknown")
    instrument.is_on = False
    app.press("scan_unknown")
    assert "OSError: the &lt;lamp&gt; is off" in shown.text(app) and "Predicted" not in shown.text(app)


def test_a_replay_scans_a_specimen_by_name():
    stored = lotus_seeds.simulate()
    app = lotus_seeds.app(nirx.simulate.ReplaySpectrometer(stored))
    app.press("scan")
    app.set(specimen="L007")
    app.press("scan_unknown")
    assert np.allclose(app.results["scan"], stored.sel(sample="L007"))


@pytest.mark.parametrize("arguments", [{"spectrometer": "foss"}, {"spectrometer": Counting}, {"seed": -1}])
def test_wrong_arguments_are_refused(arguments):
    with pytest.raises(nirx.NirxError, match=next(iter(arguments))):
        lotus_seeds.app(**arguments)


def test_a_static_notebook_gets_a_line_of_text(monkeypatch):
    monkeypatch.setenv("NIRX_PLOTS", "static")
    cells = ["import nirx; nirx.studies.lotus_seeds.app()", "nirx.apps.workbench()"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    stored = nbformat.writes(NotebookClient(notebook).execute())
    assert len(stored) < 5000 and stored.count("live notebook") == 2
