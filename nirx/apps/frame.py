"""An app is a row of steps. Each adds its lines to a script, and is computed again only after a change."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

import panel as pn
from panel.viewable import Viewable
from param.parameterized import Event

import nirx
from nirx.apps import page
from nirx.apps.entries import as_held
from nirx.apps.jobs import WORKING, Job, caught_warnings
from nirx.apps.screen import Screen
from nirx.apps.script import Found, Script
from nirx.apps.step import Control, Step, Waiting
from nirx.apps.wording import wording
from nirx.core.errors import Message, Remedy

if TYPE_CHECKING:
    from nirx.plots.display import Bundle

RUN_IT = "Run this cell in a live notebook to use it."
DOUBLE_CLICK = 0.8  # seconds; a click that comes sooner after its button's work was made on the old page
PATIENCE = 0.4  # seconds that a page waits for a slow step, before it shows the progress instead
AT_WORK = "This takes a while. The progress shows at the top, and you may look at other steps meanwhile."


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
        self.is_working = self.waits = False
        self.told: list[str] = []  # the messages of the present update
        self.told_by_action: list[str] = []
        self.clicked: dict[str, float] = {}  # when each button last finished its work
        self.pressed: str | None = None  # the button whose work is under way
        self.job: Job | None = None
        self.cancelled: Step | None = None  # the present update does not start it again
        for name, value in (paper or {}).items():
            self.controls[name].value = as_held(self.controls[name], value)
        self.starts = {
            name: {key: getattr(control, key) for key in ("options", "value") if key in control.param}
            for name, control in self.controls.items()
            if isinstance(control, pn.widgets.Widget) and not isinstance(control, pn.widgets.Button)
        }
        acting = {name for step in steps for name in step.actions}
        self.defaults = {name: one.value for name, one in self.controls.items() if name not in acting}
        self.screen = screen = Screen(title, subtitle, steps, has_paper=paper is not None)
        self.layout = screen.layout
        for control in (screen.tabs, screen.show_code):
            control.param.watch(lambda _: self.update(), "value")
        screen.reset.on_click(lambda _: self.update(partial(self.move, self.defaults)))
        screen.cancel.on_click(lambda _: self.update(self.on_cancel))
        screen.link.param.watch(lambda _: self.on_poll(), "polls")
        self.adopted: list[Control] = []
        for step in steps:
            for part in (*step.copies, step):
                self.adopt(part)
        self.update()

    def adopt(self, step: Step) -> None:
        step.app = self
        for name, control in step.controls.items():
            if control not in self.adopted:
                self.adopted.append(control)
                control.param.update(sizing_mode="stretch_width", margin=(5, 10))
                control.css_classes = [f"nirx-{name}"]
                control.param.watch(partial(self.on_event, step, name), "value")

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
        if title not in self.screen.tabs.values:
            raise nirx.NirxError(f"There is no step {title!r}. Choose one of {self.screen.tabs.values}.")
        self.update(lambda: setattr(self.screen.tabs, "value", title), waits=True)

    def set(self, **values: object) -> None:
        """Move several controls, and update once.

        Parameters
        ----------
        **values
            By the names in `app.controls`, such as `scatter="SNV"`.
        """
        values = {name: as_held(self.control(name), value) for name, value in values.items()}
        self.update(partial(self.move, values), waits=True)

    def move(self, values: dict[str, object]) -> None:
        for step in self.steps:
            for name in list(step.controls):  # in this order, as one may clear a later one
                if name in values and step.controls[name].value != values[name]:
                    if name not in step.only_drawn:
                        self.forget_from(step)
                    step.controls[name].value = values[name]
                    if name in step.actions:
                        step.actions[name]()

    def press(self, name: str) -> None:
        """Press a button, and return when its work is done.

        Parameters
        ----------
        name : str
            Its name in `app.controls`, such as "calibrate".
        """
        self.control(name)
        self.act(next(step for step in self.steps if name in step.controls), name, waits=True)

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
    def controls(self) -> dict[str, Control]:
        """The controls by name. Of those that each target has, they are the shown target's."""
        return {name: control for step in self.steps for name, control in step.controls.items()}

    @property
    def current(self) -> Step:
        """The step that is open."""
        return self.steps[self.screen.tabs.values.index(self.screen.tabs.value)]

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

        if self.is_working:  # a step that sets a control is already at work
            clear_what_it_owns()
        elif not isinstance(event.obj, pn.widgets.Button):
            self.act(step, name, clear_what_it_owns)
        elif name not in self.clicked or monotonic() - self.clicked[name] > DOUBLE_CLICK:
            self.act(step, name)
            self.clicked[name] = monotonic()

    def act(
        self, step: Step, name: str, first: Callable[[], None] | None = None, waits: bool = False
    ) -> None:
        def action() -> None:
            if first:
                first()
            if name in step.actions:
                step.actions[name]()
            if name not in step.only_drawn:
                self.forget_from(step)
            if step.is_slow and name in step.actions:
                self.pressed = name

        self.update(None if self.pressed == name else action, waits)  # work under way is not started twice

    def on_poll(self) -> None:
        if self.job and not self.is_working:
            if self.job.ends_within(0):
                self.update(resumes=True)
            else:
                self.screen.show_progress(self.job.progress(), can_cancel=True)

    def stop(self) -> None:
        """Give up the slow step that is being computed. Its thread ends with the present fold or candidate."""
        if self.job:
            self.job.is_cancelled, self.job, self.pressed = True, None, None

    def on_cancel(self) -> None:
        if self.job:
            self.cancelled = self.job.step
            self.tell(f"“{self.cancelled.title}” was cancelled.")
            self.stop()

    def every(self, name: str) -> list[Control]:
        """A control, and those like it that other targets have."""
        parts = [part for step in self.steps for part in (step, *step.copies)]
        return list(dict.fromkeys(part.controls[name] for part in parts if name in part.controls))

    def clear(self, *names: str, because: str) -> None:
        """Put controls back as they started, and say so."""
        for name in names:
            for control in self.every(name):
                if control.value != self.starts[name]["value"]:
                    control.param.update(self.starts[name])
                    self.tell(f"{because}, so “{control.label}” was reset.")

    def settings(self) -> list[tuple[Control, dict[str, object]]]:
        """What `start_over` would drop, with each control before those that it owns."""
        return [
            (control, {key: getattr(control, key) for key in start})
            for name, start in self.starts.items()
            for control in self.every(name)
        ]

    def start_over(self) -> None:
        """Put every control back as it started."""
        for name in reversed(self.starts):  # those that are owned first, so that there is nothing to tell
            for control in self.every(name):
                control.param.update(self.starts[name])

    def update(
        self, action: Callable[[], None] | None = None, waits: bool = False, resumes: bool = False
    ) -> None:
        """Do `action`, and bring the page up to date. A program `waits` for slow steps; a page `resumes` after one."""
        if self.is_working:
            return
        self.is_working, self.waits = True, waits or not self.screen.link.is_live
        self.screen.progress.object = WORKING
        try:
            if not resumes:
                self.error, self.told, self.cancelled = "", [], None
                with self.in_words(self.current):  # an action that is refused changes nothing
                    if action:
                        action()
                self.told_by_action = self.told
            if resumes and self.job and self.current.script and not self.current.stands_alone:
                self.compute_through(
                    self.job.step, quietly=True
                )  # the view did not wait for it, and may be in use
            else:
                self.told = list(self.told_by_action)
                self.draw()
            with self.in_words(self.current):
                self.finish()
        except KeyboardInterrupt:
            self.stop()
            raise
        finally:
            self.is_working, self.pressed = False, self.pressed if self.job else None
            self.screen.show_progress(self.job.progress() if self.job else "", self.job is not None)

    def forget_from(self, first: Step) -> None:
        for step in self.steps[[step.title for step in self.steps].index(first.title) :]:
            if self.job and self.job.step is step:
                self.stop()
            step.script = None

    def attempt(self, action: Callable[[], None]) -> None:
        """Do something that changes no result, and tell only of its errors."""
        self.error, self.told, self.screen.progress.object = "", [], WORKING
        with self.in_words(self.current), caught_warnings():
            action()
        self.screen.messages.object, self.screen.progress.object = "".join(self.told), ""

    def compute_through(self, last: Step, quietly: bool = False) -> Script | None:
        """The script of `last`, or None if it has no result."""
        earlier, is_stopped = None, False
        for step in self.steps[: self.steps.index(last) + 1]:
            if is_stopped and not step.stands_alone:
                continue
            if step.script is None:
                with self.in_words(step, quietly, silently=last.stands_alone and step is not last):
                    self.compute(step, Script(earlier, self.pressed))
            earlier, is_stopped = step.script, step.script is None
        return earlier

    def compute(self, step: Step, script: Script) -> None:
        if step is self.cancelled:
            return
        if step.is_slow and (self.job or not self.waits):
            if not self.job:
                step.notes = []
                self.job = Job(step, script)
            job = self.job
            if job.step is not step or not job.ends_within(None if self.waits else PATIENCE):
                raise Waiting(AT_WORK)
            self.job, script, warned = None, job.script, job.warned
            if job.error:
                raise job.error
        else:
            step.notes = []
            with caught_warnings() as warned:
                step.compute(script)
        step.notes += warned
        self.forget_from(step)  # a step that stands alone can now build on this one
        step.script = script

    def wording(self, remedy: Remedy) -> str:
        return wording(remedy, self.steps, self.current)

    def worded(self, message: object) -> str:
        return message.worded(self.wording) if isinstance(message, Message) else str(message)

    def tell(self, message: str | Message, tone: str = "note") -> None:
        if (paragraph := page.message(self.worded(message), tone)) not in self.told:
            self.told.append(paragraph)

    @contextmanager
    def in_words(self, step: Step, quietly: bool = False, silently: bool = False) -> Iterator[None]:
        """Tell on the page what goes wrong. An instrument's driver may raise anything."""
        place = "" if step is self.current else f"In the step “{step.title}”: "
        try:
            yield
        except Waiting as need:
            if not quietly and not silently:
                self.tell(f"{place}{need}")
        except Exception as error:
            if not silently:
                kind = "" if isinstance(error, nirx.NirxError) else f"{type(error).__name__}: "
                self.error = f"{place}{kind}{self.worded(error)}"
                self.tell(self.error, "error")

    def draw(self) -> None:
        step, panes = self.current, list[Viewable]()
        if (script := self.compute_through(step)) and not self.screen.show_code.value:
            with self.in_words(step), caught_warnings():  # computing the steps has told of them
                panes = step.view(script.values)
        with self.in_words(step), pn.io.hold():
            step.arrange()
            for note in step.notes if step.script else ():
                self.tell(note, "warning")
            self.screen.draw(step, panes)
            self.screen.messages.object = "".join(self.told)

    def finish(self) -> None:
        """Compute what the open step does not need, now that it is drawn."""
        asked = [step for step in self.steps if step.is_slow and self.pressed in step.actions]
        for step in [self.steps[-1]] if self.score and self.current.script else asked:
            if self.waits or not self.job:  # only `on_poll` takes the result of a job, so that it is drawn
                self.compute_through(step, quietly=True)
        for name in (name for step in self.steps if step.is_slow for name in step.actions):
            for button in self.every(name):
                button.disabled = name == self.pressed and self.job is not None
        self.screen.strip.object = page.message(self.score(self.results)) if self.score else ""
        if self.screen.show_code.value:
            self.screen.main.objects = [page.html(page.listing(self.code), "code")]
        self.screen.messages.object = "".join(self.told)
        self.screen.link.has_work = page.is_served() and any(step.has_work for step in self.steps)
