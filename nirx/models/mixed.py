"""Noticing by their shape what spectra no longer say of themselves, as after a careless join."""

import numpy as np

from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy, listing, warn
from nirx.core.history import JOIN, PASS_RAW
from nirx.core.rows import Rows
from nirx.core.samples import Samples
from nirx.core.steps import describe
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import is_lazy, map_rows
from nirx.numerics.populations import glimpse, two_populations
from nirx.preprocessing import Center

LIKE, UNLIKE = 0.8, 0.3  # correlations. In ten public sets, raw spectra reach 0.42 with their mean derivative
LEAST_CHANNELS = 30  # fewer can be alike by chance


def unlike_rows(X: MaybeLazy, samples: Samples) -> tuple[str, ...]:
    """Say so if the rows of a calibration set are of two kinds."""
    some, channels = glimpse(X.shape)
    if is_lazy(X):  # its two ends, so that the file is not read once more
        some = np.unique(np.r_[: min(len(X), 30), max(len(X) - 30, 0) : len(X)])
    smaller = two_populations(np.asarray(X[:, channels][some], dtype=float))
    if smaller is None:
        return ()
    if samples.task == "classification" and samples.targets:
        classes = samples[samples.targets[0]][some]
        if set(classes[smaller]).isdisjoint(classes[~smaller]):  # telling them apart is the task
            return ()
    first, second = (
        listing(samples["sample"][some[side]], 2).partition(" and ")[0] for side in (~smaller, smaller)
    )
    cause = (
        f"The spectra fall into two plainly different sets, one with {first} and one with {second}, as when raw "
        "and preprocessed spectra, or absorbance and reflectance, are mixed."
    )
    warn(cause, Remedy("Unless that was meant, join like with like", verb="nirx.concat([a, b])"))
    return (cause,)


def treated_shape(mean: Array, chain: Chain) -> Array | None:
    """The shape of the calibration's `mean` after the chain, if the chain changes shapes as a derivative does."""
    if len(mean) < LEAST_CHANNELS or len(chain.end) != len(mean) or not chain.axis.same_grid(chain.end):
        return None
    if chain.axis.name != chain.end.name:  # the unit tells raw spectra from treated ones
        return None
    if any(isinstance(step, Center) for step in chain.steps):  # the mean is then only rounding
        return None
    filters = Chain(chain.axis, tuple(step for step in chain.steps if step.linear))
    with np.errstate(all="ignore"):
        shape = (mean - mean.mean()) / np.linalg.norm(mean - mean.mean())
        return shape if likeness(filters.apply(mean[None]), shape)[0] < UNLIKE else None


def likeness(X: Array, shape: Array) -> Array:
    """The correlation of each row with a shape that is centred and has the length 1."""
    X = np.asarray(X, dtype=float)
    with np.errstate(all="ignore"):
        return X @ shape / np.sqrt(np.vecdot(X, X) - X.sum(axis=1) ** 2 / X.shape[1])


def check_untreated(rows: Rows, channels: Array | None, shape: Array, chain: Chain) -> None:
    """A second derivative of a derivative is so flat that no outlier limit notices it."""
    if rows.is_lazy:
        return
    (found,) = map_rows(lambda X: (likeness(X if channels is None else X[:, channels], shape),), rows.matrix)
    if len(treated := np.flatnonzero((found > LIKE) & (found < np.inf))):
        raise NirxError(
            f"{rows.name(int(treated[0]))} has no record of {describe(chain.steps)}, but looks as if that has been "
            "done to it already.",
            PASS_RAW,
            JOIN,
        )
