"""Each search against plain loops; planted bands are found, and shuffled targets are not."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import cross_val_predict

import nirx
from nirx import NirxError
from nirx.selection import optimize


def planted(n=60, seed=0, shuffle=False):
    """Noise, with the target showing only between 1200 and 1220 nm."""
    random, x = np.random.default_rng(seed), 1100 + 2.0 * np.arange(120)
    y = random.normal(size=n)
    X = random.normal(size=(n, 120)) + 1.5 * y[:, None] * ((x >= 1200) & (x <= 1220)) + 5 * np.sin(x / 30)
    y = random.permutation(y) if shuffle else y
    return nirx.spectra(X, x, y=y, kind=np.where(y > np.median(y), "high", "low"))


@pytest.mark.parametrize("target", ["amount", "kind"])
def test_moving_window_against_a_loop(mixtures, target):
    da = mixtures(30, 150)
    y = da.amount.values if target == "amount" else np.where(da.kind == "rich", 1.0, -1.0)
    found = da.nir.moving_window(target, width=9, max_components=3).rmse
    assert found.shape == (142, 3)
    for start in (0, 57, 63, 64, 141):
        X = da.values[:, start : start + 9]
        fits = (PLSRegression(rank, scale=False).fit(X, y).predict(X) for rank in (1, 2, 3))
        expected = [np.sqrt(np.mean((y - fit) ** 2)) for fit in fits]
        np.testing.assert_allclose(found.sel(wavelength=da.wavelength[start + 4]), expected, rtol=1e-6)


def test_windows_by_threshold_and_around_gaps():
    result = planted().nir.select_bands((1100, 1140), (1180, 1260)).nir.moving_window("y", 5, 2)
    assert len(result.rmse) == 17 + 37
    good = result.rmse.wavelength[result.rmse.sel(component=1) < 0.5]
    assert result.bands(0.5, 1) == [(float(good.min()) - 4, float(good.max()) + 4)]
    with pytest.raises(NirxError, match="the least is"):
        result.bands(0.01)


@pytest.mark.parametrize("target", ["y", "kind"])
@pytest.mark.parametrize(
    "search",
    [
        lambda da, target: da.nir.moving_window(target, 9, 2).bands(),
        lambda da, target: da.nir.ipls(target, 12).bands(),
        lambda da, target: da.nir.ipls(target, 6, "backward").bands(),
        lambda da, target: da.nir.optimize(target, 6, [nirx.Recipe()]).best.recipe.steps[-1].bands,
        lambda da, target: da.nir.ica(1).bands(n_peaks=1),
    ],
)
def test_a_planted_band_is_found(search, target):
    da = planted(100)
    kept = da.nir.select_bands(search(da, target)).wavelength
    assert 1210 in kept and len(kept) <= 80


SEARCHES = {
    "moving window": lambda da, y: da.nir.moving_window(y, 5, 2, cv=5).nested,
    "forward": lambda da, y: da.nir.ipls(y, 10, cv=5).nested,
    "backward": lambda da, y: da.nir.ipls(y, 6, "backward", cv=5).nested,
    "optimize": lambda da, y: da.nir.optimize(y, 3, cv=5).nested,
    "lssvm": lambda da, y: da.nir.lssvm(y, cv=5).nested,
    "lssvm on windows": lambda da, y: (
        da.nir.lssvm(y, cv=5, recipe=nirx.Recipe().moving_window(share=0.05)).cv
    ),
    "ann on windows": lambda da, y: (
        da.nir.ann(y, restarts=3, cv=3, recipe=nirx.Recipe().moving_window(share=0.05)).cv
    ),
    "calibrate": lambda da, y: da.nir.calibrate(y, cv=3).nested,
}


@pytest.mark.parametrize("name", SEARCHES)
def test_shuffled_targets_are_at_chance(name):
    sets = [planted(40, seed, shuffle=True) for seed in range(8)]
    assert np.mean([SEARCHES[name](da, "y").r2 for da in sets]) < 0.03
    assert np.mean([SEARCHES[name](da, "kind").accuracy for da in sets]) < 0.6


def test_fixed_bands_do_fool_cross_validation():
    """The check above can fail: the same selection, made outside the folds, finds something in nothing."""
    sets = [planted(40, seed, shuffle=True) for seed in range(4)]
    assert (
        np.mean([da.nir.select_bands(da.nir.ipls("y", 20).bands().fixed()).nir.pls("y").cv.r2 for da in sets])
        > 0.1
    )


def test_forward_ipls_against_a_loop(mixtures):
    da, cv = mixtures(), nirx.KFold(5)

    def error(intervals):
        X = np.hstack([da.values[:, 10 * i : 10 * i + 10] for i in sorted(intervals)])
        fits = (
            cross_val_predict(PLSRegression(a, scale=False), X, da.amount.values, cv=cv) for a in (1, 2, 3)
        )
        return min(np.sqrt(np.mean((da.amount.values - fit) ** 2)) for fit in fits)

    chosen, errors = [], [np.inf]
    while (
        len(chosen) < 6
        and (best := min((error([*chosen, i]), i) for i in range(6) if i not in chosen))[0] < errors[-1]
    ):
        errors.append(best[0])
        chosen.append(best[1])
    np.testing.assert_allclose(da.nir.ipls("amount", 6, max_components=3, cv=cv).table["rmsecv"], errors[1:])


@pytest.mark.parametrize("n", [40, 750], ids=["by Gram matrices", "by sums"])
def test_every_candidate_of_optimize_equals_its_own_model(mixtures, n):
    da = mixtures(n)
    result = da.nir.optimize("amount", [(1100, 1180), (1180, 1260), (1280, 1336)], max_components=5, cv=4)
    recipes = optimize.usual_pretreatments(result.best.axis)
    assert len(result.table) == 11 * 7 and result.table["rmsecv"].is_monotonic_increasing
    for row in result.table.groupby("pretreatment").nth([0, 5]).itertuples():
        bands = [tuple(map(float, band.split("-"))) for band in row.bands.split(", ")]
        recipe = nirx.Recipe(recipes[row.pretreatment]).select_bands(bands)
        model = da.nir.pls("amount", max_components=5, cv=4, recipe=recipe)
        assert (row.n_components, row.rmsecv) == (model.n_components, pytest.approx(model.cv.rmsep))
    assert result.best.cv.rmsep == pytest.approx(result.table["rmsecv"].iloc[0])


def test_nested_equals_searching_in_each_fold(mixtures):
    da, cv = mixtures(), nirx.KFold(3)
    found = da.nir.msc().nir.optimize("amount", 2, cv=cv).nested.predictions.predicted
    for train, test in cv.split(da):
        np.testing.assert_allclose(
            found[test], da[train].nir.msc().nir.optimize("amount", 2, cv=cv).best.predict(da[test])
        )


def test_an_interrupt_leaves_nothing_broken(mixtures, monkeypatch):
    result, expected = (mixtures().nir.optimize("amount", 2, cv=3) for _ in range(2))

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(optimize, "set_errors", interrupt)
        float(result.nested)
    assert float(result.nested) == float(expected.nested)


def test_ica_recovers_pure_spectra_in_a_stable_order_and_sign():
    random, x = np.random.default_rng(0), np.arange(1100, 2500, 4.0)
    pure = np.exp(-(((x - np.array([[1300], [1800], [2200]])) / 25) ** 2))
    da = nirx.spectra(random.random((50, 3)) * [3, 2, 1] @ pure + random.normal(0, 1e-3, (50, len(x))), x)
    for seed in (0, 1):
        result = da.nir.ica(3, seed)
        assert np.diag(np.corrcoef(result.components, pure)[:3, 3:]).min() > 0.99
    np.testing.assert_allclose(result.bands(n_peaks=1), [(1280, 1320), (1780, 1820), (2180, 2220)], atol=4)
