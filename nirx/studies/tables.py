"""Tables whose columns say where their numbers come from: simulated, computed or published."""

from collections.abc import Callable, Iterable, Mapping
from operator import length_hint

import pandas as pd
import xarray as xr
from tqdm import tqdm

from nirx import NirxError
from nirx.simulate import check_count

SIMULATED, COMPUTED, PUBLISHED = "simulated", "computed", "published"


def source_of(*spectra: xr.DataArray) -> str:
    return SIMULATED if any("simulated" in one.attrs for one in spectra) else COMPUTED


def table_of[K](rows: Mapping[K, Mapping[str, object]], *levels: str) -> pd.DataFrame:
    """A row for each key, in their order. `levels` names the parts of a key."""
    index = pd.Index(list(rows))
    if len(levels) > 1:  # with levels in order of appearance, pandas takes them as sorted and does not warn
        codes, labels = zip(*(index.get_level_values(level).factorize() for level in range(len(levels))))
        index = pd.MultiIndex(labels, codes)
    return pd.DataFrame(list(rows.values()), index).rename_axis(list(levels))


def headed(table: pd.DataFrame, source: str, published: pd.DataFrame | None = None) -> pd.DataFrame:
    """The table under the heading `source`, and beside it the published figures for the same rows."""
    parts = {source: table}
    if published is not None and table.index.isin(published.index).any():
        parts[PUBLISHED] = published.reindex(table.index)
    return pd.concat(parts, axis=1)


def statistics(spectra: xr.DataArray, target: str) -> dict[str, float]:
    values = pd.Series(spectra[target].values)
    ends = {"lowest": values.min(), "highest": values.max()}
    return {"n": values.count()} | ends | {"mean": values.mean(), "SD": values.std()}


def show_bands(bands: Iterable[tuple[float, float]]) -> str:
    return ", ".join(f"{low:.0f}-{high:.0f}" for low, high in bands)


def progress[T](items: Iterable[T], label: str) -> Iterable[T]:
    return tqdm(list(items), label, delay=2, leave=False)


def over_seeds[T: (pd.Series, pd.DataFrame)](function: Callable[[int], T], seeds: Iterable[int]) -> T:
    """The tables of one simulation for each seed, joined under the outer index `seed`."""
    check_count("The number of seeds", length_hint(seeds), "study runs", least=0)
    if not isinstance(seeds, Iterable) or not (seeds := list(seeds)):
        raise NirxError("Give some seeds, such as range(10).")
    return pd.concat({seed: function(seed) for seed in progress(seeds, "Seeds")}, names=["seed"])


def spread_of(figure: Callable[[int], pd.Series], seeds: Iterable[int], published: pd.Series) -> pd.DataFrame:
    """How a figure of merit varies from one simulation to the next, beside its published value."""
    values = over_seeds(figure, seeds)
    rows = values.groupby(level=values.index.names[1:], sort=False)
    table = rows.agg(mean="mean", SD="std", lowest="min", highest="max")
    return headed(table, SIMULATED, published.to_frame())
