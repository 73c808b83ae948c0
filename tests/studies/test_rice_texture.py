import numpy as np
import pandas as pd
import pytest

from nirx import NirxError, SimulatedSpectrometer
from nirx.models.model import inside
from nirx.simulate import truth
from nirx.studies import rice_texture as study
from nirx.studies.rice_texture import paper, routes, second_look

QUICK = {"hidden": [(3,)], "restarts": 2, "regions": 2}


@pytest.fixture(scope="module")
def report():
    return study.run()


def test_gives_every_table_and_figure_and_calls_them_simulated(report, says_simulated):
    lengths = {name: len(report[name]) for name in ("Table 1", "Table 2", "Table 3", "PLS", "Networks")}
    assert lengths == {"Table 1": 40, "Table 2": 32, "Table 3": 20, "PLS": 160, "Networks": 24}
    assert {"Figure 1", "Figure 2"} <= set(report.figures)
    assert report["Table 3"].loc[("kdml", "hardness"), ("published", "r²")] == 0.85
    assert says_simulated(report) == {True}


def test_follows_the_protocol(report):
    assert report["Table 1"]["simulated", "n"]["processed", "hardness"].tolist() == [42, 18]
    assert report["Table 2"]["simulated", "n"].tolist() == [150, 38] * 16
    assert "both sides" in repr(report)
    precision = report["Scan precision"].xs("SD", axis=1, level=1)
    assert precision.simulated.tolist() == pytest.approx(precision.published.tolist(), rel=0.15)
    row = report["Table 3"]["simulated"].loc["processed", "hardness"]
    model = report.models["OPUS", "processed", "hardness"]
    assert pytest.approx(model.rmsec * np.sqrt(42 / (42 - row["rank"] - 1))) == row.RMSEE


def test_the_best_network_is_chosen_without_the_test_set(report):
    sizes = report["Networks"]["simulated"].xs(("hardness", "Kennard-Stone", "smoothing + SNV"))
    chosen, best = sizes.loc[sizes["R² cal"].idxmax()], report["Best network"]["simulated"].iloc[0]
    assert (best.hidden, best["r²"]) == (chosen.name, pytest.approx(chosen[routes.ON_CALIBRATION]))
    scores = pd.DataFrame({"R² cal": [0.9, 0.5, 0.7], "r²": [0.1, 0.6, 0.3]})
    assert list(routes.best_of(scores).values()) == [0.9, 0.3, 0.1, 0.6]


def test_finds_nothing_without_the_effect():
    def mean_r2(target, seed):
        rice = study.simulate(seed, effect=0)[:, ::5].drop_vars("group")
        water = truth(study.specimens(seed, effect=0)).water[rice.specimen.values].to_numpy()
        found = study.run(rice.assign_coords(water=("sample", water)), target=target, group="brand", **QUICK)
        columns = {"PLS": "r²", "Table 3": "r²", "Networks": "r², median"}
        return [found[name]["simulated", column].mean() for name, column in columns.items()]

    # A test set has only nine brands, so one simulation says little.
    assert np.mean([mean_r2("hardness", seed) for seed in range(3)], axis=0).max() < 0.05
    assert min(mean_r2("water", 0)) > 0.5  # the same models do find what is there


def test_takes_any_spectrometer():
    found = study.run(spectrometer=SimulatedSpectrometer("foss_6500"), target="hardness", **QUICK)
    assert inside(found.models["network", "hardness"]).X.shape == (150, 701)
    assert not any("published" in table for table in found.tables.values())


def test_runs_on_corn_and_keeps_its_specimens_together(corn):
    found = study.run(corn[:, ::4], target=["starch", "protein"], by="instrument", **QUICK)
    assert found["Table 2"]["computed", "n"].tolist() == [192, 48] * 8
    assert found["Table 3"].index.unique("samples").tolist() == ["m5", "mp5", "mp6", "all"]
    assert found["Table 3"]["computed", "r²"]["m5"].min() > 0.85
    assert "Ceilings" not in found.tables
    assert "both sides" not in repr(found)


def test_runs_in_full_on_tecator(meat, says_simulated):
    found = study.run(meat, target="fat", by="set", full=True, repeatability={"fat": 0.3}, **QUICK)
    assert len(found["Networks"]) == 4 * 10
    assert found.to_dataframe()["computed", "r²"].min() > 0.9
    assert found["Ceilings"]["computed", "highest R²"].item() == pytest.approx(
        1 - 0.09 / meat.fat.values.var(ddof=1)
    )
    assert any("Figure 2" in note for note in found.notes)
    assert says_simulated(found) == {False}


def test_leaves_out_a_pretreatment_that_cannot_work(meat):
    found = study.run(meat[::3].nir.snv(), target="fat", **QUICK)
    assert len(found["PLS"]) == 4 * 9
    assert any("'mean normalisation' is left out" in note for note in found.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "target="),
        ({"target": "fat", "repeatability": 0.3}, "dict"),
        ({"target": "fat", "hidden": []}, "layers"),
        ({"target": "fat", "hidden": (5, 10)}, "layers"),
        ({"target": "fat", "group": "batch"}, "batch"),
    ],
)
def test_refuses_what_it_cannot_run(meat, options, message):
    with pytest.raises(NirxError, match=message):
        study.run(meat, **options)


def test_spread_repeats_the_headlines_of_a_run(report):
    found = study.spread([0])["simulated", "mean"]
    assert found["OPUS, hardness of kdml"] == pytest.approx(
        report["Table 3"]["simulated", "r²"]["kdml", "hardness"]
    )
    assert found["network chosen on calibration"] == pytest.approx(
        report["Best network"]["simulated", "r²"].item()
    )


def test_the_ceiling_is_uncertain():
    table = second_look.ceilings()["implied"]
    assert table["95% to"]["hardness"] == pytest.approx(1 - (1.31 / 3.27) ** 2 * 4 / 11.143, abs=1e-4)
    assert table["by reproducibility"]["adhesiveness"] < 0
    many = second_look.ceilings(10**8)["implied", "95% from"]
    assert many.tolist() == pytest.approx(paper.PRECISION["highest R²"].tolist(), abs=1e-3)


def test_leaks_find_something_where_there_is_nothing():
    table = second_look.mean_leaks(range(2), effect=0)["simulated"]
    assert table.twins["nothing"][["interval", "sorted"]].tolist() == [1, 0]
    assert not table.twins.drop("nothing").any()
    assert table["chosen on test"]["nothing", "interval"] > 0.3
    assert table["median network"]["brand"].mean() < 0
