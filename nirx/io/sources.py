"""What `read` notes for a report: the files with their checksums, and how their names tell the replicates."""

import hashlib
import os
import re
from pathlib import Path

import numpy as np
import xarray as xr

from nirx.core.errors import counted
from nirx.core.provenance import Entries, Provenance, is_table, last_seen, with_provenance
from nirx.io.archives import Archives
from nirx.io.patterns import as_written
from nirx.io.replicates import Stems

ON_DISK = "not computed: the file was left on disk"


def checksums(files: list[Path], archives: Archives, is_lazy: bool = False) -> Entries:
    top = shared_folder([str(file) for file in files])
    return tuple(
        (str(file).removeprefix(top), ON_DISK if is_lazy else sha256(archives.on_disk(file)))
        for file in files
    )


def shared_folder(paths: list[str]) -> str:
    """What reports leave out of these paths: where a user keeps the files is nobody else's business."""
    start = os.path.commonprefix(paths)  # noqa: RUF071 - it is cut back to a separator
    return start[: start.rfind(os.sep) + 1]


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def with_sources(
    spectra: xr.DataArray, files: Entries, pattern: str | re.Pattern[str] | None
) -> xr.DataArray:
    if not is_table(spectra):
        return spectra
    read = Provenance(files, pattern=as_written(pattern) or replicate_pattern(spectra))
    read = read.then("Read", f"{counted(spectra.sizes['sample'], 'spectrum')}.")
    return with_provenance(spectra, read.joined(seen.provenance) if (seen := last_seen(spectra)) else read)


def replicate_pattern(spectra: xr.DataArray) -> str | None:
    """One that gives the specimens of these spectra from their ids, if there is one."""
    labels = spectra["sample"].values.astype(str)
    if (
        "specimen" not in spectra.coords or (np.strings.find(labels, "#") >= 0).any()
    ):  # those are nirx's own numbers
        return None
    stems = Stems.of(spectra.drop_vars("specimen"))
    if stems is None or np.mean(stems.names == spectra["specimen"].values.astype(str)) <= 0.5:
        return None
    return stems.narrow_pattern
