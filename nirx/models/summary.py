"""What a model's card says of its calibration set."""

import numpy as np

from nirx.core.axes import Axis
from nirx.core.errors import listing
from nirx.core.results import Summary
from nirx.core.steps import describe
from nirx.models.evaluating import left_out
from nirx.models.fitted import Fitted
from nirx.models.overlap import twins_within
from nirx.numerics import grids
from nirx.numerics.arrays import Array

SCALES = {"log": "logarithm", "sqrt": "square root"}
LEADING, MOST_LEADING = 2, 4  # times the mean relevance; bands


def leading_bands(relevance: Array, axis: Axis) -> str:
    """The stretches that stand out, the strongest first."""
    runs = [
        np.add(run, part.start) for part in axis.segments for run in grids.runs(relevance[part] > LEADING)
    ]
    runs.sort(key=lambda run: -relevance[run[0] : run[1] + 1].max())
    bands = ", ".join(
        f"{axis.values[first]:.5g}-{axis.values[last]:.5g}" for first, last in runs[:MOST_LEADING]
    )
    return f"{bands} {axis.unit}".strip() if bands else "none stands out"


def summary(model: Fitted, more: dict[str, object]) -> Summary:
    training, origin, target = model.training, model.training.origin, model.target
    facts: dict[str, object] = {
        "spectra": f"{len(training)}, of {training.samples.n_specimens} specimens",
        "axis": repr(model.chain.end),
        "preprocessing": describe(model.chain.steps),
    }
    if target.classes is not None:
        facts["classes"] = listing(target.classes, most=12) + " (positive)" * target.is_binary
    if transform := model.fit.transform:
        facts["fitted to"] = (
            f"the {SCALES[transform]} of {target}; predictions and errors are in the original units"
        )
    notes = [*model.notes_on(), *origin.notes, *model.log]
    if origin.n_missing:
        notes.append(left_out(origin.n_missing))
    if origin.excluded:
        notes.append(f"Excluded: {listing(label for label, _ in origin.excluded)}.")
    if origin.group is None:
        notes.append(
            "With no group kept together, replicates fall on both sides of a fold: the error may be too good."
        )
    elif (twins := twins_within(training)).any():
        notes.append(
            f"{twins.sum()} spectra ({listing(training.samples['sample'][twins], 3)}) seem to be replicates "
            "under different ids, so the error may be too good. Give each its specimen's name."
        )
    if origin.group not in (None, "specimen"):
        facts["held out together"] = f"{origin.group} ({training.samples.n_groups} groups)"
    return Summary(
        model.method.title + f" for {target}" * bool(target.names), facts | more, None, tuple(notes)
    )
