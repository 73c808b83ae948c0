"""All that a model consists of. Users hold a `Model`, which keeps this out of sight."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import xarray as xr

from nirx.core.chain import Chain, rows_of, run_matrix
from nirx.core.errors import NirxError, Remedy
from nirx.core.history import entry, past_selections
from nirx.core.records import frozen, record, stored
from nirx.core.results import SIMULATED
from nirx.core.rows import Rows
from nirx.core.steps import Kernel
from nirx.core.targets import Target
from nirx.models.assessment import Assessment
from nirx.models.decision import Probabilities, rule_from
from nirx.models.fit import Fit
from nirx.models.folds import Folds
from nirx.models.held_out import HeldOut
from nirx.models.limits import Limits
from nirx.models.method import Method
from nirx.models.mixed import check_untreated, treated_shape
from nirx.models.training import Training
from nirx.models.transferred import is_transferred, through_own_transfer
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.sampling.folds import Scheme

FEW_SPECIMENS = 40


@record("line")
class Line:
    """What `adjust` makes of each target's response: offset + slope × response."""

    offset: Array = stored("target")
    slope: Array = stored("target")


@frozen
class Fitted:
    method: Method
    training: Training
    scheme: Scheme
    fit: Fit
    known_nested: HeldOut | None = None
    known_limits: Limits | None = None
    adjustment: Line | None = None
    transfer: Chain | None = None  # from another instrument
    log: tuple[str, ...] = ()
    known_suspects: tuple[tuple[str | float, ...], ...] | None = None  # the table's rows, from a file

    @property
    def target(self) -> Target:
        return self.training.target

    @property
    def threshold(self) -> float:
        return self.fit.rule.threshold if self.fit.rule is not None and self.target.is_binary else 0.0

    @cached_property
    def chain(self) -> Chain:
        own = self.training.chain.then(*self.fit.steps)
        return own if self.transfer is None else self.transfer.then(*own.steps)

    @cached_property
    def X(self) -> MaybeLazy:
        """The calibration spectra as the predictor sees them."""
        return run_matrix(Chain(self.training.chain.end, self.fit.steps), self.training.X)

    @property
    def seen(self) -> Array:
        """The fingerprints, after all the steps, of the spectra that the model has learned from."""
        return self.training.seen if self.fit.seen is None else self.fit.seen

    def notes_on(self, spectra: xr.DataArray | None = None) -> tuple[str, ...]:
        """What to say of a result for these spectra, or for the calibration's."""
        if self.training.origin.simulated and spectra is not None and "simulated" not in spectra.attrs:
            return ("The model was calibrated on simulated spectra.",)
        return (SIMULATED,) * (
            self.training.origin.simulated if spectra is None else "simulated" in spectra.attrs
        )

    # Running spectra through it

    def run(self, rows: Rows, finish: Kernel | None = None, n_steps: int | None = None) -> MaybeLazy:
        """Bring spectra to the end of the preprocessing or of its first `n_steps`, and then through `finish`."""
        chain = self.chain if n_steps is None else Chain(self.chain.axis, self.chain.steps[:n_steps])
        if self.transfer is not None and is_transferred(rows, self.transfer):
            chain = chain.tails[len(self.transfer)]
        position, channels = entry(chain, rows)
        if chain is self.chain and position == past_selections(chain, 0) and self.treated_shape is not None:
            check_untreated(rows, channels, self.treated_shape, chain)
        result, _ = chain.tails[position].run_rows(rows, channels, finish)
        return result.reshape(*rows.shape, result.shape[-1])

    @cached_property
    def treated_shape(self) -> Array | None:
        space = self.fit.space
        return (
            None
            if space is None
            else treated_shape(space.x_mean, self.chain.tails[past_selections(self.chain, 0)])
        )

    def on_calibration(self, function: Kernel) -> Array:
        end = self.chain.end
        return np.asarray(Chain(end).run_rows(rows_of(self.X, end), finish=function)[0])

    def as_matrix(self, X: Array) -> Array:
        return self.fit.assess(X).as_matrix()

    def of_matrix(self, matrix: Array) -> Assessment:
        n_responses = len(self.target.responses) if self.method.discriminates else self.training.n_classes
        return Assessment.of_matrix(matrix, n_responses)

    def corrected(self, found: Assessment) -> Assessment:
        """In the original units, and adjusted."""
        found, line = self.fit.in_units(found), self.adjustment
        if line is None:
            return found
        response = line.offset + line.slope * found.response
        return replace(found, response=np.maximum(response, 0) if self.fit.transform else response)

    def assess(self, rows: Rows | None = None) -> Assessment:
        """Of any spectra, or of the calibration's."""
        return self.of_matrix(
            self.on_calibration(self.as_matrix) if rows is None else self.run(rows, self.as_matrix)
        )

    # Its held-out rows

    @cached_property
    def nested(self) -> HeldOut:
        if self.scheme is None:
            raise NirxError(
                "This model was fitted without folds.", Remedy("For a held-out error, fit it", "cv", (10,))
            )
        if self.known_nested is not None:
            return self.known_nested
        if self.fit.held_out is not None and self.fit.held_out.is_nested:
            return self.fit.held_out
        return self.method.nest(Folds(self.training, self.scheme))

    @property
    def has_nested(self) -> bool:
        return self.known_nested is not None or "nested" in vars(self)

    @cached_property
    def held_out(self) -> HeldOut:
        """The rows that are fair to judge the model by."""
        if self.scheme is None:
            # Without folds, leverage gives the distances that leaving each row out would roughly give.
            found, n_rows = self.assess(), len(self.training)
            growth = np.maximum(1 - 1 / n_rows - found.t2 / (n_rows - 1), 0.1) ** -2
            return HeldOut.of(replace(found, t2=found.t2 * growth, q=found.q * growth), np.arange(n_rows))
        return self.nested if self.fit.held_out is None or self.method.needs_nesting else self.fit.held_out

    @property
    def behind_flags(self) -> HeldOut:
        """Distances in the model's own space: nested folds may choose pretreatments with other units."""
        own = self.fit.held_out
        return own if own is not None and own.has_distances else self.held_out

    @property
    def behind_intervals(self) -> HeldOut:
        """With few specimens, even choosing a rank by the held-out errors makes them too small, so nest that."""
        if self.training.samples.n_specimens < FEW_SPECIMENS and self.method.tunes:
            with suppress(NirxError):  # a handful cannot be split twice, and Student's t is then wide anyway
                return self.nested
        return self.held_out

    @property
    def behind_probabilities(self) -> HeldOut:
        """The nested rows, since even the choice of a rank lends skill to noise; if they cannot be had, the plain."""
        if self.has_nested or self.training.source is not None:
            with suppress(NirxError):  # a class may be too small to split twice
                return self.nested
        return self.held_out

    @cached_property
    def limits(self) -> Limits:
        return self.known_limits or through_own_transfer(Limits.of(self), self)

    @cached_property
    def probabilities(self) -> Probabilities:
        if self.target.classes is None or not self.method.discriminates:
            raise NirxError("Only a model that chooses among classes has probabilities. Use predict.")
        if self.scheme is None:
            raise NirxError(
                "Probabilities come from held-out specimens.", Remedy("Fit the model", "cv", (10,))
            )
        rule, held_out = self.fit.rule, self.behind_probabilities
        if rule is None:
            rule, held_out = rule_from(held_out, self.training)
        return Probabilities.of(rule, held_out, self.training)
