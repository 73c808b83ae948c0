"""Text that field and fibre spectrometers write: details in a form of their own, and then a table."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from nirx.core.errors import NirxError
from nirx.io.labels import moment, unit_implied, unit_in
from nirx.io.scans import Options, Scans, damaged
from nirx.io.tables.cells import NUMBER, number
from nirx.io.tables.grid import INNER_DELIMITER, Grid, text_grid
from nirx.io.tables.metadata import detail_name
from nirx.numerics.arrays import Array

type Details = dict[str, str]

HEAD = 20_000  # characters within which the table begins
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
JAZ = {
    "W": "Wavelength",
    "D": "Dark [counts]",
    "R": "Reference [counts]",
    "S": "Sample [counts]",
    "P": "Processed",
}


@dataclass(frozen=True)
class Export:
    """A table, and what the lines above it say."""

    table: str
    headings: tuple[str, ...] = ()  # if the table has none
    axis: str = "nm"  # its label
    instrument: str | None = None
    time: datetime | None = None
    n_points: str = ""


def avantes(details: Details, table: str) -> Export:
    names = (value for key, value in details.items() if key.startswith("datameasuredwith"))
    lines = table.strip().split("\n")
    headings = lines[0].split(";")[: lines[-1].count(";") + 1]  # the scope mode has one over no column
    return Export(table.replace(lines[0], ";".join(headings), 1), instrument=next(names, None))


def spectral_evolution(details: Details, table: str) -> Export:
    date, clock = (details.get(key, "").rpartition(",")[2] for key in ("date", "time"))  # reference, target
    time = month_first_time(f"{date} {clock}")
    return Export(table, (), "nm", details.get("instrument"), time, details.get("channels", ""))


def spectra_vista(details: Details, table: str) -> Export:
    # The time is in the computer's own form, so only AM or PM tells which that is.
    time = details.get("time", "").rpartition(",")[2]
    when = month_first_time(time) if time.endswith(("AM", "PM")) else None
    headings = ("nm", "Reference", "Target", "Reflectance [%]")
    return Export(table.replace("\t", " "), headings, "nm", details.get("instrument"), when)


def ocean_optics(details: Details, table: str) -> Export:
    """SpectraSuite, OceanView, OOIBase32 and Jaz. None of them says what its processed signal is."""
    table, has_end, rest = table.partition(">>>>>")
    if re.search(">>>>>Begin (?!Calibration)", rest):
        raise NirxError("It has several exports, one below another. Save each in its own file.")
    table = re.sub(r"(?m)^W(\t[DRSP])+", lambda row: "\t".join(JAZ[key] for key in row[0].split("\t")), table)
    names = (value for key, value in details.items() if re.fullmatch("spectrometer(s|serialnumber)?", key))
    counts = (value for key, value in details.items() if key.startswith("numberofpixels") and not has_end)
    date = re.search(rf"({'|'.join(MONTHS)}) (\d+) (\d+):(\d+):(\d+) .*(\d{{4}})", details.get("date", ""))
    time = moment(int(date[6]), MONTHS.index(date[1]) + 1, *map(int, date.groups()[1:5])) if date else None
    axis = details.get("xaxismode", "Wavelength")
    return Export(table, ("Axis", "Processed"), axis, next(names, None), time, next(counts, ""))


def spectral_library(details: Details, table: str) -> Export:
    """ECOSTRESS, and ASTER before it."""
    ends = {number(details.get(key, "")) for key in ("firstxvalue", "lastxvalue")} - {None}
    last = table.rstrip().rpartition("\n")[2].split()[0]
    count = "" if number(last) in ends else details.get("numberofxvalues", "")  # it only shows a cut
    headings = ("Axis", details.get("yunits", ""))
    return Export(table.replace("\t", " "), headings, details.get("xunits", ""), n_points=count)


def envi_plot(details: Details, table: str) -> Export:
    axis, *names = (
        details[f"column{number}"] for number in range(1, 1 + len(table.strip().split("\n")[0].split()))
    )
    return Export(table, ("Axis", *(name.partition("~~")[0] for name in names)), axis)


# Each with words that its files have, and the pattern of all that stands above the table.
DIALECTS: list[tuple[str, str, Callable[[Details, str], Export]]] = [
    ("Wave", r"^(?=Wave *;.*\n\s*\[)", avantes),
    ("Wvl", r"^Data:\s*\n(?=.*Wvl)", spectral_evolution),
    ("Spectra Vista", r"^data *=.*\n", spectra_vista),
    ("GER SIGNATUR", r"^data *=.*\n", spectra_vista),
    ("ENVI ASCII Plot", r"(?:^Column \d+:.*\n)+", envi_plot),
    (">>>>>", r"^>>>>>.*<<<<<.*\n", ocean_optics),
    ("X Units", r"^Y Units *:(?:.*\n)+?(?=[ \t]*[\d.,]+[ \t]+[-\d.,eE+]+[ \t]*$)", spectral_library),
]


def export_in(text: str) -> Export | None:
    head = text[: text.rfind("\n", 0, HEAD) + 1]
    for words, pattern, dialect in DIALECTS:
        if words in head and (found := re.search(pattern, head, re.MULTILINE)):
            lines = head[: found.end()].replace("\0", "").split("\n")
            pairs = (re.split("[=:]", line, maxsplit=1) for line in reversed(lines))
            details = {detail_name(pair[0]): pair[1].strip() for pair in pairs if len(pair) == 2}
            return dialect(details, "\n" * (len(lines) - 1) + text[found.end() :])  # lines keep their numbers
    return None


def read_export(export: Export, options: Options, read_table: Callable[[Grid, Options], Scans]) -> Scans:
    grid = text_grid(export.table, options.decimal, of_spectra=True)
    first = grid.cells(0)
    # OceanView can write a spectrum a row, under the wavelengths.
    is_series = len(first) > max(20, len(export.headings))
    if export.headings and not is_series and NUMBER.fullmatch(first[0]):
        if len(first) != len(export.headings):
            raise NirxError(
                f"{grid.place(0)} has {len(first)} cells, but such files have {len(export.headings)}."
            )
        headings = (heading.replace(grid.delimiter, INNER_DELIMITER) for heading in export.headings)
        grid.lines.insert(0, grid.delimiter.join(headings))
        grid.line_numbers.insert(0, 0)
    scans = read_table(grid, replace(options, layout=options.layout or ("rows" if is_series else "columns")))
    if scans.x is None:
        raise damaged("its first column is not in order")
    if export.n_points.isdecimal() and len(scans.x) < int(export.n_points):
        raise damaged(f"it claims {export.n_points} points, but has {len(scans.x)}")
    kept = without_overlap(scans.x)
    unit = unit_in(export.axis) or scans.unit or unit_implied(export.axis, scans.x)
    columns = {**scans.columns, "instrument": export.instrument, "time": None if is_series else export.time}
    return replace(scans, values=scans.values[:, kept], x=scans.x[kept], unit=unit, columns=columns)


def without_overlap(x: Array) -> Array:
    """The channels to keep where detectors overlap: those of each, up to the middle of the overlap.

    Detectors disagree there by several percent, so their channels in one order would make a saw.

    >>> without_overlap(np.array([1.0, 2, 3, 4, 2, 3, 4, 5])).tolist()
    [0, 1, 5, 6, 7]
    """
    rising = x if x[-1] > x[0] else -x
    starts = np.flatnonzero(np.diff(rising) <= 0) + 1
    seams = (rising[starts - 1] + rising[starts]) / 2
    if (rising[starts] <= rising[0]).any() or (np.diff(seams) < 0).any():  # no detectors, side by side
        return np.arange(len(x))
    detector = np.searchsorted(starts, np.arange(len(x)), side="right")
    return np.flatnonzero(np.searchsorted(seams, rising, side="right") == detector)


def month_first_time(text: str) -> datetime | None:
    found = re.search(r"(\d+)/(\d+)/(\d{4}) +(\d+):(\d+):(\d+)\S* ?([AP]M)?", text)
    if not found:
        return None
    month, day, year, hour, minute, second = map(int, found.groups()[:6])
    return moment(year, month, day, hour % 12 + 12 * (found[7] == "PM") if found[7] else hour, minute, second)
