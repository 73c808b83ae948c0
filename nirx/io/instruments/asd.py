"""ASD FieldSpec and LabSpec: a header of 484 bytes, the spectrum and, from version 2, its white reference."""

import struct
from pathlib import Path

import numpy as np

from nirx.core.errors import NirxError
from nirx.io.content import array_at
from nirx.io.labels import moment
from nirx.io.scans import Options, Scans, damaged

HEADER = 484
NUMBER_TYPES = {0: "<f4", 1: "<i4", 2: "<f8"}
RATIOS = {1: "reflectance", 6: "transmittance", 8: "absorbance"}
RAW = 0


def read(path: Path, options: Options) -> list[Scans]:
    data = path.read_bytes()
    array_at(data, 0, "u1", HEADER)
    second, minute, hour, day, month, year = struct.unpack_from("<6h", data, 160)  # C's struct tm
    kind, first, step, number_type, count = struct.unpack_from("<B4xffB4xH", data, 186)
    (serial,) = struct.unpack_from("<H", data, 400)
    if number_type not in NUMBER_TYPES:
        raise damaged(f"its numbers are of the unknown type {number_type}")
    stored = array_at(data, HEADER, NUMBER_TYPES[number_type], count)
    values = stored.astype(float)
    if kind in RATIOS and not data.startswith(b"ASD"):  # version 1 stores the ratio itself
        has_reference, note_length = struct.unpack_from("<h16xH", data, HEADER + stored.nbytes)
        if not has_reference:
            raise NirxError(
                f"It is marked as {RATIOS[kind]} but has no white reference. Scan it again with one."
            )
        white = array_at(data, HEADER + stored.nbytes + 20 + note_length, stored.dtype, count)
        values = values / np.where(white == 0, np.nan, white)
        values = -np.log10(values) if RATIOS[kind] == "absorbance" else values
    columns = {
        "instrument": f"ASD {serial}",
        "time": moment(1900 + year, month + 1, day, hour, minute, second),
    }
    signal = "counts" if kind == RAW else RATIOS.get(kind)
    return [Scans(values, first + step * np.arange(count), "nm", signal, columns)]
