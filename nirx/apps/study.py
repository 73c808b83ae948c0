"""The app of a study: its own first and last steps, around the shared ones."""

from dataclasses import dataclass, field
from html import escape
from numbers import Integral

from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import page
from nirx.apps.bands import SelectBands
from nirx.apps.entries import parse_ranges, whole_number_in
from nirx.apps.frame import App
from nirx.apps.script import NIRX, Found, Script, Traced
from nirx.apps.step import Step, Waiting
from nirx.apps.steps import (
    Evaluate,
    Fit,
    Preprocess,
    Sizes,
    Split,
    axis_of,
    columns_of,
    is_numeric,
    predictions,
    scores,
)
from nirx.simulate import Spectrometer

FLAGGED = "Flagged: this spectrum is unlike the calibration's. Do not trust it."
ON_THE_AXIS = ("range", "bands")  # the controls whose numbers are in the instrument's unit


@dataclass(frozen=True)
class Study:
    """What differs between the apps of the studies.

    Parameters
    ----------
    name : str
        Its module in `nirx.studies`.
    title : str
        The app's heading.
    targets : tuple of str
        The coordinates that can be predicted.
    paper : dict
        The values of the controls that follow the paper.
    repeats : int
        The scans that are averaged for one spectrum.
    regions : dict
        The labels and keys of its instruments, if it has several.
    stratify : str, optional
        The coordinate that stratifies the split, where the target is not classes.
    sizes : dict
        The exact `test_size` that a percentage on the slider stands for.
    settings : dict
        Further arguments for each model's verb, such as `{"pls": {"rule": "min"}}`.
    finer : Traced, optional
        `finer(grid, best)` gives an LS-SVM's second grid.
    fixed_bands : bool
        Folds keep the bands of a search, and do not choose them again.

    Examples
    --------
    >>> import nirx
    >>> study = nirx.apps.Study("lotus_seeds", "With MSC", ("condition",), {"scatter": "MSC"}, repeats=3)
    >>> study.app()  # doctest: +SKIP
    <app: With MSC>
    """

    name: str
    title: str
    targets: tuple[str, ...]
    paper: dict[str, object]
    repeats: int
    regions: dict[str, str] = field(default_factory=dict)
    stratify: str | None = None
    sizes: Sizes = field(default_factory=dict)
    settings: dict[str, dict[str, object]] = field(default_factory=dict)
    finer: Traced | None = None
    fixed_bands: bool = False

    def app(self, spectrometer: Spectrometer | None = None, seed: int = 0) -> App:
        """Make the app, which leads from a scan to a prediction. The class has an example.

        Parameters
        ----------
        spectrometer : Spectrometer, optional
            Scans in place of the simulated one.
            The specimens' names and reference values stay simulated.
        seed : int
            Of the first batch.

        Returns
        -------
        App
            It shows itself as the last line of a cell.
        """
        if spectrometer is not None and (
            not isinstance(spectrometer, Spectrometer) or isinstance(spectrometer, type)
        ):
            raise nirx.NirxError(f"{spectrometer!r} is no spectrometer. Give an object with scan(specimen).")
        if not isinstance(seed, Integral) or seed < 0:
            raise nirx.NirxError(f"seed must be a whole number of at least 0, not {seed!r}.")
        scan = Scan(self, spectrometer, int(seed))
        split, bands = Split(self.stratify, self.sizes), SelectBands(fixed=self.fixed_bands)
        middle = [Preprocess(), split, bands, Fit(self.settings, self.finer), Evaluate()]
        what = "The specimens, their reference values and the spectrometer are simulated."
        if spectrometer is not None:
            what = "Your spectrometer scans. The specimens' names and reference values are simulated."
        return App(self.title, what, [scan, Look(self), *middle, Unknown(scan)], self.paper, score)


def score(found: Found) -> str:
    if "model" not in found:
        return "There is no model yet."
    model = found["model"]
    return f"{model.title} for {found['target']} (simulated). {model.cv.title}: {model.cv.headline()}"


class Scan(Step):
    title = "Scan"
    hint = "Scan a batch that follows the paper's design. With the effect at 0 there is nothing to find."

    def __init__(self, study: Study, spectrometer: Spectrometer | None, seed: int) -> None:
        super().__init__(
            region=widgets.Select(label="Region", options=study.regions, visible=bool(study.regions)),
            seed=widgets.TextInput(label="Batch (seed)", value=str(seed)),
            effect=widgets.FloatSlider(label="Strength of the effect", start=0, end=1.2, step=0.1, value=1),
        )
        self.study, self.spectrometer, self.is_asked = study, spectrometer, False
        self.module = Traced(study.name, getattr(nirx.studies, study.name))
        self.region, self.seed, self.effect = self["region"], seed, dict[str, float]()  # of the last batch
        if self.is_own:  # scans that took hours go only when the button is pressed again
            self.only_drawn = tuple(self.controls)
        else:
            self.owns["region"] = ON_THE_AXIS
        self.button("scan", "Scan the batch" if self.is_own else "Scan another batch", self.ask, "primary")

    @property
    def is_own(self) -> bool:
        return self.spectrometer is not None

    @property
    def has_work(self) -> bool:
        return self.is_own and self.script is not None

    def ask(self) -> None:
        seed = whole_number_in(self.controls["seed"])
        self.is_asked = True
        if not self.is_own:
            self.controls["seed"].value = str(seed + 1)
        elif self["region"] != self.region:
            self.app.clear(*ON_THE_AXIS, because="“Region” has changed")
        for step in self.app.steps:  # an unknown's scan does not outlive the batch
            step.forget()

    def instrument(self, seed: int) -> Traced:
        if self.is_own:
            return Traced("spectrometer", self.spectrometer)
        if self.study.regions:
            return self.module.spectrometers(seed)[self.region]
        return self.module.spectrometer(seed)

    def compute(self, script: Script) -> None:
        script.lines.insert(1, f"from nirx.studies import {self.study.name}")
        own, is_asked, self.is_asked = {}, self.is_asked, False
        if self.is_own and not is_asked:  # a real instrument may need a person at it for hours
            raise Waiting("Press “Scan the batch” when the spectrometer is ready.")
        self.region, self.seed = self["region"], whole_number_in(self.controls["seed"])
        self.effect = {} if (effect := round(self["effect"], 2)) == 1 else {"effect": effect}
        if self.is_own:
            script.lines.append("# `spectrometer` is the one that you gave to app().")
            own = {self["region"] or "spectrometer": self.instrument(0)}
        batch = self.module.simulate(seed=self.seed, **self.effect, **own)
        script.let("spectra", batch[self["region"]] if self.study.regions else batch)

    def view(self, found: Found) -> list[Viewable]:
        return [page.row(page.lines(found["spectra"], color=self.study.targets[0]))]


class Look(Step):
    title = "Look"
    hint = "What makes these spectra differ most: the target, or something else?"
    only_drawn = ("color",)

    def __init__(self, study: Study) -> None:
        super().__init__(
            target=widgets.Select(
                label="Target", options=list(study.targets), visible=len(study.targets) > 1
            ),
            color=widgets.Select(label="Colour by", options=["the target"]),
            range=widgets.TextInput(label="Range to keep", placeholder="all"),
        )
        self.owns["target"] = ("limit",)

    def compute(self, script: Script) -> None:
        self.offer("color", ["the target", *columns_of(script.values["spectra"])])
        axis = axis_of(script.values["spectra"])
        if ranges := parse_ranges(self["range"]):
            if any(((low <= axis) & (axis <= high)).any() for low, high in ranges):
                script.let("spectra", script["spectra"].nir.select_bands(*ranges))
            else:
                self.notes.append(f"These spectra have no channel in {self['range']}, so all are kept.")
        script.let("target", self["target"])

    def view(self, found: Found) -> list[Viewable]:
        color = found["target"] if self["color"] == "the target" else self["color"]
        spectra = found["spectra"]
        return [page.row(page.lines(spectra, color=color, title="Spectra"), scores(spectra, color))]


class Unknown(Step):
    title = "Unknown"
    hint = "Scan a specimen that the model has never met. Wet it, and see whether the model notices."
    is_slow = True  # the interval may need a nested cross-validation

    def __init__(self, scan: Scan) -> None:
        super().__init__(
            water=widgets.IntSlider(label="Added water (%)", start=0, end=15),
            specimen=widgets.TextInput(label="Name of your specimen", placeholder="a simulated one"),
        )
        self.scan, self.count = scan, 0
        self.button("scan_unknown", "Scan an unknown", self.ask, "primary")
        self.scanned: Script | None = None  # an instrument of the user's scans only when asked

    def arrange(self) -> None:
        self.show_only(specimen=self.scan.is_own, water=not self["specimen"])

    def ask(self) -> None:
        self.count += 1
        self.forget()  # if this scan fails, the last one's answer must not stay
        if self.scan.is_own:
            self.scanned = self.measure()

    def forget(self) -> None:
        self.scanned = self.script = None

    def measure(self) -> Script:
        script, seed = Script(), self.scan.seed + self.count
        script.lines = [""]
        specimen = self["specimen"].strip()
        # The controls may move on, so the answer says what it is of.
        script.values["caption"] = specimen or f"a simulated specimen with {self['water']}% added water"
        if not specimen:
            specimen = self.scan.module.unknown(seed, **self.scan.effect)
            specimen = specimen.shifted(water=self["water"]) if self["water"] else specimen
        script.let("specimen", specimen)
        options = {"repeats": self.scan.study.repeats, "average": True}
        script.let("scan", NIRX.simulate.scan_all(self.scan.instrument(seed), script["specimen"], **options))
        return script

    def compute(self, script: Script) -> None:
        scanned = self.measure() if self.count and not self.scan.is_own else self.scanned
        if scanned is None:
            raise Waiting("Press “Scan an unknown”.")
        script.lines += scanned.lines
        script.values |= scanned.values
        script.let("prediction", script["model"].predict(script["scan"]))
        script.lines.append("print(prediction.to_dataframe().T)")

    def view(self, found: Found) -> list[Viewable]:
        spectrum = page.lines(found["scan"], title="The unknown's spectrum", height=280)
        table = predictions(found["prediction"].to_dataset(name="predicted"), "As a table")
        return [page.html(verdict(found), "prediction"), page.row(spectrum), table]


def verdict(found: Found) -> str:
    """The prediction, how far to trust it, and the truth where the simulation knows it."""
    one, target, specimen = found["prediction"].isel(sample=0), found["target"], found["specimen"]
    if is_numeric(one):
        answer = f"{float(one):.4g}, with a 95% interval of {float(one.lower):.4g} to {float(one.upper):.4g}"
    else:
        cut = f"the classes part at {found['model'].threshold:.2g}"
        answer = f"{one.item()}, with a response of {float(one.response):+.2f} ({cut})"
    flags = page.message("Not flagged: this spectrum resembles those of the calibration.")
    if one.outlier:
        flags = page.message(FLAGGED, "warning")
    if one.coords.get("out_of_range", False):
        flags += page.message("The prediction lies outside the calibrated range.", "warning")
    known = "The model learned from simulated reference values."
    if not isinstance(specimen, str):
        truth = (specimen.truth | specimen.labels)[target]
        known = f"The simulated truth is {truth if isinstance(truth, str) else format(truth, '.4g')}."
    scanned = escape(f"Scanned: {found['caption']}. {known}")
    headline = f"<strong>Predicted {escape(target)}: {escape(answer)}</strong>"
    return f'<p style="font-size:1.25em;margin:0">{headline}</p><p>{scanned}</p>{flags}'
