"""HoloViews plots of spectra and of every result, figures for papers, and reports."""

# Importing a module registers its drawings.
from nirx.plots import arrays, evaluations, models, process, products, searches, validation  # noqa: F401
from nirx.plots.dispatch import plot
from nirx.plots.display import notebook_output
from nirx.plots.export import save_figure
from nirx.plots.reports.calibrations import report

__all__ = ["notebook_output", "plot", "report", "save_figure"]
