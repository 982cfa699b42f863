"""Write CSV that opens correctly in a spreadsheet."""

import codecs
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from patmine_dist.formats.selection import connect_duckdb, duckdb_name


def write_csv(batches: pa.RecordBatchReader, path: Path) -> int:
    """Write the batches and count their rows."""
    connection = connect_duckdb()
    cells = ", ".join(f"{_cell(field)} AS {duckdb_name(field.name)}" for field in batches.schema)

    def as_cells(table: pa.Table) -> pa.Table:
        return connection.from_arrow(table).project(cells).to_arrow_table()

    rows = 0
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # Without it Excel assumes a legacy code page.
        with pyarrow.csv.CSVWriter(file, as_cells(batches.schema.empty_table()).schema) as writer:
            for batch in batches:
                writer.write_table(as_cells(pa.Table.from_batches([batch])))
                rows += batch.num_rows
    return rows


def _cell(field: pa.Field) -> str:
    name, kind = duckdb_name(field.name), field.type
    if pa.types.is_nested(kind):
        return f"to_json({name})::VARCHAR"
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return name
    # A spreadsheet runs text that starts like a formula, unless an apostrophe leads.
    return rf"regexp_replace({name}::VARCHAR, '^[=+\-@\t\r]', '''\0')"
