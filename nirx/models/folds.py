"""The folds of a calibration set. Each fits the steps that learn again, from its own rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from nirx.core.chain import run_matrix
from nirx.core.errors import NirxError, Remedy
from nirx.core.records import frozen
from nirx.models.assessment import Predictor
from nirx.models.loss import squared_error
from nirx.models.training import Training
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import is_lazy
from nirx.numerics.groups import Fold
from nirx.numerics.latent import Rescaling
from nirx.preprocessing import MSC, Center
from nirx.sampling.folds import Scheme, make_folds


@frozen
class Folds:
    """What a method tunes its settings with. A specimen's replicates are never on both sides of a fold.

    Looping over it gives `X_train, y_train, X_test, y_test`, preprocessed as learned from the training rows alone.
    With `cv=None` it is false.
    """

    training: Training
    scheme: Scheme

    def __bool__(self) -> bool:
        return self.scheme is not None

    def __iter__(self) -> Iterator[tuple[Array, Array, Array, Array]]:
        training = self.training
        if not self:
            raise NirxError("This method chooses by cross-validation, so cv=None cannot work. Keep cv.")
        for fold in self.splits:
            train = fold.train(len(training))
            X = np.asarray(run_matrix(training.refitted(train), training.spectra), dtype=float)
            yield X[train], training.Y[train], X[fold.test], training.Y[fold.test]

    def error(self, fit: Callable[[Array, Array], Predictor]) -> float:
        """The mean squared error of the held-out rows, for a function from X and y to a predictor."""
        response = np.concatenate([fit(X, y).assess(test).response for X, y, test, _ in self])
        return float(squared_error(self.training, response, self.rows).mean())

    @property
    def groups(self) -> Array:
        """A code for each row. Rows that share one must stay together in any split that a method makes itself."""
        return self.training.samples.groups

    @property
    def n_specimens(self) -> int:
        return self.training.samples.n_specimens

    @cached_property
    def splits(self) -> list[Fold]:
        training, target = self.training, self.training.target
        is_classes = target.classes is not None
        y = target.reference(training.samples.columns) if target.names else None
        y = y[:, 0] if y is not None and y.shape[1:] == (1,) else y
        if is_classes and self and y is not None and 1 < len(set(y)) >= training.samples.n_groups:
            raise NirxError(
                "Each class is one specimen or one group, so no fold could learn the class that it holds out.",
                Remedy("Measure more specimens, or hold out another group", argument="group"),
            )
        return make_folds(self.scheme, training.samples, training.X, y, is_classes)

    @property
    def rows(self) -> Array:
        """The held-out rows, fold after fold."""
        return np.concatenate([fold.test for fold in self.splits])

    def of(self, training: Training) -> Folds:
        """The same splits, for the same rows after other steps."""
        folds = Folds(training, self.scheme)
        vars(folds)["splits"] = self.splits
        return folds

    def some(self, most: int) -> Folds:
        """Of whole specimens with about `most` rows in all."""
        if len(self.training) <= most:
            return self
        return Folds(self.training.part(np.flatnonzero(chosen_rows(self.training, most))), self.scheme)

    def most_components(self, wanted: int) -> int:
        """What the smallest fold can support."""
        n_rows, n_channels = self.training.X.shape
        return int(max(min(wanted, n_rows - max(len(fold.out) for fold in self.splits) - 1, n_channels), 1))

    def by_preprocessing(self, centres: bool = True) -> Iterator[tuple[MaybeLazy, list[Fold]]]:
        """All the spectra as preprocessed for some splits, and those splits. `centres` says that the method does."""
        training = self.training
        if all(centres and isinstance(step, Center) for step in training.tail.steps):
            yield training.X, self.splits
        else:
            for fold in self.splits:
                yield run_matrix(training.refitted(fold.train(len(training))), training.spectra), [fold]

    def rescaling(self) -> Rescaling | None:
        """The shortcut for MSC in folds, where only linear steps follow it."""
        tail, source = self.training.tail, self.training.spectra
        if not tail.steps or is_lazy(source):
            return None
        first, after = tail.steps[0], tail.tails[1]
        if type(first) is not MSC or first.learned is None or not all(step.linear for step in after.steps):
            return None
        reference = first.learned
        middle, flat = after.apply(np.stack([reference, np.full_like(reference, reference.mean())]))
        shapes = source - source.mean(axis=1, keepdims=True, dtype=float)
        slopes = shapes @ reference / np.sum((reference - reference.mean()) ** 2)

        def scales(train: Array) -> Array:
            own = train @ shapes / train.sum(axis=1, keepdims=True)
            return slopes * np.vecdot(own, own)[:, None] / (own @ shapes.T)

        return Rescaling(np.vstack([self.training.X - middle, middle - flat]), scales)


def chosen_rows(training: Training, most: int) -> Array:
    """A mask of whole specimens with about `most` rows in all, or of all rows if there are no more."""
    order = np.random.default_rng(0).permutation(training.samples.n_specimens)
    return order[training.samples.specimens] < len(order) * most / len(training)
