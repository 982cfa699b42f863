import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from patmine_dist.errors import InputError
from patmine_dist.formats.scan import Scan

VARIANTS = {
    "clean.dat": b"1 2\n3\n",
    "crlf.dat": b"1 2\r\n3\r\n",
    "cr.dat": b"1 2\r3\r",
    "bom.dat": b"\xef\xbb\xbf1 2\n3\n",
    "spacing.dat": b" 1\t  2 \n3 ",
    "blank [lines].dat": b"\n1 2\n \t\n3\n\n",
    "packed.dat.gz": gzip.compress(b"1 2\n3\n"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_variants_give_the_same_baskets(tmp_path, name):
    (tmp_path / name).write_bytes(VARIANTS[name])
    assert Scan(str(tmp_path / name)).select(["items"]).collect()["items"].to_pylist() == [[1, 2], [3]]


@pytest.mark.usefixtures("text_size")
def test_line_numbers_count_blank_lines_and_can_be_filtered(rows_of, tmp_path):
    (tmp_path / "a.dat").write_text(f"1\n\n{2**63 - 1} 0\n4\n")
    scan = Scan(str(tmp_path / "a.dat"), where="line < 4")
    assert rows_of(scan, "line", "items") == [(1, [1]), (3, [2**63 - 1, 0])]


@pytest.mark.parametrize("word", ["milk", "-1", "1,2", str(2**63)])
@pytest.mark.usefixtures("text_size")
def test_a_malformed_line_is_named(rows_of, tmp_path, word):
    (tmp_path / "a.dat").write_text("1\n")
    (tmp_path / "b.dat").write_text(f"1 2\n\n3 {word}\nx\n")
    with pytest.raises(InputError, match=rf"b\.dat, line 3: '{word}' is not an item"):
        rows_of(Scan(str(tmp_path)), "items")


def test_line_numbers_are_refused_for_several_files(tmp_path):
    for name in ("a.dat", "b.dat"):
        (tmp_path / name).write_text("1\n")
    with pytest.raises(InputError, match=r"one \.dat file"):
        Scan(str(tmp_path)).select(["items", "line"]).collect()


def test_a_truncated_archive_is_refused(tmp_path):
    (tmp_path / "a.dat.gz").write_bytes(gzip.compress(b"1 2\n" * 100)[:-12])
    with pytest.raises(InputError, match=r"Cannot read .*a\.dat\.gz"):
        Scan(str(tmp_path / "a.dat.gz")).select(["items"]).collect()


@given(
    st.lists(st.lists(st.integers(0, 9) | st.integers(2**63 - 10**4, 2**63 + 10**4) | st.integers(0, 10**21)))
)
def test_numbers_are_read_exactly_or_refused(tmp_path_factory, baskets):
    path = tmp_path_factory.getbasetemp() / "numbers.dat"
    path.write_text("\n".join(" ".join(map(str, basket)) for basket in baskets))
    if all(item < 2**63 for basket in baskets for item in basket):
        assert Scan(str(path)).select(["items"]).collect()["items"].to_pylist() == list(filter(None, baskets))
    else:
        with pytest.raises(InputError, match="is not an item"):
            Scan(str(path)).select(["items"]).collect()


def test_public_file_has_its_published_number_of_baskets(data_dir):
    assert len(Scan(str(data_dir / "itemsets/retail.dat.gz")).select(["items"]).collect()) == 88_162


def test_lines_are_numbered_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("patmine_dist.formats.readers.lines.BLOCK_CHARACTERS", 200)
    (tmp_path / "a.dat").write_text("".join(f"{line}\n" for line in range(1, 301)))
    rows = Scan(str(tmp_path / "a.dat")).select(["line", "items"]).collect().to_pylist()
    assert rows == [{"line": line, "items": [line]} for line in range(1, 301)]
