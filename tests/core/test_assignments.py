import numpy as np
import pytest

from nirx import NirxError
from nirx.core.assignments import band_assignments


@pytest.mark.parametrize(
    ("band", "unit", "bond", "constituent"),
    [
        ((1920, 1960), "nm", "O-H", "water"),
        ((2160, 2190), "nm", "N-H", "protein"),
        ((1720, 1765), "nm", "C-H", "lipid"),
        ((5210, 5100), "cm-1", "O-H", "water"),
        ((1735, 1750), "cm-1", "C=O", "lipid"),
        ((2100, 2100), "nm", "O-H", "starch"),
    ],
)
def test_well_known_bands_come_first(band, unit, bond, constituent):
    best = band_assignments(band, unit).iloc[0]
    assert best.bond == bond
    assert constituent in best.constituents


def test_both_units_describe_the_same_bands():
    nm, wavenumber = band_assignments(), band_assignments(unit="cm-1")
    assert (nm.low < nm.high).all()
    np.testing.assert_allclose(np.sort(1e7 / nm.high), wavenumber.low, atol=0.51)


def test_matches_touch_the_band_and_are_sorted():
    found = band_assignments((1400, 1470))
    assert found.match[0] == 1
    assert found.match.is_monotonic_decreasing
    assert ((found.high >= 1400) & (found.low <= 1470)).all()
    assert band_assignments((400, 500)).empty


def test_overtones_lie_just_below_multiples_of_the_fundamental():
    table = band_assignments(unit="cm-1").query("bond == 'C-H'")
    centre = (table.low + table.high) / 2
    fundamental = centre[table.vibration == "asymmetric stretch"].item()
    for multiple, name in enumerate(["first", "second", "third"], start=2):
        ratio = centre[table.vibration.str.startswith(name)].mean() / (multiple * fundamental)
        assert 0.9 < ratio < 1


@pytest.mark.parametrize("band", [1450, (1, 2, 3), ("a", "b"), (np.nan, 2)])
def test_a_faulty_band_is_refused(band):
    with pytest.raises(NirxError, match="two numbers"):
        band_assignments(band)


def test_an_unknown_unit_is_refused():
    with pytest.raises(NirxError, match="cm-1"):
        band_assignments(unit="um")
