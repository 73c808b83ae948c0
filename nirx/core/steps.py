"""What a preprocessing step is. Defining a subclass with @record registers it."""

from collections.abc import Callable
from dataclasses import field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from nirx.core.axes import Axis
from nirx.core.records import record
from nirx.core.samples import Samples
from nirx.numerics.arrays import Array

type Kernel = Callable[[Array], Array]

STEPS: dict[str, type["Step"]] = {}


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
    """The settings of a step and, once fitted, what it learned."""

    verb: ClassVar[str]
    converts: ClassVar[bool] = False  # changes only the grid or the unit, so the result is still raw
    linear: ClassVar[bool] = False  # a fixed matrix times the spectrum, plus at most a common offset
    supervised: ClassVar[bool] = False  # learns from reference values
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

    def fit(self, X: Array, axis: Axis, samples: Samples | None = None) -> Self:
        return replace(self, learned=self.learn(X, axis, samples))

    def settings(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self) if part.name != "learned"}

    def same_settings(self, other: "Step", ignore: str = "") -> bool:
        return type(self) is type(other) and all(
            same(value, getattr(other, name)) for name, value in self.settings().items() if name != ignore
        )

    def same_effect(self, other: "Step") -> bool:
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


def describe(steps: tuple[Step, ...]) -> str:
    return ".".join(map(repr, steps)) or "none"
