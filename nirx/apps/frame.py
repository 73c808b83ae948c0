"""An app is a row of steps. Each adds its lines to a script, and is computed again only after a change."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from html import escape
from time import monotonic
from typing import TYPE_CHECKING, Any

import panel as pn
from panel.viewable import Viewable
from param.parameterized import Event

import nirx
from nirx.apps import page
from nirx.apps.files import Upload
from nirx.apps.script import Found, Script
from nirx.core.errors import Message, Remedy

if TYPE_CHECKING:
    from nirx.plots.display import Bundle

type Control = pn.widgets.Widget | Upload

CONTROLS_WIDTH = 250
WORKING = '<span role="status" style="color:#d55e00;font-weight:bold">Working…</span>'
RUN_IT = "Run this cell in a live notebook to use it."
DOUBLE_CLICK = 0.8  # seconds; a click that comes sooner after its button's work was made on the old page
# The controls whose names are not those of the arguments and verbs that they stand for.
STANDS_FOR = {
    "select_bands": "bands",
    "savgol": "filter",
    "deriv": "filter",
    "snv": "scatter",
    "msc": "scatter",
    "test_size": "test_percent",
    "hidden": "neurons",
}


class Waiting(Exception):
    """A step needs something from the user first. The message says what."""


class Step:
    """Subclasses make `controls`, and define `compute` and `view`."""

    title = ""
    hint = ""
    only_drawn: tuple[str, ...] = ()  # controls that change the view and no result
    app: App

    def __init__(self, **controls: Control) -> None:
        self.controls = controls
        self.actions: dict[str, Callable[..., None]] = {}  # what a button or an upload does first
        self.script: Script | None = None  # None while the step is out of date
        self.owns: dict[str, tuple[str, ...]] = {}  # for a control, those that lose their meaning if it moves
        self.notes: list[str | Message] = []

    def __getitem__(self, name: str) -> Any:
        return self.controls[name].value

    def button(self, name: str, label: str, action: Callable[[], None], color: str = "default") -> None:
        self.controls[name] = pn.widgets.Button(label=label, color=color)
        self.actions[name] = action

    def offer(self, name: str, options: Collection[object], default: object = None) -> None:
        """Give a list new options. The choice stays if it is among them."""
        control = self.controls[name]
        values = list(options.values() if isinstance(options, dict) else options)
        chosen = next((one for one in (control.value, default) if one in values), values[0])
        control.param.update(options=options, value=chosen)

    def show_only(self, **visible: object) -> None:
        for name, is_visible in visible.items():
            self.controls[name].visible = bool(is_visible)

    def label(self, name: str) -> str | None:
        """How a message points to a control, if the user can get at it."""
        return f"“{self.controls[name].label}”" if self.controls[name].visible else None

    def arrange(self) -> None:
        """Hide the controls that do not apply."""

    def forget(self) -> None:
        """Drop what the user has done here, apart from the controls."""

    def compute(self, script: Script) -> None:
        raise NotImplementedError

    def view(self, found: Found) -> list[Viewable]:
        """The panes for what the script's names stand for."""
        raise NotImplementedError


def already_told() -> AbstractContextManager[None]:
    """Silence the warnings that computing the steps has put on the page."""
    return warnings.catch_warnings(action="ignore", category=nirx.NirxWarning)


def as_held(control: Control, value: object) -> object:
    """A text field holds a number as its text."""
    if isinstance(control, pn.widgets.TextInput):
        return "" if value is None else str(value)
    return value


class App(pn.viewable.Viewer):
    """A row of steps, as `workbench()` and each study's `app()` return it.

    It shows itself in a notebook, and `pn.serve` serves it. `open`, `set` and `press` do what a user does, and
    `error` says what stopped it.

    Parameters
    ----------
    title, subtitle : str
        The heading.
    steps : list of Step
        In order. Each adds its lines to the script.
    paper : dict, optional
        The values that controls start with, and that the button "Paper's settings" restores.
    score : callable, optional
        Sums up `results` in a line above the steps. With it, all the steps stay current.

    Examples
    --------
    >>> import nirx
    >>> app = nirx.apps.workbench(nirx.datasets.load("tecator")[:20])
    >>> app.set(scatter="SNV")
    >>> app.open("Preprocess")
    >>> app.code.splitlines()[-1]
    'recipe = nirx.Recipe().snv()'
    """

    def __init__(
        self,
        title: str,
        subtitle: str,
        steps: list[Step],
        paper: dict[str, object] | None = None,
        score: Callable[[Found], str] | None = None,
    ) -> None:
        """`paper` holds values of controls. With `score`, which sums up the model, all steps stay current."""
        super().__init__()
        self.title, self.steps, self.score, self.error = title, steps, score, ""
        self.controls = {name: control for step in steps for name, control in step.controls.items()}
        self.is_working = False
        self.told: list[str] = []  # the messages of the present update
        self.clicked: dict[str, float] = {}  # when each button last finished its work
        for name, value in (paper or {}).items():
            self.controls[name].value = as_held(self.controls[name], value)
        self.starts = {
            name: {key: getattr(control, key) for key in ("options", "value") if key in control.param}
            for name, control in self.controls.items()
            if isinstance(control, pn.widgets.Widget) and not isinstance(control, pn.widgets.Button)
        }
        self.actions = {name: action for step in steps for name, action in step.actions.items()}
        self.defaults = {name: one.value for name, one in self.controls.items() if name not in self.actions}
        self.lay_out(subtitle, has_paper=paper is not None)
        for step in steps:
            step.app = self
            for name, control in step.controls.items():
                control.param.update(sizing_mode="stretch_width", margin=(5, 10))
                control.css_classes = [f"nirx-{name}"]
                control.param.watch(partial(self.on_event, step, name), "value")
        self.update()

    def lay_out(self, subtitle: str, has_paper: bool) -> None:
        names = {f"{number} {step.title}": step.title for number, step in enumerate(self.steps, 1)}
        self.tabs = pn.widgets.RadioButtonGroup(
            options=names, color="primary", variant="outline", sizing_mode="stretch_width"
        )
        self.show_code = pn.widgets.Toggle(label="Show the code", align="center")
        self.reset = pn.widgets.Button(label="Paper's settings", align="center", visible=has_paper)
        for control in (self.tabs, self.show_code):
            control.param.watch(lambda _: self.update(), "value")
        self.reset.on_click(lambda _: self.set(**self.defaults))
        self.progress = page.html(name="progress", sizing_mode="fixed", width=70, height=20, align="center")
        self.messages = page.html(name="messages", margin=(0, 10))
        self.strip = page.html(name="score", margin=(0, 10))
        self.side = pn.Column(width=CONTROLS_WIDTH)
        self.main = pn.Column(sizing_mode="stretch_width")
        self.hint = page.html(name="hint", margin=(4, 10))
        heading = f'<strong style="font-size:1.35em">{escape(self.title)}</strong><br>{escape(subtitle)}'
        top = page.html(heading), self.progress, self.reset, self.show_code
        self.layout = pn.Column(
            pn.Row(*top, sizing_mode="stretch_width"),
            self.strip,
            self.tabs,
            self.hint,
            pn.Row(
                self.side,
                pn.Column(self.messages, self.main, sizing_mode="stretch_width", styles={"min-width": "0"}),
                sizing_mode="stretch_width",
            ),
            sizing_mode="stretch_width",
            max_width=1400,
            min_height=560,
            css_classes=["nirx-app"],
            styles={"background": "white", "color": "#222"},
        )

    def __panel__(self) -> pn.Column:
        return self.layout

    def __repr__(self) -> str:
        return f"<app: {self.title}>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str] | Bundle:
        if os.environ.get("NIRX_PLOTS") == "static":
            steps = ", ".join(step.title.lower() for step in self.steps)
            words = f"{self.title}: an app with the steps {steps}. {RUN_IT}"
            return {"text/html": page.message(words), "text/plain": repr(self)}
        return nirx.plots.notebook_output(self.layout)

    # What a user does

    def open(self, title: str) -> None:
        """Turn to a step, and compute those up to it.

        Parameters
        ----------
        title : str
            As on its tab, without the number, such as "Preprocess".
        """
        if title not in self.tabs.values:
            raise nirx.NirxError(f"There is no step {title!r}. Choose one of {self.tabs.values}.")
        self.tabs.value = title

    def set(self, **values: object) -> None:
        """Move several controls, and update once.

        Parameters
        ----------
        **values
            By the names in `app.controls`, such as `scatter="SNV"`.
        """
        values = {name: as_held(self.control(name), value) for name, value in values.items()}
        moved = {name: value for name, value in values.items() if self.controls[name].value != value}
        for step in self.steps:
            if moved.keys() & (step.controls.keys() - set(step.only_drawn)):
                self.forget_from(step)

        def move() -> None:
            for name, control in self.controls.items():  # in this order, as one may clear a later one
                if name in values and control.value != values[name]:
                    control.value = values[name]
                    if name in self.actions:
                        self.actions[name]()

        self.update(move)

    def press(self, name: str) -> None:
        """Press a button.

        Parameters
        ----------
        name : str
            Its name in `app.controls`, such as "calibrate".
        """
        self.clicked.pop(name, None)  # a program does not double-click
        self.control(name).param.trigger("value")

    def control(self, name: str) -> Control:
        """Find a control.

        Parameters
        ----------
        name : str
            Its name in `app.controls`.

        Returns
        -------
        Panel widget
            With its `value` and, for a list, its `options`.
        """
        if name not in self.controls:
            raise nirx.NirxError(f"There is no control {name!r}. Choose one of {list(self.controls)}.")
        return self.controls[name]

    # What follows from it

    @property
    def current(self) -> Step:
        """The step that is open."""
        return self.steps[self.tabs.values.index(self.tabs.value)]

    @property
    def script(self) -> Script:
        return next((step.script for step in reversed(self.steps) if step.script), Script())

    @property
    def code(self) -> str:
        """The Python that has run so far, as a script."""
        return str(self.script)

    @property
    def results(self) -> Found:
        """What the names in `code` stand for, such as `app.results["model"]`."""
        return self.script.values.copy()

    def on_event(self, step: Step, name: str, event: Event) -> None:
        def clear_what_it_owns() -> None:
            if name in step.owns and event.old is not None:
                self.clear(*step.owns[name], because=f"“{event.obj.label}” has changed")

        def act() -> None:
            clear_what_it_owns()
            if name in step.actions:
                step.actions[name]()

        if self.is_working:  # a step that sets a control is already at work
            clear_what_it_owns()
        elif name not in self.clicked or monotonic() - self.clicked[name] > DOUBLE_CLICK:
            self.update(act, None if name in step.only_drawn else step)
            if isinstance(event.obj, pn.widgets.Button):
                self.clicked[name] = monotonic()

    def clear(self, *names: str, because: str) -> None:
        """Put controls back as they started, and say so."""
        for name in names:
            if (control := self.controls[name]).value != self.starts[name]["value"]:
                control.param.update(self.starts[name])
                self.tell(f"{because}, so “{control.label}” was reset.")

    def start_over(self) -> None:
        """Put every control back as it started."""
        for name in reversed(self.starts):  # those that are owned first, so that there is nothing to tell
            self.controls[name].param.update(self.starts[name])

    def update(self, action: Callable[[], None] | None = None, step: Step | None = None) -> None:
        """Do `action`, forget `step` and those after it, and bring the page up to date."""
        self.is_working, self.error, self.told, self.progress.object = True, "", [], WORKING
        panes: list[Viewable] = []
        try:
            with self.in_words(self.current):  # an action that is refused changes nothing
                if action:
                    action()
                if step:
                    self.forget_from(step)
            if (script := self.compute_through(self.current)) and not self.show_code.value:
                with self.in_words(self.current), already_told():
                    panes = self.current.view(script.values)
            with self.in_words(self.current):
                self.draw(panes)
                if self.score and self.current.script:
                    self.compute_through(self.steps[-1], quietly=True)
                self.finish()
            self.messages.object = "".join(self.told)
        finally:
            self.is_working, self.progress.object = False, ""

    def forget_from(self, first: Step) -> None:
        for step in self.steps[self.steps.index(first) :]:
            step.script = None

    def attempt(self, action: Callable[[], None]) -> None:
        """Do something that changes no result, and tell only of its errors."""
        self.error, self.told, self.progress.object = "", [], WORKING
        with self.in_words(self.current), already_told():
            action()
        self.messages.object, self.progress.object = "".join(self.told), ""

    def compute_through(self, last: Step, quietly: bool = False) -> Script | None:
        """The script of `last`, or None if a step up to it has no result."""
        earlier = None
        for step in self.steps[: self.steps.index(last) + 1]:
            if step.script is None:
                script, step.notes = Script(earlier), []
                with self.in_words(step, quietly), warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always", nirx.NirxWarning)
                    step.compute(script)
                    step.notes += [one.message for one in caught if isinstance(one.message, nirx.NirxWarning)]
                    step.script = script
            if (earlier := step.script) is None:
                break
        return earlier

    def wording(self, remedy: Remedy) -> str:
        """A remedy with its control, or with what does it in Python if there is none."""
        if remedy.name is None:
            return str(remedy)
        name = STANDS_FOR.get(remedy.name, remedy.name)
        for step in self.steps:
            if name in step.controls and (label := step.label(name)):
                place = "" if step is self.current else f" in the step “{step.title}”"
                is_typed = isinstance(self.controls[name], pn.widgets.TextInput) and any(remedy.values)
                example = f", such as {' or '.join(map(str, remedy.values))}" if is_typed else ""
                return f"{remedy.action} with {label}{place}{example}."
        return f"{remedy.action} (in Python only, with {remedy.in_python})."

    def worded(self, message: object) -> str:
        return message.worded(self.wording) if isinstance(message, Message) else str(message)

    def tell(self, message: str | Message, tone: str = "note") -> None:
        if (paragraph := page.message(self.worded(message), tone)) not in self.told:
            self.told.append(paragraph)

    @contextmanager
    def in_words(self, step: Step, quietly: bool = False) -> Iterator[None]:
        """Tell on the page what goes wrong. An instrument's driver may raise anything."""
        place = "" if step is self.current else f"In the step “{step.title}”: "
        try:
            yield
        except Waiting as need:
            if not quietly:
                self.tell(f"{place}{need}")
        except Exception as error:
            kind = "" if isinstance(error, nirx.NirxError) else f"{type(error).__name__}: "
            self.error = f"{place}{kind}{self.worded(error)}"
            self.tell(self.error, "error")

    def draw(self, panes: list[Viewable]) -> None:
        step = self.current
        step.arrange()
        for note in step.notes if step.script else ():
            self.tell(note, "warning")
        with pn.io.hold():
            self.hint.object = f'<span style="opacity:.75">{escape(step.hint)}</span>'
            if self.side.objects != list(step.controls.values()):
                self.side.objects = list(step.controls.values())
            self.side.visible = any(control.visible for control in step.controls.values())
            self.main.objects = panes
            self.messages.object = "".join(self.told)

    def finish(self) -> None:
        self.strip.object = page.message(self.score(self.results)) if self.score else ""
        if self.show_code.value:
            self.main.objects = [page.html(page.listing(self.code), "code")]
