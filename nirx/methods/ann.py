"""An average of small neural networks."""

from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.docs import documented
from nirx.core.errors import NirxError, Remedy, check_choice
from nirx.core.progress import each
from nirx.core.records import record, stored
from nirx.core.rows import Rows
from nirx.models.assessment import Assessment
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.models.prediction import as_variables
from nirx.models.space import Space, check_rank
from nirx.numerics import groups, network
from nirx.numerics.arrays import Array
from nirx.sampling.folds import KFold

N_INPUTS = 40  # principal components
EVENING = 1 / 3  # scores are divided by this power of their SD: weak ones get a voice, noise stays quiet
INPUT_SIZE = 0.3  # small inputs start the network in its linear range
STOPPING_SHARE = 0.15
MOST_UNKNOWNS = 2500  # a step solves for the fewer of the spectra and the weights
MOST_DERIVATIVES = 20_000_000


@record("networks")
class Networks:
    """Each layer is (restarts, responses, inputs + 1, units); the first takes the centred channels."""

    layers: tuple[Array, ...]
    mean: Array = stored("channel")

    def responses(self, X: Array) -> Array:
        """(spectra, restarts, responses)."""
        return np.moveaxis(outputs(self.layers, X - self.mean), -1, 0)

    def assess(self, X: Array) -> Assessment:
        return Assessment(self.responses(X).mean(axis=1))


def outputs(layers: tuple[Array, ...], X: Array) -> Array:
    for depth, layer in enumerate(layers):
        X = (np.tanh(X) if depth else X) @ layer[..., :-1, :] + layer[..., -1:, :]
    return X[..., 0]


@record("ann")
class ANN(Method):
    """Feed-forward networks on principal components, trained by Levenberg-Marquardt."""

    title = "Neural network"

    hidden: tuple[int, ...] = (10,)
    restarts: int = 20
    seed: int = 0
    regularisation: Literal["bayesian", "early_stopping"] = "bayesian"
    keep: Literal["all", "best"] = "all"
    epochs: int = 60
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        hidden = tuple(np.atleast_1d(self.hidden).tolist())
        check_count("The number of hidden layers", max(len(hidden), 1), "hidden layers")
        for units in hidden or (0,):
            check_count("Each hidden layer", units, "hidden units")
        object.__setattr__(self, "hidden", hidden)
        check_count("restarts", self.restarts, "networks")
        check_count("epochs", self.epochs, "epochs")
        check_choice("regularisation", self.regularisation, ("bayesian", "early_stopping"))
        check_choice("keep", self.keep, ("all", "best"))

    def bags(self, folds: Folds) -> list[groups.Fold]:
        """A fold for each restart to leave out; none if there are too few restarts to cover the folds."""
        bags, scheme = list(folds.splits), folds.scheme
        if not 0 < len(bags) <= self.restarts:
            return []
        while len(bags) < self.restarts:
            scheme = replace(scheme, seed=scheme.seed + 1) if isinstance(scheme, KFold) else scheme
            bags += Folds(folds.training, scheme).splits
        return bags[: self.restarts]

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        self.check_size(*X.shape)
        space, bags = Space.monitor(X, y, folds.n_specimens), self.bags(folds)
        X, everyone = X - space.x_mean, np.arange(len(X))
        shared = None if bags else inputs_of(X)

        def restart(number: int) -> tuple[tuple[Array, ...], Assessment]:
            train, test = (bags[number].train(len(X)), bags[number].test) if bags else (everyone, everyone)
            own, random = X[train], np.random.default_rng([self.seed, number])
            layers = self.train(own, y[train], shared or inputs_of(own), folds.groups[train], random)
            response = outputs(layers, X[test]).T
            if not bags:
                return layers, Assessment(response)
            return layers, replace(
                Space.monitor(own, y[train], folds.n_specimens).assess(X[test]), response=response
            )

        members, found = zip(*each(restart, range(self.restarts), "Networks", self.n_jobs))
        tested = [bag.test for bag in bags] or [everyone] * self.restarts
        if self.keep == "best":
            errors = [np.square(own.response - y[rows]).mean() for own, rows in zip(found, tested)]
            members = (members[int(np.argmin(errors))],)
        networks = Networks(tuple(map(np.stack, zip(*members))), space.x_mean)
        # Out-of-bag rows are not new to a band selector or to the choice of the best: nested folds serve then.
        if not bags or self.keep == "best" or folds.training.is_supervised:
            return Fit(networks, space)
        rows, codes = np.unique(np.concatenate(tested), return_inverse=True)
        mean = Assessment.of_matrix(
            groups.means(np.vstack([own.as_matrix() for own in found]), codes), y.shape[1]
        )
        return Fit(networks, space, HeldOut.of(mean, rows, f"out of bag, {folds.scheme!r}"))

    def train(
        self, X: Array, Y: Array, inputs: tuple[Array, Array], units: Array, random: np.random.Generator
    ) -> tuple[Array, ...]:
        """A network for each column of Y, with all scaling folded into its first and last layer."""
        mean, directions = inputs
        T, stop = (X - mean) @ directions, np.zeros(len(X), dtype=bool)
        if self.regularisation == "early_stopping":
            codes = random.permutation(np.unique(units))
            if len(codes) < 3:
                raise NirxError(
                    "Early stopping needs more specimens.",
                    Remedy("Train without it", argument="regularisation", values=("bayesian",)),
                )
            stop = np.isin(units, codes[: max(round(STOPPING_SHARE * len(codes)), 1)])
        trained = []
        for column in Y.T:
            sd = column.std() or 1.0
            y = (column - column.mean()) / sd
            layers = network.initial([T.shape[1], *self.hidden, 1], random)
            validation = (T[stop], y[stop]) if stop.any() else None
            first, *middle, last = network.train(layers, T[~stop], y[~stop], self.epochs, validation)
            on_channels = directions @ first[:-1]
            last = last * sd
            last[-1] += column.mean()
            trained.append((np.vstack([on_channels, first[-1] - mean @ on_channels]), *middle, last))
        return tuple(map(np.stack, zip(*trained)))

    def check_size(self, n_rows: int, n_channels: int) -> None:
        sizes = [min(N_INPUTS, n_channels), *self.hidden, 1]
        n_weights = sum((before + 1) * after for before, after in pairwise(sizes))
        if min(n_rows, n_weights) > MOST_UNKNOWNS or n_rows * n_weights > MOST_DERIVATIVES:
            raise NirxError(
                f"{n_rows:,} spectra and {n_weights:,} weights pass the limit for a network: the fewer of them at "
                f"most {MOST_UNKNOWNS:,}, their product at most {MOST_DERIVATIVES:,}.",
                Remedy("Take smaller hidden layers", argument="hidden"),
                Remedy("Or take a linear model", verb="da.nir.pls"),
                Remedy("Or keep a part of the spectra", verb="da.isel"),
            )


def inputs_of(X: Array) -> tuple[Array, Array]:
    """The mean and the directions that turn spectra into a network's inputs."""
    space = Space.principal(X, N_INPUTS)
    check_rank(None, len(space))
    scale = space.tt ** (-EVENING / 2)
    return space.x_mean, space.rotations.T * scale * INPUT_SIZE / np.sqrt(space.tt @ scale**2 / len(X))


class NetworkModel(Model, of=ANN):
    """A model from `ann`."""

    predictor: Networks

    @documented
    def predict_restarts(self, spectra: xr.DataArray) -> xr.DataArray:
        """The response of each network alone, to see how much the result depends on the first weights.

        Returns
        -------
        xarray.DataArray
            Over `restart`, and before any `adjust`.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> model = meat.nir.ann("fat", hidden=(2,), restarts=3, epochs=5, cv=3)
        >>> model.predict_restarts(meat).shape
        (40, 3)
        """
        rows, networks = Rows(spectra), self.predictor
        found = self._fitted.run(rows, lambda X: networks.responses(X).reshape(len(X), -1))
        found = found.reshape(*rows.shape, *networks.layers[0].shape[:2])
        variables = as_variables(
            {"response": found}, (*rows.dims, "restart"), tuple(self._fitted.target.responses)
        )
        return xr.Dataset(variables, rows.coords)["response"]

    def _settings(self) -> dict[str, object]:
        method = self._fitted.method
        assert isinstance(method, ANN)
        kept = "averaged" if method.keep == "all" else "the best kept"
        stopping = "Bayesian regularisation" if method.regularisation == "bayesian" else "early stopping"
        return {
            "networks": f"{method.restarts} with hidden layers {method.hidden}, {kept}",
            "training": stopping,
        }
