import numpy as np
import pyarrow as pa

from patmine_dist.engine.serialising import deserialise, serialise
from patmine_dist.engine.spark import chunks
from patmine_dist.engine.spill import SpillStore


def test_equal_values_give_equal_bytes():
    numbers = np.arange(3)
    one = (numbers, numbers, pa.array(["tea"]))
    other = (np.arange(3), np.arange(3), pa.array(["tea"]))
    assert [batch.to_pydict() for batch in chunks.to_chunks(one, 7)] == [
        batch.to_pydict() for batch in chunks.to_chunks(other, 7)
    ]


def test_a_slice_travels_without_the_rest():
    data = serialise(pa.array(["x", "tea", "y" * 9999])[1:2])
    assert (deserialise(data).to_pylist(), len(data) < 999) == (["tea"], True)


def test_a_value_crosses_batches_of_any_size(monkeypatch):
    monkeypatch.setattr(chunks, "_BATCH_BYTES", 50_000)
    values = [b"a" * 200_000, "small", b"b" * 16_384]
    rows = pa.Table.from_batches([batch for value in values for batch in chunks.to_chunks(value, 0)])
    for size in (1, 3, 1000):
        assert list(chunks.from_chunks(rows.combine_chunks().to_batches(size))) == values


def test_a_store_past_its_memory_holds_nothing_in_it():
    store = SpillStore(memory=2000)
    for number in range(6):
        store.add(number % 2, np.full(100, number))
    assert not any(isinstance(value, np.ndarray) for values in store._lists.values() for value in values)
    assert [value[0] for value in store.values(1, 0)] == [1, 3, 5, 0, 2, 4]
