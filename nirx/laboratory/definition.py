"""What a product consists of, checked once. Users hold a `Product`, which keeps this out of sight."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from math import inf
from numbers import Real

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, Remedy, check_choice, listing
from nirx.core.records import frozen
from nirx.core.targets import UNNAMED, Label, as_labels
from nirx.core.units import amount
from nirx.io.patterns import as_written, in_words, specimen_field
from nirx.models.evaluating import MEMBER
from nirx.models.fitted import Fitted
from nirx.models.model import Model, inside, model_of
from nirx.models.repeatability import Repeatability

type Ends = tuple[float | None, float | None]

OWN_NAMES = ("specimen", "scans", "status", "identity", "replicates_disagree", "message")
SUFFIXES = ("", "_lower", "_upper", "_status")


@frozen
class Analyte:
    name: str
    model: Fitted
    low: float = -inf
    high: float = inf

    @property
    def column(self) -> int:
        return self.model.target.names.index(self.name)

    @property
    def unit(self) -> str:
        return self.model.target.unit(self.name)

    @property
    def label(self) -> str:
        return self.model.target.label(self.name)

    @property
    def is_specified(self) -> bool:
        return (self.low, self.high) != (-inf, inf)

    @property
    def ends(self) -> Ends:
        return None if self.low == -inf else self.low, None if self.high == inf else self.high

    @property
    def specification(self) -> str:
        low, high = (amount(end, self.unit, 12) for end in (self.low, self.high))
        if self.low == -inf:
            return f"at most {high}" if self.is_specified else "none"
        return f"at least {low}" if self.high == inf else f"{self.low:.12g} to {high}"

    @cached_property
    def repeatability(self) -> Repeatability:
        return Repeatability.of(self.model, self.column)


@frozen
class Definition:
    name: str
    models: tuple[Model, ...]
    analytes: tuple[Analyte, ...]
    identity: Model | None
    expected: str | None
    pattern: str | None
    validation: str | None = None  # the verdict, with its date

    @classmethod
    def of(
        cls,
        given: Model | Iterable[Model] | Mapping[str, Model],
        identity: Model | None,
        specification: Mapping[str, Ends],
        name: str,
        expected: Label | None,
        units: Mapping[str, str],
        pattern: str | re.Pattern[str] | None,
    ) -> Definition:
        models = listed(given)
        if identity is None and len(classifiers := [one for one in models if one.classes is not None]) == 1:
            identity, models = classifiers[0], [one for one in models if one.classes is None]
        names = analyte_names(models)
        if not names and identity is None:
            raise NirxError("A product needs at least one model. Give a list of them.")
        for argument, keyed in (("specification", specification), ("units", units)):
            if not isinstance(keyed, Mapping):
                raise NirxError(
                    f"{argument} takes a dict with an entry for each analyte that has one, not {keyed!r}."
                )
            for key in keyed:
                check_choice(f"The key of {argument}", key, names)
        models = [in_units(model, units) for model in models]
        analytes = tuple(
            Analyte(target, inside(model), *ends_of(target, specification.get(target, (None, None))))
            for model in models
            for target in model.targets
        )
        pattern = pattern_of([*models, *filter(None, [identity])]) if pattern is None else checked(pattern)
        return cls(str(name), tuple(models), analytes, identity, expected_class(identity, expected), pattern)

    @property
    def all_models(self) -> tuple[Model, ...]:
        return self.models if self.identity is None else (*self.models, self.identity)

    def notes_on(self, spectra: xr.DataArray | None = None) -> tuple[str, ...]:
        """What to say if these spectra, or the calibrations', are simulated."""
        return tuple(
            dict.fromkeys(note for model in self.all_models for note in inside(model).notes_on(spectra))
        )

    @property
    def title(self) -> str:
        return self.name or ", ".join(
            name for model in self.models or self.all_models for name in model.targets
        )

    @cached_property
    def version(self) -> str:
        """A short checksum, which changes with any model or limit and outlasts saving."""
        settings = [self.name, self.expected, self.pattern, [(one.label, one.ends) for one in self.analytes]]
        digest = hashlib.sha256(json.dumps(settings).encode())
        for model in map(inside, self.all_models):
            line, limits = model.adjustment, model.limits
            for part in (model.seen, limits.t2, limits.q, limits.half_width, line and line.offset):
                digest.update(np.asarray(part, float).tobytes())
        return f"v{digest.hexdigest()[:8]}"

    @property
    def facts(self) -> dict[str, object]:
        identity = "not checked"
        if self.identity is not None:
            one = self.expected != MEMBER and repr(self.expected)
            named = one if self.expected else f"one of {listing(np.asarray(self.identity.classes), 12)}"
            identity = f"{self.identity.title} must " + (f"name {named}" if named else "accept the scans")
        return {
            "version": self.version,
            "validation": self.validation or "none recorded",
            "identity": identity,
            "replicates": f"named {in_words(self.pattern)}" if self.pattern else "share an id",
        }


def listed(given: Model | Iterable[Model] | Mapping[str, Model]) -> list[Model]:
    if isinstance(given, Mapping):
        for name, model in given.items():
            if name not in inside(model).target.names:
                raise NirxError(
                    f"The model given for {name!r} predicts {listing(model.targets) or 'nothing'}. An analyte has "
                    "the name of its model's target: check the order, or rename the reference values before fitting."
                )
        given = given.values()
    models = (
        list(dict.fromkeys(given)) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    for model in models:
        inside(model)  # type: ignore[arg-type]
    return models  # type: ignore[return-value]


def analyte_names(models: list[Model]) -> list[str]:
    taken, names = set(OWN_NAMES), list[str]()
    for model in models:
        if model.classes is not None or not model.targets:
            raise NirxError(
                f"The {model.title} model predicts no values, so it is no analyte.",
                Remedy("Give one model of classes, such as SIMCA,", argument="identity"),
            )
        if inside(model).scheme is None:
            raise NirxError(
                f"The model of {listing(model.targets)} has no intervals, so its results could get no status.",
                Remedy("Fit it", "cv", (10,)),
            )
        for name in model.targets:
            if name in names:
                raise NirxError(
                    f"Two models predict {name!r}. Keep one, or rename the reference values for the other."
                )
            if name.startswith(UNNAMED) or taken & (own := {name + suffix for suffix in SUFFIXES}):
                raise NirxError(
                    f"An analyte needs a name of its own, and {name!r} cannot be one in the table of results. "
                    "Give the reference values another name, and fit the model to that."
                )
            taken, names = taken | own, [*names, name]
    return names


def in_units(model: Model, units: Mapping[str, str]) -> Model:
    fitted = inside(model)
    new = {name: str(units[name]).strip() for name in model.targets if name in units}
    for name, unit in new.items():
        if (own := fitted.target.unit(name)) not in ("", unit):
            raise NirxError(
                f"The model has {name!r} in {own}, and a product does not convert it to {unit}. Leave it."
            )
    if not new:
        return model
    target = replace(fitted.target, units=tuple((dict(fitted.target.units) | new).items()))
    return model_of(replace(fitted, training=replace(fitted.training, target=target)))


def ends_of(name: str, given: object) -> tuple[float, float]:
    ends = list(given) if isinstance(given, tuple | list | np.ndarray) else []
    if len(ends) == 2 and all(end is None or isinstance(end, Real) for end in ends):
        low, high = (default if end is None else float(end) for end, default in zip(ends, (-inf, inf)))
        if low < high:
            return low, high
    raise NirxError(
        f"The specification of {name!r} is {given!r}. Give its lower and then its upper limit, such as (2, 30), "
        "with None for one that it does not have."
    )


def expected_class(identity: Model | None, expected: Label | None) -> str | None:
    if identity is None:
        if expected is not None:
            raise NirxError(
                "An expected class needs a model of classes.", Remedy("Give one", argument="identity")
            )
        return None
    if (classes := inside(identity).target.classes) is None:
        raise NirxError(
            f"The identity model must name classes, and this {identity.title} model does not.",
            Remedy("Model the genuine spectra", verb="da.nir.simca()"),
        )
    if expected is None:
        return str(classes[0]) if len(classes) == 1 else None
    check_choice("expected", label := str(as_labels(np.array([expected]))[0]), classes.astype(str).tolist())
    return label


def checked(pattern: str | re.Pattern[str]) -> str | None:
    """An empty one says that names tell nothing."""
    if pattern and not specimen_field(pattern):
        raise NirxError(
            f"The pattern {pattern!r} does not say which part of a name is the specimen.",
            Remedy("Mark it", "pattern", ("{specimen}_{replicate}",)),
        )
    return as_written(pattern)


def pattern_of(models: list[Model]) -> str | None:
    """The one with which the calibrations' spectra were read."""
    provenances = (inside(model).training.origin.provenance for model in models)
    patterns = dict.fromkeys(one.pattern for one in provenances if one and one.pattern)
    usable = filter(specimen_field, patterns)
    found = list({re.sub(r"^\(\?#.*?\)", "", one): one for one in usable}.values())  # examples may differ
    if len(found) > 1:
        raise NirxError(
            f"The models' spectra were read with different patterns of names: {listing(found)}.",
            Remedy("Say which the routine scans have", "pattern", tuple(found)),
        )
    return found[0] if found else None
