"""The study as an app."""

from nirx.apps import Study
from nirx.studies.lotus_seeds import paper

TEST_PERCENT = 33
STUDY = Study(
    "lotus_seeds",
    "Dampened lotus seeds",
    targets=(paper.TARGET,),
    paper={
        "range": "{}-{}".format(*paper.RANGE),
        "window": paper.DERIVATIVE_WINDOW,
        "scatter": "SNV",
        "split": paper.SPLIT,
        "test_percent": TEST_PERCENT,
        "selection": "moving_window",
        "width": paper.WIDTH,
        "window_components": paper.WINDOW_COMPONENTS,
        "limit": paper.THRESHOLD,
        "model": "pls",
        "cv": "monte_carlo",
    },
    repeats=3,
    sizes={TEST_PERCENT: paper.TEST_SIZE},
    settings={
        "pls": {"max_components": paper.MAX_COMPONENTS, "positive": paper.POSITIVE, "decision": "largest"}
    },
    fixed_bands=True,
)
