"""One row of a validation."""

from math import nan
from typing import NamedTuple

from nirx.core.units import amount


class Check(NamedTuple):
    """The value and both limits are in `unit`. `allowed` gives the values that pass, in words."""

    check: str
    value: float
    limit: float
    iso_limit: float
    unit: str
    allowed: str
    passed: bool
    verdict: str


SHARE = "share"


def in_unit(value: float, unit: str) -> str:
    return f"{value:.1%}" if unit == SHARE else amount(value, unit)


def verdict(
    name: str,
    value: float,
    rule: str,
    limit: float,
    passed: object,
    good: str,
    bad: str,
    iso: float = nan,
    unit: str = "",
) -> Check:
    """`rule` is what goes before the limit, such as "at most "."""
    allowed = rule + in_unit(limit, unit)
    return Check(
        name, float(value), float(limit), float(iso), unit, allowed, bool(passed), good if passed else bad
    )
