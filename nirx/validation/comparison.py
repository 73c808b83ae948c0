"""Whether one model really predicts better than another."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.docs import of_a_model
from nirx.core.errors import NirxError, listing
from nirx.core.records import frozen
from nirx.core.results import Result, Summary
from nirx.core.steps import describe
from nirx.models.evaluation import Evaluation
from nirx.models.model import Model, inside
from nirx.numerics import groups
from nirx.numerics.arrays import Array

N_FLIPS = 9999


@frozen
class Comparison(Result):
    """`table` ranks the models; `p_value` is for the difference from the first."""

    table: pd.DataFrame
    evaluations: dict[str, Evaluation]

    def to_dataframe(self) -> pd.DataFrame:
        """A copy of `table`."""
        return self.table.copy()

    def summary(self) -> Summary:
        notes = dict.fromkeys(note for evaluation in self.evaluations.values() for note in evaluation.notes)
        caution = "The best of several on one test set looks a little better than it is."
        return Summary("Comparison on the same specimens", {}, self.table, (caution, *notes))


def losses(evaluation: Evaluation) -> Array:
    """For each row: wrong or not, or the squared error, in variances if there are several targets."""
    if evaluation.target.classes is not None:
        return ~evaluation.outcomes("accuracy", None)[1]
    n_rows, found = len(evaluation.specimens), evaluation.predictions
    reference, predicted = (found[name].values.reshape(n_rows, -1) for name in ("reference", "predicted"))
    squares, known = np.square(reference - predicted), np.isfinite(reference)
    if reference.shape[1] == 1:
        return squares[:, 0]
    # Each target weighs the same, however many of the rows have a value of it.
    totals = np.array(
        [column[own].var() * own.sum() if own.any() else 0 for column, own in zip(reference.T, known.T)]
    )
    return np.where(known, squares, 0)[:, totals > 0] @ (n_rows / totals[totals > 0]) / len(totals)


def sign_flip(difference: Array, seed: int) -> float:
    """The two-sided randomisation test of paired differences (van der Voet, 1994)."""
    random, observed = np.random.default_rng(seed), abs(difference.sum()) * (1 - 1e-12)
    totals = (random.choice([-1.0, 1.0], (101, len(difference))) @ difference for _ in range(N_FLIPS // 101))
    return (1 + sum(int((np.abs(total) >= observed).sum()) for total in totals)) / (1 + N_FLIPS)


@of_a_model
def compare(models: Mapping[str, Model] | Sequence[Model], test: xr.DataArray, seed: int = 0) -> Comparison:
    """Rank models on a test set, and test whether each is really worse than the best.

    The test flips the signs of each specimen's difference in error at random. The p-values allow for every
    pair that could have been compared (Bonferroni). Several targets count alike, each by its squared error
    over its variance.

    Parameters
    ----------
    models : list or dict of Model
        Two or more models of the same target. A dict names them.
    seed : int
        Seeds the flips.

    Returns
    -------
    Comparison
        Its `table` has each model's figures, `p_value` and `verdict`, best first.

    References
    ----------
    van der Voet (1994), Chemometrics and Intelligent Laboratory Systems.

    Examples
    --------
    >>> models = {"SNV": model, "two components": cal.nir.pls("fat", 2, cv=5)}
    >>> nirx.compare(models, test).table["verdict"].to_dict()
    {'SNV': 'best here', 'two components': 'worse than the best'}
    """
    if not isinstance(models, Mapping | Sequence) or len(models) < 2:
        raise NirxError("Give two or more models, in a list or in a dict with their names.")
    given = models.values() if isinstance(models, Mapping) else models
    if not all(isinstance(model, Model) for model in given):
        raise NirxError("compare takes fitted models. Of a search, give its .best or its .model.")
    if not isinstance(models, Mapping):
        models = {f"{i}: {m.title}, {describe(m.recipe.steps)}": m for i, m in enumerate(models, start=1)}
    if (
        len(
            targets := {
                (tuple(sorted(model.targets)), inside(model).target.task) for model in models.values()
            }
        )
        > 1
    ):
        raise NirxError(
            f"The models must have one target, not {listing(', '.join(t) + f' ({k})' for t, k in targets)}."
        )
    evaluations = {str(name): model.evaluate(test) for name, model in models.items()}
    units = groups.merge(*(evaluation.specimens for evaluation in evaluations.values()))
    loss = {name: losses(evaluation) for name, evaluation in evaluations.items()}
    ranking, n_pairs = sorted(loss, key=lambda name: loss[name].mean()), len(loss) * (len(loss) - 1) // 2
    rows = {}
    for name in ranking:
        evaluation = evaluations[name]
        difference = np.bincount(units, loss[name].astype(float) - loss[ranking[0]])
        p = np.nan if name == ranking[0] else min(sign_flip(difference, seed) * n_pairs, 1)
        verdict = "best here" if np.isnan(p) else "worse than the best" if p < 0.05 else "no clear difference"
        figures = evaluation.table.filter(["rmsep", "bias", "r2", "accuracy"]).mean().to_dict()
        if len(names := evaluation.target.names) > 1:  # their units differ, so a mean would say nothing
            figures = {f"rmsep, {own}": error for own, error in zip(names, evaluation.table["rmsep"])}
        rows[name] = figures | {"p_value": p, "verdict": verdict}
    return Comparison(pd.DataFrame.from_dict(rows, orient="index").rename_axis("model"), evaluations)
