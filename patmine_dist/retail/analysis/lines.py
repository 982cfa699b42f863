"""Read the two windows' lines, and make receipts of them, in Spark SQL. Every line gets a fate."""

import datetime as dt
from dataclasses import replace
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import FractionalType

from patmine_dist.engine.spark.session import quoted
from patmine_dist.formats.scan import Scan
from patmine_dist.retail.config import Config, Input, Products, Reading

UNKNOWN_STORE = "(no store)"
USED = "used"
_LINE_FATES = {
    "no date": "age is null",
    "no basket id": "not has_key",
    "no item": "item is null",
    "excluded item": "is_excluded",
    "no quantity": "quantity is null",
}
_RETURNED = "returned"


def source_of(table: Input | Products) -> Scan:
    reading = table.model_dump(include=set(Reading.model_fields), exclude_none=True)
    source = Scan(table.path or table.table or "", table.format if table.path else "table", **reading)
    if isinstance(table, Products):
        return source
    return source.with_types(
        {name: "number" for name in (table.quantity, table.revenue) if name} | {table.date: "date"}
    )


def window_lines(spark: SparkSession, config: Config, as_of: dt.date) -> DataFrame:
    """The lines of this window and the one before it, and those without a date."""
    given, first = config.input, as_of - dt.timedelta(2 * config.window.days - 1)
    names, day = (
        [*given.basket, given.item, given.date, given.quantity, given.revenue, given.store, given.customer],
        quoted(given.date),
    )
    source = replace(
        source_of(given), where=f"{day} BETWEEN DATE '{first}' AND DATE '{as_of}' OR {day} IS NULL"
    )
    return source.on(spark).to_frame(list(dict.fromkeys(filter(None, names))))


def as_text(table: DataFrame, name: str) -> Column:
    """An identifier as text. Blank is null, and 7.0 is 7, as pandas stores whole numbers beside nulls."""
    text = sql.col(quoted(name)).cast("string")
    if isinstance(table.schema[name].dataType, FractionalType):
        column = quoted(name)
        text = sql.expr(
            f"case when isnan({column}) then null when {column} % 1 = 0 then string(try_cast({column} "
            f"as decimal(38))) else string({column}) end"
        )
    return sql.when(sql.trim(text) != "", text)


def receipts_of(lines: DataFrame, config: Config, as_of: dt.date) -> DataFrame:
    """One row for each receipt: `store`, `age`, `ages`, `items`, their `sales`, `fates`, and any `customer`.

    `ages` are the days since its lines, and it counts on its first day within a window.
    `fates` is a map of line counts. Of several customers on one receipt, the least is taken.
    """
    given, keys = config.input, [f"key{place}" for place in range(len(config.input.basket))]

    def number(name: str | None, default: int) -> Column:
        return sql.nanvl(sql.col(quoted(name)).cast("double"), sql.lit(None)) if name else sql.lit(default)

    item = as_text(lines, given.item)
    receipt_names = [name for name in given.basket if name not in (given.store, given.date)] or given.basket
    has_key = reduce(and_, (as_text(lines, name).isNotNull() for name in receipt_names))
    lines = lines.select(
        *(sql.col(quoted(name)).alias(key) for key, name in zip(keys, given.basket, strict=True)),
        (
            sql.coalesce(as_text(lines, given.store), sql.lit(UNKNOWN_STORE)) if given.store else sql.lit("")
        ).alias("store"),
        sql.datediff(sql.lit(as_of), sql.col(quoted(given.date))).alias("age"),
        *([as_text(lines, given.customer).alias("customer")] if given.customer else []),
        has_key.alias("has_key"),
        item.alias("item"),
        item.isin([str(name) for name in given.exclude]).alias("is_excluded"),
        number(given.quantity, 1).alias("quantity"),
        sql.coalesce(number(given.revenue, 0), sql.lit(0.0)).alias("sales"),
    )
    fate = " ".join(f"when {test} then '{name}'" for name, test in _LINE_FATES.items())
    lines = lines.selectExpr("*", f"case {fate} end as fate", f"age >= {config.window.days} as is_previous")

    receipt, customer = (
        ["store", "is_previous", *keys],
        {"customer": "min(customer)"} if given.customer else {},
    )
    netted = _gather(
        lines.repartition(*receipt),
        [*receipt, "item", "fate"],
        ages="collect_set(age)",
        lines="count(1)",
        **customer,
        quantity="sum(quantity)",
        sales="sum(sales)",
    )
    # Weighed goods that were returned leave a rounding error, not a purchase.
    netted = netted.withColumn(
        "fate", sql.expr(f"coalesce(fate, if(quantity > 1e-9, '{USED}', '{_RETURNED}'))")
    )
    fates, is_used = [*_LINE_FATES, _RETURNED, USED], f"fate = '{USED}'"
    receipts = _gather(
        netted,
        receipt,
        ages="array_distinct(flatten(collect_list(ages)))",
        **customer,
        bought=f"collect_list(if({is_used}, struct(item, sales), null))",
        quantity=f"sum(if({is_used}, quantity, 0))",
        **{f"fate{place}": f"sum(if(fate = '{name}', lines, 0))" for place, name in enumerate(fates)},
    )
    limits = {"size(bought)": given.max_basket_items, "quantity": given.max_basket_quantity}
    is_bulk = " or ".join(f"{measure} > {limit}" for measure, limit in limits.items() if limit) or "false"
    names = [*(f"'{name}'" for name in fates[:-1]), f"if({is_bulk}, 'bulk order', '{USED}')"]
    return receipts.withColumn(
        "fates", sql.expr(f"map({', '.join(f'{name}, fate{place}' for place, name in enumerate(names))})")
    ).selectExpr(
        "store",
        "array_max(ages) as age",
        "ages",
        *customer,
        f"if({is_bulk}, array(), bought.item) as items",
        f"if({is_bulk}, array(), bought.sales) as sales",
        "fates",
    )


def _gather(table: DataFrame, keys: list[str], **formulas: str) -> DataFrame:
    return table.groupBy(*keys).agg(*(sql.expr(formula).alias(name) for name, formula in formulas.items()))
