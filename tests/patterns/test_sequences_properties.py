import random
from collections import Counter

import pyarrow as pa
import pytest

from patmine_dist import count_sequences, frequent_sequences
from patmine_dist.kernels.sequences import bitmaps
from tests.oracles import sequences as oracle
from tests.results import WAYS, counts_of, frozen


def random_sequences(rng):
    letters, widest = "abcde"[: rng.randint(2, 5)], rng.choice([1, 1, 2, 3])

    def sequence():
        times = rng.sample(range(-3, 9), rng.randint(1, 7 - widest))
        return {time: set(rng.choices(letters, k=rng.randint(1, widest))) for time in times}

    data = [sequence() for _ in range(rng.randint(1, 7))]
    return data + rng.choices(data, k=rng.randint(0, 2))


def event_rows(rng, data, **per_sequence):
    rows = [
        {
            "who": who,
            "when": time,
            "what": item,
            **{name: values[who] for name, values in per_sequence.items()},
        }
        for who, sequence in enumerate(data)
        for time, items in sequence.items()
        for item in [*sorted(items), min(items)][: len(items) + rng.randint(0, 1)]
    ]
    rng.shuffle(rows)
    return pa.Table.from_pylist(rows)


COLUMNS = {"sequence_col": "who", "time_col": "when", "item_col": "what"}


def random_options(rng):
    if rng.random() < 0.5:
        return {"kind": rng.choice(["all", "closed", "closed", "maximal"])}
    limits = {"min_gap": rng.randint(0, 3), "max_gap": rng.randint(3, 5), "max_span": rng.randint(0, 8)}
    return {name: value for name, value in limits.items() if rng.random() < 0.6}


@pytest.mark.parametrize(("way", "trials"), [("plain", 250), ("shared", 40), ("projected", 30)])
def test_every_combination_of_options(way, trials, monkeypatch):
    for seed in range(trials):
        rng = random.Random(f"{way}{seed}")
        monkeypatch.setattr(bitmaps, "_MOST_WORDS_PER_CELL", rng.choice([0, 99]))
        data, options, min_count = random_sequences(rng), random_options(rng), rng.randint(1, 3)
        weights = [rng.choice([1, 1, 1, 0, 2]) for _ in data]
        min_len, max_len, k = (
            rng.choice([1, 1, 2, 3, 4]),
            rng.choice([None, None, 4, 5]),
            rng.choice([None, None, 1, 6]),
        )
        everything = oracle.sequences(data, min_count, weights=weights, **options)
        expected = {
            p: count for p, count in everything.items() if min_len <= oracle.size(p) <= (max_len or 99)
        }
        expected = oracle.top(expected, k)
        table = event_rows(rng, data, times=weights)
        options |= {
            "min_count": min_count,
            "min_len": min_len,
            "max_len": max_len,
            "top_k": k,
            "weight_col": "times",
        }
        with WAYS[way]():
            assert (
                counts_of(frequent_sequences(table, **COLUMNS, **options), pattern="sequence") == expected
            ), seed
            sizes = count_sequences(table, **COLUMNS, **options).to_pydict()
        assert dict(zip(sizes["size"], map(int, sizes["patterns"]), strict=True)) == Counter(
            map(oracle.size, expected)
        )


@pytest.mark.parametrize("way", WAYS)
def test_groups_and_ids(way):
    for seed in range(8):
        rng = random.Random(seed)
        data, options = random_sequences(rng) + random_sequences(rng), random_options(rng)
        shops, with_ids = [rng.choice(["x", "y", None]) for _ in data], seed % 2 == 0
        with WAYS[way]():
            table = event_rows(rng, data, shop=shops)
            found = frequent_sequences(
                table, **COLUMNS, **options, min_support=0.5, group_by="shop", with_ids=with_ids
            )
        expected = {}
        for shop in set(shops):
            own = [sequence for sequence, its in zip(data, shops, strict=True) if its == shop]
            expected |= {(shop, p): n for p, n in oracle.sequences(own, len(own) / 2, **options).items()}
        assert counts_of(found, "shop", pattern="sequence") == expected
        options.pop("kind", None)
        held = [oracle.held(sequence, **options) for sequence in data]
        for row in found.to_pylist() * with_ids:
            holders = [
                who
                for who, own in enumerate(held)
                if frozen(row["sequence"]) in own and shops[who] == row["shop"]
            ]
            assert row["ids"] == holders


def test_bitmaps_of_several_words_agree_with_suffixes(monkeypatch):
    rng = random.Random(0)
    data = [
        [rng.sample("abc", rng.randint(1, 2)) if rng.random() < 0.04 else [f"z{n}"] for _ in range(length)]
        for n, length in enumerate([63, 64, 65, 128, 129, 200, 90, 1])
    ]
    data = [[[*element, "y"] for element in sequence] for sequence in data]  # no element is dropped as rare
    answers = []
    for most_words in (0, 99):
        monkeypatch.setattr(bitmaps, "_MOST_WORDS_PER_CELL", most_words)
        found = frequent_sequences(data, min_count=2, max_len=6)
        answers.append(counts_of(found, pattern="sequence"))
    assert answers[0] == answers[1]
    assert len(answers[0]) > 300


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_few_records_with_many_items_drop_children_in_one_scan(kind):
    for seed in range(60):
        rng = random.Random(seed)
        data = [
            [rng.sample(range(8), rng.randint(1, rng.choice([1, 3]))) for _ in range(rng.randint(1, 3))]
            for _ in range(rng.randint(1, 3))
        ]
        found = counts_of(frequent_sequences(data, min_count=1, kind=kind), pattern="sequence")
        assert found == oracle.sequences(list(map(oracle.timed, data)), 1, kind), seed
