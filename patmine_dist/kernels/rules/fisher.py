"""Fisher's exact test, one-sided: the chance of this many joint baskets or more, were the sides
independent.
"""

import math

import numpy as np
from numpy.typing import NDArray

from patmine_dist.kernels.compiling import kernel, routine
from patmine_dist.kernels.structs import Int64s

_SMALL = 256
_LOG_FACTORIALS = np.array([math.lgamma(number + 1) for number in range(_SMALL)])


@routine
def _log_factorial(number: int) -> float:
    if number < _SMALL:
        return _LOG_FACTORIALS[number]
    inverse = 1 / number  # Stirling's series, exact to a double from here on and faster than `lgamma`
    return (
        (number + 0.5) * math.log(number)
        - number
        + 0.9189385332046727
        + inverse * (1 / 12 - inverse * inverse / 360)
    )


@routine
def _tail(both: int, only_left: int, only_right: int, neither: int) -> float:
    """The chance of this table and of those with more in `both`. Its terms must fall from the first on."""
    margins = _log_factorial(both + only_left) + _log_factorial(both + only_right)
    margins += _log_factorial(neither + only_left) + _log_factorial(neither + only_right)
    cells = (
        _log_factorial(both)
        + _log_factorial(only_left)
        + _log_factorial(only_right)
        + _log_factorial(neither)
    )
    log_first = margins - cells - _log_factorial(both + only_left + only_right + neither)
    term, total, step = 1.0, 1.0, 0.0
    while term > 1e-15 * total and log_first > -800:
        term *= (only_left - step) * (only_right - step) / ((both + step + 1) * (neither + step + 1))
        total, step = total + term, step + 1
    return min(math.exp(log_first + math.log(total)), 1.0)


@kernel
def _test(freq: Int64s, left: Int64s, right: Int64s, total: Int64s, p_values: NDArray[np.float64]) -> None:
    for row in range(len(freq)):
        both = freq[row]
        only_left, only_right = left[row] - both, right[row] - both
        neither = total[row] - both - only_left - only_right
        if min(both, neither) == 0:
            p_values[row] = 1.0
        elif float(both) * neither >= float(only_left) * only_right:
            p_values[row] = _tail(both, only_left, only_right, neither)
        else:
            p_values[row] = 1 - _tail(only_left + 1, both - 1, neither - 1, only_right + 1)


def fisher_p(freq: Int64s, left: Int64s, right: Int64s, total: Int64s) -> NDArray[np.float64]:
    p_values = np.empty(len(freq))
    _test(freq, left, right, total, p_values)
    return p_values
