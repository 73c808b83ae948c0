"""A product, its validation, and a batch against the specification."""

import numpy as np

from nirx.core.errors import NirxError, check_choice
from nirx.core.results import BAD, DOUBTFUL, GOOD
from nirx.laboratory.batch import Batch
from nirx.laboratory.definition import Analyte
from nirx.laboratory.product import Product
from nirx.laboratory.statuses import STATUSES
from nirx.laboratory.validation import ProductValidation
from nirx.models.evaluation import Evaluation
from nirx.plots import evaluations, marks, models
from nirx.plots.charts import Chart
from nirx.plots.colors import BLUE, DARK
from nirx.plots.dispatch import draws

# The colour of each status, and a mark around it, so that it reads in grey too.
LOOKS = dict(
    zip(STATUSES, [(BLUE, None), (GOOD, None), (DOUBTFUL, "circle"), (DARK, "triangle"), (BAD, "square")])
)


def overview(name: str, evaluation: Evaluation) -> list[Chart]:
    if evaluation.target.classes is not None:
        return evaluations.confusion(evaluation)
    return evaluations.predicted(evaluation, target=name)


@draws(Product)
def product(thing: Product) -> list[Chart]:
    """Each model's held-out predictions."""
    shown = thing.models | ({"identity": thing.identity} if thing.identity else {})
    return [chart for name, model in shown.items() for chart in overview(name, models.with_suspects(model))]


@draws(ProductValidation)
def validation(result: ProductValidation) -> list[Chart]:
    return [chart for name, part in result.parts.items() for chart in overview(name, part.evaluation)]


@draws(Batch)
def batch(result: Batch, analyte: str | None = None) -> list[Chart]:
    if not (analytes := {one.name: one for one in result.product.analytes}):
        raise NirxError("This product only identifies, so there are no values to draw. See the table.")
    if analyte is not None:
        check_choice("analyte", analyte, analytes)
    return [against_specification(result, one) for name, one in analytes.items() if analyte in (None, name)]


def against_specification(result: Batch, analyte: Analyte) -> Chart:
    found, names = result.results, result.results["specimen"].values
    y, lower, upper, status = (
        found[analyte.name + end].values for end in ("", "_lower", "_upper", "_status")
    )
    x = np.arange(len(y), dtype=float)
    # One absurd value must not flatten the rest, so it is drawn at the edge.
    assert analyte.model.limits.range is not None
    low, high = analyte.model.limits.range[:, analyte.column]
    shown, *ends = (
        np.clip(values, 1.5 * low - high / 2, 1.5 * high - low / 2) for values in (y, lower, upper)
    )
    layers = [marks.segments(x, ends[0], x, ends[1])]
    for name, (color, marker) in LOOKS.items():
        if (own := status == name).any():
            notes = {
                "specimen": names[own],
                "status": status[own],
                analyte.label: y[own],
                "lower": lower[own],
                "upper": upper[own],
            }
            layers += marks.points(
                x[own], shown[own], ("", ""), notes, color=color, label="" if marker else name
            )
            layers += marks.rings(x[own], shown[own], name, marker, color) if marker else []
    layers += [marks.rule(end, color=BAD) for end in analyte.ends if end is not None]
    title = analyte.name + f": specification {analyte.specification}" * analyte.is_specified
    return Chart(title, "Specimen", analyte.label, layers, marks.ticks(names, most=12))
