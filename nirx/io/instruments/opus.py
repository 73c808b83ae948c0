"""Bruker OPUS, through brukeropus. A file has the result beside single beams and interferograms."""

from __future__ import annotations

import struct
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nirx.core.errors import NirxError, Remedy, listing
from nirx.io.scans import Options, Scans, check_size, choose, damaged

if TYPE_CHECKING:
    from brukeropus.file.block import FileBlock

type Pairs = dict[str, tuple[FileBlock, FileBlock]]  # each spectrum by its name, with its parameters

# The results, in order of preference, by their names in brukeropus.
RESULTS = {
    "a": "absorbance",
    "logr": "absorbance",
    "atr": "absorbance",
    "km": "kubelka_munk",
    "r": "reflectance",
    "t": "transmittance",
}
SIGNALS = RESULTS | {"sm": "single_beam", "rf": "single_beam"}
UNITS = {"WN": "cm-1", "MI": "um", "NM": "nm"}
INTEGERS = 2  # a data point format


def read(path: Path, options: Options) -> list[Scans]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)  # a backslash in its documentation
        from brukeropus.file.block import pair_data_and_status_blocks
        from brukeropus.file.data import Data, DataSeries

    blocks = parsed_blocks(path.read_bytes())
    pairs: Pairs = {}
    for block, status in pair_data_and_status_blocks(blocks):  # the latest comes first
        name = block.get_data_key() + ("_derivative" if block.type[4] else "")
        names = (name, *(f"{name}_{number}" for number in range(2, len(pairs) + 2)))
        pairs[next(free for free in names if free not in pairs)] = block, status
    wanted = result_name(blocks, pairs) if options.block is None else str(options.block).lower()
    block, status = choose("block", wanted, pairs)
    if block.is_data() and status.data.get("dpf") == INTEGERS:
        block.data = block.data.view(np.int32)
    if not 0 < status.data["npt"] <= block.size // 4:
        raise damaged(f"it claims {status.data['npt']} points in {block.size} bytes")
    spectrum = (Data if block.is_data() else DataSeries)(block, status, key="", vel=0)
    instruments = [other.data.get("ins") for other in blocks if other.is_sm_param()]
    columns = {"instrument": next(filter(None, instruments), None), "time": spectrum.params.datetime}
    signal = None if block.type[4] else SIGNALS.get(block.get_data_key().partition("_")[0])
    unit = UNITS.get(dict(spectrum.params.items()).get("dxu", ""))
    return [Scans(spectrum.y, spectrum.x, unit, signal, columns)]


def result_name(blocks: list[FileBlock], pairs: Pairs) -> str:
    if not pairs:
        raise damaged("it has no complete spectrum")
    for kind in RESULTS:
        for name in (kind, f"{kind}_c"):
            if name in pairs:
                return name
    if len(pairs) == 1 and not any(block.get_data_key() in RESULTS for block in blocks):
        return next(iter(pairs))
    raise NirxError(
        f"It has no result spectrum, only {listing(pairs, most=30)}.",
        Remedy("Choose a block", argument="block"),
    )


def parsed_blocks(data: bytes) -> list[FileBlock]:
    """The spectra and their parameters. brukeropus skips a block that is cut, and trusts every length."""
    from brukeropus.file.block import FileBlock
    from brukeropus.file.parse import parse_directory, parse_header

    _, directory, capacity, _ = parse_header(data)
    entries = parse_directory(data[directory : directory + 12 * capacity])
    check_size(sum(abs(size) for _, size, _ in entries))
    blocks = []
    for kind, size, start in entries:
        if size < 0 or start + size > len(data):
            raise damaged(f"a block ends at byte {start + size}, but the file at {len(data)}")
        block = FileBlock(data, kind, size, start)
        if block.is_param():
            check_parameters(block.bytes)
        elif block.is_data_series():
            count, _, n_bytes, info_bytes = struct.unpack_from("<4x4i", block.bytes)
            if n_bytes <= 0 or info_bytes < 0:
                raise damaged("a series has spectra of no length")
            check_size(count * (n_bytes + info_bytes))
        elif not block.is_data():
            continue
        block.parse()
        if block.parse_error and (block.is_data_status() or not block.is_param()):
            raise damaged(block.parse_error)
        if not block.parse_error:
            blocks.append(block)
    return blocks


def check_parameters(block: bytes) -> None:
    position = 0
    while position + 8 <= len(block) and block[position : position + 3] != b"END":
        (words,) = struct.unpack_from("<h", block, position + 6)
        if words < 0:
            raise damaged("a parameter has a negative length")
        position += 8 + 2 * words
