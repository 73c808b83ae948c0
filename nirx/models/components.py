"""The models that are made of components: PCA, and the linear ones."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import xarray as xr

from nirx.core.docs import of_a_model
from nirx.core.records import record, stored
from nirx.core.results import simulation_attrs
from nirx.core.rows import Rows
from nirx.models.evaluation import Figure
from nirx.models.fitted import Line
from nirx.models.held_out import CrossValidation
from nirx.models.model import Model
from nirx.models.space import Space
from nirx.numerics.arrays import Array


@record("linear")
class Linear(Space):
    """The predictor of PLS and PCR. Its response is also `intercept` + X `coefficients`."""

    coefficients: Array = stored("channel", "target", init=False)
    intercept: Array = stored("target", init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "coefficients", self.rotations.T @ self.y_loadings)
        object.__setattr__(self, "intercept", self.y_mean - self.x_mean @ self.coefficients)


class ComponentModel(Model):
    """A model whose predictor is a space of components."""

    predictor: Space

    @property
    def n_components(self) -> int:
        """The rank of the model."""
        return len(self.predictor)

    @property
    def loadings(self) -> xr.DataArray:
        """Over `component` and the axis."""
        return self._over_axis("loading", self.predictor.loadings, self._component)

    @property
    def scores(self) -> xr.DataArray:
        """Of the calibration spectra, with their coordinates."""
        training, scores = self._fitted.training, self._fitted.on_calibration(self.predictor.scores)
        coords = training.samples.coords() | dict([self._component])
        return xr.DataArray(scores, coords, ("sample", "component"), "score", training.simulation_attrs)

    @of_a_model
    def transform(self, spectra: xr.DataArray) -> xr.DataArray:
        """The scores of any spectra, to see where they lie among those of the calibration.

        Returns
        -------
        xarray.DataArray
            Over `component`, in place of the axis.

        Examples
        --------
        >>> model.transform(test).dims
        ('sample', 'component')
        """
        rows, attrs = Rows(spectra), simulation_attrs(bool(self._fitted.notes_on(spectra)))
        scores = self._fitted.run(rows, self.predictor.scores)
        labelled = xr.DataArray(scores, rows.coords, (*rows.dims, "component"), "score", attrs)
        return labelled.assign_coords(dict([self._component]))

    @property
    def explained_variance(self) -> xr.DataArray:
        """The share of the spectra's variance in each component."""
        space, attrs = self.predictor, self._fitted.training.simulation_attrs
        shares = space.tt * np.vecdot(space.loadings, space.loadings) / space.total
        return xr.DataArray(shares, [self._component], name="explained_variance", attrs=attrs)

    @property
    def _component(self) -> tuple[str, Array]:
        return "component", np.arange(1, self.n_components + 1)

    def _settings(self) -> dict[str, object]:
        return {"components": self.n_components}


class LinearModel(ComponentModel):
    """Predictions are `intercept` plus the preprocessed spectrum times `coefficients`, on any transformed scale."""

    predictor: Linear

    @property
    def coefficients(self) -> xr.DataArray:
        """Over the axis, and over `target` or `class` if there are several."""
        line = self._line
        values = self.predictor.coefficients * (line.slope if line else 1)
        result = self._over_axis("coefficient", values.T, self._responses)
        return result if len(result) > 1 else result.isel({self._responses[0]: 0}, drop=True)

    @property
    def intercept(self) -> Figure:
        """A number, or one for each `target` or `class`."""
        line, values = self._line, self.predictor.intercept
        values = line.offset + line.slope * values if line else values.copy()
        return (
            xr.DataArray(values, [self._responses], name="intercept") if len(values) > 1 else float(values[0])
        )

    @property
    def weights(self) -> xr.DataArray:
        """Over `component` and the axis."""
        return self._over_axis("weight", self.predictor.weights, self._component)

    @property
    def vip(self) -> xr.DataArray:
        """Variable importance in projection; its mean square is 1 (Wold, Johansson and Cocchi, 1993)."""
        space = self.predictor
        explained = space.tt * np.vecdot(space.y_loadings, space.y_loadings)
        return self._over_axis(
            "vip", np.sqrt(len(space.x_mean) * explained @ space.weights**2 / explained.sum())
        )

    @property
    def rmsee(self) -> Figure:
        """The calibration error with n - components - 1 degrees of freedom."""
        n_rows = len(self._fitted.training)
        free = n_rows - self.n_components - 1
        return self.rmsec * (n_rows / free if free else np.nan) ** 0.5

    @cached_property
    def cv(self) -> CrossValidation:
        """The held-out predictions at the chosen rank, and the error at every rank."""
        return replace(super().cv, curves=self._fitted.fit.curves, n_components=self.n_components)

    @property
    def _line(self) -> Line | None:
        """An adjustment is in the original units, so it cannot go into coefficients on another scale."""
        return None if self._fitted.fit.back else self._fitted.adjustment

    @property
    def _responses(self) -> tuple[str, Array]:
        return "target" if self.classes is None else "class", self._fitted.target.responses
