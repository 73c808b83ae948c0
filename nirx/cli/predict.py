"""`nirx predict`: a row for each scan, model and target; with a product, for each specimen."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import nirx
from nirx.cli import results
from nirx.cli.wording import in_words, wording
from nirx.core.errors import Remedy
from nirx.laboratory.files import despite_faults, prepared, read_each
from nirx.models.model import Model

type Row = dict[str, Any]


def predict(
    model: str,
    paths: list[str],
    output: Path | None,
    append: bool,
    report: Path | None,
    resample: bool,
    to_absorbance: bool,
    **reading: Any,
) -> int:
    """`reading` holds arguments of `nirx.read`."""
    models, paths = load_models(model, paths)
    if output is None and append:
        raise nirx.NirxError("--append needs a file to append to.", Remedy("Name it", argument="output"))
    output = output and output.expanduser()
    if isinstance(product := models[model], nirx.Product):
        given = {name: value for name, value in reading.items() if value is not None}
        return predict_batch(product, paths, output, append, report, resample, to_absorbance, given)
    if report is not None:
        raise nirx.NirxError("A batch report needs a product. Make one of the models, and give that.")
    if output is not None:
        results.check_output(output, append)
    rows = list(rows_of_files(models, paths, reading, resample, to_absorbance))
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


def predict_batch(
    product: nirx.Product,
    paths: list[str],
    output: Path | None,
    append: bool,
    report: Path | None,
    resample: bool,
    to_absorbance: bool,
    reading: dict[str, Any],
) -> int:
    """One wide row for each specimen."""
    if report is not None and results.has_content(report.expanduser()):
        raise nirx.NirxError(
            f"{report} exists, and may be an earlier report. Name another file, or delete it."
        )
    batch = product.batch(paths, resample, to_absorbance, wording=wording, **reading)
    if output is not None:
        results.check_output(output, append, list(batch.table.columns))
    if report is not None:  # first, so that exit code 2 means that no rows were added
        batch.report(report)
    if output is None:
        print(replace(batch.summary(), most_rows=None).text())
    else:
        results.save(batch.table, output, append)
        for line in dict.fromkeys([*filter(None, batch.scans.errors), *batch.notes]):
            print(line, file=sys.stderr)
        print(f"Wrote {output}. {batch.verdict}")
    return int(batch.n_failed > 0)


def load_models(first: str, paths: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The models at the start of the arguments, and the rest. Spectra can be netCDF files too."""
    models = {first: nirx.load_model(first)}
    with suppress(nirx.NirxError):  # what does not load counts as a scan, and gets its own row
        while len(paths) > 1:
            models[paths[0]] = nirx.load_model(paths[0])
            paths = paths[1:]
    for name, model in models.items():
        if isinstance(model, nirx.Product):
            if len(models) > 1:
                raise nirx.NirxError(f"{name} is a product, which has a table of its own. Give it alone.")
        elif not hasattr(model, "predict") or not model.targets:
            raise nirx.NirxError(
                f"{name} predicts no value or class. Give a calibration, not a PCA or a transfer."
            )
    return models, paths


def rows_of_files(
    models: dict[str, Model], paths: list[str], reading: dict[str, Any], resample: bool, to_absorbance: bool
) -> Iterator[Row]:
    for file in read_each(paths, resample=resample, **reading):
        if isinstance(file.content, nirx.NirxError):
            yield {"file": file.name, "status": "error", "message": file.shown(in_words(file.content))}
            continue
        for name, model in models.items():
            parts = despite_faults(file.content, partial(rows_of, model, resample, to_absorbance), failures)
            for row in (row for part in parts for row in part):
                yield row | {
                    "file": file.name,
                    "model": name,
                    "message": row["message"] and file.shown(row["message"]),
                }


def failures(spectra: xr.DataArray, error: nirx.NirxError) -> list[Row]:
    return [
        {"sample": str(label), "status": "error", "message": in_words(error)}
        for label in spectra["sample"].values
    ]


def rows_of(model: Model, resample: bool, to_absorbance: bool, spectra: xr.DataArray) -> list[Row]:
    predicted = model.predict(prepared(spectra, model, resample, to_absorbance))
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
