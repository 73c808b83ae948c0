"""The workbench in Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi itself."""

import asyncio
import json
import shutil
import sys
import time

import pytest
from tornado.websocket import websocket_connect

PATIENCE = 90  # seconds; only a failing test waits this long
OFFLINE = 'user_pref("network.dns.disabled", true);'
# Panel puts every part in a shadow root, which a plain selector does not enter.
HELPERS = """
const all = (selector, root = document) => [
    ...root.querySelectorAll(selector),
    ...[...root.querySelectorAll("*")].flatMap((one) => one.shadowRoot ? all(selector, one.shadowRoot) : []),
]
const saying = (selector, words) => all(selector).find((one) => one.textContent.includes(words))
function drop(words, name, text) {
    const dataTransfer = new DataTransfer()
    dataTransfer.items.add(new File([text], name))
    saying("label", words).dispatchEvent(new DragEvent("drop", {dataTransfer, cancelable: true}))
}
function choose(words) {
    const option = all("option").find((one) => one.textContent == words)
    option.selected = true
    option.parentElement.dispatchEvent(new Event("change"))
}
"""


class Firefox:
    def __init__(self, socket):
        self.socket, self.target = socket, None

    async def ask(self, method, **params):
        await self.socket.write_message(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(await self.socket.read_message())
        assert answer["type"] == "success", answer
        return answer["result"]

    async def visit(self, url):
        await self.ask("session.new", capabilities={})
        self.target = await self.ask("browsingContext.create", type="tab")
        await self.ask("browsingContext.navigate", context=self.target["context"], url=url, wait="complete")

    async def do(self, script):
        """Run the script until it raises nothing, as it does while the page lacks what it asks for."""
        deadline = time.monotonic() + PATIENCE
        run = {"expression": f"{{{HELPERS}; {script}}}", "target": self.target, "awaitPromise": False}
        while (result := await self.ask("script.evaluate", **run))["type"] != "success":
            assert time.monotonic() < deadline, (script[:200], result)
            await asyncio.sleep(0.2)

    async def see(self, selector, words=""):
        await self.do(f"saying({selector!r}, {words!r}).tagName")

    async def turn_to(self, step):
        await self.do(f"saying('button', {step!r}).click()")


def test_from_dropped_files_to_predictions_and_a_lost_connection(launch, meat_files, tmp_path):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("no browser: Firefox")
    (tmp_path / "user.js").write_text(OFFLINE)
    browser = launch(
        [path, "--headless", "--profile", tmp_path, "--remote-debugging-port=0"], HOME=str(tmp_path)
    )
    bench = launch([sys.executable, "-m", "nirx", "app", "--no-browser"])

    async def use():
        page = Firefox(await websocket_connect(browser.said(r"ws://127\.0\.0\.1:\d+(?=\s)") + "/session"))

        async def drop(place, name):
            await page.do(f"drop(...{json.dumps([place, name, meat_files[name].decode()])})")

        await page.visit(bench.url.replace("localhost", "127.0.0.1"))
        await drop("Spectra", "scans.csv")
        await page.see("p", "no laboratory values")
        await drop("Reference sheet", "laboratory.csv")
        await page.see("td", "fat")
        await page.turn_to("Calibrate")
        await page.do("choose('PLS')")
        await page.see("td", "RMSECV")
        await page.turn_to("Validate")
        await page.see("strong", " checks")
        await page.see("canvas")
        await page.turn_to("Predict")
        await drop("New scans", "scans.csv")
        await page.see("td", "no specification")
        bench.stop()
        await page.do(
            "all('[role=alert]').find((one) => one.checkVisibility()).textContent.match('is lost')[0]"
        )
        page.socket.close()

    asyncio.run(use())
    assert "Traceback" not in bench.log.read_text()
