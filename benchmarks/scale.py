"""Time and peak memory on large simulated data: python benchmarks/scale.py [word]

Each case runs in a process of its own. The lazy table is written to a temporary folder, and takes 8 GB there.
"""

import resource
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import dask.array
import numpy as np
from timing import simulated

import nirx

N_CHUNKS, CHUNK_ROWS, N_CHANNELS = 125, 8000, 1000


def write_table(folder):
    part = simulated(CHUNK_ROWS, N_CHANNELS)
    for number in range(N_CHUNKS):
        np.save(f"{folder}/{number}.npy", part.values + np.random.default_rng(number).random((CHUNK_ROWS, 1)))
    np.save(f"{folder}/a.npy", np.tile(part.a, N_CHUNKS))


def lazy_table(folder):
    load, shape = dask.delayed(np.load), (CHUNK_ROWS, N_CHANNELS)
    chunks = [
        dask.array.from_delayed(load(f"{folder}/{number}.npy"), shape, float) for number in range(N_CHUNKS)
    ]
    return nirx.spectra(
        dask.array.concatenate(chunks), 1000.0 + 2 * np.arange(N_CHANNELS), a=np.load(f"{folder}/a.npy")
    )


def in_memory(folder):
    return lazy_table(folder)[:50_000].compute()


CASES = {
    "8 GB on dask: savgol, PLS with 10 folds": (lazy_table, lambda da: da.nir.savgol(15).nir.pls("a").limits),
    "8 GB on dask: PCA with 10 folds": (lazy_table, lambda da: da.nir.pca(5).limits),
    "8 GB on dask: predict": (
        lazy_table,
        lambda da: da[:500].compute().nir.snv().nir.pls("a").predict(da).compute(),
    ),
    "0.4 GB in memory: savgol, snv, PLS": (
        in_memory,
        lambda da: da.nir.savgol(15).nir.snv().nir.pls("a").limits,
    ),
    "0.4 GB in memory: msc, PLS": (in_memory, lambda da: da.nir.msc().nir.pls("a").limits),
    "0.4 GB in memory: PCA": (in_memory, lambda da: da.nir.pca(5).limits),
    "0.4 GB in memory: Kennard-Stone": (in_memory, lambda da: da.nir.split()),
}


def run(name, folder):
    read, work = CASES[name]
    da, start = read(folder), time.perf_counter()
    work(da)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(f"| {name} | {time.perf_counter() - start:.1f} | {peak:.2f} |", flush=True)


if __name__ == "__main__" and len(sys.argv) == 3:
    run(*sys.argv[1:])
elif __name__ == "__main__":
    print("| case | seconds | peak memory, GB |\n|---|---|---|", flush=True)
    with TemporaryDirectory() as folder:
        write_table(folder)
        for name in filter(lambda name: "".join(sys.argv[1:]) in name, CASES):
            subprocess.run([sys.executable, __file__, name, folder], check=True)
