"""Work on a large matrix a few rows at a time, so that each row is fetched from memory once."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeGuard

import numpy as np

from nirx.numerics.arrays import Array, Lazy, MaybeLazy

type Shape = tuple[int, ...]

BLOCK_VALUES = 2**17
THREADED_VALUES = 2**22


def is_lazy(X: object) -> TypeGuard[Lazy]:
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


def chunks(X: Lazy, sets: list[Array]) -> Iterator[tuple[object, slice, list[Array]]]:
    """Each chunk of a dask matrix, its rows, and the part of each set of ascending rows that lies in it."""
    X = X.rechunk({1: -1})
    for chunk, (start, stop) in zip(X.to_delayed()[:, 0], pairwise(np.cumsum([0, *X.chunks[0]]))):
        own = [rows[slice(*np.searchsorted(rows, (start, stop)))] - start for rows in sets]
        yield chunk, slice(start, stop), own


def sum_over_rows(
    function: Callable[[Array, Array, list[Array]], Array],
    X: MaybeLazy,
    Y: Array,
    sets: list[Array],
    shape: Shape,
) -> Array:
    """`function(X, Y, sets)`, for a function that adds up over rows; chunk by chunk if X is lazy."""
    if not is_lazy(X):
        return function(X, Y, sets)
    import dask.array

    task = dask.delayed(function)
    parts = [dask.array.from_delayed(task(x, Y[rows], own), shape, float) for x, rows, own in chunks(X, sets)]
    return dask.array.stack(parts).sum(axis=0, split_every=2).compute()


def collect_rows(
    function: Callable[[Array, list[Array]], list[Array]], X: MaybeLazy, sets: list[Array]
) -> Array:
    """`function(X, sets)` joined, for a function with a result for each row of each set."""
    if not is_lazy(X):
        return np.concatenate(function(X, sets))
    import dask

    task = dask.delayed(function)
    parts = dask.compute(*(task(chunk, own) for chunk, _, own in chunks(X, sets)))
    return np.concatenate([piece for pieces in zip(*parts) for piece in pieces])
