"""What a preprocessing step is. Defining a subclass with @record registers it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from nirx.core.axes import Axis
from nirx.core.records import record
from nirx.core.samples import Samples
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    from nirx.core.chain import Chain

type Kernel = Callable[[Array], Array]

STEPS: dict[str, type[Step]] = {}


def same(first: Any, second: Any) -> bool:
    """Equality for settings, which may hold arrays and axes."""
    if isinstance(first, Axis) and isinstance(second, Axis):
        return first.name == second.name and first.same_grid(second)
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return first.shape == second.shape and bool(
            np.abs(first - second).max() <= 1e-11 * np.abs(first).max()
        )
    return type(first) is not np.ndarray and type(second) is not np.ndarray and bool(first == second)


@record
class Step:
    """The settings of a step and, in keyword-only fields, what it has learned."""

    verb: ClassVar[str]
    converts: ClassVar[bool] = False  # changes only the grid or the unit, so the result is still raw
    linear: ClassVar[bool] = False  # a fixed matrix times the spectrum, plus at most a common offset
    supervised: ClassVar[bool] = False  # learns from reference values
    reads_signal: ClassVar[bool] = False  # its formula depends on the kind of signal
    trouble: ClassVar[str] = "gives no finite result"  # why a finite spectrum can come out as NaN

    learned: Array | None = field(default=None, kw_only=True)

    def __init_subclass__(cls) -> None:
        if "verb" in vars(cls):
            STEPS[cls.verb] = cls

    @property
    def learns(self) -> bool:
        """Whether the result for one spectrum depends on other spectra, so that folds must refit it."""
        return False

    def learn(self, X: Array, axis: Axis, samples: Samples | None) -> Array | None:
        return None

    def kernel(self, axis: Axis) -> Kernel:
        """The function from a block of spectra on `axis` to the result. It leaves its input unchanged."""
        raise NotImplementedError

    def axis_after(self, axis: Axis) -> Axis:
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

    def fit(self, X: Array, done: Chain, samples: Samples | None = None) -> Self:
        """X holds spectra as they leave the steps `done`."""
        return replace(self, learned=self.learn(X, done.end, samples))

    def for_fold(self, source: Array, done: Chain, samples: Samples | None) -> Self:
        """The step for one fold, before its `fit`. `source` holds the fold's rows after the steps `done`."""
        return self

    def needs_source_after(self, before: tuple[Step, ...]) -> int:
        """How many of the steps before it may be done once for all folds."""
        return len(before)

    def has_seen(self, samples: Samples, source: Any = None, done: Chain | None = None) -> Array:
        """A mask of the rows whose reference values went into the step's settings."""
        return np.zeros(len(samples), dtype=bool)

    def settings(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self) if not part.kw_only}

    def same_settings(self, other: Step, ignore: str = "") -> bool:
        return type(self) is type(other) and all(
            same(value, getattr(other, name)) for name, value in self.settings().items() if name != ignore
        )

    def same_effect(self, other: Step) -> bool:
        # A given reference ends up in `learned`, where it counts the same as a learned one.
        return self.same_settings(other, ignore="reference") and same(self.learned, other.learned)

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
    return ".".join(map(repr, steps)) or "none"
