"""The study as an app."""

from nirx.apps import Study, Traced
from nirx.studies.irradiated_rice import paper, protocol

PAPER = Traced("irradiated_rice.paper", paper)
TEST_PERCENT = round(100 * paper.TEST_SIZE)
STUDY = Study(
    "irradiated_rice",
    "Starch and protein in irradiated rice",
    targets=paper.TARGETS,
    paper={
        "region": paper.REGIONS[paper.TARGETS[0]],
        "filter": "Smoothing",
        "window": paper.WINDOW,
        "scatter": "MSC",
        "split": "random",
        "test_percent": TEST_PERCENT,
        "selection": "ica",
        "n_independent": paper.N_ICA,
        "height": paper.PEAK_HEIGHT,
        "model": "lssvm",
        "cv": paper.FOLDS,
    },
    repeats=2,
    regions={"Near infrared": "nir", "Mid infrared": "mir"},
    stratify="dose",
    sizes={TEST_PERCENT: paper.TEST_SIZE},
    settings={"pls": {"rule": "min"}, "lssvm": {"gamma": PAPER.GAMMAS, "sigma2": PAPER.SIGMA2S}},
    finer=Traced("irradiated_rice.protocol", protocol).around,
)
