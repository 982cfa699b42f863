"""What every mining command does: check, choose where to run, read, mine, and write or print."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from patmine_dist.cli.options import RunFlags
from patmine_dist.cli.printing import print_rows, report
from patmine_dist.cli.progress_display import showing_progress
from patmine_dist.engine.folders import CountedFolder
from patmine_dist.engine.locations import local_path
from patmine_dist.engine.sinks import Both, Sink
from patmine_dist.engine.spark.session import running_session, spark_is_provided, spark_session
from patmine_dist.errors import InputError
from patmine_dist.formats.scan import Scan
from patmine_dist.formats.writing.csv_file import CsvFile
from patmine_dist.formats.writing.pictures import MOST_PANELS, Picture, draw
from patmine_dist.formats.writing.top_rows import Order, TopRowsSink
from patmine_dist.progress import log, without_repeated_warnings

DEFAULT_ROWS = 20


Mine = Callable[[Scan, Scan | None, Sink], Any]


def rows_to_show(top_k: int | None) -> int:
    """With --top-k, all of them: k for each group."""
    return sys.maxsize if top_k else DEFAULT_ROWS


@dataclass(frozen=True)
class Job:
    source: Scan
    running: RunFlags
    needs_spark: bool = False
    beside: Scan | None = None  # a second input
    plot: str | None = None  # a file for a picture of the top rows

    def run(self, mine: Mine, show: int, ranked_by: str | None, then_by: Order) -> None:
        """Call `mine` with the inputs and the sink for its result. The rest choose the rows to print."""
        output, picture, show = self._output(), self._picture(), self.running.show or show
        leaders = TopRowsSink(min(show, MOST_PANELS) if output else show, ranked_by, then_by)
        sink = Both(output, leaders) if output and picture else output or leaders
        # Mistakes that show from here are reported before a JVM starts.
        for source in self._sources:
            if source.is_local:
                source.files()
                if output and local_path(self.running.out or ""):
                    output.check(source)
        with ExitStack() as stack:
            watcher = stack.enter_context(showing_progress())
            stack.enter_context(without_repeated_warnings())
            save = stack.enter_context(picture.saver()) if picture else None
            spark = None
            if self._runs_on_spark():
                watcher.begin("Starting Spark")
                spark = stack.enter_context(spark_session(self.running.master))
                stack.enter_context(watcher.following(spark))
            if beside := self.beside and self.beside.on(spark):
                sink.check(beside)
            watcher.begin(f"Reading {self.source.location}")
            result = mine(self.source.on(spark), beside, sink)
            written, top = result if output and picture else (result, result)
            if not (written if output else top.total) and not _has_rows(self.source.on(spark)):
                log.warning("The input has no rows%s.", " that meet --where" if self.source.where else "")
            if save:
                watcher.begin(f"Drawing {self.plot}")
                save(draw(top.rows[:MOST_PANELS]))
        if picture:
            report(f"Drew {len(top.rows[:MOST_PANELS]):,} patterns in {self.plot}")
        if output:
            report(f"Wrote {written:,} rows to {self.running.out}")
        else:
            print_rows(top)
            advice = "; -o OUT writes them all" if len(top.rows) < top.total else ""
            report(f"Showing {len(top.rows):,} of {top.total:,} rows{advice}")

    @property
    def _sources(self) -> list[Scan]:
        return [self.source, self.beside] if self.beside else [self.source]

    def _output(self) -> Sink | None:
        if (location := self.running.out) is None:
            return None
        return (CsvFile if location.lower().endswith(".csv") else CountedFolder)(
            location, self.running.overwrite
        )

    def _picture(self) -> Picture | None:
        if self.plot is None:
            return None
        picture = Picture(self.plot, self.running.overwrite)
        if (
            self.running.out
            and (folder := local_path(self.running.out))
            and picture.path.is_relative_to(folder)
        ):
            raise InputError(f"The picture {self.plot} must lie outside the output {self.running.out}.")
        return picture

    def _runs_on_spark(self) -> bool:
        is_asked = self.needs_spark or self.running.master is not None or spark_is_provided()
        is_remote = any(source.needs_spark for source in self._sources) or not local_path(
            self.running.out or ""
        )
        return is_asked or is_remote or running_session() is not None


def _has_rows(source: Scan) -> bool:
    table = source.select(source.column_names[:1])
    with table.runner() as runner:
        return (
            table.read(runner).map(lambda batches: [any(map(len, batches))]).reduce(any, "Looking for rows")
        )
