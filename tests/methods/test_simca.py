"""SIMCA."""

import numpy as np
import pytest

import nirx
from nirx.numerics.elementwise import elementwise_errors


def clouds(n, seed, centres=(0, 1)):
    random, shapes = np.random.default_rng(seed), np.random.default_rng(99).normal(size=(3, 3, 40))
    X = [
        shapes[c, 0] + random.normal(size=(n, 2)) @ shapes[c, 1:] / 3 + random.normal(0, 0.1, (n, 40))
        for c in centres
    ]
    return nirx.spectra(np.concatenate(X), kind=np.repeat(np.array(list("abc"))[list(centres)], n))


def test_simca_accepts_its_level_and_rejects_strangers():
    test, accepted = clouds(400, 1, centres=(0, 1, 2)), []
    for seed in range(2, 10):
        model = clouds(60, seed).nir.simca("kind", 2)
        found = model.predict(test)
        accepted.append(float((found == test.kind)[:800].mean()))
        assert (found[800:] == "none of these").all()
    assert 0.93 <= np.mean(accepted) <= 0.98
    assert model.evaluate(test).accuracy == pytest.approx((2 * accepted[-1] + 1) / 3)
    assert ((model.distances(test).min("class") <= 1) == (found != "none of these")).all()


def test_simca_of_one_class():
    found = clouds(60, 0).nir.simca("kind", classes="b").evaluate(clouds(200, 1))
    assert found.sensitivity > 0.88 and found.specificity == 1
    assert set(clouds(60, 0, centres=(1,)).nir.simca().predict(clouds(20, 1)).values) == {
        "member",
        "none of these",
    }


def test_simca_keeps_to_its_classes(mixtures):
    model, test = mixtures(60).nir.simca("grade", classes="a"), mixtures(60, seed=1)
    assert model.refit(test).classes.tolist() == ["a"]
    result = model.validate(test)
    found = result.evaluation
    assert result.table.loc["better than guessing", "value"] == pytest.approx(
        (found.sensitivity + found.specificity) / 2
    )
    assert mixtures(60).nir.simca().evaluate(test).sensitivity > 0.85


def test_elementwise_errors_against_a_loop():
    random = np.random.default_rng(0)
    X, loadings = random.normal(size=(4, 7)), np.linalg.qr(random.normal(size=(7, 3))).Q.T
    expected = [
        sum((x[j] - (x * (np.arange(7) != j)) @ P.T @ P[:, j]) ** 2 for x in X for j in range(7))
        for P in (loadings[:1], loadings[:2], loadings)
    ]
    assert elementwise_errors(X, loadings, 4).tolist() == pytest.approx([*expected, np.inf])


@pytest.mark.parametrize("rank", [1, 3, 5])
@pytest.mark.parametrize("replicates", [1, 3])
def test_simca_finds_the_rank_of_a_noisy_class(rank, replicates):
    random = np.random.default_rng(rank)
    X = np.repeat(random.normal(size=(40, rank)) @ random.normal(size=(rank, 80)), replicates, axis=0)
    members = nirx.spectra(X + random.normal(0, 0.5, X.shape), specimen=np.arange(len(X)) // replicates)
    assert members.nir.simca().n_components == {"member": rank}
