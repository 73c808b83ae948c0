"""What the searches found: bands, pretreatments, and the settings of an LS-SVM."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from holoviews import Element

from nirx.core.axes import Axis
from nirx.methods import AveragedModel, GPModel, LocalModel, LSSVMModel
from nirx.models.model import inside
from nirx.numerics.arrays import Array
from nirx.plots import arrays, marks, models
from nirx.plots.charts import Chart
from nirx.plots.colors import GREY, Color, Coloring, Columns, span
from nirx.plots.dispatch import Drawing, draws, pick
from nirx.plots.spectra import AXIS_LABELS, Ranges, along_axis, spectra, worded
from nirx.selection.ica import ICA
from nirx.selection.intervals import IntervalSearch
from nirx.selection.optimize import Optimization
from nirx.selection.windows import MovingWindow

COLOR_RANGE = 3  # times the least error; the hopeless corners of a surface would flatten its valley


@models.views_of.register
def lssvm_views(model: LSSVMModel) -> dict[str, Drawing]:
    return ({} if inside(model).fit.search is None else {"surface": surface}) | models.common_views(model)


def surface(model: LSSVMModel) -> list[Chart]:
    """The search's error over the settings that it varied, with the finer search on top."""
    varied = [name for name in ("gamma", "sigma2") if model.surface.sizes.get(name, 1) > 1] or ["gamma"]
    grids = [grid for grid in (model.surface, model.fine_surface) if grid is not None]
    grids = [grid.squeeze([dim for dim in grid.dims if dim not in varied], drop=True) for grid in grids]
    names = [f"log₁₀ {name}" for name in varied]
    chosen = np.log10([getattr(model, name) for name in varied])
    least = min(float(grid.min()) for grid in grids)
    title = f"Search: best RMSECV {least:.3g}"
    if len(varied) == 1:
        errors = xr.concat(grids, varied[0]).sortby(varied[0])
        (chart,) = arrays.curves(errors.assign_coords({varied[0]: np.log10(errors[varied[0]].values)}))
        chart.layers += marks.rings(chosen[0], least, "")
        return [replace(chart, title=title, xlabel=names[0])]
    layers: list[Element] = []
    limits = span(np.array([least, min(float(grids[0].max()), COLOR_RANGE * least)]))
    for grid in (grid for grid in grids if min(grid.shape) > 1):
        x, y = (np.log10(grid[name].values) for name in varied)
        values = grid.transpose("sigma2", "gamma").values
        layers.append(
            marks.cells(x, y, values, (names[0], names[1], "RMSECV"), clim=limits, colorbar=not layers)
        )
    layers += marks.rings(chosen[0], chosen[1], "")
    return [Chart(title, names[0], names[1], layers, {"padding": 0, "show_grid": False})]


@draws(MovingWindow)
def moving_window(
    search: MovingWindow, bands: Ranges | None = None, assignments: bool = False
) -> list[Chart]:
    """The error of each window. The default bands are shaded, unless others are given."""
    (chart,) = spectra(search.rmse, None, search.default_bands if bands is None else bands, assignments)
    title = f"Windows of {search.step.width} channels, for {search.training.target}"
    options = chart.options | {"xlim": span(search.axis.values)}
    return [replace(chart, title=title, ylabel="Calibration RMSE", options=options)]


@draws(IntervalSearch)
def interval_search(
    search: IntervalSearch, bands: Ranges | None = None, assignments: bool = False
) -> list[Chart]:
    """A bar for each interval alone, under the mean spectrum. The chosen bands are shaded."""
    errors, axis, name = search.intervals, search.axis, worded(search.intervals.name)
    low, high, top = (
        errors["low"].values,
        errors["high"].values,
        max(float(errors.max()), search.full_spectrum),
    )
    half = np.median(np.diff(axis.values)) / 2
    layers = [
        marks.bars(low - half, high + half, errors.values, {"from": low, "to": high, name: errors.values}),
        marks.curve(
            span(axis.values), [search.full_spectrum] * 2, "full spectrum", "black", line_dash="dashed"
        ),
        marks.curve(*scaled(search.spectrum, axis, top), "mean spectrum", GREY),
    ]
    chart = Chart(f"Each interval alone, for {search.training.target}", AXIS_LABELS[axis.name], name, layers)
    return [along_axis(chart, axis, (0, top), search.bands() if bands is None else bands, assignments)]


def scaled(spectrum: Array, axis: Axis, top: float) -> tuple[Array, Array]:
    """A spectrum stretched from 0 to `top`, and broken at the gaps of its axis."""
    low, high = span(spectrum)
    gaps = [part.start for part in axis.segments[1:]]
    return np.insert(axis.values, gaps, np.nan), np.insert(
        top * (spectrum - low) / (high - low), gaps, np.nan
    )


@draws(ICA)
def ica(result: ICA, kind: str | None = None, **options: object) -> list[Chart]:
    return pick(result, {"components": ica_components, "scores": ica_scores}, kind, ["components"], options)


def ica_components(result: ICA, bands: Ranges | None = None, assignments: bool = False) -> list[Chart]:
    (chart,) = spectra(result.components, None, result.bands() if bands is None else bands, assignments)
    return [replace(chart, title="Independent components", ylabel="Component (unit variance)")]


def ica_scores(result: ICA, color: Color = None, components: Sequence[int] | None = None) -> list[Chart]:
    coloring = Coloring.of(color, arrays.columns_of(result.scores))
    return [arrays.score_chart(result.scores, coloring, components, result.explained_variance.values)]


@draws(Optimization)
def optimization(result: Optimization) -> list[Chart]:
    """Every candidate, on the line of its pretreatment. The best pretreatment is at the top."""
    table = result.table
    error = "rmsecv" if result.best.classes is None else "error_rate"
    x, (y, labels) = table[error].to_numpy(float), pd.factorize(table["pretreatment"])
    layers = marks.points(x, y, (worded(error), ""), described(table, error)) + marks.rings(x[0], y[0], "")
    options = marks.ticks(labels, "y", longest=44) | {"invert_yaxis": True}
    return [Chart("The search's own scores", worded(error), "Pretreatment", layers, options)]


@models.views_of.register
def averaged_views(model: AveragedModel) -> dict[str, Drawing]:
    bands: dict[str, Drawing] = {} if model.predictor.relevance is None else {"relevance": relevance}
    return {"leaderboard": leaderboard} | bands | models.common_views(model)


@models.views_of.register
def process_views(model: GPModel) -> dict[str, Drawing]:
    return {"relevance": relevance} | models.common_views(model)


def relevance(
    model: GPModel | AveragedModel, bands: Ranges | None = None, assignments: bool = False
) -> list[Chart]:
    return models.over_axis(model.relevance, "Which bands matter: 1 is the mean", 1, bands, assignments)


@models.views_of.register
def local_views(model: LocalModel) -> dict[str, Drawing]:
    return ({} if inside(model).fit.search is None else {"search": neighbours}) | models.common_views(model)


def neighbours(model: LocalModel) -> list[Chart]:
    """The error for each number of neighbours, with a line for each range of ranks."""
    (chart,) = arrays.curves(
        model.surface.assign_coords(ranks="ranks " + model.surface["ranks"].astype(object))
    )
    chart.layers += marks.rings(model.neighbours, float(model.surface.min()), "")
    return [
        replace(
            chart,
            title="Search: {} neighbours, ranks {}-{}".format(model.neighbours, *model.ranks),
            xlabel="Neighbours",
        )
    ]


def leaderboard(model: AveragedModel) -> list[Chart]:
    """The candidates from best to worst. The ringed ones are averaged."""
    table = model.leaderboard
    families = Coloring("family", table["model"].str.split(",").str[0].to_numpy(str))
    notes = described(table, "rmsecv")
    layers = marks.points(
        table.index.to_numpy(), table["rmsecv"].to_numpy(), ("place", "RMSECV"), notes, families
    )
    layers += marks.rings(
        table.index[table["used"]].to_numpy(), table["rmsecv"][table["used"]].to_numpy(), ""
    )
    return [Chart(f"Own scores: {table['used'].sum()} are averaged", "Candidate", "RMSECV", layers)]


def described(table: pd.DataFrame, error: str) -> Columns:
    """What hover says of a candidate besides its error."""
    return {str(name): table[name].to_numpy() for name in table if name != error}
