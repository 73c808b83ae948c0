import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

import nirx
from nirx.core.files import shipped
from nirx.datasets import downloads


@pytest.fixture
def served(monkeypatch, tmp_path):
    """The files of a local server that stands in for the real one, with an empty cache."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files.get(self.path.rpartition("/")[2])
            self.send_response(404 if content is None else 200)
            self.end_headers()
            self.wfile.write(content or b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(downloads, "BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NIRX_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield files
        server.shutdown()


def assert_same(spectra, path):
    table = pd.read_csv(path, dtype={"sample": str})
    channels = [name for name in table if name[0].isdigit()]
    np.testing.assert_allclose(spectra, table[channels], rtol=1e-12)
    np.testing.assert_allclose(spectra[spectra.dims[1]], np.array(channels, float))
    for name in table.columns.drop(channels):
        ours = "specimen" if name == "sample" and "specimen" in spectra.coords else name
        assert spectra[ours].values.tolist() == table[name].tolist()


@pytest.mark.parametrize(
    ("name", "axis"),
    [("tecator", "wavelength"), ("coffee_origin", "channel"), ("fermentation", "wavenumber")],
)
def test_shipped_sets(name, axis):
    spectra = nirx.datasets.load(name)
    assert spectra.dims == ("sample", axis)
    assert_same(spectra, shipped("datasets") / f"{name}.csv")


@pytest.mark.parametrize("name", downloads.DOWNLOADS)
def test_a_download_is_made_once(shared, served, name):
    file = downloads.DOWNLOADS[name].file
    served[file] = (shared / "data/downloads" / file).read_bytes()
    assert_same(nirx.datasets.load(name), shared / f"data/{name}.csv")
    served.clear()
    assert nirx.datasets.load(name).dims == ("sample", "wavenumber")


@pytest.mark.parametrize(("content", "cause"), [(None, "HTTPError"), (b"a login page", "checksum")])
def test_a_failed_download_says_where_to_put_the_file(served, tmp_path, content, cause):
    served["FreshMeatFTIR.csv"] = content
    with pytest.raises(nirx.NirxError, match=cause) as refusal:
        nirx.datasets.load("fresh_meats")
    assert str(tmp_path / "FreshMeatFTIR.csv") in str(refusal.value)
    assert not list(tmp_path.iterdir())


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(nirx.NirxError, match=r"'tecator'.*'wines'"):
        nirx.datasets.load("corn")


def test_the_run_follows_the_laboratory_with_the_shipped_calibration():
    run, recipe = (
        nirx.datasets.load("fermentation_run"),
        nirx.Recipe().select_bands((950, 1550)).savgol(15, deriv=1),
    )
    found = nirx.datasets.load("fermentation").nir.pls("glucose", recipe=recipe).evaluate(run)
    assert found.n == 34 and found.r > 0.95
    assert (run.time.attrs["units"], run.glucose.attrs["units"]) == ("h", "g/L")
    np.testing.assert_allclose(np.diff(run.time), 1.25 / 60)


def test_the_run_is_its_source_but_for_rounding():
    source, hplc = pytest.importorskip("chemotools.datasets").load_fermentation_test()
    run = nirx.datasets.load("fermentation_run")
    assert (abs(run.values - source.values[:-3]) <= np.where(run.wavenumber < 850, 0.0501, 0.0000501)).all()
    lab = run[run.glucose.notnull()]
    np.testing.assert_allclose(lab.glucose, hplc.glucose)
    np.testing.assert_allclose(lab.time, hplc.time, atol=2 / 60)
