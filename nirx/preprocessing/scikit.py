"""A scikit-learn transformer as a step."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy
from nirx.core.records import check_registered, record, stored
from nirx.core.samples import Samples
from nirx.core.scikit import Estimator, StoredEstimator, described, failure_of, installed_version, own_copy
from nirx.core.steps import Kernel, Step, same
from nirx.core.targets import with_known_references
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@record("scikit_learn_step")
class Transformer(Step):
    """`learned` is what it makes of its `probes`. That tells one fit from another, and one version from another."""

    description: str
    held: Estimator | StoredEstimator = stored(name="estimator", kw_only=True)
    needs_y: bool = stored(default=False, kw_only=True)
    probes: Array | None = stored("probe", "channel", default=None, kw_only=True)
    kept: Array | None = stored("kept", default=None, kw_only=True)  # the channels, if it only picks some

    @property
    def learns(self) -> bool:
        return True

    @property
    def supervised(self) -> bool:  # type: ignore[override]
        return self.needs_y

    def fit(self, X: Array, done: Chain, samples: Samples | None = None) -> Self:
        X = np.asarray(X, dtype=float)
        if not np.isfinite(X).all():
            return replace(self, learned=np.array([np.nan]))  # the caller names the spectrum
        probes, y = np.quantile(X, [0.1, 0.5, 0.9], axis=0), None
        if self.needs_y:
            rows, known, target = with_known_references(samples, self.description)
            X, y = X[rows], target.reference(known.columns)
        try:
            with failure_of(self.description, "be fitted"):
                y = y[:, 0] if y is not None and y.shape[1:] == (1,) else y
                estimator = own_copy(self.held.estimator, 0).fit(X.copy(), y)
        except NirxError as error:  # its tags do not tell whether it needs y: SelectKBest's say no
            if self.needs_y:
                raise
            if samples is None or not samples.targets:
                raise NirxError(
                    error.cause, Remedy("If it needs reference values, give it to a model", "recipe")
                ) from error
            return replace(self, needs_y=True).fit(X, done, samples)
        kept = estimator.get_support(indices=True) if hasattr(estimator, "get_support") else None
        fitted = replace(self, held=Estimator(estimator), probes=probes, kept=kept)
        return replace(fitted, learned=fitted.transform(probes))

    def transform(self, X: Array) -> Array:
        estimator = self.held.estimator
        with failure_of(self.description, "transform the spectra"):
            return np.asarray(estimator.transform(X.copy()), dtype=float)

    def kernel(self, axis: Axis) -> Kernel:
        probes, learned = self.probes, self.learned
        assert probes is not None and learned is not None
        if (
            isinstance(self.held, StoredEstimator)
            and (saved_with := self.held.version) != installed_version()
        ):
            found = self.transform(probes)
            if found.shape != learned.shape or np.abs(found - learned).max() > 1e-6 * np.abs(learned).max():
                raise NirxError(
                    f"{self.description} does not give what it gave under scikit-learn {saved_with}.",
                    Remedy("Start again from the raw spectra"),
                )

        def apply(X: Array) -> Array:
            whole = np.isfinite(X).all(axis=1, keepdims=True)  # scikit-learn would refuse a masked pixel
            return np.where(whole, self.transform(np.where(whole, X, probes[1])), np.nan)

        return apply

    def axis_after(self, axis: Axis) -> Axis:
        assert self.learned is not None
        if self.kept is not None:
            return axis.take(self.kept)
        after, width = super().axis_after(axis), self.learned.shape[-1]
        return after if width == len(axis) else Axis("channel", np.arange(1.0, width + 1), after.signal)

    def same_effect(self, other: Step) -> bool:
        return (
            isinstance(other, Transformer) and super().same_effect(other) and same(self.probes, other.probes)
        )

    def __repr__(self) -> str:
        return self.description


def as_step(given: Step | BaseEstimator) -> Step:
    if isinstance(given, Step):
        check_registered(given)
        return given
    if isinstance(given, type) or not all(hasattr(given, name) for name in ("transform", "__sklearn_tags__")):
        raise NirxError(
            f"then takes a step or a scikit-learn transformer, such as StandardScaler(), not {given!r:.80}.",
            Remedy("Make a function into a step", verb="nirx.extend.Step"),
        )
    return Transformer(described(given), held=Estimator(own_copy(given, 0)))
