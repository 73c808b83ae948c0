"""The checks of predicted values that laboratories know from ISO 12099.

Its formulas take the calibration as exact and each test as the only one. Here they give `iso_limit`, for
the whole `alpha`. The limit that decides allows for the calibration's sampling error, and uses the share
`each` of alpha.
"""

from collections.abc import Iterator

import numpy as np

from nirx.core.errors import listing
from nirx.core.units import amount
from nirx.models.evaluation import Evaluation
from nirx.models.fitted import Fitted
from nirx.models.limits import Limits
from nirx.models.residuals import Pairs, freedom, level_setters
from nirx.numerics.arrays import Array
from nirx.numerics.statistics import MAD_TO_SD, Estimate, rms, tail_weight
from nirx.validation.row import SHARE, Check, verdict

N_TESTS = 4  # bias, SEP, slope and residual outliers; a sound model beats guessing unless the test is small
LEAST_COVERED = 0.6  # of the calibration's central 90%


def checks(
    model: Fitted,
    limits: Limits,
    evaluation: Evaluation,
    column: int,
    lab_error: float | None,
    each: float,
    alpha: float,
) -> Iterator[Check]:
    test, own = Pairs.of(model, evaluation, column), Pairs.promised(model, limits, column)
    plain = Pairs.held_out(model, column, model.held_out)
    setters, unit = level_setters(limits, own, column), model.target.unit(model.target.names[column])
    yield bias(test, own, setters, each, alpha, unit)
    yield (found := scatter(test, own, plain, freedom(model, own, column), each, alpha, unit))
    yield slope(test, own, setters, each, alpha)
    yield residual_outliers(test, own, evaluation.predictions["sample"].values[test.rows], each, unit)
    yield beats_guessing(test, own.reference.mean(), alpha, unit)
    yield range_check(test.reference, own.reference, unit)
    if lab_error is not None:
        yield laboratory_error(found.value, lab_error, unit)


def bias(test: Pairs, own: Pairs, setters: int, each: float, alpha: float, unit: str) -> Check:
    """A model whose level was set by m specimens has a bias of its own, of about SEP / √m."""
    found = Estimate.mean_of_groups(test.residual, test.specimens)
    limit = found.blurred(as_if(own.bias, own.n, setters)).limit(each)
    side = "low" if found.value > 0 else "high"
    biased = f"Predictions are too {side} by {amount(abs(found.value), unit, 3)}. Adjusting the model corrects that."
    passed = abs(found.value) <= limit
    return verdict(
        "bias",
        found.value,
        "within ±",
        limit,
        passed,
        "No significant bias.",
        biased,
        found.limit(alpha),
        unit,
    )


def slope(test: Pairs, own: Pairs, setters: int, each: float, alpha: float) -> Check:
    lines = [(one.means(one.predicted), one.means(one.reference)) for one in (test, own)]
    found, held = (Estimate.slope(x, y, uneven=True) for x, y in lines)
    limit, iso = (
        found.blurred(as_if(held, own.n, setters)).limit(each),
        Estimate.slope(*lines[0]).limit(alpha),
    )
    tilted = "Reference on predicted has a slope other than 1, so the error depends on the level."
    passed = abs(found.value - 1) <= limit
    side = np.copysign(1, found.value - 1)  # the limits are those on the side of the value
    level = "The slope of reference on predicted cannot be told from 1."
    check = verdict("slope", found.value, "", 1 + side * limit, passed, level, tilted, 1 + side * iso)
    return check._replace(allowed=f"{1 - limit:.4g} to {1 + limit:.4g}")


def as_if(estimate: Estimate, n: int, other_n: int) -> Estimate:
    """The error that an estimate from n specimens would have with another number."""
    return estimate._replace(error=estimate.error * np.sqrt(n / other_n))


def scatter(test: Pairs, own: Pairs, plain: Pairs, free: int, each: float, alpha: float, unit: str) -> Check:
    """An F test, with fewer degrees of freedom if the errors have heavy tails (Shoemaker, 2003)."""
    from scipy.special import fdtri

    sep, promised = test.residual.std(ddof=1), rms(own.residual)
    tails = tail_weight(test.means((test.residual - test.residual.mean()) ** 2), own.means(own.residual**2))
    limit = promised * np.sqrt(fdtri((test.n - 1) / tails, free / tails, 1 - each))
    iso = rms(plain.residual) * np.sqrt(fdtri(test.n - 1, free, 1 - alpha))
    scattered = "The scatter is larger than the intervals promise. Refit the model with such specimens added."
    return verdict(
        "SEP",
        sep,
        "at most ",
        limit,
        sep <= limit,
        "The scatter is as the intervals promise.",
        scattered,
        iso,
        unit,
    )


def residual_outliers(test: Pairs, own: Pairs, names: Array, each: float, unit: str) -> Check:
    """The value is the largest residual, from their centre, of those that fail or else of all; with its own limit."""
    from scipy.special import stdtrit

    residual = (test.residual - np.median(test.residual)) * np.median(test.spread) / test.spread
    # Gross errors are left out of the SD, so that they cannot hide themselves.
    size = np.abs(residual)
    kept = residual[size <= max(6 * MAD_TO_SD * np.median(size), np.quantile(size, 0.8))]
    # Heavy tails in the calibration, or among the rest, call for a Student's t that has the same kurtosis.
    tails = tail_weight(np.square(own.residual / own.spread), np.sort(np.square(kept - kept.mean()))[:-1])
    free = 4 + 3 / max(tails - 1, 1e-9)
    level = 1 - each / (2 * len(residual))
    limit = max(stdtrit(test.n - 1, level), stdtrit(free, level) * np.sqrt(1 - 2 / free)) * kept.std(ddof=1)
    growth = test.spread / np.median(test.spread)
    sizes, limits = np.abs(residual - kept.mean()) * growth, limit * growth
    far = sizes > limits
    worst = np.argmax(sizes * far if far.any() else sizes)
    usual = f"The largest, of {str(names[worst])!r}, is within the limit for its leverage."
    odd = f"Check the reference values and scans of {listing(names[far], most=4)}."
    iso = 3 * test.residual.std(ddof=1)
    return verdict(
        "residual outliers", sizes[worst], "at most ", limits[worst], not far.any(), usual, odd, iso, unit
    )


def beats_guessing(test: Pairs, guess: float, alpha: float, unit: str) -> Check:
    """Against always giving the calibration's mean. Predictions that correlate by r remove at most r² of its
    squared error, so the limit is where r would have to be significant.
    """
    from scipy.special import stdtrit

    rmsep, guessed, free = rms(test.residual), rms(test.reference - guess), test.n - 1
    limit = guessed * np.sqrt(free / (free + stdtrit(free, 1 - alpha) ** 2))
    good = f"RMSEP is clearly below the {amount(guessed, unit, 3)} of always giving the mean."
    bad = "RMSEP is not shown to beat always giving the calibration's mean."
    return verdict("better than guessing", rmsep, "below ", limit, rmsep < limit, good, bad, unit=unit)


def range_check(reference: Array, calibrated: Array, unit: str) -> Check:
    low, high = np.quantile(calibrated, [0.05, 0.95])
    covered = max(min(reference.max(), high) - max(reference.min(), low), 0) / (high - low or 1)
    beyond = int(((reference < calibrated.min()) | (reference > calibrated.max())).sum())
    spans = f"The test spans {reference.min():.4g} to {amount(reference.max(), unit)}"
    spans += f", with {beyond} of its spectra beyond the calibration" if beyond else ""
    narrow = f"{spans}: too little of {calibrated.min():.4g} to {amount(calibrated.max(), unit)}."
    return verdict(
        "range",
        covered,
        "at least ",
        LEAST_COVERED,
        covered >= LEAST_COVERED,
        f"{spans}.",
        narrow,
        unit=SHARE,
    )


def laboratory_error(sep: float, lab_error: float, unit: str) -> Check:
    own = amount(np.sqrt(max(sep**2 - lab_error**2, 0)), unit, 3)
    share = f"SEP is {sep / lab_error:.1f} times the laboratory's error; the model's own share is {own}."
    return verdict(
        "laboratory error",
        sep,
        "at most ",
        2 * lab_error,
        sep <= 2 * lab_error,
        share,
        f"{share} It can improve.",
        unit=unit,
    )
