"""Routine scans, file by file, so that a bad file or a bad scan does not stop the rest."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr

from nirx.core.axes import Axis
from nirx.core.errors import NirxError, Remedy, listing, warn
from nirx.core.history import read_chain
from nirx.io import read
from nirx.io.appending import table_in
from nirx.io.archives import SYSTEM_FILES, Archives
from nirx.io.content import codec_name
from nirx.io.paths import Paths, as_list, found
from nirx.io.saved import load_model
from nirx.laboratory.scans import as_table
from nirx.models.model import Model

OF_RESULTS = ["status", "message", "predicted_at"]


class File(NamedTuple):
    """`shown` rewords a message, so that it names a member of an archive and not its copy."""

    name: str
    on_disk: Path | None
    content: xr.DataArray | NirxError
    shown: Callable[[str], str]


def read_each(paths: Paths, **reading: Any) -> Iterator[File]:
    """Each file once, with its spectra or with why it gave none."""
    done = set()
    for path in as_list(paths):
        with Archives(codec_name(reading.get("encoding"))) as archives:
            try:
                files = [file for file in found(path, archives) if file.resolve() not in done]
            except NirxError as error:
                files = []
                yield File(str(path), None, error, archives.shown)
            if os.path.isdir(folder := Path(path).expanduser()) and (inner := subfolders(folder)):  # noqa: PTH112
                warn(
                    f"The subfolders {listing(inner)} are left out.", Remedy("To predict them, give them too")
                )
            for file in files:
                done.add(file.resolve())
                try:
                    content: xr.DataArray | NirxError = as_table(read(archives.on_disk(file), **reading))
                except NirxError as error:
                    content = error
                if not (isinstance(content, NirxError) and is_no_scan(archives.on_disk(file))):
                    yield File(str(file), archives.on_disk(file), content, archives.shown)


def subfolders(folder: Path) -> list[str]:
    return sorted(one.name for one in folder.glob("*/") if not SYSTEM_FILES.fullmatch(one.name))


def is_no_scan(file: Path) -> bool:
    """Yesterday's results, or the model itself, often lie among the scans."""
    for opening in (partial(table_in, columns=OF_RESULTS), load_model):
        with suppress(NirxError):
            opening(file)
            return True
    return False


def prepared(spectra: xr.DataArray, model: Model, resample: bool, to_absorbance: bool) -> xr.DataArray:
    if read_chain(spectra) is not None:  # preprocessed spectra are past these steps
        return spectra
    if to_absorbance and spectra.attrs.get("signal") not in ("absorbance", model.axis.signal or "absorbance"):
        spectra = spectra.nir.to_absorbance()
    return spectra.nir.resample(model) if resample and Axis.of(spectra).find(model.axis) is None else spectra


def despite_faults[T](
    spectra: xr.DataArray,
    result: Callable[[xr.DataArray], T],
    failure: Callable[[xr.DataArray, NirxError], T],
) -> list[T]:
    """If the spectra fail together, halve them until the faulty ones stand alone."""

    def fails_alike(row: int, error: NirxError) -> bool:
        try:
            result(spectra.isel(sample=[row]))
        except NirxError as other:
            return other.cause == error.cause
        return False

    try:
        return [result(spectra)]
    except NirxError as error:
        # A fault of one scan names that scan, so two that fail in the same words share the file's fault.
        if (count := spectra.sizes["sample"]) == 1 or (fails_alike(-1, error) and fails_alike(0, error)):
            return [failure(spectra, error)]
    halves = (spectra.isel(sample=half) for half in (slice(count // 2), slice(count // 2, None)))
    return [part for half in halves for part in despite_faults(half, result, failure)]
