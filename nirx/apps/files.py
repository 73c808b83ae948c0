"""A visitor's files. They live in memory, and are on disk only for the one call that needs a path."""

import json
import os
import re
from base64 import b64decode
from collections.abc import Callable
from io import BytesIO
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import ClassVar

import param
from panel.reactive import ReactiveHTML

import nirx

type Files = dict[str, bytes]

MOST_MEGABYTES = 100
MOST_FILES = 5000
PIECE = 2_000_000  # characters a message; Jupyter drops the connection past 10 MB
LIMIT = f"up to {MOST_MEGABYTES} MB and {MOST_FILES:,} files"
TOO_MUCH = f"That is too much: an upload takes {LIMIT}. Read larger sets in Python, with nirx.read."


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
    """A place to drop or choose files. The browser checks their size, and sends them in pieces.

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
      <input id="input" type="file" onchange="${script('choose')}"
        style="position:absolute;inset:0;width:100%;height:100%;opacity:0;cursor:pointer" />
    </label>"""
    _scripts: ClassVar = {
        "render": "heading.textContent = data.label; input.multiple = data.multiple; self.status()",
        "status": "words.innerHTML = data.status",
        "choose": f"""
            const files = [...input.files], size = files.reduce((sum, file) => sum + file.size, 0)
            if (!files.length) return
            words.textContent = "Uploading…"
            const encoded = (file) => new Promise((resolve, reject) => {{
              const reader = new FileReader()
              reader.onload = () => resolve([file.name, reader.result.split(";base64,")[1] ?? ""])
              reader.onerror = reject
              reader.readAsDataURL(file)
            }})
            const fits = size <= {MOST_MEGABYTES}e6 && files.length <= {MOST_FILES}
            const reading = fits ? Promise.all(files.map(encoded)) : Promise.resolve(null)
            reading.then((pairs) => {{
              state.text = JSON.stringify(pairs)
              state.place = 0
              self.received()
            }}, () => words.textContent = "That cannot be read. Choose files, not a folder."
            ).finally(() => input.value = "")""",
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

    def take(self) -> Files:
        with param.parameterized.discard_events(self):
            files, self.value = self.value, None
        if files is None:
            raise nirx.NirxError(TOO_MUCH)
        return checked(files)
