"""From what a file holds to the data model: an ascending axis with its name, a signal, and ids."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import xarray as xr

from nirx.core.axes import UNITS, Axis, axis_name
from nirx.core.errors import NirxError, Remedy
from nirx.core.rows import Rows
from nirx.core.spectra import SIGNALS, numeric
from nirx.io.formats import COUNTER_SUFFIX
from nirx.io.labels import HIGHEST_NM, with_scale
from nirx.io.past import Past
from nirx.io.scans import Metadata, Options, Scans, check_size, damaged
from nirx.io.tables.record import pasts_in
from nirx.numerics.arrays import Array, MaybeLazy

AXIS_NAMES = {unit: name for name, unit in UNITS.items() if unit}


@dataclass(frozen=True)
class Part:
    """Spectra of one file, ready to be joined with others."""

    path: Path
    values: MaybeLazy
    axis: Axis
    columns: dict[str, Array]
    origin: Path  # ids mean the same within one origin: a file, or the replicates that share a name
    past: Past = field(default_factory=Past)
    declared: tuple[str, ...] = ()  # the columns that come from `pattern=`

    @property
    def names_specimens(self) -> bool:
        """Whether a column or a pattern does. The name that OPUS files share may be that of one scan."""
        return "specimen" in self.declared or ("specimen" in self.columns and self.origin == self.path)


def parts_of(path: Path, format_name: str, content: list[Scans], options: Options) -> list[Part]:
    """A lone spectrum takes the name of its file, and several without ids a number too."""
    counted = bool(COUNTER_SUFFIX.fullmatch(path.suffix))
    is_replicate = counted and format_name == "Bruker OPUS"
    name = path.name if counted and not is_replicate else path.stem  # ASD counts samples, not replicates
    content = [replace(scans, values=as_table(scans.values)) for scans in content]
    total, parts = sum(len(scans.values) for scans in content), list[Part]()
    done = 0
    for scans in content:
        values, axis = ascending(scans, options)
        if values.ndim == 3:
            return [
                Part(
                    path, values, axis, {key: np.asarray(image) for key, image in scans.columns.items()}, path
                )
            ]
        columns = {key: as_column(given, len(values)) for key, given in scans.columns.items()}
        columns = {key: column for key, column in columns.items() if column.size}
        numbers = np.arange(done + 1, done + len(values) + 1).astype(str)
        origin, done = path, done + len(values)
        if "sample" in columns:
            ids = columns.pop("sample").astype(str)
            ids = np.where(ids == "", np.char.add("row ", numbers), ids) if (ids == "").any() else ids
        elif total == 1:
            ids, origin = np.array([name]), path.with_name(name)
            columns["file"] = np.array([path.name])
            if is_replicate:
                columns |= {"specimen": ids, "replicate": np.array([int(path.suffix[1:])])}
        else:
            ids = (
                numbers
                if format_name in ("table", "MATLAB", "R", "Parquet", "netCDF")
                else np.char.add(f"{name} ", numbers)
            )
        columns = {"sample": ids} | columns
        for rows, past in pasts_in(scans.past, ids, values, axis) if scans.past else [(slice(None), Past())]:
            own = {key: column[rows] for key, column in columns.items()}
            parts.append(Part(path, values[rows], axis, own, origin, past))
    return parts


def as_table(values: MaybeLazy) -> MaybeLazy:
    values = numeric(values)
    if not values.size:
        raise NirxError("It holds no spectra. Copy or export it again.")
    if values.ndim == 3 or hasattr(values, "dask"):
        return values[None] if values.ndim == 1 else values
    check_size(8 * values.size)
    return np.require(np.atleast_2d(values), float, "W")


def as_column(given: Metadata, length: int) -> Array:
    """One value for each spectrum, or an empty array if the file states nothing."""
    if isinstance(given, np.ndarray):
        return given
    items = given if isinstance(given, list) else [given] * length
    if all(item is None or item == "" for item in items):
        return np.empty(0)
    return np.array(items, "datetime64[us]" if any(isinstance(item, datetime) for item in items) else None)


def ascending(scans: Scans, options: Options) -> tuple[MaybeLazy, Axis]:
    values, unit = scans.values, scans.unit
    if scans.x is None:
        if options.unit:
            raise NirxError("It has no axis, so the unit has nothing to name. Give no unit, or add the axis.")
        x = np.arange(values.shape[-1], dtype=float)
    else:
        x = np.asarray(scans.x, float)
        if unit == "um":
            x, unit = np.round(1000 * x, 9), "nm"
        unit = unit or options.unit or ("cm-1" if x.max() > HIGHEST_NM else None)
    if x.shape != values.shape[-1:] or not np.isfinite(x).all():
        raise damaged(f"its axis does not give a position to each of {values.shape[-1]} channels")
    if (np.diff(x) < 0).all():
        x, values = x[::-1], values[..., ::-1]
    elif (np.diff(x) <= 0).any():
        order = np.argsort(x)
        x, values = x[order], values[..., order]
        if values.ndim == 2 and not hasattr(values, "dask"):  # a line that is there twice says nothing new
            is_new = np.r_[True, (np.diff(x) > 0) | (np.diff(values) != 0).any(axis=0)]
            x, values = x[is_new], values[:, is_new]
    if (repeated := x[1:][np.diff(x) == 0]).size:
        raise NirxError(
            f"Its axis has {repeated[0]:g} more than once. Export it with more digits, or remove one. "
            "If a table lists spectra one below another, give each a column of its own."
        )
    stated = scans.signal if hasattr(values, "dask") or values.ndim == 3 else with_scale(scans.signal, values)
    return values, Axis(
        settled_axis(AXIS_NAMES.get(unit or "", "channel"), options), x, settled(stated, options)
    )


def settled_axis(name: str, options: Options) -> str:
    wanted = AXIS_NAMES[options.unit] if options.unit else name
    if name not in (wanted, "channel"):
        raise NirxError(
            f"It states the unit {UNITS[name]}, but {options.unit} was given.",
            Remedy("Read it in its own unit", argument="unit", values=(UNITS[name],)),
            Remedy("Then convert the axis", verb=f"da.nir.to_{wanted}()"),
            Remedy("If the file is wrong, correct the unit afterwards", verb=f"da.rename({name}={wanted!r})"),
        )
    return wanted


def settled(stated: str | None, options: Options) -> str | None:
    """`signal=` fills in what the file leaves open, which includes percent or fraction."""
    if (
        stated
        and options.signal
        and stated.removesuffix("_percent") != options.signal.removesuffix("_percent")
    ):
        raise NirxError(
            f"It states the signal {stated}, but {options.signal} was given.",
            Remedy(
                "Read it as what it states",
                argument="signal",
                values=(stated if stated in SIGNALS else None,),
            ),
            Remedy("Then convert it", verb="da.nir.to_absorbance()"),
            Remedy("If the file is wrong, correct the signal afterwards", verb="da.assign_attrs(signal=...)"),
        )
    return options.signal or stated


def restored(spectra: xr.DataArray, path: Path, options: Options) -> xr.DataArray:
    """Spectra that nirx saved, with the promises of every reader."""
    name = axis_name(spectra)
    if spectra.ndim == 1:
        labelled = spectra if "sample" in spectra.coords else spectra.assign_coords(sample=path.stem)
        scalars = {key: ("sample", [c.values[()]]) for key, c in labelled.coords.items() if not c.dims}
        spectra = labelled.drop_vars(list(scalars)).expand_dims("sample").assign_coords(scalars)
    labels = spectra[name].values
    if (np.diff(labels.astype(float)) < 0).any():
        spectra = spectra.isel({name: np.argsort(labels)})
    if (wanted := settled_axis(name, options)) != name:
        spectra = spectra.rename({name: wanted})
        spectra[wanted].attrs["units"] = options.unit
    signal = settled(spectra.attrs.get("signal"), options)
    return spectra.assign_attrs(signal=signal) if signal else spectra


def part_of(spectra: xr.DataArray, path: Path) -> Part:
    rows = Rows(spectra)
    columns = rows.columns()
    columns["sample"] = columns["sample"].astype(str)
    return Part(path, rows.values, rows.axis, columns, path, Past.of(spectra))
