"""Start Spark quietly with sensible settings, or join the Spark that started this program."""

from __future__ import annotations

import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patmine_dist.engine.machine import machine_memory
from patmine_dist.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

DEBUG_VARIABLE = "PATMINE_DEBUG"
_CANCELLING_SECONDS = 5
_changing_settings = threading.RLock()
_MASTER = re.compile(r"local(\[(\*|[1-9]\d*)(, *\d+)?\])?|local-cluster\[.+\]|yarn|(spark|k8s|sc)://.+")


def spark_is_provided() -> bool:
    """Tell whether spark-submit started this program, or the environment names a Spark Connect server."""
    return "PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def quoted(name: str) -> str:
    """A column name that Spark takes literally."""
    return "`" + name.replace("`", "``") + "`"


@contextmanager
def spark_session(master: str | None) -> Iterator[SparkSession]:
    if master is not None and not _MASTER.fullmatch(master):
        raise InputError(
            f"--master must be local[N], yarn, or a spark://, k8s:// or sc:// URL, not {master!r}."
        )
    if master and spark_is_provided():
        raise InputError("Spark is already chosen by spark-submit or SPARK_REMOTE. Leave --master out here.")
    if not os.environ.get(DEBUG_VARIABLE):
        _quieten_pyspark()
    from pyspark.sql import SparkSession

    if callers_session := running_session():
        yield callers_session
        return
    builder, on_interrupt = SparkSession.builder, signal.getsignal(signal.SIGINT)
    if master and master.startswith("sc://"):
        builder = builder.remote(master)
    elif not spark_is_provided():
        _launch(master)
    spark = builder.getOrCreate()
    if threading.current_thread() is threading.main_thread() and not is_connect(spark):
        _cancel_jobs_on(signal.SIGINT, spark, on_interrupt)
        _cancel_jobs_on(signal.SIGTERM, spark, signal.getsignal(signal.SIGTERM))
    try:
        if not (is_connect(spark) or setting(spark, "spark.log.level") or os.environ.get(DEBUG_VARIABLE)):
            spark.sparkContext.setLogLevel("WARN")
        if setting(spark, "spark.sql.session.timeZone") is None:
            with suppress(Exception):  # if it is refused
                spark.conf.set("spark.sql.session.timeZone", "UTC")
        yield spark
    finally:
        with suppress(Exception):  # A JVM that has died must not hide the error that it caused.
            spark.stop()


def running_session() -> SparkSession | None:
    """This thread's session, or else the one that another thread started."""
    if "pyspark.sql" not in sys.modules:
        return None
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    with suppress(PySparkRuntimeError, AttributeError):  # A stopped context leaves its session behind.
        spark = SparkSession.active()
        if is_connect(spark) or spark.sparkContext.applicationId:
            return spark
    return None


def setting(spark: SparkSession, name: str) -> str | None:
    """None if it is not set, or if the server does not tell."""
    with suppress(Exception):
        return spark.conf.get(name, None)
    return None


@contextmanager
def temporary_settings(spark: SparkSession, settings: dict[str, str]) -> Iterator[None]:
    """Those that the server refuses stay as they are."""
    with _changing_settings:  # Or one thread would restore what another had set.
        before = {}
        for name, value in settings.items():
            with suppress(Exception):
                earlier = spark.conf.get(name, None)
                spark.conf.set(name, value)
                before[name] = earlier
        try:
            yield
        finally:
            with suppress(Exception):  # A JVM that has died must not hide the error that it caused.
                for name, earlier in before.items():
                    if earlier is None:
                        spark.conf.unset(name)
                    else:
                        spark.conf.set(name, earlier)


def _cancel_jobs_on(number: int, spark: SparkSession, handler: Any) -> None:
    """PySpark waits for a running job even while an exception unwinds, so cancel before `handler` raises
    one.
    """

    def keep_cancelling() -> None:
        """The job may be on its way, and not running yet."""
        with suppress(Exception):  # once Spark has stopped
            for _ in range(_CANCELLING_SECONDS * 4):
                spark.sparkContext.cancelAllJobs()
                time.sleep(0.25)

    def cancel(*arguments: Any) -> None:
        threading.Thread(target=keep_cancelling, daemon=True).start()  # this thread's connection is in use
        handler(*arguments)

    if callable(handler):
        signal.signal(number, cancel)


def launch_settings(master: str | None) -> dict[str, str]:
    """Choose settings. Those in the user's `spark-defaults.conf` win over ours, and --master over both."""
    configured = _configured_settings()
    master = master or configured.get("spark.master", "local[*]")
    settings = {"spark.app.name": "patmine", "spark.ui.showConsoleProgress": "false"}
    if master.startswith("local"):  # The heap gets less than half, since Python mines beside it.
        settings |= {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": f"{max(1024, int(0.4 * machine_memory()) >> 20)}m",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
            # Local files are listed much faster by the driver than by a job with a task for each.
            "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000000",
        }
    return {key: value for key, value in settings.items() if key not in configured} | {"spark.master": master}


def check_java(spark_version: str) -> None:
    """Spark 4 needs Java 17 or later. Spark 3.5 runs on 8 to 17, and its Arrow fails on 21."""
    is_older = spark_version.startswith("3.")
    usable, needed = (range(8, 18), "8, 11 or 17") if is_older else (range(17, 1000), "17 or later")
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=os.path.join(home, "bin") if home else None)
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if not version or int(version[1]) not in usable:
        found = f"Java {version[1]}" if version else "none"
        raise RuntimeError(
            f"Spark {spark_version} needs Java {needed}, and {'JAVA_HOME' if home else 'PATH'} has {found}. "
            "Install it with `apt install openjdk-17-jre-headless`, `brew install openjdk@17` "
            "or `conda install -c conda-forge openjdk=17`, and point JAVA_HOME at it."
        )


def _quieten_pyspark() -> None:
    warnings.filterwarnings("ignore", module="pyspark")
    warnings.filterwarnings("ignore", message="PySpark does not yet fully support pandas")
    # These print every query error, caught or not, with a stack trace.
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True


def _launch(master: str | None) -> None:
    """Start the JVM with its output in a scratch file, because it prints before a log level can be set."""
    from pyspark import SparkConf, SparkContext, __version__
    from pyspark.java_gateway import launch_gateway

    check_java(__version__)
    settings = launch_settings(master)
    if settings["spark.master"].startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ["PYSPARK_PYTHON"] = sys.executable
    conf = SparkConf().setAll(list(settings.items()))
    with tempfile.TemporaryFile("a+", errors="replace") as jvm_log:
        target = sys.stderr if os.environ.get(DEBUG_VARIABLE) else jvm_log
        try:
            gateway = launch_gateway(conf, {"stdout": target, "stderr": target})
        except RuntimeError as error:
            jvm_log.seek(0)
            raise RuntimeError(f"Spark did not start: {' '.join(jvm_log.read().split())[:400]}") from error
    SparkContext(conf=conf, gateway=gateway)


def _configured_settings() -> dict[str, str]:
    home = os.environ.get("SPARK_HOME") or str(resources.files("pyspark"))
    folder = os.environ.get("SPARK_CONF_DIR") or os.path.join(home, "conf")
    file = Path(folder, "spark-defaults.conf")
    text = file.read_text() if file.is_file() else ""
    return dict(re.findall(r"^\s*(spark\.[^\s=:]+)[ \t=:]+(.*\S)", text, re.MULTILINE))
