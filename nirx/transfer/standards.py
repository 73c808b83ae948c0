"""A transfer, learned from specimens that were scanned on both instruments."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import field, replace

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis, check_signal
from nirx.core.chain import Chain
from nirx.core.counts import check_count
from nirx.core.docs import documented
from nirx.core.errors import NirxError, Remedy, check_choice, listing
from nirx.core.files import PathLike
from nirx.core.history import STANDARDS, TRANSFERRED, entry, read_history, without_history
from nirx.core.records import record, stored
from nirx.core.results import SIMULATED, Result, Summary
from nirx.core.rows import Rows
from nirx.core.samples import codes, ids_of, is_missing
from nirx.core.steps import Kernel, Step, describe
from nirx.models.standards import Standards
from nirx.numerics import filters, groups
from nirx.numerics.arrays import Array
from nirx.numerics.fingerprints import find
from nirx.numerics.standardisation import piecewise, ridge
from nirx.numerics.statistics import rms
from nirx.preprocessing import Resample
from nirx.sampling.rows import ABOUT_ONE_SCAN, common_value
from nirx.sampling.table import table

METHODS = {
    "pds": "piecewise direct standardisation",
    "ds": "direct standardisation",
    "slope_bias": "a slope and a bias for each channel",
    "offset": "the mean difference",
}
LEAST_STANDARDS = 3
MOST_HELD_OUT = 200  # standards that are kept for the intervals


@record("standardise")
class Standardise(Step):
    """x + offset + (x - mean) B. B is `left` times `right`, or a band: `right` from the channels `left` on."""

    converts = True

    method: str
    mean: Array = stored("channel")
    offset: Array = stored("channel")
    left: Array = stored()
    right: Array = stored()
    held_out: Standards | None = field(default=None, kw_only=True)

    @property
    def checksum(self) -> int:
        """Tells this transfer from others."""
        return zlib.crc32(self.offset.tobytes() + self.right.tobytes())

    def kernel(self, axis: Axis) -> Kernel:
        if self.method in ("ds", "offset"):
            return lambda X: X + self.offset + (X - self.mean) @ self.left @ self.right
        pieces = filters.tiles(self.left, self.right)
        return lambda X: X + self.offset + filters.apply(X - self.mean, pieces)

    def __repr__(self) -> str:
        return f"transfer({self.method!r})"


@record("transfer")
class Transfer(Result):
    """`differences` is the RMS difference of the standards in each channel, `before` and `after`."""

    chain: Chain = stored(name="recipe")
    standards: Array = stored("standard")
    differences: xr.Dataset = stored()
    simulated: bool = stored()

    @property
    def _step(self) -> Standardise:
        step = self.chain.steps[-1]
        assert isinstance(step, Standardise)
        return step

    def apply(self, spectra: xr.DataArray) -> xr.DataArray:
        """Turn the other instrument's spectra into what the primary would have measured.

        Parameters
        ----------
        spectra : xarray.DataArray
            Raw spectra from the other instrument.

        Returns
        -------
        xarray.DataArray
            On the primary's grid, for its models. Their intervals and limits then allow for the transfer.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> other = meat + 0.1  # stands in for a second instrument
        >>> transfer = other[:20].nir.transfer(to=meat, method="offset")
        >>> round(float(abs(transfer.apply(other) - meat).max()), 6)
        0.0
        """
        if TRANSFERRED in spectra.attrs:
            raise NirxError("These spectra have been transferred already. Pass the other instrument's own.")
        rows = Rows(spectra)
        check_raw(rows)
        position, channels = entry(self.chain, rows)
        values, fingerprints = self.chain.tails[position].run_rows(rows, channels)
        step, standards = self._step, []
        if fingerprints is not None and step.learned is not None:
            standards = rows.columns()["sample"][find(fingerprints, step.learned) >= 0].astype(str).tolist()
        axis = replace(self.chain.end, signal=self.chain.end.signal or rows.axis.signal)
        described = {
            "by": step.checksum,
            "standards": standards,
            "axis": axis.name,
            "signal": axis.signal,
        }
        attrs = without_history(spectra.attrs) | {TRANSFERRED: json.dumps(described)}
        attrs |= {} if step.held_out is None else {STANDARDS: step.held_out.as_attr()}
        return rows.rebuild(values, axis, attrs)

    @documented
    def save(self, path: PathLike) -> None:
        """Write a netCDF file for `nirx.load_model`. `model.with_transfer` saves it with a model.

        Examples
        --------
        >>> import nirx
        >>> meat = nirx.datasets.load("tecator")[:40]
        >>> transfer = (meat + 0.1).nir.transfer(to=meat, method="offset")
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     transfer.save(f"{folder}/transfer.nc")
        """
        from nirx.io import saved

        saved.save(self, path)

    def to_dataframe(self) -> pd.DataFrame:
        """`differences`, with a row for each channel."""
        return self.differences.to_dataframe()

    def summary(self) -> Summary:
        before, after = (float(rms(self.differences[name].values)) for name in ("before", "after"))
        facts = {
            "method": METHODS[self._step.method],
            "standards": len(self.standards),
            "axis": repr(self.chain.end),
            "RMS difference of the standards": f"{before:.3g} before, {after:.3g} after",
        }
        notes = ("The standards flatter a transfer: validate it on other specimens.",)
        return Summary("Transfer", facts, None, notes + ((SIMULATED,) if self.simulated else ()))


def check_raw(rows: Rows) -> None:
    steps = read_history(rows).chain.steps
    if not all(step.converts for step in steps):
        raise NirxError(
            f"A transfer works on raw spectra, and these have been through {describe(steps)}. Pass those."
        )


def by_specimen(spectra: xr.DataArray) -> tuple[Axis, Array, pd.DataFrame]:
    """The mean spectrum of each specimen, and the metadata in which its scans agree."""
    rows = table(spectra)
    check_raw(rows)
    columns = rows.columns()
    ids = ids_of(columns)
    units = codes(ids)
    shared = {
        name: common_value(column, units) for name, column in columns.items() if name not in ABOUT_ONE_SCAN
    }
    if "instrument" in shared and shared["instrument"][1].any():
        raise NirxError("These spectra mix several instruments. Select one with da[da.instrument == ...].")
    agreed = {name: value for name, (value, clash) in shared.items() if not clash.any()}
    X, _ = Chain(rows.axis).run(np.asarray(rows.matrix), rows.name)
    return rows.axis, groups.means(X, units), pd.DataFrame(agreed, ids[groups.first_rows(units)])


def check_pairs(ours: pd.DataFrame, theirs: pd.DataFrame, ignore: list[str]) -> None:
    for name in ours.columns.intersection(theirs.columns).difference([*ignore, "instrument"]):
        first, second = ours[name].to_numpy(), theirs[name].to_numpy()
        if ours[name].nunique() <= 1 and theirs[name].nunique() <= 1:
            continue  # it describes the instrument or the day, not the specimen
        numeric = first.dtype.kind in "fiu" and second.dtype.kind in "fiu"
        differ = (
            ~np.isclose(first, second, rtol=1e-6, atol=0)
            if numeric
            else first.astype(str) != second.astype(str)
        )
        if (conflict := differ & ~is_missing(first) & ~is_missing(second)).any():
            raise NirxError(
                f"The standards {listing(ours.index[conflict])} have another {name!r} on each instrument, so their "
                f"ids may not name the same specimens. ",
                Remedy("Correct the ids, or let it differ", argument="ignore", values=(name,)),
            )


def learn(
    other: xr.DataArray, primary: xr.DataArray, method: str, window: int, ignore: str | Sequence[str]
) -> Transfer:
    check_choice("method", method, METHODS)
    check_count("window", window, "channels")
    (axis, X, ours), (wanted, goal, theirs) = by_specimen(other), by_specimen(primary)
    check_signal(axis.signal, wanted.signal)
    ids = ours.index.intersection(theirs.index)
    if len(ids) < LEAST_STANDARDS:
        raise NirxError(
            f"Only {len(ids)} ids occur on both instruments: {listing(ours.index, 3)} against "
            f"{listing(theirs.index, 3)}. Scan at least {LEAST_STANDARDS} specimens, better 30, on both under one name."
        )
    check_pairs(ours.loc[ids], theirs.loc[ids], np.atleast_1d(ignore).tolist())
    same_grid = axis.name == wanted.name and axis.same_grid(wanted)
    chain = (
        Chain(replace(wanted, signal=axis.signal or wanted.signal))
        if same_grid
        else Chain(axis, (Resample(wanted),))
    )
    X, goal = chain.apply(X[ours.index.get_indexer(ids)]), goal[theirs.index.get_indexer(ids)]
    mean, offset = X.mean(axis=0), (goal - X).mean(axis=0)
    centred, rest = X - mean, goal - X - offset
    if method == "offset":
        left, right = np.empty((len(mean), 0)), np.empty((0, len(mean)))
        missed = rest * len(ids) / (len(ids) - 1)
    elif method == "ds":
        left, right, missed = ridge(centred, rest)
    else:
        width = (
            1
            if method == "slope_bias"
            else min(window, *(part.stop - part.start for part in wanted.segments))
        )
        parts = [(part.start, piecewise(centred[:, part], rest[:, part], width)) for part in wanted.segments]
        left = np.concatenate([start + first for start, (first, *_) in parts])
        right = np.concatenate([weights for _, (_, weights, _) in parts])
        missed = np.hstack([own for _, (*_, own) in parts])
    step = Standardise(method, mean, offset, left, right)
    scans = table(other)
    specimens = ids.get_indexer(ids_of(scans.columns()))
    moved, fingerprints = chain.then(step).run(np.asarray(scans.matrix)[specimens >= 0])
    specimens, fitted = specimens[specimens >= 0], step.kernel(wanted)(X)
    moved += (goal - missed - fitted)[specimens]  # each scan keeps its own noise
    kept = specimens < MOST_HELD_OUT
    held_out = Standards(wanted, goal[:MOST_HELD_OUT], moved[kept], specimens[kept])
    step = replace(
        step, learned=fingerprints, held_out=held_out
    )  # by its prints an evaluation knows a standard
    gaps = {"before": goal - X, "after": goal - fitted}
    differences = xr.Dataset(
        {key: (wanted.name, rms(gap, 0)) for key, gap in gaps.items()}, {wanted.name: wanted.values}
    )
    return Transfer(
        chain.then(step), ids.to_numpy(str), differences, "simulated" in other.attrs | primary.attrs
    )
