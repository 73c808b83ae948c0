"""PLS on each spectrum's neighbours."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, Remedy
from nirx.core.records import frozen, record, stored
from nirx.models.assessment import Assessment
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.loss import squared_error
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.models.space import Space, check_rank, project
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.groups import Fold
from nirx.numerics.latent import Engine
from nirx.numerics.local import Library

COUNTS = (30, 60, 100, 150)
USUAL_RANKS = (5, 20)  # no single rank is as steady as the median of several
RANKS = ((1, 5), (3, 10), (5, 15), USUAL_RANKS, (10, 20))
MOST_HELD_OUT = 2000
LEAST_CHANNELS = 3  # for a correlation


@record("neighbourhoods")
class Neighbourhoods:
    support: Array = stored("sample", "channel")
    y: Array = stored("sample", "target")
    counts: tuple[int, ...] = stored()  # of neighbours
    lowest_rank: int = stored()
    highest_rank: int = stored()

    @cached_property
    def library(self) -> Library:
        return Library(self.support, self.y)

    def assess(self, X: Array) -> Assessment:
        near, distances = self.library.neighbours(X, self.counts[-1])
        responses = self.library.responses(X, near, distances, self.counts, self.highest_rank)
        response = np.median(responses[:, :, self.lowest_rank - 1 :], axis=(1, 2))
        response[self.library.is_flat(X)] = np.nan
        return Assessment(response, distance=distances.mean(axis=1))


@frozen
class Search:
    """The best settings as a predictor, its held-out rows, and the error of each setting."""

    predictor: Neighbourhoods
    held_out: Assessment
    errors: xr.DataArray


@record("local")
class Local(Method):
    """The median, over several ranks and sizes, of PLS on the best-correlated calibration spectra."""

    title = "Local PLS"
    tasks = ("regression",)
    tunes, factorises = True, False

    neighbours: int | None = None
    max_components: int = 20

    def __post_init__(self) -> None:
        check_count("max_components", self.max_components, "components")
        if self.neighbours is not None:
            check_count("neighbours", self.neighbours, "neighbours", least=3)

    @property
    def ranks(self) -> list[tuple[int, int]]:
        scaled = map(self.scaled, RANKS)
        return list(dict.fromkeys((low, high) for low, high in scaled))

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        training, monitor = folds.training, Space.monitor(X, y, folds.n_specimens)
        check_rank(None, len(monitor))
        if X.shape[1] < LEAST_CHANNELS:
            raise NirxError(
                f"Neighbours are found by correlation, which needs {LEAST_CHANNELS} channels.",
                Remedy("Take a linear model", verb="da.nir.pls"),
            )
        if not folds:
            if self.neighbours is None:
                raise NirxError(
                    "With cv=None nothing can choose the neighbours. Give neighbours=, or keep cv."
                )
            return Fit(Neighbourhoods(X, y, self.counts(len(X)), *self.scaled(USUAL_RANKS)), monitor)
        kept = np.sort(np.random.default_rng(0).permutation(len(folds.rows))[:MOST_HELD_OUT])
        is_kept = np.split(
            np.isin(np.arange(len(folds.rows)), kept), np.cumsum([len(f.test) for f in folds.splits])
        )
        tested = {id(fold): Fold(fold.test[own], fold.out) for fold, own in zip(folds.splits, is_kept)}
        parts = (
            (own, [tested[id(fold)] for fold in some]) for own, some in folds.by_preprocessing(centres=False)
        )
        found = self.search(training, parts, folds.splits)
        projection = project(folds, Engine(X, y), len(monitor))
        t2, q = (values[kept] for values in projection.distances(projection.rank))
        held_out = HeldOut.of(replace(found.held_out, t2=t2, q=q), folds.rows[kept], repr(folds.scheme))
        return Fit(found.predictor, monitor, held_out, search=found.errors.to_dataset(name="rmsecv"))

    def scaled(self, ranks: tuple[int, int]) -> tuple[int, int]:
        """Ranks that are stated for 20 components, for `max_components`."""
        low, high = (-(-rank * self.max_components // 20) for rank in ranks)
        return low, high

    def counts(self, most: int) -> tuple[int, ...]:
        if self.neighbours is not None and self.neighbours > most:
            raise NirxError(
                f"{self.neighbours} neighbours are more than these spectra and folds have. Ask for at most {most}."
            )
        return tuple(
            sorted({min(count, most) for count in ([self.neighbours] if self.neighbours else COUNTS)})
        )

    def search(
        self, training: Training, parts: Iterable[tuple[Array, list[Fold]]], splits: list[Fold]
    ) -> Search:
        """`parts` are the spectra as preprocessed for some of the splits. No row has a neighbour in its own fold."""
        counts, ranks = self.counts(len(training) - max(len(fold.out) for fold in splits)), self.ranks
        found = []
        for X, some in parts:
            library, rows = (
                Library(np.asarray(X, dtype=float), training.Y),
                np.concatenate([f.test for f in some]),
            )
            near, distances = library.neighbours(
                library.X[rows], counts[-1], [f.out for f in some for _ in f.test]
            )
            by_rank = library.responses(library.X[rows], near, distances, counts, self.max_components)
            medians = [
                [np.median(by_rank[:, : place + 1, low - 1 : high], axis=(1, 2)) for low, high in ranks]
                for place in range(len(counts))
            ]
            found.append((rows, distances, np.moveaxis(np.array(medians), 2, 0)))
        rows, distances, responses = map(np.concatenate, zip(*found))
        errors = np.sqrt(squared_error(training, responses, rows).mean(axis=0))
        row, column = np.unravel_index(errors.argmin(), errors.shape)
        return Search(
            Neighbourhoods(training.in_memory(self.title), training.Y, counts[: row + 1], *ranks[column]),
            Assessment(responses[:, row, column], distance=distances[:, : counts[row]].mean(axis=1)),
            xr.DataArray(errors, [("neighbours", list(counts)), ("ranks", [f"{a}-{b}" for a, b in ranks])]),
        )


class LocalModel(Model, of=Local):
    """A model from `local`. Its predictions also have `distance`: the mean of 1 - r to their neighbours."""

    predictor: Neighbourhoods

    @property
    def neighbours(self) -> int:
        """How many calibration spectra each prediction rests on. Any smaller numbers that were tried count too."""
        return self.predictor.counts[-1]

    @property
    def ranks(self) -> tuple[int, int]:
        """The lowest and the highest of the ranks whose median is the prediction."""
        return self.predictor.lowest_rank, self.predictor.highest_rank

    @property
    def surface(self) -> xr.DataArray:
        """The RMSECV over `neighbours` and `ranks`."""
        if (search := self._fitted.fit.search) is None:
            raise NirxError("With cv=None nothing was searched. Fit the model with folds.")
        return search["rmsecv"]

    def _settings(self) -> dict[str, object]:
        return {
            "neighbours": ", ".join(map(str, self.predictor.counts)),
            "components": "{} to {}".format(*self.ranks),
        }
