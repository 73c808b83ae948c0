"""PLS, PCR and PCA against R's pls, scikit-learn and a loop over folds."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics, model_selection
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import nirx
from nirx import NirxError


@pytest.mark.parametrize("way", ["raw", "chain", "recipe"])
def test_gasoline_curves_of_r(shared, real, way):
    expected = json.loads((shared / "data/pls-reference.json").read_text())["gasoline_octane"]
    gasoline = real("gasoline")
    cal, test = (gasoline[gasoline.set == name] for name in ("train", "test"))
    cal, recipe = cal.nir.msc() if way == "chain" else cal, nirx.Recipe().msc() if way == "recipe" else None
    keys = (
        ("rmsecv_loo", "rmsep")
        if way == "raw"
        else ("msc_rmsecv_loo_reference_refitted_in_each_fold", "msc_rmsep")
    )
    curve = cal.nir.pls("octane", max_components=10, cv="loo", recipe=recipe).cv.rmsecv
    np.testing.assert_allclose(curve, expected[keys[0]], atol=1e-8)
    errors = [
        cal.nir.pls("octane", rank, cv=None, recipe=recipe).evaluate(test).rmsep for rank in range(1, 11)
    ]
    np.testing.assert_allclose(errors, expected[keys[1]], atol=1e-8)


def test_corn_curve_of_r(shared, real):
    expected = json.loads((shared / "data/pls-reference.json").read_text())["corn_m5_starch"]["rmsecv_loo"]
    corn = real("corn")
    np.testing.assert_allclose(
        corn[corn.instrument == "m5"].nir.pls("starch", cv="loo").cv.rmsecv, expected, atol=1e-7
    )


def peer(verb, rank):
    if verb == "pls":
        return PLSRegression(rank, scale=False, tol=1e-22, max_iter=5000)
    return make_pipeline(PCA(rank, svd_solver="full"), LinearRegression())


@pytest.mark.parametrize("verb", ["pls", "pcr"])
@pytest.mark.parametrize("target", [["amount"], ["amount", "other"]], ids=len)
@pytest.mark.parametrize("shape", [(30, 80), (70, 25)], ids=["wide", "tall"])
@pytest.mark.parametrize(
    "cv",
    [nirx.KFold(4), nirx.LeaveOneOut(), nirx.MonteCarlo(5), model_selection.TimeSeriesSplit(2)],
    ids=repr,
)
def test_every_kernel_against_a_loop_over_scikit_learn(mixtures, verb, target, shape, cv):
    da = mixtures(*shape)
    X, Y, rows, found = da.values, np.column_stack([da[name] for name in target]), [], []
    for train, test in cv.split(X):
        fitted = peer(verb, 5).fit(X[train], Y[train])
        space = fitted if verb == "pls" else fitted[0]
        T, spread = space.transform(X[test]), space.transform(X[train]).var(axis=0, ddof=1)
        q = np.square(X[test] - space.inverse_transform(T)).sum(axis=1)
        found.append(np.column_stack([fitted.predict(X[test]), (T**2 / spread).sum(axis=1), q]))
        rows.append(test)
    expected = np.concatenate(found)[np.argsort(np.concatenate(rows), kind="stable")]
    model = getattr(da.nir, verb)(target, 5, cv=cv)
    ours = model.cv.predictions
    np.testing.assert_allclose(np.column_stack([ours.predicted, ours.t2, ours.q]), expected, rtol=1e-5)
    np.testing.assert_allclose(
        model.predict(da).values.reshape(Y.shape), peer(verb, 5).fit(X, Y).predict(X), rtol=1e-7
    )


def test_large_tall_data_fits_from_sums(mixtures):
    da = mixtures(9000, 120)
    expected = peer("pls", 6).fit(da.values, da.amount.values).predict(da.values)
    np.testing.assert_allclose(da.nir.pls("amount", 6).predict(da), expected, rtol=1e-7)


def test_ill_conditioned_spectra_keep_their_precision(meat):
    expected = peer("pls", 30).fit(meat.values, meat.fat.values).predict(meat.values)
    np.testing.assert_allclose(meat.nir.pls("fat", 30).predict(meat), expected, atol=1e-5)


@pytest.mark.parametrize(
    "after", [nirx.Recipe().msc().savgol(7, deriv=1).select_bands((1140, 1300)), nirx.Recipe().msc().snv()]
)
def test_steps_after_msc_are_refitted_too(mixtures, after):
    da, cv = mixtures(30, 80), nirx.KFold(5)
    expected = np.empty((30, 2))
    for train, test in cv.split(da):
        found = da[train].nir.pls("amount", 4, cv=None, recipe=after).predict(da[test])
        expected[test] = np.column_stack([found, found.q])
    ours = da.nir.pls("amount", 4, cv=cv, recipe=after).cv.predictions
    np.testing.assert_allclose(np.column_stack([ours.predicted, ours.q]), expected, rtol=1e-7)


def test_coefficients_vip_and_rmsee(meat):
    treated = meat.nir.snv()
    model, fitted = treated.nir.pls("fat", 6), peer("pls", 6).fit(treated.values, meat.fat.values)
    np.testing.assert_allclose(treated.dot(model.coefficients) + model.intercept, model.predict(meat))
    np.testing.assert_allclose(np.abs(model.scores), np.abs(fitted.x_scores_), atol=1e-8)
    np.testing.assert_allclose(np.abs(model.loadings), np.abs(fitted.x_loadings_.T), atol=1e-8)
    explained = np.square(fitted.x_scores_).sum(axis=0) * fitted.y_loadings_[0] ** 2
    np.testing.assert_allclose(model.vip, np.sqrt(100 * fitted.x_weights_**2 @ explained / explained.sum()))
    residual = meat.fat.values - fitted.predict(treated.values)
    assert model.rmsee == pytest.approx(np.sqrt(residual @ residual / (215 - 6 - 1)))


@pytest.mark.parametrize("rows", [40, 215])
def test_pca(meat, rows):
    model, fitted = meat[:rows].nir.pca(4), PCA(4, svd_solver="full").fit(meat.values[:rows])
    np.testing.assert_allclose(model.loadings, fitted.components_, atol=1e-8)
    np.testing.assert_allclose(model.explained_variance, fitted.explained_variance_ratio_)
    np.testing.assert_allclose(model.transform(meat), fitted.transform(meat.values), atol=1e-8)


def test_rank_rules(meat):
    model = meat.nir.pls("fat")
    press = model.cv.rmsecv.values**2
    assert model.n_components == 1 + np.argmax(stats.f.cdf(press / press.min(), 193, 193) < 0.75)
    assert meat.nir.pls("fat", rule="min").n_components == 1 + press.argmin() > model.n_components
    assert meat[:6].nir.pls("fat", cv=3).cv.rmsecv.size == 3


def test_exact_data_stop_at_their_rank():
    random = np.random.default_rng(0)
    for shape in ((20, 50), (200, 10)):
        amounts = random.random((shape[0], 3))
        da = nirx.spectra(amounts @ random.random((3, shape[1])), y=amounts[:, 0])
        model = da.nir.pls("y")
        assert model.n_components == 3 and model.cv.rmsep < 1e-10 and not model.influence.outlier.mean() > 0.1


def test_plsda_coding(mixtures):
    da = mixtures()
    response = peer("pls", 3).fit(da.values, np.where(da.kind == "poor", 1.0, -1.0)).predict(da.values)
    found = da.nir.plsda("kind", 3, positive="poor", decision="largest").predict(da)
    np.testing.assert_allclose(found.response, response, atol=1e-9)
    assert (found == np.where(response > 0, "poor", "rich")).all()
    columns = pd.get_dummies(da.grade.values)
    winner = peer("pls", 3).fit(da.values, columns.to_numpy(float)).predict(da.values).argmax(axis=1)
    assert (
        da.nir.plsda("grade", 3, decision="largest").predict(da) == columns.columns.to_numpy(str)[winner]
    ).all()


def test_regression_figures(mixtures):
    model, test = mixtures().nir.pls("amount", 2), mixtures(30, seed=1)
    found, y, predicted = model.evaluate(test), test.amount.values, model.predict(test).values
    line, rmsep = stats.linregress(y, predicted), metrics.root_mean_squared_error(y, predicted)
    expected = {
        "n": 30,
        "rmsep": rmsep,
        "r2": metrics.r2_score(y, predicted),
        "r": line.rvalue,
        "slope": line.slope,
    }
    expected |= {"offset": line.intercept, "bias": np.mean(y - predicted), "sep": stats.tstd(y - predicted)}
    expected |= {"rpd": stats.tstd(y) / rmsep, "rpd_sep": stats.tstd(y) / stats.tstd(y - predicted)}
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected)
    assert model.evaluate(test, by="batch").rmsep.sel(batch=2) == pytest.approx(
        model.evaluate(test[2::4]).rmsep
    )


def test_class_figures(mixtures):
    test = mixtures(60, seed=1)
    model = mixtures().nir.plsda("kind", 1, positive="poor")
    found, truth, predicted = model.evaluate(test), test.kind.values, model.predict(test).values
    assert 0.5 < found.accuracy == metrics.accuracy_score(truth, predicted) < 1
    assert found.sensitivity == metrics.recall_score(truth, predicted, pos_label="poor")
    assert found.specificity == metrics.recall_score(truth, predicted, pos_label="rich")
    assert (found.confusion == metrics.confusion_matrix(truth, predicted, labels=["rich", "poor"])).all()
    right = int(((truth == "poor") & (predicted == "poor")).sum())
    expected = stats.binomtest(right, int((truth == "poor").sum())).proportion_ci(method="wilson")
    assert found.interval("sensitivity") == pytest.approx(tuple(expected))
    model = mixtures().nir.plsda("grade", 2)
    expected = metrics.recall_score(test.grade, model.predict(test), average=None)
    np.testing.assert_allclose(model.evaluate(test).sensitivity, expected)


def test_a_group_of_one_spectrum(mixtures):
    model, test = mixtures().nir.pls("amount"), mixtures(3, seed=1)
    found = model.evaluate(test, by="sample")
    np.testing.assert_allclose(found.bias, test.amount - model.predict(test))
    assert found.sep.isnull().all() and model.evaluate(test[0]).rmsep == pytest.approx(abs(found.bias[0]))


def test_a_misspelt_class_is_named(mixtures):
    test = mixtures(seed=1)
    assert "no class 'Poor', 'Rich'" in repr(
        mixtures().nir.plsda("kind").evaluate(test.assign_coords(kind=test.kind.str.title()))
    )


def test_an_image_takes_a_map_as_its_target(mixtures):
    da = mixtures()
    image = nirx.spectra(da.values.reshape(5, 8, -1), da.wavelength, amount=da.amount.values.reshape(5, 8))
    for target in ("amount", image.amount.T, image.amount.values):
        np.testing.assert_allclose(image.nir.pls(target, 4).predict(da), da.nir.pls("amount", 4).predict(da))


def test_true_and_one_are_the_same_class(mixtures):
    cal, test = (da.assign_coords(rich=da.kind == "rich") for da in (mixtures(), mixtures(seed=1)))
    model = cal.nir.plsda("rich", positive=1)
    as_numbers = model.evaluate(test.assign_coords(rich=test.rich.astype(int)))
    assert (as_numbers.confusion.values == model.evaluate(test).confusion.values).all()


def test_targets_as_arrays_are_matched_by_label(mixtures):
    da = mixtures()
    expected = da.nir.pls("amount", 4).predict(da)
    for target in (
        da.amount.values,
        da.amount[::-1],
        da.amount.to_series().sort_values(),
        da.amount.values.tolist(),
    ):
        np.testing.assert_allclose(da.nir.pls(target, 4).predict(da), expected)


def test_a_transformed_target_is_not_evaluated_against_the_plain_one(mixtures):
    da, test = mixtures(), mixtures(seed=1)
    model = da.nir.pls(np.log(da.amount))
    with pytest.raises(NirxError, match="as target="):
        model.evaluate(test)
    assert model.evaluate(test, target=np.log(test.amount)).r2 > 0.9


@pytest.mark.parametrize(
    ("sd", "repeatability", "published"),
    [(3.27, 1.31, 0.8395), (34.0, 13.97, 0.8312), (1.13, 0.83, 0.4605), (9.97, 2.87, 0.9171)],
)
def test_highest_r2_of_the_rice_texture_paper(sd, repeatability, published):
    assert nirx.max_r2(sd, repeatability) == pytest.approx(published, abs=5e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda da: da.nir.pls("fat"), "no coordinate 'fat'.*'amount'"),
        (lambda da: da.nir.pls(np.ones(40)), "is 1 for every spectrum"),
        (lambda da: da.nir.pls("kind"), "plsda"),
        (lambda da: da.nir.pls(np.arange(7)), "40 spectra"),
        (lambda da: da.nir.plsda("amount"), "too many for classes"),
        (lambda da: da[da.kind == "rich"].nir.plsda("kind"), "one class"),
        (lambda da: da.nir.plsda("kind", positive="good"), "'poor', 'rich'"),
        (lambda da: da[:2].nir.pls("amount"), "too few"),
        (lambda da: da.nir.pls("amount", 39), "Ask for at most"),
        (lambda da: da.nir.pls("amount", cv=None), "n_components="),
        (lambda da: da.nir.pls("amount", cv="all"), "'loo'"),
        (lambda da: da.nir.pls("amount").evaluate(da.rename(batch="q"), by="q"), "Rename"),
        (lambda da: da.nir.pls("amount", seed=None), "seed"),
        (lambda da: da.nir.pls("amount", cv=nirx.MonteCarlo), r"MonteCarlo\(\)"),
        (lambda da: da.nir.pls("amount").validate(da, lab_error={"Amount": 1}), "'amount'"),
        (lambda da: nirx.compare([da.nir.pls("amount"), da.nir.optimize("amount", 1)], da), "best"),
        (lambda da: da.nir.plsda("kind", group="kind"), "another group with group="),
        (lambda da: da.nir.calibrate(np.arange(40) == 0), "all of the class 'True'"),
        (lambda da: da.nir.lssvm("batch"), "task="),
        (lambda da: da[0].nir.pls("amount"), "too few"),
        (lambda da: da.nir.pls("amount").predict(da.values), r"nirx\.spectra"),
    ],
)
def test_refusals(mixtures, call, message):
    with pytest.raises(NirxError, match=message):
        call(mixtures())
