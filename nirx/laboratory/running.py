"""From a folder of routine scans to a batch."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, NirxWarning, Remedy, listing
from nirx.core.provenance import provenance_of
from nirx.core.rows import Rows
from nirx.io.paths import Paths
from nirx.io.sources import sha256, shared_folder
from nirx.laboratory.batch import Batch
from nirx.laboratory.definition import Definition, checked
from nirx.laboratory.files import File, despite_faults, read_each
from nirx.laboratory.scans import Prepare, Scans, as_table

type Wording = Callable[[Remedy], str]


def run(
    product: Definition,
    source: Paths | xr.DataArray,
    prepare: Prepare,
    wording: Wording,
    reading: dict[str, Any],
) -> Batch:
    """`reading` holds arguments of `nirx.read`."""
    if "pattern" in reading:
        product = replace(product, pattern=checked(reading.pop("pattern") or ""))
    same_ids, parts = reading.pop("same_ids", False), []
    checksums, simulated = list[tuple[str, str]](), list[str]()
    if isinstance(source, xr.DataArray):
        files: Iterable[File] = [File("", None, as_table(source), str)]
        checksums += provenance_of(source).files
    else:
        files = read_each(source, **reading)
    with warnings.catch_warnings(record=True, action="always", category=NirxWarning) as caught:
        for file in files:
            parts += scans_in(file, product, prepare, wording)
            if file.on_disk is not None and file.on_disk.is_file():
                checksums.append((file.name, sha256(file.on_disk)))
            if isinstance(file.content, xr.DataArray):
                simulated += product.notes_on(file.content)
    if not parts:
        raise NirxError(
            "There are no scans here, only saved models or earlier results. Give files of spectra."
        )
    if not checksums and not isinstance(source, xr.DataArray):  # no path led to a file
        raise NirxError(" ".join(part.errors[0] for part in parts))
    said = [one.message for one in caught if isinstance(one.message, NirxWarning)]
    if product.pattern:  # it tells the replicates that reading could not
        said = [one for one in said if all(remedy.name != "pattern" for remedy in one.remedies)]
    scans = Scans.join(parts)
    scans = replace(scans, scope=np.full(len(scans.scope), "")) if same_ids else scans
    notes = tuple(
        dict.fromkeys(
            [*simulated, *(one.worded(wording) for one in said), *copies(checksums), *strays(product, scans)]
        )
    )
    now = datetime.now().astimezone().replace(microsecond=0)
    batch = Batch(product, scans, tuple(checksums), notes, bool(simulated), now)
    return batch if isinstance(source, xr.DataArray) else without_folder(batch)


def strays(product: Definition, scans: Scans) -> list[str]:
    """A name such as "M1_2 (1)" is most likely a scan of M1."""
    is_alone = (scans.scope == scans.files) & (scans.files != "") & (scans.errors == "")
    if product.pattern is None or not is_alone.any() or (scans.scope != "").all():
        return []
    return [
        f"These names are not built like the others, so each is a specimen: {listing(scans.labels[is_alone])}."
    ]


def copies(checksums: list[tuple[str, str]]) -> list[str]:
    names = defaultdict(list)
    for name, checksum in checksums:
        names[checksum].append(Path(name).name)
    return [
        f"The files {listing(same)} are identical: one may be a copy."
        for same in names.values()
        if len(same) > 1
    ]


def without_folder(batch: Batch) -> Batch:
    """With the files under their names within the folder that holds them all."""
    scans = batch.scans
    if len(top := shared_folder(scans.files.tolist())) <= 1:
        return batch
    files, errors, causes, notes = (
        np.array([text.replace(top, "", 1) for text in texts], object)
        for texts in (scans.files, scans.errors, scans.causes, batch.notes)
    )
    checksums = tuple((name.removeprefix(top), checksum) for name, checksum in batch.files)
    scans = replace(scans, files=files, errors=errors, causes=causes)
    return replace(batch, scans=scans, files=checksums, notes=tuple(notes))


def scans_in(file: File, product: Definition, prepare: Prepare, wording: Wording) -> list[Scans]:
    def failed(spectra: xr.DataArray | None, error: NirxError) -> Scans:
        columns = {"sample": np.array([Path(file.name).stem])} if spectra is None else Rows(spectra).columns()
        if not any(name in error.cause for name in (Path(file.name).stem, *map(str, columns["sample"][:1]))):
            error = error.about(file.name)
        return Scans.failed(
            product, columns, file.name, file.shown(error.worded(wording)), file.shown(error.cause)
        )

    if isinstance(file.content, NirxError):
        return [failed(None, file.content)]
    return despite_faults(file.content, partial(Scans.of, product, file=file.name, prepare=prepare), failed)
