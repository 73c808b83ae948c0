"""Lazy spectra give the results of those in memory, also on a cluster of two processes."""

import tracemalloc

import dask
import joblib
import numpy as np
import pytest
import xarray as xr
from dask.distributed import Client

import nirx


@pytest.fixture(scope="module")
def cluster():
    with Client(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1", set_as_default=False
    ) as client:
        yield client


FITS = {
    "pls": lambda da: da.nir.savgol(5).nir.snv().nir.pls(["amount", "other"], 5),
    "plsda": lambda da: da.nir.plsda("grade", 4, cv=nirx.MonteCarlo(3)),
    "pcr": lambda da: da.nir.pcr("amount", 5, cv=3, recipe=nirx.Recipe().msc()),
    "lda": lambda da: da.nir.lda("grade", 4, cv=3),
    "pca": lambda da: da.nir.center().nir.pca(3),
}


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("where", ["threads", "cluster"])
def test_the_same_results(mixtures, cluster, name, where):
    da = mixtures(60, replicates=2)
    expected, lazy = FITS[name](da), da.copy(data=da.chunk(sample=35, wavelength=25).data)
    with dask.config.set(scheduler=cluster if where == "cluster" else "threads"):
        model = FITS[name](lazy)
        found = model.predict(lazy)
        assert found.chunks
        xr.testing.assert_allclose(found.compute(), expected.predict(da), rtol=1e-5, atol=1e-8)
        np.testing.assert_allclose(model.influence.q, expected.influence.q, rtol=1e-5)


def test_preprocessing_and_predict_compute_nothing(mixtures):
    da = mixtures()
    model = da.nir.savgol(5).nir.snv().nir.pls("amount")

    def forbidden(*arguments, **options):
        raise AssertionError("computed")

    with dask.config.set(scheduler=forbidden):
        assert model.predict(da.copy(data=da.chunk(sample=7).data).nir.savgol(5)).chunks


def test_a_model_of_lazy_spectra_is_saved_without_them(mixtures, tmp_path):
    da = mixtures()
    (model := da.chunk(sample=9).nir.pls("amount")).save(tmp_path / "model.nc")
    xr.testing.assert_identical(nirx.load_model(tmp_path / "model.nc").predict(da), model.predict(da))


@pytest.mark.parametrize(
    "search",
    [
        lambda da, n_jobs: da.nir.optimize("amount", 2, cv=3, n_jobs=n_jobs).nested,
        lambda da, n_jobs: da.nir.calibrate("amount", cv=2, n_jobs=n_jobs).nested,
        lambda da, n_jobs: da.nir.lssvm("amount", cv=3, n_jobs=n_jobs).cv,
        lambda da, n_jobs: da.nir.ann("amount", restarts=3, cv=3, n_jobs=n_jobs).cv,
        lambda da, n_jobs: da.nir.snv().nir.pls("amount").permutation_test(4, n_jobs=n_jobs).shuffled.mean(),
    ],
)
def test_searches_run_on_the_cluster(mixtures, cluster, search):
    def tasks_run():
        return sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())

    da, before = mixtures(), tasks_run()
    with joblib.parallel_config("dask", client=cluster):
        found = float(search(da, 2))
    assert found == pytest.approx(float(search(da, None))) and tasks_run() > before


@pytest.mark.parametrize(
    "verb",
    [
        lambda da: da.nir.msc().nir.pls("y", cv=3),
        lambda da: da.nir.pca(3).limits,
        lambda da: da.nir.split("duplex", 0.02),
        lambda da: da.nir.outlyingness(100),
    ],
)
def test_nothing_holds_a_number_for_each_pair(verb):
    random = np.random.default_rng(0)
    da = nirx.spectra(random.normal(size=(12_000, 20)) + np.arange(20), y=random.random(12_000))
    tracemalloc.start()
    verb(da)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 12_000**2  # an eighth of one such matrix
