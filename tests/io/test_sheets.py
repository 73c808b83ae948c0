"""Reference sheets as laboratories keep them."""

import numpy as np
import pandas as pd
import pytest

import nirx
from nirx import NirxError, NirxWarning

SCAN = "nm,Absorbance\n1100,0.1\n1102,0.2\n1104,0.3\n"
BY_REPLICATE = "Sample ID,Replicate,Fat\nB,2,4.5\nA,1,1.5\nB,1,3.5\nA,2,2.5\n"


@pytest.fixture
def read(save, tmp_path):
    """Read a sheet with a file for each of these names."""

    def joined(names, sheet, **options):
        files = [save(SCAN, f"{name}.csv") for name in names.split()]
        return nirx.read(
            files, references=save(sheet, "lab.txt") if isinstance(sheet, str) else sheet, **options
        )

    return joined


@pytest.mark.parametrize(
    "sheet",
    [
        BY_REPLICATE,
        "Sample ID;Rep. no.;Fat\nA;Rep 1;1,5\nA;Rep 2;2,5\nB;Rep 1;3,5\nB;Rep 2;4,5\n",
        "Sample ID,Replicate,Fat\nA,1,1.5\n,2,2.5\nB,1,3.5\n,2,4.5\n",
        BY_REPLICATE.replace(",1,", ",1.0,").replace(",2,", ",2.0,"),
        BY_REPLICATE + "A,Mean,2\nA,SD,0.7\n",
        pd.DataFrame({"id": list("AABB"), "replicate": [1.0, 2, 1, 2], "Fat": [1.5, 2.5, 3.5, 4.5]}),
    ],
)
@pytest.mark.parametrize("pattern", [None, "{specimen}_{replicate}"])
def test_a_row_for_each_replicate(read, sheet, pattern):
    spectra = read("A_01 A_02 B_01 B_02", sheet, pattern=pattern)
    assert spectra.Fat.values.tolist() == [1.5, 2.5, 3.5, 4.5]
    assert spectra.specimen.values.tolist() == list("AABB")
    assert set(spectra.coords) == {"sample", "specimen", "replicate", "file", "Fat", "wavelength"}


def test_replicates_that_a_table_numbers(save):
    table = save("id,Rep,1100,1102\nA,2,1,2\nA,1,1,3\nB,1,1,4\nB,2,1,5\n")
    assert nirx.read(table, references=save(BY_REPLICATE, "lab.csv")).Fat.values.tolist() == [
        2.5,
        1.5,
        3.5,
        4.5,
    ]


def test_a_replicate_without_a_row_gets_no_other_value(read):
    with pytest.warns(NirxWarning, match="no references: 'B_2'.*no spectrum: 'C'"):
        spectra = read("A_1 A_2 B_1 B_2", BY_REPLICATE.replace("B,2", "C,1"))
    np.testing.assert_array_equal(spectra.Fat, [1.5, 2.5, 3.5, np.nan])


@pytest.mark.parametrize(
    ("names", "fat"),
    [("A B", [2, 4]), ("A_0 A_1 B_0 B_1", [2, 2, 4, 4]), ("A_1 A_2 A_3 B_1 B_2 B_3", [2, 2, 2, 4, 4, 4])],
)
def test_numbers_that_are_not_those_of_the_scans_count_determinations(read, names, fat):
    with pytest.warns(NirxWarning, match="averaged"):
        spectra = read(names, BY_REPLICATE, pattern="{specimen}_{replicate}" if "_" in names else None)
    assert spectra.Fat.values.tolist() == fat and "Replicate" not in spectra.coords


def test_duplicates_are_averaged_and_their_sd_is_pooled(read):
    rows = [
        "No.,id,fat,ash,origin,Analyst,Date",
        *("1,A,1.0,0.5,EU,x,2024-01-01", "2,A,1.2,0.5,,y,2024-01-02"),
        *("3,B,3.0,0.7,US,x,2024-01-01", "4,B,3.3,,US,x,2024-01-01", "5,B,3.6,,US,x,2024-01-01"),
        *("6,C,5.0,0.9,EU,x,2024-01-01", "7,C,,0.9,EU,x,2024-01-01"),
    ]
    with pytest.warns(NirxWarning, match=r"averaged.*'fat' is 0.258, from 2 ids.*Left out.*'No.', 'Date'"):
        spectra = read("A B C", "\n".join(rows))
    np.testing.assert_allclose(spectra.fat, [1.1, 3.3, 5])
    np.testing.assert_allclose(spectra.fat_lab_error, np.sqrt((0.02 + 0.18) / 3))  # by hand: SS within / df
    assert spectra.origin.values.tolist() == ["EU", "US", "EU"] and spectra.Analyst[0] == "x; y"
    assert spectra.ash.values.tolist() == [0.5, 0.7, 0.9] and "ash_lab_error" not in spectra.coords


@pytest.mark.parametrize("kinds", ["wheat rye rye rye", "1 2 2 2", "0 5 5 5"])
def test_classes_are_not_averaged(read, kinds):
    rows = (f"{name},{kind},{n}.5" for n, (name, kind) in enumerate(zip("AABB", kinds.split())))
    with pytest.raises(NirxError, match="conflicting values of 'kind' for the ids 'A'"):
        read("A B", "\n".join(["id,kind,fat", *rows]))


def test_a_slip_among_duplicates_is_named(read):
    fat = np.repeat(np.arange(8.0) * 5, 2) + np.tile([0, 0.1], 8)
    fat[5] += 9
    with pytest.warns(NirxWarning, match="Those of 'C' are far apart"):
        read("A B C D E F G H", pd.DataFrame({"id": np.repeat(list("ABCDEFGH"), 2), "fat": fat}))


def test_the_pooled_sd_reaches_validation_through_every_door(meat, tmp_path, monkeypatch):
    meat = meat[:60].drop_vars(set(meat.coords) - {"sample", "fat", "wavelength"})
    meat = meat.assign_coords(sample=[f"m{n}" for n in range(60)])
    meat.drop_vars("fat").nir.write(tmp_path / "meat.csv")
    twice = meat.fat.values + np.random.default_rng(0).normal(0, 0.3, (2, 60))
    sheet = pd.DataFrame({"id": np.tile(meat["sample"], 2), "fat": twice.ravel()})
    pooled = np.sqrt(np.sum(np.diff(twice, axis=0) ** 2) / (2 * 60))  # Dahlberg's formula for pairs
    with pytest.warns(NirxWarning, match="averaged"):
        cal, test = nirx.read(tmp_path / "meat.csv", references=sheet).nir.snv().nir.split("random")
    cal.nir.pls("fat", 5).save(tmp_path / "model.nc")
    model = nirx.load_model(tmp_path / "model.nc")

    def limit(spectra, *args, **options):
        return model.validate(spectra, *args, **options).table["limit"].get("laboratory error")

    for name in ("test.nc", "test.csv"):
        test.nir.write(tmp_path / name)
        assert limit(nirx.read(tmp_path / name)) == pytest.approx(2 * pooled)
    assert limit(nirx.concat([test[:7], test[7:]]).nir.average_replicates("sample")) == pytest.approx(
        2 * pooled
    )
    assert limit(test.drop_vars("fat_lab_error")) == pytest.approx(2 * pooled)  # the calibration's
    assert limit(test.assign_coords(fat_lab_error=2.0)) == 4 and limit(test, 0.5) == 1
    assert limit(test, {"fat": None}) is None and limit(test, target=test.fat.values) is None
    monkeypatch.setattr("nirx.plots.reports.page.picture", lambda *_: "")
    model.report(tmp_path / "report.html", test)
    assert f"{pooled:.3g}, came with the reference values" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("form", ["{}", "{}.csv", "{}.SPC", "C:\\scans\\{}.csv", "day/{}.csv"])
def test_a_column_of_file_names_is_found(read, form):
    rows = (
        f"{n},{code},{form.format(name)},{n}.5" for n, (code, name) in enumerate(zip("PPQ", ["z", "x", "y"]))
    )
    spectra = read("x y z", "\n".join(["No.,Sample ID,Spectrum,fat", *rows]))
    assert spectra.fat.values.tolist() == [1.5, 2.5, 0.5]
    assert spectra.specimen.values.tolist() == ["P", "Q", "P"]


def test_file_names_count_for_more_than_a_number_that_matches_by_chance(read):
    assert read("1 2", "id,file,fat\n1,2.csv,0.5\n2,1.csv,1.5").fat.values.tolist() == [1.5, 0.5]
    assert read("1 2", "id,rank,fat\n1,2,0.5\n2,1,1.5").fat.values.tolist() == [0.5, 1.5]
    assert read("1 2", "id,path,fat\n1,2.csv,0.5\n2,1.csv,1.5", id_column="id").fat[0] == 0.5
    with pytest.warns(NirxWarning, match="joined by 'lab no'"):
        assert read("71 72", "id,lab no,fat\nP,72,0.5\nQ,71,1.5").fat.values.tolist() == [1.5, 0.5]


def test_columns_that_cannot_be_taken_for_the_ids(read, save):
    with pytest.raises(NirxError, match=r"'before', 'after' each name the spectra.*id_column="):
        read("x y", "id,before,after,fat\nP,x,y,0.5\nQ,y,x,1.5")
    with pytest.raises(NirxError, match="No id of the references"):
        nirx.read(
            save("1100,1102,1104\n1,2,4\n3,1,2\n"),
            references=save("id,no,fat\nP,1,2.5\nQ,2,3.5\nR,x,1", "l.csv"),
        )
    with pytest.raises(NirxError, match="No id of the references"):
        read("x", "file,fat\nmon/x.csv,0.5\ntue/x.csv,1.5")


def test_numbered_files_of_one_name_are_not_one_file(samples, save):
    files = [save(samples.asd(), name) for name in ("A.001", "A.002", "B.001", "B.002")]
    spectra = nirx.read(files, references=save(BY_REPLICATE, "lab.csv"))
    assert spectra.Fat.values.tolist() == [1.5, 2.5, 3.5, 4.5]


def test_one_name_in_two_folders(read):
    assert read("mon/x tue/x", "file,fat\ntue\\x.csv,0.5\nmon\\x.csv,1.5").fat.values.tolist() == [1.5, 0.5]


def test_kinds_under_the_heading_sample_are_no_specimens(read):
    sheet = pd.DataFrame({"Sample": "wheat", "file": list("abcdefg"), "fat": np.arange(7) + 0.5})
    assert "specimen" not in read("a b c d e f g", sheet).coords


@pytest.mark.parametrize(
    ("heading", "numbers"), [("Determination", [1, 2] * 8), ("Lab number", range(2401, 2417))]
)
def test_the_laboratorys_own_numbers_are_no_scans_and_no_values(read, heading, numbers):
    sheet = pd.DataFrame({"id": np.repeat(list("ABCDEFGH"), 2), heading: numbers, "Fat": np.arange(16) + 0.5})
    names = " ".join(f"{name}_{number}" for name in "ABCDEFGH" for number in (1, 2))
    with pytest.warns(NirxWarning, match="averaged"):
        spectra = read(names, sheet, pattern="{specimen}_{replicate}")
    assert spectra.Fat.values[:4].tolist() == [1, 1, 3, 3] and heading not in spectra.coords


def test_one_repeated_id_gives_no_laboratory_error_and_doubtful_commas_are_named(mixtures, tmp_path):
    mixtures(4, 5).nir.write(tmp_path / "scans.csv")
    typo = pd.DataFrame({"id": ["s0-0", "s0-1", "s0-2", "s0-3", "s0-3"], "fat": [1.1, 2.2, 3.3, 4.4, 5.5]})
    with pytest.warns(nirx.NirxWarning, match="mistyped"):
        assert "fat_lab_error" not in nirx.read(tmp_path / "scans.csv", references=typo).coords
    typo[:4].assign(fat=["8,746", "7,654", "9,001", "8,120"]).to_excel(tmp_path / "lab.xlsx", index=False)
    with pytest.warns(nirx.NirxWarning, match="'8,746' could be for decimals.*decimal="):
        nirx.read(tmp_path / "scans.csv", references=tmp_path / "lab.xlsx")
    assert nirx.read(tmp_path / "scans.csv", references=tmp_path / "lab.xlsx", decimal=",").fat[0] == 8.746
