"""What the words in a file say about its unit, its signal and its time."""

import re
from datetime import datetime, timedelta

import numpy as np

from nirx.numerics.arrays import Array

UNIT_WORDS = {
    "cm-1": r"cm\s*[\^._]?\s*[({]?[-−⁻.]?[1¹]|1\s*/\s*cm|per.cm",
    "nm": r"nm|nanomet(?:er|re)s?",
    "um": r"[uµμ]m|microns?|micromet(?:er|re)s?",
}
SIGNAL_WORDS = {
    "absorbance": r"absorban(ce|cy|z)|abs|^a$|log\s*(10)?\s*\(?1\s*/\s*[rt]|log reflect\w*",
    "kubelka_munk": r"kubelka|^k-?m$",
    "reflectance": r"(?<!log )reflect(ance|ion|\.)|reflexion|tgt\.?/ref|%\s*r|^r\s*\(?%",
    "transmittance": r"transmi(ttance|ssion|t\.)|%\s*t|^t\s*\(?%",
    "single_beam": r"single.?beam",
    "counts": r"counts|dn\W*(ref|target)|(ref|tgt)\W*dn",
}
HIGHEST_NM = 3400  # an axis that passes this is in cm-1
HIGHEST_FRACTION = 1.5  # noise and gloss take a fraction past 1, but not this far


def kinds_in(text: str, words: dict[str, str]) -> list[str]:
    text = text.strip().lower()
    return [kind for kind, word in words.items() if re.search(rf"(?<![a-z])(?:{word})(?![a-z])", text)]


def unit_in(text: str) -> str | None:
    """The unit that a label states, if it states exactly one.

    >>> unit_in("Wavenumber [1/cm]"), unit_in("NANOMETERS"), unit_in("spectrum")
    ('cm-1', 'nm', None)
    """
    units = kinds_in(text, UNIT_WORDS)
    return units[0] if len(units) == 1 else None


def unit_implied(text: str, x: Array) -> str | None:
    """The unit behind a bare "wavelength" or "wavenumber". People call any axis a wavelength."""
    if re.search(r"wave.?number|wellenzahl", text, re.IGNORECASE):
        return "cm-1"
    in_nm = np.min(x) >= 100 and np.max(x) <= HIGHEST_NM
    return "nm" if in_nm and re.search(r"wave.?length|wellenl|wvl", text, re.IGNORECASE) else None


def signal_in(text: str) -> str | None:
    """The kind of signal that a label states, if it states exactly one.

    >>> signal_in("%T"), signal_in("Log(1/R)"), signal_in("Intensity")
    ('transmittance_percent', 'absorbance', None)
    """
    kinds = kinds_in(text, SIGNAL_WORDS)
    if len(kinds) != 1 or re.search(r"deriv|(?<![a-z])(snv|msc)(?![a-z])", text, re.IGNORECASE):
        return None
    percent = kinds[0] in ("reflectance", "transmittance") and re.search("%|percent", text, re.IGNORECASE)
    return f"{kinds[0]}_percent" if percent else kinds[0]


def with_scale(signal: str | None, values: Array) -> str | None:
    """Files write "transmittance" over percent and fractions alike, so the values must tell which."""
    if signal not in ("reflectance", "transmittance"):
        return signal
    finite = values[np.isfinite(values)]
    # A tenth of the values, so that the noise in a water band does not decide.
    return f"{signal}_percent" if finite.size and np.mean(finite > HIGHEST_FRACTION) > 0.1 else signal


def moment(
    year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0
) -> datetime | None:
    """A clock that was never set gives None."""
    try:
        return datetime(year, month, day, hour, minute, second)
    except (ValueError, OverflowError):
        return None


def unix_time(seconds: float) -> datetime | None:
    return datetime(1970, 1, 1) + timedelta(seconds=seconds) if 0 < seconds < 2**32 else None


def year_first_time(text: str) -> datetime | None:
    """A time written from the year down, as JCAMP-DX prescribes.

    >>> year_first_time("96/11/04 18:07:10.00").isoformat()
    '1996-11-04T18:07:10'
    """
    found = re.match(
        r"\s*(\d{4}|\d\d)[/-] ?(\d\d?)[/-] ?(\d\d?)(?!\d)(?:\D+(\d+):(\d+)(?:[:.](\d+))?)?", text
    )
    if not found:
        return None
    year, *rest = (int(part or 0) for part in found.groups())
    return moment(year if year > 99 else year + (1900 if year >= 70 else 2000), *rest)
