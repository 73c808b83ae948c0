"""Principal component analysis."""

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.docs import documented
from nirx.core.records import record
from nirx.core.rows import Rows
from nirx.models.assessment import Assessment
from nirx.models.components import ComponentModel
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.method import Method
from nirx.models.space import Space, check_rank, project
from nirx.models.transferred import limits_for
from nirx.numerics.arrays import Array
from nirx.numerics.latent import Engine


@record("pca")
class PCA(Method):
    """Principal component analysis of the centred spectra."""

    tasks = ()
    takes_lazy = True

    n_components: int = 2

    def __post_init__(self) -> None:
        check_count("The number of components", self.n_components, "components")

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        space = Space.principal(X, self.n_components)
        check_rank(self.n_components, len(space))
        return Fit(space)

    def nest(self, folds: Folds) -> HeldOut:
        """Nothing is tuned, so plain folds do. They run only when limits are first needed."""
        projection = project(
            folds, Engine(folds.training.X, folds.training.Y, principal=True), self.n_components
        )
        found = Assessment(np.empty((len(projection.rows), 0)), *projection.distances(projection.rank))
        return HeldOut.of(found, projection.rows, repr(folds.scheme))


class PCAModel(ComponentModel, of=PCA):
    """`predict` gives the scores of new spectra, with `outlier`, `t2` and `q`."""

    @documented
    def predict(self, spectra: xr.DataArray) -> xr.DataArray:
        """The scores of new spectra, and whether they are like those that the model was fitted to.

        Returns
        -------
        xarray.DataArray
            Over `component`, with the coordinates `t2`, `q` and `outlier` (either is past its 99% limit).

        Examples
        --------
        >>> import nirx
        >>> cal, test = nirx.datasets.load("tecator").nir.split("duplex")
        >>> bool(cal.nir.pca(3, cv=3).predict(test[:1] * 3).outlier[0])
        True
        """
        scores, found = self.transform(spectra), self._fitted.assess(Rows(spectra))
        flags = limits_for(self._fitted, spectra).flags(found)
        return scores.assign_coords({name: (scores.dims[:-1], values) for name, values in flags.items()})

    def to_dataframe(self) -> pd.DataFrame:
        """The scores, a column for each component."""
        return pd.DataFrame(self.scores.to_pandas())

    def _errors(self) -> dict[str, object]:
        shares = self.explained_variance.values
        first = ", ".join(f"{share:.1%}" for share in shares[:5]) + (", ..." if len(shares) > 5 else "")
        return {"variance explained": f"{shares.sum():.2%} ({first})"}
