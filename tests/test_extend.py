"""Users' steps and methods, and scikit-learn's, get all that nirx's own have."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
import xarray as xr
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR

import nirx
from nirx import NirxError, NirxWarning
from nirx.core import scikit
from nirx.extend import Assessment, Method, Step, check, register


@register
class Line:
    slopes: np.ndarray = nirx.extend.stored("channel", "target")
    offset: np.ndarray = nirx.extend.stored("target")
    noise: float | None = None

    def assess(self, X):
        response = X @ self.slopes + self.offset
        return Assessment(response, sd=None if self.noise is None else self.noise * np.abs(response))


def solve(X, y, alpha):
    centred = X - X.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + alpha * np.eye(X.shape[1]), centred.T @ y)
    return Line(slopes, y.mean(axis=0) - X.mean(axis=0) @ slopes)


@register
class MyRidge(Method):
    alphas: tuple = (1e-3,)

    def fit(self, X, y, folds):
        if len(self.alphas) == 1:
            return solve(X, y, self.alphas[0])
        return solve(X, y, min(self.alphas, key=lambda alpha: folds.error(lambda X, y: solve(X, y, alpha))))


@register
class Scale(Step):
    power: float = 1.0

    def learn(self, X, y, axis):
        return X.std(axis=0) ** self.power

    def apply(self, X, axis):
        return X / self.learned


@register
class Best(Step):
    """Keeps the ten channels that go most with the target."""

    supervised = True

    def learn(self, X, y, axis):
        return np.sort(np.argsort(-np.abs(np.corrcoef(X.T, y[:, 0])[-1, :-1]))[:10])

    def axis_after(self, axis):
        return axis.take(self.learned)

    def apply(self, X, axis):
        return X[:, self.learned]


class Mean(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = float(np.mean(y))
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


class Halve(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X / 2


@pytest.fixture(scope="module")
def cal(mixtures):
    return mixtures(50)


@pytest.fixture(scope="module")
def new(mixtures):
    return mixtures(20, seed=1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nc"


def kind(thing):
    return type(thing).__name__


def noise(n=60, n_channels=500):
    random = np.random.default_rng(0)
    return nirx.spectra(
        random.normal(size=(n, n_channels)), np.arange(n_channels) + 1000.0, y=random.normal(size=n)
    )


@pytest.mark.parametrize(
    "thing",
    [MyRidge(), Scale(), Best(), PCA(5), SelectKBest(f_regression), SVR()],
    ids=kind,
)
def test_sound_parts_pass_the_checks(thing):
    assert len(check(thing)) == 6


@pytest.mark.parametrize(
    ("apply", "broken"),
    [
        (lambda self, X, axis: X - X.mean(axis=0) / 2, "in the method learn"),
        (lambda self, X, axis: X.__imul__(2), "does not write to its input"),
        (lambda self, X, axis: X[:, ::2], "axis_after"),
        (lambda self, X, axis: X + np.random.default_rng().normal(0, 1e-3, X.shape), "on chance"),
        (lambda self, X, axis: np.nan_to_num(X), "masked pixel"),
    ],
)
def test_the_checks_name_what_a_step_breaks(apply, broken):
    with pytest.raises(NirxError, match=broken):
        check(register(type("Faulty", (Step,), {"apply": apply}))())


def test_the_checks_catch_a_method_that_remembers():
    seen = []

    @register
    class Hoarder(Method):
        def fit(self, X, y, folds):
            seen.append(X)
            return solve(X, y, 1e-3 * len(seen))

    with pytest.raises(NirxError, match="same model"):
        check(Hoarder())


def test_a_users_ridge_equals_scikit_learns_in_every_fold(cal, new):
    scheme, scaled = nirx.KFold(5), make_pipeline(StandardScaler(with_mean=False), Ridge(1e-3))
    expected = cross_val_predict(scaled, cal.values, cal.amount.values, cv=scheme)
    for model in (
        cal.nir.then(Scale()).nir.fit(MyRidge(), "amount", cv=scheme),
        cal.nir.then(StandardScaler(with_mean=False)).nir.fit(Ridge(1e-3), "amount", cv=scheme),
        cal.nir.fit(scaled, "amount", cv=scheme),
    ):
        np.testing.assert_allclose(model.cv.predictions["predicted"], expected, rtol=1e-6)
        np.testing.assert_allclose(
            model.predict(new), scaled.fit(cal.values, cal.amount).predict(new.values), 1e-6
        )


def test_tuning_is_nested_and_as_in_a_grid_search(cal):
    alphas, scheme = (1e-6, 1e-3, 1e-1, 10.0), nirx.KFold(5)
    search = GridSearchCV(Ridge(), {"alpha": alphas}, scoring="neg_mean_squared_error", cv=scheme)
    expected = cross_val_predict(search, cal.values, cal.amount.values, cv=scheme)
    model = cal.nir.fit(MyRidge(alphas), "amount", cv=scheme)
    np.testing.assert_allclose(model.cv.predictions["predicted"], expected, rtol=1e-6)
    assert float(model.nested) == float(model.cv)
    with pytest.raises(NirxError, match="cv=None cannot work"):
        cal.nir.fit(MyRidge(alphas), "amount", cv=None)


def test_leave_one_out_is_not_cut_short(cal):
    assert "LeaveOneOut" in repr(cal.nir.fit(MyRidge(), "amount", cv="loo"))


@pytest.mark.parametrize(
    "step",
    [Best(), SelectKBest(f_regression), make_pipeline(StandardScaler(), SelectKBest(f_regression))],
    ids=kind,
)
def test_a_step_that_sees_the_target_finds_no_skill_in_noise(step):
    model = noise().nir.pls("y", 3, recipe=nirx.Recipe().then(step))
    assert model.calibration.r2 > 0.4 and model.cv.r2 < 0.1
    with pytest.raises(NirxError, match="recipe="):
        noise().nir.then(step)


def test_replicates_stay_together_also_in_an_estimators_own_folds(mixtures):
    scans = mixtures(30, replicates=3)
    scans = scans.assign_coords(y=("sample", np.repeat(np.random.default_rng(0).normal(size=30), 3)))
    scans = scans.copy(data=np.repeat(scans.values[::3], 3, axis=0) + 1e-6 * scans.values)
    scans = scans.isel(sample=np.random.default_rng(0).permutation(90))
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 40]})
    assert search.fit(scans.values, scans.y.values).best_params_ == {
        "n_neighbors": 1
    }  # it finds the replicate
    assert scans.nir.fit(search, "y", cv=3).predictor.estimator.best_params_ == {"n_neighbors": 40}
    nearest = KNeighborsRegressor(1)
    assert scans.nir.fit(nearest, "y").cv.r2 < 0.2 < 0.9 < scans.nir.fit(nearest, "y", group=None).cv.r2


def test_a_forest_is_a_model_like_any_other(cal, new, mixtures, path):
    forest = RandomForestRegressor(10)
    model = cal.nir.snv().nir.fit(forest, "amount", cv=5)
    assert forest.random_state is None and not hasattr(forest, "estimators_")
    assert model.evaluate(mixtures(500, seed=2)).coverage > 0.88
    assert model.predict(new + np.sin(new.wavelength / 9))["outlier"].all()
    model.save(path)
    loaded = nirx.load_model(path)
    xr.testing.assert_identical(loaded.predict(new), model.predict(new))
    xr.testing.assert_identical(
        cal.nir.snv().nir.fit(forest, "amount", cv=5).predict(new), model.predict(new)
    )
    assert (cal.nir.snv().nir.fit(forest, "amount", cv=5, seed=1).predict(new) != model.predict(new)).any()
    assert loaded.refit(new).cv.n == 70 and loaded.adjust(new).log and len(loaded.validate(new).table) > 5
    assert "RandomForestRegressor(n_estimators=10, random_state=0)" in repr(loaded)


@pytest.mark.parametrize(
    "estimator",
    [
        HistGradientBoostingRegressor(max_iter=3),
        GaussianProcessRegressor(RBF() + WhiteKernel(), optimizer=None),
        MLPRegressor(hidden_layer_sizes=(2,), tol=1e3),
        KNeighborsRegressor(algorithm="kd_tree"),
        GridSearchCV(Ridge(), {"alpha": [1, 2]}, scoring="r2", cv=2),
    ],
    ids=kind,
)
def test_scikit_learns_inner_types_are_saved(cal, new, path, estimator):
    (model := cal.nir.fit(estimator, "amount", cv=2)).save(path)
    xr.testing.assert_identical(nirx.load_model(path).predict(new), model.predict(new))


@pytest.mark.parametrize(
    "classifier",
    [RandomForestClassifier(15), SVC(C=100), LinearDiscriminantAnalysis()],
    ids=kind,
)
@pytest.mark.parametrize("target", ["kind", "grade"])
def test_classifiers(cal, new, classifier, target):
    model = cal.nir.snv().nir.fit(classifier, target, cv=4)
    assert model.evaluate(new).accuracy >= 0.6
    np.testing.assert_allclose(model.probabilities(new).sum("class"), 1)
    plain = cal.nir.fit(classifier, target, cv=None, decision="largest")
    np.testing.assert_array_equal(plain.predict(new), plain.predictor.estimator.predict(new.values))


def test_a_rare_class_is_not_lost(mixtures):
    cal, new = (da.assign_coords(rare=da.amount > 9.4) for da in (mixtures(200), mixtures(400, seed=1)))
    found = {
        decision: cal.nir.fit(RidgeClassifier(50), "rare", decision=decision).evaluate(new).sensitivity
        for decision in ("lda", "largest")
    }
    assert found["largest"] < 0.3 and found["lda"] > 0.8


@pytest.mark.parametrize("gaps", [False, True])
def test_intervals_follow_a_methods_own_sd(mixtures, path, gaps):
    @register
    class Proportional(Method):
        def fit(self, X, y, folds):
            line = solve(X, y, 1e-2)
            return Line(line.slopes, line.offset, noise=123.0)  # only its proportions count

    cal, new = (
        da.assign_coords(y=da.amount * np.random.default_rng(1).normal(1, 0.1, len(da)))
        for da in (mixtures(200), mixtures(2000, seed=1))
    )
    cal = cal.assign_coords(other=cal.other.where(cal.batch > 0)) if gaps else cal
    cal.nir.fit(Proportional(), ["y", "other"]).save(path)
    found = nirx.load_model(path).predict(new).sel(target="y")
    inside = (found.lower <= new.y) & (new.y <= found.upper)
    assert all(0.9 < inside[side].mean() < 0.99 for side in (found < 4, found > 8))


def test_a_transformer_that_makes_other_channels(cal, new):
    scores = cal.nir.then(PCA(4))
    assert (
        scores.dims == ("sample", "channel")
        and repr(scores.nir.recipe) == "Recipe().then(PCA(n_components=4))"
    )
    assert "channel" in cal[:, :20].nir.then(PCA()).dims
    found = scores.nir.fit(LinearRegression(), "amount").predict(new)
    np.testing.assert_allclose(found, cal.nir.pcr("amount", 4).predict(new))


def test_a_transformer_that_learned_from_other_spectra_is_refused(cal, new):
    model = cal.nir.then(MinMaxScaler()).nir.pls("amount")
    np.testing.assert_allclose(model.predict(model.recipe.apply(new)), model.predict(new))
    with pytest.raises(NirxError, match="learned from other spectra"):
        model.predict(new.nir.then(MinMaxScaler()))


@pytest.mark.parametrize("ending", ["nc", "csv"])
def test_spectra_keep_such_steps_in_files(cal, new, tmp_path, ending):
    treated = cal.nir.then(Scale(0.5)).nir.then(StandardScaler())
    treated.nir.write(tmp_path / f"treated.{ending}")
    scikit.RECENT.clear()
    found = nirx.read(tmp_path / f"treated.{ending}").nir.recipe.apply(new)
    np.testing.assert_allclose(found, treated.nir.recipe.apply(new))


@pytest.mark.parametrize(
    "fit",
    [
        lambda cal: cal.nir.fit(Mean(), "amount"),
        lambda cal: cal.nir.then(Halve()).nir.pls("amount"),
        lambda cal: cal.nir.then(FunctionTransformer(np.flip, kw_args={"axis": 1})).nir.pls("amount"),
    ],
)
def test_other_code_works_at_once_but_is_saved_and_loaded_only_if_registered(
    cal, new, path, fit, monkeypatch
):
    monkeypatch.setattr(scikit, "TRUSTED", set(scikit.TRUSTED))
    monkeypatch.setattr(nirx.extend, "TRUSTED", scikit.TRUSTED)
    model, before = fit(cal), set(scikit.TRUSTED)
    with pytest.raises(NirxError, match=r"not saved.*nirx\.extend\.register"):
        model.save(path)
    assert not path.exists()
    for thing in (Mean, Halve, np.flip):
        register(thing)
    model.save(path)
    xr.testing.assert_identical(nirx.load_model(path).predict(new), model.predict(new))
    scikit.TRUSTED.intersection_update(before)
    with pytest.raises(NirxError, match=r"nirx\.extend\.register"):
        nirx.load_model(path)


@pytest.mark.parametrize(
    "name",
    [
        "os.system",
        "numpy.load",
        "sklearn.utils._testing.TempMemmap",
        "sklearn.base.clone",
        "sklearn.base.defaultdict",
    ],
)
def test_only_what_scikit_learn_defines_for_models_is_trusted(name):
    assert not scikit.is_scikit_learns(name)


def test_a_fresh_python_names_the_class_that_it_lacks(cal, path):
    cal.nir.fit(MyRidge(), "amount").save(path)
    code = f"import nirx; nirx.load_model({str(path)!r})"
    assert (
        "needs the class 'MyRidge'"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


def test_names_cannot_collide(cal, path):
    @register(name="snv")
    class Double(Step):
        def apply(self, X, axis):
            return 2 * X

    cal.nir.then(Double()).nir.snv().nir.pls("amount").save(path)
    assert [type(step).__name__ for step in nirx.load_model(path).recipe] == ["Double", "SNV"]
    with pytest.raises(NirxError, match=r"belongs to .*Double.*name="):
        register(type("Triple", (Step,), {}), name="snv")


@pytest.mark.parametrize("changed", [Scale, Line])
def test_a_class_whose_code_has_changed_is_refused(cal, path, monkeypatch, changed):
    cal.nir.then(Scale()).nir.fit(MyRidge(), "amount").save(path)
    monkeypatch.setattr(
        Scale if changed is Scale else Line,
        *(
            ("apply", lambda self, X, axis: X * self.learned)
            if changed is Scale
            else ("assess", lambda self, X: Assessment(X @ self.slopes))
        ),
    )
    with pytest.raises(NirxError, match=r"present code of .*'Scale'.*(other predictions|no longer gives)"):
        nirx.load_model(path)


def test_spectra_from_before_a_change_of_code_are_refused(cal, path):
    def cell(limit):
        return register(type("Clip", (Step,), {"apply": lambda self, X, axis: np.minimum(X, limit)}))

    highest = float(cal.max())
    treated = cal.nir.then(cell(highest + 1)())
    (model := cal.nir.pls("amount", recipe=treated.nir.recipe)).save(path)
    changed = cell(highest - 0.01)
    for use in (lambda: treated.nir.pls("amount"), lambda: nirx.load_model(path)):
        with pytest.raises(NirxError, match="no longer gives"):
            use()
    with pytest.raises(NirxError, match="code has changed"):
        model.predict(cal.nir.then(changed()))


def test_a_setting_that_holds_state_is_copied_for_each_fit(cal):
    @register
    class Counting(Method):
        rows: list

        def fit(self, X, y, folds):
            self.rows.append(len(X))
            return solve(X, y, float(sum(self.rows)))

    method = Counting([])
    np.testing.assert_allclose(
        cal.nir.fit(method, "amount").predictor.slopes,
        solve(cal.values, cal.amount.values[:, None], 50).slopes,
    )
    assert not method.rows


def test_only_changed_settings_are_saved_for_another_version_to_build():
    plan = scikit.blueprint(make_pipeline(StandardScaler(), Ridge(3)))
    assert plan["steps"][1] == ("ridge", {scikit.CLASS: Ridge, "alpha": 3})
    assert repr(scikit.built(plan)) == repr(make_pipeline(StandardScaler(), Ridge(3)))


class TestAnotherScikitLearn:
    @pytest.fixture
    def saved(self, cal, path, monkeypatch):
        def save(change=lambda model: model, spectra=True):
            with monkeypatch.context() as earlier:
                earlier.setattr(scikit, "version", lambda name: "1.0")
                model = change(cal.nir.then(StandardScaler()).nir.fit(Ridge(), "amount"))
                model.save(path, spectra)
            scikit.RECENT.clear()
            return model

        return save

    @pytest.fixture
    def renamed(self, monkeypatch):
        """As if a later version kept the fitted intercept under another name."""

        def forget(self, state):
            vars(self).update(state | ({"intercept_": 0.0} if "intercept_" in state else {}))

        return lambda: monkeypatch.setattr(Ridge, "__setstate__", forget)

    def test_the_same_predictions_pass_in_silence(self, saved, new, path):
        model = saved()
        with warnings.catch_warnings(action="error"):
            xr.testing.assert_identical(nirx.load_model(path).predict(new), model.predict(new))

    def test_others_lead_to_a_new_fit(self, saved, renamed, new, path):
        model = saved()
        renamed()
        with pytest.warns(NirxWarning, match=r"scikit-learn 1\.0.*fitted again"):
            loaded = nirx.load_model(path)
        xr.testing.assert_allclose(loaded.predict(new), model.predict(new))
        assert "fitted again" in loaded.log[-1]

    @pytest.mark.parametrize("adjusted", [False, True])
    def test_or_to_a_refusal(self, saved, renamed, new, path, adjusted):
        saved(lambda model: model.adjust(new)) if adjusted else saved(spectra=False)
        renamed()
        with pytest.raises(NirxError, match=r"Install scikit-learn 1\.0"):
            nirx.load_model(path)


def test_mistakes_are_named(cal, path):
    class Unregistered(Method):
        pass

    class Loose:
        def assess(self, X):
            return Assessment(X[:, 0])

    def returning(predictor):
        return register(type("Returning", (Method,), {"fit": lambda self, X, y, folds: predictor}))()

    mistakes = {
        "not registered": lambda: cal.nir.fit(Unregistered(), "amount"),
        "Loose is not registered": lambda: cal.nir.fit(returning(Loose()), "amount").save(path),
        "must return a predictor": lambda: cal.nir.fit(returning(None), "amount"),
        "a column for each": lambda: cal.nir.fit(returning(Loose()), ["amount", "other"]),
        "such as RandomForestRegressor()": lambda: cal.nir.fit(RandomForestRegressor, "amount"),
        "and then the target": lambda: cal.nir.fit("amount", Ridge()),
        "such as StandardScaler()": lambda: cal.nir.then(np.log),
        "nirx's own": lambda: cal.nir.fit(nirx.estimators.PLS(), "amount"),
        "is for regression": lambda: cal.nir.fit(Ridge(), "amount", task="classification"),
        "could not be fitted": lambda: cal.nir.then(PCA(500)),
        "FrozenEstimator again": lambda: cal.nir.fit(FrozenEstimator(Ridge().fit(cal, cal.amount)), "amount"),
        "must be above 0": lambda: Assessment([1.0], sd=0),
        "Sort them": lambda: cal.nir.pls("amount").axis.take([3, 1]),
        "in place of fit and transform": lambda: register(type("Old", (Step,), {"transform": None})),
        "as target=": lambda: check(Scale(), cal),
        "needs no __init__": lambda: register(type("Old", (Step,), {"__init__": lambda self: None})),
        "Use model.save": lambda: cal.nir.then(Scale()).nir.pls("amount").export(path.with_suffix(".csv")),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(NirxError, match=message.replace("(", r"\(").replace(")", r"\)")):
            mistake()


def test_a_model_shows_only_what_the_manual_does(cal):
    model = cal.nir.snv().nir.pls("amount")
    assert len([name for name in dir(model) if not name.startswith("_")]) <= 41
    assert model.recipe.detrend() == nirx.Recipe().snv().detrend()
