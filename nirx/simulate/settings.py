"""What every simulation needs: independent random numbers, checked settings, and listed assumptions."""

import math
import zlib
from numbers import Real

import numpy as np
import pandas as pd

from nirx.core.counts import check_seed
from nirx.core.errors import NirxError


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers for one purpose in a simulation.

    Specimens, laboratory and spectrometer are often all given seed 0. With one stream for all, the errors
    would repeat the compositions, and a model could learn them.

    Parameters
    ----------
    seed : int
        A whole number of at least 0.
    purpose : str
        Any words. Other words give an independent stream.

    Returns
    -------
    numpy.random.Generator
        The same for the same seed and purpose.

    Examples
    --------
    >>> from nirx.simulate import random_stream
    >>> random_stream(0, "doses").random() == random_stream(0, "weights").random()
    False
    """
    check_seed(seed)
    return np.random.default_rng([zlib.crc32(purpose.encode()), seed])


def check_amount(name: str, value: float, least: float = 0.0, most: float = math.inf) -> None:
    """Refuse a setting unless it is a finite number in a range.

    Parameters
    ----------
    name : str
        What the message calls the setting.
    value : float
        What was given.
    least, most : float
        The ends of the range, both included.

    Raises
    ------
    NirxError
        For anything else.

    Examples
    --------
    >>> from nirx import simulate
    >>> simulate.check_amount("effect", 5, most=3)
    Traceback (most recent call last):
    nirx.core.errors.NirxError: effect must be a number from 0 to 3, not 5.
    """
    number = isinstance(value, Real) and math.isfinite(value)
    if not number or not least <= value <= most:
        limits = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise NirxError(f"{name} must be a number {limits}, not {value!r}.")


def check_positive(name: str, value: float) -> None:
    check_amount(name, value)
    if value == 0:
        raise NirxError(f"{name} must be a number above 0, not 0.")


def assumption_table(*rows: tuple[str, object, str]) -> pd.DataFrame:
    """A table of what a simulation assumes, as each study's `assumptions()` returns it.

    Parameters
    ----------
    *rows : (str, object, str)
        The assumption, its value and its basis.

    Returns
    -------
    pandas.DataFrame
        The columns `value` and `basis` as text, by assumption.

    Examples
    --------
    >>> from nirx import simulate
    >>> simulate.assumption_table(("laboratory error", {"protein": 0.1}, "plausible")).values.tolist()
    [['protein 0.1', 'plausible']]
    """
    texts = [(name, _in_words(value), basis) for name, value, basis in rows]
    return pd.DataFrame(texts, columns=["assumption", "value", "basis"]).set_index("assumption")


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} {item}" for key, item in value.items())
    return str(value)
