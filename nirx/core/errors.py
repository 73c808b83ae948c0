"""How nirx refuses, and how it warns."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any


class NirxError(ValueError):
    """A refusal. The message names the cause and the remedy."""


class NirxWarning(UserWarning):
    """The result was computed, but should not be taken at face value."""


def listing(items: Iterable[Any], most: int = 6) -> str:
    """The first few items, for a message.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise NirxError(f"{name}={value!r} is not known. Choose one of {listing(choices, most=99)}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise NirxError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "cell"), counted(2, "cell"), counted(2, "spectrum")
    ('1 cell', '2 cells', '2 spectra')
    """
    return f"{count} {noun if count == 1 else 'spectra' if noun == 'spectrum' else noun + 's'}"
