"""The workbench for a laboratory's day, driven without a browser: bad cells, suspects, products and batches."""

import re
import threading
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nirx
from nirx.apps import workbench
from nirx.apps.jobs import Job
from nirx.core.errors import warn
from nirx.core.progress import each
from nirx.methods.lssvm import LSSVM
from nirx.models.model import inside

PYTHON = re.compile(r"\.nir\b|\bnirx\.\w|\b[a-z_]+=|Python")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def meat():
    return nirx.datasets.load("tecator")[:60, ::4]


def send(app, **uploads):
    for name, files in uploads.items():
        app.controls[name].send(list(files.items()))
    return app


def as_csv(spectra):
    return spectra.to_pandas().to_csv().encode()


def save(app, name):
    (button,) = (one for one in app.layout.select(type(app.screen.main[0][0])) if one.filename == name)
    Path(name).write_bytes(button.callback().read())
    return Path(name)


def messages(app):
    return unescape(re.sub("<[^>]+>", " ", app.screen.messages.object))


def test_a_blank_cell_is_named_and_its_spectrum_can_be_excluded(meat):
    meat = meat.copy()
    meat[6, 10] = np.nan
    app = send(
        workbench(),
        scans={"a.csv": as_csv(meat)},
        references={"b.csv": meat.fat.to_series().to_csv().encode()},
    )
    assert "7 (at 930)" in app.error and "“Exclude the incomplete spectra”" in app.error
    app.press("exclude_incomplete")
    app.set(model="pls")
    app.open("Download")
    assert inside(app.results["model"]).training.origin.excluded == (("7", "blank or infinite values"),)


def test_a_channel_that_is_blank_throughout_costs_no_spectrum(meat):
    app = workbench(meat.where(meat.wavelength != 930))
    assert "1 channel" in messages(app)
    app.set(model="pls")
    app.open("Validate")
    assert app.results["spectra"].shape == (60, 24) and app.results["model"].predict(meat).notnull().all()


def test_the_sheet_is_removed_alone_even_from_among_the_scans(meat_files):
    app = send(workbench(), scans=meat_files, references={"laboratory.csv": meat_files["laboratory.csv"]})
    app.set(scatter="SNV")
    app.press("forget_sheet")
    assert app.code.endswith("nirx.read('scans.csv')\n") and app.controls["scatter"].value == "SNV"


def test_a_folder_brings_only_its_spectra(meat_files):
    strays = dict.fromkeys(["day/.DS_Store", "day/old/.DS_Store", "day/cup.jpg", "day/README.txt"], b"x")
    app = send(workbench(), scans={"day/scans.csv": meat_files["scans.csv"]} | strays)
    assert "nirx.read('scans.csv')" in app.code and "'day/cup.jpg', 'day/README.txt'." in messages(app)
    assert "nothing that “Spectra” can take" in send(app, scans=strays).error


@pytest.mark.parametrize(
    ("spoil", "settings", "control"),
    [
        (lambda meat: meat.where(meat["sample"] != "3", 1.0), {"scatter": "SNV"}, "“Exclude the chosen”"),
        (
            lambda meat: meat.assign_coords(fat=meat.fat - 10),
            {"target_transform": "log"},
            "“Scale of the values”",
        ),
        (lambda meat: meat, {"model": "simca"}, "“Model”"),
    ],
)
def test_messages_name_controls_and_no_python(meat, spoil, settings, control):
    app = workbench(spoil(meat))
    app.set(**{"target": "fat", "model": "pls"} | settings)
    app.open("Validate")
    assert control in app.error and not PYTHON.search(messages(app))


def test_a_swap_that_reaches_into_the_test_set_is_found_and_excluded_only_when_asked(shown):
    flours = nirx.simulate.samples(60)[:, ::7]
    cal, test = flours.nir.split("kennard_stone")
    ids = [cal.protein.idxmin().item(), test.protein.idxmax().item()]
    protein = flours.protein.copy()
    protein.loc[ids] = protein.loc[ids[::-1]].values
    app = workbench(flours.assign_coords(protein=protein))
    app.set(target="protein", model="pls")
    app.open("Validate")
    assert "For 2 specimens" in messages(app) and ids[1] in app.results["test"]["sample"]
    app.open("Suspects")
    assert f"swapped with {ids[0]}?" in shown.text(app) and set(app.controls["doubted"].values) == set(ids)
    app.set(doubted=ids, cause="labels mixed up")
    app.press("exclude_doubted")
    app.open("Validate")
    assert dict(inside(app.results["model"]).training.origin.excluded) == dict.fromkeys(
        ids, "labels mixed up"
    )
    assert "Suspects" not in messages(app)


@pytest.fixture
def two_targets(meat):
    app = workbench(meat.assign_coords(fat=("sample", meat.fat.values)))  # without its unit
    app.set(target="fat", model="pls")
    app.open("Choose")
    app.set(others=["protein"], units={"fat": "g/100 g"})
    return app


def test_each_target_has_its_own_settings_and_the_script_makes_the_same_product(
    two_targets, meat, monkeypatch
):
    monkeypatch.setattr("nirx.plots.reports.page.small_png", lambda plot, dpi: b"")
    app = two_targets
    app.set(shown="protein", scatter="SNV", bands="900-1000", lab_error=0.3)
    app.open("Download")
    app.set(specification={"fat": ("2,5", 30), "protein": (0, None)}, product_name="Pork")
    product = nirx.load_model(save(app, "product.nc"))
    assert len(product.models["fat"].recipe) == 0 and len(product.models["protein"].recipe) == 2
    assert "{'fat': (2.5, 30.0), 'protein': (0.0, None)}" in app.code and app.code.count("split(") == 1
    assert "lab_error={'protein': 0.3}" in app.code and "fat (g/100 g)" in product.batch(meat).table
    names = {"spectra": meat}
    exec(app.code, names)
    xr.testing.assert_equal(names["product"].predict(meat), product.predict(meat))
    app.set(specification={"fat": (30, 2)})
    assert "“at least” must be below “at most”" in app.error


def test_a_change_for_one_target_keeps_the_others_slow_model_but_a_new_split_does_not(two_targets):
    app = two_targets
    app.set(model="lssvm", cv=5)
    app.press("calibrate")
    before = app.results
    app.open("Calibrate")
    app.set(shown="protein", scatter="SNV")
    assert app.results["model"] is before["model"]
    assert app.results["model_protein"] is not before["model_protein"]
    app.set(test_percent=30)
    assert "model" not in app.results and "For fat: Press “Calibrate”" in messages(app)


def test_other_spectra_reset_the_settings_of_every_target(two_targets, meat_files):
    app = two_targets
    app.set(shown="protein", scatter="SNV")
    app.set(shown="fat", scatter="MSC")
    send(app, scans={"other.csv": as_csv(nirx.simulate.samples(9))})
    assert [control.value for control in app.every("scatter")] == ["None", "None"]
    assert app.controls["others"].value == [] and app.controls["units"].value == {}


def test_an_identity_model_joins_the_product_and_doubts_another_class():
    flours = nirx.simulate.samples(80)[:, ::7]
    kinds = np.resize(["plain", "wet"], 80)
    spectra = flours + xr.DataArray(kinds == "wet", dims="sample") * np.exp(
        -(((flours.wavelength - 1940) / 40) ** 2)
    )
    app = workbench(spectra.assign_coords(kind=("sample", kinds)))
    app.set(target="protein", model="pls")
    app.open("Choose")
    app.set(target="protein", identity="kind")
    app.open("Download")
    app.set(expected="plain")
    assert app.results["model_kind"].title == "SIMCA"
    statuses = app.results["product"].batch(spectra).table["status"] == "not to be trusted"
    assert statuses[kinds == "wet"].all() and statuses[kinds == "plain"].mean() < 0.3


def test_predict_needs_no_other_step_and_goes_on_after_a_bad_file(meat, shown):
    model = meat[:50].nir.pls("fat", cv=3)
    model.save("fat.nc")
    app = workbench()
    app.open("Predict")
    assert "Drop a saved model" in messages(app) and "Load" not in messages(app)
    send(app, saved={"scans.csv": as_csv(meat)})
    assert "scans.csv" in app.error and not PYTHON.search(app.error)
    shifted = meat[55:].interp(wavelength=np.arange(850, 1043, 2.0))
    today = {"good.csv": as_csv(meat[50:55]), "<b>fine.csv": as_csv(shifted), "empty.csv": b""}
    send(app, saved={"fat.nc": Path("fat.nc").read_bytes()}, today=today)
    table = app.results["batch"].table.set_index("specimen")
    assert (table["status"] == "error").sum() == 6 and "<b>fine" not in shown.text(app)
    assert "“Put the scans on the model's axis”" in table.loc["56", "message"]
    assert not table["message"].str.contains(PYTHON).any() and "nirx-" not in table.to_csv()
    app.set(today_resample=True)
    results = pd.read_csv(save(app, "results.csv"), index_col="specimen").dropna(subset="fat (%)")
    np.testing.assert_allclose(
        results["fat (%)"].sort_index(key=lambda ids: ids.astype(int)), model.predict(meat[50:]), atol=1e-3
    )
    assert "nirx-" not in re.sub(r'class="[^"]*"|\.nirx-\w+', "", save(app, "batch.html").read_text())


def test_predict_offers_the_model_just_made_beside_a_saved_one(meat):
    meat.nir.pls("protein", cv=3).save("protein.nc")
    app = workbench(meat)
    app.set(target="fat", model="pls")
    app.open("Predict")
    send(app, today={"today.csv": as_csv(meat[:2])})
    assert "fat (%)" in app.results["batch"].table
    send(app, saved={"protein.nc": Path("protein.nc").read_bytes()})
    assert "protein (%)" in app.results["batch"].table
    app.set(use="The one just made")
    assert "fat (%)" in app.results["batch"].table and "did not pass" in messages(app)


def test_the_test_sets_predictions_are_a_table(meat, shown):
    app = workbench(meat)
    app.set(model="pls")
    app.open("Validate")
    found = app.results["validation"].evaluation.predictions
    for one in found["sample"].values:
        assert re.search(
            rf"<td>{one}</td>\s*<td>[\d.]+</td>\s*<td>{found.predicted.loc[one].item():.4g}<", shown.text(app)
        )


class Gate:
    """Holds every LS-SVM fit that a page has started, after it has warned."""

    def __init__(self, monkeypatch):
        self.is_open, self.threads, fit = threading.Event(), [], LSSVM.fit

        def held(*args):
            if threading.current_thread() not in (threading.main_thread(), *self.threads):
                self.threads.append(threading.current_thread())
                warn("From the held fit.")
                each(lambda _: self.is_open.wait(90), [1, 2], "Gate")
            return fit(*args)

        monkeypatch.setattr(LSSVM, "fit", held)

    def release(self):
        self.is_open.set()
        for thread in self.threads:
            thread.join()


@pytest.fixture
def at_work(meat, monkeypatch):
    """A workbench as a browser has it, where the user has started a slow fit."""
    app, gate = workbench(meat), Gate(monkeypatch)
    app.set(model="lssvm", cv=5)
    app.open("Calibrate")
    app.screen.link.is_live = True
    app.controls["calibrate"].param.trigger("value")
    while not app.job.loops:
        assert not app.job.ends_within(0.01)
    yield app, gate
    gate.release()


def test_a_slow_fit_starts_once_and_its_warnings_stay_on_its_own_page(at_work, meat):
    app, gate = at_work
    app.clicked.clear()
    app.controls["calibrate"].param.trigger("value")
    app.screen.link.polls += 1
    assert "Gate 1 of 2" in app.screen.progress.object and app.screen.cancel.visible
    other = workbench(meat)
    gate.release()
    app.screen.link.polls += 1
    assert len(gate.threads) == 1 and app.results["model"].title == "LS-SVM" and not app.screen.cancel.visible
    assert (
        "From the held fit." in messages(app)
        and "held" not in messages(other)
        and "a while" not in messages(app)
    )


@pytest.mark.parametrize("stop", ["cancel", "change"])
def test_a_fit_that_is_cancelled_or_outdated_ends_and_leaves_no_model(at_work, stop):
    app, gate = at_work
    if stop == "cancel":
        app.screen.cancel.clicks += 1
    else:
        app.controls["scatter"].value = "SNV"
    gate.release()
    app.open("Validate")
    assert "model" not in app.results and not app.controls["calibrate"].disabled
    assert not any(step.has_work for step in app.steps)  # it has not run on to its end
    app.press("calibrate")
    assert "validation" in app.results


def test_a_fit_that_ends_just_after_the_page_stopped_waiting_is_shown(meat, monkeypatch, shown):
    app = workbench(meat)
    app.set(model="lssvm", cv=5)
    app.open("Calibrate")
    app.screen.link.is_live = True
    answers = iter([False])
    monkeypatch.setattr(Job, "ends_within", lambda job, _: job.thread.join() or next(answers, True))
    app.controls["calibrate"].param.trigger("value")
    app.screen.link.polls += 1
    assert "LS-SVM for" in shown.text(app) and "a while" not in messages(app)


def loaded(meat):
    sheet = (
        meat.coords.to_dataset()[["fat", "protein"]].to_dataframe()[["fat", "protein"]].assign(kind="pork")
    )
    app = send(workbench(), scans={"a.csv": as_csv(meat)}, references={"lab.csv": sheet.to_csv().encode()})
    app.open("Choose")
    app.set(target="fat", model="pls")
    app.set(others=["protein"])
    app.set(shown="protein", scatter="SNV")
    return app


def test_files_on_the_wrong_box_cost_no_work(meat):
    app = loaded(meat)
    app.set(specification={"fat": (2, 30)})
    app.open("Download")
    before = app.code
    app.open("Load")
    for slip in (b"id,fat\n1,2\n", b"junk"):
        send(app, scans={"lab.csv": slip})
    app.press("go_back")
    app.open("Download")
    assert app.code == before and "snv()" in before and "'fat': (2.0, 30.0)" in before


def test_settings_follow_a_target_that_becomes_the_first(meat):
    app = loaded(meat)
    app.set(target="protein")
    app.set(others=["fat"])
    app.open("Calibrate")
    assert (len(app.results["model"].recipe), len(app.results["model_fat"].recipe)) == (1, 0)


def test_a_product_carries_its_verdict_and_a_refused_drop_leaves_no_old_results(meat):
    app = loaded(meat)
    app.set(identity="kind")
    app.open("Validate")
    assert "a validation takes 20. Enlarge it with “Test set (%)”" in messages(app)
    app.open("Download")
    saved, app = save(app, "product.nc").read_bytes(), workbench()
    app.open("Predict")
    send(app, saved={"product.nc": saved}, today={"new.csv": as_csv(meat[:3])})
    assert "FAILED" in app.results["batch"].summary().facts["validation"]
    assert app.results["product"].expected == "pork"
    app.controls["today"].send([("mon/a.csv", b"1"), ("tue/a.csv", b"2")])
    assert "Two files" in messages(app) and "batch" not in app.results
