"""Evidence about a model: validation, comparison, permutation test, control chart and transfer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nirx.core.errors import counted
from nirx.models.permutation import PermutationTest
from nirx.plots import arrays, evaluations, marks
from nirx.plots.charts import Chart
from nirx.plots.colors import BLUE, ORANGE, RED, Color, Coloring
from nirx.plots.dispatch import draws, pick
from nirx.plots.spectra import Ranges, identity, spectra, worded
from nirx.transfer import Transfer
from nirx.validation.checks import Validation
from nirx.validation.comparison import Comparison
from nirx.validation.control import ControlChart


@draws(Validation)
def validation(result: Validation, kind: str | None = None, **options: object) -> list[Chart]:
    """The views of its evaluation, under a title that counts the checks."""
    views = evaluations.views_of(result.evaluation)
    evaluation = replace(
        result.evaluation, title=f"Passed {result.table['passed'].sum()} of {len(result.table)} checks"
    )
    return pick(evaluation, views, kind, list(views), options)


@draws(Comparison)
def comparison(result: Comparison) -> list[Chart]:
    """Each model's error, best first, coloured by whether it is clearly worse than the best."""
    table = result.table
    name = "rmsep" if "rmsep" in table else "accuracy"
    notes = {"model": table.index.to_numpy(), "p": table["p_value"].to_numpy()}
    coloring = Coloring("verdict", table["verdict"].to_numpy())
    x, y = table[name].to_numpy(float), np.arange(len(table))
    layers = [marks.segments(0 * x, y, x, y), *marks.points(x, y, (worded(name), ""), notes, coloring)]
    options = marks.ticks(table.index, "y", longest=44) | {
        "invert_yaxis": True,
        "xlim": (0, 1.08 * x.max() or 1),
    }
    return [Chart("Comparison on the same specimens", worded(name), "Model", layers, options)]


@draws(PermutationTest)
def permutation_test(result: PermutationTest) -> list[Chart]:
    shuffles = marks.histogram(result.shuffled.values)
    top = shuffles.range("y1")[1]
    layers = [shuffles, marks.curve([result.error] * 2, [0, top], "the model", RED, line_width=2.5)]
    title = f"{counted(result.shuffled.size, 'shuffle')} of the reference values: p = {result.p_value:.2g}"
    return [Chart(title, worded(result.shuffled.name), "Shuffles", layers, {"ylim": (0, 1.05 * top)})]


@draws(ControlChart)
def control_chart(result: ControlChart, color: Color = None) -> list[Chart]:
    """The points are evenly spaced, as the rules count them, whatever the time between them."""
    columns, y = arrays.columns_of(result.values), result.values.values
    x, order, name = np.arange(len(y)), result.order or "sample", str(result.values.attrs["long_name"])
    labels = columns[order]
    labels = pd.Series(labels).dt.floor("s").astype(str).to_numpy() if labels.dtype.kind == "M" else labels
    notes = identity(columns) | {order: labels, "alarm": columns["alarm"]}
    layers = [marks.curve(x, y, color=BLUE, line_width=0.7), marks.rule(result.centre, dash="solid")]
    edges = (x[:, None] + [-0.5, 0.5]).ravel()
    for limit, shade in (("warning", ORANGE), ("action", RED)):
        steps = np.repeat(columns[limit], 2)
        both = result.centre + np.array([*-steps, np.nan, *steps])
        layers.append(
            marks.curve([*edges, np.nan, *edges], both, f"{limit} limits", shade, line_dash="dashed")
        )
    layers += marks.points(x, y, ("", name), notes, Coloring.of(color, columns))
    layers += marks.rings(x[columns["alarm"] != ""], y[columns["alarm"] != ""], "alarm")
    state = (
        "in control" if result.in_control else f"alarms at {result.alarms.size} of {counted(len(y), 'point')}"
    )
    return [Chart(f"Control chart: {state}", order, name, layers, marks.ticks(labels, longest=20, most=12))]


@draws(Transfer)
def transfer(result: Transfer, bands: Ranges | None = None, assignments: bool = False) -> list[Chart]:
    differences = result.differences[["before", "after"]].to_dataarray("stage", name="RMS difference")
    (chart,) = spectra(differences, None, bands, assignments)
    return [replace(chart, title=f"Difference between the instruments, on {len(result.standards)} standards")]
