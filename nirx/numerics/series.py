"""How much the members of a series resemble their neighbours."""

import numpy as np

from nirx.numerics.arrays import Array


def likeness(Y: Array, lag: int) -> float:
    """1 less the squared distance between neighbouring rows over that between rows `lag` apart.

    It is near 0 for independent rows and near 1 for a slow drift. The distances are medians, so a few jumps, as
    from one kind of product to the next, count for nothing.

    >>> round(likeness(np.arange(50.0)[:, None], 10), 2)
    0.99
    """
    near, far = (np.median(np.square(Y[step:] - Y[:-step]).sum(axis=1)) for step in (1, lag))
    return float(1 - near / far) if far else 0.0


def is_steady(times: Array) -> bool:
    """Whether four in five of the pauses are within a tenth of the usual one, as no hand would make them."""
    pauses = np.diff(np.unique(times)).astype(float)
    return bool(len(pauses)) and bool(np.mean(np.abs(pauses / np.median(pauses) - 1) < 0.1) >= 0.8)


def memory(values: Array) -> float:
    """How many successive values say as much as one independent value: 1 + 2 × the sum of the autocorrelations.

    It is taken of the ranks, which a spike cannot upset. The sum stops before the first term that is not positive.
    A first one within chance counts as none.

    >>> round(memory(np.repeat(np.random.default_rng(0).normal(size=2000), 3)))
    3
    """
    ranks = np.unique(values, return_inverse=True)[1]
    n, centred = len(values), ranks - ranks.mean()
    covariances = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * n)) ** 2)[:n]
    if n < 3 or covariances[1] <= 2.5 / np.sqrt(n) * covariances[0]:
        return 1.0
    return float(2 * covariances[: np.argmax(covariances <= 0)].sum() / covariances[0] - 1)
