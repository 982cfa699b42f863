"""Suites that run in this process, beside pyfim and rusket."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import fim
import pyarrow as pa
import pyarrow.compute as pc
import rusket
import scipy.sparse
import workloads
from measuring import Table, check_equal, limited_threads, timed, timed_up_to

from patmine_dist import count_itemsets, frequent_itemsets

# Thresholds for all, closed and maximal sets at which pyfim needs a second. On mushroom it never does.
THRESHOLDS = {
    "chess": (700, 1150, 900),
    "mushroom": (1, 1, 1),
    "connect": (9000, 14000, 7000),
    "retail": (2, 4, 4),
    "BMS-WebView-1": (30, 8, 30),
    "T10I4D100K": (2, 5, 5),
    "products": (6, 8, 8),
    "types": (20, 40, 40),
    "categories": (120, 200, 200),
}
LISTED = {"chess": 1500, "mushroom": 600, "connect": 50000, "retail": 5, "T10I4D100K": 5, "types": 30}
_TARGETS = {"all": "s", "closed": "c", "maximal": "m"}


def _cases(table: Table) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for place, kind in enumerate(_TARGETS):
        for name, counts in THRESHOLDS.items():
            if table.wants(case := f"{name}, {kind} at {counts[place]}"):
                yield case, name, {"min_count": counts[place], "kind": kind}


def _total(data: pa.Table, **options: Any) -> int:
    return sum(map(int, count_itemsets(data, **options)["patterns"].to_pylist()))


def _warm(data: pa.Table, algorithm: str = "auto") -> None:
    frequent_itemsets(data.slice(0, 50), min_count=45, max_len=2, algorithm=algorithm)


def without_universal_items(data: pa.Table) -> pa.Table:
    """pyfim leaves out some sets of the items that are in every basket, so neither side gets them."""
    rows = data["items"].to_pylist()
    universal = {
        item
        for item, count in Counter(item for row in rows for item in set(row)).items()
        if count == len(rows)
    }
    return pa.table({"items": [[item for item in row if item not in universal] for row in rows]})


def counting(table: Table) -> None:
    """One thread, counting only. Each side starts from its own form of input: Arrow, or Python lists."""
    for case, name, options in _cases(table):
        data = without_universal_items(workloads.baskets(name))
        rows, times = data["items"].to_pylist(), {}
        _warm(data)
        with limited_threads(1):
            ours, total = timed(partial(_total, data, **options))
        for peer in (fim.eclat, fim.fpgrowth):
            work = partial(
                peer, rows, target=_TARGETS[options["kind"]], supp=-options["min_count"], report="#"
            )
            times[f"pyfim {peer.__name__}"], spectrum = timed(work, runs=1)
            check_equal(case, total, int(sum(spectrum.values())))
        table.add(
            case, {"Itemsets": total, **times, "patmine": ours}, min(times.values()) / ours, options["kind"]
        )


def one_hot(data: pa.Table) -> Any:
    lists = data["items"].combine_chunks()
    codes = lists.flatten().dictionary_encode().indices.to_numpy()
    matrix = scipy.sparse.csr_matrix(
        ([1] * len(codes), codes, lists.offsets.to_numpy()), dtype="uint8", copy=True
    )
    matrix.sum_duplicates()
    return matrix


def listing(table: Table) -> None:
    """All cores, with the itemsets returned."""
    for name, count in LISTED.items():
        if not table.wants(case := f"{name} at {count}"):
            continue
        data = without_universal_items(workloads.baskets(name))
        _warm(data)
        ours, result = timed(partial(frequent_itemsets, data, min_count=count))
        rows = data["items"].to_pylist()
        runs = [
            timed(partial(peer, rows, supp=-count, report="a"), runs=1) for peer in (fim.eclat, fim.fpgrowth)
        ]
        work = partial(rusket.fpgrowth, one_hot(data), min_support=(count - 0.5) / len(data))
        times = {"pyfim": min(seconds for seconds, _ in runs)}
        times["rusket"], theirs = timed(work, runs=1)
        check_equal(case, len(result), len(runs[0][1]), len(theirs))
        check_equal(case, pc.sum(result["freq"]).as_py(), sum(freq for _, freq in runs[0][1]))
        table.add(case, {"Itemsets": len(result), **times, "patmine": ours}, min(times.values()) / ours)


def algorithms(table: Table) -> None:
    """One thread, counting only.

    The ratio is the best fixed choice over `auto`; `inf` is over twice `auto`.
    """
    for case, name, options in _cases(table):
        data, times = workloads.baskets(name), {}
        for algorithm in ("auto", "lcm", "eclat", "fpgrowth"):
            _warm(data, algorithm)
            with limited_threads(1):
                work = partial(_total, data, algorithm=algorithm, **options)
                times[algorithm], total = timed_up_to(2 * times.get("auto", 600), work)
            if algorithm == "auto":
                expected = total
            check_equal(case, expected, total or expected)
        table.add(
            case,
            times,
            min(times["lcm"], times["eclat"], times["fpgrowth"], 2 * times["auto"]) / times["auto"],
        )


def threads(table: Table) -> None:
    """Counting only, on jobs of about a second or more."""
    heavy = [
        ("chess", "all", 300),
        ("chess", "closed", 400),
        ("connect", "maximal", 4000),
        ("retail", "closed", 2),
        ("T10I4D100K", "closed", 2),
        ("products", "all", 3),
        ("types", "all", 8),
        ("categories", "closed", 40),
    ]
    for name, kind, count in heavy:
        if table.wants(case := f"{name}, {kind} at {count}"):
            data, times, totals = workloads.baskets(name), {}, {}
            _warm(data)
            for cap in (1, 2):
                with limited_threads(cap):
                    times[cap], totals[cap] = timed(partial(_total, data, kind=kind, min_count=count))
            check_equal(case, *totals.values())
            table.add(case, {"1 thread": times[1], "2 threads": times[2]}, times[1] / times[2])
