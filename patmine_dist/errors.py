"""Errors that the caller can fix. The command prints their message and exits with status 2."""

from collections.abc import Iterator
from contextlib import contextmanager

CHANGED_ROWS = (
    "Spark had to read a part of the DataFrame again, and got other rows than at first. Its input has "
    "changed, or it does not always give the same partitions. Write it to a table or folder, and mine that."
)


class InputError(ValueError):
    """The data or an option is wrong. The message names the cause."""


class TooManyPatternsError(InputError):
    """The result would be larger than `max_patterns`."""


def option(keyword: str) -> str:
    """Name an option so that both the command's users and Python callers recognise it."""
    return f"--{keyword.replace('_', '-')} ({keyword})"


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the import of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs the module {error.name}. Install patmine-dist with its extra {extra}: "
            f'in a clone, pip install ".[{extra}]".'
        ) from error
