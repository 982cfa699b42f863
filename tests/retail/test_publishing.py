import itertools
import json
import multiprocessing
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from threading import Barrier
from types import SimpleNamespace

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

from patmine_dist.errors import InputError
from patmine_dist.retail import latest_run, remove_old_runs
from patmine_dist.retail.publishing import runs as runs_module
from patmine_dist.retail.publishing import storage as storage_module
from patmine_dist.retail.publishing.locations import refuse_overlap, table_folders
from patmine_dist.retail.publishing.runs import Runs
from patmine_dist.retail.publishing.storage import Storage


def publish(output, day, values=(1,), meanwhile=lambda: None):
    runs = Runs(output)
    run = runs.next_run(date(2025, 6, day))
    with runs.publishing(run) as draft:
        draft.add_table("rules", pa.table({"freq": pa.array(values, pa.int64())}))
        meanwhile()
        draft.add_file("report.html", b"page")
    return runs.path(run)


def current(output):
    return pq.read_table(f"{latest_run(output)}/rules")["freq"].to_pylist()


@pytest.mark.parametrize("values", [[], [1, 2, 3, 4, 5]])
def test_a_table_is_a_folder_that_common_readers_open(tmp_path, monkeypatch, values):
    monkeypatch.setattr(runs_module, "_ROWS_PER_FILE", 2)
    run = publish(tmp_path / "a b#c", 1, values)
    assert current(f"file://{tmp_path}/a b#c") == values
    assert pd.read_parquet(f"{run}/rules")["freq"].tolist() == values
    assert duckdb.read_parquet(f"{run}/rules/*.parquet").fetchall() == [(value,) for value in values]


def test_a_rerun_displaces_its_date_whatever_the_clock_says_and_a_backfill_does_not(tmp_path, monkeypatch):
    first = publish(tmp_path, 20, [1])
    monkeypatch.setattr(runs_module, "_clock", lambda: "20000101T000000000000Z")
    for value in range(2, 12):
        publish(tmp_path, 20, [value])
    publish(tmp_path, 19, [0])
    assert current(tmp_path) == [11]
    assert Path(first, "report.html").exists()


def publish_and_die(output, step):
    """Stop dead, with no clean-up, as the `step`th file is opened or closed."""
    steps, writing = itertools.count(), Storage.writing

    @contextmanager
    def mortal(storage, name):
        if next(steps) == step:
            os._exit(9)
        with writing(storage, name) as stream:
            if next(steps) == step:
                os._exit(9)
            yield stream

    Storage.writing = mortal
    publish(output, 2, [2])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_run_killed_at_any_step_leaves_the_previous_one_current(tmp_path):
    previous = publish(tmp_path, 1, [1])
    for step in range(8):
        process = multiprocessing.get_context("fork").Process(target=publish_and_die, args=(tmp_path, step))
        process.start()
        process.join()
        assert process.exitcode == 9
        # The last step is the commit record: once it exists, the run is whole.
        assert current(tmp_path) == ([2] if step == 7 else [1])
    assert Path(previous, "report.html").read_text() == "page"


def test_a_url_keeps_its_options_and_a_missing_bucket_is_named(tmp_path, monkeypatch):
    def from_uri(url):
        assert url == "s3://shop/out?region=here"
        return SubTreeFileSystem(str(tmp_path), LocalFileSystem()), "shop/out"

    monkeypatch.setattr(storage_module, "FileSystem", SimpleNamespace(from_uri=from_uri))
    storage = Storage("s3a://shop/out/?region=here")
    assert storage.address("runs/one") == "s3a://shop/out/runs/one?region=here"
    with pytest.raises(InputError, match="no bucket shop"):
        storage.check_writable()


def test_a_failed_run_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError):
        publish(tmp_path, 1, meanwhile=lambda: 1 / 0)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
    with pytest.raises(InputError, match="no complete run"):
        latest_run(tmp_path)


def test_two_runs_at_once_both_stay_whole(tmp_path):
    both_writing = Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        paths = list(pool.map(lambda value: publish(tmp_path, 1, [value], both_writing.wait), [1, 2]))
    assert [pq.read_table(f"{path}/rules")["freq"].to_pylist() for path in paths] == [[1], [2]]
    assert latest_run(tmp_path) == max(paths)


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda run: (run / "manifest.json").write_text("{"),
        lambda run: (run / "rules/part-00000.parquet").write_text(""),
        lambda run: (run / "report.html").unlink(),
    ],
)
def test_a_damaged_run_is_passed_over_and_not_counted_as_kept(tmp_path, caplog, damage):
    sound = publish(tmp_path, 1)
    damage(Path(publish(tmp_path, 2)))
    assert remove_old_runs(tmp_path, keep=1) == []
    assert latest_run(tmp_path) == sound
    assert "Passing over the run 2025-06-02" in caplog.text


def test_a_manifest_from_a_later_program_is_refused(tmp_path):
    Path(publish(tmp_path, 1), "manifest.json").write_text(json.dumps({"manifest_version": 2}))
    with pytest.raises(InputError, match="manifest version 2"):
        latest_run(tmp_path)


def test_removal_takes_only_old_and_abandoned_runs(tmp_path):
    old, *kept = (publish(tmp_path, day) for day in (1, 2, 3))
    abandoned, writing = (
        tmp_path / f"runs/2025-06-01_r2_{runs_module._clock(timedelta(days))}_abcdef" for days in (3, 0)
    )
    for folder in (abandoned, writing, tmp_path / "runs/notes"):
        folder.mkdir()
    with pytest.raises(InputError, match="from 1"):
        remove_old_runs(tmp_path, keep=0)
    assert remove_old_runs(tmp_path, keep=2) == [old, str(abandoned)]
    assert set((tmp_path / "runs").iterdir()) == {*map(Path, kept), writing, tmp_path / "runs/notes"}


@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("/shop/lines/out", "/shop/lines"),
        ("/shop", "/shop/lines"),
        ("/shop/out", "/shop/*"),
        ("/shop/out", "/shop/**/*.parquet"),
        ("s3://shop/lines/out", "s3a://shop/lines"),
        ("/shop/lines/out", *table_folders(["file:/shop/lines/year=2025/day=1/part-0"])),
    ],
)
def test_an_output_that_overlaps_the_input_is_refused(output, source):
    refuse_overlap("/elsewhere/lines", [source])
    with pytest.raises(InputError, match="overlaps"):
        refuse_overlap(output, [source])
