"""The search over pretreatments, sets of regions and ranks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis
from nirx.core.counts import check_count
from nirx.core.docs import documented
from nirx.core.errors import NirxError, check_choice
from nirx.core.progress import each
from nirx.core.records import frozen, record
from nirx.core.results import Result, Summary
from nirx.methods.pls import PLS, RULES, LatentModel, RankRule, choose_ranks
from nirx.methods.pretreatments import Pretreatments, Recipes, named
from nirx.models.apart import ApartModel
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.held_out import CrossValidation
from nirx.models.method import Method
from nirx.models.model import inside
from nirx.numerics.arrays import Array
from nirx.preprocessing import MSC, SNV, Detrend, Normalize, RemoveOffset, SavGol, SelectBands
from nirx.preprocessing.conversion import as_bands, channels_in
from nirx.selection.bands import bands_of, check_fixed, remembering, selection
from nirx.selection.intervals import equal_intervals
from nirx.selection.regions import as_error, set_errors
from nirx.selection.selector import TargetSelector, show_bands

FT_NIR_EDGES = (4250, 4600, 5450, 6100, 7500, 9400)  # cm-1; they part the overtone and combination regions

type Regions = int | Sequence[tuple[float, float]] | None


def usual_pretreatments(axis: Axis) -> Pretreatments:
    window = int(np.clip(len(axis) // 20 * 2 + 1, 5, 17))
    first = SavGol(window, 2, 1)
    return {
        "none": (),
        "offset": (RemoveOffset(),),
        "straight line": (Detrend(1),),
        "vector normalisation": (SNV(),),  # centred and then scaled, as OPUS has it
        "min-max": (Normalize("minmax"),),
        "MSC": (MSC(),),
        "first derivative": (first,),
        "second derivative": (SavGol(window, 2, 2),),
        "first derivative + straight line": (first, Detrend(1)),
        "first derivative + vector normalisation": (first, SNV()),
        "first derivative + MSC": (first, MSC()),
    }


def region_sets(regions: Regions, axis: Axis) -> Array:
    """A mask of the channels of each non-empty set of regions."""
    if regions is None and axis.name == "wavenumber" and axis.values[0] <= 4300 and axis.values[-1] >= 9300:
        regions = as_bands(list(pairwise(FT_NIR_EDGES)))
    if isinstance(regions, Sequence):
        masks = np.array([np.isin(np.arange(len(axis)), channels_in((band,), axis)) for band in regions])
    else:
        masks = equal_intervals(len(axis), min(regions or 5, len(axis)))
    subsets = np.arange(1, 2 ** len(masks))[:, None] >> np.arange(len(masks)) & 1
    return subsets @ masks > 0


@record("regions")
class SelectRegions(TargetSelector):
    """The best set of regions for one pretreatment. The winner's bands remember it, so that folds can choose again."""

    regions: Regions = None
    max_components: int = 10
    rule: RankRule = "parsimonious"

    def scored(self, folds: Folds) -> tuple[Array, Array, Array]:
        """The mask, the rank and the loss of each set."""
        sets = region_sets(self.regions, folds.training.chain.end)
        losses = set_errors(folds, sets, self.max_components)
        ranks = choose_ranks(losses, folds.training, self.rule)
        return sets, ranks, losses[np.arange(len(sets)), ranks - 1]

    def mask(self, folds: Folds) -> Array:
        sets, ranks, losses = self.scored(folds)
        return sets[np.lexsort([ranks, losses])[0]]

    def __repr__(self) -> str:
        return "ipls()"  # the nearest step that a recipe has


@record("optimize")
class Optimize(Method):
    """PLS with the best of several pretreatments and sets of regions."""

    title = "Optimised PLS"
    searches = needs_folds = True
    factorises = False

    regions: Regions = None
    pretreatments: Recipes = None
    max_components: int = 10
    rule: RankRule = "parsimonious"
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_count("max_components", self.max_components, "components")
        check_choice("rule", self.rule, RULES)
        object.__setattr__(self, "pretreatments", named(self.pretreatments))
        if not isinstance(self.regions, int | np.integer | None):
            check_fixed(self.regions, "a search cannot choose its regions again")
            object.__setattr__(self, "regions", as_bands(self.regions))
        if self.regions is not None:  # every set of them is tried
            check_count(
                "regions", len(self.regions) if isinstance(self.regions, tuple) else self.regions, "regions"
            )

    def fit(self, X: Array, y: Array, folds: Folds) -> Fit:
        training = folds.training.with_fixed_bands()
        pretreatments = named(self.pretreatments) or usual_pretreatments(training.chain.end)
        selector = SelectRegions(self.regions, self.max_components, self.rule)

        def trials(name: str) -> dict[str, Sequence[object] | Array] | None:
            try:
                treated = training.then(pretreatments[name])
            except NirxError:
                if self.pretreatments:
                    raise
                return None  # a usual pretreatment that these spectra do not allow
            sets, ranks, losses = selector.scored(folds.of(treated))
            return {
                "pretreatment": [name] * len(sets),
                "bands": [bands_of(mask, treated.chain.end) for mask in sets],
                "n_components": ranks,
                "loss": losses,
                "n_channels": sets.sum(axis=1),
            }

        parts = [part for part in each(trials, list(pretreatments), "Pretreatments", self.n_jobs) if part]
        table = pd.DataFrame({key: [value for part in parts for value in part[key]] for key in parts[0]})
        table = table.sort_values(["loss", "n_components"], kind="stable", ignore_index=True)
        best = table.iloc[0]
        treated = training.then(pretreatments[best["pretreatment"]])
        chosen = treated.then((SelectBands(best["bands"]),))
        bands = remembering(best["bands"], selector, folds.of(treated))
        steps = (*treated.chain.steps[len(training.chain) :], selection(bands))
        fit = PLS(int(best["n_components"]), self.max_components).fit(chosen.X, y, folds.of(chosen))
        name, error = as_error(table.pop("loss").to_numpy(), training)
        table = table.assign(bands=table["bands"].map(show_bands), **{name: error})
        search = xr.Dataset(
            {key: ("place", table[key].tolist()) for key in table}, {"place": table.index + 1}
        )
        return replace(fit, search=search, steps=steps, seen=chosen.seen)


class OptimizedModel(LatentModel, of=Optimize):
    """The winner of `optimize`."""


@frozen
class Optimization(Result):
    """`best` is the winning model, `table` the ranking by the search's own score, `nested` the honest error."""

    best: LatentModel

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every candidate, best first, by the search's own score."""
        best = self.best
        models = [best[name] for name in best.targets] if isinstance(best, ApartModel) else [best]
        searches = {model.targets[0]: inside(model).fit.search for model in models}
        tables = {name: search.to_dataframe() for name, search in searches.items() if search is not None}
        return pd.concat(tables, names=["target"]) if len(tables) > 1 else tables.popitem()[1]

    @property
    def nested(self) -> CrossValidation:
        """The error of the whole search on specimens that it never saw. Computed on first use."""
        return self.best.nested

    @documented
    def predict(self, spectra: xr.DataArray) -> xr.DataArray:
        """The predictions of the best model.

        Returns
        -------
        xarray.DataArray
            As from `best.predict`, with intervals and outlier flags.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")
        >>> search = meat[:60].nir.optimize("fat", regions=2, pretreatments=[nirx.Recipe().snv()], cv=3)
        >>> search.predict(meat[60:65]).shape
        (5,)
        """
        return self.best.predict(spectra)

    def to_dataframe(self) -> pd.DataFrame:
        """A copy of `table`."""
        return self.table.copy()

    def summary(self) -> Summary:
        card = self.best.summary()
        facts = {"candidates": len(self.table), **card.facts}
        notes = (
            "The table holds the search's own scores. Expect the nested error on new samples.",
            *card.notes,
        )
        return Summary(f"Search for {', '.join(self.best.targets)}", facts, self.table.head(5), notes)
