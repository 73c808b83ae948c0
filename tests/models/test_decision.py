"""No class is lost, and probabilities mean what they say. The spectra are simulated."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import nirx
from nirx import NirxError


def classes(counts, distance, seed):
    """Classes in a row along one of six bands, `distance` SD apart."""
    random, x = np.random.default_rng(seed), np.linspace(0, 1, 40)
    bands = np.exp(-(((x - np.linspace(0.1, 0.9, 6)[:, None]) / 0.08) ** 2))
    codes = np.repeat(np.arange(len(counts)), counts)
    amounts = random.normal(size=(len(codes), 6)) + distance * codes[:, None] * np.eye(6)[2]
    ids = [f"{seed}-{row}" for row in range(len(codes))]
    values = amounts @ bands + random.normal(5, 0.05, (len(codes), 40))
    return nirx.spectra(values, 1100 + 2 * np.arange(40), sample=ids, kind=np.array(list("abc"))[codes])


def by_scikit_learn(cal, new, rank):
    labels = np.unique(cal.kind)
    pls = PLSRegression(rank, scale=False, tol=1e-14, max_iter=9999).fit(
        cal.values, 1.0 * (cal.kind.values[:, None] == labels)
    )
    lda = LinearDiscriminantAnalysis(priors=np.full(len(labels), 1 / len(labels)), solver="svd")
    return lda.fit(pls.transform(cal.values), cal.kind.values).predict(pls.transform(new.values))


@pytest.mark.parametrize("counts", [(70, 10), (12, 12), (40, 15, 8)])
@pytest.mark.parametrize("rank", [1, 4])
def test_plsda_is_a_linear_discriminant_of_the_scores_in_every_fold(counts, rank):
    cal, new, folds = classes(counts, 2, 0), classes([100] * len(counts), 2, 1), nirx.VenetianBlinds(4)
    model, held_out = cal.nir.plsda("kind", rank, cv=folds), np.empty(len(cal), "U1")
    np.testing.assert_array_equal(model.predict(new), by_scikit_learn(cal, new, rank))
    for train, test in folds.split(cal, cal.kind):
        held_out[test] = by_scikit_learn(cal[train], cal[test], rank)
    np.testing.assert_array_equal(model.cv.predictions["predicted"], held_out)
    rates = [np.mean(held_out[cal.kind == label] != label) for label in model.classes]
    assert model.cv.curves["balanced_error_rate"].sel(component=rank) == pytest.approx(np.mean(rates))
    search = cal.nir.optimize("kind", 1, [nirx.Recipe()], cv=folds)
    assert search.table["error_rate"].iloc[0] == pytest.approx(1 - search.best.cv.balanced_accuracy)


FITS = {
    "plsda": lambda da: da.nir.plsda("kind"),
    "lssvm": lambda da: da.nir.lssvm("kind", cv=5),
    "linear lssvm": lambda da: da.nir.lssvm("kind", kernel="linear", cv=5),
    "ann": lambda da: da.nir.ann("kind", 3, restarts=5, cv=5, epochs=15),
    "calibrate": lambda da: da.nir.calibrate("kind", pretreatments=[nirx.Recipe()], cv=3),
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_neither_a_rare_nor_a_middle_class_is_lost(fit):
    rare = [
        fit(classes((114, 6), 2, seed)).evaluate(classes((1, 200), 2, 9)).sensitivity for seed in range(3)
    ]
    assert np.mean(rare) > 0.5
    assert fit(classes((20, 20, 20), 7, 0)).evaluate(classes((50, 50, 50), 7, 9)).sensitivity.min() > 0.85


def test_the_largest_response_loses_them():
    rare, middle = (
        classes(*how, 0).nir.plsda("kind", 4, decision="largest")
        for how in (((114, 6), 2), ((20, 20, 20), 7))
    )
    assert rare.evaluate(classes((1, 200), 2, 9)).sensitivity < 0.2
    assert middle.evaluate(classes((50, 50, 50), 7, 9)).sensitivity.sel({"class": "b"}) < 0.6


def test_a_model_without_skill_is_not_turned_round():
    """Left out, a row pulls the mean response away from its own class, which a discriminant could read."""
    assert classes((15, 15), 0, 0).nir.lssvm("kind", 1e-3, 1e4, cv="loo").cv.accuracy <= 0.5


@pytest.mark.parametrize("name", ["plsda", "lssvm", "ann"])
@pytest.mark.parametrize("spectra", [True, False])
def test_probabilities_agree_with_predictions_and_survive_saving(name, spectra, tmp_path):
    model, new = FITS[name](classes((15, 10, 10), 2, 0)), classes((9, 9, 9), 2, 1)
    model.save(tmp_path / "model.nc", spectra)
    found = nirx.load_model(tmp_path / "model.nc").probabilities(new.chunk(sample=5)).compute()
    assert found.dims == ("sample", "class") and found.attrs["priors"] == "equal"
    np.testing.assert_allclose(found, model.probabilities(new))
    np.testing.assert_allclose(found.sum("class"), 1)
    np.testing.assert_array_equal(found.idxmax("class"), model.predict(new))


def test_shuffled_labels_claim_little():
    new = classes((50, 50), 0, 99)
    claims = [
        classes((15, 15), 0, seed).nir.plsda("kind", 10).probabilities(new).max("class") for seed in range(10)
    ]
    assert np.mean(claims) < 0.6 and np.mean(np.array(claims) > 0.9) < 0.01


def test_only_classifiers_with_folds_have_probabilities(mixtures):
    da = mixtures()
    for model in (da.nir.pls("amount"), da.nir.simca("kind"), da.nir.plsda("kind", 2, cv=None)):
        with pytest.raises(NirxError, match=r"(?i)probabilities"):
            model.probabilities(da)


@pytest.mark.parametrize("counts", [(40, 8), (15, 15, 15)])
def test_the_exported_table_states_the_rule(counts, tmp_path):
    model, new = classes(counts, 3, 0).nir.plsda("kind", 3), classes([20] * len(counts), 3, 1)
    model.export(tmp_path / "model.csv")
    lines = nirx.io.read_table(tmp_path / "model.csv").query("term == 'decision'").detail.tolist()
    response = (model.intercept + xr_dot(new, model.coefficients)).values
    if len(counts) == 2:
        found = np.where(response > float(lines[0].split()[1].rstrip(":")), "b", "a")
    else:
        terms = np.array(
            [[word for word in line.split()[3:] if word[-1].isdigit()] for line in lines[1:]], float
        )
        found = model.classes[(terms[:, :1] + terms[:, 1:] @ response).argmax(axis=0)]
    np.testing.assert_array_equal(found, model.predict(new))


def xr_dot(first, second):
    return (second * first).sum("wavelength")


def test_a_class_of_one_specimen_leaves_the_others_their_probabilities(mixtures):
    cal, new = mixtures(60), mixtures(40, seed=1)
    cal = cal.assign_coords(kind=cal.kind.where(cal["sample"] != "s0-0", "rare"))
    found = cal.nir.plsda("kind").probabilities(new)
    assert np.median(found.sel({"class": new.kind})) > 0.6
