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
        self, patterns: Partitions[T], after_counting: Callable[[], Partitions[T]] | None = None
    ) -> None:
        """With `after_counting`, the `patterns` are on a budget, and it gives them again without one."""
        self._patterns, self._after_counting = patterns, after_counting

    def map(self, step: Step[T, U]) -> "Listing[U]":
        again = self._after_counting
        return Listing(self._patterns.map(step), again and (lambda: again().map(step)))

    def into(self, write: Callable[[Partitions[T], bool], U]) -> U:
        """`write` hears whether the patterns are final. If not, it may be stopped and called again."""
        if self._after_counting is None:
            return write(self._patterns, True)
        with suppress(BudgetSpentError):
            return write(self._patterns, False)
        return write(self._after_counting(), True)

    def persist(self, name: str) -> Partitions[T]:
        return self.into(lambda patterns, _: patterns.persist(name))


def too_many_patterns(limit: int) -> TooManyPatternsError:
    return TooManyPatternsError(
        f"The result has more than {limit:,} patterns, the limit set by {option('max_patterns')}. "
        "Raise the threshold, set --max-len or --top-k, or ask for --kind closed where there is one. "
        "--count-only tells how large a result is without listing it."
    )
