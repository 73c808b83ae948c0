import hashlib
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nirx
from nirx.cli import main
from nirx.io import read_table


def test_files_give_what_the_spectra_give(product, new, today):
    expected = product.predict(new[:8])
    shutil.make_archive("day", "zip", today)
    for found in (
        product.predict(nirx.read(today)),
        product.batch(today).results,
        product.batch("day.zip").results,
    ):
        assert found["specimen"].values.tolist() == ["T0", "T1", "T2", "T3"]
        np.testing.assert_allclose(found["amount"], expected["amount"])
    batch = product.batch([today, today / "T0_1.csv"])
    assert batch.table["files"][0] == "T0_1.csv; T0_2.csv"
    assert dict(batch.files)["T1_2.csv"] == hashlib.sha256((today / "T1_2.csv").read_bytes()).hexdigest()


def test_bad_files_and_scans_do_not_stop_the_rest(product, models, new, today):
    (today / "T9_1.csv").write_text("junk")
    scan = pd.read_csv(today / "T1_2.csv")
    scan.assign(absorbance=scan["absorbance"].where(scan.index != 5)).to_csv(today / "T1_2.csv", index=False)
    product.save(today / "mix.nc")
    product.batch(new).write(today / "yesterday.csv")
    batch = product.batch(today)
    table = batch.table.set_index("specimen")
    assert table["scans"].to_dict() == {"T0": 2, "T1": 1, "T2": 2, "T3": 2, "T9": 0}
    assert table.loc["T1", "amount (%)"] == pytest.approx(models[0].predict(new[2]).item())
    assert "'T1_2' has a missing" in table.loc["T1", "message"]
    assert table.loc["T9", "status"] == "error" and str(today) not in table.loc["T9", "message"]
    assert batch.verdict.startswith("5 specimens: 1 with no result") and batch.n_failed == 2
    assert len(batch.plot()) == 2


def test_an_id_in_two_tables_is_two_specimens_unless_it_is_said(models, new, tmp_path):
    for name, part in (("a", new[:3]), ("b", new[10:13])):
        part.drop_vars("specimen").assign_coords(sample=["1", "2", "3"]).nir.write(tmp_path / f"{name}.csv")
    product = nirx.Product(models)
    assert product.batch(tmp_path).table["scans"].tolist() == [1] * 6
    assert product.batch(tmp_path, same_ids=True).table["scans"].tolist() == [2] * 3


def test_simulated_scans_say_so(product, new):
    batch = product.batch(new[:2].assign_attrs(simulated="yes"))
    assert batch.table["message"][0].startswith("Simulated") and "simulated" in repr(batch)


@pytest.mark.parametrize("name", ["results.csv", "results.xlsx"])
def test_the_command_writes_one_wide_row_a_specimen(product, today, name, capsys, monkeypatch):
    monkeypatch.setattr("nirx.plots.reports.page.small_png", lambda plot, dpi: b"")
    product.save("mix.nc")
    assert main(["predict", "mix.nc", "today", "-o", name, "--report", "today.html"]) == 0
    table, expected = read_table(name), product.batch(today).table
    assert list(table) == list(expected) and {"amount (%)", "amount (%) lower", "other status"} < set(table)
    np.testing.assert_allclose(table["amount (%)"], expected["amount (%)"])
    assert "Batch report: Mix" in Path("today.html").read_text(encoding="utf-8")
    assert main(["predict", "mix.nc", "today", "-o", name]) == 2
    assert "--append" in capsys.readouterr().err
    (today / "T9_1.csv").write_text("junk")
    assert main(["predict", "mix.nc", "today", "-o", name, "--append"]) == 1
    assert read_table(name)["specimen"].tolist() == [*expected["specimen"], *expected["specimen"], "T9"]


def test_the_command_prints_every_specimen(product, new, today, capsys):
    product.save("mix.nc")
    product.models["amount"].save("amount.nc")
    assert main(["predict", "mix.nc", "today"]) == 0
    assert capsys.readouterr().out.count("\nT") == 4 + 1  # and "The 95% interval"
    assert main(["predict", "mix.nc", "amount.nc", "today"]) == 2
    assert "Give it alone" in capsys.readouterr().err


def test_opus_replicates_are_one_specimen(shared, tmp_path):
    for name in ("A.0", "A.1", "B.0"):
        shutil.copy(shared / "formats" / "opus" / "test_spectra.0", tmp_path / name)
    scan, random = nirx.read(tmp_path / "A.0")[0], np.random.default_rng(0)
    values = scan.values + random.normal(0, 0.01, (12, scan.size))
    model = nirx.spectra(values, wavenumber=scan.wavenumber, y=values[:, 0]).nir.pls("y", 1, cv=3)
    batch = nirx.Product(model).batch(tmp_path)
    assert dict(batch.table[["specimen", "scans"]].values) == {"A": 2, "B": 1}
    assert "'A.0', 'A.1', 'B.0' are identical" in repr(batch)


def test_nothing_is_passed_over_or_replaced_in_silence(product, models, today, capsys):
    (today / "retest").mkdir()
    assert "subfolders 'retest' are left out" in repr(product.batch(today))
    shutil.copy(today / "T0_1.csv", today / "T0 (1).csv")
    assert "each is a specimen: 'T0 (1)'" in repr(product.batch(today))
    product.save("mix.nc")
    nirx.Product(models[:1]).save("one.nc")
    Path("old.html").write_text("kept")
    assert main(["predict", "mix.nc", "today", "-o", "r.csv", "--report", "old.html"]) == 2
    assert main(["predict", "mix.nc", "tody", "-o", "r.csv"]) == 2
    assert Path("old.html").read_text() == "kept" and not Path("r.csv").exists()
    assert main(["predict", "one.nc", "today", "-o", "r.csv"]) == 0
    assert main(["predict", "mix.nc", "today", "-o", "r.csv", "--append"]) == 2
    assert "another product" in capsys.readouterr().err
