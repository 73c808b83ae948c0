"""The paper's settings, and its results. The results are only ever shown: none enters a computation."""

from itertools import pairwise

import pandas as pd

from nirx import Recipe

CITATION = "Foods 12 (2023) 4516"

# Settings
TARGETS = ("hardness", "toughness", "stickiness", "adhesiveness")
GROUPS = {
    "processed": ("processed",),
    "kdml": ("kdml",),
    "other": ("other",),
    "market": ("kdml", "other"),
    "all": ("processed", "kdml", "other"),
}

# The OPUS route. Its eleven pretreatments are the default of `optimize`; the edges are read from Table 3.
OPUS_TEST_SIZE, OPUS_COMPONENTS = 0.3, 10
REGIONS = tuple(pairwise((4250, 4600, 5450, 6100, 7500, 9400)))  # cm-1

# The MATLAB route
TEST_SIZE, MAX_COMPONENTS = 0.2, 20
SPLITS = {
    "interval": "interval",
    "Kennard-Stone": "kennard_stone_test",
    "sorted": "sorted",
    "random": "random",
}
HIDDEN = tuple((units, 10) for units in range(5, 31, 5))
RESTARTS = 20
NETWORK_SPLITS, NETWORK_PRETREATMENTS = ("interval", "Kennard-Stone"), ("raw", "smoothing + SNV")

# Assumed, as the paper gives no filter width and no training method.
WINDOW = 17
REGULARISATION = "early_stopping"
OPUS_FOLDS = 5  # nor how OPUS ranked its candidates


def pretreatments(window: int = WINDOW) -> dict[str, Recipe]:
    return {
        "raw": Recipe(),
        "baseline offset": Recipe().remove_offset("first"),
        "mean centring": Recipe().center(),
        "mean normalisation": Recipe().normalize("mean"),
        "max-min normalisation": Recipe().normalize("range"),
        "smoothing": Recipe().savgol(window),
        "smoothing + SNV": Recipe().savgol(window).snv(),
        "smoothing + MSC": Recipe().savgol(window).msc(),
        "smoothing + first derivative": Recipe().savgol(window, deriv=1),
        "smoothing + second derivative": Recipe().savgol(window, deriv=2),
    }


PRETREATMENTS = pretreatments()

# Results
PRECISION = pd.DataFrame(
    [
        ("hardness", 3.27, 1.31, 1.42, 0.8395),
        ("toughness", 34.00, 13.97, 13.34, 0.8312),
        ("stickiness", 1.13, 0.83, 0.38, 0.4605),
        ("adhesiveness", 9.97, 2.87, 12.79, 0.9171),
    ],
    columns=["target", "SD", "repeatability", "reproducibility", "highest R²"],
).set_index("target")
TABLE_3 = pd.DataFrame(
    [
        ("processed", "hardness", 2, 0.92, 0.55, 3.95),
        ("processed", "toughness", 5, 0.86, 8.10, 2.73),
        ("processed", "stickiness", 1, 0.03, 0.84, 1.01),
        ("processed", "adhesiveness", 2, 0.75, 3.33, 2.13),
        ("kdml", "hardness", 9, 0.85, 1.39, 2.90),
        ("kdml", "toughness", 5, 0.84, 14.00, 2.51),
        ("kdml", "stickiness", 7, 0.68, 0.63, 1.94),
        ("kdml", "adhesiveness", 9, 0.74, 5.29, 2.05),
        ("other", "hardness", 10, 0.32, 3.25, 1.29),
        ("other", "toughness", 9, 0.82, 16.90, 2.35),
        ("other", "stickiness", 7, 0.73, 0.48, 2.00),
        ("other", "adhesiveness", 8, 0.87, 3.19, 2.91),
        ("market", "hardness", 7, 0.61, 2.31, 1.62),
        ("market", "toughness", 10, 0.71, 20.50, 1.87),
        ("market", "stickiness", 5, 0.44, 0.80, 1.34),
        ("market", "adhesiveness", 5, 0.48, 7.20, 1.49),
        ("all", "hardness", 9, 0.56, 2.23, 1.51),
        ("all", "toughness", 10, 0.63, 22.20, 1.69),
        ("all", "stickiness", 10, 0.21, 0.98, 1.14),
        ("all", "adhesiveness", 7, 0.21, 8.16, 1.14),
    ],
    columns=["samples", "target", "rank", "r²", "RMSEP", "RPD"],
).set_index(["samples", "target"])
PLS_RANGES = pd.DataFrame(  # over the ten pretreatments
    [
        ("hardness", "interval", 0.26, 0.38),
        ("hardness", "Kennard-Stone", 0.46, 0.60),
        ("toughness", "interval", 0.38, 0.55),
        ("toughness", "Kennard-Stone", 0.45, 0.56),
        ("stickiness", "interval", 0.07, 0.22),
        ("stickiness", "Kennard-Stone", 0.00, 0.27),
        ("adhesiveness", "interval", 0.02, 0.41),
        ("adhesiveness", "Kennard-Stone", 0.05, 0.41),
    ],
    columns=["target", "split", "lowest r²", "highest r²"],
).set_index(["target", "split"])
NETWORK_RANGES = pd.DataFrame(  # over the six sizes
    [
        ("hardness", "Kennard-Stone", "raw", 0.8133, 0.9248),
        ("hardness", "Kennard-Stone", "smoothing + SNV", 0.8918, 0.9523),
    ],
    columns=["target", "split", "pretreatment", "lowest r²", "highest r²"],
).set_index(["target", "split", "pretreatment"])
BEST_NETWORK = pd.DataFrame(
    [("hardness", "Kennard-Stone", "smoothing + SNV", "25, 10", 0.9987, 0.9447, 0.7699, 4.3)],
    columns=["target", "split", "pretreatment", "hidden", "R² cal", "r²", "RMSEP", "RPD"],
).set_index(["target", "split", "pretreatment", "hidden"])
