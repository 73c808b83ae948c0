"""The preprocessing steps and band selectors as scikit-learn transformers."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from nirx import preprocessing
from nirx.core.axes import Axis
from nirx.core.errors import Remedy
from nirx.core.samples import Task
from nirx.estimators.base import Transformer, estimator
from nirx.estimators.docs import a_step
from nirx.estimators.inputs import Table
from nirx.models.model import Model
from nirx.preprocessing.scatter import Norm, Offset
from nirx.recipe import Recipe
from nirx.selection import ica, intervals, windows
from nirx.selection.bands import check_fixed
from nirx.verbs.searches import Direction
from nirx.verbs.steps import Convertible, Ranges


@a_step(Recipe.select_bands)
@estimator
class SelectBands(Transformer):
    """Keep the channels inside the given bands, both ends included.

    It is `da.nir.select_bands` for scikit-learn; that verb's help has more.

    Parameters
    ----------
    bands : (float, float) or list of them
        Each `(low, high)` in the unit of the axis, in either order.

    Examples
    --------
    >>> nirx.estimators.SelectBands([(920, 940), (960, 980)]).fit_transform(meat).shape
    (40, 22)
    """

    definition = preprocessing.SelectBands

    bands: Ranges = ((-np.inf, np.inf),)

    def fit(self, X: Table, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        if y is not None:
            inside = Remedy("Choose them inside the pipeline", verb="SelectIntervals() or SelectWindows()")
            check_fixed(self.bands, "a pipeline cannot choose them again", inside)
        return super().fit(X, y, groups)


@a_step(Recipe.resample)
@estimator
class Resample(Transformer):
    """Interpolate onto another grid: that of a model or of other spectra, given positions, or a step size.

    It is `da.nir.resample` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.Resample(10).fit_transform(meat).shape
    (40, 20)
    """

    definition = preprocessing.Resample

    to: Model | Axis | ArrayLike = 1.0
    method: Literal["cubic", "linear"] = "cubic"


@a_step(Recipe.to_wavenumber)
@estimator
class ToWavenumber(Transformer):
    """Label the same channels in cm-1.

    It is `da.nir.to_wavenumber` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.ToWavenumber().fit_transform(meat).dims
    ('sample', 'wavenumber')
    """

    definition = preprocessing.ToWavenumber


@a_step(Recipe.to_wavelength)
@estimator
class ToWavelength(Transformer):
    """Label the same channels in nm.

    It is `da.nir.to_wavelength` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.ToWavelength().fit_transform(meat.nir.to_wavenumber()).dims
    ('sample', 'wavelength')
    """

    definition = preprocessing.ToWavelength


@a_step(Recipe.to_absorbance)
@estimator
class ToAbsorbance(Transformer):
    """log10(1/R) or log10(1/T). `signal` says what the values are when the spectra do not.

    It is `da.nir.to_absorbance` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.ToAbsorbance("transmittance").fit_transform(10**-meat.values).shape
    (40, 100)
    """

    definition = preprocessing.ToAbsorbance

    signal: Convertible | None = None


@a_step(Recipe.savgol)
@estimator
class SavGol(Transformer):
    """Savitzky-Golay smoothing or derivative, per unit of the axis.

    It is `da.nir.savgol` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.SavGol(15, deriv=2).fit_transform(meat).shape
    (40, 100)
    """

    definition = preprocessing.SavGol

    window: int = 11
    order: int = 2
    deriv: int = 0


@a_step(Recipe.baseline)
@estimator
class Baseline(Transformer):
    """Subtract a baseline estimated by pybaselines.

    It is `da.nir.baseline` for scikit-learn; that verb's help has more.

    Parameters
    ----------
    options : dict, optional
        Single numbers or words for that method, such as `{"lam": 1e6}` for "asls".

    Examples
    --------
    >>> nirx.estimators.Baseline("asls", {"lam": 1e5}).fit_transform(meat[:3]).shape
    (3, 100)
    """

    definition = preprocessing.Baseline

    method: str = "asls"
    options: dict[str, object] | None = None


@a_step(Recipe.snv)
@estimator
class SNV(Transformer):
    """Standard normal variate: each spectrum less its mean, over its standard deviation.

    It is `da.nir.snv` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.SNV().fit_transform(meat).shape
    (40, 100)
    """

    definition = preprocessing.SNV


@a_step(Recipe.msc)
@estimator
class MSC(Transformer):
    """Multiplicative scatter correction towards a reference, by default the mean spectrum.

    It is `da.nir.msc` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.MSC().fit_transform(meat).shape
    (40, 100)
    """

    definition = preprocessing.MSC

    reference: ArrayLike | None = None


@a_step(Recipe.emsc)
@estimator
class EMSC(Transformer):
    """Extended MSC, with a polynomial baseline in place of the constant one.

    It is `da.nir.emsc` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.EMSC().fit_transform(meat).shape
    (40, 100)
    """

    definition = preprocessing.EMSC

    reference: ArrayLike | None = None
    order: int = 2


@a_step(Recipe.detrend)
@estimator
class Detrend(Transformer):
    """Subtract each spectrum's least-squares polynomial.

    It is `da.nir.detrend` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.Detrend(order=1).fit_transform(meat).shape
    (40, 100)
    """

    definition = preprocessing.Detrend

    order: int = 2


@a_step(Recipe.remove_offset)
@estimator
class RemoveOffset(Transformer):
    """Subtract each spectrum's minimum, mean or first channel.

    It is `da.nir.remove_offset` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.RemoveOffset("mean").fit_transform(meat).shape
    (40, 100)
    """

    definition = preprocessing.RemoveOffset

    kind: Offset = "min"


@a_step(Recipe.normalize)
@estimator
class Normalize(Transformer):
    """Divide each spectrum by its length, mean, area or range, or scale it to between 0 and 1.

    It is `da.nir.normalize` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.Normalize("area").fit_transform(meat).shape
    (40, 100)
    """

    definition = preprocessing.Normalize

    kind: Norm = "vector"


@a_step(Recipe.center)
@estimator
class Center(Transformer):
    """Subtract the mean spectrum.

    It is `da.nir.center` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.Center().fit_transform(meat).shape
    (40, 100)
    """

    definition = preprocessing.Center


@a_step(Recipe.ica)
@estimator
class SelectIndependent(Transformer):
    """Keep the bands at the strongest peaks and valleys of the independent components.

    It is `da.nir.ica` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.SelectIndependent(2, n_peaks=1).fit_transform(meat).shape
    (40, 48)
    """

    definition = ica.SelectIndependent

    n: int = 4
    n_peaks: int = 2
    height: float = 0.5
    seed: int = 0


@a_step(Recipe.ipls)
@estimator
class SelectIntervals(Transformer):
    """Keep the intervals that forward or backward interval PLS chooses.

    It is `da.nir.ipls` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.SelectIntervals(4, max_components=3).fit_transform(meat, meat.fat).shape
    (40, 25)
    """

    definition = intervals.SelectIntervals

    n_intervals: int = 20
    direction: Direction = "forward"
    max_components: int = 10
    task: Task | None = None


@a_step(Recipe.moving_window)
@estimator
class SelectWindows(Transformer):
    """Keep the windows whose RMSE is below `threshold`, or the best `share`, or what cross-validation finds.

    It is `da.nir.moving_window` for scikit-learn; that verb's help has more.

    Examples
    --------
    >>> nirx.estimators.SelectWindows(9, 3, share=0.1).fit_transform(meat, meat.fat).shape
    (40, 31)
    """

    definition = windows.SelectWindows

    width: int = 19
    n_components: int = 5
    threshold: float | None = None
    share: float | None = None
    task: Task | None = None
