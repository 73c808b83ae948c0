"""The files that a path, a folder, an archive, a glob or a list stands for."""

import filecmp
import os
import re
from collections.abc import Iterable
from pathlib import Path

from nirx.core.errors import NirxError, listing, warn
from nirx.core.files import PathLike
from nirx.io.archives import SYSTEM_FILES, UNPACK, Archives, is_archive
from nirx.io.envi import header_of
from nirx.io.formats import is_known

type Paths = PathLike | Iterable[PathLike]

NOTES = re.compile(r"(?i)(read.?me|licen[cs]e|.*\.ancillary)(?![a-z])")


def files_in(path: Paths) -> list[Path]:
    """The files that `nirx.read(path)` reads, each once: a list in its own order, others sorted by name.

    A folder stands for its files of spectra, without subfolders; `"folder/**/*.spc"` enters those.
    A zip archive is a folder, and its members have paths such as `scans.zip/a.csv`.
    """
    with Archives() as archives:
        return found(path, archives)


def found(path: Paths, archives: Archives, sheet: PathLike | None = None) -> list[Path]:
    """`files_in`, without the reference sheet, which often lies among the spectra, unless it is all there is."""
    files = []
    for given in as_list(path):
        for file in expanded(given, archives):
            files += in_archive(file, archives, sheet) if is_archive(file) else [file]
    unique = {file.resolve(): file for file in files}
    laboratory = None if sheet is None else sheet_path(sheet, archives).resolve()
    return [file for place, file in unique.items() if place != laboratory] or list(unique.values())


def as_list(path: Paths) -> list[PathLike]:
    if isinstance(path, str | os.PathLike):
        return [path]
    if not isinstance(path, Iterable) or isinstance(path, bytes) or hasattr(path, "read"):
        raise NirxError(f"Give the path of a file or a folder, a glob or a list, not {type(path).__name__}.")
    if not (paths := [one for item in path for one in as_list(item)]):
        raise NirxError("The list of files is empty. Check how it was made.")
    return paths


def sheet_path(given: PathLike, archives: Archives) -> Path:
    """A name that is not on disk may be that of a member of an archive that is being read."""
    path = Path(given).expanduser()
    members = [archives.on_disk(archive / path) for archive in archives.folders if path == Path(path.name)]
    members = [member for member in members if os.path.lexists(member)]
    is_member = len(members) == 1 and not os.path.lexists(path)
    return Path(archives.shown(members[0] if is_member else archives.on_disk(path)))


def expanded(given: PathLike, archives: Archives) -> list[Path]:
    """An archive that is named, or that a glob matches, stays one file here."""
    if "://" in str(given):
        raise NirxError(f"{given} is an address. Download the file, and give its path.")
    path = Path(given).expanduser()
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return [path]
    if (copy := archives.on_disk(path)) == path:
        return matching(path)
    files = [copy] if os.path.isfile(copy) else matching(copy)  # noqa: PTH113
    if inner := next(filter(is_archive, files), None):
        raise NirxError(f"{inner} is an archive inside an archive.", UNPACK)
    return [Path(archives.shown(file)) for file in files]


def matching(path: Path) -> list[Path]:
    """The files of a folder or of a glob on disk."""
    # The part that exists is no pattern, even with brackets in its name.
    folder = next((parent for parent in (path, *path.parents) if os.path.isdir(parent)), path)  # noqa: PTH112
    pattern = str(path.relative_to(folder)) if folder != path else "*"
    if not re.search(r"[*?[]", pattern):
        raise NirxError(
            f"There is no file or folder {path}. Check the path; the current folder is {Path.cwd()}."
        )
    files = globbed(folder, pattern)
    if not (files := of_spectra(files, path) if folder == path else files):
        raise NirxError(f"{path} has no files of spectra. Check the path; '{folder}/**/*' enters subfolders.")
    return files


def globbed(folder: Path, pattern: str) -> list[Path]:
    """An ENVI header stands for its data file too."""
    try:
        matches = {file for file in folder.glob(pattern, case_sensitive=False) if is_content(file, folder)}
    except ValueError as error:
        raise NirxError(
            f"{folder / pattern} is not a valid glob: {error}. Write it like 'scans/**/*.spc'."
        ) from error
    return sorted((file for file in matches if header_of(file) not in matches), key=natural_order)


def of_spectra(files: list[Path], place: Path) -> list[Path]:
    """Those with the names of spectra. The others are named in a warning."""
    kept = dict.fromkeys(file for file in files if is_known(file) and not NOTES.match(file.name))
    if kept and (others := [file.name for file in files if file not in kept]):
        message = f"In {place}, files whose names are not those of spectra are left out: {listing(others)}."
        warn(f"{message} To read them, give a glob or a list.")
    return list(kept)


def in_archive(archive: Path, archives: Archives, sheet: PathLike | None) -> list[Path]:
    """The spectra in the folder that holds them all or, if it has none of its own, those of its subfolders."""
    files = globbed(archives.unpacked(archive), "**/*")
    if not (spectra := of_spectra(files, archive)):
        held = f", only {listing(file.name for file in files)}" if files else ""
        raise NirxError(f"{archive} has no files of spectra{held}.", UNPACK)
    if sheet is not None and os.path.isfile(lab := archives.on_disk(sheet_path(sheet, archives))):  # noqa: PTH113
        spectra = [file for file in spectra if not filecmp.cmp(file, lab, shallow=False)] or spectra
    top = Path(os.path.commonpath([file.parent for file in spectra]))
    own = [file for file in spectra if file.parent == top] or spectra
    if len(own) < len(spectra):
        below = dict.fromkeys(file.relative_to(top).parts[0] for file in spectra if file.parent != top)
        warn(f"In {top}, the subfolders {listing(below)} are left out. '{archive}/**/*' enters them.")
    return [Path(archives.shown(file)) for file in own]


def is_content(file: Path, folder: Path) -> bool:
    """A broken link counts, so that it is reported."""
    hidden = any(SYSTEM_FILES.fullmatch(part) for part in file.relative_to(folder).parts)
    return not hidden and (file.is_file() or not file.exists())


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """So that scan2 comes before scan10."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], str(path)
