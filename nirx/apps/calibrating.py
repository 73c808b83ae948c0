"""The workbench's steps that fit a model for each target, and validate it."""

from typing import Any, ClassVar

import xarray as xr
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import page
from nirx.apps.entries import amount_in
from nirx.apps.jobs import kept_warnings
from nirx.apps.script import Found, Script, Traced, of_target, source
from nirx.apps.step import Step, Waiting
from nirx.apps.steps import Fit, has_classes, tested
from nirx.apps.suspects import doubt
from nirx.apps.targets import ForEachTarget, Switch
from nirx.core.errors import Message, Remedy
from nirx.models.model import inside
from nirx.validation.checks import LEAST_SPECIMENS, false_alarms

ALPHA = 0.05
QUICK = ("pls", "simca")  # the others are too slow to follow every control


class Calibrate(Fit):
    title = "Calibrate"
    hint = "“Automatic” averages PLS and non-linear models over several pretreatments, after your own."
    shows_model = True
    for_identity: ClassVar = {"model": "simca"}

    def __init__(self) -> None:
        super().__init__()
        self.controls["model"].value = "calibrate"
        self.button("calibrate", "Calibrate", color="primary")
        # The last model and what it was made of, so that a change for one target does not cost the others theirs.
        self.kept: tuple[object, xr.DataArray, Traced, list[nirx.NirxWarning]] | None = None

    @property
    def has_work(self) -> bool:
        return self.kept is not None

    def forget(self) -> None:
        self.kept = None

    def fit(self, script: Script, verb: str, options: dict[str, Any]) -> Traced:
        found = script.values
        made_of = verb, source(options), script.suffix, found["target"], found["recipe"]
        if not (self.kept and self.kept[0] == made_of and self.kept[1].identical(found["cal"])):
            if script.pressed != "calibrate" and self["model"] not in QUICK:
                raise Waiting("Press “Calibrate” to fit with the present settings.")
            with kept_warnings() as warned:
                model = super().fit(script, verb, options)
                # The card needs these, and here they show their progress.
                if inside(model.value).method.needs_nesting:
                    model.value.nested.headline()
                model.value.summary()
            self.kept = made_of, found["cal"], model, warned
        self.notes += self.kept[3]
        return self.kept[2]


class Validate(Step):
    title = "Validate"
    hint = "The model meets the test set. Settings that you choose by these figures make them too good."
    is_slow = True  # the intervals may need a nested cross-validation

    def __init__(self) -> None:
        super().__init__(lab_error=widgets.TextInput(label="Laboratory's error"))
        self.has_values, self.has_duplicates = True, False

    def arrange(self) -> None:
        self.show_only(lab_error=self.has_values)
        self.controls["lab_error"].placeholder = "from the duplicates" if self.has_duplicates else "not known"

    def compute(self, script: Script) -> None:
        self.has_values = not has_classes(script.values)
        lab_error = amount_in(self.controls["lab_error"]) if self.has_values else None
        # The report takes these very arguments, so that its verdicts are those on the screen.
        checked: dict[str, object] = {"test": script["test"]} | (
            {"lab_error": lab_error} if lab_error else {}
        )
        script.values["checked"] = checked
        # As in a product's report, the targets share one false-alarm rate.
        shared = {"alpha": ALPHA / count} if (count := len(script.values["suffixes"])) > 1 else {}
        script.let("validation", script["model"].validate(**checked, **shared))
        self.has_duplicates = f"{script.values['target']}_lab_error" in script.values["test"].coords
        script.lines += [
            f"print({script['validation'].evaluation.code})",
            f"print({script['validation'].code})",
        ]

    def view(self, found: Found) -> list[Viewable]:
        validation = found["validation"]
        plot = page.figure(validation.evaluation, "predicted" if self.has_values else "confusion", height=290)
        # Each thing once: the verdict is above, and the checks have the bias, the SEP and the slope.
        figures = validation.evaluation.summary().facts
        others = {name: value for name, value in figures.items() if name not in validation.table.index}
        notes = (false_alarms(ALPHA), *validation.summary().notes[1:])
        card, checks = (
            page.card(validation.evaluation, facts=others),
            page.card(validation, verdict=None, notes=notes),
        )
        return [page.row(plot, card), checks, tested(validation.evaluation)]


class ValidateAll(ForEachTarget):
    """One verdict for all the targets leads the page."""

    def __init__(self, switch: Switch, load: Step) -> None:
        super().__init__(Validate, switch)
        self.load = load

    def compute(self, script: Script) -> None:
        super().compute(script)
        # Warnings on reading, such as of replicates, bear on the verdicts too.
        self.notes += [note for note in self.load.notes if isinstance(note, nirx.NirxWarning)]
        tables = (
            of_target(script.values, target)["validation"].table for target in script.values["suffixes"]
        )
        if (least := min(table.loc["specimens", "value"] for table in tables)) < LEAST_SPECIMENS:
            few = f"The test set has {least:.0f} specimens, and a validation takes {LEAST_SPECIMENS}."
            self.notes.append(Message(few, Remedy("Enlarge it", argument="test_size")))
        if sentence := doubt(script.values):
            self.notes.append(f"{sentence} See the step “Suspects”.")

    def banner(self, found: Found) -> str:
        checked = {target: of_target(found, target)["validation"] for target in found["suffixes"]}
        failed = failed_targets(found)
        if len(checked) == 1:
            return page.verdict(found["validation"].verdict, not failed)
        headline = (
            f"Not validated: {', '.join(failed)} failed." if failed else "Validated: every target passed."
        )
        return page.verdict(
            headline, not failed, *(f"{name}: {one.verdict}" for name, one in checked.items())
        )


def failed_targets(found: Found) -> list[str]:
    return [target for target in found["suffixes"] if not of_target(found, target)["validation"].passed]


def not_validated(found: Found) -> list[str]:
    """A note for the steps that put the models to use, if one is due."""
    failed = ", ".join(failed_targets(found))
    return [f"The validation of {failed} did not pass. See the step “Validate”."] if failed else []
