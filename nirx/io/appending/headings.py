"""Finding the columns of a table that may have been rearranged."""

from collections.abc import Iterable, Sequence

from nirx.core.errors import NirxError, Remedy, listing

ANOTHER_FILE = Remedy("Name another file", argument="output")


def header_among(rows: Iterable[Sequence[object]], columns: list[str]) -> Sequence[object]:
    """The first of the rows that has the most of these headings."""
    return max(rows, key=lambda cells: len(set(columns).intersection(cells)), default=[])


def places_in(header: Sequence[object], columns: list[str]) -> list[int]:
    """Where each column is. One that is absent may have been renamed, so its values have no sure place."""
    missing = [name for name in columns if name not in header]
    if 2 * len(missing) > len(columns):
        raise NirxError("It is not a table of results.", ANOTHER_FILE)
    if missing:
        raise NirxError(
            f"Its results lack the heading {listing(missing)}.",
            ANOTHER_FILE,
            Remedy("Or put the heading back: a column may be moved or hidden, but not renamed or deleted"),
        )
    return [header.index(name) for name in columns]
