"""The workbench, driven without a browser."""

import ast
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import nirx
from nirx.apps import files, server, workbench
from nirx.apps.script import source

AWKWARD = "<img src=x> '\"); raise SystemExit # \\ {x} $$"


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """The folder that temporary files go to. The test works in the one above."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "tmp"


@pytest.fixture
def meat():
    return nirx.datasets.load("tecator").isel(sample=slice(80))


def loaded(scans, references=None):
    app = workbench()
    app.controls["scans"].send(list(scans.items()))
    if references:
        app.controls["references"].send(list(references.items()))
    return app


def downloads(app):
    app.open("Download")
    assert not app.error
    return {row[0].filename: row[0].callback().read() for row in app.main[:3]}


def run(app, **names):
    exec(app.code, names)
    xr.testing.assert_allclose(
        names["validation"].evaluation.predictions, app.results["validation"].evaluation.predictions
    )
    return names


def test_corn_from_upload_to_download(shared, shown, temporary):
    content = (shared / "data/corn.csv").read_bytes()
    app = loaded({"corn.csv": content})
    assert "unit of the axis is not known" in shown.text(app)
    app.set(unit="nm")
    app.open("Choose")
    assert "differ in instrument" in shown.text(app)
    app.set(target="protein", part=("instrument", "m5"))
    assert "differ in" not in shown.text(app) and app.results["spectra"].sizes["sample"] == 80
    app.open("Validate")
    assert "Press “Calibrate”" in shown.text(app)
    app.press("calibrate")
    app.set(lab_error=0.05)
    assert "laboratory error" in shown.text(app)
    saved = downloads(app)
    assert app.results["validation"].evaluation.r2 > 0.9
    assert saved["calibration.py"].decode() == app.code and not list(temporary.iterdir())

    Path("corn.csv").write_bytes(content)
    Path("downloaded.nc").write_bytes(saved["model.nc"])
    names = run(app)
    assert np.allclose(
        nirx.load_model("downloaded.nc").predict(names["test"]), names["model"].predict(names["test"])
    )


def test_olive_oils_are_classified_with_replicates_together(shared, shown):
    app = loaded({"oils.csv": (shared / "data/olive_oils.csv").read_bytes()})
    app.set(unit="cm-1", model="pls")
    for step in app.steps[:-1]:
        app.open(step.title)
        assert shown.titles(app) and not app.error
    found = app.results
    assert found["target"] == "country" and found["validation"].evaluation.accuracy > 0.8
    assert not set(found["cal"].specimen.values) & set(found["test"].specimen.values)


def test_a_file_for_each_scan_and_a_reference_sheet(meat, meat_files, shown, temporary):
    scans = {
        f"{one.sample.item()}.csv": one.to_series().rename("absorbance").to_csv().encode()
        for one in meat[:60]
    }
    app = loaded(scans, {"laboratory.csv": meat_files["laboratory.csv"]})
    assert "20 references have no spectrum" in shown.text(app)
    assert np.allclose(app.results["spectra"], meat[:60]) and np.allclose(
        app.results["spectra"].fat, meat.fat[:60]
    )
    assert temporary.name + "/" not in app.code


def test_exclusions_reach_the_model_and_can_be_undone(meat):
    spoiled = meat.copy()
    spoiled[7, 40:] += 0.3
    odd = meat["sample"].values[7]
    app = workbench(spoiled)
    app.set(model="pls")
    app.open("Outliers")
    assert app.controls["picked"].labels[0] == f"{odd} (flagged)"
    app.set(picked=[odd], reason="a step in the baseline")
    app.press("exclude")
    app.open("Validate")
    assert app.results["model"].training.origin.excluded == ((str(odd), "a step in the baseline"),)
    assert odd not in run(app, spectra=spoiled)["spectra"]["sample"]
    app.press("undo")
    assert odd in app.results["spectra"]["sample"]


def test_new_files_forget_the_exclusions_and_the_model(meat_files):
    app = loaded({"scans.csv": meat_files["scans.csv"]}, {"lab.csv": meat_files["laboratory.csv"]})
    app.set(model="pls")
    app.open("Outliers")
    app.press("exclude_flagged")
    assert "exclude" in app.code
    app.controls["scans"].send([("more.csv", meat_files["scans.csv"])])
    assert "exclude" not in app.code and "more.csv" in app.code
    app.press("forget")
    assert not app.results


@pytest.mark.parametrize(("task", "title"), [("regression", "PLS"), ("classification", "PLS-DA")])
def test_whole_numbers_are_amounts_or_classes(meat, task, title):
    app = workbench(meat.assign_coords(grade=(meat.fat > 15).astype(int)))
    app.open("Choose")
    app.set(target="grade", task=task, model="pls")
    assert app.controls["task"].visible
    app.open("Validate")
    assert app.results["model"].method.title == title


def test_reflectance_can_become_absorbance(meat):
    app = workbench((10**-meat).assign_attrs(signal="reflectance"))
    app.open("Preprocess")
    assert app.controls["to_absorbance"].visible
    app.set(to_absorbance=True)
    assert np.allclose(app.results["treated"], meat)


def test_users_text_stays_text(meat, shown):
    names = [f"{AWKWARD}{number}" for number in range(80)]
    kinds = ("sample", np.where(meat.fat > 15, AWKWARD, "lean"))
    table = meat.assign_coords(sample=names).to_pandas()
    table.insert(0, AWKWARD, kinds[1])
    name, content = "<img src=x> '\").csv", table.to_csv().encode()
    app = loaded({name: content})
    app.set(model="pls", reason=f"{AWKWARD}\nimport os")
    app.open("Outliers")
    app.set(picked=names[:1])
    app.press("exclude")
    for step in app.steps:
        app.open(step.title)
        assert not app.error and "<img" not in shown.text(app)
    assert "&lt;img" in shown.text(app) and "<img" not in app.controls["scans"].status
    Path(name).write_bytes(content)
    assert names[0] not in run(app)["spectra"]["sample"]


@pytest.mark.parametrize(
    "value", [AWKWARD, "a\nb", (1,), {"a": [1.5, None, True]}, np.str_("x"), np.int64(3)]
)
def test_values_are_written_as_literals(value):
    assert ast.literal_eval(source(value)) == value


@pytest.mark.parametrize("given", ["../../up.csv", "..\\..\\up.csv", "C:up.csv", "{here}/up.csv"])
def test_a_file_name_cannot_leave_the_folder(given, meat_files, tmp_path, temporary):
    app = loaded({given.format(here=tmp_path): meat_files["scans.csv"]})
    assert "nirx.read('up.csv')" in app.code
    assert list(tmp_path.rglob("*")) == [temporary]


@pytest.mark.parametrize("names", [[".."], [""], ["a\0.csv"], ["a" * 300], ["a.csv", "other/A.csv"]])
def test_unusable_names_are_refused_and_the_last_upload_stays(names, meat_files):
    app = loaded({"scans.csv": meat_files["scans.csv"]})
    app.controls["scans"].send([(name, b"1") for name in names])
    assert "Rename" in app.error and "scans.csv" in app.code


def test_the_limit_holds_without_the_browser(monkeypatch):
    monkeypatch.setattr(files, "MOST_MEGABYTES", 1)
    assert loaded({"a.csv": bytes(10**6 + 1)}).error == files.TOO_MUCH
    assert loaded({f"{n}.csv": b"" for n in range(files.MOST_FILES + 1)}).error == files.TOO_MUCH
    app = workbench()
    app.controls["scans"].piece = [0, 0, 99, "x" * 2 * 10**6]
    assert app.error == files.TOO_MUCH and not app.controls["scans"].pieces


def test_an_unreadable_file_is_named_without_its_folder(temporary):
    app = loaded({"notes.csv": b"nothing to see"})
    assert "notes.csv" in app.error and str(temporary) not in app.error
    assert not list(temporary.iterdir())


def test_spectra_without_a_target_say_what_is_missing(meat_files):
    app = loaded({"scans.csv": meat_files["scans.csv"]})
    app.open("Download")
    assert "reference sheet" in app.error


def test_simulated_spectra_and_images(shown):
    app = workbench(nirx.simulate.samples(20))
    assert "simulated" in shown.text(app) and "simulated" in shown.titles(app)[0]
    assert "not an image" in workbench(nirx.simulate.image((4, 4))).error
    with pytest.raises(nirx.NirxError, match=r"nirx\.read"):
        workbench("scans.csv")


def test_a_failed_download_is_told(meat, monkeypatch):
    app = workbench(meat)
    app.set(model="pls")
    app.open("Download")
    monkeypatch.setattr(tempfile, "tempdir", "absent")
    assert app.main[0][0].callback() is None and "FileNotFoundError" in app.error


def test_the_server_listens_on_localhost_for_its_own_pages_only(monkeypatch, capsys):
    serve, found = server.pn.serve, {}

    def serve_and_look(*args, **options):
        made = serve(*args, **options)
        found["addresses"] = [one.getsockname() for one in made._http._sockets.values()]
        found["origins"] = made._tornado.websocket_origins
        made.io_loop.add_callback(made.io_loop.stop)
        return made

    monkeypatch.setattr(server.pn, "serve", serve_and_look)
    with ThreadPoolExecutor() as thread:  # with an event loop of its own
        thread.submit(server.serve, show=False).result()
    ((host, port),) = found["addresses"]
    assert host == "127.0.0.1" and found["origins"] == {f"localhost:{port}", f"127.0.0.1:{port}"}
    assert f"http://localhost:{port}/" in capsys.readouterr().out


def test_a_busy_or_impossible_port_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for port in (busy.getsockname()[1], 70000, "80"):
            with pytest.raises(nirx.NirxError, match=str(port)):
                server.serve(port, show=False)
