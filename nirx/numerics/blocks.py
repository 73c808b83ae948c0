"""Work on a large matrix a few rows at a time, so that each row is fetched from memory once."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from nirx.numerics.arrays import Array

BLOCK_VALUES = 2**16
THREADED_VALUES = 2**21


def is_lazy(X: Any) -> bool:
    return hasattr(X, "dask")


def batches(count: int, size: float) -> list[slice]:
    size = max(int(size), 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def map_rows(function: Callable[[Array], tuple[Array, ...]], X: Array) -> tuple[Array, ...]:
    """`function(X)` in float64, for a function that treats each row alone and returns a row for each."""

    def compute(rows: slice) -> tuple[Array, ...]:
        with np.errstate(all="ignore"):  # callers look for NaN afterwards, and name the sample
            return function(np.ascontiguousarray(X[rows], dtype=float))

    def fill(blocks: list[slice]) -> None:
        for rows in blocks:
            for whole, part in zip(results, compute(rows)):
                whole[rows] = part

    blocks = batches(len(X), BLOCK_VALUES / X.shape[1])
    first = compute(blocks[0] if blocks else slice(0))
    results = tuple(np.empty((len(X), *part.shape[1:]), part.dtype) for part in first)
    for whole, part in zip(results, first):
        whole[: len(part)] = part
    rest = blocks[1:]
    if X.size < THREADED_VALUES:
        fill(rest)
    else:
        workers = min(os.cpu_count() or 1, 4)  # memory bandwidth feeds no more than a few
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(fill, [rest[share] for share in batches(len(rest), len(rest) / workers + 1)]))
    return results


def map_chunks(function: Callable[[Array, int], Any], X: Any) -> list[Any]:
    """`function(rows, position of the first)` for each chunk of a dask matrix, as dask tasks."""
    import dask

    X = X.rechunk({1: -1})
    starts = np.cumsum([0, *X.chunks[0]])
    return [dask.delayed(function)(chunk, int(start)) for chunk, start in zip(X.to_delayed()[:, 0], starts)]
