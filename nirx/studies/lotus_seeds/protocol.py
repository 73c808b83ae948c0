"""The paper's protocol: PLS-DA on the full spectrum, against PLS-DA on the best moving windows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from nirx import MonteCarlo, Recipe
from nirx.simulate import Spectrometer, check_amount
from nirx.studies import inputs
from nirx.studies.lotus_seeds import design, paper
from nirx.studies.report import MOST_DRAWN, Report
from nirx.studies.tables import SIMULATED, show_bands, source_of, spread_of, table_of

if TYPE_CHECKING:
    from holoviews.core import Dimensioned

    from nirx.methods import LatentModel
    from nirx.selection.bands import Bands
    from nirx.selection.windows import MovingWindow

FULL, WINDOWS = "full spectrum", "moving window"
BY_LIMIT, BY_FOLDS = "the limit", "cross-validation"
DRAWN = ((FULL, "second derivative"), (WINDOWS, "SNV"))  # in the paper's Figure 4


def run(
    spectra: xr.DataArray | None = None,
    seed: int = 0,
    *,
    target: str = paper.TARGET,
    positive: str | float | None = None,
    group: str | None = "specimen",
    ranges: inputs.Ranges | None = None,
    split: str = paper.SPLIT,
    test_size: float | Mapping[str, float] | None = None,
    width: int = paper.WIDTH,
    threshold: float | None = paper.THRESHOLD,
    outlier_limit: float = paper.OUTLIER_LIMIT,
    spectrometer: Spectrometer | None = None,
) -> Report:
    """Follow the paper: PLS-DA on the full spectrum, against PLS-DA on the best moving windows.

    Parameters
    ----------
    spectra : xarray.DataArray, optional
        A table with classes. By default, simulated kernels.
    seed : int
        Of the simulation, the splits and the projections for outlyingness.
    target : str
        The coordinate with the classes.
    positive : str or number, optional
        Of two classes, the one that sensitivity counts; by default "regular", if that is one.
    group : str or None
        The coordinate whose rows stay together, in the split and in folds.
    ranges : list of (low, high), optional
        The bands to work in; by default 4000-9000 cm-1 if the axis covers that, and else all of it.
    split : str
        "duplex_pairs" as the paper words it, Snee's "duplex", or any other method of `da.nir.split`.
    test_size : float, int or dict, optional
        As `da.nir.split` takes it. By default the paper's counts, or for other data a third of each class.
    width : int
        The channels in a window.
    threshold : float or None
        The RMSE that a window must stay below. If none does, if there are more than two classes, or with
        None, cross-validation on the training set picks the windows.
    outlier_limit : float
        Outlyingness above this is counted. Nothing is removed.
    spectrometer : Spectrometer, optional
        Scans the simulated kernels in place of the paper's. Not with `spectra`.

    Returns
    -------
    Report
        `report["Table 1"]` is a table and `report.plot("Figure 1")` a figure; it also has `models` and `notes`.
        The published results stand beside them only for the simulated stand-in with the paper's settings.

    References
    ----------
    Journal of Analytical Methods in Chemistry (2015), article 345352.

    Examples
    --------
    >>> from nirx.studies import lotus_seeds
    >>> report = lotus_seeds.run(seed=0)  # doctest: +SKIP
    >>> report.models["moving window", "SNV"].classes.tolist()  # doctest: +SKIP
    ['dampened', 'regular']
    """
    inputs.check_source(spectra, spectrometer)
    check_amount("outlier_limit", outlier_limit)
    check_amount("threshold", 0 if threshold is None else threshold)
    spectra = design.simulate(seed, spectrometer=spectrometer) if spectra is None else spectra
    spectra = inputs.as_table(spectra)
    classes = inputs.column(spectra, target, "target")
    if positive is None and classes.nunique() == 2 and paper.POSITIVE in set(classes):
        positive = paper.POSITIVE
    settings = (target, positive, group, ranges, split, test_size, width, threshold)
    usual = (paper.TARGET, paper.POSITIVE, "specimen", None, paper.SPLIT, None, paper.WIDTH, paper.THRESHOLD)
    is_comparable = settings == usual and inputs.stands_in(spectra, paper.CITATION, 285)
    title = "PLS-DA with and without moving windows"
    report = Report(title, paper.CITATION, source_of(spectra), is_comparable)
    if ranges is None and not covers_range(spectra):
        report.notes.append("The whole axis is used, as it does not cover 4000-9000 cm-1. ranges= cuts it.")
    if classes.nunique() > 2 and threshold is not None:
        report.notes.append(
            "The limit on the RMSE is for two classes, so cross-validation picked the windows."
        )
        threshold = None

    spectra = in_range(spectra) if ranges is None else inputs.cut(spectra, ranges)
    cal, test = duplex(spectra, target, split, test_size, group, seed)
    recipes = pretreatments(spectra)
    add_models(report, cal, test, target, positive, recipes, group, width, threshold, seed)
    add_samples(report, spectra, test, target, outlier_limit, seed)
    add_spectra(report, spectra, target, recipes)
    return report


def spread(seeds: Iterable[int] = range(10)) -> pd.DataFrame:
    """The accuracy of each model on the test set, over new simulations of the whole study."""
    published = paper.TABLE_1["accuracy"]
    return spread_of(lambda seed: run(seed=seed)["Table 1"][SIMULATED, "accuracy"], seeds, published)


def covers_range(spectra: xr.DataArray) -> bool:
    if "wavenumber" not in spectra.dims:
        return False
    (low, high), axis = paper.RANGE, spectra["wavenumber"].values
    return bool(axis.min() <= 1.01 * low and axis.max() >= 0.99 * high)


def in_range(spectra: xr.DataArray) -> xr.DataArray:
    return inputs.cut(spectra, paper.RANGE if covers_range(spectra) else None)


def pretreatments(spectra: xr.DataArray) -> dict[str, Recipe]:
    widths = (paper.SMOOTHING_WINDOW, paper.DERIVATIVE_WINDOW)
    return paper.pretreatments(*(inputs.filter_width(spectra, width) for width in widths))


def duplex(
    spectra: xr.DataArray,
    target: str,
    method: str = paper.SPLIT,
    test_size: float | Mapping[str, float] | None = None,
    group: str | None = "specimen",
    seed: int = 0,
) -> tuple[xr.DataArray, xr.DataArray]:
    """The training and the test set, split class by class."""
    if test_size is None:
        counts = inputs.column(spectra, target, "target").value_counts().to_dict()
        is_design = counts == {kind: sum(own.values()) for kind, own in design.COUNTS.items()}
        test_size = paper.TEST_SIZE if is_design and group in ("specimen", None) else 1 / 3
    return spectra.nir.split(method, test_size, stratify=target, group=group, seed=seed)


def plsda(
    cal: xr.DataArray,
    target: str,
    recipe: Recipe,
    seed: int = 0,
    positive: str | float | None = None,
    group: str | None = "specimen",
) -> LatentModel:
    """PLS-DA with the smallest rank that more components do not clearly improve, over Monte Carlo splits."""
    splits = MonteCarlo(paper.N_SPLITS, paper.LEFT_OUT, seed)
    options = {"positive": positive, "decision": "largest", "recipe": recipe, "group": group}
    return cal.nir.plsda(target, None, paper.MAX_COMPONENTS, splits, **options)


def least_rmse(windows: MovingWindow) -> float:
    return float(windows.rmse.sel(component=paper.WINDOW_COMPONENTS).min())


def pick_bands(windows: MovingWindow, threshold: float | None = paper.THRESHOLD) -> tuple[Bands, str]:
    """The bands of the windows below the threshold, or else of those that folds pick; and which it was.

    As in the paper, they are chosen once, before the folds.
    """
    if threshold is not None and least_rmse(windows) < threshold:
        return windows.bands(threshold, paper.WINDOW_COMPONENTS).fixed(), BY_LIMIT
    return windows.bands(n_components=paper.WINDOW_COMPONENTS).fixed(), BY_FOLDS


def add_models(
    report: Report,
    cal: xr.DataArray,
    test: xr.DataArray,
    target: str,
    positive: str | float | None,
    recipes: dict[str, Recipe],
    group: str | None,
    width: int,
    threshold: float | None,
    seed: int,
) -> None:
    candidates, found = {(FULL, name): recipe for name, recipe in recipes.items()}, {}
    for name, recipe in recipes.items():
        windows = cal.nir.moving_window(
            target, width, min(width, 5), task="classification", recipe=recipe, group=group, seed=seed
        )
        bands, rule = pick_bands(windows, threshold)
        candidates[WINDOWS, name] = recipe.select_bands(bands)
        found[name] = {"least RMSE": least_rmse(windows), "picked by": rule, "bands": show_bands(bands)}
        if (WINDOWS, name) in DRAWN:
            panel = partial(windows.plot, bands=bands)
            report.add_figure("Figure 3", f"the RMSE of each window, {name}", [panel])
    if threshold is not None and (failed := [name for name in found if found[name]["picked by"] == BY_FOLDS]):
        report.notes.append(
            f"No window has an RMSE below {threshold:g} ({', '.join(failed)}). There, unlike in the paper, "
            "cross-validation on the training set picked the windows."
        )

    rows, panels = {}, []
    for key, recipe in candidates.items():
        model = report.models[key] = plsda(cal, target, recipe, seed, positive, group)
        evaluation = model.evaluate(test)
        shares = evaluation.to_dataframe().filter(["sensitivity", "specificity", "accuracy"]).iloc[0]
        rows[key] = {"channels": model.loadings.shape[1], "rank": model.n_components} | shares.to_dict()
        rows[key] |= dict(zip(("95% from", "95% to"), evaluation.interval()))
        if key in DRAWN:
            panels.append(partial(evaluation.plot, "response", title=", ".join(key).replace("second", "2nd")))
    table = table_of(rows, "model", "pretreatment")
    summary = table[["accuracy", "95% from", "95% to"]]
    report.add_table("Summary", "accuracy on the test set", summary, paper.TABLE_1[["accuracy"]])
    report.add_table("Table 1", "the models on the test set", table, paper.TABLE_1)
    theirs = table_of({name: {"bands": show_bands(own)} for name, own in paper.BANDS.items()}, "pretreatment")
    report.add_table("Windows", "the intervals of Table 1", table_of(found, "pretreatment"), theirs)
    report.add_figure("Figure 4", "the predicted responses", panels)
    if "sensitivity" not in table:
        report.notes.append("Sensitivity and specificity are left out, as there are more than two classes.")


def add_samples(
    report: Report, spectra: xr.DataArray, test: xr.DataArray, target: str, limit: float, seed: int
) -> None:
    classes = inputs.column(spectra, target, "target")
    in_test = pd.Series(spectra["sample"].isin(test["sample"].values).values)
    table = pd.DataFrame({"training": ~in_test, "test": in_test}).groupby(classes, sort=False).sum()
    if classes.value_counts(dropna=False).min() < 5:
        report.notes.append("Outlyingness is left out, as a class has fewer than five spectra.")
    else:
        outlyingness = spectra.nir.outlyingness(paper.N_PROJECTIONS, seed, by=target, limit=limit)
        flags = pd.Series(outlyingness["outlier"].values)
        table[f"outlyingness above {limit:g}"] = flags.groupby(classes).sum()
    report.add_table("Samples", "the spectra of each class; no outlier is removed", table, paper.SAMPLES)


def add_spectra(report: Report, spectra: xr.DataArray, target: str, recipes: dict[str, Recipe]) -> None:
    pca = spectra.nir.pca(2, cv=None)
    shares = [
        pd.DataFrame({"variance": [share]}, ["two components"])
        for share in (float(pca.explained_variance.sum()), paper.TWO_COMPONENTS)
    ]
    report.add_table("PCA", "the share of the raw spectra's variance", *shares)
    color = spectra[target].astype(str)

    def panel(name: str, **options: object) -> Dimensioned:
        labels = {"title": name[0].upper() + name[1:], "max_spectra": MOST_DRAWN}
        return recipes[name].apply(spectra).nir.plot(color=color, **labels | options)

    raw, *treated = (partial(panel, name) for name in recipes)
    scores = partial(pca.plot, "scores", color=color)
    report.add_figure("Figure 1", "the raw spectra and their principal components", [raw, scores])
    report.add_figure("Figure 2", "the preprocessed spectra", treated)
