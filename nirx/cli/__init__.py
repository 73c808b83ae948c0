"""The command line: `nirx predict`, `nirx app` and `nirx lab`."""

import argparse
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import nirx
from nirx.cli.lab import lab
from nirx.cli.predict import predict
from nirx.cli.wording import in_words

REFUSED = 2  # as argparse exits on a faulty command
EXIT_CODES = "Exit code 0: every scan was predicted. 1: some failed; see `status`. 2: nothing was written."


def name_or_number(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("nirx", description=nirx.__doc__)
    top.add_argument("--version", action="version", version=version("nirx"))
    commands = top.add_subparsers(required=True, metavar="command")

    command = commands.add_parser("predict", help="predict files of spectra", epilog=EXIT_CODES)
    command.add_argument("model", help="a saved model or product")
    command.add_argument(
        "paths", nargs="+", help="any more models, then files, folders, zip archives or globs of spectra"
    )
    command.add_argument(
        "-o", "--output", type=Path, help="a .csv, .tsv or .xlsx file; by default the results are printed"
    )
    command.add_argument("--append", action="store_true", help="add to the results that the file holds")
    command.add_argument("--report", type=Path, help="with a product, an .html file for the batch report")
    command.add_argument("--resample", action="store_true", help="put other grids on that of the model")
    command.add_argument("--to-absorbance", action="store_true", help="convert reflectance or transmittance")
    add = command.add_argument_group("what a file may leave open").add_argument
    add("--unit", choices=("nm", "cm-1"), help="of the axis")
    add("--signal", choices=nirx.SIGNALS, metavar="KIND", help="one of %(choices)s")
    add("--pattern", help="takes ids from file names, such as '{sample}_*'")
    add("--same-ids", action="store_true", default=None, help="an id in several files is one specimen")
    add("--id-column", help="the heading of the ids")
    add("--sheet", help="the name of the sheet with the spectra")
    add("--layout", choices=("rows", "columns"), help="whether a spectrum is a row or a column")
    add("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ','")
    add("--encoding", help="a code page, such as gbk")
    add("--block", type=name_or_number, help="which spectrum or signal of a file that has several")
    add("--variable", help="which array of a MATLAB, R or netCDF file")
    command.set_defaults(run=predict)

    command = commands.add_parser("app", help="open the calibration workbench in a browser")
    command.add_argument("--port", type=int, default=0, help="by default a free one")
    command.add_argument("--no-browser", action="store_true", help="only print the address")
    command.set_defaults(run=app)

    command = commands.add_parser("lab", help="copy the tutorials to a folder and open them in JupyterLab")
    command.add_argument("folder", nargs="?", default="nirx-tutorials")
    command.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    command.add_argument("--port", type=int, help="for JupyterLab")
    command.add_argument("--no-browser", action="store_true", help="only print the address")
    command.set_defaults(run=lab)
    return top


def app(port: int, no_browser: bool) -> int:
    nirx.apps.serve(port=port, show=not no_browser)
    return 0


def main(arguments: list[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    with warnings.catch_warnings(action="default", category=nirx.NirxWarning):
        warnings.showwarning = lambda message, *_: print(
            f"nirx: warning: {in_words(message)}", file=sys.stderr
        )
        try:
            return options.pop("run")(**options)
        except nirx.NirxError as error:
            print(f"nirx: {in_words(error)}", file=sys.stderr)
            return REFUSED
        except BrokenPipeError:  # as in `nirx predict ... | head`
            sys.stdout = None  # else Python fails again when it flushes at exit
            return 0
