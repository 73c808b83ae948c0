"""What is needed to write a step or a method. See the manual's page "Your own steps and methods"."""

from collections.abc import Callable
from dataclasses import field
from typing import dataclass_transform, overload

from nirx.core.axes import Axis
from nirx.core.errors import NirxError
from nirx.core.records import USERS, record, stored
from nirx.core.scikit import TRUSTED
from nirx.core.steps import Step
from nirx.extend.checks import check
from nirx.models.assessment import Assessment, Predictor
from nirx.models.folds import Folds
from nirx.models.method import Method

__all__ = ["Assessment", "Axis", "Folds", "Method", "Predictor", "Step", "check", "register", "stored"]


@overload
def register[T](thing: T, /, *, name: str | None = None) -> T: ...
@overload
def register[T](*, name: str) -> Callable[[T], T]: ...
@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field, stored))
def register(thing: object = None, /, *, name: str | None = None) -> object:
    """Let nirx use a class of yours, save it, and load it again.

    A step, a method or a predictor becomes a frozen dataclass, whose annotated fields are what a file holds of it.
    Any other class or function is trusted inside the scikit-learn objects that a file holds.

    Parameters
    ----------
    thing : class or function
        Usually the class below the decorator.
    name : str, optional
        What files call a step, method or predictor; by default the name of its class. Two classes cannot share one.

    Returns
    -------
    class or function
        The same one.

    Examples
    --------
    >>> import nirx
    >>> @nirx.extend.register
    ... class Power(nirx.extend.Step):
    ...     exponent: float = 2
    ...
    ...     def apply(self, X, axis):
    ...         return X**self.exponent
    >>> nirx.Recipe().then(Power(3)).snv()
    Recipe().then(Power(exponent=3)).snv()
    """
    if thing is None:
        return lambda later: register(later, name=name)
    if not hasattr(thing, "__name__") or not callable(thing):
        raise NirxError(f"register takes a class or a function, not {thing!r:.80}. Give a name as name=.")
    if not (isinstance(thing, type) and (issubclass(thing, Step | Method) or hasattr(thing, "assess"))):
        TRUSTED.add(f"{thing.__module__}.{thing.__name__}")
        return thing
    if (
        "__init__" in vars(thing)
        and "__dataclass_fields__" not in vars(thing)
        and Predictor not in thing.__bases__
    ):
        raise NirxError(
            f"{thing.__name__} needs no __init__. List its fields with their types, as in `alpha: float = 1`."
        )
    if issubclass(thing, Step) and {"fit", "transform"} & set(vars(thing)):
        raise NirxError(
            "A step has learn(X, y, axis) and apply(X, axis) in place of fit and transform. Rename them."
        )
    return record(USERS + (name or thing.__name__))(thing)
