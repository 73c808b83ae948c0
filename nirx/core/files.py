"""Writing a file whole or not at all, and finding the files that nirx ships."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from nirx.core.errors import NirxError

type PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise NirxError(f"Give the name of a file, not {type(path).__name__}.")
    return Path(path).expanduser()


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a scratch path to write to. It replaces `path` only once it is complete."""
    target = as_path(path).resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".nirx-") as folder:
            scratch = Path(folder) / target.name
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
    except OSError as error:
        raise NirxError(
            f"Cannot write {path}: {error.strerror or error}. Check that the folder exists, "
            "that you may write there, and that no other program has the file open."
        ) from error


def shipped(folder: str) -> Path:
    """`datasets` or `tutorials`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parent.parent
    return package / "shipped" / folder if (package / "shipped").is_dir() else package.parent / folder


def tutorials_folder() -> Path:
    """Where the course's notebooks are. `nirx lab` makes a copy to work in.

    Returns
    -------
    pathlib.Path
        The folder.

    Examples
    --------
    >>> import nirx
    >>> any(nirx.tutorials_folder().glob("*.ipynb"))
    True
    """
    return shipped("tutorials")
