"""One call for a good model: try pretreatments and model families, and average the best."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.counts import check_count
from nirx.core.errors import NirxError
from nirx.core.progress import each
from nirx.core.records import record, stored
from nirx.core.results import Summary
from nirx.core.steps import Step, describe
from nirx.methods import lssvm
from nirx.methods.pretreatments import Pretreatments, Recipes, named
from nirx.models.assessment import Assessment, Predictor
from nirx.models.components import Linear
from nirx.models.decision import rule_from
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.loss import row_weights, squared_error
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.models.space import Space, check_rank, project
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.latent import Engine
from nirx.preprocessing import SNV, SavGol

MOST_SCREENED = 400  # spectra; the winners are then fitted to all
MOST_COMPONENTS = 20
WIDTHS = np.logspace(0, 4, 5)
GAMMAS = np.logspace(0, 9, 10)


def usual_pretreatments(axis: Axis) -> Pretreatments:
    """Nothing, or a first or second derivative of three widths; each with and without SNV after it."""
    shares = ((5, 0.012), (9, 0.025), (15, 0.05))
    windows = [max(least, int(len(axis) * share) // 2 * 2 + 1) for least, share in shares]
    filters: list[tuple[Step, ...]] = [
        (),
        *((SavGol(window, 2, deriv),) for deriv in (1, 2) for window in windows),
    ]
    return {describe(steps): steps for steps in (*filters, *((*steps, SNV()) for steps in filters))}


@dataclass(frozen=True)
class Candidate:
    pretreatment: str
    family: str
    fit: Callable[[Array, Array], Predictor]  # with its settings chosen
    response: Array  # held out, fold after fold


@record("member")
class Member:
    chain: Chain = stored(name="recipe")
    predictor: Predictor = stored()


@record("average")
class Average:
    """Outliers are sought in `space`, after the first member's preprocessing."""

    members: tuple[Member, ...]
    space: Space = stored(name="outliers")

    def scores(self, X: Array) -> Array:
        return self.space.scores(self.members[0].chain.apply(X))

    def assess(self, X: Array) -> Assessment:
        treated = [member.chain.apply(X) for member in self.members]
        responses = [member.predictor.assess(own).response for member, own in zip(self.members, treated)]
        return replace(self.space.assess(treated[0]), response=np.mean(responses, axis=0))


@record("calibrate")
class Calibrate(Method):
    """The average of the best combinations of a pretreatment with PLS or an LS-SVM."""

    title = "Averaged calibration"
    searches = needs_folds = nests_at_once = True

    pretreatments: Recipes = None
    n_best: int = 8
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_count("n_best", self.n_best, "candidates")
        object.__setattr__(self, "pretreatments", named(self.pretreatments))
        if any(step.learns for steps in (named(self.pretreatments) or {}).values() for step in steps):
            raise NirxError(
                "calibrate's pretreatments cannot learn from other spectra. Give such steps as recipe=."
            )

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        training = folds.training.with_fixed_bands()
        some = lssvm.some_of(Folds(training, folds.scheme), MOST_SCREENED)
        pretreatments = named(self.pretreatments) or usual_pretreatments(training.chain.end)

        def trials(name: str) -> list[Candidate]:
            try:
                if some.training is not training:
                    training.then(pretreatments[name])  # the other rows must allow it too
                return screen(
                    name, some.of(some.training.then(pretreatments[name])), len(X) <= lssvm.MOST_SPECTRA
                )
            except NirxError:
                if self.pretreatments or not pretreatments[name]:
                    raise
                return []  # a usual pretreatment that these spectra do not allow

        rows = some.rows
        found = [one for part in each(trials, list(pretreatments), "Candidates", self.n_jobs) for one in part]
        found.sort(key=lambda candidate: float(squared_error(some.training, candidate.response, rows).mean()))
        winners = found[: self.n_best]
        members: list[Member] = []
        for winner in winners:
            treated = training.then(pretreatments[winner.pretreatment])
            if not members:
                space = Space.monitor(treated.X, y, folds.n_specimens)
            chain = Chain(training.chain.end, treated.chain.steps[len(training.chain) :])
            members.append(Member(chain, winner.fit(treated.in_memory(self.verb), y)))
        watched = some.training.then(pretreatments[winners[0].pretreatment])
        projection = project(some.of(watched), Engine(watched.X, watched.Y), len(space))
        mean = Assessment(
            np.mean([one.response for one in winners], axis=0), *projection.distances(projection.rank)
        )
        numbers = np.flatnonzero(lssvm.chosen_rows(training, MOST_SCREENED))[rows]
        own_score = HeldOut.of(mean, numbers, repr(folds.scheme))
        search = board(found, len(winners), some.training, rows)
        return Fit(Average(tuple(members), space), held_out=own_score, search=search)


def screen(name: str, folds: Folds, kernels: bool) -> list[Candidate]:
    """Each family at its best settings."""
    training = folds.training
    projection = project(folds, Engine(training.X, training.Y), MOST_COMPONENTS)
    check_rank(None, projection.rank)
    responses, rows = projection.predictions()[:, : projection.rank], projection.rows
    rank = int(squared_error(training, responses, rows).mean(axis=0).argmin()) + 1
    found = [
        Candidate(
            name, f"PLS, rank {rank}", lambda X, y: Linear.of(Engine(X, y), rank), responses[:, rank - 1]
        )
    ]
    for autoscale in (True, False) if kernels else ():
        surface, widths = lssvm.Surface(folds, False, autoscale), WIDTHS * training.X.shape[1]
        responses = training.Y[rows] - np.concatenate([surface.residuals(width, GAMMAS) for width in widths])
        best = int(squared_error(training, responses.swapaxes(0, 1), rows).mean(axis=0).argmin())
        method = lssvm.LSSVM(GAMMAS[best % len(GAMMAS)], widths[best // len(GAMMAS)], autoscale=autoscale)
        found.append(
            Candidate(name, "LS-SVM" if autoscale else "LS-SVM, unscaled", method.machine, responses[best])
        )
    return found


def board(found: list[Candidate], n_used: int, training: Training, rows: Array) -> xr.Dataset:
    columns: dict[str, object] = {
        "pretreatment": [candidate.pretreatment for candidate in found],
        "model": [candidate.family for candidate in found],
        "rmsecv": [np.sqrt(squared_error(training, candidate.response, rows).mean()) for candidate in found],
        "used": np.arange(len(found)) < n_used,
    }
    if training.target.classes is not None:
        scored = (
            rule_from(HeldOut(one.response, *np.empty((2, 0)), rows=rows), training)[1] for one in found
        )
        wrong = [np.argmax(np.asarray(one.scores), axis=1) != training.classes[rows] for one in scored]
        columns["error_rate"] = wrong @ row_weights(training, rows, balanced=True)[rows]
    return xr.Dataset(
        {name: ("place", column) for name, column in columns.items()}, {"place": np.arange(len(found)) + 1}
    )


class AveragedModel(Model, of=Calibrate):
    """A model from `calibrate`."""

    @property
    def leaderboard(self) -> pd.DataFrame:
        """Every candidate by the search's own score; `used` marks those in the average."""
        assert self._fitted.fit.search is not None
        return self._fitted.fit.search.to_dataframe()

    def summary(self) -> Summary:
        board = self.leaderboard
        return replace(super().summary(), table=board[board["used"]].drop(columns="used"))

    def _settings(self) -> dict[str, object]:
        used = self.leaderboard["used"]
        return {"average of": f"the best {used.sum()} of {len(used)} candidates"}
