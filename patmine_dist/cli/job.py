"""What every mining command does: check, choose where to run, read, mine, and write or print."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from patmine_dist.cli.options import RunFlags
from patmine_dist.cli.printing import print_rows, report
from patmine_dist.cli.progress_display import showing_progress
from patmine_dist.engine.session import spark_is_provided, spark_session
from patmine_dist.formats.output import Output
from patmine_dist.formats.source import Source
from patmine_dist.formats.top_rows import top_rows
from patmine_dist.progress import log

DEFAULT_ROWS = 20


@dataclass(frozen=True)
class Job:
    source: Source
    columns: Sequence[str] | Callable[[Any], Sequence[str]]  # or a choice, given the session if there is one
    running: RunFlags
    needs_spark: bool = False
    beside: Source | None = None  # a second input, which `mine` reads with `read_beside`

    def run(
        self,
        mine: Callable[[Any], Any],
        show: int,
        ranked_by: str | None,
        then_by: Sequence[str] | Callable[[list[str]], Sequence[str]],
    ) -> None:
        """Call `mine` on a table or a DataFrame. The rest choose the rows to print; --show wins."""
        output = None if self.running.out is None else Output(self.running.out, self.running.overwrite)
        on_spark = self._runs_on_spark(output)
        self._check(output)
        with ExitStack() as stack:
            watcher = stack.enter_context(showing_progress())
            write = stack.enter_context(output.writer()) if output else None
            spark = None
            if on_spark:
                watcher.begin("Starting Spark")
                spark = stack.enter_context(spark_session(self.running.master))
                stack.enter_context(watcher.following(spark))
                self._check(output, spark)

            watcher.begin(f"Reading {self.source.location}")
            columns = self.columns(spark) if callable(self.columns) else self.columns
            data = self.source.read_on_spark(spark, columns) if spark else self.source.read(columns)
            if isinstance(data, pa.Table) and data.num_rows == 0:  # Asking Spark would cost another scan.
                log.warning("The input has no rows%s.", " that meet --where" if self.source.where else "")
            result = mine(data)
            if isinstance(result, pa.Table):
                result = result.to_reader()
            if write:
                if spark:  # In process, mining goes on while its rows are written.
                    watcher.begin(f"Writing {self.running.out}")
                written = write(result)
            else:
                order = then_by(result.schema.names) if callable(then_by) else then_by
                top = top_rows(result, self.running.show or show, ranked_by, order)
        if output:
            report(f"Wrote {written:,} rows to {self.running.out}")
        else:
            print_rows(top)
            advice = "; -o OUT writes them all" if len(top.rows) < top.total else ""
            report(f"Showing {len(top.rows):,} of {top.total:,} rows{advice}")

    def read_beside(self, data: Any) -> Any:
        """All of the second input, where `data` is."""
        if self.beside is None:
            return None
        if isinstance(data, pa.Table):
            return self.beside.read(self.beside.column_names())
        return self.beside.read_on_spark(data.sparkSession, self.beside.column_names(data.sparkSession))

    @property
    def _sources(self) -> list[Source]:
        return [self.source, self.beside] if self.beside else [self.source]

    def _check(self, output: Output | None, spark: Any = None) -> None:
        if output:
            for source in self._sources:
                output.check(source, spark)

    def _runs_on_spark(self, output: Output | None) -> bool:
        # The source goes first, so that a missing path is reported before a JVM starts.
        asked = self.needs_spark or self.running.master is not None or spark_is_provided()
        return (
            any(source.needs_spark for source in self._sources)
            or asked
            or (output is not None and output.needs_spark)
        )
