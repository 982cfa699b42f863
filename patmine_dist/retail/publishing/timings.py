"""Time the steps of a run for its manifest."""

from collections import defaultdict
from time import monotonic

from patmine_dist.progress import Watcher


class Timings(Watcher):
    """Passes everything on to the watcher that was there before."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._starts: list[tuple[str, float]] = []

    def begin(self, step: str) -> None:
        self._starts.append((step, monotonic()))
        self._watcher.begin(step)

    def advance(self, done: int, total: int) -> None:
        self._watcher.advance(done, total)

    def seconds(self) -> dict[str, float]:
        """Give the seconds of each step so far, adding up those that ran more than once."""
        ends = [*(start for _, start in self._starts[1:]), monotonic()]
        spent: dict[str, float] = defaultdict(float)
        for (step, start), end in zip(self._starts, ends, strict=False):
            spent[step] += end - start
        return {step: round(seconds, 3) for step, seconds in spent.items()}
