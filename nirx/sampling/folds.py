"""Cross-validation schemes. Each holds out whole specimens, and is also a scikit-learn splitter."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Literal, Protocol

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from nirx.core.counts import check_count, check_seed
from nirx.core.docs import a_splitter
from nirx.core.errors import NirxError, Remedy, check_choice, counted
from nirx.core.frames import ids_in
from nirx.core.records import frozen, record, stored
from nirx.core.rows import Rows
from nirx.core.samples import MOST_CLASSES, Samples, codes, strata
from nirx.core.times import times_of
from nirx.numerics.arrays import Array
from nirx.numerics.fingerprints import fingerprint
from nirx.numerics.groups import Fold, first_rows, members, merge
from nirx.sampling.splits import METHODS, allocate, test_rows


class Splits(Protocol):
    """A splitter of scikit-learn's kind."""

    def split(self, X: Array, y: Array | None, groups: Array, /) -> Iterator[tuple[Array, Array]]: ...


type CV = int | Literal["loo", "venetian", "blocks"] | Splits | None
type SplitMethod = Literal[
    "kennard_stone", "kennard_stone_test", "duplex", "duplex_pairs", "spxy", "interval", "sorted", "random"
]
type Scheme = Splits | SavedFolds | None


def columns_in(X: Array) -> dict[str, Array]:
    """What is known of the rows that scikit-learn hands to a splitter."""
    if isinstance(X, xr.DataArray) and X.dims[:1] != ("sample",) and "sample" in X.dims:
        raise NirxError(
            "scikit-learn cuts the first dimension.",
            Remedy("Put the samples first", verb="da.transpose('sample', ...)"),
        )
    columns = (
        Rows(X).columns()
        if isinstance(X, xr.DataArray) and "sample" in X.dims
        else ids_in(X.index)
        if isinstance(X, pd.DataFrame)
        else {}
    )
    return {"sample": np.arange(np.shape(X)[0])} | columns


def units_of(X: Array, groups: ArrayLike | None) -> Array:
    """Rows that scikit-learn's `groups`, a `specimen` coordinate or equal spectra tie together."""
    units = Samples.of(columns_in(X), fingerprint(np.nan_to_num(np.asarray(X, float)))).specimens
    return units if groups is None else merge(units, codes(np.asarray(groups)))


@frozen
class Splitter:
    def held_out(self, layers: Array) -> list[Array]:
        """The specimens that each fold holds out, given the stratum of each specimen."""
        raise NotImplementedError

    def folds(self, units: Array, layers: Array | None, columns: dict[str, Array]) -> list[Fold]:
        first = first_rows(units)
        chosen = self.held_out(np.zeros(len(first), int) if layers is None else layers[first])
        if not np.array_equal(units, np.arange(len(units))):
            rows = members(units)
            chosen = [np.concatenate([rows[unit] for unit in part]) for part in chosen]
        return [Fold(test, test) for test in map(np.sort, chosen)]

    @a_splitter
    def split(
        self, X: Array, y: Array | None = None, groups: Array | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Training and test rows, as in scikit-learn. Replicates and identical spectra stay together.

        Yields
        ------
        train, test : numpy.ndarray
            The row numbers of one fold.

        Examples
        --------
        >>> [len(test) for train, test in nirx.KFold(3).split(meat)]
        [13, 13, 14]
        """
        y = None if y is None else np.asarray(y)
        classes = y is not None and y.ndim == 1 and y.dtype.kind != "f" and len(set(y)) <= MOST_CLASSES
        layers = strata(y) if y is not None and classes else None
        for fold in self.folds(units_of(X, groups), layers, columns_in(X)):
            yield fold.train(len(X)), fold.test

    @a_splitter
    def get_n_splits(
        self, X: Array | None = None, y: Array | None = None, groups: Array | None = None
    ) -> int:
        """Count the folds, as in scikit-learn. `LeaveOneOut` needs X for that.

        Returns
        -------
        int
            The number of folds.

        Examples
        --------
        >>> nirx.LeaveOneOut().get_n_splits(meat)
        39
        """
        if X is None and not hasattr(self, "n_splits"):
            raise NirxError("The number of folds depends on the data. Pass X.")
        return getattr(self, "n_splits") if X is None else sum(1 for _ in self.split(X, y, groups))  # noqa: B009


def deal(order: Array, layers: Array, n_folds: int) -> list[Array]:
    """Deal specimens to the folds like cards, one stratum after another."""
    order = order[np.argsort(layers[order], kind="stable")]
    return [order[fold::n_folds] for fold in range(min(n_folds, len(order)))]


@a_splitter
@record("k_fold")
class KFold(Splitter):
    """Shuffled folds with equal numbers of specimens. A number as `cv=` stands for this.

    Parameters
    ----------
    n_splits : int
        The number of folds, at least 2.

    Examples
    --------
    >>> round(meat.nir.pls("fat", 5, cv=nirx.KFold(5, stratify="fat")).cv.rmsep, 1)
    3.8
    """

    n_splits: int = 10
    seed: int = 0
    stratify: str | None = None

    def __post_init__(self) -> None:
        check_count("The number of folds", self.n_splits, "folds", least=2)
        check_seed(self.seed)

    def held_out(self, layers: Array) -> list[Array]:
        return deal(np.random.default_rng(self.seed).permutation(len(layers)), layers, self.n_splits)


@a_splitter
@record("venetian_blinds")
class VenetianBlinds(Splitter):
    """Every n-th specimen in the order of the rows. If those are sorted by value, each fold spans the range.

    Parameters
    ----------
    n_splits : int
        The number of folds, at least 2.

    Examples
    --------
    >>> [test.tolist() for train, test in nirx.VenetianBlinds(2).split(meat[:5])]
    [[0, 2, 4], [1, 3]]
    """

    n_splits: int = 10
    stratify: str | None = None

    def __post_init__(self) -> None:
        check_count("The number of folds", self.n_splits, "folds", least=2)

    def held_out(self, layers: Array) -> list[Array]:
        return deal(np.arange(len(layers)), layers, self.n_splits)


def sequence(units: Array, times: Array) -> Array:
    """The units in the order of their first scans."""
    return pd.unique(units[np.argsort(times, kind="stable")])


@a_splitter
@record("contiguous_blocks")
class ContiguousBlocks(Splitter):
    """Unbroken stretches of a run, whose neighbours in time are too alike to part. `cv="blocks"` stands for this.

    A specimen goes with its first scan. Each class is cut into blocks of its own, so that no fold lacks one.

    Parameters
    ----------
    n_splits : int
        The number of blocks, at least 2.
    order : str, optional
        A coordinate of numbers or dates to sort by. By default `time`, or else the order of the rows.

    Examples
    --------
    >>> [test.tolist() for train, test in nirx.estimators.ContiguousBlocks(2).split(meat[:6])]
    [[0, 1, 2], [3, 4, 5]]
    """

    n_splits: int = 10
    order: str | None = None
    stratify: str | None = None

    def __post_init__(self) -> None:
        check_count("The number of folds", self.n_splits, "folds", least=2)

    def held_out(self, layers: Array) -> list[Array]:
        blocks = np.empty(len(layers), int)
        for part in members(layers):
            blocks[part] = (np.arange(len(part)) + 0.5) * self.n_splits // max(len(part), 1)
        return [part for part in members(blocks) if len(part)]

    def folds(self, units: Array, layers: Array | None, columns: dict[str, Array]) -> list[Fold]:
        places = np.argsort(sequence(units, times_of(columns, self.order)))
        return super().folds(places[units], layers, columns)


def folds_like(scheme: Scheme, n_splits: int = 10) -> KFold | ContiguousBlocks:
    """For folds that a method makes itself: blocks if the model's are, and else shuffled ones."""
    return replace(scheme, n_splits=n_splits) if isinstance(scheme, ContiguousBlocks) else KFold(n_splits)


@a_splitter
@record("leave_one_out")
class LeaveOneOut(Splitter):
    """One specimen at a time, with all its scans: for small sets. `cv="loo"` stands for this.

    Examples
    --------
    >>> round(meat.nir.pls("fat", 5, cv=nirx.LeaveOneOut()).cv.rmsep, 1)
    3.9
    """

    def held_out(self, layers: Array) -> list[Array]:
        return list(np.arange(len(layers))[:, None])


@a_splitter
@record("monte_carlo")
class MonteCarlo(Splitter):
    """Many random splits. With large test sets, it is less apt than leave-one-out to choose too high a rank.

    Parameters
    ----------
    n_splits : int
        The number of splits.
    test_size : float or int
        The share of the specimens that each holds out, or their number.

    References
    ----------
    Xu and Liang (2001), Chemometrics and Intelligent Laboratory Systems.

    Examples
    --------
    >>> round(meat.nir.pls("fat", 5, cv=nirx.MonteCarlo(20, test_size=0.3)).cv.rmsep, 1)
    4.0
    """

    n_splits: int = 100
    test_size: float = 0.3
    seed: int = 0
    stratify: str | None = None

    def __post_init__(self) -> None:
        check_count("n_splits", self.n_splits, "random splits")
        check_seed(self.seed)

    def held_out(self, layers: Array) -> list[Array]:
        random = np.random.default_rng(self.seed)
        parts = [part for part in members(layers) if len(part)]
        counts = allocate(self.test_size, np.array([len(part) for part in parts]), [])
        check_count(
            "The splits times the specimens in each",
            self.n_splits * int(counts.sum()),
            "held-out predictions",
        )
        return [
            np.concatenate([random.permutation(part)[:count] for part, count in zip(parts, counts)])
            for _ in range(self.n_splits)
        ]


@a_splitter
@record("split")
class Split(Splitter):
    """One split by a method of `da.nir.split`, for scikit-learn.

    Parameters
    ----------
    method : str
        "kennard_stone", "kennard_stone_test", "duplex", "duplex_pairs", "random" or, with values as `y`,
        "spxy", "interval" or "sorted". `da.nir.split` explains them.
    test_size : float or int
        The share of the specimens to test on, or their number.

    Examples
    --------
    >>> train, test = next(nirx.estimators.Split("duplex").split(meat))
    >>> len(train), len(test)
    (30, 10)
    """

    method: SplitMethod = "kennard_stone"
    test_size: float = 0.25
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)

    def split(
        self, X: Array, y: Array | None = None, groups: Array | None = None
    ) -> Iterator[tuple[Array, Array]]:
        y = None if y is None else np.asarray(y)
        classes = y if y is not None and y.dtype.kind not in "fiu" else None
        test = test_rows(
            self.method, np.asarray(X), y, units_of(X, groups), classes, self.test_size, self.seed
        )
        yield np.flatnonzero(~test), np.flatnonzero(test)

    def get_n_splits(
        self, X: Array | None = None, y: Array | None = None, groups: Array | None = None
    ) -> int:
        return 1


@record("saved_folds")
class SavedFolds:
    """The folds that another library's splitter made, which fit only the rows that it saw."""

    tests: Array = stored("test")  # rows, fold after fold
    n_tests: Array = stored("fold")
    outs: Array = stored("out")
    n_outs: Array = stored("fold")
    n_rows: int
    name: str

    @classmethod
    def of(cls, folds: list[Fold], n_rows: int, name: str) -> SavedFolds:
        tests, outs = zip(*folds)
        n_tests, n_outs = np.array([(len(fold.test), len(fold.out)) for fold in folds]).T
        return cls(np.concatenate(tests), n_tests, np.concatenate(outs), n_outs, n_rows, name)

    def folds(self, n_rows: int) -> list[Fold]:
        if n_rows != self.n_rows:
            raise NirxError(
                f"This needs new folds, and only those of {self.name} were saved. Fit the model again."
            )
        tests, outs = (
            np.split(self.tests, np.cumsum(self.n_tests)),
            np.split(self.outs, np.cumsum(self.n_outs)),
        )
        return list(map(Fold, tests[:-1], outs[:-1]))

    def __repr__(self) -> str:
        return self.name


def splitter(cv: CV, seed: int) -> Scheme:
    """What `cv=` stands for."""
    check_seed(seed)
    if isinstance(cv, Integral):
        return KFold(int(cv), seed)
    named = {"loo": LeaveOneOut, "venetian": VenetianBlinds, "blocks": ContiguousBlocks}
    if isinstance(cv, str) and cv in named:
        return named[cv]()
    if cv is None or (hasattr(cv, "split") and not isinstance(cv, str | type)):
        return cv
    raise NirxError(
        f"cv={cv!r} is not known. Give a number of folds, 'loo', 'venetian', 'blocks', "
        "a splitter such as nirx.MonteCarlo(), or None."
    )


def make_folds(cv: Scheme, samples: Samples, X: Array, y: Array | None, classes: bool) -> list[Fold]:
    if cv is None:
        return []
    if samples.n_groups < 2 or samples.n_specimens < 3:
        raise NirxError(
            f"There are too few to cross-validate: {counted(samples.n_specimens, 'specimen')} in "
            f"{counted(samples.n_groups, 'group')}. "
            "Measure more; replicates and identical spectra count as one."
        )
    if isinstance(cv, SavedFolds):
        return cv.folds(len(samples))
    if isinstance(cv, Splitter) and not isinstance(cv, Split):
        name = getattr(cv, "stratify", None)
        layers = strata(samples[name]) if name else codes(y) if classes and y is not None else None
        return cv.folds(samples.groups, layers, samples.columns)
    return foreign_folds(cv, X, y, samples.groups)


def foreign_folds(cv: Splits, X: Array, y: Array | None, units: Array) -> list[Fold]:
    """Another library's splitter. If it would part replicates, it splits the specimens instead."""
    try:
        for rows, unit in ((np.arange(len(units)), np.arange(len(units))), (first_rows(units), units)):
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                splits = list(cv.split(X[rows], None if y is None else y[rows], units[rows]))
            if any(max(np.max(train), np.max(test)) >= len(rows) for train, test in splits):
                raise ValueError(
                    "its fixed folds part replicates, or count rows that have no reference value"
                )
            masks = [(np.isin(unit, train), np.isin(unit, test)) for train, test in splits]
            if not any(np.isin(units[test], units[train]).any() for train, test in masks):
                return [Fold(np.flatnonzero(test), np.flatnonzero(~train)) for train, test in masks]
        raise ValueError("it tests on rows that it trains on")
    except ValueError as error:
        raise NirxError(f"{cv!r} cannot split these spectra: {error}. Give cv= a number of folds.") from error
