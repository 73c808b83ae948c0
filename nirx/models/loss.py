"""How held-out errors are weighed, so that searches can compare them."""

import numpy as np

from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.groups import first_rows
from nirx.numerics.transforms import inverse


def squared_error(training: Training, response: Array, rows: Array) -> Array:
    """In the original units. For classes it is of the coded response, which is smoother than the error rate."""
    Y = training.values[rows].reshape(len(rows), *[1] * (response.ndim - 2), -1)
    error = (inverse(training.target.transform, response) - Y) / training.scale
    return np.vecdot(error, error) / Y.shape[-1]


def row_weights(training: Training, held_out: Array, balanced: bool | None = None) -> Array:
    """What each row counts, each time that it is held out, in a mean error. Classes count alike."""
    if not (training.target.decision == "lda" if balanced is None else balanced):
        return np.full(len(training), 1 / len(held_out))
    counts = np.bincount(training.classes[held_out], minlength=training.n_classes)
    return 1 / (np.maximum(counts, 1) * np.count_nonzero(counts))[training.classes]


def specimens_by_class(training: Training) -> Array:
    return np.bincount(training.classes[first_rows(training.samples.specimens)], minlength=training.n_classes)


def n_effective(training: Training, least: int = 1) -> float:
    """For a mean over the classes of `least` specimens or more, as many as give a plain mean its precision."""
    counts = (found := specimens_by_class(training))[found >= least]
    return len(counts) ** 2 / float(np.sum(1 / counts))
