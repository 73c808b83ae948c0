"""Finding test spectra that are not new to a model."""

import numpy as np
import pandas as pd

from nirx.core.samples import Samples
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy

MOST_COMPARED = 100


def same_specimens(training: Training, samples: Samples, X: Array | None) -> Array:
    """A mask of the rows that are other scans of calibration specimens.

    An id can recur by chance, so most of the shared ids must also agree in their reference value. Where
    many specimens have that value, as in a class, the spectra of one id must also be unusually alike.
    `X` holds the test spectra after the calibration set's steps.
    """
    known, ids = training.samples.ids, samples.ids
    first = pd.Series(np.arange(len(known)), known).groupby(level=0).first()
    partner = first.reindex(ids, fill_value=-1).to_numpy()
    shared = np.flatnonzero(partner >= 0)
    ours, theirs = (training.target.reference(s.columns) for s in (training.samples, samples))

    def agree(reference: Array, value: Array) -> Array:
        if training.target.classes is not None:
            return reference.astype(str) == value.astype(str)
        return np.isclose(reference, value, rtol=1e-6, atol=0).all(axis=-1)

    found = np.zeros(len(ids), dtype=bool)
    found[shared] = agree(ours[partner[shared]], theirs[shared])
    if 2 * found.sum() <= len(shared):
        return np.zeros(len(ids), dtype=bool)
    ranks = []
    for row in np.flatnonzero(found)[:MOST_COMPARED]:
        own = known == ids[row]
        rivals = np.flatnonzero(agree(ours, theirs[row]) & ~own)[:MOST_COMPARED]
        if len(rivals) < 3:
            ranks.append(0.0)
        elif X is not None and training.source is not None and not is_lazy(training.source):
            to_own, to_rivals = (np.linalg.norm(training.X[some] - X[row], axis=1) for some in (own, rivals))
            ranks.append(np.mean(to_rivals < to_own.mean()))
    # By chance, the share of rivals that are nearer is uniform between 0 and 1.
    return found & bool(ranks and np.mean(ranks) <= max(0.5 - 0.7 / np.sqrt(len(ranks)), 0.05))
