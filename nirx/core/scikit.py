"""scikit-learn's objects inside records. They are saved by skops, and only trusted types are built again."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from inspect import signature
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED

import numpy as np

from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.records import frozen, record, stored
from nirx.numerics.arrays import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

TRUSTED = {"numpy.dtype", "collections.OrderedDict"}  # beside those that skops trusts; users add theirs
# Their functions could be made to do anything, so only the scores of channels and of searches count.
SCORES = re.compile(
    r"sklearn\.(feature_selection\._(univariate_selection|mutual_info)|metrics\._(regression|classification|ranking))"
)
NOT_FOR_MODELS = re.compile(r"__|test|externals|datasets|_build|experimental")
RECENT: dict[bytes, BaseEstimator] = {}  # what this process has put into the history of spectra
MOST_RECENT = 64
CLASS = "the class"


def installed_version() -> str:
    return version("scikit-learn")


@frozen
class Estimator:
    estimator: BaseEstimator
    is_fitted: bool = True

    def as_record(self) -> StoredEstimator:
        return self.dumped

    @cached_property
    def dumped(self) -> StoredEstimator:
        import skops.io

        with failure_of(self.estimator, "be saved"):
            data = skops.io.dumps(
                self.estimator if self.is_fitted else blueprint(self.estimator), compression=ZIP_DEFLATED
            )
        if hasattr(self.estimator, "transform"):
            RECENT[data] = self.estimator
            if len(RECENT) > MOST_RECENT:
                del RECENT[next(iter(RECENT))]
        return StoredEstimator(installed_version(), np.frombuffer(data, np.uint8))


@record("scikit_learn")
class StoredEstimator:
    version: str
    skops: Array = stored("byte")

    def check_trust(self) -> list[str]:
        """The types in it that skops would not build unasked."""
        import skops.io

        names = skops.io.get_untrusted_types(data=self.skops.tobytes())
        if strangers := [name for name in names if name not in TRUSTED and not is_scikit_learns(name)]:
            raise NirxError(
                f"It needs {listing(strangers)}, which is not among the types of scikit-learn and NumPy.",
                Remedy(
                    "If you trust that, import it and register it, wherever the file is opened,",
                    verb="nirx.extend.register",
                ),
                *[Remedy("In place of a lambda, write a named function")]
                * any("<" in name for name in strangers),
            )
        return names

    @cached_property
    def estimator(self) -> BaseEstimator:
        import skops.io
        from sklearn.exceptions import InconsistentVersionWarning

        if (data := self.skops.tobytes()) in RECENT:
            return RECENT[data]
        trusted = self.check_trust()
        with warnings.catch_warnings(), failure_of(f"What scikit-learn {self.version} saved", "be loaded"):
            warnings.simplefilter("ignore", InconsistentVersionWarning)  # its predictions are checked instead
            return built(skops.io.loads(data, trusted))


def blueprint(value: Any) -> object:
    """An unfitted estimator as its class and the settings that were changed, which another version can build too."""
    if type(value) in (list, tuple):
        return type(value)(map(blueprint, value))
    if isinstance(value, type) or not hasattr(value, "__sklearn_tags__"):
        return value
    defaults = {name: repr(one.default) for name, one in signature(type(value)).parameters.items()}
    changed = {
        name: item for name, item in value.get_params(deep=False).items() if repr(item) != defaults.get(name)
    }
    return {CLASS: type(value)} | {name: blueprint(item) for name, item in changed.items()}


def built(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(built, value))
    if not isinstance(value, dict) or CLASS not in value:
        return value
    from sklearn.base import BaseEstimator

    if not (isinstance(value[CLASS], type) and issubclass(value[CLASS], BaseEstimator)):
        raise TypeError(f"{value[CLASS]} is no estimator")
    return value[CLASS](**{name: built(item) for name, item in value.items() if name != CLASS})


def is_scikit_learns(name: str) -> bool:
    """Whether scikit-learn itself defines that class or score, and does not just import it."""
    module, _, last = name.rpartition(".")
    if not module.startswith("sklearn.") or NOT_FOR_MODELS.search(module):
        return False
    try:
        found = getattr(import_module(module), last)
    except (ImportError, AttributeError):
        return True  # of another version: there is nothing to run
    return getattr(found, "__module__", None) == module and (
        isinstance(found, type) or bool(SCORES.fullmatch(module))
    )


def own_copy(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """Unfitted, and with the seed wherever it has none."""
    from sklearn.base import clone

    if type(estimator).__module__.startswith("nirx."):
        raise NirxError(
            f"{estimator!r} is nirx's own, wrapped for scikit-learn. Use its verb of da.nir instead."
        )
    with failure_of(estimator, "be copied"):
        settings = (copy := clone(estimator)).get_params()
    if "FrozenEstimator" in {type(part).__name__ for part in (copy, *settings.values())}:
        raise NirxError(
            "Folds cannot fit a FrozenEstimator again, so their error would be too good. Give it unfitted."
        )
    unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    return copy.set_params(**dict.fromkeys(unseeded, seed))


def described(estimator: BaseEstimator) -> str:
    """In full, on one line."""
    text = " ".join(estimator.__repr__(N_CHAR_MAX=10**6).split())
    return re.sub(r"<function (\w+) at \w+>", r"\1", text)


@contextmanager
def failure_of(subject: object, action: str) -> Iterator[None]:
    try:
        yield
    except NirxError:
        raise
    except Exception as error:
        raise NirxError(
            f"{subject} could not {action}: {str(error).strip().rstrip('.')}.", Remedy("See its manual")
        ) from error
