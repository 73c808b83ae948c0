"""The workbench's step that hands over the model or the product, its report and its script."""

from functools import partial
from io import BytesIO
from pathlib import Path

import panel as pn
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import files, page
from nirx.apps.calibrating import not_validated
from nirx.apps.entries import Fields, number_in
from nirx.apps.jobs import caught_warnings
from nirx.apps.script import NIRX, Found, Script, Traced, call_source, of_target
from nirx.apps.step import Step, Waiting
from nirx.apps.steps import has_classes

MODEL, PRODUCT, REPORT, CODE = "model.nc", "product.nc", "report.html", "calibration.py"
# Panel's FileDownload does not pass its `color` on to the browser.
BLUE = ".bk-btn {background: #0072b5 !important} .bk-btn a {color: white !important}"
OFFERS = {
    MODEL: "The model with its preprocessing. Drop it on the step “Predict” on any later day.",
    PRODUCT: "The models, units and limits in one file. Drop it on the step “Predict” on any later day.",
    REPORT: "The data, recipe, figures and verdicts.",
    CODE: "For someone with Python: run beside your files, it makes both again.",
}


class Download(Step):
    title = "Download"
    hint = "The workbench saves nothing by itself: download what you want to keep. Limits are optional."

    def __init__(self) -> None:
        super().__init__(
            product_name=widgets.TextInput(label="Name of the product", placeholder="such as: Minced pork"),
            specification=Fields("Specification", "{}: at least", "at most", placeholder="no limit"),
            expected=widgets.Select(label="Scans should be of", options={"Any class": None}, visible=False),
        )
        # Kept, since a click on one also ends the typing of a limit, and must find the same button there.
        self.rows: dict[str, pn.Row] = {}

    def compute(self, script: Script) -> None:
        self.notes += not_validated(script.values)
        if (product := self.product(script)) is None:
            name, made, checked = MODEL, script["model"], script.values["checked"]
        else:
            given = {one: of_target(script.values, one)["checked"] for one in script.values["suffixes"]}
            errors = {one: own["lab_error"] for one, own in given.items() if "lab_error" in own}
            checked = {"test": script["test"]} | ({"lab_error": errors} if errors else {})
            with caught_warnings():  # validating has told of them
                script.let("product", product.with_validation(**checked))
            name, made = PRODUCT, script["product"]
        add_writers(script, {name: (made.save, {}), REPORT: (made.report, checked)})

    def product(self, script: Script) -> Traced | None:
        """None for one model with no name or limits."""
        models, options = {}, dict[str, object]()
        for target in script.values["suffixes"]:
            with script.for_target(target) as own:
                if has_classes(own.values) and len(script.values["suffixes"]) > 1:
                    options["identity"] = own["model"]
                else:
                    models[target] = own["model"]
        identity = options.get("identity")
        classes = identity.value.classes if isinstance(identity, Traced) else ()
        self.offer("expected", {"Any class": None} | {str(one): one for one in list(classes)})
        self.show_only(expected=identity)
        limits = self.limits([target for target, model in models.items() if model.value.classes is None])
        given = {"specification": limits, "name": self["product_name"].strip()}
        options |= {name: value for name, value in given.items() if value}
        options |= {} if self["expected"] is None else {"expected": self["expected"]}
        return NIRX.Product(list(models.values()), **options) if options or len(models) > 1 else None

    def limits(self, analytes: list[str]) -> dict[str, tuple[float | None, ...]]:
        self.controls["specification"].offer(analytes)
        limits: dict[str, tuple[float | None, ...]] = {}
        for name, fields in self.controls["specification"].rows.items():
            try:
                low, high = map(number_in, fields)
            except nirx.NirxError as error:
                raise error.about(f"For {name}") from error
            if low is not None and high is not None and low >= high:
                raise nirx.NirxError(f"For {name}, “at least” must be below “at most”.")
            if (low, high) != (None, None):
                limits[name] = low, high
        return limits

    def view(self, found: Found) -> list[Viewable]:
        for name in (names := [*found["writers"], CODE]):
            if name not in self.rows:
                self.rows[name] = pn.Row(
                    offered(self, name), page.small(OFFERS[name]), sizing_mode="stretch_width"
                )
        return [
            *map(self.rows.get, names),
            page.card(found["product"] if "product" in found else found["model"]),
        ]


def add_writers(script: Script, calls: dict[str, tuple[Traced, dict[str, object]]]) -> None:
    """For each file's name, the call that writes it. It is in the script, and is made only for a download."""
    script.lines += [call_source(call, name, **options) for name, (call, options) in calls.items()]
    script.values["writers"] = {name: partial(call, **options) for name, (call, options) in calls.items()}


def offered(step: Step, name: str) -> widgets.FileDownload:
    def write(path: str) -> None:
        if step.script is None or name not in (CODE, *step.script.values["writers"]):
            raise Waiting(step.app.error or "The settings have changed. Choose the file again.")
        if name == CODE:
            Path(path).write_text(str(step.script), encoding="utf-8")
        else:
            step.script.values["writers"][name](path)

    def content() -> BytesIO | None:
        made: list[BytesIO] = []
        step.app.attempt(lambda: made.append(files.saved_by(write, name)))
        return made[0] if made else None

    return widgets.FileDownload(callback=content, filename=name, width=230, stylesheets=[BLUE])
