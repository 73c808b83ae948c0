"""Parquet, through pyarrow: a column for each channel or each spectrum, or one column of lists."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nirx.core.errors import NirxError, listing, warn
from nirx.io.scans import Options, Scans, check_size, damaged
from nirx.io.tables.cells import as_text
from nirx.io.variables.named import Frame, Name, Variable, text_array
from nirx.io.variables.readings import AXIS_NAME
from nirx.io.variables.spectra import spectra_in
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    import pyarrow

PANDAS_INDEX = "__index_level_0__"


def read(path: Path, options: Options) -> list[Scans]:
    table = index_first(loaded(path))
    content: dict[Name, Variable | Frame] = {}
    columns, rows, others = [], None, []
    for heading, column in zip(table.column_names, table.columns):
        values = as_array(heading, column.combine_chunks())
        if values is None:
            others.append(heading)
        elif heading == PANDAS_INDEX:
            rows = text_array(map(as_text, values))
        elif values.ndim == 2 and AXIS_NAME.search(heading):  # each row repeats the axis
            if (values != values[0]).any():
                raise NirxError(
                    f"Its rows have different axes in {heading!r}. Save each group in its own file."
                )
            content[path.stem, heading] = Variable(values[0])
        else:
            columns.append((heading, Variable(values)))
    if others:
        warn(f"{path.name}: {listing(others)} are left out, as they hold no plain numbers, text or times.")
    return spectra_in({(path.stem,): Frame(columns, rows)} | content, options)


def loaded(path: Path) -> pyarrow.Table:
    from pyarrow import parquet

    with path.open("rb") as file:
        file.seek(-4, 2)
        if file.read() not in (b"PAR1", b"PARE"):
            raise damaged("it does not end as Parquet files do")
        about = parquet.read_metadata(file)
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        check_size(sum(max(8 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks))
        if not about.num_rows:
            raise NirxError("It has no rows. Export it again.")
        # A text that many rows repeat stays one text, until its size has been checked.
        texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
        return parquet.ParquetFile(file, metadata=about, read_dictionary=texts).read()


def index_first(table: pyarrow.Table) -> pyarrow.Table:
    """pandas puts its index last or, if it is a range, only describes it."""
    for index in reversed((table.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(index, str) and index in table.column_names:
            table = table.drop_columns(index).add_column(0, index, table[index])
        elif isinstance(index, dict) and (index["name"] or index["start"]):
            numbers = index["start"] + index["step"] * np.arange(len(table))
            table = table.add_column(0, str(index["name"] or PANDAS_INDEX), [numbers])
    return table


def as_array(heading: str, column: pyarrow.Array) -> Array | None:
    """Numbers, with NaN where one is missing, times, text, or a matrix with a row for each list."""
    from pyarrow import compute, types

    kind = column.type
    if types.is_dictionary(kind):
        levels = as_array(heading, column.dictionary)
        if levels is None or levels.dtype.kind != "U":
            return None if levels is None else as_array(heading, column.dictionary_decode())
        check_size(levels.itemsize * len(column))
        return np.append(levels, "")[column.indices.cast("int64").fill_null(-1).to_numpy()]
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        if not (types.is_floating(kind.value_type) or types.is_integer(kind.value_type)):
            return None
        if column.null_count or len(compute.list_value_length(column).unique()) > 1:
            raise NirxError(f"The lists in {heading!r} differ in length. Save each group in its own file.")
        return column.flatten().to_numpy(zero_copy_only=False).reshape(len(column), -1)
    if types.is_string(kind) or types.is_large_string(kind):
        return text_array(text or "" for text in column.to_pylist())
    if types.is_timestamp(kind) or types.is_date(kind):
        return column.to_numpy(zero_copy_only=False).astype("datetime64[us]")
    if types.is_decimal(kind) or types.is_null(kind) or (types.is_boolean(kind) and column.null_count):
        return np.array(column.to_pylist(), float)
    is_plain = types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind)
    return column.to_numpy(zero_copy_only=False) if is_plain else None
