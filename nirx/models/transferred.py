"""How far to trust predictions for another instrument, from the standards of its transfer."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from nirx.core.apply import replay
from nirx.core.chain import Chain, rows_of
from nirx.core.errors import NirxError, Remedy, warn
from nirx.core.history import read_chain, transfer_checksum
from nirx.core.rows import Rows
from nirx.core.steps import Step
from nirx.models.limits import Limits
from nirx.models.standards import Standards
from nirx.numerics.statistics import distance_limit, interval_factor

if TYPE_CHECKING:
    from nirx.models.fitted import Fitted


def standardising(transfer: Chain) -> tuple[int, Any]:
    """The one step of a transfer that learned from the standards, and how many steps are done after it."""
    return next((done, step) for done, step in enumerate(transfer.steps, start=1) if step.learned is not None)


def is_transferred(rows: Rows, transfer: Chain) -> bool:
    if (checksum := transfer_checksum(rows.spectra)) is None:
        return False
    if checksum != standardising(transfer)[1].checksum:
        raise NirxError("These spectra went through another transfer than the model's. Pass the raw spectra.")
    return True


def widened(
    limits: Limits,
    model: Fitted,
    standards: Standards | None,
    later: tuple[Step, ...],
    backwards: bool = False,
) -> Limits:
    """The limits for spectra that went through a transfer and then through the steps `later`; or `backwards`, for
    the primary instrument's own spectra and a model of transferred ones.

    No reference values are needed: a standard's prediction on the primary instrument stands in for one.
    """
    if standards is None:
        return replace(limits, half_width=None)
    axis, n = standards.axis, len(standards.primary)
    both = rows_of(np.vstack([standards.primary, standards.moved]), axis).spectra
    both = replay(both.assign_attrs({"signal": axis.signal} if axis.signal else {}), Chain(axis, later))
    model = replace(model, transfer=None)
    primary, moved = map(model.of_matrix, np.split(model.run(Rows(both), model.as_matrix), [n]))
    known, new = (moved, primary) if backwards else (primary, moved)
    if limits.flags(known)["outlier"].mean() < 0.5:  # else the transfer is not to the model's instrument
        t2, q = distance_limit(new.t2, n), distance_limit(new.q, n)
        limits = replace(limits, t2=max(limits.t2, t2), q=max(limits.q, q))
        if limits.distance is not None and new.distance is not None:
            limits = replace(limits, distance=max(limits.distance, distance_limit(new.distance, n)))
    if limits.half_width is None:
        return limits
    errors = limits.errors(model.corrected(primary).response[standards.specimens], model.corrected(moved))
    errors *= narrowness(model, both[:n])
    # Both hold the primary's noise, which the transferred spectra lack. If that is half of the smaller, the
    # variance is that of the larger; their sum would count it twice.
    half_width = np.maximum(limits.half_width, [interval_factor(one, n, n - 1) for one in errors.T])
    m = model.training.samples.n_specimens  # the calibration and the standards each leave a bias
    n_checks = (
        np.full(len(half_width), max(m * n // (m + n), 2)) if limits.n_checks is None else limits.n_checks
    )
    return replace(limits, half_width=half_width, n_checks=n_checks)


def narrowness(model: Fitted, standards: xr.DataArray) -> float:
    """How much larger a transfer's error is over the calibration's range than among standards that span less.

    It goes with sqrt(1 + leverage) among the standards, in the model's first components.
    """
    if (space := model.fit.space) is None:
        return 1.0
    count = min(len(space), len(standards) // 3)
    scores = space.scores if model.fit.monitor else getattr(model.fit.predictor, "scores", space.scores)
    T = model.run(Rows(standards), scores)[:, :count]
    mean, inverse = T.mean(axis=0), np.linalg.pinv(np.atleast_2d(np.cov(T.T)) * (len(T) - 1))
    own = np.vecdot((T - mean) @ inverse, T - mean)
    calibration = np.diag(inverse) @ space.tt[:count] / space.n_rows + mean @ inverse @ mean
    return float(np.sqrt(max((1 + 1 / len(T) + calibration) * np.mean(1 - 1 / len(T) - own), 1)))


def through_own_transfer(limits: Limits, model: Fitted) -> Limits:
    if model.transfer is None:
        return limits
    done, step = standardising(model.transfer)
    return widened(limits, model, step.held_out, model.transfer.steps[done:])


def limits_for(model: Fitted, spectra: xr.DataArray) -> Limits:
    """The model's limits, allowing for a transfer that only one of these spectra and its own have been through."""
    limits, checksum, origin = model.limits, transfer_checksum(spectra), model.training.origin
    if model.transfer is None and checksum is None and origin.transfer is not None:
        limits = widened(limits, model, origin.standards, (), backwards=True)
    elif model.transfer is None and checksum != origin.transfer:
        history = read_chain(spectra)
        limits = widened(limits, model, Standards.carried_by(spectra), history.steps if history else ())
    if limits.half_width is None and model.scheme is not None and limits.range is not None:
        warn(
            "These predictions have no intervals: the transfer's held-out standards are not at hand, as in a "
            "table or an older file.",
            Remedy(
                "Learn the transfer again, and give the other instrument's own spectra to the model made",
                verb="model.with_transfer(transfer)",
            ),
        )
    return limits
