"""The paper's look at its data before any model: the spectra, and the precision of scans and laboratory."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
import xarray as xr

from nirx import NirxError, max_r2
from nirx.studies import inputs
from nirx.studies.report import MOST_DRAWN, Report
from nirx.studies.rice_texture import design, paper
from nirx.studies.tables import statistics, table_of


def is_repeated(spectra: xr.DataArray, name: str) -> bool:
    return name in spectra.coords and bool(inputs.column(spectra, name, "group").duplicated().any())


def mean_of_scans(scans: xr.DataArray) -> xr.DataArray:
    """One spectrum for each sub-sample of each specimen, where they were scanned more than once."""
    keys = ["specimen", "subsample"]
    if not all(key in scans.coords for key in keys):
        return scans
    is_rescanned = pd.DataFrame({key: scans[key].values for key in keys}).duplicated().any()
    return scans.nir.average_replicates(keys) if is_rescanned else scans


def sources(spectra: xr.DataArray, by: str | None) -> dict[str, xr.DataArray]:
    """Processed and bought rice, which the paper shows apart; any other spectra as one."""
    if by is None or set(spectra[by].values) != set(paper.GROUPS["all"]):
        return {"all": spectra}
    return {name: spectra[spectra[by].isin(paper.GROUPS[name])] for name in ("processed", "market")}


def add_spectra(report: Report, spectra: xr.DataArray, by: str | None) -> None:
    panels = [
        partial(shown.nir.plot, by, title=f"{kind}, {name}", max_spectra=MOST_DRAWN)
        for name, part in sources(spectra, by).items()
        for kind, shown in (("Raw", part), ("SNV", part.nir.snv()))
    ]
    report.add_figure("Figure 1", "the spectra, raw and after SNV", panels)


def add_scan_precision(report: Report, scans: xr.DataArray, by: str | None) -> None:
    """As in the paper, the mean of the SDs, which for pairs is a fifth below the pooled SD."""
    if not is_repeated(scans, "specimen"):
        report.notes.append(
            "Figure 2 and the scans' precision are left out, as no specimen was scanned twice."
        )
        return
    is_rescanned = mean_of_scans(scans) is not scans
    keys = ["specimen", "subsample"] if is_rescanned else ["specimen"]
    axis, parts = str(scans.dims[1]), sources(scans, by)
    spreads = [
        pd.DataFrame(part.values).groupby([part[key].values for key in keys]).std().mean()
        for part in parts.values()
    ]
    marks = {"simulated": "yes"} if "simulated" in scans.attrs else {}
    coords = [("samples", list(parts)), (axis, scans[axis].values)]
    curves = xr.DataArray(spreads, coords, name="SD", attrs=marks)
    what = "repeated scans of a sub-sample" if is_rescanned else "the spectra of a specimen"
    table = curves.mean(axis).to_dataframe()
    published = pd.DataFrame({"SD": design.SCAN_REPEATABILITY}) if is_rescanned else None
    report.add_table("Scan precision", f"the mean SD of {what}", table, published)
    panel = partial(curves.nir.plot, title="Precision of the scans")
    report.add_figure("Figure 2", f"the SD of {what}", [panel])


def add_ceilings(
    report: Report, spectra: xr.DataArray, targets: list[str], repeatability: Mapping[str, float] | None
) -> None:
    if repeatability is None:
        report.notes.append(
            "The highest R² is left out. Give the laboratory's repeatability= for each target."
        )
        return
    if not isinstance(repeatability, Mapping) or not set(repeatability) & set(targets):
        raise NirxError(f"Give repeatability= as a dict by target, such as {{{targets[0]!r}: 0.5}}.")
    rows = {}
    for name in filter(repeatability.__contains__, targets):
        sd, error = statistics(spectra, name)["SD"], repeatability[name]
        rows[name] = {"SD": sd, "repeatability": error, "highest R²": max_r2(sd, error)}
    table = table_of(rows, "target")
    report.add_table("Ceilings", "the R² that the laboratory allows", table, paper.PRECISION)
