"""What a model's spectra of normal operation say about the distances of later ones."""

from dataclasses import replace
from typing import Self

import numpy as np

from nirx.core.records import frozen
from nirx.core.times import TIME, as_times, scan_times
from nirx.models.fitted import Fitted
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.serial import SHUFFLED, in_time, is_series, leading_scores
from nirx.numerics import groups
from nirx.numerics.arrays import Array
from nirx.numerics.excursions import LEAST_INDEPENDENT
from nirx.numerics.series import memory
from nirx.sampling.folds import ContiguousBlocks, sequence

IN_BLOCKS = "The normal spectra are a time series, so these limits come from blocks of time."


@frozen
class Baseline:
    """The held-out distances of n specimens, of which `stride` in a row say as much as an independent one."""

    held_out: HeldOut
    n: int
    stride: float
    notes: tuple[str, ...]

    @classmethod
    def of(cls, model: Fitted, order: str | None) -> Self:
        training, columns = model.training, model.training.samples.columns
        stamps = as_times(columns[order]) if order is not None and order in columns else scan_times(columns)
        times = np.arange(len(training)) if stamps is None else stamps
        has_spectra, stride = training.source is not None, 1.0
        # A drift shows far better in the spectra than in their squared distances.
        if has_spectra and (stamps is not None or is_series(training, times)):
            per_group = training.samples.n_specimens / training.samples.n_groups
            found = max(map(memory, leading_scores(in_time(training, times)).T))
            stride = found * per_group if found > 1 else found
        # Shuffled folds leave each scan's neighbours in the model, which no later scan can count on.
        if stride > 1 and not isinstance(model.scheme, ContiguousBlocks):
            held_out, notes = in_blocks(model, times), [IN_BLOCKS]
        else:
            held_out, notes = model.behind_flags, [SHUFFLED] * (SHUFFLED in training.origin.notes)
        specimens = groups.renumber(training.samples.specimens[held_out.rows])
        ordered = sequence(specimens, times[held_out.rows])
        if stamps is not None:
            series = (groups.means(distances, specimens)[ordered] for distances in (held_out.t2, held_out.q))
            stride = max(stride, *map(memory, series))
        if stride > 1 and (independent := len(ordered) / stride) < LEAST_INDEPENDENT:
            notes.append(
                f"The normal spectra drift, and are worth only about {independent:.0f} independent ones, so false "
                "alarms may be more common than stated. Fit the model to a longer stretch, or to several runs."
            )
        return cls(held_out, len(ordered), stride, tuple(notes))


def in_blocks(model: Fitted, times: Array) -> HeldOut:
    training = model.training
    samples = replace(training.samples, columns=training.samples.columns | {TIME: times})
    return model.method.nest(Folds(replace(training, samples=samples).with_X(training.X), ContiguousBlocks()))
