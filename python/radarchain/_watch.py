"""Progress and Ctrl-C during a long call of the library."""

import signal
import sys
import threading
import time
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_int, c_size_t, c_void_p
from types import FrameType, TracebackType
from typing import TypeAlias

from ._library import declare

Progress: TypeAlias = bool | Callable[[int, int], object] | None
ProgressFunction = CFUNCTYPE(c_int, c_void_p, c_size_t)
rc_chain_watch = declare("rc_chain_watch", None, c_void_p, c_void_p, c_void_p)
QUIET_S, REDRAW_S, BAR_WIDTH = 1.0, 0.1, 30


class Bar:
    """A line on standard error, which appears only if the wait is long, and is wiped at the end."""

    def __init__(self, quiet_s: float) -> None:
        self.start_s = time.monotonic()
        self.next_s = self.start_s + quiet_s
        self.width = 0

    def __call__(self, done: int, total: int) -> None:
        now_s = time.monotonic()
        if now_s < self.next_s or not 0 < done <= total:
            return
        self.next_s = now_s + REDRAW_S
        left_s = (now_s - self.start_s) * (total - done) / done
        self.draw(f"[{'#' * (BAR_WIDTH * done // total):{BAR_WIDTH}}] {done}/{total}, {left_s:.0f} s left")

    def draw(self, line: str) -> None:
        if line or self.width:
            print(f"\r{line:{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.width = len(line)


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Watch:
    """Gives the library a progress function, through which an exception cancels the call and is raised after it.

    Python runs a signal's handler on entering a callback, where ctypes would only print what that raises. So meanwhile
    the handler of SIGINT keeps its exception for later, unless it interrupts a function of the user's.
    """

    def __init__(self, total: int, progress: Progress = None, chain: int | None = None) -> None:
        """`chain` is an rc_chain to give the function to, if any."""
        self.total, self.chain = total, chain
        self.report = progress if callable(progress) else None
        if progress is True or (progress is None and is_watched()):
            self.report = Bar(0 if progress else QUIET_S)
        self.callback = ProgressFunction(self._update)
        self.error: BaseException | None = None
        self.handler: Callable[[int, FrameType | None], object] | None = None

    def _update(self, _context: int, done: int) -> int:
        try:
            if self.report:
                self.report(done, self.total)
        except BaseException as error:
            self.error = error
        return self.error is not None

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        try:
            if self.handler:
                self.handler(number, frame)
        except BaseException as error:
            self.error = error
            while frame and frame.f_code is not call_interruptibly.__code__:
                frame = frame.f_back
            if frame:
                raise

    def __enter__(self) -> "Watch":
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler) and threading.current_thread() is threading.main_thread():
            self.handler = handler
            signal.signal(signal.SIGINT, self._interrupt)
        rc_chain_watch(self.chain, self.callback, None)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        rc_chain_watch(self.chain, None, None)
        del self.callback  # or the cycle would last until a collection
        if self.handler:
            signal.signal(signal.SIGINT, self.handler)
        if isinstance(self.report, Bar):
            self.report.draw("")
        if self.error:
            raise self.error from None


def call_interruptibly(function: Callable[..., object], *arguments: object, **keywords: object) -> object:
    """For a callback that catches every exception: Ctrl-C raises at once within this."""
    return function(*arguments, **keywords)
