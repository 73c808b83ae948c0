"""The pieces of a report. Every one escapes what it is given."""

import platform
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from html import escape
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from nirx.core.errors import NirxError
from nirx.core.files import PathLike, atomic
from nirx.core.provenance import Entries
from nirx.core.results import show, table_html
from nirx.plots.charts import PANEL, Chart, compose
from nirx.plots.export import small_png

PACKAGES = ("nirx", "numpy", "scipy", "pandas", "xarray", "scikit-learn", "holoviews", "matplotlib")
DPI = 160
STYLE = """
@page { size: A4; margin: 16mm 14mm;
  @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif } }
html { print-color-adjust: exact; -webkit-print-color-adjust: exact }
body { font: 10pt/1.4 system-ui, sans-serif; max-width: 182mm; margin: 2em auto; padding: 0 1em }
@media print { body { margin: 0; padding: 0; max-width: none } }
h1 { margin: 0 0 .3em; overflow-wrap: anywhere }
h2 { border-bottom: 1px solid #999; margin-top: 1.4em }
h2, h3 { break-after: avoid; margin-bottom: .3em }
table { border-collapse: collapse; margin: .5em 0; font-size: 9pt }
tr, figure { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: 2px 10px 2px 0; border-bottom: 1px solid #ddd }
td, th, p { overflow-wrap: break-word }
td:last-child, .facts td { overflow-wrap: anywhere }
.tight td:not(:last-child), .results td:not(:first-child) { white-space: nowrap }
.results td:first-child { overflow-wrap: anywhere; min-width: 18mm }
.facts { break-inside: avoid }
.facts th { white-space: nowrap }
.figures { display: grid; grid-template-columns: 1fr 1fr; gap: 0 4mm }
figure { margin: .4em 0 }
figcaption { font-size: 8.5pt }
img { width: 100%; height: 62mm; object-fit: contain; object-position: left }
.small table { font-size: 7.5pt; width: 100%; margin: 0 }
.small td, .small th { padding: 1px 5px 1px 0 }
.small.two { columns: 2; column-gap: 8mm }
.files td:last-child { font-family: monospace; font-size: 7pt }
.files td { overflow-wrap: anywhere }
"""
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style></head>
<body><h1>{title}</h1>
{body}
</body></html>
"""


def check_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise NirxError(f"A report is a web page, so end {path} in .html. A browser can print it as PDF.")


def write(path: PathLike, title: str, parts: Iterable[str]) -> None:
    body = "\n".join([*parts, heading("Software"), paragraph(versions())])
    with atomic(path) as scratch:
        scratch.write_text(PAGE.format(title=escape(title), style=STYLE, body=body), encoding="utf-8")


def versions() -> str:
    return ", ".join(
        [*(f"{name} {version(name)}" for name in PACKAGES), f"Python {platform.python_version()}."]
    )


def dated(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M (UTC%:z)}"


def heading(text: str, level: int = 2) -> str:
    return f"<h{level}>{escape(text)}</h{level}>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def facts(values: Mapping[str, object]) -> str:
    rows = (
        f"<tr><th>{escape(name)}</th><td>{escape(show(value))}</td></tr>" for name, value in values.items()
    )
    return f'<table class="facts">{"".join(rows)}</table>'


def table(frame: pd.DataFrame, look: str = "") -> str:
    """With its index as the first columns. `look` names classes of the style sheet."""
    frame = frame.rename_axis(columns=None).reset_index(allow_duplicates=True)
    return f'<div class="{look}">{table_html(frame, index=False)}</div>'


def files(entries: Entries) -> str:
    return table(pd.DataFrame(list(entries), columns=["file", "SHA-256"]).set_index("file"), "small files")


def figures(charts: Sequence[tuple[Chart, str]], simulated: bool) -> str:
    """Each chart with its sentence, two to a row."""
    made = (
        f"<figure>{picture(chart, simulated)}<figcaption>{escape(sentence)}</figcaption></figure>"
        for chart, sentence in charts
    )
    return f'<div class="figures">{"".join(made)}</div>'


def picture(chart: Chart, simulated: bool) -> str:
    data = b64encode(small_png(compose([chart], simulated, PANEL), DPI)).decode()
    meaning = f"{chart.title}. {chart.ylabel} against {chart.xlabel}"
    return f'<img alt="{escape(meaning)}" src="data:image/png;base64,{data}">'
