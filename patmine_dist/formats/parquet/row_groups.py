"""Read row groups in a task, as batches of bounded size that keep Parquet's dictionaries."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from patmine_dist.engine.arrays import is_list, is_text, to_arrow
from patmine_dist.engine.batches import bunches
from patmine_dist.formats.files import File
from patmine_dist.formats.parquet.footers import Footer, read_metadata, reading
from patmine_dist.formats.partitions import constant
from patmine_dist.formats.shaping import Shaping
from patmine_dist.formats.table_logs import TableColumn
from patmine_dist.formats.values.column_types import conformed_batch
from patmine_dist.formats.values.dictionaries import value_type

BATCH_VALUES = 2**20
BATCH_BYTES = 2**26  # As stored, without compression.
SPELLED_BYTES = 2**30  # Of one column without its dictionary. Arrow's offsets end at 2 GiB.
_LARGEST_DICTIONARY = 2**28  # Arrow's dictionary takes in every value of a row group.
_LEAST_ROWS = 2**15  # Smaller row groups are joined, since every later step has a cost for each batch.
_BUFFER_BYTES = 2**20

_cached_metadata = lru_cache(8)(read_metadata)  # A task's splits are neighbours.


@dataclass(frozen=True)
class RowGroupReader:
    schema: pa.Schema  # Of the columns that the shaping needs.
    columns: Mapping[str, TableColumn]
    shaping: Shaping

    def stored_names(self, file: File, footer: Footer) -> dict[str, str]:
        """Give the names in the file of the columns that must be read from it."""
        names = {name: footer.stored_name(name, self.columns.get(name)) for name in self.schema.names}
        return {name: stored for name, stored in names.items() if stored and name not in file.partition}

    def runs(self, file: File, footer: Footer) -> Iterator[tuple[list[int], int]]:
        """Cut a file into runs of row groups, and count the values in each."""
        leaves = _leaves(footer, self.stored_names(file, footer).values())
        counts = [self._value_count(footer, number, leaves) for number in range(len(footer.rows))]
        for run in bunches(range(len(counts)), counts.__getitem__, BATCH_VALUES):
            yield run, sum(counts[number] for number in run)

    def batches(self, file: File, numbers: Sequence[int] | None = None) -> Iterator[pa.RecordBatch]:
        """Read these row groups, or else all."""
        footer, metadata = read_metadata(file) if numbers is None else _cached_metadata(file)
        numbers = range(len(footer.rows)) if numbers is None else numbers
        batches = _joined(self._live_batches(file, footer, metadata, numbers))
        return self.shaping.batches(file.path, (part for batch in batches for part in _bounded(batch)))

    def completed(self, file: File, columns: Mapping[str, pa.Array], count: int) -> pa.RecordBatch:
        """Add the file's partition values to some of its rows, and give all columns the input's types."""
        arrays = [
            columns[name] if name in columns else constant(file.partition.get(name, pa.nulls(1)), count)
            for name in self.schema.names
        ]
        return conformed_batch(pa.RecordBatch.from_arrays(arrays, self.schema.names), self.schema, file.path)

    def _value_count(self, footer: Footer, number: int, leaves: Sequence[int]) -> int:
        stored = sum(footer.listed_values.get(leaf, footer.rows)[number] for leaf in leaves)
        return max(stored, footer.rows[number] * len(self.schema))

    def _live_batches(
        self, file: File, footer: Footer, metadata: pq.FileMetaData, numbers: Sequence[int]
    ) -> Iterator[pa.RecordBatch]:
        names, deleted = self.stored_names(file, footer), file.deleted_rows
        first = sum(footer.rows[: numbers[0] if numbers else 0])
        for stored in self._stored_batches(file, footer, metadata, numbers, list(names.values())):
            count = stored.num_rows
            batch = self.completed(file, {name: stored[names[name]] for name in names}, count)
            if deleted is not None:
                is_live = np.ones(count, bool)
                is_live[deleted[slice(*np.searchsorted(deleted, [first, first + count]))] - first] = False
                batch = batch.take(to_arrow(np.flatnonzero(is_live)))
            first += count
            yield batch

    def _stored_batches(
        self, file: File, footer: Footer, metadata: pq.FileMetaData, numbers: Sequence[int], names: list[str]
    ) -> Iterator[pa.RecordBatch]:
        """One row group at a time, since Arrow cannot join the dictionaries within lists as it reads."""
        leaves = _leaves(footer, names)
        groups = {number: metadata.row_group(number) for number in numbers}
        coded = [leaf for leaf in leaves if all(_suits_dictionary(g.column(leaf)) for g in groups.values())]
        with reading(file) as stream:
            parquet = pq.ParquetFile(
                stream,
                metadata=metadata,
                read_dictionary=coded,
                coerce_int96_timestamp_unit="us",
                buffer_size=_BUFFER_BYTES,
                pre_buffer=False,
            )
            for number, group in groups.items():
                size = sum(group.column(leaf).total_uncompressed_size for leaf in leaves)
                parts = (
                    max(self._value_count(footer, number, leaves) // BATCH_VALUES, size // BATCH_BYTES) + 1
                )
                rows = -(-group.num_rows // parts)
                for batch in parquet.iter_batches(rows, [number], names, use_threads=False) if rows else ():
                    # Arrow's reader takes any bytes for text.
                    for text in (text for column in batch.columns for text in _texts_in(column)):
                        getattr(text, "dictionary", text).validate(full=True)
                    yield batch


def _leaves(footer: Footer, names: Iterable[str]) -> list[int]:
    return [leaf for name in names for leaf in footer.leaves[name]]


def _suits_dictionary(chunk: pq.ColumnChunkMetaData) -> bool:
    """Arrow cannot build a dictionary from the delta encodings."""
    return (
        chunk.physical_type == "BYTE_ARRAY"
        and chunk.total_uncompressed_size <= _LARGEST_DICTIONARY
        and not any(encoding.startswith("DELTA") for encoding in chunk.encodings)
    )


def _joined(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for bunch in bunches(batches, lambda batch: max(len(batch), batch.nbytes / 32), _LEAST_ROWS):
        if len(bunch) > 1 and all(batch.schema == bunch[0].schema for batch in bunch):
            bunch = pa.Table.from_batches(bunch).combine_chunks().to_batches()
        yield from bunch


def _bounded(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Halve a batch until each column would fit in one array, even without its dictionary."""
    coded = [text for column in batch.columns for text in _texts_in(column) if hasattr(text, "dictionary")]
    sizes = (len(text) * (pc.max(pc.binary_length(text.dictionary)).as_py() or 0) for text in coded)
    if len(batch) < 2 or max(sizes, default=0) <= SPELLED_BYTES:
        yield batch
    else:
        yield from _bounded(batch[: len(batch) // 2])
        yield from _bounded(batch[len(batch) // 2 :])


def _texts_in(values: pa.Array) -> list[pa.Array]:
    """Give the arrays of text or bytes within a column."""
    if is_list(values.type):
        return _texts_in(values.flatten())
    if pa.types.is_struct(values.type):
        return [text for field in values.flatten() for text in _texts_in(field)]
    return [values] if is_text(value_type(values.type)) else []
