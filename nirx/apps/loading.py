"""The workbench's first step: load spectra and their reference sheet."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import files, page, reading
from nirx.apps.excluding import Exclusions, identities
from nirx.apps.jobs import caught_warnings
from nirx.apps.script import NIRX, Found, Script, Traced
from nirx.apps.step import Control, Step, Waiting
from nirx.apps.steps import axis_of, columns_of, is_numeric
from nirx.core.errors import Message, Remedy, counted

MORE = (*reading.MORE, "resample")
MAY_CHANGE_AXIS = ("sheet", "layout", "block", "variable", "members")
IN_ARCHIVE = ("members", "member_sheet")
NO_TARGET = "These spectra have no laboratory values or classes. Load them with a reference sheet."
START = (
    "Drop your spectra on the left: one table, many files or a folder. "
    "To use a saved model or product instead, go to the step “Predict”."
)
A_SHEET = Remedy("If that is the laboratory's sheet, give it once more", argument="references")
MOST_NAMED = 20


class Load(Step):
    title = "Load"
    hint = f"Files, a folder or a zip, {files.LIMIT}. A sheet of laboratory values is joined by sample id."
    only_drawn = ("more",)

    def __init__(self, given: xr.DataArray | None) -> None:
        super().__init__(
            scans=files.Upload(label="Spectra", multiple=True),
            references=files.Upload(label="Reference sheet (optional)"),
            member_sheet=widgets.TextInput(
                label="Reference sheet in the archive", placeholder="such as lab.xlsx"
            ),
            members=widgets.TextInput(label="Files in the archive", placeholder="all, or such as day1/*.spc"),
            unit=widgets.Select(label="Unit of the axis", options=reading.UNITS),
            same_ids=widgets.Checkbox(label="An id means the same in all files"),
            more=widgets.Checkbox(label="More options"),
            resample=widgets.Checkbox(label="Put all spectra on one axis"),
            **reading.more_options(),
        )
        self.exclusions, self.incomplete = Exclusions(), list[Hashable]()
        self.given, self.uploads = given, dict[str, files.Files](scans={}, references={})
        self.last_read: xr.DataArray | None = None
        self.actions |= {name: partial(self.keep, name) for name in self.uploads}
        self.owns = dict.fromkeys(MAY_CHANGE_AXIS, ("bands",))
        self.button(
            "exclude_incomplete", "Exclude the incomplete spectra", self.exclude_incomplete, "primary"
        )
        self.go_back: Callable[[], None] | None = None
        self.button(
            "go_back", "Go back to the earlier files", lambda: self.go_back and self.go_back(), "primary"
        )
        self.button("forget_sheet", "Remove the reference sheet", self.remove_sheet)
        self.button("forget", "Remove all files", self.remove_files)

    @property
    def has_work(self) -> bool:
        return any(self.uploads.values())

    def label(self, name: str) -> str | None:
        self.arrange()
        if name in MORE and self.uploads["scans"]:
            return f"“{self.controls[name].label}” under “More options”"
        if name == "references" and self.archives(self.uploads["scans"]):
            return f"{super().label(name)} or “{self.controls['member_sheet'].label}”"
        return super().label(name)

    @staticmethod
    def archives(scans: files.Files) -> list[str]:
        return sorted(name for name in scans if name.lower().endswith(".zip"))

    def arrange(self) -> None:
        has_files, archives = self.uploads["scans"], self.archives(self.uploads["scans"])
        self.show_only(references=has_files or self.given is None, forget=any(self.uploads.values()))
        self.show_only(unit=has_files, more=has_files, same_ids=len(has_files) > 1 or archives)
        self.show_only(**dict.fromkeys(MORE, has_files and self["more"]))
        self.show_only(**dict.fromkeys(IN_ARCHIVE, archives))
        self.show_only(exclude_incomplete=self.incomplete, forget_sheet=self.uploads["references"])
        self.show_only(go_back=self.go_back)
        for name, kept in self.uploads.items():
            self.controls[name].show(kept)

    def keep(self, name: str) -> None:
        upload = self.controls[name].take(self.app.tell)
        is_first = not self.uploads["scans"] and self.given is None
        if name == "scans" and not is_first and not self.is_same_data(upload):
            sheets = self.uploads["references"]
            sheet = "".join(f" and the reference sheet {one} was removed" for one in sheets)
            undo = "“Go back to the earlier files” undoes that."
            self.app.tell(f"These are other spectra, so every setting was reset{sheet}. {undo}")
            if self.last_read is not None or self.go_back is None:  # a second slip does not replace the work
                self.go_back = partial(self.restore, dict(self.uploads), self.app.settings())
            self.uploads["references"], self.last_read = {}, None
            self.app.start_over()
        if name == "references" and self.script is None and len(scans := self.uploads["scans"]) > 1:
            scans |= {sheet: upload[sheet] for sheet in upload.keys() & scans.keys()}  # its copy was no scan
        for sheet, _ in self.uploads["scans"].items() & self.uploads["references"].items():
            for kept in self.uploads.values():  # a sheet that is among the scans too is one file
                kept[sheet] = upload.get(sheet, kept[sheet])
        self.uploads[name] = upload

    def restore(
        self, uploads: dict[str, files.Files], settings: list[tuple[Control, dict[str, object]]]
    ) -> None:
        self.app.start_over()
        self.uploads, self.go_back = uploads, None
        for control, values in settings:
            control.param.update(values)

    def is_same_data(self, scans: files.Files) -> bool:
        """Whether an upload is the last one again, perhaps mended or extended. Names prove nothing."""
        if mostly_shared(scans.values(), self.uploads["scans"].values()):
            return True
        if self.last_read is None:
            return False
        try:
            with caught_warnings():
                spectra = self.read(scans).value
        except nirx.NirxError:
            return False
        return mostly_shared(identities(spectra).values(), identities(self.last_read).values())

    def exclude_incomplete(self) -> None:
        self.exclusions.add(self.incomplete, "blank or infinite values")

    def remove_sheet(self) -> None:
        for name, content in self.uploads["references"].items():
            if self.uploads["scans"].get(name) == content and len(self.uploads["scans"]) > 1:
                del self.uploads["scans"][name]  # it came in the folder too, and is no spectrum
        self.uploads["references"] = {}

    def remove_files(self) -> None:
        for step in self.app.steps:
            step.forget()
        self.app.start_over()

    def forget(self) -> None:
        self.uploads, self.last_read = {name: {} for name in self.uploads}, None
        self.exclusions, self.go_back = Exclusions(), None

    def compute(self, script: Script) -> None:
        self.incomplete = []
        if self.uploads["scans"]:
            try:
                script.let("spectra", self.read(self.uploads["scans"]))
            except nirx.NirxError as error:
                self.controls["more"].value |= any(remedy.name in MORE for remedy in error.remedies)
                if (
                    len(self.uploads["scans"]) > 1
                    and not self.uploads["references"]
                    and "cannot be read" in error.cause
                ):
                    raise nirx.NirxError(error.cause, A_SHEET, *error.remedies) from error
                raise
        elif self.given is not None:
            script.lines.append("# `spectra` are those that you gave to workbench().")
            script.values["spectra"] = as_table(self.given)
        else:
            raise Waiting(START)
        self.last_read = spectra = script.values["spectra"]
        self.exclusions.apply(script, self)
        self.check_complete(script)
        if "simulated" in spectra.attrs:
            self.notes.append("The spectra are simulated.")
        if axis_of(spectra).name == "channel":
            cause = "The unit of the axis is not known, so the model cannot check that of new scans."
            self.notes.append(Message(cause, Remedy("State it", argument="unit", values=("nm", "cm-1"))))

    def check_complete(self, script: Script) -> None:
        """No later step can use a spectrum with a blank in it."""
        spectra = script.values["spectra"].transpose("sample", ...)
        axis, blank = axis_of(spectra).values, ~np.isfinite(spectra.values)
        if (is_empty := blank.all(axis=0)).any() and not is_empty.all():
            runs = pd.Series(axis[~is_empty]).groupby(np.cumsum(is_empty)[~is_empty])
            bands = [(float(run.min()), float(run.max())) for _, run in runs]
            script.let("spectra", script["spectra"].nir.select_bands(bands))
            self.notes.append(f"Left out, as blank in every spectrum: {counted(is_empty.sum(), 'channel')}.")
            blank[:, is_empty] = False
        if len(rows := np.flatnonzero(blank.any(axis=1))):
            self.incomplete = spectra["sample"].values[rows].tolist()
            places = (
                f"{one} (at {axis[blank[row]][0]:g})" for one, row in zip(self.incomplete, rows[:MOST_NAMED])
            )
            raise nirx.NirxError(
                f"A value is blank or infinite in {counted(len(rows), 'spectrum')} of {len(blank)}: "
                f"{', '.join(places)}{' and more' * (len(rows) > MOST_NAMED)}.",
                Remedy("Mend the file and drop it again, or go on", argument="exclude_incomplete"),
            )

    def read(self, scans: files.Files) -> Traced:
        chosen = reading.arguments(self, ("unit", "same_ids", *MORE))
        # In one folder, as the code will find them. The sheet is often among the scans too.
        sheets = self.uploads["references"]
        others = [(name, content) for name, content in sheets.items() if scans.get(name) != content]
        with reading.on_disk(files.checked([*scans.items(), *others])) as folder:
            names, archives = reading.in_order(scans, folder), self.archives(scans)
            if archives and self["members"].strip():
                names = [member(self["members"], [name]) if name in archives else name for name in names]
            typed = self["member_sheet"]
            inner = [member(typed, archives)] if archives and typed.strip() else []
            for name in sheets or inner:
                chosen["references"] = Traced(repr(name), folder / name)
            spectra = NIRX.read(reading.paths(names, folder), **chosen)
        as_table(spectra.value)
        return spectra

    def view(self, found: Found) -> list[Viewable]:
        spectra = found["spectra"]
        table = pd.DataFrame([described(spectra[name]) for name in columns_of(spectra)])
        listed = table.to_html(index=False, border=0, max_rows=12) if len(table) else page.message(NO_TARGET)
        return [page.row(page.lines(spectra, height=300)), page.html(listed, "columns")]


def member(typed: str, archives: list[str]) -> str:
    """A path into the archive that the text starts with, or else into the first."""
    path = typed.strip().replace("\\", "/")
    if ".." in path.split("/"):
        raise nirx.NirxError(f"{typed!r} leads out of the archive. Write it without '..'.")
    return path if path.partition("/")[0] in archives else f"{archives[0]}/{path}"


def as_table(spectra: xr.DataArray) -> xr.DataArray:
    if spectra.ndim != 2 or "sample" not in spectra.dims:
        raise nirx.NirxError("The workbench takes a table of spectra, not an image or a single spectrum.")
    return spectra


def mostly_shared(first: Iterable[Hashable], second: Iterable[Hashable]) -> bool:
    first, second = set(first), set(second)
    return 2 * len(first & second) > min(len(first), len(second))


def levels(column: xr.DataArray) -> list[str | float]:
    return sorted(pd.Series(column.values).replace("", None).dropna().unique().tolist())


def described(column: xr.DataArray) -> dict[str, object]:
    values = levels(column)
    holds = ", ".join(f"{one:g}" if isinstance(one, float) else str(one) for one in values[:6])
    holds += f" and {len(values) - 6} more" if len(values) > 6 else ""
    if is_numeric(column) and len(values) > 6:
        holds = f"{values[0]:.4g} to {values[-1]:.4g}"
    return {"column": column.name, "holds": holds, "spectra without it": int((~column.isin(values)).sum())}
