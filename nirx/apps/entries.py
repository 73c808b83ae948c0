"""What the user types. A browser's number field drops the comma of 0,5 unseen, so numbers are text."""

import math
import re
from functools import partial
from typing import Any

import panel as pn
import param
from panel.widgets import CompositeWidget, TextInput

import nirx
from nirx.io.tables.cells import LIKE_THOUSANDS, number

type Ranges = list[tuple[float, float]]

END = r"\s*(\d{1,9}(?:\.\d*)?)\s*"


class Fields(CompositeWidget):
    """A row of text fields for each target. The value has, by target, the text or a pair of texts."""

    value = param.Dict(default={})
    _composite_type = pn.Column

    def __init__(self, label: str, *parts: str, placeholder: str = "") -> None:
        """`parts` label the fields of a row, with {} for the target."""
        super().__init__(label=label)
        self.parts, self.placeholder = parts, placeholder
        self.rows: dict[str, list[TextInput]] = {}
        self.param.watch(lambda _: self.fill(), "value")

    def texts(self, target: str) -> list[str]:
        """A program may give numbers, and None for a blank."""
        given = self.value.get(target, [None] * len(self.parts))
        given = given if isinstance(given, tuple | list) else [given]
        return ["" if one is None else str(one) for one in given]

    def offer(self, targets: list[str]) -> None:
        if targets != list(self.rows):
            look = {"placeholder": self.placeholder, "sizing_mode": "stretch_width", "margin": (0, 0, 6, 0)}
            self.rows = {
                one: [TextInput(label=part.format(one), **look) for part in self.parts] for one in targets
            }
            self.fill()
            for target, row in self.rows.items():
                for place, field in enumerate(row):
                    field.param.watch(partial(self.on_text, target, place), "value")
            self._composite.objects = [
                pn.Row(*row, sizing_mode="stretch_width", styles={"gap": "8px"}) for row in self.rows.values()
            ]

    def fill(self) -> None:
        for target, row in self.rows.items():
            for field, text in zip(row, self.texts(target)):
                field.value = text

    def on_text(self, target: str, place: int, event: param.parameterized.Event) -> None:
        if (texts := self.texts(target))[place] != event.new:
            texts[place] = event.new
            self.value = self.value | {target: tuple(texts) if len(texts) > 1 else texts[0]}


def as_held(control: Any, value: object) -> object:
    """A text field holds a number as its text."""
    if isinstance(control, TextInput):
        return "" if value is None else str(value)
    return value


def number_in(control: TextInput, kind: str = "a number") -> float | None:
    """The number in a text field, with either decimal mark. A blank is None."""
    if not (text := control.value.strip()):
        return None
    if (value := number(text)) is None and LIKE_THOUSANDS.fullmatch(text):
        raise nirx.NirxError(
            f"“{control.label}”: the comma in {text!r} could mark decimals or thousands. "
            f"Write {text.replace(',', '.')} or {text.replace(',', '')}."
        )
    if value is None or not math.isfinite(value):
        raise nirx.NirxError(f"“{control.label}” takes {kind}, such as 0.5, not {text!r}.")
    return value


def amount_in(control: TextInput) -> float | None:
    """A number above 0. A blank or 0 is None."""
    if (value := number_in(control, "a number above 0")) is not None and value < 0:
        raise nirx.NirxError(f"“{control.label}” takes a number above 0, such as 0.5, not {control.value!r}.")
    return value or None


def whole_number_in(control: TextInput) -> int:
    if not re.fullmatch(r"\d{1,40}", text := control.value.strip()):
        raise nirx.NirxError(f"“{control.label}” takes a whole number of at least 0, not {text!r}.")
    return int(text)


def parse_ranges(text: str) -> Ranges:
    """The ranges in a text.

    >>> parse_ranges("1400-1500, 1980 - 1900.5")
    [(1400.0, 1500.0), (1900.5, 1980.0)]
    """
    ranges = []
    for part in filter(str.strip, re.split("[,;\n]", text)):
        if not (match := re.fullmatch(f"{END}(?:-|–|to){END}", part)):
            raise nirx.NirxError(
                f"{part.strip()!r} is not a range. Write ranges like 1400-1500, 1900.5-1980: "
                "a comma only parts them."
            )
        for end in filter(LIKE_THOUSANDS.fullmatch, match.groups()):
            raise nirx.NirxError(
                f"The point in {end!r} could mark decimals or thousands. Write {end}0 or {end.replace('.', '')}."
            )
        low, high = sorted(map(float, match.groups()))
        ranges.append((low, high))
    return ranges
