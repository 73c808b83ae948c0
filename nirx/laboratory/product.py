"""A product: all that a laboratory predicts for one material, in one file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import xarray as xr

from nirx.core.docs import OF_A_MODEL, Documented
from nirx.core.errors import NirxError
from nirx.core.files import PathLike
from nirx.core.records import record
from nirx.core.results import Result, Summary, simulation_attrs
from nirx.core.steps import describe
from nirx.core.targets import Label
from nirx.core.units import amount
from nirx.io.paths import Paths
from nirx.io.saved import SavedModel, save
from nirx.laboratory import running, validation
from nirx.laboratory.batch import A_PRODUCT, Batch, of_a_product
from nirx.laboratory.definition import Definition, Ends
from nirx.laboratory.files import prepared
from nirx.laboratory.scans import Scans
from nirx.laboratory.statuses import by_specimen
from nirx.models.model import Model, inside
from nirx.models.residuals import Pairs
from nirx.models.upkeep import entry_for
from nirx.numerics.statistics import rms
from nirx.validation.checks import LabError

with_a_test = Documented(OF_A_MODEL.partition("Examples")[0] + A_PRODUCT.lstrip())


@of_a_product
class Product(Result):
    """Several analytes, each with its own model, an optional identity model, and specification limits.

    Parameters
    ----------
    models : list of Model
        Cross-validated models of values. Each of their targets is an analyte.
    identity : Model, optional
        A model of classes, such as SIMCA. No result is trusted for a specimen that it does not recognise.
    specification : dict, optional
        The lower and upper limit for each analyte that has any, such as `{"fat": (2, 30), "salt": (None, 1.5)}`.
    name : str
        For tables and reports.
    expected : str or number, optional
        The class that the identity model must name. By default any of its own will do.
    units : dict, optional
        For analytes whose reference values had none, such as `{"fat": "%"}`.
    pattern : str or re.Pattern, optional
        Tells the replicates from the names of files or scans, such as "{specimen}_{replicate}". By default that
        with which the calibration was read; "" for none.

    Examples
    --------
    >>> product.analytes
    ('fat', 'protein')
    """

    def __init__(
        self,
        models: Model | Iterable[Model] | Mapping[str, Model],
        identity: Model | None = None,
        specification: Mapping[str, Ends] | None = None,
        *,
        name: str = "",
        expected: Label | None = None,
        units: Mapping[str, str] | None = None,
        pattern: str | re.Pattern[str] | None = None,
    ) -> None:
        self._definition = Definition.of(
            models, identity, specification or {}, name, expected, units or {}, pattern
        )

    @property
    def name(self) -> str:
        """As it was given."""
        return self._definition.name

    @property
    def version(self) -> str:
        """A short checksum of the models and limits, which results and reports carry."""
        return self._definition.version

    @property
    def analytes(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(analyte.name for analyte in self._definition.analytes)

    @property
    def models(self) -> dict[str, Model]:
        """The model of each analyte."""
        return {name: model for model in self._definition.models for name in model.targets}

    @property
    def identity(self) -> Model | None:
        """The model of classes."""
        return self._definition.identity

    @property
    def expected(self) -> str | None:
        """The class that it must name."""
        return self._definition.expected

    @property
    def specification(self) -> dict[str, Ends]:
        """The limits of each analyte that has any."""
        specified = (analyte for analyte in self._definition.analytes if analyte.is_specified)
        return {analyte.name: analyte.ends for analyte in specified}

    @property
    def pattern(self) -> str | None:
        """What tells the replicates from their names."""
        return self._definition.pattern

    @of_a_product
    def predict(self, spectra: xr.DataArray) -> xr.Dataset:
        """One row for each specimen: the mean of its scans' predictions, and how far to trust it.

        Parameters
        ----------
        spectra : xarray.DataArray
            Raw spectra.

        Returns
        -------
        xarray.Dataset
            Over `specimen`, with a variable for each analyte. For "fat" it has the coordinates `fat_lower`,
            `fat_upper` and `fat_status`. The others are `status`, `scans`, `replicates_disagree`, any `identity`,
            and a `message` with the reasons for a doubt.

        Examples
        --------
        >>> product.predict(test).fat_status[0].item()
        'in specification'
        """
        product = self._definition
        results = by_specimen(product, Scans.of(product, spectra))
        return results.assign_attrs(simulation_attrs(bool(product.notes_on(spectra))))

    @of_a_product
    def batch(
        self,
        scans: Paths | xr.DataArray,
        resample: bool = False,
        to_absorbance: bool = False,
        *,
        wording: running.Wording = str,
        **reading: Any,
    ) -> Batch:
        """Predict a day's scans. A bad file or scan is named in the results, and does not stop the rest.

        Parameters
        ----------
        scans : str, path, list or xarray.DataArray
            Files, folders, zip archives or globs; or spectra.
        resample : bool
            Put raw scans that have another grid on that of each model.
        to_absorbance : bool
            Convert raw reflectance or transmittance, unless a model takes that signal.
        wording : callable
            Turns a `Remedy` into text, for an interface other than Python.
        **reading
            Arguments of `nirx.read`, such as `unit`.

        Returns
        -------
        Batch
            With a wide `table`, the `verdict`, `plot`, `write` and `report`.

        Examples
        --------
        >>> product.batch(test[:1]).verdict
        '1 specimen: 1 in specification.'
        """
        prepare = partial(prepared, resample=resample, to_absorbance=to_absorbance)
        return running.run(self._definition, scans, prepare, wording, reading | {"resample": resample})

    @with_a_test
    def validate(
        self, test: xr.DataArray, lab_error: LabError = None, alpha: float = 0.05
    ) -> validation.ProductValidation:
        """Make the checks of `Model.validate` for every model.

        Parameters
        ----------
        alpha : float
            The chance that a sound product fails any of the statistical tests.

        Returns
        -------
        ProductValidation
            With `passed`, the `verdict`, and a `table` of the checks.

        Examples
        --------
        >>> bool(product.validate(test).table.loc[("fat", "bias"), "passed"])
        True
        """
        return validation.validate(self._definition, test, lab_error, alpha)

    @with_a_test
    def with_validation(self, test: xr.DataArray, lab_error: LabError = None) -> Product:
        """Record the verdict of `validate`, so that the saved file and every batch show it.

        Returns
        -------
        Product
            A new one, of the same `version`.

        Examples
        --------
        >>> product.with_validation(test).version == product.version
        True
        """
        return self._with_verdict(entry_for(self.validate(test, lab_error).verdict.removesuffix(".")))

    def _with_verdict(self, verdict: str | None) -> Product:
        product = copy(self)
        product._definition = replace(self._definition, validation=verdict)
        return product

    @with_a_test
    def report(self, path: PathLike, test: xr.DataArray | None = None, lab_error: LabError = None) -> None:
        """Write one .html file for an auditor. If `test` has no reference values at all, it is their batch report.

        Examples
        --------
        >>> product.report("minced meat.html", test)  # doctest: +SKIP
        """
        from nirx import plots

        plots.report(self, path, test, lab_error)

    @of_a_product
    def save(self, path: PathLike, spectra: bool = True) -> None:
        """Write one netCDF file, for `nirx.load_model` and `nirx predict`.

        Parameters
        ----------
        spectra : bool
            Whether each model keeps its calibration spectra.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     product.save(f"{folder}/meat.nc")
        """
        models = tuple(SavedModel.of(inside(model), spectra) for model in self._definition.models)
        identity = None if self.identity is None else SavedModel.of(inside(self.identity), spectra)
        limits = tuple((name, *ends) for name, ends in self.specification.items())
        saved = SavedProduct(
            self.name, models, identity, self.expected, limits, self.pattern, self._definition.validation
        )
        save(saved, path, try_it=any(model and model.probe for model in (*models, identity)))

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each analyte."""
        return analyte_table(self._definition)

    def summary(self) -> Summary:
        product = self._definition
        table = self.to_dataframe() if product.analytes else None
        return Summary(f"Product: {product.title}", product.facts, table, product.notes_on(), None)


@record("product")
class SavedProduct:
    name: str
    models: tuple[SavedModel, ...] = ()
    identity: SavedModel | None = None
    expected: str | None = None
    specification: tuple[tuple[str, float | None, float | None], ...] = ()
    pattern: str | None = None
    validation: str | None = None

    def opened(self) -> Product:
        return Product(
            [model.opened() for model in self.models],
            None if self.identity is None else self.identity.opened(),
            {name: (low, high) for name, low, high in self.specification},
            name=self.name,
            expected=self.expected,
            pattern=self.pattern or "",
        )._with_verdict(self.validation)


def definition_of(thing: Product | Model) -> Definition:
    """For the parts of nirx that take a product from users."""
    if not isinstance(thing, Product | Model):
        raise NirxError(f"This needs a model or a product, not a {type(thing).__name__}.")
    return (thing if isinstance(thing, Product) else Product([thing]))._definition


def analyte_table(product: Definition) -> pd.DataFrame:
    rows = {}
    for analyte in product.analytes:
        model, unit = analyte.model, analyte.unit
        assert model.limits.range is not None
        low, high = model.limits.range[:, analyte.column]
        treated = [describe(model.chain.steps) if model.chain.steps else ""]
        treated.append("each member's own" if model.method.verb == "calibrate" else "")
        rows[analyte.name] = {
            "specification": analyte.specification,
            "calibrated": f"{low:.4g} to {amount(high, unit)}",
            "RMSECV": amount(rms(Pairs.held_out(model, analyte.column, model.held_out).residual), unit),
            "method": model.method.title,
            "preprocessing": ", then ".join(filter(None, treated)) or "none",
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("analyte")
