import numpy as np
import pytest

import nirx
from nirx import NirxError
from nirx.numerics import local


def weighted_pls(X, y, weights, x, rank):
    """NIPALS, as in the textbooks: the predictions for x with 1 to `rank` components."""
    x_mean, y_mean = weights @ X / weights.sum(), weights @ y / weights.sum()
    X, y, x, found = X - x_mean, y - y_mean, x - x_mean, [y_mean]
    for _ in range(rank):
        w = X.T @ (weights * y)
        t = X @ w
        p, q = (weights * t) @ X / (weights @ t**2), (weights * t) @ y / (weights @ t**2)
        found.append(found[-1] + q * (x @ w))
        X, y, x = X - np.outer(t, p), y - q * t, x - (x @ w) * p
    return np.array(found[1:])


def by_hand(cal, x, counts, low, high):
    apart = 1 - np.corrcoef(x, cal.values)[0, 1:]
    found = []
    for near in (np.argsort(apart)[:count] for count in counts):
        weights = 1 / (1 + 20 * apart[near] / apart[near].max())
        found.append(weighted_pls(cal.values[near], cal.y.values[near], weights, x, high)[low - 1 :])
    return np.median(found), apart[near].mean()


def curved(spectra):
    return spectra.assign_coords(y=np.sin(spectra.amount) + spectra.other)


@pytest.mark.parametrize("most_gram_rows", [0, 2000])
def test_it_is_weighted_pls_on_the_best_correlated(mixtures, monkeypatch, most_gram_rows):
    monkeypatch.setattr(local, "MOST_GRAM_ROWS", most_gram_rows)
    cal, new = curved(mixtures(200)), mixtures(5, seed=1)
    model = cal.nir.local("y", max_components=8)
    found, counts = model.predict(new), model.predictor.counts
    expected = [by_hand(cal, x, counts, *model.ranks) for x in new.values]
    np.testing.assert_allclose(np.column_stack([found, found["distance"]]), expected, rtol=1e-6)


def test_held_out_rows_have_no_neighbours_in_their_fold_and_steps_are_learned_again(mixtures):
    cal, scheme = curved(mixtures(60)), nirx.KFold(3)
    model = cal.nir.center().nir.local("y", 20, 4, cv=scheme)
    for train, test in scheme.split(cal):
        centred = cal - cal[train].mean("sample")
        expected = [by_hand(centred[train], x, [20], *model.ranks)[0] for x in centred.values[test]]
        np.testing.assert_allclose(model.cv.predictions["predicted"][test], expected, rtol=1e-6)
    assert float(model.cv) == pytest.approx(float(model.surface.min()))


def test_replicates_are_not_neighbours(mixtures):
    scans = mixtures(50, replicates=3, noise=1e-4).nir.snv()
    noise = np.repeat(np.random.default_rng(0).normal(size=50), 3)
    assert scans.nir.local(noise).cv.r2 < 0.2 and scans.nir.local(noise, group=None).cv.r2 > 0.7


def test_it_follows_a_curve_that_pls_cannot(mixtures):
    cal, new = (curved(mixtures(n, seed=n)).nir.snv() for n in (600, 200))
    assert cal.nir.local("y").evaluate(new).rmsep < 0.5 * cal.nir.pls("y").evaluate(new).rmsep


@pytest.mark.filterwarnings("ignore:The spectra fall into two")
def test_a_spectrum_between_two_products_is_far_from_its_neighbours(mixtures, tmp_path):
    both = mixtures(400)
    both = both + np.where(both.batch < 2, -3, 3)[:, None] * np.exp(
        -(((both.wavelength.values - 1220) / 30) ** 2)
    )
    both[:300].nir.local("amount").save(tmp_path / "model.nc", spectra=False)
    model, between = (
        nirx.load_model(tmp_path / "model.nc"),
        both[300::4].copy(data=(both[300::4].values + both[302::4].values) / 2),
    )
    found = model.predict(between)
    assert ((found["t2"] < model.limits.t2) & (found["q"] < model.limits.q)).mean() > 0.9
    assert found["outlier"].mean() > 0.8 and model.predict(both[300:])["outlier"].mean() < 0.1


def test_a_large_set_holds_out_a_part(mixtures, monkeypatch):
    monkeypatch.setattr("nirx.methods.local.MOST_HELD_OUT", 50)
    model = mixtures(120).nir.local("amount", cv=nirx.MonteCarlo(5))
    assert model.cv.n == 50 and model.cv.r2 > 0.95


def test_targets_with_gaps_keep_their_distance(mixtures):
    cal = mixtures(60)
    model = cal.assign_coords(other=cal.other.where(cal.batch > 0)).nir.local(["amount", "other"], 20)
    assert model.limits.distance > 0 and "distance" in model.predict(mixtures(3, seed=1)).coords


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighbours": 39}, "at most 36"),
        ({"cv": None}, "Give neighbours="),
        ({"neighbours": 2}, "at least 3"),
    ],
)
def test_refusals(mixtures, options, message):
    with pytest.raises(NirxError, match=message):
        mixtures(40).nir.local("amount", **options)
