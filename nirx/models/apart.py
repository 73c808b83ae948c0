"""The model of several targets whose reference values have gaps."""

from dataclasses import replace
from functools import cached_property

import pandas as pd
import xarray as xr

from nirx.core.errors import check_choice
from nirx.core.results import show
from nirx.models.each_target import Apart, EachTarget
from nirx.models.fitted import Fitted, Line
from nirx.models.held_out import CrossValidation
from nirx.models.model import Model, model_of

STACKED = (
    "n_components",
    "coefficients",
    "intercept",
    "vip",
    "rmsee",
    "gamma",
    "sigma2",
    "relevance",
    "neighbours",
)


class ApartModel(Model, of=EachTarget):
    """`model["fat"]` is the model of one target. What those have in common is stacked over `target`."""

    def __getitem__(self, name: str) -> Model:
        check_choice("The target", name, self.targets)
        return self._members[self.targets.index(name)]

    def __getattr__(self, name: str) -> xr.DataArray:
        if name.startswith("_") or not hasattr(type(self._members[0]), name):
            raise AttributeError(name)
        if name not in STACKED:
            raise AttributeError(f"Each target has its own {name}: see model[{self.targets[0]!r}].{name}")
        return self._stacked([xr.DataArray(getattr(member, name)) for member in self._members])

    @cached_property
    def cv(self) -> CrossValidation:
        curves = [found for member in self._members if (found := member._fitted.fit.curves) is not None]
        if not curves:
            return super().cv
        return replace(super().cv, curves=self._stacked(curves).transpose(), n_components=self.n_components)

    @cached_property
    def _members(self) -> list[Model]:
        whole, line, found = self._fitted, self._fitted.adjustment, []
        assert isinstance(whole.method, EachTarget) and isinstance(whole.fit.predictor, Apart)
        for column, (name, fit) in enumerate(zip(self.targets, whole.fit.predictor.fits)):
            own = line and Line(line.offset[[column]], line.slope[[column]])
            parts = whole.method.method, whole.training.only(name), whole.scheme, fit
            found.append(model_of(Fitted(*parts, adjustment=own, transfer=whole.transfer)))
        return found

    def _stacked[T: (xr.DataArray, xr.Dataset)](self, parts: list[T]) -> T:
        return xr.concat(parts, pd.Index(self.targets, name="target"), join="outer")

    def _settings(self) -> dict[str, object]:
        def described(member: Model) -> str:
            settings = (f"{key} {show(value)}" for key, value in member._settings().items())
            return ", ".join([f"{len(member._fitted.training)} spectra", *settings])

        return {f"for {name}": described(member) for name, member in zip(self.targets, self._members)}
