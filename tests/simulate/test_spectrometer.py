import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from nirx import NirxError
from nirx.simulate import (
    BROWN_RICE,
    INSTRUMENTS,
    RICE_FLOUR,
    Band,
    Constituent,
    Instrument,
    Material,
    SimulatedSpectrometer,
    physics,
    scan_all,
)

FLOUR = RICE_FLOUR.specimen()
IDEAL = {"noise": 0, "scatter": 0, "repacking": 0, "drift": 0}


def ideal(instrument="foss_6500", **settings):
    return SimulatedSpectrometer(instrument, **IDEAL | settings)


def spread(spectrometer, specimens=(FLOUR,) * 60):
    return float(scan_all(spectrometer, specimens).std("sample").mean())


@pytest.mark.parametrize(
    ("name", "axis", "ends", "step"),
    [
        ("foss_6500", "wavelength", [1100, 2500], 2),
        ("jasco_4100", "wavenumber", [400, 4000], 1.929),
        ("bruker_tensor_37", "wavenumber", [4000, 12000], 1.929),
        ("bruker_ft_nir", "wavenumber", [4000, 12500], 7.713),
    ],
)
def test_presets_have_their_grids_and_say_that_they_are_simulated(name, axis, ends, step):
    scan = SimulatedSpectrometer(name).scan(FLOUR)
    assert scan[axis].values[[0, -1]].tolist() == ends
    assert np.diff(scan[axis]) == pytest.approx(step, abs=1e-3)
    assert scan.attrs == {"signal": "absorbance", "simulated": "yes"}


def test_the_seed_decides_the_spectrum():
    first, again, other = (SimulatedSpectrometer(seed=seed).scan(FLOUR) for seed in (1, 1, 2))
    xr.testing.assert_identical(first, again)
    assert not np.array_equal(first, other)


def test_noise_falls_as_the_root_of_the_number_of_scans():
    few, many = (spread(ideal(noise=1, scans=scans, seed=scans)) for scans in (4, 64))
    assert few / many == pytest.approx(4, rel=0.03)


@pytest.mark.parametrize("effect", IDEAL)
def test_each_effect_can_be_turned_off_and_up(effect):
    specimens = [replace(one, composition=FLOUR.composition) for one in RICE_FLOUR.draw(40)]
    regular = replace(RICE_FLOUR, irregularity=0)
    specimens = [replace(one, material=regular) for one in specimens]
    off, usual, doubled = (spread(ideal(**{effect: amount}), specimens) for amount in (0, 1, 2))
    assert off < 1e-12
    assert doubled / usual == pytest.approx(2, rel=0.05)


def test_a_packed_cup_is_not_repacked():
    assert spread(ideal(repacking=1), [replace(FLOUR, packing=1)] * 5) < 1e-12
    assert spread(ideal(repacking=1), [replace(FLOUR, packing=n) for n in range(5)]) > 1e-3


def test_transmission_is_linear_in_concentration_and_reflection_is_not():
    def bend(instrument):
        low, middle, high = (ideal(instrument).measure(RICE_FLOUR.specimen(water=w)) for w in (0, 20, 40))
        return np.abs((low + high) / 2 - middle).max()

    assert bend("jasco_4100") < 1e-12
    assert bend("foss_6500") > 0.02


def test_reflection_inverts_the_kubelka_munk_function():
    ratio = np.array([0.01, 0.5, 20])
    reflectance = 10 ** -physics.reflection(ratio, np.ones(3), surface=0)
    assert (1 - reflectance) ** 2 / (2 * reflectance) == pytest.approx(ratio)


def test_pure_spectra_explain_a_change_of_composition():
    spectrometer = ideal("jasco_4100")
    pure = spectrometer.pure_spectra()
    change = spectrometer.measure(FLOUR.shifted(protein=5)) - spectrometer.measure(FLOUR)
    expected = 0.05 * (pure.sel(sample="protein") - pure.sel(sample="amylopectin"))
    assert change == pytest.approx(expected.values)


def test_coarse_particles_deepen_the_bands():
    fine, coarse = (ideal(scatter=1).measure(replace(FLOUR, size=size)) for size in (1, 2))
    assert np.ptp(coarse) > 1.2 * np.ptp(fine)


def test_warmth_moves_only_water_and_to_shorter_wavelengths():
    cool, warm = (ideal(temperature=degrees).pure_spectra() for degrees in (20, 50))
    shift = (warm.idxmax("wavelength") - cool.idxmax("wavelength")).sel(sample="water")
    assert -16 <= shift <= -8
    xr.testing.assert_equal(cool.drop_sel(sample="water"), warm.drop_sel(sample="water"))


def test_drift_grows_with_the_days():
    new, month, later = (ideal(drift=1, day=day) for day in (0, 100, 300))
    start, *means = (scan_all(one, [FLOUR] * 100).mean() for one in (new, month, later))
    assert float((means[1] - start) / (means[0] - start)) == pytest.approx(3, rel=0.1)
    assert np.array_equal(ideal(day=300).measure(FLOUR), ideal().measure(FLOUR))


def test_a_second_unit_differs_in_the_same_way_whatever_the_seed():
    second = ideal(serial=1).measure(FLOUR)
    assert 0.005 < np.abs(second - ideal().measure(FLOUR)).max() < 0.1
    assert np.array_equal(second, ideal(serial=1, seed=5).measure(FLOUR))


def test_the_line_shape_widens_a_band_and_keeps_its_area():
    dye = Constituent("dye", [Band(1500, 6, 1, unit="cm-1")])
    material = Material("dyed", {"dye": (1, 0)}, balance="water", constituents=[dye])
    sharp, blunt = (
        ideal(Instrument("test", 1400, 1600, 401, width, "cm-1")).pure_spectra(material).sel(sample="dye")
        for width in (0.01, 8)
    )
    assert float(blunt.max()) == pytest.approx(6 / 10)
    assert float(blunt.sum()) == pytest.approx(float(sharp.sum()))


@pytest.mark.parametrize("peak", [10013, 8262, 6781, 6333, 5763, 5608, 5161])
def test_brown_rice_has_the_published_bands(peak):
    spectrum = ideal("bruker_ft_nir").scan(BROWN_RICE.specimen())[0]
    curvature = spectrum.differentiate("wavenumber").differentiate("wavenumber")
    assert curvature.sel(wavenumber=peak, method="nearest") < 0


def test_flour_resembles_measured_corn(shared):
    corn = pd.read_csv(shared / "data" / "corn.csv").loc[:, "1100":].mean().to_numpy()
    flour = ideal().measure(FLOUR)[:-1]
    assert np.corrcoef(corn, flour)[0, 1] > 0.99
    assert np.corrcoef(np.diff(corn), np.diff(flour))[0, 1] > 0.9
    assert np.abs(corn - flour).max() < 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SimulatedSpectrometer("foss"), "foss_6500"),
        (lambda: SimulatedSpectrometer(scans=0), "scans"),
        (lambda: SimulatedSpectrometer(noise=-1), "noise"),
        (lambda: SimulatedSpectrometer(seed=None), "seed"),
        (lambda: SimulatedSpectrometer(temperature=298), "0 to 100"),
        (lambda: SimulatedSpectrometer().scan("rice"), "specimen()"),
        (lambda: replace(INSTRUMENTS["foss_6500"], low=3000), "below"),
        (lambda: Band(1500, 0, 1), "width"),
        (lambda: Constituent("dye", [(1500, 5, 1)]), "Band"),
    ],
)
def test_bad_settings_are_refused(call, message):
    with pytest.raises(NirxError, match=message):
        call()


def test_importing_does_not_load_scipy():
    # An older xarray loads SciPy itself.
    code = "import sys, xarray; before = set(sys.modules); import nirx.simulate\n"
    code += "print({'scipy', 'sklearn', 'holoviews'} & set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
