"""The parts of docstrings that many callables share, and the decorator that puts them in.

It runs at every import, so it keeps to string methods: `inspect` and `re` would take milliseconds.
"""

from functools import cache
from inspect import CO_VARARGS, CO_VARKEYWORDS
from operator import attrgetter

SECTIONS = ("Parameters", "Returns", "Yields", "Attributes", "References", "Examples")

SHARED = """
Parameters
----------
target : str, list of str or array-like
    The reference values or classes: a coordinate's name, several names, or a value for each spectrum.
    Labelled values are matched by sample. Rows that have none are left out.
cv : int, {"loo", "venetian", "blocks"}, splitter or None
    The folds: a number of shuffled ones, one specimen at a time, every tenth specimen, ten blocks in the
    order of `time` (for a process), or a splitter such as `nirx.MonteCarlo()` or scikit-learn's. None skips
    cross-validation, and the intervals with it; what has to choose a setting then refuses.
recipe : Recipe, optional
    Preprocessing to do first, such as `nirx.Recipe().snv()`. Any folds fit the steps that learn again.
group : str or None
    The coordinate whose rows stay on one side of a split or fold, such as "batch". Replicates and
    identical spectra do so too. None parts them, which makes errors look too small.
seed : int
    Seeds the random draws, such as the shuffling of folds. The same seed gives the same result.
task : {"regression", "classification"}, optional
    Whether the target is values or classes. Needed if it is up to 12 distinct whole numbers.
positive : str or number, optional
    Of two classes, the one that is coded +1 and that sensitivity is about. By default the later in sorted order.
decision : {"lda", "largest"}
    How responses become a class. "lda" is a linear discriminant with equal priors, which does not lose a
    rare or a middle class. "largest" cuts at 0, or takes the largest response.
target_transform : {"log", "sqrt"}, optional
    For a skewed, positive target: fit its logarithm or root. Predictions, errors and intervals are in the
    original units, and the intervals stay above 0.
n_components : int, optional
    The rank. By default cross-validation chooses it, by `rule`.
max_components : int
    The highest rank to try.
rule : {"parsimonious", "min"}
    Take the smallest rank whose held-out error is not significantly above the least, or that of the least.
n_jobs : int, optional
    The number of processes, as in joblib: -1 is one for each core. By default all runs in this one.
spectra : xarray.DataArray
    Spectra that are raw, or have been through all or the first of the model's steps.
path : str or path-like
    The file to write. One that exists is replaced only when the new one is complete.
"""

OF_A_MODEL = """
Parameters
----------
target : str, list of str or array-like, optional
    The reference values, if they are not in the coordinate that the model was fitted to.
test : xarray.DataArray
    Spectra with reference values, of specimens that the model has not learned from.
lab_error : float or dict, optional
    The SD of one laboratory determination, or a dict with one for each target; SEP may be twice that.
    By default it comes from a coordinate such as `fat_lab_error`, if there is one.

Examples
--------
>>> import nirx
>>> cal, test = nirx.datasets.load("tecator").nir.split("duplex")
>>> model = cal.nir.snv().nir.pls("fat", cv=5)
"""

A_SPLITTER = """
Parameters
----------
stratify : str, optional
    As the `cv=` of a nirx model, a coordinate to spread evenly over the folds. Classes are so without it.
X : xarray.DataArray, pandas.DataFrame or array-like
    A spectrum a row. Labelled ones bring their specimens.
y : array-like, optional
    The reference values or classes. Classes are stratified.
groups : array-like, optional
    The specimen or batch of each row, to keep together.

Examples
--------
>>> import nirx
>>> meat = nirx.datasets.load("tecator")[:40]
"""

A_MESSAGE = """
Parameters
----------
cause : str
    What is wrong. It is kept as the attribute `cause`.
*remedies : Remedy
    What settles it. They are kept as `remedies`.
"""


@cache
def sections(text: str) -> dict[str, str]:
    """The sections of a numpydoc docstring by their headings. What comes before the first is under ""."""
    margin = text[len(text.rstrip(" ")) :]  # that of the closing quotes, before Python 3.13
    first, *rest = text.replace(f"\n{margin}", "\n").split("\n---")
    found, name = {}, ""
    for part in rest:
        body, _, heading = first.rpartition("\n")
        found[name], name, first = body.strip(), heading, part.lstrip("-")
    return found | {name: first.strip()}


@cache
def parameters(section: str) -> dict[str, str]:
    """Each entry by its name."""
    entries = (entry.replace("\0", "\n ") for entry in section.replace("\n ", "\0").splitlines() if entry)
    return {entry.split(maxsplit=1)[0].lstrip("*"): entry for entry in entries}


def names_of(thing: object) -> list[str]:
    """The parameters in the order of the signature."""
    code = attrgetter("__init__.__code__" if isinstance(thing, type) else "__code__")(thing)
    names, n_named = list(code.co_varnames), code.co_argcount + code.co_kwonlyargcount
    if code.co_flags & CO_VARARGS:
        names.insert(code.co_argcount, names.pop(n_named))
    return names[: n_named + (code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)).bit_count()]


class Documented:
    """A decorator that completes a docstring.

    A parameter that the docstring leaves out is explained as in the text `common`, or as in the callable
    `like`, or as in `SHARED`. Other sections of `common` start those of the docstring.
    """

    def __init__(self, common: str = "", like: object = None) -> None:
        self.common = sections(common)
        borrowed = sections(like.__doc__ or "") if like else {}
        self.known: dict[str, str] = {}
        for source in (sections(SHARED), borrowed, self.common):
            self.known |= parameters(source.get("Parameters", ""))

    def __call__[T](self, thing: T) -> T:
        if not thing.__doc__:  # python -OO
            return thing
        own = dict(sections(thing.__doc__))
        given = parameters(own.get("Parameters", ""))
        known = self.known | given
        summary, parts = own.pop(""), dict.fromkeys(SECTIONS, "") | own
        parts |= {name: f"{text}\n{own.get(name, '')}".strip() for name, text in self.common.items()}
        parts["Parameters"] = "\n".join(known[name] for name in names_of(thing) if name in known)
        headed = (f"{name}\n{'-' * len(name)}\n{text}" for name, text in parts.items() if text)
        thing.__doc__ = "\n\n".join([summary, *headed]) + "\n"
        return thing


documented = Documented()
of_a_model = Documented(OF_A_MODEL)
a_splitter = Documented(A_SPLITTER)
a_message = Documented(A_MESSAGE)
