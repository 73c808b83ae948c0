"""Thermo OMNIC `.spa` and `.spg`: a directory of blocks, with a header and values for each spectrum."""

import struct
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from nirx.io.content import array_at
from nirx.io.scans import Detail, Options, Scans, check_size, chosen_spectra, damaged

N_ENTRIES, SAVED_AT, DIRECTORY, ENTRY = 294, 296, 304, 16
HEADER, VALUES, TITLE, INTERFEROGRAMS = 2, 3, 107, (102, 103)
TITLE_LENGTH = 256  # the time follows it
UNITS = {1: "cm-1", 3: "nm", 4: "um", 32: "cm-1"}
SIGNALS = {11: "reflectance_percent", 12: "absorbance", 15: "single_beam", 16: "transmittance_percent"}
SIGNALS |= {17: "absorbance", 20: "kubelka_munk", 21: "reflectance"}
OTHER_KINDS = {22: "interferogram", 26: "photoacoustic", 31: "raman"}


def read(path: Path, options: Options) -> list[Scans]:
    data = path.read_bytes()
    blocks = directory(data)
    headers = [struct.unpack_from("<4xIB3xB3xff", data, start) for start, _ in blocks[HEADER]]
    claimed, stored = [header[0] for header in headers], [length // 4 for _, length in blocks[VALUES]]
    if not stored or claimed != stored:
        raise damaged(f"it claims {sum(claimed)} points, but has {sum(stored)}")
    check_size(8 * sum(stored))
    is_group = len(headers) > 1 or (path.suffix.lower() == ".spg" and bool(blocks[TITLE]))
    if is_group and len(blocks[TITLE]) != len(headers):
        raise damaged(f"it has {len(headers)} spectra, but {len(blocks[TITLE])} titles")
    kinds = [SIGNALS.get(code) or OTHER_KINDS.get(code, "other") for _, _, code, _, _ in headers]
    found = []
    for position in chosen_spectra(options.block, kinds):
        count, x_code, y_code, first, last = headers[position]
        title = blocks[TITLE][position][0] if is_group else 0
        columns: dict[str, Detail] = {"time": time_at(data, title + TITLE_LENGTH if is_group else SAVED_AT)}
        if len(headers) > 1:
            columns["sample"] = title_in(data[title : title + TITLE_LENGTH])
        values = array_at(data, blocks[VALUES][position][0], "<f4", count)
        x = np.linspace(first, last, count)
        found.append(Scans(values, x, UNITS.get(x_code), SIGNALS.get(y_code), columns))
    return found


def directory(data: bytes) -> dict[int, list[tuple[int, int]]]:
    """The start and length of the blocks of each kind."""
    blocks: dict[int, list[tuple[int, int]]] = {key: [] for key in (HEADER, VALUES, TITLE, *INTERFEROGRAMS)}
    for entry in range(DIRECTORY, len(data) - ENTRY, ENTRY):
        key, start, length = struct.unpack_from("<BxII", data, entry)
        is_past_count = entry >= DIRECTORY + ENTRY * struct.unpack_from("<H", data, N_ENTRIES)[0]
        if is_past_count and (key in (0, 1) or len(blocks[VALUES]) > 1):  # only a group's count is exact
            break
        if key in blocks:
            if start + length > len(data):
                raise damaged(f"a block ends at byte {start + length}, but the file at {len(data)}")
            blocks[key].append((start, length))
    return blocks


def title_in(field: bytes) -> str:
    title = field.lstrip(b"\0").partition(b"\0")[0].partition(b"\n")[0]
    try:
        return title.decode().strip()
    except UnicodeDecodeError:
        return title.decode("latin-1").strip()


def time_at(data: bytes, offset: int) -> datetime | None:
    time = datetime(1899, 12, 31) + timedelta(seconds=struct.unpack_from("<I", data, offset)[0])
    return time if time.year > 1900 else None
