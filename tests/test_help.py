"""What Shift+Tab shows. The examples themselves run as doctests."""

import inspect
import subprocess
import sys

import nirx
from nirx import estimators
from nirx.accessor import Accessor
from nirx.core.docs import Documented, documented, parameters, sections
from nirx.core.results import Result
from nirx.selection.bands import Bands

ESTIMATOR_METHODS = (
    *("fit", "transform", "predict", "predict_proba", "decision_function", "score"),
    *("get_feature_names_out", "split", "get_n_splits"),
)
# Machinery that the manual does not show; and `to_dataframe`, which like a property needs only a line.
NOT_WALKED = {
    *("of", "summary", "facts", "headline", "headlines", "to_dataframe"),
    *("labels", "outcomes", "counts", "of_values", "of_classes", "share", "figure", "class_figure"),
}


def family(cls):
    return [cls, *(member for child in cls.__subclasses__() for member in family(child))]


def public():
    for name in nirx.__all__:
        if callable(thing := getattr(nirx, name)):
            yield name, thing
    yield from (
        (f"extend.{thing.__name__}", thing)
        for thing in (nirx.extend.register, nirx.extend.check, nirx.extend.Assessment)
    )
    for name in estimators.__all__:
        yield f"estimators.{name}", (cls := getattr(estimators, name))
        yield from ((f"{name}.{own}", getattr(cls, own)) for own in ESTIMATOR_METHODS if hasattr(cls, own))
    for cls in (Accessor, nirx.Recipe, Bands, *family(Result)):
        if cls.__module__.startswith("nirx.") and not cls.__module__.startswith("nirx.studies"):
            for name, method in inspect.getmembers(cls, inspect.isfunction):
                if not name.startswith("_") and name not in NOT_WALKED:
                    yield f"{cls.__name__}.{name}", method


def faults(thing):
    parts = sections(inspect.getdoc(thing) or "")
    signature = inspect.signature(thing.__init__ if inspect.isclass(thing) else thing)
    wanted = [name for name in signature.parameters if name != "self"]
    entries = [entry for entry in parameters(parts.get("Parameters", "")).values() if "\n" in entry]
    heads = ", ".join(entry.splitlines()[0].partition(" :")[0] for entry in entries)
    if (described := heads.replace("*", "").replace(",", " ").split()) != wanted:
        yield f"describes {described}, and takes {wanted}"
    if ">>> import nirx" not in parts.get("Examples", ""):
        yield "has no example that imports nirx"
    gives = not inspect.isclass(thing) and signature.return_annotation not in (None, "None")
    if gives and not {"Returns", "Yields"} & set(parts):
        yield "does not say what it returns"


def test_every_public_callable_describes_its_parameters_and_has_an_example():
    found = dict(public())
    assert {"Accessor.pls", "Recipe.snv", "LatentModel.predict", "PLSDA.predict_proba"} <= set(found)
    assert not [f"{name} {fault}" for name, thing in found.items() for fault in faults(thing)]


def test_a_docstrings_own_words_come_before_borrowed_and_shared_ones():
    @documented
    def verb(width, *bands, cv=10, seed=0, **options):
        """Do it.

        Parameters
        ----------
        **options
            Others.
        seed : int
            The verb's.
        *bands
            Ranges.
        width : int
            The verb's.
        """

    @Documented(like=verb)
    def other(seed, width, cv):
        """Do it too.

        Parameters
        ----------
        width : int
            Its own.
        """

    first, second = (parameters(sections(one.__doc__)["Parameters"]) for one in (verb, other))
    assert list(first) == ["width", "bands", "cv", "seed", "options"]
    assert list(second.values())[:2] == ["seed : int\n    The verb's.", "width : int\n    Its own."]
    assert "venetian" in second["cv"]


def test_nirx_imports_without_docstrings():
    code = "import nirx; assert nirx.Recipe.snv.__doc__ is None; nirx.Recipe().snv()"
    subprocess.run([sys.executable, "-OO", "-c", code], check=True)
