"""`nirx predict`: a row of results for each scan, model and target. A bad scan does not stop the rest."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import nirx
from nirx.cli import results
from nirx.cli.wording import in_words
from nirx.core.axes import Axis
from nirx.core.errors import Remedy
from nirx.io.archives import Archives
from nirx.io.content import codec_name
from nirx.io.paths import found
from nirx.models.model import Model

type Row = dict[str, Any]


def predict(
    model: str,
    paths: list[str],
    output: Path | None,
    append: bool,
    resample: bool,
    to_absorbance: bool,
    **reading: Any,
) -> int:
    """`reading` holds arguments of `nirx.read`."""
    models, paths = load_models(model, paths)
    if output is not None:
        results.check_output(output := output.expanduser(), append)
    elif append:
        raise nirx.NirxError("--append needs a file to append to.", Remedy("Name it", argument="output"))
    own = {Path(name).expanduser().resolve() for name in (*models, output or "")}
    rows: list[Row] = []
    encoding = codec_name(reading["encoding"])
    for path in paths:
        with Archives(encoding) as archives:
            try:
                files = [file for file in found(path, archives) if file.resolve() not in own]
            except nirx.NirxError as error:
                files, rows = [], [*rows, failure(archives.shown(in_words(error))) | {"file": path}]
            for file in files:
                for row in rows_of_file(archives.on_disk(file), models, reading, resample, to_absorbance):
                    message = row["message"] and archives.shown(row["message"])
                    rows.append(row | {"file": str(file), "message": message})
    if not rows:
        raise nirx.NirxError(f"There are no files of spectra in {', '.join(paths)}. Check the path.")
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    table = pd.DataFrame(rows, columns=results.COLUMNS).assign(predicted_at=now)
    failed = table[table["status"] == "error"]
    for file, message in dict(zip(failed["file"], failed["message"])).items():
        print(message if Path(file).name in message else f"{file}: {message}", file=sys.stderr)
    if output is None:
        print(
            table.drop(columns=["t2", "q", "predicted_at"])
            .dropna(axis=1, how="all")
            .to_string(index=False, na_rep="")
        )
    else:
        results.save(table, output, append)
        print(f"Wrote {output}. Results: {len(table) - len(failed)}. Errors: {len(failed)}.")
    return int(len(failed) > 0)


def load_models(first: str, paths: list[str]) -> tuple[dict[str, Model], list[str]]:
    """The models at the start of the arguments, and the rest. Spectra can be netCDF files too."""
    models = {first: nirx.load_model(first)}
    with suppress(nirx.NirxError):  # what does not load counts as a scan, and gets its own row
        while len(paths) > 1:
            models[paths[0]] = nirx.load_model(paths[0])
            paths = paths[1:]
    for name, model in models.items():
        if not hasattr(model, "predict") or not model.targets:
            raise nirx.NirxError(
                f"{name} predicts no value or class. Give a calibration, not a PCA or a transfer."
            )
    return models, paths


def failure(error: Exception | str) -> Row:
    return {"status": "error", "message": in_words(error)}


def rows_of_file(
    file: Path, models: dict[str, Model], reading: dict[str, Any], resample: bool, to_absorbance: bool
) -> Iterator[Row]:
    try:
        spectra = nirx.read(file, resample=resample, **reading)
    except nirx.NirxError as error:
        if not results.holds_results(file):
            yield failure(error)
        return
    if spectra.ndim > 1 and (spectra.ndim > 2 or "sample" not in spectra.dims):
        yield failure("This is not a table of samples. Predict it in Python, with model.predict.")
        return
    spectra = spectra if spectra.ndim == 2 else spectra.expand_dims("sample")
    for name, model in models.items():
        for row in rows_despite_faults(spectra, partial(rows_of, model, resample, to_absorbance)):
            yield row | {"model": name}


def rows_despite_faults(spectra: xr.DataArray, rows_for: Callable[[xr.DataArray], list[Row]]) -> list[Row]:
    """If the spectra fail together, halve them until the faulty ones stand alone."""

    def fails_alike(row: int, error: nirx.NirxError) -> bool:
        try:
            rows_for(spectra.isel(sample=[row]))
        except nirx.NirxError as other:
            return other.cause == error.cause
        return False

    try:
        return rows_for(spectra)
    except nirx.NirxError as error:
        # A fault of one scan names that scan, so two that fail in the same words share the file's fault.
        if (count := spectra.sizes["sample"]) == 1 or (fails_alike(-1, error) and fails_alike(0, error)):
            return [failure(error) | {"sample": str(label)} for label in spectra["sample"].values]
    halves = (spectra.isel(sample=half) for half in (slice(count // 2), slice(count // 2, None)))
    return [row for half in halves for row in rows_despite_faults(half, rows_for)]


def rows_of(model: Model, resample: bool, to_absorbance: bool, spectra: xr.DataArray) -> list[Row]:
    if not len(spectra.nir.recipe):  # preprocessed spectra are past these steps
        is_needed = spectra.attrs.get("signal") not in ("absorbance", model.axis.signal or "absorbance")
        if to_absorbance and is_needed:
            spectra = spectra.nir.to_absorbance()
        if resample and Axis.of(spectra).find(model.axis) is None:
            spectra = spectra.nir.resample(model)
    predicted = model.predict(spectra)
    names = ["outlier", "t2", "q"] + (["lower", "upper", "out_of_range"] if model.classes is None else [])
    predicted = predicted.drop_vars(set(predicted.coords) - {*names, *predicted.dims})
    table = predicted.to_dataframe("predicted" if model.classes is None else "class").reset_index()
    flags = [table["outlier"], table.get("out_of_range", False)]
    return table.assign(
        sample=table["sample"].astype(str),
        target=table.get("target", model.targets[0]),
        status=np.select(np.broadcast_arrays(*flags), ["outlier", "out of range"], "ok"),
        message="simulated" if "simulated" in predicted.attrs else None,
    ).to_dict("records")
