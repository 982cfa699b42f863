from pathlib import Path

import pytest

from patmine_dist.engine.spark import session

SETTINGS = """
[input]
path = "baskets.dat"
basket = "receipt"
item = "item"
date = "day"
[output]
path = "out"
"""


@pytest.mark.parametrize(
    ("old", "new", "as_of", "message"),
    [
        ("", "", "30/06/2025", "--as-of"),
        ("item =", "itme =", "2025-06-30", "input.itme: unknown key"),
        ("[output]", "[output", "2025-06-30", "Cannot read job.toml"),
        ("baskets.dat", "nowhere", "2025-06-30", "nowhere does not exist"),
        ('"out"', '"."', "2025-06-30", "overlaps the input"),
        ('"out"', '""', "2025-06-30", "output.path is empty"),
        ('"out"', '"job.toml/out"', "2025-06-30", "not a writable folder"),
        ('"out"', '"unknown://bucket/out"', "2025-06-30", "Cannot use the output"),
    ],
)
def test_a_mistake_is_named_before_spark_starts(patmine, monkeypatch, old, new, as_of, message):
    monkeypatch.setattr(session, "spark_session", None)
    Path("job.toml").write_text(SETTINGS.replace(old, new))
    run = patmine("nightly", "job.toml", "--as-of", as_of)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert not Path("out").exists()
