"""Calls that write themselves down, so that the code an app shows is the code it ran."""

from __future__ import annotations

from typing import Any

import numpy as np

import nirx


class Traced:
    """A value with the Python that made it. Attributes, items and calls extend both.

    >>> smooth = NIRX.Recipe().savgol(7, deriv=1)
    >>> smooth.code
    'nirx.Recipe().savgol(7, deriv=1)'
    >>> len(smooth.value)
    1
    """

    def __init__(self, code: str, value: Any) -> None:
        self.code, self.value = code, value

    def __getattr__(self, name: str) -> Traced:
        if name.startswith("_"):
            raise AttributeError(name)
        return Traced(f"{self.code}.{name}", getattr(self.value, name))

    def __getitem__(self, key: Any) -> Traced:
        return Traced(f"{self.code}[{source(key)}]", self.value[key])

    def __call__(self, *args: Any, **options: Any) -> Traced:
        result = self.value(*map(plain, args), **{name: plain(option) for name, option in options.items()})
        return Traced(call_source(self, *args, **options), result)


NIRX = Traced("nirx", nirx)


def plain(thing: Any) -> Any:
    return thing.value if isinstance(thing, Traced) else thing


def call_source(function: Traced, /, *args: Any, **options: Any) -> str:
    """Python for a call, which is not made."""
    written = [*map(source, args), *(f"{name}={source(option)}" for name, option in options.items())]
    return f"{function.code}({', '.join(written)})"


def source(thing: Any) -> str:
    """Python for a traced or a simple value. Text is quoted, whatever it holds."""
    match thing:
        case Traced():
            return thing.code
        case np.generic() | np.ndarray():
            return source(thing.tolist())
        case None | int() | float() | str():
            return repr(thing)
        case list():
            return f"[{', '.join(map(source, thing))}]"
        case tuple():
            return f"({', '.join(map(source, thing))}{',' * (len(thing) == 1)})"
        case dict():
            return "{" + ", ".join(f"{source(key)}: {source(item)}" for key, item in thing.items()) + "}"
    raise TypeError(f"A {type(thing).__name__} cannot be written as code.")


class Script:
    """The lines so far, and what each name in them stands for."""

    def __init__(self, earlier: Script | None = None) -> None:
        self.lines: list[str] = list(earlier.lines) if earlier else ["import nirx", ""]
        self.values: dict[str, Any] = dict(earlier.values) if earlier else {}

    def let(self, names: str, result: Any) -> None:
        """Write `names = result`. Names parted by commas unpack it."""
        self.lines.append(f"{names} = {source(result)}")
        parts = names.split(", ")
        self.values.update(zip(parts, plain(result) if len(parts) > 1 else [plain(result)]))

    def __getitem__(self, name: str) -> Traced:
        return Traced(name, self.values[name])

    def __str__(self) -> str:
        return "\n".join(self.lines) + "\n"
