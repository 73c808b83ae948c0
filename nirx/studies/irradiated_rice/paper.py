"""The paper's settings, and its results. The results are only ever shown: none enters a computation."""

import numpy as np
import pandas as pd

from nirx import Recipe

CITATION = "Shao, Cen, He and Liu, Food Chemistry 126 (2011) 1856"

# Settings
TARGETS = ("starch", "protein")
WINDOW = 7
RECIPE = Recipe().savgol(WINDOW).msc()
TEST_SIZE = 60 / 320  # the paper does not say how they were picked: here at random, as many of each dose
N_ICA = 4
FOLDS = 5
GRID_POINTS = 10
GAMMAS = np.geomspace(2**-1, 2**10, GRID_POINTS)
SIGMA2S = np.geomspace(2, 2**15, GRID_POINTS)
REGIONS = {"starch": "nir", "protein": "mir"}  # where its LS-SVM works

# Assumed, as the paper gives no highest rank, and no rule for the width of its narrow bands.
MAX_COMPONENTS = 20
PEAK_HEIGHT = 0.8  # a band is as wide as its peak is at this share of its height

# Results
BANDS = {
    "starch": [(1210, 1222), (1315, 1330), (1575, 1625), (1889, 1909), (2333, 2356)],  # nm
    "protein": [(962, 1091), (1232, 1298), (1480, 1497), (1584, 1625), (2373, 2398)],  # cm-1
}
TABLE_1 = pd.DataFrame(
    [
        ("starch", "calibration", 260, 25.164, 1.521),
        ("starch", "prediction", 60, 24.427, 1.457),
        ("starch", "all", 320, 25.016, 1.519),
        ("protein", "calibration", 260, 8.234, 0.367),
        ("protein", "prediction", 60, 8.196, 0.352),
        ("protein", "all", 320, 8.226, 0.361),
    ],
    columns=["target", "set", "n", "mean", "SD"],
).set_index(["target", "set"])
TABLE_2 = pd.DataFrame(
    [
        ("starch", "nir", 0.926, 0.221, 0.913, 0.241),
        ("starch", "mir", 0.907, 0.304, 0.894, 0.392),
        ("protein", "nir", 0.922, 0.127, 0.897, 0.142),
        ("protein", "mir", 0.948, 0.101, 0.932, 0.119),
    ],
    columns=["target", "region", "r cal", "RMSEC", "r", "RMSEP"],
).set_index(["target", "region"])
TABLE_3 = pd.DataFrame(
    [("starch", "nir", 172.8, 27.5, 0.946, 0.198), ("protein", "mir", 41.8, 11.6, 0.974, 0.071)],
    columns=["target", "region", "gamma", "sigma2", "r", "RMSEP"],
).set_index(["target", "region"])
TABLE_4 = pd.DataFrame(
    [
        ("starch", "nir", 0.0, 0.923, 0.215),
        ("starch", "nir", 0.25, 0.958, 0.189),
        ("starch", "nir", 0.5, 0.962, 0.182),
        ("starch", "nir", 0.75, 0.941, 0.201),
        ("starch", "nir", 1.0, 0.936, 0.208),
        ("protein", "mir", 0.0, 0.969, 0.078),
        ("protein", "mir", 0.25, 0.978, 0.069),
        ("protein", "mir", 0.5, 0.981, 0.067),
        ("protein", "mir", 0.75, 0.972, 0.074),
        ("protein", "mir", 1.0, 0.975, 0.071),
    ],
    columns=["target", "region", "dose", "r", "RMSEP"],
).set_index(["target", "region", "dose"])
