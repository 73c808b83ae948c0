"""Predictions against reference values, and cross-validation curves."""

from dataclasses import replace

import holoviews as hv
import numpy as np
import xarray as xr

from nirx.core.errors import check_choice
from nirx.core.samples import ids_of
from nirx.core.units import amount, with_unit
from nirx.models.evaluation import Evaluation
from nirx.models.held_out import CrossValidation
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import rms
from nirx.plots import arrays, marks
from nirx.plots.charts import Chart
from nirx.plots.colors import DARK, Color, Coloring, Columns, span
from nirx.plots.dispatch import Drawing, draws, pick
from nirx.plots.spectra import identity
from nirx.plots.text import short

MOST_NAMED = 8


@draws(Evaluation)
def any_evaluation(evaluation: Evaluation, kind: str | None = None, **options: object) -> list[Chart]:
    views = views_of(evaluation)
    usual = [name for name in views if name in ("rmsecv", "predicted", "confusion")]
    return pick(evaluation, views, kind, usual, options)


def views_of(evaluation: Evaluation) -> dict[str, Drawing]:
    has_curves = isinstance(evaluation, CrossValidation) and evaluation.curves is not None
    views: dict[str, Drawing] = {"rmsecv": rank_curve} if has_curves else {}
    if evaluation.target.classes is None:
        return views | {"predicted": predicted, "residuals": residuals}
    views["confusion"] = confusion
    return views | ({"response": response} if "response" in evaluation.predictions else {})


def by_target(evaluation: Evaluation, target: str | None) -> dict[str, Columns]:
    """For each target, or the one asked for, what is known of each row."""
    names, table = evaluation.target.names, evaluation.predictions
    if target is not None:
        check_choice("target", target, names)
    tables = {
        name: table.isel(target=place) if "target" in table.dims else table
        for place, name in enumerate(names)
        if target in (None, name)
    }
    measured = {name: table.isel(sample=table["reference"].notnull()) for name, table in tables.items()}
    return {name: arrays.columns_of(table) for name, table in measured.items() if table.sizes["sample"]}


def coloring_of(evaluation: Evaluation, color: Color, columns: Columns) -> Coloring | None:
    if color is None and evaluation.by is not None:
        return Coloring(evaluation.by, columns[evaluation.by], as_classes=True)
    return Coloring.of(color, columns)


def predicted(evaluation: Evaluation, color: Color = None, target: str | None = None) -> list[Chart]:
    error = "RMSECV" if isinstance(evaluation, CrossValidation) else "RMSEP"
    error = "RMSEC" if evaluation.title == "Calibration fit" else error
    charts = []
    for name, columns in by_target(evaluation, target).items():
        x, y, label = columns["reference"], columns["predicted"], evaluation.target.label(name)
        names, figure = (
            (f"Reference {label}", f"Predicted {label}"),
            amount(rms(x - y), evaluation.target.unit(name), 3),
        )
        ends = span(np.concatenate([x, y]))
        layers = marks.points(x, y, names, identity(columns), coloring_of(evaluation, color, columns))
        layers += [marks.curve(ends, ends, color=DARK, line_dash="dashed", line_width=1)]
        layers += arrays.flagged(x, y, {"outlier": columns["outlier"]} if "outlier" in columns else {})
        charts.append(
            Chart(f"{evaluation.title}: {error} {figure}", *names, layers + suspects(x, y, columns))
        )
    return charts


def residuals(evaluation: Evaluation, color: Color = None, target: str | None = None) -> list[Chart]:
    charts = []
    for name, columns in by_target(evaluation, target).items():
        x, y = columns["predicted"], columns["reference"] - columns["predicted"]
        unit = evaluation.target.unit(name)
        names = f"Predicted {evaluation.target.label(name)}", with_unit("Reference − predicted", unit)
        layers = marks.points(x, y, names, identity(columns), coloring_of(evaluation, color, columns))
        layers += [marks.rule(0), *suspects(x, y, columns)]
        charts.append(Chart(f"Residuals: bias {amount(y.mean(), unit, 2)}", *names, layers))
    return charts


def suspects(x: Array, y: Array, columns: Columns) -> list[hv.Element]:
    """Marked, and the first few named."""
    if (
        "suspect" not in columns
        or columns["suspect"].dtype != bool
        or not len(rows := np.flatnonzero(columns["suspect"]))
    ):
        return []
    names, first = np.unique(ids_of(columns)[rows], return_index=True)
    texts, named = [f"   {short(name, 14)}" for name in names[:MOST_NAMED]], rows[first[:MOST_NAMED]]
    words = marks.words(x[named], y[named], texts, size=8, text_align="left")
    return [*marks.rings(x[rows], y[rows], "suspect", "diamond", DARK), words]


def confusion(evaluation: Evaluation) -> list[Chart]:
    counts, accuracy = evaluation.confusion, np.atleast_1d(evaluation.accuracy)
    if evaluation.by is None:
        parts = {evaluation.title: counts}
    else:
        parts = {f"{evaluation.by} {group}": table for group, table in zip(evaluation.groups, counts)}
    return [
        replace(arrays.confusion(table)[0], title=f"{title}: {share:.1%} right")
        for (title, table), share in zip(parts.items(), accuracy)
    ]


def response(evaluation: Evaluation, color: Color = None) -> list[Chart]:
    """How firmly each spectrum was given its class, in the order of the reference classes."""
    columns = arrays.columns_of(evaluation.predictions)
    reference, chosen = evaluation.labels()
    x = np.argsort(np.argsort(reference, kind="stable")) + 1
    y, wrong = columns["response"], ~evaluation.outcomes("accuracy", None)[1]
    coloring = Coloring.of(color, columns) or Coloring(str(evaluation.target), reference, as_classes=True)
    name, has_limit = "Largest response", True
    if "correct" in columns:  # SIMCA, which accepts what is above 0
        name = "1 − distance to the nearest class"
    elif has_limit := evaluation.target.is_binary:
        name = f"Response for {evaluation.target.responses[0]}"
    layers = marks.points(x, y, ("", name), identity(columns) | {"predicted": chosen}, coloring)
    layers += marks.rings(x[wrong], y[wrong], "wrong class")
    layers += [marks.rule(evaluation.threshold)] if has_limit else []
    return [Chart("Response", "Spectra, in order of class", name, layers)]


def rank_curve(cv: CrossValidation, target: str | None = None) -> list[Chart]:
    """The held-out error for each number of components, with the chosen one ringed."""
    errors = cv.rmsecv if cv.target.classes is None else cv.error_rate
    if cv.curves is not None and cv.target.decision == "lda":
        errors = cv.balanced_error_rate
    ranks = xr.DataArray(cv.n_components)
    assert isinstance(errors, xr.DataArray)
    if target is not None:
        check_choice("target", target, cv.target.names)
        if "target" in errors.dims:
            errors = errors.sel(target=target, drop=True)
        ranks = ranks.sel(target=target, drop=True) if ranks.dims else ranks
    (chart,) = arrays.curves(errors)
    chosen = np.atleast_1d(errors.sel(component=ranks).values)
    chart.layers += marks.rings(np.broadcast_to(ranks.values, len(chosen)), chosen, "")
    units = {cv.target.unit(name) for name in cv.target.names if target in (None, name)}
    label = with_unit(chart.ylabel, units.pop() if len(units) == 1 else "")
    title = f"{chart.ylabel} by rank: {', '.join(map(str, ranks.values.flat))} chosen"
    highest = float(errors.max()) or 1
    options = chart.options | {"ylim": (-0.04 * highest, 1.06 * highest)}
    return [replace(chart, title=title, xlabel="Components", ylabel=label, options=options)]
