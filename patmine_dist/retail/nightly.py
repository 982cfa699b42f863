"""The nightly job: check, see whether anything changed, analyse, report and publish."""

from __future__ import annotations

import atexit
import os
from contextlib import ExitStack
from datetime import date, datetime, timezone
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from patmine_dist.engine.spark.session import spark_session
from patmine_dist.errors import InputError
from patmine_dist.formats.scan import TABLE, Scan
from patmine_dist.progress import current_watcher, log, watched_by
from patmine_dist.retail.analysis import analyse, source_of, window_lines
from patmine_dist.retail.config import Config, parse_config, read_config
from patmine_dist.retail.publishing.locations import anchored, refuse_overlap, table_folders
from patmine_dist.retail.publishing.provenance import describe_program, describe_rows
from patmine_dist.retail.publishing.runs import Run, Runs, check_keep
from patmine_dist.retail.publishing.timings import Timings
from patmine_dist.retail.report import report_files

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Settings: TypeAlias = "str | os.PathLike[str] | dict[str, Any] | Config"

# A session that a call starts serves later calls too, because a process can launch only one JVM.
_until_exit = ExitStack()
atexit.register(_until_exit.close)


def run_nightly(
    config: Settings,
    as_of: date | str,
    spark: SparkSession | None = None,
    *,
    force: bool = False,
    keep_runs: int | None = None,
) -> str:
    """Publish the run whose window ends on `as_of`, and give its path.

    If nothing has changed since that date's last run, give that run's path, unless `force` is set.
    `keep_runs` then removes all but that many of the newest runs. Without `spark`, this uses the
    active session or starts a local one.
    """
    job = NightlyJob(config, as_of, force, keep_runs)
    return job.run(spark or _until_exit.enter_context(spark_session(None)))


class NightlyJob:
    """Making one refuses all that can be seen to be wrong without starting Spark."""

    def __init__(
        self, config: Settings, as_of: date | str, force: bool = False, keep_runs: int | None = None
    ) -> None:
        self.config, self.as_of = _config(config), _day(as_of)
        self._force, self._keep_runs = force, keep_runs
        if keep_runs is not None:
            check_keep(keep_runs)
        _check_extras(self.config)
        self._sources = [source_of(table) for table in (self.config.input, self.config.products) if table]
        self._runs = Runs(self.config.output.path)
        paths = [source.location for source in self._sources if source.format != TABLE]
        refuse_overlap(self._runs.storage.location, paths)
        self._runs.storage.check_writable()
        for source in self._sources:
            if source.is_local:
                source.files()

    def run(self, spark: SparkSession) -> str:
        for source in self._sources:
            if source.format == TABLE:
                spark_files = _refreshed_files(spark, source)
                refuse_overlap(self._runs.storage.location, table_folders(spark_files))
        run = self._runs.next_run(self.as_of)
        timings = Timings(current_watcher())
        with watched_by(timings):
            timings.begin("Looking for changes in the input")
            provenance = self._provenance(spark)
            if unchanged := self._run_made_from(provenance):
                log.info("Nothing has changed since the last run for %s.", self.as_of)
                run = unchanged
            else:
                self._publish(run, spark, provenance, timings)
        if self._keep_runs is not None:
            for path in self._runs.remove_old(self._keep_runs, spare=run):
                log.info("Removed %s", path)
        return self._runs.path(run)

    def _provenance(self, spark: SparkSession) -> dict[str, Any]:
        inputs = {"lines": describe_rows(window_lines(spark, self.config, self.as_of))}
        if products := self.config.products:
            columns = [products.key, *filter(None, [products.name]), *products.hierarchy]
            inputs["products"] = describe_rows(
                source_of(products).on(spark).to_frame(list(dict.fromkeys(columns)))
            )
        return {
            "program": describe_program(),
            "settings": self.config.model_dump(mode="json", exclude={"output"}),
            "time_zone": spark.sql("select current_timezone()").collect()[0][
                0
            ],  # It decides a timestamp's day.
            "inputs": inputs,
        }

    def _run_made_from(self, provenance: dict[str, Any]) -> Run | None:
        """Only the date's newest run counts: an older one that matches would not be the current one."""
        run, manifest = next(self._runs.complete(self.as_of), (None, dict[str, Any]()))
        unchanged = all(manifest.get(key) == value for key, value in provenance.items())
        return run if unchanged and not self._force else None

    def _publish(self, run: Run, spark: SparkSession, provenance: dict[str, Any], timings: Timings) -> None:
        tables = analyse(spark, self.config, self.as_of)
        with self._runs.publishing(run) as draft:
            timings.begin("Writing the tables")
            for name, table in tables.items():
                draft.add_table(name, table)
            timings.begin("Writing the report")
            for name, content in report_files(tables, self.config, self.as_of).items():
                draft.add_file(name, content)
            draft.manifest = provenance | {
                "spark_version": spark.version,
                "finished": datetime.now(timezone.utc).isoformat(timespec="seconds"),
                "counts": {name: len(table) for name, table in tables.items()},
                "timings": timings.seconds(),
            }


def _check_extras(config: Config) -> None:
    """These imports name a missing library, which should not wait until the mining is done."""
    if config.segments:
        import_module("patmine_dist.ml.segments.clustering")
    if config.drivers:
        import_module("patmine_dist.rules.link_analysis")


def _refreshed_files(spark: SparkSession, table: Scan) -> list[str]:
    """A session remembers a table's files, and would miss those that another program has added."""
    table = table.on(spark)
    assert table.column_names  # Names a missing table plainly.
    spark.catalog.refreshTable(table.location)
    return table.files()


def _config(config: Settings) -> Config:
    if isinstance(config, dict):
        config = parse_config(config)
    if isinstance(config, Config):
        return anchored(config, Path.cwd())
    return anchored(read_config(os.fspath(config)), Path(config).absolute().parent)


def _day(as_of: date | str) -> date:
    try:
        return date.fromisoformat(str(as_of.date() if isinstance(as_of, datetime) else as_of))
    except ValueError:
        raise InputError(f"--as-of (as_of) must be a date such as 2025-06-30, not {as_of!r}.") from None
