"""The one way in: a command's INPUT as a lazy source, with the same rows and types on either runner."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote

from patmine_dist.engine.locations import is_url
from patmine_dist.engine.provenance import Provenance
from patmine_dist.engine.tables import LazyTable, Source
from patmine_dist.errors import InputError
from patmine_dist.formats.listing import Listing, is_within, list_input, would_list
from patmine_dist.formats.names import find
from patmine_dist.formats.opening import extensions_of
from patmine_dist.formats.parquet.files import ParquetFiles
from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.formats.readers import FORMAT_BY_EXTENSION, FORMATS, PARQUET, READERS, TABLE
from patmine_dist.formats.selection import Predicate
from patmine_dist.formats.shaping import ITEMS, Shaping
from patmine_dist.formats.stored_provenance import stored_provenance
from patmine_dist.formats.stores import split_query

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from patmine_dist.formats.text_files import TextFiles

T = TypeVar("T")


@dataclass(frozen=True)
class Scan(ReadOptions, Source):
    """Its files are listed once, at the first use. The scans that are made from it share that listing."""

    location: str
    format: str | None = None
    where: str | None = None
    spark: SparkSession | None = None
    _cache: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.location:
            raise InputError("The input is empty text. Give a path, a URL or a table name.")
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {self.format!r}.")

    def on(self, spark: SparkSession | None) -> Scan:
        return replace(self, spark=spark)

    def with_types(self, types: Mapping[str, str]) -> Scan:
        """Read these columns, if they are read, as one of `read_options.KINDS`."""
        return replace(self, types={**self.types, **types})

    @property
    def is_local(self) -> bool:
        return self.format != TABLE and not is_url(self.location)

    @property
    def needs_spark(self) -> bool:
        return not self.is_local

    @property
    def evident_format(self) -> str | None:
        """Give the format, as far as it can be told without Spark."""
        by_name = FORMAT_BY_EXTENSION.get(extensions_of(split_query(self.location)[0])[0])
        return self.file_format() if self.is_local else self.format or by_name

    @property
    def has_line_numbers(self) -> bool:
        """Tell whether the rows are lines of text, which come with a `line` column."""
        name = self.evident_format
        return name in READERS and READERS[name].has_line_numbers

    def files(self) -> list[str]:
        """List the files that are read."""
        if self.format == TABLE:
            return [unquote(url) for url in self._catalog_table().inputFiles()]
        return [file.path for file in self._listing.files]

    def file_format(self) -> str:
        if self.format == TABLE or (self.format and self._listing.columns is None):
            return self.format
        if self._listing.columns is not None:
            return PARQUET
        examples = self._cached("formats", lambda: {_format_of(path): path for path in self.files()})
        if len(examples) > 1:
            raise InputError(
                f"The input mixes formats: {' and '.join(examples.values())}. Choose with a glob."
            )
        return next(iter(examples))

    @property
    def column_names(self) -> list[str]:
        if self.format == TABLE:
            names = self._catalog_table().columns
        elif self.file_format() == PARQUET:
            names = self._parquet_files.column_names()
        else:
            options = self._options({})
            names = self._cached(
                (self.format, repr(options)), lambda: self._text_files.column_names(options, self.spark)
            )
        return [ITEMS, *names] if self.layout else list(names)

    @property
    def provenance(self) -> Provenance | None:
        if self.format == TABLE:
            from patmine_dist.engine.spark.frames import FrameSource

            return FrameSource(self._catalog_table()).provenance
        return stored_provenance(self._listing, self.file_format())

    def spelled_as(self, wanted: Sequence[str]) -> list[str]:
        stored = self.column_names
        spellings = {find(name, stored): name for name in wanted}
        return [spellings.get(name, name) for name in stored]

    def select(self, columns: Sequence[str], types: Mapping[str, str] | None = None) -> LazyTable:
        shaping = self._shaping(columns, types or {})
        if self.format == TABLE:
            from patmine_dist.formats.frame_shaping import shaped_table

            return shaped_table(self._catalog_table(), shaping, self.location)
        files = self._parquet_files if self.file_format() == PARQUET else self._text_files
        return files.select(shaping, self.spark)

    def to_frame(self, columns: Sequence[str]) -> DataFrame:
        from patmine_dist.formats.frame_shaping import shaped_frame

        shaping, frame = self._shaping(columns, {}), None
        if self.format == TABLE:
            frame = self._catalog_table()
        elif self.spark and self.file_format() == PARQUET:
            frame = self._parquet_files.spark_frame(shaping, self.spark)
        return super().to_frame(columns) if frame is None else shaped_frame(frame, shaping, self.location)

    def check_output(self, file: str, output: str) -> None:
        """Without a session, check what can be seen from here."""
        files = self.files() if self.spark or self.is_local else []
        inputs = {path.rpartition("/")[0] for path in files} if self.format == TABLE else {self.location}
        holds_input = any(is_within(path, output) for path in files)
        if holds_input or any(would_list(location, file) for location in inputs):
            raise InputError(f"The output {output} overlaps the input {self.location}.")

    def _options(self, hints: Mapping[str, str]) -> ReadOptions:
        options = {field.name: getattr(self, field.name) for field in fields(ReadOptions)}
        return replace(ReadOptions(**options), types={**hints, **self.types})

    def _shaping(self, columns: Sequence[str], hints: Mapping[str, str]) -> Shaping:
        return Shaping(list(dict.fromkeys(columns)), Predicate(self.where or ""), self._options(hints))

    def _cached(self, what: object, make: Callable[[], T]) -> T:
        key = (what, self.location, None if self.is_local else self.spark)
        if key not in self._cache:
            self._cache[key] = make()
        return self._cache[key]

    @property
    def _listing(self) -> Listing:
        return self._cached("listing", lambda: list_input(self.location, self.spark))

    @property
    def _parquet_files(self) -> ParquetFiles:
        return self._cached(PARQUET, lambda: ParquetFiles(self._listing))

    @property
    def _text_files(self) -> TextFiles:
        from patmine_dist.formats.text_files import TextFiles

        return TextFiles(self._listing, self.file_format())

    def _catalog_table(self) -> DataFrame:
        if self.spark is None:
            raise InputError(f"The input {self.location} is a catalog table, so reading it needs Spark.")

        from pyspark.errors import AnalysisException

        try:
            table = self.spark.table(self.location)
            table.schema  # noqa: B018 (Spark Connect looks the table up only now)
        except AnalysisException as error:
            raise InputError(
                f"Cannot read the table {self.location}: {str(error).strip().splitlines()[0]}"
            ) from error
        return table


def _format_of(path: str) -> str:
    extension, compression = extensions_of(path)
    if extension not in FORMAT_BY_EXTENSION or (compression and FORMAT_BY_EXTENSION[extension] == PARQUET):
        raise InputError(f"Cannot tell the format of {path}. Name it with --format: {', '.join(FORMATS)}.")
    return FORMAT_BY_EXTENSION[extension]
