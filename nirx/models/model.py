"""The model that users hold. It carries its preprocessing, and says of each prediction how far to trust it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import xarray as xr

from nirx.core.docs import Documented, documented, of_a_model
from nirx.core.errors import NirxError, Remedy
from nirx.core.files import PathLike
from nirx.core.results import Result
from nirx.core.targets import TargetLike
from nirx.models import adjustment, evaluating, prediction, upkeep
from nirx.models.contributions import Distance, contributions
from nirx.models.evaluation import Evaluation
from nirx.models.facts import Facts
from nirx.models.fitted import Fitted
from nirx.models.method import Method
from nirx.models.permutation import PermutationTest, permutation_test
from nirx.sampling.folds import CV

if TYPE_CHECKING:
    from nirx.transfer import Transfer
    from nirx.validation.checks import LabError, Validation

MODELS: dict[type, type[Model]] = {}


class Model(Facts, Result):
    """What all models share. A model never changes: `refit` and `adjust` return a new one."""

    def __init_subclass__(cls, of: type[Method] | None = None) -> None:
        """A method whose models have more to show has a subclass `of` it."""
        if of is not None:
            MODELS[of] = cls

    def __getitem__(self, name: str) -> Model:
        raise NirxError(
            "This is one model of all its targets; only targets with gaps get one each.",
            Remedy("Choose the target in its results", verb=f".sel(target={name!r})"),
        )

    # Using it

    @of_a_model
    def predict(self, spectra: xr.DataArray) -> xr.DataArray:
        """A value or class for each spectrum or pixel, and how far to trust it.

        Returns
        -------
        xarray.DataArray
            With the coordinates `t2`, `q` and `outlier` (either is past its 99% limit). Values also have
            `out_of_range` and, if there were folds, the 95% interval `lower` to `upper`; classes have `response`.
            The attrs hold `t2_limit`, `q_limit` and any `units`.

        Examples
        --------
        >>> first = model.predict(test)[0]
        >>> [round(float(value)) for value in (first.lower, first, first.upper)], bool(first.outlier)
        ([6, 9, 12], False)
        """
        return prediction.predict(self._fitted, spectra)

    @documented
    def probabilities(self, spectra: xr.DataArray) -> xr.DataArray:
        """The probability of each class, if all are equally common, calibrated on held-out specimens.

        Returns
        -------
        xarray.DataArray
            Over `class`, among the model's own only: see the coordinate `outlier` for spectra that are of none.

        Examples
        --------
        >>> import nirx
        >>> coffee = nirx.datasets.load("coffee_origin")[:, ::20]
        >>> coffee.nir.plsda("origin", 3, cv=3).probabilities(coffee)[0].idxmax().item()
        'Ethiopia'
        """
        return prediction.probabilities(self._fitted, spectra)

    @of_a_model
    def evaluate(
        self, spectra: xr.DataArray, by: str | None = None, target: TargetLike | None = None
    ) -> Evaluation:
        """Compare predictions with reference values. It warns of specimens that the model has learned from.

        Parameters
        ----------
        by : str, optional
            A coordinate, such as the batch, for whose groups to give the figures one by one.

        Returns
        -------
        Evaluation
            With `rmsep`, `bias`, `sep`, `r2` and `rpd`; for classes `accuracy` and `confusion`.

        Examples
        --------
        >>> round(model.evaluate(test).rmsep, 1)
        2.4
        """
        return evaluating.evaluate(self._fitted, spectra, by, target)

    @of_a_model
    def contributions(self, spectra: xr.DataArray, kind: Distance = "q") -> xr.DataArray:
        """Each channel's share of a spectrum's distance, to see which bands made it an outlier.

        Parameters
        ----------
        kind : {"q", "t2"}
            Of Q, the squared residuals; or of T², where a share can be negative.

        Returns
        -------
        xarray.DataArray
            Over the axis of the preprocessed spectra. Each row sums to that spectrum's `q` or `t2`.

        Examples
        --------
        >>> spiked = test[0].where(test.wavelength != 930, test[0] + 0.01)
        >>> model.contributions(spiked).idxmax().item()
        930.0
        """
        return contributions(self._fitted, spectra, kind)

    # Testing it and keeping it right

    @of_a_model
    def permutation_test(
        self, n_permutations: int = 99, seed: int = 0, n_jobs: int | None = None
    ) -> PermutationTest:
        """Repeat the whole procedure on shuffled reference values, to see whether the model beats chance.

        Parameters
        ----------
        n_permutations : int
            The number of shuffles. The least p-value is 1 / (1 + this).

        Returns
        -------
        PermutationTest
            With `p_value`, the model's `error`, and the `shuffled` errors.

        Examples
        --------
        >>> model.permutation_test(n_permutations=19).p_value
        0.05
        """
        return permutation_test(self._fitted, n_permutations, seed, n_jobs)

    @of_a_model
    def validate(
        self,
        test: xr.DataArray,
        lab_error: LabError = None,
        alpha: float = 0.05,
        target: TargetLike | None = None,
    ) -> Validation:
        """Test bias, SEP and slope, or the accuracy, on new specimens: the checks known from ISO 12099.

        Parameters
        ----------
        alpha : float
            The chance that a sound calibration fails any of the statistical tests.

        Returns
        -------
        Validation
            With `passed`, and a `table` of the checks.

        Examples
        --------
        >>> bool(model.validate(test).table.loc["bias", "passed"])
        True
        """
        from nirx.validation.checks import validate

        return validate(self._fitted, test, lab_error, alpha, target)

    @of_a_model
    def adjust(
        self, check: xr.DataArray, slope: bool | None = None, target: TargetLike | None = None
    ) -> Self:
        """Correct the bias, and perhaps the slope, after a drift: the result is a + b × predicted.

        Parameters
        ----------
        check : xarray.DataArray
            Spectra with reference values, of at least 3 specimens and better 20.
        slope : bool, optional
            Whether to correct the slope too. By default only if the checks show one.

        Returns
        -------
        Model
            A new one. Its outlier limits and `cv` stay those of the calibration.

        Examples
        --------
        >>> drifted = test.assign_coords(fat=test.fat + 2)
        >>> round(model.adjust(drifted, slope=False).intercept - model.intercept)
        2
        """
        return model_of(adjustment.adjust(self._fitted, check, slope, target))

    @of_a_model
    def refit(self, more: xr.DataArray, target: TargetLike | None = None, cv: CV = None) -> Self:
        """Run the same procedure on the calibration spectra and new ones together, as for a new harvest.

        Parameters
        ----------
        more : xarray.DataArray
            Spectra with reference values. One that is given again replaces its old row.
        cv : int, {"loo", "venetian", "blocks"} or splitter, optional
            Other folds. By default the model's own kind.

        Returns
        -------
        Model
            A new one, without any adjustment.

        Examples
        --------
        >>> model.refit(test).calibration.n
        215
        """
        return model_of(upkeep.refit(self._fitted, more, target, cv))

    @of_a_model
    def choose(self, spectra: xr.DataArray, n: int) -> xr.DataArray:
        """The specimens most worth a laboratory analysis: one by one, the farthest from all known or chosen.

        Parameters
        ----------
        n : int
            The number of specimens.

        Returns
        -------
        xarray.DataArray
            Their spectra, in the order of the coordinate `priority`.

        Examples
        --------
        >>> model.choose(test, 3).sample.values.tolist()
        ['131', '143', '6']
        """
        return upkeep.choose(self._fitted, spectra, n)

    @of_a_model
    def with_transfer(self, transfer: Transfer, keep_adjustment: bool | None = None) -> Self:
        """The model for the other instrument of a transfer.

        Parameters
        ----------
        transfer : Transfer
            From `other.nir.transfer(to=primary)`.
        keep_adjustment : bool, optional
            Needed after `adjust`: True if that was for the model's own instrument, False if for the other.

        Returns
        -------
        Model
            A new one, which takes the other instrument's raw spectra.

        Examples
        --------
        >>> transfer = (cal[:20] + 0.1).nir.transfer(to=cal, method="offset")
        >>> round(model.with_transfer(transfer).evaluate(test + 0.1).rmsep, 1)
        2.4
        """
        return model_of(upkeep.with_transfer(self._fitted, transfer, keep_adjustment))

    # Files

    @Documented(like=validate)
    def report(self, path: PathLike, test: xr.DataArray | None = None, lab_error: LabError = None) -> None:
        """Write one .html file with the data, the recipe, the figures and, with `test`, its validation.

        If `test` has no reference values at all, it is the batch report of those scans.

        Examples
        --------
        >>> import nirx
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     nirx.datasets.load("tecator")[:10].nir.pca(2).report(f"{folder}/meat.html")
        """
        from nirx import plots

        plots.report(self, path, test, lab_error)

    @of_a_model
    def export(self, path: PathLike) -> None:
        """Write a linear model's steps, intercept and coefficients as .csv or .xlsx, for other software.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     model.export(f"{folder}/fat.csv")
        """
        from nirx.io.coefficients import export

        export(self, path)

    @of_a_model
    def save(self, path: PathLike, spectra: bool = True) -> None:
        """Write a netCDF file for `nirx.load_model`, with the preprocessing, intervals and limits.

        Parameters
        ----------
        spectra : bool
            Whether to keep the calibration spectra, which `refit`, `choose`, `scores` and `nested` need.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/fat.nc")
        """
        from nirx.io.saved import save_model

        save_model(self._fitted, path, spectra)


def class_for(method: Method) -> type[Model]:
    return next((MODELS[kind] for kind in type(method).__mro__ if kind in MODELS), Model)


def model_of(fitted: Fitted) -> Any:
    return class_for(fitted.method)(fitted)


def inside(model: Model) -> Fitted:
    """For the parts of nirx that take a model from users."""
    if not isinstance(model, Model):
        raise NirxError(
            f"A fitted model is needed, not a {type(model).__name__}. Of a search, give its .best or .model."
        )
    return model._fitted
