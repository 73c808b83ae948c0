"""`nirx lab`: a student's own copy of the course."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import nirx


def copy_course(folder: Path) -> None:
    """Add what is missing. A file that is there may hold a student's work, so it stays."""
    course = nirx.tutorials_folder()
    wanted = [file for file in sorted(course.iterdir()) if file.is_file() and file.name != "refresh.py"]
    missing = [file for file in wanted if not (folder / file.name).exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in missing:
            shutil.copyfile(file, folder / file.name)
    except OSError as error:
        raise nirx.NirxError(
            f"Cannot copy the tutorials to {folder}: {error.strerror}. Name another folder."
        ) from error
    kept = len(wanted) - len(missing)
    print(f"Copied {len(missing)} files to {folder}, and kept {kept} that were there.", flush=True)


def lab(folder: str, copy_only: bool, port: int | None, no_browser: bool) -> int:
    copy_course(target := Path(folder).expanduser())
    if copy_only:
        return 0
    if find_spec("jupyterlab") is None:
        raise nirx.NirxError(
            "JupyterLab is not installed. Add it with `pip install jupyterlab`, and run this again."
        )
    options = [f"--port={port}"] * (port is not None) + ["--no-browser"] * no_browser
    try:
        return subprocess.call([sys.executable, "-m", "jupyterlab", *options], cwd=target)
    except KeyboardInterrupt:
        return 0
