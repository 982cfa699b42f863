from datetime import date, datetime, timezone

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patmine_dist.errors import InputError
from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.formats.scan import Scan
from patmine_dist.formats.values.conversion import TYPES, Converter


def converted(kind, *texts, **options):
    column = pa.chunked_array([texts], pa.string())
    return Converter("x", kind, ReadOptions(**options))(column, "row {}".format).to_pylist()


@pytest.mark.parametrize("text", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1\xa0234,5", "1.2345E+3"])
def test_spellings_of_a_number(text):
    assert converted("number", text, "NA", None) == [1234.5, None, None]


def test_an_ambiguous_number_is_settled_by_the_option_or_by_its_column():
    with pytest.raises(InputError, match=r"row 1: '1\.234'.* is ambiguous.*--decimal"):
        converted("number", "5", "1.234")
    assert converted("integer", "1.234", decimal=",") == [1234]
    assert converted("number", "1.234", "0.5") == [1.234, 0.5]
    with pytest.raises(InputError, match="other values"):
        converted("number", "1,5", "2.5")


@pytest.mark.parametrize("text", ["1.5", str(2**63), "3 kg", "10²"])
def test_what_is_no_integer_is_refused(text):
    with pytest.raises(InputError, match="is not a"):
        converted("integer", text)


@pytest.mark.parametrize(
    "text",
    [
        "2025-01-31",
        "2025/1/31",
        "20250131",
        "31.01.2025",
        "1/31/2025 11:59 PM",
        "31-Jan-25",
        "Friday, January 31st, 2025",
        "2025-02-01T00:30:00.123456789+01:00",
    ],
)
def test_spellings_of_a_day(text):
    assert converted("date", text) == [date(2025, 1, 31)]


def test_day_and_month_are_settled_by_the_option_or_by_the_column():
    with pytest.raises(InputError, match=r"'01/02/2025'.* is ambiguous.*--date-order"):
        converted("date", "01/02/2025")
    assert converted("date", "01/02/2025", date_order="mdy") == [date(2025, 1, 2)]
    assert converted("date", "01/02/2025", "13/02/2025")[0] == date(2025, 2, 1)
    with pytest.raises(InputError, match="serial numbers"):
        converted("date", "45688")


def test_spellings_of_a_list():
    assert converted("list", '["007", 7]', "['a', 'b']", "[]") == [["007", "7"], ["a", "b"], []]
    assert converted("list", "a | b", item_separator="|") == [["a", "b"]]
    for text in ("a, b", "['a' 'b']"):
        with pytest.raises(InputError, match="--item-separator"):
            converted("list", text)


@given(st.datetimes(datetime(1000, 1, 1)), st.floats(allow_nan=False, allow_infinity=False))
def test_written_values_are_read_back(moment, number):
    assert converted("timestamp", moment.isoformat()) == [moment]
    assert converted("number", repr(number).replace(".", ","), decimal=",") == [number]


@given(st.sampled_from(list(TYPES)), st.text("0129.,-+/: eTz[]'\"", max_size=16) | st.text(max_size=5))
def test_any_text_gives_a_value_or_a_message(kind, text):
    try:
        outcome = len(converted(kind, text))
    except InputError as error:
        outcome = str(error)[:6]
    assert outcome in (1, "row 0:")


@pytest.fixture
def far_session(session):
    if session:
        session.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    yield
    if session:
        session.conf.unset("spark.sql.session.timeZone")


@pytest.mark.usefixtures("far_session")
def test_an_instant_has_one_day_on_both_paths(rows_of, tmp_path):
    instant = pa.array([datetime(2025, 1, 31, 3, tzinfo=timezone.utc)], pa.timestamp("ns", "Asia/Tokyo"))
    pq.write_table(pa.table({"at": instant, "wall": [datetime(2025, 1, 31, 1)]}), tmp_path / "a.parquet")
    path, days = str(tmp_path), {"at": "date", "wall": "date"}
    assert rows_of(Scan(path, where="day(at) = 31", types={"wall": "date"}), "wall") == [(date(2025, 1, 31),)]
    in_new_york = Scan(path, where="at = '2025-01-30'", types=days, time_zone="America/New_York")
    assert rows_of(in_new_york, "at", "wall") == [(date(2025, 1, 30), date(2025, 1, 31))]


def test_text_in_parquet_is_parsed_on_both_paths(rows_of, tmp_path):
    lines = pa.table({"id": ["007", "8"], "price": ["1,5", "1 kg"], "day": [20250131, 20250201]})
    pq.write_to_dataset(lines, tmp_path, partition_cols=["day"])
    types = {"price": "number", "day": "date"}
    scan = Scan(str(tmp_path), where="day < '2025-02-01' AND price > 1", types=types)
    assert rows_of(scan, "id", "price", "day") == [("007", 1.5, date(2025, 1, 31))]
    with pytest.raises(InputError, match="'1 kg' in the column 'price'"):
        rows_of(Scan(str(tmp_path), types=types), "price")
