"""Models and transfers as netCDF files. A file holds data only: loading it runs no code.

The records here are the format, group by group. `docs/saved.md` describes them.
"""

from __future__ import annotations

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from nirx.core import format1
from nirx.core.axes import Axis
from nirx.core.chain import Chain
from nirx.core.errors import NirxError, Remedy
from nirx.core.files import PathLike, as_path, atomic
from nirx.core.records import record, stored
from nirx.core.samples import Samples
from nirx.core.targets import Columns, Target
from nirx.io import tree
from nirx.models.assessment import Predictor
from nirx.models.decision import Rule
from nirx.models.fit import BackTransform, Fit
from nirx.models.fitted import Fitted, Line
from nirx.models.folds import Folds
from nirx.models.foreign import Probe, checked
from nirx.models.held_out import HeldOut
from nirx.models.limits import Limits
from nirx.models.method import Method
from nirx.models.model import model_of
from nirx.models.space import Space
from nirx.models.suspects import to_keep
from nirx.models.training import Origin, Training
from nirx.models.transferred import standardising
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy
from nirx.sampling.folds import SavedFolds, Scheme, Splitter

FORMAT = 2


@record("calibration")
class SavedCalibration:
    axis: Axis
    n_steps_done: int  # of the recipe, to these spectra
    n_steps_given: int  # the method chose the rest
    origin: Origin
    metadata: Columns = stored("sample")
    specimen: Array = stored("sample")
    group: Array = stored("sample")
    fingerprints: Array = stored("seen", "projection")
    final_fingerprints: Array | None = stored("seen", "projection", default=None)
    spectra: Array | None = stored("sample", "channel", default=None)


@record("folds")
class SavedFoldResults:
    splitter: Scheme = None
    held_out: HeldOut | None = None
    nested: HeldOut | None = None
    curves: xr.Dataset | None = None
    search: xr.Dataset | None = None
    suspects: tuple[tuple[str | float, ...], ...] | None = None


@record("model")
class SavedModel:
    method: Method
    target: Target
    recipe: Chain
    predictor: Predictor
    limits: Limits
    folds: SavedFoldResults
    calibration: SavedCalibration
    outliers: Space | None = None
    decision: Rule | None = None
    back_transform: BackTransform | None = None
    adjustment: Line | None = None
    transfer: Chain | None = None
    probe: Probe | None = None
    log: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Fitted, spectra: bool) -> SavedModel:
        training, fit, scheme, limits = model.training, model.fit, model.scheme, model.limits
        source = training.source if spectra and not is_lazy(training.source) else None
        # What cannot be computed without the spectra is computed now.
        if source is None and scheme is not None and model.method.searches:
            model.nested  # noqa: B018
        if source is None and scheme is not None and training.n_classes and model.method.discriminates:
            model.behind_probabilities  # noqa: B018
        nested = model.nested if model.has_nested and model.nested is not fit.held_out else None
        if not isinstance(
            scheme, Splitter | SavedFolds | None
        ):  # another library's is code, but its folds are data
            scheme = SavedFolds.of(Folds(training, scheme).splits, len(training), repr(scheme))
        samples, chain, transfer = training.samples, training.chain, model.transfer
        if (
            transfer is not None and not spectra
        ):  # its standards are spectra too, and the limits allow for them
            done, step = standardising(transfer)
            transfer = Chain(
                transfer.axis,
                (*transfer.steps[: done - 1], replace(step, held_out=None), *transfer.steps[done:]),
            )
        suspects = to_keep(model) if source is None else None
        calibration = SavedCalibration(
            axis=chain.axes[training.start],
            n_steps_done=training.start,
            n_steps_given=len(chain),
            origin=training.origin,
            metadata=samples.columns,
            specimen=samples.specimens,
            group=samples.groups,
            fingerprints=training.seen,
            final_fingerprints=fit.seen,
            spectra=source,
        )
        return cls(
            method=model.method,
            target=model.target,
            recipe=chain.then(*fit.steps),
            predictor=fit.predictor,
            limits=limits,
            folds=SavedFoldResults(scheme, fit.held_out, nested, fit.curves, fit.search, suspects),
            calibration=calibration,
            outliers=fit.monitor,
            decision=fit.rule,
            back_transform=fit.back,
            adjustment=model.adjustment,
            transfer=transfer,
            probe=Probe.of(model),
            log=model.log,
        )

    def fitted(self) -> Fitted:
        own, folds, target, steps = self.calibration, self.folds, self.target, self.recipe.steps
        samples = Samples(own.metadata, own.specimen, own.group, target.names, target.task)
        given = Chain(self.recipe.axis, steps[: own.n_steps_given])
        training = Training(
            given, own.n_steps_done, own.spectra, samples, target, own.origin, own.fingerprints
        )
        chosen = steps[own.n_steps_given :], own.final_fingerprints
        fit = Fit(
            self.predictor,
            self.outliers,
            folds.held_out,
            folds.curves,
            folds.search,
            *chosen,
            self.decision,
            self.back_transform,
        )
        changes = self.adjustment, self.transfer, self.log, folds.suspects
        return Fitted(self.method, training, folds.splitter, fit, folds.nested, self.limits, *changes)

    def opened(self) -> Any:
        return model_of(checked(self.fitted(), self.probe))


def save_model(model: Fitted, path: PathLike, spectra: bool) -> None:
    saved = SavedModel.of(model, spectra)
    save(saved, path, try_it=saved.probe is not None)


def save(thing: object, path: PathLike, try_it: bool = False) -> None:
    """With `try_it`, the file is kept only if it loads."""
    import h5py

    group = tree.as_group(thing, tree.Labels())
    about = {"nirx_model_format": FORMAT, "nirx_version": version("nirx"), "crc32": group.checksum}
    with atomic(path) as scratch:
        with h5py.File(scratch, "w", libver=("v108", "v108"), track_order=True) as file:  # with checksums
            tree.write_attrs(about, file)  # type: ignore[arg-type]
            tree.write_group(group, file)
        if try_it:
            try:
                loaded(scratch)
            except NirxError as error:
                raise error.about("The model would not load again, so it is not saved") from error


def load_model(path: PathLike) -> Any:
    """Load a model, a product or a transfer that `save` wrote, with this or any earlier release.

    It runs no code from the file.
    A step or a method of your own must be registered first. See `nirx.extend.register`.

    Parameters
    ----------
    path : str or path
        The netCDF file.

    Returns
    -------
    Model, Product or Transfer
        As it was saved.

    Examples
    --------
    >>> import nirx, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nirx.datasets.load("tecator").nir.snv().nir.pls("fat").save(f"{folder}/fat.nc")
    ...     nirx.load_model(f"{folder}/fat.nc").recipe
    Recipe().snv()
    """
    if not as_path(path).is_file():
        raise NirxError(f"There is no file {path}. Check the name and the folder.")
    try:
        return loaded(as_path(path))
    except NirxError as error:
        raise error.about(path) from error


def loaded(path: Path) -> Any:
    import h5py

    damaged = NirxError("It is damaged, or is not a nirx model. Copy it again, or save the model again.")
    try:
        with h5py.File(path, "r") as file:
            written_as = int(np.ravel(file.attrs.get("nirx_model_format", 0))[0])
            writer = np.ravel(file.attrs.get("nirx_version", "")).astype(str)[0]
            group = tree.read_group(file) if 0 < written_as <= FORMAT else None
    except Exception as error:  # HDF5 reports damage in many ways
        raise damaged from error
    if not written_as:
        raise NirxError("It is not a nirx model.", Remedy("If it holds spectra, open it", verb="nirx.read"))
    if group is None:
        raise NirxError(f"It was saved by a newer nirx ({writer}). Upgrade nirx to load it.")
    checksum, *_ = (group.attrs.pop(name, None) for name in ("crc32", "nirx_model_format", "nirx_version"))
    if checksum != (format1.checksum(group.arrays) if written_as == 1 else group.checksum):
        raise damaged
    try:
        thing = format1.saved(group.arrays) if written_as == 1 else tree.from_group(group)
    except (KeyError, TypeError, IndexError) as error:
        raise NirxError(
            f"It holds something that this nirx does not know ({error}). Upgrade nirx."
        ) from error
    return thing.opened() if hasattr(thing, "opened") else thing
