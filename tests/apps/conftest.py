"""Servers on localhost, and a Chromium that can reach nothing else."""

import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import holoviews as hv
import pandas as pd
import panel as pn
import pytest

import nirx

PATIENCE = 90  # seconds; only a failing test waits this long


# Python for a server or a kernel, whose nested folds then wait while a file called "hold" is in its folder.
HOLD_FOLDS = """
import pathlib, time, nirx.models.method

def held_fold(*args, fold=nirx.models.method.held_out_fold):
    while pathlib.Path("hold").exists():
        time.sleep(0.05)
    return fold(*args)

nirx.models.method.held_out_fold = held_fold
"""


@pytest.fixture(scope="session")
def hold_folds():
    return HOLD_FOLDS


class Server:
    """A process whose output goes to a file."""

    def __init__(self, command, folder, **environment):
        self.folder, self.log, self.temporary = folder, folder / "log.txt", folder / "tmp"
        self.temporary.mkdir()
        environment = os.environ | {"NIRX_PLOTS": "live", "TMPDIR": str(self.temporary)} | environment
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)

    def said(self, pattern):
        """Wait until the output has this."""
        deadline = time.monotonic() + PATIENCE
        while not (match := re.search(pattern, self.log.read_text())):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.1)
        return match[0]

    @property
    def url(self):
        return self.said(r"http://(localhost|127\.0\.0\.1):\d+\S*(?=\s)")

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    with ExitStack() as running:

        def start(command, folder=None, **environment):
            server = Server(command, folder or tmp_path_factory.mktemp("server"), **environment)
            running.callback(server.stop)
            return server

        yield start


@pytest.fixture(scope="module")
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("no browser")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Open an address as a new visitor. `page.outside` lists what it asked other hosts for, in vain."""
    with ExitStack() as opened:

        def new_page(url):
            context = opened.enter_context(chromium.new_context(viewport={"width": 1280, "height": 800}))
            context.set_default_timeout(1000 * PATIENCE)
            page = context.new_page()
            page.outside = []

            def refuse(route):
                page.outside.append(route.request.url)
                route.abort()

            context.route(lambda asked: urlsplit(asked).netloc != urlsplit(url).netloc, refuse)
            page.goto(url)
            return page

        yield new_page


@pytest.fixture(scope="session")
def meat_files():
    """Tecator as an analyst has it: the scans in one table, and the laboratory's values in another."""
    meat = nirx.datasets.load("tecator").isel(sample=slice(80))
    return {
        "scans.csv": meat.to_pandas().to_csv().encode(),
        "laboratory.csv": meat.fat.to_series().to_csv().encode(),
    }


@pytest.fixture(scope="session")
def mill(tmp_path_factory):
    """Simulated flours: a folder of scans in duplicate, a sheet with two values swapped, and the next day's."""
    folder = tmp_path_factory.mktemp("mill")
    flours = nirx.simulate.samples(96, repeats=2)[:, ::7]
    names = [f"F{number:03}" for number in range(1, 97)]
    values = pd.DataFrame({name: flours[name][::2] for name in ("protein", "water", "amylose")}).round(2)
    values = values.set_axis(names).rename_axis("sample").rename(columns={"water": "water (%)"})
    next_day = values.sort_values("protein").iloc[12::18]
    for place, scan in enumerate(flours):
        day = folder / ("next day" if (name := names[place // 2]) in next_day.index else "scans")
        day.mkdir(exist_ok=True)
        scan.to_series().rename("absorbance").to_csv(day / f"{name}_{place % 2 + 1}.csv")
    (folder / "scans/photo of the cup.jpg").write_bytes(b"no spectrum")
    (folder / "next day/F097_1.csv").write_text("the lamp failed")
    sheet = values.drop(next_day.index)
    sheet.to_excel(folder / "corrected.xlsx")
    swapped = sheet["protein"].sort_values().index[[5, -6]].tolist()
    sheet.loc[swapped, "protein"] = sheet.loc[swapped[::-1], "protein"].to_numpy()
    sheet.to_excel(folder / "laboratory.xlsx")
    return SimpleNamespace(folder=folder, swapped=swapped, next_day=next_day)


class Shown:
    """What an app has on its page."""

    @staticmethod
    def text(app):
        return "\n".join(pane.object for pane in app.layout.select(pn.pane.HTML))

    @staticmethod
    def titles(app):
        return [hv.render(pane.object).title.text for pane in app.layout.select(pn.pane.HoloViews)]


@pytest.fixture
def shown():
    return Shown
