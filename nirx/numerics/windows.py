"""PLS in every window of neighbouring channels at once (Jiang, Berry, Siesler and Ozaki, 2002)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nirx.numerics.arrays import Array
from nirx.numerics.blocks import batches
from nirx.numerics.components import NOISE
from nirx.numerics.pls import dots, pls


def band_of_products(X: Array, width: int) -> Array:
    """The part of X'X that windows use: row j holds the entries from j - width + 1 to j + width - 1."""
    n_channels = X.shape[1]
    band = np.zeros((n_channels, 2 * width - 1))
    for part in batches(n_channels, 64):
        block = np.zeros((part.stop - part.start, part.stop - part.start + width))
        right = X[:, part.start : part.stop + width - 1]
        block[:, : right.shape[1]] = X[:, part].T @ right
        rows = np.arange(len(block))[:, None]
        band[part, width - 1 :] = block[rows, rows + np.arange(width)]
    for lag in range(1, width):
        band[lag:, width - 1 - lag] = band[:-lag, width - 1 + lag]
    return band


def window_rmse(X: Array, Y: Array, width: int, count: int) -> Array:
    """The calibration RMSE of each window with 1 to `count` components: (windows, components)."""
    X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    band = band_of_products(X, width)
    # Entry (i, j) of window w is band[w + i, width - 1 + j - i]: a view, with no copy.
    flat = sliding_window_view(band.ravel()[width - 1 :], (2 * width - 2) * (width - 1) + width)[
        :: 2 * width - 1
    ]
    xx = sliding_window_view(flat, width, axis=1)[:, :: 2 * width - 2]
    yx = sliding_window_view(Y.T @ X, width, axis=1).swapaxes(0, 1)
    floor = NOISE * sliding_window_view(band[:, width - 1], width).sum(axis=1)
    fit = pls(lambda r: dots(xx, r), yx, count, floor)
    explained = np.where(np.isfinite(fit.tt), fit.tt, 0) * np.vecdot(fit.y_loadings, fit.y_loadings)
    return np.sqrt(np.maximum(np.vdot(Y, Y) - explained.cumsum(axis=1), 0) / Y.size)
