"""`nirx.read`: from any files of spectra to one labelled array."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import SIGNALS
from nirx.core.errors import NirxError, Remedy, check_choice
from nirx.core.files import PathLike
from nirx.core.rows import as_new
from nirx.io.archives import UNPACK, Archives
from nirx.io.content import codec_name
from nirx.io.formats import parse
from nirx.io.joining import join
from nirx.io.laboratory import with_sheet
from nirx.io.parts import AXIS_NAMES, Part, part_of, parts_of, restored
from nirx.io.paths import Paths, found, sheet_path
from nirx.io.patterns import fields_of
from nirx.io.references import report_conflicts
from nirx.io.replicates import with_replicates
from nirx.io.resampling import NewGrid, on_one_grid, saved_on_grid
from nirx.io.scans import Chunks, Options, check_size, naming
from nirx.io.sheets import Sheet
from nirx.io.sources import checksums, with_sources

type Signal = Literal[
    "absorbance",
    "reflectance",
    "reflectance_percent",
    "transmittance",
    "transmittance_percent",
    "kubelka_munk",
    "single_beam",
    "counts",
]

FEW_FILES = 100  # these are read before a progress bar is of use
MOST_FAULTS = 10
CHOICES: dict[str, Collection[str]] = {
    "unit": AXIS_NAMES,
    "signal": SIGNALS,
    "layout": ("rows", "columns"),
    "decimal": (".", ","),
}
RESAMPLE = Remedy(
    "To read them together, interpolate them onto one grid", argument="resample", values=(True,)
)


def read(
    path: Paths,
    unit: Literal["nm", "cm-1"] | None = None,
    signal: Signal | None = None,
    references: PathLike | pd.DataFrame | None = None,
    *,
    pattern: str | re.Pattern[str] | None = None,
    same_ids: bool = False,
    resample: NewGrid | None = None,
    id_column: str | None = None,
    sheet: str | int | None = None,
    layout: Literal["rows", "columns"] | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    block: str | int | None = None,
    variable: str | None = None,
    chunks: Chunks | None = None,
) -> xr.DataArray:
    r"""Read the spectra in a file, a folder, a zip archive, a glob or a list, with the axis ascending.

    Most files need only the path. If one leaves something open, the error names the argument to add.

    Parameters
    ----------
    path : str, os.PathLike or list
        What to read. A folder stands for its files of spectra, and `"scans/**/*.spc"` enters subfolders.
    unit : {"nm", "cm-1"}, optional
        The unit of the axis, for files that do not state it.
    signal : str, optional
        What the values are, for files that do not state it: "absorbance", "reflectance", "reflectance_percent",
        "transmittance", "transmittance_percent", "kubelka_munk", "single_beam" or "counts".
    references : str, os.PathLike or pandas.DataFrame, optional
        A table of laboratory values, joined by sample id, by id and replicate, or by file name.
        Duplicate determinations are averaged, and their pooled SD is kept for `validate`.
    pattern : str or re.Pattern, optional
        Takes coordinates from file names or from a table's ids, such as "{variety}_{specimen}_{replicate}".
        Without it, ids such as M001_1 and M001_2 are one specimen only if values and spectra confirm it.
    same_ids : bool, default False
        Whether an id that occurs in several files is one specimen.
    resample : bool, Model, xarray.DataArray, array_like or float, optional
        Interpolates files whose axes differ. True takes the grid that most spectra have, as far as all cover it;
        or give a model, other spectra, positions or a step size. The result counts as raw.
    id_column : str, optional
        The heading of the ids, in the spectra or in the references.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0, for the spectra or for the references.
    layout : {"rows", "columns"}, optional
        Whether a table has a spectrum in each row or in each column. With it, a matrix needs no axis.
    decimal : {".", ","}, optional
        The decimal mark of a table.
    encoding : str, optional
        The code page of text, such as "gbk".
    block : str or int, optional
        Which spectra of a file that has several: a kind such as "dark", or a number from 1.
    variable : str, optional
        Which array of a MATLAB, R or netCDF file.
    chunks : int, str, tuple or dict, optional
        Leaves a netCDF or ENVI file on disk, as a dask array with these chunks, such as "auto" or `{"y": 100}`.

    Returns
    -------
    xarray.DataArray
        Spectra over `sample` (for an image, `y` and `x`) and one of `wavelength`, `wavenumber` or, if the unit is
        unknown, `channel`. Metadata and reference values are coordinates along `sample`.

    Raises
    ------
    NirxError
        If a file is damaged or leaves something open, or if the files do not fit together.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> import pandas as pd
    >>> import nirx
    >>> lab = pd.DataFrame({"id": ["pork", "beef"], "fat": [22.5, 8.1]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = Path(folder, "meat.csv")
    ...     _ = file.write_text("id,900,902,904\nbeef,0.41,0.43,0.42\npork,0.52,0.55,0.53")
    ...     meat = nirx.read(file, unit="nm", references=lab)
    >>> dict(meat.sizes)
    {'sample': 2, 'wavelength': 3}
    >>> meat.sel(sample="pork").values.tolist()
    [0.52, 0.55, 0.53]
    >>> meat.fat.values.tolist()
    [8.1, 22.5]
    """
    for (name, allowed), value in zip(CHOICES.items(), (unit, signal, layout, decimal)):
        if value is not None:
            check_choice(name, value, allowed)
    encoding, has_references = codec_name(encoding), references is not None
    options = Options(
        unit, signal, id_column, sheet, layout, decimal, encoding, block, variable, chunks, has_references
    )
    if not isinstance(references, str | os.PathLike | pd.DataFrame | None):
        raise NirxError(f"references= takes a file or a DataFrame, not {type(references).__name__}.")
    with Archives(encoding) as archives:
        files = found(path, archives, None if isinstance(references, pd.DataFrame) else references)
        if chunks is not None and any(archives.on_disk(file) != file for file in files):
            raise NirxError("A file in an archive cannot be read in chunks.", UNPACK)
        sheets = []
        if isinstance(references, str | os.PathLike):
            references = sheet_path(references, archives)
            options = replace(options, sheet_of_spectra=files[0].resolve() == references.resolve())
            sheets, references = [references], archives.on_disk(references)
        laboratory = None if references is None else Sheet.of(references, options)
        content = (
            read_file(files[0], options, archives) if len(files) == 1 else read_many(files, options, archives)
        )
        sources = checksums(files, archives, chunks is not None) + checksums(sheets, archives)
    resample = None if resample is False else resample
    if isinstance(content, xr.DataArray):  # saved by nirx, so it stays as it was
        with naming(files[0]):
            spectra = content if resample is None else saved_on_grid(content, resample)
        spectra = spectra if pattern is None else saved_with_fields(spectra, files[0], pattern)
        may_infer = has_references and "specimen" not in spectra.coords
    else:
        parts = content if pattern is None else with_fields(content, pattern)
        parts = parts if resample is None else on_one_grid(parts, resample)
        with naming(files[0]) if len(files) == 1 else nullcontext():
            spectra = join(parts, same_ids or len(files) == 1, RESAMPLE)
        report_conflicts(spectra)
        may_infer = not any(part.names_specimens for part in parts)
    may_infer = may_infer and spectra.ndim == 2 and "sample" in spectra.dims
    if laboratory is not None:
        spectra = with_sheet(spectra, laboratory, id_column, may_infer)
    elif may_infer:
        spectra = with_replicates(spectra, None)
    return with_sources(as_new(spectra), sources, pattern)


def read_file(file: Path, options: Options, archives: Archives) -> list[Part] | xr.DataArray:
    format_name, content = parse(archives.on_disk(file), options)
    with naming(file), np.errstate(all="ignore"):
        if isinstance(content, xr.DataArray):
            return restored(content, file, options)
        return parts_of(file, format_name, content, options)


def read_many(files: list[Path], options: Options, archives: Archives) -> list[Part]:
    if options.chunks is None:
        check_size(
            sum(file.stat().st_size for file in files if file.exists()), f"The set of {len(files)} files"
        )
    parts, faults, n_bytes = [], [], 0
    for file in with_progress(files):
        try:
            content = read_file(file, options, archives)
            if isinstance(content, xr.DataArray):
                with naming(file):
                    content = [part_of(content, file)]
        except NirxError as error:
            faults.append(error)
            if len(faults) == MOST_FAULTS:
                break
            continue
        for part in content:
            part.columns.setdefault("file", np.full(len(part.values), file.name))
            parts.append(part)
            n_bytes += part.values.nbytes if options.chunks is None else 0
        check_size(n_bytes, "What has been read so far")
    if faults:
        count = f"At least {len(faults)}" if len(faults) == MOST_FAULTS else len(faults)
        listed = "".join(f"\n  {fault.cause}" for fault in faults)
        raise NirxError(
            f"{count} of {len(files)} files cannot be read:{listed}\n",
            *dict.fromkeys(remedy for fault in faults for remedy in fault.remedies),
            Remedy("If a file is not meant to be read, move it away or choose only the others"),
        )
    return parts


def with_progress(files: list[Path]) -> Iterable[Path]:
    if len(files) <= FEW_FILES:
        return files
    from tqdm import tqdm  # tqdm.auto warns in a notebook that has no ipywidgets

    bar: Iterable[Path] = tqdm(files, "Reading", unit=" files", leave=False)
    return bar


def with_fields(parts: list[Part], pattern: str | re.Pattern[str]) -> list[Part]:
    """Add what the names say. Ids that a pattern gives mean the same in all files."""
    ids = [part.columns.get("sample", np.empty(0)) for part in parts]
    named = []
    for part, fields in zip(parts, fields_of(pattern, [part.path for part in parts], ids)):
        shape = part.values.shape[:-1]
        columns = part.columns | {name: np.full(shape, value) for name, value in fields.items()}
        if "sample" in fields and "specimen" not in fields:
            columns.pop("specimen", None)
        named.append(replace(part, columns=columns, declared=tuple(fields)))
    return named


def saved_with_fields(spectra: xr.DataArray, file: Path, pattern: str | re.Pattern[str]) -> xr.DataArray:
    dims = [dim for dim in spectra.dims if dim in ("sample", "y", "x")]
    (fields,) = fields_of(pattern, [file], [spectra["sample"].values if dims == ["sample"] else np.empty(0)])
    shape = [spectra.sizes[dim] for dim in dims]
    return spectra.assign_coords({name: (dims, np.full(shape, value)) for name, value in fields.items()})
