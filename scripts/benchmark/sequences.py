"""Sequences: beside cSPADE and SPMF on one thread, and beside MLlib's PrefixSpan on Spark."""

import functools
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import SubprocessError
from typing import Any

import on_spark
import pyarrow as pa
import workloads
from measuring import Table, check_equal, limited_threads, timed
from peers import run_peer, run_spmf
from pyspark.ml.fpm import PrefixSpan

from patmine_dist import count_sequences, frequent_sequences, read_table

PLAIN = [
    ("bms1", 36),
    ("leviathan", 58),
    ("leviathan", 35),
    ("sign", 44),
    ("sign", 28),
    ("sepsis", 60),
    ("kosarak25k", 30),
]
GAPPED = [
    ("leviathan", 40, 3),  # at 20, cSPADE crashes
    ("leviathan", 60, 10),
    ("sign", 7, 5),
    ("sign", 25, 15),
    ("sepsis", 40, 2),
    ("kosarak25k", 40, 4),
]
CLOSED = [("bms1", 42), ("leviathan", 150), ("sign", 100), ("sepsis", 200), ("kosarak25k", 50)]
HEAVY = [("sign", 22), ("leviathan", 25), ("kosarak25k", 28), ("sign x10", 600), ("leviathan x10", 700)]


@functools.cache
def _sequences(name: str) -> pa.Table:
    """`sign x10` is ten copies. No miner here merges equal sequences."""
    name, _, copies = name.partition(" x")
    one = read_table(workloads.public_file(f"sequences/{name}.spmf"), "sequence")
    return pa.concat_tables([one] * int(copies or 1))


def _total(data: pa.Table, **keywords: Any) -> int:
    with limited_threads(1):
        return sum(map(int, count_sequences(data, **keywords)["patterns"].to_pylist()))


def _index_for_cspade(data: pa.Table, folder: str) -> None:
    rows = (
        f"{number} {time} {len(element)} {' '.join(map(str, sorted(element)))}\n"
        for number, sequence in enumerate(data["sequence"].to_pylist(), 1)
        for time, element in enumerate(sequence, 1)
    )
    Path(folder, "db.ascii").write_text("".join(rows))
    run_peer("makebin", "db.ascii", "db.data", folder=folder)
    run_peer("getconf", "-i", "db", "-o", "db", folder=folder)
    run_peer("exttpose", "-i", "db", "-o", "db", "-s", 0, "-l", "-x", folder=folder)


def beside_cspade(table: Table) -> None:
    """Counting only. cSPADE's time leaves out the three programs that build its index."""
    for name, count, gap in [*((*case, None) for case in PLAIN), *GAPPED]:
        if table.wants(case := f"{name} at {count}" + (f", max gap {gap}" if gap else "")):
            with tempfile.TemporaryDirectory() as folder:
                _index_for_cspade(_sequences(name), folder)
                options = ["-e", 1, "-r", "-m", 2000, "-i", "db", "-v", count, *(["-u", gap] if gap else [])]
                their_time = timed(functools.partial(run_peer, "spade", *options, folder=folder))[0]
                by_size = Path(folder, "summary.out").read_text().splitlines()[-1].split(":")[1]
            our_time, total = timed(functools.partial(_total, _sequences(name), min_count=count, max_gap=gap))
            check_equal(case, total, sum(map(int, by_size.split())))
            cells = {"Sequences": total, "cSPADE": their_time, "patmine": our_time}
            table.add(case, cells, their_time / our_time, "with a gap" if gap else "plain")


def closed_beside_spmf(table: Table) -> None:
    """Listing, against the fastest of SPMF's miners whose answer is right."""
    for name, count in CLOSED:
        if table.wants(case := f"{name}, closed at {count}"):
            data, times = _sequences(name), {}
            with limited_threads(1):
                our_time, found = timed(
                    functools.partial(frequent_sequences, data, min_count=count, kind="closed")
                )
            with tempfile.TemporaryDirectory() as folder:
                source, out = workloads.public_file(f"sequences/{name}.spmf"), Path(folder, "out")
                for algorithm in ("CloSpan", "BIDE+", "CM-ClaSP", "CloFast"):
                    share, patience = f"{(count - 0.5) / len(data):.12f}", min([60, *times.values()]) + 1
                    with suppress(SubprocessError):
                        seconds = run_spmf(algorithm, source, out, share, timeout=patience)
                        if out.read_text().count("#SUP") == len(found):
                            times[algorithm] = seconds
            best = min(times, key=times.__getitem__)
            table.add(
                case,
                {"Sequences": len(found), "Miner": best, "SPMF": times[best], "patmine": our_time},
                times[best] / our_time,
            )


def beside_mllib(table: Table) -> None:
    """From Parquet to Parquet. Each side first runs the same data at a high threshold, untimed."""
    for name, count in HEAVY:
        if table.wants(case := f"{name} at {count}"):
            source, total = on_spark.as_files(_sequences(name)), len(_sequences(name))
            data = on_spark.session().read.parquet(source)

            def ours(count: int, source: str = source) -> str:
                return on_spark.mine_files(frequent_sequences, source, min_count=count)

            def theirs(count: int, data: Any = data, total: int = total) -> str:
                # With this limit MLlib projects once and mines locally, which is its fastest way.
                miner = PrefixSpan(
                    minSupport=(count - 0.5) / total, maxPatternLength=1000, maxLocalProjDBSize=10**9
                )
                return on_spark.write(miner.findFrequentSequentialPatterns(data))

            for warm_up in (ours, theirs, ours):
                warm_up(3 * count)
            sides = functools.partial(ours, count), functools.partial(theirs, count)
            on_spark.add_beside_mllib(
                table, case, "all cases", *sides, "list_transform(sequence, lambda e: list_sort(e)), freq"
            )
