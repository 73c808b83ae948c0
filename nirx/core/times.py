"""When each scan was made, and the order that follows from it."""

import numpy as np
import pandas as pd

from nirx.core.errors import NirxError, Remedy
from nirx.core.samples import lookup
from nirx.numerics.arrays import Array

TIME = "time"


def as_times(column: Array) -> Array | None:
    """Numbers, dates or durations; None if the column has gaps or anything else. Dates with a zone become UTC."""
    if column.dtype.kind == "O":
        kind = pd.api.types.infer_dtype(column)
        series = pd.Series(column).infer_objects()
        is_date = kind in ("date", "datetime")
        column = (pd.to_datetime(series, utc=True).dt.tz_localize(None) if is_date else series).to_numpy()
    return column if column.dtype.kind in "fiuMm" and np.isfinite(column).all() else None


def order_name(columns: dict[str, Array], order: str | None) -> str | None:
    """The coordinate to sort by; None stands for the order of the rows."""
    return TIME if order is None and TIME in columns else order


def times_of(columns: dict[str, Array], order: str | None = None) -> Array:
    """The values of `order`, by default `time`, or else the row numbers."""
    if (order := order_name(columns, order)) is None:
        return np.arange(len(columns["sample"]))
    if (times := as_times(lookup(columns, order))) is None:
        raise NirxError(
            f"{order!r} must be a number or a date for each scan.",
            Remedy("Convert text", verb="pd.to_datetime"),
            Remedy("Or fill its gaps, or drop it to go by the order of the rows"),
        )
    return times


def scan_times(columns: dict[str, Array]) -> Array | None:
    """The coordinate `time`, if there is one that can put the scans in order."""
    return as_times(columns[TIME]) if TIME in columns else None
