"""Exclusions. One belongs to the spectrum itself: another scan under the same id is not excluded."""

from collections.abc import Hashable

import pandas as pd
import xarray as xr

from nirx.apps.script import Script
from nirx.apps.step import Step, Waiting

type Identity = tuple[int, int]


def identities(spectra: xr.DataArray) -> dict[Hashable, Identity]:
    """For each id, what its spectrum is known by under any name: its values, and which of their copies it is."""
    hashes = pd.Series([hash(row.tobytes()) for row in spectra.transpose("sample", ...).values.astype(float)])
    return dict(zip(spectra["sample"].values.tolist(), zip(hashes, hashes.groupby(hashes).cumcount())))


class Exclusions:
    """The spectra that a user has excluded in one step, with the reasons."""

    def __init__(self) -> None:
        self.entries: list[tuple[list[Identity], str]] = []
        self.in_force: list[int] = []  # the places of those that concern the present spectra
        self.present: dict[Hashable, Identity] = {}

    def add(self, ids: list[Hashable], reason: str) -> None:
        if not ids or not set(ids) <= self.present.keys():
            raise Waiting("Choose from the list first.")
        self.entries.append(([self.present[one] for one in ids], reason.strip() or "no reason given"))

    def undo(self) -> None:
        if self.in_force:
            del self.entries[self.in_force.pop()]

    def apply(self, script: Script, step: Step) -> None:
        """Exclude them in the script, so that the report lists them, and say so in the step's notes."""
        self.in_force, self.present = [], identities(script.values["spectra"])
        kept = {identity: one for one, identity in self.present.items()}
        for place, (spectra, reason) in enumerate(self.entries):
            if ids := [kept.pop(identity) for identity in spectra if identity in kept]:
                self.in_force.append(place)
                script.let("spectra", script["spectra"].nir.exclude(ids, reason=reason))
                step.notes.append(f"Excluded ({reason}): {', '.join(map(str, ids))}.")
