import re
from pathlib import Path

import pytest

from patmine_dist.errors import InputError
from patmine_dist.retail.config import Config, parse_config, read_config

REPOSITORY = Path(__file__).parents[2]
EXAMPLE = REPOSITORY / "conf/nightly.toml"


def test_the_example_is_valid_and_its_comments_give_the_defaults(tmp_path):
    opened = tmp_path / "all.toml"
    opened.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", EXAMPLE.read_text()))
    plain, full = read_config(EXAMPLE), read_config(opened)
    assert full.input.exclude == ["BAG", "POSTAGE"]
    assert (full.mining, full.recommendations) == (plain.mining, plain.recommendations)


def test_every_setting_is_documented():
    manual = (REPOSITORY / "docs/nightly.md").read_text("utf-8")
    keys = {key for section in Config.model_json_schema()["$defs"].values() for key in section["properties"]}
    assert {key for key in keys if f"`{key}`" not in manual} == set()


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("mining", {"min_suport": 0.1}, "mining.min_suport: unknown key"),
        ("mining", {"min_support": 2}, "mining.min_support"),
        ("window", {"days": "28"}, "window.days"),
        ("input", {"table": "sales.lines"}, "input: give either path or table"),
        ("products", {"hierarchy": ["product_id"]}, "must all differ"),
    ],
)
def test_a_wrong_key_is_named(section, change, message):
    settings = read_config(EXAMPLE).model_dump()
    settings[section] |= change
    with pytest.raises(InputError, match=message):
        parse_config(settings)
