import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from nirx import NirxError
from nirx.simulate import RICE_FLOUR, Laboratory, Material, SimulatedSpectrometer, image, samples, truth


def test_specimens_follow_their_material():
    table = truth(RICE_FLOUR.draw(1000))
    assert table.sum(axis=1).to_numpy() == pytest.approx(100)
    for name, (mean, sd) in RICE_FLOUR.composition.items():
        assert table[name].mean() == pytest.approx(mean, abs=0.12 * sd)
        assert table[name].std() == pytest.approx(sd, rel=0.1)


def test_two_draws_share_no_name():
    assert truth(RICE_FLOUR.draw(5, seed=0)).index.intersection(truth(RICE_FLOUR.draw(5, seed=1)).index).empty


def test_the_laboratory_errs_independently_and_leaves_specimens_alone():
    flours = RICE_FLOUR.draw(1000)
    table = truth(flours)
    errors = [one.labels["water"] for one in Laboratory({"water": 0.2}).analyse(flours)] - table.water
    assert errors.std() == pytest.approx(0.2, rel=0.1)
    assert table.corrwith(errors).abs().max() < 0.12
    assert flours[0].labels == {}


def test_samples_are_the_same_specimens_on_any_unit():
    first, second = (samples(10, spectrometer=SimulatedSpectrometer(serial=n), repeats=2) for n in (0, 1))
    assert first.coords.equals(second.coords)
    assert np.unique(first.specimen).size == 10
    assert not np.allclose(first, second)


def test_samples_take_the_laboratory_error_given():
    flours = samples(5, errors={"protein": 0})
    assert np.array_equal(flours.protein, flours.true_protein)
    assert not np.array_equal(flours.water, flours.true_water)


def test_a_calibration_recovers_the_map_of_an_image():
    flours, cube = samples(120), image((12, 15))
    assert cube.dims == ("y", "x", "wavelength")
    assert cube.attrs["simulated"] == "yes"
    model = PLSRegression(12, scale=False).fit(flours.values, flours.protein.values)
    found = model.predict(cube.values.reshape(180, -1)).reshape(12, 15)
    assert (cube.true_protein - found).std() < 0.3 * cube.true_protein.std()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Material("m", {"fat": (1, 0)}, "water"), "lipid"),
        (lambda: Material("m", {"lipid": 3}, "water"), "mean, standard deviation"),
        (lambda: Material("m", {"lipid": (70, 1), "protein": (40, 1)}, "water"), "110"),
        (lambda: Material("m", {"water": (70, 1)}, "water"), "balance"),
        (lambda: RICE_FLOUR.specimen(protein=-1), "protein"),
        (lambda: RICE_FLOUR.specimen().shifted(fat=1), "lipid"),
        (lambda: RICE_FLOUR.draw(0), "at least 1"),
        (lambda: samples(3, errors={"ash": 1}), "protein"),
        (lambda: image(10), "rows, columns"),
    ],
)
def test_impossible_materials_are_refused(call, message):
    with pytest.raises(NirxError, match=message):
        call()
