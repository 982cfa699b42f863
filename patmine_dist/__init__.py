"""Exact frequent-pattern mining, on Spark or in this process."""

import importlib
from typing import TYPE_CHECKING, Any

from patmine_dist.errors import InputError, TooManyPatternsError

if TYPE_CHECKING:
    from patmine_dist.formats.reading import read_table, scan_table, to_baskets
    from patmine_dist.formats.writing.pictures import plot_patterns
    from patmine_dist.ml.segments.finding import find_segments as find_segments
    from patmine_dist.patterns.classes.discriminative import discriminative_patterns
    from patmine_dist.patterns.episodes import count_episodes, frequent_episodes, stream_episodes
    from patmine_dist.patterns.graphs.forms import to_networkx
    from patmine_dist.patterns.graphs.mining import count_subgraphs, frequent_subgraphs, stream_subgraphs
    from patmine_dist.patterns.itemsets.explain import explain_itemsets
    from patmine_dist.patterns.itemsets.mining import count_itemsets, frequent_itemsets, stream_itemsets
    from patmine_dist.patterns.itemsets.recount import recount_itemsets
    from patmine_dist.patterns.motifs import count_motifs, maximal_motifs, stream_motifs
    from patmine_dist.patterns.sequences import count_sequences, frequent_sequences, stream_sequences
    from patmine_dist.patterns.shapes.mining import count_shapes, maximal_shapes, stream_shapes
    from patmine_dist.patterns.trees.mining import count_subtrees, frequent_subtrees, stream_subtrees
    from patmine_dist.patterns.trees.text import tree_to_networkx
    from patmine_dist.rules.association import association_rules, stream_rules
    from patmine_dist.rules.product_rank import rank_products as rank_products
    from patmine_dist.rules.recommendation import recommend, stream_recommendations
    from patmine_dist.rules.sequential import sequential_rules, stream_sequential_rules

# Without the calls that need an extra to load, so that `import *` and `help` work in a plain install.
__all__ = [
    "InputError",
    "TooManyPatternsError",
    "association_rules",
    "count_episodes",
    "count_itemsets",
    "count_motifs",
    "count_sequences",
    "count_shapes",
    "count_subgraphs",
    "count_subtrees",
    "discriminative_patterns",
    "explain_itemsets",
    "frequent_episodes",
    "frequent_itemsets",
    "frequent_sequences",
    "frequent_subgraphs",
    "frequent_subtrees",
    "maximal_motifs",
    "maximal_shapes",
    "plot_patterns",
    "read_table",
    "recommend",
    "recount_itemsets",
    "scan_table",
    "sequential_rules",
    "stream_episodes",
    "stream_itemsets",
    "stream_motifs",
    "stream_recommendations",
    "stream_rules",
    "stream_sequences",
    "stream_sequential_rules",
    "stream_shapes",
    "stream_subgraphs",
    "stream_subtrees",
    "to_baskets",
    "to_networkx",
    "tree_to_networkx",
]

# Loaded on first use, so that `patmine --help` and a wrong option do not wait for Numba.
_HOMES = {
    "explain_itemsets": "patterns.itemsets.explain",
    "discriminative_patterns": "patterns.classes.discriminative",
    "plot_patterns": "formats.writing.pictures",
    "read_table": "formats.reading",
    "scan_table": "formats.reading",
    "count_subtrees": "patterns.trees.mining",
    "frequent_subtrees": "patterns.trees.mining",
    "stream_subtrees": "patterns.trees.mining",
    "tree_to_networkx": "patterns.trees.text",
    "to_baskets": "formats.reading",
    "association_rules": "rules.association",
    "stream_rules": "rules.association",
    "sequential_rules": "rules.sequential",
    "stream_sequential_rules": "rules.sequential",
    "rank_products": "rules.product_rank",
    "find_segments": "ml.segments.finding",
    "recommend": "rules.recommendation",
    "stream_recommendations": "rules.recommendation",
    "count_episodes": "patterns.episodes",
    "frequent_episodes": "patterns.episodes",
    "stream_episodes": "patterns.episodes",
    "count_motifs": "patterns.motifs",
    "maximal_motifs": "patterns.motifs",
    "stream_motifs": "patterns.motifs",
    "count_subgraphs": "patterns.graphs.mining",
    "frequent_subgraphs": "patterns.graphs.mining",
    "stream_subgraphs": "patterns.graphs.mining",
    "count_shapes": "patterns.shapes.mining",
    "maximal_shapes": "patterns.shapes.mining",
    "stream_shapes": "patterns.shapes.mining",
    "to_networkx": "patterns.graphs.forms",
    "count_itemsets": "patterns.itemsets.mining",
    "frequent_itemsets": "patterns.itemsets.mining",
    "recount_itemsets": "patterns.itemsets.recount",
    "stream_itemsets": "patterns.itemsets.mining",
    "count_sequences": "patterns.sequences",
    "frequent_sequences": "patterns.sequences",
    "stream_sequences": "patterns.sequences",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list({*globals(), *__all__})
