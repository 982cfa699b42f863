"""What people read: an offline page and a workbook, each with the strongest findings of a run."""

from datetime import date

import pyarrow as pa

from patmine_dist.retail.config import Config

PAGE, WORKBOOK = "report.html", "report.xlsx"


def report_files(tables: dict[str, pa.Table], config: Config, as_of: date) -> dict[str, bytes]:
    from patmine_dist.retail.report.page import render_page
    from patmine_dist.retail.report.run_summary import RunSummary
    from patmine_dist.retail.report.workbook import render_workbook

    summary = RunSummary(tables, config, as_of)
    return {PAGE: render_page(summary).encode(), WORKBOOK: render_workbook(summary)}
