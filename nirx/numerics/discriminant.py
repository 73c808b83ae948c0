"""From a model's responses to a class, by a linear discriminant with equal priors, and to probabilities."""

import numpy as np

from nirx.numerics.arrays import Array

RIDGE = 1e-9  # responses that add up to 1 have no spread along their sum
SHARPNESS = np.append(0, np.geomspace(0.25, 128, 19))  # the log odds of a class at its own mean
PRIOR = np.append(0.25, np.full(19, 0.75 / 19))


def discriminant(total: Array, sums: Array, counts: Array) -> tuple[Array, Array]:
    """Weights and offsets of a score for each class (Fisher, 1936). Leading dimensions count folds or ranks.

    `total` is R'R of the centred responses R, and `sums` the sum of R over each class, which has `counts`
    rows. The scores are scaled so that a class leads the others by 1, on average, at its own mean.
    """
    means = sums / np.maximum(counts, 1)[..., None]
    ridge = RIDGE * np.trace(total, axis1=-2, axis2=-1) + 1e-300
    within = total - means.mT @ sums + ridge[..., None, None] * np.eye(total.shape[-1])
    weights = means.mT / within if total.shape[-1] == 1 else np.linalg.solve(within, means.mT)
    at_means = means @ weights
    own, n_classes = np.diagonal(at_means, axis1=-2, axis2=-1), counts.shape[-1]
    lead = (own.mean(axis=-1) - at_means.mean(axis=(-2, -1))) * n_classes / (n_classes - 1)
    lead = np.where(lead > 0, lead, np.inf)[..., None]
    return weights / lead[..., None], np.where(counts > 0.5, -own / 2 / lead, -1e6)


def of_rows(response: Array, classes: Array, n_classes: int) -> tuple[Array, Array]:
    """The discriminant of these responses, for responses that are not centred."""
    mean, member = response.mean(axis=0), classes[:, None] == np.arange(n_classes)
    R = response - mean
    weights, offsets = discriminant(R.T @ R, member.T @ R, member.sum(axis=0))
    return weights, offsets - mean @ weights


def of_components(tt: Array, y_loadings: Array, y_mean: Array, n_rows: Array) -> tuple[Array, Array]:
    """The same for the fitted responses of PLS or PCR with 1, 2, 3... components, from its loadings alone.

    With R = T Q, both R'R and Y'R are Q' diag(tt) Q. It equals the discriminant of the scores T.
    """
    tt = np.where(np.isfinite(tt), tt, 0)[..., None, None]
    total = np.cumsum(tt * y_loadings[..., :, None] * y_loadings[..., None, :], axis=-3)
    sums, shares = total, y_mean
    if y_mean.shape[-1] == 1:  # coded -1 and +1
        sums, shares = total * [[-0.5], [0.5]], (1 + y_mean * [-1, 1]) / 2
    weights, offsets = discriminant(total, sums, (shares * n_rows[..., None])[..., None, :])
    return weights, offsets - np.einsum("...t,...atk->...ak", y_mean, weights)


def log_softmax(scores: Array) -> Array:
    scores = scores - scores.max(axis=-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=-1, keepdims=True))


def sharpness(scores: Array, classes: Array, weights: Array) -> Array:
    """How probable each `SHARPNESS` is, given held-out scores. `weights` says how much each row counts."""
    own = np.arange(len(scores)), classes
    evidence = np.array([weights @ log_softmax(factor * scores)[own] for factor in SHARPNESS])
    return np.exp(log_softmax(evidence + np.log(PRIOR)))


def probabilities(scores: Array, belief: Array) -> Array:
    """The softmax of the scores, averaged over its uncertain sharpness. The highest score stays the highest."""
    used = belief > 1e-6
    parts = (
        share * np.exp(log_softmax(factor * scores)) for share, factor in zip(belief[used], SHARPNESS[used])
    )
    return sum(parts) / belief[used].sum()
