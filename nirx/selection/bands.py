"""Bands that remember the selector that chose them, so that folds can choose again."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self, SupportsIndex

import numpy as np
import pandas as pd

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy
from nirx.core.records import record, stored
from nirx.core.samples import Samples, Task, codes
from nirx.core.steps import Step, describe, n_shared
from nirx.core.targets import with_known_references
from nirx.models.folds import Folds
from nirx.models.training import Training
from nirx.numerics import grids, groups
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.fingerprints import find, fingerprint
from nirx.preprocessing import SelectBands
from nirx.preprocessing.conversion import as_bands
from nirx.sampling.folds import KFold, Splitter
from nirx.selection.selector import TargetSelector

AS_NUMBERS = Remedy("To take the bands as given, make them plain numbers", verb="bands.fixed()")


class Bands(list[tuple[float, float]]):
    """A list of `(low, high)` for `select_bands`."""

    def fixed(self) -> Bands:
        """The same bands as plain numbers, which folds do not choose again.

        Use it for other spectra than the selector saw. On the same ones, cross-validation is then too good.

        Returns
        -------
        Bands
            A list of `(low, high)` that has forgotten its selector.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> bands = meat[:60].nir.ipls("fat", n_intervals=4, max_components=4, cv=3).bands()
        >>> meat[60:].nir.select_bands(bands.fixed()).nir.recipe
        Recipe().select_bands((900, 948))
        """
        return Bands((float(low), float(high)) for low, high in self)

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        found = super().__getitem__(index)
        return Bands(found) if isinstance(found, list) else found


def bands_of(chosen: Array, axis: Axis) -> Bands:
    """The runs of a mask of channels."""
    return Bands(
        (float(axis.values[part][first]), float(axis.values[part][last]))
        for part in axis.segments
        for first, last in grids.runs(chosen[part])
    )


@record("choice")
class Choice:
    """How a selector chose its `n_bands`, and from which rows: their ids, reference values and fingerprints."""

    selector: TargetSelector
    scheme: Splitter = stored(name="splitter")
    chain: Chain = stored(name="recipe")
    targets: tuple[str, ...] = stored()
    task: Task = stored()
    group: str | None = stored()
    n_bands: int = stored()
    ids: Array = stored("sample")
    references: tuple[Array, ...] = stored()
    n_steps: int = stored()  # of the chain, before the fingerprints were taken
    fingerprints: Array = stored("sample", "projection")

    @classmethod
    def of(cls, selector: TargetSelector, folds: Folds, n_bands: int) -> Choice:
        training, scheme = folds.training, folds.scheme
        names, samples = training.target.names, training.samples
        return cls(
            selector,
            scheme if isinstance(scheme, Splitter) else KFold(),  # another library's cannot be saved
            training.chain,
            names,
            training.target.task,
            training.origin.group,
            n_bands,
            samples.ids,
            tuple(samples[name] for name in names),
            training.start,
            fingerprint(np.asarray(training.source, dtype=float)),
        )

    @property
    def as_step(self) -> Remedy:
        recipe = f"recipe=nirx.Recipe().{describe((*self.chain.steps, self.selector))}"
        return Remedy("Start from the raw spectra, and let each fold choose", verb=recipe)

    def remaining(self, X: MaybeLazy, done: Chain) -> tuple[MaybeLazy, Chain] | None:
        """Spectra after `done`, and the selector's own steps that they still need; None if they are past that."""
        if n_shared(done.steps, self.chain.steps) < len(done):
            return None
        rest = self.chain.tails[len(done)]
        channels = done.end.find(rest.axis)
        return None if channels is None else (X[:, channels], rest)

    def saw(self, samples: Samples, X: MaybeLazy | None = None, done: Chain | None = None) -> Array:
        """A mask of the rows that the selector saw, by their spectra or by their ids and reference values."""
        found = np.zeros(len(samples), dtype=bool)
        remaining = None if done is None or len(done) > self.n_steps else self.remaining(X, done)
        if remaining is not None:
            X, rest = remaining
            with suppress(NirxError):  # rows that its steps refuse were not among its rows
                steps = Chain(rest.axis, rest.steps[: self.n_steps - len(self.chain) + len(rest)])
                found = find(steps.run(np.asarray(X))[1], self.fingerprints) >= 0
        partner = self.partners(samples)
        namesakes = agree = partner >= 0
        for name, values in zip(self.targets, self.references):
            if name in samples.columns:
                agree = agree & (values[partner] == samples[name])
        # Ids recur by chance, and so do classes: bare numbers with a class count only if spectra cannot tell.
        telling = self.task == "regression" or remaining is None or not np.strings.isdigit(self.ids).all()
        return found | (agree & (telling and 2 * agree.sum() > namesakes.sum()))

    def partners(self, samples: Samples) -> Array:
        """For each row, one of the selector's with the same id, or -1."""
        rows = pd.Series(np.arange(len(self.ids)), self.ids)
        return rows[~rows.index.duplicated()].reindex(samples.ids, fill_value=-1).to_numpy()

    def again(self, X: MaybeLazy, done: Chain, samples: Samples) -> Bands:
        """The bands that the selector chooses from these rows alone."""
        remaining, partner, columns = self.remaining(X, done), self.partners(samples), samples.columns
        if remaining is None or not (set(self.targets) <= set(columns) or (partner >= 0).all()):
            raise NirxError(
                f"These bands were chosen with the reference values of these spectra, after the preprocessing "
                f"{describe(self.chain.steps)}. Folds cannot choose again from spectra after {describe(done.steps)} "
                f"on {done.end}, so cross-validation would be too good.",
                self.as_step,
                AS_NUMBERS,
            )
        X, rest = remaining
        stored = {name: values[partner] for name, values in zip(self.targets, self.references)}
        samples = replace(samples, columns=stored | columns, targets=self.targets, task=self.task)
        if self.group in columns and self.group != "specimen":
            samples = replace(samples, groups=groups.merge(samples.groups, codes(columns[str(self.group)])))
        before = Chain(self.chain.axis, self.chain.steps[: len(done)])
        steps = tuple(step.for_fold(X, before, samples) for step in rest.steps)
        rows, known, target = with_known_references(samples, "Choosing bands")
        training = Training.plain(X[rows], rest.axis, known, target).then(steps)
        return bands_of(self.selector.mask(Folds(training, self.scheme)), training.chain.end)


class Edge(float):
    """An end of a chosen band. It is the number that remembers, so bands can be sliced and unpacked."""

    choice: Choice
    place: int  # among all the ends of that choice, in order


def remembering(bands: Bands, selector: TargetSelector, folds: Folds) -> Bands:
    choice = Choice.of(selector, folds, len(bands))
    edges = [Edge(end) for band in bands for end in band]
    for place, edge in enumerate(edges):
        edge.choice, edge.place = choice, place
    return Bands(zip(edges[::2], edges[1::2]))


def ends_in(bands: object) -> list[Any]:
    """The numbers of bands, however nested."""
    if isinstance(bands, Iterable) and not isinstance(bands, str) and getattr(bands, "shape", None) != ():
        return [end for band in bands for end in ends_in(band)]
    return [bands]


def check_fixed(bands: object, cause: str, *remedies: Remedy) -> None:
    """Refuse chosen bands where no fold can choose them again."""
    for end in ends_in(bands):
        if isinstance(end, Edge):
            raise NirxError(
                f"These bands were chosen with reference values, and {cause}, so cross-validation would be too good.",
                *(remedies or (end.choice.as_step,)),
                AS_NUMBERS,
            )


@record("chosen_bands")
class Chosen:
    """Where each end of some bands came from: a number, or the position of a choice and a place in it."""

    choices: tuple[Choice, ...]
    ends: tuple[float | tuple[int, int], ...]

    @classmethod
    def of(cls, bands: object) -> Self | None:
        ends = ends_in(bands)
        choices = tuple(dict.fromkeys(end.choice for end in ends if isinstance(end, Edge)))
        origins = (
            (choices.index(end.choice), end.place) if isinstance(end, Edge) else float(end) for end in ends
        )
        return cls(choices, tuple(origins)) if choices else None

    def n_shared(self, steps: tuple[Step, ...]) -> int:
        return min(n_shared(steps, choice.chain.steps) for choice in self.choices)

    def saw(self, samples: Samples, X: MaybeLazy | None = None, done: Chain | None = None) -> Array:
        return np.any([choice.saw(samples, X, done) for choice in self.choices], axis=0)

    def again(self, X: MaybeLazy, done: Chain, samples: Samples) -> list[tuple[float, ...]]:
        """All of a selector's bands stand for all that it chooses now; a part, for those at the same places."""
        found = [np.ravel(choice.again(X, done, samples)) for choice in self.choices]
        pairs, bands = list(zip(self.ends[::2], self.ends[1::2])), []
        for number, choice in enumerate(self.choices):
            whole = [((number, 2 * band), (number, 2 * band + 1)) for band in range(choice.n_bands)]
            if set(whole) <= set(pairs):
                pairs = [pair for pair in pairs if pair not in whole]
                bands += found[number].reshape(-1, 2).tolist()

        def position(end: float | tuple[int, int]) -> float:
            if not isinstance(end, tuple):
                return end
            ends, place = found[end[0]], end[1]
            return ends[min(place, len(ends) - 2 + place % 2)]

        return bands + [tuple(map(position, pair)) for pair in pairs]


def selection(bands: object) -> SelectBands:
    return replace(SelectBands(as_bands(bands)), chosen=Chosen.of(bands))
