from hypothesis import given
from hypothesis import strategies as st

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.machine import _gather_bits_one_by_one, gather_bits

WORDS = st.integers(-(2**63), 2**63 - 1)


@kernel
def gather_natively(word, mask):
    return gather_bits(word, mask)


gather_portably = kernel(_gather_bits_one_by_one)


@given(WORDS, WORDS)
def test_bits_are_gathered_with_and_without_the_instruction(word, mask):
    chosen = [word >> place & 1 for place in range(64) if mask >> place & 1]
    expected = sum(bit << place for place, bit in enumerate(chosen))
    assert gather_natively(word, mask) % 2**64 == gather_portably(word, mask) % 2**64 == expected
