"""The T² and Q charts of a process, and the bands behind their alarms."""

from dataclasses import replace

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, Remedy, counted
from nirx.models.contributions import Distance
from nirx.numerics.arrays import Array
from nirx.plots import arrays, marks
from nirx.plots.charts import Chart
from nirx.plots.colors import ORANGE, RED, Color, Coloring
from nirx.plots.dispatch import Drawing, draws, pick
from nirx.plots.spectra import Ranges, identity, spectra
from nirx.plots.timelines import TimeAxis, dots, extremes
from nirx.validation.process import STATISTICS, ProcessChart

MOST_AVERAGED = 1000


@draws(ProcessChart, stacked=True)
def process_chart(result: ProcessChart, kind: str | None = None, **options: object) -> list[Chart]:
    views: dict[str, Drawing] = {"t2": t2, "q": q, "contributions": contributions}
    return pick(result, views, kind, list(STATISTICS), options)


def t2(result: ProcessChart, color: Color = None) -> list[Chart]:
    return [distance(result, "t2", color)]


def q(result: ProcessChart, color: Color = None) -> list[Chart]:
    return [distance(result, "q", color)]


def raised_by(result: ProcessChart, name: Distance) -> Array:
    return np.logical_or(*result.rules[name].broken(result.values[name].values))


def distance(result: ProcessChart, name: Distance, color: Color) -> Chart:
    """On a logarithmic scale, so that a large fault leaves the limits and the normal points in sight."""
    columns, rules, label = arrays.columns_of(result.values), result.rules[name], STATISTICS[name]
    axis, coloring = TimeAxis(result.values, columns, result.order), Coloring.of(color, columns)
    is_alarm, rows = raised_by(result, name), extremes(columns[name])
    x, y = axis.x[rows], np.maximum(columns[name][rows], rules.warning * 1e-6)
    layers = [marks.curve(x, y, line_width=0.7)]
    notes = identity(columns, rows) | {"alarm": columns["alarm"][rows]}
    layers += dots(
        axis, x, y, label, notes, coloring and coloring.take(rows), [(is_alarm[rows], "alarm", RED)]
    )
    for limit, text, shade in ((rules.warning, "99% limit", ORANGE), (rules.action, "action limit", RED)):
        layers.append(marks.curve(x[[0, -1]], [limit, limit], text, shade))
    state = (
        f"alarms at {is_alarm.sum()} of {counted(len(is_alarm), 'point')}" if is_alarm.any() else "in control"
    )
    ends = y.min() / 1.5, max(y.max(), rules.action) * 1.5
    options = {"logy": True, "ylim": (float(min(ends[0], rules.warning / 2)), float(ends[1]))}
    return Chart(f"{label}: {state}", axis.label, label, layers, options)


def contributions(
    result: ProcessChart, episode: int | None = None, bands: Ranges | None = None, assignments: bool = False
) -> list[Chart]:
    """For each statistic that raised alarms: the mean contributions of those, and of the points within limits."""
    if result.in_control:
        raise NirxError(
            "No point raised an alarm.",
            Remedy("See the bands of any scan", verb="model.contributions(scans)"),
        )
    chosen, charts = np.ones(result.values.sizes["sample"], bool), []
    if episode is not None:
        if episode not in range(1, len(result.episodes) + 1):
            raise NirxError(
                f"episode={episode!r} must be from 1 to {len(result.episodes)}: see chart.episodes."
            )
        is_alarm = result.values["alarm"].values != ""
        chosen = np.cumsum(is_alarm & np.diff(is_alarm, prepend=False)) == episode
    is_within = np.all(
        [result.values[name].values <= result.rules[name].warning for name in STATISTICS], axis=0
    )
    for name, label in STATISTICS.items():
        if not (raised := raised_by(result, name) & chosen).any():
            continue
        lines = {"alarms": raised} | ({"within limits": is_within} if is_within.any() else {})
        means = xr.concat([mean_contributions(result, name, points) for points in lines.values()], "points")
        (chart,) = spectra(means.assign_coords(points=list(lines)), None, bands, assignments)
        title = f"Bands behind {counted(raised.sum(), label + ' alarm')}"
        charts.append(replace(chart, title=title, ylabel=f"Mean contribution to {label}"))
    return charts


def mean_contributions(result: ProcessChart, name: Distance, points: Array) -> xr.DataArray:
    scans = np.flatnonzero(points[result.points])
    scans = scans[:: -(-len(scans) // MOST_AVERAGED)]
    return result.model.contributions(result.spectra.isel(sample=scans), kind=name).mean("sample")
