"""The predicate of --where, with one meaning in DuckDB and in Spark SQL."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from patmine_dist.engine.spark.session import quoted
from patmine_dist.errors import InputError
from patmine_dist.formats.names import find, listed

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection
    from pyspark.sql import DataFrame

# Others differ between the two engines, often silently: `dayofweek` starts at 0 in one and 1 in the other.
FUNCTIONS = ("abs", "coalesce", "day", "hour", "length", "lower", "month", "quarter", "trim", "upper", "year")
_KEYWORDS = ("and", "between", "case", "else", "in", "like", "not", "or", "then", "when")
_NOT_NAMES = (*_KEYWORDS, "end", "false", "is", "null", "true")
_OTHER_SYNTAX = re.compile(r"\b(current_date|current_timestamp|distinct|interval)\b|[^\W\d]\.", re.IGNORECASE)
_TIME_FUNCTIONS = {"day", "hour", "month", "quarter", "year"}
_TEXT_WORDS = {"length", "like", "lower", "trim", "upper"}
_TOKEN = re.compile(
    r"""'(?P<text>(?:[^']|'')*)'
      | "(?P<quoted>(?:[^"]|"")*)"
      | `(?P<ticked>[^`]*)`
      | (?P<word>[^\W\d]\w*)(?=(?P<call>\s*\()|(?P<typed>\s*')|)
      | (?P<foreign>::|//|[\[\]^~;])
      | (?P<numeric>\d[\w.]*|<(?!>)|(?<!<)>|[-+*/%])
      | (?P<bracket>[()])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Predicate:
    text: str = ""

    def __bool__(self) -> bool:
        return bool(self.text.strip())

    def __post_init__(self) -> None:
        for token in _TOKEN.finditer(self.text):
            if token["foreign"] or (token["call"] and token["word"].lower() not in FUNCTIONS + _KEYWORDS):
                raise InputError(
                    f"--where does not support {token['foreign'] or token['word']!r}. It takes comparisons, "
                    f"AND, OR, NOT, IN, BETWEEN, LIKE, IS NULL and the functions {', '.join(FUNCTIONS)}."
                )

    def uses(self, available: Sequence[str] | None = None) -> list[tuple[str, str | None]]:
        """List the columns that are named, each with the kind of value that it is compared with."""
        named = [(name, kind) for _, name, kind in self._names()]
        if available is None:
            return named
        return [(column, kind) for name, kind in named if (column := find(name, available)) is not None]

    def check_names(self, available: Sequence[str]) -> None:
        """Where a word need not be a column, the engine is left to judge."""
        for name, _ in () if _OTHER_SYNTAX.search(self.text) else self.uses():
            if find(name, available) is None:
                raise InputError(
                    f"--where names {name!r}, which is no column. Put text in single quotes. "
                    f"The columns: {listed(available)}"
                )

    def split(self, available: Sequence[str], late: Collection[str]) -> tuple[Predicate, Predicate]:
        """Part the conditions that name no `late` column from the others. A row must meet both."""
        early, rest = list[str](), list[str]()
        for condition in self._conditions() if self else ():
            columns = [column for column, _ in Predicate(condition).uses(available)]
            (rest if any(column in late for column in columns) else early).append(condition)
        return Predicate(" AND ".join(early)), Predicate(" AND ".join(rest))

    def of_frame(self, frame: DataFrame) -> DataFrame:
        from pyspark.errors import AnalysisException

        try:
            if self:
                frame = frame.where(_TOKEN.sub(_text_for_spark, self._sql(frame.columns, quoted)))
                frame.schema  # noqa: B018 (Spark Connect analyses the predicate only now)
        except AnalysisException as error:
            raise self._refusal(error) from error
        return frame

    def mask(self, table: pa.Table, values: Callable[[str, str | None], pa.Array]) -> pa.ChunkedArray:
        """Test each row. `values` gives a column as the kind of value that it is compared with."""
        import duckdb
        import pyarrow as pa

        uses = list(dict.fromkeys(self.uses(table.column_names)))
        aliases = {use: f"{use[0]}#{place}" for place, use in enumerate(uses)}
        operands = pa.table({"#": pa.nulls(len(table))} | {aliases[use]: values(*use) for use in uses})
        try:
            test = self._sql(table.column_names, duckdb_name, aliases)
            rows = _shared_connection().cursor().from_arrow(operands)
            return rows.project(f"coalesce(({test})::BOOLEAN, false)").to_arrow_table()[0]
        except duckdb.Error as error:
            raise self._refusal(error) from error

    def _sql(
        self,
        available: Sequence[str],
        quote: Callable[[str], str],
        aliases: Mapping[tuple[str, str | None], str] | None = None,
    ) -> str:
        text = self.text
        for token, name, kind in reversed(list(self._names())):
            column = find(name, available)
            if column is not None or not token["word"]:
                target = (aliases or {}).get((column or name, kind), column or name)
                text = text[: token.start()] + quote(target) + text[token.end() :]
        return text

    def _names(self) -> Iterator[tuple[re.Match[str], str, str | None]]:
        def is_joint(token: re.Match[str]) -> bool:
            return _word(token) in ("and", "or", "when", "then", "else")

        for _, group in groupby(_TOKEN.finditer(self.text), is_joint):
            comparison = list(group)
            for token in comparison:
                if (name := _name(token)) is not None:
                    yield token, name, _kind_compared(comparison)

    def _conditions(self) -> list[str]:
        """Cut at each AND that joins whole conditions."""
        conditions, start, depth, in_between = [], 0, 0, False
        for token in _TOKEN.finditer(self.text):
            word = token["bracket"] or _word(token)
            depth += (word in ("(", "case")) - (word in (")", "end"))
            if depth == 0 and word == "or":
                return [self.text]
            if depth == 0 and word in ("and", "between"):
                if word == "and" and not in_between:
                    conditions.append(self.text[start : token.start()].strip())
                    start = token.end()
                in_between = word == "between"
        conditions.append(self.text[start:].strip())
        return conditions if all(conditions) else [self.text]

    def _refusal(self, error: Exception) -> InputError:
        return InputError(f"Cannot apply --where {self.text!r}: {str(error).strip().splitlines()[0]}")


def connect_duckdb() -> DuckDBPyConnection:
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def duckdb_name(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


@cache
def _shared_connection() -> DuckDBPyConnection:
    """It has one thread, since the tasks are the parallelism."""
    return connect_duckdb().execute("SET threads = 1")


def _word(token: re.Match[str]) -> str:
    return (token["word"] or "").lower()


def _name(token: re.Match[str]) -> str | None:
    if token["word"]:
        return None if token["call"] or token["typed"] or _word(token) in _NOT_NAMES else token["word"]
    return token["quoted"].replace('""', '"') if token["quoted"] else token["ticked"]


def _kind_compared(comparison: Sequence[re.Match[str]]) -> str | None:
    """Text files have no types, so `quantity > 0` must itself say that quantities are numbers."""
    operators = {_word(token) for token in comparison if _name(token) is None}
    texts = [token["text"] for token in comparison if token["text"] is not None]
    if operators & _TEXT_WORDS:
        return None
    if operators & _TIME_FUNCTIONS or any(re.match(r"\d{4}-\d\d-\d\d($|[ T])", text) for text in texts):
        return "timestamp"
    if texts or not any(token["numeric"] for token in comparison):
        return None
    # Long identifiers differ in digits that a float does not hold.
    return "integer" if any(re.fullmatch(r"\d{16,}", token[0]) for token in comparison) else "number"


def _text_for_spark(token: re.Match[str]) -> str:
    """Spark reads a backslash as an escape, and (in 3.5) 'it''s' as two joined texts."""
    text = token["text"]
    return "'" + text.replace("\\", "\\\\").replace("''", "\\'") + "'" if text else token[0]
