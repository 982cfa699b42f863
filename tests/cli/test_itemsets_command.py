import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

REPOSITORY = Path(__file__).parents[2]
AT_TWO = ("itemsets", "baskets.dat", "--min-count", "2")
ROWS = [["[1]", "3", "0.75"], ["[1, 2]", "2", "0.5"], ["[2]", "2", "0.5"]]


def run_process(*command, **environment):
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY), "SPARK_LOCAL_IP": "127.0.0.1"} | environment
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)


def test_top_rows_go_to_standard_output_and_progress_to_standard_error(patmine):
    run = patmine(*AT_TWO, "--show", 2)
    assert run.status == 0
    assert run.out.startswith("items\tfreq\tsupport\n")
    assert run.rows == ROWS[:2]
    assert "Reading baskets.dat\n" in run.err
    assert "Showing 2 of 3 rows" in run.err


def test_count_only(patmine):
    assert patmine(*AT_TWO, "--count-only").rows == [["1", "2"], ["2", "1"]]


def test_baskets_of_a_dat_file_are_named_by_line(patmine):
    assert patmine(*AT_TWO, "--with-baskets", "-o", "out").status == 0
    baskets = {tuple(row["items"]): sorted(row["baskets"]) for row in pq.read_table("out").to_pylist()}
    assert baskets == {(1,): [1, 2, 4], (2,): [1, 2], (1, 2): [1, 2]}


def test_line_items_give_the_same_rows_on_spark(patmine, spark):
    lines = {"receipt": [1, 1, 2, 3], "product": ["tea", "007", "tea", "jam"], "day": [1, 1, 1, 2]}
    pq.write_to_dataset(pa.table(lines), "lines", partition_cols=["day"])
    command = ("itemsets", "lines", "--basket-col", "receipt", "--item-col", "product", "--where", "day = 1")
    expected = [['["tea"]', "2", "1"], ['["007"]', "1", "0.5"], ['["007", "tea"]', "1", "0.5"]]
    assert patmine(*command, "--min-support", "0.5").rows == expected
    assert patmine(*command, "--min-support", "0.5", "--master", "local[2]").rows == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.dat", "--min-count", 1], "does not exist"),
        (["baskets.dat"], "--min-support"),
        (["baskets.dat", "--min-support", "1.5"], "--min-support"),
        (["baskets.dat", "--min-count", "many"], "--min-count"),
        (["baskets.dat", "--min-count", 1, "--items-col", "goods"], "no column 'goods'"),
        (["baskets.dat", "--min-count", 1, "--items-col", "line"], "line"),
        (["baskets.dat", "--min-count", 1, "--master", "nowhere"], "--master"),
        (["baskets.dat", "--min-count", 1, "-o", ".", "--overwrite"], "overlaps"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(patmine, arguments, message):
    run = patmine("itemsets", *arguments)
    assert (run.status, run.out) == (2, "")
    assert run.err.count("Error:") == 1
    assert message in run.err.partition("Error:")[2]


def test_too_many_patterns_leave_the_earlier_output(patmine):
    assert patmine(*AT_TWO, "-o", "out").status == 0
    run = patmine(
        "itemsets", "baskets.dat", "--min-count", 1, "--max-patterns", 2, "-o", "out", "--overwrite"
    )
    assert run.status == 2
    assert "--max-patterns" in run.err
    assert len(pq.read_table("out")) == len(ROWS)


@pytest.mark.usefixtures("patmine")
def test_a_small_input_needs_neither_java_nor_pyspark():
    run = run_process(sys.executable, "-X", "importtime", "-m", "patmine_dist", *AT_TWO, JAVA_HOME="absent")
    assert run.returncode == 0
    assert "pyspark" not in run.stderr


@pytest.mark.usefixtures("patmine")
def test_without_java_the_message_says_how_to_get_it():
    run = run_process(
        sys.executable, "-m", "patmine_dist", *AT_TWO, "--master", "local[1]", JAVA_HOME="absent"
    )
    assert run.returncode == 1
    assert "Java 17 or later" in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.usefixtures("patmine")
def test_spark_starts_by_itself_and_quietly():
    run = run_process(sys.executable, "-m", "patmine_dist", *AT_TWO, "--master", "local[2]")
    assert run.returncode == 0, run.stderr
    assert [line.split("\t") for line in run.stdout.splitlines()[1:]] == ROWS
    assert "WARN" not in run.stderr


@pytest.mark.usefixtures("patmine")
def test_spark_submit():
    from pyspark.find_spark_home import _find_spark_home

    submit = [Path(_find_spark_home(), "bin/spark-submit"), "--master", "local[2]"]
    submit += [
        "--properties-file",
        REPOSITORY / "conf/local.conf",
        "--conf",
        "spark.ui.enabled=false",
    ]
    job = [REPOSITORY / "spark_jobs/itemsets.py", *AT_TWO[1:], "-o", "out"]
    run = run_process(*submit, *job, PYSPARK_PYTHON=sys.executable, SPARK_HOME=_find_spark_home())
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Starting Spark" in run.stdout + run.stderr
    assert sorted(pq.read_table("out")["freq"].to_pylist()) == [2, 2, 3]


def test_an_input_without_rows_gives_an_empty_result_and_a_warning(patmine):
    run = patmine(*AT_TWO, "--where", "line > 100")
    assert (run.status, run.rows) == (0, [])
    assert "Warning: The input has no rows that meet --where" in run.err


def test_top_k_prints_every_group(patmine, tmp_path):
    (tmp_path / "sales.csv").write_text("r,region,item\n1,a,x\n1,a,y\n2,a,x\n3,b,x\n3,b,z\n4,c,y\n")
    columns = "--basket-col", "r", "--item-col", "item", "--group-by", "region"
    rows = patmine("itemsets", "sales.csv", *columns, "--top-k", 2).rows
    assert sorted(row[0] for row in rows) == ["a", "a", "b", "b", "c"]
