"""Rank products by their place in the graph of rules."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from patmine_dist.engine.arrays import factorize_rows, list_parts, sort_rows, to_arrow, whole
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.runner import each_many
from patmine_dist.errors import InputError, option
from patmine_dist.patterns.baskets import scalar_type
from patmine_dist.patterns.options import Number, as_names, check_choice, exact_number
from patmine_dist.patterns.results import deliver, result_schema, sink_for
from patmine_dist.patterns.tables import as_type, column_names, free
from patmine_dist.rules.association import association_rules
from patmine_dist.rules.link_analysis import hits, pagerank
from patmine_dist.rules.recommendation import arrange_rules

EDGE_WEIGHTS = ("confidence", "support", "freq", "lift", "jaccard", "cosine", "kulczynski")
SCORES = ("hub", "authority", "pagerank")
LINKS = ("out_links", "in_links")
_EXACT = pa.decimal128(38, 18)  # Its sums do not depend on their order.
_HEAVIEST = 1e12
_BATCH_ROWS = 1 << 16


def rank_products(
    data: Any,
    *,
    edge_weight: str = "confidence",
    damping: Number = 0.85,
    by_component: bool = False,
    output: Any = None,
    overwrite: bool = False,
    **keywords: Any,
) -> Any:
    """Score each item of the rules: `hub` (it drives baskets), `authority` (it follows) and `pagerank`.

    `data` is a table of rules, or else what `association_rules` takes, with that call's keywords. A rule's
    `edge_weight` is shared equally by the edges from its antecedent's items to its consequent's.
    Each score adds up to 1 within a group. HITS leaves 0 to all but the strongest component of the graph,
    unless `by_component` gives each component its share of the weight.

    >>> baskets = [["gin", "tonic"], ["rum", "tonic"], ["tonic"], ["tonic"]]
    >>> ranked = rank_products(baskets, min_count=1, min_confidence=0.5)
    >>> ranked.select(["item", "hub", "authority"]).to_pydict()
    {'item': ['gin', 'rum', 'tonic'], 'hub': [0.5, 0.5, 0.0], 'authority': [0.0, 0.0, 1.0]}
    """
    if not 0 <= (follows := float(exact_number("damping", damping))) <= 0.99:
        raise InputError(f"{option('damping')} must be from 0 to 0.99, not {damping}.")
    groups, sink = as_names(keywords.get("group_by")), sink_for(data, output, overwrite)
    with ExitStack() as stack:
        if holds_rules(column_names(data)):
            if unused := sorted(keywords.keys() - {"group_by"}):
                raise InputError(
                    f"{option(unused[0])} is for mining rules, and the input holds rules. "
                    "Filter them instead."
                )
            rules = data
        else:
            check_choice("edge_weight", edge_weight, EDGE_WEIGHTS)
            measures = [] if edge_weight == "freq" else [edge_weight]
            rules = association_rules(data, **keywords | {"measures": measures})
            stack.callback(free, rules)
        rules = arrange_rules(rules, groups, edge_weight)
        edge_schema, schema = _schemas(rules.schema, groups)
        runner = stack.enter_context(rules.runner())
        edges = (
            rules.read(runner)
            .map(each_many(partial(_edges, edge_schema, edge_weight)))
            .reduce(partial(_add_edges, edge_schema), "Linking products")
        )
    return deliver(data, _ranked(edges, schema, follows, by_component), sink)


def holds_rules(columns: list[str]) -> bool:
    return {"antecedent", "consequent"} <= set(columns)


def _schemas(rules: pa.Schema, groups: list[str]) -> tuple[pa.Schema, pa.Schema]:
    """Of the edges, and of the result."""
    item = scalar_type("antecedent", rules.field("antecedent").type.value_type)
    keys = {f"key{n}": scalar_type(name, rules.field(f"key{n}").type) for n, name in enumerate(groups)}
    own = [
        ("item", item),
        *((name, pa.float64()) for name in SCORES),
        *((name, pa.int64()) for name in LINKS),
    ]
    return (
        pa.schema(keys | {"source": item, "target": item, "weight": _EXACT}),
        result_schema(Layout(item, pa.schema(zip(groups, keys.values(), strict=True)), None), own),
    )


def _edges(schema: pa.Schema, measure: str, batch: pa.RecordBatch) -> Iterator[pa.Table]:
    for first in range(0, len(batch), _BATCH_ROWS):
        rules = batch.slice(first, _BATCH_ROWS)
        (lefts, sources), (rights, targets) = list_parts(rules["antecedent"]), list_parts(rules["consequent"])
        pairs, weights = np.diff(lefts) * np.diff(rights), rules["score"].to_numpy(False).astype(float)
        if not pairs.all() or sources.null_count or targets.null_count:
            raise InputError("A rule has an empty side, or a null for an item.")
        if len(wrong := weights[~((weights >= 0) & (weights <= _HEAVIEST))]):
            raise InputError(f"Edges weigh from 0 to 10^12, but a rule has {wrong[0]} as its {measure!r}.")
        rows = np.repeat(np.arange(len(rules)), pairs)
        left, right = np.divmod(np.arange(len(rows)) - (pairs.cumsum() - pairs)[rows], np.diff(rights)[rows])
        columns = [
            *(rules[name].take(rows) for name in schema.names[:-3]),
            sources.take(lefts[rows] + left),
            as_type("consequent", targets, schema.field("target").type).take(rights[rows] + right),
            to_arrow(weights / pairs).cast(_EXACT).take(rows),
        ]
        yield pa.table(columns, schema.names).cast(schema)


def _add_edges(schema: pa.Schema, parts: Iterable[pa.Table]) -> pa.Table:
    """One row for each edge. Waiting rows are added up whenever they outnumber those already done."""

    def added(edges: pa.Table) -> pa.Table:
        sums = edges.group_by(schema.names[:-1], use_threads=False).aggregate([("weight", "sum")])
        return sums.rename_columns({"weight_sum": "weight"}).select(schema.names).cast(schema)

    edges, done = schema.empty_table(), 0
    for part in parts:
        edges = pa.concat_tables([edges, part])
        if len(edges) > 2 * done:
            done = len(edges := added(edges))
    return added(edges)


def _ranked(edges: pa.Table, schema: pa.Schema, damping: float, by_component: bool) -> pa.Table:
    edges = edges.filter(pc.greater(edges["weight"], pa.scalar(0, _EXACT)))
    if not len(edges):
        return schema.empty_table()
    *keys, sources, targets, weights = map(whole, edges.columns)
    ends = [*(pa.concat_arrays([key, key]) for key in keys), pa.concat_arrays([sources, targets])]
    codes, nodes, count = factorize_rows(ends, 2 * len(edges))
    order = sort_rows(nodes)  # Nodes in a fixed order make the arithmetic repeatable.
    nodes, (rows, columns) = [node.take(order) for node in nodes], np.argsort(order)[codes].reshape(2, -1)
    links = sparse.csr_array((weights.cast(pa.float64()).to_numpy(), (rows, columns)), (count, count))
    links.sort_indices()

    groups, scores = factorize_rows(nodes[:-1], count)[0], np.zeros((len(SCORES), count))
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    for own in map(slice, starts, [*starts[1:], count]):
        graph = links[own, own].tocoo()
        scores[:, own] = *hits(graph, by_component), pagerank(graph, damping)
    scores = scores.round(12)  # So that equal products tie.
    degrees = (np.bincount(side, minlength=count) for side in (rows, columns))
    ranked = pa.table([*nodes, *scores, *degrees], schema=schema)
    return ranked.take(np.lexsort((-scores[0], groups)))
