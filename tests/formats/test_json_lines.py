import pytest

from patmine_dist.errors import InputError
from patmine_dist.formats.readers import lines
from patmine_dist.formats.reading import read_table
from patmine_dist.formats.scan import Scan

pytestmark = pytest.mark.usefixtures("text_size")


def test_values_stay_as_written_on_both_paths(rows_of, tmp_path):
    text = (
        '\ufeff{"id": 1.10, "items": ["007", 7], "n": 1.234, "more": {"a": 1}}\r\n\n{"items": [], "id": "x"}'
    )
    (tmp_path / "a.jsonl").write_bytes(text.encode())
    scan = Scan(str(tmp_path), types={"n": "number"})
    assert rows_of(scan, "id", "items", "n") == [("1.10", ["007", "7"], 1.234), ("x", [], None)]


def test_arrays_are_baskets_wherever_blocks_end(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 1)
    (tmp_path / "a.jsonl").write_text('[]\n["a"]\n{"items": null}\n')
    assert read_table(tmp_path, types={"items": "list"})["items"].to_pylist() == [[], ["a"], None]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"items": ["a"', "not JSON Lines"),
        ('[{"items": ["a"]}]', "one object"),
        ('{"items": "a"}', "mixes lists and single values"),
        pytest.param("[" * 40 + "]" * 40, "limit of 32", id="deep"),
        pytest.param("[" * 10**5, "limit of 32", id="very deep"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_text('["a"]\n\n' + line)
    with pytest.raises(InputError, match=rf"a\.jsonl, line 3.*{message}"):
        read_table(tmp_path, "items")


def test_a_key_may_first_appear_late(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 1)
    (tmp_path / "a.jsonl").write_text('{"id": 1}\n{"id": 2, "item": "tea"}\n')
    assert read_table(tmp_path).to_pydict() == {"id": ["1", "2"], "item": [None, "tea"]}
    with pytest.raises(InputError, match=r"no column 'product'\. Its columns: id, item"):
        read_table(tmp_path, ["id", "product"])
