"""Every feature through every interface, on a small and a large input, at thresholds that nothing was
tuned to.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import classes
import duckdb
import on_spark
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import workloads
from measuring import Table, check_equal, timed
from processes import PROGRAMS, submission, watched

import patmine_dist as patmine


class Feature(NamedTuple):
    command: str
    call: str
    small: Callable[[], pa.Table]
    large: Callable[[], pa.Table]
    keywords: dict[str, Any]
    large_keywords: dict[str, Any] = {}  # noqa: RUF012


def _public(name: str, *columns: str, copies: int = 1, **options: Any) -> Callable[[], pa.Table]:
    return lambda: pa.concat_tables(
        [patmine.read_table(workloads.public_file(name), columns, **options)] * copies
    )


def _both(name: str, *columns: str, copies: int) -> tuple[Any, Any]:
    return _public(name, *columns), _public(name, *columns, copies=copies)


def _stream(copies: int) -> pa.Table:
    one = _public("events/sepsis_hours.csv", "time", "item", types={"time": "integer"})()
    return pa.concat_tables(one.set_column(0, "time", pc.add(one["time"], 20_000 * n)) for n in range(copies))


def _by(key: str, copies: int) -> pa.Table:
    """Baskets of product categories, with their store or household."""
    table = duckdb.sql(
        f"""select any_value({key}) as owner, list(distinct product_category) as items
        from read_parquet(?) join read_parquet(?) using (product_id)
        where product_category is not null group by basket_id order by basket_id""",
        params=[workloads.journey_file("transactions"), workloads.journey_file("products")],
    ).to_arrow_table()
    return pa.concat_tables([table] * copies)


_BASKETS = partial(workloads.baskets, "retail"), partial(workloads.baskets, "types x20")
_CLICKS = _both("sequences/kosarak25k.spmf", "sequence", copies=40)
FEATURES = [
    Feature("itemsets", "frequent_itemsets", *_BASKETS, {"min_support": 0.0011}),
    Feature("rules", "association_rules", *_BASKETS, {"min_support": 0.0011, "min_confidence": 0.3}),
    Feature("rank", "rank_products", *_BASKETS, {"min_support": 0.0011, "max_len": 2}),
    Feature("sequences", "frequent_sequences", *_CLICKS, {"min_support": 0.003}),
    Feature("sequence-rules", "sequential_rules", *_CLICKS, {"min_support": 0.003, "max_gap": 3}),
    Feature(
        "episodes",
        "frequent_episodes",
        partial(_stream, 1),
        partial(_stream, 60),
        {"window": 9, "min_support": 0.05},
    ),
    Feature(
        "motifs",
        "maximal_motifs",
        _public("strings/hemoglobin_beta.faa", "sequence"),
        _public("strings/lambda_virus.fa", "sequence"),
        {"min_count": 3, "max_span": 13},
        {"min_count": 70},
    ),
    Feature(
        "trees",
        "frequent_subtrees",
        *_both("trees/cslog1.sexp", "labels", "parents", copies=60),
        {"min_support": 0.003},
    ),
    Feature(
        "graphs",
        "frequent_subgraphs",
        _public("graphs/Chemical_340.gspan", "vertices", "edges"),
        _public("graphs/NCI1_balanced.gspan", "vertices", "edges", copies=8),
        {"min_support": 0.13},
    ),
    Feature(
        "shapes",
        "maximal_shapes",
        *_both("graphs/nci_first_200_2d.sdf", "vertices", "edges", "x", "y", copies=10),
        {"min_support": 0.3},
    ),
    Feature(
        "discriminate",
        "discriminative_patterns",
        classes.mushroom,
        lambda: pa.concat_tables([classes.mushroom()] * 60),
        {"label_col": "y", "top_k": 300},
    ),
    Feature(
        "segments",
        "find_segments",
        partial(_by, "store_id", 1),
        partial(_by, "household_id", 8),
        {"group_by": "owner"},
    ),
]


def _rows_in(folder: Any) -> int:
    return sum(pq.read_metadata(part).num_rows for part in Path(folder).glob("*.parquet"))


def _measure(feature: Feature, is_large: bool, folder: Path) -> dict[str, Any]:
    data = feature.large() if is_large else feature.small()
    keywords = feature.keywords | (feature.large_keywords if is_large else {})
    pq.write_to_dataset(
        data,
        folder / "in",
        max_rows_per_file=-(-len(data) // 2),
        row_group_size=min(-(-len(data) // 2), 1 << 18),
    )

    def mine(data: Any) -> Any:
        result = getattr(patmine, feature.call)(data, **keywords)
        return getattr(result, "members", result)

    def mine_on_spark() -> str:
        if feature.command == "segments":  # It gives several tables, and so takes no output.
            return on_spark.write(mine(patmine.scan_table(folder / "in", on_spark.session())))
        return on_spark.mine_files(getattr(patmine, feature.call), str(folder / "in"), **keywords)

    in_process, result = timed(partial(mine, data), patience=1 if is_large else 60)
    warm, written = timed(mine_on_spark, patience=0.01 if is_large else 60)
    flags = [part for name, value in keywords.items() for part in (f"--{name.replace('_', '-')}", value)]
    arguments = [folder / "in", *flags, "--overwrite", "-o", folder / "out"]
    command, peak, *_ = watched([PROGRAMS / "patmine", feature.command, *arguments])
    check_equal(feature.command, len(result), _rows_in(written), _rows_in(folder / "out"))
    cells = {
        "Records": len(data),
        "Rows": len(result),
        "In process": in_process,
        "On Spark": warm,
        "Command": command,
    }
    first: Any = (
        ""
        if is_large
        else watched([PROGRAMS / "patmine", feature.command, *arguments], PATMINE_CACHE=str(folder))[0]
    )
    submitted: Any = watched(submission(feature.command, *arguments))[0] if is_large else ""
    check_equal(feature.command, len(result), _rows_in(folder / "out"))
    return cells | {"Its MB": peak, "First run": first, "spark-submit": submitted}


def each_feature(table: Table) -> None:
    for feature in FEATURES:
        for size in ("small", "large"):
            if table.wants(case := f"{feature.command}, {size}"):
                with tempfile.TemporaryDirectory() as folder:
                    table.add(case, _measure(feature, size == "large", Path(folder)))
