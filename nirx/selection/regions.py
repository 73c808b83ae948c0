"""Cross-validating PLS on many sets of channels. Gram matrices of regions add up, which makes it fast."""

from collections.abc import Iterator

import numpy as np

from nirx.core.errors import NirxError
from nirx.models.decision import total_loss
from nirx.models.folds import Folds
from nirx.models.loss import row_weights
from nirx.models.training import Training
from nirx.numerics import wide
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import batches
from nirx.numerics.components import Ranks
from nirx.numerics.groups import Fold, members, merge_alike
from nirx.numerics.latent import CACHED_VALUES, Engine, Rescaling, fold_batches, gram_for

MOST_GRAM_ROWS = 700


def set_errors(folds: Folds, sets: Array, count: int) -> Array:
    """The mean loss of each mask of channels with 1 to `count` components; infinite past its channels."""
    training, count = folds.training, folds.most_components(count)
    n_rows = len(training)
    rescaling = folds.rescaling() if n_rows <= MOST_GRAM_ROWS else None
    total, weights = np.zeros((len(sets), count)), row_weights(training, folds.rows)
    for X, some in [(rescaling.rows, folds.splits)] if rescaling else folds.by_preprocessing():
        if X.shape[1] != sets.shape[1]:
            raise NirxError(
                "Bands were already chosen from the data. Search on the spectra from before that step."
            )
        if n_rows <= MOST_GRAM_ROWS:
            found = by_gram(X if rescaling else X - X.mean(axis=0), training.Y, sets, some, count, rescaling)
        else:
            found = by_engine(X, training.Y, sets, some, count)
        for which, ranks in found:
            total[which] += total_loss(ranks, training, weights)
    total[np.arange(count) >= sets.sum(axis=1, keepdims=True)] = np.inf
    return total


def by_gram(
    X: Array, Y: Array, sets: Array, folds: list[Fold], count: int, rescaling: Rescaling | None
) -> Iterator[tuple[slice, Ranks]]:
    pieces = members(merge_alike(sets))  # channels that are in the same sets
    grams = np.stack([(part := X[:, piece]) @ part.T for piece in pieces]).reshape(len(pieces), -1)
    made_of = sets[:, [piece[0] for piece in pieces]].astype(float)
    for some in fold_batches(folds, len(Y), count):
        gram = gram_for(np.empty((len(X), len(X))), some, rescaling)
        for which in batches(len(sets), CACHED_VALUES / (len(X) * max(len(some) * count, len(X)))):
            K = (made_of[which] @ grams).reshape(-1, len(X), len(X))
            yield which, wide.predictions(gram._replace(K=K), Y, some, count)


def by_engine(
    X: Array, Y: Array, sets: Array, folds: list[Fold], count: int
) -> Iterator[tuple[slice, Ranks]]:
    for position, channels in enumerate(sets):
        projection = Engine(X.compress(channels, axis=1), Y).project(folds, count)
        yield slice(position, position + 1), projection.ranks()


def as_error(loss: Array, training: Training) -> tuple[str, Array]:
    """A mean loss in the terms that users know, with its name."""
    return ("rmsecv", np.sqrt(loss)) if training.target.classes is None else ("error_rate", loss)
