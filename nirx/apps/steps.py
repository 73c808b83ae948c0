"""The steps that the studies and the workbench share: preprocess, split, fit and evaluate.

They find `spectra` and `target` in the script, and add `recipe`, `cal`, `test`, `model` and `evaluation`.
"""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from holoviews.core import Dimensioned
from panel import widgets
from panel.viewable import Viewable

from nirx import NirxError, Remedy
from nirx.apps import page
from nirx.apps.script import NIRX, Found, Script, Traced
from nirx.apps.step import Step
from nirx.models.evaluation import Evaluation

type Sizes = dict[int, float | dict[str, int]]  # a share, or a count for each class

FILTERS = {"None": None, "Smoothing": 0, "First derivative": 1, "Second derivative": 2}
SCATTER = {  # the verb and its arguments
    "None": (),
    "SNV": ("snv",),
    "MSC": ("msc",),
    "Extended MSC": ("emsc",),
    "Remove a straight line": ("detrend", 1),
    "Remove the offset": ("remove_offset",),
    "Divide by the mean": ("normalize", "mean"),
    "Scale to 0-1": ("normalize", "minmax"),
}
SPLITS = {
    "Kennard-Stone": "kennard_stone",
    "Kennard-Stone, test first": "kennard_stone_test",
    "DUPLEX": "duplex",
    "DUPLEX in pairs": "duplex_pairs",
    "Random": "random",
}
SPLITS_BY_VALUE = {"SPXY": "spxy", "Interval": "interval", "Sorted": "sorted"}
MODELS = {
    "PLS": "pls",
    "LS-SVM": "lssvm",
    "Neural network": "ann",
    "Gaussian process": "gp",
    "Local PLS": "local",
    "LDA": "lda",
    "SIMCA": "simca",
    "PLS with a region search": "optimize",
    "Automatic": "calibrate",
}
FOLDS = {"5 folds": 5, "10 folds": 10, "Leave one out": "loo", "Monte Carlo: 100 × 30%": "monte_carlo"}
TRANSFORMS = {"As they are": None, "Square root": "sqrt", "Logarithm": "log"}
SEARCH_VIEWS = {"pls": "rmsecv", "lda": "rmsecv", "optimize": "rmsecv", "lssvm": "surface", "local": "search"}
SEARCH_VIEWS |= {"gp": "relevance", "calibrate": "leaderboard"}
WITH_COMPONENTS = ("pls", "lda", "simca")
REMARKS = {
    "wrong": "wrong class",
    "outlier": "unusual spectrum",
    "out_of_range": "beyond the calibrated range",
}
MOST_CODES = 12  # so few different whole numbers may be classes


def columns_of(spectra: xr.DataArray) -> list[str]:
    """What is known of each spectrum besides its name."""
    ids = ("sample", "specimen", "file", "subsample")
    return [str(name) for name, one in spectra.coords.items() if one.dims == ("sample",) and name not in ids]


def axis_of(spectra: xr.DataArray) -> xr.DataArray:
    return spectra[next(dim for dim in spectra.dims if dim != "sample")]


def is_numeric(column: xr.DataArray) -> bool:
    return column.dtype.kind in "fiu"


def may_be_codes(column: xr.DataArray) -> bool:
    if not is_numeric(column):
        return False
    values = np.unique(column.values[np.isfinite(column.values)])
    return len(values) <= MOST_CODES and not (values % 1).any()


def is_text(column: xr.DataArray) -> bool:
    return column.dtype.kind in "UOb"


def is_label(column: xr.DataArray) -> bool:
    return is_text(column) or may_be_codes(column)


def has_classes(found: Found) -> bool:
    return found.get("task") == "classification" or not is_numeric(found["spectra"][found["target"]])


def scores(
    spectra: xr.DataArray, color: str | xr.DataArray, title: str = "Principal components"
) -> Dimensioned:
    return page.figure(spectra.nir.pca(2, cv=None), "scores", color=color, title=title)


def tested(evaluation: Evaluation) -> Viewable:
    label = evaluation.target.label(evaluation.target.names[0])
    return predictions(evaluation.predictions, f"Predictions of {label} for the test set")


def predictions(found: xr.Dataset, title: str) -> Viewable:
    """A row for each spectrum, in words. `found` has `predicted`, and perhaps `reference`."""
    given = found.reset_coords().to_dataframe()
    table = given.filter(["reference", "predicted"])
    if "lower" in given:
        if "reference" in given:
            table["reference − predicted"] = given["reference"] - given["predicted"]
        table["95% interval"] = [
            f"{low:.4g} to {high:.4g}" for low, high in zip(given["lower"], given["upper"])
        ]
    flags = given.filter(["outlier", "out_of_range"]).astype(bool)
    if "reference" in given and "lower" not in given:
        flags.insert(0, "wrong", ~given.get("correct", given["reference"] == given["predicted"]))
    table["remarks"] = [", ".join(REMARKS[name] for name in flags.columns[row]) for row in flags.to_numpy()]
    return page.table(table.reset_index(), title, "predictions", index=False)


class Preprocess(Step):
    title = "Preprocess"
    hint = "First the filter, then the scatter correction. The model repeats both on new scans."

    def __init__(self) -> None:
        super().__init__(
            to_absorbance=widgets.Checkbox(label="Convert to absorbance first", visible=False),
            filter=widgets.Select(label="Savitzky-Golay filter", options=list(FILTERS)),
            window=widgets.IntSlider(label="Window (points)", start=5, end=75, step=2, value=15),
            scatter=widgets.Select(label="Scatter correction", options=list(SCATTER)),
        )

    def arrange(self) -> None:
        self.show_only(window=self["filter"] != "None")

    def compute(self, script: Script) -> None:
        signal = script.values["spectra"].attrs.get("signal", "")
        self.show_only(to_absorbance=(converts := "reflectance" in signal or "transmittance" in signal))
        recipe = NIRX.Recipe().to_absorbance() if converts and self["to_absorbance"] else NIRX.Recipe()
        if (deriv := FILTERS[self["filter"]]) is not None:
            recipe = recipe.savgol(self["window"], **{"deriv": deriv} if deriv else {})
        if correction := SCATTER[self["scatter"]]:
            recipe = getattr(recipe, str(correction[0]))(*correction[1:])
        script.let("recipe", recipe)
        # Only to look at, and to fail here rather than later: models fit the recipe on their own rows.
        script.values["treated"] = recipe.value.apply(script.values["spectra"])

    def view(self, found: Found) -> list[Viewable]:
        label = {"ylabel": "Preprocessed signal"} if len(found["recipe"]) else {}
        return [page.row(page.lines(found["treated"], color=found["target"], **label))]


class Split(Step):
    title = "Split"
    hint = "The test set is put aside before anything is learned, and chooses nothing."

    def __init__(self, stratify: str | None = None, sizes: Sizes | None = None) -> None:
        """`sizes` holds the exact `test_size` that a percentage stands for."""
        super().__init__(
            split=widgets.Select(label="Method", options=SPLITS | SPLITS_BY_VALUE),
            test_percent=widgets.IntSlider(label="Test set (%)", start=10, end=50, value=25),
            group=widgets.Select(label="Keep together", options=["specimen", "nothing"]),
        )
        self.stratify, self.sizes = stratify, sizes or {}

    def compute(self, script: Script) -> None:
        spectra, classes = script.values["spectra"], has_classes(script.values)
        self.offer("split", SPLITS if classes else SPLITS | SPLITS_BY_VALUE)
        others = [name for name in columns_of(spectra) if name != script.values["target"]]
        self.offer("group", ["specimen", *(name for name in others if is_label(spectra[name])), "nothing"])
        percent, group = self["test_percent"], self["group"]
        grouping = {} if group == "specimen" else {"group": None if group == "nothing" else group}
        options: dict[str, object] = {"test_size": percent / 100}
        if self["split"] in SPLITS_BY_VALUE.values():
            options["target"] = script["target"]
        if not grouping.get("group"):  # a lot may hold several classes
            options["test_size"] = self.sizes.get(percent, percent / 100)
            if classes or self.stratify:
                options["stratify"] = script["target"] if classes else self.stratify
        script.let("cal, test", script["spectra"].nir.split(self["split"], **options, **grouping))
        script.values["grouping"] = grouping
        if group == "nothing":
            self.notes.append("Scans of one specimen can now fall on both sides, which flatters the model.")

    def view(self, found: Found) -> list[Viewable]:
        spectra, n_cal, n_test = found["spectra"], found["cal"].sizes["sample"], found["test"].sizes["sample"]
        sides = xr.where(spectra["sample"].isin(found["test"]["sample"].values), "test", "calibration")
        title = f"{n_cal} spectra calibrate, {n_test} test"
        return [page.row(scores(spectra, sides.rename("set"), title), scores(spectra, found["target"]))]


class Fit(Step):
    title = "Fit"
    hint = "Cross-validation within the calibration set chooses the model's settings."
    is_slow = True
    shows_model = False  # the model's own card, in place of that of its cross-validation

    def __init__(
        self, settings: dict[str, dict[str, Any]] | None = None, finer: Traced | None = None
    ) -> None:
        """`settings` holds further arguments for each verb. `finer(grid, best)` is an LS-SVM's next grid."""
        super().__init__(
            model=widgets.Select(label="Model", options=MODELS),
            cv=widgets.Select(label="Cross-validation", options=FOLDS, value=10),
            target_transform=widgets.Select(label="Scale of the values", options=TRANSFORMS),
            n_components=widgets.IntSlider(label="Components (0: choose)", start=0, end=20),
            neurons=widgets.IntSlider(label="Neurons in the first layer", start=5, end=30, step=5, value=10),
        )
        self.settings, self.finer, self.scales = settings or {}, finer, True

    def arrange(self) -> None:
        self.show_only(n_components=self["model"] in WITH_COMPONENTS, neurons=self["model"] == "ann")
        self.show_only(target_transform=self.scales)

    def compute(self, script: Script) -> None:
        found, verb = script.values, self["model"]
        options = dict(self.settings.get(verb, {}))
        if verb in (("local",) if has_classes(found) else ("lda", "simca")):
            kind = "values" if verb == "local" else "classes"
            raise NirxError(f"This model is only for {kind}.", Remedy("Choose another", argument="model"))
        self.scales = not has_classes(found) and verb != "calibrate"
        if self.scales and self["target_transform"]:
            options["target_transform"] = self["target_transform"]
        if verb in WITH_COMPONENTS:
            verb = "plsda" if verb == "pls" and has_classes(found) else verb
            options |= {"n_components": self["n_components"]} if self["n_components"] else {}
        elif "task" in found and verb != "local":
            options["task"] = found["task"]
        if verb == "ann":
            options["hidden"] = (self["neurons"], *options.get("hidden", ())[1:])
        options["cv"] = self.folds()
        script.let("model", self.fit(script, verb, options | found["grouping"]))

    def fit(self, script: Script, verb: str, options: dict[str, Any]) -> Traced:
        fit = partial(getattr(script["cal"].nir, verb), script["target"], recipe=script["recipe"])
        model: Traced = fit(**options)
        if verb == "lssvm" and self.finer:
            script.let("coarse", model)
            for name in ("gamma", "sigma2"):
                script.let(name, self.finer(options[name], getattr(script["coarse"], name)))
            model = fit(**options | {"gamma": script["gamma"], "sigma2": script["sigma2"]})
        return model.best if verb == "optimize" else model

    def folds(self) -> int | str | Traced:
        if isinstance(self["cv"], str) and self["model"] != "pls":
            self.notes.append("So many splits would take minutes with this model. It uses 10 folds instead.")
            return 10
        return NIRX.MonteCarlo(100, test_size=0.3) if self["cv"] == "monte_carlo" else self["cv"]

    def view(self, found: Found) -> list[Viewable]:
        model = found["model"]
        kind = SEARCH_VIEWS.get(self["model"], "predicted" if model.classes is None else "confusion")
        return [page.row(page.figure(model, kind), page.card(model if self.shows_model else model.cv))]


class Evaluate(Step):
    title = "Evaluate"
    hint = "The model meets the test set. Settings that you choose by these figures make them too good."
    is_slow = True  # the intervals may need a nested cross-validation

    def compute(self, script: Script) -> None:
        script.let("evaluation", script["model"].evaluate(script["test"]))
        script.lines.append("print(evaluation)")

    def view(self, found: Found) -> list[Viewable]:
        evaluation, kind = found["evaluation"], "response" if has_classes(found) else "predicted"
        return [
            page.row(page.figure(evaluation, kind), page.card(evaluation)),
            tested(evaluation),
        ]
