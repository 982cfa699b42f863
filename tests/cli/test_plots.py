import sys
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
import pytest

from patmine_dist import InputError, plot_patterns
from patmine_dist.engine.tuning import tuned
from patmine_dist.kernels.buffers import Buffers

TREES = ["trees", "trees.sexp", "--min-count", 1]


@pytest.fixture(autouse=True)
def trees(tmp_path):
    (tmp_path / "trees.sexp").write_text("(a(b)(c))\n(a(c))\n(c)\n")


def texts(path):
    return [element.text for element in ElementTree.parse(path).findall(".//{*}text")]


def test_the_picture_shows_the_top_rows_with_or_without_output(patmine):
    printed = patmine(*TREES, "--show", 3, "--plot", "printed.svg")
    assert [row[0] for row in printed.rows] == ["(c)", "(a(c))", "(a)"]
    with tuned(buffers=Buffers(batch_rows=2)):
        patmine(*TREES, "--show", 3, "--plot", "written.svg", "-o", "out.csv")
    expected = ["c", "freq 3 (100%)", "a", "c", "freq 2 (66.7%)", "a", "freq 2 (66.7%)"]
    assert texts("printed.svg") == texts("written.svg") == expected
    assert len(Path("out.csv").read_text().splitlines()) == 7


def test_a_picture_replaces_only_a_picture_of_ours_and_only_if_asked(patmine):
    patmine("trees", "trees.sexp", "--min-count", 9, "--plot", "top.svg")
    assert "already exists" in patmine(*TREES, "--plot", "top.svg").err
    assert texts("top.svg") == ["No patterns"]
    patmine(*TREES, "--show", 1, "--plot", "top.svg", "--overwrite")
    assert texts("top.svg") == ["c", "freq 3 (100%)"]
    Path("photo.png").write_text("mine")
    assert "only what patmine wrote" in patmine(*TREES, "--plot", "photo.png", "--overwrite").err
    assert Path("photo.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["top.txt"], ".png, .svg or .pdf"),
        (["top.png", "--count-only"], "cannot be used with --plot"),
        (["out/top.png", "-o", "out"], "must lie outside the output"),
    ],
)
def test_a_wrong_picture_is_refused(patmine, flags, message):
    assert message in patmine(*TREES, "--plot", *flags).err


def test_a_missing_library_is_named_before_anything_is_read(patmine, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    run = patmine(*TREES, "--plot", "top.png")
    assert (run.status, "needs the module matplotlib" in run.err, '".[plot]"' in run.err) == (2, True, True)


def test_labels_stay_text(tmp_path):
    edges = [{"source": 0, "target": 1, "label": "<b>&"}]
    row = {"shop": "$a$", "vertices": ["$5 ^_ $6", "two\nlines"], "edges": edges, "freq": 2}
    figure = plot_patterns([row], tmp_path / "top.svg")
    assert texts(tmp_path / "top.svg") == ["<b>&", "$5 ^_ $6", "two\\nlines", "shop: $a$", "freq 2"]
    figure.savefig(tmp_path / "later.png")  # which would fail on that label as a formula


def test_other_patterns_are_refused():
    with pytest.raises(InputError, match="The table has: items, freq"):
        plot_patterns(pa.table({"items": [[1]], "freq": [1]}))
