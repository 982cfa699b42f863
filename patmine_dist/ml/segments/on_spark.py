"""Count profiles on the cluster. If they are too many for the driver, MLlib's k-means clusters them there."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from scipy.cluster.vq import vq

from patmine_dist.engine.arrays import sort_rows
from patmine_dist.engine.runner import Partitions, Runner, each
from patmine_dist.engine.spark.frames import from_frame, lazy_frame
from patmine_dist.engine.spark.runner import named_jobs
from patmine_dist.engine.spark.session import is_connect
from patmine_dist.errors import InputError, option
from patmine_dist.ml.segments.assignment import Assignment, assign
from patmine_dist.ml.segments.clustering import SAMPLE, count_for_kmeans
from patmine_dist.ml.segments.options import Clustering
from patmine_dist.ml.segments.profiles import Profiles, add_profiles, add_rows, as_points, profiles_of_sorted
from patmine_dist.ml.segments.validity import hopkins
from patmine_dist.patterns.tables import in_memory
from patmine_dist.rules.measures import Floats

DRIVER_CELLS = 2 * 10**7
_PARTITION_CELLS = 4 * 10**6


def assign_on_spark(
    runner: Runner, records: DataFrame, keys: pa.Schema, patterns: pa.Array, options: Clustering
) -> Assignment:
    names = [f"key{place}" for place in range(len(keys))]
    by_member = records.repartition(2 * runner.parallelism, *names).sortWithinPartitions(*names)
    profiles = (
        from_frame(by_member)
        .read(runner)
        .map(partial(profiles_of_sorted, keys, patterns, options.min_baskets))
        .persist("Counting profiles")
    )
    count = profiles.map(each(lambda part: len(part.baskets))).reduce(sum, "Counting members")
    options.check_members(count)
    if options.method != "kmeans" or count * len(patterns) <= DRIVER_CELLS:
        return assign(add_profiles(profiles.collect("Fetching the profiles")), options)

    if is_connect(records.sparkSession) and records.sparkSession.version.startswith("3."):
        raise InputError(f"{count:,} members need MLlib, which Spark Connect has from Spark 4.0.")
    schema = pa.schema([*zip(names, keys.types, strict=True), ("point", pa.list_(pa.float64()))])
    points = lazy_frame(records.sparkSession, profiles.map(each(partial(as_points, schema))), schema)
    centres, tendency = _fit(points, names, count * len(patterns), options)
    return _nearest_centres(profiles, centres, tendency)


def _fit(points: DataFrame, names: list[str], cells: int, options: Clustering) -> tuple[Floats, float | None]:
    """The centres, and the Hopkins statistic."""
    from pyspark.ml.clustering import KMeans
    from pyspark.ml.functions import array_to_vector

    drawn = points.orderBy(sql.xxhash64(sql.lit(options.seed), *names), *names).limit(SAMPLE)
    sample = np.stack(in_memory(drawn).sort_by([(name, "ascending") for name in names])["point"].to_numpy())
    tendency, count = hopkins(sample, options.seed), count_for_kmeans(sample, options)
    if count == 1:
        return sample[:1], tendency
    # MLlib draws its first centres partition by partition, so the layout must follow from the data alone.
    laid_out = points.repartition(-(-cells // _PARTITION_CELLS), *names).sortWithinPartitions(*names)
    with named_jobs(points.sparkSession, "Clustering"):
        model: Any = KMeans(k=count, seed=options.seed, maxIter=100, initSteps=5).fit(
            laid_out.select(array_to_vector(sql.col("point")).alias("features"))
        )
    centres = np.array(model.clusterCenters())
    if len(centres) < (options.k or 0):
        raise InputError(f"{option('k')} is {options.k}, but only {len(centres)} profiles differ.")
    return centres, tendency


def _nearest_centres(profiles: Partitions[Profiles], centres: Floats, tendency: float | None) -> Assignment:
    def assigned(parts: Iterator[Profiles]) -> Iterator[Any]:
        members, counts = [], np.zeros((len(centres) + 1, centres.shape[1]), np.int64)
        for part in (part for part in parts if len(part.baskets)):
            clusters = vq(part.points, centres)[0] + 1
            members.append((part.keys, part.baskets, clusters))
            counts += add_rows(clusters, part.counts, len(counts))
        yield members, counts

    found = profiles.map(assigned).collect("Assigning the members")
    keys, baskets, clusters = zip(*(part for members, _ in found for part in members), strict=True)
    joined = pa.concat_tables(keys)
    order, counts = sort_rows(joined.columns), np.sum([counts for _, counts in found], axis=0)
    return Assignment(
        joined.take(order), np.concatenate(baskets)[order], np.concatenate(clusters)[order], counts, tendency
    )
