"""When the job runs again. The analysis and the report have their own tests, so here they are empty."""

import json
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist.errors import InputError
from patmine_dist.retail import latest_run, nightly, run_nightly
from patmine_dist.retail.tables import SCHEMAS

DAY = "2025-06-30"
LINES = {"basket": "receipt", "item": "item", "date": "day"}


@pytest.fixture(autouse=True)
def _shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = {name: schema.empty_table() for name, schema in SCHEMAS.items()}
    monkeypatch.setattr(nightly, "analyse", lambda *_: tables)
    monkeypatch.setattr(nightly, "report_files", lambda *_: {})
    sell(DAY, "ab")


def sell(day, items, folder="lines", file="first"):
    partition = Path(folder, f"day={day}")
    partition.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        pa.table({"receipt": [1] * len(items), "item": list(items)}), partition / f"{file}.parquet"
    )


def settings(**sections):
    return {"input": LINES | {"path": "lines"}, "window": {"days": 2}, "output": {"path": "out"}} | sections


def test_only_a_change_in_the_two_windows_causes_a_new_run(spark):
    first = run_nightly(settings(), DAY, spark)
    sell("2025-07-01", "c")
    sell("2025-06-26", "c")
    sell(DAY, "ba")
    assert run_nightly(settings(), date(2025, 6, 30)) == first
    sell("2025-06-27", "c")
    late = run_nightly(settings(), DAY, spark)
    sell(DAY, "ac")
    rewritten = run_nightly(settings(), DAY, spark)
    assert first < late < rewritten == latest_run("out")

    manifest = json.loads(Path(rewritten, "manifest.json").read_text())
    assert manifest["inputs"]["lines"]["rows"] == 3
    assert manifest["settings"]["window"] == {"days": 2}
    assert manifest["counts"] == dict.fromkeys(SCHEMAS, 0)
    assert "Writing the report" in manifest["timings"]
    assert spark.read.parquet(f"{rewritten}/rules").columns == SCHEMAS["rules"].names


def test_settings_products_the_program_and_force_each_cause_a_new_run(spark, monkeypatch):
    def run(kind="x", min_count=1, **options):
        pq.write_table(pa.table({"id": ["a"], "kind": [kind]}), "products.parquet")
        products = {"path": "products.parquet", "key": "id", "hierarchy": ["kind"]}
        return run_nightly(
            settings(products=products, mining={"min_count": min_count}), DAY, spark, **options
        )

    paths = [run(), run(min_count=2), run(), run(kind="y"), run(kind="y", force=True)]
    monkeypatch.setattr(nightly, "describe_program", lambda: {"version": "next"})
    paths.append(run(kind="y", keep_runs=2))
    assert paths == sorted(set(paths))
    assert [Path(path).exists() for path in paths] == [False] * 4 + [True] * 2


def test_a_file_added_to_a_catalog_table_causes_a_new_run(spark, tmp_path):
    spark.sql(f"CREATE TABLE nightly_lines USING parquet LOCATION '{tmp_path / 'lines'}'")
    try:
        spark.catalog.recoverPartitions("nightly_lines")
        config = settings(input=LINES | {"table": "nightly_lines"})
        first = run_nightly(config, DAY, spark)
        sell(DAY, "c", file="late")
        assert run_nightly(config, DAY, spark) > first
        with pytest.raises(InputError, match="overlaps"):
            run_nightly(config | {"output": {"path": "lines/out"}}, DAY, spark)
    finally:
        spark.sql("DROP TABLE nightly_lines")


@pytest.mark.parametrize("step", ["analyse", "report_files"])
def test_an_interrupted_run_leaves_the_previous_one_current(spark, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    previous = run_nightly(settings(), DAY, spark)
    monkeypatch.setattr(nightly, step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_nightly(settings(), DAY, spark, force=True, keep_runs=1)
    assert [str(path) for path in Path("out/runs").resolve().iterdir()] == [previous] == [latest_run("out")]


def test_relative_paths_start_at_the_settings_file(tmp_path, monkeypatch):
    Path("job.toml").write_text(
        'input = {path = "lines", basket = "receipt", item = "item", date = "day"}\noutput = {path = "out"}'
    )
    from_inside = nightly.NightlyJob("job.toml", DAY).config
    monkeypatch.chdir("lines")
    assert nightly.NightlyJob("../job.toml", DAY).config == from_inside
    assert Path(from_inside.output.path) == tmp_path.resolve() / "out"
