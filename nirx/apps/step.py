"""What a step of an app is: its controls, the lines that it adds to the script, and its view."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, ClassVar

import panel as pn
from panel.viewable import Viewable

from nirx.apps.files import Upload
from nirx.apps.script import Found, Script
from nirx.core.errors import Message

if TYPE_CHECKING:
    from nirx.apps.frame import App

type Control = pn.widgets.Widget | Upload


class Waiting(Exception):
    """A step needs something from the user first. The message says what."""


class Step:
    """Subclasses make `controls`, and define `compute` and `view`."""

    title = ""
    hint = ""
    only_drawn: tuple[str, ...] = ()  # controls that change the view and no result
    is_slow = False  # `compute` may run in another thread, so it leaves the widgets to `arrange`
    stands_alone = False  # it is computed even if an earlier step has no result
    for_identity: ClassVar[dict[str, object]] = {}  # the settings that a model of identity starts with
    app: App

    def __init__(self, **controls: Control) -> None:
        self.controls = controls
        self.actions: dict[str, Callable[..., None]] = {}  # what a button or an upload does first
        self.script: Script | None = None  # None while the step is out of date
        self.owns: dict[str, tuple[str, ...]] = {}  # for a control, those that lose their meaning if it moves
        self.notes: list[str | Message] = []
        self.above: list[Control] = []  # controls that show above the step, and not beside it

    def __getitem__(self, name: str) -> Any:
        return self.controls[name].value

    @property
    def copies(self) -> list[Step]:
        """The steps that hold its settings: one for each target, if it has several."""
        return [self]

    @property
    def has_work(self) -> bool:
        """Whether it holds something that is lost with the page."""
        return False

    def button(
        self, name: str, label: str, action: Callable[[], None] = lambda: None, color: str = "default"
    ) -> None:
        self.controls[name] = pn.widgets.Button(label=label, color=color)
        self.actions[name] = action

    def offer(self, name: str, options: Collection[object], default: object = None) -> None:
        """Give a list new options. The choice stays if it is among them."""
        control = self.controls[name]
        values = list(options.values() if isinstance(options, dict) else options)
        if isinstance(control.value, list):  # several can be chosen
            chosen: object = [one for one in control.value if one in values]
        else:
            chosen = next((one for one in (control.value, default) if one in values), values[0])
        control.param.update(options=options, value=chosen)

    def show_only(self, **visible: object) -> None:
        for name, is_visible in visible.items():
            self.controls[name].visible = bool(is_visible)

    def label(self, name: str) -> str | None:
        """How a message points to the control for an argument or verb, if the user can get at one here."""
        control = self.controls.get(name)
        return f"“{control.label}”" if control is not None and control.visible else None

    def arrange(self) -> None:
        """Hide the controls that do not apply."""

    def forget(self) -> None:
        """Drop what the user has done here, apart from the controls."""

    def banner(self, found: Found) -> str:
        """HTML for the top of the step, above its messages."""
        return ""

    def compute(self, script: Script) -> None:
        raise NotImplementedError

    def view(self, found: Found) -> list[Viewable]:
        """The panes for what the script's names stand for."""
        raise NotImplementedError
