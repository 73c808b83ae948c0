"""Numbers that the user types. A browser's number field drops the comma of 0,5 unseen, so these are text."""

import math
import re

from panel.widgets import TextInput

import nirx
from nirx.io.tables.cells import LIKE_THOUSANDS, number

type Ranges = list[tuple[float, float]]

END = r"\s*(\d{1,9}(?:\.\d*)?)\s*"


def amount_in(control: TextInput) -> float | None:
    """The number in a text field, with either decimal mark. A blank or 0 is None."""
    if not (text := control.value.strip()):
        return None
    if (value := number(text)) is None and LIKE_THOUSANDS.fullmatch(text):
        raise nirx.NirxError(
            f"“{control.label}”: the comma in {text!r} could mark decimals or thousands. "
            f"Write {text.replace(',', '.')} or {text.replace(',', '')}."
        )
    if value is None or not 0 <= value < math.inf:
        raise nirx.NirxError(f"“{control.label}” takes a number above 0, such as 0.5, not {text!r}.")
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
