"""Copies of Python objects that do not share the original's future."""

import random
from collections.abc import Iterable
from copy import deepcopy
from typing import Any, TypeVar

import numpy as np

Copied = TypeVar("Copied")


def fresh_copy(original: Copied, seed: int | None, constants: Iterable[Any] = ()) -> Copied:
    """A deep copy in which every random generator draws from `seed`, or goes on as it was if that is None.

    `constants` are parts that never change, and so are shared.
    """
    parts = {id(each): each for each in constants}
    shared = len(parts)
    if seed is not None:  # copying this generator's 625 numbers would take longer than most games do
        held = getattr(original, "__dict__", {}).values()
        parts |= {id(each): random.Random(0) for each in held if type(each) is random.Random}
    twin = deepcopy(original, parts)
    if seed is not None:
        for part in list(parts.values())[shared:]:
            if isinstance(part, (random.Random, np.random.RandomState)):
                part.seed(seed)
            elif isinstance(part, np.random.Generator):
                part.bit_generator.state = type(part.bit_generator)(seed).state
            else:
                continue
            seed = (seed + 1) % (1 << 32)  # two generators must not mirror each other
    return twin
