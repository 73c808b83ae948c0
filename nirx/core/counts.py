"""The largest count of each kind that nirx accepts. `docs/limits.md` states them."""

from math import inf
from numbers import Integral

from nirx.core.errors import NirxError

MOST = {
    "seed": inf,  # a seed sizes nothing
    "channels": 100_000,
    "spectra": 1_000_000,
    "components": 1_000,
    "polynomial order": 30,
    "baseline counts": 10_000,
    "folds": 100_000,
    "random splits": 10_000,
    "held-out predictions": 2_000_000,
    "projections": 20_000,
    "permutations": 10_000,
    "networks": 1_000,
    "hidden units": 1_000,
    "epochs": 10_000,
    "grid points": 1_000,
    "candidates": 1_000,
    "weighted bands": 64,
    "neighbours": 1_000,
    "regions": 10,
    "intervals": 200,
    "processes": 256,
    "simulated specimens": 100_000,
    "simulated values": 100_000_000,  # spectra times channels: 800 MB
    "repeats": 10_000,
    "study runs": 1_000,
    "network sizes": 100,
    "hidden layers": 10,
    "drawn spectra": 5_000,
    "pixels": 10_000,
    "dpi": 2_400,
    "inches": 100,
    "figure pixels": 200_000_000,  # 800 MB
}


def check_count(name: str, value: object, kind: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise NirxError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > MOST[kind]:
        raise NirxError(f"{name} can be at most {MOST[kind]:,}, not {value:,}. Ask for fewer.")


def check_seed(seed: object) -> None:
    check_count("seed", seed, "seed", least=0)
