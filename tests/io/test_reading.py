"""Many files, their names, and laboratory values."""

import subprocess
import sys
import typing

import numpy as np
import pandas as pd
import pytest

import nirx
from nirx.io import SIZE_LIMIT, files_in
from nirx.io.reading import CHOICES


def scan(value=0.1, start=1100.0, signal="Absorbance"):
    return f"nm,{signal}\n{start},{value}\n{start + 2},0.2\n{start + 4},0.3\n"


@pytest.mark.parametrize("argument", CHOICES)
def test_the_types_offer_what_is_accepted(argument):
    literal, _ = typing.get_args(typing.get_type_hints(nirx.read)[argument])
    assert set(typing.get_args(getattr(literal, "__value__", literal))) == set(CHOICES[argument])


def test_what_a_path_stands_for(save, tmp_path):
    for name in ("s10.csv", "s2.CSV", ".DS_Store", "~$lab.xlsx", "cube.hdr", "cube.dat", "b.0"):
        save("x", f"run [1]/{name}")
    folder = tmp_path / "run [1]"
    assert [file.name for file in files_in(folder)] == ["b.0", "cube.hdr", "s2.CSV", "s10.csv"]
    assert [file.name for file in files_in(f"{folder}/*.csv")] == ["s2.CSV", "s10.csv"]
    assert [file.name for file in files_in([folder / "s10.csv", tmp_path / "**/*.csv"])] == [
        "s10.csv",
        "s2.CSV",
    ]
    save("x", "run [1]/photo.png")
    with pytest.warns(nirx.NirxWarning, match="photo.png"):
        files_in(folder)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("none.csv", "no file"),
        ("*.none", "no files"),
        ([], "empty"),
        (3, "not int"),
        ("ftp://a/b.spa", "address"),
    ],
)
def test_paths_that_stand_for_nothing(tmp_path, monkeypatch, path, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(nirx.NirxError, match=cause):
        nirx.read(path)


def test_a_large_folder_shows_progress_and_merges_near_equal_axes(save, tmp_path, capsys):
    for number in range(120):
        save(scan(number, 1100 + 1e-4 * (number % 3)), f"s{number}.csv")
    spectra = nirx.read(tmp_path)
    assert spectra.values[:, 0].tolist() == list(range(120))
    assert (spectra.sample.values[11], spectra.file.values[11]) == ("s11", "s11.csv")
    assert "/120" in capsys.readouterr().err


def test_the_same_grid_in_the_other_unit_is_turned_round(save):
    other = "cm-1,A\n" + "".join(f"{1e7 / x},{y}\n" for x, y in [(1100, 7), (1102, 8), (1104, 9)])
    assert nirx.read([save(scan(), "a.csv"), save(other, "b.csv")]).values[1].tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (scan(start=1101), r"(?s)1100 to 1104 nm.*'a.csv', 'c.csv'.*1101 to 1105 nm.*'b.csv'.*resample"),
        (scan(signal="%T"), r"(?s)absorbance: 'a.csv', 'c.csv'.*transmittance_percent: 'b.csv'"),
        ("notes", r"(?s)1 of 3 files.*b\.csv"),
    ],
)
def test_files_that_do_not_fit_are_listed(save, tmp_path, odd, message):
    for name, text in {"a.csv": scan(), "b.csv": odd, "c.csv": scan()}.items():
        save(text, name)
    with pytest.raises(nirx.NirxError, match=message):
        nirx.read(tmp_path)


def test_the_remedies_of_many_files_are_kept_once_each(save, tmp_path):
    for name in ("a.csv", "b.csv"):
        save("1100\t1,234\n1102\t1,236\n1104\t1,238\n", name)
    save(scan().replace("nm", "cm-1"), "c.csv")
    with pytest.raises(nirx.NirxError, match="3 of 3 files") as caught:
        nirx.read(tmp_path, unit="nm")
    offered = [(remedy.argument, remedy.values) for remedy in caught.value.remedies if remedy.argument]
    assert offered == [("decimal", (",",)), ("unit", ("cm-1",))]
    assert "=" not in caught.value.cause


def test_opus_numbers_are_replicates_and_asd_numbers_are_not(samples, save, tmp_path):
    for number, name in enumerate(["a.0", "a.1", "b.0"], start=1):
        save(samples.opus(scale=number), f"opus/{name}")
        save(samples.asd(), f"asd/a.00{number}")
    spectra = nirx.read(tmp_path / "opus", references=save("sample,fat\nb,2.5\na,1.5", "opus/lab.csv"))
    assert spectra.specimen.values.tolist() == ["a", "a", "b"]
    assert spectra.replicate.values.tolist() == [0, 1, 0]
    assert spectra.fat.values.tolist() == [1.5, 1.5, 2.5]
    np.testing.assert_array_equal(spectra.nir.average_replicates()[0], 1.5 * samples.y)
    assert nirx.read(tmp_path / "asd").sample.values.tolist() == ["a.001", "a.002", "a.003"]


def test_ids_from_two_files_are_not_one_specimen(save):
    files = [save("id,fat,1100,1102\n1,3,1,2\n1,3,1,3", "a.csv"), save("id,1100,1102\n1,5,6\n2,7,8", "b.csv")]
    spectra = nirx.read(files)
    assert spectra.specimen.values.tolist() == ["a.csv:1", "a.csv:1", "b.csv:1", "2"]
    np.testing.assert_array_equal(spectra.fat, [3, 3, np.nan, np.nan])
    lab = pd.DataFrame({"id": [1, 2], "oil": [4.0, 5.0]})
    with pytest.raises(nirx.NirxError, match="same_ids=True"):
        nirx.read(files, references=lab)
    same = nirx.read(files, references=lab, same_ids=True)
    assert (same.specimen.values.tolist(), same.oil.values.tolist()) == (["1", "1", "1", "2"], [4, 4, 4, 5])


def test_one_name_in_two_folders_is_two_samples_unless_a_pattern_says_otherwise(save):
    files = [save(scan(), f"{day}/s1.csv") for day in ("mon", "tue")]
    assert nirx.read(files).sample.values.tolist() == ["mon/s1", "tue/s1"]
    assert nirx.read(files, pattern="{specimen}").specimen.values.tolist() == ["s1", "s1"]


@pytest.mark.parametrize(
    "pattern",
    ["{specimen}_{dose}kGy_{replicate}", r"(?P<specimen>\d+)_(?P<dose>[\d.]+)kGy_(?P<replicate>\d)"],
)
def test_patterns(save, tmp_path, pattern):
    for name in ("07_0.5kGy_1", "07_0.5kGy_2", "08_3kGy_1"):
        save(scan(), f"{name}.csv")
    spectra = nirx.read(tmp_path, pattern=pattern)
    assert spectra.specimen.values.tolist() == ["07", "07", "08"]
    assert (spectra.dose.values.tolist(), spectra.replicate.values.tolist()) == ([0.5, 0.5, 3], [1, 2, 1])
    save(scan(), "blank.csv")
    with pytest.raises(nirx.NirxError, match=r"blank\.csv does not fit"):
        nirx.read(tmp_path, pattern=pattern)


@pytest.fixture
def spectra_file(save):
    return save("sample,oil,1100,1102\n007,1,1,2\nNA,,3,4\nc,3,5,6", "spectra.csv")


def test_references_join_by_id_and_not_by_order(spectra_file, save):
    lab = save("Results of May\n\nfat;Code;oil;origin\n3,5;c;3;NA\n1,5;007;;EU\n2,5;NA;2;EU\n", "lab.csv")
    spectra = nirx.read(spectra_file, references=lab, id_column="Code")
    assert spectra.fat.values.tolist() == [1.5, 2.5, 3.5]
    assert spectra.oil.values.tolist() == [1, 2, 3]
    assert spectra.origin.values.tolist() == ["EU", "EU", "NA"]


@pytest.mark.parametrize(
    ("rows", "report", "fat"),
    [
        (
            "7,1\nNA,2\nc,3",
            "1 spectrum has no references: '007'.*1 reference has no spectrum: '7'",
            [np.nan, 2, 3],
        ),
        ("7,1\n8,2\nc,3", "2 spectra have no references.*2 references have no spectrum", [np.nan, np.nan, 3]),
        ("007,1\nNA,2\nc,3\n,4", "no id in 1 of their rows", [1, 2, 3]),
        ("007,1\nNA,2\nc,3\nc,3", "'c' more than once", [1, 2, 3]),
        ("007,<0.1\nNA,2\nc,3", "'<0.1'", [np.nan, 2, 3]),
    ],
)
def test_doubts_about_references_are_reported(spectra_file, save, rows, report, fat):
    with pytest.warns(nirx.NirxWarning, match=report):
        spectra = nirx.read(spectra_file, references=save(f"id,fat\n{rows}", "lab.csv"))
    np.testing.assert_array_equal(spectra.fat, fat)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,fat\n007,1\nNA,2\nc,3\nc,4", "conflicting values of 'fat' for the ids 'c'"),
        ("id,oil\n007,1\nNA,2\nc,4", "conflicting values of 'oil' for 'c'"),
        ("id,fat\nx,1", "id_column="),
    ],
)
def test_references_that_cannot_be_right_are_refused(spectra_file, save, text, cause):
    with pytest.raises(nirx.NirxError, match=cause):
        nirx.read(spectra_file, references=save(text, "lab.csv"))


def test_the_size_limit_holds_for_a_file_and_for_a_set(tmp_path):
    for name, size in {
        "big.csv": SIZE_LIMIT + 1,
        "a.spc": SIZE_LIMIT // 2 + 1,
        "b.spc": SIZE_LIMIT // 2,
    }.items():
        with (tmp_path / name).open("wb") as sparse:
            sparse.truncate(size)
    for path in ("big.csv", "*.spc"):
        with pytest.raises(nirx.NirxError, match="the limit is 1 GB"):
            nirx.read(tmp_path / path)


def test_reader_libraries_load_on_first_use():
    heavy = {
        "scipy",
        "pooch",
        "tqdm",
        "dask",
        "brukeropus",
        "spc_io",
        "spectral",
        "olefile",
        "xlsxwriter",
        "h5py",
    }
    # An older xarray loads SciPy itself.
    code = "import sys, xarray; before = set(sys.modules); import nirx.io, nirx.datasets\n"
    code += f"print(sorted({heavy} & sys.modules.keys() - before))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
