"""The apps as a user meets them: served, and in JupyterLab as on Binder."""

import json
import os
import re
import secrets
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from playwright.sync_api import expect

import nirx
from nirx.apps import files, frame
from nirx.apps.server import free_port
from nirx.models.model import inside

ROOT = Path(__file__).parents[2]
SHEET = "<b>lab & co.xlsx"
STUDIES = ("irradiated_rice", "lotus_seeds", "rice_texture")
SERVE_STUDIES = f"""
import nirx, panel
apps = {{name: lambda name=name: getattr(nirx.studies, name).app().layout for name in {STUDIES}}}
panel.serve(apps, address="localhost", show=False)
"""
WATCH_PROGRESS = """({shadowRoot}) => new MutationObserver(() => {
    window.sawProgress ||= shadowRoot.textContent.includes("Working")
}).observe(shadowRoot, {childList: true, subtree: true})"""
SERVE_WORKBENCH = """
import weakref, nirx, nirx.apps.server

def watched_read(*args, read=nirx.read, **options):
    spectra = read(*args, **options)
    weakref.finalize(spectra, print, "released", *spectra.shape, flush=True)
    return spectra

nirx.read = watched_read
nirx.apps.server.CLOSED_MILLISECONDS = 2000
nirx.apps.serve(show=False)
"""


@pytest.fixture(scope="module")
def studies(chromium, launch):
    return launch([sys.executable, "-u", "-c", SERVE_STUDIES])


@pytest.fixture(scope="module")
def bench(chromium, launch, hold_folds):
    return launch([sys.executable, "-c", hold_folds + SERVE_WORKBENCH])


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def settled(page):
    expect(page.get_by_text("Working…")).to_have_count(0)


def turn_to(page, step):
    hint = page.locator(".nirx-hint span")
    before = hint.text_content()
    page.get_by_role("button", name=re.compile(rf"^\d+ {step}$")).click()
    expect(hint).not_to_have_text(before)
    settled(page)


def changes(page, selector, action):
    """Do something, and wait for other text in that place."""
    place = page.locator(selector).first
    before = place.text_content()
    action()
    expect(place).not_to_have_text(before)
    settled(page)
    return place.text_content()


def drag_a_band(page):
    plot = page.locator(".nirx-app .bk-Canvas .bk-events").first
    plot.hover()  # waits until it stands still
    box = plot.bounding_box()
    page.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()


def walk_through_a_study(page):
    score, prediction = ".nirx-score p", ".nirx-prediction strong"
    expect(page.locator(score)).to_contain_text("(simulated)")
    at_first = page.locator(score).text_content()
    turn_to(page, "Preprocess")
    page.locator(".nirx-progress").evaluate(WATCH_PROGRESS)
    changes(page, score, lambda: page.get_by_label("Scatter correction").select_option("None"))
    assert page.evaluate("window.sawProgress")
    turn_to(page, "Select bands")
    changes(page, score, lambda: drag_a_band(page))
    expect(page.get_by_label("Ranges")).to_have_value(re.compile(r"^\d+-\d+$"))
    low, high = page.get_by_label("Ranges").input_value().split("-")
    press(page, "Show the code")
    expect(page.locator(".nirx-code pre")).to_contain_text(f"bands = [({low}.0, {high}.0)]")
    turn_to(page, "Unknown")
    press(page, "Show the code")
    expect(page.locator(".nirx-code")).to_have_count(0)
    press(page, "Scan an unknown")
    expect(page.locator(prediction)).to_contain_text("Predicted")
    page.wait_for_timeout(1000 * frame.DOUBLE_CLICK)
    changes(page, prediction, lambda: press(page, "Scan an unknown"))
    assert changes(page, score, lambda: press(page, "Paper's settings")) == at_first
    expect(page.locator(".nirx-app").get_by_role("alert")).to_have_count(0)


def upload(page, place, name, content):
    page.locator(f".nirx-{place} input").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_text(f"Download {name}").click(delay=120)
    started.value.save_as(folder / name)
    return folder / name


@pytest.mark.parametrize("name", STUDIES)
def test_a_served_study(studies, visit, name):
    page = visit(f"{studies.url}/{name}")
    walk_through_a_study(page)
    assert not page.outside
    assert "Traceback" not in studies.log.read_text()


@pytest.fixture
def folder(tmp_path):
    """Tecator with a file for each scan, and the laboratory's workbook among them."""
    meat = nirx.datasets.load("tecator")[:80, ::2].assign_coords(sample=[f"M{n:03}" for n in range(1, 81)])
    for one in meat:
        one.to_series().rename("absorbance").to_csv(tmp_path / f"{one.sample.item()}.csv")
    meat.fat.to_series().to_excel(tmp_path / SHEET)
    return tmp_path


def test_nirx_app_from_a_folder_of_files_to_a_validated_model(chromium, launch, visit, folder):
    bench = launch([sys.executable, "-m", "nirx", "app", "--no-browser"])
    page = visit(bench.url)
    expect(page.locator(".nirx-hint span")).to_contain_text(f"{files.MOST_MEGABYTES} MB")
    page.locator(".nirx-scans input").set_input_files(sorted(folder.iterdir(), reverse=True))
    expect(page.get_by_role("alert")).to_contain_text("with “Reference sheet")
    page.locator(".nirx-references input").set_input_files(folder / SHEET)
    expect(page.locator(".nirx-columns table")).to_contain_text("fat")
    expect(page.locator(".nirx-references label")).to_contain_text(SHEET)

    turn_to(page, "Outliers")
    page.get_by_label("Reason").fill("<i>cup</i> half empty")
    flagged = [text.split()[0] for text in page.get_by_role("option", name="flagged").all_text_contents()]
    page.get_by_role("button", name="Exclude all flagged").dblclick()
    expect(page.get_by_text("Excluded (<i>cup</i> half empty)")).to_be_visible()
    turn_to(page, "Select bands")
    drag_a_band(page)
    expect(page.get_by_label("Ranges")).to_have_value(re.compile(r"\d-\d"))
    turn_to(page, "Calibrate")
    press(page, "Calibrate")
    expect(page.get_by_text("for new samples (nested)")).to_be_visible()
    turn_to(page, "Validate")
    page.get_by_label("Laboratory's error").press_sequentially("-1\n")
    expect(page.get_by_role("alert")).to_contain_text("above 0")
    page.get_by_label("Laboratory's error").clear()
    page.get_by_label("Laboratory's error").press_sequentially("0,05\n")
    expect(page.get_by_role("row", name="laboratory error")).to_contain_text("FAILED")
    rmsep = page.get_by_role("row", name=re.compile("^RMSEP")).get_by_role("cell").last.text_content()
    result = page.locator(".nirx-verdict strong").text_content().removeprefix("✗ ")
    turn_to(page, "Download")
    model, report, code = (
        download(page, name, folder) for name in ("model.nc", "report.html", "calibration.py")
    )

    assert "&lt;i&gt;cup&lt;/i&gt; half empty" in report.read_text() and result in report.read_text()
    assert {name for name, _ in inside(nirx.load_model(model)).training.origin.excluded} == set(flagged)
    assert code.read_text().count("lab_error=0.05") == 2 and "'M001.csv', 'M002.csv'" in code.read_text()
    again = subprocess.run([sys.executable, code], cwd=folder, capture_output=True, text=True, check=True)
    assert re.search(r"RMSEP +(\S+)", again.stdout)[1] == rmsep and result in again.stdout
    assert not page.outside
    assert not list(bench.temporary.iterdir())
    assert "Traceback" not in bench.log.read_text()

    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    assert asked == ["beforeunload"]
    expect(page.get_by_text("Download model.nc")).to_be_visible()
    expect(page.get_by_text("The connection to nirx is lost")).to_be_hidden()
    bench.stop()
    expect(page.get_by_text("The connection to nirx is lost")).to_be_visible()


def drop(page, place, *paths):
    """Drag files or folders from the desktop, by Chromium's own input events."""
    zone = page.locator(f".nirx-{place} label")
    zone.hover()  # waits until it stands still
    box, tools = zone.bounding_box(), page.context.new_cdp_session(page)
    dragged = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        tools.send(
            "Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 20, "y": box["y"] + 20, "data": dragged}
        )


def fill(page, label, text):
    page.get_by_label(label, exact=True).press_sequentially(f"{text}\n")


def test_from_a_folder_with_swapped_values_to_a_product_and_the_next_days_report(
    bench, visit, mill, tmp_path
):
    page = visit(bench.url)
    drop(page, "scans", mill.folder / "scans")
    expect(page.get_by_text("'scans/photo of the cup.jpg'")).to_be_visible()
    drop(page, "references", mill.folder / "laboratory.xlsx")
    expect(page.locator(".nirx-columns table")).to_contain_text("amylose")
    turn_to(page, "Choose")
    for name in ("water (%)", "amylose"):
        page.locator(".nirx-others input").click()
        page.locator(".nirx-others").get_by_role("option", name=name).click()
        expect(page.locator(".nirx-shown")).to_contain_text(name)
    fill(page, "Unit of protein", "%")
    turn_to(page, "Preprocess")
    page.get_by_label("Scatter correction").select_option("SNV")
    press(page, "Use this for all targets")
    expect(page.get_by_text("now hold for water (%), amylose too")).to_be_visible()

    turn_to(page, "Suspects")
    for one, other in (mill.swapped, mill.swapped[::-1]):
        expect(page.get_by_role("row", name=re.compile(f"^{one} protein"))).to_contain_text(
            f"swapped with {other}?"
        )
    turn_to(page, "Load")
    drop(page, "references", mill.folder / "corrected.xlsx")
    expect(page.locator(".nirx-references label")).to_contain_text("corrected.xlsx")
    turn_to(page, "Suspects")
    expect(page.get_by_text("No laboratory value looks wrong.")).to_be_visible()

    turn_to(page, "Calibrate")
    (bench.folder / "hold").touch()
    press(page, "Calibrate")
    expect(page.locator(".nirx-progress")).to_contain_text("Target 1 of 3, Cross-validation 1 of")
    expect(page.get_by_role("button", name="Calibrate", exact=True)).to_be_disabled()
    next_day = visit(bench.url)  # another page works meanwhile, and knows nothing of this one
    expect(next_day.get_by_text("Drop your spectra on the left")).to_be_visible()
    turn_to(next_day, "Predict")
    press(page, "Cancel")
    expect(page.get_by_text("“Calibrate” was cancelled")).to_be_visible()
    (bench.folder / "hold").unlink()
    page.get_by_label("Model").select_option("PLS")
    expect(page.get_by_text("For water (%): Press “Calibrate”")).to_be_visible()
    press(page, "Use this for all targets")
    expect(page.locator(".nirx-card")).to_contain_text("protein")
    turn_to(page, "Validate")
    expect(page.locator(".nirx-verdict strong")).to_contain_text("every target passed")
    press(page, "amylose")
    expect(page.get_by_text("Validation for amylose")).to_be_visible()
    expect(page.locator(".nirx-predictions tbody tr").first).to_contain_text("F0")
    turn_to(page, "Download")
    fill(page, "Name of the product", "Simulated <flour>")
    expect(page.locator(".nirx-card")).to_contain_text("Simulated <flour>")
    page.get_by_label("protein: at least").press_sequentially(
        "8,2"
    )  # the click on the button ends the typing
    saved = download(page, "product.nc", tmp_path)
    assert nirx.load_model(saved).specification == {"protein": (8.2, None)}
    page.close()

    page = next_day
    drop(page, "saved", saved)
    expect(page.get_by_text("Now drop the new scans")).to_be_visible()
    drop(page, "today", mill.folder / "next day")
    protein = mill.next_day["protein"]
    statuses = {protein.idxmin(): "out of specification", protein.idxmax(): "in specification"}
    for name, status in statuses.items():
        expect(page.get_by_role("row", name=re.compile(f"^{name}"))).to_contain_text(status)
    expect(page.get_by_role("row", name=re.compile("^F097"))).to_contain_text("error")
    settled(page)
    results = pd.read_excel(download(page, "results.xlsx", tmp_path), index_col=0, engine="openpyxl")
    assert results.loc[protein.index, "protein (%)"].tolist() == pytest.approx(protein.tolist(), abs=0.5)
    batch = download(page, "batch.html", tmp_path).read_text()
    assert all(name in batch for name in protein.index) and "out of specification" in batch
    assert not page.outside and "Traceback" not in bench.log.read_text()


def test_large_uploads_arrive_or_are_refused_and_a_closed_page_leaves_nothing(bench, visit, tmp_path):
    page = visit(bench.url)
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(files.MOST_MEGABYTES * 10**6 + 1)
    page.locator(".nirx-scans input").set_input_files(tmp_path / "huge.csv")
    expect(page.get_by_role("alert")).to_contain_text(files.LIMIT)

    table = nirx.simulate.samples(250).to_pandas().to_csv().encode()
    assert len(table) > files.PIECE
    upload(page, "scans", "large.csv", table)
    expect(page.locator(".nirx-columns p")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert "released 250 701" not in bench.log.read_text()
    page.close()
    bench.said("released 250 701")


def test_in_jupyterlab_under_a_prefix_as_on_binder(chromium, launch, visit, tmp_path):
    (first_lesson,) = (
        name for name in json.loads((ROOT / "binder/workspace.json").read_text())["data"] if ".ipynb" in name
    )
    path = first_lesson.removeprefix("notebook:")
    assert (ROOT / path).exists()
    cells = ["import nirx\nnirx.studies.lotus_seeds.app()"]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (tmp_path / path).parent.mkdir()
    nbformat.write(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel),
        tmp_path / path,
    )
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / f".{name}") for name in ("CONFIG", "DATA", "RUNTIME")}
    own["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(ROOT / "binder/postBuild", cwd=ROOT, env=os.environ | own, check=True)
    port, token = free_port(0), secrets.token_hex()
    options = [
        *(
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={port}",
            "--ServerApp.base_url=/user/guest/",
        ),
        *("--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"),
        "--LabApp.extension_manager=readonly",
    ]
    lab = launch([ROOT / "binder/start", "jupyter", "lab", *options], tmp_path, JUPYTER_TOKEN=token, **own)
    lab.said("is running at")

    page = visit(f"http://127.0.0.1:{port}/user/guest/lab?token={token}")
    expect(page.get_by_text(re.compile(r"\| Idle"))).to_be_visible()
    page.locator(".jp-Notebook .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    walk_through_a_study(page)
    expect(page.get_by_text("could not load resources")).to_have_count(0)
