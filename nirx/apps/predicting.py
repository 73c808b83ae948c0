"""The workbench's last step: a day's scans through a saved model or product, or through the one just made."""

from functools import partial

import panel as pn
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import files, page, reading
from nirx.apps.calibrating import not_validated
from nirx.apps.downloading import add_writers, offered
from nirx.apps.script import NIRX, Found, Script, Traced
from nirx.apps.step import Step, Waiting
from nirx.models.model import Model

TODAY = "today_"  # starts the names of the controls that the step “Load” has too
READING = ("unit", *reading.MORE)
MORE = (*READING, "resample", "to_absorbance")
OF_THE_INSTRUMENT = ("unit", "signal", "block", "variable")  # its new files are read like those in “Load”
JUST_MADE, SAVED = "The one just made", "The saved one"


class Predict(Step):
    title = "Predict"
    hint = "Drop a saved model or product, and the scans to predict. No other step is needed."
    only_drawn = (f"{TODAY}more",)
    stands_alone = True

    def __init__(self, load: Step) -> None:
        options = {
            "more": widgets.Checkbox(label="More options"),
            "resample": widgets.Checkbox(label="Put the scans on the model's axis"),
            "to_absorbance": widgets.Checkbox(label="Convert to absorbance first"),
            "unit": widgets.Select(label="Unit of the axis", options=reading.UNITS),
        }
        super().__init__(
            saved=files.Upload(label="Saved model or product"),
            use=widgets.Select(label="Predict with", options=[JUST_MADE, SAVED], visible=False),
            today=files.Upload(label="New scans", multiple=True),
            **{TODAY + name: control for name, control in (options | reading.more_options()).items()},
        )
        self.load, self.uploads = load, dict[str, files.Files](saved={}, today={})
        self.actions |= {name: partial(self.keep, name) for name in self.uploads}

    @property
    def has_work(self) -> bool:
        return bool(self.uploads["today"])

    def label(self, name: str) -> str | None:
        if name in MORE:
            return f"“{self.controls[TODAY + name].label}” under “More options”"
        return super().label(name)

    def arrange(self) -> None:
        self.show_only(today_more=self.uploads["today"])
        self.show_only(**{TODAY + name: self.uploads["today"] and self["today_more"] for name in MORE})
        for name, kept in self.uploads.items():
            self.controls[name].show(kept)

    def keep(self, name: str) -> None:
        self.uploads[name] = {}  # if the drop is refused, the results of the last must not pass for its own
        self.app.forget_from(self)
        self.uploads[name] = self.controls[name].take(self.app.tell)
        if name == "saved":
            self.controls["use"].value = SAVED

    def forget(self) -> None:
        self.uploads = {name: {} for name in self.uploads}

    def compute(self, script: Script) -> None:
        is_made = "model" in script.values
        self.show_only(use=is_made and self.uploads["saved"])
        options = {}
        if self.uploads["saved"] and (self["use"] == SAVED or not is_made):
            with reading.on_disk(self.uploads["saved"]) as folder:
                script.let("product", NIRX.load_model(reading.paths(list(self.uploads["saved"]), folder)))
            if isinstance(script.values["product"], Model):
                script.let("product", NIRX.Product([script["product"]]))
            elif not isinstance(script.values["product"], nirx.Product):
                raise nirx.NirxError(
                    "That file holds no model or product. Drop one from the step “Download”."
                )
        elif is_made:
            self.notes += not_validated(script.values)
            options = reading.arguments(self.load, OF_THE_INSTRUMENT)
            if "product" not in script.values:
                script.let("product", NIRX.Product([script["model"]]))
        else:
            raise Waiting("Drop a saved model or product on the left, or make one in the steps before this.")
        if self.uploads["today"]:
            script.let("batch", self.batch(script["product"], options | reading.arguments(self, MORE, TODAY)))
            batch = script["batch"]
            calls = {"results.xlsx": batch.write, "results.csv": batch.write, "batch.html": batch.report}
            add_writers(script, {name: (call, {}) for name, call in calls.items()})

    def batch(self, product: Traced, options: dict[str, object]) -> Traced:
        worded = Traced(product.batch.code, partial(product.value.batch, wording=self.app.wording))
        with reading.on_disk(self.uploads["today"]) as folder:
            return worded(reading.paths(reading.in_order(self.uploads["today"], folder), folder), **options)

    def view(self, found: Found) -> list[Viewable]:
        if "batch" not in found:
            return [
                page.html(page.message("Now drop the new scans on the left.")),
                page.card(found["product"]),
            ]
        buttons = pn.Row(*(offered(self, name) for name in found["writers"]))
        return [buttons, page.card(found["batch"], "batch", most_rows=page.MOST_ROWS)]
