"""Timing nirx beside a peer in one process, after checking that both give the same numbers."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

import nirx

BUDGET = 1.5  # seconds for the repeats of one timing


def simulated(n_spectra, n_channels, seed=0):
    """Smooth mixtures of 25 bands, with scatter and noise."""
    random, x = np.random.default_rng(seed), np.linspace(0, 1, n_channels)
    bands = np.exp(-(((x - random.random((25, 1))) / random.uniform(0.02, 0.1, (25, 1))) ** 2))
    amounts = random.random((n_spectra, 25))
    values = (amounts @ bands / 5 + 0.5) * random.normal(1, 0.05, (n_spectra, 1))
    values += random.normal(0, 1e-3, values.shape)
    y = amounts[:, :3] + random.normal(0, 0.02, (n_spectra, 3))
    columns = {"a": y[:, 0], "b": y[:, 1], "c": y[:, 2], "kind": np.where(y[:, 0] > 0.5, "high", "low")}
    return nirx.spectra(values, 1000.0 + 2 * np.arange(n_channels), signal="absorbance", **columns)


def fastest(call):
    """The result, and the least time of as many runs as the budget allows, at least two."""
    times = []
    while len(times) < 2 or (sum(times) < BUDGET and len(times) < 30):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return result, min(times)


def same_numbers(ours, theirs):
    theirs = np.asarray(theirs)
    np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-4, atol=1e-6 * np.abs(theirs).max())


@dataclass
class Workload:
    name: str
    ours: Callable
    peer: str = ""
    theirs: Callable | None = None
    target: float = 1.0  # times faster than the peer; without one, the most seconds allowed
    check: Callable = same_numbers

    def row(self):
        """nirx runs as users get it. The peer gets the better of one BLAS thread and the default."""
        ours, seconds = fastest(self.ours)
        if self.theirs is None:
            limit = (
                f"under {self.target:g} s" + " (missed)" * (seconds > self.target)
                if self.target < np.inf
                else ""
            )
            return f"| {self.name} | {1000 * seconds:,.1f} | | | {limit} |"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            theirs, default = fastest(self.theirs)
            with threadpool_limits(1):
                _, single = fastest(self.theirs)
        self.check(ours, theirs)
        ratio = min(default, single) / seconds
        missed = " (missed)" * (ratio < self.target)
        return (
            f"| {self.name} | {1000 * seconds:,.1f} | {self.peer} | {ratio:.3g}x | {self.target:g}x{missed} |"
        )


def report(workloads, words):
    """Print a Markdown table of the workloads whose names hold one of the words, or of all."""
    print("| workload | nirx, ms | peer | faster by | target |\n|---|---|---|---|---|")
    for workload in workloads:
        if not words or any(word in workload.name for word in words):
            print(workload.row(), flush=True)
