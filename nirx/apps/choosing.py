"""The workbench's steps that choose what to calibrate, and exclude outliers."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import page
from nirx.apps.frame import Step, Waiting
from nirx.apps.loading import NO_TARGET, Identity, identities, levels
from nirx.apps.script import Found, Script
from nirx.apps.steps import columns_of, has_classes, is_label, is_numeric, is_text, may_be_codes, scores

MOST_LEVELS = 30  # of a column that can pick a part of the spectra
OUTLIER_COMPONENTS = 5


class Choose(Step):
    title = "Choose"
    hint = "Choose what to predict, and from which of the spectra."
    only_drawn = ("color",)

    def __init__(self) -> None:
        super().__init__(
            target=widgets.Select(label="Target"),
            task=widgets.Select(
                label="Its numbers are", options={"amounts": "regression", "classes": "classification"}
            ),
            part=widgets.Select(label="Use"),
            color=widgets.Select(label="Colour by"),
        )
        self.has_codes = False
        self.owns["target"] = ("task", "lab_error")

    def arrange(self) -> None:
        self.show_only(task=self.has_codes, part=len(self.controls["part"].options) > 1)

    def compute(self, script: Script) -> None:
        spectra = script.values["spectra"]
        names = [name for name in columns_of(spectra) if len(levels(spectra[name])) > 1]
        targets = [name for name in names if name != "replicate"]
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
        script.let("target", self["target"])
        self.has_codes = may_be_codes(script.values["spectra"][self["target"]])
        if self.has_codes:
            script.values["task"] = self["task"]

    def view(self, found: Found) -> list[Viewable]:
        spectra = found["spectra"]
        color = target_color(found) if self["color"] == "the target" else self["color"]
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
        self.button("undo", "Undo the last exclusion", self.undo)
        # An exclusion belongs to the spectrum itself: another scan under the same id is not excluded.
        self.excluded: list[tuple[list[Identity], str]] = []
        self.in_force: list[int] = []  # the places of those that concern the present spectra
        self.identities: dict[Hashable, Identity] = {}
        self.flagged: list[Hashable] = []

    def arrange(self) -> None:
        if self.script is None:  # the spectra in the list are gone
            self.flagged, self.in_force = [], []
            self.controls["picked"].param.update(options=[], value=[])
        self.controls["exclude_flagged"].disabled = not self.flagged
        self.controls["undo"].disabled = not self.in_force

    def forget(self) -> None:
        self.excluded, self.in_force = [], []

    def undo(self) -> None:
        if self.in_force:
            del self.excluded[self.in_force.pop()]

    def exclude(self, ids: list[Hashable]) -> None:
        if self.script is None or not ids or not set(ids) <= self.identities.keys():
            raise Waiting("Choose spectra in the list first.")
        reason = self["reason"].strip() or "no reason given"
        self.excluded.append(([self.identities[one] for one in ids], reason))

    def compute(self, script: Script) -> None:
        self.flagged, self.in_force = [], []  # nothing is flagged until the view has shown it
        self.identities = identities(script.values["spectra"])
        kept = {identity: one for one, identity in self.identities.items()}
        for place, (spectra, reason) in enumerate(self.excluded):
            if ids := [kept.pop(identity) for identity in spectra if identity in kept]:
                self.in_force.append(place)
                script.let("spectra", script["spectra"].nir.exclude(ids, reason=reason))
                self.notes.append(f"Excluded ({reason}): {', '.join(map(str, ids))}.")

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
        color = xr.where(spectra["sample"].isin(marked), word, "all others").rename("status")
        influence = page.figure(pca, "influence", color=color)
        return [page.row(page.lines(spectra, color=color, title="Spectra"), influence)]
