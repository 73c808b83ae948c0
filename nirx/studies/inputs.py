"""What the studies ask of their spectra, be they the simulated stand-in or a user's own."""

from collections.abc import Hashable, Sequence

import pandas as pd
import xarray as xr

from nirx import NirxError

type Ranges = tuple[float, float] | Sequence[tuple[float, float]]

STANDS_IN_FOR = "stands_in_for"
MOST_LEVELS = 12  # of a coordinate that results are given by


def marked(spectra: xr.DataArray, citation: str, effect: float, spectrometer: object) -> xr.DataArray:
    """Name the paper on spectra that follow its design on its instrument: its results apply only to these."""
    is_the_papers = effect == 1 and spectrometer is None
    return spectra.assign_attrs({STANDS_IN_FOR: citation}) if is_the_papers else spectra


def stands_in(spectra: xr.DataArray, citation: str, n_spectra: int) -> bool:
    """Whether these are all the spectra that were marked, and still raw."""
    is_whole = spectra.sizes["sample"] == n_spectra and not len(spectra.nir.recipe)
    return is_whole and spectra.attrs.get(STANDS_IN_FOR) == citation


def check_source(spectra: object, spectrometer: object) -> None:
    if spectra is not None and spectrometer is not None:
        raise NirxError("Give either spectra, or a spectrometer to scan the simulated specimens, not both.")


def as_table(spectra: object) -> xr.DataArray:
    """The spectra in memory, one a row."""
    if not isinstance(spectra, xr.DataArray) or spectra.ndim != 2 or "sample" not in spectra.dims:
        raise NirxError("A study needs a table of spectra along 'sample'. Make one with nirx.read(path).")
    labels = spectra["sample"].values  # numbers, if there are none
    if len(set(labels)) < len(labels):
        raise NirxError(
            "Some sample labels occur twice. Put them in the coordinate 'specimen' and give each spectrum a "
            "label of its own, as nirx.read and nirx.spectra do."
        )
    labelled = spectra if "sample" in spectra.coords else spectra.assign_coords(sample=labels)
    return labelled.transpose("sample", ...).compute()


def column(spectra: xr.DataArray, name: object, argument: str) -> pd.Series:
    """What is known of each sample under this name."""
    known = [str(key) for key, values in spectra.coords.items() if values.dims == ("sample",)]
    if not isinstance(name, str) or name not in known:
        raise NirxError(f"The spectra have no coordinate {name!r}. Set {argument}= to one of {known}.")
    return pd.Series(spectra[name].values, name=name)


def numeric_targets(
    spectra: xr.DataArray, target: str | Sequence[str] | None, usual: Sequence[str]
) -> list[str]:
    """The names asked for, or else those of the paper's that the spectra have."""
    if target is None:
        target = [name for name in usual if name in spectra.coords] or usual
    names = list(target) if isinstance(target, list | tuple) and target else [target]
    for name in names:
        if column(spectra, name, "target").dtype.kind not in "fiu":
            raise NirxError(f"{name!r} is not numbers. For classes use nirx.studies.lotus_seeds.run.")
    return list(dict.fromkeys(map(str, names)))


def reported_by(spectra: xr.DataArray, by: str | None, usual: str) -> str | None:
    """The coordinate to give results by: the one asked for, or else the paper's if it is there and fits."""
    if by is None:
        fits = usual in spectra.coords and len(set(spectra[usual].values.flat)) <= MOST_LEVELS
        return usual if fits else None
    if (count := column(spectra, by, "by").nunique()) > MOST_LEVELS:
        raise NirxError(f"{by!r} has {count} values. Set by= to a coordinate with at most {MOST_LEVELS}.")
    return by


def cut(spectra: xr.DataArray, ranges: Ranges | None) -> xr.DataArray:
    return spectra if ranges is None else spectra.nir.select_bands(ranges)


def filter_width(spectra: xr.DataArray, usual: int) -> int:
    """The usual number of channels, or on a short axis about a thirtieth of them."""
    return min(usual, max(5, spectra.shape[1] // 60 * 2 + 1))


def each_left_out(spectra: xr.DataArray, group: str) -> dict[Hashable, tuple[xr.DataArray, xr.DataArray]]:
    """For each value of `group`, the other spectra to calibrate on and its own to test on."""
    labels = column(spectra, group, "group")
    if not 2 <= labels.nunique() <= MOST_LEVELS:
        raise NirxError(
            f"{group!r} has {labels.nunique()} values. Set group= to a coordinate with 2 to {MOST_LEVELS}."
        )
    masks = {label: (labels == label).to_numpy() for label in labels.dropna().unique()}
    return {label: (spectra.isel(sample=~own), spectra.isel(sample=own)) for label, own in masks.items()}
