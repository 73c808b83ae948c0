"""The file of results. Several runs may write to it at once, and people may have worked in it."""

from pathlib import Path

import pandas as pd

from nirx.core.errors import NirxError, Remedy
from nirx.io import read_table, write_table
from nirx.io.appending import append_table, locked, table_in
from nirx.io.tables.plain import TABLE_SUFFIXES
from nirx.laboratory.files import is_no_scan

COLUMNS = [
    *("file", "sample", "model", "target", "predicted", "lower", "upper", "class"),
    *("status", "outlier", "out_of_range", "t2", "q", "message", "predicted_at"),
]
KEEP_IT = (
    Remedy("Add to it", argument="append"),
    Remedy("Or delete it, or name another file", argument="output"),
)


def has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def has_remarks(table: pd.DataFrame) -> bool:
    """Whether someone has typed a row, a status or a message."""
    predicted = table[table["status"] != "error"]
    is_plain = predicted["message"].isna() | predicted["message"].isin(["", "simulated"])
    return not (is_plain & predicted["status"].isin(["ok", "outlier", "out of range"])).all()


def check_output(path: Path, append: bool, columns: list[str] = COLUMNS) -> None:
    """Only results are added to, and only results that nobody has worked on are replaced."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise NirxError(f"Cannot write results as {path}: end the name in {', '.join(TABLE_SUFFIXES)}.")
    if not path.parent.is_dir():
        raise NirxError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    if has_content(path):
        try:
            table = table_in(path, columns)
        except NirxError as error:
            if columns != COLUMNS and is_no_scan(path):
                raise NirxError(
                    f"{path} holds results with other columns: of another product, or with a heading changed.",
                    Remedy("Name another file", argument="output"),
                ) from error
            raise
        if not append and columns != COLUMNS:  # a product's messages cannot be told from someone's remarks
            raise NirxError(f"{path} holds earlier results.", *KEEP_IT)
        if not append and (table.has_additions() or has_remarks(read_table(path))):
            raise NirxError(
                f"{path} was edited after nirx wrote it, and replacing it would lose that work.", *KEEP_IT
            )


def save(rows: pd.DataFrame, path: Path, append: bool) -> None:
    with locked(path):
        if append and has_content(path):
            append_table(rows, path)
        else:
            check_output(
                path, append, list(rows.columns)
            )  # it may have changed while the scans were predicted
            write_table(rows, path)
