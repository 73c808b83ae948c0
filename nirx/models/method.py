"""What a modelling method is, and how it is fitted to a calibration set and to each of its folds."""

from __future__ import annotations

from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from nirx.core.chain import run_matrix
from nirx.core.errors import NirxError, Remedy
from nirx.core.progress import each
from nirx.core.records import USERS, frozen, name_of
from nirx.core.samples import Task
from nirx.core.targets import TASKS, Label
from nirx.models.assessment import Assessment, Predictor
from nirx.models.decision import Rule, rule_from
from nirx.models.fit import BackTransform, Fit
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.space import Space, check_rank
from nirx.models.training import Training
from nirx.numerics.arrays import Array, read_only
from nirx.numerics.groups import Fold
from nirx.numerics.threads import threads_for
from nirx.sampling.folds import ContiguousBlocks, KFold, Scheme, Splitter, folds_like

MOST_OUTER_FOLDS = 25  # past this, ten folds stand in: each one repeats a whole search


@frozen
class Method:
    """Settings, and `fit`. It knows nothing of labels, intervals or files.

    Its fields are its settings. `tasks` says what it does, such as `("regression",)`; by default, both.
    """

    tasks: ClassVar[tuple[Task, ...]] = TASKS
    discriminates: ClassVar[bool] = True  # for classes, it always names one
    needs_folds: ClassVar[bool] = False
    nests_at_once: ClassVar[bool] = False  # so that the wait is not at the first prediction
    takes_lazy: ClassVar[bool] = False  # X may be a dask array, and of any type
    factorises: ClassVar[bool] = True  # spends its time in factorisations, not in large products

    def fit(self, X: Array, y: Array, folds: Folds) -> Predictor | Fit:
        """Learn from the preprocessed spectra X, and tune by the `folds` if there is anything to tune.

        y has a column for each target. Two classes are one column of +1 and -1, and more a column of 1 and 0 each.
        """
        raise NotImplementedError

    @property
    def verb(self) -> str:
        return str(name_of(self)).removeprefix(USERS)

    @property
    def title(self) -> str:
        return self.verb.upper() if self.verb == name_of(self) else self.verb

    @property
    def only_classes(self) -> tuple[Label, ...] | None:
        """Those to learn from, if not all."""
        return None

    @property
    def searches(self) -> bool:
        """Whether the held-out error in its `Fit` is the best of many, and so too good."""
        return False

    @property
    def tunes(self) -> bool:
        """Whether it chooses anything by that error, if only a rank."""
        return self.searches

    @property
    def needs_nesting(self) -> bool:
        """Whether that bias is too large to base intervals on."""
        return self.searches

    def nest(self, folds: Folds) -> HeldOut:
        """Hold out each fold from the whole procedure: preprocessing, tuning and fit."""
        inner = inner_scheme(folds.scheme)
        if len(folds.splits) > MOST_OUTER_FOLDS and isinstance(folds.scheme, Splitter):
            folds = Folds(
                folds.training, KFold(seed=inner.seed) if isinstance(inner, KFold) else folds_like(inner)
            )
        return hold_out(self, folds, inner, f"nested, {folds.scheme!r}")


def inner_scheme(outer: Scheme) -> KFold | ContiguousBlocks:
    return outer if isinstance(outer, KFold | ContiguousBlocks) else KFold(seed=getattr(outer, "seed", 0))


def fit_method(method: Method, folds: Folds, cross_validate: bool = True) -> Fit:
    """A bare predictor is given outlier distances and held-out rows; any classifier, its rule."""
    training = folds.training
    if method.needs_folds and not folds:
        raise NirxError(f"{method.verb} chooses by cross-validation, so cv=None cannot work. Keep cv.")
    X = training.X if method.takes_lazy else read_only(training.in_memory(method.title))
    with threads_for(len(training)) if method.factorises else nullcontext():
        own = (
            deepcopy(method) if str(name_of(method)).startswith(USERS) else method
        )  # a setting may hold state
        fit = own.fit(X, read_only(training.Y), folds)
    wants_held_out = not isinstance(fit, Fit) or (training.target.transform and fit.held_out is None)
    fit = fit if isinstance(fit, Fit) else monitored(fit, method, folds)
    if wants_held_out and folds and cross_validate:
        held_out = hold_out(method, folds, inner_scheme(folds.scheme), repr(folds.scheme))
        fit = replace(fit, held_out=replace(held_out, is_nested=True))
    if (transform := training.target.transform) and cross_validate:
        known = fit.held_out or HeldOut.of(fit.assess(np.asarray(X, dtype=float)), np.arange(len(training)))
        fit = replace(fit, back=BackTransform.of(transform, training.Y[known.rows] - known.response))
    return with_rule(fit, training)


def monitored(predictor: Predictor, method: Method, folds: Folds) -> Fit:
    training = folds.training
    X = read_only(np.asarray(training.X[:3], dtype=float))
    found, wanted = getattr(predictor, "assess", np.asarray)(X), (len(X), training.Y.shape[1])
    if not isinstance(found, Assessment):
        raise NirxError(
            f"The fit of {method.title} must return a predictor, whose assess(X) is an Assessment."
        )
    if found.response.shape != wanted:
        raise NirxError(
            f"{method.title} gave a response of the shape {found.response.shape}, where {wanted} was due.",
            Remedy("Give a row for each spectrum and a column for each column of y"),
        )
    if not np.isfinite(found.response).all():
        raise NirxError(
            f"{method.title} gave responses that are not finite. Check the spectra, and the method."
        )
    if found.has_distances:
        return Fit(predictor)
    monitor = Space.monitor(training.X, training.Y, folds.n_specimens)
    check_rank(None, len(monitor))
    return Fit(predictor, monitor)


def with_rule(fit: Fit, training: Training) -> Fit:
    """A flexible model fits its own rows almost exactly, so its rule is learned from held-out ones if it can be."""
    if training.target.decision != "lda" or fit.rule is not None:
        return fit
    if fit.held_out is not None:
        rule, held_out = rule_from(fit.held_out, training)
        return replace(fit, rule=rule, held_out=held_out)
    response = fit.assess(np.asarray(training.X, dtype=float)).response
    return replace(fit, rule=Rule.of(response, training.classes, training.n_classes))


def hold_out(method: Method, folds: Folds, inner: Scheme, name: str) -> HeldOut:
    """Fit once for each fold, from the preprocessing on."""
    one_fold = partial(held_out_fold, method, folds.training, inner)
    n_jobs = getattr(method, "n_jobs", None) if inner is not None else None
    return HeldOut.join(each(one_fold, folds.splits, "Cross-validation", n_jobs), name)


def held_out_fold(method: Method, training: Training, inner: Scheme, fold: Fold) -> HeldOut:
    part = training.part(fold.train(len(training)))
    fit = fit_method(method, Folds(part, inner), cross_validate=False)
    X = np.asarray(run_matrix(part.tail.then(*fit.steps), training.spectra[fold.test]), dtype=float)
    found = fit.assess(X)
    scores = None if fit.rule is None else fit.rule.scores(found.response)
    return HeldOut.of(
        found, fold.test, "", scores, None if fit.rival is None else fit.rival.assess(X).response
    )
