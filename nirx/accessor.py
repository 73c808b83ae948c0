"""`da.nir`: every verb on labelled spectra.

All model verbs share four arguments. `cv` is a number of folds, "loo", "venetian", a splitter or None.
`recipe` is preprocessing to fit with the model. `group` names the coordinate whose rows stay together.
`seed` shuffles the folds.
"""

from collections.abc import Sequence
from typing import Any

import xarray as xr

from nirx import io
from nirx.core import history
from nirx.core.apply import apply_step
from nirx.core.files import PathLike
from nirx.core.steps import Step
from nirx.models.latent import PCR, PLS, PLSDA, LatentModel
from nirx.models.pca import PCA, PCAModel
from nirx.recipe import Recipe
from nirx.sampling import rows, splits
from nirx.verbs import Verbs


class Accessor(Verbs[xr.DataArray]):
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
        """Forget the preprocessing, and take the values as they are."""
        return history.as_raw(self._spectra)

    def plot(self, color: Any = None, **options: Any) -> Any:
        """Draw the spectra, coloured by a coordinate; an image is drawn as a map."""
        from nirx import plots

        return plots.plot(self._spectra, color=color, **options)

    def write(self, path: PathLike) -> None:
        """Save as netCDF (lossless, with the recipe), CSV or Excel, by the file's ending."""
        io.write(self._spectra, path)

    def average_replicates(
        self, by: str | Sequence[str] = "specimen", ignore: str | Sequence[str] = ()
    ) -> xr.DataArray:
        """The mean spectrum of each specimen. Other coordinates must agree, or be named in `ignore`."""
        return rows.average_replicates(self._spectra, by, ignore)

    def exclude(self, ids: Any, reason: str = "no reason given") -> xr.DataArray:
        """Leave out samples or specimens, by name or by a mask. Summaries and reports list them."""
        return rows.exclude(self._spectra, ids, reason)

    def split(
        self,
        method: str = "kennard_stone",
        test_size: splits.TestSize = 0.25,
        target: Any = None,
        stratify: Any = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> tuple[xr.DataArray, xr.DataArray]:
        """The calibration set and the test set, a whole specimen at a time.

        `method` is "kennard_stone", "duplex", "random" or, with a `target`, "spxy", "interval" or "sorted".
        "kennard_stone_test" starts nearest the mean and picks the test set; "duplex_pairs" always deals
        pairs. `test_size` is a share, a number of specimens, or a number for each class of `stratify`.
        """
        return splits.split(self._spectra, method, test_size, target, stratify, group, seed)

    def pca(
        self,
        n: int = 2,
        *,
        cv: Any = 10,
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> PCAModel:
        """The first `n` principal components. The folds give the outlier limits."""
        return PCA(n).calibrate(self._spectra, None, cv, recipe, group, seed)

    def pls(
        self,
        target: Any,
        n_components: int | None = None,
        max_components: int = 20,
        cv: Any = 10,
        *,
        rule: str = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """Partial least squares for a coordinate, a list of them, or an array.

        The rank is the smallest whose error is not significantly above the least; `rule="min"` takes the least.
        """
        return PLS(n_components, max_components, rule).calibrate(
            self._spectra, target, cv, recipe, group, seed
        )

    def pcr(
        self,
        target: Any,
        n_components: int | None = None,
        max_components: int = 20,
        cv: Any = 10,
        *,
        rule: str = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """Principal component regression, with the arguments of `pls`."""
        return PCR(n_components, max_components, rule).calibrate(
            self._spectra, target, cv, recipe, group, seed
        )

    def plsda(
        self,
        target: Any,
        n_components: int | None = None,
        max_components: int = 20,
        cv: Any = 10,
        *,
        positive: Any = None,
        rule: str = "parsimonious",
        recipe: Recipe | None = None,
        group: str | None = "specimen",
        seed: int = 0,
    ) -> LatentModel:
        """PLS for classes. Of two, `positive` is coded +1; by default it is the later in sorted order."""
        method = PLSDA(n_components, max_components, rule)
        return method.calibrate(self._spectra, target, cv, recipe, group, seed, positive=positive)


# xarray's own registration caches the accessor in a cycle, which keeps every intermediate array alive.
xr.DataArray.nir = property(Accessor)  # type: ignore[attr-defined]
