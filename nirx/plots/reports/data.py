"""A report's account of the data: the files, what was done to the rows, and every specimen's values."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import counted
from nirx.core.history import exclusions
from nirx.core.provenance import Provenance, provenance_of
from nirx.core.rows import Rows
from nirx.core.samples import ids_of
from nirx.models.evaluation import Evaluation
from nirx.models.model import Model, inside
from nirx.plots.arrays import columns_of
from nirx.plots.evaluations import by_target
from nirx.plots.reports import page

UNKNOWN = "not recorded, as the spectra were not read from files by this version of nirx, or lost that record"
FEW_FILES = 6  # more go to the end


def origins(models: Mapping[str, Model], test: xr.DataArray | None) -> dict[str, Provenance]:
    """Of each calibration and of the test set. Calibrations that share theirs are one."""
    own = {name: inside(model).training.origin.provenance or Provenance() for name, model in models.items()}
    first, *others = own.values()
    is_shared = all((one.files, one.events) == (first.files, first.events) for one in others)
    found = (
        {"calibration": first} if is_shared else {f"calibration of {name}": one for name, one in own.items()}
    )
    return found if test is None else found | {"test set": provenance_of(test)}


def all_files(sources: Mapping[str, Provenance]) -> tuple[tuple[str, str], ...]:
    return tuple(dict.fromkeys(file for source in sources.values() for file in source.files))


def account(
    sources: Mapping[str, Provenance], models: Mapping[str, Model], test: xr.DataArray | None
) -> Iterator[str]:
    owners = defaultdict(list)
    for owner, source in sources.items():
        for event in (*([] if source.files else [("Files", UNKNOWN)]), *source.events):
            owners[event].append(owner)
    rows = [(*event, concerning(own, sources)) for event, own in owners.items()]
    if test is not None:
        rows.append(("Tested on", f"{counted(len(Rows(test).columns()['sample']), 'spectrum')}.", "test set"))
    yield page.table(pd.DataFrame(rows, columns=["step", "what happened", "concerns"]).set_index("step"))
    if len(files := all_files(sources)) > FEW_FILES:
        yield page.paragraph(f"The {len(files)} source files are listed at the end, with their checksums.")
    elif files:
        yield page.files(files)
    yield page.heading("Exclusions", 3)
    yield excluded(models, test)


def concerning(some: list[str], every: Collection[str]) -> str:
    return "all" if len(set(some)) == len(every) else ", ".join(dict.fromkeys(some))


def excluded(models: Mapping[str, Model], test: xr.DataArray | None) -> str:
    """Each once, with the sets that lack it."""
    trainings = {f"calibration of {name}": inside(model).training for name, model in models.items()}
    sets = {name: (one.origin.excluded, one.samples["sample"]) for name, one in trainings.items()}
    sets |= {} if test is None else {"test set": (exclusions(test), Rows(test).columns()["sample"])}
    owners = defaultdict(list)
    for name, (entries, labels) in sets.items():
        in_use = set(labels.astype(str).tolist())
        for label, reason in entries:
            owners[label, reason + " (but a spectrum with this id is in use)" * (label in in_use)].append(
                name
            )
    if not owners:
        return page.paragraph("No spectrum was excluded.")
    rows = [(*entry, concerning(own, sets)) for entry, own in owners.items()]
    return page.table(pd.DataFrame(rows, columns=["excluded", "reason", "concerns"]).set_index("excluded"))


def many_files(sources: Mapping[str, Provenance]) -> Iterator[str]:
    if len(files := all_files(sources)) > FEW_FILES:
        yield page.heading("Source files")
        yield page.files(files)


def specimens(evaluation: Evaluation, target: str) -> pd.DataFrame:
    """Reference against predicted. A specimen's values are the means of its scans; its classes are listed."""
    is_values = evaluation.target.classes is None
    columns = by_target(evaluation, target)[target] if is_values else columns_of(evaluation.predictions)
    table = pd.DataFrame({name: columns[name] for name in ("reference", "predicted")})
    each = table.groupby(pd.Index(ids_of(columns), name="specimen"), sort=False)
    if not is_values:
        return each.agg(lambda labels: ", ".join(map(str, labels.unique())))
    means = each.mean().assign(residual=lambda own: own["reference"] - own["predicted"])
    places = int(np.clip(2 - np.floor(np.log10(means["residual"].abs().median() or 1)), 0, 12))
    shown = means.map(lambda value: f"{value:z.{places}f}")
    return shown.assign(reference=means["reference"].map("{:.8g}".format))
