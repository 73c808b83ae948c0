"""Metadata from the names of files, or from the ids in them."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from nirx.core.errors import NirxError, Remedy
from nirx.io.tables.cells import typed_columns
from nirx.numerics.arrays import Array

EXAMPLE = "as in "  # starts the comment of a pattern that nirx has found
NAME_THE_PARTS = Remedy("Name each part in braces", argument="pattern", values=("{specimen}_{replicate}",))


def name_pattern(pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    """A regular expression with named groups, from itself or from a template with {fields} and *.

    >>> name_pattern("{variety}_{dose}kGy*").search("indica_3kGy (2)").groupdict()
    {'variety': 'indica', 'dose': '3'}
    """
    try:
        if isinstance(pattern, str) and "(?P<" not in pattern:
            pieces = re.split(r"\{(\w+)\}", pattern)
            pieces[0::2] = [re.escape(text).replace(r"\*", ".*?") for text in pieces[0::2]]
            pieces[1::2] = [f"(?P<{field}>.+?)" for field in pieces[1::2]]
            compiled = re.compile(f"^{''.join(pieces)}$")
        else:
            compiled = re.compile(pattern)
    except (re.error, TypeError) as error:
        raise NirxError(f"The pattern {pattern!r} is not valid: {error}.", NAME_THE_PARTS) from error
    if not compiled.groupindex:
        raise NirxError(f"The pattern {pattern!r} names nothing.", NAME_THE_PARTS)
    return compiled


def as_written(pattern: str | re.Pattern[str] | None) -> str | None:
    return pattern.pattern if isinstance(pattern, re.Pattern) else pattern or None


def specimen_field(pattern: str | re.Pattern[str]) -> str | None:
    """The part of a name that its replicates share, if the pattern has one."""
    return next((name for name in ("specimen", "sample") if name in name_pattern(pattern).groupindex), None)


def in_words(pattern: str) -> str:
    """How names look by this pattern."""
    match = re.match(rf"\(\?#({EXAMPLE}[^)]*)\)", pattern)
    return f"with a counter, {match[1]}" if match else pattern


def fields_of(
    given: str | re.Pattern[str], files: list[Path], ids: list[Array]
) -> list[dict[str, Array | np.generic]]:
    """For each file, what its name says, or else what each of the ids in it says.

    A field is a number if it is one in every name.
    """
    pattern = name_pattern(given)
    in_names = [pattern.search(file.stem) or pattern.search(file.name) for file in files]
    every_id = [str(name) for own in ids for name in own]
    in_ids = [pattern.search(name) for name in every_id]
    ids_fit = bool(in_ids) and all(in_ids)
    # A table named scans_may.csv fits "{specimen}_{replicate}" only by chance.
    if all(in_names) and not (ids_fit and n_repeated(in_ids) > len(files)):
        columns = columns_of(in_names, pattern)
        return [{name: column[row] for name, column in columns.items()} for row in range(len(files))]
    if not ids_fit:
        file = files[in_names.index(None)]
        other = every_id[in_ids.index(None)] if any(in_ids) and not any(in_names) else None
        raise NirxError(
            f"The {f'id {other!r}' if other else f'name of {file}'} does not fit the pattern {given!r}.",
            Remedy("Rename it, or describe the names anew", argument="pattern"),
        )
    columns, stops = columns_of(in_ids, pattern), np.cumsum([len(own) for own in ids])
    return [
        {name: column[stop - len(own) : stop] for name, column in columns.items()}
        for own, stop in zip(ids, stops)
    ]


def columns_of(matches: list[re.Match[str] | None], pattern: re.Pattern[str]) -> dict[str, Array]:
    return typed_columns(
        {name: [match[name] or "" for match in matches if match] for name in pattern.groupindex}
    )


def n_repeated(matches: list[re.Match[str] | None]) -> int:
    """How many specimens these names make of more than one row."""
    counts = Counter(match.groupdict().get("specimen") for match in matches if match)
    return sum(count > 1 for count in counts.values())
