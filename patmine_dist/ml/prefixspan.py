"""`PrefixSpan`, with the parameters, defaults and columns of MLlib's."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pyspark import keyword_only
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from patmine_dist.engine.spark.frames import freed_by
from patmine_dist.errors import InputError
from patmine_dist.ml.columns import column_named
from patmine_dist.patterns.growth import list_patterns
from patmine_dist.patterns.sequences import SequenceOptions, sequence_subject


@dataclass(frozen=True, kw_only=True)
class _MLlibOptions(SequenceOptions):
    share: float

    @property
    def min_counts(self) -> Callable[[Iterable[int]], list[int]]:
        """MLlib multiplies in floating point, so 0.28 of 25 is 8."""
        return lambda totals: [max(math.ceil(total * self.share), 1) for total in totals]


class PrefixSpan(Params):
    """Mine frequent sequences. The result is materialised, and its `unpersist()` frees it."""

    _input_kwargs: dict[str, Any]

    minSupport: Param[float] = Param(
        Params._dummy(),
        "minSupport",
        "The least share of sequences that hold a pattern, from 0 to 1.",
        TypeConverters.toFloat,
    )
    maxPatternLength: Param[int] = Param(
        Params._dummy(), "maxPatternLength", "The most items in a pattern.", TypeConverters.toInt
    )
    maxLocalProjDBSize: Param[int] = Param(
        Params._dummy(), "maxLocalProjDBSize", "Ignored: the plan sizes its tasks.", TypeConverters.toInt
    )
    sequenceCol: Param[str] = Param(
        Params._dummy(),
        "sequenceCol",
        "The column of arrays of arrays. Rows with a null there are left out.",
        TypeConverters.toString,
    )

    @keyword_only
    def __init__(
        self,
        *,
        minSupport: float = 0.1,
        maxPatternLength: int = 10,
        maxLocalProjDBSize: int = 32_000_000,
        sequenceCol: str = "sequence",
    ) -> None:
        super().__init__()
        self._setDefault(
            minSupport=0.1, maxPatternLength=10, maxLocalProjDBSize=32_000_000, sequenceCol="sequence"
        )
        self.setParams(**self._input_kwargs)

    def setParams(self, **parameters: Any) -> "PrefixSpan":
        return self._set(**parameters)

    def setMinSupport(self, value: float) -> "PrefixSpan":
        return self._set(minSupport=value)

    def setMaxPatternLength(self, value: int) -> "PrefixSpan":
        return self._set(maxPatternLength=value)

    def setMaxLocalProjDBSize(self, value: int) -> "PrefixSpan":
        return self._set(maxLocalProjDBSize=value)

    def setSequenceCol(self, value: str) -> "PrefixSpan":
        return self._set(sequenceCol=value)

    def getMinSupport(self) -> float:
        return self.getOrDefault(self.minSupport)

    def getMaxPatternLength(self) -> int:
        return self.getOrDefault(self.maxPatternLength)

    def getMaxLocalProjDBSize(self) -> int:
        return self.getOrDefault(self.maxLocalProjDBSize)

    def getSequenceCol(self) -> str:
        return self.getOrDefault(self.sequenceCol)

    def findFrequentSequentialPatterns(self, dataset: DataFrame) -> DataFrame:
        """The columns `sequence` and `freq`."""
        share, longest = self.getMinSupport(), self.getMaxPatternLength()
        if not 0 <= share <= 1:
            raise InputError(f"minSupport must be from 0 to 1, not {share}.")
        if longest < 1:
            raise InputError(f"maxPatternLength must be 1 or more, not {longest}.")
        column = column_named(self.getSequenceCol(), dataset)
        options = _MLlibOptions(sequence_col=column, share=share, min_count=1, max_len=longest)
        found = list_patterns(dataset, sequence_subject(dataset, options), options)
        no_elements = sql.array().cast(found.schema["sequence"].dataType)
        # Nothing is null. This only says so in the schema, as MLlib does.
        columns = sql.coalesce("sequence", no_elements), sql.coalesce("freq", sql.lit(0))
        return freed_by(found.select(*columns).toDF("sequence", "freq"), found.unpersist)
