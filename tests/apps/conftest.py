"""Servers on localhost, and a Chromium that can reach nothing else."""

import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import holoviews as hv
import panel as pn
import pytest

import nirx

PATIENCE = 90  # seconds; only a failing test waits this long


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
