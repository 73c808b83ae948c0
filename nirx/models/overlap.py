"""Finding test spectra that are not new to a model."""

import json
from contextlib import suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from nirx.core.chain import Chain
from nirx.core.errors import NirxError
from nirx.core.history import TRANSFERRED
from nirx.core.rows import Rows
from nirx.core.samples import MOST_CLASSES, Samples
from nirx.models.fitted import Fitted
from nirx.models.training import Training
from nirx.models.transferred import standardising
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy
from nirx.numerics.fingerprints import find, fingerprint
from nirx.numerics.groups import first_rows
from nirx.numerics.twins import Known, views

MOST_COMPARED = 100
KNOWN: WeakKeyDictionary[Training, Known] = WeakKeyDictionary()  # so that only the first evaluation pays


def overlapping(model: Fitted, rows: Rows, used: Array, samples: Samples, fingerprints: Array) -> Array:
    """A mask of the `used` rows that the model, its steps or a transfer have learned from."""
    training, chain, X = model.training, model.chain, None

    def after(n_steps: int) -> Array:
        treated = model.run(rows, n_steps=n_steps)
        return treated.reshape(-1, treated.shape[-1])[used]

    found = find(fingerprints, model.seen) >= 0
    if TRANSFERRED in rows.spectra.attrs:
        found |= np.isin(
            samples["sample"].astype(str), json.loads(rows.spectra.attrs[TRANSFERRED])["standards"]
        )
    elif model.transfer is not None and not rows.is_lazy:
        done, step = standardising(model.transfer)
        with suppress(NirxError):  # here and below, the spectra may be past that point already
            found |= find(fingerprint(after(done)), step.learned) >= 0
    if not rows.is_lazy and (model.fit.steps or np.isin(samples.ids, training.samples.ids).any()):
        with suppress(NirxError):
            X = after(len(chain) - len(model.fit.steps))
            found |= find(fingerprint(X), training.seen) >= 0
    if choosers := [step for step in training.chain.steps if step.learns and not step.reads_spectra]:
        source, behind = None, None
        with suppress(NirxError):
            if not rows.is_lazy:
                source = after(len(model.transfer or ()) + training.start)
                behind = Chain(training.chain.axis, training.chain.steps[: training.start])
        for step in choosers:
            found |= step.has_seen(replace(samples, targets=training.target.names), source, behind)
    found |= same_specimens(training, samples, X)
    if len(rows.dims) == 1 and not rows.is_lazy and not found.all():
        with suppress(NirxError):
            found[~found] = twins_of_calibration(
                model, rows, used[~found], samples.take(np.flatnonzero(~found))
            )
    return found


def twins_of_calibration(model: Fitted, rows: Rows, used: Array, samples: Samples) -> Array:
    """A mask of the `used` rows that, whatever their ids, have the value and nearly the spectrum of a known one."""
    if (known := known_specimens(model.training)) is None:
        return np.zeros(len(used), dtype=bool)
    first = first_rows(samples.specimens)
    # The calibration spectra are kept as they were before any steps that the method chose.
    n_steps = -len(model.fit.steps) or None

    def views_of(some: Array) -> Array:
        return views(model.run(Rows(rows.spectra.isel({rows.dims[0]: used[first[some]]})), n_steps=n_steps))

    return known.twins(views_of, model.target.encode(samples.columns)[first])[samples.specimens]


def twins_within(training: Training) -> Array:
    """A mask of the calibration rows that seem to have a replicate under another name, so that folds leak."""
    if (known := known_specimens(training)) is None:
        return np.zeros(len(training), dtype=bool)
    return known.twins(lambda some: known.views[:, some], known.values, itself=True)[
        training.samples.specimens
    ]


def known_specimens(training: Training) -> Known | None:
    """None without reference values, or without the spectra in memory."""
    if not training.target.names or training.source is None or is_lazy(training.source):
        return None
    if training not in KNOWN:
        first = first_rows(training.samples.specimens)
        are_classes = training.target.classes is not None or len(pd.unique(training.Y[:, 0])) <= MOST_CLASSES
        KNOWN[training] = Known(views(training.X)[:, first], training.Y[first], are_classes)
    return KNOWN[training]


def same_specimens(training: Training, samples: Samples, X: Array | None) -> Array:
    """A mask of the rows that are other scans of calibration specimens.

    An id can recur by chance, so most of the shared ids must also agree in their reference value. Where
    many specimens have that value, as in a class, the spectra of one id must also be unusually alike.
    `X` holds the test spectra after the calibration set's steps.
    """
    known, ids = training.samples.ids, samples.ids
    first = pd.Series(np.arange(len(known)), known).groupby(level=0).first()
    partner = first.reindex(ids, fill_value=-1).to_numpy()
    shared = np.flatnonzero(partner >= 0)
    ours, theirs = (training.target.reference(s.columns) for s in (training.samples, samples))

    def agree(reference: Array, value: Array) -> Array:
        if training.target.classes is not None:
            return reference.astype(str) == value.astype(str)
        return np.isclose(reference, value, rtol=1e-6, atol=0, equal_nan=True).all(axis=-1)

    found = np.zeros(len(ids), dtype=bool)
    found[shared] = agree(ours[partner[shared]], theirs[shared])
    if 2 * found.sum() <= len(shared):
        return np.zeros(len(ids), dtype=bool)
    ranks = []
    for row in np.flatnonzero(found)[:MOST_COMPARED]:
        own = known == ids[row]
        rivals = np.flatnonzero(agree(ours, theirs[row]) & ~own)[:MOST_COMPARED]
        if len(rivals) < 3:
            ranks.append(0.0)
        elif X is not None and training.source is not None and not is_lazy(training.source):
            to_own, to_rivals = (np.linalg.norm(training.X[some] - X[row], axis=1) for some in (own, rivals))
            ranks.append(np.mean(to_rivals < to_own.mean()))
        else:
            ranks.append(0.0)  # without the spectra nothing speaks against the ids
    # By chance, the share of rivals that are nearer is uniform between 0 and 1.
    return found & bool(ranks and np.mean(ranks) <= max(0.5 - 0.7 / np.sqrt(len(ranks)), 0.05))
