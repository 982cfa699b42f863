import numpy as np
import pytest

from patmine_dist.kernels.itemsets import baskets
from tests.canaries import checked_arrays


def test_checked_mode_notices_one_item_too_many():
    source = baskets.Baskets(np.array([0, 3]), np.arange(3, dtype=np.int32), np.ones(1, np.int64))

    def copy_into(item_count):
        with checked_arrays():
            target, _ = baskets.allocate(1, item_count - 1)
            target.starts[1] = 3
            baskets._copy_rows(source, np.zeros(1, np.int64), target)

    copy_into(3)
    with pytest.raises(AssertionError, match=r"wrote past an array .*baskets\.py"):
        copy_into(2)
