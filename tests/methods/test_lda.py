"""LDA against scikit-learn's PCA and discriminant. The spectra are simulated."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import nirx
from nirx.numerics import pca

FOLDS = nirx.VenetianBlinds(4)
COUNTS = [(70, 10), (12, 12), (40, 15, 8), (9, 12, 6, 8)]  # tall and wide, for 40 channels


def classes(counts, seed=0):
    """Overlapping classes, each with more of one of six bands."""
    random, x = np.random.default_rng(seed), np.linspace(0, 1, 40)
    bands = np.exp(-(((x - np.linspace(0.1, 0.9, 6)[:, None]) / 0.08) ** 2))
    codes = np.repeat(np.arange(len(counts)), counts)
    amounts = random.normal(size=(len(codes), 6)) * [1, 1, 1, 1, 3, 4] + 2 * np.eye(6)[codes]
    values = amounts @ bands + random.normal(5 + x, 0.05, (len(codes), 40))
    ids = [f"{seed}-{row}" for row in range(len(codes))]
    return nirx.spectra(values, 1100 + 2 * np.arange(40), sample=ids, kind=np.array(list("abcd"))[codes])


def by_scikit_learn(cal, rank):
    n_classes = len(np.unique(cal.kind))
    lda = LinearDiscriminantAnalysis(priors=np.full(n_classes, 1 / n_classes))
    return make_pipeline(PCA(rank, svd_solver="full"), lda).fit(cal.values, cal.kind.values)


def held_out(cal, rank, recipe):
    found = np.empty(len(cal), "U1")
    for train, test in FOLDS.split(cal, cal.kind):
        treated = recipe.apply(cal[train])
        found[test] = by_scikit_learn(treated, rank).predict(treated.nir.recipe.apply(cal[test]).values)
    return found


@pytest.mark.parametrize("counts", COUNTS)
@pytest.mark.parametrize("rank", [1, 2, 7])
@pytest.mark.parametrize("cv", [None, FOLDS])
def test_lda_is_pca_and_a_discriminant_with_equal_priors(counts, rank, cv):
    cal, new = classes(counts), classes([100] * len(counts), 1)
    model, expected = cal.nir.lda("kind", rank, cv=cv), by_scikit_learn(cal, rank)
    np.testing.assert_array_equal(model.predict(new), expected.predict(new.values))
    np.testing.assert_allclose(model.loadings, expected[0].components_, atol=1e-7)
    np.testing.assert_allclose(model.scores, expected[0].transform(cal.values), atol=1e-7)


@pytest.mark.parametrize("counts", COUNTS)
@pytest.mark.parametrize("recipe", [nirx.Recipe(), nirx.Recipe().msc()], ids=["raw", "msc"])
def test_the_rank_is_the_smallest_within_one_standard_error(counts, recipe):
    cal = classes(counts)
    model = cal.nir.lda("kind", max_components=8, cv=FOLDS, recipe=recipe)
    found = np.array([held_out(cal, rank, recipe) for rank in range(1, 9)])
    rates = np.mean([(found[:, cal.kind == label] != label).mean(axis=1) for label in model.classes], axis=0)
    np.testing.assert_allclose(model.cv.balanced_error_rate, rates)
    least, n_effective = rates.min(), round(len(counts) ** 2 / np.sum(1 / np.array(counts)))
    assert model.n_components == np.argmax(rates <= least + np.sqrt(least * (1 - least) / n_effective)) + 1
    np.testing.assert_array_equal(model.cv.predictions["predicted"], found[model.n_components - 1])


def test_one_decomposition_of_each_fold_serves_all_ranks(monkeypatch):
    calls, leading = [], pca.leading
    monkeypatch.setattr(pca, "leading", lambda *arguments: calls.append(1) or leading(*arguments))
    classes((70, 30)).nir.lda("kind", cv=4)
    assert len(calls) == 4 + 1


def test_the_estimator_and_a_saved_model_agree_with_the_verb(tmp_path):
    cal, new = classes((40, 15, 8)), classes((20, 20, 20), 1)
    model, estimator = cal.nir.lda("kind"), nirx.estimators.LDA().fit(cal, cal.kind)
    model.save(tmp_path / "model.nc")
    loaded, expected = nirx.load_model(tmp_path / "model.nc"), model.probabilities(new)
    np.testing.assert_array_equal(expected.idxmax("class"), model.predict(new))
    np.testing.assert_allclose(estimator.predict_proba(new), expected)
    np.testing.assert_allclose(loaded.probabilities(new), expected)
    assert loaded.title == "LDA" and loaded.cv.curves.equals(model.cv.curves)


def test_positive_chooses_the_class_that_sensitivity_is_about():
    first, second = (classes((70, 10)).nir.lda("kind", 5, positive=label).cv for label in "ab")
    assert first.sensitivity == second.specificity != first.specificity


def test_values_are_refused():
    with pytest.raises(nirx.NirxError, match="too many for classes"):
        classes((20, 20)).nir.lda(np.linspace(0, 1, 40))
