"""A few numbers for each row, kept to recognise the rows later. Those of lazy spectra wait until needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nirx.core.errors import NirxError, Remedy
from nirx.core.records import Rider
from nirx.numerics.arrays import Array, MaybeLazy
from nirx.numerics.blocks import is_lazy

REARRANGING = ("getitem", "transpose", "rechunk", "concatenate", "stack", "reshape", "shuffle", "copy")


class Digests(Rider):
    """`digest` of the rows of `values`, whose last dimension is the axis. `data` is the array that users hold."""

    def __init__(self, values: MaybeLazy, digest: Callable[[Array], Array], data: object) -> None:
        self.digest, self.name = digest, getattr(data, "name", None)
        self.lazy: Any = values if is_lazy(values) else None
        self.graph: Any = getattr(data, "dask", None)
        self.found = [] if is_lazy(values) else [flat(digest(values))]

    def __getstate__(self) -> bytes:
        import cloudpickle  # a lazy array holds closures

        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        import pickle

        vars(self).update(pickle.loads(state))

    def parts(self, scheduler: str | None = None) -> Iterator[Array]:
        """Lazy rows come in ever larger parts, so that a search can stop early. Each is computed once."""
        number = 0
        while number < len(self.found) or self.compute_next(scheduler):
            yield self.found[number]
            number += 1

    def compute_next(self, scheduler: str | None) -> bool:
        start = 2 ** len(self.found) - 1
        if self.lazy is None or start >= self.lazy.numblocks[0]:
            return False
        import dask

        blocks = self.lazy.blocks[start : 2 * start + 1].to_delayed().ravel()
        try:
            found = dask.compute(*map(dask.delayed(self.digest), blocks), scheduler=scheduler)
        except OSError as error:
            raise NirxError(
                f"These spectra were read lazily, and their file is needed to check them for edits: {error}.",
                Remedy("Put it back, or take the values as they are", verb="da.nir.as_raw()"),
            ) from error
        self.found.append(np.concatenate([flat(part) for part in found]))
        return True

    def all(self, scheduler: str | None = None) -> Array:
        return np.concatenate(list(self.parts(scheduler)))

    def scheduler_for(self, other: Digests) -> str | None:
        """Rows that were only chunked from memory need no workers to be checked against these."""
        if self.lazy is not None or other.lazy is None:
            return None
        import dask

        return None if dask.config.get("scheduler", None) == "dask.distributed" else "synchronous"

    def only_rearranged_in(self, other: Digests) -> bool:
        """Whether dask's graph shows that `other` only picks, orders or masks these rows. It spares reading them."""

        def traces_back(name: str) -> bool:
            if name == self.name:
                return True
            inputs = [given for given, _ in getattr(other.graph.layers[name], "indices", ())]
            if name.startswith("where-") and len(inputs) == 3 and inputs[2] != inputs[2]:
                return traces_back(inputs[1])  # the condition, the values, and NaN
            sources = other.graph.dependencies[name]
            return name.startswith(REARRANGING) and bool(sources) and all(map(traces_back, sources))

        return self.lazy is not None and other.lazy is not None and traces_back(str(other.name))


def flat(digests: Array) -> Array:
    return digests.reshape(-1, digests.shape[-1])
