"""What a family of growing patterns gives the shared search."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.growth.state import Walk
from patmine_dist.kernels.spilling import Allocator
from patmine_dist.kernels.structs import Int64s


class Grower(ABC):
    """A family and its settings. It travels to the tasks, so it holds no data.

    It sees the records of one group at a time, with labels from 0 up. They may be any part of the
    group's records, such as one block, so a pattern's support must add up across parts.
    """

    rare_labels_first: ClassVar[bool] = False  # otherwise labels are in the order of their values
    needs_all_records: ClassVar[bool] = False  # if a child's step depends on the records, as a closure does

    @property
    def parents_are_results(self) -> bool:
        """Whether, for kind all, each result's parent is a result that is smaller by one."""
        return not self.needs_all_records

    @abstractmethod
    def kernel(self, kind: str) -> tuple[Callable[[Any, Walk, Any], int], type]:
        """The result of `compile_walk` for this kind of pattern, and the struct that extends `Level` for
        it.
        """

    def trim(self, records: Records) -> Records:
        """Drop what cannot matter now that rare labels are -1, before the records are stored and moved."""
        return records

    def prepare(self, records: Records, label_count: int, empty: Allocator) -> Any:
        """An index of the records, which all threads read. Large arrays should come from `empty`."""
        return records, label_count

    @abstractmethod
    def start(self, prepared: Any) -> Any:
        """The family's own struct for one thread, with its scratch arrays."""

    def longest(self, records: Records) -> int:
        """A bound on the length of any code or spelling, and on any size."""
        return int(records.lengths.max(initial=0)) + 1

    def implied_patterns(self, code: Int64s, min_len: int) -> int:
        """A lower bound on the parts of a pattern with this size or more.

        It makes a hopeless job fail early.
        """
        return 0

    def parts_of(self, record: Records) -> int:
        """A lower bound on the patterns that one record holds, of any size."""
        return 0
