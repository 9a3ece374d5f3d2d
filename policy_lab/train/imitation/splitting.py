"""Holds out a part of a recording. Neighbouring frames are alike, so it is whole takes or long stretches."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from policy_lab.data.recordings.observed import Block
from policy_lab.data.recordings.take import Take

_HELD_OUT = 0.15
_FEWEST_HELD_OUT = 0.05  # whole takes are held out if they can make up a share between these two
_MOST_HELD_OUT = 0.55
_MOST_BLOCKS = 48  # that are held out, so that a long recording is measured as quickly as a short one
_STRETCHES = 3
_FEWEST_BLOCKS = 5


class Split(NamedTuple):
    training: list[Block]
    validation: list[Block]
    held_out: str  # in words


def _held_out_takes(takes: Sequence[Take], rng: np.random.Generator) -> list[Take]:
    total = sum(map(len, takes))
    chosen: list[Take] = []
    share = 0.0
    for take in (takes[index] for index in rng.permutation(len(takes))):
        if abs(share + len(take) / total - _HELD_OUT) < abs(share - _HELD_OUT):
            chosen.append(take)
            share += len(take) / total
    if share >= _FEWEST_HELD_OUT:
        return chosen
    return sorted((take for take in takes if _FEWEST_HELD_OUT <= len(take) / total <= _MOST_HELD_OUT), key=len)[:1]


def _stretches(count: int, wanted: int) -> np.ndarray:
    """Which of so many blocks make up a few evenly spread stretches, with the wanted number in all."""
    stretches = min(_STRETCHES, wanted)
    length = wanted // stretches
    middles = (2 * np.arange(stretches) + 1) * count // (2 * stretches)
    return np.isin(np.arange(count), (middles - length // 2)[:, None] + np.arange(length))


def split(blocks: Sequence[Block], rng: np.random.Generator) -> Split:
    """Corrections are few and precious, so they are held out only if there is nothing else."""
    candidates = [block for block in blocks if not block.take.is_corrections] or list(blocks)
    if len(candidates) < _FEWEST_BLOCKS:
        return Split(list(blocks), [], "nothing, since the recording is too short")
    takes = [take for take, _ in groupby(block.take for block in candidates)]
    if held_out := _held_out_takes(takes, rng):
        validation = [block for block in blocks if block.take in held_out]
        if len(validation) > _MOST_BLOCKS:
            validation = [validation[index] for index in np.flatnonzero(_stretches(len(validation), _MOST_BLOCKS))]
        training = [block for block in blocks if block.take not in held_out]
        return Split(training, validation, f"{len(held_out):,} of {len(takes):,} takes")
    is_held_out = _stretches(len(candidates), min(max(round(_HELD_OUT * len(candidates)), 1), _MOST_BLOCKS))
    validation = [candidates[index] for index in np.flatnonzero(is_held_out)]
    return Split([block for block in blocks if block not in validation], validation, "stretches of time")
