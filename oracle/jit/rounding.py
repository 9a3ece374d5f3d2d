"""Rounding that compiles alike for the CPU and for a GPU. `floor` and `ceil` keep a float a float, which is quicker."""

import numpy as np

from oracle.jit.compiler import inlined


@inlined
def floor(value: float) -> float:
    return np.floor(value)


@inlined
def ceil(value: float) -> float:
    return np.ceil(value)


@inlined
def round_down(value: float) -> int:
    """As `math.floor`, which gives a float on a GPU."""
    return int(floor(value))
