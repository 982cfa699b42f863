"""The itemsets that rules are drawn from: freshly mined, or saved earlier."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.batches import where
from patmine_dist.engine.blocks import Block, Layout
from patmine_dist.engine.database import Database, read_database
from patmine_dist.engine.dictionary import Dictionary, build_dictionary
from patmine_dist.engine.itemsets.apriori import recount
from patmine_dist.engine.itemsets.mining import Query, mine_itemsets
from patmine_dist.engine.itemsets.routing import partitions_for
from patmine_dist.engine.keys import to_numpy
from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.runner import Kept, Parts, Runner, each
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, merge_rows, recode, take
from patmine_dist.kernels.itemsets.lookup import index_sets
from patmine_dist.kernels.itemsets.trie import build_trie, count_sets
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.options import BasketColumns
from patmine_dist.patterns.recount import given_itemsets, name_sets
from patmine_dist.patterns.tables import column_names, schema_of, select
from patmine_dist.rules.options import RuleOptions
from patmine_dist.rules.subset_counts import Recounted, SharedIndex, Shuffled, SubsetCounts, check_distinct


class Itemsets(NamedTuple):
    dictionary: Dictionary
    sets: Parts[Baskets]
    nearby: Parts[Baskets]  # the same sets, in this process if they are few
    size: int  # of the sets on the cluster, in bytes
    item_counts: Int64s  # per name; 0 if unknown
    subset_counts: SubsetCounts


def saved_records(data: Any, options: RuleOptions) -> tuple[Any, Layout]:
    """Itemsets as baskets whose id is their count and support. The columns before `items` are the groups."""
    names = column_names(data)
    groups = options.group_columns or names[: min(names.index(options.items_col), names.index("freq"))]
    counts = ["freq", "freq" if options.baskets else "support"]
    schema = schema_of(select(data, counts[: 2 - bool(options.baskets)], ""))
    if not pa.types.is_integer(schema[0].type) or not (
        options.baskets or pa.types.is_float64(schema[1].type)
    ):
        raise InputError(
            f"Saved itemsets need whole numbers in 'freq' and doubles in 'support', not {', '.join(map(str, schema.types))}."
        )
    columns = BasketColumns(items_col=options.items_col, group_by=groups, id_col=counts)
    return basket_records(data, columns, with_ids=True)


def _by_name(dictionary: Dictionary) -> Int64s:
    return dictionary.counts[dictionary.ranks]


def _gathered(
    runner: Runner,
    dictionary: Dictionary,
    kept: Kept[Baskets],
    item_counts: Int64s,
    counts: SubsetCounts | None,
) -> Itemsets:
    """Without `counts`, the sets hold their own subsets."""
    if (partitions := partitions_for(runner, kept)) > 1:
        return Itemsets(dictionary, kept, kept, kept.size, item_counts, counts or Shuffled(kept, partitions))
    return from_sets(
        runner, dictionary, concatenate(kept.collect("Fetching the itemsets")), item_counts, counts
    )


def from_sets(
    runner: Runner, dictionary: Dictionary, sets: Baskets, item_counts: Int64s, counts: SubsetCounts | None
) -> Itemsets:
    """Tasks take turns over stripes of the sets, so that long and short ones spread evenly."""
    count = runner.parallelism * (4 if runner.shares_memory else 1)

    def scattered(onto: Runner) -> Parts[Baskets]:
        return onto.scatter(range(count)).map(
            each(
                lambda task: take(sets, np.flatnonzero(np.arange(len(sets.weights)) // 1024 % count == task))
            )
        )

    return Itemsets(
        dictionary,
        scattered(runner),
        scattered(LocalRunner()),
        0,
        item_counts,
        counts or SharedIndex(index_sets(sets)),
    )


def mined(database: Database, query: Query, limit: int) -> Itemsets:
    dictionary, kept = mine_itemsets(
        database, query, limit, lambda words, found, _: (words, found.keep("Mining"))
    )
    if query.goal.kind in ("all", "generators") and not len(query.required):
        return _gathered(database.runner, dictionary, kept, _by_name(dictionary), None)
    names, item_counts = dictionary.names_of(database.census), np.zeros_like(dictionary.counts)
    item_counts[names[names >= 0]] = database.census.counts[
        names >= 0
    ]  # the dictionary's need the required items
    return _gathered(
        database.runner, dictionary, kept, item_counts, Recounted(partial(recount, database, dictionary))
    )


def _saved_counts(block: Block, baskets: int | None) -> tuple[Int64s, Int64s]:
    """Each set's count, and the total that it implies."""
    assert block.ids is not None
    freq, *support = block.ids.flatten() if pa.types.is_struct(block.ids.type) else [block.ids]
    if freq.null_count or (block.baskets.lengths == 0).any() or +block.census.dropped:
        raise InputError("A saved itemset is empty, or has a null for an item or for its count.")
    counts = to_numpy(freq, np.int64)
    with np.errstate(all="ignore"):
        totals = np.full(len(counts), baskets) if baskets else np.rint(counts / support[0].to_numpy(False))
    if not ((counts >= 0) & ((counts <= totals) & (totals < 2**53) | (counts == 0))).all():
        raise InputError("A saved itemset has a negative count, or one above its total of baskets.")
    return counts, np.where(counts > 0, totals, 0).astype(np.int64)


def saved(runner: Runner, records: Any, layout: Layout, options: RuleOptions) -> Itemsets:
    listing = read_database(runner, records, layout)
    everything = np.ones(len(listing.census.counts), bool)
    words = build_dictionary(listing.census, np.ones_like(listing.census.totals), everything, ~everything)
    baskets, is_closed = options.baskets, options.kind == "closed"

    def named(block: Block) -> Baskets:
        return recode(block.baskets, words.names_of(block.census))._replace(
            weights=_saved_counts(block, baskets)[0]
        )

    def facts(block: Block) -> tuple[Int64s, Int64s, Int64s]:
        """Per group the highest and the negated lowest total, and per name its count."""
        sets, totals = named(block), _saved_counts(block, baskets)[1]
        highest, lowest, item_counts = none_known()
        np.maximum.at(highest, words.group_of(sets), totals)
        np.maximum.at(lowest, words.group_of(sets), np.where(totals > 0, -totals, -(2**62)))
        telling = sets if is_closed else where(sets, sets.lengths == 1)
        np.maximum.at(item_counts, telling.items, np.repeat(telling.weights, telling.lengths))
        return highest, lowest, item_counts

    def none_known() -> tuple[Int64s, Int64s, Int64s]:
        return np.zeros_like(words.totals), np.full_like(words.totals, -(2**62)), np.zeros_like(words.counts)

    def merge(partial_facts: Iterator[tuple[Int64s, Int64s, Int64s]]) -> tuple[Int64s, Int64s, Int64s]:
        merged = none_known()
        for more in partial_facts:
            for into, addend in zip(merged, more, strict=True):
                np.maximum(into, addend, out=into)
        return merged

    totals, lowest, item_counts = listing.blocks.map(each(facts)).reduce(merge, "Checking the itemsets")
    if (totals > -lowest).any():
        raise InputError(
            f"The supports of these itemsets imply different totals. Name their groups in {option('group_by')}, "
            f"or give the total as {option('baskets')}."
        )
    dictionary = words._replace(
        totals=totals, min_counts=np.array(options.min_counts(totals.tolist()), np.int64)
    )
    kept = listing.blocks.map(each(named)).keep("Encoding the itemsets")
    counts = Recounted(partial(_highest_superset, kept, len(words.names))) if is_closed else None
    if listing.is_small:
        return from_sets(
            runner, dictionary, check_distinct(concatenate(kept.collect("Indexing"))), item_counts, counts
        )
    return _gathered(runner, dictionary, kept, item_counts, counts)


def _highest_superset(closed: Parts[Baskets], item_count: int, sets: Baskets) -> Int64s:
    """A set's count is that of its closure, the most frequent closed set that holds it."""

    def highest(counts: Iterator[Int64s]) -> Int64s:
        return reduce(np.maximum, counts, np.zeros_like(sets.weights))

    def scan(blocks: Iterator[Baskets]) -> Iterator[Int64s]:
        trie = build_trie(sets, item_count)
        yield highest(count_sets(trie, block, heaviest=True) for block in blocks)

    return closed.map(scan).reduce(highest, "Counting subsets")


def given(database: Database, itemsets: Any, layout: Layout, min_counts: Int64s) -> Itemsets:
    """Any itemsets, counted afresh in the baskets."""
    dictionary, sets, _ = name_sets(database.census, given_itemsets(itemsets, layout, database.census))
    sets = merge_rows([sets])
    sets, dictionary = (
        sets._replace(weights=recount(database, dictionary, sets)),
        dictionary._replace(min_counts=min_counts),
    )
    return from_sets(
        database.runner,
        dictionary,
        sets,
        _by_name(dictionary),
        Recounted(partial(recount, database, dictionary)),
    )
