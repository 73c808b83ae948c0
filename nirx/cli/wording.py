"""Refusals and warnings, as the command line words them."""

import shlex

from nirx.core.errors import Message, Remedy

READING = (
    "unit",
    "signal",
    "pattern",
    "same_ids",
    "id_column",
    "sheet",
    "layout",
    "decimal",
    "encoding",
    "block",
    "variable",
)
WITH_FLAG = (*READING, "resample", "to_absorbance", "output", "append", "port")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def wording(remedy: Remedy) -> str:
    """A remedy with its flag, or with what does it in Python if there is none.

    >>> wording(Remedy("State the unit", argument="unit", values=("nm", "cm-1")))
    'State the unit with --unit nm or --unit cm-1.'
    >>> wording(Remedy("Leave it out", verb="da.nir.exclude(ids)"))
    'Leave it out (in Python only, with da.nir.exclude(ids)).'
    """
    if remedy.name is None:
        return str(remedy)
    if remedy.name not in WITH_FLAG:
        return f"{remedy.action} (in Python only, with {remedy.in_python})."
    name = flag(remedy.name)
    if remedy.values == (None,):
        return f"{remedy.action}: leave out {name}."
    choices = " or ".join(f"{name} {shlex.quote(str(value))}" for value in remedy.values if value is not True)
    return f"{remedy.action} with {choices or name}."


def in_words(message: Exception | str) -> str:
    return message.worded(wording) if isinstance(message, Message) else str(message)
