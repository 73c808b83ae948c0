"""Make the shipped tables from the packages that publish them.

    uv run --with rdata --with chemotools datasets/make.py [MODELDATA]

MODELDATA is the folder of the R package, by default where Debian's r-cran-modeldata puts it.
"""

import lzma
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import rdata
import xarray as xr
from chemotools.datasets import load_coffee, load_fermentation_test, load_fermentation_train


def tecator(modeldata: Path) -> pd.DataFrame:
    # R keeps a package's data in one file of compressed objects, with an index beside it.
    start, length = rdata.read_rds(modeldata / "data/Rdata.rdx")["variables"]["meats"]
    packed = (modeldata / "data/Rdata.rdb").read_bytes()[start : start + length]
    raw = lzma.decompress(packed[5:], lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
    meats = rdata.conversion.convert(rdata.parser.parse_data(raw, extension=".rds"))
    spectra = meats.filter(like="x_").set_axis(850 + 2 * np.arange(100), axis=1)
    references = meats[["water", "fat", "protein"]].rename(columns={"water": "moisture"})
    references.insert(0, "set", np.repeat(["C", "M", "T"], [129, 43, 43]))
    return references.join(spectra)


def coffee_origin() -> pd.DataFrame:
    spectra, labels = load_coffee()
    return labels.rename(columns={"labels": "origin"}).join(spectra.round(7))


def fermentation() -> pd.DataFrame:
    spectra, glucose = load_fermentation_train()
    return glucose.join(spectra.rename(columns=int))


def fermentation_run() -> xr.Dataset:
    spectra, hplc = load_fermentation_test()
    spectra = spectra[spectra.nunique(axis=1) > 1]  # the last three rows are 1 in every channel
    wavenumber, hours = spectra.columns.to_numpy(float), spectra.index.to_numpy() * 1.25 / 60
    values = np.where(wavenumber < 850, spectra.round(1), spectra.round(4))  # digits of noise do not compress
    nearest = np.abs(hours - hplc[["time"]].to_numpy()).argmin(axis=1)
    glucose = hplc["glucose"].set_axis(nearest).reindex(range(len(hours))).to_numpy()
    coords = {"time": ("sample", hours), "glucose": ("sample", glucose), "wavenumber": wavenumber}
    run = xr.Dataset({"spectra": (("sample", "wavenumber"), values)}, coords)
    packing = {"dtype": "int32", "scale_factor": 1e-4, "_FillValue": -(2**31), "chunksizes": (len(hours), 16)}
    run["spectra"].encoding = packing | {"zlib": True, "complevel": 9, "shuffle": True}
    return run


if __name__ == "__main__":
    modeldata = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/lib/R/site-library/modeldata")
    tables = {"tecator": tecator(modeldata), "coffee_origin": coffee_origin(), "fermentation": fermentation()}
    for name, table in tables.items():
        table.index = pd.RangeIndex(1, len(table) + 1, name="sample")
        table.to_csv(Path(__file__).parent / f"{name}.csv", lineterminator="\n")
    fermentation_run().to_netcdf(Path(__file__).parent / "fermentation_run.nc", engine="h5netcdf")
