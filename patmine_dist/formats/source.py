"""The one way in: a command's INPUT as an Arrow table or a Spark DataFrame, with the same rows and types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import PurePosixPath
from types import ModuleType
from typing import TYPE_CHECKING
from urllib.parse import unquote

from patmine_dist.errors import InputError
from patmine_dist.formats.listing import Listing, is_url, list_local, list_remote
from patmine_dist.formats.selection import Selection

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

# A file format is a module of this package with `read` and `read_on_spark`. Hive writes no extension.
FORMAT_BY_EXTENSION = {
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
    "": "parquet",
    ".dat": "dat",
}
TABLE = "table"
FORMATS = (*dict.fromkeys(FORMAT_BY_EXTENSION.values()), TABLE)

IN_PROCESS_BYTES = 128 * 2**20
_GZIP_RATIO = 4


@dataclass(frozen=True)
class Source:
    location: str
    format: str | None = None
    where: str | None = None

    def __post_init__(self) -> None:
        if not self.location:
            raise InputError("The input is empty text. Give a path, a URL or a table name.")
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {self.format!r}.")

    @property
    def is_local(self) -> bool:
        return self.format != TABLE and not is_url(self.location)

    @property
    def needs_spark(self) -> bool:
        if not self.is_local:
            return True
        sizes = self._local_listing.sizes.items()
        return (
            sum(size * (_GZIP_RATIO if path.endswith(".gz") else 1) for path, size in sizes)
            > IN_PROCESS_BYTES
        )

    @property
    def has_line_numbers(self) -> bool:
        """Tell whether the rows are lines of text, which come with a `line` column."""
        if self.is_local:
            return self.file_format() == "dat"
        return self.format == "dat" if self.format else self.location.lower().endswith((".dat", ".dat.gz"))

    def files(self, spark: SparkSession | None = None) -> list[str]:
        """List the files that are read. Only a local source can do so without Spark."""
        if spark and self.format == TABLE:
            return [unquote(url) for url in self._table(spark).inputFiles()]
        return self._listing(spark).paths

    def file_format(self, spark: SparkSession | None = None) -> str:
        if self.format:
            return self.format
        examples = {_format_of(path): path for path in self.files(spark)}
        if len(examples) > 1:
            raise InputError(
                f"The input mixes formats: {' and '.join(examples.values())}. Choose with a glob."
            )
        return next(iter(examples))

    def column_names(self, spark: SparkSession | None = None) -> list[str]:
        """List the columns that can be read. Only a local source can do so without Spark."""
        if spark and self.format == TABLE:
            return self._table(spark).columns
        return self._reader(spark).column_names(self._listing(spark), spark)

    def read(self, columns: Sequence[str]) -> pa.Table:
        return self._reader(None).read(self._local_listing, self._selection(columns))

    def read_on_spark(self, spark: SparkSession, columns: Sequence[str]) -> DataFrame:
        selection = self._selection(columns)
        if self.format != TABLE:
            return self._reader(spark).read_on_spark(spark, self._listing(spark), selection)
        table = self._table(spark)
        selection.needed_from(table.columns)
        return selection.of_frame(table)

    def _selection(self, columns: Sequence[str]) -> Selection:
        return Selection(list(dict.fromkeys(columns)), self.where)

    def _reader(self, spark: SparkSession | None) -> ModuleType:
        return import_module(f"{__package__}.{self.file_format(spark)}")

    def _listing(self, spark: SparkSession | None) -> Listing:
        if spark is None or self.is_local:
            return self._local_listing
        if spark not in self._remote_listings:
            self._remote_listings[spark] = list_remote(spark, self.location)
        return self._remote_listings[spark]

    @cached_property
    def _local_listing(self) -> Listing:
        return list_local(self.location)

    @cached_property
    def _remote_listings(self) -> dict[SparkSession, Listing]:
        return {}

    def _table(self, spark: SparkSession) -> DataFrame:
        from pyspark.errors import AnalysisException

        try:
            table = spark.table(self.location)
            table.schema  # noqa: B018 (Spark Connect looks the table up only now)
        except AnalysisException as error:
            raise InputError(
                f"Cannot read the table {self.location}: {str(error).strip().splitlines()[0]}"
            ) from error
        return table


def _format_of(path: str) -> str:
    extension = PurePosixPath(path.lower().removesuffix(".gz")).suffix
    if extension not in FORMAT_BY_EXTENSION:
        raise InputError(f"Cannot tell the format of {path}. Name it with --format: {', '.join(FORMATS)}.")
    return FORMAT_BY_EXTENSION[extension]
