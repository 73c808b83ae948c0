"""A spectrometer that waits for the file that an instrument's own software saves."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import xarray as xr

from nirx import io
from nirx.core.errors import NirxError, Remedy, listing
from nirx.core.files import PathLike
from nirx.io.envi import header_of
from nirx.simulate.settings import check_positive

UNFINISHED = (".tmp", ".part", ".partial", ".lock")
type Stamps = dict[Path, tuple[int, int]]  # the size and the time of last change of each file


class FolderSpectrometer:
    """A real instrument without a driver: each scan waits for its software to save a file, and reads it.

    Only a file saved or overwritten after `scan` was called counts, so a leftover is never taken for the
    specimen.

    Parameters
    ----------
    folder : str or path
        Where the instrument saves.
    pattern : str
        A glob for the files that count, such as `"*.csv"`.
    timeout : float
        The seconds that a scan waits before it raises `NirxError`.
    settle : float
        A file is complete once it has not changed for this many seconds and can be read. Raise it for
        software that pauses while it writes.
    prompt : callable, optional
        Called with the specimen when the wait begins, such as to tell the operator what to scan.
    **read_options
        For `nirx.read`, such as `unit="nm"`.

    Examples
    --------
    Here the prompt stands for the instrument.

    >>> import pathlib, tempfile
    >>> from nirx import simulate
    >>> def save(specimen):
    ...     pathlib.Path(folder, "scan.csv").write_text("sample,1100,1102,1104\\n1,0.31,0.32,0.34")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     scan = simulate.FolderSpectrometer(folder, timeout=9, settle=0.05, prompt=save, unit="nm").scan("lot 1")
    >>> scan.specimen.item(), scan.values.tolist()
    ('lot 1', [[0.31, 0.32, 0.34]])
    """

    def __init__(
        self,
        folder: PathLike,
        pattern: str = "*",
        *,
        timeout: float = 120.0,
        settle: float = 1.0,
        prompt: Callable[[object], object] | None = None,
        **read_options: Any,
    ) -> None:
        check_positive("timeout", timeout)
        check_positive("settle", settle)
        if settle >= timeout:
            raise NirxError(f"No file can rest for settle={settle:g} s in {timeout:g} s. Raise timeout=.")
        if not pattern or Path(pattern).is_absolute():
            raise NirxError(f"pattern={pattern!r} must match names inside the folder, such as '*.csv'.")
        self.folder, self.pattern = Path(folder).expanduser().absolute(), pattern
        self.timeout, self.settle, self.prompt, self.read_options = timeout, settle, prompt, read_options
        self._stamps()  # refuses a missing folder now, not at the first scan

    def scan(self, specimen: object = None) -> xr.DataArray:
        """Wait for the next file, and read it. The class has an example.

        Parameters
        ----------
        specimen : optional
            It goes to `prompt`, and `str(specimen)` becomes the coordinate `specimen`.

        Returns
        -------
        xarray.DataArray
            The spectra in the file.

        Raises
        ------
        NirxError
            If no readable file arrives in time, or several do.
        """
        before = self._stamps()
        if self.prompt is not None:
            self.prompt(specimen)
        start = changed = time.monotonic()
        fresh: Stamps = {}
        problem = f"No new file matched {self.pattern!r}. Check where the instrument saves"
        while time.monotonic() - start < self.timeout:
            time.sleep(min(self.settle / 4, 0.1))
            if (now := self._since(before)) != fresh:
                fresh, changed = now, time.monotonic()
                problem = "A file was still changing. Let the instrument finish"
            elif fresh and time.monotonic() - changed >= self.settle:
                found, failures = self._read(fresh)
                if found and self._since(before) == fresh:
                    return self._only(found, specimen)
                changed = time.monotonic()
                problem = f"{' '.join(failures)} Check the file's format" if failures else problem
        raise NirxError(
            f"No spectrum arrived in {self.folder} within {self.timeout:g} s. {problem}.",
            Remedy("Or wait longer", argument="timeout"),
        )

    def _stamps(self) -> Stamps:
        if not self.folder.is_dir():
            raise NirxError(f"{self.folder} is not a folder. Give the one that the instrument saves in.")
        stamps = {}
        for path in self.folder.glob(self.pattern):
            if path.name.startswith((".", "~")) or path.suffix.lower() in UNFINISHED:
                continue
            with suppress(OSError):  # it may have been renamed since it was listed
                if path.is_file():
                    status = path.stat()
                    stamps[path] = (status.st_size, status.st_mtime_ns)
        return stamps

    def _since(self, before: Stamps) -> Stamps:
        return {path: stamp for path, stamp in self._stamps().items() if before.get(path) != stamp}

    def _read(self, files: Stamps) -> tuple[dict[str, xr.DataArray], list[str]]:
        found, failures = {}, []
        for path in sorted(path for path in files if header_of(path) not in files):  # ENVI is a pair
            try:
                found[str(path.relative_to(self.folder))] = io.read(path, **self.read_options)
            except (ValueError, OSError) as error:  # half a file, a locked one, or a log beside the spectrum
                failures.append(f"{path.name} could not be read ({error}).")
        return found, failures

    @staticmethod
    def _only(found: dict[str, xr.DataArray], specimen: object) -> xr.DataArray:
        if len(found) > 1:
            raise NirxError(
                f"Several files arrived for one scan: {listing(found)}. Save one at a time.",
                Remedy("Or name the kind of file to use", argument="pattern", values=("*.csv",)),
            )
        [spectra] = found.values()
        if specimen is None:
            return spectra
        if "sample" not in spectra.dims:
            return spectra.assign_coords(specimen=str(specimen))
        return spectra.assign_coords(specimen=("sample", [str(specimen)] * spectra.sizes["sample"]))
