import pandas as pd
import polars as pl
import pytest

from patmine_dist.errors import InputError
from patmine_dist.formats.reading import read_table, scan_table, to_baskets
from patmine_dist.formats.scan import Scan

ONE_HOT = {"tea": [True, False, False], "jam": [1.0, 1.0, None]}
BASKETS = [["tea", "jam"], ["jam"], []]


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, lambda data: pd.DataFrame(data).astype({"tea": "Sparse[bool]"})]
)
def test_one_hot_frames(frame):
    assert to_baskets(frame(ONE_HOT))["items"].to_pylist() == BASKETS


def test_one_hot_files_with_a_pandas_index(tmp_path):
    pd.DataFrame(ONE_HOT).to_csv(tmp_path / "a.csv")
    assert read_table(tmp_path / "a.csv", layout="one-hot")["items"].to_pylist() == BASKETS


def test_one_hot_parquet_on_both_paths(rows_of, tmp_path):
    pd.DataFrame(ONE_HOT | {"id": [5, 6, 7]}).to_parquet(tmp_path / "a.parquet")
    scan = Scan(str(tmp_path), where="id < 7", layout="one-hot")
    assert rows_of(scan, "id", "items") == [(5, ["tea", "jam"]), (6, ["jam"])]


def test_a_scan_stays_lazy(rows_of, tmp_path):
    pd.DataFrame(ONE_HOT | {"id": [5, 6, 7]}).to_parquet(tmp_path / "a.parquet")
    baskets = to_baskets(scan_table(tmp_path), keep="id")
    assert rows_of(baskets, "items") == sorted(zip(BASKETS), key=repr)
    assert rows_of(baskets, "id", "items") == list(zip([5, 6, 7], BASKETS, strict=True))


def test_a_dataframe_stays_on_spark(spark):
    frame = spark.sql("select 1 as id, true as tea, 0 as jam")
    assert to_baskets(frame, keep="id").collect() == [(["tea"], 1)]


def test_a_column_that_is_not_one_hot_is_refused():
    data = ONE_HOT | {"id": [0, 1, 2]}
    with pytest.raises(InputError, match=r"Row 2: '2' in the column 'id'.*--ignore-col"):
        to_baskets(data)
    assert to_baskets(data, ignore_col="id")["items"].to_pylist() == BASKETS


def test_attributes_become_column_and_value(tmp_path):
    (tmp_path / "a.csv").write_text("Survey,,\nid,colour,size\n1,red,007\n2,,NA\n")
    table = read_table(tmp_path / "a.csv", layout="attributes", ignore_col="ID")
    assert table["items"].to_pylist() == [["colour=red", "size=007"], ["size=NA"]]


@pytest.mark.parametrize("text", ['tea,"a, b"\n\n007\n', "tea; a, b;;\r\n;;;\r\n007;;;", "tea\ta, b\n\n007"])
def test_one_basket_per_line(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    options = {"format": "baskets"}
    if '"' not in text:
        with pytest.raises(InputError, match="--delimiter"):
            read_table(tmp_path / "a.txt", **options)
        options["delimiter"] = text[3]
    table = read_table(tmp_path / "a.txt", **options)
    assert table.to_pydict() == {"items": [["tea", "a, b"], ["007"]], "line": [1, 3]}
