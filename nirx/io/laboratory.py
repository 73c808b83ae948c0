"""Which row of a laboratory's sheet belongs to which spectrum: by id, by id and replicate, or by file."""

import re

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError
from nirx.core.samples import ids_of
from nirx.core.units import with_units
from nirx.io.determinations import COUNTER
from nirx.io.references import names_of, with_references
from nirx.io.replicates import Stems, with_replicates
from nirx.io.sheets import Sheet, as_named, key_of
from nirx.io.tables.cells import as_text, id_heading, typed_columns
from nirx.numerics.arrays import Array
from nirx.numerics.twins import MOST_SCANS

SUMMARY = re.compile(r"(?i)(mean|average|avg|mittelwert|moyenne|s\.?d|std|st\.? ?dev|rsd|cv)[\W_]*")
OF_THE_LABORATORY = re.compile(r"(?i)determination|dup")  # these count analyses, not scans
LEAST_LISTED = 0.75  # the share of the scans whose number the sheet must use, if its numbers are theirs


def with_sheet(spectra: xr.DataArray, sheet: Sheet, id_column: str | None, may_infer: bool) -> xr.DataArray:
    """Join the sheet. With `may_infer`, nothing has named the specimens so far."""
    if "sample" not in spectra.dims:
        raise NirxError("Reference values are joined by sample id, and an image has none. Leave them out.")
    key = id_column if id_column is not None and id_column in sheet.cells else key_of(sheet, spectra)
    sheet, units = sheet.without_units(key)
    return with_units(joined_by(spectra, sheet, key, may_infer), units)


def joined_by(spectra: xr.DataArray, sheet: Sheet, key: str, may_infer: bool) -> xr.DataArray:
    counter = next((name for name in sheet.cells if name != key and COUNTER.fullmatch(name)), None)
    counts = plain(np.full(len(sheet.cells[key]), "") if counter is None else sheet.text(counter))
    table = sheet.table(key, continued(as_named(sheet.text(key), spectra), counts))
    sums_up = np.array([bool(SUMMARY.fullmatch(count)) for count in counts], dtype=bool)
    rows = ~(sums_up & table.index.duplicated(keep=False))
    table = table[rows]
    may_infer = may_infer and "specimen" not in table
    if counter is not None and table.index.has_duplicates and not OF_THE_LABORATORY.match(counter):
        joined = by_replicate(spectra, table.drop(columns=counter), counts[rows], may_infer)
        if joined is not None:
            return joined
    heading = id_heading([name for name in sheet.cells if name.lower() != "name"])
    if may_infer and "file" in spectra.coords and heading not in (None, key):
        specimens = continued(sheet.text(str(heading)), counts)[rows]
        if are_specimens(specimens, table, is_counted=counter is not None):
            return with_specimens(with_references(spectra, table), dict(zip(table.index, specimens)))
    return with_replicates(spectra, table) if may_infer else with_references(spectra, table)


def plain(counts: Array) -> Array:
    """Replicates' numbers or letters, without the ways of writing them.

    >>> plain(np.array(["01", "Rep 2", "3.0", "B", "0"])).tolist()
    ['1', '2', '3', 'b', '0']
    """
    return np.array(
        [re.sub(r"^(r[a-z]*\W?)?0*(?=\d)|[.,]0+$", "", as_text(c).lower()) for c in counts.tolist()], str
    )


def continued(ids: Array, counts: Array) -> Array:
    """A row with no id that counts on from the row above has its id, as under a merged cell."""
    filled = ids.copy()
    for row in np.flatnonzero(ids[1:] == "") + 1:
        above, own = counts[row - 1 : row + 1]
        counts_on = above.isdecimal() and own == str(int(above) + 1)
        if counts_on or (len(above) == 1 and own == chr(ord(above) + 1)):
            filled[row] = filled[row - 1]
    return filled


def by_replicate(
    spectra: xr.DataArray, table: pd.DataFrame, counts: Array, may_infer: bool
) -> xr.DataArray | None:
    """Give each scan the row with its id and its number. None if the sheet's numbers are not the scans'."""
    ids, numbers, by_stem = numbered_scans(spectra, table.index, may_infer)
    listed = table.index.to_numpy(str)
    paired = pd.Index(ids).isin(listed) & (numbers != "")
    known = pd.Index(numbers[paired]).isin(counts)
    # Scans 0, 1 are not the rows 1, 2; nor are three scans the laboratory's two determinations.
    if not paired.any() or known.mean() < LEAST_LISTED or not known[numbers[paired] == "0"].all():
        return None
    is_pair = table.index.isin(ids[paired]) & (counts != "")
    table = table.set_axis(pd.Index(np.where(is_pair, pairs(listed, counts), listed), dtype=object))
    if by_stem.any():  # the sheet says that these are replicates
        coords = typed_columns({"specimen": ids.tolist(), "replicate": numbers.tolist()})
        spectra = spectra.assign_coords({name: ("sample", column) for name, column in coords.items()})
    return with_references(spectra, table, [pairs(ids, numbers), *names_of(spectra)])


def numbered_scans(spectra: xr.DataArray, listed: pd.Index, may_infer: bool) -> tuple[Array, Array, Array]:
    """The id and the number of each scan, and where both come from a name such as M001_2."""
    ids = ids_of({key: spectra[key].values for key in ("sample", "specimen") if key in spectra.coords})
    columns = (
        c for name, c in spectra.coords.items() if c.dims == ("sample",) and COUNTER.fullmatch(str(name))
    )
    numbers = next((plain(column.values) for column in columns), np.full(len(ids), ""))
    if not may_infer or (stems := Stems.of(spectra)) is None:
        return ids, numbers, np.zeros(len(ids), dtype=bool)
    by_stem = stems.among(listed) & ~pd.Index(ids).isin(listed)
    return np.where(by_stem, stems.names, ids), np.where(by_stem, plain(stems.counters), numbers), by_stem


def pairs(ids: Array, numbers: Array) -> Array:
    return ids + ", replicate " + numbers


def are_specimens(ids: Array, table: pd.DataFrame, is_counted: bool) -> bool:
    """Whether ids that several files share name specimens, and not kinds such as "wheat"."""
    named = ids != ""
    sizes = pd.Series(table.index[named]).groupby(ids[named]).nunique()
    values = table.select_dtypes(float)[named].groupby(ids[named]).nunique()
    agree = values.shape[1] > 0 and (values <= 1).all(axis=None)
    return bool(sizes.max() > 1 and (is_counted or agree or sizes.max() <= MOST_SCANS))


def with_specimens(spectra: xr.DataArray, specimens: dict[str, str]) -> xr.DataArray:
    """A scan that the sheet does not list keeps its own id."""
    own = ids_of({key: spectra[key].values for key in ("sample", "specimen") if key in spectra.coords})
    found = [
        next(filter(None, map(specimens.get, names)), default)
        for default, *names in zip(own, *names_of(spectra))
    ]
    return spectra.assign_coords(specimen=("sample", np.array(found)))
