"""Calls that write themselves down, so that the code an app shows is the code it ran."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
import pandas as pd
import xarray as xr

import nirx

if TYPE_CHECKING:
    from nirx.laboratory.batch import Batch
    from nirx.models.evaluation import Evaluation
    from nirx.models.model import Model
    from nirx.selection.ica import ICA
    from nirx.selection.intervals import IntervalSearch
    from nirx.selection.windows import MovingWindow
    from nirx.simulate import Specimen
    from nirx.validation.checks import Validation


class Traced:
    """A value with the Python that made it. Attributes, items and calls extend both.

    An app computes with these, so that the code it shows is the code it ran.

    Parameters
    ----------
    code : str
        An expression for the value.
    value : object
        What the expression gives.

    Examples
    --------
    >>> import nirx
    >>> smooth = nirx.apps.Traced("nirx", nirx).Recipe().savgol(7, deriv=1)
    >>> smooth.code, len(smooth.value)
    ('nirx.Recipe().savgol(7, deriv=1)', 1)
    """

    def __init__(self, code: str, value: Any) -> None:
        self.code, self.value = code, value

    def __getattr__(self, name: str) -> Traced:
        if name.startswith("_"):
            raise AttributeError(name)
        return Traced(f"{self.code}.{name}", getattr(self.value, name))

    def __getitem__(self, key: object) -> Traced:
        return Traced(f"{self.code}[{source(key)}]", self.value[key])

    def __call__(self, *args: object, **options: object) -> Traced:
        result = self.value(*map(plain, args), **{name: plain(option) for name, option in options.items()})
        return Traced(call_source(self, *args, **options), result)


NIRX = Traced("nirx", nirx)


def plain(thing: object) -> Any:
    match thing:
        case Traced():
            return thing.value
        case list():
            return [plain(item) for item in thing]
        case dict():
            return {key: plain(item) for key, item in thing.items()}
    return thing


def call_source(function: Traced, /, *args: object, **options: object) -> str:
    """Python for a call, which is not made."""
    written = [*map(source, args), *(f"{name}={source(option)}" for name, option in options.items())]
    return f"{function.code}({', '.join(written)})"


def source(thing: object) -> str:
    """Python for a traced or a simple value. Text is quoted, whatever it holds."""
    match thing:
        case Traced():
            return thing.code
        case np.generic() | np.ndarray():
            return source(thing.tolist())
        case None | int() | float() | str():
            return repr(thing)
        case list():
            return f"[{', '.join(map(source, thing))}]"
        case tuple():
            return f"({', '.join(map(source, thing))}{',' * (len(thing) == 1)})"
        case dict():
            return "{" + ", ".join(f"{source(key)}: {source(item)}" for key, item in thing.items()) + "}"
    raise TypeError(f"A {type(thing).__name__} cannot be written as code.")


class Found(TypedDict, total=False):
    """What the names in a script stand for, and what else a step leaves for its view or for later steps."""

    spectra: xr.DataArray
    suffixes: dict[str, str]  # for each of the workbench's targets, what ends the names that are its own
    target: str
    task: str
    pca: Model
    recipe: nirx.Recipe
    treated: xr.DataArray
    cal: xr.DataArray
    test: xr.DataArray
    grouping: dict[str, str | None]
    search: ICA | IntervalSearch | MovingWindow
    bands: list[tuple[float, float]]
    model: Model
    evaluation: Evaluation
    checked: dict[str, object]
    validation: Validation
    suspects: pd.DataFrame
    screening: Model
    doubts: list[str]
    product: nirx.Product
    batch: Batch
    writers: dict[str, Callable[[str], object]]
    specimen: Specimen | str
    caption: str
    scan: xr.DataArray
    prediction: xr.DataArray


# The names that each of several targets has for itself.
OWN = (
    "target",
    "task",
    "recipe",
    "treated",
    "bands",
    "screening",
    "suspects",
    "model",
    "checked",
    "validation",
)


def of_target(found: Found, target: str) -> Found:
    """What the names stand for in the lines of one target."""
    everything, suffix = dict(found), found["suffixes"][target]
    own = {name: everything[name + suffix] for name in OWN if name + suffix in everything}
    named: Any = {name: value for name, value in everything.items() if name not in OWN} | own
    return named


class Script:
    """The lines so far, and what each name in them stands for."""

    def __init__(self, earlier: Script | None = None, pressed: str | None = None) -> None:
        self.lines: list[str] = list(earlier.lines) if earlier else ["import nirx", ""]
        self.values: Found = earlier.values.copy() if earlier else {}
        self.pressed = pressed  # the button that asked for these lines
        self.suffix = ""

    @contextmanager
    def for_target(self, target: str) -> Iterator[Script]:
        """This script, where `model` and the like are written with that target's suffix."""
        own = Script(pressed=self.pressed)
        own.lines, own.values, own.suffix = (
            self.lines,
            of_target(self.values, target),
            self.values["suffixes"][target],
        )
        yield own
        named: Any = {own.spelt(name): value for name, value in own.values.items() if name in OWN}
        self.values.update(named)

    def spelt(self, name: str) -> str:
        return name + self.suffix if name in OWN else name

    def let(self, names: str, result: object) -> None:
        """Write `names = result`. Names parted by commas unpack it."""
        self.lines.append(f"{self.spelt(names)} = {source(result)}")
        parts = names.split(", ")
        named: Any = zip(parts, plain(result) if len(parts) > 1 else [plain(result)])  # keys made from text
        self.values.update(named)

    def __getitem__(self, name: str) -> Traced:
        return Traced(self.spelt(name), dict(self.values)[name])

    def __str__(self) -> str:
        return "\n".join(self.lines) + "\n"
