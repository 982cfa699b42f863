import gzip

import pytest

from patmine_dist import InputError, read_table
from patmine_dist.formats.scan import Scan

pytestmark = pytest.mark.usefixtures("text_size")

VARIANTS = {
    "clean.spmf": b"1 2 -1 3 -1 -2\n-2\n4 -1 -2\n",
    "windows.spmf": b"\xef\xbb\xbf1\t2 -1  3 -1 -2 \r\n\r\n-2\r\n4 -1 -2",
    "open ends.spmf": b"1 2 -1 3 -2\n-2\n4\n",
    "no last mark.spmf": b"1 2 -1 3 -1\n-2\n4 -1\n",
    "noted.spmf": b"@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n# 5 -1\n1 2 -1 3 -1 -2\n% x\n-2\n4 -1 -2\n",
    "packed.spmf.gz": gzip.compress(b"1 2 -1 3 -1 -2\n-2\n4 -1 -2\n"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_variants_give_the_same_sequences(tmp_path, name):
    (tmp_path / name).write_bytes(VARIANTS[name])
    assert read_table(tmp_path / name)["sequence"].to_pylist() == [[[1, 2], [3]], [], [[4]]]
    assert Scan(str(tmp_path / name)).has_line_numbers


def test_names_and_line_numbers_hold_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("patmine_dist.formats.readers.lines.BLOCK_CHARACTERS", 4)
    (tmp_path / "a.spmf").write_text("@ITEM=1=tea=hot\n@ITEM=-1=|\n1 -1 2 -1 -2\n\n1 -1 -2\n")
    assert read_table(tmp_path / "a.spmf", ["line", "names"]).to_pydict() == {
        "line": [3, 5],
        "names": [[["tea=hot"], ["2"]], [["tea=hot"]]],
    }


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("<0> 1 -1 -2", "<0> is a timestamp"),
        ("1 -1 -2 2 -1 -2", "-2 ends the sequence"),
        *((f"{word} -1 -2", f"'{word}' is not an item") for word in ("tea", "-3", "1-", 2**63)),
    ],
)
def test_a_malformed_line_is_named(tmp_path, line, fault):
    (tmp_path / "a.spmf").write_text(f"# note\n1 -1 -2\n{line}\n")
    with pytest.raises(InputError, match=f"line 3: {fault}"):
        read_table(tmp_path / "a.spmf")
