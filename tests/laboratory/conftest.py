import numpy as np
import pandas as pd
import pytest

import nirx


@pytest.fixture(scope="module")
def cal(mixtures):
    da = mixtures(60, 30, replicates=2)
    error = np.repeat(np.random.default_rng(1).normal(0, 0.1, 60), 2)
    return da.assign_coords(amount=(da.amount + error).assign_attrs(units="%"))


@pytest.fixture(scope="module")
def models(cal):
    return [cal.nir.snv().nir.pls("amount"), cal.nir.savgol(7, deriv=1).nir.pls("other")]


@pytest.fixture(scope="module")
def product(models):
    return nirx.Product(models, None, {"amount": (4, 8)}, name="Mix", pattern="{specimen}_{replicate}")


@pytest.fixture(scope="module")
def new(mixtures):
    return mixtures(25, 30, seed=1, replicates=2)


@pytest.fixture
def today(new, tmp_path, monkeypatch):
    """A folder with a file for each scan of four specimens, T0_1.csv to T3_2.csv."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "today").mkdir()
    for row, values in enumerate(new.values[:8]):
        scan = pd.DataFrame({"wavelength (nm)": new.wavelength, "absorbance": values})
        scan.to_csv(folder / f"T{row // 2}_{row % 2 + 1}.csv", index=False)
    return folder
