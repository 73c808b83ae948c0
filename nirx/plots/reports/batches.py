"""The report of a batch of scans that have no reference values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nirx.core.files import PathLike
from nirx.core.words import plain
from nirx.laboratory.batch import Batch
from nirx.laboratory.definition import Definition
from nirx.laboratory.product import analyte_table
from nirx.models.model import inside
from nirx.plots.products import against_specification
from nirx.plots.reports import page

MOST_ACROSS = 4  # analytes on a page
MEANINGS = {
    "in specification": "The whole 95% interval lies within the limits.",
    "out of specification": "The whole 95% interval lies outside them.",
    "too close to call": "The interval includes a limit. The reference method can decide.",
    "not to be trusted": "The value may be wrong by more than its interval says. The remarks give the reason.",
    "no specification": "The analyte has no limits.",
    "error": "No scan of the specimen could be used.",
}


def batch_report(batch: Batch, path: PathLike) -> None:
    page.check_path(path)
    batch = replace(
        batch, scans=replace(batch.scans, errors=np.array(list(map(plain, batch.scans.causes)), object))
    )
    page.write(
        path, f"Batch report: {batch.product.title}" + " (simulated)" * batch.simulated, sections(batch)
    )


def sections(batch: Batch) -> Iterator[str]:
    product, summary = batch.product, batch.summary()
    shown, verdict = summary.table, summary.verdict
    assert shown is not None and verdict is not None
    yield verdict.html()
    scans = f"{len(batch.scans.labels) - batch.n_failed} used, {batch.n_failed} not"
    yield page.facts(
        {"product": product.title, "date": page.dated(batch.time), "scans": scans} | product.facts
    )
    yield from map(page.paragraph, batch.notes)
    yield page.heading("Results")
    yield page.paragraph("Each value is the mean of a specimen's scans, with its 95% interval in brackets.")
    results = shown.drop(columns="message", errors="ignore")
    labels = [analyte.label for analyte in product.analytes]
    for start in range(0, len(labels) or 1, MOST_ACROSS):
        yield page.table(
            results.drop(columns=labels[:start] + labels[start + MOST_ACROSS :]), "small results"
        )
    if "message" in shown:
        yield page.heading("Remarks", 3)
        yield page.table(shown.loc[shown["message"] != "", ["message"]].rename(columns={"message": "remark"}))
    yield page.heading("What the statuses mean", 3)
    yield page.facts(MEANINGS)
    yield page.paragraph(
        "A specimen has the gravest status of its analytes. An analyte shows its own if it is in doubt or out."
    )
    if product.analytes and batch.n_failed < len(batch.scans.labels):
        yield page.heading("Figures")
        sentence = "The {} of each specimen with its 95% interval. Any dashed lines are the specification."
        charts = [(against_specification(batch, one), sentence.format(one.name)) for one in product.analytes]
        yield page.figures(charts, batch.simulated)
    yield from calibrations(product)
    if batch.files:
        yield page.heading("Files")
        yield page.files(batch.files)


def calibrations(product: Definition) -> Iterator[str]:
    yield page.heading("Calibrations")
    if product.analytes:
        table = analyte_table(product)
        yield page.table(table.assign(preprocessing=table["preprocessing"].map(plain)), "tight")
    for model in product.all_models:
        yield from (
            page.paragraph(f"{', '.join(model.targets)}, {plain(entry)}") for entry in inside(model).log
        )
