"""The report of a model or a product, for an auditor: the verdict first, and then all that it rests on."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from difflib import get_close_matches

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError
from nirx.core.files import PathLike
from nirx.core.records import frozen
from nirx.core.results import DOUBTFUL, Verdict
from nirx.core.samples import is_missing
from nirx.core.targets import UNNAMED
from nirx.core.units import with_unit
from nirx.core.words import plain, plain_summary
from nirx.laboratory.product import Product, definition_of
from nirx.laboratory.validation import IDENTITY, ProductValidation
from nirx.models.evaluating import MEMBER
from nirx.models.evaluation import Evaluation
from nirx.models.facts import suspects_at_hand
from nirx.models.model import Model, inside
from nirx.plots import evaluations, models
from nirx.plots.charts import Chart
from nirx.plots.dispatch import Drawing, is_simulated
from nirx.plots.reports import data, page
from nirx.plots.reports.sentences import CAPTIONS, OF_A_PRODUCT, key_figures
from nirx.validation.checks import LabError, Validation, readable

ISO = "The column ISO 12099 has that standard's limit, which takes each test alone. It decides nothing here."


@frozen
class Part:
    """One model of the report, with what is known of it."""

    model: Model
    tested: Evaluation | None
    is_of_product: bool

    @property
    def names(self) -> dict[str, str]:
        """What the report calls each target."""
        is_identity = self.model.classes is not None and (
            self.is_of_product or self.model.targets == (MEMBER,)
        )
        return {name: IDENTITY if is_identity else name for name in self.model.targets}

    @property
    def name(self) -> str:
        return ", ".join(self.names.values()) or self.model.title

    @property
    def held_out(self) -> Evaluation | None:
        return models.fairest(self.model) if self.model.targets and models.has_held_out(self.model) else None


def report(
    thing: Model | Product, path: PathLike, test: xr.DataArray | None = None, lab_error: LabError = None
) -> None:
    """Write the report of a model or a product; with `test` spectra, the verdicts of `validate` too.

    If `test` has no reference values at all, it is the batch report of those scans.
    """
    if not isinstance(thing, Model | Product):
        raise NirxError(
            f"A report is of a model or a product, not a {type(thing).__name__}. Give one of those."
        )
    page.check_path(path)
    every = definition_of(thing).all_models if isinstance(thing, Product) else (thing,)
    if lab_error is None and test is not None and lacks_references(every, test):
        return (thing if isinstance(thing, Product) else Product([thing])).batch(test).report(path)
    can_validate = test is not None and bool(every[0].targets) and inside(every[0]).scheme is not None
    if lab_error is not None and not can_validate:
        raise NirxError(
            "The laboratory's error enters the verdicts, which need a test set and a cross-validated "
            "calibration. Give those, or leave it out."
        )
    validation = thing.validate(test, lab_error) if test is not None and can_validate else None
    parts = [Part(model, tested(model, validation, test), isinstance(thing, Product)) for model in every]
    title = definition_of(thing).title if isinstance(thing, Product) else thing.summary().title
    simulated = is_simulated([*every, test])
    body = [*opening(thing, title, parts, validation, test), *rest(parts, validation, test, simulated)]
    page.write(path, f"Calibration report: {title}" + " (simulated)" * simulated, body)


def lacks_references(every: tuple[Model, ...], test: xr.DataArray) -> bool:
    """Values under a name that is nearly a target's are a slip, which validating then names."""
    judged = [model for model in every if model.classes is None] or every
    names = [name for model in judged for name in model.targets]
    known = [
        str(name).casefold() for name, column in test.coords.items() if not is_missing(np.ravel(column)).all()
    ]
    are_alike = (get_close_matches(name.partition(" (")[0].casefold(), known, cutoff=0.8) for name in names)
    is_unnamed = any(name == MEMBER or name.startswith(UNNAMED) for name in names)
    return bool(names) and not (
        is_unnamed or any(are_alike) or any(name.casefold() in known for name in names)
    )


def tested(
    model: Model, validation: Validation | ProductValidation | None, test: xr.DataArray | None
) -> Evaluation | None:
    if isinstance(validation, ProductValidation):
        validation = validation.parts.get(model.targets[0] if model.classes is None else IDENTITY)
    elif validation is None and test is not None and model.targets:
        return model.evaluate(test)
    return None if validation is None else validation.evaluation


def opening(
    thing: Model | Product,
    title: str,
    parts: list[Part],
    validation: Validation | ProductValidation | None,
    test: xr.DataArray | None,
) -> Iterator[str]:
    first = parts[0].model
    why = "no test set was given, so nothing here is an independent check"
    if test is not None:
        why = "the model was not cross-validated" if first.targets else "the model has no target"
    verdict = validation.summary().verdict if validation else None
    yield (verdict or Verdict(f"Not validated: {why}.", DOUBTFUL)).html()
    facts: dict[str, object] = {"product": title, "date": page.dated(datetime.now())}
    if test is not None and not first.targets:
        flags = first.predict(test)["outlier"]
        facts["new spectra"] = f"{int(flags.sum())} of {flags.size} are flagged as outliers"
    doubted = (found[0]["specimen"] for part in parts if (found := suspects_at_hand(part.model)))
    if count := len({name for names in doubted for name in names}):
        facts["suspects"] = (
            f"{count} of the calibration's specimens; they widen the intervals and the limits below"
        )
    own = definition_of(thing).facts if isinstance(thing, Product) else {}
    yield page.facts(
        facts
        | {
            name.replace("validation", "recorded validation"): own[name]
            for name in own
            if own[name] != "none recorded"
        }
    )
    rows = [
        (name, *figure)
        for part in parts
        if (evaluation := part.tested or (part.held_out if inside(part.model).scheme is not None else None))
        for target, name in part.names.items()
        for figure in key_figures(evaluation, target)
    ]
    if rows:
        yield page.table(
            pd.DataFrame(rows, columns=["analyte", "figure", "value", "meaning"]).set_index("analyte"),
            "tight",
        )
    if isinstance(thing, Product) and thing.analytes:
        yield page.table(thing.to_dataframe()[["specification", "calibrated", "method"]])


def rest(
    parts: list[Part],
    validation: Validation | ProductValidation | None,
    test: xr.DataArray | None,
    simulated: bool,
) -> Iterator[str]:
    named = {part.name: part.model for part in parts}
    if validation is not None:
        yield page.heading("Checks on the test set")
        checks = readable(validation.table, iso=True)
        if checks.index.nlevels == 1:
            yield page.table(checks, "tight")
        else:
            for name, own in checks.groupby(level=0, sort=False):
                yield page.heading(str(name), 3) + page.table(own.droplevel(0), "tight")
        iso = [ISO] * bool(validation.table["iso_limit"].notna().any())
        yield from map(page.paragraph, [*validation.summary().notes, *iso])
    yield page.heading("Data")
    sources = data.origins(named, test)
    yield from data.account(sources, named, test)
    said = dict.fromkeys(note for model in named.values() for note in inside(model).training.origin.notes)
    yield from (page.paragraph(plain(note)) for note in said)
    for part in parts:
        yield page.heading(f"The model of {part.name}" if part.model.targets else "The model")
        yield from described(part.model)
        yield page.figures(list(charts(part)), simulated)
    yield from every_specimen(parts)
    yield from data.many_files(sources)


def described(model: Model) -> Iterator[str]:
    summary = plain_summary(model.summary())
    facts = {"method": model.title, "takes": f"{model.axis.signal or 'spectra'}, {model.axis!r}"}
    yield page.facts({**facts, **summary.facts, **model.limits.summary().facts})
    if summary.table is not None:
        yield page.table(summary.table)
    of_the_data = list(map(plain, inside(model).training.origin.notes))
    own = (note for note in summary.notes if note not in of_the_data and not note.startswith("Excluded: "))
    yield from map(page.paragraph, own)
    if not models.has_spectra(model):
        yield page.paragraph(
            "The model was saved without its spectra, so the figures that need them are absent."
        )
    if (found := suspects_at_hand(model)) and len(found[0]):
        yield page.heading("Suspects", 3)
        yield page.paragraph("Their residuals are too large for chance. They are still in the calibration.")
        yield page.table(found[0].drop(columns="swapped_with"))


def charts(part: Part) -> Iterator[tuple[Chart, str]]:
    sets: list[tuple[str, Evaluation | Model, dict[str, Drawing]]] = [
        ("Calibration", part.model, models.views_of(part.model))
    ]
    if part.tested is not None:
        sets.insert(0, ("Test set", part.tested, evaluations.views_of(part.tested)))
    for words, subject, views in sets:
        for name in filter(views.__contains__, OF_A_PRODUCT if part.is_of_product else CAPTIONS):
            yield from ((chart, f"{words}. {CAPTIONS[name]}") for chart in views[name](subject))


def every_specimen(parts: list[Part]) -> Iterator[str]:
    if any(part.tested or part.held_out for part in parts):
        yield page.heading("Reference against predicted, for every specimen")
    for part in parts:
        how = "held out" if inside(part.model).scheme is not None else "fitted, which flatters the model"
        for words, evaluation in (("test set", part.tested), (f"calibration, {how}", part.held_out)):
            if evaluation is not None:
                for target, name in part.names.items():
                    yield page.heading(f"{with_unit(name, evaluation.target.unit(target))}: {words}", 3)
                    yield page.table(data.specimens(evaluation, target), "small two")
