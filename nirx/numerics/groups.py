"""Rows that belong together, written as one integer code a row."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from nirx.numerics.arrays import Array


class Fold(NamedTuple):
    """The rows to predict, and all the rows that the fold's model may not learn from."""

    test: Array
    out: Array

    def train(self, n_rows: int) -> Array:
        return np.delete(np.arange(n_rows), self.out)


def renumber(codes: Array) -> Array:
    """Codes 0, 1, 2... in order of first appearance.

    >>> renumber(np.array([7, 3, 7])).tolist()
    [0, 1, 0]
    """
    return pd.factorize(codes)[0]


def first_rows(codes: Array) -> Array:
    return np.unique(codes, return_index=True)[1]


def merge(*groupings: Array) -> Array:
    """The finest groups that keep together what any of the groupings keeps together."""
    n_rows = len(groupings[0])
    binding = [codes for codes in groupings if np.bincount(codes).max() > 1]
    merged = np.arange(n_rows)
    if not binding:
        return merged
    while True:
        before = merged
        for codes in binding:
            lowest = np.full(codes.max() + 1, n_rows)
            np.minimum.at(lowest, codes, merged)
            merged = merged[lowest[codes]]
        if np.array_equal(before, merged):
            return renumber(merged)


def members(codes: Array) -> list[Array]:
    """The rows of each group."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def means(values: Array, codes: Array) -> Array:
    """The mean of the rows of each group."""
    counts = np.bincount(codes)
    ordered = np.asarray(values[np.argsort(codes, kind="stable")], dtype=float)
    if counts.max() == 1:
        return ordered
    totals = np.add.reduceat(ordered, np.cumsum(counts) - counts)
    return (totals.T / counts).T


def merge_alike(masks: Array) -> Array:
    """A code for each column; columns that are equal in every mask share one."""
    packed = np.ascontiguousarray(np.packbits(masks, axis=0).T)
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]


def combine(groupings: list[Array]) -> Array:
    """The groups of rows that are together in every one of the groupings."""
    return renumber(np.unique(np.column_stack(groupings), axis=0, return_inverse=True)[1].ravel())
