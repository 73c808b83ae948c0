import itertools

import numpy as np
import pytest
import xarray as xr

import nirx
from nirx import NirxError
from nirx.simulate import (
    RICE_FLOUR,
    FolderSpectrometer,
    ReplaySpectrometer,
    SimulatedSpectrometer,
    Spectrometer,
    folder,
    scan_all,
)

HEAD = "sample,1100,1102,1104,1106\n"
FILE = HEAD + "x,0.1,0.2,0.3,0.4\n"


class Driver:
    def __init__(self, scan):
        self.scan = scan


def stored():
    return nirx.spectra(np.eye(3), wavelength=[900, 902, 904], sample=["a", "b", "a"], fat=[1, 2, 1])


def test_a_batch_is_the_same_through_the_bare_protocol():
    flours = [one.labelled(lot=n) for n, one in enumerate(RICE_FLOUR.draw(3))]
    driver = Driver(SimulatedSpectrometer().scan)
    assert isinstance(driver, Spectrometer)
    batch = scan_all(driver, flours, repeats=2)
    xr.testing.assert_identical(batch, scan_all(SimulatedSpectrometer(), flours, repeats=2))
    assert batch.lot.values.tolist() == [0, 0, 1, 1, 2, 2]


def test_measured_scans_are_averaged_and_not_called_simulated():
    batch = scan_all(ReplaySpectrometer(stored()), ["b", "a"], repeats=2, average=True)
    assert batch.values.tolist() == [[0, 1, 0], [0.5, 0, 0.5]]
    assert "simulated" not in batch.attrs


def test_a_single_descending_spectrum_will_do():
    batch = scan_all(Driver(lambda _: nirx.spectra([1, 2], wavenumber=[5000, 4000])), "a")
    assert batch.sel(sample="a", wavenumber=4000) == 2


def test_a_batch_refuses_what_does_not_fit():
    starts = itertools.count(900)
    with pytest.raises(NirxError, match="scan of b"):
        scan_all(Driver(lambda _: nirx.spectra([1, 2], wavelength=np.add([0, 2], next(starts)))), ["a", "b"])
    with pytest.raises(NirxError, match="labelled"):
        scan_all(Driver(lambda _: np.ones(3)), ["a"])
    with pytest.raises(NirxError, match="not a spectrometer"):
        scan_all("foss_6500", ["a"])
    with pytest.raises(NirxError, match="no specimens"):
        scan_all(SimulatedSpectrometer(), [])


def test_replay_gives_copies_with_their_metadata():
    spectra = stored()
    replay = ReplaySpectrometer(spectra)
    assert [replay.scan().fat.item() for _ in range(4)] == [1, 2, 1, 1]
    replay.scan("a#2").values[:] = 9
    xr.testing.assert_identical(spectra, stored())
    with pytest.raises(NirxError, match="'a', 'b'"):
        replay.scan("c")


@pytest.fixture
def saves(tmp_path, monkeypatch):
    """A list of (second, name, text) to be saved, on a clock that moves only while the watcher sleeps."""
    planned = []

    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds
            while planned and planned[0][0] <= self.now:
                _, name, text = planned.pop(0)
                (tmp_path / name).write_text(text)

    monkeypatch.setattr(folder, "time", Clock())
    return planned


def watch(path, pattern="*"):
    return FolderSpectrometer(path, pattern, timeout=10, unit="nm")


def test_the_folder_gives_the_new_file_and_not_a_leftover(tmp_path):
    (tmp_path / "old.csv").write_text(HEAD + "x,9,9,9,9\n")
    watcher = FolderSpectrometer(
        tmp_path, settle=0.02, unit="nm", prompt=lambda name: (tmp_path / f"{name}.csv").write_text(FILE)
    )
    scan = watcher.scan("wheat")
    assert scan.values.tolist() == [[0.1, 0.2, 0.3, 0.4]]
    assert scan.specimen.values.tolist() == ["wheat"]


def test_a_readable_half_of_a_file_is_not_taken(tmp_path, saves):
    saves += [(1, "a.csv", FILE), (1.8, "a.csv", FILE + "y,1,2,3,4\n")]
    assert watch(tmp_path).scan().sizes["sample"] == 2


def test_an_overwritten_file_is_waited_for_while_it_is_empty(tmp_path, saves):
    (tmp_path / "a.csv").write_text(HEAD + "x,9,9,9,9\n")
    saves += [(1, "a.csv", ""), (1, "a.csv.tmp", FILE), (5, "a.csv", FILE)]
    assert watch(tmp_path).scan().max() == 0.4


@pytest.mark.parametrize(
    ("planned", "message"),
    [
        ([], "No new file"),
        ([(1, "a.csv", "")], "a.csv could not be read"),
        ([(n / 2, "a.csv", FILE + "y,1,2,3,4\n" * n) for n in range(30)], "still changing"),
        ([(1, "a.csv", FILE), (1, "b.csv", FILE)], "pattern="),
    ],
)
def test_the_folder_says_why_it_has_no_spectrum(tmp_path, saves, planned, message):
    saves += planned
    with pytest.raises(NirxError, match=message):
        watch(tmp_path).scan()


def test_the_pattern_picks_the_file(tmp_path, saves):
    saves += [(1, "a.csv", FILE), (1, "b.csv", HEAD + "x,9,9,9,9\n")]
    assert watch(tmp_path, "b*").scan().max() == 9


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(NirxError, match="not a folder"):
        FolderSpectrometer(tmp_path / "absent")
