"""The checks of predicted classes. They go by the mean over the classes, so a rare one counts in full."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nirx.core.errors import listing
from nirx.core.targets import comparable
from nirx.models.evaluating import cross_validation
from nirx.models.evaluation import Evaluation
from nirx.models.fitted import Fitted
from nirx.numerics.arrays import Array
from nirx.validation.row import SHARE, Check, verdict

N_TESTS = 1  # a sound model fails "better than guessing" for want of specimens, not by chance
N_DRAWS = 9999
ROUNDING = 1e-9


class Tally(NamedTuple):
    """For each of a model's classes, and last for all the classes that it does not have."""

    n: Array  # specimens
    right: Array  # the share of their scans that is given the right class
    named: Array  # the share of all scans that is given this class

    @classmethod
    def of(cls, evaluation: Evaluation, classes: Array) -> Tally:
        reference, predicted = (positions(labels, classes) for labels in evaluation.labels())
        members = reference == np.arange(len(classes) + 1)[:, None]
        n = np.array([len(np.unique(evaluation.specimens[member])) for member in members])
        right = (members & evaluation.outcomes("accuracy", None)[1]).sum(axis=1) / members.sum(axis=1).clip(1)
        return cls(n, right, np.bincount(predicted, minlength=len(members)) / len(predicted))

    def of_classes(self, chosen: Array) -> Tally:
        return Tally(*(part[chosen] for part in self))


def positions(labels: Array, classes: Array) -> Array:
    labels, classes = comparable(labels, classes)
    return np.column_stack([labels[:, None] == classes, np.ones(len(labels), dtype=bool)]).argmax(axis=1)


def checks(model: Fitted, evaluation: Evaluation, each: float, alpha: float) -> Iterator[Check]:
    assert model.target.classes is not None
    test = Tally.of(evaluation, model.target.classes)
    own = Tally.of(cross_validation(model, model.behind_probabilities, ""), model.target.classes)
    if np.count_nonzero(test.n) > 1:
        yield beats_guessing(test.of_classes(test.n > 0), alpha)
    if (shared := (test.n > 0) & (own.n > 0)).any():
        yield as_promised(test.of_classes(shared), own.of_classes(shared), each)
    absent, n_classes = model.target.classes[test.n[:-1] == 0], len(model.target.classes)
    lacking = f"The test has no specimen of {listing(absent)}."
    yield verdict(
        "classes",
        n_classes - len(absent),
        "all ",
        n_classes,
        not len(absent),
        "Every class is tested.",
        lacking,
    )


def beats_guessing(test: Tally, alpha: float) -> Check:
    """Against a guesser who names each class as often as the model does."""
    guessed = np.random.default_rng(0).binomial(test.n, test.named, (N_DRAWS, len(test.n))) / test.n
    found, limit = test.right.mean(), np.quantile(guessed.mean(axis=1), 1 - alpha, method="higher")
    good = "Averaged over the classes, the accuracy is better than guessing."
    bad = "Averaged over the classes, the accuracy is not shown to beat guessing."
    return verdict(
        "better than guessing", found, "above ", limit, found > limit + ROUNDING, good, bad, unit=SHARE
    )


def as_promised(test: Tally, own: Tally, alpha: float) -> Check:
    """Against test sets drawn with each class's rate as uncertain as the calibration leaves it (Jeffreys' prior)."""
    random = np.random.default_rng(0)
    rates = random.beta(own.n * own.right + 0.5, own.n * (1 - own.right) + 0.5, (N_DRAWS, len(own.n)))
    drawn = random.binomial(test.n, rates) / test.n
    found, limit = test.right.mean(), np.quantile(drawn.mean(axis=1), alpha, method="lower")
    promise = f"the {own.right.mean():.1%} that cross-validation promised"
    good = f"Averaged over the classes, the accuracy is in line with {promise}."
    bad = f"Averaged over the classes, the accuracy is below {promise}."
    return verdict("accuracy", found, "at least ", limit, found >= limit - ROUNDING, good, bad, unit=SHARE)
