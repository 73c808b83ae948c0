"""The simulated stand-in for the paper's 94 specimens of germinated brown rice."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nirx.simulate import (
    BROWN_RICE,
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
from nirx.studies.rice_texture import paper

# From the paper.
TREATMENTS = ((0, 0), *product((24, 48), range(0, 37, 6)))  # hours of soaking and of incubation
BRANDS = {"kdml": range(1, 17), "other": range(17, 33)}
REFERENCE = {  # mean, standard deviation, repeatability
    "hardness": (20.32, 3.27, 1.31),
    "toughness": (199.31, 34.00, 13.97),
    "stickiness": (-5.36, 1.13, 0.83),
    "adhesiveness": (-66.33, 9.97, 2.87),
}
SCAN_REPEATABILITY = {"processed": 0.00154, "market": 0.00080}

# Assumed. A score is a constituent's distance from its mean, in standard deviations.
GROUP_SPREADS = {"processed": 0.65, "kdml": 1.0, "other": 1.24}
GERMINATION = {"amylose": -0.8, "sugars": 0.9, "lipid": -0.5, "cellulose": -0.5}  # correlation with its time
WITHIN_LOT = 0.4
WEIGHTS = {
    "hardness": {"amylose": 0.75, "protein": 0.5, "cellulose": 0.3, "water": -0.3},
    "toughness": {"amylose": 0.7, "protein": 0.55, "cellulose": 0.4, "water": -0.2},
    "stickiness": {"amylose": 0.8, "protein": 0.4, "lipid": 0.45},
    "adhesiveness": {"amylose": 0.6, "lipid": 0.6, "sugars": -0.5},
}
EXPLAINED = {"hardness": 0.6, "toughness": 0.65, "stickiness": 0.35, "adhesiveness": 0.2}
COLOURED_SHARE, COLOURED_PIGMENT = 0.4, 0.6


def assumptions() -> pd.DataFrame:
    """What the simulation assumes where the paper is silent."""
    baseline = "set so that PLS on all spectra is about as good as published"
    return assumption_table(
        ("texture from composition", "linear", "the simplest choice; it favours no method"),
        ("weight of each constituent", WEIGHTS, "amylose and protein make cooked rice firm"),
        ("share of true variance that composition explains", EXPLAINED, baseline),
        ("the rest of that variance", "belongs to the lot", "cooking behaviour that no spectrum shows"),
        ("laboratory error (SD)", "the published repeatability", "one value for both sub-samples"),
        ("relative spread of each group", GROUP_SPREADS, "about the ratios for hardness in Table 1"),
        ("SD within a lot, relative to that of all", WITHIN_LOT, "two packs of a brand are much alike"),
        ("correlation with germination time", GERMINATION, "enzymes break down reserves"),
        ("germination time", "incubation + soaking / 2", "plausible"),
        ("coloured rice (share, pigment %)", (COLOURED_SHARE, COLOURED_PIGMENT), "among other varieties"),
        ("composition (mean, SD, %)", BROWN_RICE.composition, "typical of brown rice"),
        ("relative SD of band heights", BROWN_RICE.irregularity, "plausible; shared within a lot"),
        ("noise and baseline wander", SCAN_REPEATABILITY, "sized to give the published scan repeatability"),
    )


def spectrometer(seed: int = 0, group: str = "market") -> SimulatedSpectrometer:
    """The paper's instrument, simulated. It was less steady for the group "processed"."""
    if group != "processed":
        return SimulatedSpectrometer("bruker_ft_nir", seed=seed)
    unsteady = SCAN_REPEATABILITY["processed"] / SCAN_REPEATABILITY["market"]
    session = int(random_stream(seed, "processed rice").integers(2**32))
    return SimulatedSpectrometer("bruker_ft_nir", seed=session, noise=unsteady, drift=unsteady)


_default_spectrometer = spectrometer  # `simulate` has an argument of that name


def simulate(
    seed: int = 0, effect: float = 1.0, *, spectrometer: Spectrometer | None = None, average: bool = True
) -> xr.DataArray:
    """Simulated spectra of 94 specimens of germinated brown rice, in two sub-samples that are scanned twice.

    Parameters
    ----------
    seed : int
        The same seed gives the same specimens and spectra.
    effect : float
        From 0 to 1.2, how much texture owes to composition. At 0 it owes nothing, and a model can only
        recognise a specimen or a brand that it has seen before.
    spectrometer : Spectrometer, optional
        Scans in place of the paper's simulated instrument.
    average : bool
        Give the 188 means of two scans, or else all 376 scans.

    Returns
    -------
    xarray.DataArray
        With the coordinates `specimen`, `subsample`, `group` ("processed", "kdml" or "other"), `brand` (for
        processed rice, the treatment), `soaking` and `incubation` (hours; NaN for bought rice), `hardness`,
        `toughness`, `stickiness` and `adhesiveness`.

    References
    ----------
    Foods 12 (2023) 4516.

    Examples
    --------
    >>> from nirx.studies import rice_texture
    >>> rice_texture.simulate(seed=0).shape
    (188, 1103)
    """
    cups = [
        replace(specimen, packing=2 * seed + part).labelled(subsample=f"{specimen}{letter}")
        for specimen in specimens(seed, effect)
        for part, letter in enumerate("ab")
    ]
    processed = [cup for cup in cups if cup.labels["group"] == "processed"]
    sessions = {"processed": processed, "market": cups[len(processed) :]}
    parts = [
        scan_all(spectrometer or _default_spectrometer(seed, group), batch, repeats=2, average=average)
        for group, batch in sessions.items()
    ]
    return marked(xr.concat(parts, "sample", join="exact"), paper.CITATION, effect, spectrometer)


def specimens(seed: int = 0, effect: float = 1.0) -> list[Specimen]:
    """The specimens that `simulate` scans, with their true compositions and textures."""
    errors = {name: repeatability for name, (_, _, repeatability) in REFERENCE.items()}
    return Laboratory(errors, seed).analyse(_rices(seed, effect, "G"))


def unknown(seed: int = 0, effect: float = 1.0) -> Specimen:
    """Rice of a brand that no model has seen. The answers are in its `truth`."""
    bought = [one for one in _rices(seed, effect, f"unknown {seed}-") if one.labels["group"] != "processed"]
    return bought[random_stream(seed, "unknown rice").integers(len(bought))].labelled(brand="new brand")


def _lots() -> list[dict[str, Any]]:
    """The labels of the 15 treatments and the 32 brands. Each gives two specimens."""
    lots = [("processed", f"soaked {a} h, incubated {b} h", float(a), float(b)) for a, b in TREATMENTS]
    lots += [(group, f"brand {number:02}", np.nan, np.nan) for group in BRANDS for number in BRANDS[group]]
    return [dict(zip(("group", "brand", "soaking", "incubation"), lot)) for lot in lots]


def _rices(seed: int, effect: float, prefix: str) -> list[Specimen]:
    check_amount("effect", effect, most=1.2)  # beyond that, composition would explain more than everything
    rng = random_stream(seed, f"rice texture {prefix}")
    rices: list[Specimen] = []
    for labels, lot in zip(_lots(), BROWN_RICE.draw(len(_lots()), seed, prefix)):
        spread = GROUP_SPREADS[labels["group"]]
        shared = np.append(_lot_scores(labels, rng), rng.normal(size=len(REFERENCE)))
        coloured = labels["group"] == "other" and rng.random() < COLOURED_SHARE
        for _ in range(2):
            own = spread * rng.normal(np.sqrt(1 - WITHIN_LOT**2) * shared, WITHIN_LOT)
            scores = dict(zip([*BROWN_RICE.composition, *REFERENCE], own))
            shifts = {name: sd * scores[name] for name, (_, sd) in BROWN_RICE.composition.items()}
            shifts["pigment"] += coloured * COLOURED_PIGMENT
            rice = BROWN_RICE.specimen(f"{prefix}{len(rices) + 1:03}").shifted(**shifts).labelled(**labels)
            texture = {name: _texture(name, scores, effect) for name in REFERENCE}
            rices.append(replace(rice, size=lot.size**spread, structure=lot.structure, properties=texture))
    return rices


def _lot_scores(labels: dict[str, Any], rng: np.random.Generator) -> list[float]:
    """A score for each constituent: random for a brand, and following germination for a treatment."""
    if labels["group"] != "processed":
        return list(rng.normal(size=len(BROWN_RICE.composition)))
    times = [incubation + soaking / 2 for soaking, incubation in TREATMENTS]
    progress = (labels["incubation"] + labels["soaking"] / 2 - np.mean(times)) / np.std(times)
    links = [GERMINATION.get(name, 0.0) for name in BROWN_RICE.composition]
    return [rng.normal(link * progress, np.sqrt(1 - link**2)) for link in links]


def _texture(name: str, scores: dict[str, float], effect: float) -> float:
    """A true value: partly from the composition, and partly from the lot's own score for this texture."""
    mean, sd, repeatability = REFERENCE[name]
    weights = WEIGHTS[name]
    length = np.linalg.norm([*weights.values()])
    from_composition = sum(w * scores[part] for part, w in weights.items()) / length
    share = effect**2 * EXPLAINED[name]
    score = np.sqrt(share) * from_composition + np.sqrt(1 - share) * scores[name]
    return float(mean + np.sqrt(sd**2 - repeatability**2) * score)
