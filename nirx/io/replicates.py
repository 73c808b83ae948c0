"""Replicates that nobody declared, found from ids such as M001_1 and M001_2."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError, Remedy, listing, warn
from nirx.core.history import REPLICATES
from nirx.core.rows import Rows
from nirx.core.samples import MOST_CLASSES, ids_of
from nirx.io.patterns import EXAMPLE, name_pattern
from nirx.io.references import PER_SCAN, names_of, with_references
from nirx.io.tables.cells import typed_columns
from nirx.numerics.arrays import Array
from nirx.numerics.groups import first_rows
from nirx.numerics.twins import MOST_SCANS, are_far_closer, spread

# M001_1, M001-b, M001a, M001 (2), M001_rep3
COUNTED = re.compile(
    r"(?is)(.+?)((?:[-_.# ]+\(?|(?<=\d)(?=[a-z]))(?:(?:replicate|rep|scan|run|r)[-_ ]?)?)(\d+|[a-z])\)?"
)
LEAST_STEMS = 5
MOST_SLIPS = 0.2  # the share of stems whose values may disagree, as after a typing error


@dataclass(frozen=True)
class Stems:
    """The id of each row, cut into a stem, a separator and a counter. An id with no counter is all stem."""

    ids: Array
    names: Array
    separators: Array
    counters: Array
    sizes: Array  # the rows of the stem; 1 if they have one id, and so are one specimen already

    @classmethod
    def of(cls, spectra: xr.DataArray) -> Stems | None:
        """None if no two ids share a stem."""
        ids = ids_of({key: spectra[key].values for key in ("sample", "specimen") if key in spectra.coords})
        pieces = {name: match.groups() for name in ids.tolist() if (match := COUNTED.fullmatch(name))}
        if not pieces:
            return None
        cut = [pieces.get(name, (name, "", "")) for name in ids.tolist()]
        n_rows, n_ids = Counter(stem for stem, *_ in cut), Counter(stem for stem, *_ in set(cut))
        sizes = np.array([n_rows[stem] if n_ids[stem] > 1 else 1 for stem, *_ in cut])
        names, separators, counters = np.array(cut).T
        return cls(ids, names, separators, counters, sizes) if (sizes > 1).any() else None

    def among(self, names: pd.Index) -> Array:
        return pd.Index(self.names).isin(names)  # np.isin compares such text pair by pair

    def example(self, rows: Array) -> str:
        return listing(dict.fromkeys(self.ids[self.names == self.names[rows][0]]), most=2)

    @property
    def pattern(self) -> str:
        """One that gives these very stems: a template where one does, as that is easier to read."""
        separators = sorted(set(self.separators[self.counters != ""].tolist()))
        pattern = "{specimen}" + separators[0] + "{replicate}" + ")" * ("(" in separators[0])
        matches = map(name_pattern(pattern).search, self.ids.tolist())
        if [match and match["specimen"] for match in matches] != self.names.tolist():
            between = "|".join(re.escape(text) or "(?<=[0-9])(?![0-9])" for text in separators)
            end = "[)]?" * ("(" in between.replace("(?", ""))
            pattern = f"^(?P<specimen>.+?)(?:(?:{between})(?P<replicate>[0-9]+|[A-Za-z]){end})?$"
        return pattern

    @property
    def narrow_pattern(self) -> str:
        """For names that nobody has looked at: it fits only those that are built as these are, and no Lot_101."""
        counted = self.counters != ""
        counters, separators = self.counters[counted].tolist(), sorted(set(self.separators[counted].tolist()))
        digits = max((len(counter) for counter in counters if counter.isdecimal()), default=0)
        kinds = [f"[0-9]{{1,{digits}}}"] * bool(digits) + ["[A-Za-z]"] * any(map(str.isalpha, counters))
        between = "|".join(re.escape(text) or "(?<=[0-9])(?![0-9])" for text in separators)
        stem = ".*?[0-9].*?" if all(re.search("[0-9]", name) for name in self.names.tolist()) else ".+?"
        counter = f"(?:(?:{between})(?P<replicate>{'|'.join(kinds)})[)]?)" + "?" * (not counted.all())
        example = re.sub(r"[()\\]", "", self.ids[counted][0])
        return f"(?#{EXAMPLE}{example})^(?P<specimen>{stem}){counter}$"

    @property
    def remedy(self) -> Remedy:
        return Remedy("If they are scans of one specimen, say so", argument="pattern", values=(self.pattern,))


def with_replicates(spectra: xr.DataArray, table: pd.DataFrame | None) -> xr.DataArray:
    """Join the references, and make each stem a specimen if the ids, the values and the spectra all say so."""
    stems = Stems.of(spectra)
    by_stem = stems is not None and table is not None and lists_stems(table.index, stems)
    if table is not None:
        spectra = with_references(
            spectra, table, [*names_of(spectra), stems.names] if stems and by_stem else None
        )
    if stems is None:
        return spectra
    merged, doubt = judged(spectra, stems)
    left = (stems.sizes > 1) & ~merged
    if by_stem and table is not None and (unproven := left & stems.among(table.index)).any():
        raise NirxError(
            f"The references have one row for {stems.example(unproven)}, but these are not plainly "
            f"replicates: {doubt or 'there are too many, or too few such groups'}.",
            stems.remedy,
            Remedy("If not, give each a row of its own in the references"),
        )
    if merged.any():
        return as_specimens(spectra, stems, merged, left)
    if doubt and len(set(stems.names[left])) >= LEAST_STEMS:
        warn(
            f"Ids such as {stems.example(left)} look like replicates, but {doubt}. So each counts as a "
            "specimen, and errors of prediction will look too small if that is wrong.",
            stems.remedy,
        )
    return spectra


def lists_stems(listed: pd.Index, stems: Stems) -> bool:
    """Whether a sheet has a row for each stem, and not for each scan."""
    counted = stems.counters != ""
    return not listed.isin(stems.ids[counted]).any() and bool(
        listed.isin(set(stems.names) - set(stems.ids)).any()
    )


def judged(spectra: xr.DataArray, stems: Stems) -> tuple[Array, str | None]:
    """A mask of the rows that are replicates. If there are none, why not, unless that is beyond doubt."""
    nothing, shared = np.zeros(len(stems.ids), dtype=bool), stems.sizes > 1
    if len(set(stems.names[shared])) < LEAST_STEMS:
        return nothing, None
    rows = Rows(spectra)
    values = measured_values(rows.columns())
    groups = values[shared].groupby(stems.names[shared])
    compared, differ = groups.count() > 1, groups.nunique() > 1
    against = differ.sum() > MOST_SLIPS * compared.sum()
    # Classes, doses and years agree within a stem of different specimens too.
    varied = values[shared].nunique() > (compared.sum() / 2).clip(upper=MOST_CLASSES)
    in_favour = values.columns[~against & varied & (compared.sum() >= LEAST_STEMS)]
    if against.any():  # different specimens, unless something else speaks for replicates
        in_doubt = len(in_favour) or are_alike(rows, stems, shared, values)
        return nothing, f"their values of {listing(values.columns[against])} differ" if in_doubt else None
    if not len(in_favour):
        return nothing, "no measured value, such as a laboratory's, confirms it"
    merged = shared & (stems.sizes <= MOST_SCANS) & ~stems.among(differ.index[differ.any(axis=1)])
    measured = merged & stems.among(compared.index[compared[in_favour].any(axis=1)])
    if len(set(stems.names[measured])) < LEAST_STEMS:
        return nothing, f"few such groups have just 2 to {MOST_SCANS} scans"
    if not are_alike(rows, stems, measured, values[in_favour]):
        return nothing, "their spectra are not far closer than others with like values"
    return merged, None


def are_alike(rows: Rows, stems: Stems, among: Array, values: pd.DataFrame) -> bool:
    """Whether the first and the last spectrum of a stem are far closer than others with like values."""
    numbers = np.flatnonzero(among)
    codes = pd.factorize(stems.names[numbers])[0]
    some = spread(codes.max() + 1)
    first, last = numbers[first_rows(codes)][some], numbers[::-1][first_rows(codes[::-1])][some]
    means = values.iloc[numbers].groupby(codes).mean().to_numpy(float)[some]
    return are_far_closer(np.asarray(rows.matrix[first]), np.asarray(rows.matrix[last]), means)


def measured_values(columns: dict[str, Array]) -> pd.DataFrame:
    """The numbers that describe a specimen: not those about one scan, nor counters and codes."""

    def counts(column: Array) -> bool:
        return column.dtype.kind in "iu" and len(np.unique(column)) == np.ptp(column) + 1

    return pd.DataFrame(
        {
            name: column
            for name, column in columns.items()
            if column.dtype.kind in "fiu" and not PER_SCAN.search(name) and not counts(column)
        },
        index=range(len(columns["sample"])),
    )


def as_specimens(spectra: xr.DataArray, stems: Stems, merged: Array, left: Array) -> xr.DataArray:
    sentence = (
        f"On reading, {merged.sum()} spectra were taken as replicates of {len(set(stems.names[merged]))} "
        f"specimens, such as {stems.example(merged)}: their ids share a stem, their measured values agree, and "
        "their spectra are far closer than others with like values."
    )
    if left.any():
        sentence += (
            f" Not so those of {listing(dict.fromkeys(stems.names[left]))}, whose values differ or which have "
            f"over {MOST_SCANS} scans."
        )
    warn(sentence, Remedy("If that is wrong, name the specimens in a column 'specimen' beside the values"))
    coords = {"specimen": np.where(left, stems.ids, stems.names)}
    if "replicate" not in spectra.coords:
        coords |= typed_columns({"replicate": np.where(left, "", stems.counters).tolist()})
    spectra = spectra.assign_coords({name: ("sample", column) for name, column in coords.items()})
    return spectra.assign_attrs({REPLICATES: sentence})
