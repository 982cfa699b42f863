"""Patterns as features in Spark ML pipelines."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark import keyword_only
from pyspark.ml import Estimator, Model
from pyspark.ml.linalg import SparseVector, VectorUDT
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasOutputCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType, IntegerType, StructField, StructType

from patmine_dist.engine.spark.frames import plain_names
from patmine_dist.errors import InputError
from patmine_dist.patterns.classes.discriminative import find_discriminative
from patmine_dist.patterns.classes.examples import Examples, check_one_row_each, frequent_set
from patmine_dist.patterns.classes.families import FAMILIES, family_of
from patmine_dist.patterns.classes.pattern_set import PatternSet


def _text_param(name: str, meaning: str) -> Param[str]:
    return Param(Params._dummy(), name, meaning, TypeConverters.toString)


class _VectorizerParams(HasOutputCol, DefaultParamsReadable[Any], DefaultParamsWritable):
    family = _text_param("family", "itemsets, sequences, trees or graphs. By default the columns tell.")
    options: Param[dict[str, Any]] = Param(Params._dummy(), "options", "The keywords of the family's miner.")

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(outputCol="features", family=None, options={})


class PatternVectorizer(Estimator["PatternVectorizerModel"], _VectorizerParams, HasLabelCol):
    """Mine the frequent patterns or, with a `measure`, those that best separate the two classes in
    `labelCol`.
    """

    _input_kwargs: dict[str, Any]
    measure = _text_param(
        "measure", "chi2, entropy, gini or error. By default patterns are chosen by frequency."
    )

    @keyword_only
    def __init__(
        self,
        *,
        options: dict[str, Any] | None = None,
        family: str | None = None,
        measure: str | None = None,
        labelCol: str = "label",
        outputCol: str = "features",
    ) -> None:
        super().__init__()
        self._setDefault(measure=None)
        self._set(**{name: value for name, value in self._input_kwargs.items() if value is not None})

    def _fit(self, dataset: DataFrame) -> "PatternVectorizerModel":
        keywords, measure = self.getOrDefault(self.options), self.getOrDefault(self.measure)
        family = family_of(self.getOrDefault(self.family), keywords, dataset)
        check_one_row_each(family.options({"top_k": 1} | keywords))
        if measure is None:
            patterns = frequent_set(family, dataset, family.options(keywords))
        else:
            patterns = find_discriminative(
                dataset, label_col=self.getLabelCol(), measure=measure, family=family.name, **keywords
            )
        return self._copyValues(PatternVectorizerModel())._set(
            family=family.name, patternSet=patterns.to_json()
        )


class PatternVectorizerModel(Model, _VectorizerParams):
    """Adds a sparse vector with a 1 for each of `patterns` that the row holds."""

    patternSet = _text_param("patternSet", "The fitted patterns, in a stored form.")

    @property
    def patterns(self) -> pa.Table:
        return PatternSet.from_json(self.getOrDefault(self.patternSet)).table

    def _transform(self, dataset: DataFrame) -> DataFrame:
        output, names, family = self.getOutputCol(), dataset.columns, self.getOrDefault(self.family)
        if output in names:
            raise InputError(f"The input already has a column {output!r}.")
        patterns, keywords = (
            PatternSet.from_json(self.getOrDefault(self.patternSet)),
            {"top_k": 1} | self.getOrDefault(self.options),
        )

        def add_holdings(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                table = pa.Table.from_arrays(batch.columns, names)
                matrix = Examples(FAMILIES[family], table, FAMILIES[family].options(keywords)).holding(
                    patterns
                )
                matrix.sort_indices()
                yield batch.append_column(
                    "held", pa.ListArray.from_arrays(matrix.indptr, matrix.indices.astype("int32"))
                )

        size = len(patterns.table)
        as_vector = sql.udf(
            lambda held: SparseVector(size, held, [1.0] * len(held)), VectorUDT(), useArrow=False
        )
        plain = dataset.toDF(*plain_names(len(names)))
        held = plain.mapInArrow(
            add_holdings, StructType([*plain.schema, StructField("held", ArrayType(IntegerType()))])
        )
        return held.withColumn("held", as_vector("held")).toDF(*names, output)
