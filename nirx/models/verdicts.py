"""What a calibration is good for, by the bands of Phil Williams. They are rules of thumb."""

from bisect import bisect_right
from math import isnan
from typing import Literal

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


def williams(
    r2: float | None = None,
    rpd: float | None = None,
    kind: Literal["composition", "functionality"] = "composition",
) -> str:
    """What a calibration is good for, by Phil Williams' rules of thumb. Give either `r2` or `rpd`.

    Parameters
    ----------
    r2 : float, optional
        The R² of predictions for new samples.
    rpd : float, optional
        The SD of the reference values over the error of prediction.
    kind : {"composition", "functionality"}
        The scale for `rpd`. Texture and the like have the milder one, "functionality".

    Returns
    -------
    str
        The verdict, or "undefined" for NaN.

    Examples
    --------
    >>> import nirx
    >>> nirx.williams(r2=0.85), nirx.williams(rpd=4.3), nirx.williams(rpd=4.3, kind="functionality")
    ('usable with caution', 'screening', 'any application')
    """
    check_choice("kind", kind, RPD_EDGES)
    if r2 is not None and rpd is None:
        return "undefined" if isnan(r2) else list(R2.values())[bisect_right(list(R2), round(r2, 2)) - 1]
    if rpd is not None and r2 is None:
        return "undefined" if isnan(rpd) else RPD_VERDICTS[bisect_right(RPD_EDGES[kind], round(rpd, 1))]
    raise NirxError("Give either r2= or rpd=.")


def max_r2(sd: float, repeatability: float) -> float:
    """The highest R² that the reference method allows: 1 - (repeatability / sd)².

    Use it to tell whether the spectra or the laboratory limit a calibration.

    Parameters
    ----------
    sd : float
        The standard deviation of the reference values among specimens.
    repeatability : float
        The standard deviation of repeated determinations on one specimen.

    Returns
    -------
    float
        The R² that even a perfect model would get.

    References
    ----------
    Dardenne (2010), NIR News.

    Examples
    --------
    >>> import nirx
    >>> round(nirx.max_r2(sd=3.27, repeatability=1.31), 4)
    0.8395
    """
    if not (sd > 0 and repeatability >= 0):
        raise NirxError("Give the SD of the reference values, above 0, and their repeatability, at least 0.")
    return 1 - (repeatability / sd) ** 2
