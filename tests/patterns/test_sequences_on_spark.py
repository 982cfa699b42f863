import random
from datetime import datetime, timedelta

import pytest

from patmine_dist import frequent_sequences
from patmine_dist.engine.tuning import tuned
from tests.oracles import sequences as oracle
from tests.results import counts_of, cut_up, frozen, rows_of

RNG = random.Random(1)
ARRAYS = [[RNG.sample("abcd", RNG.randint(0, 2)) for _ in range(5)] for _ in range(30)]
SEQUENCES = list(map(oracle.timed, ARRAYS))


@pytest.mark.parametrize("driver_bytes", [0, 1 << 20], ids=["projected", "on the driver"])
def test_arrays(spark, driver_bytes):
    data = spark.createDataFrame(
        [*enumerate(ARRAYS), (99, None)], "`the.id` int, sequence array<array<string>>"
    )
    with tuned(driver_bytes=driver_bytes):
        rows = rows_of(
            frequent_sequences(data, min_support=0.2, kind="closed", with_ids=True, id_col="the.id")
        )
    assert {frozen(row["sequence"]): row["freq"] for row in rows} == oracle.sequences(SEQUENCES, 6, "closed")
    held = list(map(oracle.held, SEQUENCES))
    assert all(row["ids"] == [n for n in range(30) if frozen(row["sequence"]) in held[n]] for row in rows)


def test_event_rows_are_projected(spark):
    events = [
        (who, datetime(2025, 1, 1) + timedelta(hours=time), item)
        for who, sequence in enumerate(SEQUENCES)
        for time, items in sequence.items()
        for item in items
    ]
    data = spark.createDataFrame(events, "who int, at timestamp, what string").repartition(2)
    with cut_up(task_cells=4000, unchecked_patterns=10**6):
        found = frequent_sequences(
            data, sequence_col="who", time_col="at", item_col="what", min_count=5, max_gap="2h"
        )
    assert counts_of(found, pattern="sequence") == oracle.sequences(SEQUENCES, 5, max_gap=2)
