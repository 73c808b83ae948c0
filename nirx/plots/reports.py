"""A model's report: one HTML file that needs no network and runs no script."""

import platform
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from html import escape
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError
from nirx.core.files import PathLike, atomic
from nirx.core.history import exclusions
from nirx.core.results import Summary, show
from nirx.core.steps import describe
from nirx.models.model import Model, inside
from nirx.plots import evaluations, models
from nirx.plots.charts import PANEL, Chart, compose
from nirx.plots.dispatch import is_simulated
from nirx.plots.export import small_png
from nirx.validation.checks import LabError

PACKAGES = ("nirx", "numpy", "scipy", "pandas", "xarray", "scikit-learn", "holoviews", "matplotlib")
DPI = 160
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 860px; margin: 2em auto; padding: 0 1em }
h2 { border-bottom: 1px solid #ccc; margin-top: 1.6em; break-after: avoid }
table { border-collapse: collapse; margin: .6em 0 }
th, td { text-align: left; vertical-align: top; padding: 3px 16px 3px 0; border-bottom: 1px solid #eee }
h1, td, li { overflow-wrap: anywhere }
img { width: 49%; min-width: 320px; break-inside: avoid }
"""
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style></head>
<body><h1>{title}</h1>
{body}
</body></html>
"""


def report(
    model: Model, path: PathLike, test: xr.DataArray | None = None, lab_error: LabError = None
) -> None:
    """Write a model's data, recipe, figures, log and versions; with `test` spectra, its verdicts too.

    The verdicts are those of `model.validate(test, lab_error)`.
    """
    if not isinstance(model, Model):
        raise NirxError(
            f"A report is of a model, not a {type(model).__name__}. Give one, such as da.nir.pls(...)."
        )
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise NirxError(f"A report is a web page, so end {path} in .html. A browser can print it as PDF.")
    if lab_error is not None and (test is None or not model.targets or inside(model).scheme is None):
        raise NirxError(
            "The laboratory's error enters the verdicts, which need a test set and a cross-validated "
            "calibration. Give those, or leave it out."
        )
    tested = [paragraph("No test set was given, so nothing here is an independent check.")]
    tested = tested if test is None else list(test_section(model, test, lab_error))
    figures = list(figure_section(model))  # first, as the summary gives a nested error once it is known
    summary = model.summary()
    sections = {
        "Model": card(summary),
        "Test set": tested,
        "Calibration data": data_section(model),
        "Recipe": recipe_section(model),
        "Figures": figures,
        "Log": [items(model.log) if model.log else paragraph("Nothing has changed since the calibration.")],
        "Versions": [facts(versions())],
    }
    body = "\n".join(f"<h2>{name}</h2>\n" + "\n".join(parts) for name, parts in sections.items())
    title = summary.title + " (simulated)" * is_simulated([model, test])
    with atomic(path) as scratch:
        scratch.write_text(PAGE.format(title=escape(title), style=STYLE, body=body), encoding="utf-8")


def data_section(model: Model) -> Iterator[str]:
    training, origin = inside(model).training, inside(model).training.origin
    counts = {"spectra": len(training), "specimens": training.samples.n_specimens}
    counts |= {"left out for want of a reference value": origin.n_missing, "excluded": len(origin.excluded)}
    yield facts(counts | {"signal": model.axis.signal or "not stated"})
    yield from excluded(origin.excluded)
    values = inside(model).target.reference(training.samples.columns)
    if model.classes is not None:
        yield table(pd.Series(values).value_counts().sort_index().rename_axis("class").to_frame("spectra"))
    elif model.targets:
        spread = pd.DataFrame(values, columns=list(model.targets)).agg(["min", "mean", "max", "std"])
        yield table(spread.T.rename(columns={"std": "SD"}).rename_axis("reference values"))
    if not models.has_spectra(model):
        yield paragraph("The model was saved without its spectra, so the figures that need them are absent.")


def recipe_section(model: Model) -> Iterator[str]:
    yield facts({"takes": repr(model.axis), "models": repr(inside(model).chain.end)})
    steps = [describe((step,)) for step in model.recipe]
    yield items(steps) if steps else paragraph("The spectra are not preprocessed.")


def figure_section(model: Model) -> Iterator[str]:
    views, simulated = models.views_of(model), is_simulated(model)
    for name in sorted(views, key=models.rank):
        yield from (picture(chart, simulated) for chart in views[name](model))


def test_section(model: Model, test: xr.DataArray, lab_error: LabError) -> Iterator[str]:
    simulated = is_simulated([model, test])
    if not model.targets:
        prediction = model.predict(test)
        yield facts(
            {"spectra": prediction["outlier"].size, "flagged as outliers": int(prediction["outlier"].sum())}
        )
        yield paragraph("This model has no target, so there are no verdicts.")
        return
    if inside(model).scheme is None:
        evaluation = model.evaluate(test)
        yield paragraph(
            "There are no verdicts: they need a cross-validated error, and the model has cv=None."
        )
    else:
        validation = model.validate(test, lab_error)
        evaluation, summary = validation.evaluation, validation.summary()
        verdicts = validation.table.assign(passed=np.where(validation.table["passed"], "yes", "NO"))
        notes = tuple(note for note in summary.notes if note not in evaluation.notes)
        yield from card(replace(summary, table=verdicts, notes=notes))
    yield from card(evaluation.summary())
    yield from excluded(exclusions(test))
    for view in evaluations.views_of(evaluation).values():
        yield from (picture(chart, simulated) for chart in view(evaluation))


def excluded(reasons: Sequence[tuple[str, str]]) -> Iterator[str]:
    if reasons:
        yield table(pd.DataFrame(reasons, columns=["excluded", "reason"]).set_index("excluded"))


def versions() -> dict[str, str]:
    written = {"written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", "Python": platform.python_version()}
    return written | {name: version(name) for name in PACKAGES}


# The pieces of HTML. Every one escapes what it is given.


def picture(chart: Chart, simulated: bool) -> str:
    data = b64encode(small_png(compose([chart], simulated, PANEL), DPI)).decode()
    meaning = f"{chart.title}. {chart.ylabel} against {chart.xlabel}"
    return f'<img alt="{escape(meaning)}" src="data:image/png;base64,{data}">'


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def items(texts: Sequence[str]) -> str:
    return "<ol>" + "".join(f"<li>{escape(text)}</li>" for text in texts) + "</ol>"


def facts(values: Mapping[str, object]) -> str:
    rows = (
        f"<tr><th>{escape(name)}</th><td>{escape(show(value))}</td></tr>" for name, value in values.items()
    )
    return f"<table>{''.join(rows)}</table>"


def table(frame: pd.DataFrame) -> str:
    frame = frame.rename_axis(columns=None).reset_index(allow_duplicates=True)
    return frame.to_html(index=False, float_format=show, border=0, na_rep="", justify="left")


def card(summary: Summary) -> list[str]:
    """A summary with its whole table."""
    whole = [] if summary.table is None else [table(summary.table)]
    return [facts(summary.facts), *whole, *map(paragraph, summary.notes)]
