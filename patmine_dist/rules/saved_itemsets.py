"""Itemsets that were saved earlier, as a source of rules."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import to_numpy
from patmine_dist.engine.batches import where
from patmine_dist.engine.blocks import Block, Layout
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import build_dictionary
from patmine_dist.engine.provenance import Provenance
from patmine_dist.engine.records import RecordTable
from patmine_dist.engine.runner import Partitions, each
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, recode
from patmine_dist.kernels.itemsets.trie import build_trie, count_sets
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.options import BasketColumns
from patmine_dist.patterns.tables import column_names, select, source_of
from patmine_dist.rules.itemset_sources import Itemsets, from_sets, gathered
from patmine_dist.rules.options import RuleOptions
from patmine_dist.rules.subset_counts import RECOUNT, Recounted, check_distinct


def suited_to_saved(data: Any, options: RuleOptions) -> RuleOptions:
    """Refuse sets that are not known to hold the counts of their subsets, and take over how they were mined.

    Other sets than closed ones show any gap themselves, when a subset is looked up.
    """
    mined = source_of(data).provenance
    if mined is None:
        if options.kind == "closed":
            raise InputError(
                "These itemsets do not say how they were mined, and closed sets give wrong rules if any is "
                f"missing. Mine them again with this version of patmine. Or: {RECOUNT}"
            )
        return options
    faults = {
        "are maximal": mined["kind"] == "maximal",
        f"were mined with {option('min_len')}": mined["min_len"] > 1,
        f"were mined with {option('require')}": mined["require"],
        f"are of the kind {mined['kind']}, not {options.kind}": options.kind not in ("all", mined["kind"]),
    }
    for fault in (fault for fault, applies in faults.items() if applies):
        raise InputError(f"These itemsets {fault}, so they cannot give these rules by themselves. {RECOUNT}")
    lengths = [length for length in (options.max_len, mined["max_len"]) if length]
    return replace(
        options, kind=mined["kind"], max_len=max(min(lengths), options.min_len) if lengths else None
    )


def saved_records(data: Any, options: RuleOptions) -> tuple[RecordTable, Layout]:
    """Itemsets as baskets whose id is their count and support. The columns before `items` are the groups."""
    names = column_names(data)
    groups = options.group_columns or names[: min(names.index(options.items_col), names.index("freq"))]
    counts = ["freq", "freq" if options.baskets else "support"]
    columns = BasketColumns(items_col=options.items_col, group_by=groups, id_col=counts)
    table = select(
        data, columns.columns, types=columns.column_types | {"freq": "integer", "support": "number"}
    )
    schema = table.select(columns.id_columns).schema
    if not pa.types.is_integer(schema[0].type) or not (
        options.baskets or pa.types.is_float64(schema[1].type)
    ):
        raise InputError(
            "Saved itemsets need whole numbers in 'freq' and doubles in 'support', not "
            f"{', '.join(map(str, schema.types))}."
        )
    return basket_records(table, columns, with_ids=True)


def _saved_counts(block: Block, baskets: int | None) -> tuple[Int64s, Int64s]:
    """Each set's count, and the total that it implies."""
    assert block.ids is not None
    freq, *support = block.ids.flatten() if pa.types.is_struct(block.ids.type) else [block.ids]
    if freq.null_count or (block.baskets.lengths == 0).any() or +block.item_counts.dropped:
        raise InputError("A saved itemset is empty, or has a null for an item or for its count.")
    counts = to_numpy(freq, np.int64)
    with np.errstate(all="ignore"):
        totals = np.full(len(counts), baskets) if baskets else np.rint(counts / support[0].to_numpy(False))
    if not ((counts >= 0) & ((counts <= totals) & (totals < 2**53) | (counts == 0))).all():
        raise InputError("A saved itemset has a negative count, or one above its total of baskets.")
    return counts, np.where(counts > 0, totals, 0).astype(np.int64)


def read_saved(listing: Database, options: RuleOptions, mined: Provenance | None) -> Itemsets:
    if (rows := (mined or {}).get("rows")) not in (None, found := listing.item_counts.totals.sum()):
        raise InputError(
            f"These are {found:,} itemsets, but {rows:,} were mined, and closed sets give wrong rules if "
            f"any is missing. Give them all, with a threshold or {option('min_len')} for the rules. "
            f"Or: {RECOUNT}"
        )
    everything = np.ones(len(listing.item_counts.counts), bool)
    words = build_dictionary(
        listing.item_counts, np.ones_like(listing.item_counts.totals), everything, ~everything
    )
    baskets, is_closed = options.baskets, options.kind == "closed"

    def named(block: Block) -> Baskets:
        return recode(block.baskets, words.ids_of(block.item_counts))._replace(
            weights=_saved_counts(block, baskets)[0]
        )

    def facts(block: Block) -> tuple[Int64s, Int64s, Int64s]:
        """Per group the highest and the negated lowest total, and per item id its count."""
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
            "The supports of these itemsets imply different totals. Name their groups in "
            f"{option('group_by')}, "
            f"or give the total as {option('baskets')}."
        )
    dictionary = words._replace(
        totals=totals, min_counts=np.array(options.min_counts(totals.tolist()), np.int64)
    )
    kept = listing.blocks.map(each(named)).persist("Encoding the itemsets")
    counts = Recounted(partial(_highest_superset, kept, len(words.ids))) if is_closed else None
    runner = listing.runner
    if runner.can_share(kept):
        return from_sets(
            runner, dictionary, check_distinct(concatenate(kept.collect("Indexing"))), item_counts, counts
        )
    return gathered(runner, dictionary, kept, item_counts, counts)


def _highest_superset(closed: Partitions[Baskets], item_count: int, sets: Baskets) -> Int64s:
    """A set's count is that of its closure, the most frequent closed set that holds it."""

    def highest(counts: Iterator[Int64s]) -> Int64s:
        return reduce(np.maximum, counts, np.zeros_like(sets.weights))

    def scan(blocks: Iterator[Baskets]) -> Iterator[Int64s]:
        trie = build_trie(sets, item_count)
        yield highest(count_sets(trie, block, heaviest=True) for block in blocks)

    return closed.map(scan).reduce(highest, "Counting subsets")
