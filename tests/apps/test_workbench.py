"""The workbench, driven without a browser."""

import ast
import inspect
import socket
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import nirx
from nirx.apps import files, server, workbench
from nirx.apps.script import source
from nirx.models.model import inside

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
    return {row[0].filename: row[0].callback().read() for row in app.screen.main[:3]}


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
    for step in app.steps[:-2]:
        app.open(step.title)
        assert (shown.titles(app) or step.title == "Suspects") and not app.error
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


def test_an_archive_with_its_sheet_of_duplicates_and_a_shifted_axis(meat, shown, temporary):
    with zipfile.ZipFile("meat.zip", "w") as archive:
        sheet = "Sample ID,Fat\n"
        for number, one in enumerate(meat[:40]):
            one = one.assign_coords(wavelength=one.wavelength + 0.5 * (number == 3))
            archive.writestr(f"meat/m{number}.csv", one.to_series().rename("absorbance").to_csv())
            sheet += "".join(f"m{number},{one.fat.item() + error}\n" for error in (-0.1, 0.1))
        archive.writestr("meat/lab.txt", sheet)
    app = loaded({"meat.zip": Path("meat.zip").read_bytes()})
    assert "meat.zip/meat/lab.txt: " in app.error and "“Reference sheet in the archive”" in app.error
    assert str(temporary) not in app.error
    app.set(member_sheet="../lab.txt")
    assert "leads out" in app.error
    app.set(member_sheet="lab.txt")
    assert "“Put all spectra on one axis”" in app.error and app.controls["resample"].visible
    app.set(resample=True, model="pls")
    app.open("Validate")
    assert "error for 'Fat', 0.141" in unescape(shown.text(app)) and not list(temporary.iterdir())
    with pytest.warns(nirx.NirxWarning, match="averaged"):
        np.testing.assert_allclose(run(app)["spectra"].Fat, meat.fat[:40])
    app.open("Load")
    app.set(members="m1?.csv")
    assert app.results["spectra"].sizes["sample"] == 10 and "'meat.zip/m1?.csv'" in app.code


def test_every_argument_of_read_has_a_control():
    app = workbench()
    assert set(inspect.signature(nirx.read).parameters) - set(app.controls) == {"path", "chunks"}
    assert set(nirx.SIGNALS) < set(app.controls["signal"].values)


def test_replicates_that_only_file_names_tell_of_stay_together(shared, shown):
    """Corn on two alike instruments stands for two scans of each specimen."""
    corn = nirx.read(shared / "data/corn.csv", unit="nm")
    corn = corn.isel(sample=corn.instrument != "m5")
    scans, sheet = {}, "sample,protein\n"
    for one in corn:
        name = f"M{one.specimen.item():0>3}_{one.instrument.item()[-1]}"
        scans[f"{name}.csv"] = one.to_series().rename("absorbance").to_csv().encode()
        sheet += f"{name},{one.protein.item()}\n"
    app = loaded(scans, {"laboratory.csv": sheet.encode()})
    app.set(model="pls")
    app.open("Validate")
    found = app.results
    cal, test = ({name[:4] for name in found[part]["sample"].values} for part in ("cal", "test"))
    assert found["target"] == "protein" and len(cal) + len(test) == 80 and not cal & test
    assert "taken as replicates" in shown.text(app) and "replicate" not in app.controls["target"].values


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
    assert inside(app.results["model"]).training.origin.excluded == ((str(odd), "a step in the baseline"),)
    assert odd not in run(app, spectra=spoiled)["spectra"]["sample"]
    app.press("undo")
    assert odd in app.results["spectra"]["sample"]


@pytest.fixture
def in_progress(meat_files):
    """A workbench with settings in every step, and an exclusion."""
    app = loaded({"scans.csv": meat_files["scans.csv"]}, {"lab.csv": meat_files["laboratory.csv"]})
    app.set(unit="nm", pattern="{day}", scatter="SNV", bands="900-1000", model="pls", lab_error=0.4)
    app.open("Outliers")
    app.set(picked=["7"], reason="spilt")
    app.press("exclude")
    app.open("Download")
    assert "exclude(['7']" in app.code and "lab_error=0.4" in app.code
    return app


def settings(app):
    return {name: app.controls[name].value for name in app.starts}


def test_other_spectra_inherit_nothing_even_under_the_same_names(in_progress, shown):
    table = nirx.datasets.load("tecator")[100:160].to_pandas().set_axis(range(1, 61))
    upload = {"scans.csv": table.rename_axis("sample").to_csv().encode()}
    in_progress.controls["scans"].send(list(upload.items()))
    fresh = loaded(upload)
    fresh.open("Download")
    assert "lab.csv was removed" in shown.text(in_progress)
    assert in_progress.code == fresh.code and settings(in_progress) == settings(fresh)
    sheet = "sample,water\n" + "".join(f"{number},{number / 7}\n" for number in range(1, 61))
    in_progress.controls["references"].send([("lab.csv", sheet.encode())])
    assert "target = 'water'" in in_progress.code and "exclude" not in in_progress.code


def test_the_same_spectra_again_keep_everything(in_progress, meat_files):
    code = in_progress.code
    in_progress.controls["scans"].send([("scans.csv", meat_files["scans.csv"])])
    assert in_progress.code == code
    in_progress.controls["scans"].send([("copy.csv", meat_files["scans.csv"].replace(b",", b";"))])
    assert in_progress.code == code.replace("scans.csv", "copy.csv")


@pytest.mark.parametrize(("rescanned", "is_excluded"), [("8", True), ("7", False)])
def test_an_exclusion_stays_with_its_spectrum_in_a_mended_file(in_progress, meat, rescanned, is_excluded):
    table = meat.to_pandas()
    table.loc[rescanned] += 0.01
    in_progress.controls["scans"].send([("scans.csv", table.to_csv().encode())])
    assert "lab_error=0.4" in in_progress.code and ("exclude(['7']" in in_progress.code) == is_excluded


def test_removing_the_files_starts_afresh(in_progress, meat_files):
    in_progress.press("forget")
    assert not in_progress.results and settings(in_progress) == settings(workbench())
    in_progress.controls["scans"].send([("scans.csv", meat_files["scans.csv"])])
    in_progress.controls["references"].send([("lab.csv", meat_files["laboratory.csv"])])
    assert "split" in in_progress.code and "exclude" not in in_progress.code


def test_a_sheet_among_the_scans_is_one_file(meat, meat_files):
    app = loaded(meat_files, {"laboratory.csv": meat_files["laboratory.csv"]})
    assert np.allclose(app.results["spectra"].fat, meat.fat)
    app.controls["references"].send([("laboratory.csv", (2 * meat.fat).to_series().to_csv().encode())])
    assert np.allclose(app.results["spectra"].fat, 2 * meat.fat)


def test_the_laboratorys_error_belongs_to_its_target(meat, shown):
    app = workbench(meat)
    app.set(model="pls", target="fat", lab_error=0.4)
    app.open("Validate")
    assert "lab_error=0.4" in app.code
    app.controls["target"].value = "protein"
    assert "lab_error" not in app.code and "was reset" in shown.text(app)


def test_a_double_click_acts_once(meat):
    app = workbench(meat)
    app.open("Outliers")
    for one in ("1", "2"):
        app.set(picked=[one])
        app.press("exclude")
    seen = [label.split()[0] for label in app.controls["picked"].labels if "flagged" in label]
    for button, gone in [("exclude_flagged", ["1", "2", *seen]), ("undo", ["1", "2"])]:
        app.controls[button].param.trigger("value")
        app.controls[button].param.trigger("value")
        assert seen and set(meat["sample"].values) - set(app.results["spectra"]["sample"].values) == set(gone)


def test_screen_report_and_script_give_the_same_verdicts(meat, shown, monkeypatch, capsys):
    monkeypatch.setattr("nirx.plots.reports.page.small_png", lambda plot, dpi: b"")
    app = workbench(meat)
    app.set(model="pls", lab_error="0,05")
    app.open("Validate")
    validation, screen = app.results["validation"], shown.text(app)
    assert not validation.table.loc["laboratory error", "passed"] and "lab_error=0.05" in app.code
    saved = downloads(app)
    exec(saved["calibration.py"], {"spectra": meat})
    texts = [screen, saved["report.html"].decode(), Path("report.html").read_text(), capsys.readouterr().out]
    for text in map(unescape, texts):
        assert validation.verdict in text and not validation.passed
        assert all(verdict in text for verdict in validation.table["verdict"])


def test_the_laboratorys_error_is_read_rightly_or_refused(meat):
    app = workbench(meat)
    app.set(model="pls")
    app.open("Validate")
    for text, value in {
        "0,5": 0.5,
        " .5 ": 0.5,
        "1,25": 1.25,
        "0,125": 0.125,
        "1.250": 1.25,
        "5e-2": 0.05,
    }.items():
        app.set(lab_error=text)
        assert f"lab_error={value})" in app.code
    for text in ["-1", "−0,5", "1,250", "0,5,5", "half", "nan", "inf", "1e999", "0.5 %"]:
        app.set(lab_error=text)
        assert "Laboratory's error" in app.error and "validation" not in app.results, text


def test_a_remedy_names_its_control_or_is_left_out(meat_files):
    app = loaded({"scans.csv": meat_files["scans.csv"]}, {"lab.csv": b"sample,fat\nA,1\nB,2\n"})
    assert "“Heading of the sample ids” under “More options”" in app.error and "=" not in app.error
    assert app.controls["id_column"].visible
    leave_out, refit = (
        nirx.Remedy("Drop it", verb="da.nir.exclude(ids)"),
        nirx.Remedy("Add it", verb="model.refit(da)"),
    )
    assert app.wording(leave_out) == "Drop it with “Exclude the chosen” in the step “Outliers”."
    assert app.wording(refit) == ""


@pytest.mark.parametrize(("task", "title"), [("regression", "PLS"), ("classification", "PLS-DA")])
def test_whole_numbers_are_amounts_or_classes(meat, task, title):
    app = workbench(meat.assign_coords(grade=(meat.fat > 15).astype(int)))
    app.open("Choose")
    app.set(target="grade", task=task, model="pls")
    assert app.controls["task"].visible
    app.open("Validate")
    assert app.results["model"].title == title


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
    for step in app.steps[:-1]:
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
    assert app.screen.main[0][0].callback() is None and "FileNotFoundError" in app.error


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
