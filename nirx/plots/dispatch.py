"""`plot`, and how a drawing is registered with it."""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import date
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from holoviews.core import Dimensioned

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, check_choice, listing
from nirx.core.results import SIMULATED, Result
from nirx.laboratory.product import Product, definition_of
from nirx.models.model import Model, inside
from nirx.models.training import Origin, Training
from nirx.plots import display
from nirx.plots.charts import PANEL, SINGLE, Chart, compose

FRAME_OPTIONS = ("title", "xlabel", "ylabel", "xlim", "ylim", "width", "height", "responsive")

type Drawing = Callable[..., list[Chart]]


@singledispatch
def plot(thing: object, *args: object, **options: object) -> Dimensioned:
    """Draw spectra, predictions, a model or any other result with HoloViews.

    Every plot takes `title`, `xlabel`, `ylabel`, `xlim`, `ylim`, `width`, `height` and `responsive`.
    """
    raise NirxError(
        f"A {type(thing).__name__} has no plot. Give spectra, a labelled DataArray or a nirx result."
    )


def draws(kind: type, stacked: bool = False) -> Callable[[Drawing], Drawing]:
    """Register a function that makes the charts for a type. `stacked` ones are wide, and one above the other."""

    def register(drawing: Drawing) -> Drawing:
        def finished(thing: object, *args: object, **options: object) -> Dimensioned:
            frame = {name: frame_option(name, options.pop(name)) for name in FRAME_OPTIONS if name in options}
            display.prepare()
            charts = call(drawing, thing, *args, **options)
            if stacked and len(charts) > 1:
                size = {"height": PANEL["height"]} | (
                    {} if frame.get("responsive") else {"width": SINGLE["width"]}
                )
                return display.for_current_backend(compose(charts, is_simulated(thing), size | frame).cols(1))
            return display.for_current_backend(compose(charts, is_simulated(thing), frame))

        plot.register(kind, finished)
        return drawing

    return register


def frame_option(name: str, value: Any) -> object:
    """The option as HoloViews takes it. HoloViews would refuse it only later, when the plot is shown."""
    if name in ("title", "xlabel", "ylabel"):
        return "" if value is None else str(value)
    if name in ("xlim", "ylim"):
        try:
            low, high = (None, None) if value is None else value
            return tuple(range_end(end) for end in (low, high))
        except (TypeError, ValueError):
            raise NirxError(f"{name}={value!r} is not a range. Give its two ends, such as (0, 5).") from None
    if name in ("width", "height") and value is not None:
        check_count(name, value, "pixels")
        return int(value)
    return value


def range_end(end: Any) -> object:
    if isinstance(end, date | np.datetime64):
        return pd.Timestamp(end).to_datetime64()
    return None if end is None else float(end)


def options_of(drawing: Drawing) -> list[str]:
    return list(inspect.signature(drawing).parameters)[1:]


def call(drawing: Drawing, thing: object, *args: object, **options: object) -> list[Chart]:
    """Call a drawing. An option of None is one not given, and an unknown one is refused by name."""
    options = {name: value for name, value in options.items() if value is not None}
    try:
        inspect.signature(drawing).bind(thing, *args, **options)
    except TypeError as error:
        known = listing([*options_of(drawing), *FRAME_OPTIONS], most=30)
        raise NirxError(f"This plot {error}. It takes {known}; set others with .opts(...).") from None
    return drawing(thing, *args, **options)


def pick(
    thing: object, views: dict[str, Drawing], kind: str | None, usual: list[str], options: dict[str, object]
) -> list[Chart]:
    """The view named `kind`, or else the usual ones, each with those of the options that it takes."""
    if kind is not None:
        check_choice("kind", kind, views)
        return call(views[kind], thing, **options)
    known = {name: options_of(views[name]) for name in usual}
    taken = list(dict.fromkeys(option for own in known.values() for option in own))
    if unknown := [name for name, value in options.items() if name not in taken and value is not None]:
        raise NirxError(
            f"This plot has no option {listing(unknown)}. It takes {listing([*taken, *FRAME_OPTIONS], 30)}, "
            f"and a kind: {listing(views, most=30)}."
        )
    return [
        chart
        for name, own in known.items()
        for chart in call(views[name], thing, **{key: options.get(key) for key in own})
    ]


def is_simulated(thing: object) -> bool:
    """Whether anything that a result is made of says so."""
    match thing:
        case xr.DataArray() | xr.Dataset():
            return "simulated" in thing.attrs
        case Model():
            return inside(thing).training.origin.simulated
        case Product():
            return is_simulated(definition_of(thing).all_models)
        case str():
            return thing == SIMULATED
        case tuple() | list():
            return any(map(is_simulated, thing))
        case dict():
            return any(map(is_simulated, thing.values()))
        case Result() | Training() | Origin() if is_dataclass(thing):
            parts = {part.name: getattr(thing, part.name) for part in fields(thing)}
            return parts.get("simulated") is True or is_simulated(parts)
    return False
