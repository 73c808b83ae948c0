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
from nirx.io.replicates import Stems

ON_DISK = "not computed: the file was left on disk"


def checksums(files: list[Path], archives: Archives, is_lazy: bool = False) -> Entries:
    """Under their names within the folder that holds them all. The rest of a path is nobody else's business."""
    folders = {folder: folder.absolute() for folder in {file.parent for file in files}}
    on_one_drive = len({folder.anchor for folder in folders.values()}) == 1
    top = os.path.commonpath(list(folders.values())) if on_one_drive else None
    places = {given: folder.relative_to(top or folder.anchor) for given, folder in folders.items()}
    return tuple(
        ((places[file.parent] / file.name).as_posix(), ON_DISK if is_lazy else sha256(archives.on_disk(file)))
        for file in files
    )


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def with_sources(
    spectra: xr.DataArray, files: Entries, pattern: str | re.Pattern[str] | None
) -> xr.DataArray:
    if not is_table(spectra):
        return spectra
    written = pattern.pattern if isinstance(pattern, re.Pattern) else pattern
    read = Provenance(files, pattern=written or replicate_pattern(spectra))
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
    return stems.pattern
