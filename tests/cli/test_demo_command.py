from pathlib import Path


def test_the_demo_finds_a_planted_affinity_and_keeps_its_shop(patmine):
    run = patmine("demo", "shop", "--baskets", 3000, "--days", 3)
    assert run.status == 0
    assert "synthetic" in run.err
    assert '["parmesan", "spaghetti", "tomato sauce"]' in run.out
    assert len(list(Path("shop").glob("day=*"))) == 3
    assert patmine("demo", "shop").status == 2
    assert patmine("demo", "shop", "--baskets", 10, "--days", 1, "--overwrite").status == 0
    assert len(list(Path("shop").glob("day=*"))) == 1


def test_a_bad_option_is_refused_before_the_shop_is_made(patmine):
    assert patmine("demo", "shop", "--min-support", 2).status == 2
    assert patmine("demo", "shop", "-o", "shop/out").status == 2
    assert not Path("shop").exists()
