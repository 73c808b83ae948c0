"""The simulated stand-in for the paper's 320 flours."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from nirx.simulate import (
    RICE_FLOUR,
    Laboratory,
    SimulatedSpectrometer,
    Specimen,
    Spectrometer,
    assumption_table,
    check_amount,
    random_stream,
    scan_all,
)
from nirx.studies.inputs import marked
from nirx.studies.irradiated_rice import paper

# From the paper.
RICE_TYPES = ("Xie you", "Tai you", "Feng you", "Yue you")
DOSES = (0.0, 0.25, 0.5, 0.75, 1.0)  # kGy
FLOURS_EACH = 16
REFERENCE = {  # mean, standard deviation, lowest, highest. Its "starch" has the values of amylose.
    "starch": (25.016, 1.519, 18.659, 28.125),
    "protein": (8.226, 0.361, 7.012, 8.596),
}

# Assumed.
LABORATORY_ERRORS = {"starch": 0.45, "protein": 0.12}
TYPE_SCORES = {"starch": (0.8, -0.9, 0.3, -0.2), "protein": (-0.3, 0.6, -0.9, 0.6)}
DOSE_SCORES = {"starch": -1.6, "protein": -0.3}  # for each kGy
OWN_SCORE = 0.55
TYPE_SHIFTS = {"water": (0.3, -0.2, -0.4, 0.3), "lipid": (-0.15, 0.1, 0.2, -0.15)}
SUGARS_PER_KGY = 0.3
FLOUR = replace(
    RICE_FLOUR,
    composition={
        **RICE_FLOUR.composition,
        "amylose": (REFERENCE["starch"][0], 0.0),
        "protein": (REFERENCE["protein"][0], 0.0),
    },
    irregularity=0.007,
)


def assumptions() -> pd.DataFrame:
    """What the simulation assumes where the paper is silent."""
    baseline = "set so that full-spectrum PLS is about as good as published"
    return assumption_table(
        ("shape of the reference values", "beta distribution", "has the published mean, SD and range"),
        ("laboratory error (SD, %)", LABORATORY_ERRORS, baseline),
        ("score of each rice type", TYPE_SCORES, "plausible; the scores rank the flours"),
        ("score for each kGy", DOSE_SCORES, "the paper says only that amylose falls with the dose"),
        ("score of a single flour (SD)", OWN_SCORE, "plausible"),
        ("shift of each rice type (%)", TYPE_SHIFTS, "plausible"),
        ("sugars freed by each kGy (%)", SUGARS_PER_KGY, "irradiation breaks starch chains"),
        ("composition (mean, SD, %)", FLOUR.composition, "typical; amylose and protein then vary as above"),
        ("relative SD of band heights", FLOUR.irregularity, baseline),
        ("relative SD of particle size", FLOUR.size_spread, "plausible"),
        ("MIR signal", "absorbance, 4 cm-1 resolution", "the paper gives only the range and the mode"),
    )


def spectrometers(seed: int = 0) -> dict[str, SimulatedSpectrometer]:
    """The paper's two instruments, simulated."""
    presets = {"nir": "foss_6500", "mir": "jasco_4100"}
    return {region: SimulatedSpectrometer(preset, seed=seed) for region, preset in presets.items()}


def simulate(
    seed: int = 0, effect: float = 1.0, *, nir: Spectrometer | None = None, mir: Spectrometer | None = None
) -> dict[str, xr.DataArray]:
    """Simulated near- and mid-infrared spectra of the same 320 flours, each the mean of two scans.

    Parameters
    ----------
    seed : int
        The same seed gives the same flours and spectra.
    effect : float
        From 0 to 3, how much of the coordinates shows in the flour. At 0 the reference values stay the same,
        and the spectra know nothing of them.
    nir, mir : Spectrometer, optional
        Scan in place of the paper's simulated instruments.

    Returns
    -------
    dict of xarray.DataArray
        Under "nir" and "mir", with the coordinates `rice_type`, `dose` (kGy), `starch` and `protein` (%).

    References
    ----------
    Shao, Cen, He and Liu, Food Chemistry 126 (2011) 1856.

    Examples
    --------
    >>> from nirx.studies import irradiated_rice
    >>> flours = irradiated_rice.simulate(seed=0)
    >>> flours["nir"].shape, flours["mir"].shape
    ((320, 701), (320, 1867))
    """
    flours = specimens(seed, effect)
    given = {"nir": nir, "mir": mir}
    scans = {
        region: scan_all(given[region] or default, flours, repeats=2, average=True)
        for region, default in spectrometers(seed).items()
    }
    return {region: marked(scans[region], paper.CITATION, effect, given[region]) for region in scans}


def specimens(seed: int = 0, effect: float = 1.0) -> list[Specimen]:
    """The flours that `simulate` scans, with their true compositions."""
    return Laboratory(LABORATORY_ERRORS, seed).analyse(_flours(seed, effect, "R"))


def unknown(seed: int = 0, effect: float = 1.0) -> Specimen:
    """A new flour to scan. The answers are in its `truth`, and its type and dose in its `labels`."""
    flours = _flours(seed, effect, f"unknown {seed}-")
    return flours[random_stream(seed, "unknown flour").integers(len(flours))]


def _flours(seed: int, effect: float, prefix: str) -> list[Specimen]:
    check_amount("effect", effect, most=3)
    rng = random_stream(seed, f"irradiated rice {prefix}")
    plan = list(product(range(len(RICE_TYPES)), DOSES, range(FLOURS_EACH)))
    kinds, doses, _ = map(np.array, zip(*plan))
    values = {}
    for name in REFERENCE:
        scores = rng.normal(np.take(TYPE_SCORES[name], kinds) + DOSE_SCORES[name] * doses, OWN_SCORE)
        values[name] = _true_values(name, scores, rng)

    flours = []
    for row, flour in enumerate(FLOUR.draw(len(plan), seed, prefix)):
        true = {name: float(column[row]) for name, column in values.items()}
        kind, dose, _ = plan[row]
        shifts = {name: by_type[kind] for name, by_type in TYPE_SHIFTS.items()} | {
            "amylose": true["starch"] - flour.composition["amylose"],
            "protein": true["protein"] - flour.composition["protein"],
            "sugars": SUGARS_PER_KGY * dose,
        }
        changed = flour.shifted(**{name: effect * shift for name, shift in shifts.items()})
        flours.append(replace(changed, properties=true).labelled(rice_type=RICE_TYPES[kind], dose=dose))
    return flours


def _true_values(name: str, scores: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """Values in the order of the scores that have the paper's mean and SD once the laboratory has erred."""
    mean, sd, low, high = REFERENCE[name]
    centre = (mean - low) / (high - low)
    variance = (sd**2 - LABORATORY_ERRORS[name] ** 2) / (high - low) ** 2
    weight = centre * (1 - centre) / variance - 1
    fractions = np.sort(rng.beta(centre * weight, (1 - centre) * weight, len(scores)))
    return low + (high - low) * fractions[scores.argsort().argsort()]
