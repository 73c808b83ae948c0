"""Which bond absorbs where.

These are commonly tabulated approximate ranges for foods and plants. Hydrogen bonds and temperature move
a band by tens of nm, and bands overlap, so an assignment is a hint and never an identification.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nirx.core.axes import NM_TIMES_WAVENUMBER
from nirx.core.errors import NirxError, check_choice

# low and high in nm, bond, vibration, typical constituents
NEAR_INFRARED = (
    (740, 770, "O-H", "third overtone", "water, sugars"),
    (890, 940, "C-H", "third overtone", "lipid, protein"),
    (950, 980, "O-H", "second overtone", "water"),
    (980, 1005, "O-H", "second overtone", "starch, sugars"),
    (1005, 1060, "N-H", "second overtone", "protein"),
    (1130, 1195, "C-H", "second overtone of CH3 and =CH", "protein, lipid"),
    (1190, 1230, "C-H", "second overtone of CH2 and CH", "starch, lipid, cellulose"),
    (1350, 1420, "C-H", "combination: 2 x stretch + bend", "lipid, starch"),
    (1400, 1470, "O-H", "first overtone", "water"),
    (1430, 1500, "O-H", "first overtone", "starch, sugars, cellulose"),
    (1480, 1540, "N-H", "first overtone", "protein"),
    (1520, 1600, "O-H", "first overtone, hydrogen-bonded", "starch, cellulose"),
    (1670, 1710, "C-H", "first overtone of CH3 and =CH", "protein, lipid"),
    (1710, 1770, "C-H", "first overtone of CH2", "lipid, starch, protein"),
    (1770, 1795, "C-H", "first overtone", "cellulose, starch"),
    (1810, 1835, "O-H", "combination: stretch + 2 x C-O stretch", "cellulose"),
    (1885, 1915, "C=O", "second overtone", "acids, esters"),
    (1900, 1980, "O-H", "combination: stretch + bend", "water"),
    (1970, 2000, "N-H", "combination: asymmetric stretch + amide II", "protein"),
    (2040, 2070, "N-H", "combination: stretch + amide II", "protein"),
    (2070, 2130, "O-H", "combination: stretch + bend and C-O stretch", "starch, sugars, cellulose"),
    (2130, 2150, "C-H", "combination: =CH stretch + C=C stretch", "lipid"),
    (2150, 2200, "N-H", "combination: 2 x amide I + amide III", "protein"),
    (2240, 2290, "O-H", "combination: stretch + C-C stretch", "starch, cellulose"),
    (2270, 2335, "C-H", "combination: stretch + bend", "starch, protein"),
    (2295, 2320, "C-H", "combination: CH2 asymmetric stretch + bend", "lipid"),
    (2330, 2360, "C-H", "combination: CH2 symmetric stretch + bend", "lipid, cellulose"),
    (2450, 2510, "C-H", "combination: stretch + C-C stretch", "starch, cellulose"),
)

# the same, in cm-1
MID_INFRARED = (
    (3200, 3600, "O-H", "stretch", "water, starch, cellulose"),
    (3250, 3330, "N-H", "stretch (amide A)", "protein"),
    (3000, 3020, "C-H", "=CH stretch", "lipid"),
    (2900, 2970, "C-H", "asymmetric stretch", "lipid, starch, protein"),
    (2840, 2890, "C-H", "symmetric stretch", "lipid"),
    (2300, 2390, "C=O", "asymmetric stretch", "carbon dioxide in the beam"),
    (2050, 2200, "O-H", "combination: bend + libration", "water"),
    (1705, 1755, "C=O", "stretch", "lipid, acids"),
    (1600, 1700, "C=O", "stretch (amide I)", "protein"),
    (1625, 1660, "O-H", "bend", "water"),
    (1480, 1580, "N-H", "bend + C-N stretch (amide II)", "protein"),
    (1440, 1475, "C-H", "CH2 scissoring", "lipid, protein, starch"),
    (1330, 1430, "C-H", "bend", "starch, cellulose, lipid"),
    (1200, 1310, "C-N", "stretch + N-H bend (amide III)", "protein"),
    (1140, 1175, "C-O", "C-O-C stretch", "starch, cellulose, lipid"),
    (1060, 1100, "P=O", "symmetric stretch", "phosphates"),
    (970, 1130, "C-O", "stretch + C-C stretch", "starch, sugars, cellulose"),
    (840, 945, "C-O", "ring and glycosidic link", "starch, cellulose"),
    (710, 730, "C-H", "CH2 rocking", "lipid"),
    (550, 800, "O-H", "libration", "water"),
    (480, 770, "C-C", "skeletal modes of the ring", "starch, cellulose"),
)


def band_assignments(band: Sequence[float] | None = None, unit: str = "nm") -> pd.DataFrame:
    """The bonds that are likely to absorb in a band, to check that a model's bands make chemical sense.

    Parameters
    ----------
    band : (float, float), optional
        The `(low, high)` to look up. Without it, the result is the whole table.
    unit : {"nm", "cm-1"}
        The unit of `band` and of the result.

    Returns
    -------
    pandas.DataFrame
        With `low`, `high`, `bond`, `vibration`, `constituents` and `region` ("NIR" or "MIR"). For a band, the
        rows that touch it, best first by `match` = length of the overlap / length of the union.

    Examples
    --------
    >>> import nirx
    >>> nirx.band_assignments((1920, 1960)).loc[0, ["bond", "constituents"]].tolist()
    ['O-H', 'water']
    >>> nirx.band_assignments((1500, 1570), unit="cm-1").vibration[0]
    'bend + C-N stretch (amide II)'
    """
    check_choice("unit", unit, ("nm", "cm-1"))
    parts = [_part(NEAR_INFRARED, "NIR", unit != "nm"), _part(MID_INFRARED, "MIR", unit != "cm-1")]
    table = pd.concat(parts).sort_values(["low", "high"], ignore_index=True)
    if band is None:
        return table
    low, high = _ends(band)
    overlap = table.high.clip(upper=high) - table.low.clip(lower=low)
    union = table.high.clip(lower=high) - table.low.clip(upper=low)
    # A single position overlaps nothing by length, so the closer centre breaks ties.
    table = table.assign(match=overlap / union, distance=(table.low + table.high - low - high).abs())
    table = table[overlap >= 0].sort_values(["match", "distance"], ascending=[False, True], ignore_index=True)
    return table.drop(columns="distance")


def _part(rows: Sequence[tuple[int, int, str, str, str]], region: str, convert: bool) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["low", "high", "bond", "vibration", "constituents"])
    ends = table[["low", "high"]].to_numpy(float)
    low, high = (np.round(NM_TIMES_WAVENUMBER / ends[:, ::-1]) if convert else ends).T
    return table.assign(low=low, high=high, region=region)


def _ends(band: Sequence[float]) -> tuple[float, float]:
    problem = f"band={band!r} is not a range. Give two numbers, such as (1900, 1980)."
    try:
        ends = np.asarray(band, dtype=float)
    except (TypeError, ValueError) as error:
        raise NirxError(problem) from error
    if ends.shape != (2,) or not np.isfinite(ends).all():
        raise NirxError(problem)
    return float(ends.min()), float(ends.max())
