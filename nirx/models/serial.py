"""Whether a calibration set is a time series, whose error shuffled folds would flatter.

Time stamps alone prove nothing, as most instruments write them. The evidence is that neighbours are alike.
"""

from dataclasses import replace

import numpy as np

from nirx.core.times import scan_times
from nirx.models.folds import Folds
from nirx.models.training import Training
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.series import is_steady, likeness
from nirx.sampling.folds import ContiguousBlocks, sequence

SHUFFLED = (
    "Neighbouring spectra are alike, as in a time series, and shuffled folds part them, so errors and limits "
    'may be too good. Choose the cross-validation "blocks", which holds out stretches of time.'
)
LEAST_GROUPS = 20  # fewer cannot show it
ALIKE, VERY_ALIKE = 0.5, 0.9
CHANNELS, COMPONENTS = 64, 5  # enough to see a drift, and quick for any size


def in_time(training: Training, times: Array) -> Array:
    """Some channels of the mean spectrum of each specimen, in the order of time."""
    units = training.samples.groups
    X = np.asarray(training.X[:, :: -(-training.X.shape[1] // CHANNELS)])
    return groups.means(X, units)[sequence(units, times)]


def leading_scores(X: Array) -> Array:
    X = X - X.mean(axis=0)
    return X @ np.linalg.eigh(X.T @ X)[1][:, -COMPONENTS:]


def is_series(training: Training, times: Array) -> bool:
    """Whether the reference values drift, and the spectra do so in ways that those do not explain.

    The second tells a process from laboratory samples that were scanned in the order of their values. Samples
    that were scanned lot by lot are alike too, so without values it takes a steady clock or more likeness.
    """
    if training.samples.n_groups < LEAST_GROUPS:
        return False
    X, units = in_time(training, times), training.samples.groups
    lag = max(len(X) // 10, 5)  # about as far as blocks keep their rows from the others
    if training.target.names:
        Y = np.where(np.isnan(training.Y), np.nanmean(training.Y, axis=0), training.Y)
        Y = groups.means(Y, units)[sequence(units, times)]
        Y = (Y - Y.mean(axis=0)) / Y.std(axis=0).clip(1e-300)
        if training.target.classes is None and likeness(Y, lag) < ALIKE:
            return False
        known = np.hstack([np.ones((len(Y), 1)), Y, Y**2, Y**3])
        X = X - known @ np.linalg.lstsq(known, X)[0]
    has_values = bool(training.target.names) and training.target.classes is None
    return likeness(leading_scores(X), lag) > (ALIKE if has_values or is_steady(times) else VERY_ALIKE)


def parts_neighbours(folds: Folds, times: Array) -> bool:
    """Whether most held-out specimens leave a neighbour in time behind to learn from."""
    order = sequence(folds.groups, times)
    places, found = np.argsort(order)[folds.groups], []
    for fold in folds.splits:
        test, out = np.unique(places[fold.test]), np.append(places[fold.out], [-1, len(order)])
        found.append(~np.isin(test - 1, out) | ~np.isin(test + 1, out))
    return bool(np.concatenate(found).mean() > 0.6)


def is_flattered(folds: Folds) -> bool:
    if not folds or isinstance(folds.scheme, ContiguousBlocks):
        return False
    times = scan_times(folds.training.samples.columns)
    return times is not None and is_series(folds.training, times) and parts_neighbours(folds, times)


def with_serial_note(folds: Folds) -> Training:
    """The note is kept with the calibration, so that it outlasts a save without the spectra."""
    training, origin = folds.training, folds.training.origin
    notes = tuple(note for note in origin.notes if note != SHUFFLED) + (SHUFFLED,) * is_flattered(folds)
    if notes == origin.notes:
        return training
    return replace(training, origin=replace(origin, notes=notes)).with_X(training.X)
