"""How long `nirx.read` takes on a clean CSV, as a multiple of `pandas.read_csv`. The target is 1.3.

python benchmarks/reading.py
"""

import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import nirx

TARGET = 1.3
# Spectra, channels, and how the numbers are written.
WORKLOADS = [(215, 100, "%.6f"), (260, 700, "%.6f"), (190, 2593, "%.6f"), (11_691, 281, "%.6f")]
WORKLOADS += [(10_000, 1000, "%.6f"), (2000, 1000, "%.17g")]


def write_csv(path: Path, n_spectra: int, n_channels: int, number_format: str) -> None:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((n_spectra, n_channels)), columns=1000 + 2 * np.arange(n_channels))
    table.insert(0, "fat", random.uniform(1, 40, n_spectra).round(1))
    table.insert(0, "sample", [f"s{row}" for row in range(n_spectra)])
    table.to_csv(path, index=False, float_format=number_format)


def measure(path: Path) -> tuple[float, float]:
    """The best of some turns each, once both are seen to give the same numbers."""
    np.testing.assert_array_equal(nirx.read(path), pd.read_csv(path).iloc[:, 2:])
    readers = (lambda: nirx.read(path), lambda: pd.read_csv(path))
    ours, peer = np.min([[timeit.timeit(reader, number=1) for reader in readers] for _ in range(7)], axis=0)
    return ours, peer


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for workload in WORKLOADS:
            write_csv(Path(folder) / "spectra.csv", *workload)
            ours, peer = measure(Path(folder) / "spectra.csv")
            verdict = "met" if ours / peer <= TARGET else "MISSED"
            print("{:>6} x {:<5} {:6}".format(*workload), end=" ")
            print(f"nirx {ours * 1e3:6.1f} ms, pandas {peer * 1e3:6.1f} ms: {ours / peer:.2f}x, {verdict}")
