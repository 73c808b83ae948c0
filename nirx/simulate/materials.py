"""Materials, and the specimens drawn from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nirx.core.counts import check_count
from nirx.core.errors import NirxError, check_choice
from nirx.simulate.constituents import CONSTITUENTS, Constituent
from nirx.simulate.settings import check_amount, check_positive, random_stream


@dataclass(frozen=True, eq=False)
class Material:
    """A population of simulated specimens. `RICE_FLOUR`, `BROWN_RICE` and `LOTUS_SEED` are built in.

    Parameters
    ----------
    name : str
        What it is called.
    composition : dict
        The (mean, standard deviation) of each constituent, in percent by mass.
    balance : str
        The constituent that makes up the rest.
    constituents : list of Constituent
        Your own, beside or instead of those in `CONSTITUENTS`.
    particle_size : float
        1 for flour, about 10 for whole grains. Coarse particles scatter less, so bands deepen.
    size_spread : float
        The relative standard deviation of that size between specimens.
    irregularity : float
        The same for the height of each band, as no two proteins or starches are quite alike.

    Examples
    --------
    >>> from nirx import simulate
    >>> dough = simulate.Material("dough", {"water": (40, 2), "protein": (7, 1)}, balance="amylopectin")
    >>> dough.specimen("wet", water=45).composition
    {'water': 45.0, 'protein': 7.0, 'amylopectin': 48.0}
    """

    name: str
    composition: Mapping[str, tuple[float, float]]
    balance: str
    constituents: Sequence[Constituent] = ()
    particle_size: float = 1.0
    size_spread: float = 0.12
    irregularity: float = 0.005

    def __post_init__(self) -> None:
        if not all(isinstance(own, Constituent) for own in self.constituents):
            raise NirxError("constituents must be a list of Constituent(name, bands).")
        for name in (*self.composition, self.balance):
            check_choice("constituent", name, self.library)
        if self.balance in self.composition:
            raise NirxError(f"{self.balance!r} is the balance. Leave it out of the composition.")
        for name, amounts in self.composition.items():
            if np.shape(amounts) != (2,):
                raise NirxError(f"Give {name!r} as (mean, standard deviation) in percent, not {amounts!r}.")
            check_amount(f"The standard deviation of {name}", amounts[1])
        check_positive("particle_size", self.particle_size)
        check_amount("size_spread", self.size_spread, most=1)
        check_amount("irregularity", self.irregularity, most=0.2)
        object.__setattr__(self, "composition", dict(self.composition))
        self.specimen()  # refuses means that do not add up

    @property
    def library(self) -> dict[str, Constituent]:
        """The constituents that it can be made of, by name: the built-in ones and its own."""
        return CONSTITUENTS | {own.name: own for own in self.constituents}

    def balanced(self, percent: Mapping[str, float]) -> dict[str, float]:
        """Complete a composition, with the mean of the other constituents and the balance up to 100.

        Parameters
        ----------
        percent : dict
            The amounts of some constituents, in percent by mass.

        Returns
        -------
        dict
            The amount of every constituent.

        Examples
        --------
        >>> from nirx import simulate
        >>> simulate.Material("syrup", {"water": (30, 2)}, balance="sugars").balanced({"water": 25})
        {'water': 25.0, 'sugars': 75.0}
        """
        for name, amount in percent.items():
            check_choice("constituent", name, self.composition)
            check_amount(name, amount, most=100)
        amounts = {name: float(percent.get(name, mean)) for name, (mean, _) in self.composition.items()}
        total = sum(amounts.values())
        if total > 100 + 1e-9 or min(amounts.values(), default=0) < 0:
            raise NirxError(
                f"The constituents of {self.name} add up to {total:.1f}%. None may be negative, and "
                f"together they may not pass 100%, as {self.balance} is the rest. Use smaller amounts."
            )
        return amounts | {self.balance: max(100 - total, 0.0)}

    def specimen(self, name: str = "typical", /, **percent: float) -> Specimen:
        """One simulated specimen, average except for the amounts given.

        Parameters
        ----------
        name : str
            What its scans are labelled with.
        **percent : float
            The amounts of some constituents, in percent by mass.

        Returns
        -------
        Specimen
            With the material's usual particle size and band heights.

        Examples
        --------
        >>> from nirx import simulate
        >>> flour = simulate.RICE_FLOUR.specimen("rich", protein=11)
        >>> flour.truth["protein"], flour.truth["water"]
        (11.0, 12.0)
        """
        return Specimen(name, self, self.balanced(percent))

    def draw(self, n: int, seed: int = 0, prefix: str | None = None) -> list[Specimen]:
        """Random simulated specimens. Each amount is normal, cut off at 0, and the particle size is log-normal.

        Parameters
        ----------
        n : int
            How many.
        seed : int
            The same seed and prefix give the same specimens.
        prefix : str, optional
            The start of their names. By default it holds the seed, so that two draws never share a name.

        Returns
        -------
        list of Specimen
            Without reference values, which a `Laboratory` adds.

        Examples
        --------
        >>> from nirx import simulate
        >>> [flour.name for flour in simulate.RICE_FLOUR.draw(2, seed=7)]
        ['rice flour 7-001', 'rice flour 7-002']
        """
        check_count("n", n, "simulated specimens")
        prefix = f"{self.name} {seed}-" if prefix is None else prefix
        rng = random_stream(seed, f"{self.name} {prefix}")
        specimens = []
        for number in range(1, n + 1):
            percent = {name: max(rng.normal(*amounts), 0.0) for name, amounts in self.composition.items()}
            size, structure = rng.lognormal(0, self.size_spread), int(rng.integers(2**32))
            specimens.append(Specimen(f"{prefix}{number:03}", self, self.balanced(percent), size, structure))
        return specimens


@dataclass(frozen=True)
class Specimen:
    """A simulated thing to scan, as `Material.specimen` and `Material.draw` make it.

    Parameters
    ----------
    name : str
        Also `str(specimen)`, which is all that a real instrument needs.
    material : Material
        What it is a specimen of.
    composition : dict
        The truth, in percent by mass.
    size : float
        Its particle size, relative to that of the material.
    structure : int, optional
        Seeds its own band heights and surface; None is the average.
    packing : int, optional
        Seeds how it lies in the cup; with None it is repacked for every scan.
    properties : dict
        Other true values that a laboratory can measure, such as hardness.
    labels : dict
        What is known about it (origin, reference values). They become coordinates of its spectra.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from nirx import simulate
    >>> coarse = replace(simulate.RICE_FLOUR.specimen("coarse"), size=2, properties={"hardness": 20.0})
    >>> str(coarse), coarse.truth["hardness"]
    ('coarse', 20.0)
    """

    name: str
    material: Material = field(repr=False)
    composition: dict[str, float]
    size: float = 1.0
    structure: int | None = field(default=None, repr=False)
    packing: int | None = field(default=None, repr=False)
    properties: dict[str, float] = field(default_factory=dict)
    labels: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_positive("size", self.size)

    def __str__(self) -> str:
        return self.name

    @property
    def truth(self) -> dict[str, float]:
        """Its true composition and properties, by name."""
        return self.composition | self.properties

    def shifted(self, **points: float) -> Specimen:
        """Change the composition. The balance makes up for it.

        Parameters
        ----------
        **points : float
            The percentage points to add to each constituent. No amount goes below 0.

        Returns
        -------
        Specimen
            A copy, with the same name and labels.

        Examples
        --------
        >>> from nirx import simulate
        >>> simulate.RICE_FLOUR.specimen(water=12).shifted(water=3).truth["water"]
        15.0
        """
        percent = {name: self.composition[name] for name in self.material.composition}
        percent |= {name: max(percent.get(name, 0.0) + change, 0.0) for name, change in points.items()}
        return replace(self, composition=self.material.balanced(percent))

    def labelled(self, **labels: object) -> Specimen:
        """Add to what is known about the specimen.

        Parameters
        ----------
        **labels
            Values that become coordinates of its spectra.

        Returns
        -------
        Specimen
            A copy.

        Examples
        --------
        >>> from nirx import simulate
        >>> simulate.LOTUS_SEED.specimen().labelled(origin="Hubei").labels
        {'origin': 'Hubei'}
        """
        return replace(self, labels=self.labels | labels)


def truth(specimens: Iterable[Specimen]) -> pd.DataFrame:
    """The true composition and properties of simulated specimens, which no real laboratory knows.

    Parameters
    ----------
    specimens : iterable of Specimen
        With different names.

    Returns
    -------
    pandas.DataFrame
        A row for each specimen, and a column for each constituent and property.

    Examples
    --------
    >>> from nirx import simulate
    >>> simulate.truth(simulate.RICE_FLOUR.draw(3)).sum(axis=1).round(6).tolist()
    [100.0, 100.0, 100.0]
    """
    table = pd.DataFrame.from_dict({one.name: one.truth for one in specimens}, orient="index")
    return table.rename_axis("specimen")


RICE_FLOUR = Material(
    "rice flour",
    {
        "water": (12.0, 0.6),
        "amylose": (22.0, 3.0),
        "protein": (8.2, 1.0),
        "lipid": (2.5, 0.3),
        "cellulose": (1.5, 0.2),
        "sugars": (1.0, 0.2),
    },
    balance="amylopectin",
)
BROWN_RICE = Material(
    "brown rice",
    {**RICE_FLOUR.composition, "amylose": (16.0, 3.0), "pigment": (0.1, 0.02)},
    balance="amylopectin",
    particle_size=9.0,
)
LOTUS_SEED = Material(
    "lotus seed",
    {
        "water": (9.0, 0.6),
        "amylose": (22.0, 1.5),
        "protein": (19.0, 1.2),
        "lipid": (2.2, 0.3),
        "cellulose": (3.5, 0.4),
        "sugars": (8.0, 1.0),
    },
    balance="amylopectin",
    particle_size=4.0,
    size_spread=0.035,
    irregularity=0.015,
)
