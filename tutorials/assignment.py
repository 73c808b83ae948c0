"""The simulated data of the final assignment, and for the lecturer, its answers.

python assignment.py answers 1234                 what was hidden in data set 1234
python assignment.py mark 1234 predictions.csv    the same, and the error of a student's predictions
python assignment.py files 1234 folder            the data set as files that do not hold the number
"""

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import nirx
from nirx import simulate

PARTS = ("calibration", "unknown", "later")
MATERIALS = (simulate.RICE_FLOUR, replace(simulate.RICE_FLOUR, name="rice grits", particle_size=2.5))
ANALYTES = ("protein", "water", "lipid")
LABORATORY_ERROR = 0.15  # of the analyte's standard deviation
SPIKE = 0.1  # absorbance
ADDED_CELLULOSE = 8  # percentage points
AGED = 1500  # days


@dataclass(frozen=True)
class Case:
    """One student's spectra, and what was done to them."""

    spectra: dict[str, xr.DataArray]
    analyte: str
    laboratory_error: float
    spiked: str
    swapped: list[str]
    adulterated: list[str]
    has_aged: bool
    truth: pd.Series  # of the genuine unknown specimens


def make_case(number: int) -> Case:
    random = simulate.random_stream(number, "assignment")
    material, analyte = MATERIALS[random.integers(len(MATERIALS))], str(random.choice(ANALYTES))
    error = LABORATORY_ERROR * material.composition[analyte][1]
    laboratory = simulate.Laboratory({analyte: error}, number)
    spectrometer = simulate.SimulatedSpectrometer(seed=number, noise=random.uniform(1, 3))

    known = laboratory.analyse(material.draw(70, number, prefix="C"))
    order = np.argsort([one.labels[analyte] for one in known])
    low, middle, high = (random.choice(part) for part in (order[:10], order[10:-10], order[-10:]))
    known[low], known[high] = (
        known[low].labelled(**known[high].labels),
        known[high].labelled(**known[low].labels),
    )
    calibration = simulate.scan_all(spectrometer, known, repeats=2)
    spiked_row = 2 * middle + random.integers(2)
    calibration[spiked_row, random.integers(50, 650)] += SPIKE

    unknown = material.draw(30, number, prefix="U")
    frauds = sorted(random.choice(len(unknown), random.integers(2, 5), replace=False))
    for place in frauds:
        unknown[place] = unknown[place].shifted(cellulose=ADDED_CELLULOSE)
    adulterated = [unknown[place].name for place in frauds]

    has_aged = bool(random.integers(2))
    later = laboratory.analyse(material.draw(25, number, prefix="L"))
    scans = (
        calibration,
        simulate.scan_all(spectrometer, unknown),
        simulate.scan_all(replace(spectrometer, day=AGED if has_aged else 1), later),
    )
    return Case(
        spectra=dict(zip(PARTS, scans)),
        analyte=analyte,
        laboratory_error=error,
        spiked=str(calibration["sample"].values[spiked_row]),
        swapped=sorted([known[low].name, known[high].name]),
        adulterated=adulterated,
        has_aged=has_aged,
        truth=simulate.truth(unknown)[analyte].drop(adulterated),
    )


def data(source: int | str) -> tuple[xr.DataArray, ...]:
    """The calibration, unknown and later spectra: of a student's number, or in a folder from the lecturer."""
    if isinstance(source, str):
        return tuple(nirx.read(Path(source) / f"{part}.nc") for part in PARTS)
    return tuple(make_case(source).spectra.values())


def plain_solution(case: Case) -> Any:
    """SNV and PLS without the planted mistakes: a fair standard, and not the best possible."""
    cleaned = case.spectra["calibration"].nir.exclude([case.spiked, *case.swapped], "planted mistakes")
    return cleaned.nir.snv().nir.pls(case.analyte)


def rmsep(case: Case, predicted: pd.Series) -> float:
    """Against the truth, on the genuine unknown specimens."""
    errors = pd.to_numeric(predicted, errors="coerce").reindex(case.truth.index) - case.truth
    if errors.isna().any():
        raise nirx.NirxError(f"No prediction for {', '.join(errors.index[errors.isna()])}. Predict them all.")
    return float(np.sqrt((errors**2).mean()))


def answers(case: Case) -> dict[str, str]:
    model = plain_solution(case)
    later, predicted = model.evaluate(case.spectra["later"]), model.predict(case.spectra["unknown"])
    return {
        "analyte": f"{case.analyte}, with a laboratory error of {case.laboratory_error:.3f}",
        "scan with a spike": case.spiked,
        "swapped reference values": ", ".join(case.swapped),
        "adulterated unknowns": ", ".join(case.adulterated),
        "the instrument later": "has aged" if case.has_aged else "is unchanged",
        "SNV and PLS: RMSECV": f"{model.cv.rmsep:.3f}, with {model.n_components} components",
        "SNV and PLS: RMSEP, unknowns": f"{rmsep(case, predicted.to_series()):.3f}",
        "SNV and PLS: later": f"bias {later.bias:.3f}, SEP {later.sep:.3f}",
    }


def read_predictions(path: Path) -> pd.Series:
    table = nirx.io.read_table(path)
    if not {"sample", "predicted"} <= set(table) or table["sample"].duplicated().any():
        raise nirx.NirxError(f"{path} needs the columns sample and predicted, with one row for each sample.")
    return table.set_index("sample")["predicted"]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["answers", "mark", "files"])
    parser.add_argument("number", type=int)
    parser.add_argument("path", type=Path, nargs="?")
    given = parser.parse_args(arguments)
    if given.command != "answers" and given.path is None:
        parser.error(f"{given.command} needs a path after the number")
    case = make_case(given.number)
    if given.command == "files":
        given.path.mkdir(parents=True, exist_ok=True)
        for part, spectra in case.spectra.items():
            spectra.nir.write(given.path / f"{part}.nc")
        return
    lines = answers(case)
    if given.command == "mark":
        lines["student: RMSEP, unknowns"] = f"{rmsep(case, read_predictions(given.path)):.3f}"
    print(f"Simulated data set {given.number}", *(f"{key:30}{text}" for key, text in lines.items()), sep="\n")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (nirx.NirxError, OSError) as error:
        sys.exit(str(error))
