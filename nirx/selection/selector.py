"""What the band selectors share. Each is a result to look at, and a step that folds fit again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from nirx.core.assignments import band_assignments
from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.records import frozen
from nirx.core.results import SIMULATED, Result
from nirx.core.samples import Samples
from nirx.core.targets import with_known_references
from nirx.methods.pls import PLS, PLSDA, LatentModel
from nirx.models.each_target import fit_targets
from nirx.models.evaluating import cross_validation
from nirx.models.folds import Folds
from nirx.models.held_out import CrossValidation
from nirx.models.model import inside
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.preprocessing.conversion import Selection
from nirx.sampling.folds import KFold, Scheme


@frozen
class Selector(Selection):
    """A step that learns which channels to keep."""

    @property
    def learns(self) -> bool:
        return True

    def channels(self, axis: Axis) -> Array:
        assert self.learned is not None
        return self.learned


@frozen
class TargetSelector(Selector):
    """One that chooses by reference values: those of its `target`, or else the model's."""

    supervised = True
    n_folds: ClassVar[int] = 10

    def mask(self, folds: Folds) -> Array:
        """The channels that it chooses."""
        raise NotImplementedError

    def fit(self, X: Array, done: Chain, samples: Samples | None = None) -> Self:
        own = getattr(self, "target", None), getattr(self, "task", None)
        rows, known, target = with_known_references(samples, "Choosing bands", *own)
        folds = Folds(Training.plain(X[rows], done.end, known, target), KFold(self.n_folds))
        return replace(self, learned=np.flatnonzero(self.mask(folds)))


def show_bands(bands: Sequence[tuple[float, float]]) -> str:
    return ", ".join(f"{low:.5g}-{high:.5g}" for low, high in bands)


def band_table(bands: Sequence[tuple[float, float]], axis: Axis) -> pd.DataFrame:
    """Each band with the bonds that are likely to absorb there."""
    table = pd.DataFrame(bands, columns=["low", "high"])
    if axis.unit:
        likely = (band_assignments(band, axis.unit).head(2) for band in bands)
        table["likely bonds"] = ["; ".join(rows.bond + " " + rows.vibration) for rows in likely]
    return table


@frozen
class BandSearch(Result):
    """The result of a selector that uses reference values."""

    training: Training
    scheme: Scheme
    step: TargetSelector

    @property
    def axis(self) -> Axis:
        return self.training.chain.end

    @property
    def spectrum(self) -> Array:
        """The mean spectrum, to draw the bands on."""
        return np.asarray(self.training.X.mean(axis=0))

    @cached_property
    def model(self) -> LatentModel:
        """PLS or PLS-DA on the default bands. Its folds each choose their own."""
        method = PLS() if self.training.target.classes is None else PLSDA()
        return LatentModel(fit_targets(method, Folds(self.training.then((self.step,)), self.scheme)))

    @property
    def nested(self) -> CrossValidation:
        """The error for new samples of selecting and then fitting."""
        model = inside(self.model)
        return cross_validation(model, model.held_out, "Nested cross-validation")

    @property
    def notes(self) -> tuple[str, ...]:
        simulated = (SIMULATED,) if self.training.origin.simulated else ()
        return (
            "Given to select_bands, these bands are chosen again in each fold. bands.fixed() stops that.",
            *simulated,
        )
