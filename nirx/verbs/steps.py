"""The preprocessing verbs, which the accessor and `Recipe` share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from nirx import preprocessing as steps
from nirx.core.axes import Axis
from nirx.core.docs import Documented
from nirx.core.steps import Step
from nirx.models.model import Model
from nirx.preprocessing.scatter import Norm, Offset
from nirx.preprocessing.scikit import as_step
from nirx.selection.bands import selection

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

type Ranges = Sequence[float] | Sequence[Sequence[float]]  # one (low, high), or several
type Convertible = Literal[
    "reflectance",
    "reflectance_percent",
    "transmittance",
    "transmittance_percent",
    "kubelka_munk",
    "absorbance",
]

A_STEP = """
Returns
-------
xarray.DataArray or Recipe
    New spectra that remember this step; on a `Recipe`, the recipe with this step added.

Examples
--------
>>> import nirx
>>> meat = nirx.datasets.load("tecator")
"""
a_step = Documented(A_STEP)


class StepVerbs[T]:
    def _then(self, step: Step) -> T:
        raise NotImplementedError

    @a_step
    def then(self, step: Step | BaseEstimator) -> T:
        """Apply a step of your own, or a scikit-learn transformer. Folds fit it again, and models carry it.

        Parameters
        ----------
        step : Step or scikit-learn transformer
            `nirx.extend` has what is needed to write a `Step`.

        Examples
        --------
        >>> from sklearn.preprocessing import StandardScaler
        >>> round(float(meat.nir.then(StandardScaler()).sel(wavelength=930).std()), 2)
        1.0
        """
        return self._then(as_step(step))

    @a_step
    def snv(self) -> T:
        """Standard normal variate: remove the offset and gain that scatter gives each spectrum.

        Each spectrum becomes (x - mean) / sd, with n - 1. It is the usual first try for powders and grain.

        References
        ----------
        Barnes, Dhanoa and Lister (1989), Applied Spectroscopy.

        Examples
        --------
        >>> round(float(meat.nir.snv()[0].std(ddof=1)), 2)
        1.0
        """
        return self._then(steps.SNV())

    @a_step
    def msc(self, reference: ArrayLike | None = None) -> T:
        """Multiplicative scatter correction: give each spectrum the offset and gain of a reference.

        It regresses x = a + b × reference, and gives (x - a) / b. Unlike `snv`, it keeps the spectra's scale.

        Parameters
        ----------
        reference : xarray.DataArray or array-like, optional
            By default it learns the mean spectrum, and folds learn it again. Give a labelled one raw, such as
            `cal.mean("sample")`; a plain array must be at the stage, and in the order, of the spectra.

        References
        ----------
        Geladi, MacDougall and Martens (1985), Applied Spectroscopy.

        Examples
        --------
        >>> [round(float(da.std("sample").mean()), 2) for da in (meat, meat.nir.msc())]
        [0.51, 0.05]
        """
        return self._then(steps.MSC(reference))

    @Documented(A_STEP, msc)
    def emsc(self, reference: ArrayLike | None = None, order: int = 2) -> T:
        """Extended MSC: also remove a sloping or curved baseline, for scatter that changes along the axis.

        It regresses x = polynomial + b × reference, and gives (x - polynomial) / b.

        Parameters
        ----------
        order : int
            The degree of the polynomial. 0 is plain `msc`.

        References
        ----------
        Martens and Stark (1991), Journal of Pharmaceutical and Biomedical Analysis.

        Examples
        --------
        >>> [round(float(da.std("sample").mean()), 2) for da in (meat, meat.nir.emsc())]
        [0.51, 0.02]
        """
        return self._then(steps.EMSC(reference, order))

    @a_step
    def savgol(self, window: int, order: int = 2, deriv: int = 0) -> T:
        """Savitzky-Golay filter: smooth, or take a derivative to remove a baseline and part overlapping bands.

        It fits a polynomial in a moving window; the edges use that of the last full window. Derivatives are
        per nm or cm-1, along the ascending axis. It never reaches across a gap between selected bands.

        Parameters
        ----------
        window : int
            An odd number of channels, at least 3. A wider one removes more noise, and flattens narrow peaks.
        order : int
            The degree of the polynomial, below `window`.
        deriv : int
            0 smooths, 1 removes an offset, and 2 also a slope. At most `order`.

        References
        ----------
        Savitzky and Golay (1964), Analytical Chemistry.

        Examples
        --------
        >>> float(meat.nir.savgol(15, deriv=2).mean("sample").idxmin())  # a peak becomes a valley
        964.0
        """
        return self._then(steps.SavGol(window, order, deriv))

    @a_step
    def detrend(self, order: int = 2) -> T:
        """Subtract each spectrum's least-squares polynomial, to remove a tilt or a bow. It often follows `snv`.

        Parameters
        ----------
        order : int
            The degree of the polynomial: 0 is the mean, 1 a straight line, 2 a parabola.

        References
        ----------
        Barnes, Dhanoa and Lister (1989), Applied Spectroscopy.

        Examples
        --------
        >>> meat.nir.snv().nir.detrend().nir.recipe
        Recipe().snv().detrend()
        """
        return self._then(steps.Detrend(order))

    @a_step
    def remove_offset(self, kind: Offset = "min") -> T:
        """Subtract a constant from each spectrum, for spectra that are shifted but not tilted or scaled.

        Parameters
        ----------
        kind : {"min", "mean", "first"}
            The spectrum's least value, its mean, or its first channel (the lowest on the axis).

        Examples
        --------
        >>> float(meat.nir.remove_offset()[0].min())
        0.0
        """
        return self._then(steps.RemoveOffset(kind))

    @a_step
    def normalize(self, kind: Norm = "vector") -> T:
        """Bring each spectrum to the same size, when the path length or the amount of sample varies.

        Parameters
        ----------
        kind : {"vector", "mean", "area", "range", "minmax"}
            Divide by the length sqrt(Σx²), the mean, the area under abs(x), or max - min. "minmax" is
            (x - min) / (max - min). OPUS centres before its vector normalisation: for that, use `snv`.

        Examples
        --------
        >>> round(float(meat.nir.normalize("minmax")[0].max()), 2)
        1.0
        """
        return self._then(steps.Normalize(kind))

    @a_step
    def center(self) -> T:
        """Subtract the mean spectrum, to see how the spectra differ. Models centre by themselves.

        It learns the mean of each channel, and folds learn it again.

        Examples
        --------
        >>> round(float(abs(meat.nir.center().mean("sample")).max()), 6)
        0.0
        """
        return self._then(steps.Center())

    @a_step
    def baseline(self, method: str = "asls", **options: object) -> T:
        """Subtract a baseline that pybaselines estimates, for narrow peaks on a broad background.

        It suits mid-infrared spectra better than the broad bands of the near infrared.

        Parameters
        ----------
        method : str
            A method of pybaselines, such as "asls", "arpls", "airpls", "modpoly", "snip" or "rubberband".
            The error for an unknown name lists them all.
        **options
            Single numbers or words for that method, such as the stiffness `lam=1e6` of "asls".

        Examples
        --------
        >>> meat[:3].nir.baseline("asls", lam=1e5).nir.recipe
        Recipe().baseline('asls', lam=100000.0)
        """
        return self._then(steps.Baseline(method, options or None))

    @a_step
    def select_bands(self, *bands: Ranges) -> T:
        """Keep only some bands: to cut noisy ends, or to use those that carry the analyte.

        If a selector chose them with reference values, each fold over the rows that it saw chooses again.

        Parameters
        ----------
        *bands : (float, float)
            Each `(low, high)` in the unit of the axis, both ends included, in either order. Or a list of them.

        Examples
        --------
        >>> meat.nir.select_bands((920, 924), (970, 972)).wavelength.values.tolist()
        [920.0, 922.0, 924.0, 970.0, 972.0]
        """
        return self._then(selection(bands))

    @a_step
    def resample(self, to: Model | Axis | ArrayLike, method: Literal["cubic", "linear"] = "cubic") -> T:
        """Interpolate onto another grid, as for spectra from an instrument with other channels.

        It never extrapolates.

        Parameters
        ----------
        to : Model, xarray.DataArray, array-like or float
            A model or spectra whose grid to take, the positions, or a step size in the unit of the axis.
        method : {"cubic", "linear"}
            Interpolate through the four nearest channels, or between two.

        Examples
        --------
        >>> meat.nir.resample(50).wavelength.values.tolist()
        [850.0, 900.0, 950.0, 1000.0]
        """
        return self._then(steps.Resample(to, method))

    @a_step
    def to_wavenumber(self) -> T:
        """Label the same channels in cm-1, which is 1e7 / nm. An even grid becomes uneven: see `resample`.

        Examples
        --------
        >>> round(float(meat.nir.to_wavenumber().wavenumber.max()))
        11765
        """
        return self._then(steps.ToWavenumber())

    @a_step
    def to_wavelength(self) -> T:
        """Label the same channels in nm, which is 1e7 / cm-1. An even grid becomes uneven: see `resample`.

        Examples
        --------
        >>> round(float(meat.nir.to_wavenumber().nir.to_wavelength().wavelength.min()))
        850
        """
        return self._then(steps.ToWavelength())

    @a_step
    def to_absorbance(self, signal: Convertible | None = None) -> T:
        """Convert to log10(1/R) or log10(1/T), which is closer to linear in concentration.

        Absorbance stays as it is. Do this before any other preprocessing.

        Parameters
        ----------
        signal : str, optional
            What the values are, when the spectra do not say: "reflectance", "transmittance", either with
            "_percent", "kubelka_munk" or "absorbance".

        Examples
        --------
        >>> percent = nirx.spectra(100 * 10**-meat.values, wavelength=meat.wavelength)
        >>> round(float(percent.nir.to_absorbance("transmittance_percent")[0, 0]), 3)
        2.618
        """
        return self._then(steps.ToAbsorbance(signal))
