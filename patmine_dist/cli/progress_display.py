"""Show progress on standard error: a bar on a terminal, plain lines elsewhere."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from patmine_dist.cli.printing import printable, report
from patmine_dist.engine.spark.session import is_connect
from patmine_dist.progress import Watcher, log, watched_by

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from rich.progress import Progress

_POLL_SECONDS = 0.25


class Lines(Watcher):
    @contextmanager
    def following(self, spark: SparkSession) -> Iterator[None]:
        """Show the progress of Spark's tasks, where there is a bar to show it on."""
        yield


class Bar(Lines):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("", total=None)

    def begin(self, step: str) -> None:
        self._progress.update(self._task, visible=False)
        self._task = self._progress.add_task(printable(step), total=None)

    def advance(self, done: int, total: int) -> None:
        self._progress.update(self._task, completed=done, total=total)

    @contextmanager
    def following(self, spark: SparkSession) -> Iterator[None]:
        if is_connect(spark):
            yield
            return
        tracker, finished = spark.sparkContext.statusTracker(), threading.Event()

        def poll() -> None:
            from py4j.protocol import Py4JError

            with suppress(Py4JError):  # If the JVM has died, the job itself says so.
                while not finished.wait(_POLL_SECONDS):
                    if stages := list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))):
                        self.advance(
                            sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages)
                        )

        poller = threading.Thread(target=poll, daemon=True)
        poller.start()
        try:
            yield
        finally:
            finished.set()
            poller.join()


class _Messages(logging.Handler):
    """Looks standard error up for each message, because Rich replaces it to print above the bar."""

    def emit(self, record: logging.LogRecord) -> None:
        report(("Warning: " if record.levelno >= logging.WARNING else "") + printable(record.getMessage()))


@contextmanager
def showing_progress() -> Iterator[Lines]:
    with ExitStack() as stack:
        handler = _Messages()
        stack.callback(log.setLevel, log.level)
        stack.callback(log.removeHandler, handler)
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        watcher = Bar(stack.enter_context(_rich_progress())) if sys.stderr.isatty() else Lines()
        with watched_by(watcher):
            yield watcher


def _rich_progress() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    step = TextColumn("{task.description}", markup=False)
    columns = (step, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
