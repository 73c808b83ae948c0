"""What every reader is given, and what it returns."""

import struct
import zlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from gzip import BadGzipFile
from pathlib import Path
from types import EllipsisType
from typing import Protocol
from zipfile import BadZipFile

import numpy as np

from nirx.core.errors import NirxError, Remedy, counted, listing
from nirx.numerics.arrays import Array, MaybeLazy

SIZE_LIMIT = 10**9  # bytes that one call loads, counted on disk and again in memory
EXTRAS = {"pyarrow": "parquet", "dask": "dask"}  # by the package that each installs
DAMAGE = (EOFError, struct.error, zlib.error, BadGzipFile, BadZipFile)

type ChunkSize = int | str | tuple[int, ...]  # along one dimension, in any of dask's forms
type Chunks = int | str | Sequence[ChunkSize] | Mapping[str, ChunkSize]
type Index = EllipsisType | tuple[int | slice, ...]
type Detail = str | float | datetime | None
type Metadata = Array | Sequence[Detail] | Detail  # one value a spectrum, or one for all


class Stored(Protocol):
    """An array on disk, of which dask reads a slice at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> np.dtype: ...
    def __getitem__(self, index: Index) -> Array: ...


@dataclass(frozen=True)
class Options:
    """The arguments of `nirx.read` that settle what a file leaves open."""

    unit: str | None = None
    signal: str | None = None
    id_column: str | None = None
    sheet: str | int | None = None
    layout: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    block: str | int | None = None
    variable: str | None = None
    chunks: Chunks | None = None
    has_references: bool = False  # then `id_column` and `sheet` may be meant for those alone
    sheet_of_spectra: bool = False  # the references are in the same workbook, on the other sheet

    def lazy(self, on_disk: Stored, dims: Sequence[Hashable], axis: str) -> MaybeLazy:
        """A dask array with these chunks."""
        import dask.array

        chunks, meta = self.chunks_along(dims, axis), np.empty((0,) * len(dims), on_disk.dtype)
        try:
            return dask.array.from_array(on_disk, tuple(chunks.values()), name=False, meta=meta)
        except (TypeError, ValueError) as error:
            raise NirxError(f"chunks={self.chunks!r} is not valid. Try 'auto', or {{'y': 100}}.") from error

    def chunks_along(self, dims: Sequence[Hashable], axis: str) -> Mapping[Hashable, object]:
        """`chunks` for each dimension. Unless it is named, the spectral axis stays whole."""
        if isinstance(self.chunks, tuple | list):
            return dict.fromkeys(dims, -1) | dict(zip(dims, self.chunks))
        if not isinstance(self.chunks, Mapping):
            return dict.fromkeys(dims, self.chunks) | {axis: -1}
        if unknown := set(self.chunks) - set(dims):
            raise NirxError(f"chunks= names {listing(unknown)}, but the dimensions are {listing(dims)}.")
        return dict.fromkeys(dims, "auto") | {axis: -1} | dict(self.chunks)


@dataclass(frozen=True)
class Scans:
    """Spectra on one axis, as a file holds them."""

    values: MaybeLazy  # one spectrum, a spectrum a row, or an image (y, x, axis)
    x: Array | None  # None if the file only counts its channels
    unit: str | None = None  # if the file states it. Any but "nm", "um" or "cm-1" leaves the axis as channels
    signal: str | None = None
    columns: Mapping[str, Metadata] = field(default_factory=dict)
    past: dict[str, list[str]] = field(default_factory=dict)  # the cells in which nirx says what was done


def check_size(n_bytes: float, what: str = "Its content") -> None:
    if n_bytes > SIZE_LIMIT:
        raise NirxError(
            f"{what} takes {n_bytes / 1e9:.3g} GB, and the limit is {SIZE_LIMIT / 1e9:g} GB. Read the data in parts.",
            Remedy("Or leave a netCDF or ENVI file on disk", argument="chunks", values=("auto",)),
        )


def damaged(cause: str) -> NirxError:
    return NirxError(f"The file is truncated or corrupt: {cause}. Copy or export it again.")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into a refusal that names it."""
    try:
        yield
    except Warning:  # one that the user has made an error
        raise
    except NirxError as error:
        raise error.about(path) from error.__cause__
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise NirxError(f"{path}: {error.strerror}. Check the path, and that you may read it.") from error
    except ImportError as error:
        extra = EXTRAS.get((error.name or "").partition(".")[0])
        remedy = f"Install it, or nirx with its extra: nirx[{extra}]" if extra else "Install it"
        raise NirxError(f"{path}: Reading it needs a package that is missing ({error}). {remedy}.") from error
    except DAMAGE as error:
        raise damaged(str(error)[:200].rstrip(".")).about(path) from error
    except Exception as error:  # a library fails in the same ways on bad bytes and on what it does not know
        raise NirxError(
            f"{path}: It could not be read ({type(error).__name__}: {str(error)[:200]}). If the program that "
            "wrote it can open it, export it in another format. If not, copy it again."
        ) from error


def choose[T](argument: str, wanted: str | int | None, choices: dict[str, T]) -> T:
    """The sheet, block or variable that the user named, or else the only one."""
    if wanted is None and len(choices) == 1:
        return next(iter(choices.values()))
    if wanted is not None and str(wanted) in choices:
        return choices[str(wanted)]
    problem = (
        f"It has {counted(len(choices), argument)}" if wanted is None else f"It has no {argument} {wanted!r}"
    )
    raise NirxError(
        f"{problem}. The choices are {listing(choices, most=30)}.",
        Remedy(f"Choose a {argument}", argument=argument),
    )


def chosen_spectra(block: str | int | None, kinds: Sequence[str | None]) -> list[int]:
    """The positions of the spectra that `block` names: one by its number from 1, or all of one kind.

    Without it they are all taken, if they are of one kind. Percent or fraction makes no other kind.

    >>> chosen_spectra("absorbance", ["absorbance", "single_beam", "absorbance"]), chosen_spectra(2, [None] * 3)
    ([0, 2], [1])
    """
    choices: dict[str, list[int]] = {}
    for position, kind in enumerate(kinds):
        if kind:
            choices.setdefault(kind.removesuffix("_percent"), []).append(position)
    if block is None and len(choices) > 1:
        raise NirxError(
            f"It mixes the signals {listing(choices)}.",
            Remedy("Choose one", argument="block", values=tuple(choices)[:6]),
        )
    if block is None:
        return list(range(len(kinds)))
    choices |= {str(position + 1): [position] for position in range(len(kinds))}
    name = block.lower().removesuffix("_percent") if isinstance(block, str) else block
    return choose("block", name, choices)


def refuse_block(block: str | int | None) -> None:
    if block is not None:
        raise NirxError(
            f"It has no blocks, so there is no block {block!r}.",
            Remedy("Read it whole", argument="block", values=(None,)),
        )
