"""The formats that can be read. This module imports nothing heavy."""

from typing import NamedTuple


class Reader(NamedTuple):
    module: str  # of this package, with `chunks(path, stream, request)`
    extensions: tuple[str, ...] = ()
    has_line_numbers: bool = False  # whether each record comes with its `line`
    has_fixed_types: bool = True  # or else the values decide them


READERS = {
    "csv": Reader("delimited", (".csv", ".tsv", ".tab")),
    "tsv": Reader("delimited"),
    "jsonl": Reader("json_lines", (".jsonl", ".ndjson", ".json"), has_fixed_types=False),
    "xlsx": Reader("workbook", (".xlsx", ".xlsm", ".xls")),
    "baskets": Reader("basket_lines", has_line_numbers=True),
    "dat": Reader("dat", (".dat",), has_line_numbers=True),
    "spmf": Reader("spmf", (".spmf",), has_line_numbers=True),
    "gspan": Reader("gspan", (".gspan", ".lg"), has_line_numbers=True, has_fixed_types=False),
    "sdf": Reader("sdf", (".sdf", ".sd", ".mol"), has_line_numbers=True),
    "smiles": Reader("smiles", (".smi", ".smiles"), has_line_numbers=True),
    "zaki": Reader("zaki", (".zaki",), has_line_numbers=True),
    "sexp": Reader("sexp", (".sexp", ".mrg", ".ptb"), has_line_numbers=True),
    "xml": Reader("xml_documents", (".xml",)),
    "json": Reader("json_documents"),
    "fasta": Reader("fasta", (".fa", ".faa", ".fasta", ".fna", ".fas")),
}

PARQUET, TABLE = "parquet", "table"
FORMATS = (PARQUET, *READERS, TABLE)
FORMAT_BY_EXTENSION = {
    **dict.fromkeys((".parquet", ".parq", ".pq", ""), PARQUET),  # Hive writes no extension.
    **{extension: name for name, reader in READERS.items() for extension in reader.extensions},
}
