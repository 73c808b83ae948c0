"""SIMCA: a PCA model for each class, which accepts the spectra that lie near it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.docs import documented
from nirx.core.errors import NirxError, Remedy
from nirx.core.records import record, stored
from nirx.core.rows import Rows
from nirx.core.targets import Label
from nirx.models.assessment import Assessment
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.models.space import Space, check_rank
from nirx.models.training import Training
from nirx.numerics.arrays import Array
from nirx.numerics.elementwise import elementwise_errors
from nirx.numerics.latent import Engine
from nirx.numerics.statistics import distance_limit, usual
from nirx.sampling.folds import KFold, Scheme, folds_like

MOST_COMPONENTS = 10


@record("class_model")
class ClassModel:
    """The distance is T² and Q, each in units that make it a chi-squared (Pomerantsev and Rodionova, 2014)."""

    space: Space
    units: Array = stored("distance")
    limit: float = stored()

    def distances(self, X: Array) -> Array:
        """T² and Q as shares of the limit for their sum."""
        found = self.space.assess(X)
        return np.column_stack([found.t2, found.q]) / self.units / self.limit


@record("class_models")
class ClassModels:
    members: tuple[ClassModel, ...]

    def assess(self, X: Array) -> Assessment:
        """For each class, 1 less the distance over its limit; then T² and Q to the nearest class."""
        parts = np.stack([member.distances(X) for member in self.members], axis=1)
        response = 1 - parts.sum(axis=2)
        return Assessment(response, *parts[np.arange(len(X)), response.argmax(axis=1)].T)


@record("simca")
class SIMCA(Method):
    """Soft independent modelling of class analogy (Wold, 1976), with limits from held-out spectra."""

    tasks = ("classification",)
    discriminates, needs_folds = False, True

    n_components: int | None = None
    level: float = 0.95
    classes: Label | Sequence[Label] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", self.only_classes)
        if self.n_components is not None:
            check_count("n_components", self.n_components, "components")
        if not isinstance(self.level, float) or not 0.5 <= self.level < 1:
            raise NirxError(
                f"level is the share of a class to accept, from 0.5 to below 1, not {self.level!r}."
            )

    @property
    def only_classes(self) -> tuple[Label, ...] | None:
        return None if self.classes is None else tuple(np.atleast_1d(np.asarray(self.classes)).tolist())

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        training = folds.training
        assert training.target.classes is not None
        labels, members = training.target.reference(training.samples.columns), []
        for label in training.target.classes:
            rows = np.flatnonzero(labels == label)
            own = replace(
                training, start=len(training.chain), source=X[rows], samples=training.samples.take(rows)
            )
            if own.samples.n_specimens < 3:
                raise NirxError(
                    f"The class {str(label)!r} has too few specimens for a model of its own: each fold "
                    "must keep at least 3.",
                    Remedy("Measure more of it"),
                    Remedy("Or model only the other classes", argument="classes"),
                )
            members.append(self.class_model(own, folds.scheme))
        return Fit(ClassModels(tuple(members)))

    def class_model(self, own: Training, scheme: Scheme) -> ClassModel:
        if own.samples.n_groups < 2:  # a class that is one batch: its specimens are held out
            own = replace(own, samples=replace(own.samples, groups=own.samples.specimens))
        engine, folds = (
            Engine(own.X, np.empty((len(own), 0)), principal=True),
            Folds(own, folds_like(scheme, 20)),
        )
        count = self.n_components or chosen_rank(own)
        space = Space.of(engine, folds.most_components(count))
        check_rank(self.n_components, len(space))
        projection = engine.project(folds.splits, len(space))
        distances, fold = np.column_stack(projection.distances(len(space))), projection.fold
        # A new spectrum has no say in the units, so neither may a held-out one in its own.
        others = np.array([units_of(distances[fold != number], space) for number in range(len(folds.splits))])
        limit = distance_limit((distances / others[fold]).sum(axis=1), own.samples.n_specimens, self.level)
        return ClassModel(space, units_of(distances, space), limit)


def units_of(distances: Array, space: Space) -> Array:
    """What turns T² and Q each into a chi-squared, whose variance is twice its mean."""
    units = [kept.var() / (2 * kept.mean()) if kept.any() else 0 for kept in map(usual, distances.T)]
    return np.maximum(units, [1e-6, space.q_floor])


def chosen_rank(own: Training) -> int:
    """By element-wise cross-validation, with at most one component for every four specimens."""
    most = int(np.clip(min(own.samples.n_specimens // 4, own.X.shape[1] - 1), 1, MOST_COMPONENTS))
    errors = np.zeros(most)
    for fold in Folds(own, KFold(5)).splits:
        space = Space.principal(own.X[fold.train(len(own))], most)
        errors += elementwise_errors(own.X[fold.test] - space.x_mean, space.loadings, most)
    return int(errors.argmin()) + 1


class SimcaModel(Model, of=SIMCA):
    """`predict` gives the nearest class that accepts a spectrum, or "none of these"."""

    predictor: ClassModels
    classes: Array

    @property
    def n_components(self) -> dict[str, int]:
        """The rank of each class."""
        return {str(label): len(member.space) for label, member in zip(self.classes, self.predictor.members)}

    @documented
    def distances(self, spectra: xr.DataArray) -> xr.DataArray:
        """How far each spectrum is from each class, to see near misses and classes that overlap.

        Returns
        -------
        xarray.DataArray
            Over `class`. Each distance is divided by its limit, so a class accepts what lies at 1 or less.

        Examples
        --------
        >>> import nirx
        >>> coffee = nirx.datasets.load("coffee_origin")[:, ::20]
        >>> model = coffee.nir.simca("origin", 2, classes="Brasil", cv=3)
        >>> bool(model.distances(coffee[coffee.origin == "Vietnam"]).min() > 1)
        True
        """
        predicted, found = self.predict(spectra), self._fitted.assess(Rows(spectra))
        dims = (*predicted.dims, "class")
        distances = xr.DataArray(1 - found.response, predicted.coords, dims, "distance", predicted.attrs)
        return distances.assign_coords({"class": list(self.n_components)})

    def _settings(self) -> dict[str, object]:
        method = self._fitted.method
        assert isinstance(method, SIMCA)
        ranks = ", ".join(f"{label}: {count}" for label, count in self.n_components.items())
        return {"components": ranks, "meant to accept": f"{method.level:.0%} of each class"}
