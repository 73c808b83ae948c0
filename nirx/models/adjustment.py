"""Correcting a model's bias and slope on check specimens."""

from dataclasses import replace

import numpy as np
import xarray as xr

from nirx.core.errors import NirxError, Remedy
from nirx.core.targets import TargetLike
from nirx.models.each_target import other_ways
from nirx.models.evaluating import evaluate
from nirx.models.fitted import Fitted, Line
from nirx.models.residuals import Pairs
from nirx.models.upkeep import entry_for
from nirx.numerics.arrays import Array
from nirx.numerics.fingerprints import fingerprint
from nirx.numerics.statistics import Estimate, interval_factor
from nirx.numerics.transforms import POWERS
from nirx.sampling.table import table

LEAST_CHECKS = 3
ENOUGH_CHECKS = 10  # their mean adds 5% to the error of a model that had no bias
ALPHA = 0.05
NARROW = 0.5  # of the calibration's SD


def adjust(model: Fitted, check: xr.DataArray, slope: bool | None, target: TargetLike | None) -> Fitted:
    if model.target.classes is not None:
        raise NirxError(
            "Only values have a bias and a slope.",
            Remedy("For classes, add the new specimens", verb="model.refit(more)"),
        )
    evaluation, names = evaluate(model, check, target=target), model.target.names
    checks = [Pairs.of(model, evaluation, column) for column in range(len(names))]
    for name, pairs in zip(names, checks):
        if pairs.n < LEAST_CHECKS + bool(slope):
            raise NirxError(
                f"There are too few specimens with a value of {name!r} to adjust a model: {pairs.n}.",
                Remedy("Use 20 if you can"),
                *other_ways(model),
            )
    lines = [line(pairs, Pairs.held_out(model, column), slope) for column, pairs in enumerate(checks)]
    offsets, slopes = np.transpose(lines)
    limits = replace(model.limits.moved(offsets, slopes), n_checks=np.array([pairs.n for pairs in checks]))
    if limits.half_width is not None:
        own = [half_width(pairs, *found) for pairs, found in zip(checks, lines)]
        scale = np.abs(slopes) ** (POWERS[limits.transform] - 1)  # their spread is from before the correction
        limits = replace(limits, half_width=np.maximum(limits.half_width, scale * own))
    old = model.adjustment or Line(np.zeros(1), np.ones(1))
    fingerprints = np.asarray(model.run(table(check), fingerprint))
    fingerprints = fingerprints[np.isin(check["sample"], evaluation.predictions["sample"])]
    text = "; ".join(f"{name} = {a:.4g} + {b:.4g} × predicted" for name, (a, b) in zip(names, lines))
    return replace(
        model,
        training=replace(model.training, origin=model.training.origin.with_more(check, "Adjustment")),
        adjustment=Line(offsets + slopes * old.offset, slopes * old.slope),
        known_limits=limits,
        fit=replace(model.fit, seen=np.concatenate([model.seen, fingerprints])),
        log=(*model.log, entry_for(f"adjusted on {evaluation.specimens.max() + 1} specimens, {text}")),
    )


def line(checks: Pairs, own: Pairs, slope: bool | None) -> tuple[float, float]:
    """The offset and slope that correct the predictions. `own` is the model's held-out calibration."""
    y, x = checks.means(checks.reference), checks.means(checks.predicted)
    fitted, bias, tilt = Estimate.slope(x, y), checks.bias.value, 0.0
    if np.isfinite(fitted.value) and (is_tilted(x, y, own.reference) if slope is None else slope):
        tilt = fitted.value - 1
    elif slope is None:
        bias -= local_bias(x, y, own)
    if checks.n < ENOUGH_CHECKS and not slope:
        # So few say little about their own scatter, so it is taken to be no less than the calibration's.
        tilt = shrunk(tilt, fitted.error)
        scatter = max((y - (1 + tilt) * x).std(ddof=1), (1 + tilt) * own.means(own.residual).std(ddof=1))
        bias = shrunk(bias, scatter / np.sqrt(checks.n))
    return bias - tilt * x.mean(), 1 + tilt


def shrunk(value: float, error: float) -> float:
    """The empirical Bayes estimate: nothing of a value within its standard error, nearly all of a large one."""
    return value - error**2 / value if abs(value) > error else 0.0


def is_tilted(x: Array, y: Array, calibrated: Array) -> bool:
    """Whether the checks show a slope, and can measure it for the whole calibrated range.

    Scatter flattens a regression, the more so the narrower the checks. So the true slope lies between that of y on
    x and the inverse of x on y (Frisch, 1934), and both must differ from 1, the same way.
    """
    # How much the calibrated range magnifies an error in the slope; either of x and y may be the one that is off.
    reach = min(np.square(calibrated - v.mean()).mean() / v.var() if np.ptp(v) else np.inf for v in (x, y))
    if reach > 1 / NARROW**2:
        return False
    forward, backward = Estimate.slope(x, y), Estimate.slope(y, x)
    alpha = ALPHA / max(calibrated.var() / x.var(), 1)  # a false slope costs more, the less x varies
    are_clear = all(abs(one.value - 1) > one.limit(alpha) for one in (forward, backward))
    return are_clear and (forward.value - 1) * (backward.value - 1) < 0


def local_bias(x: Array, y: Array, own: Pairs) -> float:
    """For checks in a narrow range: the bias that the calibration has there too, which says nothing of the rest."""
    reference, predicted = own.means(own.reference), own.means(own.predicted)
    if min(x.std(ddof=1), y.std(ddof=1)) > NARROW * reference.std(ddof=1):
        return 0.0
    # The checks were picked by whichever of the two varies less.
    picked, level = (y, reference) if y.std() <= x.std() else (x, predicted)
    distance = np.abs(level - picked.mean())
    near = distance <= max(np.ptp(picked) / 2, np.sort(distance)[:ENOUGH_CHECKS][-1])
    found = Estimate.mean((reference - predicted)[near])
    return shrunk(found.value, found.error)


def half_width(checks: Pairs, offset: float, slope: float) -> float:
    """What the checks alone call for. The correction has used up some of their freedom, and has its own error."""
    free = checks.n - 1 - (slope != 1)
    errors = (checks.reference - offset - slope * checks.predicted) / checks.spread
    return interval_factor(errors * np.sqrt((checks.n + 1) / free), checks.n, free)
