"""`FPGrowth` and `FPGrowthModel`, with the parameters, defaults and columns of MLlib's."""

from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import keyword_only
from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasPredictionCol
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import DataType, StructField, StructType

from patmine_dist.engine.arrays import to_arrow
from patmine_dist.engine.database import read_database
from patmine_dist.engine.listing import Listing
from patmine_dist.engine.runner import each
from patmine_dist.engine.sinks import ToCaller
from patmine_dist.engine.spark.frames import from_frame, plain_names
from patmine_dist.engine.spark.runner import SparkRunner
from patmine_dist.engine.spark.session import quoted
from patmine_dist.engine.tables import check_columns
from patmine_dist.errors import InputError
from patmine_dist.ml.columns import column_named
from patmine_dist.ml.persistence import Persistent
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.itemsets.mining import itemset_schema, list_itemsets, querying
from patmine_dist.patterns.options import BasketColumns, ItemsetOptions
from patmine_dist.rules.association import association_rules
from patmine_dist.rules.matching import Matched, indexes_needed, match, picks_for
from patmine_dist.rules.recommendation import arrange_rules
from patmine_dist.rules.rule_index import Picks, RuleIndex, index_rules

Stage = TypeVar("Stage", bound="_FPGrowthParams")

_EVERY_ITEM = 2**31 - 1
_RULE_COLUMNS = ("antecedent", "consequent", "confidence", "lift", "support")


class _FPGrowthParams(HasPredictionCol):
    itemsCol: Param[str] = Param(Params._dummy(), "itemsCol", "items column name", TypeConverters.toString)
    minSupport: Param[float] = Param(
        Params._dummy(),
        "minSupport",
        "The least share of baskets that an itemset is in, from 0 to 1.",
        TypeConverters.toFloat,
    )
    numPartitions: Param[int] = Param(
        Params._dummy(), "numPartitions", "Ignored: the plan chooses its tasks.", TypeConverters.toInt
    )
    minConfidence: Param[float] = Param(
        Params._dummy(),
        "minConfidence",
        "The least confidence of a rule, from 0 to 1.",
        TypeConverters.toFloat,
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(minSupport=0.3, minConfidence=0.8, itemsCol="items", predictionCol="prediction")

    def getItemsCol(self) -> str:
        return self.getOrDefault(self.itemsCol)

    def getMinSupport(self) -> float:
        return self.getOrDefault(self.minSupport)

    def getNumPartitions(self) -> int:
        return self.getOrDefault(self.numPartitions)

    def getMinConfidence(self) -> float:
        return self.getOrDefault(self.minConfidence)

    def setItemsCol(self: Stage, value: str) -> Stage:
        return self._set(itemsCol=value)

    def setMinConfidence(self: Stage, value: float) -> Stage:
        return self._set(minConfidence=value)

    def setPredictionCol(self: Stage, value: str) -> Stage:
        return self._set(predictionCol=value)

    def _items_column(self, dataset: DataFrame) -> str:
        return column_named(self.getItemsCol(), dataset)


class FPGrowthModel(Model, _FPGrowthParams, Persistent):
    """Frequent itemsets, the rules that they give at `minConfidence`, and predictions from those."""

    def __init__(self, itemsets: DataFrame, baskets: int) -> None:
        super().__init__()
        self._itemsets, self._baskets = itemsets, baskets
        self._rules: dict[float, DataFrame] = {}

    @property
    def freqItemsets(self) -> DataFrame:
        """The columns `items` and `freq`."""
        return self._itemsets.select("items", "freq")

    @property
    def associationRules(self) -> DataFrame:
        """The columns `antecedent`, `consequent`, `confidence`, `lift` and `support`."""
        return self._current_rules().select(*_RULE_COLUMNS)

    def unpersist(self) -> None:
        """Free the itemsets and rules now, without waiting for the model to be garbage collected."""
        for frame in (self._itemsets, *self._rules.values()):
            frame.unpersist()

    def _current_rules(self) -> DataFrame:
        confidence = self.getMinConfidence()
        if confidence not in self._rules:
            self._rules[confidence] = association_rules(
                self.freqItemsets, baskets=max(self._baskets, 1), min_confidence=confidence, measures=()
            )
        return self._rules[confidence]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        column, prediction = self._items_column(dataset), self.getPredictionCol()
        if prediction in dataset.columns:
            raise InputError(f"Column {prediction} already exists.")
        check_columns([column], dataset.columns)
        items = sql.col(quoted(column))
        no_rows = dataset.sparkSession.createDataFrame([], dataset.select(items.alias("items")).schema)
        layout, rules = (
            basket_records(no_rows, BasketColumns())[1],
            arrange_rules(self._current_rules(), [], "confidence"),
        )
        with SparkRunner(dataset.sparkSession) as runner:
            # A column function keeps the other columns as they are, but pandas would shift a timestamp's
            # zone.
            if indexes_needed(rules) <= 1 and not pa.types.is_timestamp(layout.item):
                predict = _prediction_function(
                    index_rules(rules.collect(), layout, False), no_rows.schema[0].dataType
                )
                return dataset.withColumn(
                    prediction, predict(sql.filter(items, lambda item: item.isNotNull()))
                )
            names = plain_names(len(dataset.columns))
            names[dataset.columns.index(column)] = "items"
            plain = dataset.toDF(*names)
            matched: Any = match(runner, runner.read(plain), layout, rules, _EVERY_ITEM, ["item"])
        schema = StructType([*plain.schema, StructField("predicted", plain.schema["items"].dataType)])
        predicted = matched.map(each(_with_prediction))
        return predicted.as_rows(None, schema).toDF(*dataset.columns, prediction)

    def _save_data(self, path: str, mode: str) -> dict[str, Any]:
        # Ascending items are the one global order that MLlib needs.
        self.freqItemsets.write.mode(mode).parquet(f"{path}/data")
        return {"numTrainingRecords": self._baskets}

    @classmethod
    def _load_data(cls, spark: SparkSession, path: str, metadata: dict[str, Any]) -> "FPGrowthModel":
        if "numTrainingRecords" not in metadata:
            raise InputError(
                f"{path} was saved before Spark 2.4, without its number of baskets. Fit the model again."
            )
        stored = from_frame(
            spark.read.parquet(f"{path}/data").selectExpr("sort_array(items) as items", "freq")
        )
        with stored.runner() as runner:  # The model must outlive its folder.
            itemsets = ToCaller().write(
                runner, Listing(stored.read(runner)), stored.schema, "Loading the model"
            )
        return cls(itemsets, metadata["numTrainingRecords"])

    def __repr__(self) -> str:
        return f"FPGrowthModel: uid={self.uid}, numTrainingRecords={self._baskets}"


def _predicted(picks: Picks) -> pa.Array:
    return pa.ListArray.from_arrays(to_arrow(picks.starts.astype(np.int32)), picks.rows["item"])


def _prediction_function(index: RuleIndex, result_type: DataType) -> Any:
    def predict(baskets: pd.Series) -> pd.Series:
        batch = pa.record_batch({"items": pa.array(baskets, pa.list_(index.layout.item))})
        return _predicted(picks_for(index, batch, _EVERY_ITEM, ["item"])).to_pandas()

    return sql.pandas_udf(predict, result_type)  # type: ignore[call-overload]


def _with_prediction(matched: Matched) -> pa.RecordBatch:
    batch, picks = matched
    return pa.RecordBatch.from_arrays(
        [*batch.columns, _predicted(picks).cast(batch["items"].type)], [*batch.schema.names, "predicted"]
    )


class FPGrowth(Estimator[FPGrowthModel], _FPGrowthParams, Persistent):
    """Mine frequent itemsets. `fit` materialises them, so the model never reads its input again."""

    _input_kwargs: dict[str, Any]

    @keyword_only
    def __init__(
        self,
        *,
        minSupport: float = 0.3,
        minConfidence: float = 0.8,
        itemsCol: str = "items",
        predictionCol: str = "prediction",
        numPartitions: int | None = None,
    ) -> None:
        super().__init__()
        self.setParams(**self._input_kwargs)

    def setParams(self, **parameters: Any) -> "FPGrowth":
        return self._set(**{name: value for name, value in parameters.items() if value is not None})

    def setMinSupport(self, value: float) -> "FPGrowth":
        return self._set(minSupport=value)

    def setNumPartitions(self, value: int) -> "FPGrowth":
        return self._set(numPartitions=value)

    def _fit(self, dataset: DataFrame) -> FPGrowthModel:
        for name in ("minSupport", "minConfidence"):
            if not 0 <= self.getOrDefault(name) <= 1:
                raise InputError(f"{name} must be from 0 to 1, not {self.getOrDefault(name)}.")
        options = ItemsetOptions(
            items_col=self._items_column(dataset), min_count=1, min_support=self.getMinSupport() or None
        )
        records, layout = basket_records(dataset, options)
        with records.table.runner() as runner:
            database, schema = read_database(runner, records, layout), itemset_schema(layout)
            rows = list_itemsets(database, querying(layout, options)(database), options.max_patterns, schema)
            model = FPGrowthModel(
                ToCaller().write(runner, rows, schema), int(database.item_counts.totals.sum())
            )
        model._resetUid(self.uid)
        return self._copyValues(model)
