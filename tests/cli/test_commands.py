import inspect
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import nirx
from nirx.cli import main, parser, wording


def test_several_models(new):
    assert main(["predict", "values.nc", "classes.nc", "scans", "-o", "results.csv"]) == 0
    table = nirx.io.read_table("results.csv")
    expected = nirx.load_model("values.nc").predict(new).sel(target="amount")
    np.testing.assert_allclose(
        table.query("target == 'amount'")[["predicted", "lower"]].T, [expected, expected.lower]
    )
    assert (
        table.query("target == 'kind'")["class"].tolist()
        == nirx.load_model("classes.nc").predict(new).values.tolist()
    )
    assert table["sample"][[0, 2]].tolist() == ["007", "=1+1"] and "=1+1" not in set(
        pd.read_csv("results.csv")["sample"]
    )


def test_bad_scans_do_not_stop_the_batch(new, tmp_path, capsys):
    (tmp_path / "scans/0.spc").write_bytes(b"junk")
    new[3], new[4] = 1.0, new[4] + np.sin(new.wavelength)
    new[2:].nir.write("scans/b.nc")
    assert main(["predict", "values.nc", "scans", "missing.csv", "-o", "results.csv"]) == 1
    table = pd.read_csv("results.csv").drop_duplicates(["file", "sample"]).set_index("sample")
    assert table["status"].tolist().count("error") == 3 and table["predicted"].notna().sum() == 5
    assert "flat" in table.loc["s1-3", "message"] and table.loc["s1-4", "status"] == "outlier"
    assert "0.spc" in capsys.readouterr().err


@pytest.mark.parametrize("output", ["scans/results.csv", "results.xlsx"])
def test_append_keeps_the_earlier_rows(new, output):
    command = ["predict", "values.nc", "classes.nc", "scans", "-o", output, "--append"]
    assert main(command) == 0
    first = nirx.io.read_table(output)
    assert main(command) == 0
    both = nirx.io.read_table(output)
    pd.testing.assert_frame_equal(both[:18], first)
    assert len(both) == 36


@pytest.mark.parametrize(
    "arguments",
    [
        ["nothing.nc", "scans"],
        ["scans/b.nc", "scans"],
        ["values.nc", "scans", "-o", "scans/a.csv"],
        ["values.nc", "scans", "--append"],
        ["values.nc", "scans", "-o", "scans/a.csv", "--append"],
        ["values.nc", "scans", "-o", "absent/results.csv", "--append"],
        ["values.nc", "scans", "-o", "results.pdf"],
    ],
)
def test_refusals_write_nothing(new, tmp_path, arguments):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert main(["predict", *arguments]) == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_damaged_netcdf_scan_and_old_results_do_not_stop_it(new, tmp_path):
    assert main(["predict", "classes.nc", "scans", "-o", "scans/monday.csv"]) == 0
    assert main(["predict", "classes.nc", "scans", "-o", "scans/tuesday.csv"]) == 0
    (tmp_path / "cut.nc").write_bytes((tmp_path / "scans/b.nc").read_bytes()[:900])
    assert main(["predict", "classes.nc", "cut.nc", "scans/b.nc", "-o", "results.csv"]) == 1
    assert pd.read_csv("results.csv")["class"].notna().sum() == 4


def test_faulty_scans_at_both_ends_do_not_fail_those_between(new):
    new[0] = new[-1] = 1.0
    new.nir.write("flat.nc")
    assert main(["predict", "values.nc", "flat.nc", "-o", "results.csv"]) == 1
    failed = pd.read_csv("results.csv").drop_duplicates("sample")["status"] == "error"
    assert failed.tolist() == [True, False, False, False, False, True]


def another_grid(new):
    new.nir.resample(
        np.linspace(*new.wavelength.values[[0, -1]], 3 * new.wavelength.size)
    ).nir.as_raw().nir.write("x.csv")


def reflectance(new):
    (10**-new).assign_attrs(signal="reflectance").nir.as_raw().nir.write("x.csv")


def two_sheets(new):
    with pd.ExcelWriter("x.xlsx") as book:
        (2 * new[::-1]).to_pandas().to_excel(book, sheet_name="Monday")
        new.to_pandas().to_excel(book, sheet_name="Tuesday")


@pytest.mark.parametrize(
    ("write", "flags"),
    [
        (another_grid, ["--resample"]),
        (reflectance, ["--to-absorbance"]),
        (two_sheets, ["--sheet", "Tuesday"]),
    ],
)
def test_a_refusal_names_the_flag_that_settles_it(new, mixtures, write, flags, capsys):
    model = mixtures().assign_attrs(signal="absorbance").nir.pls("amount", 2)
    model.save("m.nc")
    write(new)
    command = ["predict", "m.nc", "x.*", "-o", "results.csv"]
    assert main(command) == 1
    message = pd.read_csv("results.csv")["message"][0]
    assert message in capsys.readouterr().err and flags[0][2:] in message.replace("_", "-")
    assert main([*command, *flags]) == 0
    np.testing.assert_allclose(pd.read_csv("results.csv")["predicted"], model.predict(new), atol=0.01)


def test_every_flag_in_a_remedy_exists():
    commands = (["predict", "model.nc", "scans"], ["app"])
    assert set(wording.WITH_FLAG) <= {name for one in commands for name in vars(parser().parse_args(one))}


def test_every_argument_of_read_that_bears_on_one_file_has_a_flag():
    arguments = set(inspect.signature(nirx.read).parameters)
    assert arguments - set(wording.WITH_FLAG) == {"path", "references", "chunks"}
    assert wording.wording(nirx.io.reading.RESAMPLE).endswith("with --resample.")


def test_an_archive_is_a_folder(new, tmp_path, capsys):
    (tmp_path / "scans/0.spc").write_bytes(b"junk")
    (tmp_path / "cut.zip").write_bytes(b"PK")
    shutil.make_archive("all", "zip", ".", "scans")
    assert main(["predict", "classes.nc", "scans", "-o", "folder.csv"]) == 1
    assert main(["predict", "classes.nc", "all.zip", "cut.zip", "-o", "archive.csv"]) == 1
    folder, archive = (
        pd.read_csv(name).drop(columns="predicted_at") for name in ("folder.csv", "archive.csv")
    )
    pd.testing.assert_frame_equal(archive[:-1].replace("all.zip/", "", regex=True), folder)
    assert archive["file"].tolist()[-2:] == ["all.zip/scans/b.nc", "cut.zip"]
    assert "\nall.zip/scans/0.spc: " in capsys.readouterr().err


def test_a_warning_is_one_line(new, tmp_path, capsys):
    (tmp_path / "scans/photo.jpg").write_bytes(b"1")
    assert main(["predict", "classes.nc", "scans"]) == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("nirx: warning: ") and "photo.jpg" in line


def test_as_a_program(new):
    run = subprocess.run(
        [sys.executable, "-m", "nirx", "predict", "classes.nc", "scans/b.nc"], capture_output=True, text=True
    )
    assert run.returncode == 0 and run.stdout.count("s1-") == 4 and not run.stderr


def test_lab_never_overwrites_a_students_work(tmp_path):
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    first, second, *_ = sorted(tmp_path.glob("*.ipynb"))
    first.write_text("mine")
    second.unlink()
    main(["lab", str(tmp_path), "--copy-only"])
    assert first.read_text() == "mine" and second.exists()
