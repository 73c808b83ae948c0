"""A day's scans with their results."""

from __future__ import annotations

from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.docs import Documented
from nirx.core.errors import counted
from nirx.core.files import PathLike
from nirx.core.provenance import Entries
from nirx.core.records import frozen
from nirx.core.results import BAD, BESIDE, DOUBTFUL, GOOD, Result, Summary, Verdict, simulation_attrs
from nirx.io import write_table
from nirx.laboratory.definition import Definition
from nirx.laboratory.scans import Scans
from nirx.laboratory.statuses import ERROR, INSIDE, OUTSIDE, STATUSES, Specimens, by_specimen

A_PRODUCT = """
Examples
--------
>>> import nirx
>>> cal, test = nirx.datasets.load("tecator").nir.split("duplex")
>>> models = [cal.nir.snv().nir.pls(name, cv=5) for name in ("fat", "protein")]
>>> product = nirx.Product(models, specification={"fat": (2, 30)}, name="Minced meat")
"""
of_a_product = Documented(A_PRODUCT)


@frozen
class Batch(Result):
    """`results` is what `product.predict` gives. A specimen with no usable scan has the status "error"."""

    product: Definition
    scans: Scans
    files: Entries  # with their checksums
    notes: tuple[str, ...]
    simulated: bool
    time: datetime

    @cached_property
    def results(self) -> xr.Dataset:
        return by_specimen(self.product, self.scans).assign_attrs(simulation_attrs(self.simulated))

    @property
    def n_failed(self) -> int:
        """The scans and files that gave no result."""
        return int((self.scans.errors != "").sum())

    @property
    def table(self) -> pd.DataFrame:
        """A wide row for each specimen, with the units in the headings."""
        found = {str(name): column.values for name, column in self.results.variables.items()}
        columns: dict[str, object] = {
            name: found[name] for name in ("specimen", "scans", "status", "identity") if name in found
        }
        for analyte in self.product.analytes:
            columns[analyte.label] = found[analyte.name]
            for end in ("lower", "upper"):
                columns[f"{analyte.label} {end}"] = found[f"{analyte.name}_{end}"]
            columns[f"{analyte.name} status"] = found[f"{analyte.name}_status"]
        files = pd.Series(self.scans.files).groupby(Specimens(self.scans).of_scan).unique()
        simulated = "Simulated. " * self.simulated
        columns |= {
            "message": np.strings.strip(simulated + found["message"]),
            "files": list(map("; ".join, files)),
        }
        return pd.DataFrame(
            columns
            | {
                "product": self.product.title,
                "version": self.product.version,
                "predicted_at": self.time.isoformat(),
            }
        )

    def to_dataframe(self) -> pd.DataFrame:
        """The `table`."""
        return self.table

    @property
    def readable(self) -> pd.DataFrame:
        """For a page: each value with its interval in one cell, and no more digits than that interval supports."""
        found = self.results
        columns = {
            name: found[name].values for name in ("status", "scans", "identity") if name in found.coords
        }
        shown = pd.DataFrame(columns, pd.Index(found["specimen"].values, name="specimen"))
        for analyte in self.product.analytes:
            value, lower, upper = (found[analyte.name + suffix].values for suffix in ("", "_lower", "_upper"))
            # Among several analytes, the one that is the matter says so.
            status = found[f"{analyte.name}_status"].values
            is_said = np.isin(status, STATUSES[INSIDE + 1 :]) & (len(self.product.analytes) > 1)
            shown[analyte.label] = np.array(list(map(with_interval, value, lower, upper))) + np.where(
                is_said, BESIDE + status, ""
            )
        return shown.assign(message=found["message"].values) if found["message"].astype(bool).any() else shown

    @property
    def verdict(self) -> str:
        """The count of each status, the gravest first."""
        counts = pd.Series(self.results["status"].values).value_counts()
        words = {"no specification": "with no specification", ERROR: "with no result"}
        parts = [f"{counts[one]} {words.get(one, one)}" for one in (ERROR, *STATUSES[::-1]) if one in counts]
        failed = f" {counted(self.n_failed, 'scan')} could not be used." * bool(self.n_failed)
        return f"{counted(counts.sum(), 'specimen')}: {', '.join(parts)}.{failed}"

    def summary(self) -> Summary:
        statuses = set(self.results["status"].values.tolist())
        is_fine = statuses <= set(STATUSES[: INSIDE + 1]) and not self.n_failed
        color = GOOD if is_fine else BAD if statuses & {STATUSES[OUTSIDE], ERROR} else DOUBTFUL
        facts = {
            f"specification of {one.name}": one.specification
            for one in self.product.analytes
            if one.is_specified
        }
        facts |= {name: str(self.product.facts[name]) for name in ("version", "validation")}
        notes = ("The 95% interval is in brackets.",) * bool(self.product.analytes) + self.notes
        return Summary(
            f"Batch of {self.product.title}", facts, self.readable, notes, 200, Verdict(self.verdict, color)
        )

    @of_a_product
    def write(self, path: PathLike) -> None:
        """Save the table as .csv, .tsv or .xlsx.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     product.batch(test).write(f"{folder}/today.csv")
        """
        write_table(self.table, path)

    @of_a_product
    def report(self, path: PathLike) -> None:
        """Write one .html file with the verdict, every specimen's results, and the files that they came from.

        Examples
        --------
        >>> product.batch(test).report("today.html")  # doctest: +SKIP
        """
        from nirx.plots.reports.batches import batch_report

        batch_report(self, path)


def with_interval(value: float, lower: float, upper: float) -> str:
    """To the second digit of the interval's half-width.

    >>> with_interval(12.3456, 10.1, 14.6), with_interval(1234.5, 900, 1600)
    ('12.3 (10.1 to 14.6)', '1234 (900 to 1600)')
    """
    if not upper > lower:
        return "" if np.isnan(value) else f"{value:.4g}"
    places = int(np.clip(1 - np.floor(np.log10((upper - lower) / 2)), 0, 12))
    return f"{value:z.{places}f} ({lower:z.{places}f} to {upper:z.{places}f})"
