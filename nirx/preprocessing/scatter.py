"""Steps that remove offset, tilt and scale."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.counts import check_count
from nirx.core.errors import NirxError, check_choice
from nirx.core.records import record
from nirx.core.samples import Samples
from nirx.core.steps import Kernel, Step
from nirx.numerics import scatter
from nirx.numerics.arrays import Array
from nirx.preprocessing.reference import Reference

type Offset = Literal["min", "mean", "first"]
type Norm = Literal["vector", "mean", "area", "range", "minmax"]


def check_channels(step: Step, axis: Axis, least: int) -> None:
    if len(axis) < least:
        raise NirxError(
            f"{step!r} needs at least {least} channels, and there are {len(axis)}. Select a wider band."
        )


def mean_spectrum(X: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(X.mean(axis=0, dtype=float))


@record("snv")
class SNV(Step):
    """Standard normal variate: each spectrum less its mean, over its standard deviation."""

    trouble = "is flat"

    def kernel(self, axis: Axis) -> Kernel:
        check_channels(self, axis, 2)
        return scatter.snv


@record("msc")
class MSC(Step):
    """Multiplicative scatter correction towards a reference, by default the mean spectrum."""

    trouble = "is flat, or has nothing of the reference's shape"

    reference: Any = None  # a spectrum, which is kept as a Reference

    def __post_init__(self) -> None:
        if not isinstance(self.reference, Reference | None):
            object.__setattr__(self, "reference", Reference.of(self.reference))

    @property
    def learns(self) -> bool:
        return self.reference is None

    @property
    def baseline_order(self) -> int:
        return 0

    @property
    def reads_spectra(self) -> bool:
        return True

    def in_axis_order(self, order: Array) -> Self:
        return (
            self if self.reference is None else replace(self, reference=self.reference.in_axis_order(order))
        )

    def fit(self, X: Array, done: Chain, samples: Samples | None = None) -> Self:
        return replace(
            self, learned=mean_spectrum(X) if self.reference is None else self.reference.after(done, X)
        )

    def kernel(self, axis: Axis) -> Kernel:
        assert self.learned is not None
        check_channels(self, axis, self.baseline_order + 2)
        basis = scatter.polynomials(axis.values, self.baseline_order)
        if (
            np.abs(scatter.detrend(self.learned, basis)).max()
            <= scatter.ROUNDING * np.abs(self.learned).max()
        ):
            raise NirxError(f"The reference of {self!r} is flat. Do not centre the spectra before this step.")
        weights = scatter.scatter_weights(self.learned, basis)
        return lambda X: scatter.msc(X, weights, basis)


@record("emsc")
class EMSC(MSC):
    """Extended MSC, with a polynomial baseline in place of the constant one."""

    order: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("order", self.order, "polynomial order", least=0)

    @property
    def baseline_order(self) -> int:
        return self.order


@record("detrend")
class Detrend(Step):
    """Subtract each spectrum's least-squares polynomial."""

    linear = True

    order: int = 2

    def __post_init__(self) -> None:
        check_count("order", self.order, "polynomial order", least=0)

    def kernel(self, axis: Axis) -> Kernel:
        check_channels(self, axis, self.order + 2)
        basis = scatter.polynomials(axis.values, self.order)
        return lambda X: scatter.detrend(X, basis)


@record("remove_offset")
class RemoveOffset(Step):
    """Subtract each spectrum's minimum, mean or first channel."""

    kind: Offset = "min"

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ("min", "mean", "first"))

    def apply(self, X: Array, axis: Axis) -> Array:
        if self.kind == "first":
            return X - X[:, :1]
        return X - (X.min(axis=1) if self.kind == "min" else X.mean(axis=1))[:, None]


@record("normalize")
class Normalize(Step):
    """Divide each spectrum by its length, mean, area or range, or scale it to between 0 and 1."""

    trouble = "is flat or has a size of zero"

    kind: Norm = "vector"

    def __post_init__(self) -> None:
        if self.kind in ("min-max", "min_max"):
            object.__setattr__(self, "kind", "minmax")
        check_choice("kind", self.kind, ("vector", "mean", "area", "range", "minmax"))

    def kernel(self, axis: Axis) -> Kernel:
        widths = np.concatenate([scatter.trapezoid_weights(axis.values[part]) for part in axis.segments])
        return lambda X: scatter.normalize(X, self.kind, widths)


@record("center")
class Center(Step):
    """Subtract the mean spectrum."""

    linear = takes_lazy = True

    def learn(self, X: Array, y: Array | None, axis: Axis) -> Array:
        return mean_spectrum(X)

    def apply(self, X: Array, axis: Axis) -> Array:
        return X - self.learned
