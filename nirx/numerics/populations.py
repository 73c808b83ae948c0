"""Whether rows fall into two sets so unlike that they cannot be one kind of spectrum."""

import numpy as np

from nirx.numerics.arrays import Array

LEAST_CHANNELS = 10
# The distance of the two means, as a share of the longer. Two instruments differ by about 0.1.
UNLIKE_SIZES = 0.7
UNLIKE_SHAPES = 1.2  # a correlation below 0.3


def glimpse(shape: tuple[int, ...]) -> tuple[Array, slice]:
    """Up to 120 rows, drawn so that no regular order hides a set, and about 40 channels."""
    rows = np.sort(np.random.default_rng(0).choice(shape[0], min(shape[0], 120), replace=False))
    return rows, slice(None, None, max(shape[1] // 40, 1))


def two_populations(X: Array) -> Array | None:
    """A mask of the smaller set, if the rows part by their size or by their shape."""
    if X.shape[1] < LEAST_CHANNELS or len(X) < 6:
        return None
    if np.linalg.norm(X.mean(axis=0)) < 0.3 * np.linalg.norm(X, axis=1).mean():
        return None  # centred spectra are unlike each other by nature
    if (found := parted(X, UNLIKE_SIZES, 2)) is not None:
        return found
    shapes = X - X.mean(axis=1, keepdims=True)
    return parted(shapes / np.linalg.norm(shapes, axis=1, keepdims=True).clip(1e-300), UNLIKE_SHAPES, 4)


def parted(X: Array, unlike: float, apart: float) -> Array | None:
    """The means must be `unlike`, and `apart` times as far from each other as from their own rows."""
    centred = X - X.mean(axis=0)
    direction = centred[np.vecdot(centred, centred).argmax()]
    for _ in range(3):  # towards the first principal component
        direction = centred @ direction @ centred
        direction /= np.abs(direction).max() or 1
    scores = centred @ direction
    ranked = np.sort(scores)
    few = min(len(X) // 20, 3) or 1  # so few are outliers, not a set
    gaps = np.diff(ranked)[few:-few]
    upper = scores > ranked[gaps.argmax() + few]
    if not gaps.max():
        return None
    means = np.array([X[~upper].mean(axis=0), X[upper].mean(axis=0)])
    between = np.linalg.norm(means[0] - means[1])
    within = max(
        np.median(np.linalg.norm(X[side] - mean, axis=1)) for side, mean in zip((~upper, upper), means)
    )
    has_gap = gaps.max() > 0.3 * abs((means[0] - means[1]) @ direction)
    if not has_gap or between < apart * within or between < unlike * np.linalg.norm(means, axis=1).max():
        return None
    return upper if upper.mean() <= 0.5 else ~upper
