"""The workbench: from a user's own files to a validated model."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path

import panel as pn
import xarray as xr
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import files, page
from nirx.apps.bands import SelectBands
from nirx.apps.choosing import Choose, Inspect
from nirx.apps.entries import amount_in
from nirx.apps.frame import App, Step, Waiting
from nirx.apps.loading import Load
from nirx.apps.script import Found, Script, call_source
from nirx.apps.steps import Fit, Preprocess, Split, has_classes

MODEL, REPORT, CODE = "model.nc", "report.html", "calibration.py"
OFFERS = {
    MODEL: f"The model with its preprocessing. Use it with nirx.load_model({MODEL!r}).",
    REPORT: "The data, recipe, figures and verdicts.",
    CODE: "Run it beside your files to make both again.",
}


def workbench(spectra: xr.DataArray | None = None) -> App:
    """An app that loads, inspects, preprocesses, calibrates and validates, and hands over the results.

    Parameters
    ----------
    spectra : xarray.DataArray, optional
        A table with reference values or classes to start from. Without it, the app asks for files.

    Returns
    -------
    App
        It shows itself as the last line of a cell. It offers the model, a report and the script to download.

    Examples
    --------
    >>> import nirx
    >>> app = nirx.apps.workbench(nirx.datasets.load("tecator")[:20])
    >>> app
    <app: nirx workbench>
    >>> app.results["spectra"].shape
    (20, 100)
    """
    if spectra is not None and not isinstance(spectra, xr.DataArray):
        raise nirx.NirxError(
            f"The workbench takes spectra, not {type(spectra).__name__}. Use nirx.read first."
        )
    # Bands from a search would have seen the reference values, and flatter the report's cross-validation.
    middle = [Preprocess(), Split(), SelectBands(searches=False), Calibrate(), Validate(), Download()]
    what = "From your own scans to a validated calibration."
    return App("nirx workbench", what, [Load(spectra), Choose(), Inspect(), *middle])


class Calibrate(Fit):
    title = "Calibrate"
    hint = "“Automatic” averages PLS and non-linear models over several pretreatments, after your own."
    shows_model = True

    def __init__(self) -> None:
        super().__init__()
        self.controls["model"].value = "calibrate"
        self.button("calibrate", "Calibrate", self.ask, "primary")
        self.is_asked = False

    def arrange(self) -> None:
        super().arrange()
        self.is_asked = False  # a press that an earlier step's error has stopped does not wait for other data

    def ask(self) -> None:
        self.is_asked = True

    def compute(self, script: Script) -> None:
        is_asked, self.is_asked = self.is_asked, False
        if not is_asked and self["model"] != "pls":  # the others are too slow to follow every control
            raise Waiting("Press “Calibrate” to fit the model with the present settings.")
        super().compute(script)


class Validate(Step):
    title = "Validate"
    hint = "The model meets the test set. Settings that you choose by these figures make them too good."

    def __init__(self) -> None:
        super().__init__(lab_error=widgets.TextInput(label="Laboratory's error", placeholder="not known"))
        self.has_values = True

    def arrange(self) -> None:
        self.show_only(lab_error=self.has_values)

    def compute(self, script: Script) -> None:
        self.has_values = not has_classes(script.values)
        lab_error = amount_in(self.controls["lab_error"]) if self.has_values else None
        # The report takes these very arguments, so that its verdicts are those on the screen.
        checked = {"test": script["test"]} | ({"lab_error": lab_error} if lab_error else {})
        script.values["checked"] = checked
        script.let("validation", script["model"].validate(**checked))
        known = script.values["validation"].notes and not lab_error
        self.controls["lab_error"].placeholder = "from the duplicates" if known else "not known"
        script.lines += ["print(validation.evaluation)", "print(validation)"]
        # Warnings on reading, such as of replicates, bear on the verdicts too.
        self.notes += [note for note in self.app.steps[0].notes if isinstance(note, nirx.NirxWarning)]

    def view(self, found: Found) -> list[Viewable]:
        validation = found["validation"]
        plot = page.figure(validation.evaluation, "predicted" if self.has_values else "confusion", height=270)
        return [page.row(plot, page.card(validation.evaluation)), page.card(validation)]


class Download(Step):
    title = "Download"
    hint = "The workbench saves nothing by itself: download what you want to keep."

    def compute(self, script: Script) -> None:
        model = script["model"]
        calls = {MODEL: (model.save, {}), REPORT: (model.report, script.values["checked"])}
        script.lines += [call_source(call, name, **options) for name, (call, options) in calls.items()]
        script.values["writers"] = {name: partial(call, **options) for name, (call, options) in calls.items()}

    def view(self, found: Found) -> list[Viewable]:
        code = str(self.script)
        writers = found["writers"] | {CODE: lambda path: Path(path).write_text(code, encoding="utf-8")}
        rows = [
            pn.Row(self.offered(name, writers[name]), page.small(words), sizing_mode="stretch_width")
            for name, words in OFFERS.items()
        ]
        return [*rows, page.html(page.listing(code), "code")]

    def offered(self, name: str, write: Callable[[str], object]) -> widgets.FileDownload:
        def content() -> BytesIO | None:
            made: list[BytesIO] = []
            self.app.attempt(lambda: made.append(files.saved_by(write, name)))
            return made[0] if made else None

        return widgets.FileDownload(callback=content, filename=name, color="primary", width=230)
