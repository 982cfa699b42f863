"""Tell whoever is watching which step is running. By default that is the `patmine_dist` logger."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("patmine_dist")


class Watcher:
    """Receives steps, one after another. The command subclasses this to draw a bar."""

    def begin(self, step: str) -> None:
        log.info("%s", step)

    def advance(self, done: int, total: int) -> None:
        """Hear that `done` of the current step's `total` tasks have finished. Any thread may call."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def current_watcher() -> Watcher:
    return _watcher.get() or Watcher()


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


class Unwatched(Watcher):
    def begin(self, step: str) -> None:
        """The steps inside a task are no news."""


@contextmanager
def without_repeated_warnings() -> Iterator[None]:
    """A file that is read twice gives the same warnings twice, and one step may take several jobs."""
    warnings, latest = set(), [""]

    def is_new(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if message in warnings or message == latest[0]:
            return False
        latest[0] = message
        if record.levelno >= logging.WARNING:
            warnings.add(message)
        return True

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


@contextmanager
def stopped_by(stop: threading.Event) -> Iterator[None]:
    """Let another thread end this one's work, at its next `check_cancelled`."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def check_cancelled() -> None:
    stop = _stop.get()
    if stop and stop.is_set():
        raise CancelledError
