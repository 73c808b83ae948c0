"""Checks on spectra that need no model."""

import numpy as np
import xarray as xr

from nirx.core.chain import Chain
from nirx.core.counts import check_count, check_seed
from nirx.core.errors import NirxError, Remedy
from nirx.core.results import simulation_attrs
from nirx.core.samples import codes, lookup
from nirx.numerics import groups
from nirx.numerics.outlyingness import outlyingness as stahel_donoho
from nirx.numerics.outlyingness import simulated_limit
from nirx.sampling.table import samples_of, table

LEVEL = 0.99
LEAST_SPECTRA = 5


def outlyingness(
    spectra: xr.DataArray, n_projections: int, seed: int, by: str | None, limit: float | None
) -> xr.DataArray:
    check_count("n_projections", n_projections, "projections")
    check_seed(seed)
    rows = table(spectra)
    X, _ = Chain(rows.axis).run(np.asarray(rows.matrix, dtype=float), rows.name)
    classes = np.zeros(len(X), dtype=int) if by is None else codes(lookup(rows.columns(), by))
    specimens = samples_of(rows, "specimen").specimens
    random = np.random.default_rng(seed)
    directions = random.standard_normal((n_projections, X.shape[1]))
    values, limits = np.empty((2, len(X)))
    for own in groups.members(classes):
        if len(own) < LEAST_SPECTRA:
            raise NirxError(
                f"{rows.name(own[0])} is in a set of only {len(own)}. Outlyingness needs at least {LEAST_SPECTRA} "
                "spectra, in each class too."
            )
        values[own] = stahel_donoho(X[own], directions)
        if not values[own].any():
            raise NirxError(
                "More than half of the spectra are identical, so they have no spread. Drop the copies."
            )
        limits[own] = (
            simulated_limit(X[own], groups.renumber(specimens[own]), n_projections, LEVEL, random)
            if limit is None
            else limit
        )
    result = xr.DataArray(
        values, rows.coords, "sample", "outlyingness", simulation_attrs("simulated" in spectra.attrs)
    )
    return result.assign_coords(limit=("sample", limits), outlier=("sample", values > limits))


def repeatability(spectra: xr.DataArray, by: str | list[str]) -> xr.DataArray:
    rows = table(spectra)
    X, _ = Chain(rows.axis).run(np.asarray(rows.matrix, dtype=float), rows.name)
    units = groups.combine([codes(lookup(rows.columns(), name)) for name in np.atleast_1d(by).tolist()])
    free = len(X) - units.max() - 1
    if not free:
        raise NirxError(
            f"No {by} was scanned twice, and repeatability needs replicates.",
            Remedy("Name what the replicates share", argument="by"),
        )
    sd = np.sqrt(np.square(X - groups.means(X, units)[units]).sum(axis=0) / free)
    result = xr.DataArray(
        sd,
        {rows.axis.name: rows.axis.coordinate},
        rows.axis.name,
        "repeatability",
        simulation_attrs("simulated" in spectra.attrs),
    )
    return result[::-1] if rows.descending else result
