import numpy as np
import pytest

from nirx import NirxError, SimulatedSpectrometer
from nirx.models.model import inside
from nirx.studies import irradiated_rice as study
from nirx.studies.irradiated_rice import paper, protocol, second_look


@pytest.fixture(scope="module")
def flours():
    return study.simulate()


@pytest.fixture(scope="module")
def report():
    return study.run()


def test_gives_every_table_and_figure_and_calls_them_simulated(report, says_simulated):
    assert {"Table 1", "Table 2", "Table 3", "Table 4"} <= set(report.tables)
    assert {"Figure 1", "Figure 2", "Figure 3", "Grid"} <= set(report.figures)
    assert says_simulated(report) == {True}


def test_follows_the_protocol(report, flours):
    assert report["Table 1"]["simulated", "n"].tolist() == [260, 60, 320] * 2
    assert report["Table 4"]["simulated", "n"].tolist() == [12] * 10
    cal, test = flours["mir"].nir.split("random", 60, stratify="dose")
    by_hand = cal.nir.savgol(7).nir.msc().nir.pls("protein", cv="loo", rule="min").evaluate(test)
    assert report["Table 2"].loc[("protein", "mir"), ("simulated", "RMSEP")] == pytest.approx(by_hand.rmsep)
    saved = report.models["bands + LS-SVM", "protein", "mir"]
    assert report["Table 3"].loc[("protein", "mir"), ("simulated", "r")] == pytest.approx(
        saved.evaluate(test).r
    )
    assert saved.surface.shape == (10, 10)


def test_the_fine_grid_lies_between_the_neighbours_of_the_best():
    grid = np.array([1.0, 10, 100, 1000])
    assert protocol.around(grid, 100)[[0, -1]] == pytest.approx([10, 1000])
    assert protocol.around(grid, 1)[[0, -1]] == pytest.approx([1, 10])


def test_published_figures_stand_only_beside_the_papers_design_and_settings(report, flours):
    assert report.to_dataframe()["published", "r"].tolist() == [0.913, 0.894, 0.897, 0.932, 0.946, 0.974]
    nir = {"nir": flours["nir"]}
    assert study.run(nir, target="starch").to_dataframe()["published", "r"].tolist() == [0.913, 0.946]
    for other in (study.run(nir, target="starch", window=21), study.run({"nir": flours["nir"][::2]})):
        assert not any("published" in table for table in other.tables.values())


def test_finds_nothing_without_the_effect(report):
    assert report.to_dataframe()["simulated", "r"]["PLS"].min() > 0.8
    empty = study.run(study.simulate(effect=0))
    assert abs(empty.to_dataframe()["simulated", "r"]).max() < 0.35  # r from 60 flours has an SD of 0.13
    assert "published" not in empty.to_dataframe()


def test_takes_any_spectrometer():
    class Handheld:
        inner = SimulatedSpectrometer()

        def scan(self, specimen):
            return self.inner.scan(specimen)[:, ::10]

    found = study.run(spectrometer=Handheld(), target="protein")
    assert inside(found.models["PLS", "protein", "spectra"]).X.shape == (260, 71)
    assert found.to_dataframe()["simulated", "r"]["PLS"].item() > 0.8


def test_runs_on_corn(corn):
    found = study.run(corn[corn.instrument == "m5"], target=["starch", "protein"])
    assert found["Table 1"]["computed", "n"].tolist() == [65, 15, 80] * 2
    assert found["Table 2"]["computed", "r"].min() > 0.95
    assert not any("published" in table for table in found.tables.values())
    with pytest.raises(NirxError, match="Table 3"):
        found["Table 4"]
    assert any("Table 4 is left out" in note for note in found.notes)


def test_keeps_corn_of_three_instruments_together(corn):
    found = study.run(corn, target="protein", by="instrument", ranges=[(1500, 2400)])
    assert found["Table 4"]["computed", "n"].tolist() == [15, 15, 15]
    model = found.models["PLS", "protein", "spectra"]
    assert (model.calibration.n_specimens, inside(model).X.shape[1]) == (65, 451)


def test_runs_on_tecator_with_missing_values(meat, says_simulated):
    patchy = meat.assign_coords(fat=meat.fat.where(np.arange(215) >= 15))
    found = study.run(patchy.drop_vars("sample").T, target="fat")
    assert found["Table 1"].loc[("fat", "all"), ("computed", "n")] == 200
    assert found.to_dataframe()["computed", "r"].min() > 0.95
    assert says_simulated(found) == {False}


def test_users_text_stays_text(meat):
    odd = meat.assign_coords({"<b>fat": meat.fat, "<i>": ("sample", ["<u>", "x"] * 107 + ["x"])})
    html = study.run({"<s>": odd}, target="<b>fat", by="<i>")._repr_html_()
    assert "&lt;u&gt;" in html
    assert not any(tag in html for tag in ("<b>", "<i>", "<u>", "<s>"))


def test_refuses_what_it_cannot_run(meat):
    for spectra, options, message in [
        (meat.values, {}, "nirx.read"),
        (meat.drop_vars("protein"), {}, "target="),
        (meat.assign_coords(sample=np.arange(215) // 2), {}, "specimen"),
        (meat, {"target": "set"}, "not numbers"),
        (meat, {"by": "fat"}, "at most 12"),
        (meat, {"spectrometer": SimulatedSpectrometer()}, "not both"),
        ({"a": meat, "b": meat[1:]}, {}, "different samples"),
        ({"a": meat}, {"ranges": {"b": (900, 950)}}, "regions are"),
    ]:
        with pytest.raises(NirxError, match=message):
            study.run(spectra, **options)


def test_spread_comes_from_runs(report):
    table, first = study.spread([0, 1])["simulated"], report.to_dataframe()["simulated", "r"]
    assert (np.isclose(table.lowest, first) ^ np.isclose(table.highest, first)).all()
    with pytest.raises(NirxError, match="range"):
        study.spread(10)


def test_the_floor_is_the_error_of_the_best_line():
    random = np.random.default_rng(0)
    r, sd = paper.TABLE_2["r"].iloc[0], paper.TABLE_1["SD"]["starch", "prediction"]
    _, y, other = np.linalg.qr(np.column_stack([np.ones(60), random.normal(size=(60, 2))]))[0].T
    y, predicted = y * sd * np.sqrt(59), r * y + np.sqrt(1 - r**2) * other
    errors = y - np.polyval(np.polyfit(predicted, y, 1), predicted)
    assert second_look.floors()["implied", "floor"].iloc[0] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_random_bands_are_as_wide_as_those_of_ica(flours, report):
    table = second_look.other_bands(flours["nir"], n_random=3)["simulated"]
    assert table.channels.drop("all", level="bands").nunique() == 1
    assert table.r["LS-SVM", "ICA"] == pytest.approx(report["Table 3"]["simulated", "r"].iloc[0])
    assert table.RMSEP["LS-SVM", "random, the best"] < table.RMSEP["LS-SVM", "random, the worst"]


def test_an_unseen_type_shows_its_own_bias(flours):
    nir = flours["nir"][::2, ::4]
    shifted = nir.assign_coords(starch=nir.starch + 5 * (nir.rice_type == "Yue you"))
    assert second_look.unseen(shifted)["simulated", "bias, PLS"]["Yue you"] == pytest.approx(5, abs=0.7)
