"""R's `.rda`, `.RData` and `.rds`. rdata parses them, and the vectors in its tree become variables.

Its own conversion is not used: that fails on a frame with a matrix in it, and on the functions of a workspace.
"""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nirx.core.errors import NirxError
from nirx.io.content import NAME_THE_ENCODING
from nirx.io.scans import Options, Scans, check_size, damaged
from nirx.io.tables.cells import as_text
from nirx.io.variables.named import Frame, Name, Variable, text_array
from nirx.io.variables.spectra import spectra_in
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    from rdata.parser import RData, RObject, RObjectInfo

CODECS = {b"\x1f\x8b": "gzip", b"BZ": "bz2", b"\xfd7": "lzma"}  # modules that some builds of Python lack
LATIN_1, UTF_8 = 4, 8  # flags of a text
SECONDS = {"Date": 86_400, "POSIXct": 1}  # in the unit of each class of times


def read(path: Path, options: Options) -> list[Scans]:
    tree = parsed(unpacked(path))
    native = tree.extra.encoding if tree.extra.encoding not in (None, "ANSI_X3.4-1968") else None
    walker = Walker(options.encoding or native or "utf-8")
    is_workspace = kind_of(tree.object) == "LIST"
    return spectra_in(dict(walker.items(tree.object, () if is_workspace else (path.stem,))), options)


def unpacked(path: Path) -> bytes:
    """A small file can unpack to any size, and does not say to which."""
    with path.open("rb") as file:
        codec = importlib.import_module(CODECS.get(file.read(2), "io"))
    pieces: list[bytes] = []
    with codec.open(path, "rb") as file:
        while piece := file.read(2**20):
            pieces.append(piece)
            check_size(2**20 * (len(pieces) - 1) + len(piece), "Unpacked, a part of the file")
    return b"".join(pieces)


def parsed(data: bytes) -> RData:
    from rdata import parser

    n_values = 0

    def sequence(state: RObject) -> tuple[RObjectInfo, Array]:
        """R stores a:b as three numbers. rdata trusts the length, and cuts a falling one short."""
        nonlocal n_values
        length, start, step = state.value
        check_size(8 * (n_values := n_values + abs(length)))
        return replace(state.info, attributes=False), (start + step * np.arange(int(length))).astype(int)

    sequences = dict.fromkeys((b"compact_intseq", b"compact_realseq"), sequence)
    extension = ".rda" if data.startswith(b"RD") else ".rds"
    constructors = parser.DEFAULT_ALTREP_MAP | sequences
    try:
        return parser.parse_data(data, altrep_constructor_dict=constructors, extension=extension)
    except IndexError as error:
        raise damaged("it ends within an object") from error


def kind_of(node: RObject) -> str:
    return str(node.info.type.name)


@dataclass(frozen=True)
class Walker:
    encoding: str  # of the texts that do not state theirs

    def text(self, node: RObject) -> str:
        """A missing text is empty."""
        node = node.referenced_object or node
        node = node.value if kind_of(node) == "SYM" else node
        encoding = "utf-8" if node.info.gp & UTF_8 else "latin-1" if node.info.gp & LATIN_1 else self.encoding
        try:
            return str((node.value or b"").decode(encoding))
        except (UnicodeDecodeError, LookupError):
            raise NirxError(f"Its text is not in the encoding {encoding!r}.", NAME_THE_ENCODING) from None

    def texts(self, node: RObject | None) -> Array | None:
        return None if node is None or kind_of(node) != "STR" else text_array(map(self.text, node.value))

    def tagged(self, node: RObject | None) -> dict[str, RObject]:
        """A workspace and the attributes of an object are chains of pairs."""
        found: dict[str, RObject] = {}
        while node is not None and kind_of(node) == "LIST":
            found[self.text(node.tag) if node.tag else str(len(found) + 1)], node = node.value
        return found

    def words(self, attributes: dict[str, RObject], key: str) -> list[str]:
        texts = self.texts(attributes.get(key))
        return [] if texts is None else list(texts.tolist())

    def items(self, node: RObject, name: Name) -> Iterator[tuple[Name, Variable | Frame]]:
        """The data in an object, and in the lists and slots within it. Functions and the like have none."""
        if self.is_frame(node):
            yield name, self.frame(node)
        elif (variable := self.variable(node)) is not None:
            yield name, variable
        else:
            for key, member in self.members(node).items():
                yield from self.items(member, (*name, key))

    def is_frame(self, node: RObject) -> bool:
        return kind_of(node) == "VEC" and "data.frame" in self.words(self.tagged(node.attributes), "class")

    def members(self, node: RObject) -> dict[str, RObject]:
        if kind_of(node) == "VEC":
            members = dict(self.listed(node))
            return {} if "call" in members else members  # a fitted model has many matrices, and none is data
        slots = self.tagged(node.attributes if kind_of(node) == "S4" else node)
        if kind_of(node) == "S4" and {"wavelength", "label"} <= set(slots):
            slots[self.axis_name(slots["label"])] = slots.pop("wavelength")
        return {key: member for key, member in slots.items() if not key.startswith(".")}  # hidden in R too

    def axis_name(self, labels: RObject) -> str:
        """hyperSpec calls any axis a wavelength, and has its unit in a formula among its labels."""
        formula = dict(self.listed(labels)).get(".wavelength")
        unit = re.search(r"\b(nm|cm)\b", " ".join(self.symbols(formula)))
        return "axis" if unit is None else f"axis {'nm' if unit[0] == 'nm' else 'cm-1'}"

    def symbols(self, node: RObject | None) -> Iterator[str]:
        """The names and texts in an expression."""
        if node is not None and kind_of(node) in ("SYM", "REF", "CHAR"):
            yield self.text(node)
        elif node is not None and kind_of(node) in ("EXPR", "LANG", "LIST", "STR"):
            for part in node.value:
                yield from self.symbols(part)

    def listed(self, node: RObject) -> list[tuple[str, RObject]]:
        names = self.words(self.tagged(node.attributes), "names") or [""] * len(node.value)
        return [
            (name or str(number), member) for number, (name, member) in enumerate(zip(names, node.value), 1)
        ]

    def frame(self, node: RObject) -> Frame:
        columns: list[tuple[str, Variable]] = []
        for heading, member in self.listed(node):
            if self.is_frame(member):
                columns += self.frame(member).columns
            elif (variable := self.variable(member) or self.stacked(member)) is not None:
                columns.append((heading, variable))
        names = self.tagged(node.attributes).get("row.names")
        rows = self.texts(names)
        if rows is None and names is not None and not np.ma.is_masked(names.value):  # NA marks a mere count
            rows = text_array(map(as_text, names.value))
        counts = rows is not None and (rows == np.arange(1, len(rows) + 1).astype(str)).all()
        return Frame(columns, None if counts else rows)

    def stacked(self, node: RObject) -> Variable | None:
        """A tibble can hold a spectrum in each cell of a column."""
        cells = [self.variable(cell) for cell in node.value] if kind_of(node) == "VEC" else []
        rows = [cell for cell in cells if cell is not None and cell.is_numeric and cell.values.ndim == 1]
        if not rows or len(rows) < len(cells) or len({row.values.shape for row in rows}) > 1:
            return None
        is_shared = len({None if row.rows is None else tuple(row.rows.tolist()) for row in rows}) == 1
        return Variable(np.array([row.values for row in rows]), None, rows[0].rows) if is_shared else None

    def variable(self, node: RObject) -> Variable | None:
        attributes, values = self.tagged(node.attributes), self.vector(node)
        if values is None:
            return None
        shape = tuple(attributes["dim"].value) if "dim" in attributes else values.shape
        values = values.reshape(shape, order="F")
        names = attributes["dimnames"].value if "dimnames" in attributes else [attributes.get("names")]
        rows, columns = self.texts(names[0]), self.texts(names[-1]) if len(names) > 1 else None
        if values.ndim == 2 and values.shape[1] == 1:  # as scale() and cbind() leave a vector
            return Variable(values[:, 0], rows)
        if values.ndim == 2 and "xaxis.values" in attributes:  # as mdatools keeps the axis
            axis = (
                " ".join(self.words(attributes, "xaxis.name")),
                np.asarray(attributes["xaxis.values"].value, float),
            )
            return Variable(values, rows, columns, by_row=True, axis=axis)
        return Variable(values, rows, columns)

    def vector(self, node: RObject) -> Array | None:
        """The values, with NA as NaN, NaT or no text, and a factor as its levels."""
        if kind_of(node) not in ("LGL", "INT", "REAL"):
            return self.texts(node)
        attributes, values = self.tagged(node.attributes), node.value
        classes = self.words(attributes, "class")
        if "factor" in classes:
            return text_array(["", *self.words(attributes, "levels")])[np.ma.filled(values, 0)]
        if "integer64" in classes:
            values = np.ma.masked_equal(values.view(np.int64), np.iinfo(np.int64).min)
        values = values.astype(float).filled(np.nan) if np.ma.is_masked(values) else np.asarray(values)
        values = np.where(np.isnan(values), np.nan, values) if values.dtype.kind == "f" else values
        seconds = next((SECONDS[name] for name in classes if name in SECONDS), None)
        return values if seconds is None else (1e6 * seconds * values).round().astype("datetime64[us]")
