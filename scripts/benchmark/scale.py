"""Out of core: the command, and `spark-submit` with a 2 GB heap, watching every Python process's memory."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from measuring import Table, check_equal
from processes import PROGRAMS, submission, watched

_PRODUCTS, _FILE_BASKETS = 10**6, 10**6
_PLANTED, _PLANTED_EVERY = [2_000_001, 2_000_002, 2_000_003], 500
_STEPS = ("Packing the input", "Counting items", "Counting pairs", "Projecting", "Mining")


def _baskets(count: int, seed: int, staples: int = 50, share: float = 0.35) -> pa.ListArray:
    """Ten draws each: this share from the staples, and the rest from a long tail.

    One in 500 has the planted set.
    """
    rng = np.random.default_rng(seed)
    draws = rng.random((count, 10), np.float32)
    tail = staples + (_PRODUCTS * rng.random((count, 10), np.float32) ** 3).astype(np.int32)
    items = np.where(draws < share, (draws * (staples / share)).astype(np.int32), tail)
    # This keeps baskets distinct, and sells every product.
    items[:, 9] = staples + rng.integers(_PRODUCTS, size=count)
    items[::_PLANTED_EVERY, :3] = _PLANTED
    return pa.ListArray.from_arrays(np.arange(count + 1) * 10, items.ravel())


def _write_shop(folder: Path, files: range) -> None:
    def write(file: int) -> None:
        (folder / f"day={file}").mkdir(parents=True)
        # So many staples that the rarest one's projection exceeds the budget, even with equal rows merged.
        table = pa.table({"items": _baskets(_FILE_BASKETS, file, staples=80, share=0.6)})
        pq.write_table(
            table, folder / f"day={file}" / "part.parquet", row_group_size=250_000, use_dictionary=False
        )

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, files))


def _submit(source: Path, out: Path, *options: Any, on_spark: bool = True) -> dict[str, Any]:
    arguments = "itemsets", source, "-o", out, "--overwrite", *options
    run = watched(submission(*arguments) if on_spark else [PROGRAMS / "patmine", *arguments], _STEPS)
    return {
        "Seconds": run.seconds,
        "CPU seconds": run.cpu_seconds,
        **run.steps,
        "Largest Python process, MB": run.megabytes,
    }


def _count(out: Path, condition: str = "true") -> int:
    return duckdb.sql(f"select count(*) from '{out}/*.parquet' where {condition}").fetchall()[0][0]


def _check_by_sql(source: Path, out: Path, baskets: int) -> None:
    found = f"'{out}/*.parquet'"
    planted = duckdb.sql(f"select freq from {found} where items = {_PLANTED}").fetchall()
    check_equal("the planted set", planted, [(baskets // _PLANTED_EVERY,)])
    sample = duckdb.sql(
        f"select arg_min(items, hash(items)), arg_min(freq, hash(items)) from {found} group by len(items)"
    ).fetchall()
    tests = (" and ".join(f"list_contains(items, {item})" for item in items) for items, _ in sample)
    counts = duckdb.sql(
        f"select {', '.join(f'count_if({test})' for test in tests)} from '{source}/*/*.parquet'"
    )
    check_equal("a sample", list(counts.fetchall()[0]), [freq for _, freq in sample])


def growth(table: Table) -> None:
    """A million products, at a support of 0.01%."""
    with tempfile.TemporaryDirectory() as scratch:
        source, written = Path(scratch, "shop"), 0
        for files, on_spark in product((10, 100), (False, True)):
            if table.wants(case := f"{files} million baskets, {'on Spark' if on_spark else 'in process'}"):
                _write_shop(source, range(written, files))
                written, out = files, Path(scratch, f"out{files}")
                measured = _submit(source, out, "--min-support", "0.0001", on_spark=on_spark)
                _check_by_sql(source, out, files * _FILE_BASKETS)
                table.add(case, {"Itemsets": _count(out), **measured})


def skew(table: Table) -> None:
    def lopsided(source: Path) -> tuple[list[Any], str, int]:
        """An item in every basket, one store with 90% of them, and a basket of 50,000 items."""
        count = 5 * _FILE_BASKETS
        items = np.column_stack(
            [_baskets(count, 0).flatten().to_numpy().reshape(-1, 10), np.full(count, -1, np.int32)]
        )
        lists = pa.ListArray.from_arrays(
            np.append(np.arange(count + 1) * 11, count * 11 + 50_000), np.append(items, np.arange(-1, 49_999))
        )
        stores = np.append(np.where(np.arange(count) % 10, 0, np.arange(count) // 10 % 3 + 1), 0)
        pq.write_table(
            pa.table({"store": stores, "items": lists}), source / "all.parquet", row_group_size=250_000
        )
        return ["--min-support", "0.0001", "--group-by", "store"], "items = [-1] and support = 1", 4

    def tiny_files(source: Path) -> tuple[list[Any], str, int]:
        lists = _baskets(_FILE_BASKETS, 0)
        for file in range(10_000):
            pq.write_table(pa.table({"items": lists.slice(file * 100, 100)}), source / f"{file}.parquet")
        return (
            ["--min-support", "0.0001"],
            f"items = {_PLANTED} and freq = {_FILE_BASKETS // _PLANTED_EVERY}",
            1,
        )

    def many_results(source: Path) -> tuple[list[Any], str, int]:
        pq.write_table(
            pa.table({"items": [list(range(20 * n, 20 * n + 20)) for n in range(96)]}), source / "all.parquet"
        )
        return ["--min-count", 1], "true", 96 * (2**20 - 1)

    cases = {
        "a universal item, a giant store and a giant basket": lopsided,
        "10,000 tiny files": tiny_files,
        "100 million results": many_results,
    }
    for case, prepare in cases.items():
        if table.wants(case):
            with tempfile.TemporaryDirectory() as scratch:
                source, out = Path(scratch, "in"), Path(scratch, "out")
                source.mkdir()
                options, condition, expected = prepare(source)
                measured = _submit(source, out, *options)
                check_equal(case, _count(out, condition), expected)
                table.add(case, {"Itemsets": _count(out), **measured})
