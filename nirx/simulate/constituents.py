"""What absorbs, and where: each constituent is a sum of Gaussian bands.

Positions follow the usual assignments (see `nirx.core.assignments`). Widths and heights are assumptions,
chosen so that mixtures resemble cereal spectra. They are not measured absorptivities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nirx.core.axes import NM_TIMES_WAVENUMBER
from nirx.core.errors import NirxError, check_choice
from nirx.simulate.settings import check_amount, check_positive

FUNDAMENTAL = 100.0  # how much more strongly a mid-infrared band absorbs than a combination band


@dataclass(frozen=True)
class Band:
    """A Gaussian absorption band of a simulated constituent.

    At the wavenumber x it absorbs `height * exp(-4 ln(2) (x - centre)² / width²)`, with all in cm-1.

    Parameters
    ----------
    centre, width : float
        Its position, and its full width at half height, in `unit`.
    height : float
        1 is a strong near-infrared band, such as that of starch at 2100 nm.
    unit : {"nm", "cm-1"}
        Of `centre`, `width` and `shift`.
    shift : float
        How far the centre moves for each °C above 25.

    Examples
    --------
    >>> from nirx import simulate
    >>> simulate.Band(1670, width=30, height=0.6)
    Band(centre=1670, width=30, height=0.6, unit='nm', shift=0.0)
    """

    centre: float
    width: float
    height: float
    unit: Literal["nm", "cm-1"] = "nm"
    shift: float = 0.0

    def __post_init__(self) -> None:
        check_choice("unit", self.unit, ("nm", "cm-1"))
        check_positive("A band's centre", self.centre)
        check_positive("A band's width", self.width)
        check_amount("A band's height", self.height)
        check_amount("A band's shift", self.shift, -10, 10)

    def in_wavenumbers(self) -> tuple[float, float, float]:
        """The band in cm-1. From nm, the centre is 10⁷ / centre, and one nm is 10⁷ / centre² cm-1.

        Returns
        -------
        centre, width, shift : float
            In cm-1.

        Examples
        --------
        >>> from nirx import simulate
        >>> simulate.Band(2000, 40, 1, shift=-0.4).in_wavenumbers()
        (5000.0, 100.0, 1.0)
        """
        if self.unit == "cm-1":
            return self.centre, self.width, self.shift
        per_nm = NM_TIMES_WAVENUMBER / self.centre**2
        return NM_TIMES_WAVENUMBER / self.centre, self.width * per_nm, -self.shift * per_nm


@dataclass(frozen=True, eq=False)
class Constituent:
    """A simulated substance, for the `constituents` of a `Material`. `CONSTITUENTS` has the built-in ones.

    Parameters
    ----------
    name : str
        What a material's composition calls it.
    bands : list of Band
        Its absorption is their sum.

    Examples
    --------
    >>> from nirx import simulate
    >>> simulate.Constituent("drug", [simulate.Band(1670, 30, 0.6), simulate.Band(2140, 40, 1.2)])
    Constituent('drug', 2 bands)
    """

    name: str
    bands: Sequence[Band]

    def __post_init__(self) -> None:
        if not isinstance(self.bands, Sequence) or {type(band) for band in self.bands} != {Band}:
            raise NirxError(f"{self.name!r} needs a list of bands, such as [Band(1670, 30, 0.5)].")
        object.__setattr__(self, "bands", tuple(self.bands))

    def __repr__(self) -> str:
        return f"Constituent({self.name!r}, {len(self.bands)} bands)"


def _nm(*rows: tuple[float, float, float]) -> list[Band]:
    return [Band(*row) for row in rows]


def _overtones(*rows: tuple[float, float, float]) -> list[Band]:
    return [Band(*row, unit="cm-1") for row in rows]


def _fundamentals(*rows: tuple[float, float, float]) -> list[Band]:
    return [Band(centre, width, FUNDAMENTAL * height, "cm-1") for centre, width, height in rows]


# Each row is (centre, width, height).
# fmt: off
WATER = [
    # Warmth breaks hydrogen bonds, which moves the O-H bands to shorter wavelengths.
    Band(975, 60, 0.016, shift=-0.2), Band(1190, 110, 0.045, shift=-0.3),
    Band(1425, 60, 0.55, shift=-0.35), Band(1470, 110, 0.75, shift=-0.45), Band(1790, 220, 0.3),
    Band(1924, 52, 3.6, shift=-0.4), Band(1968, 100, 2.3, shift=-0.5), Band(2560, 260, 2.2),
    Band(3400, 380, 1.8 * FUNDAMENTAL, "cm-1", shift=0.7),  # O-H stretch
    *_fundamentals((2130, 260, 0.12), (1642, 85, 0.9), (680, 380, 0.55)),  # bend, libration
]
GLUCAN = [  # the chain of glucose units that both kinds of starch are made of
    *_nm((915, 40, 0.0012), (998, 70, 0.006), (1120, 300, 0.005)),  # C-H third, O-H second overtone
    *_nm((1163, 45, 0.009), (1207, 55, 0.036), (1275, 110, 0.021), (1365, 55, 0.045)),  # C-H
    *_nm((1437, 58, 0.14), (1490, 100, 0.25), (1582, 100, 0.235)),  # O-H first overtone
    *_nm((1680, 150, 0.12), (1700, 34, 0.055), (1740, 50, 0.075), (1783, 55, 0.10)),  # C-H first overtone
    *_nm((1835, 130, 0.15), (1935, 90, 0.12), (2005, 140, 0.22)),
    *_nm((2078, 88, 0.48), (2132, 105, 0.58), (2218, 110, 0.46)),  # O-H and C-O combinations
    *_nm((2282, 44, 0.56), (2322, 44, 0.54), (2368, 80, 0.58), (2490, 165, 1.65)),  # C-H combinations
    *_fundamentals((3420, 300, 0.62), (3200, 480, 0.26), (2930, 65, 0.22), (2885, 110, 0.11)),  # O-H, C-H
    *_fundamentals((1460, 45, 0.13), (1420, 50, 0.15), (1372, 55, 0.16), (1335, 50, 0.08)),  # C-H bend
    *_fundamentals((1300, 260, 0.10), (1242, 45, 0.07), (1205, 25, 0.04)),
    *_fundamentals((1156, 40, 0.42), (1110, 55, 0.26), (1081, 28, 0.32), (1047, 38, 0.36)),  # C-O, C-C
    *_fundamentals((1020, 36, 0.44), (992, 42, 0.40), (1040, 190, 0.22)),
    *_fundamentals((930, 32, 0.13), (860, 34, 0.10), (764, 30, 0.11), (708, 36, 0.10)),  # ring
    *_fundamentals((610, 40, 0.10), (576, 32, 0.17), (528, 36, 0.12), (560, 300, 0.12), (438, 30, 0.04)),
]
AMYLOSE = [  # the maxima of pure amylose stand a little higher
    *GLUCAN,
    *_overtones((8316, 260, 0.005), (6834, 260, 0.04), (5184, 120, 0.06), (4996, 130, 0.06)),
    *_overtones((4633, 130, 0.11)),
    *_fundamentals((1022, 28, 0.10), (945, 24, 0.04), (1295, 30, 0.025)),
]
AMYLOPECTIN = [  # branched, and more crystalline
    *GLUCAN,
    *_nm((1540, 70, 0.025), (2090, 55, 0.06), (2262, 35, 0.05)),
    *_fundamentals((1047, 24, 0.07), (1078, 20, 0.03), (850, 24, 0.025)),
]
PROTEIN = [
    *_nm((910, 35, 0.002), (1020, 60, 0.006), (1187, 55, 0.055), (1270, 160, 0.015), (1385, 70, 0.06)),
    *_nm((1505, 85, 0.27), (1580, 130, 0.14), (1692, 42, 0.22), (1737, 55, 0.24), (1810, 190, 0.16)),
    *_nm((1978, 75, 0.45), (2055, 62, 0.95), (2115, 80, 0.40), (2175, 78, 1.05)),  # N-H combinations
    *_nm((2290, 85, 1.1), (2350, 55, 0.65), (2470, 190, 1.3)),
    *_fundamentals((3300, 190, 1.0), (3070, 90, 0.2), (2960, 35, 0.3), (2928, 45, 0.3), (2872, 35, 0.15)),
    *_fundamentals((1657, 58, 1.9), (1632, 45, 0.45), (1538, 62, 1.15)),  # amide I and II
    *_fundamentals((1450, 42, 0.4), (1398, 48, 0.38), (1310, 60, 0.2), (1242, 65, 0.38)),  # amide III
    *_fundamentals((1080, 90, 0.18), (640, 260, 0.28)),
]
LIPID = [
    *_nm((928, 30, 0.005), (1040, 60, 0.003), (1168, 35, 0.03), (1211, 40, 0.11), (1392, 35, 0.07)),
    *_nm((1418, 50, 0.06), (1722, 38, 0.80), (1762, 32, 0.52), (1810, 170, 0.2), (2143, 35, 0.25)),
    *_nm((2270, 70, 0.7), (2308, 28, 3.2), (2348, 28, 2.3), (2420, 170, 1.6)),
    *_fundamentals((3008, 22, 0.25), (2956, 24, 0.6), (2925, 32, 2.3), (2854, 22, 1.5), (1745, 24, 2.2)),
    *_fundamentals((1463, 28, 0.75), (1377, 22, 0.35), (1238, 60, 0.42), (1162, 62, 1.1)),
    *_fundamentals((1118, 20, 0.25), (1097, 30, 0.45), (722, 26, 0.4), (1130, 480, 0.3)),
]
CELLULOSE = [
    *_nm((1000, 75, 0.006), (1218, 58, 0.036), (1290, 120, 0.02), (1366, 45, 0.06), (1432, 50, 0.13)),
    *_nm((1490, 80, 0.30), (1570, 120, 0.26), (1705, 90, 0.16), (1780, 55, 0.19), (1822, 45, 0.14)),
    *_nm((1930, 200, 0.22), (2100, 135, 1.0), (2272, 55, 0.8), (2337, 55, 0.95), (2485, 170, 1.7)),
    *_fundamentals((3350, 300, 0.9), (2900, 100, 0.28), (1430, 40, 0.25), (1372, 36, 0.28), (1318, 30, 0.22)),
    *_fundamentals((1163, 30, 0.5), (1112, 36, 0.6), (1058, 42, 0.95), (1030, 50, 0.7), (897, 24, 0.15)),
    *_fundamentals((610, 180, 0.3)),
]
SUGARS = [
    *_nm((985, 55, 0.007), (1198, 60, 0.04), (1370, 60, 0.05), (1438, 40, 0.32), (1500, 110, 0.30)),
    *_nm((1590, 110, 0.20), (1692, 45, 0.15), (1735, 80, 0.17), (1860, 220, 0.18), (2075, 95, 1.15)),
    *_nm((2170, 130, 0.42), (2272, 52, 0.85), (2325, 70, 0.62), (2470, 180, 1.6)),
    *_fundamentals((3380, 330, 1.0), (2935, 80, 0.28), (1425, 80, 0.28), (1345, 60, 0.22), (1260, 60, 0.16)),
    *_fundamentals((1130, 50, 0.5), (1060, 55, 0.9), (995, 40, 0.65), (915, 35, 0.22), (590, 200, 0.28)),
]
# fmt: on
PIGMENT = _overtones((17000, 5500, 12.0))  # the tail of an electronic band: coloured bran, browning

CONSTITUENTS = {
    name: Constituent(name, bands)
    for name, bands in {
        "water": WATER,
        "amylose": AMYLOSE,
        "amylopectin": AMYLOPECTIN,
        "protein": PROTEIN,
        "lipid": LIPID,
        "cellulose": CELLULOSE,
        "sugars": SUGARS,
        "pigment": PIGMENT,
    }.items()
}
