"""T² and Q charts: whether a process still looks as it did in normal operation."""

from itertools import pairwise
from numbers import Real

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, Remedy, counted
from nirx.core.records import frozen
from nirx.core.results import Result, Summary, show, simulation_attrs
from nirx.core.rows import Rows
from nirx.core.samples import codes, ids_of
from nirx.models.contributions import Distance
from nirx.models.fitted import Fitted
from nirx.models.model import Model, inside
from nirx.models.transferred import limits_for
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.excursions import Rules
from nirx.validation.baseline import Baseline
from nirx.validation.occasions import occasions_of

STATISTICS: dict[Distance, str] = {"t2": "T²", "q": "Q"}
LEAST_SERIES = 5  # scans in order
LEAST_POINTS = 100  # shorter charts get the limits of this many, which so hold still while a run begins


@frozen
class ProcessChart(Result):
    """`values` has `t2`, `q` and `alarm` for each point, in order, under the label of its first scan.

    `rules` has, for "t2" and "q", the 99% limit `warning`, the `action` limit, and the length of the `run`
    beyond the first that is an alarm.
    """

    values: xr.Dataset
    rules: dict[Distance, Rules]
    alpha: float
    order: str | None
    model: Model
    spectra: xr.DataArray  # in order
    points: Array  # the point of each scan
    notes: tuple[str, ...] = ()

    @property
    def alarms(self) -> xr.Dataset:
        """The points that raised an alarm."""
        return self.values.isel(sample=self.values["alarm"].values != "")

    @property
    def in_control(self) -> bool:
        """Whether no point raised an alarm."""
        return not self.alarms.sizes["sample"]

    @property
    def episodes(self) -> pd.DataFrame:
        """A row for each unbroken stretch of alarms: its ends, its length, and its first alarm."""
        alarm, when = self.values["alarm"].values, self.values[self.order or "sample"].variable.data
        first, after = np.flatnonzero(np.diff(alarm != "", prepend=False, append=False)).reshape(-1, 2).T
        table = {"from": when[first], "to": when[after - 1], "points": after - first, "alarm": alarm[first]}
        return pd.DataFrame(table, pd.RangeIndex(1, len(first) + 1, name="episode"))

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each point, with its limits and any alarm."""
        limits = {
            f"{name}_{limit}": getattr(rules, limit)
            for name, rules in self.rules.items()
            for limit in ("warning", "action")
        }
        return self.values.to_dataframe().assign(**limits)

    def summary(self) -> Summary:
        count, episodes = self.values.sizes["sample"], self.episodes
        alarms = (
            f"alarms at {counted(episodes['points'].sum(), 'point')}, in {counted(len(episodes), 'episode')}"
        )
        facts = {
            "state": "in control" if self.in_control else alarms,
            "points": f"{count}, from {counted(len(self.points), 'scan')}",
        }
        for name, rules in self.rules.items():
            share = (self.values[name].values > rules.warning).mean()
            facts[STATISTICS[name]] = (
                f"{share:.1%} beyond the 99% limit of {show(rules.warning)}; "
                f"an alarm is {rules.run} in a row, or one beyond {show(rules.action)}"
            )
        facts["chance of any false alarm"] = f"at most {100 * self.alpha:g}%"
        return Summary("Control chart of T² and Q", facts, None if self.in_control else episodes, self.notes)


def describes_normal(model: Fitted) -> bool:
    """Whether it is a model of one kind of spectra, and predicts nothing else."""
    return not model.target.names or (not model.method.discriminates and model.training.n_classes == 1)


def check_one_series(times: Array, order: str) -> None:
    """Sorted together, batches that each count from 0 would break each other's runs."""
    series = np.split(times, np.flatnonzero(times[1:] < times[:-1]) + 1)
    spans = sorted((one[0], one[-1]) for one in series if len(one) >= LEAST_SERIES)
    is_ordered = len(times) >= LEAST_SERIES * len(series)  # shuffled rows are one series
    if is_ordered and any(later[0] < earlier[1] for earlier, later in pairwise(spans)):
        raise NirxError(
            f"The scans are {len(series)} series that overlap in {order!r}, as batches with their own clocks do. "
            "Chart each by itself; or, if they are one process, sort them first."
        )


def process_chart(model: Model, spectra: xr.DataArray, order: str | None, alpha: float) -> ProcessChart:
    """Of spectra that are in order. A point is a mean of scans, which scatters no more than one scan."""
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise NirxError(
            f"alpha={alpha!r} is not a chance between 0 and 1.", Remedy("Give one", "alpha", (0.05,))
        )
    fitted, rows = inside(model), Rows(spectra)
    found, limits, columns = fitted.assess(rows), limits_for(fitted, spectra), rows.columns()
    points = occasions_of(columns, codes(ids_of(columns)), order)
    normal, n_points = Baseline.of(fitted, order), max(points.max() + 1, LEAST_POINTS)
    values, rules = {}, {}
    for name in STATISTICS:
        values[name] = groups.means(getattr(found, name), points)
        known = getattr(normal.held_out, name), normal.n, normal.stride, getattr(limits, name)
        rules[name] = Rules.of(*known, n_points, alpha / len(STATISTICS))
    variables = values | {"alarm": alarm_texts(values, rules), "scans": np.bincount(points)}
    coords = rows.coords.to_dataset().isel(sample=groups.first_rows(points), missing_dims="ignore")
    table = coords.drop_vars(variables, errors="ignore").assign(
        {name: ("sample", column) for name, column in variables.items()}
    )
    simulated = fitted.notes_on(spectra)
    table.attrs = simulation_attrs(bool(simulated))
    return ProcessChart(table, rules, alpha, order, model, spectra, points, (*normal.notes, *simulated))


def alarm_texts(values: dict[Distance, Array], rules: dict[Distance, Rules]) -> Array:
    """For each point, the graver rule that each statistic breaks, or an empty text."""
    texts = []
    for name, label in STATISTICS.items():
        wordings = f"{label} beyond its action limit", f"{label} stays beyond its 99% limit"
        texts.append(np.select(rules[name].broken(values[name]), wordings, ""))
    return np.strings.strip(texts[0] + "; " + texts[1], "; ")
