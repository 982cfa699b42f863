"""Account for every line, and list what is missing."""

import datetime as dt
from collections import Counter
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from patmine_dist.errors import InputError
from patmine_dist.progress import log
from patmine_dist.retail.analysis.lines import UNKNOWN_STORE, USED
from patmine_dist.retail.config import Config

Row = tuple[str, str | None, int]


class Coverage(NamedTuple):
    stores: list[str]  # ascending
    rows: list[Row]


def check_coverage(receipts: DataFrame, config: Config, as_of: dt.date) -> Coverage:
    """Raise if the window is empty or its last day has not arrived."""
    days, fates = config.window.days, Counter[str]()
    counted = receipts.selectExpr("store", "ages", "explode(fates) as (fate, lines)").where("lines > 0")
    ages, last_seen, spanning = set[int](), dict[str, int](), 0
    for store, own_ages, fate, lines, count in (
        counted.groupBy("store", "ages", "fate").agg(sql.sum("lines"), sql.count("*")).collect()
    ):
        fates["previous window" if own_ages and min(own_ages) >= days else fate] += lines
        if own_ages:
            ages.update(own_ages)
            last_seen[store] = min(*own_ages, last_seen.get(store, 2 * days))
            spanning += count * (fate == USED and len(own_ages) > 1)

    window = f"the window from {as_of - dt.timedelta(days - 1)} to {as_of}"
    if not fates[USED]:
        found = ", ".join(f"{fate}: {count:,}" for fate, count in sorted((+fates).items()))
        raise InputError(
            f"There are no baskets in {window}." + (f" Lines read were {found}." if found else "")
        )
    if 0 not in ages:
        raise InputError(
            f"There are no lines for {as_of}, the last day of {window}. The latest are from "
            f"{as_of - dt.timedelta(min(ages))}."
        )

    rows: list[Row] = [
        ("lines read", None, fates.total()),
        *(("lines", fate, count) for fate, count in sorted(fates.items())),
    ]
    missing = [age for age in range(2 * days if max(ages) >= days else days) if age not in ages]
    rows += [("missing day", str(as_of - dt.timedelta(age)), 0) for age in reversed(missing)]
    rows += [
        ("silent store", store, age)
        for store, age in sorted(last_seen.items())
        if age and store != UNKNOWN_STORE
    ]
    if spanning:
        rows.append(("receipts over several days", None, spanning))
        log.warning(
            "%s receipts have lines on several days, and each counts as one basket. If tills reuse "
            "their numbers, add %r to input.basket.",
            f"{spanning:,}",
            config.input.date,
        )
    return Coverage(sorted(last_seen), rows)
