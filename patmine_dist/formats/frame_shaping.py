"""Shape a DataFrame: in Spark SQL what it does the same way, and the rest with our code, in tasks."""

from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from patmine_dist.engine.spark.frames import FrameSource, from_frame, schema_of
from patmine_dist.engine.spark.session import quoted
from patmine_dist.engine.tables import LazyTable
from patmine_dist.formats.names import require
from patmine_dist.formats.shaping import Shaping
from patmine_dist.formats.values.conversion import cast_on_spark, is_already, is_zoned, needs_no_parsing


def shaped_frame(frame: DataFrame, shaping: Shaping, location: str) -> DataFrame:
    frame, rest = _in_sql(frame, shaping)
    return rest.table(from_frame(frame), location).to_frame() if rest else frame


def shaped_table(frame: DataFrame, shaping: Shaping, location: str) -> LazyTable:
    frame, rest = _in_sql(frame, shaping)
    return rest.table(from_frame(frame), location) if rest else from_frame(frame)


def _in_sql(frame: DataFrame, shaping: Shaping) -> tuple[DataFrame, Shaping | None]:
    """Also give what is left to do, if anything is."""
    frame = frame.select(*map(quoted, shaping.needed_from(frame.columns)))
    names = frame.columns
    kinds = shaping.kinds(names)
    kept = [require(name, names) for name in shaping.stored_columns]
    tested = [name for name, _ in shaping.where.uses(names)]
    late = []
    for field in schema_of(frame.select(*map(quoted, dict.fromkeys([*kinds, *tested])))):
        is_only_tested = field.name not in kept and not shaping.makes_items
        kind = kinds.get(field.name)
        if is_zoned(field.type) and (kind == "time" or (kind is None and is_only_tested)):
            kind = "timestamp"
        if kind and (is_already(field.type, kind) or needs_no_parsing(field.type, kind)):
            column = sql.col(quoted(field.name))
            frame = frame.withColumn(
                field.name, cast_on_spark(column, field.type, kind, shaping.options.time_zone)
            )
        elif kind or is_zoned(field.type):
            late.append(field.name)
    early, rest = shaping.where.split(names, late)
    frame = FrameSource(early.of_frame(frame)).to_frame(names)
    if late or shaping.makes_items:
        return frame, replace(shaping, where=rest)
    return frame.select(*map(quoted, kept)).toDF(*shaping.columns), None
