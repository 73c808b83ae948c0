"""From a folder of routine scans to a batch."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, NirxWarning, Remedy
from nirx.core.provenance import provenance_of
from nirx.core.rows import Rows
from nirx.io.paths import Paths
from nirx.io.sources import sha256, shared_folder
from nirx.laboratory.batch import Batch
from nirx.laboratory.definition import Definition, checked
from nirx.laboratory.files import File, despite_faults, read_each
from nirx.laboratory.scans import Prepare, Scans, as_table
from nirx.models.model import inside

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
    checksums, about = list[tuple[str, str]](), dict[str, None]()
    if isinstance(source, xr.DataArray):
        checksums += provenance_of(source).files
    with warnings.catch_warnings(record=True, action="always", category=NirxWarning) as caught:
        is_read = isinstance(source, xr.DataArray)
        for file in [File("", None, as_table(source), str)] if is_read else read_each(source, **reading):  # type: ignore[arg-type]
            parts += scans_in(file, product, prepare, wording)
            checksums += (
                [(file.name, sha256(file.on_disk))] if file.on_disk and file.on_disk.is_file() else []
            )
            for model in product.all_models if isinstance(file.content, xr.DataArray) else ():
                about |= dict.fromkeys(inside(model).notes_on(file.content))  # type: ignore[arg-type]
    if not parts:
        raise NirxError(f"There are no files of spectra in {source}. Check the path.")
    said = [one.message for one in caught if isinstance(one.message, NirxWarning)]
    # What reading cannot tell of replicates, the product's pattern does.
    said = [
        one for one in said if not (product.pattern and any(own.name == "pattern" for own in one.remedies))
    ]
    scans = Scans.join(parts)
    top = "" if is_read else shared_folder(scans.files.tolist())

    def short(texts: Any) -> list[str]:
        return [text.replace(top, "") if len(top) > 1 else text for text in texts]

    errors, causes = (np.array(short(texts), object) for texts in (scans.errors, scans.causes))
    scans = replace(scans, files=np.array(short(scans.files)), errors=errors, causes=causes)
    scans = replace(scans, scope=np.full(len(scans.scope), "")) if same_ids else scans
    files = tuple((name.removeprefix(top), checksum) for name, checksum in checksums)
    notes = tuple(dict.fromkeys([*about, *short(one.worded(wording) for one in said)]))
    return Batch(
        product, scans, files, notes, bool(about), datetime.now().astimezone().replace(microsecond=0)
    )


def scans_in(file: File, product: Definition, prepare: Prepare, wording: Wording) -> list[Scans]:
    def failed(spectra: xr.DataArray | None, error: NirxError) -> Scans:
        columns = {"sample": np.array([Path(file.name).stem])} if spectra is None else Rows(spectra).columns()
        return Scans.failed(
            product, columns, file.name, file.shown(error.worded(wording)), file.shown(error.cause)
        )

    if isinstance(file.content, NirxError):
        return [failed(None, file.content)]
    return despite_faults(file.content, partial(Scans.of, product, file=file.name, prepare=prepare), failed)
