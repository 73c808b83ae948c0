"""Moving-window PLS: how well each stretch of the axis fits the target by itself."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.counts import check_count
from nirx.core.errors import NirxError
from nirx.core.records import frozen, record
from nirx.core.results import Summary
from nirx.core.samples import Task
from nirx.models.folds import Folds
from nirx.models.loss import squared_error
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.latent import Engine
from nirx.numerics.statistics import haaland_thomas
from nirx.numerics.windows import window_rmse
from nirx.sampling.folds import Scheme, folds_like
from nirx.selection.bands import Bands, bands_of, remembering
from nirx.selection.selector import BandSearch, TargetSelector, band_table

SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)  # of the windows, tried by cross-validation
MOST_COMPONENTS = 15  # of the model on the joined windows, in that cross-validation


@record("moving_window")
class SelectWindows(TargetSelector):
    """Keep the windows whose RMSE is below `threshold`, or the best `share`, or what cross-validation finds."""

    n_folds = 5

    target: str | None = None
    width: int = 19
    n_components: int = 5
    threshold: float | None = None
    share: float | None = None
    task: Task | None = None

    def __post_init__(self) -> None:
        check_count("width", self.width, "channels", least=2)
        check_count("The number of components", self.n_components, "components")
        if self.n_components > self.width:
            raise NirxError(f"A window of {self.width} has no {self.n_components} components. Ask for fewer.")
        if self.share is not None and (self.threshold is not None or not 0 < self.share <= 1):
            raise NirxError("Give either threshold=, or share= between 0 and 1.")

    def starts(self, axis: Axis) -> Array:
        """The first channel of each window that lies inside one stretch of the axis."""
        starts = np.concatenate([np.arange(part.start, part.stop - self.width + 1) for part in axis.segments])
        if not len(starts):
            raise NirxError(f"No window of {self.width} channels fits into {axis}. Use a smaller width.")
        return starts

    def rmse(self, training: Training, rows: Array | slice = slice(None)) -> Array:
        starts, X = self.starts(training.chain.end), training.in_memory(self.verb)
        return window_rmse(X[rows], training.Y[rows] / training.scale, self.width, self.n_components)[starts]

    def covered(self, rmse: Array, axis: Axis, share: float | None) -> Array:
        """A mask of the channels in the chosen windows."""
        if share is not None:
            good = rmse <= np.quantile(rmse, share, method="lower")
        elif not (good := rmse < self.threshold).any():
            raise NirxError(
                f"No window has an RMSE below {self.threshold:g} with {self.n_components} components; the least "
                f"is {rmse.min():.4g}. Raise the threshold, or leave it out to let cross-validation choose."
            )
        chosen = np.zeros(len(axis), dtype=bool)
        chosen[self.starts(axis)[good, None] + np.arange(self.width)] = True
        return chosen

    def best_share(self, folds: Folds) -> float:
        """The smallest share that is as good as any. Each fold ranks the windows by itself."""
        training, count, losses = (
            folds.training,
            folds.most_components(MOST_COMPONENTS),
            np.zeros((len(SHARES), 1)),
        )
        X, Y, axis = training.in_memory(self.verb), training.Y, training.chain.end
        for fold in folds.splits:
            rmse = self.rmse(training, fold.train(len(X)))[:, -1]
            engines = (Engine(X.compress(self.covered(rmse, axis, share), axis=1), Y) for share in SHARES)
            response = np.stack([engine.project([fold], count).predictions() for engine in engines], axis=1)
            losses = losses + squared_error(training, response, fold.test).sum(axis=0)
        return SHARES[int(haaland_thomas(np.asarray(losses.min(axis=1)), training.samples.n_specimens))]

    def choose(self, folds: Folds, rmse: Array) -> Array:
        by_folds = self.share is None and self.threshold is None
        return self.covered(
            rmse, folds.training.chain.end, self.best_share(folds) if by_folds else self.share
        )

    def mask(self, folds: Folds) -> Array:
        return self.choose(folds, self.rmse(folds.training)[:, -1])


@frozen
class MovingWindow(BandSearch):
    """`rmse` is the calibration error of the window around each channel, for each number of components."""

    step: SelectWindows
    rmse: xr.DataArray

    @classmethod
    def of(cls, training: Training, scheme: Scheme, step: SelectWindows) -> MovingWindow:
        axis = training.chain.end
        rmse = step.rmse(training)
        centres = axis.coordinate[step.starts(axis) + step.width // 2]
        coords = {axis.name: centres, "component": np.arange(1, step.n_components + 1)}
        attrs = training.simulation_attrs
        return cls(training, scheme, step, xr.DataArray(rmse, coords, list(coords), "rmse", attrs))

    def bands(
        self, threshold: float | None = None, n_components: int | None = None, share: float | None = None
    ) -> Bands:
        """The stretches that good windows cover, for `select_bands`.

        Parameters
        ----------
        threshold : float, optional
            Keep the windows whose calibration RMSE is below this.
        n_components : int, optional
            The rank at which to judge the windows. By default the highest that was computed.
        share : float, optional
            Keep this share of the windows, the best. Without it or `threshold`, cross-validation chooses the share.

        Returns
        -------
        Bands
            A list of `(low, high)` that remembers this choice, so that folds can make it again.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> meat.nir.snv().nir.moving_window("fat", width=9).bands(n_components=3, share=0.1)
        [(904.0, 938.0)]
        """
        count = self.step.n_components if n_components is None else n_components
        step = replace(self.step, threshold=threshold, share=share, n_components=count)
        if count > self.step.n_components:
            raise NirxError(f"Only {self.step.n_components} components were computed. Raise max_components.")
        folds = Folds(self.training, folds_like(self.scheme, step.n_folds))
        return remembering(
            bands_of(step.choose(folds, self.rmse.values[:, count - 1]), self.axis), step, folds
        )

    @cached_property
    def default_bands(self) -> Bands:
        return self.bands()

    def to_dataframe(self) -> pd.DataFrame:
        """`rmse`, with a row for each window and a column for each rank."""
        return pd.DataFrame(self.rmse.to_pandas())

    def summary(self) -> Summary:
        last = self.rmse.isel(component=-1)
        facts = {
            "windows": f"{len(last)} of {self.step.width} channels",
            "best window": f"around {last[self.axis.name].values[last.values.argmin()]:g} {self.axis.unit}".strip(),
            f"its calibration RMSE, {self.step.n_components} components": float(last.min()),
        }
        title = f"Moving-window PLS for {self.training.target}"
        return Summary(title, facts, band_table(self.default_bands, self.axis), self.notes)
