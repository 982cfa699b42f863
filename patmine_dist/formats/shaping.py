"""From the columns of a file to those that were asked for: names, types, --where and the layout."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress

import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.tables import LazyTable
from patmine_dist.formats.chunks import Chunk, Request, warn
from patmine_dist.formats.layouts import basket_items
from patmine_dist.formats.listing import Listing
from patmine_dist.formats.names import find, require
from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.formats.selection import Predicate
from patmine_dist.formats.settling import with_times_settled
from patmine_dist.formats.values.conversion import Converter, is_zoned
from patmine_dist.formats.values.dictionaries import by_distinct_values, value_type
from patmine_dist.formats.values.times import Conversion, TimeConverter
from patmine_dist.patterns.options import as_list

ITEMS = "items"

Converters = Callable[[str, str], Conversion]


@dataclass(frozen=True)
class Shaping:
    columns: Sequence[str]
    where: Predicate
    options: ReadOptions
    is_untyped: bool = False  # In text files, --where says what a column holds.

    @property
    def makes_items(self) -> bool:
        return self.options.layout is not None and ITEMS in self.columns

    @property
    def stored_columns(self) -> list[str]:
        return [name for name in self.columns if not (self.makes_items and name == ITEMS)]

    def needed_from(self, available: Sequence[str]) -> list[str]:
        """List the columns to read: those asked for, those of the layout and those that --where names."""
        needed = [require(name, available) for name in self.stored_columns]
        self.where.check_names(available)
        needed += self._item_columns(available) + [name for name, _ in self.where.uses(available)]
        needed += [require(name, available) for name in as_list(self.options.ignore_col)]
        return list(dict.fromkeys(needed))

    def kinds(self, available: Sequence[str]) -> dict[str, str]:
        """Give the kind that is declared for each of these columns that has one."""
        found = {find(name, available): kind for name, kind in self.options.types.items()}
        return {name: kind for name, kind in found.items() if name is not None}

    def parsed_times(self, stored: pa.Schema) -> list[str]:
        """List the columns whose type only their values can tell."""
        kinds = self.kinds(stored.names)
        found = {name: require(name, stored.names) for name in self.stored_columns}
        return [
            name
            for name, column in found.items()
            if kinds.get(column) == "time" and stored.field(column).type == pa.string()
        ]

    def pruned(self, listing: Listing, others: Sequence[str]) -> tuple[Listing, Predicate]:
        """Leave out the files whose partition values fail --where. Also give the conditions that remain."""
        keys = listing.partition_types
        names = list(dict.fromkeys([*keys, *others]))
        early, late = self.where.split(names, [name for name in others if name not in keys])
        if not keys or not early:
            return listing, self.where
        values = pa.table(
            {key: pa.concat_arrays(file.partition[key] for file in listing.files) for key in keys}
        )
        chunk = Chunk(values, lambda row: listing.files[row].path)
        mask = Shaping([], early, self.options, self.is_untyped)._mask(chunk, self._converters())
        return listing.only(compress(listing.files, mask.to_pylist())), late

    def schema(self, stored: pa.Schema) -> pa.Schema:
        """Give the types of the shaped columns. An error in --where or in a type shows here already."""
        empty = pa.Table.from_arrays([pa.nulls(0, kind) for kind in stored.types], stored.names)
        shaped = self.shaper()(Chunk(empty, str)).schema
        is_made = [self.makes_items and name == ITEMS for name in shaped.names]
        return pa.schema(
            (field.name, pa.list_(pa.string()) if made else field.type)
            for field, made in zip(shaped, is_made, strict=True)
        )

    def batches(self, place: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        shape = self.shaper()
        for batch in batches:
            yield from filter(len, shape(Chunk(pa.Table.from_batches([batch]), lambda _: place)).to_batches())

    def table(self, stored: LazyTable, place: str) -> LazyTable:
        shaped = stored.map(partial(self.batches, place), self.schema(stored.schema))
        return with_times_settled(shaped, self.parsed_times(stored.schema), place)

    def request(self, partitions: Sequence[str]) -> Request:
        """Ask a streamed file for what its folders do not give."""

        def pick(names: Sequence[str]) -> list[str]:
            needed = self.needed_from([*names, *(key for key in partitions if key not in names)])
            return [name for name in needed if name in names] or list(names[:1])

        kinds = [*self.options.types.items(), *self.where.uses()]
        numeric = [name for name, kind in kinds if kind in ("integer", "number", "time")]
        named = [name for name in self.stored_columns if find(name, partitions) is None]
        return Request(self.options, named, numeric, pick, warn)

    def shaper(self) -> Callable[[Chunk], pa.Table]:
        """Give a function for the chunks of one file, which learns how that file spells its values."""
        converter = self._converters()

        def shape(chunk: Chunk) -> pa.Table:
            table, rows = chunk.table, None
            if self.where:
                mask = self._mask(chunk, converter)
                table, rows = table.filter(mask), pc.indices_nonzero(mask.combine_chunks())

            def place(row: int) -> str:
                return chunk.place(row if rows is None else rows[row].as_py())

            names, columns = table.column_names, {}
            kinds = self.kinds(names)
            for name in self.columns:
                if self.makes_items and name == ITEMS:
                    columns[name] = basket_items(
                        table, self._item_columns(names), str(self.options.layout), place
                    )
                else:
                    found = require(name, names)
                    kind = kinds.get(found)
                    columns[name] = converter(found, kind)(table[found], place) if kind else table[found]
            return pa.table(columns)

        return shape

    def _mask(self, chunk: Chunk, converter: Converters) -> pa.ChunkedArray:
        kinds = self.kinds(chunk.table.column_names)

        def values(name: str, compared_with: str | None) -> pa.Array:
            column = chunk.table[name]
            stored = value_type(column.type)
            is_text = stored in (pa.string(), pa.null())
            implied = compared_with if is_text and self.is_untyped else None
            kind = kinds.get(name, "timestamp" if is_zoned(stored) else implied)
            if kind == "time" and is_text:
                kind = compared_with  # One chunk does not show the type of the whole column.
            return converter(name, kind)(column, chunk.place) if kind else column

        return self.where.mask(chunk.table, values)

    def _converters(self) -> Converters:
        @cache
        def converter(name: str, kind: str) -> Conversion:
            if kind == "time":
                return partial(by_distinct_values, TimeConverter(partial(converter, name)))
            return partial(by_distinct_values, Converter(name, kind, self.options))

        return converter

    def _item_columns(self, available: Sequence[str]) -> list[str]:
        if not self.makes_items:
            return []
        ignored = [find(name, available) for name in as_list(self.options.ignore_col)]
        others = {*ignored, *(find(name, available) for name in self.stored_columns)}
        return [require(name, available) for name in available if name not in others]
