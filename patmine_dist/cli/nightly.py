"""`patmine nightly`"""

from pathlib import Path
from typing import Annotated

import typer

from patmine_dist.cli.options import option

Master = Annotated[
    str | None, option(metavar="URL", help="local[4], spark://..., yarn or sc://... Default: local.")
]


def nightly(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="The settings, in TOML.")],
    as_of: Annotated[str, option(metavar="DATE", help="The window's last day, such as 2025-06-30.")],
    master: Master = None,
    force: Annotated[bool, option("--force", help="Run even if nothing has changed.")] = False,
    keep_runs: Annotated[
        int | None, option(metavar="N", min=1, help="Then remove all but the N newest runs.")
    ] = None,
) -> None:
    """Turn a window of line items into rules and a report, and print the run's folder."""
    print(publish(config, as_of, master, force, keep_runs))


def publish(
    config: Path, as_of: str, master: str | None, force: bool = False, keep_runs: int | None = None
) -> str:
    from patmine_dist.cli.progress_display import showing_progress
    from patmine_dist.engine.spark.session import spark_session
    from patmine_dist.retail.nightly import NightlyJob

    job = NightlyJob(config, as_of, force, keep_runs)
    with showing_progress() as watcher:
        watcher.begin("Starting Spark")
        with spark_session(master) as spark, watcher.following(spark):
            return job.run(spark)
