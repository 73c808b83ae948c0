import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import nirx
from nirx import estimators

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
    "LSSVM": {"gamma": 10.0, "sigma2": 10.0, "cv": None},
    "Optimize": {"regions": 1, "pretreatments": [nirx.Recipe()], "cv": 3},
    "Calibrate": {"pretreatments": [nirx.Recipe()], "cv": 2},
}


# What the checks feed in and nirx rightly refuses: a flat row, and two columns under a window of three.
REFUSALS = dict.fromkeys(("SNV", "MSC", "EMSC", "Normalize"), "is flat") | {"SavGol": "than the 2 channels"}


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
            assert name in REFUSALS and REFUSALS[name] in f"{error} {error.__cause__}", result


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
