"""Save and load in MLlib's own format, so that each library reads what the other wrote."""

import json
import time
from pathlib import PurePosixPath
from typing import Any

from pyspark.ml.util import DefaultParamsReader, MLReadable, MLReader, MLWritable, MLWriter
from pyspark.sql import SparkSession

from patmine_dist.errors import InputError

FORMAT_VERSION = 1


class Persistent(MLReadable[Any], MLWritable):
    """A stage with MLlib's class name. One that has data overrides the two hooks."""

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader[Any]:
        return _Reader(cls)

    def _save_data(self, path: str, mode: str) -> dict[str, Any]:
        """Write the data, and return what the metadata needs besides the parameters."""
        return {}

    @classmethod
    def _load_data(cls, spark: SparkSession, path: str, metadata: dict[str, Any]) -> Any:
        return cls()


def _class_names(stage_class: type) -> tuple[str, str]:
    return f"org.apache.spark.ml.fpm.{stage_class.__name__}", f"patmine_dist.ml.{stage_class.__name__}"


class _Writer(MLWriter):
    def __init__(self, stage: Any) -> None:
        super().__init__()
        self.stage = stage

    def save(self, path: str) -> None:
        """MLlib's own way to overwrite needs the JVM, which Spark Connect hides."""
        mode = "overwrite" if self.shouldOverwrite else "error"
        spark, stage, folder = self.sparkSession, self.stage, PurePosixPath(path)
        # A pipeline loads each stage by the class that its metadata names, and should get this one back.
        in_pipeline = folder.parent.name == "stages" and folder.name.endswith(stage.uid)
        metadata = {
            "class": _class_names(type(stage))[in_pipeline],
            "timestamp": int(time.time() * 1000),
            "sparkVersion": spark.version,
            "uid": stage.uid,
            "paramMap": {param.name: value for param, value in stage._paramMap.items()},
            "defaultParamMap": {param.name: value for param, value in stage._defaultParamMap.items()},
            "patmineFormatVersion": FORMAT_VERSION,
            **stage._save_data(path, mode),
        }
        spark.createDataFrame([(json.dumps(metadata),)], "value string").coalesce(1).write.mode(mode).text(
            f"{path}/metadata"
        )


class _Reader(MLReader[Any]):
    def __init__(self, stage_class: type[Persistent]) -> None:
        super().__init__()
        self.stage_class = stage_class

    def load(self, path: str) -> Any:
        metadata = json.loads(self.sparkSession.read.text(f"{path}/metadata").collect()[0][0])
        if metadata["class"] not in _class_names(self.stage_class):
            raise InputError(f"{path} holds a {metadata['class']}, not a {self.stage_class.__name__}.")
        if metadata.get("patmineFormatVersion", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError(f"{path} was saved by a newer patmine-dist. Upgrade to load it.")
        stage = self.stage_class._load_data(self.sparkSession, path, metadata)
        stage._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(stage, metadata)
        return stage
