"""The preprocessing verbs, which the accessor and `Recipe` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nirx import preprocessing as steps
from nirx.core.steps import Step
from nirx.preprocessing.scikit import as_step
from nirx.selection.bands import selection

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class Verbs[T]:
    def _then(self, step: Step) -> T:
        raise NotImplementedError

    def then(self, step: Step | BaseEstimator) -> T:
        """Apply a step of your own, or a scikit-learn transformer. Folds fit it again, and models carry it."""
        return self._then(as_step(step))

    def snv(self) -> T:
        """Standard normal variate: (x - mean) / sd of each spectrum, with n - 1."""
        return self._then(steps.SNV())

    def msc(self, reference: Any = None) -> T:
        """Multiplicative scatter correction: (x - a) / b, from regressing x on the reference.

        Without a reference it learns the mean spectrum, and folds learn it again.
        """
        return self._then(steps.MSC(reference))

    def emsc(self, reference: Any = None, order: int = 2) -> T:
        """Extended MSC: also removes a polynomial baseline (Martens and Stark, 1991)."""
        return self._then(steps.EMSC(reference, order))

    def savgol(self, window: int, order: int = 2, deriv: int = 0) -> T:
        """Savitzky-Golay smoothing over an odd number of channels, or the derivative per nm or cm-1."""
        return self._then(steps.SavGol(window, order, deriv))

    def detrend(self, order: int = 2) -> T:
        """Subtract each spectrum's least-squares polynomial."""
        return self._then(steps.Detrend(order))

    def remove_offset(self, kind: str = "min") -> T:
        """Subtract each spectrum's "min", its "mean", or its "first" channel (the lowest on the axis)."""
        return self._then(steps.RemoveOffset(kind))

    def normalize(self, kind: str = "vector") -> T:
        """Divide each spectrum by its length ("vector"), "mean", "area" or "range"; "minmax" scales to 0-1."""
        return self._then(steps.Normalize(kind))

    def center(self) -> T:
        """Subtract each channel's mean, which it learns. Models centre by themselves."""
        return self._then(steps.Center())

    def baseline(self, method: str = "asls", **options: Any) -> T:
        """Subtract a baseline found by a method of pybaselines, such as "asls" with `lam=1e6`."""
        return self._then(steps.Baseline(method, options or None))

    def select_bands(self, *bands: Any) -> T:
        """Keep the channels in the bands `(low, high)`, both ends included. A list of bands works too.

        If a selector chose them with reference values, each fold over the rows that it saw chooses again.
        """
        return self._then(selection(bands))

    def resample(self, to: Any, method: str = "cubic") -> T:
        """Interpolate onto the grid of a model or of other spectra, onto given positions, or by a step size."""
        return self._then(steps.Resample(to, method))

    def to_wavenumber(self) -> T:
        """Label the same channels in cm-1."""
        return self._then(steps.ToWavenumber())

    def to_wavelength(self) -> T:
        """Label the same channels in nm."""
        return self._then(steps.ToWavelength())

    def to_absorbance(self, signal: str | None = None) -> T:
        """log10(1/R) or log10(1/T). `signal` says what the values are when the spectra do not."""
        return self._then(steps.ToAbsorbance(signal))
