"""Choosing points that lie far apart, without ever holding all the distances."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.blocks import batches

type Metric = Callable[[Array, Array], Array]

BATCH = 256


def squared_distances(A: Array, B: Array) -> Array:
    """|a - b|² for each row a and row b. Centre the points first, or an offset costs precision."""
    D = A @ B.T
    D *= -2
    D += np.vecdot(A, A)[:, None]
    D += np.vecdot(B, B)
    return np.maximum(D, 0, out=D)


def with_norms(P: Array) -> Array:
    """Centred points, each followed by its squared length, which every distance needs."""
    points = np.empty((len(P), P.shape[1] + 1))
    centred = np.subtract(P, P.mean(axis=0), out=points[:, :-1])
    points[:, -1] = np.vecdot(centred, centred)
    return points


def euclidean(A: Array, B: Array) -> Array:
    """For points that come `with_norms`."""
    D = np.column_stack([-2 * A[:, :-1], np.ones(len(A))]) @ B.T
    D += A[:, -1:]
    return np.sqrt(np.maximum(D, 0, out=D), out=D)


def joint(A: Array, B: Array) -> Array:
    """The distance in x plus that in y, the last column (SPXY; Galvão and others, 2005)."""
    return euclidean(A[:, :-1], B[:, :-1]) + np.abs(A[:, -1:] - B[:, -1])


def farthest_pair(P: Array, metric: Metric, free: Array) -> list[int]:
    """Two points are no farther apart than the sum of their radii, which rules out most pairs."""
    radius = metric(P, np.zeros((1, P.shape[1])))[:, 0]
    order = np.flatnonzero(free)[np.argsort(-radius[free], kind="stable")]
    best, pair = -1.0, order[:2]
    for part in [slice(0, 1), *batches(len(order), BATCH)]:
        partners = order[part.start :]
        partners = partners[radius[partners] + radius[partners[0]] >= best * (1 - 1e-9)]
        if len(partners) < 2:
            break
        D = metric(P[order[part]], P[partners])
        row, column = np.unravel_index(D.argmax(), D.shape)
        if D[row, column] > max(best, 0):
            best, pair = D[row, column], np.array([order[part][row], partners[column]])
    return sorted(pair.tolist())


def farthest_first(P: Array, metric: Metric, free: Array, start: list[int]) -> Iterator[int]:
    """Yield `start`, then again and again the free point farthest from those yielded; clears `free`.

    Distances only shrink. So the leading candidates can be picked among themselves for as long as they
    beat the best of the rest, and the rest is brought up to date in one matrix product.
    """
    free[start] = False
    yield from start
    pool, points, gap = np.arange(len(P)), P, np.full(len(P), np.inf)
    picked = start
    while free.any():
        if free[pool].mean() < 0.8:
            pool, points, gap = (array[free[pool]] for array in (pool, points, gap))
        for part in batches(len(picked), BATCH):
            gap = np.minimum(gap, metric(P[picked[part]], points).min(axis=0))
        order = np.argsort(np.where(free[pool], -gap, np.inf), kind="stable")
        bar = gap[order[BATCH]] if len(order) > BATCH and free[pool[order[BATCH]]] else -1
        leaders, lead = pool[order[:BATCH]], gap[order[:BATCH]]
        among, picked = metric(P[leaders], P[leaders]), []
        while free[leaders[best := np.where(free[leaders], lead, -1).argmax()]] and lead[best] >= bar:
            free[leaders[best]] = False
            picked.append(int(leaders[best]))
            yield picked[-1]
            lead = np.minimum(lead, among[best])


def from_farthest_pair(P: Array, metric: Metric, free: Array) -> Iterator[int]:
    yield from farthest_first(P, metric, free, farthest_pair(P, metric, free))


def kennard_stone(P: Array, count: int) -> list[int]:
    """The farthest pair, then each time the point farthest from those chosen (Kennard and Stone, 1969).

    >>> kennard_stone(np.array([[0.0], [1.0], [4.0], [10.0]]), 3)
    [0, 3, 2]
    """
    return list(islice(from_farthest_pair(with_norms(P), euclidean, np.ones(len(P), bool)), count))


def kennard_stone_from_centre(P: Array, count: int) -> list[int]:
    P = with_norms(P)
    start = [int(P[:, -1].argmin())]
    return list(islice(farthest_first(P, euclidean, np.ones(len(P), bool), start), count))


def spxy(X: Array, y: Array, count: int) -> list[int]:
    first, second = farthest_pair(with_norms(X), euclidean, np.ones(len(X), bool))
    scaled = [with_norms(X / (np.linalg.norm(X[first] - X[second]) or 1)), (y - y.mean()) / (np.ptp(y) or 1)]
    return list(islice(from_farthest_pair(np.column_stack(scaled), joint, np.ones(len(X), bool)), count))


def duplex(P: Array, n_test: int, pairs: bool = False) -> list[int]:
    """The test set of DUPLEX (Snee, 1977): the two sets take turns until one is full.

    Each starts with a farthest pair and then takes single farthest points, or with `pairs` always pairs.
    """
    P, free = with_norms(P), np.ones(len(P), bool)

    def by_pairs() -> Iterator[int]:
        while free.any():
            pair = farthest_pair(P, euclidean, free)
            free[pair] = False
            yield from pair

    pickers = [by_pairs() if pairs else from_farthest_pair(P, euclidean, free) for _ in range(2)]
    cal: list[int] = []
    test: list[int] = []
    while len(test) < n_test:
        turn = 2 if pairs or not test else 1
        cal += islice(pickers[0], min(turn, len(P) - n_test - len(cal)))
        if len(cal) == len(P) - n_test:
            return np.delete(np.arange(len(P)), cal).tolist()
        test += islice(pickers[1], min(turn, n_test - len(test)))
    return test
