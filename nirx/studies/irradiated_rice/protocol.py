"""The paper's protocol: PLS in each region, against LS-SVM on the bands that ICA points to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from nirx import NirxError, Recipe
from nirx.simulate import Spectrometer, scan_all
from nirx.studies import inputs
from nirx.studies.irradiated_rice import design, paper
from nirx.studies.report import MOST_DRAWN, Report
from nirx.studies.tables import SIMULATED, show_bands, source_of, spread_of, statistics, table_of

if TYPE_CHECKING:
    from nirx.methods import LatentModel, LSSVMModel
    from nirx.models.evaluation import Evaluation

PLS, LSSVM = "PLS", "bands + LS-SVM"
PUBLISHED = pd.concat({PLS: paper.TABLE_2, LSSVM: paper.TABLE_3}, names=["model"])[["r", "RMSEP"]]

type ByRegion[T] = T | Mapping[str, T] | None  # one for all regions, or one for each
type Sets = dict[str, tuple[xr.DataArray, xr.DataArray]]  # calibration and prediction, in each region


def run(
    spectra: ByRegion[xr.DataArray] = None,
    seed: int = 0,
    *,
    target: str | Sequence[str] | None = None,
    group: str | None = "specimen",
    by: str | None = None,
    ranges: ByRegion[inputs.Ranges] = None,
    test_size: float = paper.TEST_SIZE,
    window: int = paper.WINDOW,
    n_ica: int = paper.N_ICA,
    height: float = paper.PEAK_HEIGHT,
    spectrometer: ByRegion[Spectrometer] = None,
) -> Report:
    """Follow the paper: PLS in each region, against LS-SVM on the bands that ICA points to.

    Parameters
    ----------
    spectra : xarray.DataArray or dict, optional
        One table, or a dict with the same samples in several regions. By default, simulated flours.
    seed : int
        Of the simulation, the split, ICA and the folds.
    target : str or list of str, optional
        The coordinates to predict; by default starch and protein.
    group : str or None
        The coordinate whose rows stay together, in the split and in folds.
    by : str, optional
        The coordinate that stratifies the split and parts Table 4; by default the dose.
    ranges : list of (low, high) or dict, optional
        The bands to work in, or a dict of them by region.
    test_size : float
        The share of the prediction set.
    window : int
        The channels of the smoothing filter.
    n_ica : int
        The number of independent components.
    height : float
        A band is as wide as its peak is at this share of its height.
    spectrometer : Spectrometer or dict, optional
        One, or a dict of them by region, to scan the simulated flours with. Not with `spectra`.

    Returns
    -------
    Report
        `report["Table 1"]` is a table and `report.plot("Figure 1")` a figure; it also has `models` and `notes`.
        The published results stand beside them only for the simulated stand-in with the paper's settings.

    References
    ----------
    Shao, Cen, He and Liu, Food Chemistry 126 (2011) 1856.

    Examples
    --------
    >>> from nirx.studies import irradiated_rice
    >>> report = irradiated_rice.run(seed=0)  # doctest: +SKIP
    >>> report["Summary"]["simulated"].columns.tolist()  # doctest: +SKIP
    ['r', 'RMSEP']
    """
    regions = regions_of(spectra, seed, spectrometer)
    first = next(iter(regions.values()))
    settings = (group, by or "dose", ranges, test_size, window, n_ica, height)
    usual = ("specimen", "dose", None, paper.TEST_SIZE, paper.WINDOW, paper.N_ICA, paper.PEAK_HEIGHT)
    is_comparable = settings == usual and all(
        inputs.stands_in(one, paper.CITATION, 320) for one in regions.values()
    )
    title = "PLS against LS-SVM on the bands of ICA"
    report = Report(title, paper.CITATION, source_of(*regions.values()), is_comparable)
    targets, by = inputs.numeric_targets(first, target, paper.TARGETS), inputs.reported_by(first, by, "dose")
    regions = within(regions, ranges)

    parts = first.nir.split("random", test_size, stratify=by, group=group, seed=seed)
    cal, test = (part["sample"].values for part in parts)
    sets = {name: (one.sel(sample=cal), one.sel(sample=test)) for name, one in regions.items()}
    recipe = Recipe().savgol(window).msc()
    named = dict(zip(("calibration", "prediction", "all"), (*parts, first)))
    rows = {(name, part): statistics(named[part], name) for name, part in product(targets, named)}
    report.add_table("Table 1", "the reference values", table_of(rows, "target", "set"), paper.TABLE_1)

    add_spectra(report, regions, by)
    add_pls(report, sets, targets, recipe, group)
    bands = add_bands(report, sets, recipe, n_ica, height, seed)
    recipes = {name: recipe.select_bands(own) for name, own in bands.items()}
    add_lssvm(report, sets, targets, recipes, group, by, seed)
    tables = {PLS: report["Table 2"][report.source], LSSVM: report["Table 3"][report.source]}
    summary = pd.concat(tables, names=["model"])[["r", "RMSEP"]]
    report.add_table("Summary", "each model on the prediction set", summary, PUBLISHED)
    return report


def spread(seeds: Iterable[int] = range(10)) -> pd.DataFrame:
    """The r of each model on the prediction set, over new simulations of the whole study."""
    return spread_of(lambda seed: run(seed=seed)["Summary"][SIMULATED, "r"], seeds, PUBLISHED["r"])


def split(spectra: xr.DataArray, seed: int = 0) -> tuple[xr.DataArray, xr.DataArray]:
    """The calibration and the prediction set, with the paper's settings."""
    by = inputs.reported_by(spectra, None, "dose")
    return spectra.nir.split("random", paper.TEST_SIZE, stratify=by, seed=seed)


def pls(
    cal: xr.DataArray, target: str, recipe: Recipe = paper.RECIPE, group: str | None = "specimen"
) -> LatentModel:
    """Leave-one-out PLS with the rank of the lowest PRESS."""
    return cal.nir.pls(target, None, paper.MAX_COMPONENTS, "loo", rule="min", recipe=recipe, group=group)


def grid_search(
    cal: xr.DataArray, target: str, recipe: Recipe, group: str | None = "specimen", seed: int = 0
) -> tuple[LSSVMModel, LSSVMModel]:
    """The best LS-SVM of the paper's coarse grid, and the best of a fine grid between its neighbours."""
    search = partial(
        cal.nir.lssvm, target, cv=paper.FOLDS, task="regression", recipe=recipe, group=group, seed=seed
    )
    coarse = search(paper.GAMMAS, paper.SIGMA2S)
    return coarse, search(around(paper.GAMMAS, coarse.gamma), around(paper.SIGMA2S, coarse.sigma2))


def around(grid: np.ndarray, best: float) -> np.ndarray:
    place = int(np.abs(grid - best).argmin())
    return np.geomspace(grid[max(place - 1, 0)], grid[min(place + 1, len(grid) - 1)], paper.GRID_POINTS)


def regions_of(spectra: object, seed: int, spectrometer: ByRegion[Spectrometer]) -> dict[str, xr.DataArray]:
    inputs.check_source(spectra, spectrometer)
    if spectrometer is not None:
        named = spectrometer if isinstance(spectrometer, Mapping) else {"spectra": spectrometer}
        flours = design.specimens(seed)
        spectra = {name: scan_all(one, flours, repeats=2, average=True) for name, one in named.items()}
    elif spectra is None:
        spectra = design.simulate(seed)
    given = spectra if isinstance(spectra, Mapping) and spectra else {"spectra": spectra}
    regions = {str(name): inputs.as_table(one) for name, one in given.items()}
    if len({frozenset(one["sample"].values) for one in regions.values()}) > 1:
        raise NirxError(
            f"The regions {list(regions)} have different samples, so one split cannot serve them all. "
            "Keep the samples that they share, or run each region by itself."
        )
    return regions


def within(regions: dict[str, xr.DataArray], ranges: ByRegion[inputs.Ranges]) -> dict[str, xr.DataArray]:
    named = ranges if isinstance(ranges, Mapping) else dict.fromkeys(regions, ranges)
    if unknown := [name for name in named if name not in regions]:
        raise NirxError(f"ranges= names {unknown}, but the regions are {list(regions)}. Use those names.")
    return {name: inputs.cut(one, named.get(name)) for name, one in regions.items()}


def figures_of(evaluation: Evaluation) -> dict[str, float]:
    names = {"r": "r", "RMSEP": "rmsep", "bias": "bias", "slope": "slope", "offset": "offset"}
    return {label: getattr(evaluation, name) for label, name in names.items()}


def add_spectra(report: Report, regions: dict[str, xr.DataArray], by: str | None) -> None:
    (name, first), *others = regions.items()
    derivative = first.nir.savgol(inputs.filter_width(first, 11), deriv=2)
    look = {"color": by, "max_spectra": MOST_DRAWN}
    labels = {"title": f"Second derivative, {name}", "ylabel": "Second derivative"}
    report.add_figure("Figure 1", "the second derivative", [partial(derivative.nir.plot, **labels, **look)])
    panels = [partial(one.nir.plot, title=f"Raw, {name}", **look) for name, one in others or regions.items()]
    report.add_figure("Figure 2", "the spectra", panels)


def add_pls(report: Report, sets: Sets, targets: list[str], recipe: Recipe, group: str | None) -> None:
    rows = {}
    for target, (region, (cal, test)) in product(targets, sets.items()):
        model = report.models[PLS, target, region] = pls(cal, target, recipe, group)
        fit = {"rank": model.n_components, "r cal": model.calibration.r, "RMSEC": model.rmsec}
        rows[target, region] = fit | figures_of(model.evaluate(test))
        if model.n_components == paper.MAX_COMPONENTS:
            report.notes.append(f"PLS for {target} ({region}) took the highest rank that was tried.")
    report.add_table("Table 2", "PLS", table_of(rows, "target", "region"), paper.TABLE_2)


def add_bands(
    report: Report, sets: Sets, recipe: Recipe, n_ica: int, height: float, seed: int
) -> dict[str, list[tuple[float, float]]]:
    bands, panels = {}, []
    for region, (cal, _) in sets.items():
        ica = cal.nir.ica(n_ica, seed, recipe=recipe)
        bands[region] = ica.bands(height=height)
        panels.append(partial(ica.plot, bands=bands[region], title=f"Components, {region}"))
        if not ica.converged:
            report.notes.append(f"FastICA did not settle ({region}), so its bands depend on the seed.")
    ours = {region: {"bands": show_bands(own)} for region, own in bands.items()}
    theirs = {paper.REGIONS[name]: {"bands": show_bands(own)} for name, own in paper.BANDS.items()}
    report.add_table("Bands", "the sensitive bands", table_of(ours, "region"), table_of(theirs, "region"))
    report.add_figure("Figure 3", "the independent components and their bands", panels)
    return bands


def add_lssvm(
    report: Report,
    sets: Sets,
    targets: list[str],
    recipes: dict[str, Recipe],
    group: str | None,
    by: str | None,
    seed: int,
) -> None:
    rows, parted, grids, predictions = {}, {}, [], []
    for target, (region, (cal, test)) in product(targets, sets.items()):
        if paper.REGIONS.get(target) in set(sets) - {region}:
            continue  # the paper gives this target to another region
        coarse, model = grid_search(cal, target, recipes[region], group, seed)
        report.models[LSSVM, target, region] = model
        settings = {"gamma": model.gamma, "sigma2": model.sigma2}
        rows[target, region] = settings | figures_of(model.evaluate(test))
        evaluation = model.evaluate(test, by=by)
        parted[target, region] = evaluation.to_dataframe()[["n", "r", "rmsep", "bias"]]
        for name, searched in (("Coarse", coarse), ("Fine", model)):
            grids.append(partial(searched.plot, "surface", title=f"{name} grid, {target}"))
        predictions.append(partial(evaluation.plot, "predicted", title=f"LS-SVM, {region}"))
        if model.gamma in paper.GAMMAS[[0, -1]] or model.sigma2 in paper.SIGMA2S[[0, -1]]:
            report.notes.append(
                f"The best LS-SVM for {target} ({region}) lies on the edge of the paper's grid."
            )
    report.add_table("Table 3", "LS-SVM on the bands", table_of(rows, "target", "region"), paper.TABLE_3)
    report.add_figure("Grid", "the search for gamma and sigma2", grids)
    report.add_figure("Predictions", "LS-SVM on the prediction set", predictions)
    if by is None:
        report.notes.append("Table 4 is left out, as there is no dose. Name another coordinate with by=.")
    else:
        table = pd.concat(parted, names=["target", "region"]).rename(columns={"rmsep": "RMSEP"})
        report.add_table("Table 4", f"LS-SVM by {by}", table, paper.TABLE_4)
