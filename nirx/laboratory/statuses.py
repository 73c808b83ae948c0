"""From scans to a row for each specimen, with a status for each analyte and the reasons for any doubt."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import xarray as xr

from nirx.core.samples import codes, unique_labels
from nirx.laboratory.definition import Analyte, Definition
from nirx.laboratory.scans import Scans
from nirx.models.evaluating import MEMBER
from nirx.models.prediction import NONE
from nirx.numerics import groups
from nirx.numerics.arrays import Array

# A specimen has the last of these that any of its analytes has.
STATUSES = (
    "no specification",
    "in specification",
    "too close to call",
    "not to be trusted",
    "out of specification",
)
UNSPECIFIED, INSIDE, CLOSE, UNTRUSTED, OUTSIDE = range(len(STATUSES))
ERROR, MIXED = "error", "scans differ"

# For a specimen, each reason with the analytes that it concerns.
type Reasons = dict[int, dict[str, list[str]]]


class Specimens:
    """The scans that have a result, in groups."""

    def __init__(self, scans: Scans) -> None:
        self.scans = scans
        self.of_scan = groups.renumber(
            codes(scans.specimens) * len(scans.scope) + np.unique(scans.scope, return_inverse=True)[1]
        )
        self.names = unique_labels(scans.specimens[groups.first_rows(self.of_scan)])
        self.is_good = scans.errors == ""
        self.counts = self.total(np.ones(len(self.of_scan))).astype(int)
        self.reasons: Reasons = defaultdict(lambda: defaultdict(list))

    def total(self, values: Array) -> Array:
        return np.bincount(self.of_scan[self.is_good], values[self.is_good], len(self.names))

    def mean(self, values: Array) -> Array:
        return self.total(values) / np.where(self.counts, self.counts, np.nan)

    def doubt(self, which: Array, reason: str, analyte: str | None = None) -> Array:
        for specimen in np.flatnonzero(which := which & (self.counts > 0)).tolist():
            self.reasons[specimen][reason] += [analyte] if analyte else []
        return which

    def doubt_scans(self, which: Array, reason: str, analyte: str) -> Array:
        """The scan is named if the specimen has others."""
        for row in np.flatnonzero(which := which & self.is_good).tolist():
            specimen = int(self.of_scan[row])
            scan = f"the scan {str(self.scans.labels[row])!r}" if self.counts[specimen] > 1 else "the scan"
            self.reasons[specimen][f"{scan} {reason}"].append(analyte)
        return self.total(which) > 0

    def messages(self) -> Array:
        texts = np.full(len(self.names), "", object)
        for specimen, reasons in self.reasons.items():
            said = (
                f"{', '.join(names)}: {reason}." if names else reason for reason, names in reasons.items()
            )
            texts[specimen] = " ".join(said)
        return texts.astype(str)


def by_specimen(product: Definition, scans: Scans) -> xr.Dataset:
    specimens = Specimens(scans)
    for row in np.flatnonzero(~specimens.is_good).tolist():
        specimens.reasons[int(specimens.of_scan[row])][scans.errors[row]] += []
    coords: dict[str, Array] = {"specimen": specimens.names, "scans": specimens.counts}
    is_stranger = disagree = np.zeros(len(specimens.names), bool)
    if product.identity is not None:
        coords["identity"], is_stranger = identified(product, specimens)
    only_identifies = product.expected is not None and not product.analytes
    worst = np.where(is_stranger, UNTRUSTED, INSIDE if only_identifies else UNSPECIFIED)
    words, variables = np.array([*STATUSES, ERROR]), {}
    for place, analyte in enumerate(product.analytes):
        value, lower, upper, status, differ = judged(analyte, place, specimens)
        status = np.where(specimens.counts, np.where(is_stranger, UNTRUSTED, status), len(STATUSES))
        worst, disagree = np.maximum(worst, status), disagree | differ
        attrs = {"specification": analyte.specification} | ({"units": analyte.unit} if analyte.unit else {})
        variables[analyte.name] = xr.Variable("specimen", value, attrs)
        coords |= {
            f"{analyte.name}_lower": lower,
            f"{analyte.name}_upper": upper,
            f"{analyte.name}_status": words[status],
        }
    coords |= {
        "status": words[np.where(specimens.counts, worst, len(STATUSES))],
        "replicates_disagree": disagree,
    }
    coords["message"] = specimens.messages()
    return xr.Dataset(variables, {name: ("specimen", column) for name, column in coords.items()})


def identified(product: Definition, specimens: Specimens) -> tuple[Array, Array]:
    """The class of each specimen, and whether it is not the product."""
    labels, numbers = np.unique(specimens.scans.identity, return_inverse=True)
    votes = np.array([specimens.total(numbers == number) for number in range(len(labels))])
    found = np.where((votes > 0).sum(axis=0) > 1, MIXED, labels[votes.argmax(axis=0)])
    wrong = specimens.doubt(found == MIXED, "Its scans are not all given the same identity.")
    wrong |= specimens.doubt(found == NONE, "The identity model does not recognise it.")
    for label in sorted(set(found[~wrong].tolist()) - {product.expected}) if product.expected else ():
        wrong |= specimens.doubt(found == label, f"It is identified as {label!r}, not {product.expected!r}.")
    found = np.where(found == MEMBER, "accepted", found)
    return np.where(specimens.counts, found, ""), wrong


def judged(analyte: Analyte, place: int, specimens: Specimens) -> tuple[Array, Array, Array, Array, Array]:
    """The mean with its interval, its status, and whether the scans disagree.

    The interval stays as wide as a single scan's: most of the error is the specimen's own, and does not average out.
    """
    scans, name = specimens.scans, analyte.name
    value, lower, upper = (
        specimens.mean(part[:, place]) for part in (scans.predicted, scans.lower, scans.upper)
    )
    squares = specimens.total((scans.predicted[:, place] - value[specimens.of_scan]) ** 2)
    sd = np.sqrt(squares / np.maximum(specimens.counts - 1, 1))
    differ = analyte.repeatability.disagree(sd, specimens.counts, (upper - lower) / 2)
    assert analyte.model.limits.range is not None
    least, most = analyte.model.limits.range[:, analyte.column]
    doubted = specimens.doubt_scans(scans.outlier[:, place] == 1, "is unlike those of the calibration", name)
    doubted |= specimens.doubt(differ, "the scans disagree", name)
    doubted |= specimens.doubt(
        value < least, f"below the calibrated range, which starts at {least:.4g}", name
    )
    doubted |= specimens.doubt(value > most, f"above the calibrated range, which ends at {most:.4g}", name)
    doubted |= specimens.doubt(np.isnan(lower), "it has no interval", name)
    cases = {
        UNTRUSTED: doubted,
        UNSPECIFIED: np.full(len(value), not analyte.is_specified),
        OUTSIDE: (upper < analyte.low) | (lower > analyte.high),
        INSIDE: (lower >= analyte.low) & (upper <= analyte.high),
    }
    return value, lower, upper, np.select(list(cases.values()), list(cases), CLOSE), differ
