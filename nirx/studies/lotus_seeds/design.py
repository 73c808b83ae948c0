"""The simulated stand-in for the paper's 285 kernels."""

from dataclasses import replace

import pandas as pd
import xarray as xr

from nirx.simulate import (
    LOTUS_SEED,
    SimulatedSpectrometer,
    Specimen,
    Spectrometer,
    assumption_table,
    check_amount,
    random_stream,
    scan_all,
)
from nirx.studies.inputs import marked
from nirx.studies.lotus_seeds import paper

# From the paper.
COUNTS = {
    "regular": {"Hubei": 35, "Fujian": 32, "Jiangsu": 35, "Hunan": 32, "Zhejiang": 33},
    "dampened": {"Hubei": 22, "Fujian": 25, "Jiangsu": 25, "Hunan": 21, "Zhejiang": 25},
}

# Assumed. Every kernel was dried before its scan, so dampening leaves the water alone.
DAMPENING = {"sugars": 1.6, "amylose": -1.0, "protein": -0.8, "lipid": -0.3}  # percentage points
SEVERITY_SPREAD = 0.35
ORIGIN_SHIFTS = {
    "Hubei": {"protein": 1.0, "amylose": -1.0, "sugars": 0.3},
    "Fujian": {"protein": -1.2, "amylose": 0.5, "sugars": 0.5},
    "Jiangsu": {"protein": 0.3, "amylose": 1.5, "sugars": -0.6},
    "Hunan": {"protein": 0.7, "amylose": 0.2, "sugars": 0.2},
    "Zhejiang": {"protein": -0.8, "amylose": -1.2, "sugars": -0.4},
}
ORIGIN_SIZES = {"Hubei": 1.04, "Fujian": 0.97, "Jiangsu": 1.0, "Hunan": 0.95, "Zhejiang": 1.05}
ORIGIN_KEPT = 0.5  # how much of its origin's character a dampened kernel keeps


def assumptions() -> pd.DataFrame:
    """What the simulation assumes where the paper is silent."""
    scatter = "sized so that two principal components hold about the published share of the variance"
    return assumption_table(
        (
            "change by dampening (%)",
            DAMPENING,
            "reserves are broken down; sized so that full-spectrum PLS-DA is about as good as published",
        ),
        ("relative SD of that change", SEVERITY_SPREAD, "some kernels were damp for longer"),
        ("shift of each origin (%)", ORIGIN_SHIFTS, "plausible"),
        ("relative particle size of each origin", ORIGIN_SIZES, scatter),
        ("share of these that dampening leaves", ORIGIN_KEPT, "regular kernels differ more by origin"),
        ("composition (mean, SD, %)", LOTUS_SEED.composition, "typical of dried kernels"),
        ("relative SD of band heights", LOTUS_SEED.irregularity, "plausible"),
        ("relative SD of particle size", LOTUS_SEED.size_spread, scatter),
        ("relative SD of the light path between scans", spectrometer().model.repacking, scatter),
    )


def spectrometer(seed: int = 0) -> SimulatedSpectrometer:
    """The paper's instrument, simulated."""
    return SimulatedSpectrometer("bruker_tensor_37", seed=seed)


_default_spectrometer = spectrometer  # `simulate` has an argument of that name


def simulate(seed: int = 0, effect: float = 1.0, *, spectrometer: Spectrometer | None = None) -> xr.DataArray:
    """Simulated spectra of 285 kernels over 4000-12000 cm-1, each the mean of three scans.

    As in the paper, the kernels are scanned in random order.

    Parameters
    ----------
    seed : int
        The same seed gives the same kernels and spectra.
    effect : float
        From 0 to 5, how much dampening does. At 0 the two classes are one population.
    spectrometer : Spectrometer, optional
        Scans in place of the paper's simulated instrument.

    Returns
    -------
    xarray.DataArray
        With the coordinates `origin` and `condition` ("regular" or "dampened").

    References
    ----------
    Journal of Analytical Methods in Chemistry (2015), article 345352.

    Examples
    --------
    >>> from nirx.studies import lotus_seeds
    >>> kernels = lotus_seeds.simulate(seed=0)
    >>> kernels.shape, int((kernels.condition == "dampened").sum())
    ((285, 4148), 118)
    """
    kernels = specimens(seed, effect)
    order = random_stream(seed, "order of scans").permutation(len(kernels))
    shuffled = [kernels[row] for row in order]
    spectra = scan_all(spectrometer or _default_spectrometer(seed), shuffled, repeats=3, average=True)
    return marked(spectra.isel(sample=order.argsort()), paper.CITATION, effect, spectrometer)


def specimens(seed: int = 0, effect: float = 1.0) -> list[Specimen]:
    """The kernels that `simulate` scans, with their true compositions."""
    return _kernels(seed, effect, "L")


def unknown(seed: int = 0, effect: float = 1.0) -> Specimen:
    """A new kernel to scan. The answer is in its `labels`."""
    kernels = _kernels(seed, effect, f"unknown {seed}-")
    return kernels[random_stream(seed, "unknown kernel").integers(len(kernels))]


def _kernels(seed: int, effect: float, prefix: str) -> list[Specimen]:
    check_amount("effect", effect, most=5)
    rng = random_stream(seed, f"lotus seeds {prefix}")
    plan = [(kind, origin) for kind in COUNTS for origin, n in COUNTS[kind].items() for _ in range(n)]
    kernels = []
    for kernel, (condition, origin) in zip(LOTUS_SEED.draw(len(plan), seed, prefix), plan):
        dampening = effect if condition == "dampened" else 0.0
        severity = dampening * max(rng.normal(1, SEVERITY_SPREAD), 0)
        kept = ORIGIN_KEPT**dampening
        grown = kernel.shifted(**{name: kept * shift for name, shift in ORIGIN_SHIFTS[origin].items()})
        stored = grown.shifted(**{name: severity * shift for name, shift in DAMPENING.items()})
        size = kernel.size * ORIGIN_SIZES[origin] ** kept
        kernels.append(replace(stored, size=size).labelled(origin=origin, condition=condition))
    return kernels
