"""A suite that times reading a large CSV file, each reader in a process of its own."""

import json
import resource
import subprocess
import sys
import tempfile
from functools import partial

import pyarrow as pa
import pyarrow.csv
from measuring import Table, check_equal, timed

from patmine_dist.formats.scan import Scan
from patmine_dist.formats.selection import connect_duckdb

LINES = 20_000_000
COLUMNS = ["basket_id", "product"]
PRODUCTS = {
    "codes": "'P' || hash(i) % 20000",
    "names, some quoted": "if(hash(i) % 100 = 0, 'tea, green ', 'green tea ') || hash(i) % 20000",
}


def reading(table: Table) -> None:
    """Two text columns of 20 million line items, beside the bare reads of Arrow and DuckDB."""
    for case in filter(table.wants, PRODUCTS):
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/lines.csv"
            connect_duckdb().sql(
                f"SELECT i // 10 AS basket_id, {PRODUCTS[case]} AS product, 1 + hash(i) % 5 AS quantity, "
                f"DATE '2025-01-01' + (i // 100000)::INTEGER AS day FROM range({LINES}) AS lines(i)"
            ).write_csv(path)
            own, arrow, duck = (_in_new_process(reader, path) for reader in READERS)
        check_equal(case, own[1], arrow[1], duck[1], LINES)
        cells = {"patmine, s": own[0], "Arrow, s": arrow[0], "DuckDB, s": duck[0], "Peak, MB": own[2]}
        table.add(case, cells, own[0] / arrow[0])


def _patmine(path: str) -> int:
    return len(Scan(path).select(COLUMNS).collect())


def _arrow(path: str) -> int:
    as_text = pyarrow.csv.ConvertOptions(
        include_columns=COLUMNS, column_types=dict.fromkeys(COLUMNS, pa.string())
    )
    return len(pyarrow.csv.read_csv(path, None, pyarrow.csv.ParseOptions(newlines_in_values=True), as_text))


def _duckdb(path: str) -> int:
    return len(connect_duckdb().read_csv(path, all_varchar=True).select(*COLUMNS).to_arrow_table())


READERS = {"patmine": _patmine, "arrow": _arrow, "duckdb": _duckdb}


def _in_new_process(reader: str, path: str) -> list[float]:
    """Give the seconds, the rows and the peak megabytes."""
    return json.loads(subprocess.check_output([sys.executable, __file__, reader, path]))


if __name__ == "__main__":
    read = partial(READERS[sys.argv[1]], sys.argv[2])
    read()  # Imports and the page cache are not the reader's time.
    seconds, rows = timed(read)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print([seconds, rows, peak >> (20 if sys.platform == "darwin" else 10)])
