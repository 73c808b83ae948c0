"""Predictions beside reference values, and the figures that sum them up."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.docs import documented
from nirx.core.errors import NirxError, check_choice, counted
from nirx.core.records import frozen
from nirx.core.results import Result, Summary
from nirx.core.samples import lookup
from nirx.core.targets import Label, Target, comparable
from nirx.core.units import amount
from nirx.models.verdicts import williams
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import regression_figures, wilson

LABELS = {
    "rmsep": "RMSEP",
    "bias": "bias",
    "sep": "SEP",
    "r2": "R²",
    "slope": "slope",
    "rpd": "RPD",
    "coverage": "inside their 95% interval",
}
OWN_NAMES = (
    *("reference", "predicted", "response", "correct", "target"),
    *("outlier", "t2", "q", "sd", "lower", "upper", "out_of_range"),
)
IN_UNITS = ("rmsep", "bias", "sep")
SHARES = ("accuracy", "sensitivity", "specificity")

type Figure = float | xr.DataArray  # an array for groups, or for several targets


def check_grouping(columns: dict[str, Array], by: str | None) -> None:
    if by is not None:
        lookup(columns, by)
    if by in OWN_NAMES:
        raise NirxError(f"An evaluation has its own {by!r}. Rename yours first: da.rename({by}='my_{by}').")


def figure(name: str, meaning: str) -> property:
    return property(lambda evaluation: evaluation.figure(name), doc=meaning)


@frozen
class Evaluation(Result):
    """Each figure is a number, or a DataArray over the groups of `by` and over several targets.

    `predictions` holds `reference` and `predicted` for each row.
    """

    predictions: xr.Dataset
    target: Target
    specimens: Array  # a code for each row: confidence intervals count these
    by: str | None = None
    title: str = "Evaluation"
    notes: tuple[str, ...] = ()
    n_overlapping: int = 0  # rows of specimens that the model has learned from
    threshold: float = 0.0  # of two classes, the response above which the positive one is named

    n = figure("n", "The number of spectra.")
    n_specimens = figure("n_specimens", "The number of specimens.")
    rmsep = figure("rmsep", "The root mean square of reference - predicted.")
    bias = figure("bias", "The mean of reference - predicted.")
    sep = figure("sep", "The standard deviation of reference - predicted, with n - 1.")
    r = figure("r", "The correlation of predicted and reference.")
    r2 = figure("r2", "1 - SSE / SST.")
    slope = figure("slope", "Of predicted regressed on reference.")
    offset = figure("offset", "Of predicted regressed on reference.")
    rpd = figure("rpd", "The SD of the reference values over RMSEP.")
    rpd_sep = figure("rpd_sep", "The SD of the reference values over SEP.")
    coverage = figure("coverage", "The share of reference values inside their prediction interval.")
    accuracy = figure("accuracy", "The share of spectra given the right class.")
    balanced_accuracy = figure("balanced_accuracy", "The mean of the classes' accuracies.")

    @property
    def sensitivity(self) -> Figure:
        """The share of the positive class that is recognised; with more than two classes, for each."""
        return self.class_figure("sensitivity")

    @property
    def specificity(self) -> Figure:
        """The share of the others that is rejected; with more than two classes, for each."""
        return self.class_figure("specificity")

    @property
    def confusion(self) -> xr.DataArray:
        """Counts of spectra, over `reference` and `predicted` class."""
        reference, predicted = self.labels()
        known = [] if self.target.classes is None else comparable(self.target.classes, predicted)[0].tolist()
        rows, columns = (
            pd.unique(pd.Series([*known, *np.unique(found)])) for found in (reference, predicted)
        )
        counts = np.zeros((len(self.groups), len(rows), len(columns)), dtype=int)
        for table, used in zip(counts, self.groups.values()):
            places = (
                pd.Index(rows).get_indexer(reference[used]),
                pd.Index(columns).get_indexer(predicted[used]),
            )
            np.add.at(table, places, 1)
        coords = [
            (self.by or "group", list(self.groups)),
            ("reference", list(rows)),
            ("predicted", list(columns)),
        ]
        result = xr.DataArray(counts, coords, name="count", attrs=self.predictions.attrs)
        return result if self.by else result.isel(group=0, drop=True)

    @property
    def verdict(self) -> str | xr.DataArray:
        """What r² makes the calibration good for, by Williams' bands."""
        verdicts = xr.apply_ufunc(np.vectorize(williams), self.r2)
        return verdicts if isinstance(verdicts, xr.DataArray) else str(verdicts)

    @documented
    def interval(
        self, name: str = "accuracy", level: float = 0.95, positive: Label | None = None
    ) -> tuple[float, float]:
        """Wilson's confidence interval for a share of right answers: how little a small test set proves.

        It counts specimens, not scans.

        Parameters
        ----------
        name : {"accuracy", "sensitivity", "specificity"}
            The share.
        level : float
            The confidence level.
        positive : str or number, optional
            The class whose sensitivity or specificity is meant. Needed with more than two classes.

        Returns
        -------
        low, high : float
            The ends of the interval.

        References
        ----------
        Wilson (1927), Journal of the American Statistical Association.

        Examples
        --------
        >>> import nirx
        >>> coffee = nirx.datasets.load("coffee_origin")[:, ::20]
        >>> [round(float(end), 2) for end in coffee.nir.plsda("origin", cv=3).cv.interval("accuracy")]
        [0.94, 1.0]
        """
        check_choice("name", name, SHARES)
        if positive is None and name != "accuracy":
            if len(self.positives) > 1:
                raise NirxError(f"With more than two classes, say whose {name} with positive=.")
            positive = self.positives[0]
        counted, right = self.outcomes(name, positive)
        return wilson(share(right[counted]), len(np.unique(self.specimens[counted])), level)

    def labels(self) -> tuple[Array, Array]:
        if self.target.classes is None:
            raise NirxError("This is an evaluation of values, not classes. See rmsep, bias and r2.")
        reference, predicted = (self.predictions[name].values for name in ("reference", "predicted"))
        return comparable(reference, predicted)

    @property
    def positives(self) -> Array:
        self.labels()
        return self.target.responses

    def outcomes(self, name: str, positive: Label | None) -> tuple[Array, Array]:
        """Which rows a share counts, and which rows are right."""
        reference, predicted = self.labels()
        positive = str(positive) if reference.dtype.kind == "U" else positive
        if name == "accuracy":
            right = self.predictions.get("correct", reference == predicted)
            return np.ones(len(reference), dtype=bool), np.asarray(right)
        member = reference == positive
        return member == (name == "sensitivity"), member == (predicted == positive)

    @cached_property
    def groups(self) -> dict[Hashable, Array]:
        if self.by is None:
            return {"all": np.arange(len(self.specimens))}
        column = pd.Series(self.predictions[self.by].values)
        return dict(column.groupby(column, dropna=False).indices)

    @cached_property
    def table(self) -> pd.DataFrame:
        records = []
        for group, rows in self.groups.items():
            for column, name in enumerate(self.target.names):
                figures = (
                    self.of_values(rows, column) if self.target.classes is None else self.of_classes(rows)
                )
                records.append({self.by or "group": group, "target": name} | figures)
        index = [
            *([self.by] if self.by else []),
            *(["target"] if len(self.target.names) > 1 or not self.by else []),
        ]
        table = pd.DataFrame(records).set_index(index)
        return table.drop(columns=[name for name in ("group", "target") if name in table])

    def counts(self, rows: Array) -> dict[str, float]:
        return {"n": len(rows), "n_specimens": len(np.unique(self.specimens[rows]))}

    def of_values(self, rows: Array, column: int) -> dict[str, float]:
        def values(name: str) -> Array:
            return self.predictions[name].values.reshape(len(self.specimens), -1)[rows, column]

        rows = rows[np.isfinite(values("reference") + values("predicted"))]  # other targets may have more
        if not len(rows):
            return self.counts(rows)
        reference = values("reference")
        figures = self.counts(rows) | regression_figures(reference, values("predicted"))
        if "lower" in self.predictions:
            figures["coverage"] = share((values("lower") <= reference) & (reference <= values("upper")))
        return figures

    def of_classes(self, rows: Array) -> dict[str, float]:
        names = SHARES if len(self.positives) == 1 else SHARES[:1]
        shares = {name: self.share(name, self.positives[0], rows) for name in names}
        right = pd.Series(self.outcomes("accuracy", None)[1][rows])
        return (
            self.counts(rows)
            | shares
            | {"balanced_accuracy": right.groupby(self.labels()[0][rows]).mean().mean()}
        )

    def share(self, name: str, positive: Label | None, rows: Array) -> float:
        counted, right = self.outcomes(name, positive)
        return share(right[rows][counted[rows]])

    def figure(self, name: str) -> Figure:
        if name not in self.table:
            raise NirxError(f"This evaluation has no {name}. It has {', '.join(self.table)}.")
        column = self.table[name]
        return column.to_xarray() if self.by or len(column) > 1 else column.item()

    def class_figure(self, name: str) -> Figure:
        if len(self.positives) == 1:
            return self.figure(name)
        shares = [
            [self.share(name, label, rows) for label in self.positives] for rows in self.groups.values()
        ]
        result = xr.DataArray(
            shares,
            [
                (self.by or "group", list(self.groups)),
                ("positive" if self.by == "class" else "class", self.positives),
            ],
            name=name,
        )
        return result if self.by else result.isel(group=0, drop=True)

    def to_dataframe(self) -> pd.DataFrame:
        """The figures, with a row for each group and target."""
        return self.table.copy()

    def facts(self, error: str = "RMSEP") -> dict[str, object]:
        """The figures of one target over all rows, for a summary."""
        facts: dict[str, object]
        if self.target.classes is None:
            labels = LABELS | {"rmsep": error}
            facts = {label: self.figure(name) for name, label in labels.items() if name in self.table}
            facts |= {LABELS["coverage"]: f"{self.coverage:.1%}"} if "coverage" in self.table else {}
            if unit := self.target.unit(self.target.names[0]):
                facts |= {labels[name]: amount(self.table[name].item(), unit) for name in IN_UNITS}
            return facts | {"Williams' verdict": self.verdict}
        facts = {"positive class": self.positives[0]} if len(self.positives) == 1 else {}
        for name in filter(self.table.columns.__contains__, SHARES):
            low, high = self.interval(name)
            facts[name] = f"{self.figure(name):.3f} (95% interval {low:.3f} to {high:.3f})"
        facts["mean of the classes' accuracies"] = f"{self.balanced_accuracy:.3f}"
        return facts

    def headlines(self, error: str) -> list[str]:
        """The figures that matter most, for each target."""
        if self.target.classes is not None:
            return [f"accuracy {self.facts()['accuracy']}"]
        lines = []
        for name, (_, row) in zip(self.target.names, self.table.iterrows()):
            covered = f", {row['coverage']:.0%} inside their 95% interval" if "coverage" in row else ""
            lines.append(
                f"{error} {amount(row['rmsep'], self.target.unit(name))}, R² {row['r2']:.3f}{covered}"
            )
        return lines

    @property
    def counted(self) -> str:
        return f"{counted(len(self.specimens), 'spectrum')} of {counted(len(np.unique(self.specimens)), 'specimen')}"

    def summary(self) -> Summary:
        facts = {
            "spectra": f"{len(self.specimens)}, of {counted(len(np.unique(self.specimens)), 'specimen')}"
        }
        if "outlier" in self.predictions:
            facts["flagged as outliers"] = str(int(self.predictions["outlier"].sum()))
        title = f"{self.title} for {self.target}"
        if self.by or len(self.table) > 1:
            facts |= {
                f"unit of {name}": unit for name, unit in self.target.units if name in self.target.names
            }
            return Summary(title, facts, self.table, self.notes)
        table = None if self.target.classes is None else self.confusion.to_pandas()
        return Summary(title, facts | self.facts(), table, self.notes)  # type: ignore[arg-type]


def share(right: Array) -> float:
    return float(right.mean()) if len(right) else np.nan
