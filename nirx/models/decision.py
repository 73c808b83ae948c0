"""How a classifier turns responses into a class, so that a rare or a middle class is not lost."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nirx.core.records import record, stored
from nirx.models.held_out import HeldOut
from nirx.models.loss import n_effective, row_weights, specimens_by_class, squared_error
from nirx.models.training import Training
from nirx.numerics import discriminant
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import batches
from nirx.numerics.components import Ranks

N_PARTS = 10
MOST_VALUES = 2**22


@record("discriminant")
class Rule:
    """The class with the highest score wins."""

    weights: Array = stored("target", "class")
    offsets: Array = stored("class")

    @classmethod
    def of(cls, response: Array, classes: Array, n_classes: int) -> Rule:
        """The linear discriminant of these responses, with equal priors.

        Held-out responses of a model without skill point away from their class, since the fold lacked it. A
        discriminant would learn to turn that round, so then the response that most exceeds its mean wins.
        """
        coding = np.array([[-0.5, 0.5]]) if response.shape[1] == 1 else np.eye(n_classes)
        plain = cls(coding, -response.mean(axis=0) @ coding)
        if plain.scores(response)[np.arange(len(classes)), classes].mean() <= 0:
            return plain
        return cls(*discriminant.of_rows(response, classes, n_classes))

    @property
    def threshold(self) -> float:
        """Of two classes, the response above which the second wins."""
        return float(-np.diff(self.offsets)[0] / (np.diff(self.weights[0])[0] or np.inf))

    def scores(self, response: Array) -> Array:
        return response @ self.weights + self.offsets


def rule_from(held_out: HeldOut, training: Training) -> tuple[Rule, HeldOut]:
    """The rule that held-out responses teach; and those rows, each scored by a rule that did not see it."""
    response, classes, n_classes = held_out.response, training.classes[held_out.rows], training.n_classes
    parts = training.samples.groups[held_out.rows] % N_PARTS
    scores = np.empty((len(response), n_classes))
    for part in np.unique(parts):
        others = (parts != part) | (parts == part).all()
        scores[parts == part] = Rule.of(response[others], classes[others], n_classes).scores(
            response[parts == part]
        )
    return Rule.of(response, classes, n_classes), replace(held_out, scores=scores)


def scores_by_rank(ranks: Ranks) -> Array:
    """For held-out PLS responses (..., rows, components, targets), each by the discriminant of its own fold."""
    weights, offsets = discriminant.of_components(ranks.tt, ranks.y_loadings, ranks.y_mean, ranks.n_train)
    parts = [
        np.einsum(
            "...t,...tk->...k", ranks.response[..., some, :, :], weights[..., ranks.fold[some], :, :, :]
        )
        for some in batches(len(ranks.fold), MOST_VALUES * len(ranks.n_train) / weights.size)
    ]
    return np.concatenate(parts, axis=-3) + offsets[..., ranks.fold, :, :]


def winners(ranks: Ranks, training: Training) -> Array:
    """The position of the class that each held-out row is given, with each number of components."""
    if training.target.decision == "largest":
        return training.target.decide(ranks.response)
    return scores_by_rank(ranks).argmax(axis=-1)


def total_loss(ranks: Ranks, training: Training, weights: Array) -> Array:
    """Summed over the held-out rows, for each rank: the squared error, or whether the class is wrong."""
    if training.target.classes is None:
        loss = np.moveaxis(squared_error(training, np.moveaxis(ranks.response, -3, 0), ranks.rows), 0, -2)
    else:
        loss = winners(ranks, training) != training.classes[ranks.rows, None]
    return weights[ranks.rows] @ loss


@dataclass(frozen=True)
class Probabilities:
    """From responses to probabilities. `belief` says how sharp held-out rows allow them to be."""

    rule: Rule
    belief: Array

    @classmethod
    def of(cls, rule: Rule, held_out: HeldOut, training: Training) -> Probabilities:
        """Every class counts alike, and a specimen once."""
        assert held_out.scores is not None
        # A class of one specimen is never learned when it is held out, which says nothing of the others.
        kept = specimens_by_class(training)[training.classes[held_out.rows]] > 1
        rows, scores = held_out.rows[kept], held_out.scores[kept]
        weights = row_weights(training, rows, balanced=True)[rows] * n_effective(training, least=2)
        return cls(rule, discriminant.sharpness(scores, training.classes[rows], weights))

    def __call__(self, response: Array) -> Array:
        return discriminant.probabilities(self.rule.scores(response), self.belief)
