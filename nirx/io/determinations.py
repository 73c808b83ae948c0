"""Several rows of a reference sheet for one id: their mean, and the laboratory's error from their spread."""

import re

import numpy as np
import pandas as pd

from nirx.core.errors import NirxError, Remedy, counted, listing, warn
from nirx.core.samples import MOST_CLASSES
from nirx.io.tables.cells import id_heading
from nirx.validation.checks import LAB_ERROR

COUNTER = re.compile(
    r"(?i)(rep|repl|replicates?|replications?|repeat|repetition|r[ée]p[ée]tition|r[ée]plica|repetici[oó]n|"
    r"wiederholung|wdh|duplicate|dup|determination|scan|run|measurement|sub.?sample)"
    r"[\W_]*(no|nr|num|number|id)?[\W_]*"
)
# Columns that say who made a determination, when and where, and so may differ between duplicates.
CIRCUMSTANCE = re.compile(
    r"(?i)(?<![a-z])(date|datum|analyst|operator|technician|initials|comments?|remarks?|notes?|vial|crucible|"
    r"tube|dish|files?|filename|id)(?![a-z])|^(no|nr|#|row|index|order|time|column_1)\.?$"
)
LEAST_FOR_A_SPREAD = 5  # ids
LEAST_FREE = 2  # degrees of freedom of a laboratory's error: a single pair may be a mistyped id
FAR_APART = 5  # times the upper quartile of the SDs; for normal errors that is 5.8 sigma


def one_row_each(table: pd.DataFrame) -> pd.DataFrame:
    """Measured values are averaged, and their pooled SD becomes a column such as `fat_lab_error`."""
    doubled = table.index[table.index.duplicated()].unique()
    if not len(doubled):
        return table
    groups = table.replace("", None).groupby(level=0, sort=False)
    clashes, result = groups.nunique() > 1, groups.first()
    differing = [str(name) for name in table if clashes[name].any()]
    aside = [name for name in differing if is_circumstance(name, table[name])]
    measured = [name for name in differing if name not in aside]
    if wrong := [name for name in measured if names_samples(name) or not is_measured(table[name])]:
        raise NirxError(
            f"The references give conflicting values of {listing(wrong)} for the ids "
            f"{listing(clashes.index[clashes[wrong].any(axis=1)])}. Text, and a few whole numbers that "
            "could be codes, are not averaged.",
            Remedy("Keep one row for each, or remove the column"),
        )
    said = [
        f"The references have duplicate determinations for {listing(doubled, 3)}, which were averaged."
        if measured
        else f"The references have the ids {listing(doubled)} more than once, with values that agree."
    ]
    for name in measured:
        values = table[name].astype(float).groupby(level=0, sort=False)
        variance = values.var().dropna()
        freedom = values.count()[variance.index] - 1
        error = float(np.sqrt((variance * freedom / freedom.sum()).sum()))
        result[name] = values.mean()
        said.append(f"The pooled SD of {name!r} is {error:.3g}, from {counted(len(variance), 'id')}.")
        if name + LAB_ERROR not in table and freedom.sum() >= LEAST_FREE:
            result[name + LAB_ERROR] = error
        if len(far := far_apart(np.sqrt(variance), result[name])):
            said.append(f"Those of {listing(far)} are far apart: check them for a slip or a mistaken id.")
    if any(name + LAB_ERROR in result for name in measured):
        said.append("Validation takes a pooled SD as the laboratory's error.")
    elif measured:
        said.append("So few tell nothing of the laboratory's error. If an id was mistyped, correct it.")
    texts = [name for name in aside if table[name].dtype.kind == "O" and not COUNTER.fullmatch(name)]
    for name in texts:
        result[name] = groups[name].agg(lambda cells: "; ".join(map(str, cells.dropna().unique())))
    if dropped := [name for name in aside if name not in texts]:
        said.append(f"Left out, as they describe one determination: {listing(dropped)}.")
    warn(" ".join(said))
    return result.drop(columns=dropped)


def is_circumstance(name: str, column: pd.Series) -> bool:
    is_named = COUNTER.fullmatch(name) or (CIRCUMSTANCE.search(name) and not names_samples(name))
    has_decimals = column.dtype.kind == "f" and (column.dropna() % 1).any()
    if column.dtype.kind in "iu" and len(column) > MOST_CLASSES and (np.diff(column) == 1).mean() > 0.8:
        return True  # the laboratory's running number
    return column.dtype.kind == "M" or bool(is_named and not has_decimals)


def names_samples(heading: str) -> bool:
    """A bare "id" beside the samples' own is a database's number for the row."""
    return id_heading([heading.removesuffix("_2")]) is not None and heading.lower() != "id"


def is_measured(column: pd.Series) -> bool:
    """The mean of the classes 1 and 2 is no class."""
    if column.dtype.kind not in "fiu":
        return False
    levels = column.dropna().unique().astype(float)
    like_codes = len(levels) == np.ptp(levels) + 1 or 2 * len(levels) <= column.count()
    return bool((levels != levels.round()).any() or len(levels) > MOST_CLASSES or not like_codes)


def far_apart(deviations: pd.Series, means: pd.Series) -> pd.Index:
    """The ids whose determinations differ far more than the others do, or more than different specimens."""
    differing = deviations[deviations > 0]
    limit = FAR_APART * differing.quantile(0.75) if len(differing) >= LEAST_FOR_A_SPREAD else np.inf
    if means.count() >= LEAST_FOR_A_SPREAD:
        limit = min(limit, 2 * means.std())
    return differing.index[differing > limit]
