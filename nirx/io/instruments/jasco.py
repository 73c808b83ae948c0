"""JASCO `.jws`, in either container: a flat file, or an OLE compound file with a stream for each part."""

import struct
from datetime import datetime
from io import BytesIO
from pathlib import Path

import numpy as np

from nirx.core.errors import NirxError
from nirx.io.content import array_at, text_in
from nirx.io.labels import unix_time
from nirx.io.scans import Detail, Options, Scans, choose, damaged

FLAT = b"L~S "
FLAT_FIELDS_END = 0x2C4
UNITS = {0: "cm-1", 1: "cm-1", 3: "nm"}
SIGNALS = {0: "transmittance_percent", 2: "reflectance_percent", 3: "absorbance"}
SIGNALS |= dict.fromkeys((8, 9, 10), "single_beam")
OLE_DAYS_TO_1970, OLE_NO_DATE = 25569, 36494


def read(path: Path, options: Options) -> list[Scans]:
    data = path.read_bytes()
    traces = [flat(data)] if data.startswith(FLAT) else compound(data)
    return [
        choose("block", options.block, {str(number): trace for number, trace in enumerate(traces, start=1)})
    ]


def flat(data: bytes) -> Scans:
    array_at(data, 0, "u1", FLAT_FIELDS_END)
    count, first, _, step, x_code, y_code = struct.unpack_from("<idddB3xI", data, 0x84)
    (n_bytes,) = struct.unpack_from("<q", data, 0xC8)
    start = len(data) - n_bytes
    # The data is the tail of the file. Only the size of the header, whole blocks of 64, shows a cut.
    if n_bytes != 4 * count or start < 0x740 or start % 64:
        raise damaged(f"{count} points in {n_bytes} bytes do not fit its {len(data)} bytes")
    values = array_at(data, start, "<f4", count)
    (seconds,) = struct.unpack_from("<I", data, 0x2C0)
    columns = {"instrument": text_in(data[0x140:0x160]), "time": unix_time(seconds)}
    # The stored last position is the planned one, also when the scan was stopped early.
    return Scans(values, first + step * np.arange(count), UNITS.get(x_code), SIGNALS.get(y_code), columns)


def compound(data: bytes) -> list[Scans]:
    streams = read_streams(data)
    n_traces, count, first, _, step, x_code = struct.unpack_from("<12xI4xIdddB", streams["DataInfo"])
    traces = array_at(streams["Y-Data"], 0, "<f4", n_traces * count).reshape(n_traces, count)
    y_codes = array_at(streams["DataInfo"], 0x34, "<u4", n_traces)
    x = (
        array_at(streams["X-Data"], 0, "<f4", count)
        if "X-Data" in streams
        else first + step * np.arange(count)
    )
    columns: dict[str, Detail] = {}
    if "ModuleInfo" in streams:
        _, offset = counted_text(streams["ModuleInfo"], 4)
        columns["instrument"], _ = counted_text(streams["ModuleInfo"], offset + 4)
    if "SampleInfo" in streams:
        columns["time"] = scan_time(streams["SampleInfo"])
    return [
        Scans(y, x, UNITS.get(x_code), SIGNALS.get(int(code)), columns) for y, code in zip(traces, y_codes)
    ]


def read_streams(data: bytes) -> dict[str, bytes]:
    import olefile

    # olefile follows a chain of sectors for as long as the file claims, even round a loop.
    sector_shift, mini_shift, n_mini_sectors, n_index_sectors = struct.unpack_from("<HH30xI4xI", data, 30)
    if (
        sector_shift not in (9, 12)
        or mini_shift != 6
        or max(n_mini_sectors, n_index_sectors) > len(data) >> 9
    ):
        raise damaged("its container claims more sectors than it has")
    with olefile.OleFileIO(BytesIO(data), raise_defects=olefile.DEFECT_INCORRECT) as container:
        if not (container.exists("DataInfo") and container.exists("Y-Data")):
            raise NirxError("It has no JASCO spectrum. Export the spectra as JCAMP-DX or CSV.")
        names = [
            n for n in ("DataInfo", "Y-Data", "X-Data", "ModuleInfo", "SampleInfo") if container.exists(n)
        ]
        if max(container.root.size, *map(container.get_size, names)) > len(data):
            raise damaged("one of its parts claims to be larger than the whole")
        return {name: container.openstream(name).read() for name in names}


def counted_text(stream: bytes, offset: int) -> tuple[str, int]:
    """UTF-16 text after its length in bytes, and the offset of what follows."""
    (length,) = struct.unpack_from("<I", stream, offset)
    end = offset + 4 + length
    return stream[offset + 4 : end].decode("utf-16-le", errors="replace").strip("\0 "), end


def scan_time(sample_info: bytes) -> datetime | None:
    _, offset = counted_text(sample_info, 4)  # the name
    _, offset = counted_text(sample_info, offset)  # the comment
    first_record = sample_info[offset + 4 : offset + 18]
    if len(first_record) < 14 or not first_record.startswith(struct.pack("<IH", 1, 5)):  # tag 1, a double
        return None
    (days,) = struct.unpack_from("<d", first_record, 6)
    return None if days == OLE_NO_DATE else unix_time((days - OLE_DAYS_TO_1970) * 86400)
