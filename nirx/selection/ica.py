"""Independent components of the spectra, and the bands at their peaks and valleys."""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.counts import check_count, check_seed
from nirx.core.errors import NirxError
from nirx.core.records import frozen, record
from nirx.core.results import SIMULATED, Result, Summary
from nirx.models.space import Space, check_rank
from nirx.models.training import Training
from nirx.numerics import grids
from nirx.numerics.arrays import Array
from nirx.selection.bands import Bands, bands_of
from nirx.selection.selector import Selector, band_table

MOST_ITERATIONS = 5000
STEP = 0.25


def damped_logcosh(U: Array) -> tuple[Array, Array]:
    """FastICA's g and mean g', with g' changed to take only `STEP` of each Newton step (Hyvärinen, 1999).

    The solutions are the same, but on smooth spectra the full step circles around them for ever.
    """
    g = np.tanh(U)
    beta = (U * g).mean(axis=-1)
    return g, beta + ((1 - g**2).mean(axis=-1) - beta) / STEP


def unmix(X: Array, count: int, seed: int) -> tuple[Array, Array, bool]:
    """Independent spectra S and amounts A, with X = mean + A S + an offset for each row; and if it converged.

    FastICA (Hyvärinen and Oja, 2000) treats the channels as observations. The components come in order of
    the variance that they explain, each with its largest peak positive.
    """
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    check_seed(seed)
    X = X - X.mean(axis=1, keepdims=True)
    space = Space.principal(X, count)
    check_rank(count, len(space))
    white = space.loadings.T * np.sqrt(X.shape[1])
    ica = FastICA(whiten=False, fun=damped_logcosh, random_state=seed, max_iter=MOST_ITERATIONS, tol=1e-10)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # reported in the summary
        S = ica.fit_transform(white).T
    S *= np.sign(S[np.arange(count), np.abs(S).argmax(axis=1)])[:, None]
    A = (X - space.x_mean) @ S.T / X.shape[1]
    order = np.argsort(-A.var(axis=0), kind="stable")
    return S[order], A[:, order], ica.n_iter_ < MOST_ITERATIONS


def sensitive(S: Array, n_peaks: int, height: float) -> Array:
    """A mask of the channels around the `n_peaks` strongest peaks or valleys of each component."""
    check_count("n_peaks", n_peaks, "channels")
    if not 0 < height <= 1:
        raise NirxError(f"height is a share of a peak's own height, above 0 and at most 1, not {height!r}.")
    chosen = np.zeros(S.shape[1], dtype=bool)
    for component in S - np.median(S, axis=1, keepdims=True):
        lobes = [
            slice(first, last + 1) for sign in (1, -1) for first, last in grids.runs(sign * component > 0)
        ]
        for lobe in sorted(lobes, key=lambda lobe: -np.abs(component[lobe]).max())[:n_peaks]:
            size = np.abs(component[lobe])
            first, last = next(
                run for run in grids.runs(size >= height * size.max()) if run[1] >= size.argmax()
            )
            chosen[lobe.start + first : lobe.start + last + 1] = True
    return chosen


@record("ica")
class SelectIndependent(Selector):
    """Keep the bands at the strongest peaks and valleys of the independent components."""

    n: int = 4
    n_peaks: int = 2
    height: float = 0.5
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("The number of components", self.n, "components")

    def learn(self, X: Array, y: Array | None, axis: Axis) -> Array:
        return np.flatnonzero(sensitive(unmix(X, self.n, self.seed)[0], self.n_peaks, self.height))


@frozen
class ICA(Result):
    """`components` are spectra with unit variance; `scores` says how much of each a sample has."""

    components: xr.DataArray
    scores: xr.DataArray
    explained_variance: xr.DataArray
    axis: Axis
    converged: bool

    @classmethod
    def of(cls, training: Training, n: int, seed: int) -> ICA:
        check_count("The number of components", n, "components")
        X, axis = training.in_memory("ICA"), training.chain.end
        S, A, converged = unmix(X, n, seed)
        component = {"component": np.arange(1, n + 1)}
        attrs = training.simulation_attrs
        return cls(
            xr.DataArray(
                S,
                component | {axis.name: axis.coordinate},
                ("component", axis.name),
                "component_value",
                attrs,
            ),
            xr.DataArray(A, training.samples.coords() | component, ("sample", "component"), "score", attrs),
            xr.DataArray(A.var(axis=0) / X.var(axis=0).mean(), component, name="explained_variance"),
            axis,
            converged,
        )

    def bands(self, n_peaks: int = 2, height: float = 0.5) -> Bands:
        """The bands at the strongest peaks and valleys of the components, for `select_bands`.

        Parameters
        ----------
        n_peaks : int
            How many peaks or valleys to take from each component, the strongest first.
        height : float
            A band is as wide as its peak is at this share of its height: above 0, and at most 1.

        Returns
        -------
        Bands
            A list of `(low, high)`.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> meat.nir.ica(2).bands(n_peaks=1)
        [(850.0, 918.0), (1024.0, 1048.0)]
        """
        return bands_of(sensitive(self.components.values, n_peaks, height), self.axis)

    def to_dataframe(self) -> pd.DataFrame:
        """The components, a column each."""
        return pd.DataFrame(self.components.T.to_pandas())

    def summary(self) -> Summary:
        shares = ", ".join(f"{share:.1%}" for share in self.explained_variance.values)
        notes = ["ICA never sees a target: these bands vary, but perhaps not with what you measure."]
        if not self.converged:
            notes.append("FastICA did not settle, so the components depend on the seed. Ask for fewer.")
        if "simulated" in self.components.attrs:
            notes.append(SIMULATED)
        facts = {"components": len(self.components), "variance explained": shares}
        return Summary("Independent components", facts, band_table(self.bands(), self.axis), tuple(notes))
