"""What the commands of all growing families do with their flags."""

import sys
from collections.abc import Sequence
from typing import Any

import patmine_dist
from patmine_dist.cli.job import Job, rows_to_show
from patmine_dist.cli.options import RunFlags
from patmine_dist.errors import InputError
from patmine_dist.formats.readers.lines import LINE_COLUMN
from patmine_dist.formats.scan import Scan
from patmine_dist.patterns.options import RecordOptions, as_names


def run_growth(
    family: str,
    options_type: type[RecordOptions],
    keywords: dict[str, Any],
    source: Scan,
    running: RunFlags,
    *,
    count_only: bool,
    shown_by: Sequence[str],
    edges: Scan | None = None,
    plot: str | None = None,
) -> None:
    """Call `stream_<family>` or `count_<family>`. Printed rows of equal count are ordered by `shown_by`."""
    if count_only and keywords.get("with_ids"):
        raise InputError("--count-only lists no patterns, so it cannot be used with --with-ids.")
    if count_only and plot is not None:
        raise InputError("--count-only lists no patterns, so it cannot be used with --plot.")
    if keywords.get("with_ids") and source.has_line_numbers:
        keywords.setdefault("id_col", LINE_COLUMN)
    options = options_type(**keywords)
    job, groups = Job(source, running, beside=edges, plot=plot), as_names(options.group_by)

    def mine(data: Any, edges: Any, sink: Any) -> Any:
        call = getattr(patmine_dist, f"{'count' if count_only else 'stream'}_{family}")
        return call(data, **keywords | ({"edges": edges} if edges else {}), output=sink)

    if count_only:
        job.run(mine, sys.maxsize, ranked_by=None, then_by=[*groups, "size"])
    else:
        job.run(mine, rows_to_show(options.top_k), ranked_by="freq", then_by=[*groups, *shown_by])
