"""Paths and URLs, and who can open them."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from patmine_dist.errors import InputError

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem
    from pyspark.sql import DataFrame, SparkSession

OBJECT_STORES = ("s3", "gs", "gcs", "abfs", "abfss")  # the schemes that PyArrow opens


def is_url(location: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", location) is not None


def spark_path(path: str | Path) -> str:
    """Name a local path as one: a cluster would look for a bare path on its default file system."""
    return str(path) if is_url(str(path)) else f"file:{path}"


def literal_spark_path(path: str | Path) -> str:
    """Spark reads every input path as a glob."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", spark_path(path))


def local_path(location: str) -> Path | None:
    is_remote = is_url(location) and not location.startswith("file:")
    return None if is_remote else Path(location.removeprefix("file:")).resolve()


def object_store(url: str) -> tuple[FileSystem, str] | None:
    """The file system and the path, if PyArrow knows the scheme and has access."""
    import pyarrow.fs

    if url.partition(":")[0].lower() in OBJECT_STORES:
        with suppress(OSError, pyarrow.ArrowException):
            files, path = pyarrow.fs.FileSystem.from_uri(url)
            files.get_file_info(path)
            return files, path.rstrip("/")
    return None


def remote_files(spark: SparkSession, url: str) -> DataFrame | None:
    """Give `path`, `length` and `content` of the files at a URL, or None if nothing is there."""
    try:
        files = spark.read.format("binaryFile").option("recursiveFileLookup", True).load(url)
        files.schema  # noqa: B018 (Spark Connect resolves the path only now)
    except Exception as error:  # Its class depends on the kind and version of Spark.
        if "PATH_NOT_FOUND" in str(error):
            return None
        if re.search(r"No FileSystem for scheme|Class \S+FileSystem not found", str(error)):
            raise InputError(
                f"Spark has no connector for {url}. S3 needs an s3a:// URL, and `spark-submit "
                "--packages org.apache.hadoop:hadoop-aws:VERSION` with Spark's version of Hadoop."
            ) from error
        raise
    return files
