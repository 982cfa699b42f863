"""FIMI `.dat` files: one basket of whole numbers per line. Blank lines are not baskets."""

from __future__ import annotations

import gzip
import re
import zlib
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.errors import InputError
from patmine_dist.formats.listing import Listing
from patmine_dist.formats.selection import Selection

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

LINE_COLUMN = "line"
_LARGEST_ITEM = str(2**63 - 1)
_TOO_LARGE = "|".join(
    [r"[1-9][0-9]{19}"]
    + [
        f"{_LARGEST_ITEM[:place]}[{int(digit) + 1}-9][0-9]{{{18 - place}}}"
        for place, digit in enumerate(_LARGEST_ITEM)
        if digit != "9"
    ]
)
# Matches in a malformed line, in Arrow, in Java and in Python alike.
_FAULT = rf"[^0-9 \t]|{_TOO_LARGE}"


def column_names(listing: Listing, spark: SparkSession | None) -> list[str]:
    return ["items", LINE_COLUMN]


def read(listing: Listing, selection: Selection) -> pa.Table:
    _needed_columns(listing, selection)
    return selection.of_table(pa.concat_tables(_read_file(path) for path in listing.paths))


def read_on_spark(spark: SparkSession, listing: Listing, selection: Selection) -> DataFrame:
    from pyspark.sql import Window
    from pyspark.sql import functions as sql

    needed = _needed_columns(listing, selection)
    lines = spark.read.text(listing.spark_paths).select(
        "value",
        sql.col("_metadata.file_path").alias("path"),
        sql.col("_metadata.file_block_start").alias("block"),
    )
    # Numbering costs a sort, so it is done only for a message or for the `line` column.
    in_file_order = Window.partitionBy("path").orderBy("block", "position")
    numbered = lines.withColumn("position", sql.monotonically_increasing_id()).withColumn(
        LINE_COLUMN, sql.row_number().over(in_file_order).cast("long")
    )
    malformed = sql.col("value").rlike(r"[^0-9 \t]|[0-9]{19}") & sql.col("value").rlike(_FAULT)
    if not lines.where(malformed).isEmpty():
        first = numbered.where(malformed).orderBy("path", LINE_COLUMN).head(1)[0]
        raise _malformed(unquote(first.path), first[LINE_COLUMN], first.value)
    items = sql.regexp_extract_all("value", sql.lit("[0-9]+"), 0).cast("array<long>")
    baskets = (numbered if LINE_COLUMN in needed else lines).where(sql.col("value").rlike("[0-9]"))
    return selection.of_frame(baskets.withColumn("items", items).select(needed))


def _needed_columns(listing: Listing, selection: Selection) -> list[str]:
    needed = selection.needed_from(["items", LINE_COLUMN])
    if LINE_COLUMN in needed and len(listing.paths) > 1:
        raise InputError("Line numbers name baskets only within one .dat file. Join the files first.")
    return needed


def _read_file(path: str) -> pa.Table:
    opener = gzip.open if path.lower().endswith(".gz") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    first_fault = pc.index(pc.match_substring_regex(lines, _FAULT), True).as_py()
    if first_fault >= 0:
        raise _malformed(path, first_fault + 1, lines[first_fault].as_py())
    lines = pc.ascii_trim_whitespace(lines)
    filled = np.flatnonzero(pc.binary_length(lines))
    items = pc.ascii_split_whitespace(lines.take(filled)).cast(pa.list_(pa.int64()))
    return pa.table({"items": items, LINE_COLUMN: filled + 1})


def _malformed(path: str, number: int, line: str) -> InputError:
    word = next(word for word in re.split("[ \t]", line) if re.search(_FAULT, word))
    return InputError(
        f"{path}, line {number}: {word[:40]!r} is not an item. "
        "A .dat file is UTF-8 text with whole numbers from 0 to 2^63 - 1, separated by spaces or tabs."
    )
