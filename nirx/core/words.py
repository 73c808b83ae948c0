"""Steps and folds in plain words, for readers who know no Python.

Their calls also stand in texts that models have saved, such as the log, so it is text that is translated.
"""

import ast
import re
from dataclasses import replace

from nirx.core.results import Summary

# What each call is; the words for its settings; and the setting that an argument without a name gives.
CALLS = {
    "savgol": "Savitzky-Golay filter",
    "snv": "standard normal variate",
    "msc": "multiplicative scatter correction",
    "emsc": "extended multiplicative scatter correction",
    "detrend": "polynomial trend removed",
    "remove_offset": "offset removed",
    "normalize": "normalised",
    "center": "mean spectrum subtracted",
    "baseline": "baseline removed",
    "select_bands": "bands kept",
    "resample": "resampled",
    "to_wavenumber": "axis converted to wavenumbers",
    "to_wavelength": "axis converted to wavelengths",
    "to_absorbance": "converted to absorbance",
    "ica": "bands chosen by independent components",
    "ipls": "bands chosen by interval PLS",
    "moving_window": "bands chosen by a moving window",
    "regions": "bands chosen among regions",
    "standardise": "standardised to the first instrument",
    "KFold": "shuffled folds",
    "VenetianBlinds": "venetian blinds",
    "ContiguousBlocks": "contiguous blocks",
    "LeaveOneOut": "one specimen left out at a time",
    "MonteCarlo": "repeated random splits",
    "Split": "a single split",
}
SETTINGS = {"deriv": "derivative", "n_splits": "number", "test_size": "held out"}
SETTINGS |= {"n_components": "components", "max_components": "most components", "stratify": "stratified by"}
UNNAMED = {"savgol": "window", "KFold": "number", "MonteCarlo": "number"}
CONSTANTS = {"None": "none", "Ellipsis": "given", "True": "yes", "False": "no"}
OF_CALLS = ("pretreatment", "preprocessing")  # columns of tables
ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
ONE = rf"(?:{'|'.join(CALLS)}|then){ARGUMENTS}"
CHAIN = re.compile(rf"(?<![\w'])(?:Recipe\(\)\.)?{ONE}(?:\.{ONE})*")


def plain(text: str) -> str:
    """The text, with each chain of nirx's calls in words.

    >>> plain("after savgol(15, deriv=2).snv()")
    'after Savitzky-Golay filter (window 15, derivative 2), then standard normal variate'
    >>> plain("select_bands((850, 928), (970, 1048))")
    'bands kept (850 to 928, 970 to 1048)'
    """
    text = text.replace("model.nested", "nested cross-validation")
    return CHAIN.sub(lambda chain: ", then ".join(map(plain_call, re.findall(ONE, chain[0]))), text)


def plain_summary(summary: Summary) -> Summary:
    def said(value: object, name: str = "") -> object:
        if not isinstance(value, str):
            return value
        return plain_call(value) if name == "estimator" else plain(value)

    facts = {name: said(value, name) for name, value in summary.facts.items()}
    table = summary.table
    if table is not None:
        table = table.apply(lambda column: column.map(said) if column.name in OF_CALLS else column)
    return replace(summary, facts=facts, table=table, notes=tuple(map(plain, summary.notes)))


def plain_call(code: str) -> str:
    """Any one call, also of another library."""
    try:
        call = ast.parse(code, mode="eval").body
    except SyntaxError:
        return code
    return worded(call)


def worded(node: ast.expr) -> str:
    match node:
        case ast.Call(ast.Name("then"), [step]):
            return worded(step)
        case ast.Call(ast.Name(name), arguments, keywords):
            given = [f"{UNNAMED.get(name, '')} {worded(one)}".strip() for one in arguments]
            given += [
                f"{SETTINGS.get(str(one.arg), str(one.arg).replace('_', ' '))} {worded(one.value)}"
                for one in keywords
            ]
            return CALLS.get(name, name) + f" ({', '.join(given)})" * bool(given)
        case ast.Tuple([ast.Constant(int() | float() as low), ast.Constant(int() | float() as high)]):
            return f"{low} to {high}"
        case ast.Tuple(parts) | ast.List(parts):
            return ", ".join(map(worded, parts))
        case ast.Constant(value):
            return CONSTANTS.get(repr(value), str(value))
    return ast.unparse(node)
