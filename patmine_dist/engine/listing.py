"""Patterns that have yet to be listed, and the output budget that stops a runaway job.

Most results are small, so listing starts at once, but each task may list only so many patterns. If
one reaches its budget, all patterns are counted, which is far cheaper than listing them. The job
is then refused, or listed in full.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic

from patmine_dist.engine.runner import Partitions, Runner, Step, T, U
from patmine_dist.errors import InputError, TooManyPatternsError, option


class BudgetSpentError(InputError):
    """A task found more patterns than it may list before all are counted."""


class OutputBudget:
    """How many more patterns may be found. Threads share one, and each Spark task gets a copy."""

    _lock = threading.Lock()

    def __init__(self, patterns: int | None) -> None:
        self.left = patterns

    @staticmethod
    def divided(runner: Runner, patterns: int, task_count: int) -> "OutputBudget":
        return OutputBudget(patterns if runner.is_local else patterns // max(task_count, 1))

    def spend(self, patterns: int) -> bool:
        if self.left is None:
            return True
        with self._lock:
            self.left -= patterns
            return self.left >= 0


class Listing(Generic[T]):
    def __init__(
        self, patterns: Partitions[T], after_counting: Callable[[], tuple[Partitions[T], int]] | None = None
    ) -> None:
        """With `after_counting`, the `patterns` are on a budget. It gives them without, and their number."""
        self._patterns, self._after_counting = patterns, after_counting

    def map(self, step: Step[T, U]) -> "Listing[U]":
        def after_counting() -> tuple[Partitions[U], int]:
            assert self._after_counting
            patterns, count = self._after_counting()
            return patterns.map(step), count

        return Listing(self._patterns.map(step), self._after_counting and after_counting)

    def into(
        self,
        write: Callable[[Partitions[T]], U],
        write_final: Callable[[Partitions[T], int | None], U] | None = None,
    ) -> U:
        """`write` may be stopped, or stop itself, with a `BudgetSpentError`.

        `write_final`, by default the same, is never stopped. It hears the number of patterns, if known.
        """
        patterns, count = self._patterns, None
        if self._after_counting:
            with suppress(BudgetSpentError):
                return write(patterns)
            patterns, count = self._after_counting()
        return write_final(patterns, count) if write_final else write(patterns)

    def persist(self, name: str) -> Partitions[T]:
        return self.into(lambda patterns: patterns.persist(name))


def too_many_patterns(limit: int) -> TooManyPatternsError:
    return TooManyPatternsError(
        f"The result has more than {limit:,} patterns, the limit set by {option('max_patterns')}. "
        "Raise the threshold, set --max-len or --top-k, or ask for --kind closed where there is one. "
        "--count-only tells how large a result is without listing it."
    )
