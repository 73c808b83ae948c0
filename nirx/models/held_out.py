"""What a model made of spectra that it had not seen: its error, intervals and outlier limits."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.records import record
from nirx.core.results import Summary
from nirx.models.evaluation import Evaluation
from nirx.numerics.arrays import Array


@record
class HeldOut:
    """A calibration row may be held out once, many times or never."""

    rows: Array
    assessed: Array  # a column for each response, then T² and Q
    scheme: str = ""
    scores: Array | None = None  # for each class, by the rule of the row's own fold

    @classmethod
    def join(cls, parts: list[HeldOut], scheme: str) -> HeldOut:
        rows, assessed, scores = zip(*((part.rows, part.assessed, part.scores) for part in parts))
        all_scores = None if scores[0] is None else np.concatenate(scores)
        return cls(np.concatenate(rows), np.concatenate(assessed), scheme, all_scores).in_order()

    def in_order(self) -> HeldOut:
        order = np.argsort(self.rows, kind="stable")
        scores = None if self.scores is None else self.scores[order]
        return replace(self, rows=self.rows[order], assessed=self.assessed[order], scores=scores)

    @property
    def response(self) -> Array:
        return self.assessed[:, :-2]


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Evaluation):
    """An evaluation of held-out predictions. `curves` holds the error for each number of components."""

    curves: xr.Dataset | None = None
    n_components: int | xr.DataArray | None = None

    @property
    def rmsecv(self) -> Any:
        """Over `component` for PLS and PCR; otherwise a number."""
        return self.rmsep if self.curves is None else self.curves["rmsecv"]

    @property
    def error_rate(self) -> Any:
        """The share of held-out spectra given the wrong class, over `component` for PLS-DA."""
        accuracy = self.accuracy
        return 1 - accuracy if self.curves is None else self.curves["error_rate"]

    @property
    def balanced_error_rate(self) -> Any:
        """The mean of the classes' error rates, over `component` for PLS-DA."""
        accuracy = self.balanced_accuracy
        return 1 - accuracy if self.curves is None else self.curves["balanced_error_rate"]

    def __float__(self) -> float:
        """The error of the chosen model: RMSECV, or the error rate that chose it."""
        if self.target.classes is None:
            return float(np.mean(self.rmsep))
        return 1 - float(self.balanced_accuracy if self.target.decision == "lda" else self.accuracy)

    def facts(self, error: str = "RMSECV") -> dict[str, Any]:
        return super().facts(error)

    def headline(self) -> str:
        if self.target.classes is not None:
            uneven = abs(self.balanced_accuracy - self.accuracy) > 0.02
            return (
                f"accuracy {self.facts()['accuracy']}"
                + f"; mean of the classes {self.balanced_accuracy:.3f}" * uneven
            )
        figures = zip(self.target.names, self.table["rmsep"], self.table["r2"])
        several = len(self.target.names) > 1
        return "; ".join(
            f"{name + ': ' if several else ''}RMSECV {e:.4g}, R² {r2:.3f}" for name, e, r2 in figures
        )

    def to_dataframe(self) -> pd.DataFrame:
        """The curves if there are any, otherwise the figures."""
        return super().to_dataframe() if self.curves is None else self.curves.to_dataframe()

    def summary(self) -> Summary:
        summary = super().summary()
        count = f"{len(self.specimens)}, of {len(np.unique(self.specimens))} specimens"
        facts = {name: value for name, value in summary.facts.items() if name != "spectra"}
        return replace(summary, facts={"held-out predictions": count} | facts)
