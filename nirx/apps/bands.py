"""The step that selects bands: by a search, by typing, or by dragging on the spectrum."""

import weakref

import holoviews as hv
import numpy as np
from bokeh.models import BoxSelectTool
from holoviews.plotting import Plot
from panel import widgets
from panel.viewable import Viewable

from nirx.apps import page
from nirx.apps.entries import Ranges, amount_in, parse_ranges
from nirx.apps.script import Found, Script, Traced
from nirx.apps.step import Step
from nirx.apps.steps import axis_of

BY_HAND = {"Whole spectrum": "all", "My own": "own"}
SEARCHES = {"Peaks of ICA": "ica", "Moving window": "moving_window", "Interval PLS": "ipls"}


def joined(ranges: Ranges) -> Ranges:
    """In order, with those that overlap made one."""
    result: Ranges = []
    for low, high in sorted(ranges):
        if result and low <= result[-1][1]:
            earlier = result.pop()
            low, high = earlier[0], max(high, earlier[1])
        result.append((low, high))
    return result


def written(ranges: Ranges) -> str:
    """Rounded outwards, so that reading them again loses no channel."""
    ends = ((np.floor(low * 100) / 100, np.ceil(high * 100) / 100) for low, high in ranges)
    return ", ".join(f"{low:.7g}-{high:.7g}" for low, high in ends)


def drag_to_select(plot: Plot, _: hv.Element) -> None:
    tool = BoxSelectTool(dimensions="width", renderers=[], description="Drag a band")
    plot.state.add_tools(tool)
    plot.state.toolbar.active_drag = tool


class SelectBands(Step):
    title = "Select bands"
    hint = "Drag across the spectrum to choose a band, and again to add another."

    def __init__(self, searches: bool = True, fixed: bool = False) -> None:
        """With `fixed`, folds do not choose the bands of a search again."""
        super().__init__(
            selection=widgets.Select(label="Bands", options=BY_HAND | (SEARCHES if searches else {})),
            n_independent=widgets.IntSlider(label="Independent components", start=2, end=8, value=4),
            height=widgets.FloatSlider(label="Cut peaks at height", start=0.1, end=0.9, step=0.1, value=0.5),
            width=widgets.IntSlider(label="Window (points)", start=5, end=101, step=2, value=19),
            window_components=widgets.IntSlider(label="Components in a window", start=1, end=5, value=2),
            limit=widgets.TextInput(label="RMSE limit", placeholder="by cross-validation"),
            bands=widgets.TextInput(label="Ranges", placeholder="1400-1500, 1900-1980"),
        )
        self.actions["bands"] = lambda: self.choose(self["bands"])
        self.button("clear", "Clear the bands", lambda: self.choose(""))
        self.fixed = fixed

    def arrange(self) -> None:
        windows = dict.fromkeys(("width", "window_components", "limit"), self["selection"] == "moving_window")
        self.show_only(**windows, **dict.fromkeys(("n_independent", "height"), self["selection"] == "ica"))

    def choose(self, text: str) -> None:
        self.controls["bands"].value = text
        self.controls["selection"].value = "own" if text.strip() else "all"

    def drag(self, start: float, end: float) -> None:
        """Add a band to the user's own. The first replaces those of a search."""

        def add() -> None:
            own = parse_ranges(self["bands"]) if self["selection"] == "own" else []
            low, high = sorted(max(float(f"{place:.4g}"), 0) for place in (start, end))
            self.choose(written(joined([*own, (low, high)])))
            self.app.forget_from(self)

        self.app.update(add)

    def compute(self, script: Script) -> None:
        how = self["selection"]
        if how == "all":
            self.controls["bands"].value = ""
        bands = joined(parse_ranges(self["bands"])) if how in BY_HAND.values() else self.searched(script)
        if isinstance(bands, Traced):
            self.controls["bands"].value = written(bands.value)
        script.values["bands"] = []
        if bands:
            script.let("bands", bands)
            script.values["treated"].nir.select_bands(script.values["bands"])  # refuses an empty band here
            script.let("recipe", script["recipe"].select_bands(script["bands"]))

    def searched(self, script: Script) -> Traced:
        cal, target, recipe = script["cal"].nir, script["target"], script["recipe"]
        options = {"recipe": recipe} | script.values["grouping"]
        if self["selection"] == "ica":
            script.let("search", cal.ica(self["n_independent"], recipe=recipe))
        elif self["selection"] == "ipls":
            script.let("search", cal.ipls(target, **options))
        else:
            size = {"width": self["width"], "max_components": self["window_components"]}
            script.let("search", cal.moving_window(target, **size, **options))
        if self["selection"] == "ica":
            return script["search"].bands(height=round(self["height"], 2))
        if not self.fixed:
            return self.chosen(script)
        self.notes.append(
            "As in the paper, the folds keep these bands. They have seen the reference values, "
            "so cross-validation flatters the model."
        )
        return self.chosen(script).fixed()

    def chosen(self, script: Script) -> Traced:
        if self["selection"] == "moving_window" and (limit := amount_in(self.controls["limit"])):
            if (least := float(script["search"].value.rmse.isel(component=-1).min())) < limit:
                return script["search"].bands(threshold=limit)
            self.notes.insert(
                0,
                f"No window has an RMSE below the limit of {limit:g}; the least is {least:.2f}. "
                "Cross-validation has chosen the windows instead.",
            )
        return script["search"].bands()

    def view(self, found: Found) -> list[Viewable]:
        treated, bands, search = found["treated"], found["bands"], found.get("search")
        kept = axis_of(treated.nir.select_bands(bands) if bands else treated).size
        title = f"{kept:,} of {axis_of(treated).size:,} channels are used"
        height = page.PLOT_HEIGHT if search is None else 250
        label = {"ylabel": "Preprocessed signal"} if len(treated.nir.recipe) else {}
        plot = page.lines(treated, color=found["target"], title=title, bands=bands, height=height, **label)
        plot = plot.opts(hooks=[drag_to_select], backend="bokeh")
        step = weakref.proxy(self)  # HoloViews' list of streams must not keep a closed app's data alive
        hv.streams.BoundsX(source=plot.values()[0]).add_subscriber(lambda boundsx: step.drag(*boundsx))
        below = [] if search is None else [page.row(page.figure(search, bands=bands, height=210))]
        return [page.row(plot), *below]
