"""Replicates under unrelated ids. Real spectra, with simulated second scans where a set has none."""

import numpy as np
import pytest
from scipy.stats import binom

import nirx
from nirx import NirxWarning, Recipe
from nirx.models.model import inside
from nirx.models.overlap import twins_within
from nirx.numerics.twins import CHANCE, beyond_chance

RECIPES = [Recipe(), Recipe().savgol(15, deriv=2).snv(), Recipe().msc()]


def again(spectra, scatter=0.01, noise=2e-4):
    random = np.random.default_rng(0)
    gain, offset = random.normal(0, scatter, (2, len(spectra), 1))
    other = spectra * (1 + gain) + offset + random.normal(0, noise, spectra.shape)
    return other.assign_coords(sample=[f"x{number}" for number in range(len(spectra))])


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("treated", [False, True])
def test_twins_fail_the_check_of_independence(meat, recipe, treated):
    model, test = meat[:120].nir.pls("fat", recipe=recipe), again(meat[:120:3])
    test = model.recipe.apply(test) if treated else test
    with pytest.warns(NirxWarning, match="learned from"):
        assert model.evaluate(test.T).n_overlapping >= 36
    with pytest.warns(NirxWarning, match="learned from"):
        assert not model.validate(test).passed


def test_the_new_specimens_among_twins_are_not_counted(mixtures):
    scans = mixtures(n=300)
    test = again(scans[:250])
    with pytest.warns(NirxWarning, match="learned from"):
        assert scans[100:].nir.pls("amount", 3).evaluate(test).n_overlapping == 150


def test_near_copies_are_noticed_among_classes(mixtures):
    scans = mixtures()
    with pytest.warns(NirxWarning, match="20 of 20"):
        scans.nir.plsda("kind").evaluate(again(scans[:20], scatter=0))


def test_real_replicates_are_noticed(real):
    oils = real("olive_oils").drop_vars("specimen")
    oils = oils.assign_coords(made_up=("sample", np.repeat(np.random.default_rng(0).uniform(0, 9, 60), 2)))
    with pytest.warns(NirxWarning, match="learned from"):
        oils[::2].nir.pls("made_up", 2).evaluate(oils[1::2])


@pytest.mark.parametrize(
    ("name", "verb", "target"),
    [
        ("tecator", "pls", "fat"),
        ("tecator", "pls", "protein"),
        ("gasoline", "pls", "octane"),
        ("barley", "pls", "protein"),
        ("soil", "pls", "carbon"),
        ("purees", "plsda", "fruit"),
        ("olive_oils", "plsda", "country"),
        ("fresh_meats", "plsda", "meat"),
    ],
)
def test_no_alarm_on_real_sets(real, name, verb, target):
    for method in ("kennard_stone", "duplex", "random"):
        cal, test = real(name).nir.split(method)
        model = getattr(cal.nir.snv().nir, verb)(target, 2, cv=None)
        assert not model.evaluate(test).n_overlapping
        assert not twins_within(inside(model).training).any()


def test_a_calibration_set_shows_its_own_twins(mixtures):
    scans = mixtures(replicates=2)
    nameless = scans.drop_vars("specimen").assign_coords(sample=np.arange(80))
    assert twins_within(inside(nameless.nir.pls("amount", 3)).training).mean() > 0.9
    assert not twins_within(inside(scans.nir.pls("amount", 3)).training).any()


def test_a_model_without_its_spectra_still_evaluates(meat, tmp_path):
    model = meat[:120].nir.pls("fat")
    model.save(tmp_path / "a.nc", spectra=False)
    test = again(meat[:40])
    with pytest.warns(NirxWarning):
        expected = model.evaluate(test).rmsep
    assert nirx.load_model(tmp_path / "a.nc").evaluate(test).rmsep == pytest.approx(expected)


def test_equal_chances_give_the_binomial_test():
    for count in range(31):
        expected = binom.sf(count - 1, 30, 0.1) < CHANCE
        assert beyond_chance(np.arange(30) < count, np.full(30, 0.1)) == expected
