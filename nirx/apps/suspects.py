"""The workbench's step that looks for wrong laboratory values, before the split can hide one in the test set."""

from collections.abc import Hashable

import pandas as pd
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import page
from nirx.apps.excluding import Exclusions
from nirx.apps.script import Found, Script, of_target
from nirx.apps.step import Step
from nirx.apps.steps import has_classes
from nirx.apps.targets import Switch
from nirx.core.errors import counted
from nirx.core.progress import each

WHAT_TO_DO = (
    "Check each against the laboratory's records. If the sheet is wrong, correct it and drop it again in the step "
    "“Load”: your settings stay. Exclude a specimen only for a cause, as dropping poor fits flatters the validation."
)


class Suspects(Step):
    title = "Suspects"
    hint = "A quick PLS with your preprocessing looks for laboratory values that do not fit their spectra."
    only_drawn = ("doubted", "cause")
    is_slow = True

    def __init__(self, switch: Switch) -> None:
        super().__init__(
            doubted=widgets.MultiSelect(label="Suspect specimens", size=6),
            cause=widgets.TextInput(label="Reason", placeholder="such as: labels mixed up"),
        )
        self.button("exclude_doubted", "Exclude the chosen", self.exclude)
        self.button("restore", "Undo the last exclusion", lambda: self.exclusions.undo())
        self.switch, self.above, self.exclusions = switch, [switch], Exclusions()

    def scans(self) -> dict[str, list[Hashable]]:
        """Those of each suspect specimen."""
        table = all_suspects(self.script.values) if self.script else pd.DataFrame()
        return (
            {str(one): own.index.unique().tolist() for one, own in table.groupby("specimen")}
            if len(table)
            else {}
        )

    def arrange(self) -> None:
        specimens = list(self.scans())
        self.offer("doubted", specimens)
        self.show_only(**dict.fromkeys(("doubted", "cause", "exclude_doubted"), specimens))
        self.show_only(restore=self.script and self.exclusions.in_force)

    def forget(self) -> None:
        self.exclusions = Exclusions()

    def exclude(self) -> None:
        scans = self.scans()
        self.exclusions.add([scan for one in self["doubted"] for scan in scans.get(one, ())], self["cause"])

    def compute(self, script: Script) -> None:
        self.exclusions.apply(script, self)
        each(lambda target: self.screen(script, target), list(script.values["suffixes"]), "Target")

    def screen(self, script: Script, target: str) -> None:
        with script.for_target(target) as own:
            if has_classes(own.values):
                return
            try:
                own.let("screening", own["spectra"].nir.pls(own["target"], recipe=own["recipe"]))
            except nirx.NirxError as error:  # this is only advice, so it stops nothing
                self.notes.append(error.about(f"The values of {target} were not checked"))
            else:
                own.let("suspects", own["screening"].suspects)

    def view(self, found: Found) -> list[Viewable]:
        table, shown = all_suspects(found), of_target(found, self.switch.value)
        panes = (
            [page.row(page.figure(shown["screening"], "predicted", height=320))]
            if "screening" in shown
            else []
        )
        if len(table):
            by_specimen = table.groupby(["specimen", "target"], sort=False).agg(
                laboratory=("reference", "mean"), predicted=("predicted", "mean"), advice=("advice", "first")
            )
            listed = page.table(by_specimen.reset_index(), "Suspects", "suspects", height=200, index=False)
            return [page.html(page.message(f"{doubt(found)} {WHAT_TO_DO}", "warning")), listed, *panes]
        if any("suspects" in of_target(found, target) for target in found["suffixes"]):
            return [page.html(page.message("No laboratory value looks wrong.", "good")), *panes]
        return [page.html(page.message("Only amounts can be checked here. Go on to the next step."))]


def all_suspects(found: Found) -> pd.DataFrame:
    tables = (of_target(found, target).get("suspects", ()) for target in found["suffixes"])
    filled = [table for table in tables if len(table)]
    return pd.concat(filled) if filled else pd.DataFrame()


def doubt(found: Found) -> str:
    """A sentence if there are suspects."""
    if not len(table := all_suspects(found)):
        return ""
    count = table["specimen"].nunique()
    return f"For {counted(count, 'specimen')}, the laboratory's value and the spectrum do not go together."
