from functools import cache
from pathlib import Path

import numpy as np
import pytest

import nirx

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout. Tests that use it skip where it is absent."""
    if not SHARED.is_dir():
        pytest.skip("the shared folder is absent")
    return SHARED


@pytest.fixture(scope="session")
def real(shared):
    """Reads a set of real spectra by name."""
    units = dict.fromkeys(("wines", "olive_oils", "fresh_meats"), "cm-1")
    return cache(lambda name: nirx.read(shared / "data" / f"{name}.csv", unit=units.get(name, "nm")))


@pytest.fixture(scope="session")
def meat():
    return nirx.datasets.load("tecator")


@pytest.fixture(scope="session")
def mixtures():
    """Makes simulated mixtures of four bands, with scatter and noise. `amount` is that of the second band."""

    def make(n=40, n_channels=60, seed=0, replicates=1, noise=1e-3):
        random = np.random.default_rng(seed)
        x = np.linspace(0, 1, n_channels)
        bands = np.exp(-(((x - np.array([[0.15], [0.4], [0.6], [0.85]])) / 0.08) ** 2))
        amounts = np.repeat(random.uniform(0.2, 1, (n, 4)), replicates, axis=0)
        gain, offset = random.normal(0, 0.03, (2, len(amounts), 1))
        values = (amounts @ bands + 0.5 + x) * (1 + gain) + offset
        return nirx.spectra(
            values + random.normal(0, noise, values.shape),
            wavelength=1100 + 4.0 * np.arange(n_channels),
            signal="absorbance",
            sample=np.repeat([f"s{seed}-{number}" for number in range(n)], replicates),
            amount=10 * amounts[:, 1],
            other=amounts[:, 2],
            kind=np.where(amounts[:, 1] > 0.6, "rich", "poor"),
            grade=np.array(["a", "b", "c"])[np.digitize(amounts[:, 1], (0.47, 0.73))],
            batch=np.repeat(np.arange(n) % 4, replicates),
        )

    return make
