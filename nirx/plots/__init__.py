"""HoloViews plots of spectra and of every result, figures for papers, and a model's report."""

from nirx.plots import arrays, evaluations, models  # noqa: F401  (importing them registers their drawings)
from nirx.plots.dispatch import plot
from nirx.plots.export import save_figure

__all__ = ["plot", "save_figure"]
