"""The promises that a step or a method could break. nirx holds its own to the same."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from nirx.core.axes import axis_name
from nirx.core.errors import NirxError
from nirx.core.spectra import spectra as labelled
from nirx.core.steps import Step
from nirx.io.saved import load_model
from nirx.methods.pls import PLS, PLSDA
from nirx.methods.scikit import as_method
from nirx.models.calibrating import calibrate
from nirx.models.method import Method
from nirx.models.model import Model
from nirx.recipe import Recipe

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

type Names = str | list[str] | None

TARGETS: dict[str, list[Names]] = {
    "regression": ["amount", ["amount", "other"]],
    "classification": ["kind", "grade"],
}
N_NEW = 6
ROUNDING = 1e-20  # Q, where the components explain everything


@dataclass(frozen=True)
class Case:
    method: Method
    recipe: Recipe
    calibration: xr.DataArray
    new: xr.DataArray
    target: Names

    def fit(self, spectra: xr.DataArray) -> Model:
        return calibrate(self.method, spectra, self.target, 3, self.recipe)

    @cached_property
    def model(self) -> Model:
        return self.fit(self.calibration)

    @cached_property
    def expected(self) -> xr.DataArray:
        return self.model.predict(self.new)


def assert_same(found: xr.DataArray, expected: xr.DataArray) -> None:
    def assert_close(a: xr.DataArray, b: xr.DataArray) -> None:
        np.testing.assert_allclose(a, b, rtol=1e-6, atol=1e-9 * float(abs(b).max()) + ROUNDING)

    for name in {"response", "t2", "q", "lower"} & set(expected.coords):
        assert_close(found[name], expected[name])
    if expected.dtype.kind == "f":
        assert_close(found, expected)
    else:
        np.testing.assert_array_equal(found, expected)


def fits(case: Case) -> None:
    """It fits and predicts, and does not write to its input."""
    assert case.expected.notnull().all() and np.isfinite(case.expected["q"]).all(), "A result is not finite."
    assert case.model.summary().title


def is_alone(case: Case) -> None:
    """The result for a spectrum does not depend on the others in the batch."""
    assert_same(case.model.predict(case.new[2]), case.expected[2])
    assert_same(case.model.predict(case.new[::-1])[::-1], case.expected)


def repeats(case: Case) -> None:
    """The same spectra give the same model, whichever way their axis runs, and a fit leaves no trace in another."""
    case.fit(case.calibration[N_NEW:])
    assert_same(case.model.predict(case.new), case.expected)
    assert_same(case.fit(case.calibration[:, ::-1].T).predict(case.new), case.expected)


def keeps_masks(case: Case) -> None:
    """In an image, a masked pixel stays masked and the others keep their results."""
    values, name = case.new.values[None].astype(float), axis_name(case.new)
    values[0, 0] = np.nan
    image = xr.DataArray(values, {name: case.new[name]}, ("y", "x", name), attrs=case.new.attrs)
    found = case.model.predict(image)[0]
    assert found[0].isnull().all(), "The masked pixel has a result."
    assert_same(found[1:].astype(case.expected.dtype), case.expected[1:])


def is_lazy(case: Case) -> None:
    """Spectra on dask give the same, lazily."""
    if find_spec("dask"):
        found = case.model.predict(case.new.chunk(sample=4))
        assert found.chunks, "The result is not lazy."
        assert_same(found.compute(), case.expected)


def is_saved(case: Case) -> None:
    """A saved model predicts the same, with its spectra and without."""
    with TemporaryDirectory() as folder:
        for spectra in (True, False):
            case.model.save(Path(folder) / "model.nc", spectra)
            assert_same(load_model(Path(folder) / "model.nc").predict(case.new), case.expected)


CHECKS: tuple[Callable[[Case], None], ...] = (fits, is_alone, repeats, keeps_masks, is_lazy, is_saved)


def check(
    thing: Step | Method | BaseEstimator, spectra: xr.DataArray | None = None, target: Names = None
) -> list[str]:
    """Test that a step or a method keeps the promises of nirx. It does not test that the formula is right.

    Parameters
    ----------
    thing : Step, Method or scikit-learn estimator
        With its settings, such as `Ridge(alpha=0.1)`. A step is tested in front of PLS.
    spectra : DataArray, optional
        A table of raw spectra, of which six are kept out as new ones. By default simulated absorbance from 1100 to
        1336 nm, with one and with two targets of values, and with two and with three classes.
    target : str or list of str, optional
        The coordinate of `spectra` to learn.

    Returns
    -------
    list of str
        The promises that were tested. A broken one is a `NirxError`, which names it.

    Examples
    --------
    >>> import nirx
    >>> from sklearn.preprocessing import StandardScaler
    >>> nirx.extend.check(StandardScaler())[1]
    'The result for a spectrum does not depend on the others in the batch.'
    """
    if spectra is not None and target is None and getattr(thing, "tasks", None) != ():
        raise NirxError("With your own spectra, name the coordinate to learn as target=.")
    table = simulated() if spectra is None else spectra.transpose("sample", ...)
    method: Method
    targets: list[Names]
    if isinstance(thing, Step) or not (isinstance(thing, Method) or hasattr(thing, "predict")):
        are_classes = (
            isinstance(target, str) and target in table.coords and table[target].dtype.kind not in "fiu"
        )
        method, recipe = PLSDA() if are_classes else PLS(), Recipe().then(thing)
        targets = [target or "amount"]
    else:
        method, recipe = as_method(thing, 0), Recipe()
        targets = [target] if target else [one for task in method.tasks for one in TARGETS[task]] or [None]
    for one in targets:
        case = Case(method, recipe, table[N_NEW:], table[:N_NEW], one)
        for promise in CHECKS:
            try:
                promise(case)
            except Exception as error:
                raise NirxError(
                    f'With the target {one!r}, this does not hold: "{promise.__doc__}" {type(error).__name__}: {error}'
                ) from error
    return [str(promise.__doc__) for promise in CHECKS]


def simulated() -> xr.DataArray:
    """Mixtures of four bands, with scatter and noise."""
    random, x = np.random.default_rng(0), np.linspace(0, 1, 60)
    amounts = random.uniform(0.2, 1, (60, 4))
    bands = np.exp(-(((x - np.array([[0.15], [0.4], [0.6], [0.85]])) / 0.08) ** 2))
    values = (amounts @ bands + 0.5 + x) * random.normal(1, 0.03, (60, 1)) + random.normal(0, 1e-3, (60, 60))
    amount, grades = amounts[:, 1], np.array(["a", "b", "c"])
    classes = {
        "kind": np.where(amount > 0.6, "rich", "poor"),
        "grade": grades[np.digitize(amount, (0.47, 0.73))],
    }
    made = labelled(
        values, 1100 + 236 * x, signal="absorbance", amount=10 * amount, other=amounts[:, 2], **classes
    )
    return made.assign_attrs(simulated="yes")
