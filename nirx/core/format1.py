"""Format 1 in today's terms. It named private classes and their fields, and kept all arrays end to end.

This module builds records by their names in format 2, so it does not change when a class does.
"""

import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from nirx.core.records import build, contents, name_of
from nirx.numerics.arrays import Array

type Fields = dict[str, Any]

NAMES = {
    "Axis": "axis", "Chain": "recipe", "Reference": "reference", "Choice": "choice", "Chosen": "chosen_bands",
    "SNV": "snv", "MSC": "msc", "EMSC": "emsc", "Detrend": "detrend", "RemoveOffset": "remove_offset",
    "Normalize": "normalize", "Center": "center", "SavGol": "savgol", "Baseline": "baseline",
    "SelectBands": "select_bands", "Resample": "resample", "ToWavenumber": "to_wavenumber",
    "ToWavelength": "to_wavelength", "ToAbsorbance": "to_absorbance", "SelectWindows": "moving_window",
    "SelectIntervals": "ipls", "SelectIndependent": "ica", "SelectRegions": "regions",
    "Standardise": "standardise", "Standards": "standards", "Transfer": "transfer",
    "KFold": "k_fold", "VenetianBlinds": "venetian_blinds", "LeaveOneOut": "leave_one_out",
    "MonteCarlo": "monte_carlo", "Split": "split",
    "PLS": "pls", "PLSDA": "plsda", "PCR": "pcr", "PCA": "pca", "LSSVM": "lssvm", "ANN": "ann", "SIMCA": "simca",
    "Optimize": "optimize", "Calibrate": "calibrate", "EachTarget": "each_target",
    "Space": "components", "ClassModel": "class_model", "Target": "target", "Origin": "origin",
    "Limits": "limits", "Rule": "discriminant",
}  # fmt: skip
FIELDS = {
    "Space": {"tt": "score_squares", "total": "total_squares"},
    "Choice": {"chain": "recipe", "prints": "fingerprints", "scheme": "splitter"},
    "Transfer": {"chain": "recipe"},
}


def chain(stored: Fields, numbers: Array) -> Any:
    """The history of spectra."""
    return converted(stored["chain"], np.split(numbers, np.cumsum(stored["sizes"], dtype=int)))


def checksum(pools: Mapping[str, Array]) -> int:
    return zlib.crc32(
        b"".join(pools[name].tobytes() for name in ("structure", "reals", "integers") if name in pools)
    )


def saved(pools: dict[str, Array]) -> Any:
    """A model or a transfer."""
    structure, arrays = json.loads(pools["structure"].tobytes()), []
    for name, size in structure["arrays"]:
        array, pools[name] = np.split(pools[name], [size])
        arrays.append(array)
    return converted(structure["tree"], arrays)


def converted(tree: Any, arrays: list[Array]) -> Any:
    match tree:
        case list():
            return tuple(converted(item, arrays) for item in tree)
        case {"dict": items}:
            return {key: converted(item, arrays) for key, item in items.items()}
        case {"array": position, "shape": shape, "dtype": dtype}:
            return arrays[position].astype(dtype, copy=False).reshape(shape)
        case {"items": items, "shape": shape, "dtype": dtype}:
            return np.array(items, dtype=dtype).reshape(shape)
        case {"dataset": variables}:
            return xr.Dataset(converted(variables, arrays))
        case {"record": name, "fields": parts}:
            old = {FIELDS.get(name, {}).get(key, key): converted(item, arrays) for key, item in parts.items()}
            return CHANGES[name](old) if name in CHANGES else build(NAMES.get(name, name), old)
    return tree


def held_out(old: Fields) -> Any:
    assessed = old.pop("assessed")
    return build(
        "held_out", old | {"response": assessed[:, :-2], "t2": assessed[:, -2], "q": assessed[:, -1]}
    )


def saved_folds(old: Fields) -> Any:
    sizes = {f"n_{name}": np.array([len(rows) for rows in old[name]]) for name in ("tests", "outs")}
    return build("saved_folds", old | sizes | {name: np.concatenate(old[name]) for name in ("tests", "outs")})


def apart(name: str, *drop: str) -> Callable[[Fields], tuple[Any, Any]]:
    """For a predictor that held its own space for outliers: the two side by side."""

    def change(old: Fields) -> tuple[Any, Any]:
        space = old.pop("space")
        own = {key: value for key, value in old.items() if key not in drop}
        return build(name, own | ({"mean": contents(space)["x_mean"]} if name == "networks" else {})), space

    return change


def predictor_and_space(old: Any) -> tuple[Any, Any]:
    if name_of(old) == "components" and contents(old)["y_mean"].size:
        return build("linear", contents(old)), None
    return old if isinstance(old, tuple) else (old, None)


def fit(old: Fields) -> Any:
    predictor, space = predictor_and_space(old["predictor"])
    renamed = {"predictor": predictor, "outliers": space, "fingerprints": old.pop("seen")}
    renamed["decision"] = old.pop("rule", None)
    if name_of(predictor) == "average":  # its members counted alike
        used = old["search"]["used"]
        renamed["search"] = old["search"].assign(weight=used / used.sum())
    return build("fit", old | renamed)


def member(old: Fields) -> Any:
    return build("member", {"recipe": old["chain"], "predictor": predictor_and_space(old["predictor"])[0]})


def without_false_intervals(limits: Any, transfer: Any, log: tuple[str, ...]) -> Any:
    """Intervals did not allow for a transfer. They hold only if check specimens set them afterwards."""
    if transfer is None or " adjusted on " in log[-1]:
        return limits
    if any("held_out" in contents(step) for step in contents(transfer)["steps"]):
        return limits
    return build("limits", contents(limits) | {"half_width": None})


def model(old: Fields) -> Any:
    training, fitted, correction = old["training"], contents(old["fit"]), old["correction"]
    recipe, samples = contents(training["chain"]), training["samples"]
    given = recipe.get("steps", ())
    calibration = {
        "axis": training["chain"].axes[training["start"]],
        "n_steps_done": training["start"],
        "n_steps_given": len(given),
        "origin": training["origin"],
        "metadata": samples["columns"],
        "specimen": samples["specimens"],
        "group": samples["groups"],
        "fingerprints": training["seen"],
        "final_fingerprints": fitted.get("fingerprints"),
        "spectra": training["source"],
    }
    folds = {name: fitted.get(name) for name in ("held_out", "curves", "search")}
    groups = {
        "method": old["method"],
        "target": training["target"],
        "recipe": build("recipe", recipe | {"steps": given + fitted.get("steps", ())}),
        "limits": without_false_intervals(old["known_limits"], old["before"], old["log"]),
        "folds": build("folds", folds | {"splitter": old["scheme"], "nested": old["known_nested"]}),
        "calibration": build("calibration", calibration),
        "adjustment": None
        if correction is None
        else build("line", dict(zip(("offset", "slope"), correction))),
        "transfer": old["before"],
        "log": old["log"],
    }
    return build("model", groups | {name: fitted.get(name) for name in ("predictor", "outliers", "decision")})


CHANGES: dict[str, Callable[[Fields], Any]] = {
    "HeldOut": held_out,
    "SavedFolds": saved_folds,
    "Machine": apart("kernel_machine"),
    "Networks": apart("networks"),
    "Apart": lambda old: apart("each_target_fit", "chains")(
        old | {"axis": contents(old["chains"][0])["axis"]}
    ),
    "ClassModels": lambda old: build("class_models", {"members": old["members"]}),
    "Average": lambda old: build("average", {"members": old["members"], "outliers": old["space"]}),
    "Member": member,
    "Fit": fit,
    "Samples": dict,
    "Training": dict,
    **dict.fromkeys(("LatentModel", "PCAModel", "LSSVMModel", "NetworkModel", "SimcaModel"), model),
    **dict.fromkeys(("AveragedModel", "ApartModel"), model),
}
