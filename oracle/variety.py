"""Draws a practice game's settings from its seed, so that a model cannot learn one opening by heart."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from oracle.jit import streams

# Variants of a game's settings. Each maps a setting to a value, or to [low, high] for any number
# between, or to a list of words for any one of them, and may give its `share` of the games (1 if it does not).
Variety = Sequence[Mapping[str, Any]]
SHARE = "share"

_VARIANT_PURPOSE = 100


def draw_settings(variety: Variety, seed: int) -> dict[str, Any]:
    ends = list(accumulate(each.get(SHARE, 1) for each in variety))
    variant = variety[bisect(ends, streams.uniform(streams.derive(seed, _VARIANT_PURPOSE)) * ends[-1])]
    drawn = {}
    for purpose, name in enumerate(sorted(variant.keys() - {SHARE}), _VARIANT_PURPOSE + 1):
        value, place = variant[name], streams.uniform(streams.derive(seed, purpose))
        if isinstance(value, (list, tuple)):
            is_words = isinstance(value[0], str)
            value = value[int(place * len(value))] if is_words else value[0] + (value[1] - value[0]) * place
        drawn[name] = value
    return drawn


def without(variety: Variety, fixed: Mapping[str, Any]) -> Variety:
    """The variety, less the settings that a user has fixed."""
    return tuple({name: value for name, value in each.items() if name not in fixed} for each in variety)
