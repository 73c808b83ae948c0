"""What all estimators share, and how a step becomes one."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from nirx.core.apply import fit_step, replay
from nirx.core.axes import axis_name
from nirx.core.errors import NirxError
from nirx.core.frames import as_frame, upright
from nirx.core.history import read_history
from nirx.core.rows import Rows
from nirx.core.spectra import spectra
from nirx.estimators.docs import a_method
from nirx.estimators.inputs import Table, has_axis, labelled, paired, text_headings, with_groups
from nirx.numerics.arrays import Array
from nirx.preprocessing.conversion import Selection

FLOATS = (np.float64, np.float32)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def estimator[T](cls: type[T]) -> type[T]:
    """The fields become the parameters. scikit-learn supplies the rest, such as the repr."""
    return dataclass(repr=False, eq=False)(cls)


@estimator
class Adapter(BaseEstimator):
    """`axis_` labels the columns as they were at `fit`, and so those of any later plain matrix."""

    definition: ClassVar[Any]

    wavelength: ArrayLike | None = field(default=None, kw_only=True)
    wavenumber: ArrayLike | None = field(default=None, kw_only=True)

    def settings(self) -> Any:
        own = {part.name for part in fields(self)}
        return self.definition(
            **{p.name: getattr(self, p.name) for p in fields(self.definition) if p.name in own}
        )

    def labelled(self, X: Array) -> xr.DataArray:
        return spectra(X, self.wavelength, self.wavenumber)

    def first(
        self, X: Table, y: ArrayLike | None = None, *, needs_y: bool = False, **checks: object
    ) -> tuple[xr.DataArray, Any]:
        """The spectra to fit to, and y in their order."""
        found = headings = None
        if has_axis(X):
            found, headings = labelled(X, self.wavelength, self.wavenumber), text_headings(X)
            X, y = found.transpose("sample", ...).values, paired(y, X, found) if needs_y else None
            checks["ensure_all_finite"] = False  # nirx names the sample, and only if the channel is used
        checked = validate_data(self, X, y if needs_y else "no_validation", dtype=FLOATS, **checks)
        values, y = checked if needs_y else (checked, None)
        if headings is not None:
            self.feature_names_in_ = headings
        found = self.labelled(values) if found is None else found
        self.axis_, self.past_ = found[axis_name(found)].variable.to_base_variable(), len(found.nir.recipe)
        return found, y

    def has_positions(self) -> bool:
        return not np.array_equal(self.axis_.values, np.arange(self.axis_.size))

    def in_order(self, y: ArrayLike, X: Table) -> ArrayLike | None:
        return paired(y, X, labelled(X, self.wavelength, self.wavenumber)) if has_axis(X) else y

    def later(self, X: Table) -> xr.DataArray | Array:
        """Labelled spectra, or a plain matrix with its columns ascending."""
        check_is_fitted(self)
        if has_axis(X):
            found = labelled(X, self.wavelength, self.wavenumber)
            if self.has_positions():
                return found
            X = found.transpose("sample", ...).values  # it was fitted without labels, so none can be matched
        values = validate_data(self, X, reset=False, dtype=FLOATS, ensure_all_finite=False)
        return values if (np.diff(self.axis_.values) > 0).all() else values[:, np.argsort(self.axis_.values)]


def row_name(row: int) -> str:
    return f"Row {row} (NaN, inf or flat?)"


class Transformer(TransformerMixin, Adapter):
    """Labelled spectra come out labelled, with the channels in the order that they had at `fit`."""

    @a_method
    def fit(self, X: Table, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Note the axis, and learn what the step needs from these spectra, such as MSC's reference.

        Returns
        -------
        self
            Fitted.

        Examples
        --------
        >>> nirx.estimators.MSC().fit(meat).n_features_in_
        100
        """
        step = self.settings()
        checks = {"multi_output": True, "ensure_min_samples": 3} if step.supervised else {}
        found, y = self.first(X, y, needs_y=step.supervised, **checks)
        found, group = with_groups(found, groups)
        rows = Rows(found)
        try:
            done = read_history(rows).chain
            self.chain_ = done.then(*fit_step(rows, done, step, y, group).steps)
            self.own_ = self.chain_.tails[len(done)]
            self.own_.kernels  # noqa: B018  (refuses now what does not suit the axis)
        except NirxError as error:
            size = f"(n_samples = {rows.shape[0]}, n_features = {len(rows.axis)})"
            raise NirxError(f"{error.cause} {size}", *error.remedies) from error
        end = self.chain_.end
        self.order_ = slice(None, None, -1 if rows.descending and end.name == rows.axis.name else 1)
        return self

    @a_method
    def transform(self, X: Table) -> xr.DataArray | pd.DataFrame | Array:
        """Preprocess spectra with what was learned at `fit`.

        Returns
        -------
        xarray.DataArray, pandas.DataFrame or numpy.ndarray
            Labelled if X has an axis, with the channels in the order that they had at `fit`.

        Examples
        --------
        >>> nirx.estimators.MSC().fit(meat[:30]).transform(meat[30:]).shape
        (10, 100)
        """
        found = self.later(X)
        if isinstance(found, xr.DataArray):
            result = replay(found, self.chain_).transpose("sample", ...)
            result = result.sortby(self.chain_.end.name, ascending=self.order_.step == 1)
            if isinstance(X, pd.DataFrame):
                return as_frame(result, upright(X).index)
            wanted = getattr(self, "_sklearn_output_config", {}).get(
                "transform", get_config()["transform_output"]
            )
            return as_frame(result) if wanted == "pandas" else result
        if issubclass(self.definition, Selection):
            assert_all_finite(found)  # scikit-learn wants the channels that are cut to be finite too
        return self.own_.run(found, row_name)[0][:, self.order_]

    @a_method
    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the channels that come out.

        Parameters
        ----------
        input_features : array-like of str, optional
            Names for the columns that went in, in place of `feature_names_in_`. Unused if those had an axis.

        Returns
        -------
        numpy.ndarray
            The positions, as headings that the next estimator can read. Columns without an axis keep their names.

        Examples
        --------
        >>> nirx.estimators.SelectBands((920, 924)).fit(meat).get_feature_names_out().tolist()
        ['920', '922', '924']
        """
        check_is_fitted(self)
        positions = self.chain_.end.values[self.order_]
        names = getattr(self, "feature_names_in_", None) if input_features is None else input_features
        if names is not None and not self.has_positions() and np.isin(positions, self.axis_.values).all():
            return np.asarray(names, dtype=object)[positions.astype(int)]
        return np.array([f"{value:.10g}" for value in positions], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.definition.supervised
        return tags
