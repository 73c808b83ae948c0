"""The workbench's steps that choose what to calibrate, and exclude outliers."""

from collections.abc import Hashable

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import page
from nirx.apps.entries import Fields
from nirx.apps.excluding import Exclusions
from nirx.apps.loading import NO_TARGET, levels
from nirx.apps.script import Found, Script, of_target
from nirx.apps.step import Step
from nirx.apps.steps import columns_of, has_classes, is_label, is_numeric, is_text, may_be_codes, scores
from nirx.apps.targets import Switch, suffixes
from nirx.core.units import units_of
from nirx.plots import marks
from nirx.plots.text import short

MOST_LEVELS = 30  # of a column that can pick a part of the spectra
OUTLIER_COMPONENTS, MOST_NAMED = 5, 6
OTHERS = "all others"
AMOUNTS, CLASSES = "regression", "classification"


class Choose(Step):
    title = "Choose"
    hint = "Choose what to predict, and from which of the spectra."
    only_drawn = ("color", "shown")

    def __init__(self, switch: Switch) -> None:
        super().__init__(
            target=widgets.Select(label="Target"),
            task=widgets.Select(label="Its numbers are", options={"amounts": AMOUNTS, "classes": CLASSES}),
            others=widgets.MultiChoice(label="More targets, for one product", placeholder="click to add one"),
            identity=widgets.Select(label="Check the identity by", options={"No check": None}),
            units=Fields("Units", "Unit of {}", placeholder="such as: %"),
            part=widgets.Select(label="Use"),
            color=widgets.Select(label="Colour by"),
            shown=switch,
        )
        self.has_codes, self.switch, self.above = False, switch, [switch]
        self.owns["target"] = ("task", "lab_error")

    def arrange(self) -> None:
        self.show_only(task=self.has_codes, others=self.controls["others"].options)
        self.show_only(**{name: len(self.controls[name].options) > 1 for name in ("part", "identity")})

    def compute(self, script: Script) -> None:
        spectra = script.values["spectra"]
        names = [name for name in columns_of(spectra) if len(levels(spectra[name])) > 1]
        targets = [name for name in names if name != "replicate" and not name.endswith("_lab_error")]
        if not targets:
            raise nirx.NirxError(NO_TARGET)
        # Measured values are the likeliest target, and a few whole numbers the least likely.
        usual = min(targets, key=lambda name: (may_be_codes(spectra[name]), not is_numeric(spectra[name])))
        self.offer("target", targets, usual)
        parts: dict[str, tuple[str, object] | None] = {"All spectra": None}
        for name in names:
            values = levels(spectra[name])
            if name != self["target"] and len(values) <= MOST_LEVELS and is_label(spectra[name]):
                parts |= {f"Only {name} {value}": (name, value) for value in values}
        self.offer("part", parts)
        self.offer("color", ["the target", *names])
        if self["part"]:
            name, value = self["part"]
            script.let("spectra", script["spectra"].isel(sample=script["spectra"][name].isin([value])))
        self.notes += [
            f"Scans of one specimen differ in {name}. One model mixes them, unless you choose under “Use”."
            for name in targets
            if is_text(spectra[name]) and differs_within_specimens(script.values["spectra"], name)
        ]
        self.has_codes = may_be_codes(script.values["spectra"][self["target"]])
        self.name_targets(script, self.tasks(spectra, [name for name in targets if name != self["target"]]))

    def tasks(self, spectra: xr.DataArray, spare: list[str]) -> dict[str, str]:
        """For each chosen target, whether it is amounts or classes. A product has one of classes at most."""
        first = (
            self["task"] if self.has_codes else AMOUNTS if is_numeric(spectra[self["target"]]) else CLASSES
        )
        self.offer("others", [name for name in spare if is_numeric(spectra[name])])
        labels = [name for name in spare if is_label(spectra[name]) and name not in self["others"]]
        labels += [
            name for name in columns_of(spectra) if is_text(spectra[name]) and len(levels(spectra[name])) == 1
        ]
        few = [name for name in labels if first == AMOUNTS and len(levels(spectra[name])) <= MOST_LEVELS]
        self.offer("identity", {"No check": None} | {name: name for name in few})
        identity = {self["identity"]: CLASSES} if self["identity"] else {}
        return {self["target"]: first} | dict.fromkeys(self["others"], AMOUNTS) | identity

    def name_targets(self, script: Script, tasks: dict[str, str]) -> None:
        stated = dict(units_of(script.values["spectra"], tasks))
        self.controls["units"].offer(
            [name for name in tasks if tasks[name] == AMOUNTS and name not in stated]
        )
        typed = {name: field.value.strip() for name, (field,) in self.controls["units"].rows.items()}
        if units := {
            name: script["spectra"][name].assign_attrs(units=unit) for name, unit in typed.items() if unit
        }:
            script.let("spectra", script["spectra"].assign_coords(units))
        script.values["suffixes"] = suffixes(list(tasks))
        for name, task in tasks.items():
            with script.for_target(name) as own:
                own.let("target", name)
                if may_be_codes(own.values["spectra"][name]):
                    own.values["task"] = task
        self.switch.identity = next((name for name in tasks if tasks[name] == CLASSES), None)
        self.offer("shown", list(tasks))
        self.switch.param.update(visible=len(tasks) > 1, max_width=150 * len(tasks))

    def view(self, found: Found) -> list[Viewable]:
        spectra = found["spectra"]
        color = (
            target_color(of_target(found, self["shown"])) if self["color"] == "the target" else self["color"]
        )
        return [page.row(page.lines(spectra, color=color), scores(spectra, color))]


def differs_within_specimens(spectra: xr.DataArray, name: str) -> bool:
    if "specimen" not in spectra.coords:
        return False
    return bool(pd.Series(spectra[name].values).groupby(spectra["specimen"].values).nunique().max() > 1)


def target_color(found: Found) -> xr.DataArray:
    column = found["spectra"][found["target"]]
    return column.astype(str) if is_numeric(column) and has_classes(found) else column


class Inspect(Step):
    title = "Outliers"
    hint = "A flag is a reason to look at a scan. Exclude it if you find a cause: the report will list both."
    only_drawn = ("picked", "reason")

    def __init__(self) -> None:
        super().__init__(
            picked=widgets.MultiSelect(label="Spectra, the oddest first", size=9),
            reason=widgets.TextInput(label="Reason", placeholder="such as: cup half empty"),
        )
        self.button("exclude", "Exclude the chosen", lambda: self.exclude(self["picked"]), "primary")
        self.button("exclude_flagged", "Exclude all flagged", lambda: self.exclude(self.flagged))
        self.button("undo", "Undo the last exclusion", lambda: self.exclusions.undo())
        self.exclusions, self.flagged = Exclusions(), list[Hashable]()

    @property
    def has_work(self) -> bool:
        return bool(self.exclusions.entries)

    def arrange(self) -> None:
        if self.script is None:  # the spectra in the list are gone
            self.flagged, self.exclusions.in_force = [], []
            self.controls["picked"].param.update(options=[], value=[])
        self.controls["exclude_flagged"].disabled = not self.flagged
        self.controls["undo"].disabled = not self.exclusions.in_force

    def forget(self) -> None:
        self.exclusions = Exclusions()

    def exclude(self, ids: list[Hashable]) -> None:
        self.exclusions.add(ids if self.script else [], self["reason"])

    def compute(self, script: Script) -> None:
        self.flagged = []  # nothing is flagged until the view has shown it
        self.exclusions.apply(script, self)

    def view(self, found: Found) -> list[Viewable]:
        spectra = found["spectra"]
        if "pca" not in found:  # kept, so that choosing in the list only draws
            found["pca"] = spectra.nir.pca(max(min(OUTLIER_COMPONENTS, min(spectra.shape) // 4), 1))
        pca = found["pca"]
        table = pca.influence[["t2", "q", "outlier"]].reset_coords(drop=True).to_dataframe()
        table = table.iloc[np.argsort(-np.maximum(table.t2 / pca.limits.t2, table.q / pca.limits.q))]
        self.flagged = table.index[table.outlier].tolist()
        names = {f"{one} (flagged)" if flag else str(one): one for one, flag in table.outlier.items()}
        picked = [one for one in self["picked"] if one in table.index]
        self.controls["picked"].param.update(options=names, value=picked)
        marked, word = (picked, "chosen") if picked else (self.flagged, "flagged")
        color = xr.where(spectra["sample"].isin(marked), word, OTHERS).rename("status")
        influence = page.figure(pca, "influence", color=color)
        if named := picked[:MOST_NAMED]:
            labels = [f"{short(str(one))}\n\n" for one in named]  # the blank lines lift it above its point
            names = marks.words(table.t2[named].values, table.q[named].values, labels, size=10)
            influence = influence.clone([*influence, names])  # `*` would drop the overlay's options
        # A plot of many spectra draws only some, so the marked ones are put among those here.
        others = table.index.difference(marked, sort=False)
        some = [*marked, *others[:: len(others) // page.MOST_LINES + 1]][: 2 * page.MOST_LINES]
        options = {"color": color.sel(sample=some), "title": f"{len(some)} of {len(table)} spectra"}
        return [page.row(stressed(page.figure(spectra.sel(sample=some).nir, **options)), stressed(influence))]


def stressed(plot: hv.Overlay) -> hv.Overlay:
    """With the marked spectra bold and dark, and the others pale."""
    for layer in plot if {layer.label for layer in plot} - {"", OTHERS} else ():
        if layer.label:
            look = (
                {"color": "#9dbfd8"}
                if layer.label == OTHERS
                else {"color": "#b3261e", "alpha": 1, "line_width": 3}
            )
            layer.opts(backend="bokeh", **look)
    return plot
