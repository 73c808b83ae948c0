"""The members that `calibrate` tries: PLS, Gaussian processes and local PLS, each after some pretreatments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nirx.core.axes import Axis
from nirx.core.steps import Step, describe
from nirx.methods.gp import GP
from nirx.methods.local import Local
from nirx.methods.pretreatments import Pretreatments
from nirx.models.assessment import Predictor
from nirx.models.components import Linear
from nirx.models.folds import Folds, chosen_rows
from nirx.models.loss import squared_error
from nirx.models.space import check_rank, project
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.groups import Fold
from nirx.numerics.latent import Engine
from nirx.preprocessing import SNV, SavGol

MOST_SCREENED = 1000  # spectra; the winners are then fitted to all
MOST_IN_PROCESS = 3000
MOST_COMPONENTS = 20


@dataclass(frozen=True)
class Plan:
    """The pretreatments to try with each family. For a Gaussian process, with its number of bands."""

    pls: Pretreatments
    gp: list[tuple[str, int]]
    local: list[str]

    @classmethod
    def usual(cls, axis: Axis) -> Plan:
        """PLS is cheap, so it gets all 14. The others get those that earned their time on a variety of products."""
        widths = [
            max(least, int(len(axis) * share) // 2 * 2 + 1)
            for least, share in ((5, 0.012), (9, 0.025), (15, 0.05))
        ]
        filters: list[tuple[Step, ...]] = [
            (),
            *((SavGol(width, 2, deriv),) for deriv in (1, 2) for width in widths),
        ]
        plain, scaled = (
            {describe((*steps, *end)): (*steps, *end) for steps in filters} for end in ((), (SNV(),))
        )
        (raw, narrow_first, first, _, _, second, _), (snv, narrow_first_snv, _, _, _, second_snv, _) = (
            plain,
            scaled,
        )
        weighted = [(name, 16) for name in (narrow_first_snv, raw, narrow_first, second, second_snv)]
        return cls(plain | scaled, [*weighted, (snv, 1)], [first, second])

    @classmethod
    def of(cls, pretreatments: Pretreatments) -> Plan:
        return cls(pretreatments, [(name, 16) for name in pretreatments], list(pretreatments))


@dataclass(frozen=True)
class Candidate:
    pretreatment: str
    family: str
    response: Array  # held out, fold after fold
    error: float  # its mean square
    fit: Callable[
        [Training], Predictor
    ]  # to all the spectra after the pretreatment, with its settings chosen
    relevance: tuple[Axis, Array] | None = None


@dataclass(frozen=True)
class Screening:
    """Candidates are compared on the same folds of `some` of the spectra."""

    whole: Training
    some: Folds
    numbers: Array  # of those spectra in the whole
    pretreatments: Pretreatments

    @classmethod
    def of(cls, folds: Folds, pretreatments: Pretreatments) -> Screening:
        numbers = np.flatnonzero(chosen_rows(folds.training, MOST_SCREENED))
        return cls(folds.training, folds.some(MOST_SCREENED), numbers, pretreatments)

    def error(self, response: Array) -> Array:
        return squared_error(self.some.training, response, self.some.rows).mean(axis=0)

    def pls(self, name: str) -> Candidate:
        if len(self.numbers) < len(self.whole):
            self.whole.then(self.pretreatments[name])  # the other rows must allow it too
        treated = self.some.training.then(self.pretreatments[name])
        projection = project(self.some.of(treated), Engine(treated.X, treated.Y), MOST_COMPONENTS)
        check_rank(None, projection.rank)
        responses = projection.predictions()[:, : projection.rank]
        rank = int((errors := self.error(responses)).argmin()) + 1

        def fit(whole: Training) -> Predictor:
            return Linear.of(Engine(whole.X, whole.Y), rank)

        return Candidate(name, f"PLS, rank {rank}", responses[:, rank - 1], errors.min(), fit)

    def gp(self, name: str, n_bands: int) -> Candidate:
        treated = self.some.training.then(self.pretreatments[name])
        process = GP(n_bands).process(treated.in_memory("calibrate"), treated.Y, treated.samples.specimens)
        response, process = process.held_out(treated.Y, self.some.splits), replace(process, scans=None)

        def fit(whole: Training) -> Predictor:
            if len(whole) == len(treated):
                return process
            rows = chosen_rows(whole, MOST_IN_PROCESS)
            return replace(
                process.given(whole.X[rows], whole.Y[rows], whole.samples.specimens[rows]), scans=None
            )

        family = "Gaussian process" if n_bands > 1 else "Gaussian process, even weights"
        relevance = (treated.chain.end, process.relevance) if n_bands > 1 else None
        return Candidate(name, family, response, float(self.error(response)), fit, relevance)

    def local(self, name: str) -> Candidate:
        """Its neighbours come from all the spectra."""
        treated, groups = self.whole.then(self.pretreatments[name]), self.whole.samples.groups
        splits = [
            Fold(self.numbers[fold.test], np.flatnonzero(np.isin(groups, groups[self.numbers[fold.out]])))
            for fold in self.some.splits
        ]
        found = Local().search(treated, [(treated.X, splits)], splits)
        response, best = found.held_out.response, found.predictor
        family = f"Local PLS, {best.counts[-1]} neighbours"
        return Candidate(name, family, response, float(self.error(response)), lambda whole: best)
