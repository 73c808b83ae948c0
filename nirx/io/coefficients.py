"""A linear model as a plain table, for use in other software."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nirx.core.errors import NirxError
from nirx.core.files import PathLike
from nirx.core.records import is_foreign
from nirx.io import write_table
from nirx.models.apart import ApartModel
from nirx.models.components import LinearModel
from nirx.models.fitted import Fitted
from nirx.models.model import Model, inside
from nirx.models.summary import SCALES


def coefficient_table(model: Model) -> pd.DataFrame:
    """The steps in order with any spectrum that they learned, then the intercept and the coefficients."""
    if isinstance(model, ApartModel):
        return pd.concat([coefficient_table(model[name]) for name in model.targets], ignore_index=True)
    fitted = inside(model)
    if (
        not isinstance(model, LinearModel)
        or fitted.transfer is not None
        or any(map(is_foreign, model.recipe))
    ):
        raise NirxError(
            "Only PLS, PLS-DA, PCR and LDA, with nirx's own steps and no transfer, are a table of coefficients. "
            "Use model.save."
        )
    chain, names = fitted.chain, [str(name) for name in fitted.target.responses]
    parts = [rows("input", f"{chain.axis.signal or 'spectra'}, {chain.axis!r}")]
    for number, (step, axis) in enumerate(zip(chain.steps, chain.axes), start=1):
        parts.append(rows(f"step {number}", repr(step)))
        if step.learned is not None and step.channels(axis) is None:
            parts.append(rows(f"step {number} reference", "", axis.values, step.learned))
    for name, intercept, column in zip(
        names, np.atleast_1d(model.intercept), np.atleast_2d(model.coefficients)
    ):
        parts += [
            rows("intercept", name, value=intercept),
            rows("coefficient", name, chain.end.values, column),
        ]
    parts += [rows("scale", text) for text in scale(fitted)]
    if model.classes is not None:
        parts += [rows("decision", text) for text in decision(fitted)]
    parts += [rows("note", note) for note in (*fitted.notes_on(), *model.log)]
    return pd.concat(parts, ignore_index=True).rename(columns={"position": chain.end.name})


def scale(model: Fitted) -> Iterator[str]:
    """How the sum becomes the prediction, if the target was transformed."""
    if (back := model.fit.back) is None:
        return
    for column, (name, correction) in enumerate(zip(model.target.names, back.correction)):
        value = (
            f"exp(s) × {correction:.15g}" if back.transform == "log" else f"max(s, 0)² + {correction:.15g}"
        )
        if (line := model.adjustment) is not None:
            value = f"{line.offset[column]:.15g} + {line.slope[column]:.15g} × ({value})"
        yield f"the intercept and coefficients give s, the {SCALES[str(back.transform)]}; {name} = {value}"


def decision(model: Fitted) -> list[str]:
    classes, rule = np.asarray(model.target.classes), model.fit.rule
    if len(classes) == 2:
        return [f"above {model.threshold:.15g}: {classes[1]}; else {classes[0]}"]
    if rule is None:
        return ["the largest wins"]
    terms = (
        " ".join(f"{w:+.15g} × [{name}]" for w, name in zip(column, classes)) for column in rule.weights.T
    )
    scores = [
        f"score of {name}: {offset:.15g} {own}" for name, offset, own in zip(classes, rule.offsets, terms)
    ]
    return ["the highest score wins; [class] is the response for that class", *scores]


def rows(term: str, detail: str, position: ArrayLike = np.nan, value: ArrayLike = np.nan) -> pd.DataFrame:
    return pd.DataFrame({"term": term, "detail": detail, "position": np.atleast_1d(position), "value": value})


def export(model: Model, path: PathLike) -> None:
    write_table(coefficient_table(model), path)
