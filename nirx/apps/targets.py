"""Several targets in one workbench: each has its own copy of the steps that make its model."""

import re
from collections.abc import Callable
from functools import partial

from panel import widgets
from panel.viewable import Viewable

from nirx import NirxError
from nirx.apps.script import Found, Script, of_target
from nirx.apps.step import Step, Waiting
from nirx.core.errors import Message
from nirx.core.progress import each


def suffixes(targets: list[str]) -> dict[str, str]:
    """What ends the names in the script for each target: `model` for the first, then such as `model_protein`."""
    return {
        name: ""
        if not place
        else f"_{name}"
        if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)
        else f"_{place + 1}"
        for place, name in enumerate(targets)
    }


class Switch(widgets.RadioButtonGroup):
    """Lists the targets, the main one first, and picks the one whose settings and plots show."""

    def __init__(self) -> None:
        super().__init__(options=[], color="primary", variant="outline", visible=False)
        self.identity: str | None = None  # the target of classes, among several


class ForEachTarget(Step):
    """Stands in the row of steps for the copies of one step, and shows that of the target on the switch."""

    def __init__(self, make: Callable[[], Step], switch: Switch, for_all: str = "") -> None:
        """`for_all` names a button that gives the shown target's settings to the others."""
        super().__init__()
        self.make, self.switch, self.first = make, switch, make()
        self.others: dict[str, Step] = {}
        self.main: str | None = None  # the target of `first`
        self.title, self.hint, self.is_slow = self.first.title, self.first.hint, self.first.is_slow
        self.only_drawn, self.above = self.first.only_drawn, [switch]
        if for_all:
            self.button(for_all, "Use this for all targets", self.share)
        self.own = self.controls, self.actions
        self.turn()
        switch.param.watch(lambda *_: self.turn(), ["options", "value"])

    @property
    def copies(self) -> list[Step]:
        return [self.first, *self.others.values()]

    @property
    def has_work(self) -> bool:
        return any(copy.has_work for copy in self.copies)

    def copy_for(self, target: str | None) -> Step:
        return self.others[target] if target in self.switch.values[1:] and target else self.first

    @property
    def shown(self) -> Step:
        return self.copy_for(self.switch.value)

    def turn(self) -> None:
        main = next(iter(self.switch.values), self.main)
        if main in self.others and self.main is not None:  # settings follow their target
            self.others[self.main], self.first = self.first, self.others.pop(main)
        self.main = main
        for target in self.switch.values[1:]:
            if target not in self.others:
                self.others[target] = self.make()
                self.app.adopt(self.others[target])
                if target == self.switch.identity:
                    for name, value in self.first.for_identity.items():
                        self.others[target].controls[name].value = value
                elif self.own[0]:  # a new target starts like the first
                    copy_settings(self.first, self.others[target])
        self.controls, self.actions = self.shown.controls | self.own[0], self.shown.actions | self.own[1]

    def share(self) -> None:
        targets = [one for one in self.switch.values if one not in (self.switch.identity, self.switch.value)]
        for target in targets:
            copy_settings(self.shown, self.copy_for(target))
        self.app.tell(
            f"The settings of {self.switch.value} in this step now hold for {', '.join(targets)} too."
        )

    def label(self, name: str) -> str | None:
        return self.shown.label(name)

    def arrange(self) -> None:
        self.shown.arrange()
        alike = [target for target in self.switch.values if target != self.switch.identity]
        self.show_only(**dict.fromkeys(self.own[0], len(alike) > 1 and self.switch.value in alike))

    def forget(self) -> None:
        for copy in self.copies:
            copy.forget()

    def compute(self, script: Script) -> None:
        targets = list(script.values["suffixes"])
        if len(targets) == 1:
            self.notes = self.first.notes = []
            self.first.compute(script)
        else:
            self.notes = [
                note for notes in each(partial(self.compute_for, script), targets, "Target") for note in notes
            ]

    def compute_for(self, script: Script, target: str) -> list[Message]:
        copy = self.copy_for(target)
        copy.notes = []
        try:
            with script.for_target(target) as own:
                copy.compute(own)
        except Waiting as need:
            raise Waiting(f"For {target}: {need}") from need
        except NirxError as error:
            raise error.about(f"For {target}") from error
        return [
            (Message(note) if isinstance(note, str) else note).about(f"For {target}") for note in copy.notes
        ]

    def view(self, found: Found) -> list[Viewable]:
        return self.shown.view(of_target(found, self.switch.value))


def copy_settings(source: Step, copy: Step) -> None:
    for name, control in source.controls.items():
        if not isinstance(control, widgets.Button):
            copy.controls[name].value = control.value
