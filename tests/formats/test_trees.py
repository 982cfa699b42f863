import json

import pytest

from patmine_dist import InputError, read_table
from patmine_dist.formats.readers import json_documents, lines, sexp, tree_rows, xml_documents
from patmine_dist.patterns.trees.text import from_arrays, to_text


@pytest.fixture(params=[False, True], ids=["whole", "in blocks"])
def read(request, tmp_path, monkeypatch):
    """The trees of a file, as S-expressions."""
    if request.param:
        for module in (lines, sexp, xml_documents, json_documents):
            monkeypatch.setattr(module, "BLOCK_CHARACTERS", 3)
        monkeypatch.setattr(tree_rows, "CHUNK_NODES", 1)

    def trees(name, content, column=None, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        table = read_table(tmp_path / name, **options).combine_chunks()
        if column or not len(table):
            return table[column or "labels"].to_pylist()
        starts, labels, depths = from_arrays(table["labels"].chunk(0), table["parents"].chunk(0))
        return to_text(starts, depths, (depths * 0).argsort(kind="stable"), labels).to_pylist()

    return trees


@pytest.mark.usefixtures("text_size")
def test_zaki(read):
    content = "7 7 7 1 2 -1 3 4 -1 -1\r\n\r\n8 8 4 5 6 -1 -1\n9 9 3\t1 2 3 \n4 4 0"
    assert read("a.zaki", content) == ["(1(2)(3(4)))", "(5(6))", "(1(2(3)))", ""]
    assert read("a.zaki", content, "id") == [7, 8, 9, 4]
    assert read("a.zaki", content, "line") == [1, 3, 4, 5]
    assert read("a.zaki", "") == []


@pytest.mark.usefixtures("text_size")
def test_s_expressions_and_treebanks(read):
    content = """\ufeff;; a comment (
        (a(b)(c))  (a b (c d))
        ( (S (NP (DT the))
             (`` ") (: ;) ('' "))
        )
        ((x) (y))
        ("two words" ("") ("\\"\\\\\\n") (cafe\u0301))"""
    assert read("a.mrg", content) == [
        "(a(b)(c))",
        "(a(b)(c(d)))",
        '(S(NP(DT(the)))(``("\\""))(:(;))(\'\'("\\"")))',
        '(""(x)(y))',
        '("two words"("")("\\"\\\\\\n")(café))',
    ]
    assert read("a.mrg", content, "line") == [2, 2, 3, 6, 7]
    assert read("a.sexp", "") == []


@pytest.mark.usefixtures("text_size")
def test_xml(read):
    content = """<?xml version="1.0" encoding="iso-8859-1"?>
        <!DOCTYPE shop SYSTEM "shop.dtd" [<!ENTITY co "Tea &amp; Co">]>
        <shop><!-- c --><order z="1" a="é"><item>&co;  &uuml;</item><order/></order>order<order/></shop>"""
    content = content.encode("latin-1")
    assert read("a.xml", content) == ["(shop(order(item)(order))(order))"]
    assert read("a.xml", content, tree_at="order") == ["(order(item)(order))", "(order)"]
    assert read("a.xml", content, tree_at="order", with_values=True) == [
        '(order(@a(é))(@z(1))(item("Tea & Co &uuml;"))(order))',
        "(order)",
    ]
    assert [place[-8:] for place in read("a.xml", content, "place", tree_at="order")] == [
        "/a.xml#1",
        "/a.xml#2",
    ]
    assert read("a.xml", "<a><b/></a>".encode("utf-16")) == ["(a(b))"]


@pytest.mark.usefixtures("text_size")
def test_json(read):
    order = {"to": {"city": "Oslo"}, "item": [{"n": 1.5}, None, [True]], "gift": []}
    shape = "($(gift)(item(n))(item)(item([]))(to(city)))"
    for content in (json.dumps([order, {}], indent=1), f"{json.dumps(order)}\n\n{{}}\n"):
        assert read("a.json", content, format="json") == [shape, "($)"]
        assert read("a.json", content, format="json", tree_at="item", with_values=True) == [
            "(item(n(1.5)))",
            "(item(null))",
            "(item([](true)))",
        ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zaki", "0 0 1 5\n1 1 4 1 2 -1", "line 2: the length is wrong"),
        ("a.zaki", "0 0", "line 1: there are fewer than three"),
        ("a.zaki", "0 0 3 1 -1 -1", "above the root"),
        ("a.zaki", "0 0 3 1 -1 2", "second root"),
        ("a.zaki", "0 0 3 1 x -2", "'x' is not a label"),
        ("a.sexp", "(a)\n(a(b)\n(c)\n", "line 2: a tree begins here"),
        ("a.sexp", "(a)\n(a\n))", r"line 3: a \) closes nothing"),
        ("a.sexp", "title\n(a)", "line 1: there is text outside"),
        ("a.sexp", "(a ())", "no label"),
        ("a.sexp", '(a "b c)\n(d")', "line 1: a label begins with"),
        ("a.xml", "<a>\n<b></a>", "line 2: this is not well-formed XML.*mismatched tag"),
        ("a.xml", "", "no element found"),
        ("a.xml", '<?xml version="1.0" encoding="shift_jis"?><a/>', "Save it as UTF-8"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "a.xml">]><a>&e;</a>', "'e' is external"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x"><!ENTITY f "&e;&e;">]><a>&f;</a>', "'f' names another"),
        ("a.xml", f'<!DOCTYPE a [<!ENTITY e "{"x" * 300}">]><a>&e;</a>', "over 256 characters"),
        ("a.json", '{}\n{"a":\n}', "line 3 is not JSON"),
        ("a.json", '{}\n{"a":', "is not JSON"),
        ("a.json", '{"\\ud800": 1}', "not valid Unicode"),
        pytest.param("a.json", "\n" + "[" * 100_000 + "]" * 100_000, "line 2: .*nested deeper", id="deep"),
    ],
)
@pytest.mark.usefixtures("text_size")
def test_faults_are_named(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content, format=name[2:])
