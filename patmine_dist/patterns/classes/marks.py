"""Give each record a *mark*: its weight as a whole number, signed by its class.

Whole numbers add up to the same total in any order, so partitioning cannot change a score.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import sort_ids, to_arrow, to_numpy
from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.item_counts import MOST_WEIGHT
from patmine_dist.engine.runner import each
from patmine_dist.engine.tables import LazyTable
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.baskets import scalar_type
from patmine_dist.patterns.tables import plain_type, select

MARK = "patmine mark"


class Classes(NamedTuple):
    labels: pa.Array  # the negative class, then the positive one
    scale: float | None  # marks per unit of real weight; whole weights are their own marks

    def marks(self, labels: pa.Array, weights: pa.Array | None) -> Int64s:
        is_positive = np.asarray(pc.equal(labels.cast(plain_type(labels.type)), self.labels[1]))
        sizes = (
            np.ones(len(labels)) if weights is None else np.asarray(weights.cast(pa.float64(), safe=False))
        )
        return np.where(is_positive, 1, -1) * np.rint(sizes * (self.scale or 1)).astype(np.int64)


def classes_in(table: LazyTable, label_col: str, weight_col: str | None) -> Classes:
    """Check the two columns, in one scan."""
    columns = select(table, [label_col, weight_col or label_col])
    schema = columns.schema
    label_type = scalar_type(label_col, schema.field(label_col).type)
    weight_type = plain_type(schema.field(weight_col).type) if weight_col else pa.int64()
    if not (
        pa.types.is_integer(weight_type)
        or pa.types.is_floating(weight_type)
        or pa.types.is_decimal(weight_type)
    ):
        raise InputError(f"The column {weight_col!r} must hold numbers to be a weight, not {weight_type}.")

    def summarise(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[pa.Array, float, int, bool]]:
        for batch in batches:
            weights = (
                np.asarray(batch.columns[-1].cast(pa.float64(), safe=False)) if weight_col else np.ones(1)
            )
            if not (np.isfinite(weights) & (weights >= 0)).all():
                raise InputError(
                    f"{option('weight_col')} must give each record a finite weight of 0 or more."
                )
            yield (
                pc.unique(batch[0].cast(label_type))[:3],
                weights.max(initial=0),
                len(batch),
                not (weights % 1).any(),
            )

    with columns.runner() as runner:
        parts = columns.read(runner).map(summarise).collect("Finding the classes")
    labels = pc.unique(pa.concat_arrays([pa.nulls(0, label_type), *(part[0] for part in parts)])).sort()
    if pc.any(pc.is_null(labels, nan_is_null=True)).as_py():
        raise InputError("A record has no class. Leave out such rows, for example with --where.")
    if len(labels) != 2:
        found = ", ".join(map(repr, labels[:3].to_pylist())) or "none"
        raise InputError(
            "There must be exactly two classes, but there are "
            f"{'more: ' if len(labels) > 2 else 'fewer: '}{found}."
        )
    most = max(part[1] for part in parts) * sum(part[2] for part in parts)
    scale = (
        None
        if most <= MOST_WEIGHT and all(part[3] for part in parts)
        else 2.0 ** min(60 - math.frexp(most)[1], 1000)
    )
    return Classes(labels, scale)


def with_marks(table: LazyTable, classes: Classes, label_col: str, weight_col: str | None) -> LazyTable:
    """Add the column MARK."""

    def marked(batch: pa.RecordBatch) -> pa.RecordBatch:
        marks = classes.marks(batch[label_col], batch[weight_col] if weight_col else None)
        return batch.append_column(MARK, to_arrow(marks))

    return table.map(each(marked), table.schema.append(pa.field(MARK, pa.int64())))


def marked_by_position(database: Database, marks: Int64s) -> Database:
    """Replace ids that are positions by these marks."""

    def marked(block: Block) -> Block:
        return block._replace(ids=to_arrow(marks[to_numpy(block.ids, np.int64)]))

    return database.with_blocks(database.blocks.map(each(marked)).measured(database.blocks.nbytes))


def with_numbered_ids(database: Database) -> tuple[Database, pa.Array]:
    """The ids in ascending order, and the database with their positions in their place.

    A list of classes is in this process, so the records that it belongs to can come here too.
    """
    blocks = database.blocks.collect("Fetching the packed input")
    ids = pa.concat_arrays([pa.nulls(0, database.layout.id), *(block.ids for block in blocks)])
    order = sort_ids(ids)
    positions = np.split(np.argsort(order), starts_of([len(block.baskets.weights) for block in blocks])[1:])
    numbered = [block._replace(ids=to_arrow(part)) for block, part in zip(blocks, positions, strict=False)]
    here = database.runner.local.scatter(numbered).measured(database.blocks.nbytes)
    return database.with_blocks(here), ids.take(to_arrow(order))


def as_marks(labels: Any, weights: Any = None) -> tuple[Classes, Int64s]:
    """For classes and weights that come apart from the records."""
    weight_col = None if weights is None else "weight"
    columns = {"class": labels} | ({"weight": np.asarray(weights, float)} if weight_col else {})
    table = select(columns, list(columns))
    classes = classes_in(table, "class", weight_col)
    return classes, with_marks(table, classes, "class", weight_col).collect()[MARK].to_numpy()
