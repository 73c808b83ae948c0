"""Reading uploads: the controls for the arguments of `nirx.read`, and the files on disk meanwhile."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from panel import widgets

import nirx
from nirx.apps import files
from nirx.apps.script import Traced
from nirx.apps.step import Control, Step
from nirx.io.archives import reworded
from nirx.io.paths import matching

UNITS = {"As the files say": None, "nm": "nm", "cm⁻¹": "cm-1"}
SIGNALS = {"As the files say": None} | {
    name.replace("_percent", " in percent").replace("_", " "): name for name in nirx.SIGNALS
}
LAYOUTS = {"Find out": None, "A spectrum in each row": "rows", "A spectrum in each column": "columns"}
DECIMALS = {"Find out": None, "Point: 0.5": ".", "Comma: 0,5": ","}
NAMING = (
    "Write a file's name, with {specimen} for the part that names the specimen and {replicate} for the number "
    "of its scan. For M01_a and M01_b, that is {specimen}_{replicate}."
)
MORE = ("signal", "id_column", "pattern", "sheet", "layout", "decimal", "encoding", "block", "variable")


def more_options() -> dict[str, Control]:
    """By the argument of `nirx.read` that each gives."""
    text = widgets.TextInput
    return {
        "signal": widgets.Select(label="What the instrument recorded", options=SIGNALS),
        "id_column": text(label="Heading of the sample ids", placeholder="such as: Sample no."),
        "pattern": text(
            label="How scans are named", placeholder="{specimen}_{replicate}", description=NAMING
        ),
        "sheet": text(label="Worksheet to read", placeholder="its name, such as: Results"),
        "layout": widgets.Select(label="How the table is laid out", options=LAYOUTS),
        "decimal": widgets.Select(label="Decimal mark", options=DECIMALS),
        "encoding": text(label="Character set, if letters look wrong", placeholder="such as: cp1252 or gbk"),
        "block": text(label="Which of a file's spectra to take", placeholder="such as: sample, or 2"),
        "variable": text(label="Table to take from a MATLAB or R file", placeholder="its name"),
    }


def arguments(step: Step, names: tuple[str, ...], prefix: str = "") -> dict[str, Any]:
    """Those for `nirx.read` that the user has given."""
    chosen = {name: step[prefix + name] for name in names if step[prefix + name]}
    if chosen.get("block", "").isdecimal():
        chosen["block"] = int(chosen["block"])
    return chosen


@contextmanager
def on_disk(upload: files.Files) -> Iterator[Path]:
    """A folder with the files. Errors and warnings name them without it."""
    with files.private_folder() as folder, reworded(lambda text: text.replace(f"{folder}{os.sep}", "")):
        files.write_all(upload, Path(folder))
        yield Path(folder)


def in_order(upload: files.Files, folder: Path) -> list[str]:
    """As `nirx.read` takes a folder, whatever order the browser has sent them in."""
    return [path.name for path in matching(folder / "*") if path.name in upload]


def paths(names: list[str], folder: Path) -> Traced:
    """The code names the files as the user has them, and the call gets the copies."""
    if len(names) == 1:
        return Traced(repr(names[0]), folder / names[0])
    return Traced(repr(names), [folder / name for name in names])
