"""The views of a model, and the overview made of four of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import singledispatch, wraps

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.errors import NirxError, check_choice, listing
from nirx.core.rows import Rows
from nirx.methods import SimcaModel
from nirx.models.apart import ApartModel
from nirx.models.components import ComponentModel, LinearModel
from nirx.models.evaluation import Evaluation
from nirx.models.facts import suspects_at_hand
from nirx.models.model import Model, inside
from nirx.models.transferred import limits_for
from nirx.numerics.arrays import Array
from nirx.plots import arrays, evaluations, marks
from nirx.plots.charts import Chart
from nirx.plots.colors import ORANGE, Color, Coloring, Columns
from nirx.plots.dispatch import Drawing, draws, pick
from nirx.plots.spectra import Ranges, identity, spectra
from nirx.sampling.table import table

# The overview is the first three of these that a model has, and the influence plot.
PREFERRED = (
    *(
        "rmsecv",
        "surface",
        "search",
        "leaderboard",
        "predicted",
        "confusion",
        "relevance",
        "distances",
        "coefficients",
        "response",
    ),
    *("influence", "residuals", "scores", "loadings", "variance", "vip", "reference", "spectra"),
)


@draws(Model)
def any_model(model: Model, kind: str | None = None, **options: object) -> list[Chart]:
    if isinstance(model, ApartModel):  # each target has a model of its own
        return any_model(model[str(options.pop("target", None) or model.targets[0])], kind, **options)
    views = views_of(model)
    if kind is None and len(model.targets) > 1 and options.get("target") is None:
        options["target"] = model.targets[0] if "predicted" in views else None
    if kind in ("scores", "spectra") and kind not in views and not has_spectra(model):
        raise NirxError(
            f"This model was saved without its calibration spectra, so it has no {kind}. "
            f"Choose one of {listing(views, most=30)}."
        )
    return pick(model, views, kind, overview(views), options)


def rank(name: str) -> int:
    return PREFERRED.index(name)


def overview(views: dict[str, Drawing]) -> list[str]:
    ranked = sorted((name for name in views if name != "influence"), key=rank)
    return [*ranked[:3], "influence"] if "influence" in views else ranked[:4]


def has_spectra(model: Model) -> bool:
    return inside(model).training.source is not None


def has_held_out(model: Model) -> bool:
    """Whether the rows behind the limits were saved, or can be computed."""
    fitted = inside(model)
    kept = fitted.fit.held_out is not None and not fitted.method.needs_nesting
    return has_spectra(model) or fitted.has_nested or kept


def fairest(model: Model) -> Evaluation:
    """The most honest predictions at hand for the calibration spectra. Its title says which they are."""
    fitted = inside(model)
    if fitted.scheme is None:
        return model.calibration
    is_nested = fitted.method.needs_nesting or (fitted.method.searches and fitted.has_nested)
    return model.nested if is_nested else model.cv


def with_suspects(model: Model) -> Evaluation:
    """The fairest predictions, with the variable `suspect` if there are any."""
    evaluation = fairest(model)
    if (found := suspects_at_hand(model)) is None or not len(table := found[0]):
        return evaluation
    predictions = evaluation.predictions
    labels = pd.Index(predictions["sample"].values)
    masks = np.column_stack([labels.isin(table.index[table["target"] == name]) for name in model.targets])
    marked = predictions["predicted"].copy(data=masks.reshape(predictions["predicted"].shape))
    return replace(evaluation, predictions=predictions.assign(suspect=marked.variable))


def of_evaluation(view: Drawing, evaluation: Callable[[Model], Evaluation] = with_suspects) -> Drawing:
    @wraps(view)
    def of_model(model: Model, **options: object) -> list[Chart]:
        return view(evaluation(model), **options)

    return of_model


@singledispatch
def views_of(model: Model) -> dict[str, Drawing]:
    """The views that apply to a model. A kind of model adds its own by registering here."""
    return common_views(model)


def common_views(model: Model) -> dict[str, Drawing]:
    views: dict[str, Drawing] = {}
    if model.targets and has_held_out(model):
        own = ("predicted", "residuals") if model.classes is None else ("confusion", "response")
        views = {name: of_evaluation(getattr(evaluations, name)) for name in own}
    views |= {"influence": influence} if has_held_out(model) else {}
    views |= {"reference": reference} if model.targets else {}
    return views | ({"spectra": preprocessed} if has_spectra(model) else {})


@views_of.register
def component_views(model: ComponentModel) -> dict[str, Drawing]:
    views: dict[str, Drawing] = {"scores": scores} if has_spectra(model) else {}
    return common_views(model) | views | {"loadings": loadings, "variance": variance}


@views_of.register
def latent_views(model: LinearModel) -> dict[str, Drawing]:
    curve = (
        {}
        if inside(model).fit.curves is None
        else {"rmsecv": of_evaluation(evaluations.rank_curve, lambda m: m.cv)}
    )
    return curve | component_views(model) | {"coefficients": coefficients, "vip": vip}


@views_of.register
def simca_views(model: SimcaModel) -> dict[str, Drawing]:
    return ({"distances": distances} if has_held_out(model) else {}) | common_views(model)


def distances(
    model: SimcaModel, classes: ArrayLike | None = None, color: Color = None, test: xr.DataArray | None = None
) -> list[Chart]:
    """Coomans' plot: the held-out distances to two classes. A class accepts what lies below 1."""
    labels, held_out = list(model.n_components), inside(model).held_out
    chosen = labels[:2] if classes is None else [str(label) for label in np.ravel(classes)]
    if len(chosen) not in (1, 2) or not set(chosen) <= set(labels):
        raise NirxError(f"classes={classes!r} must be one or two of {listing(labels, most=20)}.")
    columns = inside(model).training.samples.take(held_out.rows).columns
    places = [labels.index(label) for label in chosen]
    found = 1 - held_out.response[:, places]
    x, y = found[:, 0], found[:, -1]
    names, is_pair = (f"Distance to {chosen[0]}", f"Distance to {chosen[-1]}"), len(chosen) == 2
    if not is_pair:
        x, names = np.arange(1, len(y) + 1), ("Sample number", names[1])
    layers = marks.points(x, y, names, identity(columns), coloring_of(model, color, columns))
    title = "Distances: accepted below 1"
    if test is not None:
        new = model.distances(as_table(test)).compute()
        far = new.values[:, places]
        at = far[:, 0] if is_pair else len(y) + np.arange(1, len(far) + 1)
        layers += new_points(at, far[:, -1], names, new)
        title = f"Distances: {(new.values <= 1).any(axis=1).sum()} of {len(far)} new ones accepted"
    layers += [marks.rule(1), marks.rule(1, vertical=True)][: len(chosen)]
    return [Chart(title, *names, layers, {"logx": is_pair, "logy": True})]


def as_table(test: xr.DataArray) -> xr.DataArray:
    """New spectra along `sample`, even if there is one."""
    return table(test if Rows(test).dims else test.expand_dims("sample")).spectra


def new_points(x: Array, y: Array, names: tuple[str, str], found: xr.DataArray) -> list[hv.Element]:
    return marks.standing_out(x, y, names, identity(arrays.columns_of(found)), "new", "triangle")


def coloring_of(model: Model, color: Color, columns: Columns) -> Coloring | None:
    """By the target, unless another colour is given."""
    if color is not None or not model.targets:
        return Coloring.of(color, columns)
    name = model.targets[0]
    return Coloring(name, columns[name], model.classes is not None) if name in columns else None


def scores(
    model: ComponentModel, color: Color = None, components: Sequence[int] | None = None
) -> list[Chart]:
    coloring = coloring_of(model, color, inside(model).training.samples.columns)
    return [arrays.score_chart(model.scores, coloring, components, model.explained_variance.values)]


def over_axis(
    array: xr.DataArray, title: str, level: float, bands: Ranges | None, assignments: bool
) -> list[Chart]:
    (chart,) = spectra(array, bands=bands, assignments=assignments)
    return [replace(chart, title=title, layers=[*chart.layers, marks.rule(level)])]


def loadings(
    model: ComponentModel,
    components: Sequence[int] | None = None,
    bands: Ranges | None = None,
    assignments: bool = False,
) -> list[Chart]:
    known = list(range(1, model.n_components + 1))
    chosen = known[:3] if components is None else np.ravel(components).tolist()
    if not chosen or any(component not in known for component in chosen):
        raise NirxError(f"components={components!r} must be some of {listing(known, most=20)}.")
    return over_axis(model.loadings.sel(component=chosen), "Loadings", 0, bands, assignments)


def coefficients(
    model: LinearModel, target: str | None = None, bands: Ranges | None = None, assignments: bool = False
) -> list[Chart]:
    values, title = model.coefficients, "Coefficients"
    if target is not None:
        check_choice("target", target, model.targets)
        values, title = (
            values.sel(target=target) if "target" in values.dims else values,
            f"{title} for {target}",
        )
    return over_axis(values, title, 0, bands, assignments)


def vip(model: LinearModel, bands: Ranges | None = None, assignments: bool = False) -> list[Chart]:
    return over_axis(model.vip, "Variable importance in projection", 1, bands, assignments)


def variance(model: ComponentModel) -> list[Chart]:
    x, shares = np.arange(1, model.n_components + 1), 100 * model.explained_variance.values
    total = np.cumsum(shares)
    layers = [marks.bars(x - 0.4, x + 0.4, shares, {"component": x, "variance (%)": shares})]
    layers += [marks.curve(x, total, color=ORANGE)]
    layers += marks.points(x, total, ("components", "together (%)"), {}, color=ORANGE)
    options = marks.whole_ticks(x) | {"ylim": (0, 105)}
    return [
        Chart(
            f"Explained variance: {total[-1]:.4g}% in all",
            "Component",
            "Variance of the spectra (%)",
            layers,
            options,
        )
    ]


def influence(model: Model, color: Color = None, test: xr.DataArray | None = None) -> list[Chart]:
    columns = arrays.columns_of(model.influence)
    t2, q, names = columns["t2"], columns["q"], ("Hotelling's T²", "Q residual")
    layers = marks.points(t2, q, names, identity(columns), Coloring.of(color, columns))
    layers += marks.rings(t2[columns["outlier"]], q[columns["outlier"]], "")
    count, limits = str(columns["outlier"].sum()), model.limits
    if test is not None:
        new, limits = model.predict(as_table(test)).compute(), limits_for(inside(model), test)
        layers += new_points(new["t2"].values, new["q"].values, names, new)
        count = f"{new['outlier'].values.sum()} of {new.sizes['sample']} new ones"
    layers += [marks.rule(limits.t2, vertical=True), marks.rule(limits.q)]
    return [Chart(f"Influence: {count} beyond the 99% limits", *names, layers)]


def reference(model: Model, target: str | None = None) -> list[Chart]:
    """How the calibration spectra are spread over the values or the classes."""
    if target is not None:
        check_choice("target", target, model.targets)
    values = inside(model).target.reference(inside(model).training.samples.columns)
    if model.classes is not None:
        labels, counts = np.unique(values, return_counts=True)
        x = np.arange(len(labels))
        layer = marks.bars(x - 0.4, x + 0.4, counts, {"class": labels, "spectra": counts})
        return [Chart("Classes", model.targets[0], "Spectra", [layer], marks.ticks(labels))]
    return [
        Chart("Reference values", inside(model).target.label(name), "Spectra", [marks.histogram(column)])
        for name, column in zip(model.targets, values.T)
        if target in (None, name)
    ]


def preprocessed(
    model: Model, color: Color = None, bands: Ranges | None = None, assignments: bool = False
) -> list[Chart]:
    """The calibration spectra as the predictor sees them."""
    axis, columns = inside(model).chain.end, inside(model).training.samples.columns
    array = xr.DataArray(inside(model).X, {axis.name: axis.coordinate}, ("sample", axis.name))
    array = array.assign_coords({name: ("sample", column) for name, column in identity(columns).items()})
    array.attrs["signal"] = axis.signal
    (chart,) = spectra(array, coloring_of(model, color, columns), bands, assignments)
    return [replace(chart, ylabel="Preprocessed signal") if inside(model).chain.steps else chart]
