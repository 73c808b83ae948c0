import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nirx
from nirx import NirxError


def test_a_specimen_gets_the_mean_of_its_scans_and_their_intervals(product, models, new):
    found = product.predict(new[np.random.default_rng(0).permutation(50)])
    assert list(found) == ["amount", "other"] and found["amount"].attrs["units"] == "%"
    for model in models:
        name, scans = model.targets[0], model.predict(new).to_dataframe()
        expected = (
            scans.groupby("specimen")[["predicted", "lower", "upper"]].mean().loc[found.specimen.values]
        )
        np.testing.assert_allclose([found[name + end] for end in ("", "_lower", "_upper")], expected.T)
    assert set(found["scans"].values) == {2}


def test_the_status_goes_by_the_interval(models, new):
    one = nirx.Product(models).predict(new[:2])
    lower, value, upper = (one[f"amount{end}"].item() for end in ("_lower", "", "_upper"))
    cases = {
        (lower, upper): "in specification",
        (None, upper + 1): "in specification",
        (value, None): "too close to call",
        (None, lower + 1e-6): "too close to call",
        (None, lower - 1e-6): "out of specification",
        (upper + 1e-6, 99): "out of specification",
        (None, None): "no specification",
    }
    for ends, status in cases.items():
        found = nirx.Product(models, specification={"amount": ends}).predict(new[:2])
        assert (found["amount_status"].item(), found["status"].item()) == (status, status)
        assert found["other_status"].item() == "no specification"


def test_each_doubt_is_named(product, cal, new):
    order = np.argsort(new.amount.values[::2])
    low, high, middle = (2 * order[place] for place in (3, -4, 12))
    beyond = 2.5 * cal[cal.amount.values.argmax()].values - 1.5 * cal.mean("sample").values
    values = [new[low], new[high], new[middle], new[middle] + 0.05 * np.sin(np.arange(30)), beyond]
    labels = ["mixed_1", "mixed_2", "dirty_1", "dirty_2", "rich_1"]
    found = product.predict(nirx.spectra(np.array(values), new.wavelength, sample=labels))
    assert set(found["amount_status"].values) == set(found["status"].values) == {"not to be trusted"}
    mixed, dirty, rich = found["message"].values
    assert "the scans disagree" in mixed and found["replicates_disagree"].values[[0, 2]].tolist() == [
        True,
        False,
    ]
    assert "'dirty_2' is unlike" in dirty and "dirty_1" not in dirty
    assert "above the calibrated range" in rich


def test_an_identity_model_withholds_trust_from_another_material(models, cal, new):
    product = nirx.Product(models, cal.nir.plsda("kind"), {"amount": (0, 20)}, expected="rich")
    clear = new[abs(new.amount - 6) > 1]
    found, is_rich = product.predict(clear), clear.kind.values[::2] == "rich"
    assert (found["status"].values[~is_rich] == "not to be trusted").all()
    assert "identified as 'poor', not 'rich'" in found["message"].values[~is_rich][0]
    assert (found["status"].values[is_rich] == "in specification").mean() > 0.7
    for identity in (cal.nir.simca(), cal.nir.plsda("kind")):
        stranger = nirx.Product(models, identity).predict(new[:2].copy(data=new.values[:2, ::-1]))
        assert (
            stranger["identity"].item() == "none of these" and "not recognise" in stranger["message"].item()
        )


def test_every_door_gives_the_same(product, new, tmp_path):
    expected = product.predict(new)
    for spectra in (True, False):
        product.save(tmp_path / "p.nc", spectra=spectra)
        again = nirx.load_model(tmp_path / "p.nc")
        xr.testing.assert_identical(again.predict(new), expected)
        assert repr(again) == repr(product) and again.specification == {"amount": (4, 8)}
    for other in (new.chunk(sample=7), new.T, new[:, ::-1]):
        xr.testing.assert_allclose(product.predict(other), expected)
    xr.testing.assert_identical(product.batch(new).results, expected)
    assert product.predict(new[0])["scans"].item() == 1
    with pytest.raises(NirxError, match=r"saved model, and no spectra.*load_model"):
        nirx.read(tmp_path / "p.nc")
    with xr.open_datatree(tmp_path / "p.nc") as tree:
        np.testing.assert_allclose(
            tree["models/1_model/predictor/coefficients"].squeeze(), product.models["amount"].coefficients
        )


def test_one_model_of_several_targets_gives_several_analytes(cal, new):
    model = cal.assign_coords(other=cal.other.where(np.arange(120) > 9)).nir.pls(["amount", "other"])
    product = nirx.Product(model, units={"other": "g/kg"})
    found = product.predict(new)
    np.testing.assert_allclose(
        found["other"], model.predict(new).sel(target="other").values.reshape(-1, 2).mean(1)
    )
    assert [found[name].attrs["units"] for name in found] == ["%", "g/kg"]
    assert len(product.validate(new).table) == 18


@pytest.mark.parametrize("pattern", [None, "{specimen}-{replicate}"])
def test_the_pattern_of_the_calibration_is_kept(cal, new, tmp_path, pattern):
    def named(da, letter):
        labels = [f"{letter}{row // 2}-{row % 2 + 1}" for row in range(len(da))]
        return da.drop_vars("specimen").assign_coords(sample=labels)

    named(cal.nir.snv().nir.as_raw(), "C").nir.write(tmp_path / "cal.csv")
    if pattern:
        read = nirx.read(tmp_path / "cal.csv", pattern=pattern)
    else:
        with pytest.warns(nirx.NirxWarning, match="taken as replicates"):
            read = nirx.read(tmp_path / "cal.csv")
    model = read.nir.average_replicates().nir.split()[0].nir.pls("amount")
    scans = named(new.nir.snv().nir.as_raw(), "N")
    assert nirx.Product([model]).predict(scans)["specimen"].values.tolist() == [f"N{n}" for n in range(25)]
    if not pattern:
        others = scans[:6].assign_coords(sample=["Lot-1", "Lot-2", "L7-101", "L7-102", "L-7-1", "L-8-1"])
        assert nirx.Product([model]).predict(others).sizes["specimen"] == 6
        assert "named with a counter, as in C0-1" in repr(nirx.Product([model]))
    assert nirx.Product([model], pattern="").predict(scans).sizes["specimen"] == 50


def test_validation_shares_alpha_and_names_the_analyte_that_fails(product, models, new):
    result = product.validate(new.assign_coords(other=new.other + 0.2), {"amount": 0.5})
    assert not result.passed and result.verdict.startswith("FAILED") and "bias for other" in result.verdict
    pd.testing.assert_frame_equal(result["amount"].table, models[0].validate(new, 0.5, alpha=0.025).table)
    assert len(result.plot()) == len(product.plot()) == 2


def test_an_untested_identity_is_in_the_verdict(models, cal, new):
    product = nirx.Product(models, cal.nir.plsda("kind"))
    assert "identity model was not tested" in product.validate(new.drop_vars("kind")).verdict
    assert (
        "identity" in product.validate(new).table.index and "not tested" not in product.validate(new).verdict
    )


def test_the_version_changes_with_a_limit_or_a_model(product, models, new):
    def version(models, low):
        return nirx.Product(models, None, {"amount": (low, 8)}, name="Mix", pattern=product.pattern).version

    assert version(models, 4) == product.version == product.batch(new).table["version"][0]
    assert len({product.version, version(models, 5), version([models[0].adjust(new), models[1]], 4)}) == 3


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda cal, models: nirx.Product([]), "at least one model"),
        (lambda cal, models: nirx.Product(["fat.nc"]), "fitted model is needed"),
        (lambda cal, models: nirx.Product([*models, cal.nir.pls("amount")]), "Two models predict 'amount'"),
        (lambda cal, models: nirx.Product({"fat": models[0]}), "predicts 'amount'"),
        (lambda cal, models: nirx.Product([cal.nir.pls("amount", 3, cv=None)]), "no intervals"),
        (lambda cal, models: nirx.Product([cal.nir.pls(cal.amount.values)]), "name of its own"),
        (lambda cal, models: nirx.Product([cal.nir.pca(2)]), "predicts no values"),
        (lambda cal, models: nirx.Product(models, cal.nir.pca(2)), "must name classes"),
        (lambda cal, models: nirx.Product(models, cal.nir.plsda("kind"), expected="x"), "'poor', 'rich'"),
        (lambda cal, models: nirx.Product(models, specification={"Amount": (1, 2)}), "'amount', 'other'"),
        (lambda cal, models: nirx.Product(models, specification={"amount": (8, 4)}), "lower and then"),
        (lambda cal, models: nirx.Product(models, specification={"amount": (np.nan, 4)}), "lower and then"),
        (lambda cal, models: nirx.Product(models, specification={"amount": 4}), "lower and then"),
        (lambda cal, models: nirx.Product(models, units={"amount": "g/kg"}), "does not convert"),
        (lambda cal, models: nirx.Product(models, pattern="{lot}_*"), "which part"),
        (lambda cal, models: nirx.Product(models).predict("today/"), "product.batch"),
        (lambda cal, models: nirx.Product(models).predict(cal.where(cal.wavelength != 1140)), "missing"),
    ],
)
def test_refusals(cal, models, make, words):
    with pytest.raises(NirxError, match=words):
        make(cal, models)
