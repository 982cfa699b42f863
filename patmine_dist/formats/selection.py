"""Choose columns and rows, with one meaning in DuckDB and in Spark SQL."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from patmine_dist.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection, DuckDBPyRelation
    from pyspark.sql import DataFrame

# Others differ between the two engines, often silently: `dayofweek` starts at 0 in one and 1 in the other.
FUNCTIONS = ("abs", "coalesce", "day", "hour", "length", "lower", "month", "quarter", "trim", "upper", "year")
_KEYWORDS = ("and", "between", "case", "else", "in", "like", "not", "or", "then", "when")
_TOKEN = re.compile(
    r"""'(?P<text>(?:[^']|'')*)'
      | "(?P<quoted>(?:[^"]|"")*)"
      | `(?P<ticked>[^`]*)`
      | (?P<word>[^\W\d]\w*)(?P<call>\s*\()?
      | (?P<foreign>::|//|[\[\]^~;])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Selection:
    columns: Sequence[str]
    where: str | None = None

    def __post_init__(self) -> None:
        for token in _TOKEN.finditer(self.where or ""):
            if token["foreign"] or (token["call"] and token["word"].lower() not in FUNCTIONS + _KEYWORDS):
                raise InputError(
                    f"--where does not support {token['foreign'] or token['word']!r}. It takes comparisons, "
                    f"AND, OR, NOT, IN, BETWEEN, LIKE, IS NULL and the functions {', '.join(FUNCTIONS)}."
                )

    def needed_from(self, available: Sequence[str]) -> list[str]:
        """List the columns to read: the selected ones and those that the predicate names."""
        for column in self.columns:
            if column not in available:
                raise InputError(f"The input has no column {column!r}. Its columns: {', '.join(available)}.")
        named = {(_name(token) or token["word"] or "").lower() for token in _TOKEN.finditer(self.where or "")}
        return [column for column in available if column in self.columns or column.lower() in named]

    def of_relation(self, relation: DuckDBPyRelation) -> DuckDBPyRelation:
        import duckdb

        if self.where:
            try:
                relation = relation.filter(_TOKEN.sub(_for_duckdb, self.where))
            except duckdb.Error as error:
                raise self.bad_predicate(error) from error
        return relation.project(", ".join(map(duckdb_name, self.columns)))

    def of_table(self, table: pa.Table) -> pa.Table:
        if not self.where:
            return table.select(self.columns)
        import duckdb

        try:
            return self.of_relation(connect_duckdb().from_arrow(table)).to_arrow_table()
        except duckdb.DataError as error:
            raise self.bad_predicate(error) from error

    def of_frame(self, frame: DataFrame) -> DataFrame:
        from pyspark.errors import AnalysisException

        if self.where:
            try:
                frame = frame.where(_TOKEN.sub(_for_spark, self.where))
                frame.schema  # noqa: B018 (Spark Connect analyses the predicate only now)
            except AnalysisException as error:
                raise self.bad_predicate(error) from error
        return frame.select(*map(spark_name, self.columns))

    def bad_predicate(self, error: Exception) -> InputError:
        return InputError(f"Cannot apply --where {self.where!r}: {str(error).strip().splitlines()[0]}")


def connect_duckdb() -> DuckDBPyConnection:
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def duckdb_name(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def spark_name(column: str) -> str:
    return "`" + column.replace("`", "``") + "`"


def _name(token: re.Match[str]) -> str | None:
    return token["quoted"].replace('""', '"') if token["quoted"] else token["ticked"]


def _for_duckdb(token: re.Match[str]) -> str:
    name = _name(token)
    return duckdb_name(name) if name else token[0]


def _for_spark(token: re.Match[str]) -> str:
    """Spark reads "x" as text, a backslash as an escape, and (in 3.5) 'it''s' as two joined texts."""
    if token["text"]:
        return "'" + token["text"].replace("\\", "\\\\").replace("''", "\\'") + "'"
    name = _name(token)
    return spark_name(name) if name else token[0]
