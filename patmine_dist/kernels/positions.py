"""Kernels keep positions in 32 bits, so Python checks the size of whatever they index."""

from patmine_dist.errors import InputError

MOST_POSITIONS = 2**30  # so that twice a position also fits


def check_positions(count: int, things: str) -> None:
    if count > MOST_POSITIONS:
        raise InputError(
            f"One task would hold {count:,} {things}, and the limit is {MOST_POSITIONS:,}. "
            "Raise the threshold, or mine a part of the input."
        )
