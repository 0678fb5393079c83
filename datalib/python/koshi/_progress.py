"""What Python hears from a running solver: its progress and its warnings."""

import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from . import _library
from ._errors import ModelWarning

ProgressFunction: TypeAlias = Callable[[float, str], object]


class Bar:
    """A progress bar on standard error, which appears once a run has taken a moment."""

    WIDTH, INTERVAL = 20, 0.2

    def __init__(self) -> None:
        self._started = self._drawn = time.monotonic()
        self._length = 0

    def __call__(self, share: float, detail: str) -> None:
        now = time.monotonic()
        if now - self._drawn < self.INTERVAL:
            return
        self._drawn = now
        left = f", {(now - self._started) * (1 - share) / share:.0f} s left" if 0.001 < share < 1 else ""
        self._show(f"[{'#' * int(min(share, 1) * self.WIDTH):{self.WIDTH}}] {100 * share:3.0f} %  {detail}{left}")

    def _show(self, line: str) -> None:
        print(f"\r{line:{self._length}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._length = len(line)

    def clear(self) -> None:
        if self._length:
            self._show("")


def someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Relay:
    """The callbacks for one call into the library. ctypes would swallow an exception raised in one, so it is kept, the
    run is cancelled, and the exception is raised afterwards. Ctrl-C goes the same way."""

    def __init__(self, progress: ProgressFunction | bool | None) -> None:
        wants_bar = someone_is_watching() if progress is None else progress is True
        self._progress = progress if callable(progress) else Bar() if wants_bar else None
        self._raised: BaseException | None = None
        self._own = self._progress if wants_bar else None
        self.on_progress = _library.Progress(self._report)
        self.on_warning = _library.Listener(lambda _, text: self._guard(self._warn, _library.decode(text)))

    def _guard(self, function: Callable[..., object], *arguments: object) -> object:
        try:
            return None if self._raised else function(*arguments)
        except BaseException as raised:
            self._raised = raised
            return None

    def _report(self, _: object, share: float, detail: bytes | None) -> bool:
        answer = self._progress and self._guard(self._progress, share, _library.decode(detail or b""))
        return not self._raised and (answer is None or bool(answer))

    def _warn(self, text: str) -> None:
        self._clear_bar()
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(text, ModelWarning, stacklevel=level)

    def _clear_bar(self) -> None:
        if isinstance(self._own, Bar):
            self._own.clear()

    @contextmanager
    def listening(self) -> Iterator[None]:
        handler = signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None
        if callable(handler):
            signal.signal(signal.SIGINT, lambda *arguments: self._guard(handler, *arguments))
        try:
            yield
        finally:
            if callable(handler):
                signal.signal(signal.SIGINT, handler)
            self._clear_bar()
            if self._raised:
                raise self._raised from None
