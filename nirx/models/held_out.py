"""What a model made of spectra that it had not seen: its error, intervals and outlier limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.records import frozen, record, stored
from nirx.core.results import Summary
from nirx.models.assessment import Assessment
from nirx.models.evaluation import Evaluation, Figure
from nirx.numerics.arrays import Array


@record("held_out")
class HeldOut(Assessment):
    """A calibration row may be held out once, many times or never."""

    response: Array = stored("prediction", "target")
    t2: Array = stored("prediction")
    q: Array = stored("prediction")
    sd: Array | None = stored("prediction", "target", default=None)
    distance: Array | None = stored("prediction", default=None)
    rows: Array = stored("prediction", kw_only=True)
    scheme: str = stored(default="", kw_only=True)
    # For each class, by the rule of the row's own fold.
    scores: Array | None = stored("prediction", "class", default=None, kw_only=True)
    rival: Array | None = stored("prediction", "target", default=None, kw_only=True)  # see `Fit`
    is_nested: bool = stored(default=False, kw_only=True)  # every choice was made again in each fold

    @classmethod
    def of(
        cls,
        found: Assessment,
        rows: Array,
        scheme: str = "",
        scores: Array | None = None,
        rival: Array | None = None,
    ) -> HeldOut:
        """In the order of the rows."""
        order = np.argsort(rows, kind="stable")
        distance = None if found.distance is None or not found.distance.any() else found.distance
        sd, distance, scores, rival = (
            None if one is None else one[order] for one in (found.sd, distance, scores, rival)
        )
        numbers = found.response[order], found.t2[order], found.q[order], sd, distance
        return cls(*numbers, rows=rows[order], scheme=scheme, scores=scores, rival=rival)

    @classmethod
    def join(cls, parts: Sequence[HeldOut], scheme: str) -> HeldOut:
        def joined(name: str) -> Any:
            return (
                None
                if getattr(parts[0], name) is None
                else np.concatenate([getattr(part, name) for part in parts])
            )

        found = Assessment(*map(joined, ("response", "t2", "q", "sd", "distance")))
        return cls.of(found, joined("rows"), scheme, joined("scores"), joined("rival"))


@frozen
class CrossValidation(Evaluation):
    """An evaluation of held-out predictions. `curves` holds the error for each number of components."""

    curves: xr.Dataset | None = None
    n_components: int | xr.DataArray | None = None

    @property
    def rmsecv(self) -> Figure:
        """Over `component` for PLS and PCR; otherwise a number."""
        return self.rmsep if self.curves is None else self.curves["rmsecv"]

    @property
    def error_rate(self) -> Figure:
        """The share of held-out spectra given the wrong class, over `component` for PLS-DA."""
        accuracy = self.accuracy
        return 1 - accuracy if self.curves is None else self.curves["error_rate"]

    @property
    def balanced_error_rate(self) -> Figure:
        """The mean of the classes' error rates, over `component` for PLS-DA."""
        accuracy = self.balanced_accuracy
        return 1 - accuracy if self.curves is None else self.curves["balanced_error_rate"]

    def __float__(self) -> float:
        """The error of the chosen model: RMSECV, or the error rate that chose it."""
        if self.target.classes is None:
            return float(np.mean(self.rmsep))
        return 1 - float(self.balanced_accuracy if self.target.decision == "lda" else self.accuracy)

    def facts(self, error: str = "RMSECV") -> dict[str, object]:
        return super().facts(error)

    def headline(self) -> str:
        if self.target.classes is not None:
            uneven = abs(self.balanced_accuracy - self.accuracy) > 0.02
            return (
                f"accuracy {self.facts()['accuracy']}"
                + f"; mean of the classes {self.balanced_accuracy:.3f}" * uneven
            )
        names = [f"{name}: " * (len(self.target.names) > 1) for name in self.target.names]
        return "; ".join(name + figures for name, figures in zip(names, self.headlines("RMSECV")))

    def to_dataframe(self) -> pd.DataFrame:
        """The curves if there are any, otherwise the figures."""
        return super().to_dataframe() if self.curves is None else self.curves.to_dataframe()

    def summary(self) -> Summary:
        summary = super().summary()
        count = f"{len(self.specimens)}, of {len(np.unique(self.specimens))} specimens"
        facts = {name: value for name, value in summary.facts.items() if name != "spectra"}
        return replace(summary, facts={"held-out predictions": count} | facts)
