"""Patterns that were mined once, to be looked for in other records."""

import base64
import json
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import list_parts, to_arrow, to_lists, to_numpy, whole
from patmine_dist.engine.batches import pick
from patmine_dist.engine.database import Database
from patmine_dist.engine.growth.alphabet import Alphabet, alphabet_of
from patmine_dist.engine.growth.ground import Walking, walking_order
from patmine_dist.engine.runner import each_many
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import InputError
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.records import Lists
from patmine_dist.kernels.growth.state import HOLD
from patmine_dist.kernels.growth.walker import Found, Goal, Units
from patmine_dist.patterns.tables import as_type

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

FORMAT_VERSION = 1  # it covers each family's codes too


class PatternSet(NamedTuple):
    table: pa.Table  # as people read them
    codes: Lists
    labels: pa.Array  # the value of each label in the codes

    @staticmethod
    def of(table: pa.Table, found: Found, alphabet: Alphabet) -> "PatternSet":
        labels = np.arange(alphabet.label_count(0))
        return PatternSet(table, found.codes, alphabet.values(0, labels))

    def holders(self, database: Database, grower: Grower, row_count: int) -> "csr_matrix":
        """A row for each record, whose id must be its position, with a 1 for each pattern that it holds."""
        from scipy.sparse import csr_matrix

        labels = (
            self.labels
            if not len(database.item_counts.values)
            else as_type("of the fitted data", self.labels, database.layout.item)
        )
        tuning, count = current_tuning(), len(self.table)
        walking = Walking(grower, alphabet_of(labels), tuning.buffers, tuning.task_memory)
        units = Units(np.zeros(count, np.int64), self.codes, np.zeros(count, bool))
        order = walking_order(units)

        def visit(block: Any) -> Any:
            records = grower.trim(walking.alphabet.encode(block))
            for found in walking.visit(records, pick(units, order), Goal(with_holders=True), HOLD):
                yield found.holders.values, order[found.facts["unit"]][found.holders.owners]

        parts = database.blocks.map(each_many(visit)).collect("Matching patterns")
        rows, columns = (np.concatenate([order[:0], *(part[side] for part in parts)]) for side in (0, 1))
        return csr_matrix((np.ones(len(rows)), (rows, columns)), (row_count, count))

    def to_json(self) -> str:
        codes = pa.table({"code": to_lists(self.codes.starts, to_arrow(self.codes.values))})
        parts = {"table": self.table, "codes": codes, "labels": pa.table({"label": self.labels})}
        return json.dumps(
            {"version": FORMAT_VERSION} | {name: _as_text(part) for name, part in parts.items()}
        )

    @staticmethod
    def from_json(text: str) -> "PatternSet":
        stored = json.loads(text)
        if stored["version"] > FORMAT_VERSION:
            raise InputError("These patterns were saved by a newer patmine-dist. Upgrade to load them.")
        table, codes, labels = (
            pa.ipc.open_stream(base64.b64decode(stored[name])).read_all()
            for name in ("table", "codes", "labels")
        )
        starts, steps = list_parts(whole(codes[0]))
        return PatternSet(table, Lists(starts, to_numpy(steps, np.int64)), whole(labels[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        return PatternSet.from_json, (self.to_json(),)


def _as_text(table: pa.Table) -> str:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return base64.b64encode(sink.getvalue()).decode()
