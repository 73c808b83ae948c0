"""Messages for someone who knows no Python: a remedy names its control, or is left out."""

import panel as pn

from nirx.apps.step import Step
from nirx.core.errors import Remedy

# The controls whose names are not those of the arguments and verbs that they stand for.
STANDS_FOR = {
    "select_bands": "bands",
    "savgol": "filter",
    "deriv": "filter",
    "snv": "scatter",
    "msc": "scatter",
    "test_size": "test_percent",
    "hidden": "neurons",
    "simca": "model",
    "pls": "model",
    "calibrate": "model",
    "isel": "part",
    "load_model": "saved",
}
BY_HAND = {"exclude": "Scan it again."}  # what is left of a remedy where there is no control


def wording(remedy: Remedy, steps: list[Step], current: Step) -> str:
    """The remedy with its control, by preference one of the open step. Without a control, it is no way out."""
    if remedy.name is None:
        return str(remedy)
    name = STANDS_FOR.get(remedy.name, remedy.name)
    for step in [current] if current.stands_alone else [current, *steps]:
        if step is not current and step.stands_alone and name not in step.controls:
            continue  # its options are for other spectra
        if label := step.label(name):
            place = "" if step is current else f" in the step “{step.title}”"
            is_typed = isinstance(step.controls.get(name), pn.widgets.TextInput) and any(remedy.values)
            example = f", such as {' or '.join(map(str, remedy.values))}" if is_typed else ""
            return f"{remedy.action} with {label}{place}{example}."
    return BY_HAND.get(name, "")
