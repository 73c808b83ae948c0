"""The units of reference values. As everywhere in xarray, they are `attrs["units"]` of the coordinate."""

import re
from collections.abc import Iterable

import xarray as xr

from nirx.core.errors import NirxError

# "fat (%)" or "N [g/kg]", but not "protein (Kjeldahl)".
IN_HEADING = re.compile(
    r"[(\[]\s*([^()\[\]]*[%‰°][^()\[\]]*|[mµμkc]?(?:g|mol|eq|L|l|J)\s*/[^()\[\]]+|pp[mb])\s*[)\]]$"
)

type Units = tuple[tuple[str, str], ...]


def stated_units(spectra: xr.DataArray) -> dict[str, str]:
    """Those of the coordinates that describe the rows."""
    described = ((str(name), v) for name, v in spectra.coords.variables.items() if name not in spectra.dims)
    return {name: str(v.attrs["units"]).strip() for name, v in described if v.attrs.get("units")}


def units_of(spectra: xr.DataArray, names: Iterable[str]) -> Units:
    """For each of the names that has one, stated or in the name itself."""
    stated = stated_units(spectra)
    found = ((name, stated.get(name) or unit_in(name)) for name in names)
    return tuple((name, unit) for name, unit in found if unit)


def common_units(parts: Iterable[xr.DataArray], known: Units = ()) -> dict[str, str]:
    """Those of spectra that are to be used together. An absent unit goes with any."""
    units = dict(known)
    for name, unit in (pair for part in parts for pair in stated_units(part).items()):
        if units.setdefault(name, unit).replace(" ", "") != unit.replace(" ", ""):
            raise NirxError(
                f"{name!r} is in {units[name]} on one side and in {unit} on the other. Convert the values, or if "
                "the unit is the same, write it in the same way."
            )
    return units


def unit_in(heading: str) -> str:
    """The unit that a heading ends in, if it plainly is one.

    >>> unit_in("N [g/kg]"), unit_in("protein (Kjeldahl)")
    ('g/kg', '')
    """
    return match[1].strip() if (match := IN_HEADING.search(heading)) else ""


def with_units(spectra: xr.DataArray, units: dict[str, str]) -> xr.DataArray:
    """For spectra whose coordinates have just been made anew."""
    for name in units.keys() & spectra.coords.keys():
        spectra.coords.variables[name].attrs["units"] = units[name]
    return spectra


def with_unit(name: str, unit: str) -> str:
    """A heading or the label of an axis.

    >>> with_unit("fat", "%"), with_unit("fat (%)", "%"), with_unit("pH", "")
    ('fat (%)', 'fat (%)', 'pH')
    """
    return f"{name} ({unit})" if unit and unit != unit_in(name) else name


def amount(value: float, unit: str, digits: int = 4) -> str:
    """A number with its unit, if it has one."""
    return f"{value:.{digits}g} {unit}".strip()
