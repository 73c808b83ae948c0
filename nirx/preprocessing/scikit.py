"""A scikit-learn transformer as a step."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy
from nirx.core.probes import outline
from nirx.core.records import check_registered, record, stored
from nirx.core.samples import Samples
from nirx.core.scikit import Estimator, StoredEstimator, described, failure_of, installed_version, own_copy
from nirx.core.steps import Step
from nirx.core.targets import with_known_references
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@record("scikit_learn_step")
class Transformer(Step):
    """`learned` is the outline of the spectra that it was fitted to, which tells one fit from another."""

    description: str
    unfitted: Estimator | StoredEstimator = stored(kw_only=True)
    held: Estimator | StoredEstimator | None = stored(name="estimator", default=None, kw_only=True)
    needs_y: bool = stored(default=False, kw_only=True)
    kept: Array | None = stored("kept", default=None, kw_only=True)  # the channels, if it gives those
    width: int = stored(default=0, kw_only=True)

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
        inputs, y = outline(X), None
        if self.needs_y:
            rows, known, target = with_known_references(samples, self.description)
            X, y = X[rows], target.reference(known.columns)
        try:
            with failure_of(self.description, "be fitted"):
                y = y[:, 0] if y is not None and y.shape[1:] == (1,) else y
                estimator = own_copy(self.unfitted.estimator, 0).fit(X.copy(), y)
        except NirxError as error:  # its tags do not tell whether it needs y: SelectKBest's say no
            if self.needs_y:
                raise
            if samples is None or not samples.targets:
                raise NirxError(
                    error.cause, Remedy("If it needs reference values, give it to a model", "recipe")
                ) from error
            return replace(self, needs_y=True).fit(X, done, samples)
        fitted = replace(self, held=Estimator(estimator), learned=inputs)
        width = fitted.apply(inputs, done.end).shape[1]
        return replace(fitted, kept=channels_of(estimator, X.shape[1], width), width=width)

    def apply(self, X: Array, axis: Axis) -> Array:
        assert self.held is not None and self.learned is not None
        estimator, whole = self.held.estimator, np.isfinite(X).all(axis=1, keepdims=True)
        with failure_of(self.description, "transform the spectra"):
            found = estimator.transform(np.where(whole, X, self.learned[1]))  # it would refuse a masked pixel
            return np.where(
                whole, np.asarray(found.toarray() if hasattr(found, "toarray") else found, float), np.nan
            )

    def check_unchanged(self) -> None:
        if isinstance(self.held, StoredEstimator) and self.held.version != installed_version():
            super().check_unchanged()

    def axis_after(self, axis: Axis) -> Axis:
        after = super().axis_after(axis)
        if self.kept is None:
            return Axis("channel", np.arange(1.0, self.width + 1), after.signal)
        return after.take(self.kept)

    def __repr__(self) -> str:
        return self.description


def channels_of(estimator: BaseEstimator, n_channels: int, width: int) -> Array | None:
    """The channel behind each column of its result, by their names; None if it makes other columns."""
    given = [f"x{number}" for number in range(n_channels)]
    try:
        names = estimator.get_feature_names_out(given)
    except (AttributeError, TypeError, ValueError):  # it names none
        names = given
    found = pd.Index(given).get_indexer(names)
    return found if len(found) == width and found[0] >= 0 and (np.diff(found) > 0).all() else None


def as_step(given: Step | BaseEstimator) -> Step:
    if isinstance(given, Step):
        check_registered(given)
        return given
    if isinstance(given, type) or not all(hasattr(given, name) for name in ("transform", "__sklearn_tags__")):
        raise NirxError(
            f"then takes a step or a scikit-learn transformer, such as StandardScaler(), not {given!r:.80}.",
            Remedy("Make a function into a step", verb="nirx.extend.Step"),
        )
    return Transformer(described(given), unfitted=Estimator(own_copy(given, 0), is_fitted=False))
