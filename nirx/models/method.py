"""What a modelling method is. Defining a subclass with @record registers it."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import xarray as xr

from nirx.core.chain import run_matrix
from nirx.core.errors import NirxError
from nirx.core.progress import each
from nirx.core.records import record
from nirx.core.steps import Step
from nirx.models.decision import Rule, rule_from
from nirx.models.held_out import HeldOut
from nirx.models.targets import TASKS, Target
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.groups import Fold
from nirx.numerics.threads import threads_for
from nirx.sampling.folds import KFold, Splitter, splitter

if TYPE_CHECKING:
    from nirx.models.model import Model

METHODS: dict[str, type[Method]] = {}


@record
class Fit:
    predictor: Any  # its `assess(X)` gives the responses, T² and Q of each preprocessed spectrum
    held_out: HeldOut | None = None  # with the settings that were chosen
    curves: xr.Dataset | None = None  # the error for each number of components
    search: xr.Dataset | None = None  # the error of each setting that was tried
    steps: tuple[Step, ...] = ()  # fitted preprocessing that the method chose
    seen: Array | None = None  # fingerprints of the calibration spectra after those steps
    rule: Rule | None = None  # from responses to a class; without one, the largest wins


@record
class Method:
    """The settings of a method."""

    verb: ClassVar[str]
    title: ClassVar[str]
    model: ClassVar[type[Model]]
    tasks: ClassVar[tuple[str, ...]] = TASKS
    least_classes: ClassVar[int] = 2
    discriminates: ClassVar[bool] = True  # for classes, it always names one
    factorises: ClassVar[bool] = True  # spends its time in factorisations, not in large products

    def __init_subclass__(cls) -> None:
        if "verb" in vars(cls):
            METHODS[cls.verb] = cls

    def fit(self, training: Training, scheme: Any) -> Fit:
        """Fit to all the rows, tuning by the cross-validation `scheme` if there is one."""
        raise NotImplementedError

    def fitted(self, training: Training, scheme: Any) -> Fit:
        """`fit`, on as many threads as suit it."""
        with threads_for(len(training)) if self.factorises else nullcontext():
            return with_rule(self.fit(training, scheme), training)

    def searches(self, training: Training) -> bool:
        """Whether the fit's own held-out error is the best of many, and so too good."""
        return False

    def tunes(self, training: Training) -> bool:
        """Whether the fit chooses anything by its own held-out error, if only a rank."""
        return self.searches(training)

    def needs_nesting(self, training: Training) -> bool:
        """Whether that bias is too large to base intervals on."""
        return self.searches(training)

    def calibrate(
        self,
        spectra: xr.DataArray,
        target: Any = None,
        cv: Any = 10,
        recipe: Any = None,
        group: str | None = "specimen",
        seed: int = 0,
        task: str | None = None,
        positive: Any = None,
        decision: str = "lda",
    ) -> Any:
        scheme = splitter(cv, seed)
        training = self.prepare(spectra, target, recipe, group, task, positive, decision)
        return self.model_of(training, scheme)

    def model_of(self, training: Training, scheme: Any) -> Any:
        from nirx.models.apart import train  # it builds on Model, which builds on this

        return train(self, training, scheme)

    def prepare(
        self,
        spectra: xr.DataArray,
        target: Any,
        recipe: Any,
        group: str | None,
        task: str | None,
        positive: Any = None,
        decision: str = "lda",
    ) -> Training:
        task = self.tasks[0] if len(self.tasks) == 1 else task
        task = task or (None if positive is None else "classification")
        decision = decision if self.discriminates else "largest"
        describe = partial(
            Target.of, task=task, positive=positive, least=self.least_classes, decision=decision
        )
        return Training.of(spectra, target, describe if self.tasks else None, recipe, group)

    def check_scheme(self, scheme: Any) -> None:
        if scheme is None:
            raise NirxError(f"{self.verb} chooses by cross-validation, so cv=None cannot work. Keep cv.")

    def nest(self, training: Training, scheme: Any, n_jobs: int | None = None) -> HeldOut:
        """Hold out each fold from the whole procedure: preprocessing, tuning and fit."""
        inner = scheme if isinstance(scheme, KFold) else KFold(seed=getattr(scheme, "seed", 0))
        outer = training.folds(scheme)
        if len(outer) > MOST_OUTER_FOLDS and isinstance(scheme, Splitter):
            outer = training.folds(scheme := inner if inner is not scheme else KFold(seed=inner.seed))
        return self.hold_out(training, outer, inner, f"nested, {scheme!r}", n_jobs)

    def hold_out(
        self, training: Training, folds: list[Fold], inner: Any, name: str, n_jobs: int | None = None
    ) -> HeldOut:
        """Fit once for each fold, from the preprocessing on."""
        return HeldOut.join(each(Outer(self, training, inner), folds, "Cross-validation", n_jobs), name)


def with_rule(fit: Fit, training: Training) -> Fit:
    """A flexible model fits its own rows almost exactly, so its rule is learned from held-out ones if it can be."""
    if training.target.decision != "lda" or fit.rule is not None:
        return fit
    if fit.held_out is not None:
        rule, held_out = rule_from(fit.held_out, training)
        return replace(fit, rule=rule, held_out=held_out)
    response = fit.predictor.assess(np.asarray(training.X, dtype=float))[:, :-2]
    return replace(fit, rule=Rule.of(response, training.classes, training.n_classes))


MOST_OUTER_FOLDS = 25  # past this, ten folds stand in: each one repeats a whole search


@dataclass(frozen=True)
class Outer:
    """One outer fold as a task that can be sent to another process."""

    method: Method
    training: Training
    inner: Any

    def __call__(self, fold: Fold) -> HeldOut:
        part = self.training.part(fold.train(len(self.training)))
        fit = self.method.fitted(part, self.inner)
        X = run_matrix(part.tail.then(*fit.steps), self.training.source[fold.test])
        assessed = fit.predictor.assess(np.asarray(X, dtype=float))
        return HeldOut(fold.test, assessed, scores=fit.rule and fit.rule.scores(assessed[:, :-2]))
