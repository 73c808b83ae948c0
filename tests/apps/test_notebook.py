"""In a real JupyterLab with no network, a plot always shows: live where it can, and otherwise as a picture."""

import os
import secrets
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from nirx.apps import frame
from nirx.apps.server import free_port

LESSON = Path(__file__).parents[2] / "tutorials/04_preprocessing.ipynb"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
SLIDER = "pn.interact(lambda rows: meat[:rows].nir.plot(title=f'{rows} rows'), rows=(1, 9, 1, 2))"
CELLS = [
    "import holoviews as hv, panel as pn, nirx\nmeat = nirx.datasets.load('tecator')[:20]",
    "meat.nir.plot(color='fat')",
    "(meat[0].nir.plot(width=400) + meat[1].nir.plot(width=400)).opts(title='Two')",
    "(meat[0].nir.plot() * hv.VLine(930)).opts(width=500)",
    SLIDER,
    "nirx.studies.lotus_seeds.app()",
]
TITLES = "() => Bokeh.documents.flatMap(one => [...one.all_models]).map(model => model.title?.text)"


@pytest.fixture(scope="module")
def lab(chromium, launch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    own = {f"JUPYTER_{name}_DIR": str(folder / f".{name}") for name in ("CONFIG", "DATA", "RUNTIME")}
    own["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    port, token = free_port(0), secrets.token_hex()
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        *("--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"),
        *("--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"),
    ]
    server = launch(["jupyter", "lab", *options], folder, JUPYTER_TOKEN=token, **own)
    server.said("is running at")
    server.address = lambda name: f"http://127.0.0.1:{port}/doc/tree/{name}?token={token}"
    server.notary = NotebookNotary(data_dir=own["JUPYTER_DATA_DIR"])
    return server


class Notebook:
    """A notebook in a browser."""

    def __init__(self, lab, visit, name):
        self.lab, self.name = lab, name
        self.page = visit(lab.address(name))
        self.wait()

    def wait(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )

    def do(self, script):
        self.page.evaluate(f"async () => {{const book = jupyterapp.shell.currentWidget; {script}}}")

    def run(self, *cells, source=None):
        for cell in cells:
            self.do(f"book.content.activeCellIndex = {cell}")
            if source is not None:
                self.do(f"book.content.activeCell.model.sharedModel.setSource({source!r})")
            self.do("await jupyterapp.commands.execute('notebook:run-cell')")

    def save_and_reload(self):
        self.do("await book.context.save()")
        self.page.reload()
        self.wait()

    def stored(self):
        return nbformat.read(self.lab.folder / self.name, as_version=4)

    def output(self, cell):
        self.do(f"await book.content.scrollToItem({cell}, 'start')")
        return self.page.locator(f".jp-Cell[data-windowed-list-index='{cell}'] .jp-OutputArea")

    def expect_live(self, *cells):
        for output in map(self.output, cells):
            expect(output.locator("canvas").first).to_be_visible()
            expect(output.locator("img")).to_have_count(0)

    def expect_pictures(self, *cells):
        for output in map(self.output, cells):
            expect(output.locator("img")).to_be_visible()
            assert output.locator("img").evaluate("img => img.decode().then(() => img.naturalWidth)") > 300
            assert len(output.inner_text()) < 200  # no script or style sheet has become text

    def expect_slider_to_work(self, cell, title):
        self.expect_live(cell)
        self.output(cell).locator(".noUi-handle").press("ArrowRight")
        self.page.wait_for_function(f"({TITLES})().some(text => text?.startsWith({title!r}))")


def cancel_and_finish_a_slow_fit(book, cell, spare_cell, hold_folds):
    bench = "app = nirx.apps.workbench(nirx.datasets.load('tecator')[:20, ::5])"
    book.run(cell, source=f"{hold_folds}{bench}\napp.set(model='lssvm', cv=5)\napp.open('Calibrate')\napp")
    app, hold = book.output(cell), book.lab.folder / "hold"
    hold.touch()
    app.get_by_role("button", name="Calibrate", exact=True).click()
    expect(app.locator(".nirx-progress")).to_contain_text("Cross-validation 1 of 5")
    book.run(spare_cell, source="6 * 7")  # the kernel is free
    expect(book.output(spare_cell)).to_contain_text("42")
    book.output(cell).get_by_role("button", name="Cancel").click()
    expect(app.get_by_text("“Calibrate” was cancelled")).to_be_visible()
    book.page.wait_for_timeout(1000 * frame.DOUBLE_CLICK)
    app.get_by_role("button", name="Calibrate", exact=True).click()
    expect(app.locator(".nirx-progress")).to_contain_text("Cross-validation 1 of 5")
    hold.unlink()
    expect(app.get_by_text("for new samples (nested)")).to_be_visible()


def test_a_lesson_that_was_run_in_part_and_reopened(lab, visit, hold_folds):
    shutil.copy(LESSON, lab.folder)
    book = Notebook(lab, visit, LESSON.name)
    sources = {
        place: cell.source for place, cell in enumerate(book.stored().cells) if cell.cell_type == "code"
    }
    slider = next(place for place, source in sources.items() if "pn.interact" in source)
    plots = [place for place, source in sources.items() if ".plot(" in source and place < slider]
    assert len(plots) == 4
    book.run(*(place for place in sources if place <= slider))
    book.expect_live(*plots)
    book.expect_slider_to_work(slider, "Window of 7")

    book.save_and_reload()
    assert not lab.notary.check_signature(book.stored())  # the cells below still have another's outputs
    book.expect_pictures(*plots, slider)
    expect(book.output(slider)).to_contain_text("Run this cell")

    # The kernel is alive, and this page has never had Bokeh.
    assert book.page.evaluate("window.Bokeh") is None
    book.run(slider, plots[1])
    book.expect_slider_to_work(slider, "Window of 7")
    book.expect_live(plots[1])
    cancel_and_finish_a_slow_fit(book, plots[1], plots[0], hold_folds)
    assert book.page.outside == []


def test_a_notebook_that_is_edited_and_handed_in(lab, visit):
    nbformat.write(
        new_notebook(cells=list(map(new_code_cell, CELLS)), metadata=KERNEL), lab.folder / "own.ipynb"
    )
    book = Notebook(lab, visit, "own.ipynb")
    book.run(*range(len(CELLS)))
    book.expect_live(1, 2, 3, 4, 5)

    book.run(1, source="meat.shape")  # the first plot is gone, and whatever came with it
    book.save_and_reload()
    assert lab.notary.check_signature(book.stored())
    book.expect_live(2, 3, 4, 5)
    book.run(1, source=SLIDER.replace("} rows", "} new rows"))
    book.expect_slider_to_work(1, "3 new rows")
    assert book.page.outside == []

    # It is trusted, but Bokeh's scripts cannot be had.
    book.page.route("**/panel-preview/static/**", lambda route: route.abort())
    with book.page.expect_event("requestfailed", lambda request: "bokeh" in request.url):
        book.save_and_reload()
    book.expect_pictures(1, 2)

    # Another machine's database has no signature for it.
    shutil.copy(lab.folder / "own.ipynb", lab.folder / "handed_in.ipynb")
    lab.notary.unsign(book.stored())
    marked = Notebook(lab, visit, "handed_in.ipynb")
    marked.expect_pictures(1, 2, 3, 4, 5)
    assert marked.page.evaluate("window.Bokeh") is None
