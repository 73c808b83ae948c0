"""The candidate pretreatments of a search."""

from collections.abc import Mapping, Sequence
from typing import TypeGuard

from nirx.core.apply import StepList
from nirx.core.counts import check_count
from nirx.core.errors import NirxError
from nirx.core.steps import Step, describe
from nirx.models.gathering import steps_of

type Pretreatments = dict[str, tuple[Step, ...]]
type Recipes = Sequence[StepList] | Mapping[str, StepList] | Pretreatments | None


def named(pretreatments: Recipes) -> Pretreatments | None:
    """Recipes in a list, or in a dict with their names."""
    if pretreatments is None:
        return None
    if not isinstance(pretreatments, Mapping | list | tuple) or not pretreatments:
        raise NirxError(
            "Give pretreatments as a list of recipes, such as [nirx.Recipe().snv()], or a dict of them."
        )
    check_count("The number of pretreatments", len(pretreatments), "candidates")
    given = (
        pretreatments.items() if isinstance(pretreatments, Mapping) else [(None, r) for r in pretreatments]
    )
    pairs = [(name, recipe if is_steps(recipe) else steps_of(recipe)) for name, recipe in given]
    return {describe(steps) if name is None else str(name): steps for name, steps in pairs}


def is_steps(given: object) -> TypeGuard[tuple[Step, ...]]:
    return isinstance(given, tuple) and all(isinstance(step, Step) for step in given)
