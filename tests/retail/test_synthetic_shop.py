import duckdb
import pyarrow.parquet as pq

from patmine_dist.retail import synthetic_shop
from patmine_dist.retail.synthetic_shop import AFFINITIES, SyntheticShop


def lines_of(folder, **settings):
    SyntheticShop(**settings).write(folder)
    return pq.read_table(folder)


def test_the_seed_decides_the_shop(tmp_path):
    first, again, other = (
        lines_of(tmp_path / str(run), baskets=50, days=2, seed=seed) for run, seed in enumerate([1, 1, 2])
    )
    assert first == again
    assert first != other


def test_a_large_day_is_split_into_files_without_splitting_baskets(tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic_shop, "_BASKETS_PER_FILE", 20)
    lines = lines_of(tmp_path, baskets=101, days=2)
    assert len(list(tmp_path.glob("day=*/*.parquet"))) == 6
    receipts = lines.group_by(["basket_id", "day", "store", "customer_id"]).aggregate([])
    assert sorted(receipts["basket_id"].to_pylist()) == list(range(1, 102))


def test_returns_cancel_a_purchase_and_affinities_stand_out(tmp_path):
    lines = duckdb.from_arrow(lines_of(tmp_path, baskets=5000, days=1))
    assert lines.aggregate("sum(quantity) AS net", "basket_id, product").min("net").fetchall() == [(0,)]
    holders = dict(lines.aggregate("product, list(basket_id)").fetchall())
    for first, second, *_ in AFFINITIES:
        with_first, with_second = set(holders[first]), set(holders[second])
        assert len(with_first & with_second) * 5000 > 1.5 * len(with_first) * len(with_second)
