from base64 import b64decode
from html.parser import HTMLParser
from importlib.metadata import version

import numpy as np
import pytest

import nirx
from nirx.models.model import inside
from nirx.plots import models, report, reports

pytestmark = pytest.mark.filterwarnings("ignore::nirx.NirxWarning")  # Tecator repeats some spectra

MARKUP = '<script src="x">{0}</script>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.images = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.images += [dict(attributes)] if tag == "img" else []

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]


@pytest.fixture
def no_pictures(monkeypatch):
    """Painting takes most of the time, and one test of it is enough."""
    monkeypatch.setattr(reports, "small_png", lambda plot, dpi: b"")


def test_a_report_has_data_recipe_figures_verdicts_log_and_versions(meat, tmp_path):
    meat = meat.rename(fat=MARKUP)
    cal, test = meat[:100].nir.exclude(["3"], reason=f"spilt {MARKUP}" * 9), meat[175:]
    cal = cal.assign_coords({MARKUP: cal[MARKUP].where(np.arange(99) > 1)})
    model = cal.nir.snv().nir.pls(MARKUP, max_components=5).adjust(meat[130:170])
    report(model, tmp_path / "r.html", test)
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"script", "link", "iframe", "a"}
    assert page.texts[0] == f"PLS for {MARKUP}"
    assert page.after("left out for want of a reference value") == "2"
    assert page.after("reason") == "3" and f"spilt {MARKUP}" * 9 in page.texts
    assert {repr(model.recipe.steps[0]), *model.log, *model.validate(test).table["verdict"]} <= set(
        page.texts
    )
    assert page.after("RMSEP") == f"{model.evaluate(test).rmsep:.4g}"
    assert page.after("numpy") == version("numpy")
    assert len(page.images) == len(models.views_of(model)) + 2
    assert all(
        b64decode(image["src"].removeprefix("data:image/png;base64,"))[1:4] == b"PNG" for image in page.images
    )


@pytest.mark.parametrize("spectra", [True, False])
def test_every_model_reports_from_its_file(any_model, graded, tmp_path, no_pictures, spectra):
    any_model.save(tmp_path / "m.nc", spectra=spectra)
    report(nirx.load_model(tmp_path / "m.nc"), tmp_path / "r.html", graded[175:])
    page = Page(tmp_path / "r.html")
    has_verdicts = any_model.targets and inside(any_model).scheme is not None
    assert ("verdict" in page.texts) == bool(has_verdicts)
    assert any("no verdicts" in text for text in page.texts) != bool(has_verdicts)
    assert any("saved without its spectra" in text for text in page.texts) != spectra
    assert len(page.images) >= 3


def test_without_a_test_set_the_report_says_so(meat, tmp_path, no_pictures):
    report(meat[:30].assign_attrs(simulated="yes").nir.pls("fat", 2), tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert page.texts[0].endswith("(simulated)")
    assert page.after("Test set").startswith("No test set")


@pytest.mark.parametrize(("lab_error", "passes"), [(0.01, False), (50, True)])
def test_the_verdicts_are_those_of_validate(pls, meat, tmp_path, no_pictures, lab_error, passes):
    pls.report(tmp_path / "r.html", meat[175:], lab_error)
    page, validation = Page(tmp_path / "r.html"), pls.validate(meat[175:], lab_error)
    assert validation.table.loc["laboratory error", "passed"] == passes
    assert page.after("result") == validation.summary().facts["result"]
    assert set(validation.table["verdict"]) <= set(page.texts)
    with pytest.raises(nirx.NirxError, match="need a test set"):
        pls.report(tmp_path / "r.html", lab_error=lab_error)


def test_a_refusal_leaves_the_old_report(pls, meat, tmp_path):
    (path := tmp_path / "r.html").write_text("old")
    with pytest.raises(nirx.NirxError, match="resample"):
        report(pls, path, meat[175:, :10])
    with pytest.raises(nirx.NirxError, match="of a model"):
        report(meat, path)
    assert path.read_text() == "old"


def test_a_report_is_not_written_under_the_ending_of_another_format(pls, tmp_path):
    with pytest.raises(nirx.NirxError, match="is a web page"):
        report(pls, tmp_path / "fat.pdf")
    assert not list(tmp_path.iterdir())
