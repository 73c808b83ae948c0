"""Each step against SciPy, NumPy or its definition."""

import numpy as np
import pybaselines
import pytest
from scipy import signal, stats
from sklearn import preprocessing

import nirx
from nirx import NirxError


@pytest.fixture
def da(meat):
    return meat[:12]


def test_snv(da):
    np.testing.assert_allclose(da.nir.snv(), stats.zscore(da.values, axis=1, ddof=1), atol=1e-11)


@pytest.mark.parametrize("given", [False, True])
def test_msc(da, meat, given):
    reference = meat[50] if given else da.mean("sample")
    lines = [np.polyfit(reference, x, 1) for x in da.values]
    expected = [(x - a) / b for x, (b, a) in zip(da.values, lines)]
    np.testing.assert_allclose(da.nir.msc(reference[::-1] if given else None), expected, rtol=1e-10)


def test_emsc(da):
    baseline = np.vander(np.linspace(-1, 1, 100), 3)
    fit = np.linalg.lstsq(np.column_stack([da.values.mean(axis=0), baseline]), da.values.T)[0]
    np.testing.assert_allclose(da.nir.emsc(), ((da.values.T - baseline @ fit[1:]) / fit[0]).T, rtol=1e-9)


@pytest.mark.parametrize(
    ("window", "order", "deriv"), [(5, 2, 0), (15, 2, 1), (15, 2, 2), (41, 4, 3), (99, 3, 1)]
)
def test_savgol(da, window, order, deriv):
    expected = signal.savgol_filter(da.values, window, order, deriv, delta=2.0)
    np.testing.assert_allclose(
        da.nir.savgol(window, order, deriv), expected, atol=1e-9 * np.abs(expected).max()
    )


def test_savgol_on_an_uneven_axis_is_exact_for_a_parabola():
    x = 1e7 / np.arange(1100, 2500, 10.0)
    slope = nirx.spectra((x / 1000) ** 2, wavenumber=x).nir.savgol(7, deriv=1)
    np.testing.assert_allclose(slope, 2 * x / 1e6, rtol=1e-8)


def test_detrend_offset_and_center(da):
    X, x = da.values, da.wavelength.values
    np.testing.assert_allclose(da.nir.detrend(1), signal.detrend(X), atol=1e-12)
    np.testing.assert_allclose(
        da.nir.detrend(), [y - np.polyval(np.polyfit(x, y, 2), x) for y in X], atol=1e-9
    )
    np.testing.assert_allclose(da.nir.remove_offset(), da - da.min("wavelength"))
    np.testing.assert_allclose(da.nir.remove_offset("first"), X - X[:, :1])
    np.testing.assert_allclose(da.nir.center(), preprocessing.scale(X, with_std=False), atol=1e-12)


def test_normalize(da):
    X = da.values
    expected = {
        "vector": preprocessing.normalize(X),
        "minmax": preprocessing.minmax_scale(X, axis=1),
        "mean": X / X.mean(axis=1, keepdims=True),
        "range": X / np.ptp(X, axis=1, keepdims=True),
        "area": X / np.trapezoid(X, da.wavelength)[:, None],
    }
    for kind, values in expected.items():
        np.testing.assert_allclose(da.nir.normalize(kind), values, atol=1e-12)


def test_baseline(da):
    expected = da.values[3] - pybaselines.Baseline(da.wavelength.values).arpls(da.values[3], lam=1e4)[0]
    np.testing.assert_allclose(da.nir.baseline("arpls", lam=1e4)[3], expected, atol=1e-9)


def test_bands_include_both_ends_in_either_order(da):
    assert da.nir.select_bands((904, 900), (1000, 1002)).wavelength.values.tolist() == [
        900,
        902,
        904,
        1000,
        1002,
    ]
    assert da.nir.select_bands([(900, 904), (902, 906)]).sizes["wavelength"] == 4


def test_resample(da):
    x = np.arange(851, 1040, 3.0)
    np.testing.assert_allclose(da[0].nir.resample(x, "linear"), np.interp(x, da.wavelength, da[0]))
    cubic = nirx.spectra((da.wavelength.values / 900) ** 3, da.wavelength)
    np.testing.assert_allclose(cubic.nir.resample(x), (x / 900) ** 3)


def test_conversions(da):
    converted = da.nir.to_wavenumber()
    np.testing.assert_allclose(converted.sel(wavenumber=1e4), da.sel(wavelength=1000))
    np.testing.assert_allclose(converted.nir.to_wavelength().wavelength, da.wavelength)
    for kind, value in {"reflectance": 0.1, "transmittance_percent": 10, "kubelka_munk": 0.81 / 0.2}.items():
        np.testing.assert_allclose(nirx.spectra([value], [1000], signal=kind).nir.to_absorbance(), 1)


def test_large_tables_are_treated_in_blocks_alike():
    X = np.random.default_rng(0).random((3000, 800), dtype=np.float32)
    np.testing.assert_allclose(
        nirx.spectra(X).nir.snv(), stats.zscore(X.astype(float), axis=1, ddof=1), atol=1e-10
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda da: da.nir.savgol(8), "odd.*7 or 9"),
        (lambda da: da.nir.savgol(101), "wider than the 100 channels.*smaller"),
        (lambda da: da.nir.savgol(7, deriv=3), "Raise order"),
        (lambda da: da.nir.select_bands((1200, 1300)), "850 to 1048 nm"),
        (lambda da: da.nir.select_bands(900), "pair of numbers"),
        (lambda da: da.nir.resample([800, 900]), "no data around 800"),
        (lambda da: da.nir.normalize("unit"), "'vector'"),
        (lambda da: da.rename(wavelength="channel").nir.to_wavenumber(), "unit="),
        (lambda da: da.drop_attrs().nir.to_absorbance(), "signal="),
        (lambda da: da.rename(wavelength="x").nir.snv(), "rename"),
    ],
)
def test_refusals(da, call, message):
    with pytest.raises(NirxError, match=message):
        call(da)
