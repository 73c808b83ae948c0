"""A saved model is data: other programs read it, damage is noticed, and every released file still opens."""

import subprocess
import sys
import warnings
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn import model_selection

import nirx
from nirx import NirxError, NirxWarning
from nirx.core.records import RECORDS, USERS

RELEASED = Path(__file__).parents[1] / "released"
FILES = sorted(RELEASED.glob("*/*.model.nc"))


def name_of(path):
    return f"{path.parent.name}/{path.name.partition('.')[0]}"


@pytest.fixture(scope="module")
def new(mixtures):
    return mixtures(8, seed=1)


@pytest.fixture
def path(mixtures, tmp_path):
    mixtures().nir.savgol(7, deriv=1).nir.msc().nir.pls("amount").save(tmp_path / "model.nc")
    return tmp_path / "model.nc"


WITHOUT_NIRX = """
import sys
import numpy as np, xarray as xr
from scipy.signal import savgol_filter

tree, X = xr.open_datatree(sys.argv[1]), np.load(sys.argv[2])
savgol, msc = tree["recipe/steps/1_savgol"].attrs, tree["recipe/steps/2_msc"]
step = float(tree["recipe/axis/wavelength"].diff("wavelength").mean())
X = savgol_filter(X, savgol["window"], savgol["order"], savgol["deriv"], step)
slope, offset = np.polyfit(msc["learned"], X.T, 1)
X = xr.DataArray(((X.T - offset) / slope).T, {"wavelength": msc["wavelength"]}, ("sample", "wavelength"))
predictor, line = tree["predictor"], tree["adjustment"]
response = xr.dot(X, predictor["coefficients"]) + predictor["intercept"]
assert "nirx" not in sys.modules
print(*(line["offset"] + line["slope"] * response).sel(target="amount").values)
"""


def test_it_predicts_with_only_xarray_numpy_and_scipy(path, new, mixtures):
    model = nirx.load_model(path).adjust(
        mixtures(20, seed=2) * 1.01 + np.linspace(0, 0.1, 60) ** 2, slope=True
    )
    model.save(path)
    np.save(path.with_suffix(".npy"), new.values)
    found = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_NIRX, path, path.with_suffix(".npy")], text=True
    )
    np.testing.assert_allclose(np.array(found.split(), float), model.predict(new), rtol=1e-9)


def test_variables_have_their_real_dimensions(path, mixtures):
    with xr.open_datatree(path) as tree:
        assert tree.attrs["nirx_model_format"] == 2
        assert tree["predictor/loadings"].dims == ("component", "wavelength")
        assert tree["calibration/spectra"].dims == ("sample", "wavelength")
        np.testing.assert_array_equal(tree["calibration/metadata/amount"], mixtures().amount)
        np.testing.assert_array_equal(tree["folds/curves/rmsecv"], nirx.load_model(path).cv.rmsecv)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("format2/*.model.nc")), ids=name_of)
def test_xarray_opens_every_kind(path):
    with xr.open_datatree(path) as tree:
        dims = {dim for node in tree.subtree for dim in node.dims}
    assert "wavelength" in dims and not any("phony" in dim for dim in dims)


def test_any_metadata_comes_back(mixtures, tmp_path):
    columns = {
        "when": pd.date_range("2026-01-01", periods=40, freq="D").to_numpy(),
        "took": np.arange(40).astype("m8[s]"),
        "a/b é": np.array(["x", None, "\0", 3] * 10, object),
        "": np.array(["", "\udc80"] * 20),
        "ok": np.arange(40) % 2 == 0,
        "target": np.arange(40, dtype="uint8"),
        "projection": np.linspace(0, 1, 40, dtype="float32"),
    }
    model = mixtures().assign_coords({k: ("sample", v) for k, v in columns.items()}).nir.pls("amount")
    model.save(tmp_path / "model.nc")
    xr.testing.assert_identical(nirx.load_model(tmp_path / "model.nc").scores, model.scores)
    xr.open_datatree(tmp_path / "model.nc").close()


def test_a_killed_save_leaves_the_earlier_file(path):
    code = f"""
import os, nirx
model = nirx.load_model({str(path)!r})
nirx.io.tree.write_group = lambda group, file: (file.flush(), os._exit(9))
model.save({str(path)!r})
"""
    before = path.read_bytes()
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert path.read_bytes() == before


def test_damage_is_refused_or_harmless(path, new):
    whole, expected, refused = path.read_bytes(), nirx.load_model(path).predict(new), 0
    places = np.linspace(0, len(whole) - 1, 40).astype(int)
    flipped = [whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] for at in places]
    for number, damaged in enumerate([b"", whole[: len(whole) // 2], *flipped]):
        (copy := path.with_name(f"{number}.nc")).write_bytes(damaged)
        try:
            xr.testing.assert_identical(nirx.load_model(copy).predict(new), expected)
        except NirxError:
            refused += 1
    assert refused > 20


def test_an_edited_setting_is_noticed(path):
    with h5py.File(path, "r+") as file:
        file["recipe/steps/1_savgol"].attrs["window"] = 9
    with pytest.raises(NirxError, match="damaged"):
        nirx.load_model(path)


def test_a_newer_format(path):
    with h5py.File(path, "r+") as file:
        file.attrs["nirx_model_format"] = 99
    with pytest.raises(NirxError, match="newer nirx"):
        nirx.load_model(path)


def test_a_setting_of_a_later_release_is_not_ignored(path, monkeypatch):
    monkeypatch.setitem(RECORDS, "savgol", RECORDS["detrend"])  # which knows only `order`
    with pytest.raises(NirxError, match=r"'savgol'.*Upgrade nirx"):
        nirx.load_model(path)


def test_a_path_is_needed(path):
    model = nirx.load_model(path)
    for call in (nirx.load_model, model.save):
        with pytest.raises(NirxError, match="name of a file"):
            call(model)


def test_spectra_are_not_a_model_nor_a_model_spectra(new, path):
    new.nir.write(path.with_name("spectra.nc"))
    with pytest.raises(NirxError, match=r"nirx\.read"):
        nirx.load_model(path.with_name("spectra.nc"))
    with pytest.raises(NirxError, match="load_model"):
        nirx.read(path)


def test_a_foreign_splitter_does_not_stop_a_save(mixtures, new, tmp_path):
    model = mixtures().nir.pls("amount", cv=model_selection.KFold(4))
    model.save(tmp_path / "model.nc")
    xr.testing.assert_identical(nirx.load_model(tmp_path / "model.nc").predict(new), model.predict(new))


def test_without_spectra_a_transfer_leaves_its_standards_out(mixtures, new, tmp_path):
    cal = mixtures()
    model = cal.nir.pls("amount").with_transfer(
        (1.1 * cal + mixtures(seed=5).values / 99).nir.transfer(to=cal)
    )
    model.save(tmp_path / "model.nc", spectra=False)
    xr.testing.assert_identical(nirx.load_model(tmp_path / "model.nc").predict(new), model.predict(new))
    assert cal.values[0].tobytes() not in (tmp_path / "model.nc").read_bytes()


def test_a_fresh_python_knows_every_part_of_a_saved_model():
    code = """
import importlib, pkgutil, nirx
from nirx.core.records import RECORDS
known = set(RECORDS)
for layer in "core preprocessing sampling models methods selection transfer validation laboratory".split():
    for module in pkgutil.iter_modules([f"{nirx.__path__[0]}/{layer}"]):
        importlib.import_module(f"nirx.{layer}.{module.name}")
assert set(RECORDS) == known, set(RECORDS) - known
"""
    subprocess.run([sys.executable, "-c", code], check=True)


# Files that released versions wrote


def test_released_files_have_every_part():
    """So a name in the format cannot change unnoticed. What scikit-learn saves holds for one of its versions only."""
    found = set()
    for path in RELEASED.glob("format2/*.model.nc"):
        with h5py.File(path) as file:
            found.add(file.attrs["nirx_type"].decode())
            file.visititems(lambda _, item: found.add(item.attrs.get("nirx_type", b"").decode()))
    own = {name for name in RECORDS if not name.startswith((USERS, "scikit_learn", "probe", "step_probe"))}
    assert not own - found, "Add a model with it to tests/released/write.py, and run that."


def predicted(thing, new):
    found = thing.predict(new) if hasattr(thing, "predict") else thing.apply(new)
    found = found["a"] if isinstance(thing, nirx.Product) else found
    return found.drop_vars(new[:, 0].coords, errors="ignore")


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_a_released_file_predicts_as_it_did_and_can_be_saved_again(path, tmp_path):
    thing, new = nirx.load_model(path), nirx.read(path.with_name("spectra.nc"))
    expected = xr.load_dataset(path.with_name(path.name.replace(".model", ".expected")))["expected"]
    thing.save(tmp_path / "again.nc")
    for one in (thing, nirx.load_model(tmp_path / "again.nc")):
        if path.parent.name == "format1" and path.name.endswith("transferred.model.nc"):
            with pytest.warns(NirxWarning, match="no intervals.*Learn the transfer again"):
                found = predicted(one, new)
            expected = expected.drop_vars(["lower", "upper"], errors="ignore")
        else:
            found = predicted(one, new)
        xr.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-10)
        assert repr(one) == repr(thing)


@pytest.mark.parametrize("path", [path for path in FILES if path.parent.name == "format1"], ids=name_of)
def test_a_released_model_can_be_refitted_and_reported(path, tmp_path, monkeypatch):
    model, new = nirx.load_model(path), nirx.read(path.with_name("spectra.nc"))
    if not hasattr(model, "refit"):
        assert nirx.load_model(path.with_name("pls.model.nc")).with_transfer(model).log
        return
    monkeypatch.setattr(
        "nirx.plots.reports.page.small_png", lambda plot, dpi: b""
    )  # drawing is tested elsewhere
    model.report(tmp_path / "report.html")
    assert model.title in (page := (tmp_path / "report.html").read_text()) and "<img" in page
    new = new.assign_coords(grade=("sample", ["l", "m", "h", "l"]), batch=("sample", [0, 1, 2, 3]))
    if path.name.startswith("bare"):
        with pytest.raises(NirxError, match="without its calibration spectra"):
            model.refit(new)
        return
    with warnings.catch_warnings(action="ignore", category=NirxWarning):  # of an old transfer
        refitted = model.refit(new, cv=3)
    assert len(refitted.influence["sample"]) == len(model.influence["sample"]) + 4 or "pcr" in path.name


def test_released_metadata_is_whole():
    model = nirx.load_model(RELEASED / "format1" / "metadata.model.nc")
    found = model.scores.sel(sample="0-2")
    assert (found["lot/day"], found["checked"], found["time"]) == ("é", True, np.datetime64("2026-01-01T02"))
    assert "Excluded: '0-3'" in repr(model) and "batch (4 groups)" in repr(model)


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/treated*")), ids=lambda path: f"{name_of(path)}{path.suffix}"
)
def test_released_spectra_keep_their_history(path):
    model, treated = nirx.load_model(path.with_name("pls.model.nc")), nirx.read(path)
    assert treated.nir.recipe == nirx.Recipe().savgol(5).msc()
    expected = model.predict(nirx.read(path.with_name("spectra.nc")))
    np.testing.assert_allclose(model.predict(treated), expected)
    if "xarray" in path.name:
        np.testing.assert_allclose(model.predict(xr.load_dataarray(path)), expected)


def test_released_spectra_keep_their_metadata_and_their_transfer():
    spectra = nirx.read(RELEASED / "format1" / "metadata.nc")
    assert spectra.nir.recipe == nirx.Recipe().select_bands((1110, 1300)).emsc()
    assert spectra["time"][1] == np.datetime64("2026-01-01T01") and spectra["lot/day"][2] == "é"
    with pytest.warns(NirxWarning, match="no intervals"):
        found = nirx.load_model(RELEASED / "format1" / "bare_pls.model.nc").predict(
            nirx.read(RELEASED / "format1" / "moved.nc")
        )
    assert "lower" not in found.coords
