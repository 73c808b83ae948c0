"""Computing for several pages at once: short work takes turns, and slow work gets a thread."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from threading import RLock, Thread
from time import monotonic

from nirx.apps.script import Script
from nirx.apps.step import Step
from nirx.core.errors import KEPT_WARNINGS, NirxWarning
from nirx.core.progress import Loop, listening

WORKING = '<span role="status" style="color:#d55e00;font-weight:bold">Working…</span>'
TURN = RLock()  # `catch_warnings` changes the whole process, so only one page may be inside it


class Cancelled(BaseException):
    """Not an Exception, so that code which tries many candidates does not take it for one that failed."""


@contextmanager
def caught_warnings() -> Iterator[list[NirxWarning]]:
    """Keep nirx's warnings off the console. The list has them when the block has ended."""
    found: list[NirxWarning] = []
    with TURN, warnings.catch_warnings(record=True, action="always", category=NirxWarning) as caught:
        yield found
    found += [one.message for one in caught if isinstance(one.message, NirxWarning)]


@contextmanager
def kept_warnings() -> Iterator[list[NirxWarning]]:
    """The same for a fit, in any thread and without a turn. It cannot hear what `nirx.read` rewords."""
    kept: list[NirxWarning] = []
    token = KEPT_WARNINGS.set(kept)
    try:
        yield kept
    finally:
        KEPT_WARNINGS.reset(token)


class Job:
    """A step that is computed in a thread of its own, while the page goes on."""

    def __init__(self, step: Step, script: Script) -> None:
        self.step, self.script, self.started = step, script, monotonic()
        self.loops: tuple[Loop, ...] = ()
        self.warned: list[NirxWarning] = []
        self.error: Exception | None = None
        self.is_cancelled = False
        self.thread = Thread(target=self.run, name="nirx job", daemon=True)
        self.thread.start()

    def run(self) -> None:
        try:
            with listening(self.hear), kept_warnings() as self.warned:
                self.step.compute(self.script)
        except Cancelled:
            pass
        except Exception as error:
            self.error = error

    def hear(self, loops: tuple[Loop, ...]) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.loops = loops

    def ends_within(self, seconds: float | None) -> bool:
        self.thread.join(seconds)
        return not self.thread.is_alive()

    def progress(self) -> str:
        """How far it has come, as HTML. The bar is for the innermost of the loops that are named."""
        loops = [loop for loop in self.loops if loop.total > 1][:2]
        words = "".join(f"{label} {min(done + 1, total)} of {total}, " for label, done, total in loops)
        share = f' value="{loops[-1].done}" max="{loops[-1].total}"' if loops else ""
        bar = f'<progress{share} style="display:block;width:100%"></progress>'
        return f"{WORKING} {escape(words)}{monotonic() - self.started:.0f} s{bar}"
