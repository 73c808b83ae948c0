"""The paper's settings, and its results. The results are only ever shown: none enters a computation."""

import pandas as pd

from nirx import Recipe

CITATION = "Journal of Analytical Methods in Chemistry (2015), article 345352"

# Settings
TARGET, POSITIVE = "condition", "regular"
RANGE = (4000, 9000)  # cm-1
N_PROJECTIONS, OUTLIER_LIMIT = 1000, 3.0
SPLIT = "duplex_pairs"
TEST_SIZE = {"regular": 55, "dampened": 40}
WIDTH, WINDOW_COMPONENTS, THRESHOLD = 19, 2, 0.65
N_SPLITS, LEFT_OUT = 100, 0.3

# Assumed, as the paper gives no filter widths and no highest rank. The channels are 1.93 cm-1 apart.
SMOOTHING_WINDOW, DERIVATIVE_WINDOW = 15, 51
MAX_COMPONENTS = 10


def pretreatments(
    smoothing: int = SMOOTHING_WINDOW, derivative: int = DERIVATIVE_WINDOW
) -> dict[str, Recipe]:
    return {
        "raw": Recipe(),
        "smoothed": Recipe().savgol(smoothing),
        "second derivative": Recipe().savgol(derivative, deriv=2),
        "SNV": Recipe().snv(),
    }


PRETREATMENTS = pretreatments()

# Results
TWO_COMPONENTS = 0.9319  # their share of the variance
BANDS = {
    "raw": [(4746, 4811), (4904, 4991)],
    "smoothed": [(4746, 4811), (4904, 4991)],
    "second derivative": [(5234, 5348), (5444, 5494), (7054, 7129)],
    "SNV": [(4236, 4300), (4908, 4979), (7191, 7243), (7608, 7708), (7943, 7992), (8911, 8956)],
}
TABLE_1 = pd.DataFrame(
    [
        ("full spectrum", "raw", 4, 0.727, 0.775, 0.747),
        ("full spectrum", "smoothed", 4, 0.727, 0.800, 0.758),
        ("full spectrum", "second derivative", 3, 0.782, 0.875, 0.821),
        ("full spectrum", "SNV", 3, 0.800, 0.775, 0.789),
        ("moving window", "raw", 3, 0.855, 0.850, 0.853),
        ("moving window", "smoothed", 3, 0.855, 0.850, 0.853),
        ("moving window", "second derivative", 2, 0.873, 0.950, 0.905),
        ("moving window", "SNV", 3, 0.927, 0.950, 0.937),
    ],
    columns=["model", "pretreatment", "rank", "sensitivity", "specificity", "accuracy"],
).set_index(["model", "pretreatment"])
SAMPLES = pd.DataFrame(
    {"training": [112, 78], "test": [55, 40], "outlyingness above 3": [0, 0]}, ["regular", "dampened"]
)
