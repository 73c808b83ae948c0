"""Foss WinISI `.nir` and `.cal`: two headers, then a record of fixed size for each scan."""

import struct
from datetime import datetime
from pathlib import Path

import numpy as np

from nirx.core.errors import NirxError
from nirx.io.content import array_at, text_in
from nirx.io.labels import moment, unix_time
from nirx.io.scans import Metadata, Options, Scans, damaged
from nirx.numerics.arrays import Array

HEADERS = 896
MOST_SEGMENTS, MOST_CONSTITUENTS = 7, 32
EVEN_SEGMENTS = 1  # the spacing mode of scanning instruments; others have filters


def read(path: Path, options: Options) -> list[Scans]:
    data = path.read_bytes()
    array_at(data, 0, "u1", HEADERS)
    kind, n_kept, n_deleted, n_points, n_constituents = struct.unpack_from("<5H", data)
    if kind not in (1, 2) or n_constituents > MOST_CONSTITUENTS:
        raise NirxError("It does not start as Foss WinISI files do. Export it as JCAMP-DX or CSV.")
    x = axis(data, n_points)
    records = array_at(data, HEADERS, record_type(n_points), n_kept + n_deleted)
    records = records[records["deleted"] == 0]
    if len(records) != n_kept:
        raise damaged(f"it claims {n_kept} scans, but has {len(records)}")
    model, serial = text_in(data[130:151]), text_in(data[151:160])
    columns: dict[str, Metadata] = {
        "sample": [text_in(name) for name in records["name"]],
        "instrument": f"{model.removeprefix('Unknown')} {serial if serial.strip('0-') else ''}".strip(),
        "time": [scan_time(int(date), int(seconds)) for date, seconds in records[["date", "seconds"]]],
    }
    if records["product"].any():
        columns["product"] = records["product"].astype(int)
    for position, name in enumerate(array_at(data, 384, "S16", MOST_CONSTITUENTS)[:n_constituents]):
        # Through text, so that 12.3 does not become 12.30000019. Zero means "not analysed".
        values = records["constituents"][:, position].astype(str).astype(float)
        columns[text_in(name) or f"constituent_{position + 1}"] = np.where(values == 0, np.nan, values)
    return [Scans(records["spectrum"], x, None if x is None else "nm", None, columns)]


def record_type(n_points: int) -> np.dtype:
    constituents_at = 256 + 128 * -(-n_points // 32)  # a spectrum is padded to blocks of 128 bytes
    return np.dtype(
        {
            "names": ["name", "deleted", "date", "product", "seconds", "spectrum", "constituents"],
            "formats": ["S13", "u1", "<u2", "<u2", "<u4", ("<f4", (n_points,)), ("<f4", MOST_CONSTITUENTS)],
            "offsets": [0, 15, 16, 18, 214, 256, constituents_at],
        }
    )


def axis(data: bytes, n_points: int) -> Array | None:
    """Each detector has a segment with its own start and step."""
    n_segments, *lengths, spacing = struct.unpack_from("<22H", data, 160)
    if spacing != EVEN_SEGMENTS:
        return None
    lengths = lengths[:n_segments]
    if n_segments > MOST_SEGMENTS or sum(lengths) != n_points:
        raise damaged(f"its segments have {sum(lengths)} points, but its spectra {n_points}")
    starts, steps = array_at(data, 204, "<f4", 2 * MOST_SEGMENTS).astype(float).reshape(2, -1)
    return np.concatenate([start + step * np.arange(n) for start, step, n in zip(starts, steps, lengths)])


def scan_time(dos_date: int, seconds: int) -> datetime | None:
    return unix_time(seconds) or moment(1980 + (dos_date >> 9), dos_date >> 5 & 15, dos_date & 31)
