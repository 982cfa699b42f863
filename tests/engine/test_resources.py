from types import SimpleNamespace

import pytest

from patmine_dist.engine.spark import session
from patmine_dist.engine.spark.resources import Machine, derived_memory, promised_cores

MACHINE = Machine(memory=16 << 30, cores=16)


def settings(text):
    return {f"spark.{name}": value for name, value in (pair.split("=", 1) for pair in text.split())}.get


@pytest.mark.parametrize(
    ("text", "megabytes"),
    [
        ("master=local[2] driver.memory=2g", 512),
        ("master=yarn executor.memory=20g executor.cores=2", 1024 - 400),
        ("master=yarn executor.cores=4 executor.memoryOverhead=6g", 1536 - 400),
        ("master=yarn executor.cores=4 task.cpus=2 executor.pyspark.memory=2g", 1024 - 400),
        ("master=k8s://x executor.memory=10g executor.cores=4", 1024 - 400),
        ("master=k8s://x executor.memory=4g executor.memoryOverheadFactor=0.25", 1024 - 400),
        ("master=spark://x executor.memory=4g", 576 - 400),  # one executor takes all 16 cores
        ("master=spark://x executor.memory=1g executor.cores=4", 576 - 400),
    ],
)
def test_a_task_gets_its_share_of_what_python_has(caplog, text, megabytes):
    assert derived_memory(settings(text), lambda: 2, lambda: MACHINE) == megabytes << 20
    assert not caplog.messages


def test_the_default_overhead_of_yarn_is_called_too_small(caplog):
    assert derived_memory(settings("master=yarn executor.memory=4g executor.cores=4"), None, None) == 64 << 20
    assert "only 102 MB" in caplog.text


@pytest.mark.parametrize(
    ("text", "cores"),
    [
        ("master=yarn executor.instances=50 executor.cores=4", 200),
        ("master=spark://x cores.max=64 task.cpus=2", 32),
        ("master=yarn dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=9 executor.cores=2", 18),
        ("master=yarn dynamicAllocation.enabled=true sql.shuffle.partitions=auto", 200),
        ("master=yarn dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=10000", 200),
        ("master=yarn executor.instances=50 default.parallelism=8", 1),
        ("", 1),
    ],
)
def test_cores_that_have_not_registered_yet_count(text, cores):
    assert promised_cores(settings(text)) == cores


@pytest.mark.parametrize(
    ("spark_version", "java", "fits"),
    [
        ("3.5.1", "1.8.0", True),
        ("3.5.1", "17.0", True),
        ("3.5.1", "21.0", False),
        ("4.0.0", "11.0", False),
        ("4.0.0", "21.0", True),
    ],
)
def test_java_must_suit_the_installed_spark(monkeypatch, spark_version, java, fits):
    monkeypatch.setattr(session.shutil, "which", lambda *_, **__: "java")
    monkeypatch.setattr(
        session.subprocess, "run", lambda *_, **__: SimpleNamespace(stderr=f'version "{java}"')
    )
    if fits:
        assert session.check_java(spark_version) is None
    else:
        with pytest.raises(RuntimeError, match=f"Spark {spark_version} needs Java .* has Java {java[:2]}"):
            session.check_java(spark_version)
