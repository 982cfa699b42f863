from pathlib import Path

import pytest

ROWS = [['["tea"]', "3", "1"], ['["007"]', "2", "0.666667"], ['["007", "tea"]', "2", "0.666667"]]
LINE_ITEMS = "--basket-col id --item-col item"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("id;item;n\n1;tea;2,0\n1;007;2,0\n2;tea;1\n3;jam;-1\n", f"{LINE_ITEMS} --weight-col n --where n>0"),
        ("tea,007\n007,tea\ntea\n", "--format baskets"),
        ("id,tea,007\na,1,1\nb,TRUE,yes\nc,1,0\n", "--layout one-hot --id-col id"),
        ('items,n\n"[""tea"", ""007""]",2\n[\'tea\'],1\n', "--weight-col n"),
        ("id,goods\n1,tea|007\n2,007|tea\n3,tea\n", "--items-col goods --item-separator |"),
    ],
)
def test_every_layout_gives_the_same_itemsets(patmine, text, flags):
    Path("a.csv").write_text(text)
    assert patmine("itemsets", "a.csv", "--min-count", 1, *flags.split()).rows == ROWS


def test_a_csv_file_gives_the_same_itemsets_on_spark(patmine, spark):
    Path("a.csv").write_text("id,item\n1,tea\n1,007\n2,tea\n2,007\n3,tea\n")
    run = patmine("itemsets", "a.csv", "--min-count", 1, *LINE_ITEMS.split(), "--master", "local[2]")
    assert run.rows == ROWS


@pytest.mark.parametrize("flag", ["--encoding", "--delimiter", "--decimal", "--time-zone", "--layout"])
def test_a_bad_input_flag_is_named(patmine, flag):
    run = patmine("itemsets", "baskets.dat", "--min-count", 1, flag, "nonsense")
    assert run.status == 2
    assert flag in run.err
