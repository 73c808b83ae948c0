"""The paper's protocol: a search for the best PLS in OPUS, then PLS against networks in MATLAB."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import product

import pandas as pd
import xarray as xr

from nirx import NirxError, Recipe, williams
from nirx.simulate import Spectrometer, check_count
from nirx.studies import inputs
from nirx.studies.report import Report
from nirx.studies.rice_texture import design, overview, paper, routes
from nirx.studies.rice_texture.routes import ON_CALIBRATION, ON_TEST
from nirx.studies.tables import progress, source_of, spread_of, statistics, table_of

LEAST_SPECIMENS = 15  # in a sample group of Table 3
HEADLINES = (("kdml", "hardness"), ("other", "toughness"))  # of the OPUS route
BEST_SPLIT, BEST_PRETREATMENT = "Kennard-Stone", "smoothing + SNV"

type Sets = dict[tuple[str, str], tuple[xr.DataArray, xr.DataArray]]  # for each target and split


def run(
    spectra: xr.DataArray | None = None,
    seed: int = 0,
    *,
    target: str | Sequence[str] | None = None,
    group: str | None = "auto",
    by: str | None = None,
    ranges: inputs.Ranges | None = None,
    regions: routes.Regions = None,
    test_size: float = paper.TEST_SIZE,
    repeatability: Mapping[str, float] | None = None,
    hidden: Sequence[Sequence[int]] = paper.HIDDEN,
    restarts: int = paper.RESTARTS,
    full: bool = False,
    spectrometer: Spectrometer | None = None,
) -> Report:
    """Follow the paper: a search for the best PLS, as in OPUS, then PLS against networks, as in MATLAB.

    Parameters
    ----------
    spectra : xarray.DataArray, optional
        A table with reference values. By default, simulated rice.
    seed : int
        Of the simulation, the folds and the networks.
    target : str or list of str, optional
        The coordinates to predict; by default the four textures.
    group : str or None
        The coordinate whose rows stay together. The paper's splits part the spectra of a specimen, as None
        does. "auto" is None for the simulated stand-in and "specimen" for any other spectra.
    by : str, optional
        The coordinate that gives the sample groups of Tables 1 and 3; by default the one named "group".
    ranges : list of (low, high), optional
        The bands to work in.
    regions : list of (low, high) or int, optional
        The bands, or the number of equal parts, that the search combines.
    test_size : float
        The share that the four splits of the MATLAB route test on.
    repeatability : dict, optional
        The laboratory's, for each target. It gives the highest R² that can be reached.
    hidden : list of tuple of int
        The layers of each size of network, such as `[(5, 10), (10, 10)]`.
    restarts : int
        How often each size is trained.
    full : bool
        Train networks for every target, split and pretreatment, not only for the first target and two splits
        and pretreatments.
    spectrometer : Spectrometer, optional
        Scans the simulated rice in place of the paper's. Not with `spectra`.

    Returns
    -------
    Report
        `report["Table 1"]` is a table and `report.plot("Figure 1")` a figure; it also has `models` and `notes`.
        The published results stand beside them only for the simulated stand-in with the paper's settings.

    References
    ----------
    Foods 12 (2023) 4516.

    Examples
    --------
    >>> from nirx.studies import rice_texture
    >>> report = rice_texture.run(target="hardness", hidden=[(5, 10)], restarts=2)  # doctest: +SKIP
    >>> report["Best network"]["simulated", "hidden"].tolist()  # doctest: +SKIP
    ['5, 10']
    """
    inputs.check_source(spectra, spectrometer)
    check_networks(hidden, restarts)
    is_own = spectra is None
    scans = design.simulate(seed, spectrometer=spectrometer, average=False) if spectra is None else spectra
    scans = inputs.as_table(scans)
    spectra = overview.mean_of_scans(scans)
    stands_in = inputs.stands_in(spectra, paper.CITATION, 188)
    if group == "auto":
        group = None if is_own or stands_in else "specimen"
    if repeatability is None and (is_own or stands_in):
        repeatability = {name: error for name, (_, _, error) in design.REFERENCE.items()}
    settings = (group, by or "group", ranges, regions, test_size, tuple(hidden), restarts)
    usual = (None, "group", None, None, paper.TEST_SIZE, paper.HIDDEN, paper.RESTARTS)
    is_comparable = stands_in and settings == usual
    report = Report("PLS against neural networks", paper.CITATION, source_of(spectra), is_comparable)
    if group is None:
        report.notes.append(
            "As the paper describes its splits, the spectra of one specimen can fall on both sides, so the "
            "figures may be too good. group='specimen' keeps them together."
        )
    targets = inputs.numeric_targets(spectra, target, paper.TARGETS)
    by = inputs.reported_by(spectra, by, "group")
    spectra = inputs.cut(spectra, ranges)
    overview.add_spectra(report, spectra, by)
    overview.add_scan_precision(report, inputs.cut(scans, ranges), by)
    overview.add_ceilings(report, spectra, targets, repeatability)

    add_opus(report, sample_groups(report, spectra, by), targets, regions, group, seed)
    sets = {
        (name, split): spectra.nir.split(method, test_size, name, group=group, seed=seed)
        for name, (split, method) in product(targets, paper.SPLITS.items())
    }
    report.add_table("Table 2", "the sets of the MATLAB route", set_statistics(sets, 0, "target", "split"))
    recipes = pretreatments(report, spectra)
    add_pls(report, sets, recipes, group, seed)
    if not full:
        sets = {key: sets[key] for key in product(targets[:1], paper.NETWORK_SPLITS)}
        recipes = {name: recipes[name] for name in paper.NETWORK_PRETREATMENTS}
        report.notes.append(
            f"Networks ran for {targets[0]}, with two splits and pretreatments. full=True runs all."
        )
    add_networks(report, sets, recipes, hidden, restarts, group, seed)
    add_summary(report)
    return report


def spread(seeds: Iterable[int] = range(10)) -> pd.DataFrame:
    """The r² of the paper's headline models, over new simulations of the whole study."""
    hardness = ("hardness", BEST_SPLIT)
    best = paper.NETWORK_RANGES["highest r²"][(*hardness, BEST_PRETREATMENT)]
    names = [f"OPUS, {target} of {samples}" for samples, target in HEADLINES]
    names += ["best PLS, hardness", "network chosen on calibration", "network chosen on the test set"]
    published = [*paper.TABLE_3["r²"][list(HEADLINES)], paper.PLS_RANGES["highest r²"][hardness], best, best]
    index = pd.Index(names, name="model")

    def figures(seed: int) -> pd.Series:
        spectra, found = design.simulate(seed), []
        for samples, target in HEADLINES:
            cal, test = opus_split(spectra[spectra["group"] == samples], target, None)
            found.append(routes.opus(cal, test, target, None, None, seed)[1]["r²"])
        cal, test = spectra.nir.split(paper.SPLITS[BEST_SPLIT], paper.TEST_SIZE, group=None)
        models = (routes.pls(cal, "hardness", recipe, None, seed) for recipe in paper.PRETREATMENTS.values())
        found.append(max(routes.evaluate(model, test, None).r2 for model in models))
        recipe = paper.PRETREATMENTS[BEST_PRETREATMENT]
        sizes = (
            routes.train(cal, "hardness", recipe, size, paper.RESTARTS, None, seed) for size in paper.HIDDEN
        )
        networks = routes.best_of(
            pd.concat(routes.restart_scores(one, cal, test, "hardness") for one in sizes)
        )
        return pd.Series([*found, networks[ON_CALIBRATION], networks[ON_TEST]], index)

    return spread_of(figures, seeds, pd.Series(published, index, name="r²"))


def sample_groups(report: Report, spectra: xr.DataArray, by: str | None) -> dict[str, xr.DataArray]:
    if by is None:
        report.notes.append("Tables 1 and 3 have no sample groups. Name a coordinate with by=.")
        return {"all": spectra}
    labels = inputs.column(spectra, by, "by").dropna().astype(str).reindex(range(len(spectra)))
    groups: Mapping[str, Sequence[str]] = {label: [label] for label in labels.dropna().unique()}
    if set(groups) == set(paper.GROUPS["all"]):
        groups = paper.GROUPS
    parts = {name: spectra[labels.isin(members).to_numpy()] for name, members in groups.items()}
    unit = "specimen" if "specimen" in spectra.coords else "sample"
    if small := [name for name, part in parts.items() if len(set(part[unit].values)) < LEAST_SPECIMENS]:
        report.notes.append(
            f"Tables 1 and 3 leave out {small}, which have under {LEAST_SPECIMENS} specimens."
        )
    return {name: part for name, part in parts.items() if name not in small} | {"all": spectra}


def pretreatments(report: Report, spectra: xr.DataArray) -> dict[str, Recipe]:
    """The paper's ten, less any that these spectra do not allow, such as dividing by a mean of zero."""
    recipes = paper.pretreatments(inputs.filter_width(spectra, paper.WINDOW))
    for name in [name for name in recipes if name not in paper.NETWORK_PRETREATMENTS]:
        try:
            recipes[name].apply(spectra)
        except NirxError as error:
            del recipes[name]
            report.notes.append(f"The pretreatment {name!r} is left out. {error}")
    return recipes


def opus_split(spectra: xr.DataArray, target: str, group: str | None) -> tuple[xr.DataArray, xr.DataArray]:
    return spectra.nir.split("sorted", paper.OPUS_TEST_SIZE, target, group=group)


def set_statistics(sets: Sets, target_place: int, *levels: str) -> pd.DataFrame:
    rows = {
        (*key, name): statistics(part, key[target_place])
        for key, parts in sets.items()
        for name, part in zip(("calibration", "prediction"), parts)
    }
    return table_of(rows, *levels, "set")


def add_opus(
    report: Report,
    groups: dict[str, xr.DataArray],
    targets: list[str],
    regions: routes.Regions,
    group: str | None,
    seed: int,
) -> None:
    sets = {
        (name, target): opus_split(groups[name], target, group) for name, target in product(groups, targets)
    }
    rows = {}
    for key, (cal, test) in progress(sets.items(), "OPUS route"):
        report.models["OPUS", *key], rows[key] = routes.opus(cal, test, key[1], regions, group, seed)
    report.add_table("Table 1", "the sets of the OPUS route", set_statistics(sets, 1, "samples", "target"))
    table = table_of(rows, "samples", "target")
    report.add_table("Table 3", "the best PLS of each search", table, paper.TABLE_3)
    report.notes.append("Searches and ranks were decided by cross-validation on the calibration set.")


def add_pls(report: Report, sets: Sets, recipes: dict[str, Recipe], group: str | None, seed: int) -> None:
    rows = {}
    for ((target, split), (cal, test)), name in progress(product(sets.items(), recipes), "PLS"):
        model = routes.pls(cal, target, recipes[name], group, seed)
        rows[target, split, name] = {"rank": model.n_components} | routes.figures_of(model, test, group)
    table = table_of(rows, "target", "split", "pretreatment")
    report.add_table("PLS", "the MATLAB route", table)
    report.add_table("PLS ranges", "r² over the pretreatments", ends(table["r²"]), paper.PLS_RANGES)


def ends(scores: pd.Series) -> pd.DataFrame:
    """The lowest and the highest over the last level."""
    rows = scores.groupby(level=scores.index.names[:-1], sort=False)
    return pd.DataFrame({"lowest r²": rows.min(), "highest r²": rows.max()})


def check_networks(hidden: Sequence[Sequence[int]], restarts: int) -> None:
    """The networks are trained last, so a refusal from them would come after all the other work."""
    is_nested = isinstance(hidden, list | tuple) and all(isinstance(h, list | tuple) for h in hidden)
    if not is_nested or not hidden:
        raise NirxError(
            f"hidden={hidden!r} is no list of networks. Give the layers of each, such as [(5, 10), (10, 10)]."
        )
    check_count("restarts", restarts, "networks")
    check_count("The number of networks in hidden", len(hidden), "network sizes")
    for layers in hidden:
        check_count("The number of hidden layers", len(layers), "hidden layers")
        for units in layers:
            check_count("Each hidden layer", units, "hidden units")


def add_networks(
    report: Report,
    sets: Sets,
    recipes: dict[str, Recipe],
    hidden: Sequence[Sequence[int]],
    restarts: int,
    group: str | None,
    seed: int,
) -> None:
    rows, layers = {}, {}
    runs = product(sets.items(), recipes, hidden)
    for ((target, split), (cal, test)), name, size in progress(runs, "Networks"):
        networks = routes.train(cal, target, recipes[name], size, restarts, group, seed)
        layers[label := ", ".join(map(str, size))] = size
        rows[target, split, name, label] = routes.best_of(routes.restart_scores(networks, cal, test, target))
    levels = ("target", "split", "pretreatment", "hidden")
    table = table_of(rows, *levels)
    report.add_table("Networks", f"the best of {restarts} of each size", table)
    caption = "r² over the sizes, chosen on calibration"
    report.add_table("Network ranges", caption, ends(table[ON_CALIBRATION]), paper.NETWORK_RANGES)

    best, panels = {}, []
    fits = table["R² cal"].xs((BEST_SPLIT, BEST_PRETREATMENT), level=("split", "pretreatment"))
    for target, label in fits.groupby(level="target", sort=False).idxmax():
        cal, test = sets[target, BEST_SPLIT]
        recipe = recipes[BEST_PRETREATMENT]
        model = routes.train(cal, target, recipe, layers[label], restarts, group, seed, "best")
        report.models["network", target] = model
        found = routes.figures_of(model, test, group)
        verdicts = {
            "by r²": williams(found["r²"]),
            "by RPD": williams(rpd=found["RPD"], kind="functionality"),
        }
        best[target, BEST_SPLIT, BEST_PRETREATMENT] = {"hidden": label} | found | verdicts
        evaluation = routes.evaluate(model, test, group)
        panels.append(partial(evaluation.plot, "predicted", title="The best network"))
    table, published = table_of(best, *levels[:3]), paper.BEST_NETWORK.reset_index("hidden")
    report.add_table("Best network", "of all sizes, chosen on calibration", table, published)
    report.add_figure("Predictions", "the best network on its test set", panels)


def add_summary(report: Report) -> None:
    def gathered(opus: pd.DataFrame, pls: pd.DataFrame, network: pd.DataFrame) -> pd.DataFrame:
        models = {
            "OPUS search, all samples": opus["r²"].xs("all"),
            f"best PLS, {BEST_SPLIT}": pls["highest r²"].xs(BEST_SPLIT, level="split"),
            f"best network, {BEST_SPLIT}": network["r²"].groupby(level="target", sort=False).first(),
        }
        return pd.concat(models, names=["model"]).to_frame("r²")

    ours = gathered(*(report[name][report.source] for name in ("Table 3", "PLS ranges", "Best network")))
    theirs = gathered(paper.TABLE_3, paper.PLS_RANGES, paper.BEST_NETWORK)
    report.add_table("Summary", "r² on the test sets; the best PLS is the highest there", ours, theirs)
