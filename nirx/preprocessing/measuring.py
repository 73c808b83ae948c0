"""From counts to reflectance. It is not a step: tomorrow's counts need tomorrow's white."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.axes import RESTATE, Axis
from nirx.core.errors import NirxError, Remedy, counted, listing, warn
from nirx.core.history import read_history, without_history
from nirx.core.rows import Rows
from nirx.core.steps import describe
from nirx.numerics.arrays import Array
from nirx.numerics.blocks import is_lazy

RATIOS = ("absorbance", "reflectance", "transmittance", "kubelka_munk")
MOST_DEAD = 0.9  # more than this share is no detector's fault


def to_reflectance(spectra: xr.DataArray, white: ArrayLike, dark: ArrayLike | None = None) -> xr.DataArray:
    """R = (counts - dark) / (white - dark)."""
    rows = as_counts(spectra)
    dtype = np.float32 if spectra.dtype == np.float32 else np.float64  # unsigned integers would wrap
    level = reference("dark", 0 if dark is None else dark, rows)
    span = reference("white", white, rows) - level
    span = span.where(np.isfinite(span) & (span > 0))
    if not is_lazy(span.data):
        report_dead(span.isnull().transpose(..., rows.axis.name).values, rows.axis)
    counts = xr.Variable((*rows.dims, rows.axis.name), rows.values).astype(dtype, copy=False)
    ratio = (counts - level.astype(dtype)) / span.astype(dtype)
    return rows.rebuild(ratio.data, replace(rows.axis, signal="reflectance"), without_history(spectra.attrs))


def as_counts(spectra: xr.DataArray) -> Rows:
    rows = Rows(spectra)
    if (rows.axis.signal or "").startswith(RATIOS):
        raise NirxError(f"The spectra hold {rows.axis.signal}, and to_reflectance takes counts.", RESTATE)
    steps = read_history(rows).chain.steps
    if not all(step.converts for step in steps):
        raise NirxError(
            f"The spectra went through {describe(steps)}, and to_reflectance takes raw counts.",
            Remedy("Convert first, and preprocess the reflectance"),
        )
    return rows


def reference(name: str, given: ArrayLike, counts: Rows) -> xr.Variable:
    """The white or the dark on the channels of the counts, over those of their dimensions that it shares."""
    axis = counts.axis
    if not isinstance(given, xr.DataArray) or not given.ndim:
        plain = np.asarray(given)
        if plain.dtype.kind not in "fiu" or plain.shape not in ((), (len(axis),)):
            raise NirxError(
                f"{name}= takes spectra, a number, or a number for each of the {len(axis)} channels.",
                Remedy("Read it from its file, or label it", verb="nirx.spectra(values, wavelength=...)"),
            )
        return xr.Variable(axis.name, np.broadcast_to(plain, len(axis))[counts.order].astype(float))
    try:
        rows = as_counts(given)
        values = xr.Variable((*rows.dims, axis.name), rows.values[..., rows.axis.match(axis)]).astype(float)
        for dim in map(str, rows.dims):
            found = partners(dim, given, counts.spectra)
            values = (
                values.mean(dim)
                if found is None
                else values.isel({dim: xr.Variable(counts.spectra[dim].dims, found)})
            )
    except NirxError as error:
        raise error.about(f"The {name} reference") from error
    return values


def partners(dim: str, given: xr.DataArray, spectra: xr.DataArray) -> Array | None:
    """Where the reference has each of the spectra's own labels along `dim`. None if it is to be averaged."""
    is_known = dim in spectra.dims or (dim in ("sample", "x") and dim in spectra.coords)
    if dim == "x" and given.sizes[dim] > 1 and not is_known:
        raise NirxError(
            "It has a value for each of a camera's columns (x), and the counts do not say which is theirs.",
            Remedy(
                "Convert the whole image first or, if it is a patch of a panel, average it",
                verb="white.mean(['y', 'x'])",
            ),
        )
    if given.sizes[dim] == 1 or not is_known:
        return None
    own, wanted = pd.Index(given[dim].values), spectra[dim].values
    found = own.get_indexer(wanted.ravel()) if own.is_unique else np.full(wanted.size, -1)
    is_labelled = dim in given.coords and dim in spectra.coords
    if dim in spectra.dims and len(own) == wanted.size and not is_labelled:
        return np.arange(len(own))
    # The columns of a camera differ in their gain, while its lines and a spectrometer's scans only repeat.
    has_names = is_labelled and (dim == "x" or (dim == "sample" and not only_counts(own)))
    if (found >= 0).all() and (len(own) == wanted.size or has_names):
        return found.reshape(wanted.shape)
    if dim == "x":
        raise NirxError(
            f"Its {len(own)} columns (x) are not the image's {wanted.size}.",
            Remedy(
                "Crop both alike or, if it is a patch of a panel, average it", verb="white.mean(['y', 'x'])"
            ),
        )
    if has_names and (found >= 0).any():
        raise NirxError(
            f"It has a scan for some of the samples, but none for {listing(wanted[found < 0])}.",
            Remedy("Add those, or take the mean for all", verb="white.mean('sample')"),
        )
    return None


def only_counts(labels: pd.Index) -> bool:
    """Rows that were numbered for want of ids."""
    return any(
        labels.astype(str).tolist() == [str(n + start) for n in range(len(labels))] for start in (0, 1)
    )


def report_dead(dead: Array, axis: Axis) -> None:
    if dead.mean() > MOST_DEAD:
        raise NirxError(
            "The white is not above the dark in nearly all channels. Check that they are not swapped."
        )
    if (channels := dead.reshape(-1, len(axis)).any(axis=0)).any():
        where = "" if dead[..., channels].all() else " for some spectra"
        warn(
            f"The white is missing or not above the dark in {counted(channels.sum(), 'channel')} "
            f"({listing(f'{x:g}' for x in axis.values[channels])}){where}, so the reflectance is NaN there.",
            Remedy("Cut them out", verb="da.nir.select_bands"),
            Remedy(
                "Or fill them from their neighbours",
                verb=f"da.interpolate_na({axis.name!r}).assign_attrs(signal='reflectance')",
            ),
        )
