"""Results as plain Python values, wherever they were mined."""

import pyarrow as pa

from patmine_dist.engine.tuning import tuned
from patmine_dist.kernels.buffers import Buffers


def rows_of(result):
    if isinstance(result, pa.Table):
        return result.to_pylist()
    rows = [row.asDict(recursive=True) for row in result.collect()]
    result.unpersist()
    return rows


def frozen(value):
    """Lists and structs as tuples, at any depth."""
    if isinstance(value, list | dict):
        return tuple(map(frozen, value.values() if isinstance(value, dict) else value))
    return value


def counts_of(result, *keys, pattern="items"):
    rows = rows_of(result)
    counts = {
        ((*(row[key] for key in keys), frozen(row[pattern])) if keys else frozen(row[pattern])): row["freq"]
        for row in rows
    }
    assert len(counts) == len(rows), "a pattern was listed twice"
    return counts


def cut_up(**changes):
    """Force every split, pause and shuffle, however small the input."""
    tiny = {
        "block_items": 40,
        "always_project": True,
        "task_cells": 200,
        "pair_cells": 24,
        "task_cost": 1e-6,
        "unchecked_patterns": 20,
        "candidates": 17,
        "driver_bytes": 0,
        "buffers": Buffers(record_words=9, frame_words=1, work=200, batch_rows=23, is_tight=True),
    }
    return tuned(**(tiny | changes))


def with_default_sizes():
    """Let small things stay on the driver, as they do outside the tests."""
    return tuned(driver_bytes=64 << 20)


# How a growing family's search can be cut up.
WAYS = {
    "plain": lambda: tuned(buffers=Buffers(is_tight=True)),
    "shared": lambda: tuned(
        buffers=Buffers(record_words=9, frame_words=1, work=1, batch_rows=5, is_tight=True)
    ),
    "projected": cut_up,
}


def rules_of(result, *keys):
    rows = rows_of(result)
    counts = ("freq", "antecedent_freq", "consequent_freq", "baskets")
    rules = {
        (*(row[key] for key in keys), tuple(row["antecedent"]), tuple(row["consequent"])): tuple(
            row[name] for name in counts
        )
        for row in rows
    }
    assert len(rules) == len(rows), "a rule was listed twice"
    return rules


def letters(*baskets):
    return [basket if basket is None else list(basket) for basket in baskets]
