"""Zip archives as folders. A path may lead into one, as scans.zip/a.csv does."""

import os
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nirx.core.errors import Message, NirxError, NirxWarning, Remedy, listing, warn
from nirx.io.content import NAME_THE_ENCODING
from nirx.io.scans import check_size, naming

SYSTEM_FILES = re.compile(r"(?i)[.].*|~\$.*|thumbs\.db|desktop\.ini|__MACOSX")
MOST_MEMBERS = 100_000
# Windows writes the names in an archive in the DOS code page that goes with that of its text.
DOS_PAGES = {"cp1250": "cp852", "cp1251": "cp866", "cp1253": "cp737", "cp1254": "cp857", "cp1257": "cp775"}
WESTERN = re.compile(r"|cp1252|iso8859-15?|ascii|utf.*")
GARBLED = re.compile(r"[\u2500-\u25ff«»¬½¼¾ƒ]")
UNPACK = Remedy("Unpack it, and give its files")


def is_archive(path: Path) -> bool:
    """By its name, as a workbook is a zip archive too."""
    return path.suffix.lower() == ".zip" and os.path.isfile(path)  # noqa: PTH113 - never raises


class Archives(ExitStack):
    """Unpacks each archive on first use, into a scratch folder that lasts as long as the `with` block.

    Errors and warnings that leave the block name the members, and not their copies.
    """

    def __init__(self, encoding: str | None = None) -> None:
        super().__init__()
        self.encoding, self.n_bytes = encoding, 0
        self.folders: dict[Path, Path] = {}

    def on_disk(self, path: Path) -> Path:
        """The copy of what lies in an archive, or else the path itself. Wrapping folders may be left out."""
        places = (path, *path.parents) if ".zip" in str(path).lower() else ()
        if (archive := next(filter(is_archive, places), None)) is None:
            return path
        folder, inner = self.unpacked(archive), path.relative_to(archive)
        if ".." in inner.parts:
            raise NirxError(f"{path} leads out of the archive. Write it without '..'.")
        while not (inner.parts and os.path.lexists(folder / inner.parts[0])):
            content = list(folder.iterdir())
            if len(content) != 1 or not content[0].is_dir():
                break
            folder = content[0]
        return folder / inner

    def shown(self, text: object) -> str:
        """A path or a message, with each scratch folder under the name of its archive."""
        result = str(text)
        for archive, folder in self.folders.items():
            result = result.replace(str(folder), str(archive))
        return result

    def unpacked(self, archive: Path) -> Path:
        if archive not in self.folders:
            if not self.folders:
                self.enter_context(reworded(self.shown))
            folder = Path(self.enter_context(TemporaryDirectory(prefix="nirx-")))
            with naming(archive), opened(archive, self.encoding) as content:
                members = members_of(content)
                n_bytes = self.n_bytes + sum(member.file_size for member in members)
                check_size(
                    n_bytes, "Unpacked, with the archives before it, it" if self.folders else "Unpacked, it"
                )
                for member in members:
                    extract(content, member, folder)
            self.folders[archive], self.n_bytes = folder, n_bytes
        return self.folders[archive]


def opened(archive: Path, encoding: str | None) -> zipfile.ZipFile:
    """macOS and Linux write names in UTF-8, and need not say so."""
    try:
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        page = "cp850" if WESTERN.fullmatch(encoding or "") else DOS_PAGES.get(str(encoding), encoding)
    try:
        content = zipfile.ZipFile(archive, metadata_encoding=page)
    except UnicodeDecodeError as error:
        raise NirxError(
            f"The names in it are not in the encoding {encoding!r}.", NAME_THE_ENCODING
        ) from error
    if garbled := [name for name in content.namelist() if not encoding and GARBLED.search(Path(name).name)]:
        warn(f"In {archive}, names such as {listing(garbled, 1)} look garbled.", NAME_THE_ENCODING)
    return content


def members_of(content: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The files, without those that systems add, under names that stay inside a folder."""
    if len(content.infolist()) > MOST_MEMBERS:
        raise NirxError(
            f"It has {len(content.infolist()):,} members, and the limit is {MOST_MEMBERS:,}.", UNPACK
        )
    members: dict[str, zipfile.ZipInfo] = {}
    for member in content.infolist():
        steps = re.sub(r"^[A-Za-z]:(?=/)", "", member.filename.replace("\\", "/")).split("/")
        parts = [unicodedata.normalize("NFC", step) for step in steps if step not in ("", ".", "..")]
        if steps[-1] in ("", ".", "..") or any(map(SYSTEM_FILES.fullmatch, parts)):
            continue
        member.filename = "/".join(parts)
        if member.flag_bits & 1:
            raise NirxError("It is protected by a password.", UNPACK)
        # Python unpacks the other methods in one go, whatever size the archive declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NirxError("It is compressed by a method other than the usual one, Deflate.", UNPACK)
        if members.setdefault(member.filename.casefold(), member) is not member:
            raise NirxError(f"It has two files called {member.filename!r}. Rename one of them.")
    return list(members.values())


def extract(content: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> None:
    """`zipfile` writes no links, nothing outside the folder, and no more than the declared size."""
    try:
        content.extract(member, folder)
    except OSError as error:  # a full disk or too long a name, which is no damage
        raise NirxError(f"{member.filename[:200]!r} cannot be unpacked: {error.strerror}.", UNPACK) from error


@contextmanager
def reworded(change: Callable[[str], str]) -> Iterator[None]:
    """Change the text of the errors and warnings that nirx gives in the block."""

    def changed[T: Message](message: T) -> T:
        remedies = (replace(remedy, action=change(remedy.action)) for remedy in message.remedies)
        return type(message)(change(message.cause), *remedies)

    try:
        with warnings.catch_warnings(record=True, action="always", category=NirxWarning) as caught:
            yield
    except NirxError as error:
        raise changed(error) from error.__cause__
    finally:
        given: dict[
            str | tuple[str, type[Warning], int], int
        ] = {}  # so that what many members warn of is shown once
        for one in caught:
            message = changed(one.message) if isinstance(one.message, NirxWarning) else one.message
            warnings.warn_explicit(message, one.category, one.filename, one.lineno, registry=given)
