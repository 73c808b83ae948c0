"""Where the parts of an app are on its page."""

from html import escape

import panel as pn
from panel.viewable import Viewable

from nirx.apps import page
from nirx.apps.link import Link
from nirx.apps.step import Step

CONTROLS_WIDTH = 250
# A notebook is too narrow for all the workbench's steps in one line.
WRAPPING = ".bk-btn-group {flex-wrap: wrap} .bk-btn {padding-inline: 6px}"


class Screen:
    """The heading, the row of steps, and the open step's controls, messages and view."""

    def __init__(self, title: str, subtitle: str, steps: list[Step], has_paper: bool) -> None:
        names = {f"{number} {step.title}": step.title for number, step in enumerate(steps, 1)}
        self.tabs = pn.widgets.RadioButtonGroup(
            options=names, color="primary", variant="outline", sizing_mode="stretch_width"
        )
        self.tabs.stylesheets = [WRAPPING]
        self.show_code = pn.widgets.Toggle(label="Show the code", align="center")
        self.reset = pn.widgets.Button(label="Paper's settings", align="center", visible=has_paper)
        self.cancel = pn.widgets.Button(label="Cancel", color="danger", align="center", visible=False)
        self.progress = page.html(name="progress", align="center")
        self.messages = page.html(name="messages", margin=(0, 10))
        self.strip = page.html(name="score", margin=(0, 10))
        self.hint = page.html(name="hint", margin=(4, 10))
        self.banner = page.html(name="verdict", margin=(0, 10, 6, 10), visible=False)
        self.above = pn.Row(sizing_mode="stretch_width", visible=False)
        self.caption = page.html("<strong>Settings and plots for</strong>", sizing_mode=None, align="center")
        self.side = pn.Column(width=CONTROLS_WIDTH)
        self.main = pn.Column(sizing_mode="stretch_width")
        self.link = Link(width=0, height=0, margin=0)
        heading = f'<strong style="font-size:1.35em">{escape(title)}</strong><br>{escape(subtitle)}'
        top = page.html(heading), self.progress, self.cancel, self.reset, self.show_code
        self.layout = pn.Column(
            pn.Row(*top, sizing_mode="stretch_width"),
            self.strip,
            self.tabs,
            self.hint,
            self.banner,
            self.above,
            pn.Row(
                self.side,
                pn.Column(self.messages, self.main, sizing_mode="stretch_width", styles={"min-width": "0"}),
                sizing_mode="stretch_width",
            ),
            self.link,
            sizing_mode="stretch_width",
            max_width=1400,
            min_height=560,
            css_classes=["nirx-app"],
            styles={"background": "white", "color": "#222"},
        )

    def draw(self, step: Step, panes: list[Viewable]) -> None:
        banner = step.banner(step.script.values) if step.script else ""
        self.banner.param.update(object=banner, visible=bool(banner))
        beside = [control for control in step.controls.values() if control not in step.above]
        self.hint.object = f'<span style="opacity:.75">{escape(step.hint)}</span>'
        if self.side.objects != beside:
            self.side.objects = beside
        if self.above.objects[1:] != step.above:
            self.above.objects = [self.caption, *step.above]
        self.side.visible = any(control.visible for control in beside)
        self.above.visible = any(control.visible for control in step.above)
        self.main.objects = panes

    def show_progress(self, progress: str, can_cancel: bool = False) -> None:
        self.progress.object = progress
        self.cancel.visible = self.link.is_polling = can_cancel
