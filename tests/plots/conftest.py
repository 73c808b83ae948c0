from functools import cache

import holoviews as hv
import numpy as np
import pytest
from bokeh import models as bokeh_models
from sklearn.linear_model import Ridge

import nirx
from nirx.accessor import Accessor
from nirx.core.records import RECORDS
from nirx.models.method import Method

FEW = [nirx.Recipe(), nirx.Recipe().snv()]
MODELS = {
    "pls": lambda cal: cal.nir.pls(["fat", "protein"], max_components=5),
    "pcr": lambda cal: cal.nir.pcr("fat", 3, cv=None),
    "plsda": lambda cal: cal.nir.plsda("grade", 3),
    "lda": lambda cal: cal.nir.lda("grade", max_components=5),
    "pca": lambda cal: cal.nir.pca(3),
    "lssvm": lambda cal: cal.nir.lssvm("fat", cv=3),
    "ann": lambda cal: cal.nir.ann("fat", hidden=(2,), restarts=3, cv=3),
    "gp": lambda cal: cal.nir.gp("fat", 4, cv=3, target_transform="sqrt"),
    "local": lambda cal: cal.nir.local("fat", max_components=5, cv=3),
    "simca": lambda cal: cal.nir.simca("grade", cv=3),
    "optimize": lambda cal: cal.nir.optimize("fat", regions=2, pretreatments=FEW, cv=3).best,
    "calibrate": lambda cal: cal.nir.calibrate("grade", pretreatments=FEW, cv=3),
    "fit": lambda cal: cal.nir.fit(Ridge(1e-4), "fat", cv=3),
}


class Drawn:
    """What a plot sends to the browser."""

    def __init__(self, plot):
        self.figure = hv.render(plot, backend="bokeh")
        self.title = self.figure.title.text
        self.labels = self.figure.xaxis[0].axis_label, self.figure.yaxis[0].axis_label

    def glyphs(self, kind):
        return [each for each in self.figure.renderers if type(each.glyph).__name__ == kind]

    def column(self, kind, name):
        return [value for each in self.glyphs(kind) for value in each.data_source.data[name]]

    def lines(self, name="ys"):
        return np.array(self.column("MultiLine", name))

    def points(self, rings=False):
        layers = [each for each in self.glyphs("Scatter") if (each.glyph.fill_color is None) == rings]
        return np.array([np.concatenate([each.data_source.data[name] for each in layers]) for name in "xy"])

    def hover(self, kind, label):
        """What the tooltip with this label says of each mark."""
        return self.column(kind, self.tooltips[label].strip("@{}"))

    @property
    def legend(self):
        return [item.label.value for legend in self.figure.legend for item in legend.items]

    @property
    def color_bar(self):
        return self.figure.select_one(bokeh_models.ColorBar)

    @property
    def tooltips(self):
        return dict(tip for tool in self.figure.select(bokeh_models.HoverTool) for tip in tool.tooltips)


@pytest.fixture(scope="session")
def drawn():
    return Drawn


@pytest.fixture(scope="session")
def meat():
    return nirx.datasets.load("tecator")[:, ::2]


@pytest.fixture(scope="session")
def graded(meat):
    """With three classes that overlap, so that some are mistaken."""
    grade = np.array(["lean", "medium", "rich"])[np.digitize(meat.fat, [10, 25])]
    return meat.assign_coords(grade=("sample", grade))


@pytest.fixture(scope="session")
def pls(meat):
    return meat[:150].nir.snv().nir.pls("fat", max_components=8)


@pytest.fixture(scope="session")
def cal(graded):
    return graded[:80]


@pytest.fixture(scope="session")
def fitted(cal):
    return cache(lambda verb: MODELS[verb](cal))


VERBS = {name for name, cls in RECORDS.items() if issubclass(cls, Method) and hasattr(Accessor, name)}


@pytest.fixture(params=sorted({*VERBS, *MODELS}))
def any_model(request, fitted):
    """A new method fails here until MODELS has a line for it."""
    return fitted(request.param)
