"""The drop-in beside MLlib itself."""

import random

import pytest
from pyspark.ml import Pipeline, PipelineModel, fpm
from pyspark.ml.feature import Tokenizer
from pyspark.ml.linalg import Vectors

from patmine_dist import InputError
from patmine_dist.engine.tuning import tuned
from patmine_dist.formats.scan import Scan
from patmine_dist.ml import FPGrowth, FPGrowthModel
from tests.results import letters


def contents(model, data):
    """Itemsets, rules and predicted sets, in no order."""
    rules = {
        (frozenset(r[0]), *r[1]): tuple(round(measure, 10) for measure in r[2:])
        for r in model.associationRules.collect()
    }
    predictions = {
        frozenset(row["items"] or ()): sorted(row["prediction"]) for row in model.transform(data).collect()
    }
    return {frozenset(items): freq for items, freq in model.freqItemsets.collect()}, rules, predictions


@pytest.fixture(scope="module")
def baskets(spark):
    rng = random.Random(2)
    rows = [(rng.sample("abcdefgh", rng.randint(0, 6)),) for _ in range(99)] + [(None,)]
    return spark.createDataFrame(rows, "items array<string>")


def test_parameters_and_defaults(spark):
    def defaults(stage):
        return {param.name: value for param, value in stage.extractParamMap().items()}, [
            p.name for p in stage.params
        ]

    assert defaults(FPGrowth()) == defaults(fpm.FPGrowth())
    for ours, theirs in ((FPGrowth, fpm.FPGrowth), (FPGrowthModel, fpm.FPGrowthModel)):
        assert {name for name in dir(theirs) if name[0] != "_"} <= set(dir(ours))


def test_equal_to_mllib_and_each_loads_the_other(baskets, tmp_path):
    settings = {"minSupport": 0.1, "minConfidence": 0.55, "numPartitions": 2}
    ours, theirs = FPGrowth(**settings).fit(baskets), fpm.FPGrowth(**settings).fit(baskets)
    expected = contents(theirs, baskets)
    assert all(expected)
    assert contents(ours, baskets) == expected
    for view in (lambda m: m.freqItemsets, lambda m: m.associationRules, lambda m: m.transform(baskets)):
        assert view(ours).dtypes == view(theirs).dtypes
    ours.save(str(tmp_path / "ours"))
    theirs.save(str(tmp_path / "theirs"))
    assert contents(fpm.FPGrowthModel.load(str(tmp_path / "ours")), baskets) == expected
    loaded = FPGrowthModel.load(str(tmp_path / "theirs"))
    loaded.write().overwrite().save(str(tmp_path / "theirs"))
    assert contents(loaded, baskets) == expected


def test_equal_to_mllib_on_real_baskets(spark, data_dir):
    baskets = Scan(str(data_dir / "itemsets/retail.dat.gz")).on(spark).to_frame(["items"])
    settings, sample = {"minSupport": 0.005, "minConfidence": 0.3}, baskets.where("size(items) = 20")
    assert contents(FPGrowth(**settings).fit(baskets), sample) == contents(
        fpm.FPGrowth(**settings).fit(baskets), sample
    )


def test_a_saved_model_is_replaced_only_on_request(spark, tmp_path):
    baskets = spark.createDataFrame([(basket,) for basket in letters("ab", "a")], "items array<string>")
    path = str(tmp_path / "model")
    FPGrowth(minSupport=0.9).fit(baskets).save(path)
    model = FPGrowth(minSupport=0.1).fit(baskets)
    with pytest.raises(Exception, match="already exists"):
        model.save(path)
    model.write().overwrite().save(path)
    assert FPGrowthModel.load(path).freqItemsets.count() == 3


def test_a_model_outlives_its_input_and_follows_its_confidence(spark, tmp_path):
    path = str(tmp_path / "in")
    spark.createDataFrame([(basket,) for basket in letters("ab", "a")], "items array<string>").write.parquet(
        path
    )
    model = FPGrowth(minConfidence=0.5).fit(spark.read.parquet(path))
    spark.range(1).selectExpr("array('z') as items").write.mode("overwrite").parquet(path)
    assert (model.freqItemsets.count(), model.associationRules.count()) == (3, 2)
    assert [tuple(row) for row in model.setMinConfidence(0.9).associationRules.collect()] == [
        (["b"], ["a"], 1, 1, 0.5)
    ]


def test_in_a_saved_pipeline_with_other_columns(spark, tmp_path):
    rows = [(text, Vectors.dense([1.5])) for text in ("a b c", "a c", "a")]
    data = spark.createDataFrame(rows, ["text", "the.features"])
    stages = [
        Tokenizer(inputCol="text", outputCol="words"),
        FPGrowth(itemsCol="WORDS", minConfidence=0.3, predictionCol="next"),
    ]
    Pipeline(stages=stages).save(str(tmp_path / "pipeline"))
    Pipeline.load(str(tmp_path / "pipeline")).fit(data).save(str(tmp_path / "model"))
    model = PipelineModel.load(str(tmp_path / "model"))
    assert isinstance(model.stages[1], FPGrowthModel)
    result = model.transform(data)
    assert result.columns == ["text", "the.features", "words", "next"]
    assert tuple(result.where("text = 'a'").first()) == ("a", Vectors.dense([1.5]), ["a"], ["c", "b"])


def test_predictions_keep_the_other_columns_and_survive_many_rules(baskets):
    model = FPGrowth(minSupport=0.1, minConfidence=0.55).fit(baskets)
    expected = sorted(map(str, model.transform(baskets).select(baskets["items"], "prediction").collect()))
    with tuned(indexed_rules=model.associationRules.count() - 1):
        assert sorted(map(str, model.transform(baskets).collect())) == expected


def test_a_wrong_parameter_is_named(baskets):
    with pytest.raises(InputError, match="minSupport"):
        FPGrowth(minSupport=3).fit(baskets)
