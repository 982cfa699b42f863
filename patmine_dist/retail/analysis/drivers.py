"""The products that drive baskets, and those that follow, in every store and at every level."""

import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import factorize_rows, places_in_runs, whole
from patmine_dist.progress import current_watcher
from patmine_dist.retail.analysis.tabulating import table
from patmine_dist.retail.config import Drivers
from patmine_dist.rules.product_rank import rank_products

_SCOPE = ["level", "store"]


def drivers(settings: Drivers, rules: pa.Table) -> pa.Table:
    """An edge weighs the confidence beyond the expected one, or best sellers would follow everything."""
    current_watcher().begin("Ranking products")
    pairs = rules.filter(
        pc.field("significant")
        & (pc.field("adjusted_lift_low") >= settings.min_adjusted_lift)
        & (pc.list_value_length(pc.field("antecedent")) == 1)
    )
    freq, expected, first = (pairs[name].to_numpy() for name in ("freq", "expected", "antecedent_freq"))
    excess = ((freq - expected) / first).clip(0).round(9)
    ranked = rank_products(
        pairs.select([*_SCOPE, "antecedent", "consequent"]).append_column("excess", [excess]),
        group_by=_SCOPE,
        edge_weight="excess",
        damping=settings.damping,
        by_component=True,
    )
    columns = dict(zip(ranked.column_names, map(whole, ranked.columns), strict=True))
    scopes = factorize_rows([columns[name] for name in _SCOPE], len(ranked))[0]
    return table("drivers", columns | {"rank": places_in_runs(scopes) + 1})
