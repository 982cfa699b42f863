"""Errors that the caller can fix. The command prints their message and exits with status 2."""


class InputError(ValueError):
    """The data or an option is wrong. The message names the cause."""


class TooManyPatternsError(InputError):
    """The result would be larger than `max_patterns`."""


def option(keyword: str) -> str:
    """Name an option so that both the command's users and Python callers recognise it."""
    return f"--{keyword.replace('_', '-')} ({keyword})"
