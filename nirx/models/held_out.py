"""What a model made of spectra that it had not seen: its error, intervals and outlier limits."""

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

    @classmethod
    def join(cls, rows: list[Array], assessed: list[Array], scheme: str = "") -> "HeldOut":
        return cls(np.concatenate(rows), np.concatenate(assessed), scheme).in_order()

    def in_order(self) -> "HeldOut":
        order = np.argsort(self.rows, kind="stable")
        return replace(self, rows=self.rows[order], assessed=self.assessed[order])

    @property
    def response(self) -> Array:
        return self.assessed[:, :-2]


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Evaluation):
    """An evaluation of held-out predictions. `curves` holds the error for each number of components."""

    curves: xr.Dataset | None = None
    n_components: int | None = None

    @property
    def rmsecv(self) -> Any:
        """Over `component` for PLS and PCR; otherwise a number."""
        return self.rmsep if self.curves is None else self.curves["rmsecv"]

    @property
    def error_rate(self) -> Any:
        """The share of held-out spectra given the wrong class, over `component` for PLS-DA."""
        accuracy = self.accuracy
        return 1 - accuracy if self.curves is None else self.curves["error_rate"]

    def __float__(self) -> float:
        """The error of the chosen model: RMSECV, or for classes the error rate."""
        return float(np.mean(self.rmsep) if self.target.classes is None else 1 - self.accuracy)

    def facts(self, error: str = "RMSECV") -> dict[str, Any]:
        return super().facts(error)

    def headline(self) -> str:
        if self.target.classes is not None:
            return f"accuracy {self.facts()['accuracy']}"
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
