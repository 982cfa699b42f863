"""Pattern growth through projected transaction tables (PROPAD), in Spark SQL alone.

It stands beside the pipeline, for clusters that cannot run Python workers. All prefixes of one
length grow together, so the number of queries follows the longest pattern.
"""

from collections import Counter
from collections.abc import Callable
from functools import reduce
from math import comb

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from patmine_dist.engine.item_counts import check_weights, report_dropped
from patmine_dist.engine.listing import too_many_patterns
from patmine_dist.engine.spark.frames import checkpoint, marked
from patmine_dist.engine.spark.runner import named_jobs
from patmine_dist.engine.spark.session import is_connect, quoted
from patmine_dist.patterns.options import BasketColumns, ItemsetOptions


class SqlMiner:
    """A projected table has a row `(scope, prefix, rest, weight)` for each distinct remainder of a basket.

    `scope` holds the group's keys, its total and its threshold.
    """

    def __init__(
        self, table: DataFrame, options: ItemsetOptions, required: pa.Array, excluded: pa.Array
    ) -> None:
        self.records, self.options = _baskets(table, options), options
        self.keys = [f"key{place}" for place in range(len(options.group_columns))]
        self.required, self.excluded = required.to_pylist(), excluded.to_pylist()
        self.held: list[DataFrame] = []

    def itemsets(self, schema: pa.Schema) -> DataFrame:
        columns = ["scope.keys." + key for key in self.keys] + [
            "sort_array(items)",
            "freq",
            "freq / scope.total",
        ]
        return self._run(
            self.options.max_patterns,
            lambda found: marked(found.selectExpr(*columns).toDF(*schema.names), schema),
        )

    def sizes(self, names: list[str]) -> DataFrame:
        def count(found: DataFrame) -> DataFrame:
            shapes = found.selectExpr(*("scope.keys." + key for key in self.keys), "size(items) as size")
            return shapes.groupBy(*self.keys, "size").agg(sql.expr("string(count(1))")).toDF(*names)

        return self._run(ItemsetOptions.max_patterns, count)

    def _run(self, limit: int, shape: Callable[[DataFrame], DataFrame]) -> DataFrame:
        try:
            found = shape(self._grow(limit).where(sql.size("items") >= self.options.min_len))
            with named_jobs(found.sparkSession, "Listing the result"):
                return checkpoint(found)
        finally:
            for table in self.held:
                table.unpersist()

    def _hold(self, table: DataFrame) -> DataFrame:
        # Without a checkpoint, the plan would double with each level.
        self.held.append(
            checkpoint(table) if is_connect(table.sparkSession) else table.localCheckpoint(False)
        )
        return self.held[-1]

    def _grow(self, limit: int) -> DataFrame:
        projected, size, total = self._first_projection(), len(self.required), 0
        own = projected.groupBy("scope", sql.col("prefix").alias("items")).agg(
            sql.sum("weight").alias("freq")
        )
        levels = [own.where(f"freq >= scope.min_count and {0 < size <= (self.options.max_len or size)}")]
        while size < (self.options.max_len or size + 1):
            size += 1
            with named_jobs(projected.sparkSession, f"Growing itemsets of {size} items"):
                projected = self._hold(projected.withColumn("row", sql.monotonically_increasing_id()))
                self._refuse_if_hopeless(projected, size - 1, limit)
                lines = projected.selectExpr("row", "scope", "prefix", "weight", "explode(rest) as item")
                counts = lines.groupBy("scope", "prefix", "item").agg(sql.sum("weight").alias("freq"))
                frequent = self._hold(counts.where("freq >= scope.min_count"))
                found = frequent.count()
            total += found * (size >= self.options.min_len)
            if total > limit:
                raise too_many_patterns(limit)
            if not found:
                break
            levels.append(frequent.selectExpr("scope", "concat(prefix, array(item)) as items", "freq"))
            projected = _project(lines.join(frequent, ["scope", "prefix", "item"]))
        result = reduce(lambda left, right: left.union(right), levels)
        if self.required and result.where(sql.size("items") >= self.options.min_len).count() > limit:
            raise too_many_patterns(limit)
        return result

    def _refuse_if_hopeless(self, projected: DataFrame, size: int, limit: int) -> None:
        """Every subset of a row that is frequent by itself is frequent."""
        longest = (
            projected.where("weight >= scope.min_count").selectExpr("max(size(rest))").collect()[0][0] or 0
        )
        total, most = 0, min(longest, (self.options.max_len or size + longest) - size)
        for added in range(max(self.options.min_len - size, 1), most + 1):
            total += comb(longest, added)
            if total > limit:
                raise too_many_patterns(limit)

    def _first_projection(self) -> DataFrame:
        columns = self.records.columns
        baskets = self.records.select(
            sql.struct(sql.lit(0).alias("all"), *self.keys).alias("keys"),
            "items",
            sql.expr("lines" if "lines" in columns else "1L").alias("lines"),
            sql.expr("bigint(weight)" if "weight" in columns else "1L").alias("weight"),
            sql.expr(
                "null_items" if "null_items" in columns else "size(filter(items, i -> i is null))"
            ).alias("nulls"),
        )
        with named_jobs(baskets.sparkSession, "Reading the input"):
            baskets = self._hold(baskets)
            missing = baskets.where("items is null").selectExpr("sum(lines)").collect()[0][0] or 0
            baskets = baskets.where("items is not null")
            formulas = ["sum(nulls)", "min(coalesce(weight, -1))", "sum(double(weight))"]
            null_items, lightest, weight = baskets.selectExpr(*formulas).collect()[0]
            check_weights(lightest or 0, weight or 0)
            report_dropped(
                Counter(
                    {
                        "lines without a key" if "lines" in columns else "null baskets": missing,
                        "null items": null_items or 0,
                    }
                )
            )
            totals = baskets.groupBy("keys").agg(sql.sum("weight").alias("total"))
            distinct = [
                0,
                *(total for (total,) in totals.select("total").where("total > 0").distinct().collect()),
            ]

        pairs = zip(distinct, self.options.min_counts(distinct), strict=True)
        min_counts = sql.create_map(*(sql.lit(number).cast("long") for pair in pairs for number in pair))
        scopes = totals.select(
            "keys",
            sql.struct("keys", "total", min_counts[sql.col("total")].alias("min_count")).alias("scope"),
        )
        required, items = self._literal(self.required), sql.expr("filter(items, i -> i is not null)")
        rest = sql.sort_array(sql.array_except(items, sql.concat(required, self._literal(self.excluded))))
        holders = baskets.where(sql.size(sql.array_except(required, "items")) == 0).join(scopes, "keys")
        return _merge(holders.select("scope", required.alias("prefix"), rest.alias("rest"), "weight"))

    def _literal(self, items: list[object]) -> Column:
        element = self.records.schema["items"].dataType.elementType  # type: ignore[attr-defined]
        return sql.slice(sql.array(*(sql.lit(item).cast(element) for item in [None, *items])), 2, len(items))


def _baskets(table: DataFrame, columns: BasketColumns) -> DataFrame:
    """A row for each basket, with the columns `items`, `key0`, `key1`, ... and perhaps `weight`."""
    named = {f"key{place}": name for place, name in enumerate(columns.group_columns)}
    named |= {f"id{place}": name for place, name in enumerate(columns.basket_columns)}
    values = {"items": columns.item_col or columns.items_col} | (
        {"weight": columns.weight_col} if columns.weight_col else {}
    )
    table = table.select(*(sql.col(quoted(source)).alias(name) for name, source in (named | values).items()))
    if columns.item_col is None:
        return table
    has_key = " and ".join(
        f"id{columns.basket_columns.index(name)} is not null" for name in columns.receipt_columns
    )
    gathered = {
        "items": f"if({has_key}, collect_list(items), null)",
        "null_items": "count_if(items is null)",
        "lines": "count(1)",
    }
    if columns.weight_col:
        gathered["weight"] = "if(min(weight) = max(weight) and count(weight) = count(1), min(weight), null)"
    return table.groupBy(*named).agg(*(sql.expr(formula).alias(name) for name, formula in gathered.items()))


def _project(lines: DataFrame) -> DataFrame:
    """Extend the prefix by each frequent item of a row, rarest first, and keep what follows that item."""
    rows = lines.groupBy("row", "scope", "prefix", "weight").agg(
        sql.expr("sort_array(collect_list(struct(freq, item))).item as rest")
    )
    extended = rows.selectExpr("*", "posexplode(slice(rest, 1, size(rest) - 1)) as (place, item)").selectExpr(
        "scope",
        "concat(prefix, array(item)) as prefix",
        "slice(rest, place + 2, size(rest)) as rest",
        "weight",
    )
    return _merge(extended)


def _merge(projected: DataFrame) -> DataFrame:
    return projected.groupBy("scope", "prefix", "rest").agg(sql.sum("weight").alias("weight"))
