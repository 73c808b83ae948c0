"""Write a model of each kind, from simulated spectra, for every later release to open.

Run it after adding a part or a format: python tests/released/write.py. It never replaces a file.
`format1_extended` has the parts that format 1 gained after its release.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

import nirx
from nirx.io.saved import FORMAT


def simulated(n, seed):
    random, x = np.random.default_rng(seed), np.linspace(0, 1, 24)
    amounts = random.uniform(0.2, 1, (n, 3))
    values = amounts @ np.exp(-(((x - np.array([[0.2], [0.5], [0.8]])) / 0.1) ** 2)) + random.normal(
        x, 0.003, (n, 24)
    )
    columns = {"a": amounts[:, 0], "b": amounts[:, 1], "kind": np.where(amounts[:, 0] > 0.6, "rich", "poor")}
    labels = [f"{seed}-{number}" for number in range(n)]
    return nirx.spectra(values, 1100 + 230 * x, signal="absorbance", sample=labels, **columns).assign_attrs(
        simulated="yes"
    )


def main():
    folder = Path(__file__).parent / f"format{FORMAT}"
    folder.mkdir(exist_ok=True)
    cal, new, plain = simulated(24, 0), simulated(4, 1), nirx.Recipe()
    transfer = (cal * 1.05 + 0.1).nir.transfer(to=cal)
    every_step = (
        plain.to_absorbance().to_wavenumber().to_wavelength().resample(8).emsc(cal[0].nir.resample(8))
    )
    every_step = every_step.baseline("poly").detrend(1).remove_offset().normalize().snv().center()
    rich = cal.assign_coords(
        {
            "time": ("sample", pd.date_range("2026-01-01", periods=24, freq="h")),
            "lot/day": ("sample", np.array(["x", None, "é"] * 8, object)),
            "checked": ("sample", np.arange(24) % 2 == 0),
            "batch": ("sample", np.arange(24) % 4),
            "grade": ("sample", np.array(["l", "m", "h"])[np.digitize(cal.a, (0.47, 0.73))]),
        }
    ).nir.exclude(["0-3"], reason="spilt")
    gaps = cal.assign_coords(b=cal.b.where(np.arange(24) % 5 > 0))
    things = {
        "metadata": rich.nir.msc(cal[0].values).nir.plsda("grade", group="batch", cv=4),
        "gaps": gaps.nir.snv().nir.pls(["a", "b"]),
        "bare_pls": cal.nir.snv().nir.pls("a", cv=nirx.estimators.Split()),
        "pls": cal.nir.savgol(5).nir.msc().nir.pls(["a", "b"], cv="loo"),
        "steps": cal.nir.pls("a", cv="venetian", recipe=every_step.select_bands((1110, 1300))),
        "selectors": cal.nir.pls(
            "a", cv=3, recipe=plain.ica(3).moving_window(None, 2, 1, share=0.9).ipls(None, 2)
        ),
        "pcr": cal.nir.pcr("a", cv=nirx.MonteCarlo(5)).with_transfer(transfer).adjust(simulated(8, 2)),
        "plsda": cal.nir.plsda("kind", cv=StratifiedKFold(3)),
        "blocks": cal.nir.pls("a", cv="blocks"),
        "lda": cal.nir.lda("kind", cv=3),
        "pca": cal.nir.pca(2),
        "gp": cal.nir.gp("a", 3, cv=3, target_transform="log").adjust(simulated(8, 2)),
        "local": cal.nir.local("a", max_components=4, cv=3),
        "lssvm": cal.nir.lssvm("a"),
        "ann": cal.nir.ann("a", 2, restarts=3, cv=3),
        "simca": cal.nir.simca("kind"),
        "optimize": cal.nir.optimize("a", 2).best,
        "calibrate": cal.nir.calibrate("a", n_best=3, cv=3, target_transform="sqrt"),
        "transfer": transfer,
        "product": nirx.Product(
            [cal.nir.snv().nir.pls("a", cv=3), cal.nir.pls("b", cv=3)],
            cal.nir.plsda("kind", cv=3),
            {"a": (0.5, None)},
            name="simulated",
            expected="rich",
            units={"a": "%"},
            pattern="{specimen}_{replicate}",
        ),
    }
    treated = things["pls"].recipe.apply(new)
    for name, spectra in {"spectra.nc": new, "treated.nc": treated, "treated.csv": treated}.items():
        if not (folder / name).exists():
            spectra.nir.write(folder / name)
    for name, thing in things.items():
        if (folder / f"{name}.model.nc").exists():
            continue
        thing.save(folder / f"{name}.model.nc", **({"spectra": False} if name.startswith("bare") else {}))
        found = thing.apply(new) if name == "transfer" else thing.predict(new)
        found = found["a"] if name == "product" else found
        found.drop_vars(new[:, 0].coords, errors="ignore").rename("expected").to_netcdf(
            folder / f"{name}.expected.nc"
        )


if __name__ == "__main__":
    main()
