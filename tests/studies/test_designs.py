"""The simulated studies against the papers' inputs, and with the planted effect on and off."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from nirx import NirxError
from nirx.simulate import ReplaySpectrometer, SimulatedSpectrometer, truth
from nirx.studies import irradiated_rice, lotus_seeds, rice_texture

STUDIES = [irradiated_rice, lotus_seeds, rice_texture]
SEEDS = range(3)


@cache
def simulated(study, seed, effect=1.0):
    return study.simulate(seed, effect)


def labels(study, seeds):
    return pd.DataFrame([one.labels for seed in seeds for one in study.specimens(seed)])


def held_out(spectra, y, rank, group="specimen"):
    """Cross-validated PLS predictions after SNV, on every third channel for speed."""
    X = spectra.values[:, ::3]
    X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    folds = GroupKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(PLSRegression(rank, scale=False), X, y, groups=spectra[group].values, cv=folds)


def r2(spectra, target, rank, group="specimen"):
    y = spectra[target].values
    return 1 - np.mean((y - held_out(spectra, y, rank, group)) ** 2) / y.var()


def test_irradiated_rice_follows_the_design():
    nir, mir = simulated(irradiated_rice, 0).values()
    assert (nir.shape, mir.shape) == ((320, 701), (320, 1867))
    assert pd.crosstab(nir.rice_type.values, nir.dose.values).to_numpy().tolist() == [[16] * 5] * 4
    xr.testing.assert_identical(nir.starch, mir.starch)
    assert nir.attrs["simulated"] == mir.attrs["simulated"] == "yes"


def test_irradiated_rice_has_the_published_reference_values():
    table = labels(irradiated_rice, range(6))
    assert table.starch.mean() == pytest.approx(25.02, abs=0.12)
    assert table.protein.mean() == pytest.approx(8.23, abs=0.03)
    assert [table.starch.std(), table.protein.std()] == pytest.approx([1.52, 0.36], rel=0.06)
    assert table.starch.between(18.66, 28.13).mean() > 0.97
    assert table.groupby("dose").starch.mean().is_monotonic_decreasing


@pytest.mark.parametrize("region", ["nir", "mir"])
@pytest.mark.parametrize("target", ["starch", "protein"])
def test_pls_finds_starch_and_protein_only_with_the_effect(region, target):
    on, off = (
        np.mean([r2(simulated(irradiated_rice, seed, effect)[region], target, 14) for seed in SEEDS])
        for effect in (1, 0)
    )
    assert 0.65 < on < 0.92
    assert off < 0.02


def test_lotus_seeds_follow_the_design():
    kernels = simulated(lotus_seeds, 0)
    counts = pd.crosstab(kernels.origin.values, kernels.condition.values)
    assert kernels.shape == (285, 4148)
    assert counts.sum().to_dict() == {"dampened": 118, "regular": 167}
    assert counts.loc["Hunan"].tolist() == [21, 32]
    assert kernels.sample.values.tolist() == [one.name for one in lotus_seeds.specimens(0)]


def test_dampening_changes_composition_but_not_water():
    table = pd.concat([truth(lotus_seeds.specimens(seed)) for seed in SEEDS])
    means = table.groupby(labels(lotus_seeds, SEEDS).condition.to_numpy()).mean()
    change = means.loc["dampened"] - means.loc["regular"]
    assert abs(change.water) < 0.15
    assert change.sugars > 1


@pytest.mark.parametrize("seed", SEEDS)
def test_lotus_spectra_vary_as_the_paper_describes(seed):
    kernels = simulated(lotus_seeds, seed)
    used = kernels.sel(wavenumber=slice(4000, 9000))
    variances = np.linalg.svd((used - used.mean("sample")).values[:, ::10], compute_uv=False) ** 2
    assert variances[:2].sum() / variances.sum() == pytest.approx(0.93, abs=0.02)
    by_origin = {
        condition: float(part.groupby("origin").mean().std("origin").mean())
        for condition, part in used.groupby("condition")
    }
    assert by_origin["regular"] > by_origin["dampened"]
    drift = (kernels - kernels.sel(wavenumber=9000, method="nearest")).std("sample")
    assert drift[-1] > 2 * drift.sel(wavenumber=7600, method="nearest")


@pytest.mark.parametrize(("effect", "low", "high"), [(1, 0.72, 0.86), (0, 0.42, 0.6)])
def test_plsda_finds_dampening_only_with_the_effect(effect, low, high):
    accuracies = []
    for seed in SEEDS:
        kernels = simulated(lotus_seeds, seed, effect).sel(wavenumber=slice(4000, 9000))
        y = np.where(kernels.condition == "regular", 1.0, -1.0)
        accuracies.append(np.mean(np.sign(held_out(kernels, y, 5)) == y))
    assert low < np.mean(accuracies) < high  # calling every kernel regular scores 0.586


def test_rice_texture_follows_the_design():
    table = simulated(rice_texture, 0).hardness.to_dataframe(name="value")
    assert table.group.value_counts().to_dict() == {"kdml": 64, "other": 64, "processed": 60}
    assert table.groupby("specimen").hardness.agg(["size", "nunique"]).to_numpy().tolist() == [[2, 1]] * 94
    assert table.groupby("brand").specimen.nunique().tolist() == [2] * 47
    assert table.groupby(["soaking", "incubation"]).ngroups == 15


def test_rice_texture_has_the_published_reference_values():
    table = labels(rice_texture, range(20))
    true = pd.concat([truth(rice_texture.specimens(seed)) for seed in range(20)], ignore_index=True)
    published = {
        "hardness": (20.32, 3.27, 1.31),
        "toughness": (199.31, 34.0, 13.97),
        "stickiness": (-5.36, 1.13, 0.83),
        "adhesiveness": (-66.33, 9.97, 2.87),
    }
    for name, (mean, sd, repeatability) in published.items():
        assert table[name].mean() == pytest.approx(mean, abs=0.12 * sd)
        assert table[name].std() == pytest.approx(sd, rel=0.08)
        assert (table[name] - true[name]).std() == pytest.approx(repeatability, rel=0.06)


def test_rice_texture_has_the_published_scan_repeatability():
    scans = xr.concat([rice_texture.simulate(seed, average=False) for seed in SEEDS], "sample")
    spread = scans.values.reshape(-1, 2, scans.shape[1]).std(axis=1, ddof=1).mean(axis=1)
    processed = scans.group.values[::2] == "processed"
    assert [spread[processed].mean(), spread[~processed].mean()] == pytest.approx([0.00154, 0.0008], rel=0.12)


@pytest.mark.parametrize(("effect", "low", "high"), [(1, 0.15, 0.6), (0, -1, 0)])
def test_pls_finds_the_hardness_of_new_brands_only_with_the_effect(effect, low, high):
    scores = [r2(simulated(rice_texture, seed, effect), "hardness", 7, "brand") for seed in range(8)]
    assert low < np.mean(scores) < high


def test_the_same_seed_gives_the_same_study():
    xr.testing.assert_identical(rice_texture.simulate(0), simulated(rice_texture, 0))
    xr.testing.assert_identical(lotus_seeds.simulate(0), simulated(lotus_seeds, 0))
    xr.testing.assert_identical(irradiated_rice.simulate(0)["mir"], simulated(irradiated_rice, 0)["mir"])


def test_a_study_takes_any_spectrometer():
    kernels = simulated(lotus_seeds, 0)[:, :50]
    xr.testing.assert_allclose(lotus_seeds.simulate(0, spectrometer=ReplaySpectrometer(kernels)), kernels)
    assert rice_texture.simulate(spectrometer=SimulatedSpectrometer()).sizes["wavelength"] == 701
    assert irradiated_rice.simulate(nir=SimulatedSpectrometer("bruker_ft_nir"))["nir"].shape == (320, 1103)


@pytest.mark.parametrize("study", STUDIES)
def test_an_unknown_is_new_but_of_the_same_population(study):
    known = truth(study.specimens(0))
    unknowns = truth(study.unknown(seed) for seed in range(8))
    assert len(unknowns) == 8
    assert not unknowns.water.isin(known.water).any()
    assert unknowns.index.intersection(known.index).empty
    assert ((unknowns.mean() - known.mean()).abs() < 1.5 * known.std()).all()


@pytest.mark.parametrize("study", STUDIES)
def test_assumptions_are_listed_and_a_bad_effect_is_refused(study):
    assert study.assumptions().basis.str.contains("as good as published").any()
    with pytest.raises(NirxError, match="effect"):
        study.simulate(effect=-1)
