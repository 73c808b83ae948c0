"""A visitor's files. They live in memory, and are on disk only for the one call that needs a path."""

import json
import os
import re
from base64 import b64decode
from collections.abc import Callable
from html import escape
from io import BytesIO
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import ClassVar

import param
from panel.reactive import ReactiveHTML

import nirx
from nirx.core.errors import listing
from nirx.io.archives import SYSTEM_FILES
from nirx.io.formats import is_known
from nirx.io.paths import NOTES

type Files = dict[str, bytes]

MOST_MEGABYTES = 100
MOST_FILES = 5000
PIECE = 2_000_000  # characters a message; Jupyter drops the connection past 10 MB
UPLOAD_SCRIPT = Path(__file__).with_name("upload.js").read_text(encoding="utf-8")
LIMIT = f"up to {MOST_MEGABYTES} MB and {MOST_FILES:,} files"
TOO_MUCH = f"That is too much: an upload takes {LIMIT}. Take a part of the files."


def checked(files: list[tuple[str, bytes]]) -> Files:
    """The files under names without a folder, or a refusal."""
    if len(files) > MOST_FILES or sum(len(content) for _, content in files) > MOST_MEGABYTES * 10**6:
        raise nirx.NirxError(TOO_MUCH)
    kept: dict[str, tuple[str, bytes]] = {}
    for given, content in files:
        name = PureWindowsPath(given).name  # knows both kinds of slash, and drives
        if not name.strip(". ") or re.search(r"[\x00-\x1f]", name) or len(os.fsencode(name)) > 255:
            raise nirx.NirxError(f"{given[:80]!r} cannot be the name of a file. Rename it.")
        if name.casefold() in kept:
            raise nirx.NirxError(f"Two files are called {name!r}. Rename one of them.")
        kept[name.casefold()] = name, content
    return dict(kept.values())


def is_stray(path: str) -> bool:
    """Whether a file came only because it lay in a folder, where `nirx.read` would pass it over too."""
    *folders, name = path.split("/")
    return bool(folders) and (not is_known(Path(name)) or bool(NOTES.match(name)))


def is_hidden(path: str) -> bool:
    return "/" in path and any(SYSTEM_FILES.fullmatch(part) for part in path.split("/") if part.strip("."))


def private_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="nirx-")


def write_all(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content)


def saved_by(write: Callable[[str], object], name: str) -> BytesIO:
    """What `write` puts at a path."""
    with private_folder() as folder:
        write(str(Path(folder, name)))
        return BytesIO(Path(folder, name).read_bytes())


class Upload(ReactiveHTML):
    """A place to drop files or a folder, or to choose files. The browser checks their size, and sends them in pieces.

    Panel's FileInput sends one message, and loses the connection without a word if that is too large.
    """

    label = param.String()
    multiple = param.Boolean()
    status = param.String("Drop here, or click to choose", doc="HTML, which Panel sanitises.")
    value = param.Parameter(precedence=-1, doc="Pairs of name and content; None after too large an upload.")
    piece = param.List(doc="A serial number, this piece's place, their count, and its text.")
    received = param.Integer()

    _template = """
    <label id="zone" style="display:block;position:relative;box-sizing:border-box;width:100%;padding:8px;
      border:2px dashed #999;border-radius:6px;text-align:center">
      <strong id="heading" style="display:block"></strong>
      <span id="words" style="overflow-wrap:anywhere"></span>
      <input id="input" type="file"
        style="position:absolute;inset:0;width:100%;height:100%;opacity:0;cursor:pointer" />
    </label>"""
    _scripts: ClassVar = {
        "render": UPLOAD_SCRIPT.replace("MOST_MEGABYTES", str(MOST_MEGABYTES)).replace(
            "MOST_FILES", str(MOST_FILES)
        ),
        "status": "words.innerHTML = data.status",
        "received": f"""
            const count = Math.ceil((state.text ?? "").length / {PIECE})
            if (state.place < count) {{
              const text = state.text.substr(state.place * {PIECE}, {PIECE})
              data.piece = [data.received, state.place++, count, text]
            }} else {{
              state.text = null
              self.status()
            }}""",
    }

    def __init__(self, **params: object) -> None:
        super().__init__(**params)
        self.pieces: list[str] = []
        self.param.watch(self.on_piece, "piece")

    def on_piece(self, _: param.parameterized.Event) -> None:
        _, place, count, text = self.piece
        self.pieces = [*self.pieces[:place], text]
        is_too_long = sum(map(len, self.pieces)) > 1.5e6 * MOST_MEGABYTES  # base64 adds a third
        if is_too_long or place + 1 == count:
            pairs, self.pieces = None if is_too_long else json.loads("".join(self.pieces)), []
            self.send(pairs and [(name, b64decode(content)) for name, content in pairs])
        self.received += 1

    def send(self, files: list[tuple[str, bytes]] | None) -> None:
        """Hand files to the app, as the browser does."""
        with param.parameterized.discard_events(self):
            self.value = files
        self.param.trigger("value")

    def take(self, tell: Callable[[str], None]) -> Files:
        """The files that were sent. `tell` hears of those in a folder that are passed over."""
        with param.parameterized.discard_events(self):
            files, self.value = self.value, None
        if files is None:
            raise nirx.NirxError(TOO_MUCH)
        files = [(path, content) for path, content in files if not is_hidden(path)]
        if not (kept := [(path, content) for path, content in files if not is_stray(path)]):
            raise nirx.NirxError(f"That folder has nothing that “{self.label}” can take.")
        if len(kept) > 1 and not self.multiple:
            raise nirx.NirxError(f"“{self.label}” takes one file, and these are {len(kept)}.")
        if strays := [path for path, _ in files if is_stray(path)]:
            tell(f"Left out, as their names are not those of spectra: {listing(strays)}.")
        return checked(kept)

    def show(self, files: Files) -> None:
        said = f"{len(files)} files" if len(files) > 1 else "".join(files)
        self.status = escape(said) or Upload.param.status.default
