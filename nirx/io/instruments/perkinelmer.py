"""PerkinElmer `.sp`: nested blocks, each an id, a length and a content that starts with its type."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np

from nirx.core.errors import NirxError
from nirx.io.content import array_at, text_in
from nirx.io.labels import signal_in, unit_in
from nirx.io.scans import Detail, Options, Scans, damaged

DATA_SET = 120
X_RANGE, N_POINTS, X_LABEL, Y_LABEL, VALUES, HISTORY = 35698, 35701, 35703, 35704, 35708, 35711
DATE, MODEL = 35700, 35837  # inside the history
TEXT, VALUE_MARK = b"#u", b"u"  # the type of every plain value ends in "u"


def read(path: Path, options: Options) -> list[Scans]:
    data_set = dict(blocks(memoryview(path.read_bytes())[44:], until=DATA_SET)).get(DATA_SET)
    members = {} if data_set is None else dict(blocks(data_set))
    if not members.keys() >= {X_RANGE, N_POINTS, VALUES}:
        raise NirxError("It holds no single PerkinElmer spectrum. Export it as JCAMP-DX or CSV.")
    first, last = struct.unpack_from("<2xdd", members[X_RANGE])
    (count,) = struct.unpack_from("<2xi", members[N_POINTS])
    if len(members[VALUES]) != 6 + 8 * count:
        raise damaged(f"it claims {count} points, but has {len(members[VALUES]) // 8}")
    values = array_at(bytes(members[VALUES]), 6, "<f8", count)
    # The y label follows conversions, while the type among the instrument's settings does not.
    unit, signal = (text_in(bytes(members.get(label, b"")[4:])) for label in (X_LABEL, Y_LABEL))
    columns = origin(members[HISTORY]) if HISTORY in members else {}
    return [Scans(values, np.linspace(first, last, count), unit_in(unit), signal_in(signal), columns)]


def blocks(data: memoryview, until: int | None = None) -> Iterator[tuple[int, memoryview]]:
    while len(data) >= 6:
        key, length = struct.unpack_from("<HI", data)
        if length > len(data) - 6:
            raise damaged(f"a block claims {length} bytes, but {len(data) - 6} are left")
        yield key, data[6 : 6 + length]
        if key == until:
            return
        data = data[6 + length :]


def origin(history: memoryview) -> dict[str, Detail]:
    """Each record of the history holds the one before, so the deepest is the scan itself."""
    texts, waiting = {}, [history]
    while waiting:
        with suppress(NirxError):  # not everything in a history is made of blocks
            for key, content in blocks(waiting.pop()):
                if content[:2] == TEXT:
                    texts[key] = text_in(bytes(content[4:]))
                elif content[1:2] != VALUE_MARK:
                    waiting.append(content)
    columns: dict[str, Detail] = {"instrument": texts.get(MODEL)}
    with suppress(ValueError):
        columns["time"] = datetime.strptime(texts.get(DATE, "")[:24], "%a %b %d %H:%M:%S %Y")
    return columns
