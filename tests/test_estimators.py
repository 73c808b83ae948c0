import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import nirx
from nirx import estimators
from nirx.models.model import inside

CLASSES = {name: getattr(estimators, name) for name in estimators.__all__}
CLASSES = {name: cls for name, cls in CLASSES.items() if issubclass(cls, BaseEstimator)}

# scikit-learn's checks use a few columns, and many fits.
SMALL = {
    "SavGol": {"window": 3, "order": 1},
    "Detrend": {"order": 0},
    "EMSC": {"order": 0},
    "Baseline": {"method": "poly", "options": {"poly_order": 0}},
    "ToAbsorbance": {"signal": "absorbance"},
    "SelectWindows": {"width": 2, "n_components": 1, "share": 0.5, "task": "regression"},
    "SelectIntervals": {"n_intervals": 2, "task": "regression"},
    "SelectIndependent": {"n": 1},
    "ANN": {"restarts": 1, "hidden": (3,), "epochs": 20},
    "GP": {"n_bands": 2, "cv": None},
    "LocalPLS": {"max_components": 4, "cv": 2},
    "LSSVM": {"gamma": 10.0, "sigma2": 10.0, "cv": None},
    "Optimize": {"regions": 1, "pretreatments": [nirx.Recipe()], "cv": 3},
    "Calibrate": {"pretreatments": [nirx.Recipe()], "cv": 2},
}


# What the checks feed in and nirx rightly refuses: a flat row, and two columns under a window of three.
REFUSALS = dict.fromkeys(("SNV", "MSC", "EMSC", "Normalize"), "is flat") | {
    "SavGol": "than the 2 channels",
    "LocalPLS": "needs 3 channels|is flat",
}


class InNanometres:
    """The checks vary the number of columns, so a conversion cannot be given one axis."""

    def labelled(self, X, **metadata):
        return nirx.spectra(X, wavelength=1000.0 + np.arange(X.shape[-1]))


@pytest.mark.parametrize("name", CLASSES)
def test_scikit_learn_checks(name, monkeypatch):
    if name in ("ToWavenumber", "ToWavelength"):
        monkeypatch.setattr(CLASSES[name], "labelled", InNanometres.labelled)
    settings = SMALL.get(name.removesuffix("Regressor").removesuffix("Classifier"), {})
    results = check_estimator(CLASSES[name](**settings), on_fail=None, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30
    for result in results:
        if result["status"] == "failed":
            error = result["exception"]
            assert name in REFUSALS and re.search(REFUSALS[name], f"{error} {error.__cause__}"), result


def test_a_pipeline_equals_the_accessor(mixtures):
    da, scheme = mixtures(), nirx.KFold(5)
    axis = {"wavelength": da.wavelength.values}
    steps = estimators.SavGol(7, deriv=1, **axis), estimators.MSC(), estimators.PLS(4, cv=None)
    found = cross_val_predict(make_pipeline(*steps), da.values, da.amount.values, cv=scheme)
    model = da.nir.savgol(7, deriv=1).nir.msc().nir.pls("amount", 4, cv=scheme)
    np.testing.assert_allclose(found, model.cv.predictions["predicted"])
    np.testing.assert_allclose(clone(steps[0]).fit_transform(da.values), da.nir.savgol(7, deriv=1))


def test_grid_search_with_our_splitter(mixtures):
    da = mixtures(replicates=2)
    search = GridSearchCV(estimators.PLSDA(cv=None), {"n_components": [1, 4]}, cv=estimators.KFold(4))
    assert search.fit(da.values, da.grade.values, groups=da.specimen.values).best_params_ == {
        "n_components": 4
    }


LABELLED = {
    "DataArray": lambda da: da,
    "transposed": lambda da: da.T,
    "DataFrame": lambda da: da.to_pandas(),
    "text headings": lambda da: da.to_pandas().rename(columns="{:g}".format).rename_axis(columns=None),
}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("given", LABELLED.values(), ids=LABELLED)
@pytest.mark.parametrize("direction", [1, -1])
def test_labels_reach_the_end_of_a_pipeline(mixtures, given, direction, output):
    cal, new = mixtures(20, replicates=2), mixtures(6, seed=1)
    steps = estimators.MSC(), estimators.SavGol(7, deriv=1), estimators.SelectBands((1120, 1250))
    pipeline = make_pipeline(*steps, estimators.PLS()).set_output(transform=output)
    pipeline.fit(given(cal[:, ::direction]), cal.amount.to_series()[::-1])
    model = cal.nir.msc().nir.savgol(7, deriv=1).nir.select_bands((1120, 1250)).nir.pls("amount")
    for spectra in (given(new), given(new[:, ::-1]), new.values[:, ::direction], new.nir.to_wavenumber()):
        if (
            isinstance(spectra, np.ndarray)
            or "wavenumber" not in getattr(spectra, "dims", ())
            or given is not LABELLED["text headings"]
        ):
            np.testing.assert_allclose(pipeline.predict(spectra), model.predict(new), rtol=1e-7)
    assert pipeline[-1].model_.cv.n_specimens == 20


def test_a_descending_axis_for_a_plain_matrix(meat):
    axis, X = {"wavelength": meat.wavelength.values[::-1]}, meat.values[:, ::-1]
    np.testing.assert_allclose(
        estimators.SavGol(7, deriv=1, **axis).fit_transform(X), meat.nir.savgol(7, deriv=1)[:, ::-1]
    )
    bands = estimators.SelectBands((850, 854), **axis).fit(X)
    np.testing.assert_array_equal(bands.transform(X), X[:, -3:])
    assert bands.get_feature_names_out().tolist() == ["854", "852", "850"]
    pls = estimators.PLS(5, **axis).fit(X, meat.fat.values)
    for found in (pls.predict(X), pls.predict(meat), (X @ pls.coef_.T + pls.intercept_)[:, 0]):
        np.testing.assert_allclose(found, meat.nir.pls("fat", 5).predict(meat))


def test_searches_keep_specimens_and_values_with_their_spectra(mixtures):
    da = mixtures(20, replicates=2)
    expected = da.nir.pls("amount", 3, cv=4).cv.predictions["predicted"]
    for X, y in ((da, da.amount), (da, pd.Series(da.amount.values)), (da.to_pandas(), da.amount.values)):
        np.testing.assert_allclose(cross_val_predict(estimators.PLS(3), X, y, cv=nirx.KFold(4)), expected)
    with pytest.raises(nirx.NirxError, match="not clear which value"):
        estimators.PLS().fit(da.sortby("other"), pd.Series(da.amount.values))
    assert inside(estimators.PLS().fit(da, da.amount, groups=da.batch).model_).training.samples.n_groups == 4


def test_pca_as_a_dataframe(meat):
    scores = estimators.PCA(3).set_output(transform="pandas").fit_transform(meat.to_pandas())
    assert list(scores) == ["pca0", "pca1", "pca2"] and scores.index.equals(meat.indexes["sample"])
    np.testing.assert_allclose(scores, meat.nir.pca(3).scores, atol=1e-9)


def test_class_probabilities(mixtures):
    cal, new = mixtures(), mixtures(seed=1)
    found = estimators.PLSDA().fit(cal, cal.grade).predict_proba(new)
    np.testing.assert_allclose(found, cal.nir.plsda("grade").probabilities(new))


@pytest.mark.parametrize("door", [lambda da: da, lambda da: da.to_pandas()], ids=["xarray", "pandas"])
def test_the_folds_of_a_pipeline_choose_labelled_bands_again(mixtures, door):
    da = mixtures(30, noise=0.05)
    pipeline = make_pipeline(estimators.SelectIntervals(n_intervals=4), estimators.PLS(2, cv=3))
    found = pipeline.fit(door(da), da.amount.values)[-1].model_
    expected = da.nir.pls("amount", 2, cv=3, recipe=nirx.Recipe().ipls(n_intervals=4))
    assert found.cv.rmsep == pytest.approx(expected.cv.rmsep)


def test_score_pairs_as_fit_does(mixtures):
    da = mixtures()
    for model, y in ((estimators.PLS(4), da.amount), (estimators.PLSDA(4), da.kind)):
        assert model.fit(da, y).score(da.sortby("other"), y) == pytest.approx(model.score(da, y))


def test_metadata_never_becomes_a_channel(mixtures):
    da = mixtures()
    table = da.to_pandas().reset_index(drop=True)
    with_ids = estimators.PLS(4).fit(table.assign(sample=np.arange(1, 41), kind="a"), da.amount.values)
    np.testing.assert_allclose(with_ids.coef_, estimators.PLS(4).fit(table, da.amount.values).coef_)
    with pytest.raises(nirx.NirxError, match=r"'amount'.*metadata"):
        estimators.PLS(4).fit(table.assign(amount=da.amount.values), da.amount.values)


@pytest.mark.parametrize("names", ["fat", ["fat", "protein"]])
def test_coefficients_are_scikit_learns(meat, names):
    X, y = meat.values[:, ::-1], meat[:, 0].to_dataframe("x")[names].to_numpy()
    own = estimators.PLS(3, cv=None, wavelength=meat.wavelength.values[::-1]).fit(X, y)
    theirs = PLSRegression(3, scale=False, tol=1e-20).fit(X, y)
    assert (own.coef_.shape, own.intercept_.shape) == (theirs.coef_.shape, theirs.intercept_.shape)
    np.testing.assert_allclose(own.coef_, theirs.coef_, atol=1e-6)
    np.testing.assert_allclose((X @ own.coef_.T + own.intercept_).squeeze(), own.predict(X))


@pytest.mark.parametrize("decision", ["lda", "largest"])
@pytest.mark.parametrize(("edges", "n_rows"), [([20], 1), ([10, 30], 3)])
def test_a_classifiers_coefficients_give_its_decision_function(meat, edges, n_rows, decision):
    X = meat.values
    found = estimators.PLSDA(5, cv=3, decision=decision).fit(X, np.digitize(meat.fat, edges))
    assert (found.coef_.shape, found.intercept_.shape) == ((n_rows, 100), (n_rows,))
    np.testing.assert_allclose((X @ found.coef_.T + found.intercept_).squeeze(), found.decision_function(X))


@pytest.mark.parametrize("name", ["coef_", "intercept_"])
def test_only_a_fitted_linear_model_has_coefficients(meat, name):
    with pytest.raises(NotFittedError):
        getattr(estimators.PLS(), name)
    assert not hasattr(estimators.LSSVMRegressor(10.0, 10.0, cv=None).fit(meat, meat.fat), name)


@pytest.mark.parametrize("heading", ["{:g}", "{:g} nm", "band {:g}x"])
@pytest.mark.parametrize("estimator", [estimators.SNV(), estimators.PCA(), estimators.PLS(2)], ids=repr)
def test_text_headings_are_the_feature_names(meat, estimator, heading):
    table = meat[:30, ::-1].to_pandas().rename(columns=heading.format).rename_axis(columns=None)
    fitted = clone(estimator).fit(table, meat.fat.values[:30])
    assert fitted.n_features_in_ == 100
    assert fitted.feature_names_in_.dtype == object and fitted.feature_names_in_.tolist() == list(table)
    assert not hasattr(fitted.fit(meat[:30].to_pandas(), meat.fat.values[:30]), "feature_names_in_")


def test_metadata_is_no_feature(meat):
    table = meat.to_pandas().rename(columns="{:g}".format)
    assert estimators.SNV().fit(table.assign(kind="a")).feature_names_in_.tolist() == list(table)


def test_columns_without_an_axis_keep_their_names(meat):
    table = pd.DataFrame(meat.values[:, :4], columns=list("abcd"))
    assert list(estimators.SNV().set_output(transform="pandas").fit_transform(table)) == list("abcd")
    bands = estimators.SelectBands((1, 2))
    assert bands.fit(table).get_feature_names_out().tolist() == ["b", "c"]
    assert bands.fit(table.values).get_feature_names_out(list("wxyz")).tolist() == ["x", "y"]


def test_pca_has_scikit_learns_attributes(meat):
    own, theirs = estimators.PCA(3).fit(meat[:, ::-1]), PCA(3).fit(meat.values[:, ::-1])
    np.testing.assert_allclose(np.abs(own.components_ @ theirs.components_.T), np.eye(3), atol=1e-6)
    np.testing.assert_allclose(own.explained_variance_ratio_, theirs.explained_variance_ratio_)
