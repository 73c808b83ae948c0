import hashlib
import re
from base64 import b64decode
from html.parser import HTMLParser
from importlib.metadata import version

import numpy as np
import pytest

import nirx
from nirx.core.files import shipped
from nirx.models.model import inside
from nirx.plots import report
from nirx.plots.reports import page as pages

pytestmark = pytest.mark.filterwarnings("ignore::nirx.NirxWarning")  # Tecator repeats some spectra

MARKUP = '<script src="x">{0}</script>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.images, self.captions = set(), [], [], 0
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.captions += tag == "figcaption"
        self.images += [dict(attributes)] if tag == "img" else []

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() and self.lasttag != "style" else []

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]


@pytest.fixture
def no_pictures(monkeypatch):
    """Painting takes most of the time, and one test of it is enough."""
    monkeypatch.setattr(pages, "small_png", lambda plot, dpi: b"")


def has_python(page):
    return [
        text
        for text in page.texts
        if re.search(r"\w\(\w*\)|\w=|da\.nir|model\.\w|\bnan\b", text.replace(MARKUP, ""))
    ]


def test_a_report_opens_with_the_verdict_and_has_all_that_it_rests_on(meat, tmp_path):
    meat = meat.rename(fat=MARKUP).nir.exclude(["3"], reason=f"spilt {MARKUP}" * 9)
    cal, test = meat[:99], meat[174:]
    cal = cal.assign_coords({MARKUP: cal[MARKUP].where(np.arange(99) > 1)})
    model = cal.nir.savgol(9, deriv=1).nir.snv().nir.pls(MARKUP, max_components=5).adjust(meat[130:170])
    report(model, tmp_path / "r.html", test)
    page, validation = Page(tmp_path / "r.html"), model.validate(test)
    assert not page.tags & {"script", "link", "iframe", "a"}
    title = f"Calibration report: PLS for {MARKUP}"
    assert page.texts[page.texts.index(title, 1) :][:5] == [
        title,
        validation.verdict,
        "product",
        title[20:],
        "date",
    ]
    assert page.after("RMSEP") == f"{validation.evaluation.rmsep:.4g} %"
    assert (
        page.after("tecator.csv")
        == hashlib.sha256((shipped("datasets") / "tecator.csv").read_bytes()).hexdigest()
    )
    assert page.texts.count(f"spilt {MARKUP}" * 9) == 1
    assert (
        page.texts.count("Subset") == 2 and "Left out for want of a reference value: 2 spectra." in page.texts
    )
    assert (
        page.after("preprocessing")
        == "Savitzky-Golay filter (window 9, derivative 1), then standard normal variate"
    )
    assert {*model.log, *validation.table["verdict"]} <= set(page.texts)
    for found in (model.predict(test), model.cv.predictions["predicted"]):
        rows = page.texts[page.texts.index("residual") :]
        for label, value in zip(found.sample.values, found.values):
            assert any(
                text == label and abs(float(rows[at + 2]) - value) < 0.006 for at, text in enumerate(rows)
            )
    assert f"numpy {version('numpy')}" in page.after("Software")
    assert not has_python(page)
    assert len(page.images) == page.captions == 11
    assert all(b64decode(image["src"].partition(",")[2])[1:4] == b"PNG" for image in page.images)


def test_a_product_and_its_batch_have_reports(mixtures, tmp_path, no_pictures):
    da = mixtures(60, 20).rename(other=MARKUP).nir.exclude(["s0-1"], reason="spilt")
    cal, test = da.assign_coords(amount=da.amount + 9 * (da.sample == "s0-5")).nir.split("random", seed=1)
    models = [cal.nir.snv().nir.pls(name) for name in ("amount", MARKUP)]
    product = nirx.Product(models, cal.nir.simca(), {"amount": (4, 8)}, name=MARKUP)
    product.report(tmp_path / "r.html", test)
    page = Page(tmp_path / "r.html")
    assert product.validate(test).verdict in page.texts[:4] and "script" not in page.tags
    assert [page.texts.count(text) for text in ("spilt", "Split", "RMSEP", "check the laboratory value")] == [
        1,
        1,
        2,
        1,
    ]
    assert page.after("spilt") == "all"
    with pytest.raises(nirx.NirxError, match="no coordinate 'amount'"):
        models[0].report(tmp_path / "b.html", test.rename(amount="Amount"))
    scans = test.drop_vars(["amount", MARKUP]).assign_coords(sample=[MARKUP, *test.sample.values[1:]])
    scans = scans.where((scans.sample != MARKUP) | (scans.wavelength != 1108))
    for thing in (product, models[0]):
        thing.report(tmp_path / "b.html", scans)
        page = Page(tmp_path / "b.html")
        assert page.texts[0].startswith("Batch report") and "script" not in page.tags
        assert set(scans.sample.values) <= set(page.texts) and not has_python(page)
    assert nirx.Product(models[:1]).batch(scans).verdict in page.texts[:4]


@pytest.mark.parametrize("spectra", [True, False])
def test_every_model_reports_from_its_file(any_model, graded, tmp_path, no_pictures, spectra):
    any_model.save(tmp_path / "m.nc", spectra=spectra)
    report(nirx.load_model(tmp_path / "m.nc"), tmp_path / "r.html", graded[175:])
    page = Page(tmp_path / "r.html")
    has_verdicts = any_model.targets and inside(any_model).scheme is not None
    assert ("allowed" in page.texts) == bool(has_verdicts)
    assert any(text.startswith("Not validated") for text in page.texts) != bool(has_verdicts)
    assert not has_python(page)
    assert any("saved without its spectra" in text for text in page.texts) != spectra
    assert len(page.images) == page.captions >= 2


def test_without_a_test_set_the_report_says_so(meat, tmp_path, no_pictures):
    report(meat[:30].assign_attrs(simulated="yes").nir.pls("fat", 2), tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert page.texts[0].endswith("(simulated)")
    assert page.texts[2].startswith("Not validated: no test set") and "RMSECV" in page.texts


@pytest.mark.parametrize(("lab_error", "passes"), [(0.01, False), (50, True)])
def test_the_verdicts_are_those_of_validate(pls, meat, tmp_path, no_pictures, lab_error, passes):
    pls.report(tmp_path / "r.html", meat[175:], lab_error)
    page, validation = Page(tmp_path / "r.html"), pls.validate(meat[175:], lab_error)
    assert validation.table.loc["laboratory error", "passed"] == passes
    assert validation.verdict in page.texts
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
