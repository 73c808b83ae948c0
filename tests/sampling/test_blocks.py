"""Folds for a time series, and the note on a model that lacks them."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.cross_decomposition import PLSRegression

import nirx
from nirx.estimators import PLS, ContiguousBlocks
from nirx.models.folds import Folds

NOTE = 'the cross-validation "blocks"'


@pytest.fixture(scope="module")
def run():
    whole = nirx.datasets.load("fermentation_run").sel(wavenumber=slice(950, 1550))
    lab = whole[whole.glucose.notnull()]
    return whole.assign_coords(glucose=("sample", np.interp(whole.time, lab.time, lab.glucose)))[:1600:8, ::8]


def held_out(splitter, *data):
    return [test.tolist() for _, test in splitter.split(*data)]


def test_blocks_give_the_error_of_unshuffled_folds_whatever_the_order_of_the_rows(run):
    plain = PLSRegression(5, scale=False)
    expected = model_selection.cross_val_predict(plain, run.values, run.glucose, cv=model_selection.KFold(10))
    mixed = run[np.random.default_rng(0).permutation(len(run))]
    for model in (
        mixed.nir.pls("glucose", 5, cv="blocks"),
        PLS(5, cv="blocks").fit(mixed, mixed.glucose).model_,
    ):
        np.testing.assert_allclose(model.cv.predictions.predicted.sortby("time"), expected, atol=1e-5)


@pytest.mark.parametrize(
    "times",
    [
        np.array([5, 4, 3, 2, 1, 0]),
        pd.date_range("2026-01-01", periods=6)[::-1],
        pd.date_range("2026-01-01", periods=6, tz="Europe/Oslo")[::-1],
        pd.to_timedelta([5, 4, 3, 2, 1, 0], "h"),
    ],
)
def test_any_kind_of_time_orders_the_blocks(mixtures, times):
    assert held_out(ContiguousBlocks(2), mixtures(6).assign_coords(time=("sample", times))) == [
        [3, 4, 5],
        [0, 1, 2],
    ]


def test_replicates_and_classes(mixtures):
    scans = mixtures(4, replicates=2).assign_coords(day=("sample", [0, 9, 7, 8, 1, 2, 3, 4]))
    assert held_out(ContiguousBlocks(2, order="day"), scans) == [[0, 1, 4, 5], [2, 3, 6, 7]]
    assert held_out(ContiguousBlocks(2), mixtures(8), np.repeat(["a", "b"], 4)) == [
        [0, 1, 4, 5],
        [2, 3, 6, 7],
    ]
    assert held_out(ContiguousBlocks(), mixtures(3).values) == [[0], [1], [2]]


@pytest.mark.parametrize("times", [list("abcdef"), [0, 1, 2, np.nan, 4, 5]])
def test_times_that_cannot_be_sorted_are_refused(mixtures, times):
    with pytest.raises(nirx.NirxError, match="a number or a date"):
        mixtures(6).assign_coords(time=("sample", times)).nir.pls("amount", cv="blocks")


CV = {"cv": ContiguousBlocks(3)}
VERBS = {
    "nested": lambda run: run.nir.pls("glucose", cv=ContiguousBlocks(30), max_components=2).nested,
    "pca": lambda run: run.nir.pca(2, **CV).limits,
    "lssvm": lambda run: run.nir.lssvm("glucose", **CV).nested,
    "simca": lambda run: run.nir.simca(n_components=2, **CV).limits,
    "optimize": lambda run: run.nir.optimize("glucose", 2, [nirx.Recipe()], **CV).nested,
    "windows": lambda run: run.nir.moving_window("glucose", 9, **CV).bands(),
    "gaps": lambda run: (
        run.assign_coords(b=run.glucose.where(run.time > 2)).nir.pls(["glucose", "b"], **CV).limits
    ),
    "refit": lambda run: run[:40].nir.pls("glucose", **CV).refit(run[40:]).limits,
}


@pytest.mark.parametrize("verb", VERBS)
def test_no_fold_inside_is_shuffled(run, monkeypatch, verb):
    schemes, splits = set(), Folds.splits.func
    monkeypatch.setattr(Folds.splits, "func", lambda folds: schemes.add(type(folds.scheme)) or splits(folds))
    VERBS[verb](run[::4])
    assert schemes == {ContiguousBlocks}


def test_blocks_outlast_a_save(run, tmp_path):
    model = run[::2].nir.pls("glucose", cv=ContiguousBlocks(4, order="time"))
    model.save(tmp_path / "model.nc")
    again = nirx.load_model(tmp_path / "model.nc").refit(run[1::2])
    assert again.cv.rmsep == pytest.approx(run.nir.pls("glucose", cv=ContiguousBlocks(4)).cv.rmsep)


@pytest.mark.parametrize(
    "cv", [10, "loo", "venetian", model_selection.KFold(5, shuffle=True, random_state=0)]
)
def test_shuffled_folds_flatter_a_run_and_say_so(run, cv):
    model, fair = run.nir.pls("glucose", 8, cv=cv), run.nir.pls("glucose", 8, cv="blocks")
    assert model.cv.rmsep < 0.9 * fair.cv.rmsep
    assert NOTE in repr(model) and NOTE in repr(model.cv)
    assert NOTE not in repr(fair) + repr(fair.cv)


def test_the_note_follows_the_folds(run, tmp_path):
    model = run[::2].nir.pls("glucose")
    model.save(tmp_path / "model.nc", spectra=False)
    assert NOTE in repr(nirx.load_model(tmp_path / "model.nc"))
    assert repr(model.refit(run[1::2])).count(NOTE) == 1
    assert NOTE in repr(run.nir.pca(2))
    assert NOTE not in repr(model.refit(run[1::2], cv="blocks"))
    assert NOTE not in repr(run.nir.pls("glucose", cv=model_selection.KFold(5)))
    assert NOTE not in repr(run.nir.pls("glucose", 3, cv=None))


def test_time_stamps_on_laboratory_samples_bring_no_note(meat, mixtures):
    for spectra, target in (
        (meat, "fat"),
        (meat.sortby("fat"), "fat"),
        (mixtures(60).sortby("amount"), "amount"),
    ):
        stamped = spectra.assign_coords(
            time=("sample", pd.date_range("2026", periods=len(spectra), freq="min"))
        )
        assert NOTE not in repr(stamped.nir.pls(target)) + repr(stamped.nir.pca(2))
