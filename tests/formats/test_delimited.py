import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patmine_dist.errors import InputError
from patmine_dist.formats.readers import lines
from patmine_dist.formats.reading import read_table
from patmine_dist.formats.scan import Scan
from patmine_dist.patterns.itemsets.mining import frequent_itemsets

CLEAN = 'receipt id,product,price\n001,NA,1.25\n001,007,2\n2,"7"" crème, None",0.5\n3,None,4\n'
ROWS = {
    "receipt id": ["001", "001", "2", "3"],
    "product": ["NA", "007", '7" crème, None', "None"],
    "price": [1.25, 2, 0.5, 4],
}


def rewritten(change=list, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(map(change, csv.reader(io.StringIO(CLEAN))))
    return text.getvalue()


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("sales.csv", data)
        members.writestr("__MACOSX/._sales.csv", "")
    return archive.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": rewritten(delimiter=";").replace(".", ","),
    "tabs": rewritten(delimiter="\t"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + CLEAN,
    "mixed line ends": CLEAN.replace("\n", "\r", 1).replace("2\n", "2\r\n").rstrip(),
    "blank rows": CLEAN.replace("\n2", "\n\n  \n,,\n2") + ",,\n\n",
    "title rows": "Sales,,\nExported,today\n\n" + CLEAN,
    "sep line": "sep=|\n" + rewritten(delimiter="|"),
    "column order and extra columns": rewritten(lambda row: ["x", *reversed(row), ""]),
    "header case and spacing": CLEAN.replace("receipt id,product", " Receipt_ID ,PRODUCT"),
    "spaces around values": CLEAN.replace(",0", " , 0").replace('2,"', '2, "').replace("NA", "\xa0NA "),
    "decomposed accents": CLEAN.replace("è", "e\u0300"),
    "joined files": CLEAN.replace("\n3,", "\n\ufeffreceipt id,product,price\n3,"),
}


@pytest.fixture(params=[2**20, 70], ids=["one block", "several blocks"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", request.param)

    def read(content, name="a.csv", columns=tuple(ROWS), **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, columns, types={"price": "number"}, **options).to_pydict()

    return read


@pytest.mark.parametrize("kind", VARIANTS)
def test_a_variant_gives_the_rows_of_the_clean_file(read, kind):
    assert read(VARIANTS[kind]) == ROWS


@pytest.mark.parametrize(
    ("extension", "pack"),
    [
        ("GZ", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
        ("zip", zipped),
    ],
)
def test_compressed_files_are_read_whole_or_refused(read, extension, pack):
    assert read(pack(CLEAN.encode()), f"a.csv.{extension}") == ROWS
    with pytest.raises(InputError, match="Cannot read"):
        read(pack(CLEAN.encode())[:-9], f"a.csv.{extension}")


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 4), ("utf-16", 1)])
def test_another_encoding_needs_the_option(read, encoding, line):
    with pytest.raises(InputError, match=rf"line {line} is not UTF-8.*--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "4,salt, fine,1\n5,tea,1\n", "line 6 has 4 fields"),
        (CLEAN + "4,salt", "line 6 has 2 fields"),
        (CLEAN + '4,tea,"1\n5,tea,1\n', "line 6 has a quote"),
        (CLEAN + '4,"tea,1\n5,"jam,1\n6,tea,1\n', "line 6 has a quote"),
        (CLEAN + "\n4,tea,1 kg\n5,tea,1\n", "line 7: '1 kg' in the column 'price' is not a number"),
        (CLEAN + "Total,,7.75\n", "line 6 looks like totals.*--total-row"),
        (CLEAN.replace("product", "item"), "no column 'product'. Its columns: receipt id, item, price"),
        (rewritten(lambda row: [*row, row[1]]), "more than one column called 'product'"),
        ("", "empty"),
    ],
)
def test_a_row_that_cannot_be_read_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_row_of_totals_is_skipped_or_kept_as_asked(read):
    assert read(CLEAN + "Total,,7.75\n", total_row="skip") == ROWS
    assert read(CLEAN + "Total,,7.75\n", total_row="keep")["receipt id"][-1] == "Total"


def test_lines_above_the_header_are_reported(read, caplog):
    read(VARIANTS["title rows"])
    assert "line 4 is the header. Skipped 2 above it: 'Sales'" in caplog.text


def test_a_long_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 50)
    monkeypatch.setattr(lines, "LONGEST_LINE", 100)
    with pytest.raises(InputError, match="line 6 is longer than the limit of 100"):
        read(CLEAN + "4," + "x" * 500 + ",1\n")


@pytest.mark.parametrize(
    ("where", "products"),
    [
        ("price > 1.5 AND price < 10", ["007", "None"]),
        ("product = '007' OR PRICE * 2 = 8", ["007", "None"]),
        ("receipt_id IN (1) AND receipt_id LIKE '00%'", ["NA", "007"]),
    ],
)
def test_where_compares_text_as_what_it_is_compared_with(read, tmp_path, where, products):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    assert read_table(tmp_path / "a.csv", "product", where=where)["product"].to_pylist() == products


@pytest.mark.usefixtures("text_size")
def test_a_folder_may_mix_dialects_and_has_partitions(rows_of, tmp_path):
    files = {"007": "day,a.b\n31/01/2025 23:59,x\n01/02/2025,y\n", "7": "A.B;Day\nz;2025-01-05\n", "8": '"'}
    for store, text in files.items():
        (tmp_path / f"store={store}").mkdir()
        (tmp_path / f"store={store}/a b.csv").write_text(text)
    scan = Scan(str(tmp_path), where="store <> '8' AND day < '2025-02-01'")
    assert rows_of(scan, "store", "a.b") == [("007", "x"), ("7", "z")]


@pytest.mark.usefixtures("text_size")
def test_a_file_url_gives_a_dataframe(spark, tmp_path):
    (tmp_path / "a b.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    frame = read_table(f"file://{tmp_path}", spark=spark, types={"price": "number"})
    assert sorted(frame.collect()) == sorted(zip(*ROWS.values(), strict=True))


@pytest.mark.usefixtures("text_size")
def test_looking_for_names_and_types_does_not_repeat_a_warning(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("Sales,,\nid,item,at\n1,tea,5\n")
    scan = Scan(str(tmp_path), types={"at": "time"})
    assert scan.select(scan.column_names).collect().to_pylist() == [{"id": "1", "item": "tea", "at": 5}]
    assert caplog.text.count("Skipped 1 above it") == 1


@given(
    st.lists(st.tuples(*[st.text('ab"é,; \n', max_size=6)] * 2), max_size=12),
    st.sampled_from(",;\t"),
    st.integers(4, 60),
)
def test_written_cells_are_read_back_wherever_blocks_end(tmp_path_factory, rows, delimiter, block):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("x", "y"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK_CHARACTERS", block)
        table = read_table(path, ["x", "y"])
    expected = [{"x": x.strip() or None, "y": y.strip() or None} for x, y in rows if (x + y).strip()]
    assert table.to_pylist() == expected


PIECES = [bytes([byte]) for byte in b'a1",;\t \n\r\0\xff[]{}:'] + [b"sep=", b'{"a":', b"Total", b"null"]


@pytest.mark.parametrize("format", ["csv", "baskets", "jsonl", "dat", "xlsx"])
@given(content=st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, format, content):
    path = tmp_path_factory.getbasetemp() / "anything"
    path.write_bytes(content)
    try:
        rows, message = len(read_table(path, format=format)), ""
    except InputError as error:
        rows, message = 0, str(error)
    assert rows <= len(content.splitlines())
    assert not message or "anything" in message or "column" in message


def test_online_retail_is_read_as_it_is(data_dir):
    types = {"Quantity": "integer", "InvoiceDate": "date"}
    table = read_table(data_dir / "retail/online_retail.csv.gz", types=types)
    assert table.shape == (541_909, 8)
    assert 'RECORD FRAME 7" SINGLE SIZE' in table["Description"].unique().to_pylist()


def test_both_layouts_of_groceries_give_the_same_itemsets(data_dir):
    def mined(name, format=None, **columns):
        table = read_table(data_dir / f"retail/groceries_{name}.csv", format=format)
        return sorted(frequent_itemsets(table, min_support=0.01, **columns).to_pylist(), key=str)

    itemsets = mined("baskets", "baskets")
    assert len(itemsets) == 333
    assert itemsets == mined("long", basket_col="basket_id", item_col="item")
    assert read_table(data_dir / "retail/groceries_hierarchy.csv").shape == (169, 3)


def test_a_wrong_name_in_where_lists_the_columns(read):
    with pytest.raises(InputError, match=r"--where names 'cost'.*receipt id, product, price"):
        read(CLEAN, where="cost > 1")


def test_a_single_column_may_hold_commas(read):
    assert read("product\na,b\nc,d\n", "a.tsv", ["product"]) == {"product": ["a,b", "c,d"]}
