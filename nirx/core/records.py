"""Frozen dataclasses that can be saved as data, and built again without running anything from the file.

A file knows a record by the name that it was given here, and its fields by their own or their `stored` names.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any, Self, dataclass_transform

import numpy as np

from nirx.core.errors import NirxError, Remedy

RECORDS: dict[str, type] = {}
USERS = "user."  # starts the name of a user's record, so that no release can take it


class UnknownRecord(NirxError):
    pass


def stored(
    *dims: str, name: str | None = None, default: Any = MISSING, kw_only: bool = False, init: bool = True
) -> Any:
    """A field with the dimensions of its array, and its name in a file if that is another.

    "channel" stands for the spectral axis, and "target" for the columns of y.
    """
    return field(default=default, kw_only=kw_only, init=init, metadata={"dims": dims, "name": name})


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field, stored))
def frozen[T](cls: type[T]) -> type[T]:
    if cls.__repr__ is object.__repr__:
        cls.__repr__ = shown  # type: ignore[method-assign, assignment]
    return dataclass(frozen=True, eq=False, repr=False)(cls)


def shown(value: Any) -> str:
    """The fields that are not None, with arrays cut short."""
    parts = ((part.name, getattr(value, part.name)) for part in fields(value))
    with np.printoptions(precision=4, threshold=6, edgeitems=2):
        texts = [f"{name}={item!r}" for name, item in parts if item is not None]
    return f"{type(value).__name__}({', '.join(texts)})"


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field, stored))
def record[T](name: str) -> Callable[[type[T]], type[T]]:
    """Make a class a frozen dataclass that files know as `name`."""

    def register(cls: type[T]) -> type[T]:
        known = RECORDS.get(name, cls)
        if (known.__module__, known.__qualname__) != (
            cls.__module__,
            cls.__qualname__,
        ):  # a cell may run twice
            raise NirxError(
                f"The name {name.removeprefix(USERS)!r} belongs to {known.__module__}.{known.__qualname__}.",
                Remedy("Register this class under another", argument="name"),
            )
        RECORDS[name] = made = frozen(cls)
        named = {part.metadata.get("name") or part.name: part for part in fields(RECORDS[name])}
        made._record_name, made._record_fields = name, named  # type: ignore[attr-defined]
        return made

    return register


def name_of(value: object) -> str | None:
    """The name of a record, or None for anything else. A subclass needs a name of its own."""
    return vars(type(value)).get("_record_name")


def is_foreign(value: object) -> bool:
    """Whether a record rests on a user's code or on scikit-learn's."""
    return str(name_of(value)).startswith((USERS, "scikit_learn"))


def check_registered(value: object) -> None:
    if name_of(value) is None:
        raise NirxError(
            f"{type(value).__name__} is not registered.",
            Remedy("Decorate its class", verb="@nirx.extend.register"),
        )


def fields_of(cls: type) -> dict[str, Field[object]]:
    """Those of a record, by their names in a file."""
    return vars(cls)["_record_fields"]


def is_empty(value: object) -> bool:
    return value is None or (isinstance(value, tuple) and not value)


def contents(value: object) -> dict[str, Any]:
    """What a file holds of a record: all but the fields that were left empty."""
    found = ((name, part, getattr(value, part.name)) for name, part in fields_of(type(value)).items())
    return {
        name: item.item() if isinstance(item, np.generic) else item
        for name, part, item in found
        if not (is_empty(item) and type(item) is type(part.default))
    }


def as_saved(value: Any) -> Any:
    """Something that is not data can offer a record to stand in for it."""
    return value.as_record() if hasattr(value, "as_record") else value


def build(name: str, content: Mapping[str, Any]) -> Any:
    """The way back from `name_of` and `contents`."""
    if name.startswith(USERS) and name not in RECORDS:
        raise UnknownRecord(
            f"It needs the class {name.removeprefix(USERS)!r}, which is not nirx's own.",
            Remedy("First run or import the code that defines it", verb="nirx.extend.register"),
        )
    known = fields_of(RECORDS[name]) if name in RECORDS else {}
    if name not in RECORDS or not set(content) <= set(known):
        raise UnknownRecord(
            f"It holds a {name!r} that this nirx does not know, with {', '.join(content) or 'no settings'}.",
            Remedy("Define the class as it was then" if name.startswith(USERS) else "Upgrade nirx"),
        )
    return RECORDS[name](**{known[key].name: item for key, item in content.items() if known[key].init})


def records_in(value: object) -> Iterator[object]:
    """Every record inside a value, however deep."""
    if name_of(value):
        yield value
        value = contents(value)
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from records_in(as_saved(item))


class Rider:
    """What rides in the encoding of a coordinate. That survives xarray's operations, and is never saved."""

    def __deepcopy__(self, memo: object) -> Self:
        return self
