"""JCAMP-DX: labelled records of text, in blocks that each hold a spectrum or, as NTUPLES, pages of them."""

import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from nirx.core.axes import UNITS
from nirx.core.errors import NirxError, listing, warn
from nirx.io.content import read_text
from nirx.io.instruments.jcamp_numbers import (
    DECIMAL_COMMA,
    check_starts,
    ordinates,
    pairs,
    with_either_mark,
)
from nirx.io.labels import signal_in, unit_in, year_first_time
from nirx.io.scans import Detail, Options, Scans, check_size, chosen_spectra, damaged

MOST_POINTS = 2_000_000  # beyond one for each character, which only repeat counts can give
TABLES = ("XYDATA", "XYPOINTS", "DATATABLE")
EVEN_FORM = re.compile(r"\((\w+)\+\+\((\w+)\.\.\2\)\)")  # (X++(Y..Y)); NTUPLES may have other symbols
PAIRS_FORM = re.compile(r"\(([A-Z])([A-Z])(?:\.\.\1\2)?\)")
# NTUPLES list each of these for all variables. A plain block has a record for x (0) and one for y (1).
PLAIN_RECORDS = {
    "XUNITS": ("UNITS", 0),
    "XFACTOR": ("FACTOR", 0),
    "FIRSTX": ("FIRST", 0),
    "LASTX": ("LAST", 0),
    "NPOINTS": ("VARDIM", 0),
    "YUNITS": ("UNITS", 1),
    "YFACTOR": ("FACTOR", 1),
    "YNAME": ("VARNAME", 1),
}
PART_OF_SCAN = re.compile(r"(?im)(?:^|:)\s*(processed|dark|reference)\s+spectrum$")
NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[Ee][+-]?\d+)?"
CONCENTRATION = re.compile(rf"\((.{{1,200}}?)[,;]\s*+({NUMBER}|[^,;]*+)\s*+(?:[,;]([^,;]*))?\)")

type Records = Mapping[str, str]


@dataclass
class Block:
    records: dict[str, str] = field(default_factory=dict)
    pages: list[dict[str, str]] = field(default_factory=list)


def read(path: Path, options: Options) -> list[Scans]:
    text = read_text(path, options.encoding)
    spectra = [spectrum for block in split_blocks(text) for spectrum in spectra_in(block)]
    if not spectra:
        raise NirxError("It has no table of a spectrum, as with peak tables. Export the full spectrum.")
    parts = parts_of_scan(spectra)
    wanted = "processed" if parts and options.block is None else options.block
    spectra = [spectra[n] for n in chosen_spectra(wanted, parts or list(map(kind_of, spectra)))]
    n_points = sum(abs(number(spectrum, "NPOINTS")) for spectrum in spectra)
    if not n_points <= MOST_POINTS + len(text):
        raise damaged(f"it claims {n_points:g} points in {len(text)} characters")
    check_size(8 * n_points)
    found = [scans(spectrum, titled=len(spectra) > 1) for spectrum in spectra]
    if parts:  # their label is that of the program's display, and stands over the dark counts too
        return [replace(part, signal="counts") for part in found]
    return [
        replace(one, columns={**one.columns, **values}) for one, values in zip(found, laboratory(spectra))
    ]


def split_blocks(text: str) -> list[Block]:
    """A block runs from ##TITLE to ##END, and a link block holds others."""
    finished: list[Block] = []
    unfinished: list[Block] = []
    for record in re.split(r"(?m)^[ \t]*##", re.sub(r"\$\$.*", "", text.partition("\x1a")[0]))[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE" or not (unfinished or finished):
            unfinished.append(Block())
        if label == "END" and unfinished:
            finished.append(unfinished.pop())
        elif unfinished:
            block = unfinished[-1]
            if label == "PAGE" and "NTUPLES" in block.records:
                block.pages.append({})
            records = block.pages[-1] if block.pages else block.records
            if label in TABLES and label in records:
                raise damaged("a block has two tables of data")
            earlier = records.get(label, "") if label == "CONCENTRATIONS" else ""
            records[label] = f"{earlier}\n{value}".strip()
    if unfinished:
        raise damaged("a block has no ##END")
    return finished


def spectra_in(block: Block) -> list[Records]:
    pages = [as_plain(page, block.records) for page in block.pages or [block.records] if "DATATABLE" in page]
    own = [block.records] if "XYDATA" in block.records or "XYPOINTS" in block.records else []
    return [*own, *(page for page in pages if "PEAK" not in form_of(page)[0])]


def form_of(spectrum: Records) -> tuple[str, str]:
    """The first line of the table, which says how it is laid out, and the rest."""
    form, _, table = next(spectrum[label] for label in TABLES if label in spectrum).partition("\n")
    return re.sub(r"\s", "", form).upper(), table


def symbols_of(form: str) -> tuple[str, ...]:
    match = EVEN_FORM.match(form) or PAIRS_FORM.match(form)
    return match.groups() if match else ()


def as_plain(page: dict[str, str], head: dict[str, str]) -> Records:
    """A page of NTUPLES, with the records that it would have as a block of its own."""
    records, plain = ChainMap(page, head), {}
    symbols = [symbol.strip().upper() for symbol in records.get("SYMBOL", "X,Y").split(",")]
    used = symbols_of(form_of(page)[0])
    for label, (listed, variable) in PLAIN_RECORDS.items():
        text = records.get(listed, "")
        text = DECIMAL_COMMA.sub(r"\1.\2", text) if text.rstrip(", ").count(",") >= len(symbols) else text
        if used and (value := dict(zip(symbols, text.split(","))).get(used[variable], "").strip()):
            plain[label] = value
    if not signal_in(plain.get("YUNITS", "")) and signal_in(plain.get("YNAME", "")):
        plain["YUNITS"] = f"{plain['YNAME']} {plain.get('YUNITS', '')}"
    plain["TITLE"] = f"{head.get('TITLE', '')} {page.get('PAGE', '')}"
    return ChainMap(page, plain, head)


def parts_of_scan(spectra: list[Records]) -> list[str]:
    """Ocean Optics writes a scan, its dark and its reference as blocks. Other files have no such parts."""
    titles = [f"{spectrum.get('TITLE')}\n{spectrum.get('SAMPLEDESCRIPTION')}" for spectrum in spectra]
    parts = [found[1].lower() for title in titles if (found := PART_OF_SCAN.search(title))]
    is_scan = len(set(parts)) == len(spectra) and "processed" in parts
    return parts if is_scan and (len(parts) > 1 or "EXPORTED SPECTRA" in titles[0]) else []


def kind_of(spectrum: Records) -> str | None:
    """Spectra of different kinds, such as a real and an imaginary part, are not different samples."""
    return signal_in(spectrum.get("YUNITS", "")) or spectrum.get("YNAME", "").lower() or None


def number(spectrum: Records, label: str, default: float | None = None) -> float:
    if not spectrum.get(label) and default is not None:
        return default
    try:
        return float(spectrum[label].replace(",", "."))
    except (KeyError, ValueError):
        raise damaged(f"##{label} is missing or is not a number") from None


def scans(spectrum: Records, titled: bool) -> Scans:
    count, x_factor = int(number(spectrum, "NPOINTS")), number(spectrum, "XFACTOR", 1.0)
    form, table = form_of(spectrum)
    has_commas = any("," in spectrum.get(label, "") for label in ("FIRSTX", "LASTX", "FIRSTY", "YFACTOR"))
    if EVEN_FORM.match(form):
        found = with_either_mark(ordinates, table, count, has_commas)
        x, y = np.linspace(number(spectrum, "FIRSTX"), number(spectrum, "LASTX"), count), found.y
        check_starts(found.starts, x, x_factor)
    elif PAIRS_FORM.match(form):
        x, y = with_either_mark(pairs, table, count, has_commas)
        x = x * x_factor
    else:
        raise NirxError(f"Its data has the form {form[:20]!r}. Export it as (X++(Y..Y)) or (XY..XY).")
    date = spectrum.get("LONGDATE") or f"{spectrum.get('DATE', '')} {spectrum.get('TIME', '')}"
    columns: dict[str, Detail] = {
        "instrument": spectrum.get("SPECTROMETERDATASYSTEM"),
        "time": year_first_time(date),
    }
    if titled:
        columns["sample"] = " ".join(spectrum.get("TITLE", "").split())
    if page := re.fullmatch(rf"(?:\w+\s*=\s*)?({NUMBER})", spectrum.get("PAGE", "")):
        columns["page"] = float(page[1].replace(",", "."))
    unit, signal = unit_in(spectrum.get("XUNITS", "")), signal_in(spectrum.get("YUNITS", ""))
    if re.fullmatch(r"(?i)hz|ppm|m/z", stated := spectrum.get("XUNITS", "").strip()):
        unit = stated  # so that large numbers are not taken for cm-1
    return Scans(y * number(spectrum, "YFACTOR", 1.0), x, unit, signal, columns)


def concentrations(record: str) -> list[tuple[str, str, str]]:
    """The name, value and unit of each entry. Text may stand in angle brackets.

    >>> concentrations("(NCU)\\n(fat (dry), 1,5, %) (<1,2-diol>, 7, <g/l>)")
    [('fat (dry)', '1,5', '%'), ('1,2-diol', '7', 'g/l')]
    """
    entries = (entry.strip(" \t,;") for entry in re.split(r"\n|(?<=\))[\s,;]*(?=\()", record))
    found = []
    for entry in entries:
        if match := CONCENTRATION.fullmatch(entry):
            name, value, unit = (
                re.sub(r"^[<\"](.*)[>\"]$", r"\1", (g or "").strip()) for g in match.groups()
            )
            found.append((name, value, unit))
        elif entry and not re.fullmatch(r"(?i)\(\s*NCU?\s*\)", entry):
            warn(f"{entry[:40]!r} under ##CONCENTRATIONS is left out, as it is not (name, value, unit).")
    return found


def laboratory(spectra: list[Records]) -> list[dict[str, float]]:
    """The values under ##CONCENTRATIONS, for each spectrum. Those in different units stay apart."""
    entries = [concentrations(spectrum.get("CONCENTRATIONS", "")) for spectrum in spectra]
    units: dict[str, set[str]] = {}
    for name, _, unit in (entry for own in entries for entry in own):
        units.setdefault(name, set()).update([unit] if unit else [])
    found, remarks = [], []
    for own in entries:
        values: dict[str, float] = {}
        for name, value, unit in own:
            key = f"{name} ({unit})" if len(units[name]) > 1 else name
            while key in (*values, *UNITS, "sample", "instrument", "time", "page", ""):
                key += "_2"
            is_number = re.fullmatch(NUMBER, value)
            values[key] = float(value.replace(",", ".")) if is_number else np.nan
            remarks += [] if is_number or value in ("", "?") else [value]
        found.append(values)
    if remarks:
        warn(
            f"Under ##CONCENTRATIONS, {listing(dict.fromkeys(remarks))} in place of a number counts as missing."
        )
    return found
