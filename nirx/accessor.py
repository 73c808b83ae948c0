"""`da.nir`: every verb on labelled spectra."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import xarray as xr
from numpy.typing import ArrayLike

from nirx import io
from nirx.core import history
from nirx.core.apply import apply_step
from nirx.core.docs import documented
from nirx.core.files import PathLike
from nirx.core.results import Result
from nirx.core.steps import Step
from nirx.core.targets import TargetLike
from nirx.preprocessing import measuring
from nirx.recipe import Recipe
from nirx.sampling import rows, splits
from nirx.sampling.folds import SplitMethod
from nirx.transfer import Transfer
from nirx.transfer import learn as learn_transfer
from nirx.validation import diagnostics
from nirx.verbs.linear import LinearVerbs
from nirx.verbs.nonlinear import NonlinearVerbs
from nirx.verbs.searches import SearchVerbs
from nirx.verbs.steps import StepVerbs

if TYPE_CHECKING:
    from holoviews.core import Dimensioned

    from nirx.plots.colors import Color


def draw(thing: object, *args: object, **options: object) -> Dimensioned:
    from nirx import plots

    return plots.plot(thing, *args, **options)


class Accessor(StepVerbs[xr.DataArray], LinearVerbs, NonlinearVerbs, SearchVerbs):
    """The verbs of `da.nir`, for spectra in an `xarray.DataArray`. None of them changes its input."""

    def __init__(self, spectra: xr.DataArray) -> None:
        self._spectra = spectra

    def _then(self, step: Step) -> xr.DataArray:
        return apply_step(self._spectra, step)

    @property
    def recipe(self) -> Recipe:
        """What has been done to these spectra."""
        chain = history.read_chain(self._spectra)
        return Recipe() if chain is None else Recipe(chain.steps, chain)

    def as_raw(self) -> xr.DataArray:
        """Forget the preprocessing, and take the values as they are.

        Use it after your own arithmetic on preprocessed spectra, which the other verbs refuse. A model of
        the result repeats none of the earlier steps.

        Returns
        -------
        xarray.DataArray
            The same values, with an empty recipe.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> (meat.nir.snv() * 2).nir.as_raw().nir.recipe
        Recipe()
        """
        return history.as_raw(self._spectra)

    @documented
    def to_reflectance(self, white: ArrayLike, dark: ArrayLike | None = None) -> xr.DataArray:
        """Turn a detector's counts into reflectance: (counts - dark) / (white - dark).

        It is not a step, so no model repeats it: give each day's counts their own white.

        Parameters
        ----------
        white : xarray.DataArray, array-like or float
            The counts of the white reference: one spectrum, several scans, or a camera's line or frame. Scans
            and lines are averaged, unless they are those of the counts, one for one.
        dark : xarray.DataArray, array-like or float, optional
            The counts without light, in the same forms. By default 0.

        Returns
        -------
        xarray.DataArray
            Raw reflectance. Where white is not above dark, it is NaN.

        Examples
        --------
        >>> import nirx
        >>> counts = nirx.spectra([300, 500], wavelength=[1100, 1102])
        >>> counts.nir.to_reflectance(white=[900, 900], dark=100).values.tolist()
        [0.25, 0.5]
        """
        return measuring.to_reflectance(self._spectra, white, dark)

    @documented
    def plot(self, color: Color = None, **options: object) -> Dimensioned:
        """Draw spectra as lines, an image as a map, and predictions or scores as points.

        Parameters
        ----------
        color : str or array-like, optional
            A coordinate's name, or a value for each sample. Numbers get a colour bar, and classes a legend.
        **options
            For spectra, `bands` to shade, `assignments=True` to mark bonds, and `max_spectra`. For a map, `at`
            (one channel) and `clim`. For scores, `components`. For all, `title`, `xlabel`, `ylabel`, `xlim`,
            `ylim`, `width`, `height` and `responsive`.

        Returns
        -------
        holoviews.Dimensioned
            A notebook shows it, and `nirx.save_figure` writes it to a file.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> plot = meat[:5].nir.plot(color="fat", bands=[(920, 940)])
        """
        return draw(self._spectra, color=color, **options)

    @documented
    def write(self, path: PathLike) -> None:
        """Save the spectra with their coordinates and their record of preprocessing, for `nirx.read`.

        Parameters
        ----------
        path : str or path-like
            Ends in .nc, .csv, .tsv or .xlsx. Only netCDF keeps images, types and attrs of your own. A file
            that exists is replaced only when the new one is complete.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     meat.nir.snv().nir.write(f"{folder}/meat.csv")
        ...     nirx.read(f"{folder}/meat.csv").nir.recipe
        Recipe().snv()
        """
        io.write(self._spectra, path)

    @documented
    def average_replicates(
        self,
        by: str | Sequence[str] = "specimen",
        ignore: str | Sequence[str] = (),
        mean: str | Sequence[str] = (),
    ) -> xr.DataArray:
        """Average the scans of each specimen, to lessen noise and the effect of packing.

        A model does not repeat this, and folds keep replicates together without it. Rows whose other
        coordinates disagree are refused, apart from `replicate`, `scan`, `file` and `time`.

        Parameters
        ----------
        by : str or list of str
            The coordinates that replicates share.
        ignore : str or list of str
            Coordinates that may disagree, and are then dropped.
        mean : str or list of str
            Numeric coordinates to average too.

        Returns
        -------
        xarray.DataArray
            A spectrum for each specimen.

        Examples
        --------
        >>> import nirx
        >>> scans = nirx.spectra([[1, 2], [3, 4], [5, 7]], wavelength=[1100, 1102], sample=["a", "a", "b"])
        >>> scans.nir.average_replicates().values.tolist()
        [[2.0, 3.0], [5.0, 7.0]]
        """
        return rows.average_replicates(self._spectra, by, ignore, mean)

    @documented
    def exclude(self, ids: ArrayLike, reason: str = "no reason given") -> xr.DataArray:
        """Leave out faulty samples, on the record: summaries and reports list them.

        Parameters
        ----------
        ids : label, list of labels or array of bool
            Labels of samples, names of specimens, or a mask that is True for the rows to leave out.
        reason : str
            Why, for the report.

        Returns
        -------
        xarray.DataArray
            The other spectra.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> meat.nir.exclude(["7", "44"], reason="air in the cup").shape
        (213, 100)
        """
        return rows.exclude(self._spectra, ids, reason)

    @documented
    def split(
        self,
        method: SplitMethod = "kennard_stone",
        test_size: splits.TestSize = 0.25,
        target: TargetLike | None = None,
        stratify: str | ArrayLike | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> tuple[xr.DataArray, xr.DataArray]:
        """Set a test set aside, a whole specimen at a time.

        Kennard-Stone keeps the extremes for calibration, so its test error is often below that of new samples.

        Parameters
        ----------
        method : str
            - "kennard_stone" picks the calibration set: the farthest pair, then each time the farthest specimen.
            - "kennard_stone_test" picks the test set so, from the specimen nearest the mean on.
            - "spxy" is "kennard_stone" with the distance in `target` added.
            - "duplex" lets the two sets take turns; "duplex_pairs" always deals farthest pairs.
            - "interval" tests the middle of each run of sorted `target` values: for 0.2, the 3rd of every 5.
            - "sorted" tests from the 7th of every ten sorted values on: for 0.2, the 7th and 8th.
            - "random" draws with `seed`.
        test_size : float, int or dict
            A share of the specimens, their number, or a number for each class of `stratify`.
        target : str or array-like, optional
            The reference values, or their coordinate, for "spxy", "interval" and "sorted".
        stratify : str or array-like, optional
            Classes, or their coordinate, to split one by one. Many distinct numbers are cut into five bins.
        seed : int
            Seeds the "random" split.

        Returns
        -------
        cal, test : xarray.DataArray
            The calibration set and the test set.

        References
        ----------
        Kennard and Stone (1969), Technometrics.

        Snee (1977), Technometrics, for DUPLEX.

        Galvão and others (2005), Talanta, for SPXY.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> cal, test = meat.nir.split("duplex", test_size=0.25)
        >>> len(cal), len(test)
        (162, 53)
        """
        return splits.split(self._spectra, method, test_size, target, stratify, group, seed)

    @documented
    def outlyingness(
        self, n_projections: int = 1000, seed: int = 0, *, by: str | None = None, limit: float | None = None
    ) -> xr.DataArray:
        """Stahel-Donoho outlyingness: find odd spectra before any model, even where several hide each other.

        It is the largest abs(p - median(p)) / (1.4826 MAD(p)) over random projections p of the spectra.

        Parameters
        ----------
        n_projections : int
            The number of random directions.
        seed : int
            Seeds the directions and the simulated limit.
        by : str, optional
            A coordinate of classes. Each spectrum is then judged within its own, which needs at least 5.
        limit : float, optional
            The value above which a spectrum is flagged. By default what 99% of clean data of the same size
            and shape stay below; the usual 3 flags many clean spectra.

        Returns
        -------
        xarray.DataArray
            Over `sample`, with the coordinates `limit` and `outlier`.

        References
        ----------
        Stahel (1981), thesis, ETH Zürich. Donoho (1982), qualifying paper, Harvard University.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> meat[4] += 5
        >>> meat.nir.outlyingness(n_projections=50).idxmax().item()
        '5'
        """
        return diagnostics.outlyingness(self._spectra, n_projections, seed, by, limit)

    @documented
    def repeatability(self, by: str | list[str] = "specimen") -> xr.DataArray:
        """The pooled standard deviation of replicate scans: where along the axis the measurement is noisy.

        In each channel it is sqrt(Σ(x - specimen's mean)² / (scans - specimens)).

        Parameters
        ----------
        by : str or list of str
            The coordinates that replicates share.

        Returns
        -------
        xarray.DataArray
            Over the axis.

        Examples
        --------
        >>> import nirx
        >>> scans = nirx.spectra([[1, 2], [2, 4], [3, 6]], wavelength=[1100, 1102], sample=["a", "a", "a"])
        >>> scans.nir.repeatability().values.tolist()
        [1.0, 2.0]
        """
        return diagnostics.repeatability(self._spectra, by)

    @documented
    def transfer(
        self,
        to: xr.DataArray,
        method: Literal["pds", "ds", "slope_bias", "offset"] = "pds",
        window: int = 11,
        *,
        ignore: str | Sequence[str] = (),
    ) -> Transfer:
        """Learn to make this instrument's spectra look like another's, so that one model serves both.

        It learns from the raw spectra of the specimens in both, paired by `specimen` or else `sample`. It
        needs at least 3, better 30, and no reference values.

        Parameters
        ----------
        to : xarray.DataArray
            The spectra from the primary instrument, which the model was made on.
        method : {"pds", "ds", "slope_bias", "offset"}
            Predict each channel's difference by ridge regression on the `window` around it, on the whole
            spectrum, or on that channel; or take the mean difference.
        window : int
            The number of channels, for "pds".
        ignore : str or list of str
            Coordinates that may differ between the two scans of a specimen.

        Returns
        -------
        Transfer
            `apply` it to new spectra, or give it to `model.with_transfer`.

        References
        ----------
        Wang, Veltkamp and Kowalski (1991), Analytical Chemistry.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> other = 1.05 * meat + 0.1  # stands in for a second instrument
        >>> transfer = other[:20].nir.transfer(to=meat)
        >>> [round(float(abs(da - meat).mean()), 2) for da in (other, transfer.apply(other))]
        [0.26, 0.0]
        """
        return learn_transfer(self._spectra, to, method, window, ignore)


Result._draw = draw
# xarray's own registration caches the accessor in a cycle, which keeps every intermediate array alive.
xr.DataArray.nir = property(Accessor)  # type: ignore[attr-defined]
