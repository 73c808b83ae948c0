"""How nirx refuses, and how it warns."""

import warnings
from collections.abc import Callable, Collection, Iterable, Sized
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from nirx.core.docs import a_message


@dataclass(frozen=True)
class Remedy:
    """A way out: what to do, in words that suit every user, and the argument or verb that does it.

    Python, the command line and the apps each add how their own users get at it.

    Parameters
    ----------
    action : str
        What to do, as a sentence without its full stop.
    argument : str, optional
        The name of the argument that does it.
    values : tuple
        Values to suggest for that argument.
    verb : str, optional
        Or the call that does it.

    Examples
    --------
    >>> import nirx
    >>> print(nirx.Remedy("State the unit", argument="unit", values=("nm", "cm-1")))
    State the unit with unit='nm' or unit='cm-1'.
    >>> print(nirx.Remedy("Leave it out", verb="da.nir.exclude(ids)"))
    Leave it out with da.nir.exclude(ids).
    """

    action: str
    argument: str | None = None
    values: tuple[object, ...] = ()  # of the argument, if some are to be suggested
    verb: str | None = None

    @property
    def name(self) -> str | None:
        """The bare name of the argument or verb, such as "unit" or "exclude"."""
        return self.argument or (self.verb and self.verb.partition("(")[0].rpartition(".")[2])

    @property
    def in_python(self) -> str | None:
        if self.argument is None:
            return self.verb
        return " or ".join(f"{self.argument}={value!r}" for value in self.values) or f"{self.argument}="

    def __str__(self) -> str:
        return f"{self.action} with {self.in_python}." if self.name else f"{self.action}."


class Message(Exception):
    """A cause and its remedies. As text, it is worded for Python."""

    def __init__(self, cause: str, *remedies: Remedy) -> None:
        self.cause, self.remedies = cause, remedies
        super().__init__(self.worded(str))

    def worded(self, wording: Callable[[Remedy], str]) -> str:
        """The message, with each remedy as `wording` puts it. An empty wording leaves the remedy out."""
        return " ".join(filter(None, [self.cause, *map(wording, self.remedies)]))

    def about(self, subject: object) -> Self:
        """The same message, after the name of the file or step that it concerns."""
        return type(self)(f"{subject}: {self.cause}", *self.remedies)


@a_message
class NirxError(Message, ValueError):
    """A refusal. Every one in nirx is of this class, which is a `ValueError`.

    Examples
    --------
    >>> import nirx
    >>> try:
    ...     nirx.williams()
    ... except nirx.NirxError as error:
    ...     print(error.cause)
    Give either r2= or rpd=.
    """


@a_message
class NirxWarning(Message, UserWarning):
    """The result was computed, but should not be taken at face value.

    Examples
    --------
    >>> import warnings
    >>> import nirx
    >>> meat = nirx.datasets.load("tecator")[:40]
    >>> with warnings.catch_warnings(record=True, action="always", category=nirx.NirxWarning) as caught:
    ...     flattering = meat.nir.pls("fat", cv=3).evaluate(meat)  # the spectra that it learned from
    >>> [warning.category.__name__ for warning in caught]
    ['NirxWarning']
    """


# A thread sets this to keep its warnings: `warnings.catch_warnings` would take those of other threads too.
KEPT_WARNINGS: ContextVar[list[NirxWarning] | None] = ContextVar("kept_warnings", default=None)


def warn(cause: str, *remedies: Remedy) -> None:
    """Warn at the user's line."""
    if (kept := KEPT_WARNINGS.get()) is not None:
        kept.append(NirxWarning(cause, *remedies))
    else:
        warnings.warn(NirxWarning(cause, *remedies), skip_file_prefixes=(str(Path(__file__).parents[1]),))


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, for a message.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    every = items if isinstance(items, Sized) else list(items)
    rest = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(repr(str(item)) for item in islice(every, most)) + rest


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise NirxError(f"{name}={value!r} is not known. Choose one of {listing(choices, most=99)}.")


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "cell"), counted(2, "cell"), counted(2, "spectrum")
    ('1 cell', '2 cells', '2 spectra')
    """
    return f"{count} {noun if count == 1 else 'spectra' if noun == 'spectrum' else noun + 's'}"
