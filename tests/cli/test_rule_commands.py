import pyarrow.parquet as pq
import pytest

RULES = [["2", "1", "2", "2", "3", "4"], ["1", "2", "2", "3", "2", "4"]]


def counts(run):
    return sorted(([cell.strip('["]') for cell in row[:6]] for row in run.rows), reverse=True)


@pytest.mark.parametrize("saved", ["sets", "sets.csv"])
def test_rules_from_baskets_and_from_saved_itemsets(patmine, saved):
    assert counts(patmine("rules", "baskets.dat", "--min-count", 2)) == RULES
    patmine("itemsets", "baskets.dat", "--min-count", 2, "-o", saved)
    assert counts(patmine("rules", saved)) == RULES


def test_maximal_sets_need_their_baskets(patmine):
    patmine("itemsets", "baskets.dat", "--min-count", 2, "--kind", "maximal", "-o", "sets")
    refused = patmine("rules", "sets")
    assert (refused.status, "--itemsets" in refused.err) == (2, True)
    assert counts(patmine("rules", "baskets.dat", "--itemsets", "sets")) == RULES


def test_recommend_from_saved_or_fresh_rules(patmine, spark):
    patmine("rules", "baskets.dat", "--min-count", 2, "-o", "rules")
    assert "q_value" in pq.read_table("rules").column_names
    expected = [{"line": 4, "item": 2, "rank": 1, "score": 2 / 3, "antecedent": [1]}]
    for name, options in {
        "a": ["--rules", "rules"],
        "b": ["--min-count", 2],
        "c": ["--rules", "rules", "--master", "local[2]"],
    }.items():
        assert patmine("recommend", "baskets.dat", *options, "-o", name).status == 0
        assert pq.read_table(name).to_pylist() == expected
    assert [row[:3] for row in patmine("recommend", "baskets.dat", "--rules", "rules").rows] == [
        ["4", "2", "1"]
    ]
    assert patmine("recommend", "baskets.dat", "--rules", "rules", "-o", "rules", "--overwrite").status == 2


@pytest.mark.parametrize("saved", ["sets", "sets.csv"])
def test_saved_closed_sets_give_rules_only_if_they_suffice(patmine, tmp_path, saved):
    (tmp_path / "words.jsonl").write_text(
        "".join(f'{{"items": {items}}}\n' for items in ('["a", "b"]', '["a", "b", "c"]', '["a"]', '["d"]'))
    )
    mining = "words.jsonl", "--min-count", 1, "--kind", "closed"
    patmine("itemsets", *mining, "-o", saved)
    assert patmine("rules", saved).rows == patmine("rules", *mining).rows != []
    patmine("itemsets", *mining, "--min-len", 2, "-o", saved, "--overwrite")
    refused = patmine("rules", saved, "--kind", "closed")
    assert refused.status == 2
    assert "patmine rules BASKETS --itemsets SETS" in refused.err
    assert patmine("rules", "words.jsonl", "--itemsets", saved).rows == patmine("rules", *mining).rows
