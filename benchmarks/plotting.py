"""How long plots take to build and render to Bokeh. Run: python benchmarks/plotting.py"""

from functools import partial
from timeit import repeat

import holoviews as hv
import numpy as np

import nirx


def random_spectra(n_spectra, n_channels):
    random = np.random.default_rng(0)
    values = random.normal(size=(n_spectra, n_channels)).cumsum(axis=1)
    return nirx.spectra(values, wavelength=400.0 + np.arange(n_channels), level=random.random(n_spectra))


def main():
    meat = nirx.datasets.load("tecator")
    model = meat.nir.snv().nir.pls("fat")
    workloads = [
        ("10,000 x 1,000 spectra", partial(random_spectra(10_000, 1000).nir.plot, "level"), 2.0),
        ("10,000 x 4,000 spectra", partial(random_spectra(10_000, 4000).nir.plot, "level"), 2.0),
        ("215 x 100 spectra (Tecator)", partial(meat.nir.plot, "fat"), 0.3),
        ("50 x 700 spectra", partial(random_spectra(50, 700).nir.plot, "level"), 0.3),
        ("predicted against reference", partial(model.plot, "predicted"), 0.3),
        ("overview of a PLS model", model.plot, 0.3),
    ]
    for name, draw, target in workloads:
        seconds = np.median(repeat(lambda draw=draw: hv.render(draw(), backend="bokeh"), number=1, repeat=5))
        print(f"{name:30} {seconds:5.2f} s   target {target} s   {'met' if seconds <= target else 'MISSED'}")


if __name__ == "__main__":
    main()
