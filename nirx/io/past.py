"""What has happened to the spectra of a file: their preprocessing, and the attrs that go with them."""

from __future__ import annotations

import json
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import xarray as xr

from nirx.core.chain import Chain
from nirx.core.errors import NirxError, counted
from nirx.core.history import EXCLUDED, REPLICATES, TRANSFERRED, read_chain, read_history, without_history
from nirx.core.rows import Rows
from nirx.core.steps import describe

KEPT_ATTRS = ("simulated", TRANSFERRED, EXCLUDED, REPLICATES)  # the attrs that verbs and reports go by


@dataclass(frozen=True)
class Past:
    chain: Chain | None = None
    edited: bool = False  # after the chain, so that nothing can be built on it
    attrs: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, spectra: xr.DataArray) -> Past:
        chain, attrs = read_chain(spectra), without_history(spectra.attrs)
        if chain is None:
            return cls(attrs=attrs)
        try:
            return cls(read_history(Rows(spectra)).chain, False, attrs)
        except NirxError:
            if chain.end.name not in spectra.dims:  # the steps are not even about this axis
                raise
            return cls(chain, True, attrs)

    def __str__(self) -> str:
        """In words, or empty if there is nothing to say."""
        n_excluded = len(json.loads(self.attrs.get(EXCLUDED, "[]")))
        facts = (
            "simulated" in self.attrs and "simulated",
            TRANSFERRED in self.attrs and "transferred from another instrument",
            self.chain and describe(self.chain.steps),
            self.edited and "then edited",
            n_excluded and f"without {counted(n_excluded, 'excluded sample')}",
            REPLICATES in self.attrs and "specimens inferred from the ids",
        )
        return ", ".join(str(fact) for fact in facts if fact)
