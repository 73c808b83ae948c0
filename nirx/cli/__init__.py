"""The command line: `nirx predict`, `nirx app` and `nirx lab`."""

import argparse
import sys
from importlib.metadata import version

import nirx
from nirx.cli.lab import lab
from nirx.cli.predict import predict

REFUSED = 2  # as argparse exits on a faulty command
EXIT_CODES = "Exit code 0: every scan was predicted. 1: some failed; see `status`. 2: nothing was written."


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("nirx", description=nirx.__doc__)
    top.add_argument("--version", action="version", version=version("nirx"))
    commands = top.add_subparsers(required=True, metavar="command")

    command = commands.add_parser("predict", help="predict files of spectra", epilog=EXIT_CODES)
    command.add_argument("model", help="a saved model")
    command.add_argument("paths", nargs="+", help="any more models, then files, folders or globs of spectra")
    command.add_argument("-o", "--output", help="a .csv or .xlsx file; by default the results are printed")
    command.add_argument("--append", action="store_true", help="add to the results that the file holds")
    command.add_argument("--unit", choices=("nm", "cm-1"), help="for files that do not state it")
    command.add_argument("--signal", choices=nirx.SIGNALS, help="for files that do not state it")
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
    try:
        return options.pop("run")(**options)
    except nirx.NirxError as error:
        print(f"nirx: {error}", file=sys.stderr)
        return REFUSED
