"""`nirx predict`: a row of results for each scan, model and target. A bad scan does not stop the rest."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import nirx
from nirx.io import files_in, read_table, write_table

COLUMNS = [
    *("file", "sample", "model", "target", "predicted", "lower", "upper", "class"),
    *("status", "outlier", "out_of_range", "t2", "q", "message", "predicted_at"),
]

type Row = dict[str, Any]


def predict(
    model: str, paths: list[str], output: str | None, append: bool, unit: str | None, signal: str | None
) -> int:
    models, paths = load_models(model, paths)
    earlier = earlier_results(output, append)
    own = {Path(name).expanduser().resolve() for name in (*models, output or "")}
    rows: list[Row] = []
    for path in paths:
        try:
            files = [file for file in files_in(path) if file.resolve() not in own]
        except nirx.NirxError as error:
            files, rows = [], [*rows, failure(error) | {"file": path}]
        for file in files:
            rows += [row | {"file": str(file)} for row in rows_of_file(file, models, unit, signal)]
    if not rows:
        raise nirx.NirxError(f"There are no files of spectra in {', '.join(paths)}. Check the path.")
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    table = pd.DataFrame(rows, columns=COLUMNS).assign(predicted_at=now)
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
        write_table(table if earlier is None else pd.concat([earlier, table], ignore_index=True), output)
        print(f"Wrote {output}. Results: {len(table) - len(failed)}. Errors: {len(failed)}.")
    return int(len(failed) > 0)


def load_models(first: str, paths: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The models at the start of the arguments, and the rest. Spectra can be netCDF files too."""
    models = {first: nirx.load_model(first)}
    with suppress(nirx.NirxError):  # what does not load counts as a scan, and gets its own row
        while len(paths) > 1:
            models[paths[0]] = nirx.load_model(paths[0])
            paths = paths[1:]
    for name, model in models.items():
        if not hasattr(model, "predict") or not model.target.names:
            raise nirx.NirxError(
                f"{name} predicts no value or class. Give a calibration, not a PCA or a transfer."
            )
    return models, paths


def results_in(path: Path) -> pd.DataFrame | None:
    """The table that an earlier run wrote, or None for any other file."""
    with suppress(nirx.NirxError):
        if set(COLUMNS) <= set((table := read_table(path)).columns):
            return table
    return None


def earlier_results(output: str | None, append: bool) -> pd.DataFrame | None:
    """The rows to keep. Only a table of results is ever replaced."""
    if output is None and append:
        raise nirx.NirxError("--append needs a file to append to. Name it with -o.")
    if (
        output is None
        or not Path(output).expanduser().exists()
        or not Path(output).expanduser().stat().st_size
    ):
        return None
    if (table := results_in(Path(output))) is None:
        raise nirx.NirxError(f"{output} exists and is not a table of results. Choose another name with -o.")
    return table if append else None


def failure(error: Exception | str) -> Row:
    return {"status": "error", "message": str(error)}


def rows_of_file(file: Path, models: dict[str, Any], unit: str | None, signal: str | None) -> Iterator[Row]:
    try:
        spectra = nirx.read(file, unit, signal)
    except nirx.NirxError as error:
        if results_in(file) is None:
            yield failure(error)
        return
    if spectra.ndim > 1 and (spectra.ndim > 2 or "sample" not in spectra.dims):
        yield failure("This is not a table of samples. Predict it in Python, with model.predict.")
        return
    spectra = spectra if spectra.ndim == 2 else spectra.expand_dims("sample")
    for name, model in models.items():
        for row in rows_of_spectra(spectra, model):
            yield row | {"model": name}


def rows_of_spectra(spectra: xr.DataArray, model: Any) -> list[Row]:
    """If the spectra fail together, halve them until the faulty ones stand alone."""
    try:
        predicted = model.predict(spectra)
    except nirx.NirxError as error:
        if (count := spectra.sizes["sample"]) == 1 or not str(error).startswith("Sample "):
            return [failure(error) | {"sample": str(label)} for label in spectra["sample"].values]
        halves = (spectra.isel(sample=half) for half in (slice(count // 2), slice(count // 2, None)))
        return [row for half in halves for row in rows_of_spectra(half, model)]
    names = ["outlier", "t2", "q"] + (["lower", "upper", "out_of_range"] if model.classes is None else [])
    predicted = predicted.drop_vars(set(predicted.coords) - {*names, *predicted.dims})
    table = predicted.to_dataframe("predicted" if model.classes is None else "class").reset_index()
    flags = [table["outlier"], table.get("out_of_range", False)]
    return table.assign(
        sample=table["sample"].astype(str),
        target=table.get("target", model.target.names[0]),
        status=np.select(np.broadcast_arrays(*flags), ["outlier", "out of range"], "ok"),
        message="simulated" if "simulated" in predicted.attrs else None,
    ).to_dict("records")
