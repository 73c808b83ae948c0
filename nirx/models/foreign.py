"""Whether a saved model still predicts as it did, if it rests on code that nirx does not control."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy, listing, warn
from nirx.core.probes import agree, outline, result_of
from nirx.core.records import USERS, is_foreign, name_of, record, records_in, stored
from nirx.core.scikit import StoredEstimator, installed_version
from nirx.models.each_target import fit_targets
from nirx.models.fitted import Fitted
from nirx.models.folds import Folds
from nirx.models.upkeep import entry_for
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy

N_PROBES = 8


@record("probe")
class Probe:
    """Made-up preprocessed spectra, and the T², Q, response and any SD of each."""

    inputs: Array = stored("probe", "channel")
    results: Array = stored("probe", "result")

    @classmethod
    def of(cls, model: Fitted) -> Probe | None:
        if not foreign_parts(model):
            return None
        source = model.training.source
        if source is None or is_lazy(source):
            inputs = 0.5 + 0.3 * np.sin(np.linspace(0, 1, len(model.chain.end)) * np.array([[3], [11]]))
        else:  # means of three give no spectrum away
            rows = np.random.default_rng(0).permutation(len(source))[np.arange(3 * N_PROBES) % len(source)]
            inputs = np.vstack([model.X[rows].reshape(N_PROBES, 3, -1).mean(axis=1), outline(model.X)])
        return cls(inputs, result_of(model.as_matrix, inputs))

    def is_repeated_by(self, model: Fitted) -> bool:
        found = result_of(model.as_matrix, self.inputs)
        return found.shape == self.results.shape and all(map(agree, found.T, self.results.T))


def foreign_parts(model: Fitted) -> list[object]:
    return list(filter(is_foreign, records_in((model.method, model.chain, model.fit.predictor))))


def checked(model: Fitted, probe: Probe | None) -> Fitted:
    """A model that has just been loaded; fitted again if another scikit-learn no longer gives its predictions."""
    parts = foreign_parts(model)
    estimators = [part for part in parts if isinstance(part, StoredEstimator)]
    for estimator in estimators:
        if (
            estimator.version == installed_version()
        ):  # another's inner types may be unknown, and are then not built
            estimator.check_trust()
    try:
        model.chain.kernels  # noqa: B018  (each step checks itself)
        if probe is None or probe.is_repeated_by(model):
            return model
        fault = "it gives other predictions."
    except Exception as error:  # of code that nirx knows nothing about
        fault = f"it fails: {str(error).rstrip('.'):.300}."
    if not (others := sorted({one.version for one in estimators} - {installed_version()})):
        names = dict.fromkeys(type(part).__name__ for part in parts if str(name_of(part)).startswith(USERS))
        raise NirxError(
            f"With the present code of {listing(names) or 'its estimator'} {fault}",
            Remedy("Define that as it was when the model was saved, or fit the model again"),
        )
    cause = f"It was saved with scikit-learn {others[0]}, and {installed_version()} does not repeat its predictions."
    training, remedy = model.training, Remedy(f"Install scikit-learn {others[0]}, or fit the model again")
    done = Chain(training.chain.axis, training.chain.steps[: training.start])
    if training.source is None or model.adjustment is not None or any(map(is_foreign, done.steps)):
        raise NirxError(f"{cause} It is adjusted, or lacks the spectra to be fitted again.", remedy)
    try:
        again = replace(training, chain=done).then(training.tail.steps)
        refitted = fit_targets(model.method, Folds(again, model.scheme))
    except NirxError as error:
        raise NirxError(f"{cause} Fitting it again failed: {error}", remedy) from error
    warn(
        f"{cause} So it was fitted again to its calibration spectra.",
        Remedy("Validate it, and save it again"),
    )
    text = (
        f"fitted again, as scikit-learn {installed_version()} did not repeat the predictions of {others[0]}"
    )
    return replace(refitted, transfer=model.transfer, log=(*model.log, entry_for(text)))
