"""The workbench's first step: load spectra and their reference sheet."""

import os
import warnings
from collections.abc import Hashable, Iterable
from functools import partial
from html import escape
from pathlib import Path

import pandas as pd
import xarray as xr
from panel import widgets
from panel.viewable import Viewable

import nirx
from nirx.apps import files, page
from nirx.apps.frame import Step, Waiting
from nirx.apps.script import NIRX, Found, Script, Traced
from nirx.apps.steps import axis_of, columns_of, is_numeric
from nirx.core.errors import Message, Remedy
from nirx.io.archives import reworded
from nirx.io.paths import matching

type Identity = tuple[int, int]

UNITS = {"As the files say": None, "nm": "nm", "cm⁻¹": "cm-1"}
SIGNALS = {"As the files say": None} | {
    name.replace("_percent", " in percent").replace("_", " "): name for name in nirx.SIGNALS
}
LAYOUTS = {"Find out": None, "A spectrum in each row": "rows", "A spectrum in each column": "columns"}
DECIMALS = {"Find out": None, "Point": ".", "Comma": ","}
OF_TABLES = ("sheet", "layout", "decimal", "encoding")
MORE = ("signal", "id_column", "pattern", *OF_TABLES, "block", "variable", "resample")
MAY_CHANGE_AXIS = ("sheet", "layout", "block", "variable", "members")
IN_ARCHIVE = ("members", "member_sheet")
NO_TARGET = "These spectra have no laboratory values or classes. Load them with a reference sheet."


class Load(Step):
    title = "Load"
    hint = f"Instrument files, tables or a zip, {files.LIMIT}. A sheet of laboratory values is joined by sample id."
    only_drawn = ("more",)

    def __init__(self, given: xr.DataArray | None) -> None:
        super().__init__(
            scans=files.Upload(label="Spectra", multiple=True),
            references=files.Upload(label="Reference sheet (optional)"),
            member_sheet=widgets.TextInput(
                label="Reference sheet in the archive", placeholder="such as lab.xlsx"
            ),
            members=widgets.TextInput(label="Files in the archive", placeholder="all, or such as day1/*.spc"),
            unit=widgets.Select(label="Unit of the axis", options=UNITS),
            same_ids=widgets.Checkbox(label="An id means the same in all files"),
            more=widgets.Checkbox(label="More options"),
            resample=widgets.Checkbox(label="Resample to one grid"),
            signal=widgets.Select(label="Signal", options=SIGNALS),
            id_column=widgets.TextInput(label="Column of ids"),
            pattern=widgets.TextInput(label="Pattern of file names", placeholder="{specimen}_{replicate}"),
            sheet=widgets.TextInput(label="Sheet"),
            layout=widgets.Select(label="Layout", options=LAYOUTS),
            decimal=widgets.Select(label="Decimal mark", options=DECIMALS),
            encoding=widgets.TextInput(label="Encoding"),
            block=widgets.TextInput(label="Block"),
            variable=widgets.TextInput(label="Variable"),
        )
        self.given, self.uploads = given, dict[str, files.Files](scans={}, references={})
        self.last_read: xr.DataArray | None = None
        self.actions |= {name: partial(self.keep, name) for name in self.uploads}
        self.owns = dict.fromkeys(MAY_CHANGE_AXIS, ("bands",))
        self.button("forget", "Remove the files", self.remove_files)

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
        for name, kept in self.uploads.items():
            said = f"{len(kept)} files" if len(kept) > 1 else "".join(kept)
            self.controls[name].status = escape(said) or files.Upload.param.status.default

    def keep(self, name: str) -> None:
        upload = self.controls[name].take()
        is_first = not self.uploads["scans"] and self.given is None
        if name == "scans" and not is_first and not self.is_same_data(upload):
            sheets = self.uploads["references"]
            sheet = "".join(f" and the reference sheet {one} was removed" for one in sheets)
            self.app.tell(f"These are other spectra, so every setting was reset{sheet}.")
            self.uploads["references"], self.last_read = {}, None
            self.app.start_over()
        for sheet, _ in self.uploads["scans"].items() & self.uploads["references"].items():
            for kept in self.uploads.values():  # a sheet that is among the scans too is one file
                kept[sheet] = upload.get(sheet, kept[sheet])
        self.uploads[name] = upload

    def is_same_data(self, scans: files.Files) -> bool:
        """Whether an upload is the last one again, perhaps mended or extended. Names prove nothing."""
        if mostly_shared(scans.values(), self.uploads["scans"].values()):
            return True
        if self.last_read is None:
            return False
        try:
            spectra = self.read(scans)[0].value
        except nirx.NirxError:
            return False
        return mostly_shared(identities(spectra).values(), identities(self.last_read).values())

    def remove_files(self) -> None:
        for step in self.app.steps:
            step.forget()
        self.app.start_over()

    def forget(self) -> None:
        self.uploads, self.last_read = {name: {} for name in self.uploads}, None

    def compute(self, script: Script) -> None:
        if self.uploads["scans"]:
            try:
                read, warned = self.read(self.uploads["scans"])
            except nirx.NirxError as error:
                self.controls["more"].value |= any(remedy.name in MORE for remedy in error.remedies)
                raise
            script.let("spectra", read)
            self.notes += warned
        elif self.given is not None:
            script.lines.append("# `spectra` are those that you gave to workbench().")
            script.values["spectra"] = as_table(self.given)
        else:
            raise Waiting("Drop your spectra on the left: one table, or many files at once.")
        self.last_read = spectra = script.values["spectra"]
        if "simulated" in spectra.attrs:
            self.notes.append("The spectra are simulated.")
        if axis_of(spectra).name == "channel":
            cause = "The unit of the axis is not known, so the model cannot check that of new scans."
            self.notes.append(Message(cause, Remedy("State it", argument="unit", values=("nm", "cm-1"))))

    def read(self, scans: files.Files) -> tuple[Traced, list[Message]]:
        """The spectra and the warnings. The code names the files as the user has them; the call gets copies."""
        chosen = {name: self[name] for name in ("unit", "same_ids", *MORE) if self[name]}
        if chosen.get("block", "").isdecimal():
            chosen["block"] = int(chosen["block"])
        # In one folder, as the code will find them. The sheet is often among the scans too.
        sheets = self.uploads["references"]
        others = [(name, content) for name, content in sheets.items() if scans.get(name) != content]
        with files.private_folder() as folder, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", nirx.NirxWarning)
            with reworded(lambda text: text.replace(f"{folder}{os.sep}", "")):
                files.write_all(files.checked([*scans.items(), *others]), Path(folder))
                # As nirx.read takes a folder, whatever order the browser has sent them in.
                names = [path.name for path in matching(Path(folder, "*")) if path.name in scans]
                archives = self.archives(scans)
                if archives and self["members"].strip():
                    names = [member(self["members"], [name]) if name in archives else name for name in names]
                typed = self["member_sheet"]
                inner = [member(typed, archives)] if archives and typed.strip() else []
                for name in sheets or inner:
                    chosen["references"] = Traced(repr(name), Path(folder, name))
                paths = [Path(folder, name) for name in names]
                spectra = NIRX.read(Traced(repr(names if len(names) != 1 else names[0]), paths), **chosen)
        as_table(spectra.value)
        return spectra, [one.message for one in caught if isinstance(one.message, Message)]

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


def identities(spectra: xr.DataArray) -> dict[Hashable, Identity]:
    """For each id, what its spectrum is known by under any name: its values, and which of their copies it is."""
    hashes = pd.Series([hash(row.tobytes()) for row in spectra.transpose("sample", ...).values.astype(float)])
    return dict(zip(spectra["sample"].values.tolist(), zip(hashes, hashes.groupby(hashes).cumcount())))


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
    return {"column": column.name, "holds": holds, "missing": int((~column.isin(values)).sum())}
