"""What a calibration is good for, by the bands of Phil Williams. They are rules of thumb."""

from bisect import bisect_right
from math import isnan

from nirx.core.errors import NirxError, check_choice

# The lower edge of each band, with its verdict.
R2 = {
    -float("inf"): "not usable",
    0.26: "poor correlation",
    0.50: "rough screening",
    0.66: "screening and approximate work",
    0.83: "usable with caution",
    0.92: "most applications, including quality assurance",
    0.98: "any application",
}
RPD_VERDICTS = (
    "very poor",
    "rough screening",
    "screening",
    "quality control",
    "process control",
    "any application",
)
RPD_EDGES = {"composition": (2.4, 3.1, 5.0, 6.5, 8.1), "functionality": (2.0, 2.5, 3.0, 3.5, 4.1)}


def williams(r2: float | None = None, rpd: float | None = None, kind: str = "composition") -> str:
    """The verdict for r², or for an RPD. Texture and the like have the milder scale `kind="functionality"`.

    >>> williams(r2=0.85), williams(rpd=4.3), williams(rpd=4.3, kind="functionality")
    ('usable with caution', 'screening', 'any application')
    """
    check_choice("kind", kind, RPD_EDGES)
    if r2 is not None and rpd is None:
        return "undefined" if isnan(r2) else list(R2.values())[bisect_right(list(R2), round(r2, 2)) - 1]
    if rpd is not None and r2 is None:
        return "undefined" if isnan(rpd) else RPD_VERDICTS[bisect_right(RPD_EDGES[kind], round(rpd, 1))]
    raise NirxError("Give either r2= or rpd=.")


def max_r2(sd: float, repeatability: float) -> float:
    """The highest R² that reference values allow: 1 - (repeatability / SD)² (Dardenne, 2010).

    >>> round(max_r2(sd=3.27, repeatability=1.31), 4)
    0.8395
    """
    if not (sd > 0 and repeatability >= 0):
        raise NirxError("Give the SD of the reference values, above 0, and their repeatability, at least 0.")
    return 1 - (repeatability / sd) ** 2
