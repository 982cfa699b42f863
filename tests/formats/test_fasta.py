import gzip

import pytest

from patmine_dist import InputError, read_table

pytestmark = pytest.mark.usefixtures("text_size")

RECORDS = {
    "id": ["one", "", "two"],
    "description": ["first gene", "", ""],
    "sequence": ["ACGTN", "", "MK.L."],
}


@pytest.mark.parametrize(
    "text",
    [
        ">one first gene\nACGTN\n>\n>two\nMK*L*\n",
        "\ufeff; a comment\r\n\r\n> one\tfirst gene \r\nac gt\r\n\r\n-n.\r\n>\r\n\ufeff>two\r\nMK*\r\nL*",
    ],
    ids=["clean", "as people save it"],
)
def test_records(tmp_path, text):
    (tmp_path / "genes.fasta.gz").write_bytes(gzip.compress(text.encode()))
    assert read_table(tmp_path / "genes.fasta.gz").to_pydict() == RECORDS


def test_an_empty_file_has_columns(tmp_path):
    (tmp_path / "none.faa").touch()
    assert read_table(tmp_path / "none.faa").to_pydict() == {name: [] for name in RECORDS}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("ACGT\n", "line 1: a FASTA record must begin"), (">a\nAC\nGT>b\n", "line 3: '>' is not")],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, cause):
    (tmp_path / "bad.fa").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "bad.fa")
