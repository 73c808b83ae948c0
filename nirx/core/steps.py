"""What a preprocessing step is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from nirx.core.axes import Axis
from nirx.core.errors import NirxError, Remedy
from nirx.core.probes import StepProbe, agree, outline, result_of
from nirx.core.records import USERS, frozen, is_foreign, name_of, stored
from nirx.core.samples import Samples
from nirx.core.targets import with_known_references
from nirx.numerics.arrays import Array, MaybeLazy, read_only

if TYPE_CHECKING:
    from nirx.core.chain import Chain

type Kernel = Callable[[Array], Array]


def same(first: object, second: object) -> bool:
    """Equality for settings, which may hold arrays and axes."""
    if isinstance(first, Axis) and isinstance(second, Axis):
        return first.name == second.name and first.same_grid(second)
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        first, second = first.astype(float), second.astype(float)
        return first.shape == second.shape and bool(
            np.abs(first - second).max(initial=0) <= 1e-11 * np.abs(first).max(initial=0)
        )
    return type(first) is not np.ndarray and type(second) is not np.ndarray and bool(first == second)


@frozen
class Step:
    """Settings, what it has `learned`, and a function of rows.

    Its fields are its settings. Define `apply`, and `learn` if the result for one spectrum depends on others.
    """

    converts: ClassVar[bool] = False  # changes only the grid or the unit, so the result is still raw
    linear: ClassVar[bool] = False  # a fixed matrix times the spectrum, plus at most a common offset
    supervised: ClassVar[bool] = False  # learns from reference values
    takes_lazy: ClassVar[bool] = False  # can learn from a dask array
    reads_signal: ClassVar[bool] = False  # its formula depends on the kind of signal
    trouble: ClassVar[str] = "gives no finite result"  # why a finite spectrum can come out as NaN

    learned: Array | None = stored("channel", default=None, kw_only=True)
    probe: StepProbe | None = stored(default=None, kw_only=True)  # if its code is not nirx's

    def learn(self, X: Array, y: Array | None, axis: Axis) -> Array | None:
        """What the step needs to know of the calibration spectra X. Only a `supervised` step is given y."""
        return None

    def apply(self, X: Array, axis: Axis) -> Array:
        """The result for each row of X, whatever the other rows are. It leaves X unchanged."""
        raise NotImplementedError

    def kernel(self, axis: Axis) -> Kernel:
        """`apply` as a function of X alone. Define this in its place if there is work to do once for an axis."""
        return partial(self.apply, axis=axis)

    @property
    def verb(self) -> str:
        return str(name_of(self)).removeprefix(USERS)

    @property
    def learns(self) -> bool:
        """Whether folds must fit it again."""
        return type(self).learn is not Step.learn

    def axis_after(self, axis: Axis) -> Axis:
        """The axis of the result. A step that changes the channels says so here."""
        if self.converts or not axis.signal or axis.signal.startswith("processed"):
            return axis
        return replace(axis, signal=f"processed {axis.signal}")

    def channels(self, axis: Axis) -> Array | None:
        """For a step that only picks channels, their positions."""
        return None

    @property
    def reads_spectra(self) -> bool:
        """Whether `fit` needs the spectra."""
        return self.learns

    def in_axis_order(self, order: Array) -> Self:
        """With any setting that has a number for each channel put in ascending order. See `Rows.order`."""
        return self

    def fit(self, X: MaybeLazy, done: Chain, samples: Samples | None = None) -> Self:
        """X holds spectra as they leave the steps `done`."""
        if not self.reads_spectra:
            return self
        if self.takes_lazy:
            return replace(self, learned=self.learn(X, None, done.end))
        X, y = np.asarray(X, dtype=float), None
        if not np.isfinite(X).all():
            return replace(self, learned=np.array([np.nan]))  # the caller names the spectrum
        if self.supervised:
            rows, known, target = with_known_references(samples, repr(self))
            X, y = X[rows], target.encode(known.columns)
        learned = np.asarray(self.learn(read_only(X), y, done.end))
        if learned.dtype.kind not in "fiub":
            raise NirxError(f"{self!r} must return what it learns as one array of numbers. Stack several.")
        return replace(self, learned=learned)

    def probed(self, X: MaybeLazy, axis: Axis) -> Self:
        """After its fit to X, with what it makes of their outline."""
        inputs, kernel = outline(X), self.kernel(axis)
        results = result_of(kernel, inputs)
        if results.ndim == 2 and not agree(result_of(kernel, inputs[:1]), results[:1]):
            raise NirxError(
                f"What {self!r} makes of a spectrum depends on the others in the batch, or on chance.",
                Remedy("Compute what needs several spectra, such as their mean, in the method learn"),
            )
        return replace(self, probe=StepProbe(axis, inputs, results))

    def check_unchanged(self) -> None:
        if self.probe is not None and not self.probe.is_repeated_by(self.kernel):
            raise NirxError(
                f"{self!r} no longer gives what it gave when it was fitted: its code or its library has changed.",
                Remedy("Start again from the raw spectra, or go back to the earlier code"),
            )

    def for_fold(self, source: Array, done: Chain, samples: Samples | None) -> Self:
        """The step for one fold, before its `fit`. `source` holds the fold's rows after the steps `done`."""
        return self

    def needs_source_after(self, before: tuple[Step, ...]) -> int:
        """How many of the steps before it may be done once for all folds."""
        return len(before)

    def has_seen(self, samples: Samples, source: MaybeLazy | None = None, done: Chain | None = None) -> Array:
        """A mask of the rows whose reference values went into the step's settings."""
        return np.zeros(len(samples), dtype=bool)

    def settings(self) -> dict[str, object]:
        return {part.name: getattr(self, part.name) for part in fields(self) if not part.kw_only}

    def same_settings(self, other: Step, ignore: str = "") -> bool:
        return name_of(self) == name_of(other) and all(
            same(value, getattr(other, name)) for name, value in self.settings().items() if name != ignore
        )

    def same_effect(self, other: Step) -> bool:
        # A given reference ends up in `learned`, where it counts the same as a learned one.
        is_alike = self.same_settings(other, ignore="reference") and same(self.learned, other.learned)
        return is_alike and (self.probe is None or self.probe.is_repeated_by(other.kernel))

    def __repr__(self) -> str:
        """The call that makes this step."""
        defaults = {part.name: part.default for part in fields(self)}
        chosen = {name: value for name, value in self.settings().items() if not same(value, defaults[name])}
        plain = str | int | float | tuple | dict | None
        shown = (
            f"{name}={value!r}" if isinstance(value, plain) else f"{name}=..."
            for name, value in chosen.items()
        )
        return f"{self.verb}({', '.join(shown)})"


def n_shared(first: tuple[Step, ...], second: tuple[Step, ...]) -> int:
    """How many steps both start with."""
    pairs = list(zip(first, second))
    return next((count for count, (a, b) in enumerate(pairs) if not a.same_settings(b)), len(pairs))


def describe(steps: tuple[Step, ...]) -> str:
    return ".".join(f"then({step!r})" if is_foreign(step) else repr(step) for step in steps) or "none"
