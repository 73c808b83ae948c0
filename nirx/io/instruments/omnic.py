"""Thermo OMNIC `.spa` and `.spg`, through spectrochempy-omnic."""

import struct
from pathlib import Path

from nirx.io.labels import signal_in, unit_in
from nirx.io.scans import Options, Scans, check_size, damaged

DIRECTORY, ENTRY = 304, 16
SPECTRUM_HEADER, VALUES, TITLE, INTERFEROGRAMS = 2, 3, 107, (102, 103)


def read(path: Path, options: Options) -> list[Scans]:
    from spectrochempy_omnic import OMNICReader

    data = path.read_bytes()
    n_spectra = count_spectra(data)
    is_group = n_spectra > 1 or path.suffix.lower() == ".spg"
    # Given bytes it cannot take the name for a URL. The zeros end its search for the end of a text.
    omnic = OMNICReader(data + bytes(512), suffix=".spg" if is_group else ".spa")
    times, titles = omnic.y_labels
    columns = {"time": [time.replace(tzinfo=None) if time.year > 1900 else None for time in times]}
    if n_spectra > 1:
        columns["sample"] = [title.partition("\n")[0].strip() for title in titles]
    signal = signal_in(f"{omnic.title} {omnic.units or ''}")
    return [Scans(omnic.data, omnic.x, unit_in(omnic.x_units or ""), signal, columns)]


def count_spectra(data: bytes) -> int:
    """Check the directory, which the library trusts with its memory."""
    claimed, stored = [], []
    for entry in range(DIRECTORY, len(data) - ENTRY, ENTRY):
        key, start, length = struct.unpack_from("<BxII", data, entry)
        if key in (0, 1) and entry >= DIRECTORY + ENTRY * struct.unpack_from("<H", data, 294)[0]:
            break
        if key in (SPECTRUM_HEADER, VALUES, TITLE, *INTERFEROGRAMS) and start + length > len(data):
            raise damaged(f"a block ends at byte {start + length}, but the file at {len(data)}")
        if key == SPECTRUM_HEADER:
            claimed.append(struct.unpack_from("<I", data, start + 4)[0])
        elif key == VALUES:
            stored.append(length // 4)
    if not stored or claimed != stored:
        raise damaged(f"it claims {sum(claimed)} points, but has {sum(stored)}")
    check_size(8 * sum(stored))
    return len(stored)
