"""Control charts: whether a calibration still holds, occasion after occasion."""

from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.counts import check_count
from nirx.core.docs import of_a_model
from nirx.core.errors import NirxError, Remedy, check_choice, counted
from nirx.core.records import frozen
from nirx.core.results import Result, Summary
from nirx.core.samples import codes, ids_of, is_missing
from nirx.core.times import order_name, times_of
from nirx.models.evaluating import evaluate
from nirx.models.fitted import Fitted
from nirx.models.model import Model, inside
from nirx.models.prediction import predict
from nirx.models.residuals import Pairs, freedom, level_setters
from nirx.models.transferred import limits_for
from nirx.numerics import groups
from nirx.numerics.alarms import alarms, widened
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import rms, tail_weight
from nirx.sampling.table import table
from nirx.validation.checks import KEEP_FOLDS
from nirx.validation.occasions import occasions_of
from nirx.validation.process import ProcessChart, check_one_series, describes_normal, process_chart


@frozen
class ControlChart(Result):
    """`values` has a point for each specimen and occasion, in order, under the label of its first scan.

    Its coordinates are `alarm`, the number of `scans`, and the distances `warning` and `action` of the limits from
    `centre`. They would be 2 and 3 `sd` if centre and SD were exact.
    """

    values: xr.DataArray
    centre: float
    sd: float
    order: str | None
    notes: tuple[str, ...] = ()

    @property
    def alarms(self) -> xr.DataArray:
        """The points that raised an alarm."""
        return self.values[self.values["alarm"].values != ""]

    @property
    def in_control(self) -> bool:
        """Whether no point raised an alarm."""
        return not self.alarms.size

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each point, with its limits and any alarm."""
        return self.values.to_dataframe()

    def summary(self) -> Summary:
        state = "in control" if self.in_control else counted(self.alarms.size, "alarm")
        points = f"{self.values.size}, from {counted(int(self.values['scans'].sum()), 'scan')}"
        facts = {"points": points, "centre": self.centre, "SD": self.sd, "state": state}
        shown = [name for name in (self.order, self.values.name, "alarm") if name not in (None, "sample")]
        alarms = None if self.in_control else self.alarms.to_dataframe()[shown]
        return Summary(f"Control chart of {self.values.attrs['long_name']}", facts, alarms, self.notes)


@of_a_model
def control_chart(
    model: Model,
    spectra: xr.DataArray,
    kind: Literal["residuals", "check"] | None = None,
    order: str | None = None,
    baseline: int = 20,
    target: str | None = None,
    alpha: float | None = None,
) -> ControlChart | ProcessChart:
    """Follow a model over time, to notice when the instrument, the product or the process drifts.

    A point is the mean of one specimen's scans on one occasion. For a model of values, the alarms are one point
    beyond an action limit, two of three beyond a warning limit on one side, and nine in a row on one side.

    A PCA of normal operation gets charts of T² and Q. One normal point in a hundred passes a 99% limit, so there
    the alarms are a run of points beyond it, and one point beyond a wider action limit.

    Parameters
    ----------
    model : Model
        A model of values; or a PCA or a SIMCA of one class, fitted to normal operation.
    spectra : xarray.DataArray
        The routine scans with their reference values, the scans of one check sample, or those of a process.
    kind : {"residuals", "check"}, optional
        Chart reference - predicted against the model's held-out error, or a check sample's predictions
        against its first points. By default "check" if the scans are all of one `specimen`.
    order : str, optional
        A coordinate of numbers or dates to sort by. By default `time`, or else the order of the rows.
    baseline : int
        For "check", how many first points give the centre and the SD. At least 5.
    target : str, optional
        Which to chart, if the model has several.
    alpha : float, optional
        For T² and Q, the chance that a normal process raises any alarm in the whole chart. By default 0.05.

    Returns
    -------
    ControlChart or ProcessChart
        With `in_control`, `alarms`, `values` and `plot`.

    Examples
    --------
    >>> drifted = test.assign_coords(fat=test.fat + 5)
    >>> nirx.control_chart(model, drifted).in_control
    False
    >>> normal = cal.nir.pca(3)
    >>> nirx.control_chart(normal, test).in_control, nirx.control_chart(normal, test * 2).in_control
    (True, False)
    """
    fitted, columns = inside(model), table(spectra).columns()
    names = model.targets
    if (order := order_name(columns, order)) is not None:
        in_order = np.argsort(times := times_of(columns, order), kind="stable")
        if describes_normal(fitted):
            check_one_series(times, order)
        spectra = spectra.isel(sample=in_order) if (np.diff(in_order) < 0).any() else spectra
    if describes_normal(fitted):
        if kind is not None or target is not None:
            raise NirxError(f"A {model.title} is charted by its T² and Q. Leave out kind= and target=.")
        return process_chart(model, spectra, order, 0.05 if alpha is None else alpha)
    if model.classes is not None:
        raise NirxError(
            "A control chart needs a model that predicts values, or one of normal operation.",
            Remedy("Fit that to normal spectra", verb="da.nir.pca(n)"),
        )
    if alpha is not None:
        raise NirxError("The rules for a model of values are fixed. Leave out alpha=, which is for T² and Q.")
    if target is None and len(names) > 1:
        raise NirxError(
            "The model has several targets.", Remedy("Choose one", argument="target", values=names)
        )
    check_choice("target", target := target or names[0], names)
    one_specimen = len(set(ids_of(columns))) == 1
    kind = kind or ("check" if one_specimen else "residuals")
    check_choice("kind", kind, ("residuals", "check"))
    if kind == "check":
        return check_chart(fitted, spectra, target, order, baseline)
    if target not in columns or is_missing(columns[target]).all():
        raise NirxError(
            f"There are no reference values of {target!r}.",
            Remedy("Chart scans of one check sample", argument="kind", values=("check",)),
        )
    return residual_chart(fitted, spectra, target, order)


def residual_chart(model: Fitted, spectra: xr.DataArray, target: str, order: str | None) -> ControlChart:
    """The SD is that of a single scan's residual, which the mean of several does not exceed."""
    if model.scheme is None:
        raise NirxError(
            "The limits come from the cross-validated error, and this model has none.", KEEP_FOLDS
        )
    column, evaluation = model.target.names.index(target), evaluate(model, spectra)
    limits = limits_for(model, spectra)
    pairs, own = Pairs.of(model, evaluation, column), Pairs.promised(model, limits, column)
    found = one_target(evaluation.predictions, target).isel(sample=pairs.rows)
    scans = (
        (found["reference"] - found["predicted"]).rename("residual").assign_coords(outlier=found["outlier"])
    )
    columns = {str(name): coord.values for name, coord in scans.coords.items()}
    points = averaged(scans, occasions_of(columns, pairs.specimens, order))
    points = points.assign_attrs(found.attrs, long_name=f"{target}, reference - predicted")
    sd = float(rms(own.residual))
    free = max(freedom(model, own, column) / tail_weight(own.means(own.residual**2)), 2)
    judged = with_alarms(points, 0, sd, level_setters(limits, own, column), free)
    return ControlChart(judged, 0.0, sd, order, model.notes_on(spectra))


def check_chart(
    model: Fitted, spectra: xr.DataArray, target: str, order: str | None, baseline: int
) -> ControlChart:
    check_count("baseline", baseline, "spectra", least=5)
    scans = one_target(predict(model, spectra), target)
    # The scans are of one thing whatever their ids, which may name the occasions.
    named = codes(ids_of(columns := table(spectra).columns()))
    units = groups.merge(*(occasions_of(columns, specimens, order) for specimens in (0 * named, named)))
    points = averaged(scans, units).assign_attrs(long_name=f"{target} of the check sample")
    first, counts = points.values[:baseline], points["scans"].values
    if len(first) < baseline or not np.ptp(first):
        raise NirxError(
            f"The limits need different scans of the check sample from {baseline} occasions, "
            f"and there are {counted(len(np.unique(first)), 'such occasion')}.",
            Remedy("Take fewer", argument="baseline"),
        )
    centre, sd = float(first.mean()), float(first.std(ddof=1))
    # A point of fewer scans than those of the baseline scatters more.
    deviations = (scans.values - points.values[units])[units < baseline]
    within = deviations @ deviations / max(len(deviations) - baseline, 1)
    extra = within * np.maximum(1 / counts - np.mean(1 / counts[:baseline]), 0)
    judged = with_alarms(points, centre, np.sqrt(sd**2 + extra), baseline, baseline - 1)
    return ControlChart(judged, centre, sd, order, model.notes_on(spectra))


def one_target[T: (xr.DataArray, xr.Dataset)](found: T, target: str) -> T:
    return found.sel(target=target, drop=True) if "target" in found.dims else found


def averaged(scans: xr.DataArray, units: Array) -> xr.DataArray:
    """The mean of each point's scans, with the metadata of the first. It is an outlier if any scan is."""
    points = scans.isel(sample=groups.first_rows(units)).copy(data=groups.means(scans.values, units))
    merged = {"scans": np.bincount(units)}
    for name in {"outlier", "out_of_range", "t2", "q", "lower", "upper"} & set(scans.coords):
        merged[name] = groups.means(scans[name].values, units).astype(scans[name].dtype)
    return points.assign_coords({name: ("sample", merged[name]) for name in sorted(merged)})


def with_alarms(points: xr.DataArray, centre: float, sd: Array | float, n: int, free: float) -> xr.DataArray:
    """`centre` was estimated from n points, and `sd` with `free` degrees of freedom."""
    rules, sd = widened(n, free), np.broadcast_to(sd, points.shape)
    _, warning, action = (("sample", rule.distance * sd) for rule in rules)
    found = alarms((points.values - centre) / sd, rules)
    return points.assign_coords(alarm=("sample", found), warning=warning, action=action)
