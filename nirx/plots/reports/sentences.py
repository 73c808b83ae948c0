"""What each number and picture of a report means, for a reader who is no chemometrician."""

from collections.abc import Iterator

from nirx.core.units import amount
from nirx.models.evaluation import Evaluation
from nirx.models.held_out import CrossValidation
from nirx.models.verdicts import williams

# The views that a report shows, in order.
CAPTIONS = {
    "predicted": "Predicted against reference values. The nearer to the dashed line, the better.",
    "residuals": "Reference minus predicted. The points should scatter around zero, with no trend or curve.",
    "confusion": "How many spectra of each class were given each class. Those on the diagonal are right.",
    "response": "How firmly each spectrum was given its class. A ring marks a wrong one.",
    "distances": "Each spectrum's distance to the classes. A class accepts what lies below 1.",
    "rmsecv": "The cross-validated error for each number of components. The ring marks the number in use.",
    "influence": "Each spectrum's distance within the model (T²) and to it (Q). Beyond a dashed line it is unusual.",
    "coefficients": "The weight of each channel in the prediction.",
    "relevance": "How much each band matters to the model; 1 is the average.",
    "scores": "The calibration spectra in the model's first components. Similar spectra lie close together.",
    "loadings": "The spectral shape of each of the first components.",
    "reference": "How the calibration's reference values are spread. The model holds only where there are some.",
    "spectra": "The calibration spectra after the preprocessing.",
}
OF_A_PRODUCT = ("predicted", "confusion", "distances", "rmsecv", "influence")  # it has several models to show


def key_figures(evaluation: Evaluation, target: str) -> Iterator[tuple[str, str, str]]:
    """The three that matter most: the name, the value and the meaning of each."""
    row = evaluation.table.loc[target] if len(evaluation.table) > 1 else evaluation.table.iloc[0]
    is_test = not isinstance(evaluation, CrossValidation)
    judged = f"{row['n_specimens']:.0f} " + (
        "test specimens" if is_test else "specimens, each held out in turn"
    )
    if evaluation.target.classes is not None:
        low, high = evaluation.interval()
        yield (
            "accuracy",
            f"{row['accuracy']:.1%}",
            f"The share of spectra given the right class, for {judged}.",
        )
        yield (
            "its 95% interval",
            f"{low:.1%} to {high:.1%}",
            "How sure that share is, with so many specimens.",
        )
        yield (
            "mean of the classes",
            f"{row['balanced_accuracy']:.1%}",
            "The accuracy if every class counts alike.",
        )
        return
    unit, side = evaluation.target.unit(target), "low" if row["bias"] > 0 else "high"
    yield "RMSEP" if is_test else "RMSECV", amount(row["rmsep"], unit), f"The typical error, for {judged}."
    yield "bias", amount(row["bias"], unit), f"On average the predictions are this much too {side}."
    yield (
        "R²",
        f"{row['r2']:.3f}",
        f"The share of the variation explained. By rule of thumb: {williams(row['r2'])}.",
    )
