"""The data sets that are fetched on first use, and the metadata in the names of their spectra."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.errors import NirxError
from nirx.core.spectra import labelled
from nirx.io import read
from nirx.numerics.arrays import Array

BASE_URL = "https://raw.githubusercontent.com/QIBChemometrics"
TIMEOUT = 20  # seconds


@dataclass(frozen=True)
class Download:
    folder: str  # repository and commit
    file: str
    sha256: str
    metadata: Callable[[xr.DataArray], dict[str, Array]]
    pattern: str | None = None


def wines(spectra: xr.DataArray) -> dict[str, Array]:
    return {"sample": spectra["specimen"].values} | {
        key: spectra[key].values for key in ("grape", "replicate")
    }


def olive_oils(spectra: xr.DataArray) -> dict[str, Array]:
    ids = spectra["specimen"].values
    replicates = pd.Series(ids).groupby(ids).cumcount().to_numpy() + 1
    return {"sample": ids, "country": spectra["label"].values, "replicate": replicates}


def fresh_meats(spectra: xr.DataArray) -> dict[str, Array]:
    meats = {"sample": spectra["specimen"].values, "meat": np.char.lower(spectra["meat"].values)}
    return meats | {key: spectra[key].values for key in ("supplier", "replicate")}


DOWNLOADS = {
    "wines": Download(
        "Wine_Cabernet_Shiraz_FTIR/ec06dfaedd2cb23d244a0583650a135e9a8f3694",
        "Wine_FTIR_Triplicate_Spectra.csv",
        "ebe7236876624634c0183c642b3f6171e203cfa6e6dbd0ea8ec1fd436bb5fa9c",
        wines,
        r"(?P<specimen>Wine_\d+_(?P<grape>\w+))_Rep(?P<replicate>\d)",
    ),
    "olive_oils": Download(
        "FTIR-Spectra-Olive-Oils/3cde178f8e333aa832d31dbc384ade5486a1d7db",
        "FTIR_Spectra_olive_oils.csv",
        "be0ce80e0e8ab74173af7a56df038f7fa5bacf431bd675bc46d0370a9c64bbaf",
        olive_oils,
    ),
    "fresh_meats": Download(
        "fresh-meat-ftir/1cc8cd0d32f6e8901832c32a606f2e92eb8d95b5",
        "FreshMeatFTIR.csv",
        "a5d8738fea8c5aa4d8dade7cd731a7f385fb2f5ba7e24b83e0003b607cf7f5ae",
        fresh_meats,
        r"(?P<specimen>Fresh(?P<meat>\w+)_Supplier(?P<supplier>\w)_Sample\d+)_Run(?P<replicate>\w)",
    ),
}


def download(name: str) -> xr.DataArray:
    source = DOWNLOADS[name]
    spectra = read(fetch(source), unit="cm-1", pattern=source.pattern)
    return labelled(
        spectra.values, "wavenumber", spectra["wavenumber"].values, None, source.metadata(spectra)
    )


def fetch(source: Download) -> Path:
    """The file in the cache, downloaded unless it is there with the right checksum."""
    import pooch

    cache = Path(os.environ.get("NIRX_DATA") or pooch.os_cache("nirx")).expanduser()
    url, downloader = f"{BASE_URL}/{source.folder}/{source.file}", pooch.HTTPDownloader(timeout=TIMEOUT)
    try:
        return Path(pooch.retrieve(url, f"sha256:{source.sha256}", source.file, cache, downloader=downloader))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "SHA256" in str(error) else type(error).__name__
        raise NirxError(
            f"Cannot download {url} ({cause}). Fetch it another way and put it, unchanged, at "
            f"{cache / source.file}. The environment variable NIRX_DATA names another folder."
        ) from error
