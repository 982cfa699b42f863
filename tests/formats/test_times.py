from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import InputError, read_table

pytestmark = pytest.mark.usefixtures("text_size")

DAYS = [date(2025, 1, 31), date(2025, 2, 1)]
MOMENTS = [datetime(2025, 1, 31), datetime(2025, 2, 1, 9, 30)]


def times_in(folder, texts, **options):
    (folder / "a.csv").write_text("id;at\n" + "".join(f"1;{text}\n" for text in texts))
    return read_table(folder / "a.csv", "at", types={"at": "time"}, **options)["at"].combine_chunks()


@pytest.mark.parametrize("block", [1, 1000])
@pytest.mark.parametrize(
    ("texts", "times"),
    [
        (["1", "NA", str(2**62 + 1)], [1, None, 2**62 + 1]),
        (["", "1.0", "1 200"], [None, 1, 1200]),
        (["1", "2", "0.5", "1.234"], [1.0, 2.0, 0.5, 1.234]),
        (["1", "2,5"], [1.0, 2.5]),
        (["2025-01-31", "2025-02-01"], DAYS),
        (["31/01/2025", "01/02/2025"], DAYS),
        (["20250131", "20250201"], DAYS),
        (["2025-01-31", "2025-02-01 09:30"], MOMENTS),
        (["2025-01-31T00:00:00Z", "2025-02-01T10:30:00+01:00"], MOMENTS),
    ],
)
def test_a_column_gets_the_type_that_all_its_values_need(tmp_path, monkeypatch, block, texts, times):
    monkeypatch.setattr("patmine_dist.formats.readers.lines.BLOCK_CHARACTERS", block + 8)
    assert times_in(tmp_path, texts).equals(pa.array(times))


@pytest.mark.parametrize(
    ("texts", "fault"),
    [
        (["1", "2025-01-31"], "line 3.* not a number"),
        (["1.234"], "--decimal"),
        (["01/02/2025"], "--date-order"),
    ],
)
def test_unclear_times_are_refused(tmp_path, texts, fault):
    with pytest.raises(InputError, match=fault):
        times_in(tmp_path, texts)


def test_where_compares_times(tmp_path):
    assert (
        times_in(tmp_path, ["31.01.2025", "1.2.2025"], where="\"at\" > '2025-01-31'").to_pylist() == DAYS[1:]
    )


def test_parquet_text_is_read_as_in_a_text_file(tmp_path, session):
    pq.write_table(pa.table({"at": ["2025-01-31", "2025-02-01 09:30"], "day": DAYS}), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", spark=session, types={"at": "time", "day": "time"})
    rows = [row.asDict() for row in table.collect()] if session else table.to_pylist()
    assert rows == [{"at": moment, "day": day} for moment, day in zip(MOMENTS, DAYS, strict=True)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'id,sequence\n1,[]\n2,"[[1, ""b""], [3]]"\n'),
        ("python.csv", "id,sequence\n1,[]\n2,\"[(1, 'b'), 3]\"\n"),
        ("a.jsonl", '{"sequence": []}\n{"sequence": [[1, "b"], [3]]}\n'),
        ("bare.jsonl", '[]\n[[1, "b"], [3]]\n'),
    ],
)
def test_arrays_of_arrays(tmp_path, monkeypatch, name, text):
    monkeypatch.setattr("patmine_dist.formats.readers.lines.BLOCK_CHARACTERS", 1)
    (tmp_path / name).write_text(text)
    table = read_table(tmp_path / name, "sequence", types={"sequence": "sequence"})
    assert table["sequence"].to_pylist() == [[], [["1", "b"], ["3"]]]
