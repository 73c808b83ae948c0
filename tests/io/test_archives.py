"""Zip archives, read as folders."""

import struct
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nirx
from nirx import NirxError, NirxWarning
from nirx.io import archives, files_in

LAB = "sample,fat\nb,2.5\na,1.5\n"
HEADER = (
    "ENVI\nsamples=2\nlines=1\nbands=3\ndata type=1\ninterleave=bip\nbyte order=0\nwavelength={900,902,904}\n"
)


def scan(value=0.1):
    return f"nm,Absorbance\n1100,{value}\n1102,0.2\n1104,0.3\n"


def zipped(members, name="scans.zip", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return Path(name)


def with_raw_name(name):
    """An archive of one scan that does not say how its name is encoded."""
    path = zipped({"Q" * len(name): scan()})
    path.write_bytes(path.read_bytes().replace(b"Q" * len(name), name))
    return path


@pytest.fixture(autouse=True)
def nothing_is_left(tmp_path, monkeypatch):
    (scratch := tmp_path / "deep/scratch").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(tmp_path)
    yield
    assert list((tmp_path / "deep").rglob("*")) == [scratch]


@pytest.mark.parametrize(
    "folder", ["", "pears/", "2024/pears/", "pears\\", "C:\\data\\", "/", "../../", "./"]
)
def test_an_archive_gives_what_its_folder_does(save, folder):
    scans = {"s10.csv": scan(10), "s2.csv": scan(2)}
    litter = {
        "__MACOSX/pears/._s2.csv": "x",
        "__MACOSX/s2.csv": "x",
        ".DS_Store": "x",
        f"{folder}Thumbs.db": "x",
    }
    path = zipped({folder + name: text for name, text in scans.items()} | litter | {"empty/": ""}, "A.ZIP")
    for name, text in scans.items():
        save(text, f"plain/{name}")
    spectra = nirx.read(path)
    assert spectra.identical(nirx.read("plain")) and spectra.values[:, 0].tolist() == [2, 10]


def test_paths_lead_into_an_archive():
    zipped({"all/mon/a.csv": scan(1), "all/mon/b.txt": scan(2), "all/tue/a.csv": scan(3)})
    assert nirx.read("scans.zip").sample.values.tolist() == ["mon/a", "b", "tue/a"]
    for path, values in {"all/mon": [1, 2], "tue/a.csv": [3], "**/*.csv": [1, 3], "*/b.*": [2]}.items():
        assert nirx.read(f"scans.zip/{path}").values[:, 0].tolist() == values
    assert files_in("scans.zip")[0] == Path("scans.zip/all/mon/a.csv")
    assert nirx.read(files_in("scans.zip")).identical(nirx.read("scans.zip"))


def test_what_is_left_out_is_named():
    zipped({"p/a.csv": scan(), "p/README.txt": "Pears", "p/more.zip": "x", "p/old/b.csv": scan()})
    with pytest.warns(NirxWarning) as said:
        assert nirx.read("scans.zip").sample.values.tolist() == ["a"]
    assert "not those of spectra are left out: 'more.zip', 'README.txt'" in str(said[0].message)
    assert "In scans.zip/p, the subfolders 'old'" in str(said[1].message)


def test_archives_and_loose_files_together(save):
    paths = [
        zipped({"a.csv": scan(1)}, "mon.zip"),
        zipped({"a.csv": scan(2)}, "tue.zip"),
        save(scan(3), "a.csv"),
    ]
    assert nirx.read(paths).sample.values.tolist() == ["mon.zip/a", "tue.zip/a", "a"]


@pytest.mark.parametrize("sheet", ["scans.zip/p/lab.csv", "scans.zip/lab.csv", "lab.csv", "copy.csv"])
@pytest.mark.parametrize("folder", ["p", "p/spectra"])
def test_a_reference_sheet_inside(save, sheet, folder):
    save(LAB, "copy.csv")
    zipped({f"{folder}/a.csv": scan(), f"{folder}/b.csv": scan(), "p/lab.csv": LAB})
    assert nirx.read("scans.zip", references=sheet).fat.values.tolist() == [1.5, 2.5]


def test_an_envi_pair():
    zipped({"capture/leaf.hdr": HEADER, "capture/leaf.raw": bytes(range(6))})
    for path in ("scans.zip", "scans.zip/leaf.hdr"):
        np.testing.assert_array_equal(nirx.read(path), [[[0, 1, 2], [3, 4, 5]]])
    with pytest.raises(NirxError, match=r"chunks. Unpack it"):
        nirx.read("scans.zip", chunks="auto")


@pytest.mark.parametrize(
    ("name", "raw", "encoding"),
    [
        ("Äpfel", "A\u0308pfel".encode(), None),
        ("Søren é", "Søren é".encode("cp850"), None),
        ("яблоко", "яблоко".encode("cp866"), "cp1251"),
        ("苹果", "苹果".encode("gbk"), "gbk"),
    ],
)
def test_names_as_systems_write_them(name, raw, encoding):
    path = with_raw_name(raw + b".csv")
    assert nirx.read(path, encoding=encoding).sample.item() == name
    if encoding:
        with pytest.warns(NirxWarning, match="garbled.*encoding="):
            nirx.read(path)


@pytest.mark.parametrize(
    ("members", "path", "cause"),
    [
        ({"p/a.csv": scan(), "p/b.spc": "x"}, "", r"(?s)1 of 2 files.*scans\.zip/p/b\.spc: "),
        ({"a.csv": "notes"}, "", r"^scans\.zip/a\.csv: "),
        ({"a.csv": scan()}, "/b.csv", r"no file or folder scans\.zip/b\.csv"),
        ({"a.csv": scan()}, "/../*", "leads out"),
        ({"photo.png": "x"}, "", "no files of spectra, only 'photo.png'"),
        ({}, "", "no files of spectra"),
        ({"in.zip": "x"}, "/in.zip", "inside an archive"),
        ({"p/a.csv": scan(), "p\\a.csv": scan(2)}, "", "two files called 'p/a.csv'"),
        ({"a" * 300 + ".csv": scan()}, "", "cannot be unpacked"),
    ],
)
def test_refusals_name_the_member(members, path, cause):
    with pytest.raises(NirxError, match=cause) as refusal:
        nirx.read(f"{zipped(members)}{path}")
    assert "scratch" not in str(refusal.value)


def with_field(path, offset, form, value):
    """Change a field of the first entry in the archive's directory."""
    data = bytearray(path.read_bytes())
    struct.pack_into(form, data, data.index(b"PK\x01\x02") + offset, value)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ((24, "<I", nirx.io.SIZE_LIMIT + 1), "Unpacked, it takes 1 GB"),
        ((24, "<I", 10), "corrupt"),  # it unpacks to more than it declares
        ((8, "<H", 1), "password"),
        ((10, "<H", zipfile.ZIP_BZIP2), "other than the usual"),
    ],
)
def test_archives_that_are_not_unpacked(field, cause):
    with pytest.raises(NirxError, match=cause):
        nirx.read(with_field(zipped({"a.csv": scan()}), *field))


def test_the_limits_hold_for_all_members_and_archives(monkeypatch):
    halves = [with_field(zipped({"a.csv": scan()}, f"{n}.zip"), 24, "<I", 6 * 10**8) for n in "ab"]
    with pytest.raises(NirxError, match=r"archives before it, it takes 1.2 GB"):
        nirx.read(halves)
    monkeypatch.setattr(archives, "MOST_MEMBERS", 1)
    with pytest.raises(NirxError, match="2 members"):
        nirx.read(zipped({"a.csv": scan(), "b.csv": scan()}))


def test_a_link_is_not_followed(save):
    link = zipfile.ZipInfo("a.csv")
    link.external_attr = 0o120777 << 16
    with pytest.raises(NirxError, match=r"scans\.zip/a\.csv"):
        nirx.read(zipped({link: str(save(scan()))}))


@pytest.mark.filterwarnings("ignore::nirx.NirxWarning")
@settings(max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_damage_gives_the_right_values_or_a_refusal(data):
    content = bytearray(zipped({"p/a.csv": scan()}).read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    Path("scans.zip").write_bytes(content[: data.draw(st.none() | st.integers(0, len(content)))])
    try:
        assert nirx.read("scans.zip").values.tolist() == [[0.1, 0.2, 0.3]]
    except NirxError as error:
        assert "scans.zip" in str(error) and "scratch" not in str(error)


def test_the_folder_spectrometer_takes_an_archive_or_an_envi_pair():
    def scanned(write):
        return nirx.simulate.FolderSpectrometer(".", settle=0.05, timeout=30, prompt=lambda _: write()).scan(
            "pear"
        )

    spectra = scanned(lambda: zipped({"p/a.csv": scan(1), "p/b.csv": scan(2)}))
    assert spectra.values[:, 0].tolist() == [1, 2] and spectra.specimen.values.tolist() == ["pear"] * 2
    image = scanned(lambda: (Path("c.raw").write_bytes(bytes(range(6))), Path("c.hdr").write_text(HEADER)))
    assert image.values.ravel().tolist() == list(range(6))
