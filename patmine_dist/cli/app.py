"""Gather the commands, and turn a failure into one message and an exit status."""

import atexit
import gc
import os
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from patmine_dist.cli.demo import demo
from patmine_dist.cli.discriminate import discriminate
from patmine_dist.cli.episodes import episodes
from patmine_dist.cli.graphs import graphs
from patmine_dist.cli.itemsets import itemsets
from patmine_dist.cli.motifs import motifs
from patmine_dist.cli.nightly import nightly
from patmine_dist.cli.rank import rank
from patmine_dist.cli.recommend import recommend
from patmine_dist.cli.rules import rules
from patmine_dist.cli.segments import segments
from patmine_dist.cli.sequence_rules import sequence_rules
from patmine_dist.cli.sequences import sequences
from patmine_dist.cli.shapes import shapes
from patmine_dist.cli.trees import trees
from patmine_dist.engine.spark.session import DEBUG_VARIABLE
from patmine_dist.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(itemsets)
app.command()(rules)
app.command()(recommend)
app.command()(rank)
app.command()(segments)
app.command()(sequences)
app.command()(episodes)
app.command()(motifs)
app.command()(sequence_rules)
app.command()(graphs)
app.command()(trees)
app.command()(discriminate)
app.command()(shapes)
app.command()(nightly)
app.command()(demo)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"patmine {version('patmine-dist')}")
        raise typer.Exit


@app.callback()
def _patmine(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Mine frequent patterns, in this process or on Spark."""


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        _collect_garbage_less()
    try:
        with _stopping_cleanly():
            app(arguments, prog_name="patmine")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE):
            raise
        print(f"Error: {_cause(error)} (set {DEBUG_VARIABLE}=1 for details)", file=sys.stderr)
        sys.exit(1)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Let Ctrl-C and SIGTERM unwind the stack, which removes drafts and stops Spark."""
    received = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(signal.Signals(number).name)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            atexit.register(os._exit, 1)  # Drafts are gone by now, so no thread is worth waiting for.
            sys.exit(f"Error: Stopped by {received[0]}. Earlier output is unchanged.")


def _collect_garbage_less() -> None:
    """Scanning the libraries' objects during imports and at exit takes a fifth of a small job's time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _cause(error: Exception) -> str:
    """Spark's errors hold whole stack traces, in which the last named exception is the cause."""
    text = str(error).strip()
    causes = re.findall(r"^(?:Caused by: |: )?([\w.]+(?:Error|Exception)\b.*)", text, re.MULTILINE)
    return causes[-1] if causes else text.partition("\n")[0] or type(error).__name__
