"""Steps that look at neighbouring channels. Each treats every unbroken stretch of the axis alone."""

import re
from numbers import Integral

import numpy as np

from nirx.core.axes import Axis
from nirx.core.chain import JOINED_BADLY
from nirx.core.counts import check_count
from nirx.core.errors import NirxError, Remedy, check_choice
from nirx.core.records import record
from nirx.core.steps import Kernel, Step
from nirx.numerics import filters
from nirx.numerics.arrays import Array

BASELINES = (
    *("asls", "iasls", "airpls", "arpls", "drpls", "iarpls", "aspls", "psalsa", "derpsalsa"),
    *("poly", "modpoly", "imodpoly", "penalized_poly", "quant_reg", "goldindec", "loess"),
    *("mor", "imor", "mormol", "amormol", "mpls", "rolling_ball", "tophat", "mwmv", "jbcd"),
    *("mixture_model", "irsqr", "pspline_asls", "pspline_arpls", "pspline_airpls"),
    *("snip", "swima", "ipsa", "noise_median", "rubberband", "beads"),
)


@record("savgol")
class SavGol(Step):
    """Savitzky-Golay smoothing or derivative, per unit of the axis."""

    linear = True

    window: int = 11
    order: int = 2
    deriv: int = 0

    def __post_init__(self) -> None:
        check_count("window", self.window, "channels", least=3)
        check_count("order", self.order, "polynomial order", least=0)
        check_count("deriv", self.deriv, "polynomial order", least=0)
        if self.window % 2 == 0:
            raise NirxError(
                f"The window must be odd, to have a centre channel. Use {self.window - 1} or {self.window + 1}."
            )
        if self.order >= self.window:
            raise NirxError(
                f"A polynomial of order {self.order} needs a window above {self.order}. Widen it."
            )
        if self.deriv > self.order:
            raise NirxError(
                f"Derivative {self.deriv} of a polynomial of order {self.order} is zero. Raise order=."
            )

    def __repr__(self) -> str:
        order, deriv = f", order={self.order}" * (self.order != 2), f", deriv={self.deriv}" * bool(self.deriv)
        return f"savgol({self.window}{order}{deriv})"

    def axis_after(self, axis: Axis) -> Axis:
        return super().axis_after(axis) if self.deriv else axis

    def kernel(self, axis: Axis) -> Kernel:
        pieces = []
        for part in axis.segments:
            x = axis.values[part]
            if len(x) < self.window:
                raise NirxError(
                    f"A window of {self.window} is wider than the {len(x)} channels from {x[0]:g} to {x[-1]:g}.",
                    *(JOINED_BADLY if len(axis.segments) > len(axis) / 4 else ()),
                    Remedy("Use a smaller window, or filter before selecting bands"),
                )
            first, weights = filters.savgol(x, self.window, self.order, self.deriv)
            pieces += filters.tiles(first + part.start, weights)
        return lambda X: filters.apply(X, pieces)


@record("baseline")
class Baseline(Step):
    """Subtract a baseline estimated by pybaselines."""

    method: str = "asls"
    options: dict[str, object] | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, BASELINES)
        if not all(np.isscalar(value) or value is None for value in (self.options or {}).values()):
            raise NirxError(
                "The options of a baseline must be single numbers or words, so that they can be saved."
            )
        for name, value in (self.options or {}).items():
            if isinstance(value, Integral) and re.search("iter|order|window|num_|sections|segments", name):
                check_count(name, abs(int(value)), "baseline counts", least=0)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in (self.options or {}).items())
        return f"baseline({self.method!r}{options})"

    def kernel(self, axis: Axis) -> Kernel:
        import pybaselines

        def subtract(X: Array) -> Array:
            result = np.full(X.shape, np.nan)
            finite = np.flatnonzero(np.isfinite(X).all(axis=1))
            for part in axis.segments:
                fitter = pybaselines.Baseline(axis.values[part], check_finite=False, assume_sorted=True)
                estimate = getattr(fitter, self.method)
                try:
                    for row in finite:
                        result[row, part] = X[row, part] - estimate(X[row, part], **(self.options or {}))[0]
                except (TypeError, ValueError, IndexError) as error:
                    raise NirxError(
                        f"{self!r} failed on a stretch of {part.stop - part.start} channels: {error}. "
                        "Check its options in the manual of pybaselines, or select bands afterwards."
                    ) from error
            return result

        return subtract
