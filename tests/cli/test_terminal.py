import re
import sys

import pytest

from patmine_dist.cli.printing import print_rows
from patmine_dist.cli.progress_display import showing_progress
from patmine_dist.engine.spark.session import launch_settings
from patmine_dist.formats.writing.top_rows import TopRows
from patmine_dist.progress import current_watcher, log


def test_version(patmine):
    assert re.fullmatch(r"patmine \d+\.\d+\.\d+\n", patmine("--version").out)


@pytest.mark.parametrize("terminal", [True, False])
def test_text_is_printed_as_text(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    print_rows(TopRows(["[b]store"], [{"[b]store": "[/red] :tea: \x1b[2J\t"}], 1))
    printed = capsys.readouterr().out
    assert "[b]store" in printed
    assert r"[/red] :tea: \u001b[2J\t" in printed


def test_progress_is_plain_lines_off_a_terminal(capsys):
    with showing_progress():
        current_watcher().begin("Counting")
        current_watcher().advance(1, 2)
        log.warning("Dropped %d null items", 3)
    assert capsys.readouterr() == ("", "Counting\nWarning: Dropped 3 null items\n")


def test_progress_is_a_bar_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with showing_progress():
        current_watcher().begin("Counting [/items]")
        current_watcher().advance(1, 2)
    assert re.search(r"Counting \[/items\].*50%", capsys.readouterr().err)


def test_the_users_spark_settings_win(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    assert "spark.driver.memory" in launch_settings(None)
    (tmp_path / "spark-defaults.conf").write_text("spark.driver.memory 3g\nspark.master=yarn\n")
    assert "spark.driver.bindAddress" not in launch_settings(None)
    assert launch_settings("local[1]")["spark.driver.bindAddress"] == "127.0.0.1"
    assert "spark.driver.memory" not in launch_settings("local[1]")
