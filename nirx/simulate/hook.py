"""The scan hook: what a spectrometer must do, and how a batch is scanned with any of them."""

from collections.abc import Iterable
from operator import length_hint
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import xarray as xr

from nirx.core.axes import Axis, check_signal
from nirx.core.counts import check_count
from nirx.core.errors import NirxError
from nirx.core.rows import Rows
from nirx.core.spectra import labelled
from nirx.numerics.arrays import Array
from nirx.simulate.materials import Specimen
from nirx.simulate.spectrometer import SimulatedSpectrometer


@runtime_checkable
class Spectrometer(Protocol):
    """The hook for an instrument: any object with a method `scan`. There is nothing to inherit from.

    Examples
    --------
    >>> import nirx
    >>> class Bench:
    ...     def scan(self, specimen):
    ...         absorbance = [0.31, 0.32, 0.34]  # your driver's call goes here
    ...         return nirx.spectra([absorbance], wavelength=[1100, 1102, 1104], sample=[str(specimen)])
    >>> isinstance(Bench(), nirx.Spectrometer)
    True
    >>> nirx.simulate.scan_all(Bench(), ["lot 1", "lot 2"]).shape
    (2, 3)
    """

    def scan(self, specimen: Any, /) -> xr.DataArray:
        """Measure one specimen. The class has an example.

        Parameters
        ----------
        specimen : object
            Its name is `str(specimen)`.

        Returns
        -------
        xarray.DataArray
            One or more labelled spectra, as `nirx.spectra` makes them.
        """
        ...


def scan_all(
    spectrometer: Spectrometer, specimens: Iterable[object], repeats: int = 1, average: bool = False
) -> xr.DataArray:
    """Scan a batch of specimens in order, on any spectrometer.

    Parameters
    ----------
    spectrometer : Spectrometer
        Its axis and signal must stay the same throughout.
    specimens : iterable
        Names, or a simulated `Specimen` each, whose labels become coordinates.
    repeats : int
        The scans of each specimen.
    average : bool
        Keep only the mean of each specimen's scans.

    Returns
    -------
    xarray.DataArray
        One table, with the coordinate `specimen`. It is marked as simulated if a scan is, or if a specimen
        is: then its reference values were never measured.

    Examples
    --------
    >>> from nirx import simulate
    >>> flours = simulate.RICE_FLOUR.draw(2, prefix="lot ")
    >>> scans = simulate.scan_all(simulate.SimulatedSpectrometer(), flours, repeats=2)
    >>> scans.specimen.values.tolist()
    ['lot 001', 'lot 001', 'lot 002', 'lot 002']
    """
    if not isinstance(spectrometer, Spectrometer) or isinstance(spectrometer, type):
        raise NirxError(
            f"{spectrometer!r} is not a spectrometer. Give an object with a method scan(specimen), "
            "such as nirx.SimulatedSpectrometer('foss_6500')."
        )
    specimens = [specimens] if isinstance(specimens, str | Specimen) else specimens
    check_batch(spectrometer, length_hint(specimens), repeats)  # before a vast range becomes a list
    if not (batch := list(specimens)):
        raise NirxError("There are no specimens to scan. Give at least one.")
    check_batch(spectrometer, len(batch), repeats)
    session = _Session(spectrometer, len(batch) * repeats)
    blocks = [np.vstack([session.scan(specimen) for _ in range(repeats)]) for specimen in batch]
    if average:
        blocks = [block.mean(axis=0, keepdims=True) for block in blocks]

    counts = [len(block) for block in blocks]
    labels = pd.DataFrame([one.labels if isinstance(one, Specimen) else {} for one in batch])
    columns = {name: np.repeat(labels[name].tolist(), counts) for name in labels}
    names = np.repeat([str(specimen) for specimen in batch], counts)
    axis = session.axis
    metadata = columns | {"sample": names, "specimen": names}
    spectra = labelled(np.vstack(blocks), axis.name, axis.values.copy(), axis.signal, metadata)
    simulated = session.simulated or any(isinstance(specimen, Specimen) for specimen in batch)
    return spectra.assign_attrs(simulated="yes") if simulated else spectra


def check_batch(spectrometer: Spectrometer, n_specimens: int, repeats: int = 1) -> None:
    """Refuse more scans than memory holds. Only a simulated spectrometer tells its channels beforehand."""
    check_count("repeats", repeats, "repeats")
    n_scans = int(n_specimens) * int(repeats)
    check_count("The number of specimens times repeats", n_scans, "spectra", least=0)
    if isinstance(spectrometer, SimulatedSpectrometer):
        _check_values(n_scans, spectrometer.model.points)


def _check_values(n_scans: int, n_channels: int) -> None:
    name = f"The number of values ({n_scans:,} spectra times {n_channels:,} channels)"
    check_count(name, n_scans * n_channels, "simulated values", least=0)


class _Session:
    """Takes scans as plain rows, and holds each to the axis of the first."""

    axis: Axis

    def __init__(self, spectrometer: Spectrometer, n_scans: int) -> None:
        self.spectrometer, self.n_scans = spectrometer, n_scans
        self.simulated = False

    def scan(self, specimen: Any) -> Array:
        if type(self.spectrometer) is SimulatedSpectrometer:  # labelling takes longer than the physics
            self.axis = self.spectrometer.model.axis
            return self.spectrometer.measure(specimen)[None]
        scan = self.spectrometer.scan(specimen)
        rows = Rows(scan)
        _check_values(self.n_scans * rows.matrix.shape[0], rows.matrix.shape[1])
        self.simulated |= scan.attrs.get("simulated") == "yes"
        self.axis = getattr(self, "axis", rows.axis)
        check_signal(rows.axis.signal, self.axis.signal)
        if not rows.axis.same_grid(self.axis):
            raise NirxError(
                f"The scan of {specimen} has the axis {rows.axis}, but the first had {self.axis}. "
                "Keep the instrument's settings the same for the whole batch."
            )
        return np.asarray(rows.matrix, dtype=float)[:, rows.axis.match(self.axis)]
