"""One row of a validation."""

from math import nan
from typing import NamedTuple


class Check(NamedTuple):
    check: str
    value: float
    limit: float
    iso_limit: float
    passed: bool
    verdict: str


def verdict(
    name: str, value: float, limit: float, passed: object, good: str, bad: str, iso: float = nan
) -> Check:
    return Check(name, float(value), float(limit), float(iso), bool(passed), good if passed else bad)
