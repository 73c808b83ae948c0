"""The study as an app."""

from nirx.apps import Study
from nirx.studies.rice_texture import paper

HIDDEN = (25, 10)  # of the network that the paper puts forward
STUDY = Study(
    "rice_texture",
    "The texture of germinated brown rice",
    targets=paper.TARGETS,
    paper={
        "filter": "Smoothing",
        "window": paper.WINDOW,
        "scatter": "SNV",
        "split": paper.SPLITS["Kennard-Stone"],
        "test_percent": round(100 * paper.TEST_SIZE),
        "group": "nothing",
        "model": "ann",
        "neurons": HIDDEN[0],
    },
    repeats=2,
    settings={
        "pls": {"max_components": paper.MAX_COMPONENTS},
        "ann": {
            "hidden": HIDDEN,
            "restarts": paper.RESTARTS,
            "regularisation": paper.REGULARISATION,
            "keep": "best",
        },
        "optimize": {"max_components": paper.OPUS_COMPONENTS},
    },
)
