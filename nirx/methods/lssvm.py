"""LS-SVM regression and classification."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, Remedy, check_choice
from nirx.core.progress import each
from nirx.core.records import record, stored
from nirx.models.assessment import Assessment
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.loss import squared_error
from nirx.models.method import Method, hold_out
from nirx.models.model import Model
from nirx.models.space import Space
from nirx.numerics import lssvm
from nirx.numerics.arrays import Array

MOST_SPECTRA = 4000  # the kernel has a number for each pair
MOST_SEARCHED = 1000
GAMMAS = np.logspace(-1, 10, 12)
WIDTHS = np.logspace(-1.5, 4.5, 9)  # sigma2 for each channel; autoscaled spectra are 2 apart for each
FINE_POINTS = 7


@record("kernel_machine")
class Machine:
    mean: Array = stored("channel")
    scale: Array = stored("channel")
    support: Array = stored("sample", "channel")  # the autoscaled calibration spectra
    alpha: Array = stored("sample", "target")
    bias: Array = stored("target")
    gamma: float = stored()
    sigma2: float | None = stored()  # None for the linear kernel

    def assess(self, X: Array) -> Assessment:
        D = lssvm.pairs((X - self.mean) * self.scale, self.support, self.sigma2 is None)
        return Assessment(lssvm.kernel(D, self.sigma2) @ self.alpha + self.bias)


@record("lssvm")
class LSSVM(Method):
    """Least-squares support vector machine on autoscaled channels."""

    title = "LS-SVM"

    gamma: Any = None  # a number, a grid, or None to search
    sigma2: Any = None
    kernel: Literal["rbf", "linear"] = "rbf"
    autoscale: bool = True
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_choice("kernel", self.kernel, ("rbf", "linear"))
        for name in ("gamma", "sigma2"):
            if (given := getattr(self, name)) is not None:
                values = np.asarray(given)
                if (
                    values.dtype.kind not in "fiu"
                    or not values.size
                    or not ((values > 0) & (values < np.inf)).all()
                ):
                    raise NirxError(f"{name} must be a positive number or an array of them, not {given!r}.")
                check_count(f"The number of values of {name}", values.size, "grid points")
                object.__setattr__(
                    self, name, np.unique(values).astype(float) if values.ndim else float(values)
                )
        if self.is_linear and self.sigma2 is not None:
            raise NirxError("The linear kernel has no width. Leave sigma2 out.")

    @property
    def is_linear(self) -> bool:
        return self.kernel == "linear"

    @property
    def searches(self) -> bool:
        return not isinstance(self.gamma, float) or not (self.is_linear or isinstance(self.sigma2, float))

    @property
    def needs_nesting(self) -> bool:
        return False  # two settings on a smooth surface leave the intervals as good as unchanged

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        check_size(len(X), self.title)
        if self.searches and not folds:
            raise NirxError("With cv=None nothing can choose gamma and sigma2. Give numbers, or keep cv.")
        settled, search = self.search(folds.some(MOST_SEARCHED)) if self.searches else (self, None)
        held_out = hold_out(settled, folds, None, repr(folds.scheme)) if folds else None
        return Fit(settled.machine(X, y), Space.monitor(X, y, folds.n_specimens), held_out, search=search)

    def machine(self, X: Array, y: Array) -> Machine:
        """With settings that are numbers."""
        mean, scale = lssvm.autoscaling(X, self.autoscale)
        Z = (X - mean) * scale
        K = lssvm.kernel(lssvm.pairs(Z, Z, self.is_linear), self.sigma2)
        return Machine(mean, scale, Z, *lssvm.solve(K, y, self.gamma), self.gamma, self.sigma2)

    def search(self, folds: Folds) -> tuple[LSSVM, xr.Dataset]:
        """What was left out is searched coarsely and then finely; an array is searched once."""
        surface = Surface(folds, self.is_linear, self.autoscale)
        n_channels = folds.training.X.shape[1]
        grids = {
            "sigma2": WIDTHS * n_channels if self.sigma2 is None else np.atleast_1d(self.sigma2),
            "gamma": GAMMAS / (100 * n_channels if self.is_linear else 1)
            if self.gamma is None
            else np.atleast_1d(self.gamma),
        }
        if self.is_linear:
            del grids["sigma2"]
        errors = surface.errors(grids, self.n_jobs)
        search = xr.Dataset({"rmsecv": errors})
        if finer := {
            name: around(grids[name], best(errors)[name]) for name in grids if getattr(self, name) is None
        }:
            errors = surface.errors(
                {name: np.array([value]) for name, value in best(errors).items()} | finer, self.n_jobs
            )
            search["fine"] = errors.rename({name: f"fine_{name}" for name in grids})
        chosen = best(errors)
        return replace(self, gamma=chosen["gamma"], sigma2=chosen.get("sigma2")), search


class Surface:
    """Held-out residuals for any settings. Steps that see the target are fitted in each fold."""

    def __init__(self, folds: Folds, linear: bool, autoscale: bool) -> None:
        training = folds.training
        self.training, self.rows, self.parts = training, folds.rows, []
        for X, some in folds.by_preprocessing() if training.is_supervised else [(training.X, folds.splits)]:
            X = np.asarray(X, dtype=float)
            mean, scale = lssvm.autoscaling(X, autoscale)
            Z = (X - mean) * scale
            self.parts.append((lssvm.pairs(Z, Z, linear), lssvm.Blocks(some)))

    def residuals(self, sigma2: float | None, gammas: Array) -> Array:
        found = [
            lssvm.held_out_residuals(lssvm.kernel(D, sigma2), self.training.Y, gammas, blocks)
            for D, blocks in self.parts
        ]
        return np.concatenate(found, axis=1)

    def errors(self, grids: dict[str, Array], n_jobs: int | None) -> xr.DataArray:
        def row(sigma2: float | None) -> Array:
            responses = self.training.Y[self.rows] - self.residuals(sigma2, grids["gamma"])
            return np.sqrt(squared_error(self.training, responses.swapaxes(0, 1), self.rows).mean(axis=0))

        rows = each(row, list(grids.get("sigma2", [None])), "LS-SVM search", n_jobs)
        return xr.DataArray(np.reshape(rows, [len(grid) for grid in grids.values()]), list(grids.items()))


def best(errors: xr.DataArray) -> dict[str, float]:
    place = np.unravel_index(np.nanargmin(errors.values), errors.shape)
    return {str(name): float(errors[name].values[position]) for name, position in zip(errors.dims, place)}


def around(grid: Array, value: float) -> Array:
    step = grid[1] / grid[0]
    return value * step ** np.linspace(-0.75, 0.75, FINE_POINTS)


def check_size(n_rows: int, title: str) -> None:
    if n_rows > MOST_SPECTRA:
        raise NirxError(
            f"{title} takes at most {MOST_SPECTRA:,} spectra, as its memory grows with their square, and these "
            f"are {n_rows:,}.",
            Remedy("Take local PLS or the automatic calibration", verb="da.nir.local or da.nir.calibrate"),
            Remedy("Or average replicates", verb="da.nir.average_replicates"),
            Remedy("Or keep a part of the spectra", verb="da.isel"),
        )


class LSSVMModel(Model, of=LSSVM):
    """A model from `lssvm`."""

    predictor: Machine

    @property
    def gamma(self) -> float:
        """The regularisation: the larger, the closer the fit."""
        return float(self.predictor.gamma)

    @property
    def sigma2(self) -> float | None:
        """The width of the kernel; None for the linear one."""
        return self.predictor.sigma2

    @property
    def surface(self) -> xr.DataArray:
        """The search's RMSECV over `sigma2` and `gamma`; for classes, that of the coded response."""
        if (search := self._fitted.fit.search) is None:
            raise NirxError(
                "gamma and sigma2 were fixed, so nothing was searched. Leave them out, or give arrays."
            )
        return search["rmsecv"]

    @property
    def fine_surface(self) -> xr.DataArray | None:
        """The same around the best point, if a second search ran."""
        if (search := self._fitted.fit.search) is None or "fine" not in search:
            return None
        fine = search["fine"].rename("rmsecv")
        return fine.rename({name: str(name).removeprefix("fine_") for name in fine.dims})

    def _settings(self) -> dict[str, object]:
        kernel = {"kernel": "linear"} if self.sigma2 is None else {"kernel": "RBF", "sigma2": self.sigma2}
        of_some = self._fitted.fit.search is not None and len(self._fitted.training) > MOST_SEARCHED
        return {
            **kernel,
            "gamma": self.gamma,
            **({"searched on": f"about {MOST_SEARCHED} spectra"} if of_some else {}),
        }
