"""Small random streams that give the same numbers compiled and interpreted."""

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import inlined

MASK = 0xFFFFFFFF


@inlined
def advance(state: int) -> int:
    """The next state of a mulberry32 generator."""
    return (state + 0x6D2B79F5) & MASK


@inlined
def bits(state: int) -> int:
    """The 32 random bits of a mulberry32 state."""
    mixed = ((state ^ state >> 15) * (state | 1)) & MASK
    mixed ^= (mixed + (mixed ^ mixed >> 7) * (mixed | 61)) & MASK
    return mixed ^ mixed >> 14


@inlined
def uniform(state: int) -> float:
    return bits(state) / 4294967296.0


@inlined
def draw(stream: NDArray[np.int64]) -> float:
    """The next number from 0 to 1 of a stream whose state is held in an array of shape (1,)."""
    state = advance(int(stream[0]))
    stream[0] = state
    return uniform(state)


@inlined
def derive(seed: int, purpose: int) -> int:
    """A state unrelated to `seed`, and to those derived for other purposes."""
    return bits((bits(advance(seed)) + purpose * 0x9E3779B1) & MASK)
