"""The workbench's first steps: load spectra, choose what to calibrate, and exclude outliers."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from panel import widgets

import nirx
from nirx.apps import files, page
from nirx.apps.frame import Step, Waiting
from nirx.apps.script import NIRX, Script, Traced
from nirx.apps.steps import (
    axis_of,
    columns_of,
    has_classes,
    is_label,
    is_numeric,
    is_text,
    may_be_codes,
    scores,
)

UNITS = {"As the files say": None, "nm": "nm", "cm⁻¹": "cm-1"}
SIGNALS = {"As the files say": None} | {
    name.replace("_", " in "): name
    for name in ("absorbance", "reflectance", "reflectance_percent", "transmittance", "transmittance_percent")
}
LAYOUTS = {"Find out": None, "A spectrum in each row": "rows", "A spectrum in each column": "columns"}
DECIMALS = {"Find out": None, "Point": ".", "Comma": ","}
MORE = ("signal", "id_column", "pattern", "sheet", "layout", "decimal", "encoding", "block", "variable")
NO_TARGET = "These spectra have no laboratory values or classes. Load them with a reference sheet."
MOST_LEVELS = 30  # of a column that can pick a part of the spectra
OUTLIER_COMPONENTS = 5


class Load(Step):
    title = "Load"
    hint = f"Instrument files or tables, {files.LIMIT}. A sheet of laboratory values is joined by sample id."
    only_drawn = ("more",)

    def __init__(self, given: xr.DataArray | None, on_new_spectra: Callable[[], None]) -> None:
        super().__init__(
            scans=files.Upload(label="Spectra", multiple=True),
            references=files.Upload(label="Reference sheet (optional)"),
            unit=widgets.Select(label="Unit of the axis", options=UNITS),
            same_ids=widgets.Checkbox(label="An id means the same in all files"),
            more=widgets.Checkbox(label="More options"),
            signal=widgets.Select(label="signal", options=SIGNALS),
            id_column=widgets.TextInput(label="id_column"),
            pattern=widgets.TextInput(label="pattern (of file names)", placeholder="{specimen}_{replicate}"),
            sheet=widgets.TextInput(label="sheet"),
            layout=widgets.Select(label="layout", options=LAYOUTS),
            decimal=widgets.Select(label="decimal", options=DECIMALS),
            encoding=widgets.TextInput(label="encoding"),
            block=widgets.TextInput(label="block"),
            variable=widgets.TextInput(label="variable"),
        )
        self.given, self.uploads = given, dict[str, files.Files](scans={}, references={})
        self.on_new_spectra = on_new_spectra
        self.actions |= {name: partial(self.keep, name) for name in self.uploads}
        self.button("forget", "Remove the files", self.forget)

    def arrange(self) -> None:
        has_files = self.uploads["scans"]
        self.show_only(references=has_files or self.given is None, forget=any(self.uploads.values()))
        self.show_only(unit=has_files, more=has_files, same_ids=len(has_files) > 1)
        self.show_only(**dict.fromkeys(MORE, has_files and self["more"]))
        for name, kept in self.uploads.items():
            said = f"{len(kept)} files" if len(kept) > 1 else "".join(kept)
            self.controls[name].status = escape(said) or files.Upload.param.status.default

    def keep(self, name: str) -> None:
        self.uploads[name] = self.controls[name].take()
        if name == "scans":
            self.on_new_spectra()

    def forget(self) -> None:
        self.uploads = {name: {} for name in self.uploads}
        self.on_new_spectra()

    def compute(self, script: Script) -> None:
        if self.uploads["scans"]:
            script.let("spectra", self.read())
        elif self.given is not None:
            script.lines.append("# `spectra` are those that you gave to workbench().")
            script.values["spectra"] = self.given
        else:
            raise Waiting("Drop your spectra on the left: one table, or many files at once.")
        if (spectra := script.values["spectra"]).ndim != 2 or "sample" not in spectra.dims:
            raise nirx.NirxError("The workbench takes a table of spectra, not an image or a single spectrum.")
        if axis_of(spectra).name == "channel":
            self.notes.append(
                "The unit of the axis is not known. Choose it, so that the model can check new scans."
            )

    def read(self) -> Traced:
        """The code names the files as the user has them; the call gets their copies."""
        chosen = {name: self[name] for name in ("unit", "same_ids", *MORE) if self[name]}
        if chosen.get("block", "").isdecimal():
            chosen["block"] = int(chosen["block"])
        with files.private_folder() as folder, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", nirx.NirxWarning)
            paths = {}
            for kind, kept in self.uploads.items():
                if copies := files.written(kept, Path(folder, kind)):
                    is_one = len(kept) == 1
                    paths[kind] = Traced(repr(*kept), *copies) if is_one else Traced(repr([*kept]), copies)

            def without_folder(words: Any) -> str:
                for kind in self.uploads:
                    words = str(words).replace(f"{Path(folder, kind)}{os.sep}", "")
                return words

            try:
                spectra = NIRX.read(paths.pop("scans"), **paths, **chosen)
            except nirx.NirxError as error:
                self.controls["more"].value |= any(f"{name}=" in str(error) for name in MORE)
                raise nirx.NirxError(without_folder(error)) from None
        self.notes += [without_folder(one.message) for one in caught if one.category is nirx.NirxWarning]
        return spectra

    def view(self, found: dict[str, Any]) -> list[Any]:
        spectra = found["spectra"]
        table = pd.DataFrame([described(spectra[name]) for name in columns_of(spectra)])
        listed = table.to_html(index=False, border=0, max_rows=12) if len(table) else page.message(NO_TARGET)
        return [page.row(page.lines(spectra, height=300)), page.html(listed, "columns")]


def levels(column: xr.DataArray) -> list[Any]:
    return sorted(pd.Series(column.values).replace("", None).dropna().unique().tolist())


def described(column: xr.DataArray) -> dict[str, Any]:
    values = levels(column)
    holds = ", ".join(map(str, values[:6])) + (f" and {len(values) - 6} more" if len(values) > 6 else "")
    if is_numeric(column) and len(values) > 6:
        holds = f"{values[0]:.4g} to {values[-1]:.4g}"
    return {"column": column.name, "holds": holds, "missing": int((~column.isin(values)).sum())}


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

    def arrange(self) -> None:
        self.show_only(task=self.has_codes, part=len(self.controls["part"].options) > 1)

    def compute(self, script: Script) -> None:
        spectra = script.values["spectra"]
        names = [name for name in columns_of(spectra) if len(levels(spectra[name])) > 1]
        if not names:
            raise nirx.NirxError(NO_TARGET)
        # Measured values are the likeliest target, and the number of a replicate the least likely.
        self.offer(
            "target",
            names,
            min(names, key=lambda name: (may_be_codes(spectra[name]), not is_numeric(spectra[name]))),
        )
        parts: dict[str, Any] = {"All spectra": None}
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
            for name in names
            if is_text(spectra[name]) and differs_within_specimens(script.values["spectra"], name)
        ]
        script.let("target", self["target"])
        self.has_codes = may_be_codes(script.values["spectra"][self["target"]])
        if self.has_codes:
            script.values["task"] = self["task"]

    def view(self, found: dict[str, Any]) -> list[Any]:
        spectra = found["spectra"]
        color = target_color(found) if self["color"] == "the target" else self["color"]
        return [page.row(page.lines(spectra, color=color), scores(spectra, color))]


def differs_within_specimens(spectra: xr.DataArray, name: str) -> bool:
    if "specimen" not in spectra.coords:
        return False
    return bool(pd.Series(spectra[name].values).groupby(spectra["specimen"].values).nunique().max() > 1)


def target_color(found: dict[str, Any]) -> xr.DataArray:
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
        self.excluded: list[tuple[list[Any], str]] = []
        self.button("undo", "Undo the last exclusion", lambda: self.forget(keep=len(self.excluded) - 1))
        self.flagged: list[Any] = []

    def arrange(self) -> None:
        self.controls["exclude_flagged"].disabled = not self.flagged
        self.controls["undo"].disabled = not self.excluded

    def forget(self, keep: int = 0) -> None:
        del self.excluded[keep:]

    def exclude(self, ids: list[Any]) -> None:
        if not ids:
            raise Waiting("Choose spectra in the list first.")
        self.excluded.append((list(ids), self["reason"].strip() or "no reason given"))

    def compute(self, script: Script) -> None:
        self.flagged = []  # until the view has shown which they are
        for ids, reason in self.excluded:
            present = set(script.values["spectra"]["sample"].values.tolist())
            if ids := [one for one in ids if one in present]:
                script.let("spectra", script["spectra"].nir.exclude(ids, reason=reason))
                self.notes.append(f"Excluded ({reason}): {', '.join(map(str, ids))}.")

    def view(self, found: dict[str, Any]) -> list[Any]:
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
        return [
            page.row(
                page.lines(spectra, color=color, title="Spectra"), page.figure(pca, "influence", color=color)
            )
        ]
