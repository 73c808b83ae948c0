"""Where spectra came from, and the units of their values, outlast what users do to them."""

import hashlib

import numpy as np
import pandas as pd
import pytest

import nirx
from nirx.core.provenance import provenance_of
from nirx.models.model import inside


@pytest.fixture
def read(mixtures, tmp_path):
    da = mixtures(30, 20, replicates=2)
    da.drop_vars(["amount", "other"]).nir.write(tmp_path / "scans.csv")
    lab = pd.DataFrame({"id": [*da.specimen.values[::2], "lost"], "fat (%)": [*da.amount.values[::2], 1.0]})
    lab.to_csv(tmp_path / "lab.csv", index=False)
    with pytest.warns(nirx.NirxWarning, match="unmatched"):
        return nirx.read(tmp_path / "scans.csv", references=tmp_path / "lab.csv")


def test_a_saved_model_knows_its_files_and_what_was_done_to_the_rows(read, tmp_path):
    da = read.where(read.kind == "rich", drop=True)
    da = da.nir.exclude([da.sample.values[0]], reason="spilt").nir.snv().nir.average_replicates()
    da.nir.split("random", seed=3)[0].nir.pls("fat (%)", 2, cv=3).save(tmp_path / "m.nc")
    found = inside(nirx.load_model(tmp_path / "m.nc")).training.origin.provenance
    names = ("scans.csv", "lab.csv")
    assert found.files == tuple(
        (name, hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()) for name in names
    )
    events = dict(found.events)
    assert list(events) == ["Read", "Unmatched ids", "Subset", "Averaged", "Split"]
    assert "'lost'" in events["Unmatched ids"] and "kind is 'rich'" in events["Subset"]
    assert "at random with the seed 3" in events["Split"]


def test_changed_values_other_ids_and_joined_sets_are_noted(read, mixtures):
    values = read["fat (%)"].values.copy()
    values[4] += 1
    assert (
        "'s0-2#1'."
        in dict(provenance_of(read.assign_coords({"fat (%)": ("sample", values)})).events)["Changed values"]
    )
    assert "without 's0-0#2'." in dict(provenance_of(read.drop_isel(sample=1)).events)["Subset"]
    assert provenance_of(read.sortby("fat (%)")).events == provenance_of(read).events
    joined = provenance_of(nirx.concat([read, mixtures(4, 20, seed=1)]))
    assert joined.files == provenance_of(read).files and joined.events[-1] == (
        "Joined",
        "Sets of 60 and 4 spectra.",
    )


def test_thousands_of_files_are_saved_with_a_model(mixtures, tmp_path):
    from nirx.core.provenance import Provenance, with_provenance

    files = tuple((f"scan{number}.spc", "0" * 64) for number in range(5000))
    with_provenance(mixtures(10, 5), Provenance(files)).nir.pls("amount", 1).save(tmp_path / "m.nc")
    assert inside(nirx.load_model(tmp_path / "m.nc")).training.origin.provenance.files == files


def test_units_go_into_tables_and_plots(mixtures, tmp_path):
    da = mixtures(40, 20, replicates=2)
    da["amount"].attrs["units"] = "g/kg"
    da.nir.write(tmp_path / "da.nc")
    da = (
        nirx.concat([nirx.read(tmp_path / "da.nc"), mixtures(4, 20, 1, 2)]).nir.snv().nir.average_replicates()
    )
    cal, test = da.nir.split()
    cal.nir.pls("amount").save(tmp_path / "m.nc")
    model = nirx.load_model(tmp_path / "m.nc")
    assert model.predict(test).attrs["units"] == "g/kg"
    for shown in (model, model.cv, model.evaluate(test), model.validate(test), model.limits):
        assert " g/kg" in repr(shown)
    for plot in (
        model.plot("predicted"),
        model.plot("residuals"),
        model.plot("rmsecv"),
        model.predict(test).nir.plot(),
    ):
        assert "(g/kg)" in plot.get(0).opts.get("plot", "bokeh").kwargs["ylabel"]


def test_values_in_another_unit_are_refused(mixtures):
    cal, new = (mixtures(20, 20, seed) for seed in (0, 1))
    cal["amount"].attrs["units"], new["amount"].attrs["units"] = "%", "g/kg"
    model = cal.nir.pls("amount")
    for use in (model.evaluate, model.refit, model.adjust, lambda da: nirx.concat([cal, da])):
        with pytest.raises(nirx.NirxError, match="in % on one side and in g/kg"):
            use(new)


def test_predictions_carry_their_limits(mixtures):
    model = mixtures().nir.pls("amount")
    found = model.predict(mixtures(200, seed=1))
    assert (found.outlier == (found.t2 > found.t2_limit) | (found.q > found.q_limit)).all()
    assert f"above {found.q_limit:.4g}" in repr(model.limits)
    half = np.median(found.upper - found.lower) / 2
    assert float(repr(model.limits).split("±")[1].split()[0]) == pytest.approx(half, rel=0.1)


def test_values_from_elsewhere_and_the_checks_of_an_adjustment_are_noted(read, mixtures, tmp_path):
    def said(model):
        return " ".join(map(": ".join, inside(model).training.origin.provenance.events))

    renamed = read.rename({"fat (%)": "Fat"})
    assert "'Fat' is 'fat (%)' under another name" in said(renamed.nir.split()[0].nir.pls("Fat"))
    assert "'dry' is not from the files" in said(renamed.assign_coords(dry=renamed.Fat * 2).nir.pls("dry"))
    assert "given apart" in said(renamed.nir.pls(renamed.Fat.values * 2))
    mixtures(10, 20, seed=1).rename(amount="Fat").nir.write(tmp_path / "checks.csv")
    adjusted = renamed.nir.pls("Fat").adjust(nirx.read(tmp_path / "checks.csv"))
    assert "Adjustment: read: 10 spectra" in said(adjusted)
    assert "checks.csv" in dict(inside(adjusted).training.origin.provenance.files)


@pytest.mark.parametrize("label", ["", "Unit"])
def test_a_sheets_row_of_units_gives_them(mixtures, tmp_path, label):
    mixtures(2, 5).nir.write(tmp_path / "scans.csv")
    (tmp_path / "lab.csv").write_text(f"id;fat;N;pH\n{label};%;[g/kg];-\ns0-0;1,5;2;7\ns0-1;2,5;3;6\n")
    da = nirx.read(tmp_path / "scans.csv", references=tmp_path / "lab.csv")
    assert [da[name].values.tolist() for name in ("fat", "N", "pH")] == [[1.5, 2.5], [2, 3], [7, 6]]
    assert [da[name].attrs.get("units") for name in ("fat", "N", "pH")] == ["%", "g/kg", None]
