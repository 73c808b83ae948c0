"""What every simulation needs: independent random numbers, checked settings, and listed assumptions."""

import math
import zlib
from numbers import Real

import numpy as np
import pandas as pd

from nirx.core.counts import check_seed
from nirx.core.errors import NirxError


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers for one purpose.

    Specimens, laboratory and spectrometer are often all given seed 0. With one stream for all, the errors
    would repeat the compositions, and a model could learn them.
    """
    check_seed(seed)
    return np.random.default_rng([zlib.crc32(purpose.encode()), seed])


def check_amount(name: str, value: float, least: float = 0.0, most: float = math.inf) -> None:
    """Refuse anything but a finite number from `least` to `most`."""
    number = isinstance(value, Real) and math.isfinite(value)
    if not number or not least <= value <= most:
        limits = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise NirxError(f"{name} must be a number {limits}, not {value!r}.")


def check_positive(name: str, value: float) -> None:
    check_amount(name, value)
    if value == 0:
        raise NirxError(f"{name} must be a number above 0, not 0.")


def assumption_table(*rows: tuple[str, object, str]) -> pd.DataFrame:
    """A table of what a simulation assumes, from rows of (assumption, value, basis)."""
    texts = [(name, _in_words(value), basis) for name, value, basis in rows]
    return pd.DataFrame(texts, columns=["assumption", "value", "basis"]).set_index("assumption")


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} {item}" for key, item in value.items())
    return str(value)
